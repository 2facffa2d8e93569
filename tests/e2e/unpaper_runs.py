"""Running `framelane unpaper` and Debian's unpaper 7.0.0, the oracle, and comparing the results."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

ORACLE = Path("/usr/bin/unpaper")


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    files: dict  # The kind and the pixels of each new PNM file, by name.


def run_in(folder, command, line):
    """Runs in a new folder, so that the inputs are `../NAME`."""
    folder.mkdir()
    words = [*command, *shlex.split(line)]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=300)
    files = {path.name: (path.read_bytes()[:2], pixels(path)) for path in folder.iterdir()}
    return Outcome(result.returncode, result.stdout, result.stderr, files)


def run_oracle(folder, line):
    if not ORACLE.is_file() or ORACLE.resolve().name != "unpaper":
        pytest.skip(f"{ORACLE} is missing: install Debian's unpaper 7.0.0")
    return run_in(folder, [ORACLE], line)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("L") if image.mode == "1" else image)


def assert_same_files(ours, theirs):
    assert sorted(ours) == sorted(theirs)
    for name, (kind, expected) in theirs.items():
        our_kind, actual = ours[name]
        assert (our_kind, actual.shape) == (kind, expected.shape), name
        assert np.count_nonzero(actual != expected) == 0, name


def text_page(width=400, height=300, degrees=1.5):
    """Grey, with skewed lines off the centre, a black edge and a speck."""
    page = Image.new("L", (width, height), 255)
    for top in range(60, height - 60, 12):
        ImageDraw.Draw(page).rectangle((90, top, width - 110, top + 5), fill=0)
    page = page.rotate(degrees, Image.BICUBIC, fillcolor=255)
    ImageDraw.Draw(page).rectangle((0, 0, 24, height), fill=0)
    page.putpixel((150, 20), 0)
    return page
