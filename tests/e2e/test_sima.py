"""SiMa's elements, against NumPy and Python's ONNX Runtime."""

import json
import struct

import numpy as np
import pytest
import sima_files as sima
from onnx_models import constant_model, run_model
from sima_files import BOXDECODE, CHAIN, HEADS, MLA, PREPROC, write_json


@pytest.fixture
def run(framelane, tmp_path):
    sima.write_chain(tmp_path)

    def in_folder(line, *options, verb="run", check=True):
        return framelane(verb, line, *options, cwd=tmp_path, check=check)

    return in_folder


@pytest.fixture
def output(run, tmp_path):
    """The bytes that a chain gives, of which nothing may warn."""

    def read(line, device="cpu"):
        result = run(f"{line} ! FileWriter path=out.raw", "--device", device)
        assert "warning" not in result.stderr
        return (tmp_path / "out.raw").read_bytes()

    return read


def random_heads():
    random = np.random.default_rng(2)
    shapes = zip(sima.GRIDS, sima.GRIDS, sima.DEPTHS, strict=True)
    return [random.integers(-128, 128, shape, np.int8) for shape in shapes]


def dequantised(heads):
    scaled = zip(heads, sima.SCALES, sima.ZERO_POINTS, strict=True)
    return np.concatenate([(head.ravel() - np.float32(zp)) / scale for head, scale, zp in scaled])


def test_preproc_gives_quantised_tiles(output, tmp_path, device):
    pixels = sima.write_picture(tmp_path / "picture.png", 64, 48)
    changes = {"output_img_type": "BGR", "channel_mean": [0.25, 0, 0], "channel_stddev": [1, 3, 1]}
    write_json(tmp_path / "preproc.json", PREPROC | changes)
    values = np.pad(pixels[:, :, ::-1], [(8, 8), (0, 0), (0, 0)]) / 255
    tensor = sima.quantised((values - [0.25, 0, 0]) / [1, 3, 1], 255, -128)
    tiles = output("FileReader path=picture.png ! simaaiprocesscvu config=preproc.json", device)
    assert tiles == sima.tessellated(tensor, 7, 24, 3, blocks=False)


def test_mla_gives_the_accelerators_layout_with_the_next_stages_scales(run, tmp_path, device):
    pixels = sima.write_picture(tmp_path / "picture.png", 64, 64)
    line = f"{CHAIN} ! FileWriter path=mla.raw ; @mla ! detessdequant config=postproc.json"
    assert "warning" not in run(f"{line} ! FileWriter path=out.raw", "--device", device).stderr
    images = (pixels.transpose(2, 0, 1)[None] / 255).astype(np.float32)
    floats = run_model(tmp_path / "net_stage1_mla.onnx", {"images": images}).values()
    coded = zip(floats, sima.SCALES, sima.ZERO_POINTS, strict=True)
    heads = [sima.quantised(head[0].transpose(1, 2, 0), scale, zp) for head, scale, zp in coded]
    expected = np.frombuffer(sima.head_buffer(heads), np.int8).astype(int)
    difference = np.abs(np.fromfile(tmp_path / "mla.raw", np.int8) - expected)
    assert difference.max() <= 1 and difference.mean() < 0.02
    result = np.fromfile(tmp_path / "out.raw", np.float32)
    np.testing.assert_allclose(result, dequantised(heads), atol=0.11)


def test_the_chain_finds_the_boxes(run, output, tmp_path, device):
    line = f"{CHAIN} ! simaaiboxdecode config=boxdecode.json"
    result = run(f"{line} ! FileWriter path=out.jsonl", "--device", device)
    assert "warning" not in result.stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())
    records = output(f"{line} output=sima", device)
    assert len(records) == BOXDECODE["buffers"]["output"]["size"]
    count, *box, score, label = struct.unpack_from("<I4ifi", records)
    assert (count, label) == (2, 2) and score > 0.9
    np.testing.assert_allclose(box, [24, 8, 64, 64], atol=1)


def test_a_dump_is_decoded_and_a_property_overrules_the_config(run, tmp_path):
    run(
        f"{CHAIN} q_scale={','.join(map(str, sima.SCALES))} q_zp=-3,2,0,20,21,22"
        " ! FileWriter path=dump.raw"
    )
    line = "FileReader path=dump.raw ! simaaiboxdecode config=boxdecode.json"
    run(f"{line} ! FileWriter path=out.jsonl")
    sima.assert_planted((tmp_path / "out.jsonl").read_text())
    line += " detection_threshold=0.9 ! FileWriter path=out.jsonl"
    run(line)
    sima.assert_planted((tmp_path / "out.jsonl").read_text(), count=1)
    plan = run(line, verb="plan").stdout
    assert "threshold = 0.9, from property; overrules 0.5 from boxdecode.json" in plan
    assert "overlap = 0.5, from boxdecode.json" in plan


NEWER = {key.replace("_depth", "_channels"): value for key, value in HEADS.items()}
ALIASED = {{"dq_scale": "quant_scale", "dq_zp": "q_zp"}.get(k, k): v for k, v in HEADS.items()}


@pytest.mark.parametrize(
    "config",
    [
        HEADS,
        NEWER | {"input_depth": [1] * 6, "slice_depth": 1},
        {"simaai__params": ALIASED},
        HEADS | {"data_type": "EVXX_INT8", "slice_height": [3, 1, 1, 5, 1]},
    ],
    ids=["older", "newer", "aliases", "scalars-and-short-lists"],
)
@pytest.mark.parametrize("element", ["detessdequant", "simaaiprocesscvu"])
def test_every_spelling_reads_a_dump_alike(output, tmp_path, config, element):
    heads = random_heads()
    (tmp_path / "dump.bin").write_bytes(sima.head_buffer(heads))
    write_json(tmp_path / "stage.json", config)
    floats = output(f"FileReader path=dump.bin ! {element} config=stage.json")
    np.testing.assert_allclose(np.frombuffer(floats, np.float32), dequantised(heads), rtol=1e-6)


def test_detessellate_starts_at_the_offset(output, tmp_path, device):
    heads = random_heads()
    (tmp_path / "dump.bin").write_bytes(b"junk!" + sima.head_buffer(heads))
    shapes = {key: value for key, value in HEADS.items() if not key.startswith("dq_")}
    write_json(tmp_path / "stage.json", {"de_tess": shapes, "buffers": {"input": [{"offset": 5}]}})
    dense = output("FileReader path=dump.bin ! detessellate config=stage.json", device)
    assert dense == b"".join(head.tobytes() for head in heads)


def test_quantize_quanttess_and_slicedequant(output, tmp_path, device):
    floats = np.random.default_rng(3).normal(0, 5, (3, 5, 16)).astype(np.float32)
    floats.tofile(tmp_path / "floats.raw")
    integers = sima.quantised(floats, 9.5, 4)
    shape = {"input_width": 5, "input_height": 3, "input_depth": 16}
    write_json(tmp_path / "q.json", {"quant_scale": 9.5, "zero_point": 4})
    tiles = {"tile_width": 4, "tile_height": 2, "tile_depth": 3}
    write_json(tmp_path / "qt.json", shape | tiles | {"q_scale": 9.5, "q_zp": 4})
    section = shape | {"output_depth": 7, "q_scale": [2], "q_zp": [1]}
    write_json(tmp_path / "sd.json", {"slice_dequant": section})
    source = "TensorReader path=floats.raw shape=1,3,5,16 dtype=fp32"
    assert output(f"{source} ! quantize config=q.json", device) == integers.tobytes()
    tiled = output("FileReader path=floats.raw ! simaaiprocesscvu config=qt.json", device)
    assert tiled == sima.tessellated(integers, 2, 4, 3, blocks=False)
    integers.tofile(tmp_path / "integers.raw")
    sliced = output("FileReader path=integers.raw ! slicedequant config=sd.json", device)
    assert sliced == ((integers[:, :, :7].astype(np.float32) - 1) / 2).tobytes()


def test_upstream_overrules_a_config_with_a_warning(run, tmp_path):
    line = f"{CHAIN} q_scale=9 q_zp=0 ! simaaiboxdecode config=boxdecode.json"
    result = run(f"{line} ! FileWriter path=out.jsonl")
    assert "W207" in result.stderr and "from boxdecode.json" in result.stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())


@pytest.mark.parametrize("described", ["mla", "boxdecode", "neither"])
def test_configs_need_little_more_than_scales(run, tmp_path, described):
    if described != "mla":
        write_json(tmp_path / "mla.json", {"model_path": "net_stage1_mla.onnx"})
    if described != "boxdecode":
        scales = {"dq_scale": sima.SCALES, "dq_zp": sima.ZERO_POINTS}
        write_json(tmp_path / "boxdecode.json", scales)
    result = run(f"{CHAIN} ! simaaiboxdecode config=boxdecode.json ! FileWriter path=out.jsonl")
    assert "warning" not in result.stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())


def test_mla_gives_each_tensor_its_own_type(run, tmp_path):
    """As DETR's: rows of scores and of boxes, here with a third output in BF16."""
    random = np.random.default_rng(5)
    rows = {f"out{i}": random.integers(-9, 9, (1, 10, n)) / 4 for i, n in enumerate([20, 4, 3])}
    constant_model(tmp_path / "net_stage1_mla.onnx", [1, 3, 64, 64], rows)
    types = {"data_type": ["INT8", "INT32", "EVXX_BFLOAT16"]}
    write_json(tmp_path / "mla.json", types | {"model_path": "net_stage1_mla.elf"})
    tiles = {"slice_width": [5, 10, 10], "slice_height": 1, "slice_depth": [20, 4, 3]}
    scales = {"dq_scale": [4, 512, 1], "dq_zp": [37, -127357, 0]}
    write_json(tmp_path / "postproc.json", types | tiles | scales)
    line = f"{CHAIN} ! FileWriter path=mla.raw ; @mla ! detessdequant config=postproc.json"
    assert "warning" not in run(f"{line} ! FileWriter path=out.raw").stderr
    assert (tmp_path / "mla.raw").stat().st_size == 10 * (32 + 16 * 4 + 16 * 2)
    expected = np.concatenate([values.ravel() for values in rows.values()])
    np.testing.assert_array_equal(np.fromfile(tmp_path / "out.raw", np.float32), expected)


def test_mla_says_what_model_it_needs(run, tmp_path):
    line = CHAIN + " {} ! simaaiboxdecode config=boxdecode.json ! StatSink"
    (tmp_path / "net_stage1_mla.onnx").rename(tmp_path / "other.onnx")
    missing = run(line.format(""), check=False)
    assert missing.returncode == 1 and "E584" in missing.stderr and "model=" in missing.stderr
    run(line.format("model=other.onnx"))
    constant_model(tmp_path / "whole.onnx", [1, 3, 64, 64], {"output0": np.zeros((1, 7, 84))})
    wrong = run(line.format("model=whole.onnx"), check=False)
    assert wrong.returncode == 1 and "E585" in wrong.stderr and "1x8x8x64" in wrong.stderr


@pytest.mark.parametrize(
    ("element", "config", "message"),
    [
        ("simaaiboxdecode", BOXDECODE | {"topk": 6}, "declares 124 bytes"),
        ("simaaiboxdecode", BOXDECODE | {"data_type": "INT16"}, f"take {2 * sima.HEAD_BYTES}"),
        ("simaaiprocessmla", MLA | {"output_depth": 80}, "'outputs[*].size' declares"),
        ("detessdequant", HEADS | {"out_sz": 100}, "'out_sz' declares 100"),
        ("detessdequant", HEADS | {"dq_scale": [1, 2]}, "2 values for 6 tensors"),
    ],
)
def test_a_config_that_contradicts_itself_is_refused(run, tmp_path, element, config, message):
    write_json(tmp_path / "stage.json", config)
    result = run(f"FileReader path=mla.json ! {element} config=stage.json ! StatSink", check=False)
    assert result.returncode == 1 and "E582" in result.stderr and message in result.stderr


@pytest.mark.parametrize(("extra", "fits"), [(-1, False), (64, True), (65, False)])
def test_a_dump_may_have_only_the_padding_that_is_declared(run, tmp_path, extra, fits):
    (tmp_path / "dump.bin").write_bytes(bytes(sima.HEAD_BYTES + extra))
    padded = {"buffers": {"input": [{"size": sima.HEAD_BYTES + 64}]}}
    write_json(tmp_path / "stage.json", HEADS | padded)
    line = "FileReader path=dump.bin ! detessdequant config=stage.json ! StatSink"
    result = run(line, check=False)
    assert (result.returncode, "E583" in result.stderr) == ((0, False) if fits else (2, True))


def test_a_mistyped_key_is_named_with_its_line(run, tmp_path):
    (tmp_path / "stage.json").write_text('{"q_scale": 2,\n "q_zp": 0,\n "output_dtyp": "INT16"}')
    line = "FileReader path=picture.png ! Preprocess width=8 height=8 ! quantize config=stage.json"
    warning = run(f"{line} ! StatSink").stderr
    assert "stage.json:3:2: warning W200" in warning and "'output_dtype'?" in warning
    assert "E200" in run(f"{line} ! StatSink", "--strict", check=False).stderr


@pytest.mark.parametrize(
    ("text", "code"),
    [(None, "E581"), ("", "E012"), ("[]", "E014"), ("[" * 99, "E011"), ('{"a":1,"a":1}', "E013")],
)
def test_a_file_that_is_no_config(run, tmp_path, text, code):
    if text is not None:
        (tmp_path / "stage.json").write_text(text)
    result = run("FileReader path=mla.json ! quantize config=stage.json ! StatSink", check=False)
    assert result.returncode == 1 and code in result.stderr and "stage.json" in result.stderr


@pytest.mark.parametrize(
    ("name", "element", "size"),
    [
        ("boxdecode_yolov8n", "simaaiboxdecode output=tensors", 1209600),
        ("boxdecode_detr", "simaaiboxdecode output=tensors", 16000),
        ("0_postproc", "simaaiprocesscvu", 8400 * (64 + 16)),
    ],
)
def test_real_configs_take_the_bytes_that_they_declare(run, shared, tmp_path, name, element, size):
    config = shared / "data/stage-configs" / f"{name}.json"
    line = f"FileReader path=dump.bin ! {element} config={config} ! StatSink"
    (tmp_path / "dump.bin").write_bytes(bytes(size))
    assert "warning" not in run(line, "--strict").stderr
    (tmp_path / "dump.bin").write_bytes(bytes(size - 1))
    assert f"tensors take {size}" in run(line, check=False).stderr


def test_detr_loads_but_is_not_decoded(run, shared):
    config = shared / "data/stage-configs/boxdecode_detr.json"
    line = f"FileReader path=mla.json ! simaaiboxdecode config={config} ! StatSink"
    result = run(line, verb="validate", check=False)
    assert result.returncode == 1 and "E587" in result.stdout + result.stderr


@pytest.mark.parametrize("preproc", ["gen_preproc_yolov8n0", "preproc1"])
def test_the_real_chain_fills_the_buffers_that_it_declares(run, shared, tmp_path, preproc):
    real = shared / "data/stage-configs"
    mla = json.loads((real / "yolov8_mla.json").read_text())
    sizes = enumerate(zip(mla["output_depth"], mla["output_width"], strict=True))
    heads = {f"head{i}": np.full((1, depth, grid, grid), -9) for i, (depth, grid) in sizes}
    constant_model(tmp_path / "yolo.onnx", [1, 3, 640, 640], heads)
    result = run(
        f"FileReader path=picture.png ! simaaiprocesscvu id=pre config={real}/{preproc}.json"
        f" ! simaaiprocessmla id=mla config={real}/yolov8_mla.json model=yolo.onnx"
        f" ! simaaiboxdecode config={real}/boxdecode_yolov8n.json output=sima"
        " ! FileWriter path=box.raw ; @mla ! FileWriter path=mla.raw"
        " ; @pre ! FileWriter path=pre.raw",
        "--strict",
    )
    assert "warning" not in result.stderr
    written = [(tmp_path / f"{name}.raw").stat().st_size for name in ("pre", "mla", "box")]
    assert written == [640 * 640 * 3, 1209600, 580]
