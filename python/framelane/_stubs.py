"""Writes the type stub of `framelane.modules` from the schemas: python -m framelane._stubs FILE"""

import keyword
import sys
import textwrap
from pathlib import Path

from . import _native
from ._schemas import Property, Schema, find_schema

_HEADER = '''"""Generated from the modules' schemas."""

import os
from collections.abc import Sequence
from typing import Literal

from ._chain import Module
from ._values import Value

_Text = str | os.PathLike[str] | float | Sequence[float | str]
_Device = Literal["auto", "cpu", "cuda"]
'''
_TYPES = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "string": "_Text",
    "numbers": "float | Sequence[float]",
}


def _type_of(spec: Property) -> str:
    if spec.type != "enum":
        return _TYPES[spec.type]
    spellings = [*spec.choices, *(choice.lower() for choice in spec.choices)]
    numbers = [str(int(choice)) for choice in spec.choices if choice.isdecimal()]
    return f"Literal[{', '.join(dict.fromkeys([*map(repr, spellings), *numbers]))}]"


def _parameters(schema: Schema) -> list[str]:
    parameters = {"id": "id: str = ...", "device": "device: _Device | None = ..."}
    for spec in schema.properties:
        name = spec.name + "_" * keyword.iskeyword(spec.name)
        if name.isidentifier():
            optional = "" if spec.key_class == "required" else " | None = ..."
            parameters[name] = f"{name}: {_type_of(spec)}{optional}"
    return list(parameters.values())


def _stub_of(name: str, schema: Schema | None) -> str:
    if schema is None:
        return f"def {name}(*, id: str = ..., **properties: Value) -> Module: ...\n"
    parameters = "".join(f"    {parameter},\n" for parameter in _parameters(schema))
    text = schema.documentation().replace("\\", "\\\\").replace('"""', "'''")
    documentation = textwrap.indent(f'"""{text}\n"""', "    ")
    return f"def {name}(\n    *,\n{parameters}) -> Module:\n{documentation}\n"


def main(path: str) -> None:
    modules = _native.Modules()
    names = [name for name in modules.names() if name.isidentifier()]
    stubs = [_stub_of(name, find_schema(modules, name)) for name in names]
    Path(path).write_text("\n".join([_HEADER, *stubs]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
