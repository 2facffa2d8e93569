"""Pipeline files in ApraPipes' format, and what its test generator draws."""

import json

import cv2
import numpy as np

PATTERN = "strFullFileNameWithPattern"


def module(kind, **props):
    return {"type": kind, "props": props}


def reader(pattern, **props):
    return module("FileReaderModule", **{PATTERN: pattern, "readLoop": False} | props)


def writer(pattern, **props):
    return module("FileWriterModule", **{PATTERN: pattern} | props)


def generator(frames=1, **props):
    return module("TestSignalGenerator", **{"width": 64, "height": 48, "maxFrames": frames} | props)


def wired(modules, *links):
    """A link is `from>to`, or `from>>to` for a connection with no sieve."""
    connections = []
    for link in links:
        producer, *unsieved, consumer = link.split(">")
        connections.append({"from": producer, "to": consumer, "sieve": not unsieved})
    return {"modules": modules, "connections": connections}


def chain(*modules):
    """With the ids m0, m1 and so on."""
    links = [f"m{index}>m{index + 1}" for index in range(len(modules) - 1)]
    return wired({f"m{index}": one for index, one in enumerate(modules)}, *links)


class Workspace:
    """A working folder, in which pipelines are saved as p.json and run."""

    def __init__(self, framelane, folder):
        self.framelane = framelane
        self.folder = folder

    def command(self, verb, pipeline, *args, status=0, **options):
        """`pipeline` is a document, or a file's bytes."""
        text = pipeline if isinstance(pipeline, bytes) else json.dumps(pipeline, indent=1).encode()
        (self.folder / "p.json").write_bytes(text)
        result = self.framelane(verb, "p.json", *args, cwd=self.folder, check=False, **options)
        assert result.returncode == status, result.stderr
        return result

    def run(self, pipeline, *args, device="cpu", **options):
        """Returns what the program logged."""
        return self.command("run", pipeline, "--device", device, *args, **options).stderr

    def plan(self, pipeline, target="cpu"):
        return json.loads(self.command("plan", pipeline, "--json", "--target", target).stdout)

    def issues(self, pipeline, *args, status=0):
        """The warnings and errors."""
        report = json.loads(
            self.command("validate", pipeline, "--json", *args, status=status).stdout
        )
        assert report["success"] == (status == 0)
        return [issue for issue in report["issues"] if issue["level"] != "info"]

    def codes(self, pipeline, *args, status=0):
        return [issue["code"] for issue in self.issues(pipeline, *args, status=status)]

    def put(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self, folder="out"):
        return {path.name: path.read_bytes() for path in sorted((self.folder / folder).iterdir())}


def generated_rgb(pattern, width, height, index=0):
    """TestSignalGenerator's frame by its definition, made RGB by OpenCV."""
    if pattern == "GRADIENT":
        runs = height * 3 // 2
        planes = np.repeat((np.arange(runs) + index * runs) % 256, width)
    else:
        assert pattern == "COLOR_BARS"
        bar = np.minimum(np.arange(width) // (width // 8), 7)
        y = np.array([235, 210, 170, 145, 106, 81, 41, 16])[bar]
        u = np.array([128, 16, 166, 54, 202, 90, 240, 128])[bar[::2]]
        v = np.array([128, 146, 16, 34, 222, 240, 110, 128])[bar[::2]]
        planes = np.concatenate([np.tile(y, height), *(np.tile(c, height // 2) for c in (u, v))])
    planes = planes.astype(np.uint8).reshape(-1, width)
    rgb = cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)
    # OpenCV raises luma below 16 to 16, where the standard's formula goes on falling.
    below_black = np.maximum(16.0 - planes[:height], 0)[..., None] * 255 / 219
    return np.where(rgb < 255, rgb - below_black, rgb).clip(0, 255).round().astype(np.uint8)


def warped(image, angle, scale, x=0, y=0):
    """What AffineTransform is documented to do, by OpenCV."""
    height, width = image.shape[:2]
    size = int(width * scale), int(height * scale)
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, scale)
    matrix[:, 2] += (size[0] - width) / 2 + x, (size[1] - height) / 2 + y
    return cv2.warpAffine(image, matrix, size)
