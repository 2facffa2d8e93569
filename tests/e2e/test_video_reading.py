"""VideoReader and Interleave, with the ffmpeg command as the oracle."""

import functools
import http.server
import json
import os
import random
import re
import signal
import struct
import subprocess
import threading
import time

import pytest
from video_files import ffmpeg, frame_times, make_clip, raw_frames

WIDTH, HEIGHT, FRAMES, RATE = 96, 64, 48, 24
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
H264 = "-c:v libx264 -g 12 -bf 3 -b_strategy 0 -sc_threshold 0"
HEVC = "-c:v libx265 -x265-params log-level=none:keyint=12:bframes=3:b-adapt=0"
CLIPS = {
    "h264.mp4": f"{H264} -movflags +faststart",
    "fragmented.mp4": f"{H264} -movflags +frag_keyframe+empty_moov",
    "open_groups.mp4": f"{H264} -x264-params open-gop=1",
    "hevc.mov": HEVC,
    "h264.mkv": H264,
    "vp9.webm": "-c:v libvpx-vp9 -g 12 -deadline realtime",
    "vp9.ivf": "-c:v libvpx-vp9 -g 12 -deadline realtime",
    "h264.ts": H264,
    "h264.m2ts": H264,
    "mpeg2.mpg": "-c:v mpeg2video -g 12 -bf 2",
    "h264.avi": H264,
    "mpeg4.avi": "-c:v mpeg4 -g 12 -bf 2",
    "mjpeg.avi": "-c:v mjpeg -pix_fmt yuvj420p",
    "raw.h264": H264,
    "raw.hevc": HEVC,
}


def split(data):
    assert len(data) % FRAME_BYTES == 0
    return [data[at : at + FRAME_BYTES] for at in range(0, len(data), FRAME_BYTES)]


@functools.cache
def pictures(path):
    return split(raw_frames(path))


def written_to(folder):
    return [(folder / f"{index}.raw").read_bytes() for index in range(len(os.listdir(folder)))]


def small_clip(path, options=H264, frames=FRAMES, **others):
    size = f"{WIDTH}x{HEIGHT}"
    return make_clip(path, *options.split(), size=size, frames=frames, rate=RATE, **others)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Makes each of CLIPS once."""
    folder = tmp_path_factory.mktemp("clips")
    return functools.cache(lambda name: small_clip(folder / name, CLIPS[name]))


@pytest.fixture
def decode(framelane):
    """Runs a reader into raw frames, and returns the finished process."""

    def run(path, properties="", *flags, **options):
        line = f"VideoReader path='{path}' {properties} ! FileWriter path=- format=raw"
        return framelane("run", line, *flags, text=False, **options)

    return run


@pytest.fixture
def numbers(decode):
    """Which of a file's pictures a reader sends."""

    def run(path, properties="", *flags):
        known = {picture: number for number, picture in enumerate(pictures(path))}
        result = decode(path, properties, *flags)
        assert b"warning" not in result.stderr
        return [known.get(picture) for picture in split(result.stdout)]

    return run


@pytest.mark.parametrize("name", CLIPS)
def test_every_container_gives_every_picture(clip, numbers, name):
    assert numbers(clip(name)) == list(range(FRAMES))


@pytest.mark.parametrize("name", CLIPS)
def test_ranges_strides_loops_and_limits_are_frame_exact(clip, numbers, name):
    chance = random.Random(name)
    for _ in range(4):
        first, last = sorted(chance.sample(range(FRAMES + 4), 2))
        first = min(first, FRAMES - 1)
        every, loop = chance.choice([1, 1, 2, 5, 29]), chance.choice([1, 1, 3])
        limit = chance.choice([None, chance.randint(1, 12)])
        properties = f"start={first / RATE} end={last / RATE} every={every} loop={loop}"
        flags = ["--frames", limit] if limit else []
        expected = (list(range(first, min(last, FRAMES))) * loop)[::every][:limit]
        assert numbers(clip(name), properties, *flags) == expected, (properties, flags)


@pytest.mark.parametrize("loop", ["0", "true"])
def test_a_limit_ends_an_endless_loop_in_display_order(clip, numbers, loop):
    assert numbers(clip("h264.mp4"), f"loop={loop}", "--frames", FRAMES + 2) == [
        *range(FRAMES),
        0,
        1,
    ]


def test_times_may_be_written_as_on_a_clock(clip, numbers):
    assert numbers(clip("h264.ts"), "start=0:01.5 end=0:00:01.6") == [36, 37, 38]


def test_a_lossless_range_widens_to_key_frames(clip, tmp_path, framelane):
    reader = f"VideoReader path={clip('h264.mp4')} start=0.7 end=1.1 lossless=true"
    framelane("run", f"{reader} ! VideoDecode ! FileWriter path={tmp_path}/o.raw")
    assert split((tmp_path / "o.raw").read_bytes()) == pictures(clip("h264.mp4"))[12:36]


def test_an_edit_list_hides_its_pictures(clip, numbers, tmp_path):
    ffmpeg("-ss", 0.7, "-i", clip("h264.mp4"), "-c", "copy", cut := tmp_path / "cut.mp4")
    assert len(pictures(cut)) == FRAMES - 17
    assert numbers(cut) == list(range(FRAMES - 17))
    assert numbers(cut, "end=0.1 loop=2") == [0, 1, 2] * 2


def test_a_range_of_a_variable_rate_goes_by_time(tmp_path, numbers):
    """The gaps grow from picture to picture, and the first is at 7 s."""
    timing = "-vf settb=1/1000,setpts=7000+N*(N+20) -fps_mode passthrough -enc_time_base 1/1000"
    for name in ("a.mkv", "a.ts"):
        path = small_clip(tmp_path / name, f"{H264} {timing}")
        times = frame_times(path)
        expected = [n for n, shown in enumerate(times) if 0.5 <= shown - times[0] < 2]
        assert (times[0] >= 7, expected) == (True, list(range(15, 36)))
        assert numbers(path) == list(range(FRAMES))
        assert numbers(path, "start=0.5 end=2 loop=2") == expected * 2


@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("coded_larger.ts", "100x70", H264),
        ("coded_larger.hevc", "102x70", HEVC),
        ("odd.mkv", "97x65", f"{H264} -pix_fmt yuv444p"),
        ("odd.webm", "97x65", CLIPS["vp9.webm"]),
        ("odd.avi", "97x65", "-c:v mpeg4"),
        ("tiny.webm", "1x1", CLIPS["vp9.webm"]),
    ],
)
def test_sizes_are_as_ffmpeg_shows_them(decode, tmp_path, name, size, options):
    path = make_clip(tmp_path / name, *options.split(), size=size, frames=5)
    assert decode(path).stdout == raw_frames(path)


def test_a_broadcast_joined_between_key_frames_counts_from_its_first_picture(
    clip, numbers, tmp_path
):
    ffmpeg("-i", clip("h264.ts"), "-ss", 0.2, "-c", "copy", "-copyinkf", cut := tmp_path / "a.ts")
    assert numbers(cut, "every=2", "--frames", 3) == [0, 2, 4]


@pytest.mark.parametrize("offset", [0, 500, 95441])
def test_joined_transport_streams_have_one_timeline(tmp_path, numbers, offset):
    """The second starts again, far later, or so that its clock wraps."""
    first = small_clip(tmp_path / "a.ts", f"{H264} -output_ts_offset 3", sound=True)
    second = small_clip(tmp_path / "b.ts", f"{H264} -vf negate -output_ts_offset {offset}")
    (joined := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    found = numbers(joined, "start=1.9 end=3.9 audio=false")
    assert found == list(range(46, 94))


@pytest.mark.parametrize("codec", [H264, HEVC, "-c:v mpeg2video"])
def test_joined_transport_streams_may_differ_in_size(tmp_path, decode, codec):
    sizes = ("96x64", "128x96", "96x64")
    parts = [make_clip(tmp_path / f"{size}.ts", *codec.split(), size=size) for size in sizes]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert decode(joined).stdout == b"".join(map(raw_frames, parts))


@pytest.mark.parametrize("sign_x", [1, -1])
@pytest.mark.parametrize("sign_y", [1, -1])
@pytest.mark.parametrize("transposed", [False, True])
def test_every_turn_and_mirror_is_as_ffmpeg_shows_it(
    clip, decode, tmp_path, device, sign_x, sign_y, transposed
):
    x, y = sign_x << 16, sign_y << 16
    matrix = (0, x, 0, y, 0, 0) if transposed else (x, 0, 0, 0, y, 0)
    data = bytearray(clip("h264.mp4").read_bytes())
    struct.pack_into(">6i", data, data.index(b"tkhd") + 44, *matrix)
    (turned := tmp_path / "turned.mp4").write_bytes(data)
    assert decode(turned, "", "--device", device).stdout == raw_frames(turned, autorotate=True)
    if transposed and sign_x != sign_y:
        assert split(decode(turned, "autorotate=false").stdout) == pictures(clip("h264.mp4"))


def test_cover_art_and_a_small_track_are_not_the_video(clip, decode, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=400x400", "-frames:v", 1, cover := tmp_path / "cover.png")
    small = make_clip(tmp_path / "small.mp4", size="32x32")
    inputs = ["-i", small, "-i", clip("h264.mp4"), "-i", cover, "-map", 0, "-map", 1, "-map", 2]
    marks = ["-disposition:0", "default", "-disposition:1", "default"]
    ffmpeg(*inputs, "-c", "copy", *marks, "-disposition:2", "attached_pic", tmp_path / "all.mp4")
    assert split(decode(tmp_path / "all.mp4").stdout) == pictures(clip("h264.mp4"))


@pytest.mark.parametrize(
    "name", ["h264.mp4", "fragmented.mp4", "h264.mkv", "h264.ts", "h264.m2ts", "h264.avi"]
)
def test_a_truncated_file_gives_its_frames_and_is_named(clip, decode, tmp_path, name):
    data = clip(name).read_bytes()
    (cut := tmp_path / name).write_bytes(data[: len(data) * 4 // 5 | 1])
    result = decode(cut, check=False)
    assert result.returncode == 2
    assert f"E653: {cut}".encode() in result.stderr
    assert b"W654" not in result.stderr
    assert split(result.stdout)[:12] == pictures(clip(name))[:12]
    assert b"E653" in decode("-", input=cut.read_bytes(), check=False).stderr
    assert split(decode(cut, "end=0.25").stdout) == pictures(clip(name))[:6]


def test_a_transport_stream_is_read_past_a_hole(clip, decode, tmp_path):
    data = clip("h264.ts").read_bytes()
    (holed := tmp_path / "holed.ts").write_bytes(data * 2 + bytes(188 * 2000) + data)
    assert split(decode(holed).stdout) == pictures(clip("h264.ts")) * 3


@pytest.mark.parametrize("lost", [1, 2])
def test_a_lost_part_of_a_matroska_file_is_named(decode, tmp_path, lost):
    path = small_clip(tmp_path / "a.mkv", f"{H264} -cluster_time_limit 490")
    whole, data = pictures(path), bytearray(path.read_bytes())
    cluster = [found.start() for found in re.finditer(b"\x1f\x43\xb6\x75", data)][lost]
    data[cluster : cluster + 40] = bytes(40)
    path.write_bytes(data)
    result = decode(path)
    assert f"W654: {path}".encode() in result.stderr
    found = split(result.stdout)
    assert (len(found) < FRAMES, found[:8], found[-8:]) == (True, whole[:8], whole[-8:])


@pytest.mark.parametrize(("reader", "warning"), [("VideoReader", "W654"), ("AudioReader", "W963")])
def test_a_lost_first_cluster_is_named(framelane, tmp_path, reader, warning):
    """FFmpeg passes over that one while it opens the file."""
    path = small_clip(tmp_path / "a.mkv", f"{H264} -cluster_time_limit 490", sound=True)
    data = bytearray(path.read_bytes())
    cluster = data.index(b"\x1f\x43\xb6\x75")
    data[cluster : cluster + 40] = bytes(40)
    path.write_bytes(data)
    assert f"{warning}: {path}" in framelane("run", f"{reader} path={path} ! StatSink").stderr


def test_damaged_files_never_crash_or_hang(clip, decode, tmp_path):
    chance = random.Random(4)
    for name in CLIPS:
        data = bytearray(clip(name).read_bytes())
        for _ in range(20):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (damaged := tmp_path / name).write_bytes(data)
        properties = chance.choice(["", "start=0.6 loop=2", "every=3 end=1.5"])
        assert decode(damaged, properties, check=False).returncode in (0, 2), name


def test_what_is_no_video_is_refused_by_name(clip, decode, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("no pictures here\n" * 500)
    (tmp_path / "noise.mp4").write_bytes(random.Random(1).randbytes(50_000))
    ffmpeg("-f", "lavfi", "-i", "sine=duration=0.2", tmp_path / "sound.mp4")
    ffmpeg("-i", clip("h264.mp4"), "-frames:v", 1, tmp_path / "photo.jpg")
    for name, words in [
        ("empty.mp4", "is empty"),
        ("notes.txt", "no video"),
        ("noise.mp4", "no video"),
        ("sound.mp4", "only sound"),
        ("photo.jpg", "FileReader"),
    ]:
        result = decode(tmp_path / name, check=False)
        assert result.returncode == 2
        assert name.encode() in result.stderr
        assert words.encode() in result.stderr


@pytest.mark.parametrize(
    ("properties", "status", "code"),
    [
        ("start=soon", 1, "E201"),
        ("start=-1", 1, "E201"),
        ("end=1:75", 1, "E201"),
        ("start=2 end=1", 1, "E206"),
        ("every=2 lossless=true", 1, "E206"),
        ("start=1:00 loop=0", 2, "E656"),
    ],
)
def test_bad_ranges(clip, decode, properties, status, code):
    result = decode(clip("h264.mp4"), properties, check=False)
    assert (result.returncode, result.stdout) == (status, b"")
    assert code.encode() in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_reaches_no_other_file(clip, decode, tmp_path, text):
    (tmp_path / "other.ts").write_bytes(clip("h264.ts").read_bytes())
    (tmp_path / "list.mp4").write_text(text)
    result = decode("list.mp4", check=False, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, b"")


@pytest.mark.parametrize(
    "name", ["concat:a b.ts", "take%02d {1}.ts", "pipe:0", "-é [1]*?.TS", "12:30.mp4", "a\nb"]
)
def test_a_name_is_only_text(clip, decode, tmp_path, name):
    (tmp_path / name).write_bytes(clip("h264.ts").read_bytes())
    assert split(decode(name, cwd=tmp_path).stdout) == pictures(clip("h264.ts"))


@pytest.mark.parametrize("name", ["h264.mkv", "h264.ts", "raw.h264", "fragmented.mp4"])
def test_standard_input(clip, decode, name):
    result = decode("-", "start=0.75 every=2", input=clip(name).read_bytes())
    assert split(result.stdout) == pictures(clip(name))[18::2]


def interrupt(program, line, has_started):
    with subprocess.Popen([program, "run", line], stderr=subprocess.PIPE) as process:
        try:
            deadline = time.monotonic() + 60
            while not has_started():
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert b"error" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_a_silent_pipe_holds_up_neither_another_input_nor_a_stop(clip, program, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    line = f"""VideoReader path={pipe} ! Interleave id=all !
                 FileWriter path={tmp_path}/{{index}}.png ;
               VideoReader path={clip("h264.mp4")} ! @all.input_2"""
    interrupt(program, line, (tmp_path / f"{FRAMES - 1}.png").exists)


def test_real_time_waits_and_can_be_stopped(program, tmp_path):
    slow = make_clip(tmp_path / "slow.mkv", "-c:v", "mjpeg", frames=3, rate=0.005)
    output = f"VideoDecode threads=1 ! FileWriter path={tmp_path}/{{index}}.png"
    interrupt(
        program, f"VideoReader path={slow} realtime=true ! {output}", (tmp_path / "0.png").exists
    )
    assert not (tmp_path / "1.png").exists()


def test_a_stalled_branch_holds_the_reader_back_and_loses_nothing(clip, program, tmp_path):
    rounds = 25
    line = f"""VideoReader id=in path={clip("h264.mp4")} loop={rounds} !
                 FileWriter path=- format=raw ;
               @in ! FileWriter path={tmp_path}/{{index}}.raw"""
    with subprocess.Popen(
        [program, "run", line, "--threads", "2"], stdout=subprocess.PIPE
    ) as process:
        try:
            first = os.read(process.stdout.fileno(), 1)
            time.sleep(1)
            assert len(os.listdir(tmp_path)) < FRAMES * rounds / 2
            rest = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert split(first + rest) == written_to(tmp_path) == pictures(clip("h264.mp4")) * rounds


def test_a_failed_branch_ends_an_endless_run(clip, framelane):
    line = f"""VideoReader id=in path={clip("h264.mp4")} loop=true ! StatSink ;
               @in ! FileWriter path=/dev/full format=raw"""
    result = framelane("run", line, check=False)
    assert result.returncode == 2
    assert "E614" in result.stderr


def test_a_branch_sees_neither_its_siblings_writes_nor_their_idleness(clip, framelane, tmp_path):
    """The last branch cannot take the codec, and so sends nothing."""
    line = f"""VideoReader id=in path={clip("hevc.mov")} loop=5 ! Adjust brightness=40 ! StatSink ;
               @in ! FileWriter path={tmp_path}/o.raw ;
               @in ! MotionVectorExtractor ! StatSink"""
    assert "E657" in framelane("run", line, check=False).stderr
    assert split((tmp_path / "o.raw").read_bytes()) == pictures(clip("hevc.mov")) * 5


def test_a_web_address_is_read_as_a_file(clip, decode):
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=clip("h264.mp4").parent
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"http://me:secret@127.0.0.1:{server.server_port}"
        whole = decode(f"{address}/h264.mp4?a=1", "start=1 loop=2", env={})
        missing = decode(f"{address}/missing.mp4", check=False, env={})
        server.shutdown()
    assert split(whole.stdout) == pictures(clip("h264.mp4"))[RATE:] * 2
    assert missing.returncode == 2
    assert b"404" in missing.stderr
    assert b"secret" not in missing.stderr


@pytest.mark.parametrize("streams", [1, 2, 16])
def test_a_folder_is_done_around_a_bad_file(clip, framelane, tmp_path, device, streams):
    (folder := tmp_path / "in/below").mkdir(parents=True)
    good = {"a.mp4": "h264.mp4", "c.webm": "vp9.webm", "unnamed": "h264.mkv"}
    for name, original in good.items():
        (folder / name).write_bytes(clip(original).read_bytes())
    (folder / "b.mp4").write_text("broken")
    (folder / "notes.txt").write_text("passed over")
    reader = f"VideoReader path={folder.parent} recursive=true streams={streams} every=8"
    writer = f"FileWriter path={tmp_path}/{{dir}}/{{name}}/{{index}}.raw"
    result = framelane("run", f"{reader} ! {writer}", "--device", device, check=False)
    assert result.returncode == 2
    assert "b.mp4" in result.stderr
    assert "notes.txt" in result.stderr
    for name, original in good.items():
        assert (
            written_to((tmp_path / "below" / name).with_suffix("")) == pictures(clip(original))[::8]
        )


def test_a_limit_is_shared_by_the_files(clip, framelane, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.mp4").write_bytes(clip("h264.mp4").read_bytes())
    line = f"VideoReader path={tmp_path}/*.mp4 ! FileWriter path={tmp_path}/{{name}}/{{index}}.raw"
    framelane("run", line, "--frames", 20)
    parts = [written_to(tmp_path / name) for name in "abc"]
    assert sum(map(len, parts)) == 20
    assert all(part == pictures(clip("h264.mp4"))[: len(part)] for part in parts)


def test_interleaved_readers_share_one_decoder(clip, framelane, tmp_path, device):
    line = f"""VideoReader path={clip("h264.mp4")} ! Interleave id=all inputs=3 !
                 FileWriter path={tmp_path}/{{name}}/{{index}}.raw ;
               VideoReader path={clip("vp9.webm")} ! @all ;
               VideoReader path={clip("raw.hevc")} ! @all"""
    steps = json.loads(framelane("plan", line, "--json").stdout)["steps"]
    assert [step["type"] for step in steps].count("VideoDecode") == 1
    framelane("run", line, "--device", device)
    for path in map(clip, ["h264.mp4", "vp9.webm", "raw.hevc"]):
        assert written_to(tmp_path / path.stem) == pictures(path)


def test_the_video_is_never_replaced(clip, framelane, tmp_path):
    (path := tmp_path / "a.raw").write_bytes(before := clip("h264.mkv").read_bytes())
    line = f"VideoReader path={path} ! FileWriter path={path}"
    assert framelane("run", line, check=False).returncode != 0
    assert path.read_bytes() == before


def test_the_picture_reader_points_here(clip, framelane, tmp_path):
    for path in (clip("h264.mp4"), clip("h264.mkv"), clip("h264.mp4").parent):
        line = f"FileReader path={path} ! FileWriter path={tmp_path}/{{name}}.png"
        assert "VideoReader" in framelane("run", line, check=False).stderr
