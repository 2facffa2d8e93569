"""A pipeline that is planned and started once, and is then fed files a batch at a time."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ._chain import Function
from ._errors import Diagnostic, Error, PipelineError
from ._graph import Description, Graph
from ._options import run_options
from ._run import Listener, Run
from ._values import Value


class Input(NamedTuple):
    position: int
    group: int
    """Inputs that compete for an output's name have the same, and must be in one batch."""
    path: str


@dataclass(frozen=True)
class Job:
    """All that another process needs in order to plan the same pipeline."""

    description: Description
    steps: Mapping[str, Function]
    overrides: Mapping[str, Value]
    device: str
    threads: int
    folder: str = field(default_factory=os.getcwd)

    def plan(self, listener: Listener, *, resume: bool = False) -> Run:
        """Raises PipelineError."""
        graph = Graph(self.description, self.steps)
        options = run_options(
            device=self.device, strict=graph.is_from_calls, threads=self.threads, resume=resume
        )
        options.fed = True
        run = Run(graph, graph.finish(self.overrides, None, "host"), options, listener)
        if run.outlets:
            message = "the run cannot be spread over workers, because its frames go to Python"
            raise PipelineError(Diagnostic("E929", message, "End each branch with a writer."))
        return run


def chosen_inputs(run: Run) -> tuple[list[Input], int]:
    """Those that are to be read, and the number that are finished already."""
    inputs, finished = run.native.chosen_inputs()
    return [Input(*found) for found in inputs], finished


@dataclass
class Outcome:
    errors: dict[int, list[Diagnostic]] = field(default_factory=dict)
    """By position. An input with none has all its outputs, whole."""
    warnings: list[Diagnostic] = field(default_factory=list)
    fatal: Sequence[Diagnostic] = ()
    """Why the pipeline cannot go on. The batch is then not done."""


class FedPipeline:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._run: Run | None = None
        self._paths: list[str] = []
        self._heard: list[Diagnostic] = []
        self._done: dict[int, Sequence[Diagnostic]] = {}

    def feed(self, batch: Sequence[Input]) -> Outcome:
        """Returns when every output of the batch is written. The first call starts the pipeline."""
        try:
            run = self._run or self._start()
            self._check_listing(batch)
        except Error as error:
            return Outcome(fatal=error.diagnostics)
        # A batch comes again if the answer was lost.
        fresh = [input for input in batch if input.position not in self._done]
        goes_on = run.native.feed([input.position for input in fresh])
        errors = [found for found in self._heard if found.severity == "error"]
        outcome = Outcome(warnings=[found for found in self._heard if found.severity != "error"])
        self._heard.clear()
        if not goes_on:
            outcome.fatal = errors or [Diagnostic("E934", "a worker's pipeline has stopped")]
            return outcome
        blamed = _blame(errors, fresh)
        self._done.update({input.position: blamed.get(input.path, ()) for input in fresh})
        outcome.errors = {at: list(self._done[at]) for at, _, _ in batch if self._done[at]}
        return outcome

    def _start(self) -> Run:
        if os.path.isdir(self._job.folder):
            os.chdir(self._job.folder)
        self._run = self._job.plan(self._heard.append)
        self._paths = [input.path for input in chosen_inputs(self._run)[0]]
        self._run.start()
        return self._run

    def _check_listing(self, batch: Sequence[Input]) -> None:
        for position, _, path in batch:
            if self._paths[position : position + 1] != [path]:
                message = "a worker does not find the same files as the driver"
                fix = "Give every node the same folder, and leave it unchanged during the run."
                raise Error(Diagnostic("E934", message, fix, path=path))


def _blame(errors: Sequence[Diagnostic], batch: Sequence[Input]) -> dict[str, list[Diagnostic]]:
    """By path. An error that names no input counts against them all."""
    paths = {input.path for input in batch}
    blamed: dict[str, list[Diagnostic]] = {}
    for error in errors:
        named = paths & {error.path, error.file} or paths & {os.path.dirname(error.path) + "/"}
        for path in named or paths:
            blamed.setdefault(path, []).append(error)
    return blamed
