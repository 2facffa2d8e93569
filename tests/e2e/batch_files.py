"""Folders of inputs of each kind, and pipelines over them, for shards, resuming and Ray."""

import hashlib
import shutil

import numpy as np
from PIL import Image
from sound_files import tones, write_wav
from test_clean_support import text_page
from video_files import make_clip


def picture(seed, size=(48, 32)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), "uint8"))


def make_photos(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        picture(number).save(folder / f"p{number}.{'png' if number % 5 == 0 else 'jpg'}")


def make_inputs(root):
    make_photos(root / "photos", 23)
    for name in ("documents", "videos", "scans", "detections"):
        (root / name).mkdir()
    for number, name in enumerate(["a.pdf", "b.tif", "c.png", "d.pdf", "e.tif", "f.jpg"]):
        first, *rest = [picture(10 * number + page) for page in range([3, 2, 1, 1, 4, 1][number])]
        first.save(
            root / "documents" / name, **{"save_all": True, "append_images": rest} if rest else {}
        )
    make_clip(root / "videos/v0.mp4", "-g", 5, size="64x48", frames=20)
    make_clip(root / "videos/v1.mkv", "-g", 5, size="64x48", frames=12, sound=True)
    for number in (2, 3):
        shutil.copy(root / "videos/v0.mp4", root / f"videos/v{number}.mp4")
    for number in range(4):
        make_photos(root / f"sequences/s{number}", 3 + number)
        write_wav(root / f"sounds/w{number}.wav", tones(0.3, 8000, 1, number), 8000)
        rows = [f"{frame},-1,{10 * number + frame},20,30,60,0.9\n" for frame in range(1, 9)]
        (root / f"detections/d{number}.txt").write_text("".join(rows))
        page = text_page(seed=number).resize((437, 620))
        scan = Image.new("L", (437 * (1 + number % 2), 620), 255)
        for left in (0, 437):
            scan.paste(page, (left, 0))
        scan.save(root / f"scans/scan{number}.jpg", dpi=(75, 75))


SEQUENCES = "FileReader path=IN/sequences recursive=true fps=10"
# IN and OUT stand for folders. The number is of inputs.
PIPELINES = {
    "photos": (23, "FileReader path=IN/photos ! Resize width=24 ! FileWriter path=OUT/"),
    "numbered": (23, "FileReader path=IN/photos ! Flip ! FileWriter path=OUT/{index:03}.png"),
    "two writers": (
        23,
        "FileReader path=IN/photos id=r ! Flip ! FileWriter path=OUT/a/{name}.jpg ;"
        " @r ! Blur size=3 ! FileWriter path=OUT/b/{index}.webp",
    ),
    "documents": (6, "DocumentReader path=IN/documents ! Flip ! DocumentWriter path=OUT/"),
    "pages": (6, "DocumentReader path=IN/documents ! Flip ! DocumentWriter path=OUT/{name}.png"),
    "numbered pages": (
        6,
        "DocumentReader path=IN/documents ! Flip ! FileWriter path=OUT/{index}.png",
    ),
    "split and binarised": (
        4,
        "DocumentReader path=IN/scans ! PageClean split=true binarize=true"
        " ! DocumentWriter path=OUT/",
    ),
    "videos": (4, "VideoReader path=IN/videos ! Flip ! VideoWriter path=OUT/{name}.mp4"),
    "copied videos": (4, "VideoReader path=IN/videos ! VideoWriter path=OUT/{name}.mkv"),
    "segments": (4, "VideoReader path=IN/videos ! VideoWriter path=OUT/ segment=0.2 format=mp4"),
    "frames": (4, "VideoReader path=IN/videos ! Flip ! FileWriter path=OUT/"),
    "raw videos": (4, "VideoReader path=IN/videos ! Flip ! FileWriter path=OUT/{name}.raw"),
    "sequences": (4, SEQUENCES + " ! Flip ! FileWriter path=OUT/{dir}/{name}.png"),
    "sequences as videos": (4, SEQUENCES + " ! Flip ! VideoWriter path=OUT/{dir}.mp4"),
    "sounds": (4, "AudioReader path=IN/sounds ! AudioWriter path=OUT/ sample_rate=16000"),
    "tracks": (4, "DetectionReader path=IN/detections ! Track ! TrackWriter path=OUT/"),
}


def filled(line, inputs, out):
    return line.replace("IN/", f"{inputs}/").replace("OUT/", f"{out}/")


def files_in(folder):
    """Hidden ones too."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


def contents(folder):
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in files_in(folder)
    }
