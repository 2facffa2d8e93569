"""Loops a clip through detection, tracking and recording, and watches what the process holds.

Exits with 1 if its memory, descriptors or threads grow, and with 2 if it fails, stalls or loses
frames.
"""

import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from watched import Run, Usage, existing_path, fail

PIPELINE = (
    "VideoReader path=clip loop=endless ! Detect model=model ! Track id=track ! Draw ! "
    "Mp4WriterSink id=recorder baseFolder=tree segment=5 ; "
    "@track ! TrackWriter path=tracks.jsonl ; "
    "ArchiveSpaceManager pathToWatch=tree interval=5 "
    "upperWaterMark=40000000 lowerWaterMark=20000000"
)
MEAN_PAUSE_SECONDS = 0.1
STALL_SECONDS = 60
PARTS = 5
MEMORY_ALLOWANCE = 1.03


class Held(NamedTuple):
    mib: float
    descriptors: float
    threads: float


def held_by(pid: int) -> Held:
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text(encoding="ascii").split()[1])
    return Held(
        pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
        len(os.listdir(process / "fd")),
        len(os.listdir(process / "task")),
    )


class Progress:
    """Fails if no recording comes or goes for long, since a stalled run would look flat."""

    def __init__(self, tree: Path) -> None:
        self._tree = tree
        self._listing = list(os.walk(tree))
        self._listed_at = time.monotonic()

    def check(self) -> None:
        if time.monotonic() - self._listed_at < STALL_SECONDS:
            return
        listing = list(os.walk(self._tree))
        if listing == self._listing:
            fail(f"the run has stalled: no new recording in {STALL_SECONDS} s")
        self._listing, self._listed_at = listing, time.monotonic()


def watch(run: Run, seconds: float, progress: Progress) -> list[Held]:
    """At random moments, since a steady beat could fall in step with the turns of the clip."""
    samples: list[Held] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(samples) < PARTS:
        time.sleep(random.uniform(0, 2 * MEAN_PAUSE_SECONDS))
        if run.has_ended():
            run.finish()
            fail("the run ended by itself")
        progress.check()
        samples.append(held_by(run.process.pid))
    return samples


def medians_of_parts(samples: list[Held]) -> list[Held]:
    size = len(samples) // PARTS
    parts = (samples[part * size : (part + 1) * size] for part in range(PARTS))
    return [Held(*map(statistics.median, zip(*part, strict=True))) for part in parts]


def what_grew(parts: list[Held]) -> list[str]:
    """From the second part to the last. Pools and queues fill during the first."""
    warm, last = parts[1], parts[-1]
    limits = warm._replace(mib=warm.mib * MEMORY_ALLOWANCE)
    return [
        name for name, now, limit in zip(Held._fields, last, limits, strict=True) if now > limit
    ]


def check_results(folder: Path, usage: Usage) -> None:
    frames = usage.statistics["frames_read"]
    [recorder] = (step for step in usage.statistics["steps"] if step["id"] == "recorder")
    with (folder / "tracks.jsonl").open("rb") as file:
        lines = sum(1 for _ in file)
    if not 0 < frames == lines == recorder["frames_in"]:
        fail(f"of {frames} frames, {lines} were tracked and {recorder['frames_in']} recorded")
    recordings = sorted((folder / "tree").rglob("*.mp4"))
    if not recordings:
        fail("there is no recording")
    for recording in recordings:
        decoding = ["ffmpeg", "-v", "error", "-xerror", "-i", str(recording), "-f", "null", "-"]
        if subprocess.run(decoding, stdin=subprocess.DEVNULL).returncode != 0:
            fail(f"FFmpeg cannot decode {recording.name}")
    deleted = sum(step["counts"].get("deleted_files", 0) for step in usage.statistics["steps"])
    print(f"{frames:,} frames; {deleted} recordings were deleted, and {len(recordings)} play")


def print_what_is_kept(usage: Usage) -> None:
    """What a run makes on demand and then keeps, and so may explain growth."""
    counts = usage.statistics
    pools = ", ".join(
        f"{name} {pool['reserved_bytes'] / 2**20:.0f} MiB in {pool['allocations']}"
        for name, pool in counts["memory"].items()
    )
    captures = counts["totals"]["graph_captures"]
    print(f"{counts['streams']} CUDA streams, {captures} graphs captured; slabs: {pools}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=existing_path)
    parser.add_argument("model", type=existing_path, help="a detector")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, help="by default, one a core")
    arguments = parser.parse_args()
    options = ["--device", arguments.device]
    if arguments.threads:
        options += ["--threads", str(arguments.threads)]

    with tempfile.TemporaryDirectory(prefix="framelane-soak-") as name:
        folder = Path(name)
        shutil.copyfile(arguments.clip, folder / "clip")
        shutil.copyfile(arguments.model, folder / "model")
        (folder / "tree").mkdir()
        with Run(PIPELINE, folder, options) as run:
            samples = watch(run, arguments.minutes * 60, Progress(folder / "tree"))
            run.process.send_signal(signal.SIGINT)
            usage = run.finish()
        check_results(folder, usage)
    print_what_is_kept(usage)

    parts = medians_of_parts(samples)
    print("| Until minute | Memory | Descriptors | Threads |\n|---|---|---|---|")
    for number, held in enumerate(parts, 1):
        minute = arguments.minutes * number / PARTS
        print(f"| {minute:g} | {held.mib:.1f} MiB | {held.descriptors:g} | {held.threads:g} |")
    if grew := what_grew(parts):
        print(f"GREW: {', '.join(grew)}")
    return 1 if grew else 0


if __name__ == "__main__":
    sys.exit(main())
