"""Making, converting and comparing image files, with Pillow and OpenCV as the oracles."""

import io
import shutil

import cv2
import numpy as np
from PIL import Image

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
