"""ScanClean as a step of any pipeline."""

import json

import numpy as np
import pytest
from PIL import Image
from unpaper_runs import pixels, text_page

SMALL = "black_filter_depth=100 blur_filter_size=20"


def write_levels(folder, levels, size=(40, 30)):
    folder.mkdir()
    for number, level in enumerate(levels):
        Image.new("L", size, level).save(folder / f"{number}.png")


def halves(path):
    left, right = np.hsplit(pixels(path), 2)
    return [*np.unique(left), *np.unique(right)]


@pytest.mark.parametrize("degrees", [-2, 3])
def test_findings_are_records(framelane, tmp_path, device, degrees):
    text_page(600, 900, degrees).save(tmp_path / "page.png")
    line = (
        f"FileReader path=page.png ! ScanClean id=clean {SMALL} ! FileWriter path=out.png; "
        "@clean.findings ! FileWriter path=found.jsonl"
    )
    result = framelane("run", line, "--device", device, cwd=tmp_path)

    [region] = json.loads((tmp_path / "found.jsonl").read_text())["regions"]
    assert region["angle"] == pytest.approx(degrees, abs=0.15)
    assert region["mask"][0] < 90 < 490 < region["mask"][2]
    assert region["border"][1] == pytest.approx(60, abs=10)
    rows = (pixels(tmp_path / "out.png") < 128).sum(axis=1)
    assert np.count_nonzero(rows == 0) > 400, "the gaps between lines are level"
    assert result.stderr == ""


def test_split_pages_get_names_and_the_resolution(framelane, tmp_path, device):
    write_levels(tmp_path / "in", [10])
    Image.new("L", (40, 30), 10).save(tmp_path / "in/0.png", dpi=(200, 100))
    line = (
        "FileReader path=in ! ScanClean skip=all output_pages=2 pre_rotate=90 zoom=2 ! "
        "FileWriter path=out/{index}-{name}.png"
    )
    framelane("run", line, "--device", device, cwd=tmp_path)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["0-0-1.png", "1-0-2.png"]
    page = Image.open(tmp_path / "out/1-0-2.png")
    assert page.size == (30, 80)
    assert page.info["dpi"] == pytest.approx((200, 400), abs=0.1)


def test_pages_are_paired_and_an_odd_one_gets_a_blank(framelane, tmp_path, device):
    write_levels(tmp_path / "in", [10, 20, 30, 40, 50])
    line = (
        "FileReader path=in ! ScanClean skip=all input_pages=2 blank_pages=3 ! "
        "FileWriter path=out/{index}.png"
    )
    framelane("run", line, "--device", device, cwd=tmp_path)
    sheets = [halves(path) for path in sorted((tmp_path / "out").iterdir())]
    assert sheets == [[10, 20], [255, 40], [50, 255]]


@pytest.mark.parametrize("damaged", [0, 1])
def test_a_failed_page_fails_its_partner_and_shifts_no_other(framelane, tmp_path, damaged):
    write_levels(tmp_path / "in", [10, 20, 30, 40])
    file = tmp_path / f"in/{damaged}.png"
    file.write_bytes(file.read_bytes()[:40])
    line = "FileReader path=in ! ScanClean skip=all input_pages=2 ! FileWriter path=out/{index}.png"
    result = framelane("run", line, cwd=tmp_path, check=False)
    assert result.returncode == 2
    assert f"E741: in/{1 - damaged}.png" in result.stderr
    assert {path.name: halves(path) for path in (tmp_path / "out").iterdir()} == {"1.png": [30, 40]}


def test_skip_takes_sheet_numbers(framelane, tmp_path):
    write_levels(tmp_path / "in", [10] * 4)
    line = (
        "FileReader path=in ! ScanClean layout=none wipes=0,0,19,99 "
        "skip='black_filter blur_filter wipe:1,3-9' ! FileWriter path=out/"
    )
    framelane("run", line, cwd=tmp_path)
    lefts = [halves(path)[0] for path in sorted((tmp_path / "out").iterdir())]
    assert lefts == [10, 255, 10, 10]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("skip=deskwe", "deskwe"),
        ("skip=deskew:3-1", "3-1"),
        ("wipes=1,2,3", "3 numbers"),
        ("border=1,2", "2 numbers"),
        ("mask_scan_size=2.5", "whole pixels"),
        ("mask_scan_step=0", "mask_scan_step"),
        ("deskew_edges=middle", "middle"),
    ],
)
def test_bad_properties_are_named_before_the_run(framelane, setting, named):
    result = framelane(
        "validate", f"TestSignalGenerator ! ScanClean {setting} ! StatSink", check=False
    )
    assert result.returncode == 1
    assert named in result.stdout + result.stderr


@pytest.mark.parametrize("setting", ["zoom=0.001", "zoom=10000", "sheet_size=0"])
def test_an_impossible_size_fails_the_sheet(framelane, tmp_path, setting):
    write_levels(tmp_path / "in", [10])
    line = f"FileReader path=in ! ScanClean {setting} ! FileWriter path=out/"
    result = framelane("run", line, cwd=tmp_path, check=False)
    assert (result.returncode, "E740" in result.stderr) == (2, True)
