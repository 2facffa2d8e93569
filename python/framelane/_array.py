"""Memory that other libraries can share, through DLPack."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import Diagnostic, Error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

HOST = (1, 0)
GPU = (2, 0)
_GPU_TYPES = (2, 13)  # Device and managed memory.
_DEFAULT_STREAM = 1
_PLAIN_PILLOW_MODES = ("L", "RGB", "RGBA", "I;16", "I", "F")


class Array:
    """One plane or tensor of a frame, for any library's `from_dlpack`."""

    def __init__(self, native: _native.Array, on_host: Callable[[], _native.Array]) -> None:
        self._native = native
        self._on_host = on_host

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._native.shape)

    @property
    def dtype(self) -> str:
        """The name that NumPy and PyTorch give it, such as `float16`."""
        return self._native.dtype

    @property
    def device(self) -> str:
        """`cpu` or `cuda`."""
        return "cuda" if self._native.is_on_gpu else "cpu"

    def __dlpack_device__(self) -> tuple[int, int]:
        return GPU if self._native.is_on_gpu else HOST

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """`stream` waits for the content, and the memory is kept until that stream has read it."""
        native = self._native
        if native.is_on_gpu and dl_device == HOST and copy is not False:
            native, copy = self._on_host(), None
        elif copy and not native.is_on_gpu:
            return self.__array__(copy=True).__dlpack__(
                max_version=max_version, dl_device=dl_device
            )
        shared = native.export(_DEFAULT_STREAM if stream is None else stream)
        return shared.__dlpack__(max_version=max_version, dl_device=dl_device, copy=copy)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """A read-only view; or, of memory on the GPU, of a download."""
        import numpy

        if self.dtype == "bfloat16":
            raise TypeError("NumPy has no bfloat16; use torch.from_dlpack, or another dtype")
        if self._native.is_on_gpu and copy is False:
            raise ValueError("the array is on the GPU, so NumPy cannot have it without a copy")
        view = numpy.asarray(self._host_memory())
        if copy is None:
            return numpy.asarray(view, dtype)
        return numpy.array(view, dtype, copy=copy)

    def __bytes__(self) -> bytes:
        return self._host_memory().tobytes()

    def __repr__(self) -> str:
        return f"<Array {self.dtype} {self.shape} on {self.device}>"

    def _host_memory(self) -> memoryview:
        native = self._on_host() if self._native.is_on_gpu else self._native
        return memoryview(native.with_buffer_type().export(_DEFAULT_STREAM))


def borrow(array: Any) -> object:
    """`array` as the extension takes it. On the GPU, the engine's work will follow its owner's."""
    if array is None:
        raise Error(Diagnostic("E921", "None is no array"))
    if isinstance(array, str | os.PathLike):
        message = f"this {type(array).__name__} is no array"
        raise Error(Diagnostic("E921", message, "For a file, give its bytes, or use FileReader."))
    if not hasattr(array, "__dlpack_device__"):
        return _through_numpy(array)
    if array.__dlpack_device__()[0] not in _GPU_TYPES:
        return array
    try:
        return array.__dlpack__(stream=_native.inbound_stream())
    except BufferError as refusal:
        raise Error(Diagnostic("E921", f"the array cannot be shared: {refusal}")) from refusal


def _through_numpy(array: Any) -> object:
    """For what only NumPy can read, such as Pillow's images."""
    if hasattr(array, "__array_interface__") or hasattr(array, "__array__"):
        import numpy

        return numpy.asarray(_in_plain_colours(array))
    return array


def _in_plain_colours(image: Any) -> Any:
    """The array of a Pillow image holds palette indices, or CMYK, with nothing to say so."""
    pillow = sys.modules.get("PIL.Image")
    if pillow is None or not isinstance(image, pillow.Image):
        return image
    if image.mode in _PLAIN_PILLOW_MODES:
        return image
    if image.mode.startswith("I;16"):
        import numpy

        return numpy.asarray(image).astype(numpy.uint16)
    if image.mode.endswith(("A", "a")) or "transparency" in image.info:
        return image.convert("RGBA")
    return image.convert("L" if image.mode == "1" else "RGB")
