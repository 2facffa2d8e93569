"""Running pipelines, and exchanging frames with them."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Literal, TypeVar

from . import _native
from ._chain import Function
from ._errors import Diagnostic, Error
from ._frame import Frame, to_frame
from ._function import Memory
from ._graph import Description, Graph
from ._logging import log
from ._metrics import Metrics
from ._options import run_options
from ._plan import Plan, PlanEdge
from ._report import Report
from ._run import POLL_MILLISECONDS, Listener, Run, refuse_at_exit
from ._values import Value, to_texts

Device = Literal["auto", "cpu", "cuda"]
_End = TypeVar("_End")


class Pipeline:
    """A planned pipeline, which runs once. Its methods may be called from any thread.

    description: a line, a JSON file or its content, modules joined by `|`, or a list of such
        chains. An input that is left open takes `push`, and an open output gives `pull`.
    steps: functions by the type names that a line or a file uses for them.
    overrides: values by `ID.PROPERTY`.
    output_format: pixel formats for the open output, or "any"; by default those that are one array.
    output_memory: where its frames go; by default "cuda" if `device` is, or the pushed frames are.
    check: whether failed frames raise an exception.
    on_diagnostic: hears errors and warnings in place of the logger `framelane`, on any thread.
    metrics_file, metrics_port: where Prometheus finds the figures, from now until the run ends.

    The other options are those of `framelane run`. Raises PipelineError.
    """

    def __init__(
        self,
        description: Description,
        *,
        device: Device = "auto",
        steps: Mapping[str, Function] | None = None,
        overrides: Mapping[str, Value] | None = None,
        output_format: str | None = None,
        output_memory: Memory | None = None,
        check: bool = True,
        on_diagnostic: Listener | None = None,
        frames: int | None = None,
        threads: int = 0,
        streams: int = 0,
        strict: bool = False,
        optimize: bool = False,
        disable: str | Iterable[str] = (),
        trace: str | os.PathLike[str] | None = None,
        shard: tuple[int, int] | None = None,
        resume: bool = False,
        metrics_file: str | os.PathLike[str] | None = None,
        metrics_port: int | None = None,
        metrics_interval: float = 5,
        metrics_labels: Mapping[str, object] | None = None,
    ) -> None:
        self._graph = Graph(description, steps or {})
        self._options = run_options(
            device=device,
            frames=frames,
            threads=threads,
            streams=streams,
            strict=strict or self._graph.is_from_calls,
            optimize=optimize,
            disable=disable,
            trace=trace,
            shard=shard,
            resume=resume,
        )
        self._overrides = dict(overrides or {})
        self._output_format = output_format
        self._output_memory = output_memory or ("cuda" if device == "cuda" else None)
        self._check = check
        self._listener = on_diagnostic or log
        self._lock = threading.RLock()
        self._was_left = False
        self._early_requests: list[Callable[[_native.Pipeline], None]] = []
        self._run = self._plan_run({}, "host")
        for issue in self.plan.issues:
            self._listener(issue) if issue.severity == "warning" else log(issue)
        self._metrics = Metrics(metrics_file, metrics_port, metrics_interval, metrics_labels or {})
        self._metrics.follow(self._run.native)

    @property
    def plan(self) -> Plan:
        """It is made anew if the first frame pushed is of an unexpected kind or memory."""
        return self._run.plan

    @property
    def metrics_port(self) -> int | None:
        """The port on 127.0.0.1, which the system chose if 0 was asked for."""
        return self._metrics.port

    def statistics(self) -> Report:
        """The figures so far."""
        return Report(*self._run.native.statistics())

    def run(self, *, check: bool | None = None) -> Report:
        """Runs to the end, taking no more input and dropping the frames of an open output."""
        if self._run.ended.is_set() and not self._run.inlets:
            raise _ended()
        with self._run.interruptible():
            for outlet in self._run.outlets.values():
                outlet.close()
            self.close()
            return self.wait(check=check)

    def start(self) -> Pipeline:
        """Runs in the background. Any call that needs the pipeline to run does this by itself."""
        with self._lock:
            self._run.start(self)
        return self

    def wait(self, timeout: float | None = None, *, check: bool | None = None) -> Report:
        """Waits for the end. Frames that came out meanwhile can still be pulled."""
        run = self.start()._run
        with run.interruptible():
            for milliseconds in _polls(timeout, "the pipeline is still running"):
                run.gather()
                gathers = any(outlet.is_open() for outlet in run.outlets.values())
                if run.ended.wait(min(milliseconds, 1 if gathers else milliseconds) / 1000):
                    break
        if self._check if check is None else check:
            run.raise_if_failed()
        run.failures.unraised.clear()
        return run.report()

    def stop(self) -> None:
        """Stops the sources, and returns at once. Frames that are read or pushed are finished."""
        self._run.stop()
        self.start()

    def push(self, frame: object, *, to: str | None = None, timeout: float | None = None) -> None:
        """Sends in a Frame, an array or a file's bytes, with no copy. It must not change later.

        `to` names one of several ExternalSourceModules.
        """
        offer = self._offer(frame, to)
        with self._run.interruptible():
            for milliseconds in _polls(timeout, "the pipeline has no room for a frame"):
                if offer(0):
                    return
                self._run.gather()
                if offer(milliseconds):
                    return

    def close(self, to: str | None = None) -> None:
        """Ends the input, or only that of one ExternalSourceModule."""
        self.start()
        if to is None:
            self._run.close_inlets()
        else:
            _choose(self._run.inlets, to, "input")[1].close()

    def pull(self, source: str | None = None, *, timeout: float | None = None) -> Frame | None:
        """The next frame, or None at the end. Raises Error once for each frame that failed.

        `source` names one of several ExternalSinkModules.
        """
        return self._pull(source, timeout, self._check)

    def frames(self, source: str | None = None) -> Iterator[Frame]:
        """Every frame that comes out. Leaving the loop stops the pipeline."""
        _, outlet = _choose(self._run.outlets, source, "output")
        is_spent = self._run.ended.is_set() and not self._run.inlets
        with self._run.interruptible():
            if self._was_left or outlet.is_cut_short or (is_spent and outlet.is_finished()):
                raise _ended()
        return self._until_the_end(self._remaining(source))

    def map(self, inputs: Iterable[object]) -> Iterator[Frame]:
        """Pushes each of `inputs`, and yields what comes out, with many frames in flight."""
        _choose(self._run.inlets, None, "input")
        _choose(self._run.outlets, None, "output")
        return self._until_the_end(self._mapped(inputs))

    def set(self, id: str, /, *, at_frame: int | None = None, **properties: Value) -> None:
        """Changes live properties of a module: as soon as it can, or just before that frame."""
        values = to_texts(properties)
        self._request(lambda native: native.set(id, values, at_frame))

    def send(
        self, id: str, command: str, /, *, at_frame: int | None = None, **arguments: Value
    ) -> None:
        """Gives a module a command, such as Valve's `open`."""
        values = to_texts(arguments)
        self._request(lambda native: native.send(id, command, values, at_frame))

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Finishes what was pushed, stops other sources, and waits until files are closed."""
        run = self._run
        if raised is not None:
            return run.interrupt()
        if not run.started.is_set():
            return None
        with run.interruptible():
            run.wind_down()
            for outlet in run.outlets.values():
                outlet.keep_the_rest()
            run.join()
        if self._check and run.failures.unraised:
            run.raise_if_failed()

    def _repr_svg_(self) -> str:
        return self.plan.to_svg()

    def _plan_run(self, for_input: dict[str, Value], usual_memory: Memory) -> Run:
        finished = self._graph.finish(
            for_input | self._overrides, self._output_format, self._output_memory or usual_memory
        )
        return Run(self._graph, finished, self._options, self._listener)

    def _request(self, request: Callable[[_native.Pipeline], None]) -> None:
        with self._lock:
            request(self._run.native)
            if not self._run.started.is_set():
                self._early_requests.append(request)

    def _edge_from(self, id: str) -> PlanEdge:
        return next(edge for edge in self.plan.edges if edge.producer == id)

    def _start_for(self, id: str, frame: Frame) -> None:
        """Only the first frame tells what an open input gives."""
        with self._lock:
            if self._run.started.is_set():
                return
            edge = self._edge_from(id)
            is_on_gpu = frame.device == "cuda"
            fits = edge.kinds == (frame.kind,) and is_on_gpu == (edge.memory == "CUDA_DEVICE")
            if id == self._graph.input and not fits:
                memory: Memory = "cuda" if is_on_gpu else "host"
                self._run = self._plan_run(
                    {f"{id}.content": frame.kind, f"{id}.memory": memory}, memory
                )
                for request in self._early_requests:
                    request(self._run.native)
                self._metrics.follow(self._run.native)
            self.start()

    def _offer(self, value: object, to: str | None) -> Callable[[int], bool]:
        """A call that tries, for so many milliseconds, to push `value`."""
        id, _ = _choose(self._run.inlets, to, "input")
        kinds = self._edge_from(id).kinds
        frame = to_frame(value, "image" if "image" in kinds else kinds[0])
        self._start_for(id, frame)
        run = self._run
        if id == self._graph.input:
            _check_same_kind(frame, self._edge_from(id))

        def offer(milliseconds: int) -> bool:
            if run.inlets[id].push(frame._native, milliseconds):
                return True
            if not run.inlets[id].is_closed():
                return False
            refuse_at_exit()
            if run.ended.wait(POLL_MILLISECONDS / 1000) and run.report().aborted:
                run.raise_if_failed()
            message = f"'{id}' takes no more frames: it is closed or stopped"
            fix = "A Pipeline runs once, and map() closes it. To keep one, use push() and pull()."
            raise Error(Diagnostic("E919", message, fix))

        return offer

    def _pull(self, source: str | None, timeout: float | None, raises: bool) -> Frame | None:
        _choose(self._run.outlets, source, "output")
        if not self._graph.input:
            self.start()
        for milliseconds in _polls(timeout, "no frame has come out"):
            run = self._run
            _, outlet = _choose(run.outlets, source, "output")
            with run.interruptible():
                if not run.started.wait(milliseconds / 1000):
                    if outlet.is_open():
                        continue
                    break
                run.gather(but=outlet)
                if frame := outlet.take(milliseconds):
                    return Frame(frame)
                is_over = outlet.is_finished() and run.ended.wait(milliseconds / 1000)
            if raises:
                run.raise_next_failure()
            if is_over:
                break
        return None

    def _remaining(self, source: str | None) -> Iterator[Frame]:
        while frame := self._pull(source, None, raises=False):
            yield frame

    def _mapped(self, inputs: Iterable[object]) -> Iterator[Frame]:
        for value in inputs:
            offer = self._offer(value, None)
            _, outlet = _choose(self._run.outlets, None, "output")
            is_taken = False
            while not is_taken:
                is_taken = offer(1)
                while frame := outlet.take(0):
                    yield Frame(frame)
        self.close()
        yield from self._remaining(None)

    def _until_the_end(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        try:
            yield from frames
        except GeneratorExit:
            self._was_left = True
            self._run.abandon(stops=True)
            # The garbage collector may get here on one of the engine's own threads.
            if not _native.is_in_callback():
                self._run.join()
            raise
        except BaseException:
            self._run.interrupt()
            raise
        if self._check:
            self._run.raise_if_failed()


def plan(
    description: Description,
    *,
    target: Device = "auto",
    steps: Mapping[str, Function] | None = None,
    overrides: Mapping[str, Value] | None = None,
    strict: bool = False,
) -> Plan:
    """Plans a pipeline for a device, which this machine need not have. Raises PipelineError."""
    graph = Graph(description, steps or {})
    finished = graph.finish(overrides or {}, None, "cuda" if target == "cuda" else "host")
    options = run_options(device=target, strict=strict or graph.is_from_calls)
    return Plan(*_native.plan(finished, graph.modules, options))


def _polls(timeout: float | None, complaint: str) -> Iterator[int]:
    """Short waits, in milliseconds, so that signals are heard. Raises TimeoutError after them."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        yield round(max(0, min(POLL_MILLISECONDS, (deadline - time.monotonic()) * 1000)))
        if time.monotonic() >= deadline:
            raise TimeoutError(f"{complaint} after {timeout} s")


def _choose(ends: Mapping[str, _End], id: str | None, side: str) -> tuple[str, _End]:
    if id is None and len(ends) == 1:
        return next(iter(ends.items()))
    if id is not None and id in ends:
        return id, ends[id]
    if ends:
        message = (
            f"the pipeline has no {side} '{id}'" if id else f"the pipeline has several {side}s"
        )
        raise Error(Diagnostic("E919", message, f"Name one of: {', '.join(ends)}."))
    module = "ExternalSourceModule" if side == "input" else "ExternalSinkModule"
    fix = f"Leave exactly one {side} unconnected, or add an {module}."
    raise Error(Diagnostic("E919", f"the pipeline has no {side} for Python", fix))


def _check_same_kind(frame: Frame, edge: PlanEdge) -> None:
    if edge.kinds and frame.kind not in edge.kinds:
        message = f"a frame of kind {frame.kind} was pushed; expected {edge.kinds[0]}"
        fix = "The first frame settles the kind. Use a pipeline for each."
        raise Error(Diagnostic("E913", message, fix))


def _ended() -> Error:
    fix = "Make a new one for each loop. Leaving a loop stops its pipeline."
    return Error(Diagnostic("E919", "a Pipeline runs only once", fix))
