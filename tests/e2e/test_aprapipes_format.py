"""The pipeline file: its text, settings and connections."""

import json
import random

import numpy as np
import pytest
from aprapipes_files import chain, generator, module, reader, wired, writer
from image_files import encoded, picture
from video_files import make_clip

SINK = module("StatSink")


def resizing(**props):
    resize = module("ImageResizeCV", **{"width": 8, "height": 6} | props)
    return chain(generator(pattern="GRID"), resize, writer("out/é.raw"))


CLEAN = json.dumps(resizing(), indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace('"modules"', '// a\n/* "b" */ "#c": 1, "modules"').encode(),
        CLEAN.replace('"width": 8', '"# why": null, "width": "8"').encode(),
        CLEAN.replace('"height": 6', '"height": 6.0,').replace("GRID", "grid").encode(),
        CLEAN.replace('"from": "m1"', '"from": "m1.any_name"').encode(),
    ],
    ids=["mark", "windows", "comments", "text", "comma", "pin"],
)
def test_other_spellings_are_as_the_clean_file(workspace, text):
    workspace.run(CLEAN.encode())
    expected = workspace.files()
    (workspace.folder / "out/é.raw").unlink()
    assert workspace.run(text, "--strict") == ""
    assert workspace.files() == expected


def test_misspellings_get_the_nearest_name(workspace):
    modules = {"a": generator(), "b": module("Split"), "c": module("RotateCv"), "d": SINK}
    issues = workspace.issues(wired(modules, "a>b", "b.ouptut_1>c", "c>d.inptu"), status=1)
    assert [(issue["code"], issue["suggestion"].split("'")[1]) for issue in issues] == [
        ("E100", "RotateCV"),
        ("E302", "output_1"),
        ("E303", "input"),
    ]


def test_an_only_output_takes_any_name_but_a_misspelling(workspace):
    modules = {"a": generator(), "b": SINK}
    for name in ("out", "Output", "output1", "output_1", "outPin", "video"):
        assert workspace.codes(wired(modules, f"a.{name}>b")) == []
    for name in ("outptu", "ouput", "outputt", "outpot", "utput"):
        [issue] = workspace.issues(wired(modules, f"a.{name}>b"), status=1)
        assert issue["code"] == "E302" and "'output'" in issue["suggestion"]


def test_an_unknown_property_only_warns(workspace):
    [issue] = workspace.issues(resizing(heigth=3))
    assert (issue["code"], issue["location"]) == ("W200", "modules.m1.props.heigth")
    assert "'height'" in issue["suggestion"]
    assert workspace.codes(resizing(heigth=3), "--strict", status=1) == ["E200"]


def test_all_mistakes_come_at_once_with_their_lines(workspace):
    text = b"""{"settings": {"on_error": "cry"}, "modules": {
        "a": {"type": "TestSignalGenerator", "props": {"width": "wide"}},
        "b": {"type": "RotateCV", "props": {"angle": 400}},
        "c": {"type": "VirtualPTZ", "props": {"roiX": 0, "roiX": 0}},
        "d": {"type": "StatSink"}},
      "connections": [{"from": "b", "to": "c"}, {"from": "c", "to": "b"},
        {"from": "a", "to": "nobody"}]}"""
    lines = workspace.run(text, status=1).splitlines()
    assert all(line.startswith("  fix: ") for line in lines[1::2])
    found = {line.split()[2]: line.split(":")[:2] for line in lines[::2]}
    expected = {"E203:": 1, "E201:": 2, "E013:": 4, "E307:": 5, "E301:": 7, "E401:": 3, "E202:": 3}
    assert found == {code: ["p.json", str(line)] for code, line in expected.items()}


def test_bad_json_has_its_line(workspace):
    report = json.loads(workspace.command("validate", b'{\n\n"a" 1}', "--json", status=1).stdout)
    assert (report["success"], report["line"]) == (False, 3) and report["error"]
    assert workspace.codes({"modules": {}}, status=1) == ["E402"]


def test_an_array_stands_for_its_first_element(workspace):
    source = generator(pattern=["GRID", "GRADIENT"], maxFrames=[1, 5], fps=[])
    pipeline = resizing(width=[8, 99])
    pipeline["modules"]["m0"] = source
    assert workspace.run(pipeline).count("W201") == 4
    with_arrays = workspace.files()
    workspace.run(resizing())
    assert workspace.files() == with_arrays
    assert workspace.codes(pipeline, "--strict", status=1) == ["E201"] * 4
    assert workspace.codes(resizing(width=[True], x=[1, "a"]), status=1)[:2] == ["E014"] * 2


def test_set_takes_any_type_and_an_unknown_id_warns(workspace):
    changes = ["m0.maxFrames=2", "m1.width=2", "m2.append=TRUE", "m2.strFullFileNameWithPattern=12"]
    log = workspace.run(resizing(), *(f"--set={change}" for change in [*changes, "m9.a=1"]))
    assert "W025" in log and len(workspace.read("12")) == 2 * (2 * 6 * 3 // 2)


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({"queue_size": 20, "on_error": "restart_module", "auto_start": True, "#": 1}, []),
        ({"queueSize": "4", "onError": "SKIP_FRAME", "autoStart": False}, []),
        ({"queue_size": 1, "queueSize": 0}, []),
        ({"queue_sise": 1}, ["W200"]),
        ({"queueSize": [1], "onError": "retry", "autoStart": 2}, ["E201", "E203", "E201"]),
        (7, ["E014"]),
    ],
)
def test_settings_are_checked(workspace, settings, codes):
    status = int(any(code.startswith("E") for code in codes))
    assert workspace.codes(resizing() | {"settings": settings}, status=status) == codes


@pytest.mark.parametrize(("policy", "goes_on"), [("skip_frame", True), ("stop_pipeline", False)])
def test_on_error_reaches_the_engine(workspace, policy, goes_on):
    good = encoded(picture(8, 8), "PNG")
    workspace.put({f"in/{n}": good if n != 1 else b"bad" for n in range(300)})
    pipeline = chain(reader("in/?"), module("ImageDecoderCV"), writer("out/?"))
    workspace.run(pipeline | {"settings": {"onError": policy, "queueSize": 1}}, status=2)
    assert (workspace.folder / "out/298").exists() == goes_on


def routes(workspace, modules, *links):
    """Each input's producer. They are the same whatever the order of the connections."""
    plan = workspace.plan(wired(modules, *links))
    shuffled = workspace.plan(wired(modules, *random.Random(1).sample(links[::-1], len(links))))
    for other in (shuffled, workspace.plan(wired(modules, *links[::-1]))):
        assert (other["steps"], other["edges"]) == (plan["steps"], plan["edges"])
    feeds = {(e["to"], e["to_pin"]): f"{e['from']}.{e['from_pin']}" for e in plan["edges"]}
    inserted = {step["id"] for step in plan["steps"] if step["inserted"]}
    for key, producer in feeds.items():
        while (step := producer.split(".")[0]) in inserted:
            feeds[key] = producer = feeds[step, "input"]
    return {".".join(key): producer for key, producer in feeds.items() if key[0] not in inserted}


HISTOGRAM = {
    "bins": module("CalcHistogramCV"),
    "in": generator(),
    "draw": module("HistogramOverlay"),
    "out": SINK,
}


@pytest.mark.parametrize(
    "links",
    [
        ["bins>>draw"],
        ["bins>>draw.input"],
        ["bins>draw", "in>draw"],
        ["bins>>draw", "in>draw"],
        ["bins>draw.input", "in>draw.input"],
        ["bins.output>draw", "bins.input>>draw"],
    ],
    ids=" ".join,
)
def test_frames_find_the_pin_of_their_kind(workspace, links):
    feeds = routes(workspace, HISTOGRAM, "in>bins", "draw>out", *links)
    assert (feeds["draw.input"], feeds["draw.histogram"]) == ("in.output", "bins.output")


def test_a_module_with_one_input_picks_what_it_takes(workspace):
    modules = HISTOGRAM | {"draw": module("ImageEncoderCV"), "valve": module("ValveModule")}
    links = ["in>bins", "bins>>valve", "draw>out"]
    feeds = routes(workspace, modules, *links, "valve>>draw")
    assert (feeds["valve.input"], feeds["draw.input"]) == ("bins.output", "in.output")
    assert "E304" in workspace.codes(wired(modules, *links, "valve>draw"), status=1)


def test_the_input_pin_as_a_producer_needs_no_sieve(workspace):
    modules = {"in": generator(), "turn": module("RotateCV", angle=180), "out": writer("a")}
    pictures = {}
    for link, code in (("turn.input>>out", "W300"), ("turn.input>out", "W302")):
        assert code in workspace.run(wired(modules, "in>turn", link))
        pictures[code] = np.frombuffer(workspace.read("a"), np.uint8)[: 64 * 48]
    assert np.array_equal(pictures["W300"], np.repeat(np.arange(48), 64))
    assert np.array_equal(pictures["W302"], pictures["W300"][::-1])


def test_without_a_pin_every_output_is_connected(workspace):
    modules = {"in": generator(), "split": module("Split"), "a": module("Merge"), "b": SINK}
    feeds = routes(workspace, modules, "in>split", "split>a", "a>b")
    assert (feeds["a.input_1"], feeds["a.input_2"]) == ("split.output_1", "split.output_2")
    feeds = routes(workspace, modules | {"a": SINK}, "in>split", "split>a", "split>b")
    assert (feeds["a.input"], feeds["b.input"]) == ("split.output_1", "split.output_2")
    feeds = routes(workspace, modules | {"a": SINK}, "in>split", "split>a", "split.output_1>b")
    assert (feeds["a.input"], feeds["b.input"]) == ("split.output_2", "split.output_1")


def test_of_unlike_outputs_a_consumer_gets_the_first_that_it_takes(workspace):
    make_clip(workspace.folder / "clip.mp4", frames=2)
    modules = {
        "in": module("Mp4ReaderSource", videoPath="clip.mp4"),
        "motion": module("MotionVectorExtractor", sendDecodedFrame=True),
        "encode": module("ImageEncoderCV"),
    } | dict.fromkeys("abc", SINK)
    links = "in>motion", "motion>a", "motion>b", "motion>encode", "encode>c"
    feeds = routes(workspace, modules, *links)
    assert feeds["a.input"] == feeds["b.input"] == "motion.output"
    assert feeds["encode.input"] == "motion.picture"


def test_a_pin_is_fed_once(workspace):
    modules = {"a": generator(), "b": generator(), "merge": module("Merge"), "out": SINK}
    twice = wired(modules, "a>merge.input_1", "b>merge.input_1", "merge>out")
    assert workspace.codes(twice, status=1) == ["E305"]
