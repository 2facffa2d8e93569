"""framelane.ray, on a cluster of two nodes. The oracle is a plain run."""

import contextlib
import importlib.util
import itertools
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import framelane as fl
import pytest
from batch_files import PIPELINES, contents, filled, make_photos, picture
from python_runs import PACKAGE_PARENT
from ray_cluster import local_cluster

CALLING = "FileReader path=in ! Call ! Flip ! FileWriter path=OUT/{index}-{name}.png"


@pytest.fixture(scope="module")
def cluster():
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is missing")
    with mock.patch.dict(os.environ, PYTHONPATH=str(PACKAGE_PARENT)), local_cluster(2) as started:
        importlib.import_module("framelane.ray")
        yield started


@pytest.fixture(autouse=True)
def in_own_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plain_run(tmp_path):
    line = CALLING.replace("OUT", "whole")
    fl.Pipeline(line, steps={"Call": lambda frame: frame}).run(check=False)
    return contents(tmp_path / "whole")


def spread(function, **options):
    return fl.ray.run(CALLING.replace("OUT", "out"), steps={"Call": function}, **options)


@pytest.mark.parametrize("name", ["two writers", "pages", "videos"])
def test_outputs_are_those_of_a_plain_run(framelane, batch_inputs, tmp_path, name):
    count, line = PIPELINES[name]
    framelane("run", filled(line, batch_inputs, tmp_path / "whole"), "--threads=1")
    report = fl.ray.run(filled(line, batch_inputs, "out"))
    assert (report.done, report.not_reached, report.workers_lost) == (count, 0, 0)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    report = fl.ray.run(filled(line, batch_inputs, "out"), resume=True)
    assert (report.done, report.already_finished) == (0, count)
    if name == "pages":
        changed = filled(line, batch_inputs, "out").replace("Flip", "Blur size=3")
        assert fl.ray.run(changed, resume=True).done == count


def test_every_file_that_fails_is_reported(tmp_path):
    make_photos(tmp_path / "in", 12)
    picture(99).save("in/p1.png")
    (tmp_path / "in/p7.jpg").write_bytes(b"")

    def call(frame):
        if frame.path.endswith("p3.jpg"):
            os.kill(os.getpid(), signal.SIGKILL)
        if frame.path.endswith("p9.jpg"):
            raise ValueError("not this one")
        return frame

    line = "FileReader path=in ! Call ! FileWriter path=out/{name}.png"
    with pytest.raises(fl.ray.RunError) as raised:
        fl.ray.run(line, steps={"Call": call}, batch_size=3, retries=1)
    report = pickle.loads(pickle.dumps(raised.value)).report
    codes = {path: errors[0].code for path, errors in report.failed.items()}
    assert list(codes) == ["in/p1.png", "in/p3.jpg", "in/p7.jpg", "in/p9.jpg"]
    assert list(codes.values())[:3] == ["E611", "E933", "E605"]
    assert "not this one" in report.failed["in/p9.jpg"][0].message
    assert (report.done, report.workers_lost) == (9, 3)
    assert set(contents(tmp_path / "out")) == {f"p{n}.png" for n in set(range(12)) - {3, 7, 9}}


def test_a_worker_that_runs_out_of_memory_costs_no_file(tmp_path):
    """Ray's memory monitor is not set off: one answer is replaced by the error that it causes."""
    import ray

    make_photos(tmp_path / "in", 12)
    get, answers = ray.get, itertools.count()

    def get_or_run_out(future, **options):
        answer = get(future, **options)
        if isinstance(answer, tuple) and next(answers) == 3:
            raise ray.exceptions.OutOfMemoryError("the node is running low on memory")
        return answer

    with mock.patch("ray.get", get_or_run_out):
        report = spread(lambda frame: frame, batch_size=2)
    assert (report.done, report.workers_lost) == (12, 1)
    assert contents(tmp_path / "out") == plain_run(tmp_path)


def test_an_error_that_ends_a_plain_run_ends_this_one(tmp_path):
    make_photos(tmp_path / "in", 20)
    (tmp_path / "out").write_text("A file is in the folder's way.")
    report = spread(lambda frame: frame, check=False)
    assert [error.code for error in report.aborted_by] == ["E614"]
    assert (report.succeeded, report.not_reached) == (False, 20)


@pytest.mark.parametrize(
    ("code", "rest", "options"),
    [
        ("E929", "FileWriter path=all.raw", {}),
        ("E929", "Flip", {}),
        ("E928", "FileWriter path=out/ exists=skip", {}),
        ("E928", "Flip id=f ! Merge id=m ! FileWriter path=out/ ; @f ! @m", {"actors": 1}),
        ("E928", "Batch size=4 ! FileWriter path=out/{name}.raw", {}),
        ("E934", "FileWriter path=out/", {"num_gpus": 1}),
    ],
)
def test_what_cannot_be_spread_is_refused(tmp_path, code, rest, options):
    make_photos(tmp_path / "in", 2)
    with pytest.raises(fl.Error) as raised:
        fl.ray.run("FileReader path=in ! " + rest, **options)
    assert raised.value.code == code


def test_workers_that_die_as_they_start_end_the_run(tmp_path):
    make_photos(tmp_path / "in", 2)

    class DyingSteps(dict):
        """Only the copy in a worker has another process id."""

        def items(self):
            if os.getpid() != driver:
                os.kill(os.getpid(), signal.SIGKILL)
            return super().items()

    driver = os.getpid()
    steps = DyingSteps(Call=lambda frame: frame)
    report = fl.ray.run(CALLING.replace("OUT", "out"), steps=steps, actors=1, check=False)
    assert [error.code for error in report.aborted_by] == ["E934"]
    assert (report.failed, report.not_reached) == ({}, 2)


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@pytest.mark.parametrize("victim", ["process", "node"])
def test_a_worker_is_killed_in_mid_run(cluster, tmp_path, victim):
    """It comes last, since the cluster has one node after it."""
    make_photos(tmp_path / "in", 60)
    (tmp_path / "workers").mkdir()
    calls = []

    def call(frame):
        import ray

        calls.append(frame.path)
        node = ray.get_runtime_context().get_node_id()
        with open(f"workers/{os.getpid()}-{node}", "a") as log:
            print(len(calls), file=log)
        # In the midst of its second batch, each waits for the kill.
        while len(calls) == 8 and not os.path.exists("killed"):
            time.sleep(0.01)
        return frame

    def waiting_workers():
        found = [log for log in tmp_path.glob("workers/*") if log.read_text().endswith("8\n")]
        return len(found) == 2 and found

    with ThreadPoolExecutor(1) as background:
        running = background.submit(spread, call, batch_size=5)
        try:
            pid, node = until(waiting_workers)[0].name.split("-")
            if victim == "node":
                doomed = next(each for each in cluster.worker_nodes if each.node_id == node)
                cluster.remove_node(doomed, allow_graceful=False)
            # A worker outlives its node's raylet for a moment, and could finish the run in that.
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        finally:
            (tmp_path / "killed").touch()
        report = running.result(120)
    assert (report.done, report.workers_lost) == (60, 1)
    assert contents(tmp_path / "out") == plain_run(tmp_path)
    # Each process had one copy of the function, and so one pipeline, for all its batches.
    for log in tmp_path.glob("workers/*"):
        counts = list(map(int, log.read_text().split()))
        assert counts == list(range(1, len(counts) + 1))
