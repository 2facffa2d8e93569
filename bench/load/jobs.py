"""A usual job for each family, whose input can be made longer or larger."""

import math
import os
import random
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from watched import run


@dataclass(frozen=True)
class Input:
    """Makes `count` items in `folder`, each `size` times the usual one."""

    samples: Path
    folder: Path
    count: int
    size: int

    def ffmpeg(self, *arguments: str | Path) -> None:
        subprocess.run(
            ["ffmpeg", "-v", "error", "-nostdin", *arguments], cwd=self.folder, check=True
        )

    def tiling(self) -> list[str]:
        """Repeats a picture in two rows. Enlarging it would make it smoother, and so cheaper."""
        across = self.size // 2
        graph = f"split={across},hstack={across},split,vstack"
        return ["-filter_complex", graph] if self.size > 1 else []

    def repeat(self, name: str) -> None:
        (self.folder / "in").mkdir()
        for number in range(self.count):
            copy = self.folder / f"in/{number}-{name}"
            # A file system limits the links to one file.
            if number % 10_000 == 0:
                source = Path(shutil.copyfile(self.folder / name, copy))
            else:
                os.link(source, copy)

    def pictures(self, name: str) -> None:
        self.ffmpeg("-i", self.samples / name, *self.tiling(), "-q:v", "3", name)
        if name == "page.jpg":  # FFmpeg writes no grey JPEG.
            grey = "Convert format=gray ! FileWriter path=page.jpg overwrite_inputs=true"
            run(f"FileReader path=page.jpg ! {grey}", self.folder)
        self.repeat(name)

    def clip(self) -> None:
        frames = str(min(self.count, 30))
        encoding = ["-frames:v", frames, "-c:v", "libx264", "-preset", "veryfast", "-an"]
        self.ffmpeg("-i", self.samples / "street.mp4", *self.tiling(), *encoding, "part.mp4")
        self.ffmpeg(
            *("-stream_loop", "-1", "-i", "part.mp4", "-frames:v", str(self.count)),
            *("-c", "copy", "in.mp4"),
        )


def photos(given: Input) -> None:
    given.pictures("photo.jpg")


def pages(given: Input) -> None:
    given.pictures("page.jpg")


def pdf(given: Input) -> None:
    pages(given)
    run("DocumentReader path=in ! DocumentWriter path=in.pdf", given.folder)


def thumbnails(given: Input) -> None:
    given.ffmpeg("-i", given.samples / "photo.jpg", "-s", "32x32", "small.jpg")
    given.repeat("small.jpg")


def clips(given: Input) -> None:
    given.ffmpeg("-i", given.samples / "street.mp4", "-frames:v", "30", "-c", "copy", "clip.mp4")
    given.repeat("clip.mp4")


def sounds(given: Input) -> None:
    given.ffmpeg("-f", "lavfi", "-i", f"anoisesrc=d={180 * given.size}", "-ac", "2", "noise.flac")
    given.repeat("noise.flac")


def walkers(given: Input) -> None:
    """Thirty people for each unit of size, who walk in circles in a crowd of the same density."""
    chance = random.Random(1)
    side = 1500 * math.sqrt(given.size)
    people = [
        (chance.uniform(0, side), chance.uniform(0, side), chance.uniform(0, math.tau))
        for _ in range(30 * given.size)
    ]
    with (given.folder / "det.txt").open("w", encoding="ascii") as file:
        for frame in range(1, given.count + 1):
            for x, y, phase in people:
                turn = phase + frame / 50
                left, top = x + 100 * math.cos(turn), y + 100 * math.sin(turn)
                file.write(f"{frame},-1,{left:.1f},{top:.1f},40,100,0.9\n")


@dataclass(frozen=True)
class Job:
    name: str
    make_input: Callable[[Input], None]
    #: `MODEL` stands for the detector's file.
    pipeline: str
    items: str
    count: int
    #: How many items are run when each is made larger. 0 leaves that out.
    count_when_large: int
    #: What the source sends for each item. 0 if that is not fixed.
    frames_an_item: int = 1


JOBS = [
    Job(
        "photos",
        photos,
        "FileReader path=in ! Resize scale=0.5 ! Blur size=5 ! Adjust contrast=1.2 brightness=9 ! "
        "FileWriter path=out/",
        "photos",
        400,
        40,
    ),
    Job(
        "files", thumbnails, "FileReader path=in ! Flip ! FileWriter path=out/", "files", 10_000, 0
    ),
    Job("scans", pages, "FileReader path=in ! ScanClean ! FileWriter path=out/", "pages", 20, 6),
    Job(
        "pdf",
        pdf,
        "DocumentReader path=in.pdf ! PageClean ! DocumentWriter path=out.pdf",
        "pages",
        20,
        6,
    ),
    Job(
        "video",
        Input.clip,
        "VideoReader path=in.mp4 ! Resize scale=0.25 ! VideoWriter path=out.mp4",
        "frames",
        300,
        60,
    ),
    Job(
        "streams",
        clips,
        "VideoReader path=in streams=512 ! Resize width=640 ! StatSink",
        "streams at once",
        14,
        0,
        frames_an_item=30,
    ),
    Job(
        "detect",
        Input.clip,
        "VideoReader path=in.mp4 ! Detect model=MODEL ! Draw ! StatSink",
        "frames",
        60,
        30,
    ),
    Job(
        "track",
        walkers,
        "DetectionReader path=det.txt ! Track ! TrackWriter path=out.txt",
        "frames",
        5_000,
        2_000,
    ),
    Job(
        "overlay",
        photos,
        "FileReader path=in ! DrawText text=Gate ! QRReader ! FileWriter path=out.jsonl",
        "photos",
        20,
        6,
    ),
    Job(
        "sound",
        sounds,
        "AudioReader path=in ! AudioWriter path=out/ sample_rate=16000 channels=1",
        "files",
        4,
        2,
        frames_an_item=0,
    ),
]
