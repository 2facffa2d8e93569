"""QRReader, on public samples and on codes that ZXingWriter makes."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from image_files import load, noise
from PIL import Image

LINEAR = ("Code128", "EAN-13", "Code39")
MATRIX = ("QRCode", "DataMatrix", "Aztec")


@pytest.fixture
def make_code(tmp_path):
    """Makes a grey picture of a code, with no margin."""
    if not shutil.which("ZXingWriter"):
        pytest.skip("ZXingWriter is missing")

    def make(kind, text, scale=3, encoding="UTF-8"):
        path = tmp_path / "code.png"
        options = ["-size", "1x1", "-margin", "0", "-encoding", encoding]
        subprocess.run(["ZXingWriter", *options, kind, text, path], check=True)
        modules = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        if kind in LINEAR:
            modules = np.repeat(modules[:1], 20, axis=0)
        return np.kron(modules, np.ones((scale, scale), np.uint8))

    return make


@pytest.fixture
def read(framelane, tmp_path):
    """Gives the codes in a picture."""

    def run(pixels, options="", before=""):
        cv2.imwrite(str(tmp_path / "in.png"), pixels)
        line = (
            f"FileReader path=in.png ! {before} QRReader {options} ! FileWriter path=- format=jsonl"
        )
        return json.loads(framelane("run", line, cwd=tmp_path).stdout)["barcodes"]

    return run


def sheet(width, height, *placed):
    """White, with each picture at its x and y. Also gives their boxes."""
    pixels = np.full((height, width), 255, np.uint8)
    for code, x, y in placed:
        pixels[y : y + code.shape[0], x : x + code.shape[1]] = code
    return pixels, [[x, y, x + code.shape[1], y + code.shape[0]] for code, x, y in placed]


def test_public_samples_read_as_their_texts_say(framelane, shared, tmp_path):
    folder = shared / "data/media/barcodes"
    line = f'FileReader path="{folder}" ! QRReader ! FileWriter path=- format=jsonl'
    frames = [json.loads(row) for row in framelane("run", line).stdout.splitlines()]
    assert len(frames) == sum(path.suffix != ".txt" for path in folder.iterdir())
    for frame in frames:
        source = folder / frame["source"]
        texts = [code["text"] for code in frame["barcodes"]]
        truth = source.with_suffix(".txt")
        if texts or "high-res" not in source.name:
            assert texts == ([truth.read_bytes().decode()] if truth.exists() else []), source
            continue
        Image.open(source).save(tmp_path / "unread.png")
        assert not subprocess.run(
            ["ZXingReader", "-bytes", tmp_path / "unread.png"], capture_output=True, check=False
        ).stdout


@pytest.mark.parametrize("seed", range(3))
def test_every_code_on_a_sheet_is_found_where_it_is(make_code, read, seed):
    random = np.random.default_rng(seed)
    kinds = random.permutation([*MATRIX, *MATRIX, "QRCode", "QRCode", *LINEAR, "PDF417"])
    texts = ["4006381333931" if kind == "EAN-13" else f"N{n}" for n, kind in enumerate(kinds)]
    placed = []
    for n, (kind, text) in enumerate(zip(kinds, texts, strict=True)):
        code = np.rot90(make_code(kind, text, 2 + (kind in MATRIX) * n % 4), random.integers(4))
        x, y = random.integers(30, 60, 2)
        placed.append((code, n % 4 * 330 + x, n // 4 * 330 + y))
    pixels, boxes = sheet(1330, 1000, *placed)
    codes = read(pixels)
    assert sorted((code["text"], code["format"]) for code in codes) == sorted(
        zip(texts, kinds, strict=True)
    )
    assert [code["box"][1] for code in codes] == sorted(code["box"][1] for code in codes)
    for code in codes:
        np.testing.assert_allclose(code["box"], boxes[texts.index(code["text"])], atol=4)


@pytest.mark.parametrize("kind", ["Code128", "QRCode"])
def test_equal_codes_are_each_reported_once(make_code, read, kind):
    """Debian's ZXingReader 1.4 aborts on both of these pictures."""
    code = make_code(kind, "same", 2)
    assert len(read(sheet(480, 480, (code, 20, 20), (code, 250, 400))[0])) == 2
    assert len(read(sheet(1500, 1200, (make_code(kind, "same", 9), 100, 100))[0])) == 1


@pytest.mark.parametrize("kind", ["Code128", "QRCode"])
@pytest.mark.parametrize("turns", range(4))
def test_corners_start_at_the_codes_own_top_left(make_code, read, kind, turns):
    pixels, [(x1, y1, x2, y2)] = sheet(400, 400, (np.rot90(make_code(kind, "up"), turns), 50, 70))
    corners = np.roll([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], turns, axis=0)
    np.testing.assert_allclose(read(pixels)[0]["corners"], corners, atol=2)


def test_text_and_bytes_survive_json_and_plain_files(framelane, make_code, read, tmp_path):
    text = 'a "b"\\ \t\r\nżółć モ {name}'
    binary = bytes([1, 2, 0x1B, 0x80, 0x9F, 0xFF, 0xFE, 3])
    first = make_code("QRCode", text)
    second = make_code("QRCode", binary.decode("latin-1"), encoding="BINARY")
    codes = read(sheet(300, 330, (first, 20, 20), (second, 20, 200))[0])
    assert codes[0]["text"] == text
    assert [bytes.fromhex(code["bytes"]) for code in codes] == [text.encode(), binary]
    framelane("run", "FileReader path=in.png ! QRReader ! FileWriter path=out.txt", cwd=tmp_path)
    assert (tmp_path / "out.txt").read_bytes() == text.encode() + b"\n" + binary + b"\n"
    writer = "FileWriterModule strFullFileNameWithPattern=out.bin"
    framelane("run", f"FileReader path=in.png ! QRReader ! {writer}", cwd=tmp_path)
    assert (tmp_path / "out.bin").read_bytes() == text.encode() + b"\n" + binary


@pytest.mark.parametrize("pixels", ["yuv420p", "uyvy", "bgra", "rgb48"])
def test_any_pixel_format_is_read(make_code, read, pixels):
    page = sheet(151, 133, (make_code("QRCode", "hello"), 30, 30))[0]
    assert [code["text"] for code in read(page, before=f"Convert format={pixels} !")] == ["hello"]


def test_formats_and_thorough_narrow_the_search(framelane, make_code, read):
    negative = 255 - np.pad(make_code("QRCode", "light"), 20, constant_values=255)
    page = sheet(400, 300, (negative, 20, 20), (make_code("Code128", "bars", 2), 40, 200))[0]
    texts = [[c["text"] for c in read(page, o)] for o in ("", "formats=qrcode", "thorough=false")]
    assert texts == [["light", "bars"], ["light"], ["bars"]]
    line = "FileReader path=. ! QRReader formats=QR,morse ! StatSink"
    assert "E950" in framelane("validate", line, check=False).stderr


def test_pictures_with_no_code_give_none_and_huge_ones_are_refused(framelane, folders):
    for shape in [(1, 1), (2, 700), (700, 3), (39, 41), (300, 300), (1, 70000)]:
        cv2.imwrite(str(folders.input / f"{shape[1]}.png"), noise(*shape))
    assert "E951" in folders.run("jsonl", between="QRReader !", status=2)
    results = [json.loads(path.read_text())["barcodes"] for path in folders.output.iterdir()]
    assert results == [[]] * 5


def test_codes_are_outlined_on_their_picture(make_code, folders):
    page, [(x1, y1, x2, y2)] = sheet(200, 150, (make_code("QRCode", "hello"), 30, 40))
    cv2.imwrite(str(folders.input / "a.png"), np.dstack([page] * 3))
    folders.run(between="QRReader ! DrawShapes color=red thickness=4 !")
    rows, columns = np.nonzero((load(folders.output / "a.png") == (255, 0, 0)).all(axis=2))
    found = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(found, [x1 - 2, y1 - 2, x2 + 2, y2 + 2], atol=1)
