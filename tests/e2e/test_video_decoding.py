"""Decoded video is FFmpeg's, bit for bit, on every device."""

import hashlib
import json
import random

import numpy as np
import pytest
from video_files import ffmpeg, make_clip, raw_frames

X264 = ["-c:v", "libx264"]
X265 = ["-c:v", "libx265", "-x265-params", "log-level=error"]
# NVDEC takes nothing smaller than 144 pixels a side in HEVC.
SIZE = "192x160"


@pytest.fixture
def decode(framelane, tmp_path, device):
    """Runs a reader into a raw file. Gives the bytes, the statistics and the log."""

    def run(path, *, reader="", between="", status=0):
        raw, stats = tmp_path / "o.raw", tmp_path / "stats.json"
        raw.unlink(missing_ok=True)
        line = f'VideoReader path="{path}" {reader} ! {between} FileWriter path="{raw}"'
        result = framelane("run", line, "--device", device, "--stats", stats, check=False)
        assert result.returncode == status, result.stderr
        pixels = raw.read_bytes() if raw.exists() else b""
        return pixels, json.loads(stats.read_text()), result.stderr

    return run


def md5(data):
    return hashlib.md5(data).hexdigest()


def decoder_of(stats):
    return next(step for step in stats["steps"] if step["type"] == "VideoDecode")


def listed_clips(shared):
    """The name, frame count and MD5 of each clip that SOURCE.md has one for."""
    text = (shared / "data/media/SOURCE.md").read_text()
    section = text.partition("## video/")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")]
    return [(row[0].split("/")[1], int(row[3]), row[6]) for row in rows[1:] if len(row[6]) == 32]


@pytest.mark.parametrize("position", range(13))
def test_public_clips_have_their_listed_frames(decode, shared, device, position):
    name, frames, digest = listed_clips(shared)[position]
    pixels, stats, log = decode(shared / "data/media/video" / name, reader="autorotate=false")
    assert (decoder_of(stats)["frames_out"], md5(pixels)) == (frames, digest), name
    if device == "cuda" and "av1" not in name and "odd" not in name:
        assert "W765" not in log
        assert stats["totals"]["raw_uploads"] == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cropped.mp4", ["-s", "200x150"]),
        ("margins.mp4", ["-bsf:v", "h264_metadata=crop_left=6:crop_top=4:crop_right=2"]),
        ("deep.mp4", ["-x264-params", "ref=16:bframes=16:b-adapt=0"]),
        ("interlaced.mp4", ["-flags", "+ildct+ilme"]),
        ("gray.mp4", ["-pix_fmt", "gray"]),
        ("gray.ts", [*X264, "-pix_fmt", "gray"]),
        ("422.mp4", ["-pix_fmt", "yuv422p"]),
        ("444.mp4", ["-pix_fmt", "yuv444p"]),
        ("ten.mp4", ["-pix_fmt", "yuv420p10le"]),
        ("hevc.mkv", X265),
        ("hevc-ten.mkv", [*X265, "-pix_fmt", "yuv420p10le"]),
        ("hevc-444.mkv", [*X265, "-pix_fmt", "yuv444p"]),
        ("vp9-odd.webm", ["-s", "193x161"]),
        ("vp9-ten.webm", ["-pix_fmt", "yuv420p10le"]),
        ("mjpeg-422.avi", ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"]),
    ],
)
def test_each_coding_gives_ffmpegs_pictures(decode, tmp_path, name, options):
    clip = make_clip(tmp_path / name, *options, size=SIZE, frames=40)
    theirs = ffmpeg("-flags", "unaligned", "-i", clip, "-f", "rawvideo", "-")
    assert md5(decode(clip)[0]) == md5(theirs)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_loop_turns_while_the_decoder_holds_pictures(decode, tmp_path, pixels, threads):
    deep = ["-x265-params", "log-level=error:ref=6:bframes=16:b-adapt=0", "-pix_fmt", pixels]
    clip = make_clip(tmp_path / "a.mp4", "-c:v", "libx265", *deep, size=SIZE, frames=40)
    ours, _, _ = decode(clip, reader="loop=3", between=f"VideoDecode threads={threads} !")
    assert md5(ours) == md5(raw_frames(clip) * 3)


def test_one_frame_may_hold_more_pictures_than_nvdec_has_surfaces(framelane, tmp_path, device):
    clip = make_clip(tmp_path / "a.h264", size=SIZE, frames=70)
    reader = "FileReaderModule strFullFileNameWithPattern=a.h264 readLoop=false"
    line = f"{reader} ! VideoDecode ! FileWriter path=o.raw"
    assert framelane("run", line, "--device", device, cwd=tmp_path).stderr == ""
    assert md5((tmp_path / "o.raw").read_bytes()) == md5(raw_frames(clip))


def test_motion_jpeg_differs_only_by_rounding(decode, tmp_path):
    clip = make_clip(tmp_path / "a.avi", "-c:v", "mjpeg", "-pix_fmt", "yuvj420p", size=SIZE)
    ours, theirs = (np.frombuffer(data, np.uint8) for data in (decode(clip)[0], raw_frames(clip)))
    assert np.abs(ours.astype(int) - theirs).max() <= 2


def test_a_layout_that_the_engine_lacks_is_converted(decode, tmp_path):
    clip = make_clip(tmp_path / "a.mkv", "-c:v", "ffv1", "-pix_fmt", "bgr0", frames=3)
    assert decode(clip)[0] == raw_frames(clip, "-pix_fmt", "rgb24")


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
def test_a_rotation_tag_is_applied(decode, tmp_path, degrees, pixels):
    plain = make_clip(tmp_path / "plain.mp4", *X265, "-pix_fmt", pixels, size=SIZE, frames=3)
    clip = tmp_path / "turned.mp4"
    ffmpeg("-i", plain, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", clip)
    assert md5(decode(clip)[0]) == md5(raw_frames(clip, autorotate=True))
    assert (decode(clip)[0] == raw_frames(plain)) == (degrees == 0)


def test_size_and_profile_may_change_in_mid_stream(decode, tmp_path):
    parts = [
        make_clip(tmp_path / "a.ts", *X264, size=SIZE, frames=12),
        make_clip(tmp_path / "b.ts", *X264, size="320x240", frames=12),
        make_clip(tmp_path / "c.ts", *X264, "-pix_fmt", "yuv422p", size=SIZE, frames=12),
        make_clip(tmp_path / "d.ts", *X264, size=SIZE, frames=12),
    ]
    clip = tmp_path / "all.ts"
    clip.write_bytes(b"".join(part.read_bytes() for part in parts))
    assert md5(decode(clip)[0]) == md5(b"".join(map(raw_frames, parts)))


def test_what_nvdec_refuses_is_uploaded_with_one_note(decode, tmp_path, device):
    clip = make_clip(tmp_path / "a.mp4", "-pix_fmt", "yuv422p", size=SIZE)
    _, stats, log = decode(clip)
    assert log.count("W765") == (device == "cuda")
    assert stats["totals"]["raw_uploads"] == (30 if device == "cuda" else 0)


@pytest.mark.parametrize("software_streams", [0, 2])
def test_many_streams_keep_apart(framelane, tmp_path, device, software_streams):
    (tmp_path / "in").mkdir()
    clips = [
        make_clip(tmp_path / f"in/{n}.mp4", size=f"{192 + 16 * n}x160", frames=10 + 7 * n)
        for n in range(6)
    ]
    line = (
        f"VideoReader path=in streams=4 ! VideoDecode software_streams={software_streams} ! "
        "FileWriter path=out/{name}/{index:03}.raw"
    )
    framelane("run", line, "--device", device, cwd=tmp_path)
    for clip in clips:
        frames = sorted((tmp_path / "out" / clip.stem).iterdir())
        assert [frame.stem for frame in frames] == [f"{n:03}" for n in range(len(frames))]
        assert md5(b"".join(frame.read_bytes() for frame in frames)) == md5(raw_frames(clip))


def test_decoders_open_and_close_while_others_run(framelane, tmp_path, device):
    (tmp_path / "in").mkdir()
    clips = [make_clip(tmp_path / f"{n}.mp4", size=SIZE, frames=n).read_bytes() for n in (5, 40)]
    for number in range(60):
        (tmp_path / f"in/{number}.mp4").write_bytes(clips[number % 2])
    line = "VideoReader path=in streams=14 ! Resize width=96 ! Convert format=rgb ! StatSink"
    result = framelane("run", line, "--device", device, "--stats", "-", cwd=tmp_path)
    assert decoder_of(json.loads(result.stdout))["frames_out"] == 30 * 45
    assert "W765" not in result.stderr


@pytest.mark.parametrize("seed", range(4))
def test_damage_is_reported_and_the_next_group_is_whole(framelane, tmp_path, device, seed):
    clip = make_clip(tmp_path / "a.mp4", "-g", "15", size=SIZE, frames=60)
    whole = raw_frames(clip)
    data = bytearray(clip.read_bytes())
    generator = random.Random(seed)
    start = generator.randrange(len(data) // 4, len(data) // 3)
    data[start : start + 600] = generator.randbytes(600)
    clip.write_bytes(data)
    line = "VideoReader path=a.mp4 ! FileWriter path=o.raw"
    result = framelane("run", line, "--device", device, cwd=tmp_path, check=False)
    assert result.returncode in (0, 2)
    assert ("E763" in result.stderr) == (result.returncode == 2)
    if device == "cpu":
        assert "E763" in result.stderr or "W764" in result.stderr
    assert (tmp_path / "o.raw").read_bytes().endswith(whole[len(whole) * 3 // 4 :])


def test_a_video_over_the_pixel_limit_is_refused_once(decode, tmp_path):
    clip = make_clip(tmp_path / "a.mp4", size=SIZE)
    pixels, _, log = decode(clip, between="VideoDecode max_pixels=1000 !", status=2)
    assert pixels == b""
    assert log.count("max_pixels") == 1


@pytest.mark.parametrize("target", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("rest", "decodes"),
    [("VideoWriter path=o.mkv", False), ("Resize width=64 ! StatSink", True), ("StatSink", False)],
)
def test_a_decoder_is_inserted_only_for_pixels(framelane, tmp_path, target, rest, decodes):
    make_clip(tmp_path / "a.mp4", frames=3)
    line = f"VideoReader path=a.mp4 ! {rest}"
    plan = json.loads(framelane("plan", line, "--target", target, "--json", cwd=tmp_path).stdout)
    inserted = [(step["type"], step["device"]) for step in plan["steps"] if step["inserted"]]
    assert inserted == ([("VideoDecode", target)] if decodes else [])
