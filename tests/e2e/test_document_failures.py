"""Bad documents, limits, interruptions and memory."""

import json
import os
import random
import signal
import struct
import subprocess
import zlib

import pytest
from document_files import Inspected, Pdf, colors, fill, render, text, tool
from image_files import difference, encoded, noise, picture
from peak_memory import peak_megabytes
from PIL import Image, ImageSequence

SIZE = (97, 61)


def scanned(path, pages=3, **entries):
    pdf = Pdf()
    for _ in range(pages):
        pdf.scan(pdf.flate(picture(), **entries), SIZE)
    return pdf.save(path)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("password", ["", "secret"])
def test_an_encrypted_pdf_is_refused_and_the_others_are_written(documents, tmp_path, password):
    good = scanned(tmp_path / "good.pdf")
    tool("qpdf", "--encrypt", password, "owner", 256, "--", good, tmp_path / "closed.pdf")
    written = documents.run("*.pdf", "out/", status=2)
    assert "E640: closed.pdf: the PDF file is encrypted" in documents.log
    assert names_in(written) == ["good.pdf"]


DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "no pdf": lambda data: b"plain words",
    "shifted": lambda data: data.replace(b"3 0 obj", b"   junk 3 0 obj"),
    "looping tree": lambda data: data.replace(b"/Kids [5 0 R", b"/Kids [2 0 R"),
    "wrong length": lambda data: data.replace(b"<<  /Length 2", b"<<  /Length 1"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_pdf_is_refused(documents, tmp_path, kind):
    source = scanned(tmp_path / "in.pdf")
    source.write_bytes(DAMAGE[kind](source.read_bytes()))
    documents.run(source, "out.pdf", status=2)
    assert "E641" in documents.log
    assert names_in(tmp_path) == ["in.pdf"]


def test_mutated_documents_never_crash_or_leave_an_unreadable_file(documents, tmp_path):
    pdf = Pdf()
    pdf.scan(pdf.jpeg(picture(8, 8)), SIZE, after=text("Hidden", 3), entries="/Rotate 90")
    pdf.page(SIZE, "/X Do", f"/X {pdf.form(fill(SIZE))} /I {pdf.flate(picture(4, 4))}")
    pdf.page(SIZE, text("Shown"))
    picture(4, 4).save(tmp_path / "seed.tif", save_all=True, append_images=[picture(4, 4, "1")])
    (tmp_path / "in").mkdir()
    generator = random.Random(1)
    for seed in (pdf.save(tmp_path / "seed.pdf"), tmp_path / "seed.tif"):
        for number in range(200):
            data = bytearray(seed.read_bytes())
            for _ in range(generator.randint(1, 3)):
                data[generator.randrange(len(data))] = generator.choice(b"\x00\x01\xff019 -/R[<")
            (tmp_path / f"in/{number}{seed.suffix}").write_bytes(data)
    written = documents.run("in", "out/", reader="pdf_dpi=20 max_pixels=999999", status=2)
    assert "E900" not in documents.log
    results = sorted(written.glob("*.pdf"))
    assert len(results) > 20
    tool("qpdf", "--warning-exit-0", "--empty", "--pages", *results, "--", tmp_path / "all.pdf")


def looping_form(pdf):
    pdf.page(SIZE, "/X Do", f"/X {pdf.form('/X Do')}")


def doubling_forms(pdf):
    form = pdf.form("")
    for _ in range(30):
        form = pdf.form("/X Do /X Do", f"/Resources << /XObject << /X {form} >> >>")
    pdf.page(SIZE, "/X Do", f"/X {form}")


def flate_page(pdf, size, data):
    pdf.scan(pdf.image(size, data, f"{colors(picture())} /Filter /FlateDecode"), SIZE)


def cut_jpeg(pdf):
    data = encoded(picture(), "JPEG")[:900]
    pdf.scan(pdf.image(SIZE, data, f"{colors(picture())} /Filter /DCTDecode"), SIZE)


BAD_PAGES = {
    "cut jpeg": (cut_jpeg, "E701"),
    "short image": (lambda pdf: flate_page(pdf, SIZE, zlib.compress(bytes(99))), "E641"),
    "bomb": (lambda pdf: flate_page(pdf, SIZE, zlib.compress(bytes(20 << 20), 1)), "E642"),
    "huge image": (lambda pdf: flate_page(pdf, (99999, 99999), zlib.compress(b"x")), "E703"),
    "huge page": (
        lambda pdf: pdf.scan(pdf.flate(picture(mode="CMYK")), (90000, 90000)),
        "E703",
    ),
    "missing image": (lambda pdf: pdf.page(SIZE, fill(SIZE)), "E641"),
    "looping form": (looping_form, "E642"),
    "doubling forms": (doubling_forms, "E642"),
    "bad jpeg 2000": (
        lambda pdf: pdf.scan(
            pdf.image(SIZE, b"junk", f"{colors(picture())} /Filter /JPXDecode"), SIZE
        ),
        "E643",
    ),
}


@pytest.mark.parametrize("kind", BAD_PAGES)
def test_a_failed_page_keeps_its_content_and_the_rest_are_done(documents, tmp_path, kind):
    build, code = BAD_PAGES[kind]
    pdf = Pdf()
    pdf.scan(pdf.flate(picture()), SIZE)
    build(pdf)
    pdf.scan(pdf.flate(picture()), SIZE)
    source = pdf.save(tmp_path / "in.pdf")
    result = documents.run(source, "out.pdf", between="Convert format=gray !", status=2)
    assert code in documents.log
    assert "the original content is kept on page 2\n" in documents.log
    assert tool("qpdf", "--show-npages", result) == b"3\n"
    assert difference(render(result, 3)[..., 0], picture(mode="L")) < 3
    assert first_stream_of_page(result, 2) == first_stream_of_page(source, 2)


def first_stream_of_page(path, number):
    pages = json.loads(tool("qpdf", "--json", "--json-key=pages", path))["pages"]
    content = pages[number - 1]["contents"][0].split()[0]
    return tool("qpdf", f"--show-object={content}", "--filtered-stream-data", path)


def test_a_missing_renderer_is_named(documents, tmp_path):
    source = scanned(tmp_path / "in.pdf", entries="/Decode [1 0 1 0 1 0]")
    documents.run(source, "out.pdf", status=2, env={"PATH": "/nonexistent"})
    assert "pdftoppm is not on the PATH" in documents.log
    assert "poppler-utils" in documents.log
    assert names_in(tmp_path) == ["in.pdf"]


def tiff_of_three(path):
    picture().save(path, save_all=True, append_images=[picture(200, 200), picture()])
    return path


def test_a_failed_tiff_page_is_kept_in_a_tiff_but_stops_a_pdf(documents, tmp_path):
    source = tiff_of_three(tmp_path / "in.tif")
    failing = {"reader": "max_pixels=9999", "between": "Convert format=gray !", "status": 2}
    result = Image.open(documents.run(source, "out.tif", **failing))
    assert "W644" in documents.log
    assert [page.mode for page in ImageSequence.Iterator(result)] == ["L", "RGB", "L"]
    assert not documents.run(source, "out.pdf", **failing).exists()
    assert "E644" in documents.log


@pytest.mark.parametrize("target", ["first", "nowhere"])
def test_a_broken_chain_of_tiff_pages_is_refused(documents, tmp_path, target):
    source = tiff_of_three(tmp_path / "in.tif")
    data = bytearray(source.read_bytes())
    first = link = struct.unpack_from("<I", data, 4)[0]
    for _ in range(2):
        field = link + 2 + 12 * struct.unpack_from("<H", data, link)[0]
        link = struct.unpack_from("<I", data, field)[0]
    struct.pack_into("<I", data, field, first if target == "first" else len(data) + 8)
    source.write_bytes(data)
    assert not documents.run(source, "out.tif", status=2).exists()
    assert "E641" in documents.log


def test_inputs_and_earlier_outputs_are_not_replaced_unasked(documents, tmp_path):
    first, _ = scanned(tmp_path / "a.pdf"), scanned(tmp_path / "b.pdf", pages=1)
    original = first.read_bytes()
    documents.run(first, "a.pdf", status=2)
    assert "E613" in documents.log
    documents.run("b.pdf", "a.pdf", writer="exists=skip")
    assert first.read_bytes() == original
    result = documents.run("*.pdf", "out/one.pdf", status=2)
    assert "E611" in documents.log
    assert len(Inspected(result).pages) == 3
    documents.run(first, "a.pdf", between="Resize width=40 !", writer="overwrite_inputs=true")
    assert Inspected(first).images()[0]["/Width"] == 40


@pytest.mark.parametrize("target", ["out.pdf", "out.tif"])
def test_a_frame_limit_leaves_no_half_document(documents, tmp_path, target):
    source = scanned(tmp_path / "in.pdf")
    assert not documents.run(source, target, "--frames", 2).exists()
    assert "W643" in documents.log
    assert documents.run(source, target, "--frames", 3).exists()


@pytest.mark.parametrize(
    ("target", "written"), [("out.pdf", []), ("out.tif", []), ("out{index}.png", ["out0.png"])]
)
def test_an_interrupt_drops_the_page_being_rendered(program, tmp_path, target, written):
    """The second page waits for a stand-in renderer, which says when it has started."""
    pdf = Pdf()
    pdf.scan(pdf.flate(picture()), SIZE)
    pdf.scan(pdf.flate(picture(mode="CMYK")), SIZE)
    pdf.save(tmp_path / "in.pdf")
    os.mkfifo(tmp_path / "started")
    renderer = tmp_path / "pdftoppm"
    renderer.write_text("#!/bin/sh\necho > started\nexec sleep 200\n")
    renderer.chmod(0o755)
    before = names_in(tmp_path)
    pipeline = f"DocumentReader path=in.pdf ! DocumentWriter path={target}"
    with subprocess.Popen(
        [program, "run", pipeline, "--stats", "stats.json"],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        (tmp_path / "started").read_text()
        process.send_signal(signal.SIGINT)
        _, log = process.communicate(timeout=100)
    assert process.returncode == 0, log
    assert "W643" in log
    assert json.loads((tmp_path / "stats.json").read_text())["frames_dropped"] == 1
    assert names_in(tmp_path) == sorted([*before, *written, "stats.json"])


def test_other_modules_point_to_the_document_ones(framelane, tmp_path):
    scanned(tmp_path / "in.pdf")
    (tmp_path / "tiff").mkdir()
    tiff_of_three(tmp_path / "tiff/in.tif")
    for source, target, advice in [
        ("in.pdf", "out.png", "DocumentReader"),
        (".", "out.png", "DocumentReader"),
        ("tiff", "tiff/out.png", "DocumentReader"),
        ("tiff", "out.pdf", "DocumentWriter"),
    ]:
        line = f"FileReader path={source} ! FileWriter path={target}"
        assert advice in framelane("run", line, check=False, cwd=tmp_path).stderr


def test_pages_do_not_pile_up_in_memory(program, tmp_path):
    """Each page is about 100 kB in and out, so keeping 900 more would take 90 MB."""
    data = encoded(Image.fromarray(noise(360, 360)), "JPEG", quality=90)
    peaks = []
    for pages in (100, 1000):
        pdf = Pdf()
        for _ in range(pages):
            pdf.scan(
                pdf.image((360, 360), data, f"{colors(picture(mode='L'))} /Filter /DCTDecode"), SIZE
            )
        pdf.save(tmp_path / "in.pdf")
        line = "DocumentReader path=in.pdf ! DocumentWriter path=out.pdf"
        peaks.append(
            peak_megabytes([program, "run", line, "--threads", "2", "--device", "cpu"], tmp_path)
        )
        assert (tmp_path / "out.pdf").stat().st_size > pages * 90_000
    assert peaks[1] - peaks[0] < 30
