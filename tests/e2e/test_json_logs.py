"""`--log-format json`."""

import json
import os
import pty
import random
import signal
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from PIL import Image
from video_files import make_clip

SHORT = "NullSource count=5 ! StatSink"
PHOTOS = "FileReader path=in ! Resize width=8 ! FileWriter path=out/{index}.png"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Image.new("L", (32, 24), 255).save("in/a.png")


def parse(text):
    assert text.isascii()
    lines = [json.loads(line) for line in text.splitlines()]
    for line in lines:
        assert abs(datetime.fromisoformat(line["time"]) - datetime.now(UTC)) < timedelta(hours=1)
        assert line["level"] in ("info", "warning", "error")
        assert line["message"]
    return lines


@pytest.fixture
def logged(framelane):
    """The exit status and the log."""

    def run(*args, **options):
        zone = os.environ | {"TZ": "XXX-9"}
        result = framelane(*args, "--log-format", "json", check=False, env=zone, **options)
        return result.returncode, parse(result.stderr)

    return run


def test_a_run_names_each_failure_whatever_its_bytes_and_ends_with_a_summary(logged):
    rng = random.Random(5)
    allowed = [byte for byte in range(1, 256) if byte != ord("/")]
    names = [b'a"\\\n\xe2\x80\xa8\xff.png']
    names += [b"x" + bytes(rng.choices(allowed, k=12)) + b".png" for _ in range(20)]
    for name in names:
        Path("in", os.fsdecode(name)).write_bytes(Path("in/a.png").read_bytes()[:50])
    status, (*failures, summary) = logged("run", PHOTOS)
    assert status == 2
    assert {(line["level"], line["code"][0]) for line in failures} == {("error", "E")}
    assert {line["location"] for line in failures} == {
        "in/" + name.decode(errors="replace") for name in names
    }
    expected = {"level": "warning", "code": "I_SUMMARY", "frames_read": 22, "frames_failed": 21}
    assert (expected | {"aborted": False}).items() <= summary.items()


def test_an_error_in_a_file_has_its_place_and_fix(logged, framelane):
    Path("p.json").write_text('{"modules": {\n  "a": {"type": "Resise"}}}')
    (issue,) = json.loads(framelane("validate", "p.json", "--json", check=False).stdout)["issues"]
    status, (line,) = logged("validate", "p.json")
    assert status == 1
    assert (line["file"], line["line"], line["fix"]) == ("p.json", 2, issue["suggestion"])
    assert all(line[key] == issue[key] for key in ("level", "code", "location", "message"))


@pytest.mark.parametrize(
    "command",
    [
        ["run", PHOTOS, "-v"],
        ["run", "Nothing ! StatSink"],
        ["run", SHORT, "--bogus"],
        ["run", SHORT, "--disable", "bogus"],
        ["run", SHORT, "--stats", "in"],
        ["run", SHORT + " colour=1", "--control", "in/a.png"],
        ["plan", PHOTOS, "-v"],
        ["validate", SHORT + " colour=1"],
        ["play", "absent.mp4"],
        ["clean", "in", "out", "-v"],
        ["clean", "in"],
        ["unpaper", "--perf", "--overwrite", "in/a.png", "out.pgm"],
        ["unpaper", "absent.png", "out.pgm"],
        ["describe", "Resise"],
        ["list-modules", "--tag", "bogus"],
        ["bench", "bogus"],
        ["rum"],
        [],
    ],
    ids=lambda command: " ".join(command[:1] + command[2:]),
)
def test_every_command_says_in_json_what_it_says_as_text(framelane, logged, command):
    plain = framelane(*command, check=False)
    status, lines = logged(*command)
    assert status == plain.returncode
    assert lines
    assert all(line.get("captured", False) == (command[:1] == ["bench"]) for line in lines)
    codes = [line["code"] for line in lines if not line.get("code", "I").startswith("I")]
    assert sum(plain.stderr.count(code) for code in set(codes)) == len(codes)
    if status != 0:
        assert lines[0]["message"] in plain.stderr + "\n"


def test_the_variable_sets_the_format_and_the_option_wins(framelane):
    def errors(value, *options):
        environment = os.environ | {"FRAMELANE_LOG_FORMAT": value}
        result = framelane("run", SHORT, *options, env=environment, check=False)
        return result.returncode, result.stderr

    assert [line["level"] for line in parse(errors("JSON")[1])] == ["info"]
    assert parse(errors("xml", "--log-format=json")[1])
    assert errors("json", "--log-format", "text") == errors("") == errors("json", "-q") == (0, "")
    assert errors("xml") == (3, "FRAMELANE_LOG_FORMAT is 'xml'; expected text or json\n")
    assert errors("", "--log-format") == (3, "--log-format is ''; expected text or json\n")
    assert framelane("unpaper", "--log-format", "xml", check=False).returncode == 1


def test_help_and_completion_know_the_options(framelane):
    for verb in ("run", "play", "clean", "plan", "validate", "doctor", "unpaper"):
        text = framelane(verb, "--help").stdout
        assert "--log-format" in text
        assert ("--metrics-port" in text) == (verb in ("run", "play", "clean"))
    assert "json" in framelane("__complete", "framelane run --log-format ").stdout.split()


def test_a_terminal_gets_no_progress_bar(framelane):
    screen, terminal = pty.openpty()
    framelane("run", SHORT, "--log-format", "json", stderr=terminal)
    assert [line["code"] for line in parse(os.read(screen, 1 << 16).decode())] == ["I_SUMMARY"]
    os.close(screen)
    os.close(terminal)


def test_ffmpegs_complaints_are_part_of_the_errors(logged):
    clip = make_clip(Path("clip.mp4"))
    clip.write_bytes(clip.read_bytes()[:2000])
    status, lines = logged("run", "VideoReader path=clip.mp4 ! StatSink")
    assert status != 0
    assert any("moov atom not found" in line["message"] and line["code"] for line in lines)


def test_passwords_stay_hidden(logged):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"rtsp://me:secret@127.0.0.1:{closed.getsockname()[1]}/door"
        source = f"RTSPClientSrc rtspURL={url} reconnect_attempts=1 reconnect_max_delay=0.1"
        for command in (["run", "-v", f"{source} ! StatSink"], ["run", SHORT, f"--{url}"], [url]):
            text = json.dumps(logged(*command)[1])
            assert "/door" in text
            assert "secret" not in text


def test_what_is_written_straight_to_standard_error_is_captured(logged):
    long_line = b"word " * 13_105 + b"rtsp://me:secret-and-more@camera/1"
    text = b'one "\xff\r\n\nrtsp://me:secret@camera/1\n' + long_line + b"\nno line break"
    Image.frombytes("L", (len(text) // 2 + 1, 2), text + b"  ").save("in/a.png")
    status, lines = logged(
        "run", "-q", "FileReader path=in ! FileWriter path=/dev/stderr format=raw"
    )
    assert status == 0
    assert all(line["captured"] for line in lines)
    assert [line["message"].strip() for line in lines] == [
        'one "\ufffd',
        "rtsp://me:***@camera/1",
        "word " * 13_105 + "...",
        "no line break",
    ]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGABRT, -6)])
def test_last_words_survive_a_signal(rig, number, status):
    line = "NullSource count=100000000000 ! StatSink"
    run = rig.run(line, "--log-format", "json", "--threads", 1, "--metrics", "m.prom")
    run.wait_until((run.folder / "m.prom").exists)
    Path(f"/proc/{run.process.pid}/fd/2").write_text("last words")
    run.process.send_signal(number)
    assert run.end() == status
    assert parse(run.log)[-1]["message"] == "last words"


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_closed_standard_stream_does_no_harm(framelane, descriptor):
    framelane("run", PHOTOS, "--log-format", "json", preexec_fn=lambda: os.close(descriptor))
    assert os.listdir("out") == ["0.png"]
