"""Text, shapes, pictures and histograms over pictures, against Pillow, OpenCV and NumPy."""

import datetime
import json
import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from image_files import load, noise, picture
from PIL import Image, ImageDraw
from video_files import make_clip, streams

GREY = (90, 90, 90)


class Studio:
    """Runs pipelines in a folder of their own."""

    def __init__(self, framelane, root, device):
        self.framelane, self.root, self.device = framelane, root, device

    def save(self, name, pixels):
        Image.fromarray(np.asarray(pixels)).save(self.root / name)
        return np.asarray(pixels)

    def run(self, line, status=0, **options):
        result = self.framelane(
            "run", line, "--device", self.device, cwd=self.root, check=False, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def through(self, steps, others="", **options):
        """in.png after `steps`."""
        self.run(
            f"FileReader id=in path=in.png ! {steps} ! FileWriter path=out.png{others}", **options
        )
        return load(self.root / "out.png")

    def raw(self, line):
        self.run(f"{line} ! FileWriter path=out.raw")
        return np.fromfile(self.root / "out.raw", np.uint8)

    def shares(self, steps):
        line = f"FileReader path=in.png ! {steps} ! FileWriter path=- format=jsonl"
        return json.loads(self.run(line).stdout)["histograms"][0]["shares"]

    def run_file(self, modules, connections):
        """`modules` maps each id to its type and properties."""
        pipeline = {
            "modules": {name: {"type": kind, "props": props} for name, (kind, props) in modules},
            "connections": [{"from": a, "to": b, **dict(*more)} for a, b, *more in connections],
        }
        (self.root / "pipeline.json").write_text(json.dumps(pipeline))
        return self.run("pipeline.json")


@pytest.fixture
def studio(framelane, tmp_path, device):
    return Studio(framelane, tmp_path, device)


def flat(width, height, colour=GREY):
    return np.full((height, width, len(colour)), colour, np.uint8)


def extent(mask):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def where(pixels, colour):
    return (pixels == colour).all(axis=2)


def composite(base, overlay, x, y, opacity=1):
    layer = Image.new("RGBA", base.shape[1::-1])
    layer.paste(Image.fromarray(overlay).convert("RGBA"), (x, y))
    layer.putalpha(layer.getchannel("A").point(lambda alpha: round(alpha * opacity)))
    under = Image.fromarray(base)
    return np.asarray(Image.alpha_composite(under.convert("RGBA"), layer).convert(under.mode))


def assert_near(actual, expected, levels):
    np.testing.assert_allclose(actual.astype(int), np.asarray(expected).astype(int), atol=levels)


@pytest.mark.parametrize("seed", range(6))
def test_a_picture_is_laid_over_another_and_clipped(studio, seed):
    random = np.random.default_rng(seed)
    base = studio.save("in.png", picture(97, 61, ["RGB", "RGBA", "L"][seed % 3]))
    logo = studio.save("logo.png", noise(*random.integers(20, 120, 2), 4))
    x, y = random.integers(-19, 60, 2)
    opacity = [1, 0.6][seed % 2]
    result = studio.through(f"Overlay path=logo.png x={x} y={y} opacity={opacity}")
    assert_near(result, composite(base, logo, x, y, opacity), 3)


def test_positions_and_an_overlay_that_misses(studio):
    base = studio.save("in.png", picture(97, 61))
    logo = studio.save("logo.png", noise(10, 21, 3))
    for options, x, y in [
        ("position=bottom-right x=3 y=4", 73, 47),
        ("position=center", 38, 25),
        ("x=97", 97, 0),
        ("y=-10", 0, -10),
    ]:
        assert_near(
            studio.through(f"Overlay path=logo.png {options}"), composite(base, logo, x, y), 0
        )


def test_global_alpha_replaces_the_overlays_own(studio):
    base = studio.save("in.png", picture(97, 61))
    logo = studio.save("logo.png", noise(30, 30, 4))
    step = "OverlayNPPI path=logo.png offsetX=80 offsetY=5"
    assert_near(studio.through(step), composite(base, logo, 80, 5), 2)
    assert_near(
        studio.through(f"{step} globalAlpha=51"), composite(base, logo[..., :3], 80, 5, 0.2), 1
    )


@pytest.mark.parametrize("pixels", ["yuv420p", "nv12", "yuyv", "yuv444p", "p010", "bgr", "rgb48"])
def test_every_format_gets_the_same_colours(studio, pixels):
    studio.save("in.png", flat(161, 121))
    studio.save("logo.png", picture(60, 50, "RGBA"))
    steps = (
        "Overlay path=logo.png x=111 y=81 ! DrawShapes shapes='rect 5,5,41,31 red filled' ! "
        "DrawText text=Ab position=top-right background=blue ! Histogram bins=1 ! DrawHistogram"
    )
    expected = studio.through(steps)
    converted = studio.through(
        f"Convert format={pixels} matrix=bt709 ! {steps} ! Convert format=rgb"
    )
    smooth = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((5, 5))).max(axis=2) < 30
    assert (smooth & ~where(expected, GREY)).mean() > 0.2
    assert_near(converted[smooth], expected[smooth], 10)


def test_a_still_serves_a_whole_video_and_a_stream_goes_frame_by_frame(studio):
    frames = "TestSignalGenerator width={} height={} maxFrames={}"
    plain = studio.raw(frames.format(64, 48, 9)).reshape(9, 72, 64)
    for count in (1, 4, 20):
        small = frames.format(16, 8, count)
        insets = studio.raw(small).reshape(count, 12, 16)
        main = f"{frames.format(64, 48, 9)} ! Overlay id=o x=10 y=6 ! FileWriter path=out.raw"
        studio.run(f"{main}; {small} ! @o.overlay")
        result = np.fromfile(studio.root / "out.raw", np.uint8).reshape(9, 72, 64)
        expected = plain[:, :48].copy()
        expected[:, 6:14, 10:26] = insets[np.minimum(range(9), count - 1), :8]
        assert_near(result[:, :48], expected, 0)


LOOP = "FileReaderModule strFullFileNameWithPattern=logo.png fps=1000"


@pytest.mark.parametrize(
    ("steps", "second"),
    [
        ("Overlay id=o", "@o.overlay"),
        ("FramesMuxer id=o ! Overlay", "@o.input_2"),
        ("DrawHistogram id=o", "Histogram ! @o.histogram"),
    ],
)
def test_a_loop_on_the_second_input_ends_with_the_first(studio, steps, second):
    studio.save("logo.png", flat(8, 8))
    source = "TestSignalGenerator width=32 height=16 maxFrames=5"
    line = f"{source} ! {steps} ! FileWriter path=out.raw; {LOOP} ! {second}"
    studio.run(line, timeout=20)
    drawn = np.fromfile(studio.root / "out.raw", np.uint8).reshape(5, -1)
    assert (drawn != studio.raw(source).reshape(5, -1)).any(axis=1).all()


def test_a_lost_frame_on_one_input_costs_the_other_nothing(studio):
    for folder in ("under", "over"):
        (studio.root / folder).mkdir()
    for number in range(3):
        studio.save(f"under/{number}.png", flat(8, 8))
    studio.save("over/0.png", flat(8, 8, (255, 0, 0)))
    (studio.root / "under/0.png").write_text("broken")
    (studio.root / "over/1.png").write_text("broken")
    line = "FileReader path=under ! Overlay id=o ! FileWriter path=out/; FileReader path=over"
    studio.run(f"{line} ! @o.overlay", status=2)
    corners = {path.name: list(load(path)[0, 0]) for path in (studio.root / "out").iterdir()}
    assert corners == {"1.png": [255, 0, 0], "2.png": [255, 0, 0]}


def test_a_second_input_goes_on_for_its_other_consumers(studio):
    source = "TestSignalGenerator width=32 height=16 maxFrames="
    line = f"{source}2 ! Overlay id=o ! StatSink; {source}300 id=long ! @o.overlay; @long"
    assert studio.raw(line).size == 300 * 32 * 24


def test_a_sibling_branch_sees_no_drawing(studio):
    studio.save("logo.png", noise(30, 30, 3))
    source = "TestSignalGenerator id=in width=64 height=48 maxFrames=40"
    steps = ["Overlay path=logo.png", "DrawText text=A", "DrawShapes shapes='circle 9,9,9'"]
    steps += ["DrawHistogram", "Histogram ! DrawHistogram"]
    branches = "".join(f"; @in ! {step} ! StatSink" for step in steps)
    assert_near(studio.raw(f"{source}{branches}; @in"), studio.raw(source), 0)


@pytest.mark.parametrize(
    ("position", "other_spelling", "is_left", "is_top"),
    [
        ("top-left", "UpperLeft", True, True),
        ("top-right", "UpperRight", False, True),
        ("bottom-left", "LowerLeft", True, False),
        ("bottom-right", "anywhere", False, False),
    ],
)
def test_text_is_in_its_corner_on_a_band(studio, position, other_spelling, is_left, is_top):
    studio.save("in.png", flat(321, 201))
    step = "TextOverlayXForm text=HELM fontColor={} backgroundColor={} position={}"
    result = studio.through(step.format("FFFF00", "0000ff", position))
    assert_near(studio.through(step.format("yellow", "blue", other_spelling)), result, 0)
    assert extent(~where(result, GREY)) == ([0, 0, 321, 56] if is_top else [0, 145, 321, 201])
    left, top, right, bottom = extent(where(result, (255, 255, 0)))
    assert 10 <= (left if is_left else 321 - right) <= 15
    assert 20 <= bottom - top <= 24
    faded = studio.through(step.format("yellow", "blue", position) + " alpha=0.25")
    assert_near(faded, 0.25 * result + 0.75 * flat(321, 201), 1.5)


def test_text_reads_back_with_the_local_time(studio):
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is missing")
    studio.save("in.png", flat(900, 140, (0, 0, 0)))
    zone = datetime.timezone(datetime.timedelta(hours=9))
    start = datetime.datetime.now(zone).replace(microsecond=0, tzinfo=None)
    step = 'TextOverlayXForm text="Café {50%}\nGate" isDateTime=true'
    studio.save("read.png", 255 - studio.through(step, env=os.environ | {"TZ": "JST-9"}))
    end = datetime.datetime.now(zone).replace(tzinfo=None)
    command = ["tesseract", studio.root / "read.png", "-", "--psm", "6"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "Café {50%}"
    assert start <= datetime.datetime.strptime(lines[1], "Gate %Y-%m-%d %H:%M:%S") <= end


def test_every_module_takes_tiny_pictures_and_no_properties(studio):
    for size in (1, 3):
        base = studio.save("in.png", flat(size, size))
        assert_near(studio.through("TextOverlayXForm ! OverlayModule ! OverlayNPPI"), base, 0)
        steps = "Convert format=yuv420p ! DrawText text=wide ! CalcHistogramCV ! HistogramOverlay"
        assert (studio.through(steps) != base).any()


def test_fixed_shapes_cover_what_pillows_do(studio):
    studio.save("in.png", flat(121, 91))
    shapes = (
        "rect 10, 10, 30, 20; rect 100,70,50,50 0,0,255 filled; circle 70,30,15 #ff0000;"
        "circle 20,70,12 filled white; line 50,60,90,60 yellow; polygon 50,70,90,70,50,88 cyan"
    )
    result = studio.through(f"OverlayModule thickness=3 shapes='{shapes}'")
    large = Image.new("RGB", (121 * 8, 91 * 8), GREY)
    pen = ImageDraw.Draw(large)
    pen.rectangle((80, 80, 319, 239), outline="lime", width=24)
    pen.rectangle((800, 560, 1200, 960), "blue")
    pen.circle((560, 240), 120, outline="red", width=24)
    pen.circle((160, 560), 96, "white")
    for colour, points in [
        ("yellow", [50, 60, 90, 60]),
        ("cyan", [50, 70, 90, 70, 50, 88, 50, 70]),
    ]:
        centres = [tuple(point) for point in np.reshape(points, (-1, 2)) * 8 + 3.5]
        pen.line(centres, colour, 24)
        for centre in centres:
            pen.circle(centre, 11.5, colour)
    assert_near(result, large.reduce(8), 50)


@pytest.mark.parametrize("pin", ["", ".input"])
@pytest.mark.parametrize("order", [1, -1])
def test_two_inputs_may_come_in_either_order(studio, pin, order):
    base = studio.save("in.png", flat(97, 61))
    logo = studio.save("logo.png", noise(10, 21, 3))
    (studio.root / "boxes.txt").write_text("1,-1,10,20,30,15,0.9\n")
    boxed = Image.fromarray(base)
    ImageDraw.Draw(boxed).rectangle((10, 20, 39, 34), outline="lime")
    for kind, second, expected in [
        ("OverlayNPPI", ("FileReader", {"path": "logo.png"}), composite(base, logo, 0, 0)),
        ("OverlayModule", ("DetectionReader", {"path": "boxes.txt"}), boxed),
    ]:
        sources = [("main", ("FileReader", {"path": "in.png"})), ("second", second)][::order]
        studio.run_file(
            [*sources, ("it", (kind, {})), ("out", ("FileWriter", {"path": "out.png"}))],
            [*((name, f"it{pin}") for name, _ in sources), ("it", "out")],
        )
        assert_near(load(studio.root / "out.png"), expected, 0)


@pytest.mark.parametrize(
    "wiring",
    ["@mv ! {}", "@mv.output ! {}", "@mv.picture ! {}", "@mv.output ! {}; @mv.picture ! @it"],
)
def test_motion_vectors_are_drawn_however_they_come(studio, wiring):
    make_clip(studio.root / "in.mp4", "-c:v", "libx264", "-bf", "0", frames=4)
    start = "VideoReader path=in.mp4 ! MotionVectorExtractor id=mv sendDecodedFrame=true"
    studio.run(f"{start} ! FileWriter path=mv.jsonl; @mv.picture ! FileWriter path=plain.raw")
    studio.run(
        f"{start}; "
        + wiring.format("DrawShapes id=it color=#00000080 thickness=3 ! FileWriter path=out.raw")
    )
    plain, drawn = (
        np.fromfile(studio.root / f"{name}.raw", np.uint8).reshape(4, 180, 160)[:, :120]
        for name in ("plain", "out")
    )
    frames = [json.loads(row)["motion_vectors"] for row in (studio.root / "mv.jsonl").open()]
    assert not frames[0] and all(frames[1:])
    for vectors, before, after in zip(frames, plain, drawn, strict=True):
        near = np.zeros_like(before)
        for vector in vectors:
            tail, (x, y) = np.int32(vector["source"]), np.int32(vector["destination"])
            cv2.line(near, tail, (x, y), 1, 8)
            assert after[y - 1, x] <= 16 + (before[y - 1, x] - 16.0) / 2 + 1
        assert not (before != after)[near == 0].any()


def test_an_aprapipes_file_plots_a_histogram_however_it_is_wired(studio):
    studio.save("in.png", picture(97, 61))
    expected = studio.through("CalcHistogramCV ! HistogramOverlay")
    modules = [
        ("in", ("FileReader", {"path": "in.png"})),
        ("count", ("CalcHistogramCV", {})),
        ("plot", ("HistogramOverlay", {})),
        ("out", ("FileWriter", {"path": "wired.png"})),
    ]
    for wiring in [
        [("count", "plot", {"sieve": False})],
        [("count.output", "plot.input"), ("in", "plot.input")],
        [("count.input", "plot.input", {"sieve": False}), ("count", "plot.input")],
    ]:
        studio.run_file(modules, [("in", "count"), *wiring, ("plot", "out")])
        assert_near(load(studio.root / "wired.png"), expected, 0)


def test_a_bundle_stands_for_both_inputs(studio):
    base = studio.save("in.png", picture(97, 61))
    logo = studio.save("logo.png", noise(10, 21, 3))
    bundled = studio.through(
        "ImageDecode ! FramesMuxer id=mux ! Overlay",
        "; FileReader path=logo.png ! ImageDecode ! @mux.input_2",
    )
    assert_near(bundled, composite(base, logo, 0, 0), 0)
    expected = studio.through("Histogram bins=5 ! DrawHistogram")
    for first, second in [("ImageDecode", "Histogram bins=5"), ("Histogram bins=5", "ImageDecode")]:
        steps = f"{first} ! FramesMuxer id=mux ! DrawHistogram"
        assert_near(studio.through(steps, f"; @in ! {second} ! @mux.input_2"), expected, 0)


def test_a_video_keeps_its_sound(studio):
    make_clip(studio.root / "in.mp4", frames=5, sound=True)
    studio.save("logo.png", noise(8, 8, 4))
    studio.run(
        "VideoReader path=in.mp4 ! DrawText text=A ! Histogram ! DrawHistogram ! DrawShapes ! "
        "Overlay id=o ! VideoWriter path=out.mp4; FileReader path=logo.png ! @o"
    )
    assert len(streams(studio.root / "out.mp4")) == 2


@pytest.mark.parametrize("bins", [1, 7, 8, 256])
def test_histograms_are_opencvs(studio, bins):
    calculate = f"CalcHistogramCV device={studio.device} bins={bins}"
    base = studio.save("in.png", noise(261, 301, 3) // 2 + np.asarray(picture(301, 261)) // 2)
    mask = studio.save("mask.png", (noise(261, 301) > 200).astype(np.uint8))
    for steps, channel, within in [
        (calculate, 0, None),
        (f"Convert format=bgr ! {calculate} maskImgPath=mask.png", 2, mask),
        (f"Convert format=rgb48 ! Histogram bins={bins} channel=green mask=mask.png", 1, mask),
    ]:
        counts = cv2.calcHist([base], [channel], within, [bins], [0, 256]).ravel()
        np.testing.assert_allclose(studio.shares(steps), counts / counts.sum(), atol=1e-6)


def test_file_writer_module_writes_a_histogram_as_floats(studio):
    studio.save("in.png", picture())
    writer = "FileWriterModule strFullFileNameWithPattern=shares.raw"
    studio.run(f"FileReader path=in.png ! CalcHistogramCV ! {writer}")
    written = np.fromfile(studio.root / "shares.raw", np.float32)
    np.testing.assert_allclose(written, studio.shares("CalcHistogramCV"), atol=1e-7)


def test_luma_is_in_full_range_and_an_empty_mask_gives_zeros(studio):
    studio.save("in.png", np.hstack([flat(10, 8, (255, 255, 255)), flat(30, 8, (0, 255, 0))]))
    studio.save("mask.png", np.zeros((8, 40), np.uint8))
    for before in ("", "Convert format=nv12 !"):
        assert studio.shares(f"{before} Histogram bins=16") == [0] * 9 + [0.75] + [0] * 5 + [0.25]
    assert studio.shares("Histogram bins=2 mask=mask.png") == [0, 0]


def test_bars_are_as_high_as_their_bins(studio):
    studio.save("in.png", np.hstack([flat(150, 100, (10, 10, 10)), flat(50, 100, (150, 150, 150))]))
    plot = "HistogramOverlay id=plot size=0.6 color=red"
    result = studio.through(f"CalcHistogramCV bins=4 ! {plot}")
    assert list(where(result, (255, 0, 0)).sum(axis=0)[17:122:30]) == [60, 0, 20, 0]
    assert_near(studio.through(plot, "; @in ! CalcHistogramCV bins=4 ! @plot"), result, 0)
    assert_near(studio.through(plot), studio.through(f"Histogram bins=64 ! {plot}"), 0)


@pytest.mark.parametrize(
    ("step", "code", "status"),
    [
        ("Overlay path=missing.png", "E941", 1),
        ("Overlay path=.", "E941", 1),
        ("CalcHistogramCV maskImgPath=notes.txt ! HistogramOverlay", "E941", 1),
        ("CalcHistogramCV maskImgPath=small.png ! HistogramOverlay", "E946", 2),
        ("Histogram ! DrawShapes", "E940", 2),
        ("Overlay", "W942", 0),
        ("TextOverlayXForm position=middle", "W944", 0),
        ("TextOverlayXForm fontColor=12345", "E201", 1),
        ("DrawText font=missing.ttf", "E570", 1),
        ("DrawText text=\U0010fffd", "W571", 0),
        pytest.param("DrawText text=" + "x" * 5000, "E202", 1, id="long text"),
        *(
            (f"DrawShapes shapes='{shape}'", "E945", 1)
            for shape in [
                "star 1,2",
                "rect",
                "rect 1,2,3",
                "circle 1,2,-3",
                "line 1,2,nan,4",
                "line 1,2,3,4 filled",
            ]
        ),
    ],
)
def test_mistakes_are_named(studio, step, code, status):
    studio.save("in.png", flat(40, 30))
    studio.save("small.png", flat(4, 3))
    (studio.root / "notes.txt").write_text("not a picture")
    assert code in studio.run(f"FileReader path=in.png ! {step} ! StatSink", status).stderr


def test_the_overlays_file_is_never_overwritten(studio):
    studio.save("in.png", flat(40, 30))
    logo = studio.save("logo.png", noise(4, 3, 3))
    studio.run("FileReader path=in.png ! Overlay path=logo.png ! FileWriter path=logo.png", 2)
    assert_near(load(studio.root / "logo.png"), logo, 0)
