"""The tensor stages and TensorReader, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tensor_files import ROUNDINGS, axes, bfloat16, dequantise, keys, quantise, tessellate


def levels(*shape, dtype=np.int8, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, True)


def numbers(*shape):
    return np.random.default_rng(1).normal(0, 2, shape).astype(np.float32)


def test_the_worked_example(tensors):
    array = np.arange(1, 46, dtype=np.int8).reshape(1, 3, 5, 3)
    line = "Tessellate tile_height=2 tile_width=4 tile_channels=3 byte_align=1"
    expected = np.zeros(80, np.int8)
    expected[0:24] = array[0, :2, :4].ravel()
    expected[32:38] = array[0, :2, 4:].ravel()
    expected[48:60] = array[0, 2:, :4].ravel()
    expected[64:67] = array[0, 2:, 4:].ravel()
    assert_array_equal(tensors.run(f"{tensors.source(array)} ! {line}", dtype=np.int8), expected)


@pytest.mark.parametrize("seed", range(18))
def test_random_tilings_match_numpy_and_come_back(tensors, seed):
    random = np.random.default_rng(seed)
    dtype = np.dtype([np.int8, np.int16, np.int32][seed % 3])
    array = levels(2, *random.integers(1, [4, 9, 9, 50]), dtype=dtype, seed=seed)
    tile = random.integers(1, [4, 10, 10, 55]).tolist()
    flags = {
        "byte_align": [0, 16, 24][seed // 6],
        "align_c16": seed % 6 > 1,
        "cblock": seed % 6 > 3,
    }
    tiling = keys(**axes("tile_", tile), **flags)
    tiled = tensors.run(f"{tensors.source(array)} ! Tessellate {tiling}").tobytes()
    assert tiled == b"".join(tessellate(frame, tile, **flags) for frame in array)

    told = keys(**axes("input_", array.shape[1:]), input_dtype=dtype.name)
    source = tensors.source(tiled, f"shape={len(tiled) // 2}")
    back = tensors.run(f"{source} ! Detessellate {told} {tiling}", dtype=dtype)
    assert_array_equal(back, array.ravel())


@pytest.mark.parametrize(
    ("dtype", "zero_point", "rounding"),
    [("int8", -127, mode) for mode in ROUNDINGS]
    + [("uint8", 3, "nearest"), ("int16", 0, "nearest"), ("int32", -127357, "nearest")],
)
def test_quantize(tensors, dtype, zero_point, rounding):
    odd = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e9, -0.0]
    array = np.concatenate([numbers(3000) * 30, np.arange(-40, 40) / 8, odd]).astype(np.float32)
    stage = "Quantize " + keys(dtype=dtype, q_scale=4, q_zp=zero_point, rounding=rounding)
    result = tensors.run(f"{tensors.source(array)} ! {stage}", dtype=dtype)
    assert_array_equal(result, quantise(array, 4, zero_point, dtype, rounding))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.int32])
def test_dequantize(tensors, dtype):
    array = levels(3, 5, 7, 9, dtype=dtype)
    line = f"{tensors.source(array)} ! Dequantize dq_scale=255.07 dq_zp=-128 layout=nchw"
    expected = dequantise(array, 255.07, -128).transpose(0, 3, 1, 2)
    assert_array_equal(tensors.run(line, dtype=np.float32), expected.ravel())


def test_half_floats_convert_as_numpy_does(tensors):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    widened = tensors.run(f"{tensors.source(halves)} ! Dequantize", dtype=np.float32)
    assert_array_equal(widened, halves.astype(np.float32))

    finite = np.sort(widened[np.isfinite(widened)])
    ties = (finite[1:] + finite[:-1]) / 2
    array = np.concatenate([finite, ties, np.nextafter(ties, 0), np.float32([65520, -1e9, 1e-9])])
    source = tensors.source(array)
    with np.errstate(over="ignore"):
        expected = array.astype(np.float16)
    assert_array_equal(tensors.run(f"{source} ! Quantize dtype=fp16", dtype=np.float16), expected)
    line = f"{source} ! Quantize dtype=EVXX_BFLOAT16"
    assert_array_equal(tensors.run(line, dtype=np.uint16), bfloat16(array))


def test_a_frames_scale_beats_the_property(tensors):
    array = levels(1, 40)
    source = tensors.source(array, "q_scale=8 q_zp=5")
    result = tensors.run(f"{source} ! Dequantize dq_scale=2 dq_zp=5", dtype=np.float32)
    assert_array_equal(result, dequantise(array, 8, 5).ravel())
    assert tensors.log.count("W207") == 1

    array = numbers(1, 40)
    source = tensors.source(array, "q_scale=8 q_zp=5")
    result = tensors.run(f"{source} ! Quantize q_scale=2", dtype=np.int8)
    assert_array_equal(result, quantise(array, 8, 5).ravel())


def test_each_frame_is_taken_by_its_own_scale_and_shape(tensors):
    first, second = levels(1, 6), levels(1, 2, 5, seed=1)
    np.save(tensors.root / "second.npy", second)
    line = (
        f'TensorReader path="{tensors.root}/second.npy" q_scale=2 ! @all ; '
        f"{tensors.source(first, 'q_scale=8 q_zp=5')} ! Interleave id=all inputs=2 ! Dequantize"
    )
    expected = np.concatenate([dequantise(first, 8, 5).ravel(), dequantise(second, 2, 0).ravel()])
    assert_array_equal(np.sort(tensors.run(line, dtype=np.float32)), np.sort(expected))


def test_input_layout_names_the_axes_of_a_networks_output(tensors):
    array = levels(1, 6, 7, 8)
    line = f"{tensors.source(array)} ! Slice start_height=1 start_channels=3"
    line += " ! Tessellate input_layout=nchw tile_width=2"
    expected = tessellate(array[:, 1:, :, 3:].transpose(0, 2, 3, 1), (1, 7, 2, 5))
    assert tensors.run(line).tobytes() == expected
    assert tensors.run(line, "--disable", "fusion").tobytes() == expected


def test_several_tensors_in_plain_bytes(tensors):
    heads = [levels(1, 1, 100, 92), levels(1, 1, 100, 4, dtype=np.int32)]
    tiled = b"".join(
        tessellate(head, (1, 1, width, 92), align_c16=True, cblock=True)
        for head, width in zip(heads, (25, 50), strict=True)
    )
    assert len(tiled) == 16000
    stage = "DetessDequant " + keys(
        input_height=1, input_width=100, input_channels=(92, 4), input_dtype=("int8", "int32"),
        tile_width=(25, 50), align_c16=True, cblock=True, dq_scale=(5.5, 9e3), dq_zp=(3, -127357),
    )  # fmt: skip
    result = tensors.run(f"{tensors.source(tiled + bytes(64))} ! {stage}", dtype=np.float32)
    expected = [dequantise(heads[0], 5.5, 3), dequantise(heads[1], 9e3, -127357)]
    assert_array_equal(result, np.concatenate([head.ravel() for head in expected]))


def test_slice_dequant_of_planes(tensors):
    array = levels(2, 6, 7, 8)
    stage = "SliceDequant start_channels=1 output_channels=3 start_height=2 output_width=5"
    line = f"{tensors.source(array, 'layout=nchw')} ! {stage} dq_scale=3"
    expected = dequantise(array[:, 1:4, 2:, :5], 3, 0)
    assert_array_equal(tensors.run(line, dtype=np.float32), expected.ravel())


def test_a_run_is_one_step_with_the_same_result(tensors):
    array = numbers(5, 3, 11, 13)
    line = (
        f"{tensors.source(array, 'layout=nchw')} ! QuantTess q_scale=20.5 q_zp=-3 tile_width=4 "
        "! DetessDequant dtype=fp16 ! Slice start_width=2"
    )
    (step,) = [step for step in tensors.plan(line)["steps"] if step["type"] == "Fused"]
    assert step["id"].count("+") == 4
    expected = dequantise(quantise(array, 20.5, -3), 20.5, -3).transpose(0, 2, 3, 1)[:, :, 2:]
    for options in [(), ("--disable", "fusion")]:
        result = tensors.run(line, *options, dtype=np.float16)
        assert_array_equal(result, expected.astype(np.float16).ravel())


@pytest.mark.parametrize(
    ("content", "stage", "code"),
    [
        (numbers(1, 4), "Quantize", "E205"),
        (numbers(1, 4), "Quantize q_scale=0", "E202"),
        (numbers(1, 4), "Quantize q_scale=1e-60", "E500"),
        (numbers(1, 4), "Quantize q_scale=1 q_zp=0.5", "E201"),
        (numbers(1, 4), "Quantize q_scale=1,2", "E502"),
        (numbers(1, 4), "Quantize q_scale=1 dtype=int9", "E203"),
        (levels(1, 4), "Dequantize", "E205"),
        (levels(1, 4), "Slice start_channels=4", "E503"),
        (levels(1, 4), "Slice start_channels=2 output_channels=2147483647", "E503"),
        (levels(1, 4), "Tessellate cblock=true", "E500"),
        (levels(1, 4096), "Tessellate tile_channels=1 byte_align=1048576", "E500"),
        (bytes(10), "Detessellate", "E205"),
        (bytes(10), "Quantize q_scale=1", "E501"),
        (bytes(10), "Detessellate input_height=2 input_width=2 input_channels=3", "E501"),
        (bytes(10), "Slice input_height=99999 input_width=99999 input_channels=99999", "E500"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_stop_the_plan(tensors, content, stage, code):
    assert code in tensors.refusal(f"{tensors.source(content)} ! {stage}")


def test_the_reader_refuses_what_it_cannot_read(tensors):
    for array in (np.zeros((2, 3), ">f4"), np.zeros((2, 3), order="F"), np.zeros((0, 3))):
        assert "E505" in tensors.refusal(tensors.source(array))
    assert "E505" in tensors.refusal(tensors.source(np.zeros(2, [("a", "<f4")])))
    assert "E505" in tensors.refusal(tensors.source(bytes(10), "shape=1,4"))
    assert "E604" in tensors.refusal(f'TensorReader path="{tensors.root}"')
    line = tensors.source(numbers(2, 3))
    whole = (tensors.root / "in.npy").read_bytes()
    for size in (0, 7, 11, 60, len(whole) - 1):
        (tensors.root / "in.npy").write_bytes(whole[:size])
        assert "E505" in tensors.refusal(line)
