"""Reading image files of every kind, whole or damaged."""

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
from image_files import JPEG_TOLERANCE, Folders, difference, encoded, noise, picture
from peak_memory import peak_megabytes
from PIL import Image, ImageOps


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


@pytest.mark.parametrize("kind", ["tiff", "webp", "png"])
def test_many_pages_give_the_first_and_a_warning(folders, kind):
    rest = [ImageOps.invert(picture())]
    picture().save(folders.input / f"a.{kind}", save_all=True, append_images=rest, lossless=True)
    assert "W700" in folders.run()
    assert np.array_equal(folders.pixels("a")[..., :3], picture())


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


def test_sizes_that_are_only_claimed_take_little_memory(program, tmp_path):
    def tiff(tags):
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)

    side = 16384
    files = {
        "chunk.png": encoded(picture(), "png")[:33] + b"\x7f\xff\xff\xfftEXtab",
        "tile.tif": tiff({256: 1, 257: 1, 258: 16, 259: 8, 322: side, 323: side, 324: 8, 325: 8}),
        # libtiff clears a strip of its own for this one, of 96 MB.
        "ycbcr.tif": tiff({256: 8192, 257: 8192, 258: 8, 259: 8, 262: 6, 273: 8, 277: 3, 279: 8}),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        command = [program, "run", f"FileReader path={name} ! ImageDecode ! FileWriter path=a.bmp"]
        assert peak_megabytes([*command, "--device", "cpu"], tmp_path, status=2) < 200, name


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
