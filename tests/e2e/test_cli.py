"""The program's verbs, exit statuses, signals and terminal output."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

COUNT = "NullSource id=source count=5 ! Identity ! StatSink id=sink"
TINY = "TestSignalGenerator width=8 height=8"
TO_STDOUT = "FileWriter path=- format=raw"
ENCODE = f"{TINY} maxFrames=2 ! Blur id=blur size=3 ! FileWriter path=out/{{index}}.jpg"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def json_of(framelane):
    return lambda *args, **options: json.loads(framelane(*args, **options).stdout)


@contextmanager
def started(program, *args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([program, *args], **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, pattern):
    text = b""
    deadline = time.monotonic() + 30
    while not re.search(pattern, text):
        assert time.monotonic() < deadline and select.select([descriptor], [], [], 30)[0], text
        chunk = os.read(descriptor, 4096)
        assert chunk, text
        text += chunk
    return text


def test_version_and_help(framelane):
    assert re.fullmatch(r"framelane \d+\.\d+\.\d+\n", framelane("--version").stdout)
    assert "list-modules" in framelane("--help").stdout
    assert "list-modules" in framelane("help").stdout
    assert "--stats" in framelane("run", "--help").stdout


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["fly"],
        ["run"],
        ["run", COUNT, "--bogus"],
        ["run", COUNT, "--device", "tpu"],
        ["run", COUNT, "--threads", "-1"],
        ["run", COUNT, "--threads", "1000000"],
        ["run", COUNT, "--frames", "-1"],
        ["run", COUNT, "--disable", "gravity"],
        ["run", COUNT, "--stats", "."],
        ["run", COUNT, "--trace", "/dev/null/trace.json"],
        ["plan", COUNT, "--json", "--dot"],
        ["describe"],
        ["list-modules", "--category", "kitchen"],
    ],
)
def test_usage_errors_exit_3(framelane, args):
    result = framelane(*args, check=False)
    assert (result.returncode, result.stdout) == (3, "")
    assert result.stderr


@pytest.mark.parametrize("verb", ["run", "plan", "validate"])
@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        ("NullSorce ! StatSink", "NullSource"),
        ("FileReader path=missing ! StatSink", "E600"),
        (f"{TINY} ! FileWriter path=a.doc", ".webp"),
        ("missing.json", "missing.json"),
    ],
)
def test_invalid_pipelines_exit_1(framelane, verb, pipeline, expected):
    result = framelane(verb, pipeline, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert expected in result.stderr


@pytest.mark.parametrize(("gap", "place"), [(" ", "column 14: "), ("\n  ", "line 2, column 3: ")])
def test_a_mistake_past_the_first_line_names_its_line(framelane, gap, place):
    assert framelane("validate", f"NullSource !{gap}Nope", check=False).stderr.startswith(place)


def test_too_many_threads_for_the_system_end_the_run(program):
    limited = ["prlimit", f"--as={1 << 30}", f"--stack={8 << 20}", program]
    result = subprocess.run(
        [*limited, "run", COUNT, "--threads", "1024"], capture_output=True, text=True, timeout=100
    )
    assert result.returncode == 2
    assert "E101" in result.stderr
    assert "lower --threads" in result.stderr


@pytest.mark.parametrize("verb", ["run", "validate"])
def test_strict_refuses_unknown_properties(framelane, verb):
    assert "W200" in framelane(verb, COUNT + " colour=red").stderr
    assert framelane(verb, COUNT + " colour=red", "--strict", check=False).returncode == 1


def test_a_good_run_is_silent_and_quiet_hides_warnings(framelane):
    result = framelane("run", COUNT)
    assert result.stdout + result.stderr == ""
    assert framelane("run", "-q", COUNT + " colour=red").stderr == ""


def test_without_a_gpu_only_running_on_one_fails(framelane, json_of):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    result = framelane("run", ENCODE, "--device", "cuda", env=hidden, check=False)
    assert result.returncode == 2 and "E800" in result.stderr
    for target in ("cpu", "cuda"):
        steps = json_of("plan", ENCODE, "--target", target, "--json", env=hidden)["steps"]
        blur = [step for step in steps if "blur" in [step["id"], *step["fused"]]]
        assert [step["device"] for step in blur] == [target]


def test_set_and_frames(framelane):
    def received(*args):
        return int(re.search(r"received (\d+)", framelane("run", "-v", *args).stderr)[1])

    assert received("--set", "source.count=9", COUNT) == 9
    assert received(COUNT, "--set", "source.count=1", "--set", "source.count=2") == 2
    assert received(COUNT, "--set", "source.count=0", "--frames", "7") == 7
    assert received(COUNT, "--frames", "0") == 0


def test_a_line_that_the_shell_has_split(framelane, tmp_path):
    framelane("run", *TINY.split(), "maxFrames=1", "!", "FileWriter", 'path=it\'s "a" b!.raw')
    assert os.listdir(tmp_path) == ['it\'s "a" b!.raw']


def test_disable_by_flag_or_environment(framelane):
    line = f"{TINY} ! Blur size=3 ! Adjust contrast=2 ! StatSink"
    unfused = framelane("plan", line, "--disable", "graphs,fusion").stdout
    assert unfused != framelane("plan", line).stdout
    assert (
        unfused == framelane("plan", line, env=os.environ | {"FRAMELANE_DISABLE": "fusion"}).stdout
    )


def test_verbose_shows_insertions_and_the_final_pipeline(framelane):
    log = framelane("run", ENCODE, "-v").stderr
    assert re.search(r"Auto-inserting.*Final pipeline:.*blur.*2 frames read, 0 failed", log, re.S)


def test_stats_and_trace_are_json(framelane, json_of, tmp_path):
    framelane("run", COUNT, "--stats", "new/stats.json", "--trace", "new/trace.json")
    for stats in (
        json.loads((tmp_path / "new/stats.json").read_text()),
        json_of("run", COUNT, "--stats", "-"),
    ):
        assert [step["frames_in"] for step in stats["steps"] if step["id"] == "sink"] == [5]
    assert json.loads((tmp_path / "new/trace.json").read_text())["traceEvents"]


def test_plan_formats(framelane, json_of):
    plan = json_of("plan", ENCODE, "--json")
    assert any(step["inserted"] for step in plan["steps"])
    for step in plan["steps"]:
        assert step.keys() >= {"id", "type", "device", "inserted", "fused", "reason"}
        assert step["reason"] in framelane("plan", ENCODE).stdout
    assert framelane("plan", ENCODE, "--dot").stdout.startswith("digraph")
    assert json_of("plan", "Nope", "--json", check=False)["issues"][0]["code"] == "E100"


def test_validate_json(json_of, tmp_path):
    modules = {"a": {"type": "NullSource"}, "b": {"type": "StatSink"}}
    pipeline = {"modules": modules, "connections": [{"from": "a", "to": "b"}]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    result = json_of("validate", "p.json", "--json")
    assert result == {"success": True, "modules": 2, "connections": 1, "issues": []}
    result = json_of("validate", "p.json", "--json", "--set", "a.count=-1", check=False)
    assert not result["success"]
    assert [issue["code"] for issue in result["issues"]] == ["E202"]


def test_list_modules_filters(framelane, json_of):
    def names(*args):
        return {module["name"] for module in json_of("list-modules", "--json", *args)["modules"]}

    assert {line.split()[0] for line in framelane("list-modules").stdout.splitlines()} == names()
    assert {"FileReader", "NullSource"} <= names("--category", "Source") <= names() - {"StatSink"}
    generators = ["--tag", "function:generate"]
    pictures = names(*generators, "--tag", "media:image")
    assert pictures == {"TestSignalGenerator", "ThumbnailListGenerator"}
    assert names(*generators, "--exclude-tag", "media:image") == {"NullSource"}
    assert names("--tag", "nothing") == set()


def test_describe(framelane, json_of):
    module = json_of("describe", "TestSignalGenerator", "--json")
    assert (module["category"], module["inputs"]) == ("source", [])
    assert module["outputs"][0]["memTypes"] == ["HOST"]
    properties = {spec["name"]: spec for spec in module["properties"]}
    width = {"type": "int", "mutability": "static", "default": "640", "min": "1", "max": "16384"}
    assert properties["width"].items() >= width.items()
    assert "COLOR_BARS" in properties["pattern"]["enumValues"]
    assert "maxFrames" in framelane("describe", "TestSignalGenerator").stdout
    result = framelane("describe", "FileRaeder", check=False)
    assert result.returncode == 1 and "FileReader" in result.stderr


def test_every_module_and_property_has_help(json_of):
    modules = json_of("describe", "--all", "--json")["modules"]
    assert len(modules) == len(json_of("list-modules", "--json")["modules"]) > 0
    for module in modules:
        assert module["description"] and module["tags"], module["name"]
        assert all(spec["description"] for spec in module["properties"]), module["name"]


def test_output_that_cannot_be_written_is_a_failure(framelane):
    with open("/dev/full", "w") as full:
        assert framelane("list-modules", stdout=full, check=False).returncode == 2
    assert framelane("run", COUNT, "--stats", "/dev/full", check=False).returncode == 2


def test_doctor(framelane):
    report = framelane("doctor").stdout
    assert re.search(r"^Cores: [1-9].*^GPU: \S.*^  io +ok", report, re.M | re.S)


def test_bench_hands_its_arguments_to_the_program_beside_it(program, tmp_path):
    copy = shutil.copy(program, tmp_path)
    libraries = f"{program.parents[1] / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    options = {"env": os.environ | {"LD_LIBRARY_PATH": libraries}, "capture_output": True}
    assert subprocess.run([copy, "bench"], check=False, **options).returncode == 2
    (tmp_path / "framelane-bench").write_text('#!/bin/sh\necho "$@"\nexit 7\n')
    (tmp_path / "framelane-bench").chmod(0o755)
    result = subprocess.run([copy, "bench", "hops", "--help"], check=False, **options)
    assert (result.returncode, result.stdout) == (7, b"hops --help\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_drains(program, tmp_path, number):
    line = f"{TINY} id=g ! {TO_STDOUT} ; @g ! FileWriter path=all.raw"
    with started(program, "run", line) as process:
        first = process.stdout.read(1)
        process.send_signal(number)
        rest, log = process.communicate(timeout=60)
    assert process.returncode == 0 and b"Stopping" in log
    assert len(first + rest) % 96 == 0
    assert (tmp_path / "all.raw").read_bytes() == first + rest


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_second_signal_quits(program, number):
    with started(program, "run", f"TestSignalGenerator ! {TO_STDOUT}") as process:
        process.stdout.read(1)  # The rest stays unread, so the run cannot drain.
        process.send_signal(number)
        read_until(process.stderr.fileno(), rb"Stopping")
        time.sleep(0.1)  # A quicker repeat counts as the same request.
        process.send_signal(number)
        assert process.wait(60) == 128 + number


def test_a_signal_ends_the_wait_for_standard_input(program):
    line = "FileReader path=- ! StatSink"
    with started(program, "run", "-v", line, stdin=subprocess.PIPE) as process:
        read_until(process.stderr.fileno(), rb"Final pipeline")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_a_terminal_gets_a_progress_bar_and_a_summary(program):
    screen, terminal = pty.openpty()
    line = "NullSource count=10000000000 ! StatSink"
    with started(program, "run", line, stderr=terminal) as process:
        read_until(screen, rb"\[[#-]+\] +\d+% +[1-9]\d*/10000000000 +[\d.]+ frames/s +[\d:]+ left")
        process.send_signal(signal.SIGINT)
        text = read_until(screen, rb"stopped early")
        assert process.wait(60) == 0
    assert re.search(rb"(\r\x1b\[K|\n)\d+ frames read, 0 failed", text)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("flag", ["--stats", "--trace"])
@pytest.mark.parametrize("victim", ["in/0.png", "p.json"])
def test_a_report_never_replaces_an_input(framelane, tmp_path, flag, victim):
    framelane("run", f"{TINY} maxFrames=1 ! FileWriter path=in/0.png")
    modules = {"a": {"type": "FileReader", "props": {"path": "in"}}, "b": {"type": "StatSink"}}
    pipeline = {"modules": modules, "connections": [{"from": "a", "to": "b"}]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    before = (tmp_path / victim).read_bytes()
    assert framelane("run", "p.json", flag, victim, check=False).returncode == 3
    assert (tmp_path / victim).read_bytes() == before


def test_a_malformed_override_is_a_usage_error(framelane):
    assert framelane("run", COUNT, "--set", "source", check=False).returncode == 3


@pytest.mark.parametrize(
    "rest",
    [
        "! ImageEncode ! FileWriter path=o.jpg metadata=strip",
        "! FileWriter path=o.bin metadata=strip",
        "max_pixels=10 ! ImageDecode ! StatSink",
    ],
)
def test_codec_settings_that_could_have_no_effect_are_refused(framelane, rest):
    framelane("run", f"{TINY} maxFrames=1 ! FileWriter path=in.png")
    result = framelane("run", f"FileReader path=in.png {rest}", check=False)
    assert result.returncode == 1
    assert "E206" in result.stderr


def test_a_misspelt_key_of_a_module_is_reported(json_of, tmp_path):
    source = {"type": "NullSource", "devcie": "cpu", "comment": "fine"}
    modules = {"a": source, "b": {"type": "StatSink"}}
    pipeline = {"modules": modules, "connections": [{"from": "a", "to": "b"}]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    (issue,) = json_of("validate", "p.json", "--json")["issues"]
    assert issue["code"] == "W200"
    assert "'device'" in issue["suggestion"]
    assert not json_of("validate", "p.json", "--json", "--strict", check=False)["success"]


@pytest.mark.parametrize(("given", "valid"), [(1, True), (1.0, True), ("1", True), (2, False)])
def test_the_format_number_may_be_spelt_as_any_integer(json_of, tmp_path, given, valid):
    modules = {"a": {"type": "NullSource"}, "b": {"type": "StatSink"}}
    pipeline = {"format": given, "modules": modules, "connections": [{"from": "a", "to": "b"}]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    assert json_of("validate", "p.json", "--json", check=False)["success"] == valid
