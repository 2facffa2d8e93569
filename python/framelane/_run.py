"""One planned pipeline, and the thread that runs it."""

from __future__ import annotations

import _thread
import atexit
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import _native
from ._errors import Diagnostic, Error, RunError
from ._function import Caller
from ._graph import SINK, SOURCE, Graph
from ._latch import Latch
from ._outlet import Outlet
from ._plan import Plan
from ._report import Report

POLL_MILLISECONDS = 20
_MOST_FAILURES_KEPT = 1000

Listener = Callable[[Diagnostic], object]
Failure = tuple[Diagnostic, BaseException | None]

_running: set[Run] = set()
_left_in_parent: set[Run] = set()
_python_ending = Latch()


class Failures:
    """Hears the engine, and keeps the errors that have not been raised yet."""

    def __init__(self, callers: list[Caller], listener: Listener) -> None:
        self.unraised: deque[Failure] = deque(maxlen=_MOST_FAILURES_KEPT)
        self.first_cause: BaseException | None = None
        self.listener: Listener | None = listener
        self._callers = callers

    def __call__(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            cause = self._cause_of(diagnostic)
            self.first_cause = self.first_cause or cause
            # A traceback holds its frame's memory, so only a few are kept.
            self.unraised.append((diagnostic, None if len(self.unraised) > 8 else cause))
        if self.listener:
            self.listener(diagnostic)

    def _cause_of(self, diagnostic: Diagnostic) -> BaseException | None:
        raised = (caller.last_raised for caller in self._callers)
        return next(
            (last[1] for last in raised if last and last[0].message == diagnostic.message), None
        )


class Run:
    def __init__(
        self, graph: Graph, finished: _native.Graph, options: _native.RunOptions, listener: Listener
    ) -> None:
        self._callers = graph.callers
        self.failures = Failures(graph.callers, listener)
        # The garbage collector cannot see a cycle that passes through the engine.
        options.listen(weakref.proxy(self.failures))
        self.native = _native.Pipeline(finished, graph.modules, options)
        self.plan = Plan(*self.native.plan())
        self.inlets = {id: self.native.port(id) for id in graph.ids_of(SOURCE)}
        self.outlets = {id: Outlet(id, self.native.port(id)) for id in graph.ids_of(SINK)}
        self.started = Latch()
        self.ended = Latch()
        self._claim = threading.Lock()
        self._thread_id: int | None = None
        self._owner: weakref.ref[object] | None = None
        self._report: Report | None = None
        self._crash: BaseException | None = None

    def start(self, owner: object = None) -> None:
        """The run is abandoned if `owner` is forgotten."""
        if self.started.is_set():
            return
        if owner is not None:
            self._owner = weakref.ref(owner, lambda _: self.abandon())
        try:
            self._launch()
        except KeyboardInterrupt:
            self._launch()
            self.interrupt()
            raise

    def close_inlets(self) -> None:
        self._check_process()
        for inlet in self.inlets.values():
            inlet.close()

    def stop(self) -> None:
        self.close_inlets()
        self.native.stop()

    def wind_down(self) -> None:
        """What was pushed is carried through, and other sources stop."""
        consumers = {edge.consumer for edge in self.plan.edges}
        if all(step.id in consumers or step.id in self.inlets for step in self.plan.steps):
            self.close_inlets()
        else:
            self.stop()

    def abandon(self, *, stops: bool = False) -> None:
        """For a run that nobody will look at again."""
        if self.ended.is_set():
            return
        self.stop() if stops else self.wind_down()
        for outlet in self.outlets.values():
            outlet.close()

    def interrupt(self) -> None:
        """Stops as soon as it can, and waits until files are closed."""
        self.abandon(stops=True)
        for caller in self._callers:
            caller.dismiss()
        self.join()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        self._check_process()
        try:
            yield
        except KeyboardInterrupt:
            self.interrupt()
            raise

    def gather(self, but: Outlet | None = None) -> None:
        for outlet in self.outlets.values():
            if outlet is not but:
                outlet.gather()

    def join(self) -> None:
        # The garbage collector may end a loop on any thread.
        if self._thread_id == threading.get_ident():
            return
        while self.started.is_set() and not self.ended.wait(0.1):
            pass

    def report(self) -> Report:
        """Of a run that has ended."""
        if self._report is None:
            raise self._crash or RuntimeError("the run has not ended")
        return self._report

    def raise_if_failed(self) -> None:
        if not self.report().succeeded:
            self.failures.unraised.clear()
            raise RunError(self.report()) from self.failures.first_cause

    def raise_next_failure(self) -> None:
        try:
            diagnostic, cause = self.failures.unraised.popleft()
        except IndexError:
            return
        raise Error(diagnostic) from cause

    def _check_process(self) -> None:
        if self in _left_in_parent:
            message = "the pipeline runs in the process that this one was forked from"
            raise Error(Diagnostic("E919", message, "Make the pipeline in the worker."))

    def _launch(self) -> None:
        """May be repeated, wherever Ctrl-C cut it off. `threading.Thread.start` may not."""
        _running.add(self)
        try:
            refuse_at_exit()
            _thread.start_new_thread(self._run, ())
        except (Exception, SystemExit):
            _running.discard(self)
            raise
        self.started.set()

    def _run(self) -> None:
        if not self._claim.acquire(blocking=False):
            self.join()
            return _running.discard(self)
        self._thread_id = threading.get_ident()
        try:
            self._report = Report(*self.native.run())
        except BaseException as crash:
            self._crash = crash
        finally:
            for caller in self._callers:
                caller.dismiss()
            self.failures.listener = None
            self._owner = None
            self.ended.set()
            _running.discard(self)


def refuse_at_exit() -> None:
    if not _python_ending.is_set():
        return
    if threading.current_thread().daemon:
        raise SystemExit  # Ends the thread quietly, as Python is about to.
    raise Error(Diagnostic("E919", "pipelines have ended, as Python is shutting down"))


def _disown_all() -> None:
    """In a forked child, which has none of their threads, and must not take their locks."""
    for run in _running:
        run.ended.set()
    _left_in_parent.update(_running)
    _running.clear()


os.register_at_fork(after_in_child=_disown_all)


@atexit.register
def _end_all() -> None:
    try:
        _python_ending.set()
        for run in list(_running):
            run.abandon()
        for run in list(_running):
            while run in _running and not run.ended.wait(0.1):
                pass
    finally:
        _native.shut_down()
