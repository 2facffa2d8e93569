"""Infer against Python's ONNX Runtime."""

import json
import os
import random
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_models import Net, run_model

FRAMES = 7
WRITER = "FileWriter path=out/{name}-{index}.raw"


class Runs:
    """Runs models on frames, each of which is a dict of arrays in the model's order."""

    def __init__(self, framelane, folder):
        self.framelane, self.folder = framelane, folder

    def line(self, model, frames, properties="", name="in"):
        data = [b"".join(array.tobytes() for array in frame.values()) for frame in frames]
        (self.folder / f"{name}.raw").write_bytes(b"".join(data))
        return (
            f"TensorReader path={name}.raw shape={len(data[0])} ! Infer model={model} {properties}"
            f" ! {WRITER}"
        )

    def run(self, line, *options, device="cpu"):
        """Returns Infer's statistics."""
        done = self.framelane(
            "run", "--device", device, "--stats", "-", *options, line, cwd=self.folder
        )
        step = next(step for step in json.loads(done.stdout)["steps"] if step["type"] == "Infer")
        if step["device"] != device:
            plan = self.framelane("plan", "--target", device, line, cwd=self.folder).stdout
            (pytest.skip if "built without cuDNN" in plan else pytest.fail)(plan)
        return step

    def check(self, model, frames, name="in", tolerance=1e-4):
        """Compares what was written with the oracle, in the relative L2 norm."""
        for index, frame in enumerate(frames):
            written, end = (self.folder / f"out/{name}-{index}.raw").read_bytes(), 0
            for output, expected in run_model(model, frame).items():
                start = end + -end % 16
                assert not any(written[end:start])
                got = np.frombuffer(written, expected.dtype, expected.size, start).astype(float)
                wanted = expected.ravel().astype(float)
                assert np.linalg.norm(got - wanted) <= tolerance * np.linalg.norm(wanted), output
                end = start + expected.nbytes
            assert len(written) == end

    def compare(self, model, frames, properties="", device="cpu"):
        self.run(self.line(model, frames, properties), device=device)
        self.check(model, frames, tolerance=1e-4 if device == "cpu" else 0.02)

    def refusal(self, model, properties="", source="TensorReader path=in.npy", **options):
        if not (self.folder / "in.npy").exists():
            np.save(self.folder / "in.npy", np.zeros((1, 3, 8, 8), np.float32))
        line = f"{source} ! Infer model={model} {properties} ! FileWriter path=out/{{index}}.raw"
        done = self.framelane("run", line, cwd=self.folder, check=False, **options)
        assert done.returncode > 0
        assert not (self.folder / "out").exists()
        return done.stderr


@pytest.fixture
def runs(framelane, tmp_path):
    return Runs(framelane, tmp_path)


def noise(*shape, count=FRAMES, seed=1):
    generator = np.random.default_rng(seed)
    return [{"x": generator.normal(size=shape).astype(np.float32)} for _ in range(count)]


def small_net(shape=(1, 3, 8, 8)):
    net = Net()
    features = net.op("Relu", net.conv(net.input("x", shape), 3, 8))
    net.output("map", net.conv(features, 8, 5, stride=2))
    return net


def one_step(path, build, shape=(1, 4, 6, 6), opset=17):
    net = Net(opset)
    net.output("y", build(net, net.input("x", shape)))
    return net.save(path)


@pytest.mark.parametrize("properties", ["", "batch=1", "batch=3", "threads=2"])
def test_matches_the_oracle(runs, tmp_path, device, properties):
    net = Net()
    features = net.op("Relu", net.conv(net.input("x", [1, 3, 10, 6]), 3, 8))
    net.output("odd", net.conv(features, 8, 3, stride=2))
    net.output("map", net.op("Sigmoid", net.conv(features, 8, 8, group=8)))
    runs.compare(net.save(tmp_path / "m.onnx"), noise(1, 3, 10, 6), properties, device)


def test_a_batch_that_runs_in_parts_keeps_each_frames_tensors(runs, tmp_path, device):
    """While the first batch waits for the engine, the rest gather into batches of 16 and fewer."""
    net = Net()
    first, second = (net.conv(net.input(name, [1, 4, 6, 6]), 4, 8) for name in "xy")
    net.output("sum", net.op("Add", first, second))
    net.output("second", net.op("Relu", second))
    net.output("product", net.op("Mul", first, second))
    xs, ys = (noise(1, 4, 6, 6, count=30, seed=seed) for seed in (1, 2))
    frames = [x | {"y": y["x"]} for x, y in zip(xs, ys, strict=True)]
    model = net.save(tmp_path / "m.onnx")
    step = runs.run(runs.line(model, frames), device=device)
    runs.check(model, frames, tolerance=1e-4 if device == "cpu" else 0.02)
    assert ("batches_in_parts" in step["counts"]) == (device == "cuda")


def test_frames_of_several_streams_share_batches(runs, tmp_path, device):
    model = small_net().save(tmp_path / "m.onnx")
    streams = {name: noise(1, 3, 8, 8, count=20, seed=seed) for seed, name in enumerate("ab")}
    for name, frames in streams.items():
        np.save(tmp_path / f"{name}.npy", np.concatenate([frame["x"] for frame in frames]))
    modules = {name: {"type": "TensorReader", "props": {"path": f"{name}.npy"}} for name in "ab"}
    modules |= {
        "both": {"type": "Interleave"},
        "net": {"type": "Infer", "props": {"model": str(model), "batch": 8}},
        "out": {"type": "FileWriter", "props": {"path": "out/{name}-{index}.raw"}},
    }
    pairs = [("a", "both.input_1"), ("b", "both.input_2"), ("both", "net"), ("net", "out")]
    connections = [{"from": source, "to": target} for source, target in pairs]
    (tmp_path / "p.json").write_text(json.dumps({"modules": modules, "connections": connections}))
    runs.run("p.json", device=device)
    for name, frames in streams.items():
        runs.check(model, frames, name, tolerance=1e-4 if device == "cpu" else 0.02)


def computed_reshape(net, x):
    batch = net.op("Unsqueeze", net.op("Gather", net.op("Shape", x), 0), [0])
    return net.op("Reshape", x, net.op("Concat", batch, [2, -1], axis=0))


def computed_resize(net, x):
    sizes = net.op("Mul", net.op("Slice", net.op("Shape", x), [2], [4]), [2, 3])
    return net.op("Resize", x, "", "", net.op("Concat", [1, 4], sizes, axis=0), mode="linear")


def computed_grid(net, x):
    width = net.op("Cast", net.op("Gather", net.op("Shape", x), -1), to=onnx.TensorProto.FLOAT)
    grid = net.op("Expand", net.op("Range", 0.5, width, 1.0), [6, 6])
    return net.op("Add", x, net.op("Transpose", net.op("Div", grid, 3.0)))


def shuffle_through_the_batch(net, x):
    pairs = net.op("Transpose", net.op("Reshape", x, [2, 2, 36]), perm=[1, 0, 2])
    return net.op("Gather", net.op("Reshape", pairs, [2, -1, 2, 6, 6]), 1)


def weights(*shape):
    return np.random.default_rng(2).normal(size=shape).astype(np.float32)


STACKABLE = {
    "same_padding": lambda n, x: n.conv(x, 4, 2, kernel=2, stride=2, auto_pad="SAME_LOWER"),
    "dilated": lambda n, x: n.conv(x, 4, 4, group=2, dilations=[2, 1]),
    "spread": lambda n, x: n.op(
        "ConvTranspose", x, weights(4, 3, 3, 3), strides=[2, 2], output_padding=[1, 0], group=2
    ),
    "rounded_pool": lambda n, x: n.op(
        "MaxPool", x, kernel_shape=[3, 2], strides=[2, 2], pads=[0, 1, 0, 0], ceil_mode=1
    ),
    "classifier": lambda n, x: n.op(
        "Gemm", n.op("Flatten", n.op("GlobalAveragePool", x)), weights(5, 4), transB=1
    ),
    "attention": lambda n, x: n.op("Softmax", n.op("MatMul", x, n.op("Tanh", x))),
    "fixed_reshape": lambda n, x: n.op("Reshape", x, [1, 8, 18]),
    "computed_reshape": computed_reshape,
    "computed_resize": computed_resize,
    "computed_grid": computed_grid,
    "scaled": lambda n, x: n.op("Resize", x, "", [1.0, 1.0, 1.5, 0.7]),
    "backwards": lambda n, x: n.op("Slice", x, [-1, 1], [-(2**63), 2**63 - 1], [3, 1], [-2, 2]),
    "padded": lambda n, x: n.op("Pad", x, [0, 1, 0, -1, 0, 0, 2, 0]),
    "split": lambda n, x: n.op(
        "Concat", *n.op("Split", x, [1, 3], axis=1, results=2)[::-1], axis=1
    ),
    "blocks": lambda n, x: n.op("DepthToSpace", x, blocksize=2),
    "squeezed": lambda n, x: n.op("Squeeze", n.op("ReduceMean", x, axes=[-1]), [3]),
}
# These would mix frames up, or fail, if they were simply given a larger batch.
UNSTACKABLE = {
    "sum_over_batch": lambda n, x: n.op("ReduceSum", x, [0]),
    "mean_of_all": lambda n, x: n.op("Sub", x, n.op("ReduceMean", x)),
    "softmax_over_batch": lambda n, x: n.op("Softmax", x, axis=0),
    "first_frame": lambda n, x: n.op("Slice", x, [0], [1], [0]),
    "gather_first": lambda n, x: n.op("Gather", x, [0]),
    "new_first_axis": lambda n, x: n.op("Unsqueeze", x, [0]),
    "flatten_all": lambda n, x: n.op("Flatten", x, axis=0),
    "batch_moved": lambda n, x: n.op("Transpose", n.op("Unsqueeze", x, [1]), perm=[1, 0, 2, 3, 4]),
    "ranks_differ": lambda n, x: n.op("Add", x, n.op("Reshape", n.op("Relu", x), [1, 1, 4, 6, 6])),
    "joined_to_constant": lambda n, x: n.op("Concat", x, weights(1, 2, 6, 6), axis=1),
    "uneven_resize": lambda n, x: n.op("Resize", x, "", "", [1, 4, 7, 5]),
    "shuffle": shuffle_through_the_batch,
    "pool_past_the_edge": lambda n, x: n.op(
        "MaxPool", x, kernel_shape=[2, 2], strides=[3, 3], pads=[0, 0, 1, 1], ceil_mode=1
    ),
    "unknown_here": lambda n, x: n.op("CumSum", x, 0),
}
STEPS = STACKABLE | UNSTACKABLE


@pytest.mark.parametrize("name", STEPS)
def test_shapes_are_right_and_batches_keep_frames_apart(runs, tmp_path, name):
    model = one_step(tmp_path / "m.onnx", STEPS[name])
    frames = noise(1, 4, 6, 6, count=24)
    line = runs.line(model, frames, "batch=4")
    batches = runs.run(line, "--threads", 2)["counts"]["batches"]
    runs.check(model, frames)
    plan = runs.framelane("plan", "--json", line, cwd=tmp_path).stdout
    assert ("I_FRAMES_RUN_SINGLY" in plan) == (name in UNSTACKABLE)
    assert batches == len(frames) or name in STACKABLE
    assert planned_outputs(runs, line)[0]["shape"] == list(run_model(model, frames[0])["y"].shape)


def planned_outputs(runs, line):
    manifest = json.loads(runs.framelane("plan", "--manifest", line, cwd=runs.folder).stdout)
    return next(stage for stage in manifest["stages"] if stage["plugin_kind"] == "Infer")["outputs"]


def test_several_inputs_of_several_types(runs, tmp_path):
    net = Net()
    a, b = net.input("a", [1, 3], np.int64), net.input("b", [], np.float64)
    pick = net.input("pick", [1, 3], np.bool_)
    net.output("chosen", net.op("Where", pick, a, net.op("Neg", a)), dtype=np.int64)
    net.output("positive", net.op("Greater", b, np.float64(0)), dtype=np.bool_)
    net.output("half", net.op("Cast", b, to=onnx.TensorProto.FLOAT16), dtype=np.float16)
    generator = np.random.default_rng(3)
    frames = [
        {
            "a": generator.integers(-99, 99, (1, 3)),
            "b": np.array(generator.normal()),
            "pick": generator.random((1, 3)) < 0.5,
        }
        for _ in range(FRAMES)
    ]
    runs.compare(net.save(tmp_path / "m.onnx"), frames, "batch=2")


def test_one_network_feeds_another_by_name(runs, tmp_path):
    first, second = Net(), Net()
    x = first.input("x", [1, 5])
    first.output("b", first.op("Relu", x))
    first.output("a", first.op("Neg", x))
    second.output("y", second.op("Sub", second.input("a", ["n", 5]), second.input("b", ["n", 5])))
    frames = noise(1, 5)
    runs.run(
        runs.line(
            first.save(tmp_path / "1.onnx"),
            frames,
            "! Infer model=" + str(second.save(tmp_path / "2.onnx")),
        )
    )
    runs.check(tmp_path / "2.onnx", [run_model(tmp_path / "1.onnx", frame) for frame in frames])


def test_open_axes_follow_what_arrives_or_the_property(runs, tmp_path):
    model = small_net(["n", 3, "h", "w"]).save(tmp_path / "m.onnx")
    frames = noise(1, 3, 12, 20)
    np.save(tmp_path / "typed.npy", np.concatenate([frame["x"] for frame in frames]))
    assert "E205" in runs.refusal(model, source=runs.line(model, frames).split(" ! ")[0])
    runs.compare(model, frames, "shapes=1x3x12x20")
    runs.run(f"TensorReader path=typed.npy ! Infer model={model} ! {WRITER}")
    runs.check(model, frames, "typed")


def test_outputs_may_differ_in_size_from_frame_to_frame(runs, tmp_path):
    net = Net()
    x = net.input("x", [1, 9])
    net.output("places", net.op("NonZero", net.op("Greater", x, 0.0)), dtype=np.int64)
    net.output("same", x, [1, 9])
    model = net.save(tmp_path / "m.onnx")
    frames = [*noise(1, 9), {"x": np.zeros((1, 9), np.float32)}]
    runs.compare(model, frames)
    assert planned_outputs(runs, runs.line(model, frames))[0]["shape"] == [-1, -1]


def test_an_output_shape_left_over_from_another_input_size(runs, tmp_path):
    net = Net()
    net.output("y", net.op("Relu", net.input("x", [1, "n"])), [1, 4])
    runs.compare(net.save(tmp_path / "m.onnx"), noise(1, 6), "shapes=1x6")


def test_quantised_ends_and_layouts_are_published(runs, tmp_path):
    net = Net()
    real = net.op("DequantizeLinear", net.input("x", [1, 3, 8, 8], np.int8), 0.5, np.int8(3))
    last = net.op("Transpose", net.conv(real, 3, 5), perm=[0, 2, 3, 1])
    net.output("y", net.op("QuantizeLinear", last, 0.25, np.int8(-7)), dtype=np.int8)
    frames = [{"x": frame["x"].astype(np.int8)} for frame in noise(1, 3, 8, 8)]
    runs.compare(net.save(tmp_path / "m.onnx"), frames)
    (output,) = planned_outputs(runs, runs.line("m.onnx", frames))
    assert (output["scale"], output["zero_point"], output["layout"]) == (4, -7, "channels_last")


def test_a_layout_is_traced_through_any_operand(runs, tmp_path):
    net = Net()
    x = net.input("x", [1, 3, 8, 8])
    head = net.op("Pad", net.conv(x, 3, 5), [0, 0, 1, 1, 0, 0, 1, 1])
    net.output("planes", net.op("Sub", 1.0, net.op("Sigmoid", head)))
    net.output("unknown", net.op("Relu", net.op("Transpose", head, perm=[0, 3, 2, 1])))
    line = runs.line(net.save(tmp_path / "m.onnx"), noise(1, 3, 8, 8))
    planes, unknown = (output.get("layout") for output in planned_outputs(runs, line))
    assert planes == "channels_first"
    assert unknown not in ("channels_first", "channels_last")


@pytest.mark.parametrize("opset", [7, 11, 21, 23])
def test_old_and_new_opsets(runs, tmp_path, opset):
    model = one_step(tmp_path / "m.onnx", lambda n, x: n.op("Relu", n.conv(x, 4, 2)), opset=opset)
    runs.compare(model, noise(1, 4, 6, 6), "batch=2")


def test_weights_in_typed_fields_and_constant_nodes(runs, tmp_path):
    net = Net()
    halves = onnx.helper.make_tensor("h", onnx.TensorProto.FLOAT16, [4], [-2.5, 6e-8, 0.0, 65504])
    doubles = onnx.helper.make_tensor("d", onnx.TensorProto.DOUBLE, [4], [0.1, -3, 7, 1e-3])
    x = net.input("x", [1, 4])
    for name, tensor in (("halves", halves), ("doubles", doubles)):
        factor = net.op("Cast", net.op("Constant", value=tensor), to=onnx.TensorProto.FLOAT)
        shape = net.op("Constant", value_ints=[1, 2, 2])
        net.output(name, net.op("Reshape", net.op("Mul", x, factor), shape))
    model, frames = net.save(tmp_path / "m.onnx"), noise(1, 4)
    runs.run(runs.line(model, frames, "batch=2"))
    runs.check(model, frames, tolerance=0)


def test_the_plan_names_the_operator_that_keeps_a_model_off_the_gpu(runs, tmp_path):
    model = one_step(tmp_path / "m.onnx", STEPS["unknown_here"])
    line = runs.line(model, noise(1, 4, 6, 6))
    plan = runs.framelane("plan", "--target", "cuda", line, cwd=tmp_path).stdout
    row = next(row for row in plan.splitlines() if row.startswith("infer "))
    assert row.split()[2] == "cpu"
    assert "the operator CumSum" in row
    refusal = runs.refusal(model, "engine=cudnn", source=line.split(" ! ")[0])
    assert "E528" in refusal
    assert "CumSum" in refusal


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((1, 3, 8, 9), np.float32), "is 1x3x8x8, but is given 1x3x8x9"),
        (np.zeros((1, 3, 8, 8), np.int8), "takes 'x' as fp32 1x3x8x8, but is given"),
    ],
)
def test_refuses_other_tensors(runs, tmp_path, array, words):
    np.save(tmp_path / "in.npy", array)
    assert words in runs.refusal(small_net().save(tmp_path / "m.onnx"))


def test_names_the_node_that_a_size_does_not_suit(runs, tmp_path):
    def there_and_back(net, x):
        return net.op("Add", x, net.op("Resize", net.conv(x, 3, 3, stride=3), "", [1.0, 1, 3, 3]))

    model = one_step(tmp_path / "m.onnx", there_and_back, [1, 3, "h", "w"])
    assert "the Add node cannot take 1x3x8x8, 1x3x9x9" in runs.refusal(model)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"version https://example.org/spec/v1\noid sha256:00\nsize 5\n", "Git LFS pointer"),
        (b"PK\3\4" + bytes(60), "Export the model to ONNX"),
        (b"\n<!DOCTYPE html><html></html>", "a web page"),
        (small_net().model().SerializeToString()[:500], "cut short"),
    ],
    ids=["empty", "pointer", "zip", "page", "cut"],
)
def test_says_what_a_file_is_instead(runs, tmp_path, content, words):
    (tmp_path / "m.onnx").write_bytes(content)
    refusal = runs.refusal("m.onnx")
    assert "E521" in refusal
    assert words in refusal


def test_refuses_what_is_no_file_or_too_large(runs, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in ("missing.onnx", ".", "pipe"):
        assert "E520" in runs.refusal(path)
    with open(tmp_path / "huge.onnx", "wb") as sparse:
        sparse.truncate(2**31)
    assert "E522" in runs.refusal("huge.onnx")


def test_refuses_strings_and_operators_that_nothing_runs(runs, tmp_path):
    net = Net()
    text = net.op("Cast", net.input("x", [1, 3, 8, 8]), to=onnx.TensorProto.STRING)
    net.output("y", text, dtype=object)
    assert "E529" in runs.refusal(net.save(tmp_path / "m.onnx"))
    model = one_step(tmp_path / "m.onnx", lambda n, x: n.op("Invented", x), [1, 3, 8, 8])
    refusal = runs.refusal(model)
    assert "E527" in refusal
    assert "Invented" in refusal


def test_damaged_files_never_crash_the_plan(runs, tmp_path):
    net = Net()
    x = net.input("x", [1, 4, 6, 6])
    for name in (
        "backwards",
        "computed_grid",
        "computed_resize",
        "padded",
        "rounded_pool",
        "split",
    ):
        net.output(name, STEPS[name](net, x))
    whole = net.model().SerializeToString()
    line = runs.line("m.onnx", noise(1, 4, 6, 6))
    generator = random.Random(4)
    for _ in range(80):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 2, 5, 127, 255])
        (tmp_path / "m.onnx").write_bytes(damaged)
        done = runs.framelane("plan", line, cwd=tmp_path, check=False)
        assert done.returncode == 0 or " error E5" in done.stderr, done.stderr


def with_external_weights(folder):
    folder.mkdir()
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    return small_net().save(folder / "m.onnx", **options)


@pytest.mark.parametrize("properties", ["", "batch=3"])
def test_external_weights(runs, tmp_path, device, properties):
    runs.compare(with_external_weights(tmp_path / "model"), noise(1, 3, 8, 8), properties, device)


def test_external_weights_stay_in_the_folder_and_are_complete(runs, tmp_path):
    path = with_external_weights(tmp_path / "model")
    data = (tmp_path / "model/weights").read_bytes()
    (tmp_path / "elsewhere").write_bytes(data)
    (tmp_path / "model/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "model/short").write_bytes(data[:-1])
    cases = dict.fromkeys(["../elsewhere", str(tmp_path / "elsewhere"), "link"], "outside")
    for location, words in (cases | {"absent": "No such file", "short": "ends before"}).items():
        model = onnx.load(path, load_external_data=False)
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        refusal = runs.refusal(path)
        assert "E523" in refusal
        assert words in refusal


def test_the_library_can_be_chosen(runs, framelane, tmp_path):
    def doctor(**variables):
        report = framelane("doctor", check=False, env=os.environ | variables).stdout
        return next(line for line in report.splitlines() if line.startswith("ONNX Runtime:"))

    found = Path(doctor().rpartition("(")[2].removesuffix(")"))
    (tmp_path / "a [b]/lib").mkdir(parents=True)
    (tmp_path / "a [b]/lib/libonnxruntime.so.9").symlink_to(found)
    assert "libonnxruntime.so.9" in doctor(FRAMELANE_ONNXRUNTIME=str(tmp_path / "a [b]"))
    assert "none" in doctor(FRAMELANE_ONNXRUNTIME="absent.so")
    model = small_net().save(tmp_path / "m.onnx")
    assert "E526" in runs.refusal(model, env=os.environ | {"FRAMELANE_ONNXRUNTIME": "absent.so"})


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("facemesh_468", 192),
        ("fastestdet", 352),
        ("movenet_multipose_heads", 128),
        ("yolo11n_pose_int8_qdq", 640),
        ("yolox_nano", 416),
        ("yunet_n_640_640", 640),
    ],
)
def test_real_models_in_batches(runs, shared, name, side):
    model = shared / f"data/models/{name}.onnx"
    port = onnx.load(model).graph.input[0].name
    frames = [{port: frame["x"]} for frame in noise(1, 3, side, side, count=3)]
    runs.run(runs.line(model, frames, f"batch=2 shapes=1x3x{side}x{side}"))
    runs.check(model, frames, tolerance=1e-3)
