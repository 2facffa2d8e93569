"""Writing each image format."""

import io

import numpy as np
import pytest
from image_files import difference, encoded, noise, picture
from PIL import Image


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
