"""RTSPPusher, against GStreamer's server and against FFmpeg as a listener."""

import contextlib
import shutil
import socket
import subprocess
import time

import pytest
from rtsp_server import (
    GROUP,
    H264,
    HEVC,
    PATIENCE,
    PATIENT,
    QUICK,
    TO_FILES,
    assert_whole_groups,
    positions_in,
    serving,
    split,
)
from video_files import ffprobe, frame_times, make_clip, raw_frames, streams

AWAITING = f"wait_for_server=true {QUICK}"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("rtsp") / "clip.mkv", *H264, frames=300)


@pytest.fixture
def server(rig):
    return rig.server(relays={"/door": ["h264"]})


def push(rig, server, clip, settings=PATIENT, login=""):
    sink = f"RTSPPusher url={server.url('/door/in', login)} {settings}"
    return rig.run(f"VideoReader path={clip} loop=1000 ! {sink}")


def watch(rig, server, login=""):
    return rig.run(f"RTSPClientSrc rtspURL={server.url('/door', login)} {AWAITING} ! {TO_FILES}")


def is_listening(port):
    """A connection would use up FFmpeg's only one."""
    with open("/proc/net/tcp") as table:
        return f"0100007F:{port:04X} 00000000:0000 0A" in table.read()


@contextlib.contextmanager
def ffmpeg_listening(*output):
    """Gives the address at which FFmpeg takes one session, and writes it to `output`."""
    if shutil.which("ffmpeg") is None:
        pytest.skip("ffmpeg is missing")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"rtsp://127.0.0.1:{port}/door"
    command = ["ffmpeg", "-v", "error", "-rtsp_flags", "listen", "-i", url, *output]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None
                time.sleep(0.02)
            yield url
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


def recorded(rig, tmp_path, source, settings="", *args, codec="copy"):
    recording = tmp_path / "received.nut"
    with ffmpeg_listening("-c", codec, "-fps_mode", "passthrough", recording) as url:
        run = rig.run(f"{source} ! RTSPPusher url={url} {PATIENT} {settings}", *args)
        assert run.end() == 0, run.log
    assert run.counts("RTSPPusher") == {"dropped": 0, "reconnects": 0}
    return recording


@pytest.mark.parametrize(
    "encoder",
    [H264, HEVC, ["-c:v", "libvpx"], ["-c:v", "libvpx-vp9", "-speed", 8], ["-c:v", "mpeg4"]],
    ids=lambda encoder: encoder[1],
)
def test_packets_arrive_as_they_are(rig, tmp_path, encoder):
    short = make_clip(tmp_path / "short.mkv", *encoder, frames=2 * GROUP)
    recording = recorded(rig, tmp_path, f"VideoReader path={short}", codec="rawvideo")
    assert split(raw_frames(recording)) == split(raw_frames(short))


def test_a_phones_hevc_is_announced_with_one_parameter_set_of_each_kind(rig, shared):
    """MediaMTX refuses a list of them."""
    phone = shared / "data/media/video/sample_with_color_info.mp4"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        url = f"rtsp://127.0.0.1:{listener.getsockname()[1]}/door"
        rig.run(f"VideoReader path={phone} ! RTSPPusher url={url} {PATIENT}")
        with listener.accept()[0] as connection, connection.makefile() as lines:
            connection.settimeout(PATIENCE)
            assert lines.readline().startswith("OPTIONS")
            connection.sendall(b"RTSP/1.0 200 OK\r\nCSeq: 1\r\n\r\n")
            announced = next(line for line in lines if line.startswith("a=fmtp"))
    assert "sprop-pps=" in announced and "," not in announced


def test_a_file_goes_out_in_real_time_with_its_sound_and_title(rig, tmp_path):
    short = make_clip(tmp_path / "short.mp4", *H264, "-bf", 0, frames=45, sound=True)
    start = time.monotonic()
    recording = recorded(rig, tmp_path, f"VideoReader path={short}", "title='Front door'")
    assert time.monotonic() - start > 44 / 30

    video, sound = streams(recording)
    assert (video["codec_name"], sound["codec_name"]) == ("h264", "aac")
    times = frame_times(recording)[1:]  # FFmpeg gives the first picture of a session no time.
    assert [t - times[0] for t in times] == pytest.approx([n / 30 for n in range(44)], abs=0.002)
    heard = ffprobe(recording, "-select_streams", "a", "-show_packets")["packets"]
    assert float(heard[-1]["pts_time"]) == pytest.approx(times[-1], abs=0.1)
    assert ffprobe(recording, "-show_format")["format"]["tags"]["title"] == "Front door"


def test_pixels_are_encoded_at_the_target_rate(rig, tmp_path, device):
    noise = ["-vf", "noise=alls=40:allf=t", *H264]
    short = make_clip(tmp_path / "short.mkv", *noise, size="320x240", frames=60, sound=True)
    source = f"VideoReader path={short} ! Resize width=256"
    recording = recorded(
        rig, tmp_path, source, "encoderTargetKbps=200 audio=false", "--device", device
    )
    [video] = streams(recording)
    assert (video["codec_name"], video["width"], video["has_b_frames"]) == ("h264", 256, 0)
    sizes = [int(packet["size"]) for packet in ffprobe(recording, "-show_packets")["packets"]]
    assert len(sizes) == 60
    assert 100_000 < sum(sizes) * 8 / 2 < 350_000


def test_a_frame_limit_loses_no_frame(rig, tmp_path):
    source = "TestSignalGenerator width=160 height=120"
    assert len(frame_times(recorded(rig, tmp_path, source, "", "--frames", 15))) == 15


def test_files_follow_one_another_in_one_session(rig, tmp_path):
    (tmp_path / "in").mkdir()
    first = make_clip(tmp_path / "in/a.mp4", *H264, frames=GROUP)
    second = make_clip(tmp_path / "in/b.ts", *H264, "-vf", "hflip", "-coder", 0, frames=GROUP)
    source = f"VideoReader path={tmp_path / 'in'} streams=1"
    recording = recorded(rig, tmp_path, source, codec="rawvideo")
    assert split(raw_frames(recording)) == split(raw_frames(first) + raw_frames(second))


@pytest.mark.parametrize(("codec", "encodes"), [("libx264", False), ("mjpeg", True)])
def test_an_encoder_is_inserted_only_where_it_is_needed(framelane, tmp_path, codec, encodes):
    short = make_clip(tmp_path / "short.mkv", "-c:v", codec, "-strict", -1, frames=2)
    line = f"VideoReader path={short} ! RTSPPusher url=rtsp://127.0.0.1/door encoderTargetKbps=500"
    assert ("VideoEncode" in framelane("plan", line).stdout) == encodes


@pytest.mark.parametrize("tcp", [True, False])
def test_both_sides_recover_from_a_restart(rig, clip, tcp):
    server = rig.server(relays={"/door": ["h264"]}, login=["me", "p@ss", "digest"])
    pusher = push(rig, server, clip, f"isTCP={tcp} {QUICK} {PATIENT}", "me:p%40ss")
    viewer = watch(rig, server, "me:p%40ss")
    viewer.wait_for_more_files(GROUP)
    _, descriptors = pusher.usage()
    server.kill()
    pusher.wait_for_log("W674")
    viewer.wait_for_log("W674")
    server.start()
    pusher.wait_for_log("W675")
    viewer.wait_until(lambda: viewer.log.rfind("W675") > viewer.log.rfind("W674"))
    viewer.wait_for_more_files(2 * GROUP)
    assert pusher.usage()[1] <= descriptors + 1
    assert (viewer.interrupt(), pusher.interrupt()) == (0, 0)

    assert_whole_groups(positions_in(clip, viewer.pictures()))
    counts = pusher.counts("RTSPPusher")
    assert counts["reconnects"] == 1 and counts["dropped"] > 0


def test_a_camera_is_relayed(rig, clip):
    server = rig.server(files={"/camera": serving(clip)}, relays={"/door": ["h264"]})
    source = f"RTSPClientSrc rtspURL={server.url('/camera')} {QUICK}"
    rig.run(f"{source} ! RTSPPusher url={server.url('/door/in')} {PATIENT}")
    viewer = watch(rig, server)
    viewer.wait_for_more_files(2 * GROUP)
    assert viewer.interrupt() == 0
    assert_whole_groups(positions_in(clip, viewer.pictures()))


@pytest.mark.parametrize(
    ("path", "login", "reason"),
    [
        ("/door/in", "me:hunter", "refuses this user name and password"),
        ("/door/in", "", "wants a user name and password"),
        ("/gate", "me:gatherer", "no stream at this path"),
    ],
)
def test_a_mistake_fails_the_first_connection(rig, clip, path, login, reason):
    server = rig.server(relays={"/door": ["h264"]}, login=["me", "gatherer", "basic"])
    sink = f"RTSPPusher url={server.url(path, login)} {PATIENT}"
    run = rig.run(f"VideoReader path={clip} loop=1000 ! {sink}", "-v")
    assert run.end() == 2
    assert "E672" in run.log and server.url(path) in run.log and reason in run.log
    said = run.log + (run.folder / "stats.json").read_text()
    assert "hunter" not in said and "gatherer" not in said


def test_a_server_that_is_down_is_awaited_only_on_request(rig, server, clip, tmp_path):
    server.kill()
    refused = push(rig, server, clip)
    assert refused.end() == 2
    assert "E672" in refused.log and "Connection refused" in refused.log

    short = make_clip(tmp_path / "short.mkv", *H264, frames=GROUP)
    in_vain = rig.run(f"VideoReader path={short} ! RTSPPusher url={server.url('/in')} {AWAITING}")
    assert in_vain.end() == 2
    assert "E672" in in_vain.log

    waiting = push(rig, server, clip, AWAITING)
    waiting.wait_for_log("W674")
    server.start()
    waiting.wait_for_log("W675")
    assert waiting.interrupt() == 0


def test_attempts_can_be_limited(rig, server, clip):
    server.kill()
    run = push(rig, server, clip, f"{AWAITING} reconnect_attempts=2")
    assert run.end() == 2
    assert "E673" in run.log and "after 2 attempts" in run.log


@pytest.fixture(scope="module")
def heavy_clip(tmp_path_factory):
    """About 8 MB a second, which soon fills the sockets' buffers."""
    noise = ["-vf", "noise=alls=100:allf=t", "-qp", 0, "-preset", "ultrafast", "-g", GROUP]
    path = tmp_path_factory.mktemp("rtsp") / "heavy.mkv"
    return make_clip(path, *noise, size="320x240", frames=2 * GROUP, rate=60)


def test_a_frozen_server_times_out_and_is_taken_up_again(rig, server, heavy_clip):
    server.kill()
    run = push(rig, server, heavy_clip, f"{AWAITING} timeout=1")
    run.wait_for_log("W674")
    server.start()
    run.wait_for_log("W675")
    server.freeze()
    run.wait_for_log("timed out after 1 s")
    server.thaw()
    run.wait_until(lambda: run.log.rfind("W675") > run.log.rfind("W674"))
    assert run.interrupt() == 0
    assert run.counts("RTSPPusher")["reconnects"] >= 1


@pytest.mark.parametrize("connected", [False, True])
def test_a_frozen_server_holds_up_neither_a_branch_nor_ctrl_c(rig, server, heavy_clip, connected):
    server.kill() if connected else server.freeze()
    sink = f"RTSPPusher url={server.url('/door/in')} {AWAITING} timeout=1800 buffer_seconds=0.5"
    branch = f"@file ! Resize width=16 ! {TO_FILES}"
    run = rig.run(f"VideoReader id=file path={heavy_clip} loop=100000 ! {sink} ; {branch}")
    if connected:
        run.wait_for_log("W674")
        server.start()
        run.wait_for_log("W675")
        server.freeze()
    run.wait_for_log("W670")
    run.wait_for_more_files(4 * GROUP)
    assert run.interrupt() == 0
    assert run.counts("RTSPPusher")["dropped"] > 0


def test_a_live_codec_that_cannot_be_sent_is_refused(rig, tmp_path):
    jpeg = ["-c:v", "mjpeg", "-huffman", "default", "-pix_fmt", "yuvj420p"]
    server = rig.server(files={"/camera": serving(make_clip(tmp_path / "j.mkv", *jpeg), "jpeg")})
    source = f"RTSPClientSrc rtspURL={server.url('/camera')} {PATIENT}"
    run = rig.run(f"{source} ! RTSPPusher url={server.url('/door/in')}")
    assert run.end() == 2
    assert "E677" in run.log and "VideoEncode" in run.log


def test_several_streams_at_once_are_refused(rig, server, clip):
    sink = f"RTSPPusher url={server.url('/door/in')}"
    source = f"VideoReader path={clip}"
    run = rig.run(f"{source} ! Interleave id=all ! {sink} ; {source} ! @all")
    assert run.end() == 2
    assert "E676" in run.log
