"""Draw, after a detector that the test makes."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from image_files import load
from onnx_models import constant_model
from PIL import Image, ImageDraw, ImageFont
from video_files import frame_times, make_clip, raw_frames, streams

SIDE = 256
ANCHORS = 32 * 32 + 16 * 16 + 8 * 8
GREY = 60
BOX = (41, 81, 201, 221)
SANS = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
needs_font = pytest.mark.skipif(not SANS.exists(), reason="DejaVu Sans is not installed")


def detector(folder, score=0.87, class_id=0, labels=("cat", "dog"), keypoints=None):
    """A Detect that finds BOX, in the pixels of a picture of SIDE by SIDE."""
    x1, y1, x2, y2 = BOX
    scores = [score * (index == class_id) for index in range(len(labels))]
    found = [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, *scores]
    if keypoints is not None:
        found += list(np.ravel(keypoints))
    head = np.zeros((1, len(found), ANCHORS))
    head[0, :, 0] = found
    metadata = {"names": repr(dict(enumerate(labels)))}
    model = constant_model(folder / "model.onnx", [1, 3, SIDE, SIDE], {"output0": head}, metadata)
    return f'Detect model="{model}" family={"yolov8" if keypoints is None else "yolov8-pose"}'


@pytest.fixture
def draw(folders, tmp_path):
    """Draws on a grey picture. The log is left in `draw.log`."""

    def run(properties="", *, before="", after="", side=SIDE, **found):
        Image.new("RGB", (side, side), (GREY,) * 3).save(folders.input / "a.png")
        steps = f"{before} {detector(tmp_path, **found)} ! Draw {properties} ! {after}"
        run.log = folders.run(between=steps)
        return folders.pixels("a").astype(int)

    return run


def changed(picture):
    return (picture != GREY).any(axis=2)


def test_a_box_is_sharp_and_nothing_else_changes(draw):
    picture = draw("text=none color=red thickness=2")
    x1, y1, x2, y2 = BOX
    ring = np.zeros((SIDE, SIDE), bool)
    ring[y1 - 1 : y2 + 1, x1 - 1 : x2 + 1] = True
    ring[y1 + 1 : y2 - 1, x1 + 1 : x2 - 1] = False
    straight = np.ones((SIDE, SIDE), bool)
    for x in (x1, x2):
        for y in (y1, y2):
            straight[y - 3 : y + 3, x - 3 : x + 3] = False
    assert (picture[ring & straight] == (255, 0, 0)).all()
    assert not changed(picture)[~ring & straight].any()


def test_a_picture_with_no_detection_is_unchanged(draw):
    assert not changed(draw(score=0)).any()


def test_classes_differ_in_colour(draw):
    first, second = (draw("text=none", class_id=index)[150, BOX[0]] for index in (0, 1))
    assert np.abs(first - second).max() > 100


@needs_font
def test_strokes_and_text_grow_with_the_picture(draw):
    def stroke_and_plate(scale):
        drawn = changed(draw(side=SIDE * scale))
        return drawn[150 * scale, : 100 * scale].sum(), drawn[:, 44 * scale][: 150 * scale].sum()

    (thin, low), (thick, tall) = stroke_and_plate(1), stroke_and_plate(8)
    assert thin >= 1 and 4 * thin <= thick <= 8 * thin
    assert 2 * low <= tall <= 8 * low


@pytest.mark.parametrize("layout", ["bgr", "bgra", "rgb48", "nv12", "yuv420p", "p010", "yuyv"])
def test_each_layout_gets_the_same_colours(draw, layout):
    style = "color=#e08020 thickness=6 text=none"
    expected = draw(style)
    actual = draw(style, before=f"Convert format={layout} !", after="Convert format=rgb !")
    assert np.abs(actual - expected)[100:200, [20, 40, 41, 120, 200, 201]].max() <= 3
    assert np.abs(actual - expected).mean() < 1.5


def test_ink_lies_over_transparency(folders, tmp_path):
    Image.new("RGBA", (SIDE, SIDE), (0, 255, 0, 0)).save(folders.input / "a.png")
    folders.run(between=f"{detector(tmp_path)} ! Draw color=#ff000080 thickness=2 text=none !")
    assert np.abs(folders.pixels("a")[150, BOX[0]].astype(int) - (255, 0, 0, 128)).max() <= 1
    assert tuple(folders.pixels("a")[150, 100]) == (0, 255, 0, 0)


def test_a_skeleton_joins_confident_keypoints(draw):
    points = np.zeros((17, 3))
    points[[5, 7, 9]] = (70, 100, 0.9), (150, 130, 0.9), (150, 200, 0.2)
    person = {"keypoints": points, "labels": ["person"]}
    style = "text=none boxes=false thickness=2"
    drawn = changed(draw(style, **person))
    assert drawn[115, 110] and not drawn[140:].any() and not drawn[:, :60].any()
    assert changed(draw(f"{style} keypoint_threshold=0.1", **person))[165, 150]
    dots = changed(draw(f"{style} skeleton=false", **person))
    assert dots[100, 70] and dots[130, 150] and not dots[115, 110]


def letters(picture):
    """How much of each pixel white letters cover, cut to their extent."""
    cover = np.clip((picture[..., 0] - GREY) / (255 - GREY), 0, 1)
    rows, columns = np.nonzero(cover > 0.5)
    return cover[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def assert_reads_as(picture, shown, size):
    actual = letters(picture)
    page = Image.new("RGB", (400, 100), (GREY,) * 3)
    font = ImageFont.truetype(SANS, size, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(page).text((10, 10), shown, "white", font)
    expected = letters(np.array(page).astype(int))
    assert np.abs(np.subtract(actual.shape, expected.shape)).max() <= 3
    fitted = np.array(Image.fromarray(np.float32(actual)).resize(expected.shape[::-1]))
    assert np.corrcoef(fitted.ravel(), expected.ravel())[0, 1] > 0.8


@needs_font
@pytest.mark.parametrize(
    ("label", "text", "shown"),
    [
        ("cat", "full", "cat 87%"),
        ("cat", "score", "87%"),
        ("", "full", "0 87%"),
        ("Größe Ж", "label", "Größe Ж"),
        ("שלום", "label", "םולש"),
    ],
)
def test_labels_read_as_pillow_writes_them(draw, label, text, shown):
    style = f'text={text} boxes=false color={GREY} font="{SANS}" font_size=40'
    assert_reads_as(draw(style, labels=[label, "dog"]), shown, 40)


def run_with_fonts(framelane, tmp_path, fonts, properties="", **found):
    """On a system that has only `fonts`. Returns the log and the picture."""
    folder = tmp_path / "fonts"
    folder.mkdir(exist_ok=True)
    for font in fonts:
        shutil.copy(font, folder)
    config = tmp_path / "fonts.conf"
    config.write_text(f"<fontconfig><dir>{folder}</dir><cachedir>{folder}</cachedir></fontconfig>")
    Image.new("RGB", (SIDE, SIDE), (GREY,) * 3).save(tmp_path / "a.png")
    line = (
        f"FileReader path=a.png ! {detector(tmp_path, **found)} ! Draw {properties} ! "
        "FileWriter path=b.png"
    )
    result = framelane("run", line, cwd=tmp_path, env=os.environ | {"FONTCONFIG_FILE": str(config)})
    picture = load(tmp_path / "b.png")
    (tmp_path / "b.png").unlink()
    return result.stderr, picture


def test_a_system_with_no_font_still_gets_boxes(framelane, tmp_path):
    log, picture = run_with_fonts(framelane, tmp_path, [])
    assert "W570" in log
    assert changed(picture).any() and not changed(picture)[: BOX[1] - 2].any()


@needs_font
def test_a_missing_glyph_is_a_box_and_a_warning(framelane, tmp_path):
    style = f"text=label color={GREY} font_size=30"
    log, picture = run_with_fonts(framelane, tmp_path, [SANS], style, labels=["猫", "dog"])
    assert letters(picture.astype(int)).size > 200
    assert "W571" in log and "U+732B" in log


@needs_font
def test_another_font_stands_in_for_missing_glyphs(framelane, tmp_path):
    style, hebrew = f'font="{SANS.with_name("DejaVuSerif.ttf")}"', {"labels": ["שלום", "dog"]}
    log, boxes = run_with_fonts(framelane, tmp_path, [], style, **hebrew)
    assert "W571" in log
    log, words = run_with_fonts(framelane, tmp_path, [SANS], style, **hebrew)
    assert "W571" not in log and (words != boxes).any()


@pytest.mark.parametrize(
    ("properties", "code"),
    [
        ("font=absent.ttf", "E570"),
        ("font=model.onnx", "E570"),
        ('font="No Such Family"', "E570"),
        ("color=mauvish", "E201"),
        ("thickness=0", "E202"),
    ],
)
def test_mistakes_are_found_when_planning(framelane, tmp_path, properties, code):
    line = f"TestSignalGenerator ! {detector(tmp_path)} ! Draw {properties} ! StatSink"
    result = framelane("plan", line, cwd=tmp_path, check=False)
    assert result.returncode != 0 and code in result.stderr


def test_a_video_keeps_its_sound_and_times(framelane, tmp_path, device):
    clip = make_clip(tmp_path / "in.mp4", size=f"{SIDE}x{SIDE}", frames=12, sound=True)
    output, stats = tmp_path / "out.mp4", tmp_path / "stats.json"
    line = (
        f'VideoReader path="{clip}" ! {detector(tmp_path)} ! Draw color=blue thickness=8 ! '
        f'VideoWriter path="{output}"'
    )
    framelane("run", line, "--device", device, "--stats", stats)
    assert frame_times(output) == pytest.approx(frame_times(clip), abs=1e-3)
    assert [stream["codec_type"] for stream in streams(output)] == ["video", "audio"]
    frames = np.frombuffer(raw_frames(output, "-pix_fmt", "rgb24"), np.uint8)
    edge = frames.reshape(12, SIDE, SIDE, 3)[:, 100:180, BOX[2]].mean(axis=1)
    assert np.abs(edge - (0, 0, 255)).max() < 30
    step = next(step for step in json.loads(stats.read_text())["steps"] if step["type"] == "Draw")
    assert step["device"] == device and step["syncs"] == 0


def test_the_gpu_draws_what_the_cpu_does(framelane, no_gpu_reason, tmp_path):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)
    random = np.random.default_rng(3)
    (tmp_path / "in").mkdir()
    for index in range(40):
        shape = (251, 333, 3) if index % 8 else (700 + index, 901, 3)
        pixels = random.integers(0, 256, shape, np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"in/{index}.png", compress_level=0)
    points = random.uniform((0, 0, 0.3), (SIDE, SIDE, 1), (17, 3))
    detect = detector(tmp_path, keypoints=points, labels=["person"])
    for layout in ("rgb", "nv12"):
        for device in ("cpu", "cuda"):
            line = (
                f"FileReader path=in ! Convert format={layout} device=cpu ! {detect} device=cpu ! "
                f"Draw device={device} ! FileWriter path={layout}-{device}/{{name}}.raw"
            )
            framelane("run", line, cwd=tmp_path)
        for index in range(40):
            cpu, cuda = (tmp_path / f"{layout}-{side}/{index}.raw" for side in ("cpu", "cuda"))
            assert cpu.read_bytes() == cuda.read_bytes(), (layout, index)
