"""FileReader and FileWriter, through the program."""

import io
import json
import os
import resource
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

JPEGS = "FileReader path=in ! Resize width=16 ! FileWriter path=out/{name}.jpg"
COPY = "FileReader path=in ! FileWriter format=bin path=out/"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(codec="JPEG", size=(32, 24), seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, codec)
    return encoded.getvalue()


def make_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def opened(data):
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


def test_junk_is_passed_over_and_counted(framelane, tmp_path, device):
    junk = {"Thumbs.db": b"\xd0\xcf", ".DS_Store": b"\0", "notes.txt": b"BMW", "._a.jpg": b"\0"}
    make_files(tmp_path / "in", junk | {"a.jpg": picture(), "sub/b.jpg": picture()})
    os.mkfifo(tmp_path / "in/pipe.jpg")
    result = framelane("run", JPEGS, "--device", device)
    assert set(contents(tmp_path / "out")) == {"a.jpg"}
    assert "6 passed over" in result.stderr


def test_content_decides_the_format(framelane, tmp_path, device):
    files = {"a.JPG": picture(), "b.jpg": picture("PNG", (33, 33)), "c": picture("BMP", (1, 1))}
    make_files(tmp_path / "in", files)
    assert framelane("run", JPEGS, "--device", device).stderr == ""
    results = {name: opened(data) for name, data in contents(tmp_path / "out").items()}
    assert {name: (image.format, image.size) for name, image in results.items()} == {
        "a.jpg": ("JPEG", (16, 12)),
        "b.jpg": ("JPEG", (16, 16)),
        "c.jpg": ("JPEG", (16, 16)),
    }


def test_bad_files_are_named_and_the_rest_are_done(framelane, tmp_path, device):
    good = {f"{number}.jpg": picture(seed=number) for number in range(20)}
    whole = picture(size=(200, 200))
    bad = {"3-cut.jpg": whole[: len(whole) // 2], "7-empty.jpg": b"", "9-text.jpg": b"<html>"}
    make_files(tmp_path / "in", good | bad)
    result = framelane("run", JPEGS, "--device", device, check=False)
    assert result.returncode == 2
    assert all(f"in/{name}" in result.stderr for name in bad)
    assert "3 failed" in result.stderr
    assert set(contents(tmp_path / "out")) == set(good)


def test_the_pixel_limit_names_its_option(framelane, tmp_path, device):
    make_files(tmp_path / "in", {"a.jpg": picture()})
    line = JPEGS.replace("path=in", "path=in max_pixels=700")
    result = framelane("run", line, "--device", device, check=False)
    assert result.returncode == 2
    assert "700" in result.stderr and "max_pixels" in result.stderr


def test_two_inputs_with_one_output_name_keep_the_first(framelane, tmp_path, device):
    make_files(tmp_path / "in", {"a.jpg": picture(), "a.png": picture("PNG", (32, 32))})
    result = framelane("run", JPEGS, "--device", device, check=False)
    assert result.returncode == 2
    assert all(text in result.stderr for text in ("E611", "in/a.png", "out/a.jpg"))
    assert opened(contents(tmp_path / "out")["a.jpg"]).size == (16, 12)


def test_two_writers_do_not_share_a_name(framelane, tmp_path):
    make_files(tmp_path / "in", {"a.jpg": picture()})
    line = "FileReader id=r path=in ! FileWriter path=out/ ; @r ! FileWriter path=./out/a.jpg"
    result = framelane("run", line, check=False)
    assert result.returncode == 2 and "E611" in result.stderr


def test_order_is_natural_and_folders_are_mirrored(framelane, tmp_path):
    names = ["a/2.jpg", "a/10.jpg", "b9/c/x.jpg", "b10/x.jpg", "top.jpg"]
    files = {name: picture(seed=seed) for seed, name in enumerate(names)}
    make_files(tmp_path / "in", files)
    framelane("run", "FileReader path=in/**/*.jpg ! FileWriter format=bin path=tree/{dir}/")
    assert contents(tmp_path / "tree") == files
    framelane("run", "FileReader path=in recursive=true ! FileWriter path=flat/{index:03}.bin")
    assert contents(tmp_path / "flat") == {f"{i:03}.bin": files[n] for i, n in enumerate(names)}


def test_odd_names_are_text(framelane, tmp_path):
    names = ["my photo", "café 写真", "100%d %s", "{name}{index}{{", "a[1]*", "-v", "q\"'\n!;"]
    names += [os.fsdecode(b"latin\xe9"), "x" * 251]
    files = {f"{name}.jpg": picture(seed=seed) for seed, name in enumerate(names)}
    make_files(tmp_path / "my {in}", files | {os.fsdecode(b'bad"\xff.jpg'): b""})
    line = 'FileReader path="my {in}" ! FileWriter format=bin path="100% {out}/{name}.{ext}"'
    result = framelane("run", line, "--stats", "stats.json", check=False)
    assert result.returncode == 2
    assert contents(tmp_path / "100% {out}") == files
    assert 'bad\\"' in json.dumps(json.loads((tmp_path / "stats.json").read_bytes()))


def test_a_leading_tilde_is_the_home_folder(framelane, tmp_path):
    make_files(tmp_path / "home/in", {"a.jpg": picture()})
    line = "FileReader path=~/in ! FileWriter path=~/out/"
    framelane("run", line, env=os.environ | {"HOME": str(tmp_path / "home")})
    assert set(contents(tmp_path / "home/out")) == {"a.jpg"}


@pytest.mark.parametrize("folder", ["in", "in/../in", "link"])
def test_inputs_are_replaced_only_on_request(framelane, tmp_path, folder):
    files = {"a.jpg": picture()}
    make_files(tmp_path / "in", files)
    (tmp_path / "link").symlink_to("in")
    line = JPEGS.replace("out/", f"{folder}/")
    result = framelane("run", line, check=False)
    assert result.returncode == 2 and "overwrite_inputs" in result.stderr
    assert contents(tmp_path / "in") == files
    framelane("run", line + " overwrite_inputs=true")
    assert opened(contents(tmp_path / "in")["a.jpg"]).size == (16, 12)


@pytest.mark.parametrize(("exists", "status"), [("replace", 0), ("skip", 0), ("fail", 2)])
def test_existing_outputs(framelane, tmp_path, exists, status):
    files = {"a.jpg": picture(), "b.jpg": picture(seed=1)}
    make_files(tmp_path / "in", files)
    make_files(tmp_path / "out", {"a.jpg": b"old"})
    result = framelane("run", f"{COPY} exists={exists}", "-v", check=False)
    assert result.returncode == status
    assert contents(tmp_path / "out") == files | ({} if exists == "replace" else {"a.jpg": b"old"})
    assert ("1 skipped" in result.stderr) == (exists == "skip")


@pytest.mark.parametrize("name", ["{name}.jpg", "all.raw"])
def test_a_full_disk_leaves_no_part_of_a_file(framelane, tmp_path, name):
    make_files(tmp_path / "in", {f"{number}.jpg": picture(size=(200, 200)) for number in range(9)})
    old = {"0.jpg": b"old", "all.raw": b"old"}
    make_files(tmp_path / "out", old)
    result = framelane(
        "run",
        f"FileReader path=in ! FileWriter path=out/{name}",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert result.returncode == 2
    assert "cannot write 'out/" in result.stderr
    assert contents(tmp_path / "out") == old


def test_a_full_standard_output_is_an_error(framelane):
    with open("/dev/full", "wb") as full:
        line = "TestSignalGenerator ! FileWriter path=- format=raw"
        result = framelane("run", line, stdout=full, check=False)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_a_folder_that_cannot_be_made_ends_the_run(framelane, tmp_path):
    (tmp_path / "out").write_text("a file")
    result = framelane("run", "TestSignalGenerator ! FileWriter path=out/{index}.raw", check=False)
    assert result.returncode == 2 and "cannot write 'out/" in result.stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write anywhere")
def test_permissions(framelane, tmp_path):
    make_files(tmp_path / "in", {"a.jpg": picture(), "b.jpg": picture()})
    (tmp_path / "out").mkdir(0o500)
    result = framelane("run", COPY, check=False)
    assert result.returncode == 2 and "Permission denied" in result.stderr
    (tmp_path / "out").chmod(0o700)
    (tmp_path / "in/a.jpg").chmod(0)
    result = framelane("run", COPY, check=False)
    assert result.returncode == 2 and "in/a.jpg" in result.stderr
    assert set(contents(tmp_path / "out")) == {"b.jpg"}


@pytest.mark.parametrize("name", ["{index}.raw", "all.raw"])
def test_a_kill_leaves_only_whole_files(program, tmp_path, name):
    line = (
        "TestSignalGenerator id=g width=1024 height=1024 maxFrames=500 ! "
        f"FileWriter path=out/{name} ; @g ! FileWriter path=marks/{{index}}.raw"
    )
    with subprocess.Popen([program, "run", line]) as process:
        while not (tmp_path / "marks/5.raw").exists():
            assert process.poll() is None
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -9
    assert {path.stat().st_size for path in tmp_path.glob("*/*.raw")} == {1024 * 1024 * 3 // 2}


def test_raw_gathers_packed_planes(framelane, tmp_path):
    framelane("run", "TestSignalGenerator width=10 height=4 maxFrames=50 ! FileWriter path=a.raw")
    expected = np.repeat(np.arange(50 * 6) % 256, 10).astype(np.uint8)
    assert contents(tmp_path) == {"a.raw": expected.tobytes()}


def test_standard_streams_keep_the_format(framelane):
    line = "FileReader path=- ! Resize width=16 ! FileWriter path=-"
    result = opened(framelane("run", line, input=picture("PNG"), text=False).stdout)
    assert (result.format, result.size) == ("PNG", (16, 12))
    assert framelane("run", line, check=False).returncode == 2


def test_named_pipes_are_used_in_place(program, tmp_path):
    os.mkfifo("from")
    os.mkfifo("to.jpg")
    line = "FileReader path=from ! FileWriter path=to.jpg format=bin"
    with subprocess.Popen([program, "run", line]) as process:
        (tmp_path / "from").write_bytes(picture())
        assert (tmp_path / "to.jpg").read_bytes() == picture()
    assert process.returncode == 0
    assert (tmp_path / "to.jpg").is_fifo()


def test_a_closed_pipe_ends_the_run_quietly(program):
    command = [program, "run", "TestSignalGenerator ! FileWriter path=- format=raw"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.wait(60) == 2
        assert process.stderr.read() == b""


def test_planning_makes_no_folder(framelane, tmp_path):
    make_files(tmp_path / "in", {"a.jpg": picture()})
    framelane("plan", JPEGS)
    framelane("validate", JPEGS)
    assert not (tmp_path / "out").exists()


def peak_memory(program, folder, count):
    """In kB. The process waits at its end for a reader of its statistics, so it can be asked."""
    (folder / "in").mkdir(parents=True)
    content = picture()
    for number in range(count):
        (folder / f"in/IMG_{number:05}.jpg").write_bytes(content)
    os.mkfifo(folder / "stats")
    command = [program, "run", JPEGS, "--device", "cpu", "--threads", "2", "--stats", "stats"]
    with subprocess.Popen(command, cwd=folder) as process:
        while not (folder / f"out/IMG_{count - 1:05}.jpg").exists():
            assert process.poll() is None
            time.sleep(0.01)
        with open(f"/proc/{process.pid}/status") as status:
            peaks = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        (folder / "stats").read_bytes()
    assert process.returncode == 0
    return peaks[0] if peaks else pytest.skip("this kernel does not report peak memory")


def test_memory_does_not_grow_with_the_number_of_files(program, tmp_path):
    few = peak_memory(program, tmp_path / "few", 2_000)
    assert peak_memory(program, tmp_path / "many", 20_000) <= 1.1 * few
