"""`framelane clean`: files, folders, documents, the report and mistakes."""

import json
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image, ImageSequence
from test_clean_support import bilevel, blank, levels, likeness, photo, text_page, turned

DPI = 150


@pytest.fixture
def clean(framelane, tmp_path):
    def run(*arguments, status=0):
        result = framelane("clean", *arguments, cwd=tmp_path, check=False)
        assert result.returncode == status, result.stderr
        return result

    return run


def straight():
    return text_page(DPI)


def save(page, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    page.save(path, dpi=(DPI, DPI), **options)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def findings_in(report):
    lines = map(json.loads, (report / "report.jsonl").read_text().splitlines())
    return [{"source": line["source"], **line["findings"][0]} for line in lines]


def test_one_file_is_cleaned_quietly(clean, tmp_path):
    save(turned(straight(), 3), tmp_path / "in.jpg", quality=95)
    result = clean("in.jpg", "o{u}t.png")
    page = Image.open(tmp_path / "o{u}t.png")
    assert (result.stdout, result.stderr) == ("", "")
    assert likeness(page, straight()) > 0.95
    assert page.info["dpi"] == pytest.approx((DPI, DPI), abs=0.1)


@pytest.mark.parametrize("mode", ["RGBA", "I;16", "P"])
def test_other_kinds_of_pixel_are_taken(clean, tmp_path, mode):
    page = turned(straight(), -8)
    deep = Image.fromarray(levels(page).astype(np.uint16) * 257)
    save(deep if mode == "I;16" else page.convert(mode), tmp_path / "in.png")
    clean("in.png", "out.png")
    assert likeness(Image.open(tmp_path / "out.png"), straight()) > 0.95


def test_a_tree_is_kept_and_a_bad_file_stops_nothing(clean, tmp_path):
    names = ["a.png", "deep/a.jpg", "z.tif"]
    for name in names:
        save(straight(), tmp_path / "in" / name)
    (tmp_path / "in/bad.png").write_bytes((tmp_path / "in/a.png").read_bytes()[:500])
    assert "bad.png" in clean("in", "out", "-r", "--report", status=2).stderr
    assert files_in(tmp_path / "out") == names
    assert "bad.png" in (tmp_path / "out-report/report.html").read_text()
    clean("in", "flat", "--format", "pdf", status=2)
    assert files_in(tmp_path / "flat") == ["a.pdf", "z.pdf"]


def test_every_page_of_a_tiff_is_cleaned_and_keeps_its_depth(clean, tmp_path):
    pages = [turned(straight(), 3), bilevel(turned(straight(), -8)), straight().convert("RGB")]
    save(pages[0], tmp_path / "in.tif", save_all=True, append_images=pages[1:])
    clean("in.tif", "out.tif", "--report", "seen")
    cleaned = [page.copy() for page in ImageSequence.Iterator(Image.open(tmp_path / "out.tif"))]
    assert [page.mode for page in cleaned] == ["L", "1", "RGB"]
    assert min(likeness(page, straight()) for page in cleaned) > 0.8
    assert [found["page"] for found in findings_in(tmp_path / "seen")] == [1, 2, 3]


def test_split_pages_are_named_after_their_scan(clean, tmp_path):
    spread = blank(DPI, (11.66, 8.27))
    for x in (0, straight().width):
        spread.paste(straight(), (x, 0))
    save(spread, tmp_path / "in/book.png")
    save(straight(), tmp_path / "in/cover.png")
    clean("in", "--report", "out", "--split", "--binarize")
    assert files_in(tmp_path / "out") == ["book-1.png", "book-2.png", "cover.png"]
    assert Image.open(tmp_path / "out/book-2.png").mode == "1"
    assert len(files_in(tmp_path / "out-report/thumbnails")) == 6


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pictures, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            self.pictures.append(dict(attrs)["src"])

    def handle_data(self, data):
        self.text += data


def test_the_report_shows_every_page_and_names_those_that_lost_ink(clean, tmp_path):
    edged = turned(straight(), 4, fill="black")
    save(edged, tmp_path / "in/0 edged.png")
    pictured = blank(DPI)
    pictured.paste(photo(600, 500, 50, 100), (100, 200))
    bleached = [f"{number} <script>&amp;\"'{{index}}.png" for number in range(1, 8)]
    for name in bleached:
        save(pictured, tmp_path / "in" / name)

    log = clean("--report", "in", "out", "--binarize").stderr
    report = tmp_path / "out-report"
    assert [found["flagged"] for found in findings_in(report)] == [0] + [1] * 7
    assert all(name in log for name in bleached) and "edged" not in log
    html = Elements((report / "report.html").read_text())
    assert "script" not in html.tags and all(name in html.text for name in bleached)
    before, after, *others = (Image.open(report / name) for name in html.pictures)
    assert (len(others), max(before.size)) == (14, 480)
    assert likeness(before, edged.resize(before.size)) > 0.95
    assert likeness(after, straight().resize(after.size)) > 0.9


@pytest.mark.parametrize("arguments", [("in/a.png", "in/a.png"), ("in", "in"), ("in", "link")])
def test_inputs_are_never_overwritten(clean, tmp_path, arguments):
    save(turned(straight(), 3), tmp_path / "in/a.png")
    (tmp_path / "link").symlink_to("in")
    original = (tmp_path / "in/a.png").read_bytes()
    assert "E613" in clean(*arguments, status=2).stderr
    assert (tmp_path / "in/a.png").read_bytes() == original


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ("a.png", 3, "OUT"),
        ("missing.png out.png --report", 1, "missing.png"),
        ("a.png out.doc", 1, ".pdf"),
        ("a.png out.png --max-pixels 100", 2, "raise --max-pixels"),
        ("a.png out.png --dpi 0", 3, "--dpi"),
        ("a.png out.jpg --quality high", 3, "--quality"),
        ("a.png out.png --split", 3, "one page"),
        (". out.png", 3, "one page"),
        ("a.png out.png --format tif", 3, "--format"),
        ("a.png out.png --report a.png", 3, "--report"),
        ("a.png out.png --stats a.png", 3, "is an input"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(clean, tmp_path, arguments, status, expected):
    save(blank(10), tmp_path / "a.png")
    assert expected in clean(*arguments.split(), status=status).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_many_pages_are_not_cleaned_into_one_picture(clean, tmp_path):
    save(blank(10), tmp_path / "in.tif", save_all=True, append_images=[blank(10)])
    assert "IN has 2" in clean("in.tif", "out.png", status=3).stderr
    assert files_in(tmp_path) == ["in.tif"]


def test_a_second_run_does_not_clean_the_results_of_the_first(clean, tmp_path):
    save(blank(10), tmp_path / "deep/a.png")
    assert "--recursive" in clean(".", "out", status=1).stderr
    clean(".", "out", "-r", "--format", "bmp")
    assert "inside IN" in clean(".", "out", "-r", status=3).stderr
    assert files_in(tmp_path) == ["deep/a.png", "out/deep/a.bmp"]
    for _ in range(2):
        clean("deep", "out", "-r")


def test_real_scans_lose_no_ink_and_come_out_straight(clean, tmp_path, shared):
    clean(shared / "data/scans", "out", "-r", "--report")
    found = {page["source"].split("/")[-1]: page for page in findings_in(tmp_path / "out-report")}
    assert max(page["ink_lost"] for page in found.values()) < 0.001
    assert found["imgsrc001.png"]["skew"] == pytest.approx(-4, abs=0.05)
    assert levels(Image.open(tmp_path / "out/unpaper/imgsrc001.png"))[:, :400].min() == 255
    assert abs(found["rotated_skew.pdf"]["rotation"]) > 2
    for drawing in ("imgsrc003.png", "imgsrc004.png", "imgsrc005.png"):
        original = Image.open(shared / "data/scans/unpaper" / drawing)
        assert np.array_equal(Image.open(tmp_path / "out/unpaper" / drawing), original)

    clean("out/ocrmypdf/rotated_skew.pdf", "again.pdf", "--report")
    assert findings_in(tmp_path / "again-report")[0]["skew"] == pytest.approx(0, abs=0.05)
    if shutil.which("qpdf"):
        subprocess.run(["qpdf", "--check", tmp_path / "again.pdf"], check=True)


def test_text_pages_of_a_pdf_are_cleaned_only_on_request(clean, tmp_path, shared):
    source = shared / "data/scans/ocrmypdf/cmyk.pdf"
    assert "--render-text-pages" in clean(source, "out.pdf", "--report").stderr
    assert "Pages cleaned: 0" in (tmp_path / "out-report/report.html").read_text()
    clean(source, "out.png", "--render-text-pages", "--pdf-dpi", "100")
    assert Image.open(tmp_path / "out.png").size == (300, 300)
