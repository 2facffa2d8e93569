"""Making and reading videos, with FFmpeg's programs as the oracles."""

import json
import shutil
import subprocess

import pytest


def run_tool(program, *args, env=None):
    """What the program wrote to standard output."""
    if shutil.which(program) is None:
        pytest.skip(f"{program} is missing")
    command = [program, "-v", "error", *map(str, args)]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300, check=False, env=env
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def ffmpeg(*args):
    return run_tool("ffmpeg", "-y", *args)


def ffprobe(path, *args):
    return json.loads(run_tool("ffprobe", "-of", "json", *args, f"file:{path}"))


def make_clip(path, *options, size="160x120", frames=30, rate=30, sound=False):
    """A moving test picture, by default H.264 with B-frames. `options` are for the output."""
    inputs = ["-f", "lavfi", "-i", f"testsrc=size={size}:rate={rate}:duration={frames / rate}"]
    if sound:
        inputs += ["-f", "lavfi", "-i", f"sine=duration={frames / rate}"]
    ffmpeg(*inputs, "-pix_fmt", "yuv420p", *options, f"file:{path}")
    return path


def raw_frames(path, *options, autorotate=False):
    """Every shown picture, packed, in the layout that it has unless `options` name another."""
    rotation = [] if autorotate else ["-noautorotate"]
    output = ["-map", "0:v:0", "-fps_mode", "passthrough", "-autoscale", "0", *options]
    return ffmpeg(*rotation, "-i", f"file:{path}", *output, "-f", "rawvideo", "-")


def frame_times(path):
    """Of every shown picture, in seconds."""
    entries = ["-select_streams", "v:0", "-show_entries", "frame=best_effort_timestamp_time"]
    return [float(f["best_effort_timestamp_time"]) for f in ffprobe(path, *entries)["frames"]]


def streams(path):
    return ffprobe(path, "-show_streams")["streams"]
