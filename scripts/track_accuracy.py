"""Tracks public detections with `framelane run`, and prints TrackEval's scores as a table."""

import argparse
import configparser
import lzma
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from track_scoring import METRICS, Findings, Labels, combine, evaluate, figures

ROOT = Path(__file__).resolve().parents[1]
COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "Recall", "Switches")


@dataclass(frozen=True)
class Suite:
    title: str
    folders: str  # A glob below the data folder.
    benchmark: str = "MOT15"
    preset: str = "default"
    detections: str = "det.txt"
    labels: str = "gt.txt"
    second_half: bool = False  # The detector was trained on the first.
    columns: tuple[str, ...] = COLUMNS


SUITES = {
    "mot17": Suite("MOT17, second halves", "mot17/*", "MOT17", second_half=True),
    "dancetrack": Suite("DanceTrack", "dancetrack/*", "MOT17", "agile"),
    "mot20": Suite("MOT20-01, second half", "mot20/*", "MOT20"),
    "tud": Suite("TUD-Campus", "mot15/TUD-Campus"),
    "pets": Suite("PETS09-S2L1, boxes", "mot15/PETS09-S2L1"),
    "pets-poses": Suite("PETS09-S2L1, poses", "mot15/PETS09-S2L1", detections="pose_det.txt"),
    # Only some people are labelled, so no figure that counts false positives means anything.
    "shelf": Suite(
        "Shelf, poses",
        "shelf/*",
        detections="pose_det.txt",
        labels="pose_gt.txt",
        columns=("Recall", "Switches"),
    ),
}


def read_text(path: Path) -> str:
    """Of the file, or else of its .xz."""
    if path.exists():
        return path.read_text()
    return lzma.decompress(path.with_name(path.name + ".xz").read_bytes()).decode()


@dataclass(frozen=True)
class Sequence:
    suite: Suite
    folder: Path

    def setting(self, key: str) -> str:
        info = configparser.ConfigParser()
        info.read_string((self.folder / "seqinfo.ini").read_text())
        return info["Sequence"][key]

    def skipped_frames(self) -> int:
        return int(self.setting("seqLength")) // 2 + 1 if self.suite.second_half else 0

    def rows(self, name: str) -> str:
        """Those of the frames that count, which are numbered from 1."""
        skipped = self.skipped_frames()
        rows = (row.partition(",") for row in read_text(self.folder / name).splitlines())
        return "".join(
            f"{int(frame) - skipped},{rest}\n" for frame, _, rest in rows if int(frame) > skipped
        )

    def labels(self) -> Labels:
        length = int(self.setting("seqLength")) - self.skipped_frames()
        return Labels(self.rows(self.suite.labels), length, self.suite.benchmark)

    def track(self, program: Path, device: str) -> str:
        reader = f"DetectionReader path=- fps={self.setting('frameRate')}"
        line = f"{reader} ! Track preset={self.suite.preset} ! TrackWriter path=- format=mot"
        run = subprocess.run(
            [program, "run", line, "--device", device],
            input=self.rows(self.suite.detections),
            capture_output=True,
            text=True,
            check=False,
        )
        if run.returncode != 0:
            raise RuntimeError(f"{self.folder}: '{line}' failed:\n{run.stderr}")
        return run.stdout


def sequences_of(suite: Suite, data: Path) -> list[Sequence]:
    found = sorted(data.glob(f"{suite.folders}/seqinfo.ini"))
    return [Sequence(suite, info.parent) for info in found]


def score(
    sequence: Sequence, program: Path, device: str, metrics: tuple[str, ...] = tuple(METRICS)
) -> Findings:
    return evaluate(sequence.labels(), sequence.track(program, device), metrics)


def differing_ids(first: str, second: str) -> tuple[int, int]:
    """How many of the detections that either result tracks differ in id, and how many there are."""

    def ids(text: str) -> dict[tuple[str, str], str]:
        rows = (row.split(",") for row in text.splitlines())
        return {(row[0], row[9]): row[1] for row in rows}

    ours, theirs = ids(first), ids(second)
    tracked = ours.keys() | theirs.keys()
    return sum(ours.get(key) != theirs.get(key) for key in tracked), len(tracked)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_figures(title: str, suite: Suite, findings: Findings) -> None:
    values = figures(findings)
    shown = {key: f"{values[key]:.{0 if key == 'Switches' else 1}f}" for key in suite.columns}
    print_row(title, f"`{suite.preset}`", *(shown.get(key, "") for key in COLUMNS))


def print_scores(work: list[list[Sequence]], program: Path, device: str, each: bool) -> None:
    print_header("Data", "Preset", *COLUMNS)
    with ProcessPoolExecutor() as pool:
        for sequences in work:
            suite = sequences[0].suite
            findings = list(pool.map(partial(score, program=program, device=device), sequences))
            count = f" ({len(sequences)})" if len(sequences) > 1 else ""
            print_figures(suite.title + count, suite, combine(findings))
            if each and count:
                for sequence, one in zip(sequences, findings, strict=True):
                    print_figures(sequence.folder.name, suite, one)


def compare_devices(work: list[list[Sequence]], program: Path) -> bool:
    print_header("Data", "Sequence", "Tracked", "Ids that differ, CPU and GPU", "Two GPU runs")
    agree = True
    for sequence in (sequence for sequences in work for sequence in sequences):
        on_gpu = sequence.track(program, "cuda")
        differing, tracked = differing_ids(sequence.track(program, "cpu"), on_gpu)
        repeats = sequence.track(program, "cuda") == on_gpu
        verdict = "identical" if repeats else "differ"
        print_row(sequence.suite.title, sequence.folder.name, tracked, differing, verdict)
        agree = agree and repeats and differing == 0
    return agree


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="track-accuracy", description=__doc__)
    beside, within = ROOT.parent / "shared/data/tracking", ROOT / "shared/data/tracking"
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        default=within if within.is_dir() else beside,
        help="the folder that docs/track-accuracy.md describes (default: %(default)s)",
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--only", action="append", choices=SUITES, help="may be repeated")
    parser.add_argument("--each", action="store_true", help="add a row for each sequence")
    parser.add_argument(
        "--compare-devices",
        action="store_true",
        help="compare the CPU's ids with the GPU's, and two GPU runs; exit with 1 if any differ",
    )
    parser.add_argument(
        "--program",
        type=Path,
        default=os.environ.get("FRAMELANE_BIN") or ROOT / "build/bin/framelane",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    work = []
    for name in arguments.only or SUITES:
        if sequences := sequences_of(SUITES[name], arguments.data):
            work.append(sequences)
        else:
            print(f"{arguments.data} has no {SUITES[name].folders}/seqinfo.ini", file=sys.stderr)
    if not work:
        sys.exit("Name the data folder; docs/track-accuracy.md says what it holds.")
    try:
        if not arguments.compare_devices:
            print_scores(work, arguments.program, arguments.device, arguments.each)
        elif not compare_devices(work, arguments.program):
            sys.exit(1)
    except (OSError, RuntimeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
