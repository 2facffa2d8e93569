"""Drives framelane-y4m.exe and looks at the screen. Run it in scripts/with-wine."""

import contextlib
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

PLAYER = Path(__file__).resolve().parents[2] / "build-windows/bin/framelane-y4m.exe"
PATIENCE = 60
LUMA_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# Where the first chroma sample lies, in pixels from the picture's top left corner.
CENTRE, LEFT, TOP_LEFT = (1, 1), (0.5, 1), (0.5, 0.5)


def noise(width, height, seed=0):
    """Y, Cb and Cr planes, in which a wrong position, range or matrix shows everywhere."""
    random = np.random.default_rng(seed)
    chroma = ((height + 1) // 2, (width + 1) // 2)
    return [
        random.integers(70, 180, shape, np.uint8) for shape in ((height, width), chroma, chroma)
    ]


def y4m(frames, tags="", frame_line=b"FRAME\n"):
    height, width = frames[0][0].shape
    body = (frame_line + b"".join(plane.tobytes() for plane in frame) for frame in frames)
    return f"YUV4MPEG2 W{width} H{height} {tags}".strip().encode() + b"\n" + b"".join(body)


def interpolate(plane, columns, rows):
    across = np.array([np.interp(columns, range(len(row)), row) for row in plane])
    return np.array([np.interp(rows, range(len(column)), column) for column in across.T]).T


def picture(frame, size, chroma=CENTRE, full_range=False, matrix="bt601"):
    """The frame in RGB, stretched to `size`."""
    height, width = frame[0].shape
    x = (np.arange(size[0]) + 0.5) * width / size[0]
    y = (np.arange(size[1]) + 0.5) * height / size[1]
    luma = interpolate(frame[0], x - 0.5, y - 0.5)
    cb, cr = (interpolate(p, (x - chroma[0]) / 2, (y - chroma[1]) / 2) - 128 for p in frame[1:])
    if not full_range:
        luma, cb, cr = (luma - 16) * 255 / 219, cb * 255 / 224, cr * 255 / 224
    kr, kb = LUMA_WEIGHTS[matrix]
    red, blue = luma + 2 * (1 - kr) * cr, luma + 2 * (1 - kb) * cb
    green = (luma - kr * red - kb * blue) / (1 - kr - kb)
    return np.dstack([red, green, blue]).clip(0, 255).round()


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE).stdout


def eventually(observe, accept=bool):
    deadline = time.monotonic() + PATIENCE
    while not accept(seen := observe()):
        assert time.monotonic() < deadline, f"it stayed at {seen!r}"
        time.sleep(0.02)
    return seen


class Window:
    def __init__(self, process):
        self.process = process
        self.id = eventually(self.find)
        xdotool("windowfocus", "--sync", self.id)

    def find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return xdotool("search", "--onlyvisible", "--limit", 1, "--name", r"\.y4m").strip()

    def title(self):
        return xdotool("getwindowname", self.id).strip()

    def pixels(self):
        geometry = xdotool("getwindowgeometry", "--shell", self.id)
        box = {key: int(value) for key, value in re.findall(r"(\w+)=(-?\d+)", geometry)}
        corners = (box["X"], box["Y"], box["X"] + box["WIDTH"], box["Y"] + box["HEIGHT"])
        return np.asarray(ImageGrab.grab(corners).convert("RGB"), float)

    def error_from(self, expected):
        pixels = self.pixels()
        return np.abs(pixels - expected).max() if pixels.shape == expected.shape else pixels.shape

    def expect(self, expected):
        eventually(lambda: self.error_from(expected), lambda error: error in (0, 1, 2))

    def press(self, key):
        xdotool("key", key)

    def finish(self):
        errors = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == 0, errors
        return counts(errors)


def counts(errors):
    return tuple(map(int, re.search(r"Frames: (\d+) shown, (\d+) dropped", errors).groups()))


@pytest.fixture
def play(tmp_path):
    """Starts the player on a file with these bytes, and gives its window."""
    with contextlib.ExitStack() as stack:

        def start(data, *options, name="clip.y4m"):
            (tmp_path / name).write_bytes(data)
            command = ["wine", PLAYER, *options, name]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, encoding="utf-8")
            )
            stack.callback(process.kill)
            return Window(process)

        yield start


@pytest.fixture
def run(tmp_path):
    """Runs the player to its end, with `data` in clip.y4m."""

    def to_end(*arguments, data=b""):
        (tmp_path / "clip.y4m").write_bytes(data)
        command = ["wine", PLAYER, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=PATIENCE
        )

    return to_end


@pytest.mark.parametrize(
    ("tags", "options", "colour"),
    [
        ("", [], {}),
        ("F0:0 A0:0 C420", [], {}),
        ("Ip C420jpeg XYSCSS=420JPEG XCOLORRANGE=FULL", [], {"full_range": True}),
        ("C420mpeg2 XCOLORRANGE=LIMITED", [], {"chroma": LEFT}),
        ("It C420paldv", ["--matrix", "bt2020"], {"chroma": TOP_LEFT, "matrix": "bt2020"}),
    ],
)
def test_follows_the_header(play, tags, options, colour):
    frame = noise(201, 121)
    play(y4m([frame], tags), "--paused", *options).expect(picture(frame, (201, 121), **colour))


def test_takes_high_definition_as_bt709_and_fits_it_to_the_screen(play):
    frame = [plane.repeat(40, 0).repeat(40, 1) for plane in noise(32, 4)]
    window = play(y4m([frame]), "--paused")
    assert window.pixels().shape[1] < 800
    xdotool("windowsize", window.id, 640, 80)
    window.expect(picture(frame, (640, 80), matrix="bt709"))


def test_keeps_the_aspect_when_it_is_resized(play):
    frame = noise(100, 100)
    window = play(y4m([frame], "A2:1"), "--paused")
    window.expect(picture(frame, (200, 100)))
    xdotool("windowsize", window.id, 400, 300)
    window.expect(np.pad(picture(frame, (400, 200)), [(50, 50), (0, 0), (0, 0)]))
    xdotool("windowsize", window.id, 180, 70)
    window.expect(np.pad(picture(frame, (140, 70)), [(0, 0), (20, 20), (0, 0)]))


def test_steps_through_a_file_with_a_unicode_name_and_plays_to_its_end(play):
    frames = [noise(160, 90, seed) for seed in range(5)]
    name = "видео 動画 🎬.y4m"
    window = play(y4m(frames, "F50:1", b"FRAME Xnote=1\n"), "--paused", name=name)
    window.expect(picture(frames[0], (160, 90)))
    for index in (1, 2):
        window.press("period")
        window.expect(picture(frames[index], (160, 90)))
    eventually(window.title, f"{name} (paused at frame 3)".__eq__)
    window.press("space")
    assert sum(window.finish()) == 5


def test_loops_pauses_and_quits(play):
    frames = [noise(160, 90, seed) for seed in range(3)]
    pictures = [picture(frame, (160, 90)) for frame in frames]
    window = play(y4m(frames, "F10:1"), "--loop")
    for index in (2, 0, 2):
        window.expect(pictures[index])
    window.press("space")
    number = eventually(lambda: re.search(r"paused at frame (\d)", window.title()))[1]
    window.expect(pictures[int(number) - 1])
    for _ in range(5):
        time.sleep(0.07)
        assert window.error_from(pictures[int(number) - 1]) <= 2
    window.press("Escape")
    assert window.finish()[0] >= 4


def test_holds_a_frame_until_the_next_is_due_and_can_be_closed(play):
    frames = [noise(160, 90, seed) for seed in range(2)]
    window = play(y4m(frames, "F1:3600"))
    window.expect(picture(frames[0], (160, 90)))
    time.sleep(0.3)
    window.press("alt+F4")
    assert window.finish() == (1, 0)


def test_drops_late_frames_but_not_the_last(run):
    result = run("clip.y4m", data=y4m([noise(16, 16)] * 20, "F1000000000:1"))
    shown, dropped = counts(result.stderr)
    assert result.returncode == 0
    assert shown >= 2 and dropped > 0 and shown + dropped == 20


GOOD = y4m([noise(4, 4)] * 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a Y4M file"),
        (b"\0\0\0 ftypisom", "not a Y4M file"),
        (b"YUV4MPEG2 W4 H", "header is cut short"),
        pytest.param(b"YUV4MPEG2 " + b"X" * 5000 + b"\n", "over 4096 bytes", id="long"),
        (b"YUV4MPEG2 W4\nFRAME\n", "the height (H)"),
        (b"YUV4MPEG2 W4 H4\n", "no frame"),
        (b"YUV4MPEG2 W0 H4\n", "'W0'; expected 1 to 16384"),
        (b"YUV4MPEG2 W4 H16385\n", "'H16385'; expected 1 to 16384"),
        (b"YUV4MPEG2 W4\x1b H4\n", "'W4?'"),
        (b"YUV4MPEG2 W4 H4 F25:0\n", "'F25:0'; expected two whole numbers"),
        (b"YUV4MPEG2 W4 H4 A1\n", "'A1'; expected two whole numbers"),
        (b"YUV4MPEG2 W4 H4 C420p10\n", "'C420p10'; expected 8-bit 4:2:0"),
        (b"YUV4MPEG2 W4 H4 XCOLORRANGE=PC\n", "expected FULL or LIMITED"),
        pytest.param(GOOD.replace(b"H4", b"H4 A999:1"), "pixel aspect is 999", id="aspect"),
        pytest.param(GOOD[:-1], "frame 2 is cut short: it has 23 of 24 bytes", id="samples"),
        pytest.param(GOOD + b"FRA", "frame 3 is cut short in its FRAME line", id="line"),
        pytest.param(GOOD.replace(b"H4", b"H2"), "frame 2 does not begin with", id="size"),
    ],
)
def test_says_what_is_wrong_with_a_file(run, data, message):
    result = run("clip.y4m", data=data)
    assert result.returncode == 2
    assert "error: clip.y4m: " in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    ("variable", "message"),
    [("DISPLAY", "is there a display?"), ("VK_ICD_FILENAMES", "no graphics adapter has Direct3D")],
)
def test_says_what_the_machine_lacks(run, monkeypatch, variable, message):
    monkeypatch.setenv(variable, "" if variable == "DISPLAY" else "missing.json")
    result = run("clip.y4m", data=GOOD)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["нет.y4m"], 2, "нет.y4m: it cannot be opened: No such file"),
        (["."], 2, "this is a folder"),
        ([], 3, "no file is named"),
        (["a", "b"], 3, "only one file"),
        (["--fast", "a"], 3, "there is no option --fast"),
        (["a", "--matrix"], 3, "expected bt601, bt709 or bt2020"),
        (["--help"], 0, "usage: "),
    ],
)
def test_command_line(run, arguments, status, message):
    result = run(*arguments)
    assert result.returncode == status
    assert message in (result.stderr if status else result.stdout)
