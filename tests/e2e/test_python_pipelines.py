"""Building, running and steering pipelines from Python."""

import contextlib
import json
import logging
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from xml.etree import ElementTree

import framelane as fl
import numpy as np
import pytest
from framelane import modules as m
from image_files import load
from python_runs import SIGNAL, random_pictures, through, write_pictures
from video_files import make_clip, raw_frames

FLIP = "Flip direction=vertical"


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pictures(tmp_path / "in")


@pytest.mark.parametrize("form", ["line", "file", "path", "json", "dict", "calls"])
def test_every_form_gives_the_commands_files(framelane, pictures, tmp_path, device, form):
    line = "FileReader path=in ! Resize width=20 ! Blur size=5 ! FileWriter path=out/{name}.png"
    content = {
        "modules": {
            "read": {"type": "FileReader", "props": {"path": "in"}},
            "resize": {"type": "Resize", "props": {"width": 20}},
            "blur": {"type": "Blur", "props": {"size": 5}},
            "write": {"type": "FileWriter", "props": {"path": "out/{name}.png"}},
        },
        "connections": [
            {"from": start, "to": end}
            for start, end in [("read", "resize"), ("resize", "blur"), ("blur", "write")]
        ],
    }
    (tmp_path / "job.json").write_text(json.dumps(content))
    forms = {
        "line": line,
        "file": "job.json",
        "path": tmp_path / "job.json",
        "json": json.dumps(content),
        "dict": content,
        "calls": m.FileReader(path=tmp_path / "in")
        | m.Resize(width=np.int64(20))
        | m.Blur(size=5)
        | m.FileWriter(path="out/{name}.png"),
    }
    report = fl.Pipeline(forms[form], device=device).run()
    assert (report.frames_read, report.frames_failed, report.succeeded) == (5, 0, True)
    framelane("run", line.replace("out/", "wanted/"), "--device", device)
    for wanted in (tmp_path / "wanted").iterdir():
        assert (tmp_path / "out" / wanted.name).read_bytes() == wanted.read_bytes()


def test_a_loop_gives_decoded_frames_in_order(pictures, device):
    frames = list(fl.Pipeline("FileReader path=in", device=device))
    assert [(frame.index, frame.name, frame.path, frame.device) for frame in frames] == [
        (index, f"{index:03}", f"in/{index:03}.png", device) for index in range(5)
    ]
    assert np.array_equal(frames, pictures)


def test_the_output_takes_the_format_that_is_asked_for(pictures):
    first = next(iter(fl.Pipeline("FileReader path=in", output_format="bgr")))
    assert np.array_equal(first, pictures[0][..., ::-1])


def test_a_video_comes_with_its_times_and_can_be_written_again(tmp_path, device):
    make_clip(tmp_path / "in.mp4", frames=12, rate=25, sound=True)
    frames = list(fl.Pipeline(m.VideoReader(path=tmp_path / "in.mp4"), device=device))
    assert [frame.timestamp_ns for frame in frames] == [40_000_000 * n for n in range(12)]
    assert {frame.shape for frame in frames} == {(120, 160, 3)}
    for name, values in (("timed", frames), ("bare", map(np.asarray, frames))):
        with fl.Pipeline(m.VideoWriter(path=tmp_path / f"{name}.mp4")) as pipeline:
            for value in values:
                pipeline.push(value)
        assert len(raw_frames(tmp_path / f"{name}.mp4")) == len(raw_frames(tmp_path / "in.mp4"))


def test_chains_branch_and_join_at_shared_modules(pictures):
    split = m.Split(number=2)
    chains = [
        m.FileReader(path="in") | split,
        split.pin("output_1") | m.FileWriter(path="even/{name}.png"),
        split.pin("output_2") | m.Flip(direction="vertical"),
    ]
    assert np.array_equal(list(fl.Pipeline(chains)), [pictures[1][::-1], pictures[3][::-1]])
    assert sorted(os.listdir("even")) == ["000.png", "002.png", "004.png"]


def test_named_ends_are_read_one_after_the_other():
    pipeline = fl.Pipeline(
        f"ExternalSourceModule id=in ! ExternalSinkModule id=a; @in ! {FLIP} "
        "! ExternalSinkModule id=b"
    )
    pictures = random_pictures(200)
    for pixels in pictures:
        pipeline.push(pixels, to="in")
    pipeline.close("in")
    with pytest.raises(fl.Error, match="Name one of: a, b"):
        pipeline.pull()
    assert np.array_equal(list(pipeline.frames("b")), np.array(pictures)[:, ::-1])
    assert np.array_equal(list(pipeline.frames("a")), pictures)


def test_frames_that_nobody_reads_have_a_limit(monkeypatch):
    monkeypatch.setattr(fl._outlet, "MOST_UNREAD_FRAMES", 50)
    with pytest.raises(fl.Error, match="E922"), fl.Pipeline(SIGNAL) as pipeline:
        pipeline.wait()


def test_a_reader_on_another_thread_holds_the_writer_up():
    with fl.Pipeline("Identity") as pipeline, ThreadPoolExecutor(1) as reader:
        first = reader.submit(pipeline.pull)
        pixels = random_pictures(1)[0]
        pipeline.push(pixels)
        assert first.result() is not None
        with pytest.raises(TimeoutError):
            for _ in range(5000):
                pipeline.push(pixels, timeout=0.2)


def test_a_loop_may_begin_before_another_thread_pushes_bytes(pictures, tmp_path):
    pipeline = fl.Pipeline(FLIP)

    def feed():
        for path in sorted((tmp_path / "in").iterdir()):
            pipeline.push(path.read_bytes())
        pipeline.close()

    threading.Timer(0.1, feed).start()
    assert np.array_equal(list(pipeline), np.array(pictures)[:, ::-1])


def test_pull_raises_for_a_bad_frame_and_the_pipeline_goes_on(pictures, tmp_path):
    with fl.Pipeline(FLIP, on_diagnostic=id) as pipeline:
        pipeline.push(fl.Frame.from_bytes(b"no picture", name="upload.jpg"))
        with pytest.raises(fl.Error) as raised:
            pipeline.pull()
        assert raised.value.diagnostic.path == "upload.jpg"
        pipeline.push((tmp_path / "in/000.png").read_bytes())
        assert np.array_equal(pipeline.pull(), pictures[0][::-1])
        with pytest.raises(TimeoutError):
            pipeline.pull(timeout=0.01)


def test_pushed_frames_are_named_and_written_by_the_end_of_a_with(tmp_path):
    pictures = random_pictures(40)
    with fl.Pipeline(m.FileWriter(path=tmp_path / "out/{name}.png")) as pipeline:
        for index, pixels in enumerate(pictures):
            pipeline.push(fl.Frame.from_image(pixels, name=f"../up/shot{index}.raw"))
    assert np.array_equal([load(tmp_path / f"out/shot{n}.png") for n in range(40)], pictures)


def test_live_properties_change_at_the_frame_that_is_named(device):
    pipeline = fl.Pipeline("Adjust id=tone", device=device)
    pipeline.set("tone", brightness=10, at_frame=2)
    pipeline.set("tone", brightness=20.0, at_frame=4)
    grey = np.full((4, 4), 100, np.uint8)
    levels = [np.asarray(frame)[0, 0] for frame in pipeline.map([grey] * 6)]
    assert levels == [100, 100, 110, 110, 120, 120]


def test_requests_survive_planning_anew(pictures, tmp_path):
    pipeline = fl.Pipeline(f"{FLIP} ! Valve open=false")
    pipeline.send("valve", "allow", frames=2)
    assert len(list(pipeline.map([(tmp_path / "in/000.png").read_bytes()] * 5))) == 2
    assert "ImageDecode" in [step.type for step in pipeline.plan.steps]


def test_a_bad_request_raises():
    pipeline = fl.Pipeline("Adjust")
    for id, values in (("adjsut", {"contrast": 1}), ("adjust", {"contrast": "much"})):
        with pytest.raises(fl.Error):
            pipeline.set(id, **values)


def test_leaving_a_loop_stops_an_endless_source_and_closes_files(tmp_path):
    path = tmp_path / "out.mp4"
    pipeline = fl.Pipeline(f'{SIGNAL} id=in ! VideoWriter path="{path}"; @in ! Identity')
    assert len(list(islice(pipeline, 3))) == 3
    assert pipeline.statistics().stopped
    assert len(raw_frames(path)) > 0


def test_statistics_can_be_read_during_the_run():
    with fl.Pipeline(FLIP) as pipeline:
        assert pipeline.statistics().frames_read == 0
        for pixels in random_pictures(3):
            pipeline.push(pixels)
            pipeline.pull()
        assert pipeline.statistics().steps["flip"].frames_in == 3
    assert "flip" in str(pipeline.statistics())
    assert pipeline.statistics().to_dict()["frames_read"] == 3


def test_a_bad_pipeline_raises_the_commands_diagnostics(framelane):
    line = "TestSignalGenerator ! Resize width=-4 ! Blurr ! StatSink"
    with pytest.raises(fl.PipelineError) as raised:
        fl.Pipeline(line)
    assert str(raised.value) in framelane("run", line, check=False).stderr
    assert [found.code for found in raised.value.diagnostics] == ["E202", "E100"]
    assert "Blur" in raised.value.diagnostics[1].fix
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics


def test_mistakes_in_calls_are_errors(tmp_path):
    with pytest.raises(fl.PipelineError, match="Did you mean 'size'"):
        fl.Pipeline(m.Blur(szie=3))
    with pytest.raises(AttributeError, match="did you mean Resize"):
        m.Resise  # noqa: B018
    with pytest.raises(TypeError, match=r"write Blur\(\)"):
        m.Resize(width=9) | m.Blur
    with pytest.raises(TypeError, match="width is a dict"):
        m.Resize(width={})
    with pytest.raises(fl.PipelineError, match="E010"):
        fl.Pipeline(tmp_path / "no such file")
    with pytest.raises(ValueError, match="CUDA_VISIBLE_DEVICES"):
        fl.Pipeline(FLIP, device="cuda:1")
    with pytest.raises(ValueError, match="null"):
        fl.Pipeline(m.FileWriter(path="a\0b.png"))


def test_failed_frames_raise_once_the_others_are_done(pictures, tmp_path, caplog):
    (tmp_path / "in/002.png").write_bytes(b"\x89PNG\r\n\x1a\n cut short")
    line = f"FileReader path=in ! {FLIP}"
    names = []
    with pytest.raises(fl.RunError, match="1 of 5 frames failed") as raised:
        names.extend(frame.name for frame in fl.Pipeline(line))
    assert names == ["000", "001", "003", "004"]
    assert raised.value.diagnostic.path == "in/002.png"
    assert pickle.loads(pickle.dumps(raised.value)).report.frames_failed == 1
    (record,) = caplog.records
    assert (record.levelno, record.diagnostic) == (logging.ERROR, raised.value.diagnostic)

    heard = []
    assert fl.Pipeline(line, on_diagnostic=heard.append).run(check=False).frames_failed == 1
    assert heard == [raised.value.diagnostic]


def test_a_listener_may_use_its_pipeline(pictures, tmp_path):
    (tmp_path / "in/002.png").write_bytes(b"\x89PNG\r\n\x1a\n cut short")
    seen = []

    def listener(_):
        seen.append(pipeline.statistics().frames_read)
        pipeline.stop()

    pipeline = fl.Pipeline(f"FileReader path=in ! {FLIP}", on_diagnostic=listener, check=False)
    pipeline.run()
    assert len(seen) == 1


def test_a_pipeline_runs_once(pictures):
    pipeline = fl.Pipeline("FileReader path=in")
    assert len(list(pipeline)) == 5
    for again in (pipeline.run, lambda: list(pipeline), lambda: pipeline.push(pictures[0])):
        with pytest.raises(fl.Error, match="E919"):
            again()


@pytest.mark.parametrize("count", [3, 300])
def test_a_loop_that_was_left_is_not_mistaken_for_a_whole_one(count):
    pipeline = fl.Pipeline(SIGNAL, frames=count)
    next(iter(pipeline))
    with pytest.raises(fl.Error, match="runs only once"):
        list(pipeline)


def test_frames_that_run_dropped_are_not_mistaken_for_all():
    pipeline = fl.Pipeline(FLIP)
    pipeline.push(random_pictures(1)[0])
    pipeline.run()
    with pytest.raises(fl.Error, match="runs only once"):
        list(pipeline)


@pytest.mark.parametrize("others", ["", f"; {SIGNAL} ! StatSink"])
@pytest.mark.parametrize("stops", [False, True])
def test_nothing_that_was_pushed_is_lost_at_the_end(others, stops):
    go_on = threading.Event()
    steps = {"Hold": lambda frame: go_on.wait() and frame}
    pushed = 0
    with fl.Pipeline(f"ExternalSourceModule ! Hold{others}", steps=steps) as pipeline:
        with pytest.raises(TimeoutError):
            while True:
                pipeline.push(random_pictures(1)[0], timeout=0.1)
                pushed += 1
        if stops:
            pipeline.stop()
        threading.Timer(0.05, go_on.set).start()
    assert [frame.index for frame in pipeline] == list(range(pushed))


def test_pushed_frames_obey_the_frame_limit():
    pipeline = fl.Pipeline(FLIP, frames=2)
    with contextlib.suppress(fl.Error):
        for pixels in random_pictures(6):
            pipeline.push(pixels)
    pipeline.stop()
    assert len(list(pipeline)) == 2


def test_a_with_does_not_raise_what_run_was_told_to_overlook():
    with fl.Pipeline(FLIP, on_diagnostic=id) as pipeline:
        pipeline.push(b"no picture")
        assert pipeline.run(check=False).frames_failed == 1


def test_the_first_frame_settles_the_kind():
    with pytest.raises(fl.Error, match="first frame settles"):
        list(fl.Pipeline(FLIP).map([random_pictures(1)[0], b"a file"]))


def test_any_file_name_stays_as_it_is(tmp_path):
    folder = tmp_path / os.fsdecode(b"a ! b; \xff 'c\"=d")
    write_pictures(folder, 1)
    (frame,) = fl.Pipeline(m.FileReader(path=folder))
    assert frame.path == str(folder / "000.png")


def test_overrides_replace_values():
    pixels = random_pictures(1)[0]
    assert through("Resize width=10", pixels, overrides={"resize.width": 20}).width == 20


def test_a_plan_for_a_gpu_is_the_commands(framelane, pictures):
    line = "FileReader path=in ! Resize width=9 ! Blur ! FileWriter path=out/{name}.jpg"
    plan = fl.plan(line, target="cuda")
    assert plan.to_dict() == json.loads(framelane("plan", "--target=cuda", "--json", line).stdout)
    assert ("resize", "blur") in [step.fused for step in plan.steps if step.device == "cuda"]
    assert plan.to_dot().startswith("digraph")


def test_a_plan_draws_every_step_apart(pictures):
    reader = m.FileReader(path="in", id='<b>&"\x01')
    merge = m.Interleave()
    plan = fl.plan([reader | m.Blur() | m.Valve() | merge, reader | merge], target="cuda")
    drawing = ElementTree.fromstring(plan._repr_svg_())
    groups = drawing.findall("{*}g")
    assert len(groups) == len(plan.steps)
    assert groups[0].find("{*}title").text.startswith('<b>&"?: ')
    boxes = [group.find("{*}rect").attrib for group in groups]
    for index, box in enumerate(boxes):
        assert float(box["x"]) + float(box["width"]) < float(drawing.get("width"))
        for other in boxes[:index]:
            gap = abs(float(box["x"]) - float(other["x"]))
            assert box["y"] != other["y"] or gap > float(box["width"])


def test_a_shard_and_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pictures(tmp_path / "in")
    assert [frame.index for frame in fl.Pipeline("FileReader path=in", shard=(1, 2))] == [1, 3]
    line = "FileReader id=read path=in ! FileWriter path=out/"
    assert fl.Pipeline(line, shard=(0, 2)).run().frames_read == 3
    report = fl.Pipeline(line, resume=True).run()
    assert (report.frames_read, report.steps["read"].counts["already_finished"]) == (2, 3)
    with pytest.raises(ValueError, match="from 0"):
        fl.Pipeline(line, shard=(2, 2))
