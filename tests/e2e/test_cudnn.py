"""The cuDNN engine against ONNX Runtime: its launches on the host, and those on a GPU."""

import os
import subprocess

import numpy as np
import pytest
from onnx_models import Net, run_model
from PIL import Image

LACKS = 4
INT64_MAX = 2**63 - 1


def mobile(net):
    """Inverted residuals and a feature pyramid, as in MoveNet."""
    x = net.conv(net.input("x", [1, 3, 46, 38]), 3, 16, stride=2, pads=[0, 0, 1, 1])
    x = net.op("Relu", x)
    wide = net.op("Clip", net.op("Mul", net.conv(x, 16, 48, 1), 1.0), 0.0, 0.9)
    wide = net.op("Clip", net.conv(wide, 48, 48, group=48), 0.0, 6.0)
    x = net.op("Add", x, net.conv(wide, 48, 16, 1))
    wide = net.op("Clip", net.conv(x, 16, 96, 1), 0.0, 0.7)
    small = net.conv(net.conv(wide, 96, 96, stride=2, group=96), 96, 16, 1)
    grown = net.op("Resize", small, "", "", [1, 16, 23, 19], mode="linear")
    return [net.op("Sigmoid", net.conv(net.op("Add", grown, x), 16, 17, 1)), small]


def dense(net):
    """Every way through Conv, with channel counts that are no multiple of eight."""
    x = net.conv(net.input("x", [2, 5, 13, 11]), 5, 16)
    y = net.conv(x, 16, 11, stride=2)
    norm = [net.random.uniform(0.5, 1.5, 16).astype(np.float32) for _ in range(4)]
    return [
        net.op("LeakyRelu", net.conv(y, 11, 11, 5, group=11), alpha=0.2),
        net.op("HardSwish", net.conv(x, 16, 16, group=16, dilations=[2, 3])),
        net.op("HardSigmoid", net.conv(x, 16, 24, group=4, dilations=[2, 1])),
        net.op("Tanh", net.conv(x, 16, 32, group=16)),
        net.op("PRelu", net.conv(x, 16, 3, 1, stride=2), [[[0.1]], [[0.5]], [[-1.0]]]),
        net.op("BatchNormalization", net.conv(x, 16, 16, 4, auto_pad="SAME_LOWER"), *norm),
        net.conv(y, 11, 9, 1, pads=[1, 0, 0, 1]),
    ]


def attention(net):
    """Splits, SiLU, products of activations and a decoding tail, as in YOLO11."""
    x = net.conv(net.input("x", [1, 8, 6, 7]), 8, 48)
    x = net.op("Mul", x, net.op("Sigmoid", x))
    kept, mixed = net.op("Split", x, [16, 32], axis=1, results=2)
    heads = net.op("Reshape", mixed, [1, 2, 16, 42])
    q, k, v = net.op("Split", heads, [4, 4, 8], axis=2, results=3)
    scores = net.op("Softmax", net.op("MatMul", net.op("Transpose", q, perm=[0, 1, 3, 2]), k))
    mixed = net.op("MatMul", v, net.op("Transpose", scores, perm=[0, 1, 3, 2]))
    parts = [kept, net.op("Reshape", mixed, [1, 16, 6, 7]), net.conv(kept, 16, 8, 1)]
    rows = net.op("Reshape", net.conv(net.op("Concat", *parts, axis=1), 40, 6, 1), [1, 6, -1])
    # Beyond FP16's range, and then a difference that its precision would lose.
    far = net.op("Add", net.op("Slice", rows, [0], [2], [1]), 1e5 + np.arange(42, dtype="f"))
    sizes = net.op("Div", net.op("Pow", net.op("Exp", rows), 2.0), 3.0)
    return [net.op("Sub", 1e5 + np.arange(42, dtype="f"), far), sizes]


def classifier(net):
    x = net.conv(net.input("x", [1, 3, 17, 20]), 3, 12)
    window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 1]}
    pooled = net.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    gate = net.op("Sigmoid", net.conv(net.op("GlobalAveragePool", pooled), 12, 12, 1))
    flat = net.op("Flatten", net.op("GlobalMaxPool", net.op("Mul", gate, pooled)))
    weights = net.random.normal(size=(10, 12)).astype(np.float32)
    logits = net.op("Gemm", flat, weights, weights[:, 0].copy(), transB=1, alpha=0.5, beta=2.0)
    return [
        net.op("Softmax", logits),
        net.op("MatMul", net.op("Transpose", x, perm=[0, 2, 3, 1]), weights.T.copy()),
        net.op("AveragePool", x, **window),
        net.op("AveragePool", x, count_include_pad=1, **window),
        net.op("Pad", pooled, [0, 1, 2, 0, 0, 3, 1, 2], 0.5),
    ]


def quantised(net):
    """The quantiser has dropped a ReLU, which only the saturation now stands for."""
    x = net.conv(net.input("x", [1, 8, 9, 9]), 8, 8)
    step = np.float32(0.02), np.int8(-128)
    x = net.op("DequantizeLinear", net.op("QuantizeLinear", x, *step), *step)
    weights = net.random.integers(-127, 128, (16, 8, 1, 1), np.int8)
    scales = net.random.uniform(0.001, 0.01, 16).astype(np.float32)
    return [net.op("Conv", x, net.op("DequantizeLinear", weights, scales, axis=0))]


def resizes(net):
    x = net.input("x", [1, 3, 7, 5])
    scales = [1.0, 1.0, 3.0, 0.7]
    return [
        net.op("Resize", x, "", scales, coordinate_transformation_mode=places, **mode)
        for places in ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
        for mode in ({"mode": "linear"}, {}, {"nearest_mode": "floor"}, {"nearest_mode": "ceil"})
    ]


NETS = [mobile, dense, attention, classifier, quantised, resizes]


def build(make, folder):
    net = Net()
    for position, value in enumerate(make(net)):
        net.output(f"out{position}", value)
    shape = [axis.dim_value for axis in net.inputs[0].type.tensor_type.shape.dim]
    return net.save(folder / f"{make.__name__}.onnx"), shape


def distance(actual, expected):
    return np.linalg.norm(actual.ravel() - expected.ravel()) / np.linalg.norm(expected)


@pytest.fixture
def launch_list(program, tmp_path):
    tool = program.parent / "test-launch-list"
    if not tool.is_file():
        pytest.skip(f"{tool} was not built")

    def run(model, *words, side=0, status=0):
        command = [tool, model, str(side), *map(str, words)]
        environment = os.environ | {"FRAMELANE_CACHE_DIR": str(tmp_path / "cache")}
        result = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout.splitlines()

    return run


@pytest.fixture
def on_host(launch_list, tmp_path):
    """Runs frames as one batch, and gives (name, ours, ONNX Runtime's) for each one's outputs."""

    def run(model, name, frames):
        padded = [np.append(x, np.zeros(-x.size % 8)).astype(np.float32) for x in frames]
        np.concatenate(padded).tofile(tmp_path / "in")
        files = tmp_path / "in", tmp_path / "out"
        launch_list(model, "run", len(frames), *files, side=frames[0].shape[-1])
        rest = np.fromfile(tmp_path / "out", np.float32)
        results = []
        for frame in frames:
            for output, expected in run_model(model, {name: frame}).items():
                results.append((output, rest[: expected.size].reshape(expected.shape), expected))
                rest = rest[expected.size + -expected.size % 8 :]
        assert rest.size == 0
        return results

    return run


@pytest.mark.parametrize("make", NETS)
def test_launches_agree_with_onnx_runtime(on_host, tmp_path, make):
    model, shape = build(make, tmp_path)
    frames = list(np.random.default_rng(1).normal(size=(3, *shape)).astype(np.float32))
    for name, actual, expected in on_host(model, "x", frames):
        assert distance(actual, expected) < (0.02 if make is quantised else 0.004), name


@pytest.mark.parametrize("seed", range(12))
def test_random_views_keep_each_element(on_host, tmp_path, seed):
    random = np.random.default_rng(seed)
    net = Net()
    first = [int(extent) for extent in random.choice([1, 2, 3, 8, 16], 4)]
    x, like = net.input("x", first), np.empty(first)
    for position in range(10):
        axis = int(random.integers(like.ndim))
        match random.integers(4):
            case 0:
                order = random.permutation(like.ndim).tolist()
                x, like = net.op("Transpose", x, perm=order), like.transpose(order)
            case 1:
                shape = []
                for _ in range(random.integers(4)):
                    rest = like.size // int(np.prod(shape))
                    shape.append(int(random.choice([n for n in range(1, 17) if rest % n == 0])))
                x, like = net.op("Reshape", x, [*shape, -1]), like.reshape([*shape, -1])
            case 2:
                start, step = int(random.integers(like.shape[axis])), int(random.choice([-1, 1, 2]))
                x = net.op("Slice", x, [start], [INT64_MAX * np.sign(step)], [axis], [step])
                like = like[(slice(None),) * axis + (slice(start, None, step),)]
            case 3:
                x = net.op("Concat", x, net.op("Add", x, 0.5), axis=axis)
                like = np.concatenate([like, like], axis)
        net.output(f"out{position}", x)
    frames = list(random.normal(size=(2, *first)).astype(np.float32))
    for name, actual, expected in on_host(net.save(tmp_path / "net.onnx"), "x", frames):
        np.testing.assert_array_equal(actual, expected, name)


def test_bias_activations_and_residuals_need_no_launch(launch_list, tmp_path):
    def block(net):
        x = net.op("Relu", net.conv(net.input("x", [1, 3, 8, 8]), 3, 16))
        wide = net.op("Clip", net.conv(x, 16, 48, 1), 0.0, 6.0)
        wide = net.op("Clip", net.conv(wide, 48, 48, group=48), 0.0, 6.0)
        x = net.op("Add", x, net.conv(wide, 48, 16, 1))
        return [net.op("Sigmoid", net.conv(x, 16, 16, group=16))]

    kinds = [line.split()[0] for line in launch_list(build(block, tmp_path)[0])]
    assert " ".join(kinds) == "patches+0 product+1 product+0 depthwise+2 product+1 depthwise+2"


@pytest.mark.parametrize(
    ("lack", "make"),
    [
        ("the operator Erf", lambda net, x: net.op("Erf", x)),
        (
            "the operator Resize to such a size",
            lambda net, x: net.op("Resize", x, "", "", [1, 3, 1, 2**36]),
        ),
        ("the operator Conv unless its input 2 is a constant", lambda n, x: n.op("Conv", x, x)),
        (
            "the operator Resize with mode cubic",
            lambda net, x: net.op("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="cubic"),
        ),
        (
            "weights beyond the range of FP16",
            lambda net, x: net.op("Conv", x, np.full((1, 3, 1, 1), 1e6, np.float32)),
        ),
    ],
)
def test_names_what_it_lacks(launch_list, tmp_path, lack, make):
    net = Net()
    net.output("y", make(net, net.input("x", [1, 3, 4, 4])))
    assert launch_list(net.save(tmp_path / "net.onnx"), status=LACKS) == [f"lacks {lack}"]


@pytest.mark.parametrize("make", [mobile, classifier])
def test_kernels_compile(launch_list, tmp_path, make):
    report = launch_list(build(make, tmp_path)[0], "compile")[-1]
    if "no NVRTC" in report:
        pytest.skip(report)
    assert int(report.split()[1]) > 0


def photo(shared, side, scale, shift=0.0):
    picture = Image.open(shared / "data/models/photos/000000000785.jpg").resize((side, side))
    return np.asarray(picture, np.float32).transpose(2, 0, 1)[None].copy() * scale + shift


@pytest.mark.parametrize(
    ("model", "name", "look"),
    [
        ("movenet_multipose_heads", "input", (192, 1 / 127.5, -1)),
        ("yolox_nano", "images", (416, 1)),
        ("fastestdet", "input.1", (352, 1 / 255)),
        ("yunet_n_640_640", "input", (640, 1)),
        ("facemesh_468", "input", (192, 1 / 255)),
    ],
)
def test_trained_models_are_within_two_percent(on_host, shared, model, name, look):
    results = on_host(shared / f"data/models/{model}.onnx", name, [photo(shared, *look)])
    errors = {output: distance(actual, expected) for output, actual, expected in results}
    assert all(error < 0.02 for error in errors.values()), errors


def test_the_quantised_model_finds_the_same_person(on_host, shared):
    model = shared / "data/models/yolo11n_pose_int8_qdq.onnx"
    [(_, actual, expected)] = on_host(model, "images", [photo(shared, 640, 1 / 255)])
    ours, theirs = (rows[0, :, rows[0, 4].argmax()] for rows in (actual, expected))
    assert ours[4] == pytest.approx(theirs[4], abs=0.1)
    np.testing.assert_allclose(ours[:4], theirs[:4], atol=12)
    joints = (ours - theirs)[5:].reshape(17, 3)[:, :2]
    assert np.linalg.norm(joints, axis=1).mean() < 8


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_each_launch_agrees_with_the_host_on_a_gpu(program, device, tmp_path):
    for make in NETS:
        build(make, tmp_path)
    tool = program.parent / "test-cuda-infer"
    if not tool.is_file():
        pytest.skip(f"{tool} was not built")
    environment = os.environ | {"FRAMELANE_MODELS": str(tmp_path)}
    result = subprocess.run([tool], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(" launches, ") == len(NETS)
