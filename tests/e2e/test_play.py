"""`framelane play` in a real window, driven by its keys and judged by the X server's pixels."""

import contextlib
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rtsp_server import H264, serving
from test_display import HEIGHT, NO_SCREEN, WIDTH, as_ffmpeg_shows, assert_close, rgb
from video_files import ffmpeg, frame_times, make_clip
from windows import SCREEN, Desktop, Player

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/track_video.json"
SIZE = f"{WIDTH}x{HEIGHT}"
CLOSE = "alt+F4"


@pytest.fixture
def play(program, desktop, tmp_path):
    started = []

    def start(*args):
        started.append(Player(program, desktop, tmp_path, *args))
        started[-1].find_window()
        return started[-1]

    yield start
    for player in started:
        player.kill()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("h264.mp4", ["-g", 12]),
        ("h264.ts", ["-g", 12]),
        ("av1.mkv", ["-c:v", "libaom-av1", "-cpu-used", 8, "-usage", "realtime", "-g", 12]),
    ],
)
def test_steps_and_seeks_are_exact(play, tmp_path, name, options):
    clip = make_clip(tmp_path / name, *options, size=SIZE, frames=60, rate=5)
    frames = as_ffmpeg_shows(clip)
    player = play(name, "--paused")
    player.wait_for_picture(frames[0])
    for keys, frame in [
        (["period"] * 3, 3),
        (["Right"], 28),
        (["comma"] * 5, 23),
        (["Up"], 59),
        (["period", "Left"], 34),
        (["Home", "comma", "period"], 1),
    ]:
        player.press(*keys)
        title = f"{clip.stem} - 0:{frame / 5:06.3f} / 0:12 (paused)"
        player.wait_until(lambda title=title: player.title == title)
        player.wait_for_picture(frames[frame])
    player.press("Up", "comma", "space")
    assert player.end() == 0


def test_a_step_back_crosses_a_gap_in_time(play, tmp_path):
    gap = ("-vf", "setpts='PTS+gte(N,3)*4/TB'", "-fps_mode", "vfr")
    clip = make_clip(tmp_path / "gap.mkv", *gap, size=SIZE, frames=6, rate=10)
    frames = as_ffmpeg_shows(clip)
    player = play("gap.mkv", "--paused")
    player.press(*["period"] * 3)
    player.wait_until(lambda: "0:04.300" in player.title)
    player.press("comma")
    player.wait_until(lambda: "0:00.200" in player.title)
    player.wait_for_picture(frames[2])
    player.press("Right", "space")
    assert player.end() == 0


def test_a_truncated_video_can_be_sought_in_and_is_reported_once(play, tmp_path):
    clip = make_clip(tmp_path / "cut.mkv", "-g", 5, size=SIZE, frames=60)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    player = play("cut.mkv", "--paused")
    for _ in range(2):
        player.wait_until(lambda: "0:00.000" in player.title)
        player.press("Up")
        player.wait_until(lambda: "0:00.000" not in player.title)
        player.press("Home")
    player.press("q")
    assert player.end() == 2 and player.log.count("E653") == 1


def test_it_ends_with_the_video_or_holds_its_last_picture(framelane, desktop, play, tmp_path):
    clip = make_clip(tmp_path / "clip.webm", "-c:v", "libvpx-vp9", size=SIZE, frames=10)
    result = framelane("play", clip, "--stats=-", env=desktop.environment)
    counts = json.loads(result.stdout)["steps"][-1]["counts"]
    assert counts["shown"] + counts.get("dropped", 0) == 10 and result.stderr == ""

    frames = as_ffmpeg_shows(clip)
    player = play(clip, "--hold")
    player.wait_for_picture(frames[-1])
    player.press("comma")
    player.wait_for_picture(frames[-2])
    player.press("q")
    assert player.end() == 0


def test_a_gif_plays_as_a_video(framelane, desktop, tmp_path):
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s={SIZE}:r=10", "-frames:v", 3, tmp_path / "a.gif")
    result = framelane("play", tmp_path / "a.gif", "--stats=-", env=desktop.environment)
    counts = json.loads(result.stdout)["steps"][-1]["counts"]
    assert counts["shown"] + counts.get("dropped", 0) == 3


def test_a_tiny_picture_gets_a_window_that_can_be_used(play, tmp_path):
    Image.new("RGB", (2, 1), "red").save(tmp_path / "dot.png")
    play("dot.png").wait_for_picture(np.full((64, 128, 3), (255, 0, 0)), levels=0)


def test_a_photo_stays_through_resizing_full_screen_and_screenshots(play, desktop, tmp_path):
    pixels = np.random.default_rng(3).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a photo!.png")
    (tmp_path / "a photo!-001.png").write_text("mine")
    player = play("a photo!.png")
    player.wait_for_picture(pixels, levels=0)

    desktop.xdotool("windowsize", player.window, WIDTH + 60, HEIGHT)
    widened = np.pad(pixels, ((0, 0), (30, 30), (0, 0)))
    player.wait_for_picture(widened, levels=0)
    player.press("f")
    player.wait_for_picture(np.asarray(Image.fromarray(pixels).resize(SCREEN, Image.BILINEAR)))
    player.press("Escape")
    player.wait_for_picture(widened, levels=0)

    player.press("--delay", 0, *["f"] * 6)
    player.press("space")
    player.wait_until(lambda: "paused" in player.title)
    player.wait_for_picture(widened, levels=0)

    player.press("s", "Left", "Escape")
    assert player.end() == 0 and "W837" in player.log
    assert (tmp_path / "a photo!-001.png").read_text() == "mine"
    assert_close(rgb(tmp_path / "a photo!-002.png"), widened, levels=0)


@pytest.mark.parametrize("ending", ["close", "interrupt", "windowclose", "windowkill"])
def test_ending_early_finishes_the_other_branches(play, desktop, tmp_path, ending):
    make_clip(tmp_path / "clip.mp4", size=SIZE, frames=30)
    player = play("VideoReader path=clip.mp4 loop=0 ! Flip ! VideoWriter path=out.mp4", "--paused")
    player.wait_until(lambda: "0:00.000" in player.title)
    if ending == "close":
        player.press(CLOSE)
    elif ending == "interrupt":
        player.process.send_signal(signal.SIGINT)
    else:
        desktop.xdotool(ending, player.window)
    assert player.end() == 0 and ("W838" in player.log) == ending.startswith("window")
    assert len(frame_times(tmp_path / "out.mp4")) >= player.counts()["shown"] == 1


def test_it_plays_after_the_window_manager_has_died(framelane, desktop, tmp_path):
    clip = make_clip(tmp_path / "clip.mp4", size=SIZE, frames=2)
    with contextlib.closing(Desktop()) as bare:
        bare.manager.kill()
        bare.manager.wait()
        assert framelane("play", clip, env=bare.environment).stderr == ""


def test_the_window_answers_while_its_source_stalls(play, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = os.open(tmp_path / "pipe", os.O_RDWR)
    player = play("pipe")
    player.press("space")
    player.wait_until(lambda: "paused" in player.title)
    player.press(CLOSE)
    assert player.end() == 0
    os.close(writer)


def test_an_rtsp_stream(play, rig, tmp_path):
    clip = make_clip(tmp_path / "clip.mkv", *H264, size=SIZE, frames=600, rate=10)
    frames = as_ffmpeg_shows(clip)[:, ::4, ::4]
    player = play(rig.server(files={"/door": serving(clip)}).url("/door"))

    def position():
        shown = player.picture()[::4, ::4]
        if shown.shape != frames.shape[1:]:
            return -1
        errors = np.abs(frames - shown).max(axis=(1, 2, 3))
        return errors.argmin() if errors.min() <= 3 else -1

    player.wait_until(lambda: position() >= 0)
    first = position()
    player.wait_until(lambda: position() > first)
    player.press("q")
    assert player.end() == 0


def test_the_pose_tracking_example(play, shared, tmp_path):
    video = shared / "data/tracking/video/one-by-one-person-detection.mp4"
    ffmpeg("-ss", 85, "-i", video, "-frames:v", 4, "-crf", 10, tmp_path / "people.mp4")
    model = shared / "data/models/movenet_multipose_heads.onnx"
    player = play(EXAMPLE, f"--set=detect.model={model}", "--hold", "--set=display.width=768")
    written = tmp_path / "out/track_video/annotated.mp4"
    player.wait_until(written.exists)
    annotated, plain = (
        as_ffmpeg_shows(clip, size=(768, 432))[-1] for clip in (written, tmp_path / "people.mp4")
    )
    drawn_on = np.abs(annotated - plain).max(axis=2) > 80
    assert drawn_on.sum() > 100

    def shows_the_figures():
        shown = player.picture()
        return shown.shape == plain.shape and np.abs(shown - annotated)[drawn_on].mean() < 20

    player.wait_until(shows_the_figures)
    player.press("s", "q")
    assert player.end() == 0
    lines = (tmp_path / "out/track_video/tracks.jsonl").read_text().splitlines()
    assert len(lines) == 4 and json.loads(lines[-1])["tracks"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["clip.mp4"], 2, "no display"),
        (["missing.mp4"], 1, "missing.mp4"),
        (["clip.mp4", "clip.mp4"], 3, "one source"),
        (["VideoReader path=clip.mp4 ! Rezise"], 1, "Resize"),
    ],
)
def test_mistakes_are_explained(framelane, no_renderer_reason, tmp_path, words, status, said):
    if no_renderer_reason:
        pytest.skip(no_renderer_reason)
    make_clip(tmp_path / "clip.mp4", frames=1)
    result = framelane("play", *words, cwd=tmp_path, env=NO_SCREEN, check=False)
    assert result.returncode == status and said in result.stderr
