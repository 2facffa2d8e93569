"""The frames that come out of one ExternalSinkModule."""

import threading
from collections import deque

from . import _native
from ._errors import Diagnostic, Error

MOST_UNREAD_FRAMES = 10_000
MOST_UNREAD_BYTES = 8 << 30


class Outlet:
    """A port holds few frames, and then holds up the run. A thread that waits for something else,
    and is this port's only reader, would wait for ever; so it gathers the frames here meanwhile."""

    def __init__(self, id: str, port: _native.Port) -> None:
        self._id = id
        self._port = port
        self._lock = threading.Lock()
        self._gathered: deque[_native.Frame] = deque()
        self._gathered_bytes = 0
        self._reader: threading.Thread | None = None
        self.is_cut_short = False

    def take(self, milliseconds: int) -> _native.Frame | None:
        self._reader = threading.current_thread()
        with self._lock:
            if not self._gathered:
                return self._port.pop(milliseconds)
            self._gathered_bytes -= self._gathered[0].bytes_held
            return self._gathered.popleft()

    def gather(self) -> None:
        reader = self._reader
        if reader and reader is not threading.current_thread() and reader.is_alive():
            return
        with self._lock:
            while frame := self._port.pop(0):
                self._gathered.append(frame)
                self._gathered_bytes += frame.bytes_held
                self._check_size()

    def close(self) -> None:
        """Later frames are dropped."""
        self.is_cut_short |= self.is_open()
        self._port.close()

    def keep_the_rest(self) -> None:
        """For a run whose sources have ended, so that it can end with no reader."""
        self._port.lift_limit()

    def is_open(self) -> bool:
        return not self._port.is_closed()

    def is_finished(self) -> bool:
        with self._lock:
            return not self._gathered and self._port.is_finished()

    def _check_size(self) -> None:
        if len(self._gathered) > MOST_UNREAD_FRAMES or self._gathered_bytes > MOST_UNREAD_BYTES:
            message = f"{len(self._gathered)} frames wait at '{self._id}', and nobody reads them"
            fix = "Pull them as they come, use map(), or end the pipeline with a sink."
            raise Error(Diagnostic("E922", message, fix))
