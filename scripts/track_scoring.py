"""Scores MOTChallenge text with TrackEval."""

import contextlib
import io
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# It prints a complaint about the missing libraries of other benchmarks.
with contextlib.redirect_stdout(io.StringIO()):
    import trackeval

METRICS = {
    "HOTA": trackeval.metrics.HOTA(),
    "CLEAR": trackeval.metrics.CLEAR({"PRINT_CONFIG": False}),
    "Identity": trackeval.metrics.Identity({"PRINT_CONFIG": False}),
}
# What each metric found in one sequence, or in several together.
Findings = Mapping[str, Any]


@dataclass(frozen=True)
class Labels:
    text: str
    length: int
    # MOT17 and MOT20 discard the tracks that match a distractor. MOT15 has no classes.
    benchmark: str


def evaluate(labels: Labels, tracks: str, metrics: tuple[str, ...] = tuple(METRICS)) -> Findings:
    """TrackEval reads both texts itself, from files."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gt.txt").write_text(labels.text)
        Path(folder, "tracks.txt").write_text(tracks)
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "BENCHMARK": labels.benchmark,
                "GT_FOLDER": folder,
                "GT_LOC_FORMAT": "{gt_folder}/gt.txt",
                "TRACKERS_FOLDER": folder,
                "TRACKERS_TO_EVAL": ["."],
                "TRACKER_SUB_FOLDER": ".",
                "SKIP_SPLIT_FOL": True,
                "SEQ_INFO": {"tracks": labels.length},
                "PRINT_CONFIG": False,
            }
        )
        raw = dataset.get_raw_seq_data(".", "tracks")
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    return {name: METRICS[name].eval_sequence(data) for name in metrics}


def combine(sequences: list[Findings]) -> Findings:
    return {
        name: METRICS[name].combine_sequences(dict(enumerate(one[name] for one in sequences)))
        for name in sequences[0]
    }


def figures(findings: Findings) -> dict[str, float]:
    """Percentages and counts, by their usual names, from those metrics that were asked for."""
    result: dict[str, float] = {}
    if hota := findings.get("HOTA"):
        result |= {key: 100 * hota[key].mean() for key in ("HOTA", "DetA", "AssA")}
    if clear := findings.get("CLEAR"):
        result |= {"MOTA": 100 * clear["MOTA"], "Recall": 100 * clear["CLR_Re"]}
        result |= {"Switches": clear["IDSW"], "FP": clear["CLR_FP"], "FN": clear["CLR_FN"]}
    if identity := findings.get("Identity"):
        result["IDF1"] = 100 * identity["IDF1"]
    return result
