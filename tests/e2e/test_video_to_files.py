"""FileWriter with a video's frames, which all have one source's name."""

import json
import shutil

import pytest
from video_files import make_clip, raw_frames

FRAMES = {"a": 5, "b": 8}


@pytest.fixture
def run(framelane, tmp_path):
    """Runs `rest` after a reader of two videos, in tmp_path. Gives the log."""
    (tmp_path / "in").mkdir()
    for name, frames in FRAMES.items():
        make_clip(tmp_path / f"in/{name}.mp4", size="64x48", frames=frames)

    def run_line(rest, status=0):
        line = f"VideoReader path=in/ {rest}"
        result = framelane("run", line, "--device", "cpu", cwd=tmp_path, check=False)
        assert result.returncode == status, result.stderr
        return result.stderr

    return run_line


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_stills_in_a_folder_are_numbered(run, tmp_path):
    run("! FileWriter path=out/")
    expected = [f"{name}-{n:06}.png" for name, frames in FRAMES.items() for n in range(frames)]
    assert names_in(tmp_path / "out") == expected


@pytest.mark.parametrize("target", ["out/{name}.raw", "out/ format=raw"])
def test_each_video_is_gathered_in_its_own_file(run, tmp_path, target):
    run(f"! FileWriter path={target}")
    assert names_in(tmp_path / "out") == ["a.raw", "b.raw"]
    for name in FRAMES:
        expected = raw_frames(tmp_path / f"in/{name}.mp4")
        assert (tmp_path / f"out/{name}.raw").read_bytes() == expected


def test_a_gathered_file_that_exists_can_be_skipped(run, tmp_path):
    (tmp_path / "a.jsonl").write_text("old")
    run("! MotionVectorExtractor ! FileWriter path={name}.jsonl exists=skip")
    assert (tmp_path / "a.jsonl").read_text() == "old"
    lines = (tmp_path / "b.jsonl").read_text().splitlines()
    assert [json.loads(line)["frame"] for line in lines] == list(range(FRAMES["b"]))


def test_two_videos_are_not_gathered_under_one_name(run, tmp_path):
    shutil.copy(tmp_path / "in/b.mp4", tmp_path / "in/a.vob")
    log = run("streams=1 ! FileWriter path={name}.raw", status=2)
    assert log.count("E611") == 1
    kept = "a.mp4" if "a.vob" in log else "a.vob"
    assert (tmp_path / "a.raw").read_bytes() == raw_frames(tmp_path / "in" / kept)


def test_one_name_for_many_stills_is_one_error_for_each_video(run, tmp_path):
    assert run("! FileWriter path=out/{name}.jpg", status=2).count("E611") == len(FRAMES)
    assert names_in(tmp_path / "out") == ["a.jpg", "b.jpg"]


def test_a_video_extension_points_to_the_video_writer(run):
    assert "VideoWriter" in run("! FileWriter path=out.MP4", status=1)
