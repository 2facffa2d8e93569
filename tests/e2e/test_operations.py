"""Each image operation, through the real program, against OpenCV or Pillow.

Tolerances are the largest difference of any sample, in 8-bit levels unless a test says otherwise.
"""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

WIDTH, HEIGHT = 134, 90


def noise(channels=3, width=WIDTH, height=HEIGHT, dtype=np.uint8):
    """The hardest picture for a filter: any misplaced tap shows."""
    shape = (height, width, channels) if channels > 1 else (height, width)
    return np.random.default_rng(7).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def smooth(channels=3):
    """For oracles that round positions, or site chroma in their own way."""
    return cv2.resize(noise(channels, 9, 6), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def assert_close(actual, expected, tolerance):
    expected = np.asarray(expected)
    assert actual.size == expected.size
    difference = np.abs(actual.reshape(expected.shape).astype(float) - expected).max()
    print(f"largest difference {difference:.2f} of {tolerance}")
    assert difference <= tolerance


def pillow_resize(image, size, resample):
    """In floating point, because Pillow's 8-bit path clamps between its two passes."""
    planes = np.moveaxis(np.atleast_3d(image).astype(np.float32), 2, 0)
    resized = [np.asarray(Image.fromarray(plane).resize(size, resample)) for plane in planes]
    return np.dstack(resized).clip(0, np.iinfo(image.dtype).max)


def split_i420(samples, width=WIDTH, height=HEIGHT):
    luma, chroma = np.split(samples, [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, (height + 1) // 2, (width + 1) // 2)]


@pytest.fixture
def process(framelane, device, tmp_path):
    """Runs steps on a grey, RGB or RGBA array, and returns the result's packed samples."""

    def run(image, steps):
        source, result = tmp_path / "in.png", tmp_path / "out.raw"
        blue_first = image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]]
        assert cv2.imwrite(str(source), blue_first)
        line = f"FileReader path=in.png ! {steps} ! FileWriter path={result.name}"
        framelane("run", line, "--device", device, cwd=tmp_path)
        return np.fromfile(result, image.dtype)

    return run


@pytest.mark.parametrize("layout", ["rgb", "yuv420p"])
@pytest.mark.parametrize(
    "size", ["width=134 height=90", "scale=0.5", "scale=2,1", "width=40 height=40 mode=fill"]
)
def test_a_resized_window_is_a_resized_crop(process, layout, size):
    start = f"Convert format={layout} !"
    expected = process(noise(), f"{start} Crop x=100 y=7 width=50 height=31 ! Resize {size}")
    assert_close(process(noise(), f"{start} Resize window=100,7,50,31 {size}"), expected, 1)


def test_scale_gives_the_sides_that_are_left_out(process):
    expected = cv2.resize(noise(), (67, 30), interpolation=cv2.INTER_AREA)
    assert_close(process(noise(), "Resize scale=0.5,0.334"), expected, 1)
    assert_close(process(noise(), "Resize scale=0.5 height=30"), expected, 1)


@pytest.mark.parametrize("size", [(50, 37), (201, 150), (200, 20)])
@pytest.mark.parametrize(
    ("name", "resample"),
    [("linear", Image.BILINEAR), ("cubic", Image.BICUBIC), ("lanczos", Image.LANCZOS)],
)
def test_antialiased_resize_matches_pillow(process, name, resample, size):
    actual = process(noise(), f"Resize width={size[0]} height={size[1]} interpolation={name}")
    assert_close(actual, pillow_resize(noise(), size, resample), 0.51)


@pytest.mark.parametrize(
    ("options", "flag", "size", "channels"),
    [
        ("", cv2.INTER_AREA, (67, 45), 3),
        ("", cv2.INTER_AREA, (50, 37), 3),
        ("", cv2.INTER_AREA, (3, 2), 1),
        ("", cv2.INTER_LINEAR, (201, 150), 1),
        ("interpolation=linear antialias=false", cv2.INTER_LINEAR, (50, 37), 3),
        ("interpolation=linear antialias=false", cv2.INTER_LINEAR, (67, 45), 1),
    ],
)
def test_resize_matches_opencv(process, options, flag, size, channels):
    actual = process(noise(channels), f"Resize width={size[0]} height={size[1]} {options}")
    assert_close(actual, cv2.resize(noise(channels), size, interpolation=flag), 1)


@pytest.mark.parametrize("size", [(48, 32), (200, 152)])
def test_nearest_resize_matches_pillow(process, size):
    actual = process(noise(), f"Resize width={size[0]} height={size[1]} interpolation=nearest")
    assert_close(actual, Image.fromarray(noise()).resize(size, Image.NEAREST), 0)


def test_resize_keeps_16_bits(process):
    image = noise(dtype=np.uint16)
    actual = process(image, "Resize width=50 height=37 interpolation=lanczos")
    assert_close(actual, pillow_resize(image, (50, 37), Image.LANCZOS), 1)  # Of 65535.


def test_resize_weighs_colour_by_alpha(process):
    image = noise(4).astype(np.float32)
    image[..., :3] *= image[..., 3:]
    expected = cv2.resize(image, (50, 37), interpolation=cv2.INTER_AREA)
    expected[..., :3] /= expected[..., 3:]
    assert_close(process(noise(4), "Resize width=50 height=37"), expected, 0.51)


def test_letterbox_and_fill_match_pillow(process):
    image, box = Image.fromarray(noise()), (60, 60)
    steps = "Resize width=60 height=60 interpolation=linear"
    padded = ImageOps.pad(image, box, Image.BILINEAR, color=(114, 20, 200))
    assert_close(process(noise(), f"{steps} mode=letterbox background=114,20,200"), padded, 1)
    middle = image.crop((22, 0, 112, 90))
    assert_close(process(noise(), f"{steps} mode=fill"), middle.resize(box, Image.BILINEAR), 1)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("Crop x=5 y=7 width=40 height=500", lambda image: image[7:, 5:45]),
        ("Flip", np.fliplr),
        ("Flip direction=vertical", np.flipud),
        ("Rotate angle=90", lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)),
        ("Rotate angle=180", lambda image: cv2.rotate(image, cv2.ROTATE_180)),
        ("Rotate angle=270", lambda image: cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)),
    ],
)
def test_moves_are_exact(process, steps, expected):
    assert_close(process(noise(), steps), expected(noise()), 0)


@pytest.mark.parametrize(
    ("name", "flag", "tolerance"),
    [("linear", cv2.INTER_LINEAR, 1), ("nearest", cv2.INTER_NEAREST, 0)],
)
def test_affine_matches_opencv(process, name, flag, tolerance):
    # Every position read is an odd number of 32nds: exact in any OpenCV, and never a tie.
    backward = np.array([[0.875, 0.3125, -20 + 1 / 32], [-0.25, 1.125, 3 + 5 / 32]])
    matrix = ",".join(map(str, cv2.invertAffineTransform(backward).ravel().tolist()))
    steps = f"Affine matrix={matrix} width=150 height=99 interpolation={name} background=9,99,199"
    flags = flag | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(noise(), backward, (150, 99), flags=flags, borderValue=(9, 99, 199))
    assert_close(process(noise(), steps), expected, tolerance)


@pytest.mark.parametrize(
    ("steps", "scale", "shift", "size"),
    [
        ("Rotate angle=25 expand=false", 1, (0, 0), (WIDTH, HEIGHT)),
        ("Rotate angle=25", 1, (13, 24.5), (160, 139)),
        ("Affine angle=25 scale=0.8 translate_x=6 translate_y=-4", 0.8, (6, -4), (WIDTH, HEIGHT)),
    ],
)
def test_turns_about_the_centre_match_opencv(process, steps, scale, shift, size):
    matrix = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), -25, scale)
    matrix[:, 2] += shift
    expected = cv2.warpAffine(smooth(), matrix, size, borderValue=(128, 128, 128))
    # OpenCV 4 rounds positions to 1/32 of a pixel, which shows at the picture's edge.
    assert_close(process(smooth(), f"{steps} background=gray"), expected, 4)


@pytest.mark.parametrize(
    ("size", "sigma"),
    [(3, 0), (5, 0), (7, 0), (9, 0), (15, 0), (5, 2.5), (0, 1.5), (0, 6), (301, 0)],
)
def test_blur_matches_opencv(process, size, sigma):
    options = (f"size={size} " if size else "") + (f"sigma={sigma}" if sigma else "")
    side = size or round(6 * sigma + 1) | 1
    expected = cv2.GaussianBlur(noise().astype(np.float32), (side, side), sigma)
    assert_close(process(noise(), f"Blur {options}"), expected, 1)


def test_blur_keeps_16_bits(process):
    image = noise(1, dtype=np.uint16)
    expected = cv2.GaussianBlur(image.astype(np.float32), (5, 5), 0)
    assert_close(process(image, "Blur"), expected, 1)  # Of 65535.


def test_420_is_processed_plane_by_plane(process):
    to_i420 = "Convert format=yuv420p"
    planes = split_i420(process(noise(), to_i420))
    resized = split_i420(process(noise(), f"{to_i420} ! Resize width=51 height=37"), 51, 37)
    blurred = split_i420(process(noise(), f"{to_i420} ! Blur size=9 sigma=2"))
    for index, plane in enumerate(planes):
        size = resized[index].shape[::-1]
        assert_close(resized[index], cv2.resize(plane, size, interpolation=cv2.INTER_AREA), 1)
        side, sigma = (5, 1) if index else (9, 2)
        assert_close(blurred[index], cv2.GaussianBlur(plane, (side, side), sigma), 1)


def test_contrast_and_brightness_match_opencv(process):
    expected = cv2.convertScaleAbs(noise(), alpha=1.2, beta=9)
    assert_close(process(noise(), "Adjust contrast=1.2 brightness=9"), expected, 0)


def test_hue_and_saturation_turn_opencvs_chroma(process):
    luma, cr, cb = cv2.split(cv2.cvtColor(noise().astype(np.float32) / 255, cv2.COLOR_RGB2YCrCb))
    chroma = (cb - 0.5 + 1j * (cr - 0.5)) * 1.3 * np.exp(1j * np.radians(40))
    turned = np.dstack([luma, chroma.imag + 0.5, chroma.real + 0.5]).astype(np.float32)
    expected = cv2.cvtColor(turned, cv2.COLOR_YCrCb2RGB).clip(0, 1) * 255
    assert_close(process(noise(), "Adjust hue=40 saturation=1.3"), expected, 1)


@pytest.mark.parametrize(
    ("options", "expected", "tolerance"),
    [
        ("bgra", lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2BGRA), 0),
        ("gray", lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 1),
        ("yuv444p range=full", lambda image: Image.fromarray(image).convert("YCbCr").split(), 1),
    ],
)
def test_convert_from_rgb(process, options, expected, tolerance):
    assert_close(process(noise(), f"Convert format={options}"), expected(noise()), tolerance)


def test_convert_to_i420_matches_opencv(process):
    # OpenCV takes one pixel's chroma where we average four, so the four are made equal.
    blocks = noise(3, WIDTH // 2, HEIGHT // 2).repeat(2, 0).repeat(2, 1)
    expected = cv2.cvtColor(blocks, cv2.COLOR_RGB2YUV_I420)
    assert_close(process(blocks, "Convert format=yuv420p"), expected, 1)


@pytest.mark.parametrize("name", ["yuv420p", "nv12", "yuyv", "uyvy"])
def test_convert_from_yuv_matches_opencv(process, name):
    code, shape = {
        "yuv420p": (cv2.COLOR_YUV2RGB_I420, (-1, WIDTH)),
        "nv12": (cv2.COLOR_YUV2RGB_NV12, (-1, WIDTH)),
        "yuyv": (cv2.COLOR_YUV2RGB_YUYV, (-1, WIDTH, 2)),
        "uyvy": (cv2.COLOR_YUV2RGB_UYVY, (-1, WIDTH, 2)),
    }[name]
    stored = process(noise(), f"Convert format={name}").reshape(shape)
    actual = process(noise(), f"Convert format={name} ! Convert format=rgb")
    # A fused kernel need not round the YUV between the steps.
    assert_close(actual, cv2.cvtColor(stored, code), 2)


@pytest.mark.parametrize("pattern", ["bggr", "gbrg", "grbg", "rggb"])
def test_demosaic_matches_opencv_inside_the_border(process, pattern):
    mosaic = process(noise(), f"Convert format=bayer_{pattern}").reshape(HEIGHT, WIDTH)
    for site, colour in enumerate(pattern):
        sites = np.s_[site // 2 :: 2, site % 2 :: 2]
        assert_close(mosaic[sites], noise()[sites][..., "rgb".index(colour)], 0)
    expected = cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB"))
    actual = process(noise(), f"Convert format=bayer_{pattern} ! Convert format=rgb")
    assert_close(actual.reshape(expected.shape)[1:-1, 1:-1], expected[1:-1, 1:-1], 1)


def test_alpha_goes_over_white_as_in_pillow(process):
    white = Image.new("RGBA", (WIDTH, HEIGHT), "white")
    expected = Image.alpha_composite(white, Image.fromarray(noise(4))).convert("RGB")
    assert_close(process(noise(4), "Convert format=rgb"), expected, 1)


@pytest.mark.parametrize(
    ("steps", "code"),
    [("Resize", "E205"), ("Blur size=4", "E202"), ("Affine scale=0", "E722")],
)
def test_bad_properties_are_refused_before_running(framelane, tmp_path, steps, code):
    Image.fromarray(noise()).save(tmp_path / "in.png")
    line = f"FileReader path=in.png ! {steps} ! FileWriter path=out.png"
    result = framelane("run", line, check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert code in result.stderr
    assert not (tmp_path / "out.png").exists()


def test_a_transparent_background_gives_an_opaque_picture_alpha(process):
    result = process(noise(), "Rotate angle=30 expand=false background=transparent")
    alpha = result.reshape(HEIGHT, WIDTH, 4)[..., 3]
    assert (alpha[0, 0], alpha[HEIGHT // 2, WIDTH // 2]) == (0, 255)


@pytest.mark.parametrize("width", [384, 190, 96, 90])
def test_a_reduced_decode_is_close_to_a_full_one(framelane, shared, tmp_path, width):
    Image.open(shared / "data/media/photos/kodim08.png").save(tmp_path / "in.jpg", quality=95)
    line = f"FileReader path=in.jpg ! Resize width={width} ! FileWriter path=out.png"
    framelane("run", line, "--device", "cpu", cwd=tmp_path)
    result = cv2.imread(str(tmp_path / "out.png"))
    full = cv2.imread(str(tmp_path / "in.jpg"))
    assert (
        cv2.PSNR(result, cv2.resize(full, result.shape[1::-1], interpolation=cv2.INTER_AREA)) >= 35
    )
