"""--shard and --gpu. The oracle for the shards together is one run without the option."""

import json
import os
import random

import pytest
from batch_files import PIPELINES, contents, filled, make_photos, picture


@pytest.fixture
def inputs(batch_inputs):
    return batch_inputs


def united(parts):
    """The files of several folders, of which no two may share a name."""
    union = {name: digest for part in parts for name, digest in part.items()}
    assert len(union) == sum(map(len, parts))
    return union


@pytest.mark.parametrize("name", PIPELINES)
def test_shards_are_disjoint_and_make_up_the_whole_run(framelane, inputs, tmp_path, name):
    line = PIPELINES[name][1]
    framelane("run", filled(line, inputs, tmp_path / "whole"))
    for shard in range(3):
        framelane("run", filled(line, inputs, tmp_path / str(shard)), "--shard", f"{shard}/3")
    parts = [contents(tmp_path / str(shard)) for shard in range(3)]
    assert all(parts)
    assert united(parts) == contents(tmp_path / "whole")


@pytest.mark.parametrize("count", [1, 5, 25])
def test_shards_are_even_and_an_empty_one_succeeds(framelane, inputs, tmp_path, count):
    line = filled(PIPELINES["photos"][1], inputs, tmp_path / "out")
    read = []
    for shard in range(count):
        framelane("run", line, f"--shard={shard}/{count}", "--stats", tmp_path / "{shard}.json")
        read.append(json.loads((tmp_path / f"{shard}.json").read_text())["frames_read"])
    assert sum(read) == 23
    assert max(read) - min(read) <= 1


def test_documents_are_shared_by_their_pages(framelane, inputs, tmp_path):
    line = filled(PIPELINES["documents"][1], inputs, tmp_path)
    for shard in range(3):
        stats = framelane("run", line, f"--shard={shard}/3", "--stats=-").stdout
        assert json.loads(stats)["frames_read"] == 4


@pytest.mark.parametrize("seed", range(6))
def test_clashing_names_and_bad_files_end_as_in_one_run(framelane, tmp_path, seed):
    rng = random.Random(seed)
    for number in range(30):
        name = f"{rng.choice('abcdefgh')}.{rng.choice(['jpg', 'png', 'bmp'])}"
        path = tmp_path / "in" / rng.choice(["", "x", "y"]) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        picture(number).save(path)
        if rng.random() < 0.2:
            path.write_bytes(path.read_bytes()[:20])
    output = ["{name}.jpg", "{dir}/{name}.png", "{name}.{ext}"][seed % 3]

    def run(folder, *options):
        line = f"FileReader path=in recursive=true ! Flip ! FileWriter path={folder}/{output}"
        stats = framelane("run", line, "--stats=-", *options, cwd=tmp_path, check=False).stdout
        return [(issue["location"], issue["code"]) for issue in json.loads(stats)["issues"]]

    failures = run("whole")
    assert "E611" in {code for _, code in failures}
    count = rng.randint(2, 5)
    shards = [run(shard, f"--shard={shard}/{count}") for shard in range(count)]
    assert sorted(sum(shards, [])) == sorted(failures)
    parts = [contents(tmp_path / str(shard)) for shard in range(count)]
    assert united(parts) == contents(tmp_path / "whole")


def test_each_shard_can_gather_in_a_file_of_its_own(framelane, inputs, tmp_path):
    line = f"DetectionReader path={inputs}/detections ! Track ! TrackWriter path="
    framelane("run", line + "whole.jsonl", cwd=tmp_path)
    printed = []
    for shard in range(2):
        framelane("run", line + "part-{shard}.jsonl", f"--shard={shard}/2", cwd=tmp_path)
        printed += framelane("run", line + "-", f"--shard={shard}/2").stdout.splitlines()
    written = [
        row for path in tmp_path.glob("part-[01].*") for row in path.read_text().splitlines()
    ]
    whole = (tmp_path / "whole.jsonl").read_text().splitlines()
    assert sorted(written) == sorted(printed) == sorted(whole)


READ = "FileReader path=IN/photos"
WRITE = "FileWriter path=OUT/"
REFUSED = [
    ("E929", "all.raw", READ + " ! Flip ! FileWriter path=OUT/all.raw"),
    ("E929", "all.pdf", "DocumentReader path=IN/photos ! DocumentWriter path=OUT/all.pdf"),
    ("E929", "p0.mp4", READ + " ! Flip ! VideoWriter path=OUT/{name}.mp4"),
    ("E929", "all.jsonl", "DetectionReader path=IN/detections ! TrackWriter path=OUT/all.jsonl"),
    ("E929", "FileWriterModule", READ + " ! FileWriterModule strFullFileNameWithPattern=OUT/?.jpg"),
    ("E928", "pipe", "FileReader path=- ! " + WRITE),
    ("E928", "repeat", READ + " repeat=2 ! StatSink"),
    ("E928", "only a part", "TestSignalGenerator width=8 height=8 ! StatSink"),
    ("E928", "a source too", f"{READ} ! {WRITE} ; {READ} ! StatSink"),
    ("E928", "those before", f"{READ} ! ScanClean input_pages=2 ! {WRITE}"),
    ("E928", "its neighbours", f"{READ} ! VideoEncode ! FileWriter path=OUT/{{name}}.bin"),
    ("E928", "neighbours", f"{READ} ! Batch size=4 ! FileWriter path=OUT/{{name}}.raw"),
    ("E928", "{index}", "AudioReader path=IN/sounds ! AudioWriter path=OUT/{index}.wav"),
]


@pytest.mark.parametrize(("code", "words", "line"), REFUSED, ids=[row[1] for row in REFUSED])
def test_what_cannot_be_sharded_is_refused(framelane, inputs, tmp_path, code, words, line):
    result = framelane("run", filled(line, inputs, tmp_path), "--shard=1/2", check=False)
    assert result.returncode == 1
    assert code in result.stderr
    assert words in result.stderr
    assert not contents(tmp_path)


def test_a_shard_does_not_take_its_siblings_outputs_for_inputs(framelane, tmp_path):
    make_photos(tmp_path / "in", 4)
    line = "FileReader path=in ! Flip ! FileWriter path=in/{name}-flipped.jpg"
    framelane("run", line, "--shard=0/2", cwd=tmp_path)
    result = framelane("run", line, "--shard=1/2", cwd=tmp_path, check=False)
    assert (result.returncode, "is also an input" in result.stderr) == (1, True)


@pytest.mark.parametrize("value", ["2/2", "0/0", "1", "-1/2", "a/b", "1/2/3", "", "0/99999999999"])
def test_a_bad_shard_is_a_usage_error(framelane, value):
    result = framelane("run", "NullSource ! StatSink", "--shard", value, check=False)
    assert (result.returncode, "--shard" in result.stderr) == (3, True)


def test_clean_is_sharded_with_a_report_for_each(framelane, inputs, tmp_path):
    framelane("clean", inputs / "documents", tmp_path / "whole")
    for shard in range(2):
        framelane("clean", inputs / "documents", tmp_path / "out", "--report", f"--shard={shard}/2")
        page = (tmp_path / f"out-report/shard-{shard}/report.html").read_text()
        assert "Pages cleaned: 6." in page
        framelane("clean", inputs / "scans", tmp_path / "{shard}.pdf", f"--shard={shard}/2")
        assert (tmp_path / f"{shard}.pdf").exists()
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    result = framelane("clean", inputs / "scans", tmp_path / "a.pdf", "--shard=0/2", check=False)
    assert (result.returncode, "{shard}" in result.stderr) == (1, True)


def with_visible(gpus):
    others = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return others if gpus is None else others | {"CUDA_VISIBLE_DEVICES": gpus}


@pytest.mark.parametrize(
    ("visible", "gpu", "words"),
    [
        (None, 77, "GPU 77 (CUDA_VISIBLE_DEVICES=77) cannot be used"),
        ("90,GPU-none,92", 1, "GPU 1 (CUDA_VISIBLE_DEVICES=GPU-none) cannot be used"),
        ("4,5", 2, "lists 2 GPUs"),
        ("4,-1,5", 1, "lists 1 GPU"),
        ("", 0, "lists 0 GPUs"),
    ],
)
def test_a_gpu_that_is_not_there_is_an_error(framelane, visible, gpu, words):
    line = "NullSource ! StatSink"
    result = framelane("run", line, "--gpu", gpu, env=with_visible(visible), check=False)
    assert result.returncode == 2
    assert "E932" in result.stderr
    assert words in result.stderr


def test_each_command_that_uses_a_gpu_takes_the_option(framelane, inputs, tmp_path):
    scan = inputs / "scans/scan0.jpg"
    for command in (
        ["plan", "NullSource ! StatSink"],
        ["play", scan],
        ["doctor"],
        ["unpaper", scan, tmp_path / "out.pgm"],
    ):
        result = framelane(*command, "--gpu", 1, env=with_visible("0"), check=False)
        assert result.returncode != 0
        assert "there is no GPU 1" in result.stderr


def test_cuda_runs_on_the_chosen_gpu(framelane, inputs, tmp_path, no_gpu_reason):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)
    # CUDA alone would stop at the first entry, which names no GPU.
    real = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    line = filled(PIPELINES["photos"][1], inputs, tmp_path)
    options = ["--device=cuda", "--gpu=1", "--shard=0/2", "--stats=-"]
    stats = json.loads(framelane("run", line, *options, env=with_visible(f"77,{real}")).stdout)
    assert stats["gpu"]
    assert stats["totals"]["kernel_launches"] > 0
    assert len(contents(tmp_path)) == 12
