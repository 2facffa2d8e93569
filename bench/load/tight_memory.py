"""Runs the GPU jobs while this script holds nearly all of the GPU's memory.

Nothing else should be using the GPU. Exits with 1 if a run crashes, hangs, loses frames without a
word or fails without blaming memory, or if it fails with the most memory free.
"""

import argparse
import contextlib
import ctypes
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jobs import JOBS, Input, Job
from watched import PROGRAM, existing_path, fail

GPU_JOBS = ["photos", "scans", "video", "detect", "track", "overlay"]
PATIENCE_SECONDS = 60


class Gpu:
    def __init__(self) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            fail(str(error))
        context = ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            fail(f"{name} gave error {status}")

    @contextlib.contextmanager
    def leaving(self, mib: int) -> Iterator[None]:
        free, total, held = ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_uint64()
        self._call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        size = ctypes.c_size_t(max(free.value - mib * 2**20, 1))
        self._call("cuMemAlloc_v2", ctypes.byref(held), size)
        try:
            yield
        finally:
            self._call("cuMemFree_v2", held)


def outcome(job: Job, folder: Path, device: str, must_succeed: bool) -> tuple[bool, str]:
    """Whether the run behaved, and what it did. The errors of one that did not are printed."""
    statistics = folder / "statistics.json"
    try:
        result = subprocess.run(
            [PROGRAM, "run", job.pipeline, "-q", "--device", device, "--stats", statistics],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False, "hung"
    codes = sorted(set(re.findall(r"\b[EW]\d{3}\b", result.stderr)))
    if result.returncode == 0:
        counts = json.loads(statistics.read_text(encoding="utf-8"))
        frames = counts["frames_read"] - counts["frames_dropped"]
        behaved = frames == job.count * job.frames_an_item
    else:
        behaved = not must_succeed and result.returncode in (1, 2) and "memory" in result.stderr
    if not behaved:
        print(result.stderr[:1000], file=sys.stderr)
    return behaved, " ".join([f"status {result.returncode}", *codes])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "input", type=existing_path, help="a folder with photo.jpg, page.jpg and street.mp4"
    )
    parser.add_argument("model", type=existing_path, help="a detector")
    parser.add_argument(
        "--free", type=int, nargs="+", default=[8192, 2048, 640, 256], metavar="MIB"
    )
    parser.add_argument("--device", choices=["auto", "cuda"], default="cuda")
    arguments = parser.parse_args()

    gpu = Gpu()
    print("| Job | " + " | ".join(f"{mib} MiB free" for mib in arguments.free) + " |")
    print("|---" * (len(arguments.free) + 1) + "|")
    all_behaved = True
    for job in (job for job in JOBS if job.name in GPU_JOBS):
        cells = []
        with tempfile.TemporaryDirectory(prefix="framelane-tight-") as name:
            job.make_input(Input(arguments.input, Path(name), job.count, 1))
            shutil.copyfile(arguments.model, Path(name) / "MODEL")
            for mib in arguments.free:
                is_most = mib == max(arguments.free)
                with gpu.leaving(mib):
                    behaved, text = outcome(job, Path(name), arguments.device, is_most)
                cells.append(text if behaved else f"{text} WRONG")
                all_behaved &= behaved
        print(f"| `{job.name}` | {' | '.join(cells)} |", flush=True)
    return 0 if all_behaved else 1


if __name__ == "__main__":
    sys.exit(main())
