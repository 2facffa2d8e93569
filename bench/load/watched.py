"""Runs of the program, and what the system says they use.

Only the standard library is imported: a child's peak memory starts at its parent's.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

PROGRAM = Path(
    os.environ.get("FRAMELANE_BIN") or Path(__file__).resolve().parents[2] / "build/bin/framelane"
).resolve()


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    statistics: dict[str, Any]


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no '{text}'")
    return Path(text).resolve()


class Run:
    """`framelane run`, started in `folder`. It is killed if its `with` block is left early."""

    def __init__(self, pipeline: str, folder: Path, options: Sequence[str] = ()) -> None:
        self._pipeline = pipeline
        self._statistics = folder / "statistics.json"
        self._start = time.perf_counter()
        self.process = subprocess.Popen(
            [PROGRAM, "run", pipeline, "-q", "--stats", self._statistics, *options], cwd=folder
        )

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def has_ended(self) -> bool:
        return (
            os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        )

    def finish(self) -> Usage:
        """Waits for it. Exits with 2 if it failed."""
        _, status, used = os.wait4(self.process.pid, 0)
        seconds = time.perf_counter() - self._start
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.process.returncode != 0:
            fail(f"status {self.process.returncode} from: {self._pipeline[:300]}")
        return Usage(
            seconds,
            used.ru_utime + used.ru_stime,
            used.ru_maxrss / 1024,
            json.loads(self._statistics.read_text(encoding="utf-8")),
        )


def run(pipeline: str, folder: Path, options: Sequence[str] = ()) -> Usage:
    with Run(pipeline, folder, options) as started:
        return started.finish()
