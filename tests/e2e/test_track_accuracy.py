"""Track's accuracy on public data, as scripts/track-accuracy measures it."""

import pytest

pytest.importorskip("trackeval", reason="TrackEval is missing: run scripts/setup scoring")

from track_accuracy import SUITES, differing_ids, read_text, score, sequences_of  # noqa: E402
from track_scoring import Labels, combine, evaluate, figures  # noqa: E402


@pytest.fixture
def data(shared):
    return shared / "data/tracking"


def test_the_scoring_gives_the_published_figures(data):
    """py-motmetrics, another evaluator, publishes them for this result."""
    (sequence,) = sequences_of(SUITES["tud"], data)
    found = figures(evaluate(sequence.labels(), read_text(sequence.folder / "result.txt")))
    published = {"MOTA": 52.6, "IDF1": 55.8, "FP": 13, "FN": 150, "Switches": 7}
    assert {key: round(found[key], 1) for key in published} == published


def test_a_track_on_a_distractor_is_no_mistake():
    labels = Labels("1,1,0,0,10,10,1,1,1\n1,2,50,0,10,10,0,7,1\n", 1, "MOT17")
    tracks = "1,1,0,0,10,10,1,-1,-1,2\n1,2,50,0,10,10,1,-1,-1,3\n1,3,90,0,10,10,1,-1,-1,4\n"
    found = figures(evaluate(labels, tracks))
    assert (found["FP"], found["FN"]) == (1, 0)


def test_ids_are_compared_by_detection():
    row = "{},{},0,0,1,1,1,-1,-1,{}\n".format
    first = row(1, 1, 0) + row(1, 2, 1) + row(2, 1, 0)
    second = row(1, 2, 1) + row(1, 3, 0) + row(2, 1, 0) + row(2, 2, 1)
    assert differing_ids(first, second) == (2, 4)


@pytest.mark.parametrize(
    ("suite", "count", "metric", "figure", "least"),
    [
        ("mot17", 5, "HOTA", "HOTA", 70.0),
        ("dancetrack", 17, "HOTA", "HOTA", 54.0),
        ("pets-poses", 1, "Identity", "IDF1", 72.0),
    ],
)
def test_accuracy_is_kept(program, data, suite, count, metric, figure, least):
    findings = [score(one, program, "cpu", (metric,)) for one in sequences_of(SUITES[suite], data)]
    assert len(findings) == count
    assert figures(combine(findings))[figure] >= least


@pytest.mark.parametrize("suite", ["mot17", "dancetrack", "pets-poses", "shelf"])
def test_the_gpu_gives_the_cpus_ids(program, no_gpu_reason, data, suite):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)
    sequence = sequences_of(SUITES[suite], data)[0]
    differing, tracked = differing_ids(*(sequence.track(program, on) for on in ("cpu", "cuda")))
    assert differing == 0 < tracked
