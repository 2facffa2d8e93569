"""A plan as SVG, from top to bottom. It needs no Graphviz."""

import re
from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from xml.sax.saxutils import escape

from ._plan import Plan, PlanEdge, PlanStep

_BOX_WIDTH, _BOX_HEIGHT = 250, 42
_COLUMN, _ROW = 280, 76
_MARGIN = 12
_LONGEST_LABEL = 34
_INK = "#1f2933"
_FILLS = {"cpu": "#e3ecf7", "cuda": "#d9f2d0"}
_LINES = {"HOST": "#52606d", "CUDA_DEVICE": "#2f8132"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# A step's id, or an edge's number and a row that it passes through.
_Slot = str | tuple[int, int]
_Point = tuple[float, float]


def _text(text: str, longest: int | None = None) -> str:
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return escape(_NOT_IN_XML.sub("?", text))


def _rows_of(plan: Plan) -> dict[_Slot, int]:
    producers = defaultdict(list)
    for edge in plan.edges:
        producers[edge.consumer].append(edge.producer)
    rows: dict[_Slot, int] = {}
    for step in plan.steps:
        rows[step.id] = max((rows[producer] + 1 for producer in producers[step.id]), default=0)
    return rows


def _lay_out(plan: Plan) -> tuple[dict[_Slot, _Point], list[list[_Slot]]]:
    """The middle of each slot's top, and each edge's slots. A long edge has a lane of its own."""
    rows = _rows_of(plan)
    routes: list[list[_Slot]] = []
    above = defaultdict(list)
    for number, edge in enumerate(plan.edges):
        lane = [(number, row) for row in range(rows[edge.producer] + 1, rows[edge.consumer])]
        rows.update((slot, slot[1]) for slot in lane)
        routes.append([edge.producer, *lane, edge.consumer])
        for start, end in pairwise(routes[-1]):
            above[end].append(start)
    by_row = defaultdict(list)
    for slot, row in rows.items():
        by_row[row].append(slot)
    points: dict[_Slot, _Point] = {}
    for row, slots in sorted(by_row.items()):
        free = _MARGIN + _BOX_WIDTH / 2
        wishes = {slot: fmean([points[start][0] for start in above[slot]] or [0]) for slot in slots}
        for slot in sorted(slots, key=wishes.__getitem__):
            points[slot] = (max(free, wishes[slot]), _MARGIN + row * _ROW)
            free = points[slot][0] + _COLUMN
    return points, routes


def _box(step: PlanStep, x: float, y: float) -> str:
    left = x - _BOX_WIDTH / 2
    dashes = ' stroke-dasharray="4 3"' * step.inserted
    detail = " + ".join(step.fused) if step.fused else step.id
    return (
        f"<g><title>{_text(f'{step.id}: {step.reason}')}</title>"
        f'<rect x="{left}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="6" '
        f'fill="{_FILLS[step.device]}" stroke="{_INK}"{dashes}/>'
        f'<text x="{left + 10}" y="{y + 18}" font-weight="bold">'
        f"{_text(step.type, _LONGEST_LABEL - 10)}</text>"
        f'<text x="{left + _BOX_WIDTH - 10}" y="{y + 18}" text-anchor="end">{step.device}</text>'
        f'<text x="{left + 10}" y="{y + 34}" font-size="11">{_text(detail, _LONGEST_LABEL)}</text>'
        "</g>"
    )


def _arrow(edge: PlanEdge, points: list[_Point]) -> str:
    colour = _LINES.get(edge.memory, _LINES["HOST"])
    path = ""
    for (x, y), (next_x, next_y) in pairwise(points):
        bend = (y + _BOX_HEIGHT + next_y) / 2
        path += f"{'L' if path else 'M'}{x} {y + _BOX_HEIGHT}"
        path += f"C{x} {bend} {next_x} {bend} {next_x} {next_y}"
    x, y = points[-1]
    kinds = "/".join(edge.kinds) if len(edge.kinds) <= 2 else "any"
    # The label goes beside the end that the edge has to itself.
    label_x, label_y = points[1] if len(points) > 2 or points[0][0] <= x else points[0]
    label_y += _BOX_HEIGHT + 12 if (label_x, label_y) == points[0] else -6
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
        f'<path d="M{x} {y}l-4 -7h8z" fill="{colour}"/>'
        f'<text x="{label_x + 9}" y="{label_y}" font-size="10" fill="{colour}">'
        f"{kinds}, {edge.memory}</text>"
    )


def draw(plan: Plan) -> str:
    points, routes = _lay_out(plan)
    width = max((x for x, _ in points.values()), default=0) + _BOX_WIDTH / 2 + _MARGIN + 20
    height = max((y for _, y in points.values()), default=0) + _BOX_HEIGHT + _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="{_INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for edge, route in zip(plan.edges, routes, strict=True):
        parts.append(_arrow(edge, [points[slot] for slot in route]))
    parts += [_box(step, *points[step.id]) for step in plan.steps]
    return "\n".join([*parts, "</svg>"])
