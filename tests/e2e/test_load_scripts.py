"""The scripts in bench/load: that they run, and that their verdicts can go either way."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

FOLDER = Path(__file__).resolve().parents[2] / "bench/load"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_cold_start_times_a_photo_and_a_page_and_fails_with_them(program, tmp_path):
    def cold_start():
        command = [sys.executable, FOLDER / "cold_start.py", tmp_path, "--repeats", "1"]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    Image.radial_gradient("L").convert("RGB").save(tmp_path / "photo.jpg")
    Image.radial_gradient("L").save(tmp_path / "page.jpg")
    rows = cold_start().stdout.splitlines()[2:]
    assert [row.split("`")[1] for row in rows] == ["photo.jpg", "page.jpg"]

    (tmp_path / "page.jpg").write_bytes((tmp_path / "page.jpg").read_bytes()[:400])
    assert cold_start().returncode == 2


@pytest.mark.parametrize(
    ("seconds", "mib", "holds"),
    [(10, 20, True), (10, 200, True), (20, 20, False), (10, 210, False)],
)
def test_growth_allows_what_the_job_explains(script, seconds, mib, holds):
    usage = script("watched").Usage
    usual, grown = usage(1, 1, 20, {}), usage(seconds, seconds, mib, {})
    assert script("growth").compare(script("jobs").JOBS[0], "", usual, grown) == holds


@pytest.mark.parametrize(
    ("leak", "grew"),
    [
        ((0, 0, 0), []),
        ((0.02, 0, 0), ["mib"]),
        ((0, 0.01, 0), ["descriptors"]),
        ((0, 0, 0.01), ["threads"]),
    ],
)
def test_the_soak_finds_a_slow_leak_but_allows_warming_up_and_spikes(script, leak, grew):
    soak = script("soak")
    samples = []
    for tick in range(600):
        usual = (min(100, 2 * tick), 6 + (tick % 7 == 0), 12)
        samples.append(soak.Held(*(u + int(r * tick) for u, r in zip(usual, leak, strict=True))))
    assert soak.what_grew(soak.medians_of_parts(samples)) == grew


def test_the_soak_fails_once_recordings_stop_coming(script, monkeypatch, tmp_path):
    soak = script("soak")
    monkeypatch.setattr(soak, "STALL_SECONDS", 0)
    progress = soak.Progress(tmp_path)
    (tmp_path / "first.mp4").touch()
    progress.check()
    with pytest.raises(SystemExit) as ending:
        progress.check()
    assert ending.value.code == 2
