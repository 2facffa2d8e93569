"""A call for each installed module type, such as `Resize(width=640)`."""

import difflib as _difflib
from typing import Any as _Any

from . import _chain, _native, _schemas


def __dir__() -> list[str]:
    return _native.Modules().names()


def __getattr__(name: str) -> _Any:
    names = __dir__()
    if name == "__all__":
        return names
    if name not in names:
        nearest = _difflib.get_close_matches(name, names, 1)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise AttributeError(f"there is no module type {name!r}{hint}")

    def make(**properties: _Any) -> _chain.Module:
        return _chain.Module(name, **properties)

    schema = _schemas.find_schema(_native.Modules(), name)
    make.__name__ = make.__qualname__ = name
    make.__doc__ = schema.documentation() if schema else None
    globals()[name] = make
    return make
