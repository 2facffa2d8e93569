"""The GIL, signals, the interpreter's exit, and the type stubs."""

import os
import signal
import subprocess
import sys

import framelane as fl
import pytest
from python_runs import PACKAGE_PARENT, SIGNAL, run_script, start_script
from video_files import raw_frames


def test_other_threads_run_while_a_pipeline_does():
    """With this switch interval, a thread gets the GIL only when it is released."""
    run_script(f"""
        import sys, threading, time, framelane as fl
        sys.setswitchinterval(1000)
        pipeline = fl.Pipeline("{SIGNAL} ! Blur ! StatSink")
        def watch():
            while pipeline.statistics().frames_read < 100:
                time.sleep(0.001)
            pipeline.stop()
        threading.Thread(target=watch).start()
        assert pipeline.run().stopped
    """)


@pytest.mark.parametrize(
    "waiting",
    [
        "pipeline.run()",
        "pipeline.start().wait()",
        "for frame in pipeline: pass",
        "for frame in pipeline: time.sleep(1000)",
    ],
)
def test_ctrl_c_raises_and_leaves_a_whole_video(tmp_path, waiting):
    source = f"""
        import time, framelane as fl
        def announce(frame):
            if frame.index == 3:
                print("running")
            time.sleep(0.01)
            return frame
        line = "{SIGNAL} ! Announce id=a ! VideoWriter path=out.mp4; @a ! Identity"
        pipeline = fl.Pipeline(line, steps={{"Announce": announce}})
        {waiting}
    """
    with start_script(source, cwd=tmp_path) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")
    assert len(raw_frames(tmp_path / "out.mp4")) > 0


def test_ctrl_c_ends_a_wait_for_a_frame_that_never_comes():
    run_script("""
        import os, signal, threading, framelane as fl
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            fl.Pipeline("Blur").start().pull()
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError
    """)


def test_a_program_may_end_with_pipelines_running(tmp_path):
    run_script(
        f"""
        import numpy as np, framelane as fl
        endless = fl.Pipeline("{SIGNAL} ! Same", steps={{"Same": lambda frame: frame}})
        loop = iter(endless)
        kept = np.asarray(next(loop))
        writer = fl.Pipeline("FileWriter path=out/{{index}}.png")
        for _ in range(30):
            writer.push(np.zeros((300, 300), np.uint8))
        """,
        cwd=tmp_path,
    )
    assert len(os.listdir(tmp_path / "out")) == 30


def test_a_forgotten_pipeline_ends():
    run_script(f"""
        import framelane as fl
        run = fl.Pipeline("{SIGNAL} ! StatSink").start()._run
        assert run.ended.wait(60) and run.report().stopped
    """)


def test_ctrl_c_at_any_moment_is_only_ever_that():
    run_script(f"""
        import itertools, random, signal, sys, numpy as np, framelane as fl
        sys.unraisablehook = id
        picture = np.zeros((8, 8), np.uint8)
        def exchange():
            with fl.Pipeline(lambda frame: frame) as pipeline:
                while True:
                    pipeline.push(picture)
                    pipeline.pull()
        jobs = [
            exchange,
            lambda: fl.Pipeline("{SIGNAL} ! StatSink").run(),
            lambda: all(fl.Pipeline("{SIGNAL}")),
            lambda: all(fl.Pipeline("Blur").map(itertools.repeat(picture))),
        ]
        for line in ("{SIGNAL} ! Blur ! StatSink", "Blur"):
            fl.plan(line)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        chance = random.Random(0)
        for _ in range(200):
            try:
                # It repeats, since Python ignores an exception in a finaliser.
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-5, 4e-3), 5)
                chance.choice(jobs)()
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
            else:
                raise AssertionError
    """)


def test_a_program_may_end_while_a_daemon_thread_waits_in_the_engine():
    run_script("""
        import threading, time, framelane as fl
        port = fl.Pipeline("Blur")._run.outlets["output"]._port
        threading.Thread(target=port.pop, args=(300,), daemon=True).start()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.6)
        last = SlowExit()
    """)


def test_a_late_exit_handler_is_refused_rather_than_given_no_frames():
    output = run_script(f"""
        import atexit
        @atexit.register
        def late():
            try:
                fl.Pipeline("{SIGNAL} ! Same", steps={{"Same": lambda f: f}}, frames=1).run()
            except fl.Error as error:
                print(error.code)
        import framelane as fl
    """)
    assert output == "E919\n"


def test_a_forked_child_is_told_that_a_run_stayed_behind_and_can_end():
    output = run_script(f"""
        import os, warnings, framelane as fl
        warnings.simplefilter("ignore", DeprecationWarning)
        running = fl.Pipeline("{SIGNAL}")
        planned = fl.Pipeline("{SIGNAL}", frames=4)
        loop = iter(running)
        next(loop)
        if os.fork() == 0:
            try:
                running.pull()
            except fl.Error as error:
                print(error.code, len(list(planned)))
        else:
            print(os.wait()[1], next(loop).index)
    """)
    assert output.split() == ["E919", "4", "0", "1"]


def test_numpy_is_not_needed():
    output = run_script(f"""
        import sys
        sys.modules["numpy"] = None
        import framelane as fl
        (frame,) = fl.Pipeline("{SIGNAL} ! ImageEncode format=png", frames=1)
        (decoded,) = fl.Pipeline("Convert format=rgb").map([bytes(frame)])
        print(len(bytes(decoded)))
    """)
    assert int(output) == 64 * 48 * 3


def test_the_version_is_the_commands(framelane):
    assert fl.__version__ in framelane("--version").stdout.split()


def test_the_stubs_accept_right_calls_and_find_wrong_ones(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        """\
import framelane as fl
from framelane.modules import Blur, FileReader, Preprocess, Resize
chain = FileReader(path="in") | Resize(width=9, interpolation="area", id="r") | Blur(device="cpu")
for frame in fl.Pipeline(chain | (lambda frame: frame) | Preprocess(mean=[0.5, 0.5, 0.5])):
    width: int = frame.width
Resize(widht=9)
Resize(width="wide")
Resize(interpolation="smooth")
FileReader()
fl.modules.Resise()
fl.Pipeline("Blur", device="gpu")
"""
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--cache-dir=/dev/null", "user.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PACKAGE_PARENT)},
        capture_output=True,
        text=True,
        check=False,
    )
    errors = [line.split(":")[:2] for line in result.stdout.splitlines() if ": error:" in line]
    assert errors == [["user.py", str(line)] for line in range(6, 12)], result.stdout


def test_the_stub_has_every_installed_module():
    stub = (PACKAGE_PARENT / "framelane/modules.pyi").read_text()
    assert "Resize" in dir(fl.modules)
    assert [name for name in dir(fl.modules) if f"\ndef {name}(" not in stub] == []
    assert "width: " in fl.modules.Resize.__doc__
