"""EXIF, orientation, colour profiles and resolution: applied, kept, or reported as lost."""

import io
import re
import shutil
import struct

import numpy as np
import pytest
from image_files import JPEG_TOLERANCE, difference, encoded, noise, picture
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, features

ORIENTATION = 0x0112
MAKE = 0x010F
EXIF_DIRECTORY = 0x8769
GPS_DIRECTORY = 0x8825
DATE_TAKEN = 0x9003
WIDTH, HEIGHT = 0x0100, 0x0101
PIXEL_WIDTH, PIXEL_HEIGHT = 0xA002, 0xA003
SRGB_POINTS = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
WIDE_POINTS = (31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)


def camera_exif(orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    exif[MAKE] = "Maker"
    exif[EXIF_DIRECTORY] = {DATE_TAKEN: "2020:01:02 03:04:05"}
    return exif.tobytes()


def color_chunks(gamma=None, points=None, intent=None):
    chunks = PngImagePlugin.PngInfo()
    if gamma:
        chunks.add(b"gAMA", struct.pack(">I", gamma))
    if points:
        chunks.add(b"cHRM", struct.pack(">8I", *points))
    if intent is not None:
        chunks.add(b"sRGB", bytes([intent]))
    return chunks


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def test_every_orientation_in_every_format_comes_out_upright(folders):
    expected = {}
    for orientation in range(1, 9):
        exif = camera_exif(orientation)
        tagged = Image.open(io.BytesIO(encoded(picture(), "png", exif=exif)))
        for kind in ("jpeg", "png", "webp", "tiff"):
            name = f"{kind}-{orientation}"
            picture().save(folders.input / f"{name}.{kind}", exif=exif, lossless=True)
            expected[name] = ImageOps.exif_transpose(tagged)
    folders.run("jpg", writer="quality=98 subsampling=444")
    for name, upright in expected.items():
        assert difference(folders.pixels(name, "jpg"), upright) < 4, name
        assert Image.open(folders.output / f"{name}.jpg").getexif().get(ORIENTATION, 1) == 1

    folders.run(reader="autorotate=false")
    for name in expected:
        assert difference(folders.pixels(name), picture()) < 4, name
        kept = Image.open(folders.output / f"{name}.png").getexif().get(ORIENTATION, 1)
        assert kept == int(name[-1])


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif", "bmp", "ppm"])
def test_metadata_is_kept_or_its_loss_is_reported(folders, extension):
    profile = srgb_profile()
    kinds = ("jpeg", "png", "tiff")
    for kind in kinds:
        path = folders.input / f"{kind}.{kind}"
        picture().save(path, exif=camera_exif(6), icc_profile=profile, dpi=(300, 150))
    log = folders.run(extension)
    for kind in kinds:
        written = Image.open(folders.output / f"{kind}.{extension}")
        exif = written.getexif()
        assert written.size == (61, 97)
        assert exif.get(ORIENTATION, 1) == 1
        assert (written.info.get("icc_profile") == profile) != ("W701" in log)
        dpi = [round(float(value)) for value in written.info.get("dpi", ())]
        assert (dpi == [150, 300]) != ("W702" in log)
        assert (exif.get(MAKE) == "Maker" and DATE_TAKEN in exif.get_ifd(EXIF_DIRECTORY)) != (
            "W703" in log
        )
    assert ("warning" in log) == (extension not in ("jpg", "png", "tif"))

    assert "warning" not in folders.run(extension, writer="metadata=strip")
    for path in folders.output.iterdir():
        written = Image.open(path)
        assert not written.info.get("icc_profile")
        assert MAKE not in written.getexif()


@pytest.mark.parametrize("order", ["<", ">"])
def test_tiff_output_keeps_exif_and_gps(folders, order):
    described = {MAKE: "Maker", 0x0131: "Editor 1.0", 0x8298: "Someone"}
    taken = {DATE_TAKEN: "2020:01:02 03:04:05", 0x829A: 0.125, 0x8827: 400, 0x927C: b"notes"}
    place = {1: "N", 2: (48.0, 51.0, 29.5)}
    exif = Image.Exif()
    exif.endian = order
    exif.update(described | {EXIF_DIRECTORY: taken, GPS_DIRECTORY: place})
    for kind in ("jpeg", "png", "tiff", "webp"):
        picture().save(folders.input / f"{kind}.{kind}", exif=exif.tobytes(), lossless=True)
    deep = noise(9, 7, dtype=np.uint16)
    Image.fromarray(deep).save(folders.input / "deep.png", exif=exif.tobytes())
    for _ in range(2):  # The second time from our own files.
        assert "warning" not in folders.run("tif")
        for path in folders.input.iterdir():
            written = Image.open(folders.output / f"{path.stem}.tif")
            tags = written.getexif()
            assert {tag: tags.get(tag) for tag in described} == described, path
            assert tags.get_ifd(EXIF_DIRECTORY) == taken, path
            assert tags.get_ifd(GPS_DIRECTORY) == place, path
            assert written.n_frames == 1
            assert difference(np.array(written), Image.open(path)) < JPEG_TOLERANCE[folders.device]
        assert np.array_equal(folders.pixels("deep", "tif"), deep)
        shutil.rmtree(folders.input)
        folders.output.rename(folders.input)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_exif_states_the_written_size(folders, extension):
    for name, order in {"little": "<", "big": ">"}.items():
        exif = Image.Exif()
        exif.endian = order
        exif.update({ORIENTATION: 6, WIDTH: 100, HEIGHT: 60})
        exif[EXIF_DIRECTORY] = {PIXEL_WIDTH: 100, PIXEL_HEIGHT: 60}
        picture(100, 60).save(folders.input / f"{name}.jpg", exif=exif.tobytes())
    sizes = {"": (60, 100), "Resize width=30 !": (30, 50)}
    if extension == "png":  # Wider than the tags' 16 bits.
        sizes["Resize width=70000 height=2 !"] = (70000, 2)
    for between, size in sizes.items():
        folders.run(extension, between=between)
        for name in ("little", "big"):
            written = Image.open(folders.output / f"{name}.{extension}")
            tags = written.getexif()
            inner = tags.get_ifd(EXIF_DIRECTORY)
            assert written.size == (tags[WIDTH], tags[HEIGHT]) == size
            assert (inner[PIXEL_WIDTH], inner[PIXEL_HEIGHT]) == size


def test_png_output_keeps_gamma_chromaticities_and_srgb(folders):
    def color(path):
        info = Image.open(path).info
        return {key: info[key] for key in ("gamma", "chromaticity", "srgb") if key in info}

    files = {
        "linear": color_chunks(100000),
        "wide": color_chunks(55556, WIDE_POINTS),
        "srgb": color_chunks(intent=0),
        "all": color_chunks(45455, SRGB_POINTS, 1),
        "none": color_chunks(),
    }
    for name, chunks in files.items():
        picture().save(folders.input / f"{name}.png", pnginfo=chunks)
    assert "warning" not in folders.run()
    for name, chunks in files.items():
        kept = color(folders.output / f"{name}.png")
        assert kept == color(folders.input / f"{name}.png")
        assert len(kept) == len(chunks.chunks)
        assert np.array_equal(folders.pixels(name), picture())
    folders.run(writer="metadata=strip")
    assert not any(color(path) for path in folders.output.iterdir())


@pytest.mark.parametrize("extension", ["jpg", "webp", "tif", "bmp", "ppm"])
def test_losing_png_colour_is_reported_only_when_it_shows(folders, extension):
    picture().save(folders.input / "near.png", pnginfo=color_chunks(45000, SRGB_POINTS))
    picture().save(folders.input / "srgb.png", pnginfo=color_chunks(100000, intent=0))
    if extension not in ("bmp", "ppm"):
        picture().save(
            folders.input / "profiled.png", pnginfo=color_chunks(100000), icc_profile=srgb_profile()
        )
    assert "warning" not in folders.run(extension)
    for chunks in (color_chunks(100000), color_chunks(45455, WIDE_POINTS)):
        picture().save(folders.input / "odd.png", pnginfo=chunks)
        assert re.search("W701.*odd.png.*gamma", folders.run(extension))
    assert "warning" not in folders.run(extension, writer="metadata=strip")


def test_avif_is_decoded_or_refused_by_name(folders):
    if "avif" not in features.get_supported_modules():
        pytest.skip("Pillow cannot write AVIF")
    picture().save(
        folders.input / "a.avif", quality=95, exif=camera_exif(6), icc_profile=srgb_profile()
    )
    line = f'FileReader path="{folders.input}" ! FileWriter path="{folders.output}/a.png"'
    result = folders.framelane("run", line, "--device", folders.device, check=False)
    if result.returncode != 0:
        assert re.search("E702.*AVIF", result.stderr)
        return
    assert difference(folders.pixels("a"), picture().rotate(-90, expand=True)) < 3
    written = Image.open(folders.output / "a.png")
    assert (written.getexif()[MAKE], written.getexif().get(ORIENTATION, 1)) == ("Maker", 1)
    assert written.info["icc_profile"]
