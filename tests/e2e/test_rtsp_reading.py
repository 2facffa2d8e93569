"""RTSPClientSrc, and VideoReader with a live address, against a real server."""

import itertools
import socket
import subprocess
import time
from urllib.parse import quote

import pytest
from rtsp_server import (
    GROUP,
    H264,
    HEVC,
    PATIENCE,
    PATIENT,
    PICTURE_BYTES,
    QUICK,
    TO_FILES,
    assert_whole_groups,
    positions_in,
    serving,
    split,
)
from video_files import ffmpeg, ffprobe, make_clip, raw_frames, streams


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtsp") / "clip.mkv"
    return make_clip(path, *H264, "-c:a", "aac", frames=900, sound=True)


@pytest.fixture
def server(rig, clip):
    return rig.server(files={"/door": serving(clip), "/sound": serving(clip, sound=True)})


@pytest.mark.parametrize(
    "source",
    ["RTSPClientSrc rtspURL={}", "RTSPClientSrc rtspURL={} useTCP=false", "VideoReader path={}"],
)
def test_the_pictures_are_the_servers(rig, server, clip, device, source):
    line = f"{source.format(server.url('/sound'))} {PATIENT} ! {TO_FILES}"
    run = rig.run(line, "--frames", 2 * GROUP, "--device", device)
    assert run.end() == 0, run.log
    assert positions_in(clip, run.pictures()) == list(range(2 * GROUP))


@pytest.mark.parametrize(
    ("payload", "encoder"),
    [
        ("vp8", "libvpx"),
        ("vp9", "libvpx-vp9 -speed 8"),
        ("mp4v", "mpeg4"),
        ("jpeg", "mjpeg -huffman default -force_duplicated_matrix 1 -pix_fmt yuvj420p"),
    ],
)
def test_other_codecs(rig, tmp_path, payload, encoder):
    short = make_clip(tmp_path / "short.mkv", "-c:v", *encoder.split(), frames=GROUP)
    server = rig.server(files={"/door": serving(short, payload)})
    source = f"RTSPClientSrc rtspURL={server.url('/door')} reconnect_attempts=0 {PATIENT}"
    run = rig.run(f"{source} ! {TO_FILES}")
    assert run.end() == 0, run.log
    assert run.pictures() == split(raw_frames(short))


def test_a_stream_without_key_frames_is_not_awaited_in_silence(rig, tmp_path):
    clip = make_clip(tmp_path / "clip.mkv", "-c:v", "mpeg4", "-g", 600, size="32x32", frames=1800)
    keyless = tmp_path / "keyless.mkv"
    ffmpeg("-i", clip, "-c", "copy", "-bsf:v", "noise=drop=key", keyless)
    server = rig.server(files={"/door": serving(keyless, "mp4v")})
    run = rig.run(f"RTSPClientSrc rtspURL={server.url('/door')} {PATIENT} ! {TO_FILES}")
    run.wait_for_log("W678")
    assert run.interrupt() == 0
    assert run.files() == []


@pytest.mark.parametrize("method", ["basic", "digest"])
def test_credentials_may_hold_any_character(rig, clip, method):
    password = "p@ss:/?#w%rd !é"
    server = rig.server(files={"/door": serving(clip)}, login=["me@home", password, method])
    escaped = server.url("/door", f"me%40home:{quote(password, safe='')}")
    for given in (
        f"rtspURL={escaped}",
        f"rtspURL='{server.url('/door', f'me@home:{password}')}'",
        f"rtspURL={server.url('/door', 'old:stale')} userName=me@home password='{password}'",
    ):
        run = rig.run(f"RTSPClientSrc {given} {PATIENT} ! {TO_FILES}", "--frames", 1)
        assert run.end() == 0, run.log
        assert positions_in(clip, run.pictures()) == [0]


@pytest.mark.parametrize(
    ("path", "login", "more", "reason"),
    [
        ("/door", "me:wrong", "wait_for_server=true", "refuses this user name and password"),
        ("/door", "", "", "wants a user name and password"),
        ("/gate", "me:right", "", "no stream at this path"),
    ],
)
def test_a_mistake_fails_the_first_connection(rig, clip, path, login, more, reason):
    server = rig.server(files={"/door": serving(clip)}, login=["me", "right", "digest"])
    run = rig.run(f"RTSPClientSrc rtspURL={server.url(path, login)} {more} {PATIENT} ! {TO_FILES}")
    assert run.end() == 2
    assert f"E672: {server.url(path)}: " in run.log and reason in run.log


def test_a_server_that_is_down_is_awaited_only_on_request(rig, server):
    server.kill()
    source = f"RTSPClientSrc rtspURL={server.url('/door')} {QUICK}"
    refused = rig.run(f"{source} ! {TO_FILES}")
    assert refused.end() == 2
    assert "E672" in refused.log and "Connection refused" in refused.log

    waiting = rig.run(f"{source} wait_for_server=true ! {TO_FILES}", "--frames", 1)
    waiting.wait_for_log("W674")
    server.start()
    assert waiting.end() == 0
    assert len(waiting.files()) == 1


def test_it_recovers_from_a_restart_with_another_codec_and_size(rig, server, clip, tmp_path):
    other = make_clip(tmp_path / "other.mkv", *HEVC, size="96x64", frames=300)
    run = rig.run(f"RTSPClientSrc rtspURL={server.url('/door')} {QUICK} {PATIENT} ! {TO_FILES}")
    run.wait_for_more_files(GROUP)
    _, descriptors = run.usage()
    server.kill()
    run.wait_for_log("W674")
    server.start(files={"/door": serving(other, "h265")})
    run.wait_until(lambda: run.files()[-GROUP].stat().st_size != PICTURE_BYTES)
    assert run.usage()[1] <= descriptors + 3  # Each worker may be writing a file.
    run.interrupt()

    before, after = (list(group) for _, group in itertools.groupby(run.pictures(), len))
    assert_whole_groups(positions_in(clip, before))
    assert positions_in(other, after)[:GROUP] == list(range(GROUP))
    assert [int(file.stem) for file in run.files()] == list(range(len(before) + len(after)))
    assert run.counts("RTSPClientSrc") == {"reconnects": 1, "dropped": 0}


def test_attempts_can_be_limited(rig, server):
    source = f"RTSPClientSrc rtspURL={server.url('/door')} reconnect_attempts=2 {QUICK}"
    run = rig.run(f"{source} ! {TO_FILES}")
    run.wait_for_more_files(1)
    server.kill()
    assert run.end() == 2
    assert "E673" in run.log and "after 2 attempts" in run.log


def test_without_attempts_the_streams_end_is_the_runs(rig, tmp_path):
    short = make_clip(tmp_path / "short.mkv", *H264, frames=GROUP)
    server = rig.server(files={"/door": serving(short)})
    source = f"RTSPClientSrc rtspURL={server.url('/door')} reconnect_attempts=0 {PATIENT}"
    run = rig.run(f"{source} ! {TO_FILES}")
    assert run.end() == 0, run.log
    assert run.pictures() == split(raw_frames(short))


@pytest.mark.parametrize("tcp", [True, False])
def test_a_frozen_server_times_out_and_is_taken_up_again(rig, server, clip, tcp):
    source = f"RTSPClientSrc rtspURL={server.url('/door')} useTCP={tcp} timeout=1 {QUICK}"
    run = rig.run(f"{source} wait_for_server=true ! {TO_FILES}")
    run.wait_for_more_files(1)
    server.freeze()
    run.wait_for_log("timed out after 1 s")
    server.thaw()
    run.wait_for_more_files(2 * GROUP)
    run.interrupt()
    assert_whole_groups(positions_in(clip, run.pictures()))
    assert run.counts("RTSPClientSrc")["reconnects"] >= 1


def test_stalled_cameras_hold_up_neither_a_good_one_nor_ctrl_c(rig, server, clip):
    frozen = rig.server()
    frozen.freeze()
    stalled = f"RTSPClientSrc rtspURL={frozen.url('/door')} timeout=1800 ! StatSink"
    good = f"RTSPClientSrc rtspURL={server.url('/door')} {PATIENT} ! {TO_FILES}"
    run = rig.run(" ; ".join([stalled] * 14 + [good]), "--threads", 1)
    run.wait_for_more_files(GROUP)
    run.interrupt()
    assert "error" not in run.log
    assert positions_in(clip, run.pictures())[:GROUP] == list(range(GROUP))


def test_overload_drops_whole_groups_and_counts_them(rig, server, clip):
    source = f"RTSPClientSrc rtspURL={server.url('/door')} buffer_frames=3 timeout={PATIENCE}"
    run = rig.run(f"{source} ! FileWriter path=- format=raw")
    pictures = []
    while "W670" not in run.log:
        pictures.append(run.process.stdout.read(PICTURE_BYTES))
        assert pictures[-1], run.log
        time.sleep(0.2)  # The slow consumer.
    pictures += [run.process.stdout.read(PICTURE_BYTES) for _ in range(4 * GROUP)]
    run.interrupt()

    positions = positions_in(clip, pictures)
    assert_whole_groups(positions)
    missing = positions[-1] + 1 - len(positions)
    assert 0 < missing <= run.counts("RTSPClientSrc")["dropped"]
    assert run.log.count("W670") == 1


def test_memory_is_flat_while_nothing_is_taken(rig, tmp_path):
    """A sender with no pacing pours 150 MB into a pipeline that stands still."""
    noise = ["-vf", "noise=alls=100:allf=t", "-qp", 0, "-preset", "ultrafast", "-g", 5]
    data = make_clip(tmp_path / "noise.ts", *noise, size="320x240").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        source = f"VideoReader path=tcp://127.0.0.1:{listener.getsockname()[1]} buffer_mib=2"
        run = rig.run(f"{source} timeout={PATIENCE} ! FileWriter path=- format=raw")
        with listener.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            sizes = []
            for _ in range(3):
                connection.sendall(data * (50_000_000 // len(data)))
                sizes.append(run.usage()[0])
            run.interrupt()
    assert sizes[2] - sizes[0] < 40_000_000
    assert run.counts("VideoReader")["dropped"] > 500


def packet_times(path, track):
    entries = ["-select_streams", track, "-show_entries", "packet=dts_time"]
    return [float(packet["dts_time"]) for packet in ffprobe(path, *entries)["packets"]]


def recorded_pictures(path):
    """Of a file that may not be there yet."""
    command = ["ffprobe", "-v", "quiet", "-select_streams", "v", "-show_packets", path]
    return subprocess.run(command, capture_output=True, check=False).stdout.count(b"[PACKET]")


def test_a_recording_goes_on_through_a_restart_and_survives_a_kill(rig, server, clip):
    source = f"RTSPClientSrc rtspURL={server.url('/sound')} {QUICK} {PATIENT}"
    run = rig.run(f"{source} ! VideoWriter path=door.mp4 ; @rtspclientsrc ! {TO_FILES}")
    run.wait_for_more_files(GROUP)
    server.kill()
    run.wait_for_log("W674")
    server.start()
    run.wait_for_log("W675")
    wanted = len(run.files()) + 2 * GROUP
    recording = run.folder / "door.mp4"
    run.wait_until(lambda: recorded_pictures(recording) >= wanted)
    run.kill()

    assert [stream["codec_name"] for stream in streams(recording)] == ["h264", "aac"]
    positions = positions_in(clip, split(raw_frames(recording)))
    assert_whole_groups(positions)
    assert positions.count(0) == 2
    video, sound = packet_times(recording, "v"), packet_times(recording, "a")
    assert all(a < b for a, b in itertools.pairwise(video))
    assert abs(video[-1] - sound[-1]) < 0.5
