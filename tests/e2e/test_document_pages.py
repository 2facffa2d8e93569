"""What DocumentReader makes of a PDF page."""

import base64
import io
import itertools
import zlib

import numpy as np
import pytest
from document_files import (
    FONT,
    Inspected,
    Pdf,
    fax_data,
    fill,
    page_text,
    render,
    text,
    tool,
)
from image_files import difference, encoded, noise, picture
from PIL import Image, ImageCms

SIZE = (97, 61)
COLOR = picture()
GRAY = picture(mode="L")
BILEVEL = Image.fromarray(noise(61, 97) > 100)


def one_image(path, data, entries):
    pdf = Pdf()
    pdf.scan(pdf.image(SIZE, data, entries), SIZE)
    return pdf.save(path)


def with_row_filter(rows):
    """PNG's Up filter."""
    steps = np.diff(rows, axis=0, prepend=np.uint8(0))
    return np.insert(steps, 0, 2, axis=1).tobytes()


RGB = "/ColorSpace /DeviceRGB /BitsPerComponent 8"
GRAY8 = "/ColorSpace /DeviceGray /BitsPerComponent 8"
ONE_BIT = "/ColorSpace /DeviceGray /BitsPerComponent 1"
FAX = "/Filter /CCITTFaxDecode /DecodeParms << /Columns 97"
LEVELS = np.asarray(BILEVEL.convert("L"))
INDICES = noise(61, 97) % 3
WIDE = noise(61, 97, dtype=np.uint16)
JPEG = encoded(COLOR, "JPEG")
STORED = {
    "raw": (COLOR.tobytes(), RGB, COLOR),
    "flate": (zlib.compress(GRAY.tobytes()), f"{GRAY8} /Filter /FlateDecode", GRAY),
    "predictor": (
        zlib.compress(with_row_filter(np.asarray(COLOR).reshape(61, -1))),
        f"{RGB} /Filter /FlateDecode /DecodeParms << /Predictor 15 /Colors 3 /Columns 97 >>",
        COLOR,
    ),
    "inverted": (GRAY.tobytes(), f"{GRAY8} /Decode [1 0]", 255 - np.asarray(GRAY)),
    "16 bits": (WIDE.astype(">u2").tobytes(), "/ColorSpace /DeviceGray /BitsPerComponent 16", WIDE),
    "indexed": (
        INDICES.tobytes(),
        "/ColorSpace [/Indexed /DeviceRGB 2 <ff0000 00ff00 0000ff>] /BitsPerComponent 8",
        np.eye(3)[INDICES] * 255,
    ),
    "1 bit": (BILEVEL.tobytes(), ONE_BIT, LEVELS),
    "1 bit indexed": (
        BILEVEL.tobytes(),
        "/ColorSpace [/Indexed /DeviceGray 1 <ff00>] /BitsPerComponent 1",
        255 - LEVELS,
    ),
    "stencil": (BILEVEL.tobytes(), "/ImageMask true", LEVELS),
    "inverted stencil": (BILEVEL.tobytes(), "/ImageMask true /Decode [1 0]", 255 - LEVELS),
    "g4": (fax_data(BILEVEL), f"{ONE_BIT} {FAX} /K -1 >>", 255 - LEVELS),
    "g4 black is 1": (fax_data(BILEVEL), f"{ONE_BIT} {FAX} /K -1 /BlackIs1 true >>", LEVELS),
    "g4 inverted": (fax_data(BILEVEL), f"{ONE_BIT} /Decode [1 0] {FAX} /K -1 >>", LEVELS),
    "g3": (fax_data(BILEVEL, "group3"), f"{ONE_BIT} {FAX} /EndOfLine true >>", 255 - LEVELS),
    "g3 2d": (
        fax_data(BILEVEL, "group3", tiffinfo={292: 1}),
        f"{ONE_BIT} {FAX} /K 4 /EndOfLine true >>",
        255 - LEVELS,
    ),
    "g3 aligned": (
        fax_data(BILEVEL, "tiff_ccitt"),
        f"{ONE_BIT} {FAX} /EncodedByteAlign true >>",
        255 - LEVELS,
    ),
    "jpeg in ascii85": (
        base64.a85encode(JPEG) + b"~>",
        f"{RGB} /Filter [/ASCII85Decode /DCTDecode]",
        Image.open(io.BytesIO(JPEG)),
    ),
}


@pytest.mark.parametrize("kind", STORED)
def test_one_image_is_taken_exactly(documents, tmp_path, kind):
    data, entries, expected = STORED[kind]
    page = documents.extracted(one_image(tmp_path / "in.pdf", data, entries))
    assert difference(np.asarray(page.convert("L") if page.mode == "1" else page), expected) == 0
    assert page.info["dpi"] == pytest.approx((72, 72), abs=0.02)


def test_jpeg_data_is_not_transcoded_and_its_own_orientation_is_ignored(framelane, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    jpeg = encoded(COLOR, "JPEG", exif=exif)
    source = one_image(tmp_path / "in.pdf", jpeg, f"{RGB} /Filter /DCTDecode")
    framelane("run", f"DocumentReader path={source} ! FileWriter path={tmp_path}/page.bin")
    taken = (tmp_path / "page.bin").read_bytes()
    assert taken.endswith(jpeg[jpeg.index(b"\xff\xdb") :])
    assert b"Exif" not in taken


PLACEMENTS = [
    "194 0 0 122 0 0",
    "-194 0 0 122 194 0",
    "194 0 0 -122 0 122",
    "-194 0 0 -122 194 122",
    "0 122 194 0 0 0",
    "0 -122 194 0 0 122",
    "0 122 -194 0 194 0",
    "0 -122 -194 0 194 122",
]


@pytest.mark.parametrize("store", [Pdf.flate, Pdf.jpeg])
def test_every_placement_and_rotation_comes_upright_and_goes_back(documents, tmp_path, store):
    pdf = Pdf()
    for matrix, turn in itertools.product(PLACEMENTS, (0, 90, 180, -90)):
        pdf.page((194, 122), f"{matrix} cm /I Do", f"/I {store(pdf, COLOR)}", f"/Rotate {turn}")
    source = pdf.save(tmp_path / "in.pdf")
    no_renderer = {"PATH": "/nonexistent"}
    pages = Image.open(documents.run(source, "out.tif", env=no_renderer))
    result = documents.run(source, "out.pdf", env=no_renderer)
    for number in range(1, len(pdf.pages) + 1):
        expected = render(source, number)
        pages.seek(number - 1)
        points = [side * 72 / dpi for side, dpi in zip(pages.size, pages.info["dpi"], strict=True)]
        assert points == pytest.approx(expected.shape[1::-1], rel=0.02)  # JPEG has whole dpi.
        assert difference(np.asarray(pages.resize(expected.shape[1::-1])), expected) < 3
        assert difference(render(result, number), expected) < 3


def test_inherited_attributes_forms_and_backgrounds_are_followed(documents, tmp_path):
    pdf = Pdf()
    inner = pdf.form("/I Do", "/Matrix [97 0 0 61 0 0]")
    objects = f"/XObject << /I {pdf.flate(COLOR)} /Inner {inner} /Outer {pdf.form('/Inner Do')} >>"
    pdf.page(None, "1 g 0 0 200 200 re f 1 0 0 1 10 20 cm 0 0 97 61 re W n /Outer Do", None)
    tree = f"/MediaBox [0 0 200 200] /CropBox [10 20 107 81] /Rotate 180 /Resources << {objects} >>"
    source = pdf.save(tmp_path / "in.pdf", tree=tree)
    assert difference(np.asarray(documents.extracted(source)), COLOR.rotate(180)) == 0
    assert difference(render(documents.run(source, "out.pdf")), render(source)) < 2


@pytest.mark.parametrize("filter_name", ["FlateDecode", "DCTDecode"])
def test_the_colour_profile_is_kept_once(documents, tmp_path, filter_name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pdf = Pdf()
    space = f"/ColorSpace [/ICCBased {pdf.stream(profile, '/N 3')}] /BitsPerComponent 8"
    data = JPEG if filter_name == "DCTDecode" else zlib.compress(COLOR.tobytes())
    for _ in range(2):
        pdf.scan(pdf.image(SIZE, data, f"{space} /Filter /{filter_name}"), SIZE)
    result = documents.run(pdf.save(tmp_path / "in.pdf"), "out.pdf")
    assert len({image["/ColorSpace"] for image in Inspected(result).images()}) == 1
    assert Image.open(documents.run(result, "out.tif")).info["icc_profile"] == profile


def layered(pdf):
    patch = pdf.flate(picture(20, 20).rotate(90))
    pdf.page(SIZE, f"{fill(SIZE)} {fill((40, 40), 'J')}", f"/I {pdf.jpeg(COLOR)} /J {patch}")


RENDERED = {
    "two images": (layered, "/DCTDecode"),
    "soft mask": (
        lambda pdf: pdf.scan(pdf.flate(COLOR, f"/SMask {pdf.flate(GRAY)}"), SIZE),
        "/FlateDecode",
    ),
    "cmyk": (lambda pdf: pdf.scan(pdf.flate(COLOR.convert("CMYK")), SIZE), "/FlateDecode"),
    "decode": (lambda pdf: pdf.scan(pdf.flate(GRAY, "/Decode [0.5 1]"), SIZE), "/FlateDecode"),
    "clipped": (lambda pdf: pdf.scan(pdf.flate(COLOR), SIZE, "0 0 50 50 re W n"), "/FlateDecode"),
    "overhanging": (
        lambda pdf: pdf.scan(pdf.flate(COLOR), SIZE, entries="/CropBox [0 0 50 50]"),
        "/FlateDecode",
    ),
    "slanted": (
        lambda pdf: pdf.scan(pdf.flate(Image.new("1", SIZE)), SIZE, "1 0.3 0 1 0 0 cm"),
        "/CCITTFaxDecode",
    ),
    "inline": (
        lambda pdf: pdf.page(SIZE, "97 0 0 61 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G ID (\xc0 EI"),
        "/FlateDecode",
    ),
}


@pytest.mark.parametrize("kind", RENDERED)
def test_other_scans_are_rendered(documents, tmp_path, kind):
    build, expected_filter = RENDERED[kind]
    pdf = Pdf()
    build(pdf)
    source = pdf.save(tmp_path / "-in.pdf")
    result = documents.run(source.name, "out.pdf", reader="pdf_dpi=288")
    (image,) = Inspected(result).images()
    assert image["/Filter"] == expected_filter
    assert image["/Width"] == 4 * render(source).shape[1]
    assert difference(render(result, dpi=288), render(source, dpi=288)) < 3


@pytest.mark.parametrize(
    ("content", "reported"),
    [
        (f"{fill(SIZE)} {text('Stamp')}", "real text"),
        (f"{fill(SIZE)} 0 0 m 90 60 l S", "vector drawing"),
        ("", "no picture"),
    ],
)
def test_pages_that_are_no_scans_pass_through_unless_asked(documents, tmp_path, content, reported):
    pdf = Pdf()
    pdf.scan(pdf.flate(COLOR), SIZE)
    pdf.page(SIZE, content, f"/I {pdf.flate(COLOR)}")
    source = pdf.save(tmp_path / "in.pdf")
    flip = "Flip direction=vertical !"
    result = documents.run(source, "out.pdf", between=flip)
    assert f"W640: {source}: page 2 has {reported}" in documents.log
    assert difference(render(result, 1), render(source, 1)[::-1]) < 3
    assert difference(render(result, 2), render(source, 2)) == 0

    documents.run(source, "out.pdf", reader="text_pages=render pdf_dpi=72", between=flip)
    assert documents.log == ""
    assert page_text(result, 2) == ""
    assert difference(render(result, 2), render(source, 2)[::-1]) < 4


def text_in_form(pdf):
    resources = f"/Resources << {FONT} /XObject << /I {pdf.flate(COLOR)} >> >>"
    pdf.page(SIZE, "/X Do", f"/X {pdf.form(fill(SIZE) + ' ' + text('Found', 3), resources)}")


INLINE = "q 97 0 0 61 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
HIDDEN_TEXT = {
    "invisible": lambda pdf: pdf.scan(pdf.flate(COLOR), SIZE, after=text("Found", 3)),
    "under the image": lambda pdf: pdf.scan(pdf.flate(COLOR), SIZE, before=text("Found")),
    "unbalanced": lambda pdf: pdf.scan(
        pdf.flate(COLOR), SIZE, after=f"{text('Found', 3)} 2 0 0 2 0 0 cm q q"
    ),
    "in a form": text_in_form,
    "inline": lambda pdf: pdf.scan(pdf.flate(COLOR), SIZE, INLINE, text("Found", 3)),
}


@pytest.mark.parametrize("kind", HIDDEN_TEXT)
def test_an_ocr_layer_stays_while_the_page_keeps_its_shape(documents, tmp_path, kind):
    pdf = Pdf()
    HIDDEN_TEXT[kind](pdf)
    source = pdf.save(tmp_path / "in.pdf")
    result = documents.run(source, "out.pdf", between="Convert format=gray !")
    assert "W641" in documents.log
    assert page_text(result) == "Found"
    assert [image["/ColorSpace"] for image in Inspected(result).images()] == ["/DeviceGray"]
    assert len(tool("pdfimages", "-list", result).splitlines()) == 3  # Two are headings.
    assert difference(render(result)[..., 0], GRAY) < 3

    documents.run(source, "out.pdf", between="Crop x=0 y=0 width=50 height=61 !")
    assert "W642" in documents.log
    assert page_text(result) == ""
