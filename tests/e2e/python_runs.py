"""What the tests of the Python package share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import framelane as fl
import numpy as np
from PIL import Image

PACKAGE_PARENT = Path(fl.__file__).parents[1]
SIGNAL = "TestSignalGenerator width=64 height=48"


def random_pictures(count, seed=0, shape=(24, 40, 3)):
    return list(np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8))


def write_pictures(folder, count=5):
    """Returns their pixels, in the order of their names."""
    folder.mkdir(exist_ok=True)
    pictures = random_pictures(count)
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{index:03}.png")
    return pictures


def through(description, value, **options):
    """The one frame that comes out for `value`."""
    (frame,) = fl.Pipeline(description, **options).map([value])
    return frame


def start_script(source, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-u", "-c", textwrap.dedent(source), *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(PACKAGE_PARENT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def run_script(source, *arguments, **options):
    """Its output. It must end well, and say nothing else."""
    with start_script(source, *arguments, **options) as process:
        try:
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, ""), errors
    return output
