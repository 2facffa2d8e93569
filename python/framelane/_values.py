"""Python's values as the text that properties take."""

import keyword
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat

Value = bool | SupportsFloat | str | os.PathLike[str] | Iterable[SupportsFloat | str] | None


def to_text(name: str, value: Any) -> str:
    if hasattr(value, "tolist"):  # An array, or one of its numbers.
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, SupportsFloat):
        return repr(float(value))
    if isinstance(value, list | tuple):
        return ",".join(to_text(name, item) for item in value)
    raise TypeError(
        f"{name} is a {type(value).__name__}; expected a number, text, a path or a list of those"
    )


def to_texts(values: Mapping[str, Value]) -> dict[str, str]:
    """Leaves out what is None. A name that Python reserves has an underscore after it."""
    return {
        name[:-1] if keyword.iskeyword(name[:-1]) and name[-1] == "_" else name: to_text(
            name, value
        )
        for name, value in values.items()
        if value is not None
    }
