"""What the tests of the recording modules share."""

import ctypes
import functools
import os

from video_files import make_clip, raw_frames

WIDTH, HEIGHT, FRAME_MS = 96, 64, 40
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
H264 = "-c:v libx264 -g 10 -bf 3 -b_strategy 0 -sc_threshold 0"
START = 1767225599600  # 2025-12-31T23:59:59.6Z
UTC = os.environ | {"TZ": "UTC"}


def small_clip(path, options, frames=60, rate=25, sound=False):
    size = f"{WIDTH}x{HEIGHT}"
    return make_clip(path, *options.split(), size=size, frames=frames, rate=rate, sound=sound)


def split(data):
    assert len(data) % FRAME_BYTES == 0
    return [hash(data[at : at + FRAME_BYTES]) for at in range(0, len(data), FRAME_BYTES)]


@functools.cache
def pictures(path):
    """A hash of each picture, as FFmpeg decodes it."""
    return split(raw_frames(path))


def play(framelane, path, settings="", *arguments):
    """A hash of each picture, as Mp4ReaderSource gives it."""
    line = f"Mp4ReaderSource videoPath={path} {settings} ! FileWriter path=- format=raw"
    result = framelane("run", *arguments, line, text=False)
    assert b"W69" not in result.stderr and b"W764" not in result.stderr
    return split(result.stdout)


def obey_permissions():
    """For preexec_fn: makes a program that root starts subject to the files' modes."""
    drop_capability, override, read_and_search = 24, 1, 2
    for capability in (override, read_and_search):
        ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


def recordings(tree):
    return sorted(tree.glob("*/*/*.mp4"), key=lambda file: int(file.stem))
