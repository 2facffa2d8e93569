"""The manifest: printed, read from C, and given back."""

import json
import os

import numpy as np
import pytest
import sima_files as sima
from sima_files import CHAIN, write_json

DETECT = (
    f"{CHAIN} ! simaaiboxdecode id=boxes config=boxdecode.json {{}} ! FileWriter path=out.jsonl"
)


@pytest.fixture
def call(framelane, program, tmp_path):
    sima.write_chain(tmp_path)
    plugins = {"FRAMELANE_PLUGIN_PATH": str(program.parents[1] / "lib/test-plugins")}
    return lambda *args, check=True: framelane(
        *args, cwd=tmp_path, check=check, env=os.environ | plugins
    )


def stages_of(call, line, *options):
    manifest = json.loads(call("plan", line, "--manifest", *options).stdout)
    assert manifest["manifest_version"] == 1
    return {stage["element_name"]: stage for stage in manifest["stages"]}


def source_of(stage, field):
    return next(step for step in stage["resolution_trace"] if step["field"] == field)


def manifest_of(path, values, **names):
    return write_json(path, {"manifest_version": 1, "stages": [names | {"values": values}]})


def test_it_has_each_stages_tensors_scales_and_sources(call):
    stages = stages_of(call, DETECT.format("stage-id=last topk=3"))
    assert list(stages) == ["simaaiprocesscvu", "mla", "boxes"]
    assert [stage["logical_stage_id"] for stage in stages.values()][1:] == ["mla", "last"]
    mla, boxes = stages["mla"], stages["boxes"]
    assert mla["plugin_kind"] == "simaaiprocessmla"
    assert mla["inputs"] == stages["simaaiprocesscvu"]["outputs"]
    assert mla["inputs"][0]["shape"] == [1, 64, 64, 3]
    assert mla["outputs"] == boxes["inputs"]
    assert [tensor["scale"] for tensor in mla["outputs"]] == sima.SCALES
    assert [tensor["tile"]["height"] for tensor in mla["outputs"]] == sima.TILES["slice_height"]
    assert boxes["values"]["decode.top_k"] == 3
    assert source_of(boxes, "decode.top_k")["conflict"] == "5 from boxdecode.json"
    assert source_of(boxes, "decode.overlap")["source_used"] == "boxdecode.json"


@pytest.mark.parametrize("name", ["mla", "net", "nobody"])
def test_a_plugin_in_c_reads_it(call, tmp_path, name):
    line = (
        f"{CHAIN} stage_id=net q_scale=4 q_zp=-7 ! FileWriter path=out.raw"
        f" ; @mla ! ReportStage stage={name} field=quantize.q_scale"
    )
    report = json.loads(call("run", line).stdout)
    stages = stages_of(call, line)
    assert report["version"] == 1 and report["whole"]["stages"] == list(stages.values())
    assert report["by_name"] == (stages["mla"] if name == "mla" else None)
    assert report["by_id"] == (stages["mla"] if name == "net" else None)
    tensors = [] if name == "nobody" else stages["mla"]["outputs"]
    assert report["value"] == ",".join("4" for _ in tensors)
    content = np.fromfile(tmp_path / "out.raw", np.int8).astype(int)
    firsts = [(content[tensor["offset"]] + 7) / 4 for tensor in tensors]
    assert report["outputs"] == [
        {"dtype": "INT8", "tiled": 1, "shape": tensor["shape"], "first": first}
        for tensor, first in zip(tensors, firsts, strict=True)
    ]


def test_a_pipeline_with_no_tensors_has_none(call):
    line = "FileReader path=picture.png ! ReportStage stage=filereader"
    assert stages_of(call, line) == {}
    assert "no manifest" in call("run", line, check=False).stderr


def test_given_back_it_stands_in_for_the_configs_and_properties(call, tmp_path):
    (tmp_path / "m.json").write_text(call("plan", DETECT.format("topk=1"), "--manifest").stdout)
    write_json(tmp_path / "boxdecode.json", {})
    assert "E205" in call("run", DETECT.format(""), check=False).stderr
    assert "warning" not in call("run", DETECT.format(""), "--from-manifest", "m.json").stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text(), count=1)


def test_it_ranks_above_a_config_and_below_inference(call, tmp_path):
    values = {"decode.threshold": 0.9, "decode.input_width": 32, "decode.top_k": 2}
    manifest_of(tmp_path / "m.json", values, logical_stage_id="last")
    line = DETECT.format("stage-id=last manifest=m.json topk=4")
    boxes = stages_of(call, line)["boxes"]
    assert [boxes["values"][field] for field in values] == [0.9, 64, 4]
    assert source_of(boxes, "decode.threshold") == {
        "field": "decode.threshold",
        "source_used": "m.json",
        "conflict": "0.5 from boxdecode.json",
    }
    assert source_of(boxes, "decode.input_width")["conflict"] == "32 from m.json"
    warnings = call("run", line).stderr
    assert "W207" in warnings and "W581" in warnings
    sima.assert_planted((tmp_path / "out.jsonl").read_text(), count=1)


def test_it_gives_a_native_module_a_required_property(call, tmp_path):
    manifest_of(tmp_path / "m.json", {"model": "net_stage1_mla.onnx"}, element_name="infer")
    line = "FileReader path=picture.png ! Preprocess ! Infer ! StatSink"
    infer = stages_of(call, line, "--from-manifest", "m.json")["infer"]
    assert len(infer["outputs"]) == 6 and source_of(infer, "model")["source_used"] == "m.json"


def stage(values, name="boxes"):
    return {"element_name": name, "values": values}


@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({"manifest_version": 2}, 1, "E580"),
        ({"manifest_version": "1"}, 1, "E580"),
        ({"stages": {}}, 1, "E580"),
        ({"stages": [7]}, 1, "E580"),
        ({"stages": [stage({"decode.top_k": [[1]]})]}, 1, "E580"),
        ({"stages": [stage({"decode.top_k": 1})] * 2}, 1, "E580"),
        ({"stages": [stage({"decode.top_k": "many"})]}, 1, "E201"),
        ({"stages": [stage({"decode.topk": 1})]}, 0, "W580"),
        ({"stages": [stage({"decode.top_k": 1}, "nobody")]}, 0, "W580"),
    ],
)
def test_a_bad_manifest_is_named(call, tmp_path, changes, status, code):
    write_json(tmp_path / "m.json", {"manifest_version": 1, "stages": []} | changes)
    result = call("plan", DETECT.format(""), "--from-manifest", "m.json", check=False)
    assert result.returncode == status and code in result.stderr and "m.json:" in result.stderr


def test_two_stages_cannot_share_an_id(call):
    assert "E013" in call("plan", DETECT.format("stage-id=mla"), check=False).stderr
