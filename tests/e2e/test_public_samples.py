"""The public sample images decode as their SOURCE.md says."""

import hashlib
import re

import numpy as np
import pytest
from image_files import JPEG_TOLERANCE, difference, load
from PIL import Image


def source_rows(shared, pattern):
    """The cells of the table rows in the samples' SOURCE.md whose first cell matches."""
    lines = (shared / "data/media/SOURCE.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return [row for row in rows if row and re.fullmatch(pattern, row[0])]


def test_exif_samples(folders, shared):
    folders.run("ppm", source=shared / "data/media/exif", writer="metadata=strip")
    upright = folders.pixels("Landscape_1", "ppm")
    assert upright.shape == (1200, 1800, 3)
    for number in range(9):
        assert difference(folders.pixels(f"Landscape_{number}", "ppm"), upright) < 4


def test_jpeg_samples(folders, shared):
    log = folders.run(source=shared / "data/media/jpeg", status=2)
    assert re.search("monkey12.jpg.*12-bit JPEG", log)
    rows = [row for row in source_rows(shared, r".*/.*\.jpg") if "12-bit" not in row[1]]
    assert len(rows) == len(list(folders.output.iterdir())) == 9
    for path, _, size, means in rows:
        written = Image.open(folders.output / path.split("/")[-1].replace(".jpg", ".png"))
        assert f"{written.width}x{written.height}" == size
        expected = [float(mean) for mean in means.split(",")]
        assert np.array(written.convert("RGB")).mean((0, 1)) == pytest.approx(expected, abs=1), path
    arithmetic, huffman = folders.pixels("testimgari"), folders.pixels("testimgint")
    assert difference(arithmetic, huffman) < JPEG_TOLERANCE[folders.device]


def test_pngsuite(folders, shared):
    source = shared / "data/media/pngsuite"
    folders.run(source=source)
    paths = sorted(source.glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        actual, expected = folders.pixels(path.stem), load(path)
        if actual.ndim > expected.ndim:  # OpenCV ignores a grey picture's transparent level.
            assert set(np.unique(actual[..., 3])) == {0, np.iinfo(actual.dtype).max}
            actual = actual[..., 0]
        assert np.array_equal(actual, expected), path.name
        if (
            path.stem[3] == "i"
            and (twin := path.with_stem(f"{path.stem[:3]}n{path.stem[4:]}")).exists()
        ):
            assert np.array_equal(actual, folders.pixels(twin.stem)), path.name


def test_photo_samples(folders, shared):
    folders.run("raw", source=shared / "data/media/photos")
    rows = source_rows(shared, r"kodim\d+\.png")
    assert len(rows) == 6
    for name, _, md5 in rows:
        packed = (folders.output / name.replace(".png", ".raw")).read_bytes()
        assert hashlib.md5(packed).hexdigest() == md5
