"""Writes the module reference from the program's own `describe --all --json`."""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NOTICE = "`make reference` writes this page from the modules' declarations."
KEY = """\
Each pin gives its kinds of frame and its memory; `HOST or CUDA_DEVICE` follows the module's device.
Properties can narrow a pin. The default column also says what else leaving a property out does:

| Mark | Left out |
|---|---|
| required | Error E205 |
| derived | Worked out from the input or from other properties |
| live | The default; it can also change between frames |
"""
ALL_KINDS = 6
ALL_MEMORIES = 4


def prose(text: str) -> str:
    """`text` for Markdown, with its code spans kept."""
    parts = re.split("(`[^`]*`)", text)
    parts[::2] = [re.sub(r"([*<\\])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts).replace("|", r"\|")


def pin_text(pin: Json) -> str:
    kinds, memories = pin["frameTypes"], pin["memTypes"]
    kind = "any frame" if len(kinds) in (0, ALL_KINDS) else " or ".join(kinds)
    memory = "any memory" if len(memories) == ALL_MEMORIES else " or ".join(memories)
    return f"`{pin['name']}` ({'' if pin['required'] else 'optional; '}{kind} in {memory})"


def values_text(spec: Json) -> str:
    if "enumValues" in spec:
        return ", ".join(spec["enumValues"])
    low, high = spec.get("min"), spec.get("max")
    limits = f" {low} to {high}" if low and high else f" from {low}" if low else ""
    return f"{spec['type']}{limits or (f' up to {high}' if high else '')}"


def property_row(spec: Json) -> str:
    default = [f"`{spec['default']}`"] if spec["default"] else []
    mark = {"required": ["required"], "derived": ["derived"], "runtime": ["live"]}
    cells = [
        f"`{spec['name']}`",
        values_text(spec),
        ", ".join(default + mark.get(spec["keyClass"], [])),
        spec["description"],
    ]
    return f"| {' | '.join(map(prose, cells))} |"


def section(module: Json) -> str:
    devices = ", ".join(module["devices"]) or "none"
    pinned = f"; pinned to {module['pinned']}" if "pinned" in module else ""
    lines = [f"## {module['name']}", "", prose(module["description"]), ""]
    lines.append(f"- Devices: {devices}{pinned}. Tags: `{' '.join(module['tags'])}`")
    for heading, pins in (("In", module["inputs"]), ("Out", module["outputs"])):
        if pins:
            lines.append(f"- {heading}: {', '.join(map(pin_text, pins))}")
    if module["properties"]:
        lines += ["", "| Property | Values | Default | Meaning |", "|---|---|---|---|"]
        lines += map(property_row, module["properties"])
    return "\n".join(lines) + "\n"


def pages(modules: list[Json]) -> dict[str, str]:
    """The text of each file: a page for each category, and an index."""
    written, index = {}, []
    for category in sorted({module["category"] for module in modules}):
        members = [module for module in modules if module["category"] == category]
        heading = (
            f"# {category.capitalize()} modules\n\n{NOTICE} [The index](README.md) has a key.\n"
        )
        written[f"{category}.md"] = "\n".join([heading, *map(section, members)])
        links, anchors = [], list[str]()
        for module in members:
            anchor = module["name"].lower()
            # Renderers number the headings that differ only in case.
            repeat = f"-{anchors.count(anchor)}" if anchor in anchors else ""
            anchors.append(anchor)
            links.append(f"[{module['name']}]({category}.md#{anchor}{repeat})")
        index.append(f"## {category.capitalize()}\n\n" + ",\n".join(links) + "\n")
    written["README.md"] = "\n".join([f"# Module reference\n\n{NOTICE}\n", KEY, *index])
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    command = [arguments.program, "describe", "--all", "--json"]
    described = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    if described.stderr:
        parser.exit(1, f"{described.stderr}The reference needs a build with every family.\n")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages(json.loads(described.stdout)["modules"]).items():
        (arguments.folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
