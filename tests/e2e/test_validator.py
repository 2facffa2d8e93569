"""What the planner says of pipelines that mix ApraPipes's CPU and CUDA modules."""

import itertools
import json
import os

import numpy as np
import pytest
from PIL import Image

SIZE = {"width": 48, "height": 32}
MODULES = {
    "generator": ("TestSignalGenerator", {"width": 96, "height": 64, "maxFrames": 2}),
    "color": ("ColorConversion", {"conversionType": "YUV420PLANAR_TO_RGB"}),
    "blur": ("GaussianBlur", {}),
    "resize": ("ResizeNPPI", SIZE),
    "resize_cv": ("ImageResizeCV", SIZE),
    "effects": ("EffectsNPPI", {}),
    "encoder": ("ImageEncoderCV", {}),
    "writer": ("FileWriterModule", {"strFullFileNameWithPattern": "out/??.jpg"}),
    "h2d": ("CudaMemCopy", {"kind": "HostToDevice"}),
    "h2d_2": ("CudaMemCopyH2D", {}),
    "d2h": ("CudaMemCopy", {"kind": "DeviceToHost"}),
    "dma": ("MemTypeConversion", {"outputMemType": "DMA"}),
    "host": ("MemTypeConversion", {"outputMemType": "HOST"}),
    "sink": ("StatSink", {}),
}
SUBOPTIMAL = "generator color blur resize_cv effects encoder writer"
NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def chain(ids, **others):
    """Writes a file that connects these modules in a row."""
    ids, known = ids.split(), MODULES | others
    modules = {id: {"type": known[id][0], "props": known[id][1]} for id in ids}
    connections = [{"from": a, "to": b} for a, b in itertools.pairwise(ids)]
    with open("pipeline.json", "w") as file:
        json.dump({"modules": modules, "connections": connections}, file)
    return "pipeline.json"


@pytest.fixture
def plan(framelane):
    def planned(file, *options):
        result = framelane("plan", file, "--target=cuda", "--json", *options, check=False)
        return json.loads(result.stdout)

    return planned


def bridges(plan):
    return [step["id"] for step in plan["steps"] if step["id"].startswith("_bridge")]


def issues(report, code):
    return [issue for issue in report["issues"] if issue["code"] == code]


def warnings(report):
    return [issue["code"] for issue in report["issues"] if issue["level"] != "info"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--tag function:resize --tag backend:cuda", "ResizeNPPI"),
        ("--tag function:resize", "ImageResizeCV Resize ResizeNPPI"),
        ("--tag function:resize --exclude-tag backend:auto", "ImageResizeCV ResizeNPPI"),
        ("--tag function:rotate --backend cpu", "AffineTransform RotateCV"),
        ("--tag function:color-convert --backend cuda", "CCNPPI"),
        ("--tag function:blur --backend cuda", "GaussianBlur"),
        ("--tag function:encode --tag format:jpeg --backend nvjpeg", "JPEGEncoderNVJPEG"),
    ],
)
def test_tag_queries(framelane, options, expected):
    lines = framelane("list-modules", *options.split()).stdout.splitlines()
    assert [line.split()[0] for line in lines] == expected.split()


def test_a_gpu_module_gets_a_copy_on_each_side(framelane, plan):
    file = chain("generator blur encoder writer")
    assert bridges(plan(file)) == ["_bridge_H2D_generator_blur", "_bridge_D2H_blur_encoder"]
    log = framelane("validate", file, "-v").stderr
    assert "Memory type mismatch: generator (HOST) → " in log
    assert "(CUDA_DEVICE) → " in log
    assert "Auto-inserting CudaMemCopy (HostToDevice) between 'generator' and 'blur'" in log
    assert "Auto-inserting CudaMemCopy (DeviceToHost) between 'blur' and 'encoder'" in log
    assert "Final pipeline:\ngenerator → [H2D] → blur → [D2H] → " in log


def test_consecutive_gpu_modules_share_two_copies(plan):
    planned = plan(chain("generator color blur resize effects encoder writer"))
    assert bridges(planned) == ["_bridge_H2D_color_blur", "_bridge_D2H_effects_encoder"]
    assert warnings(planned) == []


def test_a_cpu_module_in_a_gpu_chain_is_suboptimal(framelane, plan):
    file = chain(SUBOPTIMAL)
    assert len(bridges(plan(file))) == 4
    for report in (plan(file), json.loads(framelane("validate", file, "--json").stdout)):
        [warning] = issues(report, "W980")
        assert (warning["level"], warning["location"]) == ("warning", "modules.resize_cv")
        flow = "blur (CUDA_DEVICE) → [D2H] → resize_cv (HOST) → [H2D] → effects (CUDA_DEVICE)"
        assert flow in warning["message"]
        assert "2 unnecessary memory transfers" in warning["message"]
        assert "Use 'ResizeNPPI' instead of 'ImageResizeCV'" in warning["suggestion"]
        assert "ResizeNPPI" in issues(report, "S001")[0]["message"]
    for verb in ("plan", "validate", "run"):
        assert "Suboptimal" in framelane(verb, file, env=NO_GPU).stderr
    assert "Suboptimal" not in framelane("run", file, "--device=cpu").stderr


BREAKERS = {
    "ImageResizeCV": (SIZE, "ResizeNPPI"),
    "RotateCV": ({"angle": 90}, "RotateNPPI"),
    "ColorConversion": ({"conversionType": "RGB_TO_MONO"}, "CCNPPI"),
    "BrightnessContrastControl": ({"brightness": 0.2, "contrast": 0.8}, "EffectsNPPI"),
    "AffineTransform": ({"angle": 20, "scale": 0.5}, None),
    "TextOverlayXForm": ({"text": "Hello"}, None),
    "OverlayModule": ({"shapes": "rect 4,4,20,10 red"}, None),
    "HistogramOverlay": ({}, None),
    "VirtualPTZ": ({"roiWidth": 0.5}, None),
}


@pytest.mark.parametrize("name", BREAKERS)
def test_only_a_true_equivalent_is_suggested(plan, name):
    properties, equivalent = BREAKERS[name]
    planned = plan(chain("generator color blur it effects sink", it=(name, properties)))
    [warning] = issues(planned, "W980")
    if equivalent:
        assert f"Use '{equivalent}' instead of '{name}'" in warning["suggestion"]
    else:
        assert "instead of" not in warning["suggestion"] and not issues(planned, "S001")


def test_optimize_says_what_it_changed(framelane, plan):
    file = chain(SUBOPTIMAL)
    planned = plan(file, "--optimize")
    assert bridges(planned) == ["_bridge_H2D_color_blur", "_bridge_D2H_effects_encoder"]
    assert warnings(planned) == []
    [step] = [s for s in planned["steps"] if "resize_cv" in [s["id"], *s["fused"]]]
    assert step["device"] == "cuda" and "--optimize" in step["reason"]
    [change] = issues(planned, "I_OPTIMIZED")
    assert "moved 'resize_cv' (ImageResizeCV) to the GPU" in change["message"]
    assert "saves 2 memory transfers" in change["message"]
    for verb in ("plan", "run"):
        log = framelane(verb, file, "--optimize", env=NO_GPU).stderr
        assert change["message"] in log and "Suboptimal" not in log
    assert "nothing to change" in framelane("plan", chain("generator sink"), "--optimize").stderr


@pytest.mark.parametrize("name", BREAKERS)
def test_optimize_keeps_the_picture(framelane, device, name):
    file = chain(
        "generator color blur it effects png",
        generator=("TestSignalGenerator", SIZE | {"pattern": "GRID", "maxFrames": 1}),
        it=(name, BREAKERS[name][0]),
        png=("FileWriter", {"path": "out.png"}),
    )
    pictures = []
    for flags in ([], ["--optimize"]):
        framelane("run", file, "--device", device, *flags)
        pictures.append(np.asarray(Image.open("out.png"), dtype=int))
    assert np.abs(pictures[0] - pictures[1]).max() <= 12  # The limit for rounding.


def test_the_users_own_copy_is_respected(plan):
    planned = plan(chain("generator h2d blur sink"))
    assert bridges(planned) == [] and warnings(planned) == []


def test_redundant_transfers_are_flagged_and_removed(plan):
    file = chain("generator h2d d2h h2d_2 blur sink")
    [warning] = issues(plan(file), "W981")
    assert warning["message"].startswith("Redundant memory transfers detected")
    assert "h2d (CUDA_DEVICE) → d2h (HOST) → h2d_2 (CUDA_DEVICE)" in warning["message"]
    steps = plan(file, "--optimize")["steps"]
    assert [step["id"] for step in steps] == ["generator", "h2d_2", "blur", "sink"]


def test_a_pipeline_with_no_gpu_module_gets_no_copy_and_no_advice(plan):
    planned = plan(chain("generator color resize_cv encoder writer"))
    assert {step["device"] for step in planned["steps"]} == {"cpu"}
    assert {issue["code"] for issue in planned["issues"]} <= {"I_BRIDGE_INSERTED"}


@pytest.mark.parametrize(
    ("ends", "memories"),
    [("blur dma", ("CUDA_DEVICE", "DMABUF")), ("dma blur", ("DMABUF", "CUDA_DEVICE"))],
)
def test_the_gpu_and_dmabuf_meet_only_through_the_host(plan, ends, memories):
    [error] = issues(plan(chain(f"generator {ends} sink")), "E308")
    assert f"Cannot bridge {' → '.join(memories)} directly" in error["message"]
    assert f"Route through HOST: {' → HOST → '.join(memories)}" in error["suggestion"]
    assert plan(chain(f"generator {ends.replace(' ', ' host ')} sink"))["steps"]


def test_the_pinned_memory_tip(framelane, plan):
    file = chain("generator blur sink")
    [tip] = issues(plan(file), "I_PINNED_MEMORY")
    assert tip["level"] == "info"
    assert "HOST_PINNED" in tip["message"] and '"usePinnedMemory": true' in tip["message"]
    for command in (["plan", "--target=cuda"], ["validate"], ["run", "-v"]):
        assert tip["message"] in framelane(*command, file).stderr
    assert not issues(plan(file, "--set=generator.usePinnedMemory=true"), "I_PINNED_MEMORY")
    assert not issues(plan(file, "--optimize"), "I_PINNED_MEMORY")


def test_a_gpu_pipeline_writes_its_files(framelane, device, tmp_path):
    file = chain("generator blur resize effects encoder writer")
    log = framelane("run", file, "--device", device, "-v").stderr
    assert ("Auto-inserting CudaMemCopy" in log) == (device == "cuda")
    pictures = [Image.open(tmp_path / "out" / name) for name in ("00.jpg", "01.jpg")]
    assert {(picture.format, picture.size) for picture in pictures} == {("JPEG", (48, 32))}


def test_a_detour_is_followed_through_records_to_their_overlay(framelane):
    line = (
        "TestSignalGenerator ! GaussianBlur ! CalcHistogramCV ! HistogramOverlay ! "
        "EffectsNPPI ! StatSink"
    )
    assert "adds 2 unnecessary" in framelane("plan", line, "--target", "cuda").stderr
    optimized = framelane("plan", line, "--target", "cuda", "--optimize")
    assert "saves 2 memory transfers" in optimized.stderr and "D2H" not in optimized.stdout
