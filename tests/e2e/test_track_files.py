"""DetectionReader and TrackWriter."""

import gzip
import json
import lzma
import os
import random
import signal
import subprocess

import numpy as np
import pytest

ROWS = """\
1,-1,10,20,30,40,0.9,-1,-1,-1
1,-1,-5.5,0,1.25,2,0.25,-1,-1,-1
3,-1,1900.1,20,12.1,40,0.5,-1,-1,-1
"""
SEQINFO = "[Sequence]\r\nframeRate=7\r\nseqLength = 5\r\n"


@pytest.fixture
def run(framelane, tmp_path):
    def run(reader="path=det.txt", writer="path=-", **options):
        line = f"DetectionReader {reader} ! TrackWriter {writer}"
        return framelane("run", line, cwd=tmp_path, **options)

    return run


@pytest.fixture
def put(tmp_path):
    def put(content, name="det.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put


def frames(text):
    return [json.loads(line) for line in text.splitlines()]


def test_every_frame_is_sent_with_its_rows_in_order(run, put):
    put(ROWS)
    first, second, third = frames(run().stdout)
    assert first == {
        "frame": 0,
        "source": "det.txt",
        "stream": 0,
        "time": 0,
        "detections": [
            {"box": [10, 20, 40, 60], "score": 0.9, "class": 0, "keypoints": []},
            {"box": [-5.5, 0, -4.25, 2], "score": 0.25, "class": 0, "keypoints": []},
        ],
    }
    assert (second["frame"], second["time"], second["detections"]) == (1, 0.033333, [])
    assert third["detections"][0]["box"] == [1900.1, 20, 1912.2, 60]


VARIANTS = {
    "clean": ROWS,
    "crlf and bom": "\ufeff" + ROWS.replace("\n", "\r\n"),
    "cr": ROWS.replace("\n", "\r"),
    "utf-16": ROWS.replace("\n", "\r\n").encode("utf-16"),
    "no last break": ROWS.rstrip(),
    "blank lines and comments": "# by YOLOX, 2026\n\n" + ROWS.replace("\n", "\n ,, \n"),
    "header": "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + ROWS,
    "padded": ROWS.replace(",", " , "),
    "spaces": ROWS.replace(",", "  "),
    "tabs": ROWS.replace(",", "\t"),
    "semicolons": ROWS.replace(",", ";"),
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in ROWS.splitlines()),
    "last comma": ROWS.replace("\n", ",\n"),
    "7 columns": ROWS.replace(",-1,-1,-1", ""),
    "9 columns": ROWS.replace(",-1,-1,-1", ",1,0.8"),
    "savetxt": "".join(
        " ".join(f"{float(value):.18e}" for value in row.split(",")) + "\n"
        for row in ROWS.splitlines()
    ),
    "gzip in two members": gzip.compress(ROWS[:40].encode()) + gzip.compress(ROWS[40:].encode()),
    "xz": lzma.compress(ROWS.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_files_and_pipes_read_as_the_clean_one(run, put, variant):
    content = put(VARIANTS[variant]).read_bytes()
    assert run(writer="path=- format=mot").stdout == ROWS
    assert run("path=-", "path=- format=txt", input=content, text=False).stdout == ROWS.encode()


@pytest.mark.parametrize(
    ("keypoints", "pack"), [(0, gzip.compress), (17, lzma.compress), (2, bytes)]
)
def test_shuffled_rows_come_back_by_frame_and_otherwise_in_the_files_order(
    run, put, keypoints, pack
):
    chance = random.Random(keypoints)
    rows = [
        [chance.randint(1, 90), -1, *(chance.randint(0, 19200) / 10 for _ in range(4))]
        + [chance.randint(0, 1000) / 1000 for _ in range(1 + 3 * keypoints)]
        for _ in range(4000)
    ]
    put(pack("".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()))
    written = np.loadtxt(run(writer="path=- format=mot").stdout.splitlines(), delimiter=",")
    assert written[:, : len(rows[0])].tolist() == sorted(rows, key=lambda row: row[0])


def test_useless_boxes_keep_their_places_and_keypoints_are_finite(run, put):
    put("1,-1,nan,0,5,5,1,1,2,0.5,NaN,2,0.5\n1,-1,3,3,0,0,inf,1,2,7,1,2,-1\n")
    first, second = frames(run().stdout)[0]["detections"]
    assert (first["box"], first["keypoints"]) == ([None, 0, None, 5], [[1, 2, 0.5], [0, 0, 0]])
    assert (second["box"], second["keypoints"]) == ([3, 3, 3, 3], [[1, 2, 1], [1, 2, 0]])


@pytest.mark.parametrize("name", ["seq/det.txt", "seq/det/det.txt"])
def test_seqinfo_gives_the_length(run, put, name):
    put(ROWS, name)
    put(SEQINFO, "seq/seqinfo.ini")
    assert [frame["frame"] for frame in frames(run(f"path={name}").stdout)] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("length", "warns"), [("2", False), ("many", True), ("1e15", True)])
def test_a_wrong_length_loses_no_row(run, put, length, warns):
    put(ROWS)
    put(f"seqLength={length}\n", "seqinfo.ini")
    result = run()
    assert len(frames(result.stdout)) == 3
    assert ("W424" in result.stderr) == warns


def tracked_ids(framelane, reader):
    line = f"DetectionReader {reader} ! Track max_lost=1 ! TrackWriter path=-"
    lines = frames(framelane("run", line).stdout)
    return {track["id"] for line in lines for track in line["tracks"]}


@pytest.mark.parametrize(
    ("seqinfo", "reader", "ids"),
    [("", "", {1}), ("", "fps=7", {1, 2}), (SEQINFO, "", {1, 2}), (SEQINFO, "fps=30", {1})],
)
def test_the_frame_rate_says_how_long_a_gap_lasts(framelane, put, seqinfo, reader, ids):
    path = put("".join(f"{frame},-1,9,9,40,90,0.9\n" for frame in (*range(1, 9), *range(24, 32))))
    put(seqinfo, "seqinfo.ini")
    assert tracked_ids(framelane, f'path="{path}" {reader}') == ids


def test_the_score_scale_reaches_track(framelane, put):
    path = put("".join(f"{frame},-1,9,9,40,90,0.2\n" for frame in range(1, 9)))
    assert tracked_ids(framelane, f'path="{path}" score_scale=1') == set()
    assert tracked_ids(framelane, f'path="{path}" score_scale=0.2') == {1}


def test_an_empty_file_gives_an_empty_result(run, put):
    put("")
    stale = put("stale", "tracks.txt")
    assert "W425" in run(writer="path=tracks.txt").stderr
    assert stale.read_text() == ""


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (ROWS + "4,-1,1,two,3,4,1\n", ["det.txt:4:8", "E421", "column 4 (top) is 'two'"]),
        (ROWS.replace("\n", "\r\n") + "4,-1,1,2", ["det.txt:4", "E421", "4 columns"]),
        (ROWS + "4\n", ["det.txt:4", "E421", "1 column,"]),
        (ROWS + "4,-1,1,2,3,4,1,1,1,1,2,2,1\n", ["det.txt:4", "E421", "2 keypoints"]),
        ("0,-1,1,2,3,4,1\n", ["det.txt:1:1", "E421", "from 1"]),
        ("1.5,-1,1,2,3,4,1\n", ["E421", "whole number"]),
        ("1;-1;1,5;2;3;4;1\n", ["E421", "with a point"]),
        ("frame,id,x1,y1,x2,y2,score\n" + ROWS, ["E421", "'x2'", "width"]),
        (ROWS + "1700000000000,-1,1,2,3,4,1\n", ["det.txt:4:1", "E422", "max_frames"]),
        ("1,-1,1,2,3,4,1\n" * 65_537, ["det.txt:65537", "E422"]),
        (bytes(3 << 20), ["det.txt:1", "E421", "1 MiB"]),
        (lzma.compress(ROWS.encode())[:-9], ["E420", "xz"]),
        (gzip.compress(ROWS.encode())[:-3], ["E420", "gzip"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_bad_file_is_named_and_replaces_nothing(run, put, content, words):
    put(content)
    earlier = put("earlier", "tracks.txt")
    result = run(writer="path=tracks.txt", check=False)
    assert result.returncode == 2
    assert all(word in result.stderr for word in words), result.stderr
    assert earlier.read_text() == "earlier"


def test_a_pipe_out_of_order_is_refused_but_a_redirected_file_is_not(run, put):
    path = put(ROWS + "2,-1,1,2,3,4,1\n")
    result = run("path=-", input=path.read_text(), check=False)
    assert (result.returncode, "stdin:4" in result.stderr) == (2, True)
    assert "E423" in result.stderr
    with path.open() as file:
        sent = frames(run("path=-", stdin=file).stdout)
    assert [len(frame["detections"]) for frame in sent] == [2, 1, 1]


def test_files_are_streams_that_stay_apart(run, put, tmp_path):
    other = "2,-1,1,2,3,4,1,-1,-1,-1\n"
    put(lzma.compress(ROWS.encode()), "in/a/det.txt.xz")
    put("1,2,3\n", "in/b/det.txt")
    put(other, "in/c é%/det.txt")
    result = run("path=in/*/det.*", "path=out/{dir}-{name}.txt", check=False)
    assert (result.returncode, "in/b/det.txt:1" in result.stderr) == (2, True)
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written == {"a-det.txt": ROWS, "c é%-det.txt": other}

    mixed = frames(run("path=in recursive=true", check=False).stdout)
    assert sorted((frame["stream"], frame["frame"]) for frame in mixed) == [
        (0, 0), (0, 1), (0, 2), (2, 0), (2, 1),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("writer", "status", "code"),
    [
        ("path=all.txt", 1, "E426"),
        ("path=- format=mot", 1, "E426"),
        ("path=all.xml", 1, "E610"),
        ("path=out/{name}.txt", 2, "E611"),
        ("path=in/{dir}/{name}.txt", 2, "E613"),
        ("path=old.jsonl exists=fail", 2, "E612"),
    ],
)
def test_nothing_is_mixed_or_overwritten(run, put, writer, status, code):
    kept = [put(ROWS, name) for name in ("in/a/det.txt", "in/b/det.txt", "old.jsonl")]
    result = run("path=in/*/det.txt", writer, check=False)
    assert (result.returncode, code in result.stderr) == (status, True)
    assert [path.read_text() for path in kept] == [ROWS] * 3


@pytest.mark.parametrize(("stop", "kept"), [(signal.SIGINT, True), (signal.SIGKILL, False)])
def test_a_live_run_keeps_its_results_when_stopped_and_none_when_killed(
    program, tmp_path, stop, kept
):
    line = "DetectionReader id=in path=- ! TrackWriter path=tracks.txt ; @in ! TrackWriter path=-"
    with subprocess.Popen(
        [program, "run", line], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write((ROWS + "4,-1,1,2,3,4,1\n").encode())
        process.stdin.flush()
        assert [json.loads(process.stdout.readline())["frame"] for _ in range(3)] == [0, 1, 2]
        process.send_signal(stop)
        assert (process.wait(timeout=60) == 0) == kept
    assert [path.read_text() for path in tmp_path.iterdir()] == ([ROWS] if kept else [])


def test_a_long_file_takes_no_more_memory(program, put):
    def peak_kilobytes(length):
        path = put("".join(f"{frame},-1,1,2,3,4,1\n" * 50 for frame in range(1, length)))
        line = "DetectionReader path=- ! TrackWriter path=- format=mot"
        # Sampled when nearly all is written, while the rest keeps the process waiting.
        quarantine = {"ASAN_OPTIONS": "quarantine_size_mb=1"}
        with (
            path.open() as file,
            subprocess.Popen(
                [program, "run", line],
                stdin=file,
                stdout=subprocess.PIPE,
                env=os.environ | quarantine,
            ) as process,
        ):
            while int(process.stdout.readline().split(b",")[0]) < length - 1000:
                pass
            with open(f"/proc/{process.pid}/status") as status:
                peak = next(int(row.split()[1]) for row in status if row.startswith("VmHWM"))
            process.stdout.read()
        return peak

    assert peak_kilobytes(12_000) - peak_kilobytes(2_000) < 6_000
