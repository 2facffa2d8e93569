"""`framelane bench` and the examples: what they print and check, never how fast they are."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from unpaper_runs import ORACLE, text_page
from video_files import make_clip

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
QUICK = ("--count", "3", "--repeats", "2")


def bench(framelane, *args, **kwargs):
    [result] = json.loads(framelane("bench", *args, "--json", **kwargs).stdout)
    return result


def rows(result, kind):
    return [row for row in result["rows"] if row["kind"] == kind]


def jpeg_bytes(width=64, height=48):
    file = io.BytesIO()
    Image.radial_gradient("L").resize((width, height)).convert("RGB").save(file, "JPEG", quality=90)
    return file.getvalue()


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(jpeg_bytes())
    return path


def assert_measured_alone(result):
    [ours] = rows(result, "ours")
    assert len(ours["samples"]) == 2
    assert ours["median"] == pytest.approx(np.median(ours["samples"]))
    assert result["checks"] and all(check["passed"] for check in result["checks"])
    assert rows(result, "peer") == []
    assert result["must"]["met"] is None and result["aim"]["met"] is None


def test_photos_with_its_own_input(framelane, device):
    result = bench(framelane, "photos", *QUICK, "--no-peers", "--device", device)
    assert result["workload"] == ("photos-cpu" if device == "cpu" else "photos")
    assert "1920x1080" in result["title"]
    assert len(rows(result, "floor")) == 1
    assert_measured_alone(result)


def test_chain(framelane, device):
    result = bench(framelane, "chain", *QUICK, "--no-peers", "--device", device)
    assert [row["name"] for row in rows(result, "variant")] == ["framelane unfused"]
    assert [figure["name"] for figure in result["figures"]] == ["latency of one frame"]
    assert_measured_alone(result)


def test_video_with_its_own_input(framelane, device):
    output = framelane("bench", "video", *QUICK, "--no-peers", "--device", device, "--json")
    results = json.loads(output.stdout)
    streams = [result["title"].split(" of ")[0] for result in results]
    assert streams == (["1 stream"] if device == "cpu" else ["1 stream", "14 streams"])
    for result in results:
        assert "1920x1080 -> 640x360 RGB" in result["title"]
        assert_measured_alone(result)


def test_track_is_judged_in_microseconds(framelane, device):
    arguments = ("track", "--count", "300", "--repeats", "1", "--device", device, "--json")
    results = json.loads(framelane("bench", *arguments).stdout)
    musts = [result["must"]["microseconds"] for result in results]
    assert musts == ([60] if device == "cpu" else [60, 200, 60])
    for result, must in zip(results, musts, strict=True):
        assert result["must"]["met"] == (rows(result, "ours")[0]["median"] <= must)
        assert result["checks"] and all(check["passed"] for check in result["checks"])


@pytest.mark.parametrize("has_people", [True, False])
def test_pose_must_find_people(framelane, device, shared, tmp_path, has_people):
    model = tmp_path / "a model.onnx"
    model.symlink_to(shared / "data/models/movenet_multipose_heads.onnx")
    street = ["-i", shared / "data/tracking/mot15/PETS09-S2L1/video.mp4"]
    source = street if has_people else ["-f", "lavfi", "-i", "color=gray"]
    clip = tmp_path / "crowd.mp4"
    subprocess.run(["ffmpeg", "-v", "error", *source, "-frames:v", "4", clip], check=True)
    arguments = ("--input", clip, "--model", model, "--count", "4", "--repeats", "1", "--json")
    done = framelane("bench", "pose", *arguments, "--device", device, check=False)
    assert done.returncode == (0 if has_people else 2)
    assert json.loads(done.stdout)[0]["checks"][0]["passed"] == has_people


def test_hops(framelane):
    result = bench(framelane, "hops", "--count", "500", "--repeats", "2", "--no-peers")
    assert len(rows(result, "variant")) == 1
    assert_measured_alone(result)


def test_without_a_workload_it_prints_a_table_for_each(framelane, photo):
    photo.with_name("page.jpg").write_bytes(jpeg_bytes())
    soft = ["-vf", "gblur=sigma=8,hue=s=0.3", "-colorspace", "bt709"]
    make_clip(photo.with_name("street.mp4"), *soft, size="384x216", frames=3)
    text = framelane("bench", *QUICK, "--no-peers", "--device", "cpu", "--input", photo.parent)
    tables = text.stdout.strip().split("\n\n")
    names = [table.split(":")[0] for table in tables]
    assert names == ["photos-cpu", "scan-cpu", "scan-cpu", "scan", "video-cpu", "track-cpu", "hops"]
    assert "3 JPEGs of 64x48" in tables[0]
    assert all(("not judged" in table) != table.startswith("track") for table in tables)
    # Only unpaper can check the pixels of scan-cpu.
    assert all(("check passed" in table) != table.startswith("scan-cpu") for table in tables)


def test_scan_reports_streams_on_a_gpu(framelane, device):
    output = framelane(
        "bench", "scan", *QUICK, "--no-peers", "--device", device, "--json", check=False
    )
    result = json.loads(output.stdout)[-1]
    assert "3 JPEG pages of 2480x3507" in result["title"]
    assert len(rows(result, "variant")) == (5 if device == "cuda" else 0)
    # Three pages say nothing about the gain from streams.
    checks = [check for check in result["checks"] if not check["what"].startswith("8 streams give")]
    assert checks and all(check["passed"] for check in checks)


@pytest.mark.parametrize("peer", ["real", "idle"])
def test_scan_on_the_cpu_is_checked_against_unpaper(framelane, tmp_path, peer):
    if not ORACLE.is_file():
        pytest.skip(f"{ORACLE} is missing")
    page = text_page(403, 300).convert("1", dither=Image.NONE)
    page.save(tmp_path / "page.png")
    wrapper = tmp_path / "unpaper"
    wrapper.write_text(f'#!/bin/sh\nexec {ORACLE} {"-n" if peer == "idle" else ""} "$@"\n')
    wrapper.chmod(0o755)
    arguments = ("bench", "scan-cpu", "--repeats", "1", "--input", tmp_path / "page.png", "--json")
    output = framelane(*arguments, env={**os.environ, "PATH": str(tmp_path)}, check=False)
    results = json.loads(output.stdout)
    assert [result["checks"][0]["passed"] for result in results] == [peer == "real"] * 2
    assert [result["must"]["ratio"] for result in results] == [15, 10]


def test_missing_peers_get_no_figures(framelane, photo):
    env = {**os.environ, "PATH": str(photo.parent), "FRAMELANE_BENCH_PYTHON": "python3"}
    result = bench(framelane, "photos-cpu", *QUICK, "--input", photo, env=env)
    peers = [(row["median"], row["note"]) for row in rows(result, "peer")]
    assert peers == [(None, "not installed")] * 4
    assert result["must"]["met"] is None


def test_a_peer_that_writes_nothing_gets_no_figures(framelane, photo):
    (photo.parent / "ffmpeg").symlink_to("/bin/true")
    env = {**os.environ, "PATH": str(photo.parent)}
    ffmpeg = rows(bench(framelane, "photos-cpu", *QUICK, "--input", photo, env=env), "peer")[0]
    assert ffmpeg["median"] is None
    assert "missing" in ffmpeg["note"]


def test_targets_are_judged_against_the_best_peer(framelane, photo):
    env = {**os.environ, "PATH": str(photo.parent), "FRAMELANE_BENCH_PYTHON": sys.executable}
    result = bench(
        framelane, "photos-cpu", "--count", "3", "--repeats", "1", "--input", photo, env=env
    )
    [ours] = rows(result, "ours")
    best = max((row for row in rows(result, "peer") if row["median"]), key=lambda r: r["median"])
    assert result["best_peer"] == best["name"]
    assert best["ratio"] == pytest.approx(ours["median"] / best["median"])
    assert result["must"]["met"] == (best["ratio"] >= 1.2)


def test_a_result_unlike_the_reference_fails(framelane, tmp_path):
    # The reference ignores EXIF, so it stays upside down while Framelane's picture is turned.
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.linear_gradient("L").convert("RGB").save(tmp_path / "photo.jpg", exif=exif)
    done = framelane("bench", "photos-cpu", *QUICK, "--no-peers", "--input", tmp_path, check=False)
    assert done.returncode == 2
    assert "check FAILED" in done.stdout


@pytest.mark.parametrize(
    "content", [b"", b"text", jpeg_bytes()[:700], jpeg_bytes(63, 48)], ids=lambda c: f"{len(c)}B"
)
def test_unusable_input_is_refused(framelane, photo, content):
    photo.write_bytes(content)
    done = framelane("bench", "photos-cpu", "--input", photo, check=False)
    assert done.returncode == 2
    assert "--input must be a JPEG" in done.stderr


@pytest.mark.parametrize("args", ["fotos", "--count 0", "--disable magic", "--input nowhere"])
def test_usage_errors(framelane, args):
    done = framelane("bench", *args.split(), check=False)
    assert done.returncode == 3
    assert args.split()[-1] in done.stderr


@pytest.mark.parametrize(("name", "files"), [("photos", 1), ("branch", 2), ("bridges", 10)])
def test_examples_run(framelane, tmp_path, name, files):
    (tmp_path / "out/demo/photos").mkdir(parents=True)
    (tmp_path / "out/demo/photos/a.jpg").write_bytes(jpeg_bytes())
    framelane("validate", "--strict", EXAMPLES / f"{name}.json", cwd=tmp_path)
    framelane("run", EXAMPLES / f"{name}.json", cwd=tmp_path)
    assert len(list((tmp_path / "out" / name).rglob("*.*"))) == files
