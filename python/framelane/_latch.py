"""An event that Ctrl-C cannot break."""

import threading


class Latch:
    """KeyboardInterrupt in `threading.Event.wait` can leave its lock held, or turn into another
    exception. Here it can at worst make other waiters sit out their time."""

    def __init__(self) -> None:
        self._is_set = False
        self._gate = threading.Lock()
        self._gate.acquire()

    def is_set(self) -> bool:
        return self._is_set

    def set(self) -> None:
        """From one thread at a time."""
        if not self._is_set:
            self._is_set = True
            self._gate.release()

    def wait(self, seconds: float) -> bool:
        if not self._is_set and self._gate.acquire(timeout=seconds):
            self._gate.release()
        return self._is_set
