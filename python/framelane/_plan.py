"""What the planner decided."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._errors import Diagnostic, PipelineError


@dataclass(frozen=True)
class PlanStep:
    id: str
    type: str
    device: str
    inserted: bool
    fused: tuple[str, ...]
    """The modules that it carries out, if they are several."""
    reason: str


@dataclass(frozen=True)
class PlanEdge:
    producer: str
    consumer: str
    kinds: tuple[str, ...]
    memory: str


class Plan:
    """Every step, where it runs and why. It prints as a table, and draws itself in a notebook."""

    def __init__(self, json_text: str, table: str, dot: str, issues: Sequence[Diagnostic]) -> None:
        errors = [issue for issue in issues if issue.severity == "error"]
        if errors:
            raise PipelineError(*errors)
        self._json = json_text
        self._table = table
        self._dot = dot
        content = self.to_dict()
        self.steps = [
            PlanStep(s["id"], s["type"], s["device"], s["inserted"], tuple(s["fused"]), s["reason"])
            for s in content["steps"]
        ]
        """Producers come before their consumers."""
        self.edges = [
            PlanEdge(edge["from"], edge["to"], tuple(edge["kinds"]), edge["memory"])
            for edge in content["edges"]
        ]
        self.issues = tuple(issues)
        """Warnings, and a note for each step that was inserted."""

    def to_dict(self) -> dict[str, Any]:
        """All that `framelane plan --json` gives."""
        content: dict[str, Any] = json.loads(self._json)
        return content

    def to_dot(self) -> str:
        return self._dot

    def to_svg(self) -> str:
        from ._drawing import draw

        return draw(self)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return self._table.rstrip()
