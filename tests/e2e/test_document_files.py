"""Whole documents: their structure, conversions between kinds, and the shared samples."""

import numpy as np
import pytest
from document_files import Inspected, Pdf, fill, page_shapes, render, text, tool
from image_files import difference, noise, picture
from PIL import Image, ImageSequence

SIZE = (200, 120)
XMP = "<x:xmpmeta xmlns:x='adobe:ns:meta/'>kept</x:xmpmeta>"
SPLIT = "ScanClean skip=all output_pages=2 !"
JOIN = "ScanClean skip=all input_pages=2 !"


def book(path, turn=0):
    """Four pages at 144 dpi. Each has a bookmark to its right half, and a link there to page 1."""
    pdf = Pdf()
    x, y = (200 - 20, 100) if turn == 0 else (20, 200 - 20)
    size = SIZE if turn == 0 else SIZE[::-1]
    for number in range(4):
        link = pdf.add(
            f"<< /Subtype /Link /Border [0 0 0] /Rect [{x} {y} {x + 9} {y + 9}] /Dest (first) >>"
        )
        image = pdf.flate(picture(2 * size[0], 2 * size[1]).point(lambda v, n=number: v - 40 * n))
        pdf.scan(image, size, entries=f"/Annots [{link}] /Rotate {turn}")
    first = len(pdf.objects) + 1
    for number, page in enumerate(pdf.pages):
        following = f"/Next {first + number + 1} 0 R" if number < 3 else ""
        pdf.add(f"<< /Title (T{number + 1}) /Dest [{page} /XYZ {x} {y} null] {following} >>")
    catalog = (
        f"/Outlines << /First {first} 0 R >> /Metadata {pdf.stream(XMP, '/Type /Metadata')}"
        f" /Names << /Dests << /Names [(first) [{pdf.pages[0]} /Fit]] >> >>"
        " /PageLabels << /Nums [0 << /S /r >> 2 << /S /D /St 7 >>] >>"
    )
    return pdf.save(path, catalog, trailer=f"/Info {pdf.add('<< /Title (A book) >>')}")


def bookmarks(file):
    """Each one's page, and how far across that page's box it points."""
    found = []
    for item in file.report["outlines"]:
        page, _, x, y, _ = item["dest"]
        left, bottom, right, top = file[page]["/MediaBox"]
        turned = file[page].get("/Rotate") == 90
        across = (y - bottom) / (top - bottom) if turned else (x - left) / (right - left)
        found.append((file.page_number(page), round(across, 2)))
    return found


def labels(file):
    return [f"{page['label']['/S']}{page['label']['/St']}" for page in file.pages]


def links(file):
    return [len(file[page["object"]].get("/Annots", [])) for page in file.pages]


def test_a_pdf_keeps_its_structure_and_physical_size(documents, tmp_path):
    source = book(tmp_path / "in.pdf", turn=90)
    result = documents.run(source, "out.pdf", between="Resize width=100 !")
    file = Inspected(result)
    assert page_shapes(result) == page_shapes(source)
    assert [image["/Width"] for image in file.images()] == [100] * 4
    assert bookmarks(file) == [(number, 0.9) for number in (1, 2, 3, 4)]
    assert labels(file) == ["/r1", "/r2", "/D7", "/D8"]
    assert links(file) == [1, 1, 1, 1]
    assert b"A book" in tool("pdfinfo", result)
    assert XMP.encode() in tool("pdfinfo", "-meta", result)
    for number in (1, 2, 3, 4):
        assert difference(render(result, number), render(source, number)) < 3


@pytest.mark.parametrize("turn", [0, 90])
def test_split_pages_take_their_bookmarks_links_and_labels(documents, tmp_path, turn):
    source = book(tmp_path / "in.pdf", turn)
    result = documents.run(source, "out.pdf", between=SPLIT)
    file = Inspected(result)
    assert bookmarks(file) == [(number, 0.8) for number in (2, 4, 6, 8)]
    assert links(file) == [0, 1] * 4
    assert labels(file) == [label for label in ("/r1", "/r2", "/D7", "/D8") for _ in "lr"]
    halves = np.hstack([render(result, 3), render(result, 4)])
    assert difference(halves, render(source, 2)) < 3


@pytest.mark.parametrize("turn", [0, 90])
def test_joined_pages_take_their_bookmarks_links_and_labels(documents, tmp_path, turn):
    source = book(tmp_path / "in.pdf", turn)
    result = documents.run(source, "out.pdf", between=JOIN)
    file = Inspected(result)
    assert bookmarks(file) == [(1, 0.45), (1, 0.95), (2, 0.45), (2, 0.95)]
    assert labels(file) == ["/r1", "/D7"]
    first, second = (file[link]["/Rect"] for link in file[file.pages[0]["object"]]["/Annots"])
    assert sorted(np.subtract(second, first)) == [0, 0, 200, 200]
    assert len(file.images()) == 2
    assert difference(render(result, 2), np.hstack([render(source, 3), render(source, 4)])) < 3


def test_joining_passes_text_pages_by_and_keeps_an_odd_last_page(documents, tmp_path):
    pdf = Pdf()
    for kind in ("scan", "scan", "text", "text", "scan"):
        if kind == "text":
            pdf.page(SIZE, text("Words"))
        else:
            pdf.scan(pdf.flate(picture(*SIZE)), SIZE)
    result = documents.run(pdf.save(tmp_path / "in.pdf"), "out.pdf", between=JOIN)
    assert Inspected(result).filters() == [["/FlateDecode"], [], [], ["/FlateDecode"]]
    assert page_shapes(result)[:3] == [(400, 120, 0), (200, 120, 0), (200, 120, 0)]


def test_two_writers_each_get_the_whole_pdf(framelane, tmp_path):
    book(tmp_path / "in.pdf")
    line = (
        "DocumentReader path=in.pdf id=pages ! Resize width=50 ! DocumentWriter path=small.pdf ;"
        "@pages ! DocumentWriter path=same.pdf"
    )
    framelane("run", line, cwd=tmp_path)
    for name, width in (("small.pdf", 50), ("same.pdf", 400)):
        assert [image["/Width"] for image in Inspected(tmp_path / name).images()] == [width] * 4


def test_replaced_images_do_not_stay_behind_in_shared_resources(documents, tmp_path):
    pdf = Pdf()
    pdf.page(SIZE, fill(SIZE), None, f"/Thumb {pdf.flate(picture(9, 9))}")
    pdf.page(SIZE, f"{fill((9, 9), 'Logo')} 0 0 m 9 9 l S", None)
    objects = f"/I {pdf.flate(picture(*SIZE))} /Logo {pdf.flate(picture(7, 7))}"
    source = pdf.save(tmp_path / "in.pdf", tree=f"/Resources << /XObject << {objects} >> >>")
    file = Inspected(documents.run(source, "out.pdf", between="Resize width=100 !"))
    assert sorted(image["/Width"] for image in file.images()) == [7, 100]


@pytest.fixture
def scans(tmp_path):
    """A folder of a bilevel, a lossless, a 16-bit and a JPEG picture."""
    folder = tmp_path / "scans"
    folder.mkdir()
    Image.fromarray(noise(60, 90) > 99).save(folder / "1.tif", dpi=(200, 100))
    picture(90, 60).save(folder / "2.png", dpi=(150, 150))
    Image.fromarray(noise(60, 90, dtype=np.uint16)).save(folder / "3.png")
    picture(90, 60).save(folder / "10.jpg", dpi=(72, 72))
    return folder


def test_images_become_one_pdf_in_the_encoding_that_suits_each(documents, scans):
    result = documents.run(scans, "all.pdf")
    expected = ["/CCITTFaxDecode", "/FlateDecode", "/FlateDecode", "/DCTDecode"]
    assert Inspected(result).filters() == [[name] for name in expected]
    assert page_shapes(result) == [(32.4, 43.2, 0), (43.2, 28.8, 0), (21.6, 14.4, 0), (90, 60, 0)]
    tool("pdfimages", "-png", result, scans / "taken")
    for taken, given in (("taken-000.png", "1.tif"), ("taken-001.png", "2.png")):
        assert difference(np.asarray(Image.open(scans / taken)), Image.open(scans / given)) == 0


@pytest.mark.parametrize("extension", ["png", "tif", "pnm"])
@pytest.mark.parametrize("width", [1, 8, 61])
def test_bilevel_images_stay_at_one_bit(documents, tmp_path, extension, width):
    given = Image.fromarray(noise(9, width) > 99)
    given.save(tmp_path / f"in.{extension}")
    written = Image.open(documents.run(f"in.{extension}", f"out.{extension}"))
    assert written.mode == "1"
    assert difference(np.asarray(written), given) == 0


def test_lossless_and_quality_decide_about_jpeg_sources(documents, scans):
    source = scans / "10.jpg"
    result = documents.run(source, "out.pdf", writer="lossless=true")
    assert Inspected(result).filters() == [["/FlateDecode"]]
    low, high = (documents.run(source, f"{q}.pdf", writer=f"quality={q}") for q in (10, 100))
    assert low.stat().st_size < high.stat().st_size


def test_frames_from_any_source_can_be_gathered(framelane, scans, tmp_path):
    line = f"FileReader path={scans} ! DocumentWriter path=- format=pdf"
    (tmp_path / "out.pdf").write_bytes(framelane("run", line, text=False).stdout)
    assert len(Inspected(tmp_path / "out.pdf").pages) == 4


def test_the_extension_follows_each_input(documents, scans):
    book(scans / "book.pdf")
    documents.run(scans / "book.pdf", "scans/pages.tiff")
    written = documents.run(scans, "out/")
    assert sorted(path.name for path in written.iterdir()) == sorted(
        p.name for p in scans.iterdir()
    )
    assert Image.open(written / "pages.tiff").n_frames == 4
    assert Image.open(written / "10.jpg").format == "JPEG"
    assert len(Inspected(written / "book.pdf").pages) == 4


def test_pages_become_numbered_images(documents, tmp_path):
    documents.run(book(tmp_path / "in.pdf"), "out/{name}.png")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        f"in-{number}.png" for number in (1, 2, 3, 4)
    ]


def frames(path):
    return [frame.copy() for frame in ImageSequence.Iterator(Image.open(path))]


@pytest.mark.parametrize(
    "layout", ["-c lzw:2", "-B -c zip -t", "-8 -c packbits -r 7", "-c none -f lsb2msb"]
)
def test_every_tiff_page_survives_a_trip_through_pdf(documents, tmp_path, layout):
    pages = [picture(), picture(50, 70, "L"), Image.fromarray(noise(9, 8, dtype=np.uint16))]
    if ":2" not in layout:
        pages += [Image.fromarray(noise(60, 90) > 99), picture().quantize(16)]
    pages[0].save(tmp_path / "plain.tif", save_all=True, append_images=pages[1:], dpi=(200, 100))
    tool("tiffcp", *layout.split(), tmp_path / "plain.tif", tmp_path / "in.tif")
    for result in (
        documents.run("in.tif", "out.tif"),
        documents.run(documents.run("in.tif", "out.pdf"), "back.tif"),
    ):
        for written, given in zip(frames(result), pages, strict=True):
            expected = given.convert("RGB") if given.mode == "P" else given
            assert difference(np.asarray(written), expected) == 0
            assert written.info["dpi"] == pytest.approx((200, 100), abs=0.01)
            assert (written.info["compression"] == "group4") == (given.mode == "1")


def test_jpeg_tiff_pages_stay_jpeg_in_a_pdf_and_thumbnails_are_no_pages(documents, tmp_path):
    picture().save(
        tmp_path / "plain.tif", save_all=True, append_images=[picture(16, 16), picture()]
    )
    tool("tiffcp", "-c", "jpeg", "-r", 16, tmp_path / "plain.tif", tmp_path / "in.tif")
    tool("tiffset", "-d", 1, "-s", 254, 1, tmp_path / "in.tif")
    result = documents.run("in.tif", "out.pdf")
    assert Inspected(result).filters() == [["/DCTDecode"]] * 2
    assert difference(render(result, 2, dpi=300)[:61, :97], picture()) < 5


def test_text_pages_are_rendered_for_a_tiff(documents, tmp_path):
    pdf = Pdf()
    pdf.page(SIZE, text("Words"))
    pdf.scan(pdf.flate(picture()), SIZE)
    source = pdf.save(tmp_path / "in.pdf")
    first, second = frames(documents.run(source, "out.tif"))
    assert difference(np.asarray(first), render(source, dpi=300)) == 0
    assert difference(np.asarray(second), picture()) == 0


SAMPLES = ["c02-22", "cmyk", "epson", "lichtenstein", "masks", "palette", "rotated_skew"]


@pytest.mark.parametrize("name", SAMPLES)
def test_shared_pdfs_come_out_valid_and_alike(documents, shared, device, name):
    source = shared / f"data/scans/ocrmypdf/{name}.pdf"
    flip = "Flip !"
    result = documents.run(source, "out.pdf", "--device", device, between=flip)
    Inspected(result)
    assert page_shapes(result) == page_shapes(source)
    actual, expected = (Image.fromarray(render(f)).resize((60, 80)) for f in (result, source))
    if name == "cmyk":  # Its images show through letters.
        assert difference(np.asarray(actual), expected) == 0
    else:
        assert difference(np.asarray(actual)[:, ::-1], expected) < 4
        assert difference(np.asarray(actual), expected) > 6
