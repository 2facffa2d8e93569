"""Frames, and how they are made from arrays."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

from . import _native
from ._array import Array, borrow
from ._errors import Diagnostic, Error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

Kind = Literal["image", "tensor", "audio", "records", "encoded", "empty"]
Name = str | os.PathLike[str]


class Origin(NamedTuple):
    """Which frame a member of a batch was."""

    index: int  # type: ignore[assignment]
    stream: int
    timestamp_ns: int
    duration_ns: int
    path: str
    name: str


class Letterbox(NamedTuple):
    """A position in a network's input is the picture's, times the scale, plus the offset."""

    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float


class Frame:
    """A picture, tensors, sound, records or encoded bytes, with where they came from.

    A frame of one plane or tensor is an array itself: `numpy.asarray`, `torch.from_dlpack` and
    `cupy.from_dlpack` take it with no copy. Frames that are made from an array share its memory,
    which must not change afterwards. `name` stands for a file's, and gives writers their `{name}`.
    """

    def __init__(self, native: _native.Frame) -> None:
        if not isinstance(native, _native.Frame):
            raise TypeError("use Frame.from_image, from_tensor, from_audio or from_bytes")
        self._native = native

    @staticmethod
    def from_image(
        array: object,
        format: str = "",
        *,
        name: Name = "",
        timestamp_ns: int = 0,
        duration_ns: int = 0,
    ) -> Frame:
        """`array` is (height, width[, channels]). With no `format` it is grey, RGB or RGBA."""
        native = _native.import_image(borrow(array), format, None)
        return _from(native, name, timestamp_ns, duration_ns)

    @staticmethod
    def from_tensor(array: object, *, name: Name = "", timestamp_ns: int = 0) -> Frame:
        return _from(_native.import_tensor(borrow(array)), name, timestamp_ns)

    @staticmethod
    def from_audio(
        array: object, sample_rate: int, *, name: Name = "", timestamp_ns: int = 0
    ) -> Frame:
        """`array` is (samples[, channels]), of int16 or float32."""
        return _from(_native.import_audio(borrow(array), sample_rate), name, timestamp_ns)

    @staticmethod
    def from_bytes(data: object, *, name: Name = "", timestamp_ns: int = 0) -> Frame:
        """`data` is the whole of a file, such as a JPEG."""
        return _from(_native.import_bytes(borrow(data)), name, timestamp_ns)

    @property
    def kind(self) -> Kind:
        return self._native.kind

    @property
    def format(self) -> str:
        """A picture's pixel format, the codec of encoded bytes, or the name of records."""
        return self._native.format

    @property
    def device(self) -> str:
        """`cpu` or `cuda`."""
        return "cuda" if self._native.is_on_gpu else "cpu"

    @property
    def width(self) -> int:
        """Zero unless it is a picture."""
        return self._native.size[0]

    @property
    def height(self) -> int:
        return self._native.size[1]

    @property
    def sample_rate(self) -> int:
        """Zero unless it is sound."""
        return self._native.sample_rate

    @property
    def index(self) -> int:
        """Its place in its stream, from 0."""
        return self._origin.index

    @property
    def stream(self) -> int:
        return self._origin.stream

    @property
    def timestamp_ns(self) -> int:
        return self._origin.timestamp_ns

    @property
    def duration_ns(self) -> int:
        return self._origin.duration_ns

    @property
    def path(self) -> str:
        """The file or address that it came from."""
        return self._origin.path

    @property
    def name(self) -> str:
        """That file's stem."""
        return self._origin.name

    @property
    def members(self) -> list[Origin]:
        """For a frame from Batch, the frames along its first axis."""
        return [Origin(*member) for member in self._native.members]

    @property
    def picture(self) -> Frame | None:
        """The picture that these tensors or records were made from, wherever it is."""
        picture = self._native.picture
        return Frame(picture) if picture else None

    @property
    def letterbox(self) -> Letterbox | None:
        """How Preprocess placed that picture."""
        letterbox = self._native.letterbox
        return Letterbox(*letterbox) if letterbox else None

    @property
    def planes(self) -> list[Array]:
        self._expect("image")
        return self._arrays()

    @property
    def tensors(self) -> dict[str, Array]:
        """In order, by name. One that has no name of its own goes by its position, such as "0"."""
        self._expect("tensor")
        tensors: dict[str, Array] = {}
        for position, array in enumerate(self._arrays()):
            name = array._native.name
            tensors[name if name and name not in tensors else str(position)] = array
        return tensors

    @property
    def records(self) -> NDArray[Any]:
        """Detections, tracks or codes as a read-only structured array."""
        import numpy

        return numpy.frombuffer(bytes(self), record_type(self))

    @property
    def text(self) -> dict[str, list[str]]:
        """The fields of the records that are text, each with a value for every record."""
        return self._native.record_text

    def on_host(self) -> Frame:
        """The frame itself, or a download of it."""
        return Frame(self._native.on_host()) if self._native.is_on_gpu else self

    @property
    def shape(self) -> tuple[int, ...]:
        return self._only_array().shape

    @property
    def dtype(self) -> str:
        return self._only_array().dtype

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._only_array().__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        return self._only_array().__dlpack__(**options)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.kind == "records":
            return self.records.copy() if copy else self.records
        return self._only_array().__array__(dtype, copy)

    def __bytes__(self) -> bytes:
        """The content with no padding."""
        return b"".join(bytes(array) for array in self.on_host()._arrays())

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Frame cannot be pickled; send numpy.array(frame) or bytes(frame)")

    def __repr__(self) -> str:
        if self.kind == "image":
            content = f"{self.width}x{self.height} {self.format}"
        elif self.kind in ("tensor", "audio"):
            content = ", ".join(f"{array.dtype} {array.shape}" for array in self._arrays())
        else:
            content = self.format
        source = f" of {self.path!r}" if self.path else ""
        return f"<Frame {self.index}{source}: {f'{self.kind} {content}'.strip()} on {self.device}>"

    @property
    def _origin(self) -> Origin:
        return Origin(*self._native.origin)

    def _arrays(self) -> list[Array]:
        def array_at(position: int, native: _native.Array) -> Array:
            return Array(native, lambda: self._native.on_host().arrays()[position])

        return [array_at(*entry) for entry in enumerate(self._native.arrays())]

    def _only_array(self) -> Array:
        arrays = [] if self.kind == "records" else self._arrays()
        if len(arrays) == 1:
            return arrays[0]
        fixes = {
            "image": 'Use its planes, or convert it first, as with Convert(format="rgb").',
            "tensor": "Use its tensors.",
            "records": "Use its records.",
        }
        raise Error(Diagnostic("E921", f"{self!r} is not one array", fixes.get(self.kind, "")))

    def _expect(self, kind: Kind) -> None:
        if self.kind != kind:
            raise Error(Diagnostic("E902", f"expected {kind}, but the frame is {self.kind}"))


def _from(native: _native.Frame, name: Name, timestamp_ns: int, duration_ns: int = 0) -> Frame:
    return Frame(_native.with_origin(native, os.fsdecode(name), timestamp_ns, duration_ns))


def record_type(frame: Frame) -> Any:
    """The structured NumPy type of a frame's records."""
    import numpy

    frame._expect("records")
    size, fields = frame._native.record_layout

    def shape(count: int, row: int) -> tuple[int, ...]:
        return (count // row, row) if row else () if count == 1 else (count,)

    return numpy.dtype(
        {
            "names": [name for name, *_ in fields],
            "formats": [(dtype, shape(count, row)) for _, dtype, _, count, row in fields],
            "offsets": [offset for _, _, offset, _, _ in fields],
            "itemsize": size,
        }
    )


def to_frame(value: object, kind: str, like: Frame | None = None) -> Frame:
    """A bare array as a frame of `kind`, with what it cannot say of itself taken from `like`."""
    if isinstance(value, Frame):
        return value
    if kind == "encoded" or _is_file_content(value, kind):
        return Frame(_native.import_bytes(borrow(value)))
    if kind == "tensor":
        return Frame(_native.import_tensor(borrow(value)))
    if kind in ("image", "empty"):
        return Frame(_native.import_image(borrow(value), "", like._native if like else None))
    if like is not None and like.kind == kind == "audio":
        return Frame(_native.import_audio(borrow(value), like.sample_rate))
    if like is not None and like.kind == kind == "records":
        return _records_like(value, like)
    fix = "Use Frame.from_audio." if kind == "audio" else "Pass on a Frame that has them."
    raise Error(Diagnostic("E921", f"a bare array does not describe {kind}", fix))


def _is_file_content(value: Any, kind: str) -> bool:
    """A flat array of bytes, as cv2.imencode gives, can be no picture."""
    if isinstance(value, bytes | bytearray):
        return True
    is_on_host = isinstance(value, memoryview) or hasattr(value, "__array_interface__")
    layout = getattr(value, "ndim", None), getattr(value, "itemsize", None)
    return kind == "image" and is_on_host and layout == (1, 1)


def _records_like(value: Any, like: Frame) -> Frame:
    import numpy

    wanted = record_type(like)
    if getattr(getattr(value, "dtype", None), "names", None) != wanted.names:
        message = f"expected records with the fields {', '.join(wanted.names)}"
        raise Error(Diagnostic("E921", message, "Return some of frame.records, or a copy."))
    # NumPy's concatenate() packs the fields anew.
    content = numpy.asarray(value).astype(wanted).tobytes()
    return Frame(_native.import_records(content, like._native))
