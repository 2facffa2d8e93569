"""Pipelines that are written as calls: `FileReader(path="in") | Resize(width=640) | function`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ._frame import Frame
from ._values import Value, to_texts

Function = Callable[[Frame], object]


class End(NamedTuple):
    module: Module
    pin: str = ""


class Chain:
    """Modules joined by `|`. Chains that have a module in common branch or join there."""

    def __init__(self, first: End, last: End, links: tuple[tuple[End, End], ...] = ()) -> None:
        self._first = first
        self._last = last
        self._links = links

    def __or__(self, following: Chain | Function) -> Chain:
        if not isinstance(following, Chain) and not callable(following):
            return NotImplemented
        right = _to_chain(following)
        # The pin of a module in mid-chain is its input.
        last = right._last if right._links else End(right._last.module)
        return Chain(self._first, last, (*self._links, (self._last, right._first), *right._links))

    def __ror__(self, preceding: Function) -> Chain:
        return _to_chain(preceding) | self if callable(preceding) else NotImplemented

    def __repr__(self) -> str:
        return " | ".join(repr(module) for module in self._modules())

    def _modules(self) -> list[Module]:
        return [self._first.module, *(end.module for _, end in self._links)]


class Module(Chain):
    """A module of any type, a plugin's too. `framelane.modules` has a typed call for each."""

    def __init__(self, type: str, /, *, id: str = "", **properties: Value) -> None:
        super().__init__(End(self), End(self))
        if "." in id or "=" in id:
            raise ValueError(f"{id!r} cannot be an id, since it has '.' or '='")
        self.type = type
        self.id = id
        self.properties = to_texts(properties)

    def pin(self, name: str) -> Chain:
        """One output of the module at the start of a chain, or one input anywhere else."""
        return Chain(End(self, name), End(self, name))

    def __repr__(self) -> str:
        return self.type


def _to_chain(part: Chain | Function) -> Chain:
    from ._function import step

    return part if isinstance(part, Chain) else step(part)
