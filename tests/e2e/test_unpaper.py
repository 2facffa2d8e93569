"""Where `framelane unpaper` goes beyond unpaper: mended defects, formats, documents and options."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from image_files import difference, picture
from PIL import Image, ImageSequence
from unpaper_runs import pixels, text_page

WIDTHS = [400, 360, 440]


@pytest.fixture
def unpaper(framelane, tmp_path):
    """Runs in a folder with pages of three sizes: `1.pgm` to `3.pgm`, and all in `book.tif`."""
    pages = [text_page(width, degrees=width / 200) for width in WIDTHS]
    for number, page in enumerate(pages, 1):
        page.save(tmp_path / f"{number}.pgm")
    pages[0].save(tmp_path / "book.tif", save_all=True, append_images=pages[1:], dpi=(100, 100))

    def run(line, status=0, **options):
        result = framelane("unpaper", *line.split(), cwd=tmp_path, check=False, **options)
        assert result.returncode == status, result.stderr
        assert status == 0 or result.stderr.startswith("unpaper: error: ")
        return result

    return run


def tool(*words):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is missing")
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def pictures_in(path):
    """The pixels of a TIFF's pages, or of a valid PDF's images."""
    if path.suffix == ".tif":
        with Image.open(path) as file:
            return [np.array(page) for page in ImageSequence.Iterator(file)]
    tool("qpdf", "--check", path)
    tool("pdfimages", "-png", path, f"{path}-image")
    return [pixels(image) for image in sorted(path.parent.glob(f"{path.name}-image*"))]


def widths_in(path):
    return [page.shape[1] for page in pictures_in(path)]


def test_it_is_installed_on_request_and_replaces_nothing(unpaper, tmp_path):
    unpaper("--install bin")
    unpaper("--install bin")
    assert tool(tmp_path / "bin/unpaper", "--version") == "7.0.0\n"
    (tmp_path / "unpaper").write_text("the system's")
    unpaper("--install .", status=1)
    assert (tmp_path / "unpaper").read_text() == "the system's"


def test_help_lists_the_options(unpaper):
    assert "--mask-scan-size, -ms PAIR" in unpaper("--help").stdout


def test_each_sheet_is_treated_as_if_alone(unpaper, tmp_path):
    unpaper("--zoom 0.5 --sheet 1-100 %d.pgm all%d.pgm")
    for number in (1, 2, 3):
        unpaper(f"--zoom 0.5 {number}.pgm alone{number}.pgm")
        together, alone = (tmp_path / f"{name}{number}.pgm" for name in ("all", "alone"))
        assert together.read_bytes() == alone.read_bytes()


def test_an_inserted_blank_has_its_neighbours_size(unpaper, tmp_path):
    unpaper("-n --insert-blank 1 %d.pgm o%d.pgm")
    assert np.array_equal(pixels(tmp_path / "o1.pgm"), np.full((300, 400), 255))
    assert np.array_equal(pixels(tmp_path / "o4.pgm"), pixels(tmp_path / "3.pgm"))


def test_an_existing_output_is_replaced_only_on_request(unpaper, tmp_path):
    (tmp_path / "out.pnm").touch()
    assert "already present" in unpaper("--no-processing 1 1.pgm out.pnm", status=1).stderr
    assert (tmp_path / "out.pnm").read_bytes() == b""
    unpaper("--overwrite --no-processing 1 1.pgm out.pnm")
    assert np.array_equal(pixels(tmp_path / "out.pnm"), pixels(tmp_path / "1.pgm"))


def test_a_damaged_input_fails_only_its_sheet(unpaper, tmp_path):
    (tmp_path / "2.pgm").write_text("P5 no picture")
    result = unpaper("--progress -n %d.pgm o%d.pgm", status=1)
    assert "2.pgm" in result.stderr
    assert result.stdout.splitlines()[1::2] == [
        "[1/3] sheet 1 done",
        "[2/3] sheet 2 failed",
        "[3/3] sheet 3 done",
    ]
    assert np.array_equal(pixels(tmp_path / "o3.pgm"), pixels(tmp_path / "3.pgm"))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("missing.pgm o.pgm", "missing.pgm"),
        ("-bp 0 1.pgm o.pgm", "black_filter_step"),
        ("-bp -2 1.pgm o.pgm", "--blackfilter-scan-step '-2'"),
        ("--start-sheet -1 1.pgm o.pgm", "--start-sheet '-1'"),
        ("--zoom 100000 1.pgm o.pgm", "at most"),
        ("1.pgm folder/", "no file name"),
        ("book.tif o.pgm", "page%03d"),
        ("--start-sheet 4 book.tif o%d.pgm", "no page 4"),
        ("--stats 1.pgm 1.pgm o.pgm", "--stats"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(unpaper, tmp_path, line, named):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert named in unpaper(line, status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_names_choose_the_format(unpaper, tmp_path):
    formats = {"a.png": "PNG", "b.TIF": "TIFF", "c.jpg": "JPEG", "{name}.pbm": "PPM"}
    assert unpaper("-n --dpi 200 " + " ".join(f"1.pgm {name}" for name in formats)).stderr == ""
    for name, expected in formats.items():
        assert difference(pixels(tmp_path / name), pixels(tmp_path / "1.pgm")) < 2
        with Image.open(tmp_path / name) as image:
            assert image.format == expected
            assert expected == "PPM" or round(image.info["dpi"][0]) == 200


@pytest.mark.parametrize(
    ("options", "points"),
    [
        ("--dpi 50 --stretch 4in,2in", "288 x 144"),
        ("--dpi 50 --size 6in,3in --post-zoom 2", "432 x 216"),
        ("--dpi 50 --stretch 4in,2in --post-stretch 200,100", "144 x 72"),
        ("--dpi 10 --split", "590.4 x 835.2"),
    ],
)
def test_a_page_resampled_to_a_paper_size_has_that_size(unpaper, tmp_path, options, points):
    unpaper("-n book.tif book.pdf")
    unpaper(f"-n {options} book.pdf out.pdf")
    assert f" {points} pts" in tool("pdfinfo", tmp_path / "out.pdf")


def test_a_full_standard_output_is_an_error_that_costs_no_sheet(program, tmp_path):
    text_page().save(tmp_path / "in.pgm")
    with open("/dev/full", "w") as full:
        words = [program, "unpaper", "in.pgm", "a.pgm", "in.pgm", "b.pgm"]
        result = subprocess.run(words, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert message.startswith("unpaper: error: ") and "No space" in message
    assert (tmp_path / "b.pgm").exists()


def test_advice_suits_this_verb(unpaper):
    assert "a name of its own" in unpaper("-op 2 1.pgm o.pgm o.pgm", status=1).stderr


def test_options_choose_the_format_and_quality(unpaper, tmp_path):
    unpaper("--output-format jpg 1.pgm default.pnm")
    unpaper("--output-format jpg --jpeg-quality 20 1.pgm poor.pnm")
    assert (tmp_path / "poor.pnm").read_bytes().startswith(b"\xff\xd8")
    assert (tmp_path / "poor.pnm").stat().st_size < (tmp_path / "default.pnm").stat().st_size


def test_inputs_that_unpaper_refuses(unpaper, tmp_path):
    picture().save(tmp_path / "colour.jpg", quality=98)
    picture().convert("RGBA").save(tmp_path / "alpha.png")
    grey = np.asarray(picture(mode="L"))
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert unpaper("-n colour.jpg a.pnm alpha.png b.pnm deep.png c.pnm").stderr == ""
    assert difference(pixels(tmp_path / "a.pnm"), picture()) < 2
    assert np.array_equal(pixels(tmp_path / "b.pnm"), picture())
    assert np.array_equal(pixels(tmp_path / "c.pnm"), grey)


def test_a_page_of_17000_by_17000_pixels(unpaper, tmp_path):
    side = 17_000
    header = f"P4\n{side} {side}\n".encode()
    rows = np.zeros((side, side // 8), np.uint8)
    rows[4000:13000:3, 500:1600] = 0xFF
    (tmp_path / "huge.pbm").write_bytes(header + rows.tobytes())
    unpaper("huge.pbm out.pbm")
    written = (tmp_path / "out.pbm").read_bytes()
    assert written.startswith(header)
    ink = np.bitwise_count(np.frombuffer(written, np.uint8, offset=len(header))).sum()
    assert ink == pytest.approx(np.bitwise_count(rows).sum(), rel=0.01)


@pytest.mark.parametrize("source", ["book.tif", "%d.pgm"])
@pytest.mark.parametrize("target", ["out.tif", "o{x}.pdf"])
def test_documents_gather_the_same_pixels_as_files_get(unpaper, tmp_path, source, target):
    unpaper("%d.pgm o%d.pgm")
    assert unpaper(f"--pdf-quality high {source} {target}").stderr == ""
    for number, page in zip((1, 2, 3), pictures_in(tmp_path / target), strict=True):
        assert np.array_equal(page, pixels(tmp_path / f"o{number}.pgm"))


@pytest.mark.parametrize("source", ["book.tif", "book.pdf"])
@pytest.mark.parametrize(
    ("options", "widths"),
    [
        ("--sheet 1,3", [400, 440]),
        ("--start-sheet 2", [360, 440]),
        ("--output-pages 2", [200, 200, 180, 180, 220, 220]),
        ("--input-pages 2", [800, 880]),
        ("--insert-blank 3", [400, 360, 360, 440]),
        ("--insert-blank 4", [400, 360, 440, 440]),
    ],
)
def test_a_documents_pages_are_sheets(unpaper, tmp_path, source, options, widths):
    unpaper("-n book.tif book.pdf")
    unpaper(f"-n {options} {source} out.pdf")
    assert widths_in(tmp_path / "out.pdf") == widths


@pytest.mark.parametrize("source", ["book.tif", "book.pdf", "%d.pgm"])
def test_a_pattern_gives_each_page_a_file(unpaper, tmp_path, source):
    unpaper("-n book.tif book.pdf")
    unpaper(f"-n {source} o%d.pdf")
    unpaper(f"-n {source} o%d.png")
    assert [widths_in(tmp_path / f"o{n}.pdf") for n in (1, 2, 3)] == [[w] for w in WIDTHS]
    assert [pixels(tmp_path / f"o{n}.png").shape[1] for n in (1, 2, 3)] == WIDTHS


def test_text_pages_are_kept_unless_asked_for(unpaper, tmp_path):
    (tmp_path / "raw.pdf").write_text(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        "2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n"
        "3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 144 72]/Contents 4 0 R/Resources"
        "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n"
        "4 0 obj <</Length 34>> stream\nBT /F 24 Tf 20 30 Td (Typed) Tj ET\nendstream endobj\n"
        "trailer <</Root 1 0 R/Size 5>>\n"
    )
    unpaper("-n 1.pgm scan.pdf")
    parts = [tmp_path / name for name in ("raw.pdf", "scan.pdf")]
    tool("qpdf", "--warning-exit-0", "--empty", "--pages", *parts, "--", tmp_path / "mixed.pdf")

    kept = unpaper("-n mixed.pdf kept.pdf")
    assert kept.stdout == "Processing sheet #2: mixed.pdf[2] -> kept.pdf\n"
    assert kept.stderr.startswith("unpaper: warning: ")
    assert "Typed" in tool("pdftotext", tmp_path / "kept.pdf", "-")
    unpaper("-n --pdf-text-pages --pdf-dpi 100 mixed.pdf drawn.pdf")
    assert widths_in(tmp_path / "drawn.pdf") == [200, 400]
    unpaper("-n mixed.pdf o%d.png")
    assert pixels(tmp_path / "o1.png").shape[1] == 600


def test_debug_save_keeps_each_stage(unpaper, tmp_path):
    unpaper("--debug-save --start-sheet 3 %d.pgm o%d.pgm")
    assert np.array_equal(pixels(tmp_path / "_before-blackfilter3.pnm"), pixels(tmp_path / "3.pgm"))
    assert np.array_equal(pixels(tmp_path / "_before-save3.pnm"), pixels(tmp_path / "o3.pgm"))
    unpaper("--debug-save -n --input-pages 2 book.tif joined%d.pgm")
    assert pixels(tmp_path / "_before-save2.pnm").shape == (300, 880)


def test_statistics_cover_every_job(unpaper, tmp_path):
    result = unpaper("--batch -j 3 --perf --stats s.json 1.pgm a.png book.tif b.tif")
    statistics = json.loads((tmp_path / "s.json").read_text())
    assert (statistics["frames_read"], statistics["threads"]) == (4, 3)
    assert "clean" in result.stderr


def test_one_image_loads_no_document_or_gpu_library(unpaper, tmp_path):
    text_page().save(tmp_path / "page.tif")
    log = unpaper("page.tif out.tif", env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert "libframelane-scan" in log
    assert "libframelane-document" not in log and "libcud" not in log
