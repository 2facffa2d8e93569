"""`framelane run --control`: live properties and commands."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image
from video_files import ffmpeg, frame_times, make_clip, raw_frames

SOURCE = "TestSignalGenerator width=32 height=18 maxFrames=30"
FRAME_BYTES = 32 * 18 * 3 // 2


@pytest.fixture
def steered(framelane, tmp_path):
    def run(line, script, *options, **keywords):
        (tmp_path / "script").write_text(script)
        return framelane("run", line, "--control", "script", *options, cwd=tmp_path, **keywords)

    return run


def test_a_fused_chain_changes_at_its_frame_and_compiles_nothing(
    framelane, steered, tmp_path, device
):
    Image.new("RGB", (64, 48), (100, 60, 20)).save(tmp_path / "flat.png")
    line = (
        "FileReader path=flat.png repeat=90 ! Resize width=32 ! Blur size=3"
        " ! Adjust contrast=1.5 brightness=4 ! FileWriter path=out.raw"
    )
    steps = json.loads(framelane("plan", line, "--target", device, "--json", cwd=tmp_path).stdout)
    assert ["resize", "blur", "adjust"] in [step["fused"] for step in steps["steps"]]

    def kernels_for(script, cache):
        environment = os.environ | {"FRAMELANE_CACHE_DIR": str(tmp_path / cache)}
        steered(line, script, "--device", device, env=environment)
        return {path.name for path in (tmp_path / cache).rglob("*") if path.is_file()}

    unchanged = kernels_for("", "first")
    assert bool(unchanged) == (device == "cuda")
    script = "at 51 set adjust.brightness=-10\nat 50 set adjust.contrast=2 adjust.brightness=30\n"
    assert kernels_for(script, "second") == unchanged
    frames = np.fromfile(tmp_path / "out.raw", np.uint8).reshape(90, -1, 3)
    gain, bias = np.array([(1.5, 4)] * 50 + [(2, 30)] + [(2, -10)] * 39).T[:, :, None, None]
    assert np.abs(frames - (np.array([100, 60, 20]) * gain + bias)).max() <= 1


def test_a_fifo_steers_a_running_pipeline_and_tears_no_frame(program, tmp_path, device):
    Image.new("L", (128, 128), 100).save(tmp_path / "flat.png")
    os.mkfifo(tmp_path / "fifo")
    line = (
        "FileReader path=flat.png repeat=1000000000 ! Resize width=64 ! Adjust brightness=1"
        " ! FileWriter path=- format=raw"
    )
    command = [program, "run", line, "--control", "fifo", "--device", device]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as run:

        def next_level():
            (level,) = set(run.stdout.read(64 * 64))
            return level

        try:
            level = next_level()
            for brightness in (20, 40, 60):
                (tmp_path / "fifo").write_text(f"oops\nset adjust.brightness={brightness}\n")
                seen = next(now for _ in range(100_000) if (now := next_level()) != level)
                assert seen == 100 + brightness
                level = seen
            (tmp_path / "fifo").write_text("stop\n")
            assert set(run.stdout.read()) <= {160}
            assert run.wait(60) == 0
            assert run.stderr.read().count(b"E918") == 3
        finally:
            run.kill()


def test_a_valve_takes_commands(framelane, steered, tmp_path):
    framelane("run", f"{SOURCE} ! FileWriter path=all.raw", cwd=tmp_path)
    script = """
        at 2 send valve allow
        at 8 send valve allow frames=1
        at 12 send valve open
        at 14 send valve close
        at 16 set valve.noOfFramesToCapture=-1
        at 18 set valve.noOfFramesToCapture=2
        at 20 send valve allow
        at 24 send valve open
        at 26 stop"""
    result = steered(f"{SOURCE} ! Valve noOfFramesToCapture=3 ! FileWriter path=out.raw", script)
    assert "warning" not in result.stderr
    every = np.fromfile(tmp_path / "all.raw", np.uint8).reshape(-1, FRAME_BYTES)
    passed = [2, 3, 4, 8, 12, 13, 16, 17, 20, 21, 24, 25]
    assert (tmp_path / "out.raw").read_bytes() == every[passed].tobytes()


def test_a_valve_opens_on_packets_at_a_key_frame(steered, tmp_path):
    clip = make_clip(tmp_path / "in.mp4", "-g", "10", "-bf", "0", "-sc_threshold", "0", sound=True)
    steered("VideoReader path=in.mp4 ! Valve ! VideoWriter path=out.mp4", "at 4 send valve allow")
    size = len(raw_frames(clip)) // 30
    assert raw_frames(tmp_path / "out.mp4") == raw_frames(clip)[10 * size : 20 * size]
    ffmpeg("-xerror", "-i", tmp_path / "out.mp4", "-f", "null", "-")


def test_history_is_exported_on_command(steered, tmp_path):
    clip = make_clip(tmp_path / "in.mp4", "-g", "1", rate=10)
    line = "VideoReader path=in.mp4 ! MultimediaQueueXform id=q ! VideoWriter path=out/{name}.mp4"
    script = (
        "at 10 send q export start=-0.5 end=+0.3\nat 25 send q export start=2\nat 28 send q stop"
    )
    steered(line, script)
    size = len(raw_frames(clip)) // 30
    assert raw_frames(tmp_path / "out/in-1.mp4") == raw_frames(clip)[5 * size : 13 * size]
    assert len(frame_times(tmp_path / "out/in-2.mp4")) == 8


def test_bad_lines_are_named_and_the_run_goes_on(steered):
    lines = {
        "sett adjust.hue=1": "E918",
        "set adjust.hue": "E918",
        "set adjust.hue=1 valve.noOfFramesToCapture=1": "E918",
        "at -1 stop": "E918",
        "at 99999999999999999999 stop": "E918",
        "send valve": "E918",
        "send valve allow 3": "E918",
        "stop; stop": "E918",
        "x" * 70_000: "E918",
        "set adjust.hue='1": "E020",
        "set adjst.hue=1": "E300",
        "set blur.size=3": "E200",
        "set adjust.hue=red": "E201",
        "set adjust.hue=999": "E202",
    }
    later = ["send valve allow frames=x", "send valve allow n=1", "send valve shut", "at 31 stop"]
    script = "\r\n".join(["\ufeff# A comment", *lines, "", *later, "send valve open"])
    line = f"{SOURCE} ! Blur ! Adjust ! Valve ! StatSink"
    result = steered(line, script, "--stats", "-")
    for number, code in enumerate(lines.values(), 2):
        assert f"script:{number}: error {code}" in result.stderr
    assert result.stderr.count(": error ") == len(lines)
    stats = json.loads(result.stdout)
    assert [issue["code"] for issue in stats["issues"]] == ["W915", "W915", "W900", "W917"]
    assert stats["steps"][-1]["frames_in"] == 30


def test_standard_input_stops_an_endless_run(framelane):
    result = framelane(
        "run", "NullSource ! StatSink", "--control", "-", "--stats", "-", input="stop"
    )
    assert json.loads(result.stdout)["stopped"]


def test_a_flood_of_lines_leaves_the_frames_their_turn(program):
    with subprocess.Popen(["yes", "set adjust.hue=3"], stdout=subprocess.PIPE) as flood:
        line = "TestSignalGenerator maxFrames=200 ! Adjust ! StatSink"
        command = [program, "run", line, "--control", "-"]
        subprocess.run(command, stdin=flood.stdout, check=True, timeout=120)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (SOURCE, ["--control", "missing"]),
        (SOURCE, ["--control", "."]),
        (SOURCE, ["--control", "script", "--stats", "script"]),
        ("FileReader path=-", ["--control", "-"]),
    ],
)
def test_a_control_file_that_cannot_serve_is_a_usage_error(framelane, tmp_path, line, options):
    (tmp_path / "script").write_text("stop")
    result = framelane("run", f"{line} ! StatSink", *options, cwd=tmp_path, check=False)
    assert result.returncode == 3
    assert (tmp_path / "script").read_text() == "stop"
