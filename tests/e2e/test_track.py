"""Track in pipelines. Its arithmetic is tested in tests/modules/track."""

import json
from collections import defaultdict

import numpy as np
import pytest


def write_crowd(path, seed, people=8, frames=60, keypoints=0, lanes=True, scale=1.0):
    """Returns, for each frame, the person of each row."""
    random = np.random.default_rng(seed)
    places = random.uniform(0, [600, 300], (people, 2))
    if lanes:
        places[:, 1] = 120 * np.arange(people)
    speeds = random.uniform(-4, 4, (people, 2)) * [1, not lanes]
    joints = random.uniform(0, [40, 100], (people, keypoints, 2))
    truth, lines = [], []
    for frame in range(1, frames + 1):
        places += speeds
        truth.append([p for p in random.permutation(people) if frame == 1 or random.random() > 0.1])
        for person in truth[-1]:
            corner = places[person] + random.normal(0, 0.5, 2)
            score = random.uniform(0.75 if lanes else 0.2, 0.95) * scale
            pose = np.c_[corner + joints[person], random.uniform(0, 1, keypoints)]
            numbers = [*corner, 40, 100, score, *pose.flat]
            lines.append(f"{frame},-1," + ",".join(f"{number:.3f}" for number in numbers))
    path.write_text("\n".join(lines))
    return truth


@pytest.fixture
def track(framelane, tmp_path):
    def track(properties="", reader="", device="cpu", options=(), **keywords):
        line = f"DetectionReader path=*.txt {reader} ! Track {properties} ! TrackWriter path=-"
        return framelane("run", line, "--device", device, *options, cwd=tmp_path, **keywords)

    return track


def by_source(result):
    streams = defaultdict(list)
    for frame in map(json.loads, result.stdout.splitlines()):
        streams[frame["source"]].append(frame["tracks"])
    return streams


def identities(frames, truth):
    return {
        (people[track["detection"]], track["id"])
        for tracks, people in zip(frames, truth, strict=True)
        for track in tracks
    }


@pytest.mark.parametrize("preset", ["default", "agile"])
@pytest.mark.parametrize("keypoints", [0, 17, 21])
def test_each_stream_keeps_its_own_ids(track, tmp_path, device, preset, keypoints):
    truths = {
        f"{n}.txt": write_crowd(tmp_path / f"{n}.txt", n, people=5 + n, keypoints=keypoints)
        for n in range(3)
    }
    streams = by_source(track(f"preset={preset}", device=device))
    for source, truth in truths.items():
        assert identities(streams[source], truth) == {(p, n + 1) for n, p in enumerate(truth[0])}
        assert [len(tracks) for tracks in streams[source]] == [len(people) for people in truth]
        assert len(streams[source][-1][0]["keypoints"]) == keypoints


def test_the_score_scale_comes_from_upstream_unless_given(track, tmp_path):
    write_crowd(tmp_path / "det.txt", 1, scale=0.2)

    def count(*arguments):
        return len(by_source(track(*arguments))["det.txt"][0])

    assert count() == 0
    assert count("", "score_scale=0.2") == count("score_scale=0.2") == 8
    assert count("score_scale=1", "score_scale=0.2") == 0
    assert count("threshold=0.15", "score_scale=1") == 8


def test_a_full_pool_warns_once_and_keeps_its_tracks(track, tmp_path, device):
    truth = write_crowd(tmp_path / "det.txt", 1)
    result = track("max_tracks=3", device=device)
    assert result.stderr.count("W413") == 1
    frames = by_source(result)["det.txt"]
    assert max(map(len, frames)) == 3
    pairs = identities(frames, truth)
    assert len({number for _, number in pairs}) == len(pairs)


@pytest.mark.parametrize(
    ("properties", "code", "words"),
    [
        ("sigmas=0.1,0.2", "E410", "2 numbers, for 17 keypoints"),
        ("threshold=0.2 low_threshold=0.3", "E411", "'low_threshold' is 0.3"),
        ("preset=agil", "E203", "agile"),
        ("max_tracks=0", "E202", "1 to 4096"),
    ],
)
def test_bad_properties_are_refused(track, tmp_path, properties, code, words):
    write_crowd(tmp_path / "det.txt", 1, frames=1, keypoints=17)
    result = track(properties, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert code in result.stderr
    assert words in result.stderr


def test_draw_is_refused_where_there_is_no_picture(framelane, tmp_path):
    write_crowd(tmp_path / "det.txt", 1, frames=1)
    line = "DetectionReader path=det.txt ! Track ! Draw ! FileWriter path={index}.png"
    result = framelane("plan", line, cwd=tmp_path, check=False)
    assert (result.returncode, result.stderr.count("E572")) == (1, 1)


def test_a_percentage_is_no_threshold(framelane, shared):
    models = shared / "data/models"
    line = (
        f"FileReader path={models}/photos ! Detect model={models}/fastestdet.onnx"
        " ! Track threshold=50 ! TrackWriter path=-"
    )
    assert "E411" in framelane("plan", line, check=False).stderr


@pytest.mark.parametrize("second", ["b", "a/1 between the frames"])
def test_each_folder_of_frames_is_a_sequence(framelane, shared, tmp_path, second):
    models = shared / "data/models"
    photo = min((models / "photos").glob("*.jpg"))
    for folder, count in (("a", 3), (second, 2)):
        (tmp_path / folder).mkdir()
        for number in range(count):
            (tmp_path / folder / f"{number}.jpg").symlink_to(photo)
    line = f"FileReader path=**/*.jpg fps=10 ! Detect model={models}/yolox_nano.onnx ! Track"
    framelane("run", line + " ! TrackWriter path=out/{dir}.jsonl", cwd=tmp_path)
    for stream, (folder, count) in enumerate((("a", 3), (second, 2))):
        frames = list(map(json.loads, (tmp_path / f"out/{folder}.jsonl").read_text().splitlines()))
        assert [(f["stream"], f["frame"], f["time"], f["tracks"][0]["age"]) for f in frames] == [
            (stream, n, n / 10, n) for n in range(count)
        ]
    refused = framelane("plan", line + " ! TrackWriter path=all.txt", cwd=tmp_path, check=False)
    assert "E426" in refused.stderr


def test_it_joins_the_detectors_graph_and_takes_its_scale(framelane, shared):
    models = shared / "data/models"
    line = (
        f"FileReader path={models}/photos/*.jpg"
        f" ! Detect model={models}/movenet_multipose_heads.onnx ! Track ! TrackWriter path=-"
    )
    plan = framelane("plan", line, "--target", "cuda").stdout
    assert "in one CUDA graph with 'detect_decode'" in plan
    assert "score_scale = 0.6" in plan
    assert "trails" not in plan
    first = json.loads(framelane("run", line).stdout.splitlines()[0])["tracks"]
    assert [track["id"] for track in first] == list(range(1, len(first) + 1)) != []


@pytest.mark.parametrize(
    ("streams", "people", "keypoints", "properties"),
    [
        (1, 32, 17, ""),
        (1, 300, 17, "preset=agile"),
        (70, 12, 17, ""),
        (5, 40, 0, "preset=agile"),
        (3, 40, 5, "max_tracks=16"),
    ],
)
def test_the_gpu_gives_the_cpus_records_every_time(
    track, tmp_path, no_gpu_reason, streams, people, keypoints, properties
):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)
    for n in range(streams):
        write_crowd(tmp_path / f"{n}.txt", n, people, keypoints=keypoints, lanes=False)
    expected = by_source(track(properties, "streams=128"))
    assert all(frames[-1] for frames in expected.values())
    for _ in range(3):
        result = track(properties, "streams=128", "cuda", ["--stats", "stats.json"])
        assert by_source(result) == expected
    steps = json.loads((tmp_path / "stats.json").read_text())["steps"]
    (step,) = (step for step in steps if step["type"] == "Track")
    assert (step["device"], step["syncs"]) == ("cuda", 0)
    assert 0 < step["kernel_launches"] <= step["frames_in"]
