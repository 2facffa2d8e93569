"""Metrics and latency from Python."""

import socket

import framelane as fl
import pytest
from metrics_pages import Page, scrape
from python_runs import run_script, write_pictures

FLIP = "Flip id=flip direction=vertical"


def test_the_file_and_the_port_follow_a_pipeline_that_is_planned_anew(tmp_path):
    write_pictures(tmp_path, 1)
    file = tmp_path / "m.prom"
    pipeline = fl.Pipeline(FLIP, metrics_file=file, metrics_port=0, metrics_labels={"worker": 3})
    port = pipeline.metrics_port
    before = scrape(port)
    assert before.value("frames_read_total", worker="3") == 0
    with pipeline:
        for _ in range(4):
            pipeline.push((tmp_path / "000.png").read_bytes())  # Which needs a decoder.
            pipeline.pull()
        during = scrape(port)
    assert len(during.find("step_info")) > len(before.find("step_info"))
    assert (during.value("running"), during.value("step_frames_out_total", step="flip")) == (1, 4)

    after = Page(file.read_text())
    whole = pipeline.statistics().steps["output"].end_to_end
    assert after.value("running") == 0
    assert after.value("end_to_end_latency_seconds_count", worker="3") == whole["frames"] == 4
    assert fl.Pipeline(FLIP, metrics_port=port).metrics_port == port


def test_a_plain_pipeline_has_latency_and_drops_but_no_port():
    pipeline = fl.Pipeline("NullSource count=6 ! Valve id=valve noOfFramesToCapture=2 ! StatSink")
    pipeline.send("valve", "allow")
    report = pipeline.run()
    valve = report.steps["valve"]
    assert (report.frames_dropped, valve.dropped, valve.latency["frames"]) == (4, 4, 2)
    assert pipeline.metrics_port is None


def test_bad_options_raise_at_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        for options, code in [
            ({"metrics_port": other.getsockname()[1]}, "E936"),
            ({"metrics_file": tmp_path}, "E935"),
            ({"metrics_port": 0, "metrics_labels": {"a b": 1}}, "E937"),
        ]:
            with pytest.raises(fl.Error, match=code):
                fl.Pipeline(FLIP, **options)
    for port in (-1, 2**40, True, "80"):
        with pytest.raises(ValueError, match="metrics_port"):
            fl.Pipeline(FLIP, metrics_port=port)


def test_a_forked_child_leaves_the_port_alone_and_the_exit_is_clean(tmp_path):
    script = """
        import http.client, os, sys, framelane as fl
        pipeline = fl.Pipeline("Flip", metrics_port=0, metrics_file="m", metrics_interval=0.01)
        if os.fork() == 0:
            del pipeline
            sys.exit()
        assert os.wait()[1] == 0
        client = http.client.HTTPConnection("127.0.0.1", pipeline.metrics_port)
        client.request("GET", "/metrics")
        print(client.getresponse().status)
    """
    assert run_script(script, cwd=tmp_path) == "200\n"
