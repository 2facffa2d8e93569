"""Draw and TrackWriter after Track, with a detector whose boxes move."""

import json
from pathlib import Path

import numpy as np
import pytest
from image_files import load
from onnx_models import Net
from PIL import Image
from test_draw import ANCHORS, GREY, SANS, SIDE, assert_reads_as, changed, detector, needs_font
from video_files import make_clip, raw_frames

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/track_video.json"
FRAMES = 40
STEP = 4
WIDTH, HEIGHT = 40, 60
FLOORS = (110, 220)


def middle(frame):
    return 40 + STEP * frame


@pytest.fixture
def walk(framelane, tmp_path, device):
    """Runs `steps` on two people who walk right, as far as the first pixel is bright."""
    (tmp_path / "in").mkdir()
    for frame in range(FRAMES):
        picture = Image.new("RGB", (SIDE, SIDE), (GREY,) * 3)
        picture.putpixel((0, 0), (GREY + STEP * frame,) * 3)
        picture.save(tmp_path / f"in/{frame}.png")
    head, pace = np.zeros((2, 1, 5, ANCHORS), np.float32)
    for person, floor in enumerate(FLOORS):
        head[0, :, person] = middle(0) - GREY, floor - HEIGHT / 2, WIDTH, HEIGHT, 0.9 - person / 20
        pace[0, 0, person] = 255
    net = Net()
    brightest = net.op("ReduceMax", net.input("images", [1, 3, SIDE, SIDE]), keepdims=0)
    net.output("output0", net.op("Add", head, net.op("Mul", brightest, pace)), head.shape)
    net.save(tmp_path / "walkers.onnx", {"names": "{0: 'person'}"})

    def run(steps):
        line = f"FileReader path=in ! Detect model=walkers.onnx family=yolov8 ! Track ! {steps}"
        return framelane("run", line, "--device", device, cwd=tmp_path)

    return run


@pytest.fixture
def drawn(walk, tmp_path):
    def run(properties):
        walk(f"Draw {properties} ! FileWriter path=out/{{name}}.ppm")
        return [load(tmp_path / f"out/{frame}.ppm").astype(int) for frame in range(FRAMES)]

    return run


def test_each_track_keeps_a_colour_of_its_own(drawn):
    pictures = drawn("thickness=4")
    (upper,), (lower,) = (
        {tuple(pictures[frame][floor, middle(frame) + 10]) for frame in range(FRAMES)}
        for floor in FLOORS
    )
    assert np.abs(np.subtract(upper, lower)).max() > 100
    assert min(np.abs(np.subtract([upper, lower], GREY)).max(axis=1)) > 100


@pytest.mark.parametrize(("properties", "places"), [("", 32), ("trail=10", 10)])
def test_a_trail_fades_along_the_way_that_was_gone(drawn, properties, places):
    pictures = drawn(f"boxes=false text=none color=white thickness=2 {properties}")
    for frame in (4, FRAMES - 1):
        rows, columns = np.nonzero(changed(pictures[frame])[1:])
        assert np.abs(np.subtract.outer(rows + 1, FLOORS)).min(axis=1).max() <= 3
        assert columns.min() == pytest.approx(middle(max(frame + 1 - places, 0)), abs=3)
        assert columns.max() == pytest.approx(middle(frame), abs=3)
    ink = (pictures[-1][1 : SIDE // 2, :, 0] - GREY).sum(axis=0)
    old, halfway, new = (ink[middle(FRAMES - age) + 2] for age in (places, places // 2, 3))
    assert 0 < 2 * old < halfway < new


def test_a_trail_can_be_switched_off(drawn):
    assert not changed(drawn("boxes=false text=none trail=0")[-1])[1:].any()


@needs_font
@pytest.mark.parametrize(("text", "shown"), [("auto", "#2"), ("full", "#2 person 85%")])
def test_a_caption_starts_with_the_id(drawn, text, shown):
    style = f'text={text} boxes=false trail=0 color={GREY} font="{SANS}" font_size=28'
    assert_reads_as(drawn(style)[2][FLOORS[0] :], shown, 28)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_the_gpu_draws_the_tracks_that_the_cpu_does(walk, tmp_path):
    for side in ("cpu", "cuda"):
        walk(f"Draw device={side} ! FileWriter path={side}.raw")
    assert (tmp_path / "cpu.raw").read_bytes() == (tmp_path / "cuda.raw").read_bytes()


def test_both_formats_give_each_tracks_id_and_detection(walk):
    rows = np.loadtxt(walk("TrackWriter path=- format=mot").stdout.splitlines(), delimiter=",")
    expected = [
        [frame + 1, person + 1, middle(frame) - WIDTH / 2, floor - HEIGHT, WIDTH, HEIGHT]
        + [0.9 - person / 20, -1, -1, person]
        for frame in range(FRAMES)
        for person, floor in enumerate(FLOORS)
    ]
    assert rows[:, 2] == pytest.approx(np.array(expected)[:, 2], abs=STEP)
    assert np.delete(rows, 2, 1) == pytest.approx(np.delete(expected, 2, 1), abs=0.01)
    lines = [json.loads(line) for line in walk("TrackWriter path=-").stdout.splitlines()]
    assert [
        [line["frame"] + 1, track["id"], track["detection"]]
        for line in lines
        for track in line["tracks"]
    ] == rows[:, [0, 1, 9]].tolist()


@pytest.mark.parametrize(
    ("sink", "moved"),
    [
        ("Draw device=cpu ! StatSink", True),
        ("Draw device=cpu trail=0 ! StatSink", False),
        ("TrackWriter path=-", False),
    ],
)
def test_trails_leave_the_gpu_only_to_be_drawn(framelane, tmp_path, sink, moved):
    Image.new("RGB", (SIDE, SIDE)).save(tmp_path / "a.png")
    line = f"FileReader path=a.png ! {detector(tmp_path)} ! Track device=cuda ! {sink}"
    plan = json.loads(framelane("plan", line, "--target", "cuda", "--json", cwd=tmp_path).stdout)
    assert any("trails" in step["reason"] for step in plan["steps"]) == moved


def test_the_example_writes_a_video_and_its_tracks(framelane, tmp_path, device):
    make_clip(tmp_path / "people.mp4", size=f"{SIDE}x{SIDE}", frames=12)
    detector(tmp_path, keypoints=np.full((17, 3), (120, 150, 0.9)), labels=["person"])
    (tmp_path / "model.onnx").rename(tmp_path / "pose.onnx")
    framelane("validate", "--strict", EXAMPLE, cwd=tmp_path)
    framelane("run", EXAMPLE, "--device", device, cwd=tmp_path)
    lines = (tmp_path / "out/track_video/tracks.jsonl").read_text().splitlines()
    assert [[track["id"] for track in json.loads(line)["tracks"]] for line in lines] == [[1]] * 12
    before, after = (
        np.frombuffer(raw_frames(tmp_path / name, "-pix_fmt", "rgb24"), np.uint8)
        .reshape(12, SIDE, SIDE, 3)
        .astype(int)
        for name in ("people.mp4", "out/track_video/annotated.mp4")
    )
    change = np.abs(after - before)[:, 100:200].mean(axis=(1, 3))
    assert (change[:, 200:202].max(axis=1) > 3 * change[:, 220:].mean(axis=1)).all()
