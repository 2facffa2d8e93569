"""The photo job in libvips: a file a thread, decoded straight to half size."""

from concurrent.futures import ThreadPoolExecutor

import pyvips
from photo_peer import BIAS, BINOMIAL, GAIN, QUALITY, main


def convert_all(names: list[str], threads: int) -> None:
    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    mask = pyvips.Image.new_from_array([list(BINOMIAL)], scale=sum(BINOMIAL))
    levels = pyvips.Image.identity().linear(GAIN, BIAS + 0.5, uchar=True).copy_memory()

    def convert(name: str) -> None:
        picture = pyvips.Image.jpegload(f"in/{name}", shrink=2, access="sequential")
        picture = picture.convsep(mask, precision="integer").maplut(levels)
        picture.jpegsave(f"out/{name}", Q=QUALITY, subsample_mode="on")

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(convert, names))


if __name__ == "__main__":
    main(convert_all)
