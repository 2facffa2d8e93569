"""WebCamSource on stand-in drivers, with the bytes that they sent and ffmpeg as the oracles."""

import errno
import io
import json
import os
import random
import re
import signal
import time

import numpy
import pytest
from fake_devices import (
    CAMERA,
    CAPTURE,
    CAPTURE_MPLANE,
    HEIGHT,
    LAYOUTS,
    M2M,
    METADATA,
    PATIENT,
    REQBUFS,
    S_FMT,
    SEPARATE_PLANES,
    STREAMING,
    STREAMON,
    TO_STDOUT,
    WIDTH,
    Mode,
    noise,
)
from PIL import Image
from video_files import ffmpeg, ffprobe, frame_times, make_clip, raw_frames

SIZE = f"{WIDTH}x{HEIGHT}"
GROUP = 4
ENCODERS = {
    "MJPG": "-c:v mjpeg -pix_fmt yuvj422p -huffman default -f mjpeg",
    "H264": f"-c:v libx264 -bf 0 -g {GROUP} -sc_threshold 0 -f h264",
    "HEVC": f"-c:v libx265 -x265-params log-level=none:keyint={GROUP}:bframes=0:open-gop=0 -f hevc",
}


def split(data, count):
    size = len(data) // count
    return [data[at : at + size] for at in range(0, len(data), size)]


def encoded(folder, letters, count=12):
    """A clip's packets, and its pictures as ffmpeg decodes them."""
    path = make_clip(folder / "clip", *ENCODERS[letters].split(), size=SIZE, frames=count)
    stream = io.BytesIO(path.read_bytes())
    sizes = ffprobe(path, "-show_entries", "packet=size")["packets"]
    return [stream.read(int(p["size"])) for p in sizes], split(raw_frames(path), count)


def without_huffman_tables(jpeg):
    start = jpeg.index(b"\xff\xc4")
    return jpeg[:start] + jpeg[start + 2 + int.from_bytes(jpeg[start + 2 : start + 4], "big") :]


def without_parameter_sets(packet):
    return packet[packet.index(b"\0\0\1\x65") :] if packet.startswith(b"\0\0\0\1\x67") else packet


def failure_of(devices, pipeline):
    result = devices.run(f"{pipeline} ! StatSink", "--frames", 100, check=False)
    assert result.returncode in (1, 2), result.stderr
    return result.stderr


def test_ffmpeg_takes_the_stand_in_for_a_camera(devices):
    frames = noise("YUYV", 5)
    devices.add_camera(Mode("YUYV", frames))
    source = ["-f", "v4l2", "-video_size", SIZE, "-i", "/dev/video0"]
    output = ["-frames:v", 5, "-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    assert devices.ffmpeg(*source, *output) == b"".join(frames)


@pytest.mark.parametrize("letters", LAYOUTS)
def test_every_layout_arrives_whatever_the_padding_and_the_api(devices, letters):
    generator = random.Random(letters)
    width, height = 2 * generator.randint(1, 60), 2 * generator.randint(1, 40)
    frames = noise(letters, 12, width, height)
    is_multi_planar = letters in SEPARATE_PLANES or generator.random() < 0.3
    devices.add_camera(
        Mode(letters, frames, width, height, rates=(500,), padding=generator.choice([0, 2, 32])),
        capabilities=STREAMING | (CAPTURE_MPLANE if is_multi_planar else CAPTURE),
        data_offset=64 if is_multi_planar else 0,
        most_buffers=generator.choice([2, 3, 32]),
        interrupted=generator.random() < 0.5,
    )
    camera = f"WebCamSource width={width} height={height} fps=500 {PATIENT}"
    assert devices.capture(camera, 12) == b"".join(frames)
    assert len(devices.log("stop")) == 1


@pytest.mark.parametrize(
    ("letters", "layout", "tags", "colours"),
    [
        ("YUYV", "yuyv422", {}, "in_color_matrix=bt601:in_range=tv"),
        ("YUYV", "yuyv422", {"colorspace": 7}, "in_color_matrix=bt601:in_range=pc"),
        ("NV12", "nv12", {"colorspace": 3}, "in_color_matrix=bt709:in_range=tv"),
        ("NV12", "nv12", {"ycbcr_enc": 2, "quantization": 1}, "in_color_matrix=bt709:in_range=pc"),
    ],
)
def test_colours_follow_the_drivers_tags(devices, tmp_path, device, letters, layout, tags, colours):
    raw = ["-f", "rawvideo", "-pix_fmt", layout]
    bars = ffmpeg("-f", "lavfi", "-i", f"smptebars=size={SIZE}", "-frames:v", 1, *raw, "-")
    (tmp_path / "bars").write_bytes(bars)
    scale = f"scale={colours}:flags=neighbor+accurate_rnd+full_chroma_int"
    source = [*raw, "-s", SIZE, "-i", tmp_path / "bars"]
    expected = ffmpeg(*source, "-vf", scale, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    devices.add_camera(Mode(letters, [bars]), **tags)
    devices.run(f"{CAMERA} ! FileWriter path={tmp_path}/o.png", "--frames", 1, device=device)
    shown = numpy.asarray(Image.open(tmp_path / "o.png"), int).ravel()
    assert numpy.abs(shown - numpy.frombuffer(expected, numpy.uint8)).max() <= 2


@pytest.mark.parametrize("letters", ENCODERS)
def test_compressed_frames_are_decoded(devices, tmp_path, letters):
    packets, pictures = encoded(tmp_path, letters)
    if letters == "MJPG":
        packets = [without_huffman_tables(packet) for packet in packets]  # As USB cameras send it.
    devices.add_camera(Mode(letters, packets))
    assert devices.capture(CAMERA, 12) == b"".join(pictures)


def test_h264_resumes_at_a_key_frame_with_the_headers_that_came_once(devices, tmp_path):
    packets, pictures = encoded(tmp_path, "H264")
    packets[1:] = map(without_parameter_sets, packets[1:])
    devices.add_camera(Mode("H264", packets), mishaps={2: "lose", 12: "stall"})
    assert devices.capture(CAMERA, 10) == b"".join(pictures[:2] + pictures[GROUP:])
    assert devices.step("camera")["counts"]["dropped"] == 2


@pytest.mark.parametrize("letters", ["H264", "YUYV"])
def test_a_recording_has_the_cameras_pictures_and_pace(devices, tmp_path, letters):
    packets, pictures = encoded(tmp_path, "H264")
    if letters == "YUYV":
        packets = split(raw_frames(tmp_path / "clip", "-pix_fmt", "yuyv422"), 12)
    devices.add_camera(Mode(letters, packets, rates=(25,)))
    devices.run(f"{CAMERA} fps=25 ! VideoWriter path={tmp_path}/o.mp4", "--frames", 12)
    recorded, sent = (
        numpy.frombuffer(data, numpy.uint8).astype(int)
        for data in (raw_frames(tmp_path / "o.mp4"), b"".join(pictures))
    )
    assert numpy.abs(recorded - sent).mean() <= (0 if letters == "H264" else 4)
    assert frame_times(tmp_path / "o.mp4") == pytest.approx(numpy.arange(12) / 25, abs=0.001)


@pytest.mark.parametrize(
    ("wanted", "chosen", "rate", "warns"),
    [
        ("width=64 height=48", "YUYV 64x48", 30, False),
        ("width=64 height=48 fps=15", "YUYV 64x48", 15, False),
        ("width=64 height=48 format=nv12", "NV12 64x48", 30, False),
        ("width=128 height=96 fps=5", "YUYV 128x96", 5, False),
        ("width=128 height=96", "MJPG 128x96", 30, False),
        ("width=128 height=96 format=yuyv", "YUYV 128x96", 5, True),
        ("width=70 height=40", "YUYV 64x48", 30, True),
    ],
)
def test_the_nearest_mode_is_chosen(devices, wanted, chosen, rate, warns):
    devices.add_camera(
        Mode("MJPG", [b"\xff\xd8\xff"], 128, 96),
        Mode("ABCD", [b"?"]),
        Mode("NV12", noise("NV12", 1)),
        Mode("YUYV", noise("YUYV", 1), rates=(15, 30)),
        Mode("YUYV", noise("YUYV", 1, 128, 96), 128, 96, rates=(5,)),
    )
    result = devices.run(f"WebCamSource {wanted} ! StatSink", "--frames", 1)
    assert (devices.log("format"), devices.log("start")) == ([chosen], [str(rate)])
    assert ("W683" in result.stderr) == warns


@pytest.mark.parametrize(
    ("choice", "number"), [("", 2), ("cameraId=3", 3), ("path=/dev/video3", 3)]
)
def test_the_default_camera_is_the_first_node_that_captures(devices, choice, number):
    frames = noise("GREY", 4)
    for at, kind in enumerate([M2M, METADATA, CAPTURE, CAPTURE]):
        devices.add_camera(Mode("GREY", [frames[at]]), number=at, capabilities=kind | STREAMING)
    assert devices.capture(f"{CAMERA} {choice}", 1) == frames[number]


def test_an_aprapipes_file_runs(devices, tmp_path):
    frames = noise("YUYV", 3)
    devices.add_camera(Mode("YUYV", frames), mishaps={3: "stall"})
    devices.add("video10")
    camera = {"cameraId": 0, "width": WIDTH, "height": HEIGHT, "fps": 30}
    sink = {"device": "/dev/video10", "format": "yuyv"}
    pipeline = {
        "modules": {
            "camera": {"type": "WebCamSource", "props": camera},
            "sink": {"type": "VirtualCameraSink", "props": sink},
        },
        "connections": [{"from": "camera", "to": "sink"}],
    }
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    devices.run(tmp_path / "p.json", "--frames", 3, "--set", "camera.buffer_seconds=600")
    assert devices.written() == b"".join(frames)


def test_lost_and_damaged_frames_are_left_out_and_counted(devices):
    frames = noise("YUYV", 10)
    mishaps = {2: "lose", 3: "lose", 5: "flag", 7: "short", 10: "stall"}
    devices.add_camera(Mode("YUYV", frames), mishaps=mishaps, first_sequence=2**32 - 3)
    result = devices.run(f"{CAMERA} ! {TO_STDOUT}", "--frames", 6, text=False)
    assert result.stdout == b"".join(f for at, f in enumerate(frames) if at not in mishaps)
    counts = devices.step("camera")["counts"]
    assert (counts["dropped"], counts["damaged"]) == (4, 2)
    assert result.stderr.count(b"W686") == 2


@pytest.mark.parametrize("memory", ["host", "dmabuf"])
def test_overload_drops_frames_and_counts_each(devices, memory):
    total, waiting = 300, 4
    frames = noise("YUYV", total)
    devices.add_camera(Mode("YUYV", frames, rates=(1000,)), mishaps={total: "unplug"})
    camera = f"WebCamSource id=camera width={WIDTH} height={HEIGHT} fps=1000 memory={memory}"
    pipeline = f"{camera} buffer_seconds=600 buffers=32 ! {TO_STDOUT}"
    with devices.running(pipeline, until_taken=total - 1) as process:
        output, errors = process.communicate(timeout=120)
    kept = [frames.index(frame) for frame in split(output, len(output) // len(frames[0]))]
    assert kept == sorted(set(kept)) and len(kept) < total / 2
    assert kept[-waiting:] == list(range(total - waiting, total))
    assert devices.step("camera")["counts"]["dropped"] == total - len(kept)
    assert errors.count(b"W670") == 1


def test_ctrl_c_stops_the_camera_and_keeps_what_came(devices, tmp_path):
    frames = noise("YUYV", 3)
    devices.add_camera(Mode("YUYV", frames), mishaps={3: "stall"})
    pipeline = f"{CAMERA} ! FileWriter path={tmp_path}/o/{{name}}-{{index}}.raw"
    with devices.running(pipeline, until_taken=2) as process:
        deadline = time.monotonic() + 120
        while not (tmp_path / "o/video0-2.raw").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
    assert [(tmp_path / f"o/video0-{at}.raw").read_bytes() for at in range(3)] == frames
    assert len(devices.log("stop")) == 1


@pytest.mark.parametrize(
    ("mishap", "timeout", "message"),
    [("unplug", 120, "E684.*/dev/video0 was unplugged"), ("stall", 1, "E685.*no whole frame")],
)
def test_a_camera_that_fails_keeps_its_earlier_frames(devices, tmp_path, mishap, timeout, message):
    frames = noise("YUYV", 5)
    devices.add_camera(Mode("YUYV", frames, rates=(1000,)), mishaps={5: mishap})
    pipeline = f"{CAMERA} fps=1000 ! FileWriter path={tmp_path}/o.raw"
    result = devices.run(pipeline, "--set", f"camera.timeout={timeout}", check=False)
    assert result.returncode == 2 and re.search(message, result.stderr)
    assert (tmp_path / "o.raw").read_bytes() == b"".join(frames)


@pytest.mark.parametrize(
    ("description", "properties", "message"),
    [
        ({}, "cameraId=1", "E680.*cannot open /dev/video1: No such file"),
        ({"capabilities": METADATA}, "", "E680.*there is no camera"),
        ({"open_error": errno.EACCES}, "", "E680.*Permission denied.*group"),
        ({"capabilities": METADATA}, "cameraId=0", "E681.*metadata"),
        ({"capabilities": CAPTURE}, "cameraId=0", "E681.*cannot stream"),
        ({"open_error": errno.EBUSY}, "", "E682.*/dev/video0 is busy"),
        ({"refusals": {S_FMT: errno.EBUSY}}, "", "E682.*/dev/video0 is busy"),
        ({"refusals": {REQBUFS: errno.EBUSY}}, "", "E682.*/dev/video0 is busy"),
        ({}, "format=h264", "E683.*does not give h264; it offers yuyv, ABCD"),
        ({"refusals": {STREAMON: errno.ENOSPC}}, "", "E684.*USB bus is full"),
        ({"most_buffers": 1}, "", "E684.*two buffers"),
        ({}, "cameraId=0 path=/dev/video0", "E206.*both path and cameraId"),
        ({}, "format=mjpeg memory=dmabuf", "E206.*compressed"),
    ],
)
def test_a_camera_that_cannot_be_used_says_why(devices, description, properties, message):
    devices.add_camera(Mode("YUYV", noise("YUYV", 1)), Mode("ABCD", [b"?"]), **description)
    assert re.search(message, failure_of(devices, f"{CAMERA} {properties}"), re.DOTALL)


def test_an_ordinary_file_or_a_pipe_is_no_camera(devices, tmp_path):
    (tmp_path / "file").write_text("mine")
    os.mkfifo(tmp_path / "pipe")
    for name in ("file", "pipe"):
        assert "E681" in failure_of(devices, f"WebCamSource path={tmp_path}/{name}")
    assert (tmp_path / "file").read_text() == "mine"


def test_a_pipeline_is_valid_before_its_camera_is_plugged_in(devices):
    result = devices.command("validate", "WebCamSource ! VirtualCameraSink device=/dev/video10")
    assert "error" not in result.stderr
