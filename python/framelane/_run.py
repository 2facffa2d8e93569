"""One planned pipeline, and the thread that runs it."""

from __future__ import annotations

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import _native
from ._errors import Diagnostic, Error, RunError
from ._function import Caller
from ._graph import SINK, SOURCE, Graph
from ._outlet import Outlet
from ._plan import Plan
from ._report import Report

POLL_MILLISECONDS = 20
_MOST_FAILURES_KEPT = 1000

Listener = Callable[[Diagnostic], object]
Failure = tuple[Diagnostic, BaseException | None]

_running: set[Run] = set()
os.register_at_fork(after_in_child=_running.clear)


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
        options.listen(self.failures)
        self.native = _native.Pipeline(finished, graph.modules, options)
        self.plan = Plan(*self.native.plan())
        self.inlets = {id: self.native.port(id) for id in graph.ids_of(SOURCE)}
        self.outlets = {id: Outlet(id, self.native.port(id)) for id in graph.ids_of(SINK)}
        self.started = threading.Event()
        self.ended = threading.Event()
        self._report: Report | None = None
        self._crash: BaseException | None = None

    def start(self) -> None:
        if self.started.is_set():
            return
        _running.add(self)
        threading.Thread(target=self._run, name="framelane", daemon=True).start()
        self.started.set()

    def close_inlets(self) -> None:
        for inlet in self.inlets.values():
            inlet.close()

    def stop(self) -> None:
        self.native.stop()
        self.close_inlets()

    def abandon(self) -> None:
        """For a run that nobody will look at again. What was pushed is still carried through."""
        consumers = {edge.consumer for edge in self.plan.edges}
        if all(step.id in consumers or step.id in self.inlets for step in self.plan.steps):
            self.close_inlets()
        else:
            self.stop()
        for outlet in self.outlets.values():
            outlet.close()

    def interrupt(self) -> None:
        """Stops as soon as it can, and waits until files are closed."""
        self.stop()
        self.abandon()
        for caller in self._callers:
            caller.dismiss()
        self.join()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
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

    def _run(self) -> None:
        try:
            self._report = Report(*self.native.run())
        except BaseException as crash:
            self._crash = crash
        finally:
            for caller in self._callers:
                caller.dismiss()
            self.failures.listener = None
            _running.discard(self)
            self.ended.set()


@atexit.register
def _end_all() -> None:
    try:
        for run in list(_running):
            run.abandon()
        for run in list(_running):
            run.join()
    finally:
        _native.shut_down()
