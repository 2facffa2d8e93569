"""Keyword arguments as the engine's options."""

import os
from collections.abc import Iterable

from . import _native


def _within(name: str, value: int, most: int) -> int:
    if not 0 <= value <= most:
        raise ValueError(f"{name} is {value}; expected 0 to {most}")
    return value


def run_options(
    *,
    device: str,
    strict: bool,
    frames: int | None = None,
    threads: int = 0,
    streams: int = 0,
    optimize: bool = False,
    disable: str | Iterable[str] = (),
    trace: str | os.PathLike[str] | None = None,
    shard: tuple[int, int] | None = None,
    resume: bool = False,
) -> _native.RunOptions:
    if device not in _native.DeviceChoice.__members__:
        raise ValueError(
            f"device is {device!r}; expected 'auto', 'cpu' or 'cuda'. "
            "CUDA_VISIBLE_DEVICES chooses among several GPUs."
        )
    options = _native.RunOptions()
    options.device = _native.DeviceChoice[device]
    options.frame_limit = None if frames is None else _within("frames", frames, 2**63 - 1)
    options.threads = _within("threads", threads, options.MOST_THREADS)
    options.streams = _within("streams", streams, options.MOST_STREAMS)
    options.strict = bool(strict)
    options.optimize = bool(optimize)
    options.disable(disable if isinstance(disable, str) else ",".join(disable))
    options.trace_to(os.fsdecode(trace or ""))
    options.resume = bool(resume)
    if shard is not None:
        index, count = shard
        if not 0 <= index < count < 2**32:
            raise ValueError(f"shard is {shard}; expected (i, n), with i from 0 to n - 1")
        options.set_shard(index, count)
    return options
