"""Spreads a pipeline's files over a Ray cluster, with one warm pipeline for each actor.

ray.init()
report = framelane.ray.run("FileReader path=in ! Resize width=640 ! FileWriter path=out/")
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Literal

try:
    import ray
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("framelane.ray needs Ray: pip install ray", name="ray") from missing

from ._actors import Actors, Batch
from ._chain import Function
from ._errors import Diagnostic, Error
from ._fed import Input, Job, Outcome, chosen_inputs
from ._graph import Description
from ._logging import log
from ._values import Value

__all__ = ["Report", "RunError", "run"]

_LARGEST_BATCH = 256
_BATCHES_AN_ACTOR = 8
_STARTS_AN_ACTOR = 3


@dataclass
class Report:
    """Each input is counted once: as done, already finished, failed or not reached."""

    done: int = 0
    already_finished: int = 0
    failed: dict[str, list[Diagnostic]] = field(default_factory=dict)
    """By the input's path, in the order of the inputs."""
    not_reached: int = 0
    aborted_by: Sequence[Diagnostic] = ()
    workers_lost: int = 0
    seconds: float = 0

    @property
    def succeeded(self) -> bool:
        return not self.failed and not self.aborted_by


class RunError(Error):
    """Files failed, or an error ended the run early."""

    def __init__(self, report: Report) -> None:
        super().__init__(*report.aborted_by, *(errors[0] for errors in report.failed.values()))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)


def run(
    description: Description,
    *,
    actors: int | None = None,
    num_cpus: float | None = None,
    num_gpus: float = 0,
    device: Literal["auto", "cpu", "cuda"] | None = None,
    steps: Mapping[str, Function] | None = None,
    overrides: Mapping[str, Value] | None = None,
    resume: bool = False,
    batch_size: int | None = None,
    retries: int = 2,
    check: bool = True,
) -> Report:
    """Runs a pipeline from files to files, which every node must see under the same paths.

    actors: how many pipelines run at once; by default as many as the cluster holds.
    num_cpus, num_gpus: what Ray sets aside for each. By default one core or, with a GPU, that
        GPU's share of the cores of the node that has fewest.
    device: by default "cuda" with `num_gpus`, and otherwise "cpu".
    batch_size: the files that an actor is given at a time; by default up to 256.
    retries: how often a file that has killed a worker on its own is tried again.
    check: whether failures raise RunError, which has the report.

    The rest is as for Pipeline. Raises PipelineError before anything has run.
    """
    for name, value in {"actors": actors, "batch_size": batch_size, "num_cpus": num_cpus}.items():
        if value is not None and value <= 0:
            raise ValueError(f"{name} is {value}; expected more than 0")
    if min(num_gpus, retries) < 0:
        raise ValueError("num_gpus and retries cannot be negative")
    if device == "cuda" and not num_gpus:
        raise ValueError("device is 'cuda', so num_gpus must say how much of a GPU an actor takes")
    started = time.monotonic()
    job = Job(description, steps or {}, overrides or {}, "cpu", 1)
    # On the CPU, since the driver need have no GPU.
    listing = job.plan(log, resume=resume)
    inputs, finished = chosen_inputs(listing)
    tally = _Tally(Report(already_finished=finished, not_reached=len(inputs)), retries)
    if inputs:
        if not ray.is_initialized():
            ray.init()
        cores = num_cpus or _usual_cores(num_gpus)
        count = actors or _room_for_actors(cores, num_gpus)
        tally.most_failed_starts = count * _STARTS_AN_ACTOR
        size = batch_size or min(_LARGEST_BATCH, len(inputs) // (count * _BATCHES_AN_ACTOR))
        waiting = deque(_batches(inputs, size))
        device = device or ("cuda" if num_gpus else "cpu")
        job = replace(job, device=device, threads=max(1, int(cores)))
        pool = Actors(job, min(count, len(waiting)), num_cpus=cores, num_gpus=num_gpus)
        with closing(pool):
            for batch, result in pool.results(waiting):
                tally.add(batch, result, waiting)
    listing.native.remove_abandoned_files()
    report = tally.finish(time.monotonic() - started)
    if check and not report.succeeded:
        raise RunError(report)
    return report


class _Tally:
    """Makes the report, and puts what a dead worker held back among the waiting batches."""

    def __init__(self, report: Report, retries: int) -> None:
        self.most_failed_starts = _STARTS_AN_ACTOR
        self._report = report
        self._retries = retries
        self._failed: dict[Input, list[Diagnostic]] = {}
        self._deaths: Counter[int] = Counter()  # By group.
        self._failed_starts = 0  # In a row.
        self._warned: set[Diagnostic] = set()

    def add(self, batch: Batch, result: Outcome | Exception, waiting: deque[Batch]) -> None:
        if isinstance(result, Outcome):
            self._add_outcome(batch, result)
        else:
            self._add_death(batch, result, waiting)
        if self._report.aborted_by:
            waiting.clear()

    def finish(self, seconds: float) -> Report:
        failed = {input.path: errors for input, errors in sorted(self._failed.items())}
        return replace(self._report, failed=failed, seconds=seconds)

    def _add_outcome(self, batch: Batch, outcome: Outcome) -> None:
        self._failed_starts = 0
        for warning in outcome.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                log(warning)
        if outcome.fatal:
            self._report.aborted_by = self._report.aborted_by or outcome.fatal
            return
        for input in batch:
            self._settle(input, outcome.errors.get(input.position, []))

    def _add_death(self, batch: Batch, death: Exception, waiting: deque[Batch]) -> None:
        self._report.workers_lost += 1
        groups = _batches(batch, 1)
        if not groups:
            self._failed_starts += 1
            if self._failed_starts >= self.most_failed_starts:
                message = f"workers die as they start the pipeline: {death}"
                self._report.aborted_by = [Diagnostic("E934", message)]
            return
        if len(groups) == 1:
            self._deaths[batch[0].group] += 1
        deaths = self._deaths[batch[0].group]
        if deaths <= self._retries:
            waiting.extendleft(reversed(groups))
            return
        message = f"its worker died on each of {deaths} tries" if deaths > 1 else "its worker died"
        if isinstance(death, ray.exceptions.OutOfMemoryError):
            message += ", for lack of memory"
        fix = "Run the pipeline on this file alone, and see Ray's log of that worker."
        for input in batch:
            self._settle(input, [Diagnostic("E933", message, fix, path=input.path)])

    def _settle(self, input: Input, errors: list[Diagnostic]) -> None:
        self._report.not_reached -= 1
        if errors:
            self._failed[input] = errors
            log(errors[0])
        else:
            self._report.done += 1


def _batches(inputs: Sequence[Input], size: int) -> list[Batch]:
    """Of about `size` inputs each, with no group cut in two."""
    groups: dict[int, list[Input]] = {}
    for input in inputs:
        groups.setdefault(input.group, []).append(input)
    batches: list[list[Input]] = []
    for group in groups.values():
        if not batches or len(batches[-1]) >= size:
            batches.append([])
        batches[-1] += group
    return list(batches)


def _nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _usual_cores(num_gpus: float) -> float:
    nodes = [node for node in _nodes() if num_gpus and node.get("GPU", 0) >= num_gpus]
    return max(1, min((node.get("CPU", 0) * num_gpus // node["GPU"] for node in nodes), default=1))


def _room_for_actors(num_cpus: float, num_gpus: float) -> int:
    needs = {name: need for name, need in {"CPU": num_cpus, "GPU": num_gpus}.items() if need}
    count = sum(
        min(int(node.get(name, 0) / need) for name, need in needs.items()) for node in _nodes()
    )
    if count == 0:
        message = f"no node of the cluster has num_cpus={num_cpus:g} and num_gpus={num_gpus:g}"
        fix = "Ask for less or, on a cluster that grows by itself, say how many actors to wait for."
        raise Error(Diagnostic("E934", message, fix))
    return count
