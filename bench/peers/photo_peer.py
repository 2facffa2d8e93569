"""The command line that the photo peers share: SCRIPT COUNT THREADS [REPEATS].

A peer turns in/000000.jpg and onward into files of the same names in out/. Without REPEATS it
does so once. With it, it warms up and then prints the seconds of that many runs.
"""

import os
import sys
import time
from collections.abc import Callable

GAIN = 1.2
BIAS = 9
QUALITY = 90
BINOMIAL = (1, 4, 6, 4, 1)
WARM_UP_FILES = 500


def main(convert_all: Callable[[list[str], int], None]) -> None:
    """Runs `convert_all(file_names, threads)` as the command line asks."""
    count, threads, *repeats = map(int, sys.argv[1:])
    names = [f"{index:06}.jpg" for index in range(count)]
    if not repeats:
        convert_all(names, threads)
        return
    convert_all(names[:WARM_UP_FILES], threads)
    for _ in range(repeats[0]):
        for name in os.listdir("out"):
            os.remove(f"out/{name}")
        start = time.perf_counter()
        convert_all(names, threads)
        print(time.perf_counter() - start)
