"""Diagnostics, and the exceptions that carry them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from ._report import Report

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Diagnostic:
    """One finding. `path` is a place in the pipeline, or a frame's source."""

    code: str
    message: str
    fix: str = ""
    severity: str = "error"
    path: str = ""
    file: str = ""
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return _native.diagnostic_text(self) if self.code else self.message


class Error(Exception):
    """A mistake in a pipeline, its input or its surroundings."""

    def __init__(self, diagnostic: Diagnostic, *more: Diagnostic) -> None:
        super().__init__(diagnostic, *more)
        self.diagnostic = diagnostic
        self.diagnostics = (diagnostic, *more)

    @property
    def code(self) -> str:
        return self.diagnostic.code

    def __str__(self) -> str:
        lines = [str(diagnostic) for diagnostic in self.diagnostics[:_MOST_SHOWN]]
        if len(self.diagnostics) > _MOST_SHOWN:
            lines.append(f"and {len(self.diagnostics) - _MOST_SHOWN} more")
        return "\n".join(lines)


class PipelineError(Error):
    """The pipeline cannot be planned. Nothing has run."""


class RunError(Error):
    """Frames failed, or an error ended the run early."""

    def __init__(self, report: Report) -> None:
        errors = [found for found in report.diagnostics if found.severity == "error"]
        super().__init__(*errors or [Diagnostic("E919", "the run failed")])
        self.report = report

    def __str__(self) -> str:
        failed = f"{self.report.frames_failed} of {self.report.frames_read} frames failed"
        return f"{'the run was aborted' if self.report.aborted else failed}\n{super().__str__()}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)
