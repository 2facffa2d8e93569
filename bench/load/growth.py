"""Runs each family's usual job, then with ten times the items, and with items ten times as large.

Exits with 1 if time or memory grows faster than the job, and with 2 if a run fails or loses frames.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from jobs import JOBS, Input, Job
from watched import Usage, existing_path, fail, run

FACTOR = 10
# Timings on a shared machine differ by this much, and large frames fall out of the caches.
TIME_ALLOWANCE = 1.3


def measure(job: Job, count: int, size: int, arguments: argparse.Namespace) -> Usage:
    """The run that took the least CPU time."""
    with tempfile.TemporaryDirectory(prefix="framelane-load-") as name:
        folder = Path(name)
        job.make_input(Input(arguments.input, folder, count, size))
        if arguments.model:
            shutil.copyfile(arguments.model, folder / "MODEL")
        runs = []
        for _ in range(arguments.repeats):
            shutil.rmtree(folder / "out", ignore_errors=True)
            runs.append(run(job.pipeline, folder, ["--device", arguments.device]))
    for usage in runs:
        frames = usage.statistics["frames_read"] - usage.statistics["frames_dropped"]
        if job.frames_an_item and frames != count * job.frames_an_item:
            fail(f"{job.name} ran {frames} frames for {count} {job.items}")
    return min(runs, key=lambda usage: usage.cpu_seconds)


def compare(job: Job, what: str, usual: Usage, grown: Usage) -> bool:
    time = grown.cpu_seconds / usual.cpu_seconds
    memory = grown.peak_mib / usual.peak_mib
    holds = time <= FACTOR * TIME_ALLOWANCE and memory <= FACTOR
    print(
        f"| `{job.name}` | {what} "
        f"| {usual.cpu_seconds:.2f} to {grown.cpu_seconds:.1f} s, {time:.1f}× "
        f"| {usual.peak_mib:.0f} to {grown.peak_mib:.0f} MiB, {memory:.1f}× |"
        + ("" if holds else " TOO FAST"),
        flush=True,
    )
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "input", type=existing_path, help="a folder with photo.jpg, page.jpg and street.mp4"
    )
    parser.add_argument("--model", type=existing_path, help="a detector; `detect` needs it")
    parser.add_argument("--job", action="append", choices=[job.name for job in JOBS])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=2, metavar="N")
    arguments = parser.parse_args()

    print("| Job | Input | CPU time | Peak memory |\n|---|---|---|---|")
    holds = True
    for job in JOBS:
        if arguments.job and job.name not in arguments.job:
            continue
        if "MODEL" in job.pipeline and not arguments.model:
            print(f"| `{job.name}` | not run: it needs --model | | |")
            continue
        usual, many = (measure(job, job.count * n, 1, arguments) for n in (1, FACTOR))
        holds &= compare(job, f"{job.count:,} to {job.count * FACTOR:,} {job.items}", usual, many)
        if count := job.count_when_large:
            usual, large = (measure(job, count, n, arguments) for n in (1, FACTOR))
            holds &= compare(job, f"{count:,} {job.items}, {FACTOR}× as large", usual, large)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
