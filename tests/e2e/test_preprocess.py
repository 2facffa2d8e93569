"""Preprocess, against Pillow, OpenCV and NumPy."""

import json

import cv2
import numpy as np
import pytest
from image_files import noise, picture
from numpy.testing import assert_allclose, assert_array_equal
from onnx_models import Net
from PIL import Image
from tensor_files import bfloat16, quantise, tessellate
from video_files import make_clip

LEVELS = "dtype=uint8 layout=nhwc"


def source(tensors, image, name="in.png"):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(tensors.root / name)
    return f'FileReader path="{tensors.root / name}"'


def boxed(image, width, height, fit="letterbox", fill=114):
    ratio = min(width / image.width, height / image.height)
    size = int(image.width * ratio + 0.5), int(image.height * ratio + 0.5)
    size = (width, height) if fit == "stretch" else (max(size[0], 1), max(size[1], 1))
    corner = ((width - size[0]) // 2, (height - size[1]) // 2) if fit == "letterbox" else (0, 0)
    result = Image.new("RGB", (width, height), (fill,) * 3)
    result.paste(image.resize(size, Image.BILINEAR), corner)
    return np.asarray(result)


@pytest.mark.parametrize("fit", ["letterbox", "top_left", "stretch"])
def test_pictures_of_mixed_sizes_fit_as_with_pillow(tensors, fit):
    sizes = [(201, 90), (33, 170), (20, 11), (64, 30), (1, 1), (900, 2)]
    images = [Image.fromarray(noise(height, width, 3)) for width, height in sizes]
    for number, image in enumerate(images):
        source(tensors, image, f"{number}.png")
    line = f'FileReader path="{tensors.root}" ! Preprocess width=64 height=47 fit={fit} {LEVELS}'
    result = tensors.run(line).reshape(-1, 47, 64, 3).astype(int)
    assert_allclose(result, [boxed(image, 64, 47, fit) for image in images], atol=1)


@pytest.mark.parametrize(
    ("keys", "interpolation"),
    [("filter=area", cv2.INTER_AREA), ("antialias=false", cv2.INTER_LINEAR)],
)
def test_opencvs_filters(tensors, keys, interpolation):
    pixels = noise(90, 130, 3)
    line = f"{source(tensors, pixels)} ! Preprocess width=40 height=32 fit=stretch {keys} {LEVELS}"
    expected = cv2.resize(pixels, (40, 32), interpolation=interpolation)
    assert_allclose(tensors.run(line).astype(int), expected.ravel(), atol=1)


def test_normalising_and_every_type(tensors):
    pixels = noise(9, 14, 3)
    line = (
        f"{source(tensors, pixels)} ! Preprocess width=14 height=12 fit=top_left color=bgr "
        "fill=1,2,3 mean=0.406,0.456,0.485 stddev=0.225,0.224,0.229"
    )
    padded = np.concatenate([pixels[..., ::-1], np.broadcast_to([1, 2, 3], (3, 14, 3))])
    expected = (padded / 255 - [0.406, 0.456, 0.485]) / [0.225, 0.224, 0.229]
    floats = tensors.run(line, dtype=np.float32)
    assert_allclose(floats, expected.transpose(2, 0, 1).ravel(), atol=1e-6)
    assert_array_equal(tensors.run(f"{line} dtype=fp16", dtype=np.float16), floats.astype("f2"))

    last = floats.reshape(1, 3, 12, 14).transpose(0, 2, 3, 1)
    tiles = "tile_height=5 tile_width=4 byte_align=1"
    tiled = tessellate(bfloat16(last), (1, 5, 4, 3), 16)
    assert tensors.run(f"{line} dtype=bf16 {tiles}").tobytes() == tiled
    tiled = tessellate(quantise(last, 60.5, -9), (1, 5, 4, 3), 16)
    assert tensors.run(f"{line} q_scale=60.5 q_zp=-9 {tiles}").tobytes() == tiled
    followed = f"{line} ! QuantTess q_scale=60.5 q_zp=-9 {tiles}"
    assert tensors.run(followed).tobytes() == tiled
    assert tensors.run(followed, "--disable", "fusion").tobytes() == tiled
    cut = f"{line} ! Slice start_channels=1 start_height=2 start_width=3 output_width=7"
    assert_array_equal(
        tensors.run(cut, dtype="f4"), floats.reshape(3, 12, 14)[1:, 2:, 3:10].ravel()
    )


@pytest.mark.parametrize(
    "pixels",
    [f"{name} matrix=bt709" for name in ("nv12", "yuv420p", "yuv422p", "yuv444p", "yuyv", "p010")]
    + ["nv12 range=full", "bgr", "bgra", "rgb48", "bayer_rggb"],
)
def test_any_pixel_format_by_its_tags(tensors, pixels):
    image = picture(190, 122)
    line = f"{source(tensors, image)} ! Convert format={pixels} ! Preprocess width=51 height=40"
    result = tensors.run(f"{line} {LEVELS}").astype(int)
    assert_allclose(result, boxed(image, 51, 40).ravel(), atol=3)


@pytest.mark.parametrize("pixels", ["nv12 matrix=bt709", "yuv420p range=full", "yuv444p"])
def test_video_has_the_same_levels_in_float_planes_as_in_bytes(tensors, pixels):
    line = (
        f"{source(tensors, noise(122, 590, 3))} ! Convert format={pixels} "
        "! Preprocess width=203 height=50 color=bgr"
    )
    levels = tensors.run(f"{line} {LEVELS}").reshape(50, 203, 3).transpose(2, 0, 1)
    assert_array_equal(tensors.run(f"{line} scale=1", dtype="f4"), levels.ravel())
    for width in (7, 45):
        cut = f"{line} scale=1 ! Slice start_width=5 output_width={width}"
        assert_array_equal(tensors.run(cut, dtype="f4"), levels[..., 5 : 5 + width].ravel())


def test_video_keeps_colour_for_every_pixel(tensors):
    stripes = np.tile(np.repeat([[200, 60, 60], [60, 60, 200]], 4, axis=0), (16, 8, 1))
    line = f"{source(tensors, stripes.astype(np.uint8))} ! Convert format=nv12"
    result = tensors.run(f"{line} ! Preprocess width=16 height=4 filter=area {LEVELS}")
    assert_allclose(result.astype(int), stripes[::4, ::4].ravel(), atol=2)


def test_hdr_is_tone_mapped_as_convert_does(tensors):
    tags = ["-color_trc", "smpte2084", "-color_primaries", "bt2020", "-colorspace", "bt2020nc"]
    options = ["-c:v", "ffv1", "-pix_fmt", "yuv420p10le", *tags]
    reader = f'VideoReader path="{make_clip(tensors.root / "pq.mkv", *options, frames=1)}"'
    result = tensors.run(f"{reader} ! Preprocess width=160 height=120 {LEVELS}").astype(int)
    assert_allclose(result, tensors.run(f"{reader} ! Convert format=rgb"), atol=1)
    assert np.abs(result - tensors.run(f"{reader} ! Convert format=rgb tone_map=off")).max() > 30


def test_gray_in_and_out(tensors):
    image = picture(30, 20)
    line = f"Preprocess width=30 height=20 {LEVELS}"
    result = tensors.run(f"{source(tensors, image)} ! {line} color=gray")
    assert_allclose(result.astype(int), np.asarray(image.convert("L")).ravel(), atol=1)
    result = tensors.run(f"{source(tensors, image.convert('L'))} ! {line}")
    assert_array_equal(result, np.asarray(image.convert("L").convert("RGB")).ravel())


def echo_model(tensors, shape, dtype=np.float32):
    net = Net()
    net.output("same", net.input("images", shape, dtype), shape, dtype)
    return f'Infer model="{net.save(tensors.root / "echo.onnx")}"'


def test_the_model_gives_the_size_the_layout_and_the_type(tensors):
    image = picture(48, 24)
    line = f"{source(tensors, image)} ! Preprocess width=99"
    result = tensors.run(f"{line} ! {echo_model(tensors, [1, 32, 48, 3], np.uint8)}")
    assert_array_equal(result, boxed(image, 48, 32).ravel())
    assert "W207" in tensors.log

    line = f"{source(tensors, image)} ! Preprocess width=48 height=24 ! Slice output_height=8"
    result = tensors.run(f"{line} ! {echo_model(tensors, [1, 3, 8, 48])}", dtype=np.float32)
    assert_allclose(result, np.asarray(image)[:8].transpose(2, 0, 1).ravel() / 255, atol=1e-6)


def test_mistakes_stop_the_plan(tensors):
    line = f"{source(tensors, picture())} ! Preprocess"
    assert "E205" in tensors.refusal(f"{line} ! {echo_model(tensors, [1, 3, 'h', 'w'])}")
    assert "E504" in tensors.refusal(f"{line} ! {echo_model(tensors, [1, 128])}")
    for keys, code in [("dtype=int8", "E205"), ("stddev=0", "E202"), ("mean=1,2", "E502")]:
        assert code in tensors.refusal(f"{line} width=8 height=8 {keys}")


@pytest.mark.parametrize(
    ("keys", "warns"),
    [
        ("mean=123.7,116.3,103.5 stddev=58", True),
        ("mean=123.7,116.3,103.5 stddev=58 scale=1", False),
        ("dtype=uint8 q_scale=1", True),
        ("dtype=uint8 q_scale=255 scale=1", True),
        ("q_scale=255 q_zp=-128", False),
    ],
)
def test_numbers_for_another_range_are_reported(tensors, keys, warns):
    tensors.run(f"{source(tensors, picture())} ! Preprocess width=8 height=8 {keys}")
    assert ("W506" in tensors.log) == warns


def test_properties_that_the_frame_contradicts_are_reported(tensors):
    line = f"{source(tensors, picture())} ! Preprocess width=8 height=8"
    tensors.run(f"{line} ! Detessellate tile_width=4")
    assert "W507" in tensors.log
    tensors.run(f"{line} tile_width=4 ! Detessellate tile_width=4")
    assert "warning" not in tensors.log
    tensors.run(f"{line} ! Tessellate input_layout=nhwc")
    assert "W207" in tensors.log


def test_a_batch_takes_at_most_one_launch_a_frame(tensors):
    line = (
        "TestSignalGenerator width=96 height=64 maxFrames=40 ! Preprocess width=32 height=32 "
        "! QuantTess q_scale=255 q_zp=-128 tile_width=8"
    )
    stats = tensors.root / "stats.json"
    assert tensors.run(line, "--stats", stats).size == 40 * 32 * 32 * 3
    steps = json.loads(stats.read_text())["steps"]
    launches = sum(step.get("kernel_launches", 0) for step in steps)
    assert 1 <= launches <= 40 if tensors.device == "cuda" else launches == 0
