"""What the encoders make, as ffmpeg and ffprobe see it, on every device."""

import json

import numpy as np
import pytest
from PIL import Image
from video_files import ffprobe, frame_times, make_clip, raw_frames, streams
from written_videos import assert_plays, psnr

SIZE = "192x160"
NOISE = ["-vf", "noise=alls=30:allf=t", "-preset", "ultrafast"]


@pytest.fixture
def run(framelane, tmp_path, device):
    def run_line(line, *options, status=0):
        result = framelane("run", line, "--device", device, *options, cwd=tmp_path, check=False)
        assert result.returncode == status, result.stderr
        return result.stderr

    return run_line


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", size=SIZE, sound=True)


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("noise") / "noise.mp4", *NOISE, size=SIZE, frames=90)


def picture_types(path):
    frames = ffprobe(path, "-select_streams", "v", "-show_entries", "frame=pict_type")["frames"]
    return "".join(frame["pict_type"] for frame in frames)


def video_kilobits_a_second(path):
    packets = ffprobe(path, "-select_streams", "v", "-show_entries", "packet=size")["packets"]
    return sum(int(packet["size"]) for packet in packets) * 8 / 1000 / (len(packets) / 30)


@pytest.mark.parametrize(
    ("name", "writer", "codec"),
    [
        ("out.mp4", "codec=h264", "h264"),
        ("out.mp4", "codec=h265", "hevc"),
        ("out.ts", "codec=hevc", "hevc"),
        ("out.hevc", "", "hevc"),
        ("out.webm", "", "vp9"),
        ("out.mp4", "codec=vp9", "vp9"),
        ("out.mp4", "codec=av1", "av1"),
        ("out.mkv", "encoder=libaom-av1", "av1"),
        ("out.avi", "codec=mjpeg", "mjpeg"),
    ],
)
def test_each_codec_gives_the_pictures_back(run, clip, tmp_path, name, writer, codec):
    out = tmp_path / name
    log = run(f"VideoReader path={clip} ! VideoWriter path={name} {writer}")
    assert log == "" or "W775" in log
    assert_plays(out)
    assert streams(out)[0]["codec_name"] == codec
    assert psnr(raw_frames(out, "-pix_fmt", "yuv420p"), raw_frames(clip)) > 32


def test_one_encoder_lasts_through_a_loop(run, clip, tmp_path):
    run(f"VideoReader path={clip} loop=3 ! VideoWriter path=out.mp4 codec=h264 gop=40")
    out = tmp_path / "out.mp4"
    assert [place for place, kind in enumerate(picture_types(out)) if kind == "I"] == [0, 40, 80]
    assert frame_times(out) == pytest.approx(np.arange(90) / 30, abs=1e-3)
    assert psnr(raw_frames(out), raw_frames(clip) * 3) > 32


def test_av1_encoders_open_while_others_close(run, tmp_path):
    first = make_clip(tmp_path / "first.mp4", size="64x64", frames=2)
    (tmp_path / "in").mkdir()
    for number in range(150):
        (tmp_path / f"in/{number}.mp4").hardlink_to(first)
    run("VideoReader path=in ! VideoWriter path=out/{name}.mp4 codec=av1", "--threads", 16)
    files = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert files == files[:1] * 150
    assert_plays(tmp_path / "out/0.mp4")


def test_filtered_pictures_reach_the_encoder_as_they_are(run, clip, tmp_path):
    start = f"VideoReader path={clip} ! Flip direction=horizontal"
    run(f"{start} ! VideoWriter path=out.mkv encoder=software options=qp=0")
    assert raw_frames(tmp_path / "out.mkv") == raw_frames(clip, "-vf", "hflip")


def test_the_encoder_that_opened_is_named(run, clip, tmp_path, device):
    line = f"VideoReader path={clip} ! Blur size=3 ! VideoWriter path=out.mp4"
    log = run(line, "-v", "--stats", "stats.json")
    steps = json.loads((tmp_path / "stats.json").read_text())["steps"]
    encoder = next(step for step in steps if step["type"] == "VideoEncode")
    assert "I_ENCODER_CHOSEN" in log
    if device == "cuda" and "h264_nvenc encodes" not in log:
        assert "W775" in log
        assert encoder["fell_back"] == 30
    assert len(frame_times(tmp_path / "out.mp4")) == 30
    assert len(streams(tmp_path / "out.mp4")) == 2


@pytest.mark.parametrize("encoder", ["nvenc", "v4l2"])
def test_hardware_that_was_asked_for_works_or_is_an_error(framelane, clip, tmp_path, encoder):
    line = f"VideoReader path={clip} ! VideoWriter path=out.mp4 encoder={encoder}"
    result = framelane("run", line, "-v", cwd=tmp_path, check=False)
    assert "libx264" not in result.stderr
    if result.returncode == 0:
        assert len(frame_times(tmp_path / "out.mp4")) == 30
    else:
        assert result.stderr.count("E770") == 1
        assert not list(tmp_path.iterdir())


def test_an_unknown_option_is_an_error(run, clip):
    line = f"VideoReader path={clip} ! VideoWriter path=out.mp4 options=crff=20"
    assert "no option 'crff'" in run(line, status=2)


def test_quality_and_bitrate_set_the_size(run, noise, tmp_path):
    def rate(setting):
        run(f"VideoReader path={noise} ! VideoWriter path=out.mp4 {setting}")
        return video_kilobits_a_second(tmp_path / "out.mp4")

    assert rate("quality=30") * 2 < rate("quality=90")
    assert rate("bitrate=300") == pytest.approx(300, rel=0.35)
    assert rate("bitrate=1.2M") == pytest.approx(1200, rel=0.35)


def test_key_frames_and_b_frames_are_as_asked(run, clip, tmp_path):
    def types(setting):
        run(f"VideoReader path={clip} ! VideoWriter path=out.mp4 {setting}")
        return picture_types(tmp_path / "out.mp4")

    assert types("gop=10 b_frames=0") == "IPPPPPPPPP" * 3
    assert types("keyframe_seconds=0.5 low_delay=true") == ("I" + "P" * 14) * 2
    assert types("b_frames=2 options=b_strategy=0").startswith("IBBPBBP")


def test_the_aprapipes_encoders_take_their_properties(run, noise, tmp_path):
    out = tmp_path / "out.mp4"

    def encode(module):
        log = run(f"VideoReader path={noise} ! {module} ! VideoWriter path=out.mp4", "-v")
        assert "libx264" not in log or "warning W771" in log
        assert_plays(out)
        return streams(out)[0]

    assert "Baseline" in encode("H264EncoderNVCodec bitRateKbps=400 gopLength=45")["profile"]
    assert picture_types(out) == ("I" + "P" * 44) * 2
    assert video_kilobits_a_second(out) == pytest.approx(400, rel=0.35)
    high = encode("H264EncoderNVCodec profile=HIGH enableBFrames=true")
    assert (high["profile"], high["has_b_frames"] > 0) == ("High", True)
    encode("H264EncoderV4L2 targetKbps=600")
    assert video_kilobits_a_second(out) == pytest.approx(600, rel=0.35)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (33, 20), (161, 121)])
def test_odd_sizes_are_padded_only_where_the_codec_must(run, tmp_path, width, height):
    start = f"TestSignalGenerator width={width} height={height} pattern=CHECKERBOARD maxFrames=3"
    run(f"{start} ! FileWriter path=in.raw")
    assert "W773" in run(f"{start} ! VideoWriter path=out.mp4 options=qp=0")
    run(f"{start} ! VideoWriter path=out.webm")
    odd = streams(tmp_path / "out.webm")[0]
    assert (odd["width"], odd["height"]) == (width, height)
    luma = np.fromfile(tmp_path / "in.raw", np.uint8, width * height).reshape(height, width)
    padded = np.pad(luma, ((0, height % 2), (0, width % 2)), mode="edge")
    assert raw_frames(tmp_path / "out.mp4")[: padded.size] == padded.tobytes()


def test_narrow_hevc_is_written(run, tmp_path):
    source = "TestSignalGenerator width=34 height=22 maxFrames=5"
    run(f"{source} ! VideoWriter path=out.mkv encoder=libx265")
    assert len(frame_times(tmp_path / "out.mkv")) == 5


@pytest.mark.parametrize(
    ("codec", "pixels", "tags"),
    [
        ("h264", "yuv420p", ("bt709", "bt709", "bt709", "tv")),
        ("h264", "yuv420p", ("smpte170m", "smpte170m", "smpte170m", "pc")),
        ("hevc", "yuv420p10le", ("bt2020nc", "bt2020", "arib-std-b67", "tv")),
        ("vp9", "yuv420p10le", ("bt2020nc", "bt2020", "smpte2084", "tv")),
    ],
)
def test_colour_tags_and_depth_are_kept(run, tmp_path, codec, pixels, tags):
    flags = ("-colorspace", "-color_primaries", "-color_trc", "-color_range")
    options = [word for pair in zip(flags, tags, strict=True) for word in pair]
    make_clip(tmp_path / "in.mp4", "-pix_fmt", pixels, *options, size=SIZE, frames=3)
    run(f"VideoReader path=in.mp4 ! Blur size=3 ! VideoWriter path=out.mkv codec={codec}")
    video = streams(tmp_path / "out.mkv")[0]
    names = ("color_space", "color_primaries", "color_transfer", "color_range")
    assert tuple(video[name] for name in names) == tags
    assert video["pix_fmt"].replace("j", "") == pixels


@pytest.mark.parametrize(
    ("step", "shown"),
    [("Blur size=3", "12:5"), ("Resize width=384 height=160", "12:5"), ("Rotate angle=90", "5:12")],
)
def test_wide_pixels_keep_the_picture_in_shape(run, tmp_path, step, shown):
    make_clip(tmp_path / "in.mp4", "-vf", "setsar=2", size=SIZE, frames=2)
    run(f"VideoReader path=in.mp4 ! {step} ! VideoWriter path=out.mp4")
    assert streams(tmp_path / "out.mp4")[0]["display_aspect_ratio"] == shown


@pytest.mark.parametrize("first", ["1.png", "1.jpg"])
def test_mixed_photos_become_a_video_in_their_colours(run, tmp_path, first):
    (tmp_path / "in").mkdir()
    photos = {
        first: Image.new("RGB", (161, 121), (200, 40, 40)),
        "2.jpg": Image.new("RGB", (90, 200), (40, 200, 40)),
        "3.png": Image.new("RGBA", (1400, 800), (40, 40, 200, 255)),
        "10.png": Image.new("L", (161, 121), 90),
    }
    for name, photo in photos.items():
        photo.save(tmp_path / "in" / name)
    (tmp_path / "in/5.jpg").touch()
    assert "5.jpg" in run("FileReader path=in ! VideoWriter path=out.mp4 fps=2", status=2)
    out = tmp_path / "out.mp4"
    assert frame_times(out) == [0, 0.5, 1, 1.5]
    assert float(streams(out)[0]["duration"]) == pytest.approx(2)
    pictures = np.frombuffer(raw_frames(out, "-pix_fmt", "rgb24"), np.uint8).reshape(4, 122, 162, 3)
    for picture, photo in zip(pictures, photos.values(), strict=True):
        colour = photo.convert("RGB").getpixel((0, 0))
        assert picture[60, 80].tolist() == pytest.approx(colour, abs=6)
    assert pictures[1, 60, 5].max() < 10


def test_fps_warns_where_it_has_no_effect(run, clip):
    assert "W776" in run(f"VideoReader path={clip} ! VideoWriter path=out.mp4 fps=10")


def test_a_frame_limit_is_exact(run, clip, tmp_path):
    run(f"VideoReader path={clip} ! VideoWriter path=out.mp4 codec=h264", "--frames", 11)
    assert len(frame_times(tmp_path / "out.mp4")) == 11
