"""Ray's ActorPool, holding only the actors that are alive.

Ray places and restarts the actors, but does not repeat their calls: a call would then wait for an
actor whose node may be gone for good, and would bring the file that killed it back with the rest.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.util import ActorPool

from ._errors import Diagnostic, Error
from ._fed import FedPipeline, Input, Job, Outcome

Batch = Sequence[Input]

_POLL_SECONDS = 0.1


class _Actor(FedPipeline):
    def identify(self) -> str:
        return str(ray.get_runtime_context().get_actor_id())

    def work(self, batch: Batch) -> tuple[str, Outcome]:
        return self.identify(), self.feed(batch)


class Actors:
    def __init__(self, job: Job, count: int, *, num_cpus: float, num_gpus: float) -> None:
        remote: Any = ray.remote(num_cpus=num_cpus, num_gpus=num_gpus, max_restarts=-1)(_Actor)
        self._all = [remote.remote(job) for _ in range(count)]
        self._pool = ActorPool([])
        self._starting: dict[Any, Any] = {}
        self._ids: dict[Any, str] = {}
        self._warm: set[str] = set()
        self._held: dict[str, tuple[Any, Batch]] = {}
        for actor in self._all:
            self._await(actor)

    def results(self, waiting: deque[Batch]) -> Iterator[tuple[Batch, Outcome | Exception]]:
        """Each batch, with what came of it. The caller may change `waiting` meanwhile.

        An actor's first batch is an empty one, so that no file is blamed for a failure to start.
        """
        while waiting or self._pool.has_next():
            self._admit()
            while waiting and self._pool.has_free():
                self._pool.submit(self._assign, waiting)
            try:
                id, outcome = self._pool.get_next_unordered(_POLL_SECONDS)
            except TimeoutError:
                continue
            except (RayActorError, OutOfMemoryError) as death:
                yield self._withdraw(death), death
            else:
                self._warm.add(id)
                yield self._held.pop(id)[1], outcome

    def close(self) -> None:
        for actor in self._all:
            ray.kill(actor)

    def _await(self, actor: Any) -> None:
        self._starting[actor.identify.options(max_task_retries=-1).remote()] = actor

    def _admit(self) -> None:
        """Waits for an actor only if none is at hand."""
        is_empty = not self._pool.has_next() and not self._pool.has_free()
        for answer in ray.wait(list(self._starting), timeout=None if is_empty else 0)[0]:
            actor = self._starting.pop(answer)
            try:
                self._ids[actor] = ray.get(answer)
            except (RayActorError, OutOfMemoryError) as error:
                fix = "Install Framelane, and what the pipeline's functions import, on every node."
                raise Error(Diagnostic("E934", f"a worker cannot start: {error}", fix)) from error
            self._pool.push(actor)

    def _assign(self, actor: Any, waiting: deque[Batch]) -> Any:
        id = self._ids[actor]
        batch = waiting.popleft() if id in self._warm else ()
        self._held[id] = actor, batch
        return actor.work.remote(batch)

    def _withdraw(self, death: Exception) -> Batch:
        """Keeps the dead actor out of the pool until it is back, and returns what it held."""
        idle = {self._ids[actor]: actor for actor in iter(self._pool.pop_idle, None)}
        # A kill by Ray's memory monitor names no actor, but the pool takes that one for idle.
        id = getattr(death, "actor_id", None) or next(id for id in idle if id in self._held)
        idle.pop(id, None)
        for actor in idle.values():
            self._pool.push(actor)
        actor, batch = self._held.pop(id)
        self._warm.discard(id)
        self._await(actor)
        return batch
