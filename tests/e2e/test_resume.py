"""--resume. The oracle is a run that nothing broke."""

import fcntl
import json
import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from batch_files import PIPELINES, contents, files_in, filled, make_photos, picture
from video_files import make_clip


@pytest.fixture(scope="module")
def inputs(batch_inputs):
    root = batch_inputs
    make_photos(root / "many", 60)
    (root / "long").mkdir()
    make_clip(root / "long/0.mp4", "-g", 10, size="64x48", frames=60)
    for number in (1, 2):
        shutil.copy(root / "long/0.mp4", root / f"long/{number}.mp4")
    return root


@pytest.fixture
def resume(framelane):
    """Returns the frames that were read, and the inputs that were skipped."""

    def run(line, *options, **others):
        result = framelane("run", line, "--resume", "--stats=-", *options, **others)
        stats = json.loads(result.stdout)
        return stats["frames_read"], stats["steps"][0]["counts"]["already_finished"]

    return run


@pytest.mark.parametrize("name", PIPELINES)
def test_only_inputs_that_lack_an_output_are_read(framelane, resume, inputs, tmp_path, name):
    count, line = PIPELINES[name]
    line = filled(line, inputs, tmp_path)
    framelane("run", line)
    whole = contents(tmp_path)
    assert resume(line) == (0, count)
    rng = random.Random(name)
    for _ in range(2):
        rng.choice(files_in(tmp_path)).unlink()
        assert resume(line)[1] == count - 1
        assert contents(tmp_path) == whole


def break_run(program, line, folder, files, how):
    """Sends the signal once there are this many files."""
    with subprocess.Popen([program, "run", line, "--threads=2", "-q"]) as process:
        while process.poll() is None and len(files_in(folder)) < files:
            time.sleep(0.001)
        process.send_signal(how)


LONG = "VideoReader path=IN/long streams=1 ! Resize width=480"
BROKEN = {
    "photos": "FileReader path=IN/many ! Resize width=900 id=r ! FileWriter path=OUT/{name}.jpg ;"
    " @r ! Resize width=20 ! FileWriter path=OUT/small/{index}.png",
    "documents": "DocumentReader path=IN/documents ! Resize width=1500 ! DocumentWriter path=OUT/",
    "videos": LONG + " ! VideoWriter path=OUT/{name}.mp4 flush=0.1",
    "frames": LONG + " ! FileWriter path=OUT/{name}/{index}.jpg",
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_killed_run_resumes_to_the_same_files(program, framelane, resume, inputs, tmp_path, name):
    framelane("run", filled(BROKEN[name], inputs, tmp_path / "whole"), "--threads=2")
    whole = contents(tmp_path / "whole")
    rng = random.Random(name)
    incomplete = 0
    for attempt, how in enumerate([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]):
        out = tmp_path / str(attempt)
        line = filled(BROKEN[name], inputs, out)
        break_run(program, line, out, rng.randint(1, len(whole) * 2 // 3), how)
        incomplete += contents(out) != whole
        resume(line, "--threads=2")
        assert contents(out) == whole
    assert incomplete > 0


@pytest.mark.parametrize(
    "line",
    [
        "VideoReader path=IN/long/0.mp4 ! VideoWriter path=OUT/one.mp4",
        "VideoReader path=IN/long/0.mp4 ! Flip ! FileWriter path=OUT/one.raw",
        "VideoReader path=IN/long/0.mp4 ! Flip ! FileWriter path=OUT/{index}.png",
        "AudioReader path=IN/sounds/w0.wav ! AudioWriter path=OUT/one.wav",
        "DetectionReader path=IN/detections/d0.txt ! Track ! TrackWriter path=OUT/one.txt",
    ],
)
def test_part_of_a_stream_is_not_finished(framelane, resume, inputs, tmp_path, line):
    framelane("run", filled(line, inputs, tmp_path / "whole"))
    line = filled(line, inputs, tmp_path / "out")
    framelane("run", line, "--frames=1")
    assert resume(line)[1] == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    assert resume(line) == (0, 1)


def test_a_video_that_failed_half_way_fails_again(framelane, resume, tmp_path):
    clip = make_clip(tmp_path / "in.mp4", "-movflags", "faststart", "-g", 5)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    for options in ([], ["--resume"]):
        line = "VideoReader path=in.mp4 ! VideoWriter path=out.mp4"
        assert framelane("run", line, *options, cwd=tmp_path, check=False).returncode == 2
        assert (tmp_path / "out.mp4").exists()


@pytest.mark.parametrize("name", ["photos", "numbered", "videos"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_an_output_that_was_cut_is_written_again(framelane, resume, inputs, tmp_path, name, share):
    count, line = PIPELINES[name]
    line = filled(line, inputs, tmp_path)
    framelane("run", line)
    whole = contents(tmp_path)
    cut = files_in(tmp_path)[1]
    os.truncate(cut, int(cut.stat().st_size * share))
    assert resume(line)[1] == count - 1
    assert contents(tmp_path) == whole


def test_finished_inputs_are_not_read_and_are_counted(framelane, tmp_path):
    make_photos(tmp_path / "in", 5)
    line = "FileReader path=in ! Flip ! FileWriter path=out/{name}.jpg"
    framelane("run", line, "--frames=3", cwd=tmp_path)
    for name in ("p0.png", "p1.jpg", "p2.jpg"):
        (tmp_path / "in" / name).write_text("This would fail.")
        os.utime(tmp_path / "in" / name, (0, 0))
    log = framelane("run", line, "--resume", cwd=tmp_path).stderr
    assert "2 frames read, 0 failed, 3 inputs already finished" in log


def test_video_is_encoded_alike_whatever_the_heap_holds(framelane, inputs, tmp_path):
    results = []
    for filling in ("1", "85", "200"):
        line = f"VideoReader path={inputs}/long/0.mp4 ! Resize width=208 ! VideoWriter path=a.mp4"
        framelane("run", line, cwd=tmp_path, env=os.environ | {"MALLOC_PERTURB_": filling})
        results.append(contents(tmp_path))
    assert results[1:] == results[:-1]


@pytest.fixture
def stamping(tmp_path):
    try:
        os.setxattr(tmp_path, "user.test", b"1")
    except OSError:
        pytest.skip("the file system has no extended attributes")


def test_an_input_that_is_newer_than_a_plain_runs_output_is_done_again(framelane, resume, tmp_path):
    make_photos(tmp_path / "in", 4)
    line = "FileReader path=in ! Flip ! FileWriter path=out/"
    framelane("run", line, cwd=tmp_path)
    os.utime(tmp_path / "out/p2.jpg", (0, 0))
    assert resume(line, cwd=tmp_path) == (1, 3)


@pytest.mark.parametrize("name", PIPELINES)
def test_a_changed_input_is_done_again(stamping, resume, inputs, tmp_path, name):
    count, line = PIPELINES[name]
    folder = line.split("IN/")[1].split()[0]
    shutil.copytree(inputs / folder, tmp_path / "in" / folder)
    line = filled(line, tmp_path / "in", tmp_path / "out")
    resume(line)
    assert resume(line) == (0, count)
    os.utime(random.Random(name).choice(files_in(tmp_path / "in")), (0, 0))
    assert resume(line)[1] == count - 1


@pytest.mark.parametrize(
    "line",
    [
        "FileReader path=IN/photos ! Resize width=32 ! FileWriter path=OUT/",
        "VideoReader path=IN/long/0.mp4 ! Resize width=32 ! VideoWriter path=OUT/one.mp4",
        "DocumentReader path=IN/documents/b.tif ! Resize width=32 ! DocumentWriter path=OUT/b.pdf",
    ],
)
def test_another_pipelines_outputs_are_replaced(stamping, framelane, inputs, tmp_path, line):
    framelane("run", filled(line, inputs, tmp_path / "whole"))
    line = filled(line, inputs, tmp_path / "out")
    assert "W931" not in framelane("run", line, "--resume", "--set=resize.width=16").stderr
    assert "W931" in framelane("run", line, "--resume").stderr
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_numbered_outputs_follow_a_new_input(stamping, framelane, resume, tmp_path):
    make_photos(tmp_path / "in", 5)
    line = "FileReader path=in ! Flip ! FileWriter path={}/{{index}}.png"
    resume(line.format("out"), cwd=tmp_path)
    picture(99).save(tmp_path / "in/p2a.jpg")
    assert resume(line.format("out"), cwd=tmp_path) == (3, 3)
    framelane("run", line.format("whole"), cwd=tmp_path)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize("name", ["photos", "videos"])
def test_a_job_can_be_moved(stamping, resume, inputs, tmp_path, name):
    count, line = PIPELINES[name]
    resume(filled(line, inputs, tmp_path / "out"))
    (tmp_path / "in").mkdir()
    subprocess.run(["cp", "-a", inputs / name, tmp_path / "in"], check=True)
    subprocess.run(["cp", "-a", tmp_path / "out", tmp_path / "copy"], check=True)
    assert resume(filled(line, "in", "copy"), cwd=tmp_path) == (0, count)


def test_a_document_with_a_failed_page_fails_again(stamping, framelane, tmp_path):
    picture(0).save(tmp_path / "a.tif", save_all=True, append_images=[picture(1, (400, 300))])
    line = "DocumentReader path=a.tif max_pixels=10000 ! Flip ! DocumentWriter path=out/"
    for options in ([], ["--resume"]):
        result = framelane("run", line, *options, cwd=tmp_path, check=False)
        assert (result.returncode, "W644" in result.stderr) == (2, True)


def test_a_name_that_two_inputs_want_fails_as_it_did(framelane, resume, tmp_path):
    (tmp_path / "in").mkdir()
    for number, name in enumerate(["a.jpg", "a.png", "b.jpg"]):
        picture(number).save(tmp_path / "in" / name)
    line = "FileReader path=in ! Flip ! FileWriter path="
    framelane("run", line + "out/{name}.jpg", cwd=tmp_path, check=False)
    whole = contents(tmp_path / "out")
    result = framelane("run", line + "out/{name}.jpg", "--resume", cwd=tmp_path, check=False)
    assert (result.returncode, "E611" in result.stderr) == (2, True)
    assert contents(tmp_path / "out") == whole

    framelane("run", line + "apart/", cwd=tmp_path)
    assert resume(line + "apart/", cwd=tmp_path) == (0, 3)
    (tmp_path / "apart/a.jpg").unlink()
    resume(line + "apart/", cwd=tmp_path)
    assert (tmp_path / "apart/a.jpg").exists()


def test_the_left_half_of_a_spread_is_not_taken_for_all_of_it(framelane, resume, inputs, tmp_path):
    line = f"FileReader path={inputs}/scans ! PageClean split=true ! FileWriter path={{index}}.png"
    framelane("run", line, cwd=tmp_path)
    whole = contents(tmp_path)
    (tmp_path / "3.png").unlink()
    resume(line, cwd=tmp_path)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize(
    "line",
    [
        "FileReader path=IN/photos id=r ! FileWriter path=OUT/ ;"
        " @r ! Flip ! FileWriter path=OUT/all.raw",
        "DocumentReader path=IN/photos ! DocumentWriter path=OUT/all.pdf",
        "FileReader path=IN/photos ! Flip ! VideoWriter path=OUT/all.mp4",
        "DetectionReader path=IN/detections ! TrackWriter path=OUT/all.jsonl",
    ],
)
def test_a_file_that_gathers_all_inputs_is_made_anew(framelane, inputs, tmp_path, line):
    framelane("run", filled(line, inputs, tmp_path / "whole"))
    line = filled(line, inputs, tmp_path / "out")
    framelane("run", line, "--frames=3")
    assert "W930" in framelane("run", line, "--resume").stderr
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("words", "sink"),
    [
        ("also an input", "FileWriter path=in/ overwrite_inputs=true"),
        ("also an input", "FileWriter path=link/ overwrite_inputs=true"),
        ("exists=skip", "FileWriter path=out/ exists=skip"),
        ("nothing in it writes", "StatSink"),
    ],
)
def test_what_cannot_be_resumed_is_refused(framelane, tmp_path, words, sink):
    make_photos(tmp_path / "in", 2)
    (tmp_path / "link").symlink_to("in")
    before = contents(tmp_path)
    line = "FileReader path=in ! Flip ! " + sink
    result = framelane("run", line, "--resume", cwd=tmp_path, check=False)
    assert (result.returncode, "E930" in result.stderr, words in result.stderr) == (1, True, True)
    assert contents(tmp_path) == before


def test_temporary_files_go_unless_their_writer_lives(resume, inputs, tmp_path):
    dead, live = (tmp_path / f".framelane-{number:016x}.tmp" for number in (1, 2))
    others = tmp_path / ".framelane-notes.tmp"
    for path in (dead, live, others):
        path.write_text("half")
    with live.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        resume(filled(PIPELINES["photos"][1], inputs, tmp_path), "--shard=0/2")
    assert [path.exists() for path in (dead, live, others)] == [False, True, True]


def test_a_shard_resumes_its_own_inputs(framelane, resume, inputs, tmp_path):
    line = filled(PIPELINES["numbered"][1], inputs, tmp_path)
    framelane("run", line, "--shard=1/2", "--frames=4")
    assert resume(line, "--shard=1/2") == (7, 4)
    assert resume(line) == (12, 11)


def test_clean_resumes(framelane, inputs, tmp_path):
    framelane("clean", inputs / "documents", tmp_path)
    whole = contents(tmp_path)
    (tmp_path / "b.tif").unlink()
    log = framelane("clean", inputs / "documents", tmp_path, "--resume").stderr
    assert "2 frames read, 0 failed, 5 inputs already finished" in log
    assert contents(tmp_path) == whole


# ramfs has no extended attributes, and without /proc a file with no name cannot be given one.
ON_A_PLAIN_FILE_SYSTEM = """
mount -t ramfs none out && mount -t ramfs none /proc || exit 77
run() { "$0" run "VideoReader path=$1 ! Flip ! FileWriter path=out/{name}.raw" --resume; }
"$0" run "VideoReader path=$1/0.mp4 realtime=true loop=0 ! Flip ! FileWriter path=out/live.raw" &
until ls -A out | grep -q tmp; do sleep 0.01; done
run "$1"; echo $(ls -A out)
kill -9 $!; wait
run "$1"; echo $(ls -A out)
"""


def test_a_file_system_with_no_attributes_or_unnamed_files(program, inputs, tmp_path):
    (tmp_path / "out").mkdir()
    command = ["unshare", "-rm", "sh", "-c", ON_A_PLAIN_FILE_SYSTEM, program, inputs / "long"]
    libraries = [str(program.parents[1] / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    env = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))}
    result = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120, check=False
    )
    if result.returncode == 77 or result.stderr.startswith("unshare"):
        pytest.skip("this user cannot mount in a namespace")
    beside_a_live_run, after_its_death = (set(row.split()) for row in result.stdout.splitlines())
    assert after_its_death == {
        name for n in range(3) for name in (f"{n}.raw", f".{n}.raw.finished")
    }
    assert [name[-4:] for name in beside_a_live_run - after_its_death] == [".tmp"]
    assert "0 frames read, 0 failed, 3 inputs already finished" in result.stderr
