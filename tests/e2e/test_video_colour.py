"""Colour from video to every output, against the standards' formulas and FFmpeg.

Differences are in 8-bit levels.
"""

import numpy as np
import pytest
from image_files import load
from PIL import Image
from video_files import ffmpeg

# The shares of red and blue in luma, under FFmpeg's name for each matrix.
MATRICES = {"smpte170m": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020nc": (0.2627, 0.0593)}
# The width and height of a chroma sample, and the bits of any sample.
LAYOUTS = {
    "yuv420p": (2, 2, 8),
    "yuv422p": (2, 1, 8),
    "yuv444p": (1, 1, 8),
    "yuv420p10le": (2, 2, 10),
    "yuv444p10le": (1, 1, 10),
}
PQ, HLG = "smpte2084", "arib-std-b67"
BT709_PRIMARIES = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
BT2020_PRIMARIES = [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)]
WHITE_NITS, PEAK_NITS = 203, 1000
M1, M2, C1, C2, C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875


class Picture:
    """Random YUV in a lossless, tagged video of one frame. `patch` pixels share a colour."""

    def __init__(
        self, path, layout, matrix="bt2020nc", span="tv", transfer="bt709", size=(98, 50), patch=1
    ):
        self.path, self.matrix, self.span, self.size = path, matrix, span, size
        across, down, self.bits = LAYOUTS[layout]
        width, height = size
        random = np.random.default_rng(5)
        noise = random.integers(0, 1 << self.bits, (3, height, width), np.uint16)
        noise = noise.repeat(patch, 1).repeat(patch, 2)[:, :height, :width]
        chroma = noise[1:, ::down, ::across]
        self.samples = np.dstack(
            [noise[0], *chroma.repeat(down, 1).repeat(across, 2)[:, :height, :width]]
        )
        self.stored = np.append(noise[0], chroma).astype("<u2" if self.bits > 8 else "u1")
        raw = path.with_suffix(".yuv")
        self.stored.tofile(raw)
        ffmpeg(
            *("-f", "rawvideo", "-pix_fmt", layout, "-s", f"{width}x{height}", "-i", raw),
            *("-c:v", "ffv1", "-colorspace", matrix, "-color_range", span),
            *("-color_trc", transfer, path),
        )

    def ycbcr(self):
        step = 1 << (self.bits - 8)
        if self.span == "pc":
            return (self.samples - np.array([0, 128, 128]) * step) / ((1 << self.bits) - 1)
        return (self.samples / step - [16, 128, 128]) / [219, 224, 224]

    def rgb(self):
        luma, cb, cr = np.moveaxis(self.ycbcr(), 2, 0)
        kr, kb = MATRICES[self.matrix]
        red, blue = luma + 2 * (1 - kr) * cr, luma + 2 * (1 - kb) * cb
        return np.dstack([red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue]).clip(0, 1)


def pq_to_nits(level):
    root = level ** (1 / M2)
    return 10000 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)


def nits_to_pq(nits):
    root = (nits / 10000) ** M1
    return ((C1 + C2 * root) / (1 + C3 * root)) ** M2


def rgb_to_xyz(primaries):
    columns = np.array([[x, y, 1 - x - y] for x, y in primaries]).T
    return columns * np.linalg.solve(columns, np.array([0.3127, 0.3290, 0.3583]) / 0.3290)


def hlg_to_nits(level):
    a = 0.17883277
    b, c = 1 - 4 * a, 0.5 - a * np.log(4 * a)
    scene = np.where(level <= 0.5, level**2 / 3, (np.exp((level - c) / a) + b) / 12)
    return PEAK_NITS * (scene @ rgb_to_xyz(BT2020_PRIMARIES)[1])[..., None] ** 0.2 * scene


def bt2390(nits):
    level = np.minimum(nits_to_pq(nits) / nits_to_pq(PEAK_NITS), 1)
    top = nits_to_pq(WHITE_NITS) / nits_to_pq(PEAK_NITS)
    knee = 1.5 * top - 0.5
    t = (level - knee) / (1 - knee)
    spline = (
        (2 * t**3 - 3 * t**2 + 1) * knee
        + (t**3 - 2 * t**2 + t) * (1 - knee)
        + (3 * t**2 - 2 * t**3) * top
    )
    return pq_to_nits(np.where(level < knee, level, spline) * nits_to_pq(PEAK_NITS))


def tone_mapped(levels, transfer):
    nits = pq_to_nits(levels) if transfer == PQ else hlg_to_nits(levels)
    xyz = nits @ rgb_to_xyz(BT2020_PRIMARIES).T + 1e-12
    nits, grey = xyz @ np.linalg.inv(rgb_to_xyz(BT709_PRIMARIES)).T, xyz[..., 1:2]
    nits = grey + (nits - grey) * grey / (grey - nits.min(2, keepdims=True).clip(max=0))
    highest = nits.max(2, keepdims=True)
    light = (nits * bt2390(highest) / highest / WHITE_NITS).clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def levels_apart(actual, expected):
    """`expected` runs from 0 to 1."""
    return np.abs(actual / np.iinfo(actual.dtype).max - expected) * 255


def assert_close(actual, expected, tolerance):
    assert actual.shape == expected.shape
    largest = levels_apart(actual, expected).max()
    print(f"largest difference {largest:.2f} of {tolerance}")
    assert largest <= tolerance


def middles(image):
    """Of patches of 16 pixels, which JPEG keeps apart."""
    return image[8::16, 8::16]


@pytest.fixture
def clip(tmp_path):
    return tmp_path / "in.mkv"


@pytest.fixture
def export(framelane, device, tmp_path):
    """The first picture of a video, as read back from an image file or as raw bytes."""

    def run(path, extension, between=None, writer=""):
        output = tmp_path / f"out.{extension}"
        output.unlink(missing_ok=True)
        steps = [f'VideoReader path="{path}"', between, f'FileWriter path="{output}" {writer}']
        framelane("run", " ! ".join(filter(None, steps)), "--frames", 1, "--device", device)
        return output.read_bytes() if extension == "raw" else load(output)

    return run


@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize(
    ("layout", "size"),
    [("yuv420p", (98, 50)), ("yuv420p", (97, 51)), ("yuv420p10le", (97, 51))],
)
def test_png_follows_the_tags_and_keeps_the_depth(export, clip, layout, size, matrix, span):
    picture = Picture(clip, layout, matrix, span, size=size)
    png = export(clip, "png")
    assert png.dtype == (np.uint8 if picture.bits == 8 else np.uint16)
    assert_close(png, picture.rgb(), 0.6 if picture.bits == 8 else 0.01)


@pytest.mark.parametrize(
    ("size", "matrix"), [((1024, 576), "smpte170m"), ((1280, 16), "bt709"), ((16, 578), "bt709")]
)
def test_untagged_video_goes_by_the_size_that_it_came_in(export, clip, size, matrix):
    picture = Picture(clip, "yuv420p", "unknown", "unknown", "unknown", size)
    picture.matrix = matrix
    assert_close(export(clip, "png", "Crop width=16 height=16"), picture.rgb()[:16, :16], 0.6)


@pytest.mark.parametrize("layout", ["yuv422p", "yuv444p", "yuv420p10le"])
def test_operations_take_every_layout(export, clip, layout):
    picture = Picture(clip, layout, "bt709")
    turned = export(clip, "png", "Rotate angle=90 ! Convert format=rgb")
    assert_close(turned, np.rot90(picture.rgb(), -1), 0.6)


@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_jpeg_shows_the_same_colours(export, clip, layout, matrix, span):
    picture = Picture(clip, layout, matrix, span, patch=16)
    assert_close(middles(export(clip, "jpg", writer="quality=100")), middles(picture.rgb()), 2.5)


@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_gray_is_luma_in_full_range(export, clip, layout, span):
    picture = Picture(clip, layout, "bt709", span)
    assert_close(export(clip, "pgm"), picture.ycbcr()[..., 0].clip(0, 1), 0.6)


@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize("matrix", MATRICES)
def test_ffmpeg_reads_the_tags_alike(export, clip, matrix, span):
    Picture(clip, "yuv444p", matrix, span)
    theirs = ffmpeg("-i", clip, "-vf", "zscale,format=gbrp", "-f", "rawvideo", "-")
    green, blue, red = np.frombuffer(theirs, np.uint8).reshape(3, 50, 98) / 255
    assert_close(export(clip, "png"), np.dstack([red, green, blue]), 1.01)


@pytest.mark.parametrize(("layout", "paired"), [("yuv420p", "nv12"), ("yuv420p10le", "p010le")])
def test_interleaving_chroma_loses_nothing(export, clip, layout, paired):
    picture = Picture(clip, layout, transfer=HLG if layout.endswith("10le") else "bt709")
    theirs = ffmpeg("-i", clip, "-pix_fmt", paired, "-f", "rawvideo", "-")
    assert export(clip, "raw", f"Convert format={paired}") == theirs
    there_and_back = f"Convert format={paired} ! Convert format={layout}"
    assert export(clip, "raw", there_and_back) == picture.stored.tobytes()


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize(
    ("layout", "extension", "between"),
    [
        ("yuv420p10le", "png", None),
        ("yuv420p10le", "tiff", "Flip ! Flip"),
        ("yuv420p10le", "bmp", None),
        ("yuv420p10le", "png", "Convert format=rgb"),
        ("yuv420p10le", "ppm", "Convert format=p010 ! Convert format=rgba64"),
        ("yuv420p10le", "png", "Convert format=rgb48 tone_map=on"),
        ("yuv420p", "png", None),
    ],
)
def test_hdr_is_tone_mapped_once_by_every_route(export, clip, layout, extension, between, transfer):
    picture = Picture(clip, layout, transfer=transfer)
    assert_close(export(clip, extension, between), tone_mapped(picture.rgb(), transfer), 1)


@pytest.mark.parametrize("between", [None, "Convert format=nv12"])
@pytest.mark.parametrize("layout", ["yuv420p10le", "yuv444p10le"])
def test_hdr_is_tone_mapped_in_jpeg(export, clip, layout, between):
    picture = Picture(clip, layout, transfer=HLG, patch=16)
    jpeg = export(clip, "jpg", between, writer="quality=100")
    assert levels_apart(middles(jpeg), middles(tone_mapped(picture.rgb(), HLG))).mean() < 1.5


@pytest.mark.parametrize("to", ["", "format=rgb", "format=rgb48"])
def test_tone_mapping_can_be_switched_off(export, clip, to):
    picture = Picture(clip, "yuv420p10le", transfer=PQ)
    assert_close(export(clip, "png", f"Convert {to} tone_map=off"), picture.rgb(), 0.6)


@pytest.mark.parametrize("height", [640, 1280])
def test_resized_video_is_within_35_db_of_resizing_in_rgb(export, shared, height):
    path = shared / "data/media/video/sample_with_color_info.mp4"
    before = "Convert format=yuv420p ! "
    whole = Image.fromarray(export(path, "bmp", before + "Convert format=rgb"))
    ours = export(path, "bmp", before + f"Resize height={height} interpolation=cubic")
    plain = np.asarray(whole.resize(ours.shape[1::-1], Image.BICUBIC), float)
    psnr = 10 * np.log10(255**2 / np.mean((ours - plain) ** 2))
    print(f"PSNR {psnr:.1f} dB")
    assert psnr > 35


def test_a_phones_hlg_looks_as_it_does_in_ffmpeg(export, shared, tmp_path):
    path = shared / "data/media/video/sample_with_color_info.mp4"
    filters = (
        "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
        "tonemap=mobius:desat=0:peak=4.93,zscale=t=iec61966-2-1,format=gbrp"
    )
    ffmpeg("-i", path, "-vf", filters, "-frames:v", 1, tmp_path / "theirs.png")
    theirs = load(tmp_path / "theirs.png") / 255
    mapped = levels_apart(export(path, "bmp"), theirs)
    unmapped = levels_apart(export(path, "bmp", "Convert tone_map=off"), theirs)
    # FFmpeg has no BT.2390, so the two agree closely only below the knee of its curve.
    below = theirs.max(2) < 0.55
    print(f"mean difference {mapped.mean():.2f}; below the knee {mapped[below].mean():.2f}")
    assert mapped[below].mean() < 1.5 < unmapped[below].mean() / 4
    assert mapped.mean() < 12 < unmapped.mean()
