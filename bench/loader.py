"""A PyTorch loop over JPEG files, fed by Framelane and by torchvision's CUDA decoder.

Usage: python bench/loader.py PHOTO.jpg [--count N] [--repeats N]

Each gives normalised 224x224 float32 batches on the GPU. The loop only sums them, so the loader is
what is timed. Exits with 2 if a loader's pictures are wrong, or Framelane's touch the host.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import framelane
import numpy as np
import torch
from framelane.modules import Batch, FileReader, Preprocess
from torchvision.io import decode_jpeg
from torchvision.transforms import v2

BATCH = 56  # A whole number of pictures for each of an H100's seven JPEG engines.
BATCHES_READ_AHEAD = 3
SIDE = 224
MEAN = [0.485, 0.456, 0.406]
STDDEV = [0.229, 0.224, 0.225]
LEAST_PSNR = 35

Loader = Callable[[Path], Iterator[torch.Tensor]]


def from_framelane(folder: Path) -> Iterator[torch.Tensor]:
    pipeline = framelane.Pipeline(
        FileReader(path=folder)
        | Preprocess(width=SIDE, height=SIDE, fit="stretch", mean=MEAN, stddev=STDDEV)
        | Batch(size=BATCH),
        device="cuda",
    )
    for batch in pipeline:
        yield torch.from_dlpack(batch)
    totals = pipeline.statistics().totals
    if totals["raw_downloads"] or totals["raw_uploads"]:
        fail(f"raw pixels crossed the bus: {totals}")


def transforms(working_type: torch.dtype) -> Callable[[torch.Tensor], torch.Tensor]:
    steps = [
        v2.ToDtype(working_type),
        v2.Resize((SIDE, SIDE)),
        v2.ToDtype(torch.float32),
        v2.Normalize([255 * mean for mean in MEAN], [255 * stddev for stddev in STDDEV]),
    ]
    return v2.Compose(steps)  # type: ignore[no-any-return]


def read(paths: list[Path]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.fromfile(path, np.uint8)) for path in paths]


def from_torchvision(working_type: torch.dtype, folder: Path) -> Iterator[torch.Tensor]:
    """At its best: files are read ahead, and as they have one size a whole batch is one call."""
    transform = transforms(working_type)
    paths = sorted(folder.iterdir())
    with ThreadPoolExecutor(BATCHES_READ_AHEAD) as pool:
        starts = range(0, len(paths), BATCH)
        reads = deque(
            pool.submit(read, paths[at : at + BATCH]) for at in starts[:BATCHES_READ_AHEAD]
        )
        for start in starts:
            later = start + BATCHES_READ_AHEAD * BATCH
            if later < len(paths):
                reads.append(pool.submit(read, paths[later : later + BATCH]))
            yield transform(torch.stack(decode_jpeg(reads.popleft().result(), device="cuda")))


def fail(reason: str) -> None:
    print(reason, file=sys.stderr)
    sys.exit(2)


def time_loop(
    loader: Loader, folder: Path, count: int, wanted: torch.Tensor
) -> tuple[float, float]:
    """Pictures a second, and the PSNR of their mean."""
    start = time.perf_counter()
    total = torch.zeros_like(wanted)
    for batch in loader(folder):
        total += batch.sum(0)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    error = (total / count - wanted) * torch.tensor(STDDEV, device="cuda")[:, None, None]
    return count / seconds, float(-10 * error.square().mean().log10())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    loaders: dict[str, Loader] = {
        "Framelane": from_framelane,
        "torchvision, resizing bytes": partial(from_torchvision, torch.uint8),
        "torchvision, resizing in FP16": partial(from_torchvision, torch.float16),
    }
    wanted = transforms(torch.float32)(decode_jpeg(read([arguments.photo])[0])).cuda()
    print(f"{arguments.count} files in batches of {BATCH}, {torch.cuda.get_device_name()}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        folder = Path(scratch)
        first = shutil.copy(arguments.photo, folder / "000000.jpg")
        for index in range(1, arguments.count):
            os.link(first, folder / f"{index:06}.jpg")
        for name, loader in loaders.items():
            _warm_up, *runs = (
                time_loop(loader, folder, arguments.count, wanted)
                for _ in range(arguments.repeats + 1)
            )
            rates = sorted(rate for rate, _ in runs)
            psnr = min(psnr for _, psnr in runs)
            spread = f"{rates[0]:,.0f} to {rates[-1]:,.0f}"
            print(f"{name}: {statistics.median(rates):,.0f} photos/s ({spread}), {psnr:.1f} dB")
            if psnr < LEAST_PSNR:
                fail(f"{name} is under {LEAST_PSNR} dB")


if __name__ == "__main__":
    main()
