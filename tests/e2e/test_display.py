"""Display offscreen, which needs no X server. FFmpeg's scaler is the oracle."""

import json
import os
import time

import numpy as np
import pytest
from PIL import Image
from video_files import ffmpeg, raw_frames

WIDTH, HEIGHT = 192, 144
NO_SCREEN = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
# In 256ths of a pixel.
CHROMA_SITES = {"left": (0, 128), "center": (128, 128), "topleft": (0, 0)}
BACKENDS = {
    "yuv420p": "YUV420PUploadBackend",
    "nv12": "NV12DirectBackend",
    "rgba": "RGBASurfaceBackend",
}
BACKENDS_ON = {"cpu": BACKENDS, "cuda": BACKENDS | {"yuv420p": "YUV420PDirectBackend"}}


@pytest.fixture(autouse=True)
def needs_renderer(no_renderer_reason):
    if no_renderer_reason:
        pytest.skip(no_renderer_reason)


class Drawing:
    def __init__(self, framelane, folder, device):
        self.framelane, self.folder, self.device = framelane, folder, device

    def run(self, line, *options, **more):
        arguments = ("run", line, "--device", self.device, "--stats", "stats.json", *options)
        result = self.framelane(*arguments, cwd=self.folder, **{"env": NO_SCREEN} | more)
        self.stats = json.loads((self.folder / "stats.json").read_text())
        return result

    def __call__(self, source, properties=""):
        """Each picture that is drawn, in RGB."""
        self.run(f"{source} ! Display offscreen=true save=drawn/{{index:03}}.png {properties}")
        return [rgb(path) for path in sorted((self.folder / "drawn").iterdir())]

    @property
    def step(self):
        return next(step for step in self.stats["steps"] if step["type"] == "Display")


@pytest.fixture
def draw(framelane, tmp_path, device):
    return Drawing(framelane, tmp_path, device)


def rgb(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def make_clip(path, *options, frames=1, rate=30, block=12):
    """H.264 of coloured blocks. It needs none of FFmpeg's filters, which a GPU host may lack."""
    folder = path.with_suffix("")
    folder.mkdir()
    random = np.random.default_rng(5)
    for index in range(frames):
        colours = random.integers(40, 216, (HEIGHT // block, WIDTH // block, 3), np.uint8)
        picture = Image.fromarray(colours).resize((WIDTH, HEIGHT), Image.NEAREST)
        picture.save(folder / f"{index}.png")
    source = ("-framerate", rate, "-i", folder / "%d.png")
    ffmpeg(*source, "-c:v", "libx264", "-pix_fmt", "yuv420p", *options, path)
    return path


def as_ffmpeg_shows(clip, matrix="bt601", levels="tv", site="left", size=(WIDTH, HEIGHT)):
    across, down = CHROMA_SITES[site]
    filters = (
        f"scale=flags=bilinear+accurate_rnd:in_h_chr_pos={across}:in_v_chr_pos={down}"
        f":in_range={levels}:out_range={levels},format=yuv444p16le,"
        f"scale=flags=accurate_rnd+full_chroma_int:in_color_matrix={matrix}:in_range={levels}"
    )
    data = raw_frames(clip, "-vf", filters, "-pix_fmt", "rgb24")
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 3).astype(int)


def assert_close(drawn, expected, levels=3):
    assert np.shape(drawn) == np.shape(expected)
    assert np.abs(np.subtract(drawn, expected)).max() <= levels


def total(stats, counter):
    return stats["totals"][counter]


@pytest.mark.parametrize("layout", BACKENDS)
def test_decoded_video_reaches_each_backend_where_it_is(draw, tmp_path, device, layout):
    clip = make_clip(tmp_path / "clip.mp4", frames=12)
    convert = "" if layout == "yuv420p" else f" ! Convert format={layout}"
    drawn = draw(f"VideoReader path=clip.mp4{convert}")
    if layout == "rgba":  # Convert repeats chroma samples.
        data = raw_frames(
            clip, "-sws_flags", "neighbor+accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24"
        )
        assert_close(drawn, np.frombuffer(data, np.uint8).reshape(-1, HEIGHT, WIDTH, 3))
    else:
        assert_close(drawn, as_ffmpeg_shows(clip))
    counts = draw.step["counts"]
    assert draw.step["device"] == device
    assert counts[BACKENDS_ON[device][layout]] == counts["shown"] == 12
    assert counts.get("uploaded_by_vulkan", 0) == (12 if device == "cpu" else 0)
    assert total(draw.stats, "raw_downloads") == total(draw.stats, "raw_uploads") == 0


@pytest.mark.parametrize(
    ("matrix", "levels", "site"),
    [("bt709", "tv", "center"), ("bt2020nc", "tv", "topleft"), ("smpte170m", "pc", "left")],
)
def test_the_colour_tags_count(draw, tmp_path, matrix, levels, site):
    tags = ("-colorspace", matrix, "-color_range", levels, "-chroma_sample_location", site)
    clip = make_clip(tmp_path / "clip.mp4", *tags, frames=2)
    name = {"bt2020nc": "bt2020", "smpte170m": "bt601"}.get(matrix, matrix)
    assert_close(draw("VideoReader path=clip.mp4"), as_ffmpeg_shows(clip, name, levels, site))


def test_ten_bits_stay_yuv(draw, tmp_path, device):
    clip = make_clip(tmp_path / "clip.mp4", "-pix_fmt", "yuv420p10le", frames=2)
    assert_close(draw("VideoReader path=clip.mp4"), as_ffmpeg_shows(clip), levels=4)
    assert draw.step["counts"][BACKENDS_ON[device]["yuv420p"]] == 2


def test_hdr_is_tone_mapped(draw, tmp_path):
    """As it is on its way to a picture file, which test_video_colour.py checks."""
    tags = ("-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", "smpte2084")
    make_clip(tmp_path / "clip.mp4", "-pix_fmt", "yuv420p10le", *tags, block=HEIGHT)
    [drawn] = draw("VideoReader path=clip.mp4")
    draw.run("VideoReader path=clip.mp4 ! FileWriter path=mapped.png")
    assert_close(drawn, rgb(tmp_path / "mapped.png"))
    assert np.abs(drawn - as_ffmpeg_shows(tmp_path / "clip.mp4", "bt2020")[0]).max() > 20


@pytest.mark.parametrize("autorotate", ["true", "false"])
@pytest.mark.parametrize("angle", [90, 180])
def test_it_is_upright_with_square_pixels(draw, tmp_path, angle, autorotate):
    stored = make_clip(tmp_path / "stored.mp4", "-aspect", f"{2 * WIDTH}:{HEIGHT}")
    ffmpeg("-i", stored, "-c", "copy", "-metadata:s:v", f"rotate={angle}", tmp_path / "clip.mp4")
    upright = np.rot90(as_ffmpeg_shows(stored)[0], angle // 90).astype(np.uint8)
    [drawn] = draw(f"VideoReader path=clip.mp4 autorotate={autorotate}")
    size = (HEIGHT, 2 * WIDTH) if angle == 90 else (2 * WIDTH, HEIGHT)
    expected = np.asarray(Image.fromarray(upright).resize(size, Image.BILINEAR))
    assert drawn.shape == expected.shape
    assert np.abs(drawn - expected).mean() < 6


def test_photos_of_any_kind_and_size_are_exact_and_never_meet_cuda(draw, tmp_path):
    random = np.random.default_rng(8)
    (tmp_path / "in").mkdir()
    for index, shape in enumerate([(31, 45, 3), (64, 17), (1, 1, 3)]):
        Image.fromarray(random.integers(0, 256, shape, np.uint8)).save(tmp_path / f"in/{index}.png")
    drawn = draw("FileReader path=in")
    for index in range(3):
        assert_close(drawn[index], rgb(tmp_path / f"in/{index}.png"), levels=0)
    assert draw.step["device"] == "cpu" and total(draw.stats, "raw_uploads") == 0


def test_a_given_size_has_bars_and_a_plain_name_gets_the_last_picture(draw, tmp_path):
    clip = make_clip(tmp_path / "clip.mp4", frames=5)
    size = f"width={WIDTH + 40} height={HEIGHT}"
    draw.run(f"VideoReader path=clip.mp4 ! Display offscreen=true save=last.png {size}")
    expected = np.pad(as_ffmpeg_shows(clip)[-1], ((0, 0), (20, 20), (0, 0)))
    assert_close(rgb(tmp_path / "last.png"), expected)


def test_a_frame_that_cuda_cannot_share_goes_through_the_host(draw, tmp_path, device):
    drivers = "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json"
    if device == "cpu" or not os.path.exists(drivers):
        pytest.skip("it takes a GPU and lavapipe")
    clip = make_clip(tmp_path / "clip.mp4", frames=3)
    line = "VideoReader path=clip.mp4 ! Display offscreen=true save=last.png"
    assert "W834" in draw.run(line, env=NO_SCREEN | {"VK_ICD_FILENAMES": drivers}).stderr
    assert_close(rgb(tmp_path / "last.png"), as_ffmpeg_shows(clip)[-1])
    assert total(draw.stats, "raw_downloads") == 3


@pytest.mark.parametrize(
    ("source", "place"),
    [("VideoReader path=clip.mp4", "cuda"), ("FileReader path=photo.png", "cpu")],
)
def test_the_plan_follows_the_frames(framelane, tmp_path, source, place):
    make_clip(tmp_path / "clip.mp4", frames=1)
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    result = framelane("plan", f"{source} ! Display", "--target=cuda", "--json", cwd=tmp_path)
    steps = json.loads(result.stdout)["steps"]
    assert [step["device"] for step in steps] == ["cpu", place, place, place]
    wanted = ("yuv420p", "no copy to the host") if place == "cuda" else ("no upload",)
    assert all(words in steps[-1]["reason"] for words in wanted)


def test_sync_waits_for_each_picture(draw, tmp_path):
    make_clip(tmp_path / "clip.mp4", frames=3, rate=2)
    start = time.monotonic()
    draw.run("VideoReader path=clip.mp4 linger=true ! Display offscreen=true sync=true")
    assert time.monotonic() - start >= 1.5


def test_late_pictures_are_dropped_and_counted(draw):
    """Far more a second than can be drawn. The last is always shown."""
    source = "TestSignalGenerator width=64 height=48 maxFrames=300 fps=1000"
    draw.run(f"{source} ! Display offscreen=true sync=true width=1600 save=drawn/{{index}}.png")
    counts = draw.step["counts"]
    assert counts["dropped"] > 0 and counts["shown"] + counts["dropped"] == 300
    assert (draw.folder / "drawn/299.png").exists()


@pytest.mark.parametrize(
    ("line", "status", "code"),
    [
        ("Display", 2, "E830"),
        ("EglRenderer", 2, "E830"),
        ("Display offscreen=true save=drawn.jpg", 1, "E206"),
        ("Display offscreen=true save=photo.png", 2, "E61"),
        ("Resize width=16385 height=2 ! Display offscreen=true", 2, "E832"),
    ],
)
def test_what_cannot_be_shown_is_explained(framelane, tmp_path, line, status, code):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "photo.png")
    before = (tmp_path / "photo.png").read_bytes()
    line = f"FileReader path=photo.png ! {line}"
    result = framelane("run", line, cwd=tmp_path, env=NO_SCREEN, check=False)
    assert result.returncode == status and code in result.stderr
    assert (tmp_path / "photo.png").read_bytes() == before


def test_the_benchmark_checks_each_backend(framelane, device):
    arguments = ("render", "--count=1", "--repeats=1", "--device", device, "--json")
    peers = ["--no-peers"] if device == "cpu" else []
    results = json.loads(framelane("bench", *arguments, *peers, env=NO_SCREEN).stdout)
    assert [result["must"]["rate"] for result in results][-3:] == [500] * 3
    backends = {*BACKENDS.values(), *BACKENDS_ON[device].values()}
    assert {result["rows"][0]["note"] for result in results} == backends
    assert all(check["passed"] for result in results for check in result["checks"])
