"""VirtualCameraSink on a stand-in loopback device, with ffmpeg as the oracle."""

import errno
import re

import numpy
import pytest
from fake_devices import CAMERA, HEIGHT, WIDTH, Mode, fourcc, noise
from PIL import Image
from video_files import ffmpeg, make_clip, raw_frames

SINK = "VirtualCameraSink id=sink device=/dev/video10"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    return make_clip(path, size=f"{WIDTH}x{HEIGHT}", frames=10, rate=20)


def levels(data):
    return numpy.frombuffer(data, numpy.uint8).astype(int)


def test_the_device_gets_what_ffmpeg_would_give_it_and_no_sooner_than_due(devices, clip):
    devices.add("video10", interrupted=True)
    devices.run(f"VideoReader path={clip} ! {SINK}")
    ours, times = devices.written(), devices.log("write")
    assert int(times[-1]) - int(devices.log("agreed")[0]) >= 9 * 50e6

    devices.add("video10")
    devices.ffmpeg("-i", clip, "-f", "v4l2", "/dev/video10")
    assert devices.written() == ours * 2 and ours == raw_frames(clip)
    assert devices.log("format") == ["YU12 64x48"] * 2


@pytest.mark.parametrize(("letters", "name"), [("YUYV", "yuyv"), ("YU12", "yuv420p")])
def test_rows_get_the_padding_that_the_driver_wants(devices, letters, name):
    frames = noise(letters, 3)
    devices.add_camera(Mode(letters, frames))
    devices.add("video10", row_padding=16)
    devices.run(f"{CAMERA} ! {SINK} format={name}", "--frames", 3)
    padded = Mode(letters, frames, padding=8 if letters == "YUYV" else 16)
    expected = b"".join(padded.memories(frame, filler=b"\0")[0] for frame in frames)
    assert devices.written() == expected


def test_other_colours_become_limited_bt601(devices, tmp_path, device):
    tags = ["-colorspace", "bt709", "-color_range", "pc", "-qp", 0]
    ffmpeg("-f", "lavfi", "-i", "color=0xC04020:size=64x48:duration=0.1", *tags, tmp_path / "c.mp4")
    devices.add("video10")
    devices.run(f"VideoReader path={tmp_path}/c.mp4 ! {SINK}", device=device)
    # swscale changes the matrix only on its way through RGB.
    to_601 = "scale=flags=accurate_rnd+full_chroma_int,format=rgb24,scale=out_color_matrix=bt601"
    expected = raw_frames(tmp_path / "c.mp4", "-vf", to_601, "-pix_fmt", "yuv420p")
    assert numpy.abs(levels(devices.written()) - levels(expected)).max() <= 2


def test_later_sizes_are_fitted_into_the_first_made_even(devices, tmp_path):
    (tmp_path / "in").mkdir()
    Image.new("RGB", (65, 49), "white").save(tmp_path / "in/1.png")
    Image.new("L", (32, 96), "white").save(tmp_path / "in/2.png")
    devices.add("video10")
    result = devices.run(f"FileReader path={tmp_path}/in ! {SINK}")
    first, second = levels(devices.written()).reshape(2, HEIGHT * 3 // 2, WIDTH)
    assert (first[:HEIGHT] == 235).all() and (first[HEIGHT:] == 128).all()
    assert (second[:HEIGHT] == [16] * 24 + [235] * 16 + [16] * 24).all()
    assert result.stderr.count("W687") == 1


def test_a_format_that_a_reader_has_fixed_is_followed(devices, tmp_path):
    Image.new("RGB", (WIDTH, HEIGHT), "red").save(tmp_path / "red.png")
    devices.add("video10", locked={"fourcc": fourcc("YUYV"), "width": 32, "height": 24})
    devices.run(f"FileReader path={tmp_path}/red.png ! {SINK}")
    expected = raw_frames(tmp_path / "red.png", "-vf", "scale=32:24", "-pix_fmt", "yuyv422")
    assert numpy.abs(levels(devices.written()) - levels(expected)).max() <= 1


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (None, "E680.*cannot open /dev/video10.*modprobe v4l2loopback"),
        ({"open_error": errno.EBUSY}, "E682.*/dev/video10 is busy"),
        ({"modes": [], "capabilities": 1}, "E681.*no video output"),
        ({"capacity": 2, "then": errno.ENODEV}, "E684.*/dev/video10 was unplugged"),
        ({"capacity": 2}, "E685.*took no picture for 10 s"),
    ],
)
def test_a_device_that_cannot_be_used_ends_the_run(devices, description, message):
    if description is not None:
        devices.add("video10", **description)
    result = devices.run(f"TestSignalGenerator width=64 height=48 ! {SINK}", check=False)
    assert result.returncode in (1, 2) and re.search(message, result.stderr, re.DOTALL)


def test_an_ordinary_file_is_left_alone(devices, tmp_path):
    (tmp_path / "file").write_text("mine")
    sink = f"VirtualCameraSink device={tmp_path}/file"
    result = devices.run(f"TestSignalGenerator ! {sink}", check=False)
    assert result.returncode != 0 and "E681" in result.stderr
    assert (tmp_path / "file").read_text() == "mine"
