"""ApraPipes' image modules, against OpenCV and NumPy."""

import io
import os
import struct

import cv2
import numpy as np
import pytest
from aprapipes_files import chain, generator, module, reader, warped, writer
from image_files import difference, encoded, load, noise, picture
from PIL import Image

WIDTH, HEIGHT = 96, 60
ROUNDING = {"cpu": 1.01, "cuda": 2.01}
NOISE = noise(HEIGHT, WIDTH, 3)
SMOOTH = np.asarray(picture(WIDTH, HEIGHT))


@pytest.fixture
def process(workspace, device):
    """Runs modules on an RGB or grey array. Returns the packed samples of all the results."""

    def run(image, *modules, args=()):
        workspace.put({"in.png": encoded(Image.fromarray(image), "PNG")})
        (workspace.folder / "out.raw").unlink(missing_ok=True)
        source = reader("in.png", readLoop=bool(args))
        run.log = workspace.run(
            chain(source, *modules, writer("out.raw", append=True)), *args, device=device
        )
        return np.frombuffer(workspace.read("out.raw"), np.uint8)

    return run


def assert_close(actual, expected, tolerance, border=0):
    """The largest difference, in levels, leaving out `border` pixels on each side."""
    assert actual.size == expected.size
    errors = np.abs(actual.reshape(expected.shape).astype(float) - expected)
    assert errors[border : -border or None, border : -border or None].max() <= tolerance


def zoomed(image, x, y, width, height):
    return cv2.resize(image[y : y + height, x : x + width], (WIDTH, HEIGHT))


@pytest.mark.parametrize(
    ("kind", "props", "expected"),
    [
        ("ImageResizeCV", {"width": 37, "height": 80}, cv2.resize(NOISE, (37, 80))),
        ("RotateCV", {"angle": 90}, cv2.rotate(NOISE, cv2.ROTATE_90_CLOCKWISE)),
        ("RotateCV", {"angle": -90}, cv2.rotate(NOISE, cv2.ROTATE_90_COUNTERCLOCKWISE)),
        ("RotateNPPI", {"angle": 90}, cv2.rotate(NOISE, cv2.ROTATE_90_COUNTERCLOCKWISE)),
        ("RotateNPPI", {"angle": 180}, NOISE[::-1, ::-1]),
        ("GaussianBlur", {}, cv2.GaussianBlur(NOISE, (11, 11), 1)),
        ("GaussianBlur", {"kernelSize": 3}, cv2.GaussianBlur(NOISE, (3, 3), 1)),
        ("GaussianBlur", {"kernelSize": 31, "sigma": 0}, cv2.GaussianBlur(NOISE, (31, 31), 0)),
        ("EffectsNPPI", {"brightness": -50, "contrast": 1.5}, (NOISE * 1.5 - 50).clip(0, 255)),
        ("EffectsNPPI", {"saturation": 0}, np.dstack([NOISE @ [0.299, 0.587, 0.114]] * 3)),
        ("BrightnessContrastControl", {"contrast": 0.5, "brightness": 0.2}, NOISE * 0.5 + 51),
        ("VirtualPTZ", {}, NOISE),
        ("VirtualPTZ", {"roiX": 0.3, "roiWidth": 0.7}, zoomed(NOISE, 28, 0, 67, 60)),
        ("VirtualPTZ", {"roiY": 0.1, "roiHeight": 0.25}, zoomed(NOISE, 0, 6, 96, 15)),
        ("VirtualPTZ", {"roiX": 0.5}, zoomed(NOISE, 48, 0, 48, 60)),
        ("VirtualPTZ", {"roiX": 1, "roiHeight": 0}, zoomed(NOISE, 95, 0, 1, 1)),
        ("AffineTransform", {}, NOISE),
        ("CCNPPI", {"imageType": "BGRA"}, cv2.cvtColor(NOISE, cv2.COLOR_RGB2BGRA)),
        ("CCNPPI", {"imageType": "MONO"}, cv2.cvtColor(NOISE, cv2.COLOR_RGB2GRAY)),
        ("ImageDecoderCV", {}, NOISE[..., ::-1]),
        ("JPEGDecoderNVJPEG", {}, NOISE),
        ("NvTransform", {"imageType": "RGB", "left": 8, "top": 2, "width": 9}, NOISE[2:, 8:17]),
        (
            "NvTransform",
            {"imageType": "BGR", "width": 150},
            cv2.resize(NOISE, (150, 60))[..., ::-1],
        ),
        ("NvTransform", {"imageType": "RGB", "scaleHeight": 2}, cv2.resize(NOISE, (96, 120))),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_an_entry_does_its_job(process, device, kind, props, expected):
    assert_close(process(NOISE, module(kind, **props)), expected, ROUNDING[device])


def test_resize_nppi_is_bicubic(process, device):
    planes = [Image.fromarray(NOISE[..., c].astype(np.float32)) for c in range(3)]
    expected = np.dstack([plane.resize((150, 77), Image.BICUBIC) for plane in planes]).clip(0, 255)
    assert_close(
        process(NOISE, module("ResizeNPPI", width=150, height=77)), expected, ROUNDING[device]
    )


def test_a_third_of_the_hue_range_turns_red_to_green(process):
    turned = process(np.full((2, 2, 3), (150, 90, 90), np.uint8), module("EffectsNPPI", hue=85))
    assert abs(cv2.cvtColor(turned.reshape(2, 2, 3), cv2.COLOR_RGB2HSV)[0, 0, 0] * 2.0 - 120) < 15


@pytest.mark.parametrize("props", [{"angle": 30, "scale": 0.9}, {"angle": -45, "scale": 1.5}])
def test_affine_turns_anticlockwise_and_then_moves(process, props):
    actual = process(SMOOTH, module("AffineTransform", x=9, y=-4, **props))
    assert_close(actual, warped(SMOOTH, x=9, y=-4, **props), 6)


def test_affine_enlarges_a_small_picture_by_its_largest_scale(process):
    assert process(noise(2, 4), module("AffineTransform", scale=100)).size == 200 * 400


def test_ptz_zooms_the_planes_of_yuv(process):
    window = {"roiX": 0.25, "roiY": 0.2, "roiWidth": 0.5, "roiHeight": 0.5}
    steps = [
        module("CCNPPI", imageType="NV12"),
        module("VirtualPTZ", **window) | {"device": "cuda"},
    ]
    actual = process(SMOOTH, *steps, module("CCNPPI", imageType="RGB"))
    assert_close(actual, zoomed(SMOOTH, 24, 12, 48, 30), 8)


def convert(name):
    return module("ColorConversion", conversionType=name)


def test_colour_conversions(process):
    decode = module("ImageDecoderCV")
    gray = cv2.cvtColor(NOISE, cv2.COLOR_RGB2GRAY)
    assert_close(process(NOISE, decode, convert("BGR_TO_RGB")), NOISE, 0)
    assert_close(process(NOISE, convert("RGB_TO_BGR")), NOISE[..., ::-1], 0)
    assert_close(process(NOISE, convert("RGB_TO_MONO")), gray, 1)
    assert_close(process(NOISE, decode, convert("BGR_TO_MONO")), gray, 1)
    blocks = NOISE.repeat(2, 0).repeat(2, 1)
    planar = convert("RGB_TO_YUV420PLANAR")
    assert_close(process(blocks, planar), cv2.cvtColor(blocks, cv2.COLOR_RGB2YUV_I420), 1)
    assert_close(process(blocks, planar, convert("YUV420PLANAR_TO_RGB")), blocks, 3)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("BAYERBG8_TO_MONO", cv2.COLOR_BayerBGGR2GRAY),
        ("BAYERBG8_TO_RGB", cv2.COLOR_BayerBGGR2RGB),
        ("BAYERGB8_TO_RGB", cv2.COLOR_BayerGBRG2RGB),
        ("BAYERRG8_TO_RGB", cv2.COLOR_BayerRGGB2RGB),
        ("BAYERGR8_TO_RGB", cv2.COLOR_BayerGRBG2RGB),
    ],
)
def test_a_grey_picture_is_taken_for_the_mosaic(process, name, code):
    mosaic = noise(HEIGHT, WIDTH)
    actual = process(mosaic, module("ImageDecoderCV"), convert(name))
    assert_close(actual, cv2.cvtColor(mosaic, code), 1, border=1)


@pytest.mark.parametrize(
    ("decoder", "encoder"),
    [
        ("ImageDecoderCV", "ImageEncoderCV"),
        ("ImageDecoderCV", "JPEGEncoderNVJPEG"),
        ("JPEGDecoderNVJPEG", "JPEGEncoderNVJPEG"),
        ("JPEGDecoderL4TM", "JPEGEncoderL4TM"),
    ],
)
def test_jpeg_keeps_its_colours_and_takes_the_quality(workspace, device, decoder, encoder):
    workspace.put({"in.jpg": encoded(picture(), "JPEG", quality=98)})
    for props, quality in (({}, 90), ({"quality": 70}, 70)):
        steps = module(decoder), module(encoder, **props)
        workspace.run(chain(reader("in.jpg"), *steps, writer("out.png")), device=device)
        written = Image.open(workspace.folder / "out.png")
        assert written.format == "JPEG"
        assert difference(np.asarray(written), picture()) < 4
        standard = Image.open(io.BytesIO(encoded(picture(), "JPEG", quality=quality)))
        assert np.abs(np.subtract(written.quantization[0], standard.quantization[0])).max() <= 1


def test_other_formats_and_sizes(process):
    def opened(*modules):
        return Image.open(io.BytesIO(process(NOISE, *modules).tobytes()))

    png = opened(module("ImageDecoderCV"), module("ImageEncoderCV", type="png"))
    assert png.format == "PNG" and np.array_equal(png, NOISE)
    assert opened(module("JPEGEncoderL4TM", scale=0.5)).size == (48, 30)


@pytest.mark.parametrize("shape", [(5, 7, 3), (5, 8)])
def test_bmp_is_24_bits_from_the_top(workspace, process, shape):
    image = noise(*shape)
    file = process(image, module("BMPConverter")).tobytes()
    assert struct.unpack_from("<IIiiHH", file, 10) == (54, 40, shape[1], -5, 1, 24)
    assert np.array_equal(load(workspace.folder / "out.raw"), np.atleast_3d(image) + [0, 0, 0])


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_live_changes_reach_fused_entries_and_a_bad_one_is_refused(
    workspace, process, device, place
):
    script = """
        at 1 set m1.roiWidth=0.5 m1.roiX=0.5
        at 2 set m1.roiX=0.75
        at 3 set m2.brightness=-0.2
        at 3 set m1.roiHeight=0.5
    """
    workspace.put({"control": script.encode()})
    steps = [
        module(kind) | {"device": place} for kind in ("VirtualPTZ", "BrightnessContrastControl")
    ]
    frames = process(NOISE, *steps, args=("--frames", 4, "--control", "control"))
    right = zoomed(NOISE, 48, 0, 48, 60)
    corner = (zoomed(NOISE, 48, 0, 48, 30) - 51.0).clip(0)
    assert_close(frames, np.vstack([NOISE, right, right, corner]), ROUNDING[device])
    assert "roiX + roiWidth is 1.25" in process.log


GPU_CHAIN = chain(
    generator(),
    convert("YUV420PLANAR_TO_RGB"),
    module("ResizeNPPI", width=32, height=24),
    module("GaussianBlur"),
    module("EffectsNPPI", contrast=2),
    module("JPEGEncoderNVJPEG"),
    writer("out/?.jpg"),
)


def test_entries_keep_their_device_and_fuse(workspace):
    steps = workspace.plan(GPU_CHAIN, "cuda")["steps"]
    assert [(step["type"], step["device"], step["fused"]) for step in steps[1:-1]] == [
        ("ColorConversion", "cpu", []),
        ("CudaMemCopy", "cuda", []),
        ("Fused", "cuda", ["m2", "m3", "m4"]),
        ("JPEGEncoderNVJPEG", "cuda", []),
    ]


def test_without_a_gpu_cuda_entries_warn_or_fail(workspace):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "E800" in workspace.run(GPU_CHAIN, device="cuda", env=hidden, status=2)
    assert not (workspace.folder / "out").exists()
    assert workspace.run(GPU_CHAIN, device="auto", env=hidden).count("W310") == 4
    assert list(workspace.files()) == ["0.jpg"]


def test_a_jpeg_job_loads_no_video_library(workspace):
    log = workspace.run(GPU_CHAIN, env=os.environ | {"LD_DEBUG": "files"})
    assert "libframelane-image" in log and "libavcodec" not in log


def test_mistakes_name_the_entrys_own_property(workspace):
    steps = module("GaussianBlur", kernelSize=4), module("ResizeNPPI", width=9000), convert("X")
    issues = workspace.issues(chain(generator(), *steps, module("StatSink")), status=1)
    assert [(issue["code"], issue["message"].split("'")[1]) for issue in issues] == [
        ("E202", "kernelSize"),
        ("E202", "width"),
        ("E205", "height"),
        ("E203", "conversionType"),
    ]
