"""Runs programs with the stand-in drivers of tests/modules/video/fake_devices preloaded."""

import contextlib
import json
import os
import random
import subprocess
import time
from dataclasses import dataclass

import pytest
from video_files import run_tool

CAPTURE, CAPTURE_MPLANE, M2M, METADATA, STREAMING = 0x1, 0x1000, 0x8000, 0x800000, 0x4000000
# The numbers of requests, for a camera's `refusals`.
S_FMT, REQBUFS, EXPBUF, STREAMON = 5, 8, 16, 18

WIDTH, HEIGHT = 64, 48
# For each plane: its bytes for a pixel of the picture's width, and its share of the rows.
LAYOUTS = {
    "YUYV": [(2, 1)],
    "UYVY": [(2, 1)],
    "NV12": [(1, 1), (1, 0.5)],
    "NM12": [(1, 1), (1, 0.5)],
    "YU12": [(1, 1), (0.5, 0.5), (0.5, 0.5)],
    "YM12": [(1, 1), (0.5, 0.5), (0.5, 0.5)],
    "422P": [(1, 1), (0.5, 1), (0.5, 1)],
    "RGB3": [(3, 1)],
    "BGR3": [(3, 1)],
    "GREY": [(1, 1)],
    "Y16 ": [(2, 1)],
    "RGGB": [(1, 1)],
}
SEPARATE_PLANES = {"NM12", "YM12"}

# So that a busy machine drops nothing.
PATIENT = "buffer_frames=1000 buffer_seconds=600 timeout=120"
CAMERA = f"WebCamSource id=camera width={WIDTH} height={HEIGHT} {PATIENT}"
TO_STDOUT = "FileWriter path=- format=raw"


def fourcc(letters):
    return int.from_bytes(letters.encode(), "little")


def noise(letters, count, width=WIDTH, height=HEIGHT):
    """Packed pictures, each unlike the others."""
    size = int(sum(across * down for across, down in LAYOUTS[letters]) * width * height)
    generator = random.Random(letters)
    return [generator.randbytes(size) for _ in range(count)]


@dataclass
class Mode:
    """What a camera offers. It sends `frames`, packed pictures or packets, over and over."""

    letters: str
    frames: list
    width: int = WIDTH
    height: int = HEIGHT
    rates: tuple = (30,)
    padding: int = 0  # Pixels after each row.

    def strides(self):
        layout = LAYOUTS.get(self.letters, [(0, 0)])
        return [int((self.width + self.padding) * across) for across, _ in layout]

    def memories(self, frame, filler=b"\xa5"):
        """The frame as a driver lays it out."""
        if self.letters not in LAYOUTS:
            return [frame]
        planes, at = [], 0
        for (across, down), stride in zip(LAYOUTS[self.letters], self.strides(), strict=True):
            row = int(self.width * across)
            end = at + row * int(self.height * down)
            rows = [frame[start : start + row] for start in range(at, end, row)]
            planes.append(b"".join(row.ljust(stride, filler) for row in rows))
            at = end
        return planes if self.letters in SEPARATE_PLANES else [b"".join(planes)]


class Devices:
    """The only camera and DMABUF devices that the programs run through it can see."""

    def __init__(self, program, framelane, folder):
        library = program.parents[1] / "lib/test-devices/libfake-devices.so"
        if not library.is_file():
            pytest.fail(f"{library} is missing: build the tests", pytrace=False)
        self.program = program
        self.framelane = framelane
        self.folder = folder
        folder.mkdir()
        self.environment = os.environ | {
            "LD_PRELOAD": str(library),
            "FAKE_DEVICES": str(folder),
            "FRAMELANE_CLEAN_EXIT": "1",
        }

    def add(self, name, **description):
        """`name` is videoN for an output, system for the DMA heap, or udmabuf.

        Any device takes `open_error` (an errno), and `interrupted` (every other call gets EINTR).
        """
        (self.folder / f"{name}.json").write_text(json.dumps(description))

    def add_camera(self, *modes, number=0, capabilities=CAPTURE | STREAMING, **description):
        """Further keys:

        mishaps            {frame: "lose", "flag", "short", "stall" or "unplug"}
        refusals           {request: errno}
        waits_for_buffers  false makes it lose the frames that find no buffer, as hardware does
        most_buffers, first_sequence, data_offset, has_clock, colorspace, ycbcr_enc, quantization
        """
        described = [self._store(mode, f"{number}-{at}") for at, mode in enumerate(modes)]
        self.add(f"video{number}", modes=described, capabilities=capabilities, **description)

    def _store(self, mode, prefix):
        frames = [mode.memories(frame) for frame in mode.frames or [b""]]
        names = [[f"{prefix}-{i}-{m}" for m in range(len(f))] for i, f in enumerate(frames)]
        for frame, frame_names in zip(frames, names, strict=True):
            for memory, name in zip(frame, frame_names, strict=True):
                (self.folder / name).write_bytes(memory)
        return {
            "name": f"{mode.letters} {mode.width}x{mode.height}",
            "fourcc": fourcc(mode.letters),
            "width": mode.width,
            "height": mode.height,
            "rates": mode.rates,
            "strides": mode.strides(),
            "sizes": [max(map(len, memory)) for memory in zip(*frames, strict=True)],
            "frames": names,
        }

    def log(self, kind):
        """The rest of each line that starts with the word `kind`."""
        path = self.folder / "log"
        lines = path.read_text().splitlines() if path.exists() else []
        return [rest for word, _, rest in (line.partition(" ") for line in lines) if word == kind]

    def written(self):
        return (self.folder / "written").read_bytes()

    def command(self, *args, **options):
        result = self.framelane(*args, env=self.environment, **options)
        assert self.log("misuse") == []
        return result

    def capture(self, pipeline, count, *args, **options):
        """The first pictures that come out of `pipeline`, packed."""
        return self.run(
            f"{pipeline} ! {TO_STDOUT}", "--frames", count, *args, text=False, **options
        ).stdout

    def _run_arguments(self, pipeline, device):
        return ["run", pipeline, "--device", device, "--stats", self.folder / "stats.json"]

    def run(self, pipeline, *args, device="cpu", **options):
        return self.command(*self._run_arguments(pipeline, device), *args, **options)

    @contextlib.contextmanager
    def running(self, pipeline, until_taken):
        """The process, once it has taken that frame from the camera. Nothing reads its output."""
        command = [self.program, *self._run_arguments(pipeline, "cpu"), "--threads", "2"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=self.environment, **pipes) as process:
            try:
                deadline = time.monotonic() + 120
                while str(until_taken) not in self.log("take"):
                    assert process.poll() is None or str(until_taken) in self.log("take")
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                yield process
            finally:
                process.kill()
        assert self.log("misuse") == []

    def ffmpeg(self, *args):
        """FFmpeg's own Video4Linux code, on the same devices."""
        output = run_tool("ffmpeg", *args, env=self.environment)
        assert self.log("misuse") == []
        return output

    def step(self, name):
        """The last run's statistics for one step."""
        steps = json.loads((self.folder / "stats.json").read_text())["steps"]
        return next(step for step in steps if step["id"] == name)
