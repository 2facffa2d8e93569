"""Times whole processes that make one output: one photo, and one page.

Exits with 2 if a run fails.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from jobs import JOBS
from watched import existing_path, fail, run

SAMPLES = {"photos": "photo.jpg", "scans": "page.jpg"}


def time_first_output(pipeline: str, folder: Path, device: str) -> tuple[float, float]:
    """Milliseconds from the start until the output was written, and until the process ended."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    # The file system's clock, which dates the output, is coarser than the process's.
    (folder / "start").touch()
    usage = run(pipeline, folder, ["--device", device])
    outputs = list((folder / "out").glob("*"))
    if len(outputs) != 1:
        fail(f"{len(outputs)} outputs from: {pipeline}")
    written = outputs[0].stat().st_ctime - (folder / "start").stat().st_ctime
    return 1000 * written, 1000 * usage.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=existing_path, help="a folder with photo.jpg and page.jpg")
    parser.add_argument("--device", action="append", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=11, metavar="N")
    arguments = parser.parse_args()

    print("| Input | Device | Output written | Process ended | Output, with no kernel cache |")
    print("|---|---|---|---|---|")
    for job in (job for job in JOBS if job.name in SAMPLES):
        for device in arguments.device or ["auto"]:
            with tempfile.TemporaryDirectory(prefix="framelane-start-") as name:
                folder = Path(name)
                (folder / "in").mkdir()
                shutil.copy(arguments.input / SAMPLES[job.name], folder / "in")
                os.environ["FRAMELANE_CACHE_DIR"] = str(folder / "cache")
                first, *later = (
                    time_first_output(job.pipeline, folder, device)
                    for _ in range(arguments.repeats + 1)
                )
            written, ended = map(statistics.median, zip(*later, strict=True))
            print(
                f"| `{SAMPLES[job.name]}` | {device} | {written:.0f} ms | {ended:.0f} ms "
                f"| {first[0]:.0f} ms |"
            )


if __name__ == "__main__":
    main()
