"""What module types declare."""

from typing import NamedTuple

from . import _native


class Property(NamedTuple):
    name: str
    type: str
    key_class: str
    default: str
    choices: list[str]
    help: str


class Schema(NamedTuple):
    help: str
    properties: list[Property]
    has_input: bool
    has_output: bool
    gives: list[str]  # Empty when it gives what it takes.
    is_converter: bool

    def documentation(self) -> str:
        lines = [self.help, ""]
        for spec in self.properties:
            notes = [f"default {spec.default}"] * bool(spec.default)
            notes += ["live"] * (spec.key_class == "runtime")
            remark = f" ({', '.join(notes)})" if notes else ""
            lines.append(f"{spec.name}: {spec.help}{remark}")
        return "\n".join(lines).strip()


def find_schema(modules: _native.Modules, type_name: str) -> Schema | None:
    """None for a type that is unknown, or whose family cannot load."""
    found = modules.describe(type_name)
    if found is None:
        return None
    return Schema(found[0], [Property(*spec) for spec in found[1]], *found[2:])
