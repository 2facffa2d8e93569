"""Any description of a pipeline as a graph whose open ends lead to Python."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any

from . import _native
from ._chain import Chain, Function, Module
from ._errors import Diagnostic, PipelineError
from ._function import Caller, FunctionStep, Memory, accepted_formats, step
from ._schemas import Schema, find_schema
from ._values import Value, to_text, to_texts

Description = str | os.PathLike[str] | Mapping[str, Any] | Chain | Function | Sequence[Chain]

SOURCE = "ExternalSourceModule"
SINK = "ExternalSinkModule"


def _unused(stem: str, taken: Collection[str]) -> str:
    names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


class Graph:
    """`input` and `output` are the ids of the External modules that were added, or empty."""

    def __init__(self, description: Description, steps: Mapping[str, Function]) -> None:
        self.modules = _native.Modules()
        self.callers: list[Caller] = []
        self.is_from_calls = not isinstance(description, str | os.PathLike | Mapping)
        self._function_types: set[str] = set()
        for type_name, function in steps.items():
            self._add_function(type_name, function)
        self._native = self._read(description)
        self._last: Schema | None = None
        self.input = self.output = ""
        self._close_ends()

    def ids_of(self, type_name: str) -> list[str]:
        return [id for id, found in self._native.modules if found == type_name]

    def finish(
        self, overrides: Mapping[str, Value], output_format: str | None, output_memory: Memory
    ) -> _native.Graph:
        """A graph to plan."""
        settings: dict[str, Value] = {}
        if self.output and self._last:
            # What the last module was asked to make is handed over as it is.
            is_encoder = self._last.has_input and self._last.gives == ["encoded"]
            if output_format is not None or not (is_encoder or self._last.is_converter):
                settings[f"{self.output}.accept"] = accepted_formats(output_format)
            stays_small = is_encoder or self._last.gives == ["records"]
            settings[f"{self.output}.memory"] = "host" if stays_small else output_memory
        graph = self._native.copy()
        for key, text in to_texts({**settings, **overrides}).items():
            graph.override(f"{key}={text}")
        return graph

    def _read(self, description: Description) -> _native.Graph:
        if isinstance(description, str):
            if description.lstrip().startswith("{"):
                return _native.Graph.from_json(description)
            return _native.Graph.load(description)
        if isinstance(description, os.PathLike):
            return _read_file(os.fsdecode(description))
        if isinstance(description, Mapping):
            return _native.Graph.from_json(json.dumps(description, default=_to_json))
        if isinstance(description, Chain):
            return self._join([description])
        if callable(description):
            return self._join([step(description)])
        if isinstance(description, list | tuple) and all(isinstance(x, Chain) for x in description):
            return self._join(description)
        raise TypeError(
            f"a pipeline cannot be made from a {type(description).__name__}; "
            "give a line, a file, a dict, modules joined by |, or a list of such chains"
        )

    def _join(self, chains: Sequence[Chain]) -> _native.Graph:
        graph = _native.Graph()
        modules = list(dict.fromkeys(module for chain in chains for module in chain._modules()))
        ids: dict[Module, str] = {}
        taken = {module.id for module in modules}
        for module in modules:
            ids[module] = module.id or _unused(module.type.lower(), taken)
            taken.add(ids[module])
            type_name = module.type
            if isinstance(module, FunctionStep):
                type_name = _unused(f"python:{module.type}", self._function_types)
                self._add_function(type_name, module)
            graph.add(ids[module], type_name)
            for name, text in module.properties.items():
                graph.override(f"{ids[module]}.{name}={text}")
        for start, end in dict.fromkeys(link for chain in chains for link in chain._links):
            graph.connect(ids[start.module], start.pin, ids[end.module], end.pin)
        return graph

    def _add_function(self, type_name: str, function: Function) -> None:
        called = function if isinstance(function, FunctionStep) else step(function)
        self.callers.append(Caller(called, self.modules, type_name))
        self._function_types.add(type_name)

    def _close_ends(self) -> None:
        """Only a single open input or output is taken to mean Python."""
        graph = self._native
        found = {id: find_schema(self.modules, type_name) for id, type_name in graph.modules}
        schemas = {id: schema for id, schema in found.items() if schema}
        producers = {start for start, _ in graph.connections}
        consumers = {end for _, end in graph.connections}
        heads = [id for id, schema in schemas.items() if schema.has_input and id not in consumers]
        tails = [id for id, schema in schemas.items() if schema.has_output and id not in producers]
        if len(heads) == 1:
            self.input = _unused("input", found)
            graph.add(self.input, SOURCE)
            graph.connect(self.input, "", heads[0], "")
        if len(tails) == 1:
            self.output = _unused("output", found)
            self._last = schemas[tails[0]]
            graph.add(self.output, SINK)
            graph.connect(tails[0], "", self.output, "")


def _read_file(path: str) -> _native.Graph:
    """A path is never taken for a line, whatever its name."""
    if not os.path.exists(path) or os.path.isdir(path):
        raise PipelineError(Diagnostic("E010", "there is no such pipeline file", file=path))
    return _native.Graph.load(path)


def _to_json(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else to_text("a value", value)
