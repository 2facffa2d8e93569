"""Running tensors through pipelines, and NumPy's version of each stage."""

import itertools
import json

import numpy as np

ROUNDINGS = {"toward_zero": np.trunc, "nearest": np.rint, "up": np.ceil, "down": np.floor}


class Tensors:
    """Pipelines that end in a file of raw tensors."""

    def __init__(self, framelane, root, device):
        self.framelane = framelane
        self.root = root
        self.device = device

    def source(self, content, keys=""):
        """A TensorReader of an array, or of bytes."""
        path = self.root / ("in.raw" if isinstance(content, bytes) else "in.npy")
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            np.save(path, content)
        return f'TensorReader path="{path}" {keys}'

    def run(self, line, *options, dtype=np.uint8):
        """Every frame's content, flat."""
        output = self.root / "out.raw"
        output.unlink(missing_ok=True)
        line = f'{line} ! FileWriter path="{output}"'
        self.log = self.framelane("run", line, "--device", self.device, *options).stderr
        return np.fromfile(output, dtype)

    def plan(self, line):
        line = f"{line} ! StatSink"
        return json.loads(self.framelane("plan", line, "--json", "--target", self.device).stdout)

    def refusal(self, line):
        """What is said of a pipeline that must not start."""
        result = self.framelane("run", f"{line} ! StatSink", "--device", self.device, check=False)
        assert result.returncode == 1, result.stderr
        return result.stderr


def keys(**values):
    def text(value):
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()

    return " ".join(f"{name}={text(value)}" for name, value in values.items())


def axes(prefix, values):
    names = [prefix + axis for axis in ("depth", "height", "width", "channels")]
    return dict(zip(names, values, strict=True))


def quantise(numbers, scale, zero_point, dtype=np.int8, rounding="nearest"):
    with np.errstate(over="ignore"):
        scaled = np.nan_to_num(numbers.astype(np.float32) * np.float32(scale), nan=0)
    whole = ROUNDINGS[rounding](scaled).astype(np.float64) + zero_point
    return np.clip(whole, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def dequantise(levels, scale, zero_point):
    return (levels.astype(np.int64) - zero_point).astype(np.float32) / np.float32(scale)


def bfloat16(numbers):
    """The bits of the nearest, and of the even one at a tie."""
    fraction, exponent = np.frexp(numbers.astype(np.float64))
    nearest = np.ldexp(np.rint(fraction * 256), exponent - 8).astype(np.float32)
    return (nearest.view(np.uint32) >> 16).astype(np.uint16)


def tessellate(array, tile, byte_align=0, align_c16=False, cblock=False):
    """The bytes of an array of depth, height, width and channels."""
    starts = [range(0, size, step) for size, step in zip(array.shape, tile, strict=True)]
    result = b""
    for c, z, y, x in itertools.product(starts[3], *starts[:3]):
        part = array[z : z + tile[0], y : y + tile[1], x : x + tile[2], c : c + tile[3]]
        if align_c16 and c == starts[3][-1]:
            part = np.pad(part, [(0, 0)] * 3 + [(0, -array.shape[3] % 16)])
        payload = b""
        for block in np.split(part, range(16, part.shape[3], 16) if cblock else [], axis=3):
            planes = block.copy()[..., None].view(np.uint8)
            payload += planes.swapaxes(3, 4).tobytes()
        result += payload + bytes(-len(payload) % (byte_align or 1))
    return result
