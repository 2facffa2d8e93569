"""Copies, waits, Valve, Split, Merge and FramesMuxer, and a pipeline file's settings."""

import json

import numpy as np
import pytest
from image_files import load
from PIL import Image
from video_files import make_clip, raw_frames

SOURCE = "TestSignalGenerator width=32 height=18 maxFrames=20"
ANY_MEMORY = ["HOST", "HOST_PINNED", "CUDA_DEVICE", "DMABUF"]
OPEN_VALVE = "Valve noOfFramesToCapture=-1"


@pytest.fixture
def written(framelane, tmp_path, device):
    """The bytes that a line's FileWriter puts in out.raw."""

    def run(line):
        framelane("run", line, "--device", device, cwd=tmp_path)
        return (tmp_path / "out.raw").read_bytes()

    return run


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("ValveModule", {"control", "flow"}),
        ("Valve", {"control", "flow"}),
        ("Split", {"split", "route"}),
        ("Merge", {"merge", "sync"}),
        ("FramesMuxer", {"mux", "sync"}),
        ("ExternalSourceModule", {"inject"}),
        ("ExternalSinkModule", {"export"}),
    ],
)
def test_flow_modules_take_any_memory(framelane, name, functions):
    module = json.loads(framelane("describe", name, "--json").stdout)
    assert {tag[9:] for tag in module["tags"] if tag.startswith("function:")} == functions
    assert all(pin["memTypes"] == ANY_MEMORY for pin in module["inputs"] + module["outputs"])


def test_flow_modules_force_no_copy(framelane):
    line = (
        f"{SOURCE} ! Blur ! Valve ! Split id=s ! Blur ! Merge id=m ! FramesMuxer id=x ! Blur"
        " ! ExternalSinkModule ; @s.output_2 ! Adjust contrast=2 ! @m ; NullSource ! @x.input_2"
    )
    steps = json.loads(framelane("plan", line, "--target", "cuda", "--json").stdout)["steps"]
    copies = [step["id"] for step in steps if step["type"] == "CudaMemCopy"]
    assert copies == ["_bridge_H2D_testsignalgenerator_blur"]


@pytest.mark.parametrize(
    "steps",
    [
        "CudaMemCopyH2D ! CudaStreamSynchronize ! CudaMemCopyD2H",
        "CudaMemCopyH2D sync=true ! CudaMemCopy kind=d2d ! CuCtxSynchronize ! CudaMemCopy kind=D2H",
        "MemTypeConversion outputMemType=DEVICE ! MemTypeConversion outputMemType=HOST",
    ],
)
def test_copies_and_waits_change_no_byte(written, steps):
    plain = written(f"{SOURCE} ! FileWriter path=out.raw")
    assert written(f"{SOURCE} usePinnedMemory=true ! {steps} ! FileWriter path=out.raw") == plain


def test_a_file_is_decoded_ahead_of_an_upload_and_its_wait(framelane, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "in.png")
    line = "FileReader path=in.png ! CudaMemCopyH2D ! CudaStreamSynchronize ! Blur ! StatSink"
    plan = json.loads(framelane("plan", line, "--target", "cuda", "--json", cwd=tmp_path).stdout)
    assert [step["type"] for step in plan["steps"] if step["inserted"]] == ["ImageDecode"]


def test_every_source_offers_pinned_memory(framelane):
    modules = json.loads(framelane("describe", "--all", "--json").stdout)["modules"]
    for module in modules:
        names = [spec["name"] for spec in module["properties"]]
        assert names.count("usePinnedMemory") == (module["category"] == "source"), module["name"]


def test_split_deals_in_turn_and_merge_restores_the_order(written):
    def frames(line):
        return np.frombuffer(written(line), np.uint8).reshape(20, -1)

    expected = frames(f"{SOURCE} ! FileWriter path=out.raw").copy()
    expected[1::3] = frames(f"{SOURCE} ! Blur size=5 ! FileWriter path=out.raw")[1::3]
    merged = frames(
        f"{SOURCE} ! Split id=s number=3 ! Merge id=m inputs=3 ! FileWriter path=out.raw ;"
        "@s.output_2 ! Blur size=5 ! @m ; @s.output_3 ! @m"
    )
    assert np.array_equal(merged, expected)


@pytest.mark.parametrize("pin", ["", ".input_3"])
def test_a_join_has_an_input_for_each_connection(written, pin):
    line = (
        f"{SOURCE} ! Split id=s number=3 ! Merge id=m ! FileWriter path=out.raw"
        f"; @s.output_2 ! @m; @s.output_3 ! @m{pin}"
    )
    assert written(line) == written(f"{SOURCE} ! FileWriter path=out.raw")


def test_a_stopped_muxer_does_not_warn_of_its_last_frames(framelane, tmp_path):
    (tmp_path / "stop.txt").write_text("at 3 stop")
    line = (
        "NullSource ! FramesMuxer id=m ! StatSink"
        "; FileReaderModule strFullFileNameWithPattern=stop.txt fps=0.01 ! @m"
    )
    assert "W911" not in framelane("run", line, "--control", "stop.txt", cwd=tmp_path).stderr


def test_videos_are_decoded_before_they_are_split_and_stay_whole(framelane, tmp_path, device):
    (tmp_path / "in").mkdir()
    clips = [make_clip(tmp_path / f"in/{count}.mp4", frames=count) for count in (7, 12)]
    line = (
        "VideoReader path=in ! Split id=s ! Merge id=m ! FileWriter path=out/{name}.raw ;"
        f"@s.output_2 ! {OPEN_VALVE} ! @m"
    )
    framelane("run", line, "--device", device, cwd=tmp_path)
    for clip in clips:
        assert (tmp_path / f"out/{clip.stem}.raw").read_bytes() == raw_frames(clip)


def test_a_muxer_gives_draw_the_picture_for_a_file_of_detections(framelane, tmp_path, device):
    (tmp_path / "det.txt").write_text("1,-1,10,10,20,20,0.9\n2,-1,60,10,20,20,0.9\n")
    line = (
        "DetectionReader path=det.txt ! FramesMuxer id=m ! Draw text=none"
        " ! FileWriter path=out/{index}.png ;"
        "TestSignalGenerator width=96 height=48 maxFrames=2 pattern=CHECKERBOARD ! @m.input_2"
    )
    framelane("run", line, "--device", device, cwd=tmp_path)
    for index, left in enumerate((10, 60)):
        (path,) = (tmp_path / "out").rglob(f"*{index}.png")
        coloured = np.flatnonzero((np.ptp(load(path).astype(int), axis=2) > 40).any(axis=0))
        assert abs(coloured[0] - left) <= 3
        assert abs(coloured[-1] - left - 20) <= 3


def test_a_valve_starts_closed_and_says_so(framelane):
    result = framelane("run", f"{SOURCE} ! ValveModule ! StatSink", "--stats", "-")
    assert json.loads(result.stdout)["steps"][-1]["frames_in"] == 0
    assert "W910" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "ExternalSourceModule ! Resize width=8 ! StatSink",
        "ExternalSourceModule ! ImageDecode ! StatSink",
        f"{SOURCE} ! ExternalSinkModule",
    ],
)
def test_external_modules_do_not_wait_for_a_program_that_is_not_there(framelane, line):
    assert "W912" in framelane("run", line).stderr


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("skip_frame", "01245"), ("restart_module", "01245"), ("stop_pipeline", "012")],
)
def test_on_error(framelane, tmp_path, device, policy, expected):
    (tmp_path / "in").mkdir()
    for number in range(6):
        Image.new("RGB", (16, 16), (40 * number, 0, 0)).save(tmp_path / f"in/{number}.png")
    (tmp_path / "in/3.png").write_bytes((tmp_path / "in/3.png").read_bytes()[:45])
    pipeline = {
        "settings": {"on_error": policy, "queue_size": 2},
        "modules": {
            "in": {"type": "FileReader", "props": {"path": "in"}},
            "blur": {"type": "Blur"},
            "out": {"type": "FileWriter", "props": {"path": "out/{name}.png"}},
        },
        "connections": [{"from": "in", "to": "blur"}, {"from": "blur", "to": "out"}],
    }
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    result = framelane("run", "p.json", "--device", device, cwd=tmp_path, check=False)
    assert result.returncode == 2
    assert "".join(sorted(path.stem for path in (tmp_path / "out").iterdir())) == expected
