"""A small job for each family, and the oracles that say what its outputs hold.

A job reads in/ and writes out/. An oracle fails unless its file is whole, and gives something that
identifies each frame in it.
"""

import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
import wave
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import pytest
import sima_files as sima
from batch_files import picture
from onnx_models import Net
from PIL import Image, ImageSequence
from recording_files import small_clip
from sound_files import write_wav
from test_model_pack import sequence

SIZE = (64, 48)
RAW_FRAME_BYTES = 64 * 48 * 3
SOUND_FRAME_SAMPLES = 2048
MODEL = "net_stage1_mla.onnx"


def digest(data):
    return hashlib.md5(data).hexdigest()


def quietly(*command):
    """The output of a tool that has no complaint."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is missing")
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300, check=False
    )
    assert (result.returncode, result.stderr) == (0, b""), command
    return result.stdout


def pictures_in(path):
    with Image.open(path) as image:
        image.verify()
    with Image.open(path) as image:
        return [digest(page.tobytes()) for page in ImageSequence.Iterator(image)]


def pages_in(path):
    quietly("qpdf", "--check", path)
    drawn = quietly("pdftoppm", "-gray", "-r", "36", path)
    return [digest(page) for page in re.split(rb"P5\n\d+ \d+\n255\n", drawn)[1:]]


def decoded_pictures_in(path):
    options = ["-fps_mode", "passthrough", "-f", "framemd5", "-"]
    rows = quietly("ffmpeg", "-v", "error", "-i", path, *options).splitlines()
    return [row.split()[-1] for row in rows if row.startswith(b"0,")]


def packets_in(path):
    """For copies, which keep whatever damage the packets have."""
    options = ["-nofind_stream_info", "-select_streams", "v", "-show_data_hash", "md5"]
    entries = ["-show_entries", "packet=data_hash", "-of", "csv"]
    return quietly("ffprobe", "-v", "error", *options, *entries, path).split()


def sound_in(path):
    with wave.open(str(path)) as file:
        samples = file.readframes(file.getnframes())
        assert len(samples) == file.getnframes() * file.getnchannels() * file.getsampwidth()
    assert path.read_bytes().endswith(samples)
    return np.frombuffer(samples, "<i2")[::SOUND_FRAME_SAMPLES].tolist()


def raw_frames_in(path):
    return [digest(frame) for frame in np.fromfile(path, np.uint8).reshape(-1, RAW_FRAME_BYTES)]


def records_in(path):
    text = path.read_text()
    assert text.endswith("\n")
    return [(row["source"], row["frame"]) for row in map(json.loads, text.splitlines())]


def check_json(path):
    assert json.loads(path.read_text())


def check_html(path):
    assert path.read_text().endswith("</html>\n")


def check_metrics(path):
    from metrics_pages import Page  # noqa: PLC0415  It skips where the parser is missing.

    assert Page(path.read_text()).families["framelane_resident_memory_bytes"].samples


ORACLES = {
    **dict.fromkeys([".jpg", ".png", ".webp", ".bmp", ".tif"], pictures_in),
    ".pdf": pages_in,
    ".mp4": decoded_pictures_in,
    ".mkv": packets_in,
    ".wav": sound_in,
    ".raw": raw_frames_in,
    ".jsonl": records_in,
    ".json": check_json,
    ".html": check_html,
    ".prom": check_metrics,
}


def is_whole(path):
    try:
        return bool(ORACLES[path.suffix](path))
    except Exception:
        return False


def photos(*extensions):
    def make(root):
        for number, extension in enumerate(extensions, 1):
            picture(number, SIZE).save(root / f"in/{number}.{extension}")

    return make


def scans(root):
    for number in (1, 2, 3):
        page = np.full((280, 200), 255, np.uint8)
        page[40:240, 30:170] = np.asarray(picture(number, (140, 200)).convert("L"))
        page[np.arange(280) % 10 < 5] = 255
        Image.fromarray(page).save(root / f"in/{number}.png")


def documents(extension):
    def make(root):
        for number in (1, 2):
            first, *rest = [picture(10 * number + page, SIZE) for page in range(3)]
            first.save(root / f"in/{number}.{extension}", save_all=True, append_images=rest)

    return make


def clips(*names, options="", sound=False):
    def make(root):
        for number, name in enumerate(names):
            path = root / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            unlike_others = f"-vf noise=alls=30:allf=t:all_seed={number}"
            small_clip(path, f"-c:v libx264 -g 5 {unlike_others} {options}", 15, sound=sound)

    return make


def sounds(root):
    for number, ramp in enumerate(np.arange(12 * SOUND_FRAME_SAMPLES).reshape(3, -1, 1), 1):
        write_wav(root / f"in/{number}.wav", ramp, 16000)


def tensors(root):
    shape = [1, 3, 24, 32]
    np.save(root / "in/1.npy", np.random.default_rng(1).random([6, *shape[1:]], np.float32))
    net = Net()
    net.output("y", net.conv(net.input("x", shape), 3, 3, kernel=1), shape)
    net.save(root / MODEL)


def photos_and_detector(root):
    photos("png", "png", "png")(root)
    sima.write_model(root / MODEL)


def detections(root):
    """Compressed, since plain text cannot show that it was cut."""
    for number in (1, 2, 3):
        rows = "".join(f"{frame},-1,{9 * number + frame},20,30,60,0.9\n" for frame in range(1, 61))
        (root / f"in/{number}.txt").write_bytes(gzip.compress(rows.encode(), mtime=0))


def photos_and_logo(root):
    photos("png", "png", "png")(root)
    picture(9, (16, 16)).save(root / "logo.png")


def barcodes(root):
    for number in (1, 2, 3):
        code = cv2.QRCodeEncoder.create().encode(f"code {number}" * 40)
        Image.fromarray(np.kron(code, np.ones((2, 2), np.uint8))).save(root / f"in/{number}.png")


def photos_and_pack(root):
    photos("png", "png", "png")(root)
    sima.write_chain(root)
    members = {"pipeline_sequence.json": sequence(), "net_stage1_mla.elf": b"\x7fELF"}
    for name in ("preproc", "mla", "postproc", "boxdecode"):
        members[f"0_{name}.json"] = (root / f"{name}.json").read_bytes()
    members[MODEL] = (root / MODEL).read_bytes()
    with tarfile.open(root / "pack.tar.gz", "w:gz") as pack:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            pack.addfile(entry, io.BytesIO(data))


@dataclass(frozen=True)
class Job:
    """Every input has as many frames as the others. What out/side/ holds need only be whole."""

    make_inputs: Callable
    command: str  # STEP marks where a step can be put in.
    needs: str | None = None  # A file that every frame depends on.
    grows: bool = False  # Its outputs have their names while they are written.
    failure_status: int = 2
    frames_per_key: int = 1  # At STEP. A file cannot start with the rest of a failed one's group.
    copies: bool = False  # Damage to an input may reach the output of that name.
    lists_by_opening: bool = False  # So an input must stay until its last opening.


READ = "run FileReader path=in"
LOSSLESS = "options=qp=0 preset=ultrafast"
TREE = [f"20260001/0012/{1767268800000 + 600 * number}.mp4" for number in range(2)]
OLD_READ = "run FileReaderModule strFullFileNameWithPattern=in/?.png startIndex=1 readLoop=false"
OLD_WRITE = "FileWriterModule strFullFileNameWithPattern"
JOBS = {
    "photos": Job(
        photos("jpg", "png", "webp", "tif", "bmp"), f"{READ} ! Flip STEP ! FileWriter path=out/"
    ),
    "reports": Job(
        photos("png", "png", "png"),
        f"{READ} ! Flip STEP ! FileWriter path=out/{{name}}.jpg --stats out/side/stats.json"
        " --trace out/side/trace.json --metrics out/side/run.prom",
    ),
    "clean": Job(scans, "clean in out/ --report=out/side"),
    "unpaper": Job(scans, "unpaper in/%d.png out/%d.png", failure_status=1, lists_by_opening=True),
    "pdf": Job(
        documents("pdf"),
        "run DocumentReader path=in ! Flip STEP ! DocumentWriter path=out/",
        copies=True,
    ),
    "tiff": Job(
        documents("tif"),
        "run DocumentReader path=in ! Flip STEP ! DocumentWriter path=out/",
        copies=True,
    ),
    "video": Job(
        clips("1.mp4", "2.mp4", options="-movflags faststart"),
        f"run VideoReader path=in ! Flip STEP ! VideoWriter path=out/ flush=0.1 {LOSSLESS}",
        grows=True,
    ),
    "video_copy": Job(
        clips("1.mkv", "2.mkv", sound=True),
        "run VideoReader path=in STEP ! VideoWriter path=out/ flush=0.1",
        grows=True,
        copies=True,
        frames_per_key=5,
    ),
    "recording": Job(
        clips(*TREE, options="-movflags faststart"),
        f"run Mp4ReaderSource videoPath=in ! Flip id=flip STEP ! VideoEncode gop=5 {LOSSLESS}"
        " ! Mp4WriterSink baseFolder=out segment=0.6 syncTimeInSecs=0.1 ;"
        " @flip ! ThumbnailListGenerator fileToStore=out/side/latest.jpg interval=600",
        grows=True,
    ),
    "audio": Job(sounds, "run AudioReader path=in STEP ! AudioWriter path=out/"),
    "tensors": Job(
        tensors,
        f"run TensorReader path=in/1.npy ! Infer model={MODEL} STEP ! FileWriter path=out/all.raw",
        needs=MODEL,
    ),
    "detection": Job(
        photos_and_detector,
        f"{READ} ! Detect model={MODEL} STEP ! Draw ! FileWriter path=out/",
        needs=MODEL,
    ),
    "tracks": Job(detections, "run DetectionReader path=in STEP ! Track ! TrackWriter path=out/"),
    "overlays": Job(
        photos_and_logo,
        f"{READ} ! Overlay path=logo.png STEP ! DrawText text=Gate ! FileWriter path=out/",
        needs="logo.png",
    ),
    "barcodes": Job(barcodes, f"{READ} ! QRReader STEP ! FileWriter path=out/codes.jsonl"),
    "display": Job(
        photos("png", "png", "png"),
        f"{READ} ! Flip STEP ! Display offscreen=true save=out/{{name}}.png",
    ),
    "aprapipes": Job(
        photos("png", "png", "png"),
        f"{OLD_READ} ! ImageDecoderCV STEP ! ImageEncoderCV ! {OLD_WRITE}=out/?.jpg",
        lists_by_opening=True,
    ),
    "aprapipes_append": Job(
        photos("png", "png", "png"),
        f"{OLD_READ} ! ImageDecoderCV STEP ! {OLD_WRITE}=out/all.raw append=true",
        lists_by_opening=True,
        grows=True,
    ),
    "sima": Job(
        photos_and_pack,
        f"{READ} ! ModelPack path=pack.tar.gz STEP ! FileWriter path=out/boxes.jsonl",
        needs="pack.tar.gz",
    ),
}
