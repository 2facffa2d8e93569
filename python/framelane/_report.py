"""The statistics of a run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from ._errors import Diagnostic


@dataclass(frozen=True)
class StepReport:
    id: str
    type: str
    device: str
    frames_in: int
    frames_out: int
    failed: int
    dropped: int
    seconds: float
    """In the step's code on the host, summed over threads."""
    counts: dict[str, int]
    """The step's own totals, such as `passed_over`."""
    queue: dict[str, int]
    """What waits for it: `frames`, `bytes`, `peak_frames` and `capacity`."""
    latency: dict[str, Any] | None
    """From taking a frame to sending it on: `frames`, `mean_seconds`, `max_seconds`, `buckets`."""
    end_to_end: dict[str, Any] | None
    """The same for a sink, from the source."""


class Report:
    """What a run has done. It prints as a table."""

    def __init__(self, json_text: str, table: str, diagnostics: Sequence[Diagnostic]) -> None:
        self._json = json_text
        self._table = table
        content = self.to_dict()
        self.frames_read: int = content["frames_read"]
        self.frames_failed: int = content["frames_failed"]
        self.frames_dropped: int = content["frames_dropped"]
        self.stopped: bool = content["stopped"]
        self.aborted: bool = content["aborted"]
        self.seconds: float = content["seconds"]
        self.totals: dict[str, int] = content["totals"]
        """Copies, launches and waits, such as `raw_downloads`."""
        self.steps = {
            step["id"]: StepReport(*(step[field.name] for field in fields(StepReport)))
            for step in content["steps"]
        }
        self.diagnostics = tuple(diagnostics)
        """The first thousand errors and warnings."""

    @property
    def succeeded(self) -> bool:
        return self.frames_failed == 0 and not self.aborted

    def to_dict(self) -> dict[str, Any]:
        """All that a `--stats` file has."""
        content: dict[str, Any] = json.loads(self._json)
        return content

    def __str__(self) -> str:
        return self._table.rstrip()

    def __repr__(self) -> str:
        return (
            f"<Report: {self.frames_read} read, {self.frames_failed} failed, {self.seconds:.2f} s>"
        )
