"""Python functions as steps."""

from __future__ import annotations

import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args, overload

from . import _native
from ._chain import Function, Module
from ._errors import Diagnostic, Error
from ._frame import Frame, Kind, to_frame

PACKED_FORMATS = "gray,gray16,rgb,bgr,rgba,bgra,rgb48,rgba64"
_MOST_THREADS = 256

Memory = Literal["host", "cuda"]


def accepted_formats(format: str | None) -> str:
    """A pin's pixel formats. With none given, those that are one array."""
    return PACKED_FORMATS if format is None else "" if format == "any" else format


@dataclass(frozen=True)
class Declaration:
    """What the planner knows of a function."""

    takes: Kind | None
    gives: Kind | None
    shape: tuple[int, ...] | None
    format: str | None
    memory: Memory
    threads: int

    def __post_init__(self) -> None:
        if not {self.takes, self.gives} <= {None, *get_args(Kind)}:
            raise ValueError(f"takes and gives are each one of {', '.join(get_args(Kind))}")
        if self.shape is not None and (self.gives != "tensor" or min(self.shape, default=0) < 1):
            raise ValueError("shape is that of a tensor which it gives, with no empty axis")
        if self.memory not in get_args(Memory):
            raise ValueError(f"memory is {self.memory!r}; expected 'host' or 'cuda'")
        if not 1 <= self.threads <= _MOST_THREADS:
            raise ValueError(f"threads is {self.threads}; expected 1 to {_MOST_THREADS}")


class FunctionStep(Module):
    """What `step` makes. It can still be called, as the function can."""

    def __init__(self, function: Function, id: str, declaration: Declaration) -> None:
        if not callable(function):
            raise TypeError(f"a step is made from a function, not a {type(function).__name__}")
        name = getattr(function, "__name__", type(function).__name__)
        if getattr(function, "__module__", None) == "framelane.modules":
            raise TypeError(f"{name} has to be called: write {name}()")
        super().__init__(name if name.isidentifier() else "function", id=id)
        self._function = function
        self._declaration = declaration

    def __call__(self, frame: Frame) -> object:
        return self._function(frame)


@overload
def step(
    function: Function,
    /,
    *,
    id: str = ...,
    takes: Kind | None = ...,
    gives: Kind | None = ...,
    shape: Sequence[int] | None = ...,
    format: str | None = ...,
    memory: Memory = ...,
    threads: int = ...,
) -> FunctionStep: ...


@overload
def step(
    *,
    id: str = ...,
    takes: Kind | None = ...,
    gives: Kind | None = ...,
    shape: Sequence[int] | None = ...,
    format: str | None = ...,
    memory: Memory = ...,
    threads: int = ...,
) -> Callable[[Function], FunctionStep]: ...


def step(
    function: Function | None = None,
    /,
    *,
    id: str = "",
    takes: Kind | None = None,
    gives: Kind | None = None,
    shape: Sequence[int] | None = None,
    format: str | None = None,
    memory: Memory = "host",
    threads: int = 1,
) -> FunctionStep | Callable[[Function], FunctionStep]:
    """Makes a step of a function from a Frame to an array, a Frame, or None to drop it.

    takes: the kind of frame that it needs; by default any, decoded.
    gives: the kind that it returns; by default the one that it was given.
    shape: that of the float32 tensor which it returns, for a module that must know it.
    format: the pixel formats that it takes, or "any"; by default those that are one array.
    memory: where its frames are, and its results must be.
    threads: how many calls may overlap. Results keep their order.
    """
    if shape is not None:
        gives, shape = gives or "tensor", tuple(shape)
    declaration = Declaration(takes, gives, shape, format, memory, threads)

    def make(given: Function) -> FunctionStep:
        return FunctionStep(given, id, declaration)

    return make if function is None else make(function)


class Caller:
    """What the engine calls for one function step, which it knows as `type_name`."""

    def __init__(self, called: FunctionStep, modules: _native.Modules, type_name: str) -> None:
        self._step: FunctionStep | None = called
        self._declared = declared = called._declaration
        self.last_raised: tuple[Diagnostic, BaseException] | None = None
        _native.add_function(
            modules,
            type_name,
            weakref.proxy(self),  # The garbage collector cannot see what the engine holds.
            declared.takes or "",
            declared.gives or "",
            declared.shape or (),
            accepted_formats(declared.format),
            declared.memory == "cuda",
            declared.threads,
        )

    def dismiss(self) -> None:
        """Later frames are dropped."""
        self._step = None
        self.last_raised = None

    def __call__(self, native: _native.Frame) -> _native.Frame | Diagnostic | None:
        called = self._step
        if called is None:
            return None
        frame = Frame(native)
        try:
            result = called(frame)
            return None if result is None else self._to_frame(result, frame)._native
        except BaseException as raised:
            failure = _diagnose(called, raised)
            self.last_raised = failure, raised
            return failure

    def _to_frame(self, result: object, given: Frame) -> Frame:
        if isinstance(result, bool | int | float | list | tuple | dict | Awaitable):
            message = f"the function returned a {type(result).__name__}"
            raise Error(Diagnostic("E921", message, "Return one array, a Frame or None."))
        frame = to_frame(result, self._declared.gives or given.kind, given)
        shape = self._declared.shape
        if shape and (frame.dtype, frame.shape) != ("float32", shape):
            message = f"the function returned {frame.dtype} {frame.shape}; expected float32 {shape}"
            raise Error(Diagnostic("E921", message))
        return frame


def _diagnose(called: FunctionStep, raised: BaseException) -> Diagnostic:
    if isinstance(raised, Error):
        return raised.diagnostic
    return Diagnostic("E920", f"{called.type} raised {type(raised).__name__}: {raised}")
