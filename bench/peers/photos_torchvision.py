"""The photo job in torchvision on CUDA: batches in half precision, files on helper threads."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from photo_peer import BIAS, BINOMIAL, GAIN, QUALITY, main
from torch.nn import functional
from torchvision.io import decode_jpeg, encode_jpeg

BATCH = 56  # A whole number of pictures for each of an H100's seven JPEG engines.
BATCHES_READ_AHEAD = 3


def read(names: list[str]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.fromfile(f"in/{name}", np.uint8)) for name in names]


def write(names: list[str], joined: torch.Tensor, sizes: list[int]) -> None:
    for name, data in zip(names, joined.split(sizes), strict=True):
        with open(f"out/{name}", "wb") as file:
            file.write(data.numpy().data)


def convert(files: list[torch.Tensor], weights: torch.Tensor) -> list[torch.Tensor]:
    pictures = torch.stack(decode_jpeg(files, device="cuda")).half()
    pictures = functional.avg_pool2d(pictures, 2)
    pictures = functional.pad(pictures, (2, 2, 2, 2), mode="reflect")
    pictures = functional.conv2d(pictures, weights, groups=3)
    pictures = pictures.add_(BIAS + 0.5).clamp_(0, 255).to(torch.uint8)
    torch.cuda.synchronize()  # The encoder works on a stream of its own.
    return list(encode_jpeg(list(pictures), quality=QUALITY))


def convert_all(names: list[str], threads: int) -> None:
    taps = torch.tensor(BINOMIAL) / sum(BINOMIAL)
    weights = (GAIN * torch.outer(taps, taps)).repeat(3, 1, 1, 1).half().cuda()
    batches = [names[start : start + BATCH] for start in range(0, len(names), BATCH)]
    with ThreadPoolExecutor(threads) as pool, torch.no_grad():
        reads = deque(pool.submit(read, batch) for batch in batches[:BATCHES_READ_AHEAD])
        writes = []
        for later, batch in enumerate(batches, BATCHES_READ_AHEAD):
            if later < len(batches):
                reads.append(pool.submit(read, batches[later]))
            encoded = convert(reads.popleft().result(), weights)
            sizes = [data.numel() for data in encoded]
            writes.append(pool.submit(write, batch, torch.cat(encoded).cpu(), sizes))
        for pending in writes:
            pending.result()


if __name__ == "__main__":
    main(convert_all)
