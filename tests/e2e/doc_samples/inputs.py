"""The files that samples read, by name. A sample gets those that it mentions."""

import gzip
import json
import lzma
import re
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import sima_files as sima
from detector_heads import HEIGHT, WIDTH, yolov8
from image_files import picture
from onnx_models import Net, constant_model
from PIL import Image
from sound_files import tones, write_wav
from test_faces import FACES, made_mesh, made_yunet
from test_model_pack import sequence, tar
from unpaper_runs import text_page
from video_files import ffmpeg, make_clip

from .stand_ins import REPOSITORY

LINE = "FileReader path=photos/ ! Resize width=64 ! Blur size=5 ! FileWriter path=out/{name}.jpg"
# What a reader would put for these words.
PLACEHOLDERS = {"PIPELINE": LINE, "STEP": "Histogram", "MODEL": "yolo.onnx"}
MAKERS = {}


def makes(*names):
    """The function is given a path and pytest's `request`, and runs once for all the names."""

    def register(function):
        MAKERS.update(dict.fromkeys(names, function))
        return function

    return register


@makes("photo.jpg", "a.jpg", "me.jpg", "street.jpg")
def photo(path, _):
    picture(320, 240).save(path, "JPEG", quality=90)


@makes("photos", "my photos", "in/", "copies/")
def photos(path, _):
    path.mkdir()
    for index, name in enumerate("abcdefgh"):
        picture(320, 240).rotate(10 * index).save(path / f"{name}.jpg", quality=90)


@makes("logo.png")
def logo(path, _):
    picture(32, 24, "RGBA").save(path)


@makes("ticket.jpg")
def code(path, _):
    modules = cv2.QRCodeEncoder.create().encode("hi")
    Image.fromarray(np.kron(modules, np.ones((4, 4), np.uint8))).save(path, "JPEG", quality=95)


@makes("labels/")
def codes(path, request):
    path.mkdir()
    code(path / "a.jpg", request)


@makes("page.jpg")
def jpeg_page(path, _):
    text_page(600, 800).save(path, quality=90)


@makes("page.png", "imgsrc001.png")
def lossless_page(path, _):
    text_page(600, 800).save(path, "PNG")


@makes("scan%03d.tif")
def numbered_page(path, _):
    text_page(800, 600).save(path, "TIFF")


@makes("scans/")
def scans(path, request):
    path.mkdir()
    for name in ("1.jpg", "2.jpg"):
        jpeg_page(path / name, request)


@makes("book.pdf", "scan.pdf", "scans.pdf")
def book(path, _):
    text_page(800, 600).save(path, "PDF", resolution=150)


@makes(
    *("in.mp4", "a.mp4", "belt.mp4", "clip.mp4", "dance.mp4", "door.mp4"),
    *("inset.mp4", "main.mp4", "phone.mp4", "street.mp4"),
)
def clip(path, _):
    """Soft, as the video benchmark compares two scalers on it."""
    soft = ["-vf", "gblur=sigma=8,hue=s=0.3", "-colorspace", "bt709"]
    make_clip(path, *soft, "-f", "mp4", size="384x216", frames=6)


@makes("in.mkv", "b.mkv", "talk.mkv")
def matroska(path, _):
    make_clip(path, "-bf", 0, "-g", 10, "-f", "matroska", frames=30)


@makes("talk.mp4", "one-by-one-person-detection.mp4")
def long_clip(path, _):
    inputs = ["-f", "lavfi", "-i", "testsrc=64x48:2:d=101", "-f", "lavfi", "-i", "sine=d=1"]
    ffmpeg(*inputs, "-pix_fmt", "yuv420p", "-g", 10, "-f", "mp4", path)


@makes("clips/", "cameras/")
def clips(path, _):
    path.mkdir()
    shutil.copy(make_clip(path / "a.mp4", frames=3), path / "b.mp4")


@makes("music/")
def music(path, _):
    write_wav(path / "a.wav", tones(0.2, 44100, 2), 44100)


@makes("tiny.bin")
def whisper(path, request):
    families = request.getfixturevalue("program").parents[1] / "lib/framelane"
    if not (families / "libframelane-whisper.so").exists():
        pytest.skip("this build has no whisper.cpp")
    path.symlink_to(request.getfixturevalue("model"))


def detector(path, **kind):
    heads = yolov8(np.random.default_rng(5), **kind)
    constant_model(path, [1, 3, HEIGHT, WIDTH], heads.outputs, heads.metadata)


@makes("yolo.onnx", "yolox_nano.onnx", "detr.onnx")
def box_model(path, _):
    detector(path)


@makes("pose.onnx", "yolo11n-pose.onnx", "movenet_multipose_heads.onnx")
def pose_model(path, _):
    detector(path, classes=1, keypoints=17)


@makes("yunet.onnx", "face_detection_yunet_2023mar.onnx")
def face_model(path, _):
    made_yunet(path, FACES)


@makes("facemesh.onnx")
def mesh_model(path, _):
    made_mesh(path)


@makes("net.onnx", "classifier.onnx")
def network(path, _):
    net = Net()
    net.output("scores", net.conv(net.input("images", [1, 3, 32, 32]), 3, 4), [1, 4, 32, 32])
    net.save(path)


@makes("cumsum.onnx")
def unusual_network(path, _):
    net = Net()
    net.output("sums", net.op("CumSum", net.input("images", [1, 3, 32, 32]), 1), [1, 3, 32, 32])
    net.save(path)


@makes("MODELS")
def real_models(path, request):
    path.symlink_to(request.getfixturevalue("shared") / "data/models")


@makes("crowd.mp4")
def crowd(path, request):
    """Of real people where the real models are, since the pose benchmark must find some."""
    try:
        street = request.getfixturevalue("shared") / "data/tracking/mot15/PETS09-S2L1/video.mp4"
    except pytest.skip.Exception:
        return clip(path, request)
    ffmpeg("-i", street, "-frames:v", 6, "-preset", "ultrafast", path)


@makes("inputs.npy")
def tensor(path, _):
    np.save(path, np.ones((1, 3, 32, 32), np.float32))


@makes("dump.bin")
def dump(path, _):
    path.write_bytes(bytes(100 * 96 + 100 * 16 * 4))


@makes("heads.onnx")
def heads_model(path, _):
    sima.write_model(path)


@makes("mla_output.bin")
def heads(path, _):
    path.write_bytes(np.random.default_rng(4).bytes(sima.HEAD_BYTES))


SIMA_CONFIGS = {
    "0_preproc.json": sima.PREPROC,
    "0_process_mla.json": sima.MLA,
    "0_boxdecoder.json": sima.BOXDECODE,
}
for name, config in SIMA_CONFIGS.items():
    makes(name)(lambda path, _, config=config: sima.write_json(path, config))


@makes("yolo.tar.gz")
def model_pack(path, _):
    stages = {"preproc": sima.PREPROC, "mla": sima.MLA, "postproc": sima.HEADS}
    stages["boxdecode"] = sima.BOXDECODE
    members = {f"0_{name}.json": json.dumps(config).encode() for name, config in stages.items()}
    members |= {"pipeline_sequence.json": sequence(), "net_stage1_mla.elf": b"\x7fELF"}
    path.write_bytes(gzip.compress(tar(members)))


DETECTIONS = "".join(f"{frame},-1,{9 + frame},20,30,60,0.9,-1,-1,-1\n" for frame in range(1, 7))


@makes("det.txt")
def detections(path, _):
    path.write_text(DETECTIONS)


@makes("MOT17-04/", "MOT17/", "val/")
def sequences(path, request):
    for folder in ("det", "a/img1"):
        (path / folder).mkdir(parents=True)
    (path / "det/det.txt").write_text(DETECTIONS)
    (path / "a/det.txt.xz").write_bytes(lzma.compress(DETECTIONS.encode()))
    photo(path / "a/img1/1.jpg", request)


@makes("pipeline.json")
def pipeline_file(path, request):
    """As ApraPipes has them."""
    frames = path.with_name("frames")
    frames.mkdir()
    for index in range(12):
        photo(frames / f"{index:02}.jpg", request)
    pattern = "strFullFileNameWithPattern"
    modules = {
        "reader": {
            "type": "FileReaderModule",
            "props": {pattern: f"{frames}/??.jpg", "readLoop": False},
        },
        "writer": {"type": "FileWriterModule", "props": {pattern: "out/??.jpg"}},
    }
    connections = [{"from": "reader", "to": "writer"}]
    path.write_text(json.dumps({"modules": modules, "connections": connections}))


@makes("histogram.json.in")
def pipeline_with_a_gap(path, _):
    modules = {
        "signal": {"type": "TestSignalGenerator", "props": {"maxFrames": 1}},
        "histogram": {"type": "CalcHistogramCV"},
        "overlay": {"type": "HistogramOverlay"},
        "sink": {"type": "StatSink"},
    }
    links = [{"from": "signal", "to": "histogram"}, "LINK", {"from": "overlay", "to": "sink"}]
    path.write_text(
        json.dumps({"modules": modules, "connections": links}).replace('"LINK"', "LINK")
    )


@makes("examples/")
def examples(path, _):
    shutil.copytree(REPOSITORY / "examples", path)


@makes("build/lib/")
def libraries(path, request):
    path.symlink_to(request.getfixturevalue("program").parents[1] / "lib")


class Inputs:
    def __init__(self, folder: Path):
        self.folder = folder
        self.made = {}

    def get(self, name, request):
        maker = MAKERS[name]
        if maker not in self.made:
            path = Path(tempfile.mkdtemp(dir=self.folder), Path(name).name)
            maker(path, request)
            self.made[maker] = path
        return self.made[maker]

    @staticmethod
    def mentioned(text):
        return [name for name in MAKERS if re.search(rf"(?<![\w./-]){re.escape(name)}", text)]

    def place(self, name, folder, request):
        """An earlier sample's file of that name stays."""
        target = folder / name.replace("%03d", "001")
        if target.exists():
            return
        source = self.get(name, request)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, target)
        else:
            shutil.copy(source, target, follow_symlinks=False)
