"""Reads docs/truth-map.md, and changes one key of a config at a time."""

import copy
import re
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/truth-map.md"
REMOVED = object()


@dataclass(frozen=True)
class Key:
    name: str
    key_class: str
    aliases: tuple[str, ...] = ()
    values: str = ""
    default: str | None = None

    @property
    def limits(self):
        found = re.search(r" (\S+) to (\S+)$", self.values)
        return tuple(map(float, found.groups())) if found else None

    def bad_values(self):
        """Of the wrong type, then of the right type but no use."""
        if self.values == "string":
            return [7, {"a": 1}, [], "a\0b"]
        beyond = [self.limits[0] - 1, 1e300] if self.limits else [-7]
        return ["many", {"a": 1}, [[1]], [], [1] * 300, "\0", *beyond]


def read_map():
    """The keys of each SiMa stage, and the properties of each native one."""
    return [_stages_in(part) for part in PAGE.read_text().split("\n## ")[1:]]


def _stages_in(part):
    stages = {}
    for section in part.split("\n### ")[1:]:
        name, *lines = section.splitlines()
        keys = stages[name] = []
        for line in lines:
            if line.startswith("| `"):
                names, key_class, values, default = line[2:].split(" | ")[:4]
                first, *aliases = re.findall("`(.*?)`", names)
                default = default.strip("`") or None
                keys.append(Key(first, key_class, tuple(aliases), values, default))
            elif line.startswith("Debug keys"):
                keys += [Key(found, "debug") for found in re.findall("`(.*?)`", line)]
    return stages


def _holder(config, path):
    """The object that holds the key at `path`, made if need be, and the key's own name."""
    *steps, last = path.split(".")
    for step in steps:
        is_array = step.endswith("[*]")
        config = config.setdefault(step.removesuffix("[*]"), [{}] if is_array else {})
        config = config[0] if is_array else config
    return config, last


def value_at(config, path):
    holder, name = _holder(copy.deepcopy(config), path)
    return holder[name]


def changed(config, path, value):
    config = copy.deepcopy(config)
    holder, name = _holder(config, path)
    if value is REMOVED:
        del holder[name]
    else:
        holder[name] = value
    return config


def renamed(config, path, new_path):
    return changed(changed(config, path, REMOVED), new_path, value_at(config, path))
