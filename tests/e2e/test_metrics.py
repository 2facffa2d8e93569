"""`--metrics` and `--metrics-port`."""

import contextlib
import json
import os
import random
import re
import shutil
import socket
import threading
from pathlib import Path

import pytest
from metrics_pages import Page, request, scrape
from PIL import Image
from rtsp_server import PATIENCE
from video_files import make_clip

SHORT = "NullSource count=5 ! StatSink"
ENDLESS = "TestSignalGenerator id=source width=16 height=16 maxFrames=1000000000 ! StatSink"
PHOTOS = "FileReader id=read path=in ! Resize width=8 ! FileWriter id=write path=out/{name}.png"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in "abc":
        Image.new("RGB", (32, 24)).save(f"in/{name}.png")


def serve(rig, *args):
    """A run, and its port."""
    run = rig.run(*args, "--metrics-port", 0)
    run.wait_for_log("/metrics\n")
    return run, int(re.search(r"http://127\.0\.0\.1:(\d+)/metrics", run.log)[1])


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)


def test_the_file_agrees_with_the_statistics_and_the_files_written(framelane, device):
    Path("in/broken.png").write_bytes(Path("in/a.png").read_bytes()[:50])
    options = ["--metrics", "new/m.prom", "--stats", "-", "--device", device]
    result = framelane("run", PHOTOS, *options, check=False)
    assert result.returncode == 2
    assert os.listdir("new") == ["m.prom"]
    page = Page(Path("new/m.prom").read_text())
    totals = ["frames_read_total", "frames_done_total", "frames_expected", "frames_failed_total"]
    assert [page.value(name) for name in [*totals, "running", "aborted"]] == [4, 4, 4, 1, 0, 0]
    assert page.value("end_to_end_latency_seconds_count", step="write") == len(os.listdir("out"))
    assert page.value("build_info", version=framelane("--version").stdout.split()[1]) == 1
    assert page.value("resident_memory_bytes") > 1e6

    stats = json.loads(result.stdout)
    for step in stats["steps"]:
        assert page.value("step_info", step=step["id"], type=step["type"], device=step["device"])
        expected = {
            "frames_in_total": step["frames_in"],
            "frames_out_total": step["frames_out"],
            "frames_failed_total": step["failed"],
            "busy_seconds_total": step["seconds"],
            "queue_peak_frames": step["queue"]["peak_frames"],
            "queue_capacity_frames": step["queue"]["capacity"],
            "latency_seconds_count": step["latency"]["frames"],
        }
        assert {name: page.value(f"step_{name}", step=step["id"]) for name in expected} == expected
    reserved = stats["memory"]["host"]["reserved_bytes"]
    assert page.value("pool_reserved_bytes", pool="host") == reserved
    # One frame passes each step in turn, so it takes at least the sum of their times.
    later_steps = sum(step["latency"]["mean_seconds"] for step in stats["steps"][-2:])
    assert later_steps <= stats["steps"][-1]["end_to_end"]["mean_seconds"] <= stats["seconds"]


def test_the_manual_lists_every_metric(framelane):
    page = Page(framelane("run", "NullSource count=1 ! StatSink", "--metrics", "-").stdout)
    given = {name + "_total" * (one.type == "counter") for name, one in page.families.items()}
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    listed = set(re.findall(r"^\| `(framelane_\w+)`", manual, re.MULTILINE))
    assert listed == given | {"framelane_copied_bytes_total"}


def test_names_and_labels_stay_text(framelane):
    rng = random.Random(9)
    pieces = ['"', "\\", "\n", "\\n", "{", "}", ",", "=", "#", " ", "\t", "é", "😀", '"} 1\nx']
    labels = {f"l{n}": "".join(rng.choices(pieces, k=rng.randint(1, 8))) for n in range(30)}
    name = 'door "1"\\\n'
    modules = {'a"\\b': {"type": "NullSource", "props": {"count": 2}}, "c": {"type": "StatSink"}}
    connections = [{"from": 'a"\\b', "to": "c"}]
    Path("p.json").write_text(
        json.dumps({"pipeline": {"name": name}, "modules": modules, "connections": connections})
    )
    given = labels | {"bytes": "caf\udce9", "url": "rtsp://me:secret@camera/1"}
    options = [f"--metrics-label={key}={value}" for key, value in given.items()]
    page = Page(framelane("run", "p.json", "--metrics", "-", *options).stdout)
    expected = labels | {"bytes": "caf\ufffd", "url": "rtsp://me:***@camera/1", "pipeline": name}
    assert all(expected.items() <= sample.labels.items() for sample in page.samples)
    assert page.value("step_frames_out_total", step='a"\\b') == 2


def test_each_shard_has_its_own_file_and_label(framelane):
    read = 0
    for shard in "01":
        framelane("run", PHOTOS, "--shard", f"{shard}/2", "--metrics", "{shard}.prom")
        read += Page(Path(f"{shard}.prom").read_text()).value("frames_read_total", shard=shard)
    assert read == 3


def test_clean_has_metrics(framelane):
    result = framelane("clean", "in", "out", "--metrics", "-")
    assert Page(result.stdout).value("frames_read_total", pipeline="clean") == 3


def test_latency_follows_video_through_codecs_that_reorder(framelane):
    make_clip("clip.mp4")
    line = "VideoReader path=clip.mp4 ! Resize width=80 ! VideoWriter path=out.mp4"
    stats = json.loads(framelane("run", line, "--stats", "-").stdout)
    assert {step["latency"]["frames"] for step in stats["steps"]} == {30}
    later_steps = sum(step["latency"]["mean_seconds"] for step in stats["steps"][1:])
    assert later_steps <= stats["steps"][-1]["end_to_end"]["mean_seconds"] <= stats["seconds"]


def test_the_file_is_always_whole_and_outlives_the_loss_of_its_folder(rig):
    file = Path("m/run.prom").absolute()
    run = rig.run(ENDLESS, "--metrics", file, "--metrics-interval", 0.01, "--threads", 1)
    run.wait_until(file.exists)
    seen = set()
    run.wait_until(
        lambda: seen.add(Page(file.read_text()).value("frames_read_total")) or len(seen) > 5
    )
    assert Page(file.read_text()).value("running") == 1
    file.parent.rename("gone")
    run.wait_for_log("W935")
    file.parent.mkdir()
    run.wait_until(file.exists)
    assert run.interrupt() == 0
    assert run.log.count("W935") == 1
    final = json.loads((run.folder / "stats.json").read_text())["frames_read"]
    assert Page(file.read_text()).value("frames_read_total") == final


def test_a_last_write_that_fails_is_an_error(rig):
    file = Path("m/run.prom").absolute()
    run = rig.run(ENDLESS, "--metrics", file, "--metrics-interval", 1000, "--threads", 1)
    run.wait_until(file.exists)
    shutil.rmtree(file.parent)
    assert run.interrupt() == 2
    assert "E935" in run.log


def test_a_link_is_followed_and_kept(framelane):
    Path("real.prom").write_text("old")
    Path("link.prom").symlink_to("real.prom")
    framelane("run", SHORT, "--metrics", "link.prom")
    assert Path("link.prom").is_symlink()
    assert Page(Path("real.prom").read_text()).value("frames_read_total") == 5


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--metrics in/a.png", "is an input"),
        ("--metrics in", "Is a directory"),
        ("--metrics fifo", "E935"),
        ("--metrics in/a.png/m.prom", "cannot write"),
        ("--metrics m --metrics-interval 0", "E937"),
        ("--metrics m --metrics-interval nan", "E937"),
        ("--metrics-interval 1", "requires --metrics"),
        ("--metrics-port 65536", "E937"),
        ("--metrics-port -1", "E937"),
        ("--metrics-label a=b", "needs --metrics"),
        ("--metrics m --metrics-label shard", "NAME=VALUE"),
        ("--metrics m --metrics-label 1a=b", "E937"),
        ("--metrics m --metrics-label step=b", "E937"),
    ],
)
def test_bad_options_are_refused_before_any_work(framelane, options, complaint):
    os.mkfifo("fifo")
    before = Path("in/a.png").read_bytes()
    result = framelane("run", PHOTOS, *options.split(), check=False)
    assert (result.returncode, sorted(os.listdir())) == (3, ["fifo", "in"])
    assert complaint in result.stderr
    assert Path("in/a.png").read_bytes() == before


def test_a_busy_port_is_refused_before_any_work(framelane):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = framelane("run", PHOTOS, "--metrics-port", port, "--metrics", "m", check=False)
    assert (result.returncode, os.listdir()) == (3, ["in"])
    assert f"E936: cannot serve metrics on 127.0.0.1:{port}" in result.stderr


def listening_addresses(run):
    own = Path("/proc") / str(run.process.pid)
    sockets = set()
    for link in (own / "fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(os.readlink(link))
    tables = [table for table in (own / "net/tcp", own / "net/tcp6") if table.exists()]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def test_the_port_is_off_by_default_and_on_loopback_only(rig, framelane):
    plain = rig.run(ENDLESS, "--metrics", "m.prom", "--threads", 1)
    plain.wait_until((plain.folder / "m.prom").exists)
    assert listening_addresses(plain) == []
    plain.kill()
    run, port = serve(rig, ENDLESS, "--threads", 1)
    assert listening_addresses(run) == [f"0100007F:{port:04X}"]
    scrape(port)
    assert run.interrupt() == 0
    framelane("run", SHORT, "--metrics-port", port)  # It is free again at once.


def test_the_server_speaks_http(rig):
    _, port = serve(rig, ENDLESS, "--threads", 1)
    assert request(port, "/metrics?x=1")[0].status == 200
    assert request(port, "/")[0].status == 404
    assert request(port, method="POST")[0].status == 405
    for text, answer in [
        (b"HEAD /metrics HTTP/1.1\r\n\r\n", rb"HTTP/1.1 200 .*Content-Length: \d{4}.*\r\n\r\n"),
        (b"GET /metrics HTTP/1.0\n\n", rb"HTTP/1.1 200 .*\r\n\r\n# HELP .*"),
        (b"\x16\x03\x01\xff\r\n\r\n", rb"HTTP/1.1 400 .*"),
        (b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 20_000, rb"HTTP/1.1 431 .*"),
    ]:
        with connect(port) as client, client.makefile("rb") as reply:
            client.sendall(text[:7])
            scrape(port)
            client.sendall(text[7:])
            assert re.fullmatch(answer, reply.read(), re.DOTALL)


def test_bad_clients_stall_neither_the_run_nor_a_scrape(rig):
    # The label makes a page that is too large for the sockets' buffers.
    run, port = serve(rig, ENDLESS, "--threads", 1, "--metrics-label", "long=" + "x" * 60_000)
    rng = random.Random(3)

    def frames_read():
        body = request(port)[1]
        return int(re.search(r"^framelane_frames_read_total\S+ (\d+)$", body, re.MULTILINE)[1])

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(port)) for _ in range(100)]
        clients[-1].sendall(b"GET /metrics HTTP/1.1\r\n\r\n")  # It never reads the answer.
        clients[-2].sendall(b"GET /met")
        clients[-3].sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
        clients[-3].close()
        for client in clients[-20:-3]:
            with contextlib.suppress(ConnectionError):
                client.sendall(rng.randbytes(rng.choice([10, 5000, 200_000])))
        first = frames_read()
        run.wait_until(lambda: frames_read() > first)
        assert clients[0].recv(1) == b"", "the oldest should have made room"
        assert run.interrupt() == 0


def test_an_overloaded_live_source_shows_its_drops_and_its_queue(rig):
    clip = make_clip(Path("clip.ts"), "-g", 5, "-preset", "ultrafast", frames=100).read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as camera:
        camera.settimeout(PATIENCE)
        source = f"VideoReader id=door path=tcp://127.0.0.1:{camera.getsockname()[1]}"
        sink = "FileWriter path=- format=raw"
        run, port = serve(rig, f"{source} buffer_frames=3 timeout={PATIENCE} ! {sink}")
        with camera.accept()[0] as connection:

            def page_after_a_burst():
                connection.sendall(clip)
                return scrape(port)

            # Nobody reads the output yet, so the queues fill.
            run.wait_until(
                lambda: any(one.value for one in page_after_a_burst().find("step_queue_bytes"))
            )
            reader = threading.Thread(target=run.process.stdout.read, daemon=True)
            reader.start()
            run.wait_until(lambda: page_after_a_burst().value("frames_dropped_total"))
            page = scrape(port)
            run.process.kill()
            reader.join()
    assert page.value("running") == 1
    assert page.value("step_frames_dropped_total", step="door") > 0
    assert page.value("step_events_total", step="door", event="reconnects") == 0
    assert page.find("frames_expected") == []
