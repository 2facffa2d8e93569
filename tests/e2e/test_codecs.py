"""Image files through the real program, with Pillow and OpenCV as the oracles."""

import hashlib
import io
import random
import re
import shutil
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest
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
# Mean absolute difference in 8-bit levels. nvJPEG rounds and spreads chroma in its own way.
JPEG_TOLERANCE = {"cpu": 0.5, "cuda": 3}


class Folders:
    """An input and an output folder, and pipelines from one to the other."""

    def __init__(self, framelane, root, device):
        self.framelane = framelane
        self.device = device
        self.input = root / "in"
        self.output = root / "out"
        self.input.mkdir()

    def run(self, extension="png", *, source=None, reader="", between="", writer="", status=0):
        """Returns what the program logged."""
        shutil.rmtree(self.output, ignore_errors=True)
        line = (
            f'FileReader path="{source or self.input}" {reader} ! {between} '
            f'FileWriter path="{self.output}/{{name}}.{extension}" {writer}'
        )
        result = self.framelane("run", line, "--device", self.device, check=False)
        assert result.returncode == status, result.stderr
        return result.stderr

    def pixels(self, name, extension="png"):
        return load(self.output / f"{name}.{extension}")


@pytest.fixture
def folders(framelane, tmp_path, device):
    return Folders(framelane, tmp_path, device)


def load(path):
    """Grey, RGB or RGBA samples of 8 or 16 bits, as stored."""
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert pixels is not None, f"cannot read {path}"
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def difference(actual, expected):
    expected = np.asarray(expected)
    assert actual.shape == expected.shape
    return np.abs(actual.astype(float) - expected).mean()


def picture(width=97, height=61, mode="RGB"):
    """Smooth, and unlike each of its mirror images."""
    y, x = np.mgrid[:height, :width]
    u, v = x / width, y / height
    planes = [250 * u, 250 * v, 130 + 100 * np.sin(4 * u + 2 * v), 255 - 127 * (u + v)]
    channels = 4 if mode.endswith("A") else 3
    return Image.fromarray(np.dstack(planes[:channels]).astype(np.uint8)).convert(mode)


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def encoded(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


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


def blocked_tiff(samples, *, tile=None, planar=False, order="<", photometric=2, extra=None):
    """An uncompressed TIFF in layouts that neither oracle writes."""
    height, width, channels = samples.shape
    across, down = (tile, tile) if tile else (width, height)
    padded = np.pad(samples, ((0, -height % down), (0, -width % across), (0, 0)))
    padded = padded.astype(padded.dtype.newbyteorder(order))
    blocks = [
        plane[y : y + down, x : x + across].tobytes()
        for plane in (np.moveaxis(padded, 2, 0) if planar else [padded])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    offsets = [8 + i * len(blocks[0]) for i in range(len(blocks))]
    sizes = [len(block) for block in blocks]
    tags = {256: [width], 257: [height], 258: [8 * samples.itemsize], 262: [photometric]}
    tags |= {277: [channels], 284: [1 + planar]} | ({338: [extra]} if extra else {})
    tags |= (
        {322: [tile], 323: [tile], 324: offsets, 325: sizes} if tile else {273: offsets, 279: sizes}
    )
    body, entries = b"".join(blocks), b""
    for tag, values in sorted(tags.items()):
        value = values[0] if len(values) == 1 else 8 + len(body)
        entries += struct.pack(order + "HHII", tag, 4, len(values), value)
        body += struct.pack(f"{order}{len(values)}I", *values)
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return header + body + struct.pack(order + "H", len(tags)) + entries + bytes(4)


def lossless_samples():
    """File names, each with its bytes and the pixels that they hold."""
    samples = {}

    def add(name, image, kind, **options):
        data = encoded(image, kind, **options)
        mode = "L" if image.mode in ("1", "L") else "RGB"
        has_alpha = image.mode.endswith("A") or "transparency" in options
        samples[name] = (
            data,
            np.array(Image.open(io.BytesIO(data)).convert("RGBA" if has_alpha else mode)),
        )

    for kind, modes in {
        "png": "1 L LA P RGB RGBA",
        "tiff": "1 L LA P RGB RGBA CMYK",
        "bmp": "1 L P RGB",
        "ppm": "1 L RGB",
        "webp": "RGB RGBA",
    }.items():
        for mode in modes.split():
            add(f"{kind}-{mode}.{kind}", picture(mode=mode), kind, lossless=True)
            add(f"{kind}-{mode}-dot.{kind}", picture(1, 1, mode), kind, lossless=True)
    del samples["webp-RGBA-dot.webp"]  # Opaque, so stored as RGB.
    add("keyed.png", picture(mode="P"), "png", transparency=10)
    add("fax.tif", picture(mode="1"), "tiff", compression="group4")
    for compression in ("tiff_lzw", "tiff_adobe_deflate", "packbits"):
        add(f"{compression}.tif", picture(), "tiff", compression=compression, strip_size=2000)

    for extension, shapes in {"png": (1, 3, 4), "tif": (1, 3, 4), "pnm": (1, 3)}.items():
        for channels in shapes:
            deep = noise(21, 33, channels, dtype=np.uint16)
            data = cv2.imencode(
                f".{extension}", deep[..., [2, 1, 0, 3][:channels]] if channels > 1 else deep
            )[1]
            samples[f"deep-{extension}-{channels}.{extension}"] = data.tobytes(), deep.squeeze()
    colour, deep = noise(37, 50, 3), noise(37, 50, 4, dtype=np.uint16)
    samples["tiles.tif"] = blocked_tiff(colour, tile=16), colour
    samples["planes.tif"] = blocked_tiff(colour, planar=True), colour
    samples["tiled-planes.tif"] = blocked_tiff(deep, tile=32, planar=True, order=">", extra=2), deep
    samples["inverted.tif"] = blocked_tiff(colour[..., :1], photometric=0), 255 - colour[..., 0]
    straight = np.array([[[255, 100, 0, 51], [9, 8, 7, 255]]], np.uint8)
    associated = np.array([[[51, 20, 0, 51], [9, 8, 7, 255]]], np.uint8)
    samples["associated.tif"] = blocked_tiff(associated, extra=1), straight
    return samples


def lossy_samples():
    """File names, each with its bytes."""
    baseline = encoded(picture(), "jpeg")
    samples = {
        "progressive.jpg": encoded(picture(), "jpeg", progressive=True),
        "grey.jpg": encoded(picture(mode="L"), "jpeg"),
        "cmyk.jpg": encoded(picture(mode="CMYK"), "jpeg"),
        "rgb.jpg": encoded(picture(), "jpeg", keep_rgb=True),
        "dot.jpg": encoded(picture(1, 1), "jpeg"),
        "trailer.jpg": baseline + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
        "no-tables.jpg": baseline[: baseline.index(b"\xff\xc4")]
        + baseline[baseline.index(b"\xff\xda") :],
        "CAPITALS.JPG": baseline,
        "really-jpeg.png": baseline,
        "really-webp.jpg": encoded(picture(), "webp"),
        "jpeg-inside.tif": encoded(picture(mode="YCbCr"), "tiff", compression="jpeg"),
        "ycbcr.tif": encoded(picture(mode="YCbCr"), "tiff", compression="tiff_lzw"),
    }
    for sampling in ("411", "420", "422", "440", "444"):
        factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
        options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor, cv2.IMWRITE_JPEG_RST_INTERVAL, 3]
        samples[f"{sampling}.jpg"] = cv2.imencode(".jpg", np.array(picture()), options)[1].tobytes()
    return samples


def test_lossless_files_of_every_kind_decode_exactly(folders):
    samples = lossless_samples()
    for name, (data, _) in samples.items():
        (folders.input / name).write_bytes(data)
    assert "warning" not in folders.run()
    for name, (_, expected) in samples.items():
        actual = folders.pixels(name.split(".")[0])
        assert actual.dtype == expected.dtype, name
        assert np.array_equal(actual, expected), name


def test_lossy_files_of_every_kind_decode_by_content(folders):
    for name, data in lossy_samples().items():
        (folders.input / name).write_bytes(data)
    folders.run(writer="metadata=strip")
    for path in folders.input.iterdir():
        expected = Image.open(path)
        expected = expected.convert("L" if expected.mode == "L" else "RGB")
        assert difference(folders.pixels(path.stem), expected) < JPEG_TOLERANCE[folders.device], (
            path
        )


def test_our_huffman_decoder_gives_exactly_libjpegs_pixels(framelane, tmp_path):
    folders = Folders(framelane, tmp_path, "cpu")
    chance = random.Random(5)
    for number in range(200):
        width, height = chance.randint(1, 150), chance.randint(1, 150)
        grain = Image.fromarray(noise(height, width, 3))
        image = Image.blend(picture(width, height), grain, chance.choice([0, 0.02, 0.2, 1]))
        image.convert(chance.choice(["L", "RGB", "RGB"])).save(
            folders.input / f"{number}.jpg",
            quality=chance.choice([1, 30, 75, 90, 98, 100]),
            subsampling=chance.randrange(3),
            optimize=number % 2 == 0,
            restart_marker_blocks=chance.choice([0, 0, 1, 7]),
        )
    folders.run("pnm")
    for path in folders.input.iterdir():
        assert np.array_equal(folders.pixels(path.stem, "pnm"), Image.open(path)), path


def test_arithmetic_and_oddly_sampled_jpeg(folders):
    if not shutil.which("cjpeg"):
        pytest.skip("cjpeg is not installed")
    variants = ["-arithmetic", "-arithmetic -progressive", "-sample 3x2", "-sample 2x2,2x1,1x2"]
    for number, options in enumerate(variants):
        command = [
            "cjpeg",
            "-quality",
            "95",
            *options.split(),
            "-outfile",
            folders.input / f"{number}.jpg",
        ]
        subprocess.run(command, input=encoded(picture(), "ppm"), check=True)
    folders.run()
    for number in range(len(variants)):
        assert difference(folders.pixels(number), picture()) < 3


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


@pytest.mark.parametrize(
    ("extension", "modes"),
    [
        ("png", "L RGB RGBA I;16"),
        ("tif", "L RGB RGBA I;16"),
        ("webp", "RGB RGBA"),
        ("bmp", "L RGB RGBA"),
        ("pnm", "L RGB I;16"),
        ("pbm", "1"),
    ],
)
def test_lossless_outputs_read_back_exactly(folders, extension, modes):
    for mode in modes.split():
        image = (
            Image.fromarray(noise(9, 7, dtype=np.uint16)) if mode == "I;16" else picture(mode=mode)
        )
        image.save(folders.input / f"{mode}.png")
    folders.run(extension, writer="lossless=true")
    for path in folders.input.iterdir():
        written = Image.open(folders.output / f"{path.stem}.{extension}")
        assert np.array_equal(np.array(written), np.array(Image.open(path))), path


@pytest.mark.parametrize("extension", ["jpg", "ppm"])
def test_alpha_goes_over_white(folders, extension):
    image = picture(mode="RGBA")
    image.save(folders.input / "glass.png")
    folders.run(extension)
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    assert difference(folders.pixels("glass", extension), expected) < 2


@pytest.mark.parametrize(
    ("subsampling", "quality", "luma"), [(420, 90, (2, 2)), (422, 50, (2, 1)), (444, 100, (1, 1))]
)
def test_jpeg_options(folders, subsampling, quality, luma):
    picture().save(folders.input / "a.png")
    folders.run("jpg", writer=f"quality={quality} subsampling={subsampling}")
    written = Image.open(folders.output / "a.jpg")
    reference = Image.open(io.BytesIO(encoded(picture(), "jpeg", quality=quality)))
    assert written.layer[0][1:3] == luma
    assert np.abs(np.subtract(written.quantization[0], reference.quantization[0])).max() <= 1
    assert difference(np.array(written), picture()) < 3


def test_each_output_can_follow_its_source(folders):
    names = {"a.jpg": "JPEG", "b.png": "PNG", "c.tif": "TIFF", "d.webp": "WEBP", "e.bmp": "BMP"}
    for name in names:
        picture().save(folders.input / name)
    folders.run("{ext}", between="Resize width=40 !")
    for name, kind in names.items():
        written = Image.open(folders.output / name)
        assert (written.format, written.width) == (kind, 40)


@pytest.mark.parametrize("kind", ["tiff", "webp", "png"])
def test_many_pages_give_the_first_and_a_warning(folders, kind):
    rest = [ImageOps.invert(picture())]
    picture().save(folders.input / f"a.{kind}", save_all=True, append_images=rest, lossless=True)
    assert "W700" in folders.run()
    assert np.array_equal(folders.pixels("a")[..., :3], picture())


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


def test_bad_files_are_named_and_the_rest_are_done(folders):
    whole = {
        kind: encoded(Image.fromarray(noise(64, 64, 3)), kind)
        for kind in ("jpeg", "png", "tiff", "webp", "bmp", "ppm")
    }
    progressive = encoded(picture(), "jpeg", progressive=True)
    bad = {f"half-{kind}.{kind}": ("E701", data[: len(data) // 2]) for kind, data in whole.items()}
    bad["scan-missing.jpg"] = "E701", progressive[: progressive.rindex(b"\xff\xda")]
    bad["text.jpg"] = "E700", b"<html>Not found</html>"
    bad["empty.jpg"] = "empty", b""
    bad["really-gif.png"] = "GIF", encoded(picture(), "gif")
    bad["depth.tif"] = "floating-point", encoded(picture(mode="F"), "tiff")
    for name, (_, data) in bad.items():
        (folders.input / name).write_bytes(data)
    for kind, data in whole.items():
        (folders.input / f"good-{kind}.{kind}").write_bytes(data)
    lines = folders.run("jpg", status=2).splitlines()
    for name, (reason, _) in bad.items():
        assert any(name in line and reason in line.replace(name, "") for line in lines), name
    assert {path.stem for path in folders.output.iterdir()} == {f"good-{kind}" for kind in whole}


def test_huge_headers_are_refused_with_the_limit_and_its_option(folders):
    jpeg = bytearray(encoded(picture(), "jpeg"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60000, 60000)
    png = bytearray(encoded(picture(), "png"))
    struct.pack_into(">II", png, 16, 60000, 60000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    bmp = bytearray(encoded(picture(), "bmp"))
    struct.pack_into("<ii", bmp, 18, 60000, 60000)
    files = {"a.jpg": jpeg, "b.png": png, "c.bmp": bmp, "d.pgm": b"P5 60000 60000 255\n"}
    for name, data in files.items():
        (folders.input / name).write_bytes(data)
    picture().save(folders.input / "e.jpg")
    log = folders.run(status=2)
    for name in files:
        assert re.search(f"E703.*{name}.*60000x60000.*max_pixels={2**29}", log), log
    assert re.search("E703.*e.jpg.*max_pixels=100", folders.run(reader="max_pixels=100", status=2))


def test_damaged_files_of_every_kind_never_crash(folders):
    samples = lossy_samples() | {name: data for name, (data, _) in lossless_samples().items()}
    chance = random.Random(3)
    for name, data in samples.items():
        for number in range(12):
            damaged = bytearray(data)
            for _ in range(1 + number % 3):
                damaged[chance.randrange(min(len(data), 200) if number % 2 else len(data))] = (
                    chance.randrange(256)
                )
            (folders.input / f"{number}-{name}").write_bytes(damaged)
    log = folders.run("jpg", reader="max_pixels=1000000", status=2)
    assert set(re.findall(r"error (E\d+)", log)) <= {"E700", "E701", "E702", "E703", "E704"}
    assert len(list(folders.output.iterdir())) > len(samples)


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
