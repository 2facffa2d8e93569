"""VideoWriter's copies, files and failures, as ffmpeg and ffprobe see them."""

import fcntl
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from video_files import ffmpeg, ffprobe, frame_times, make_clip, raw_frames, streams
from written_videos import assert_plays, beep_time, flash_time, make_flash_and_beep, packet_hashes

# x264 finds no use for B-frames in the test picture unless it is made to.
B_FRAMES = "options=b_strategy=0"
TAGS = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"]


@pytest.fixture
def write(framelane, tmp_path):
    """Runs a reader into a writer, in tmp_path."""

    def run(source, path, *, reader="", between="", writer="", status=0, **options):
        line = (
            f'VideoReader path="{source}" {reader} ! {between} VideoWriter path="{path}" {writer}'
        )
        result = framelane("run", line, "--device", "cpu", cwd=tmp_path, check=False, **options)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Three seconds with sound, B-frames and a key frame each half second."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return make_clip(
        path, "-g", 15, "-sc_threshold", 0, "-b_strategy", 0, *TAGS, frames=90, sound=True
    )


@pytest.fixture
def start(program, tmp_path):
    """Starts a run, which does not outlive the test."""
    processes = []

    def run(line):
        command = [program, "run", line, "--device", "cpu"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def from_zero(times):
    return [t - times[0] for t in times]


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "ts", "avi", "h264"])
def test_a_copy_has_the_same_pictures_sound_and_tags(write, clip, tmp_path, extension):
    out = tmp_path / f"out.{extension}"
    assert "warning" not in write(clip, out).stderr
    assert_plays(out)
    assert raw_frames(out) == raw_frames(clip)
    for tag in ("color_space", "color_primaries", "color_transfer"):
        assert streams(out)[0][tag] == streams(clip)[0][tag]
    if extension in ("mp4", "mov", "mkv"):
        assert packet_hashes(out, "v") == packet_hashes(clip, "v")
        assert packet_hashes(out, "a") == packet_hashes(clip, "a")
    if extension not in ("avi", "h264"):
        assert from_zero(frame_times(out)) == pytest.approx(frame_times(clip), abs=1e-3)
    assert len(streams(out)) == (1 if extension == "h264" else 2)


def test_public_clips_are_copied_whole(write, shared, tmp_path):
    clips = [c for c in (shared / "data/media/video").iterdir() if "long" not in c.name]
    assert clips
    for source in clips:
        out = tmp_path / f"{source.stem}.mp4"
        write(source, out)
        if source.suffix == ".ts":
            assert raw_frames(out) == raw_frames(source)
        else:
            assert packet_hashes(out, "v") == packet_hashes(source, "v"), source.name
        assert [s["codec_type"] for s in streams(out)].count("audio") == [
            s["codec_type"] for s in streams(source)
        ].count("audio")


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_kept_by_a_copy_and_applied_by_an_encoder(write, clip, tmp_path, degrees):
    turned = tmp_path / "turned.mp4"
    ffmpeg("-i", clip, "-t", 0.2, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", turned)
    write(turned, "copy.mp4")
    assert raw_frames(tmp_path / "copy.mp4", autorotate=True) == raw_frames(turned, autorotate=True)
    for autorotate in ("true", "false"):
        write(turned, "new.mp4", reader=f"autorotate={autorotate}", writer="options=qp=0")
        new = raw_frames(tmp_path / "new.mp4", autorotate=True)
        assert new == raw_frames(turned, autorotate=True)


@pytest.mark.parametrize(
    ("source", "out", "between"),
    [
        ("in.mp4", "out.mp4", ""),
        ("in.mp4", "out.mp4", "Blur size=3 !"),
        ("in.mp4", "out.ts", "Blur size=3 !"),
        ("in.mp4", "out.webm", ""),
        ("in.ts", "out.mp4", ""),
        ("in.ts", "out.mkv", "Blur size=3 !"),
        ("in.webm", "out.mp4", "Blur size=3 !"),
    ],
)
def test_sound_stays_in_step(write, tmp_path, source, out, between):
    source, out = make_flash_and_beep(tmp_path / source), tmp_path / out
    write(source, out, between=between)
    assert_plays(out)
    lead = beep_time(source) - flash_time(source)
    assert beep_time(out) - flash_time(out) == pytest.approx(lead, abs=0.008)


def test_sound_stays_within_a_picture_in_an_encoded_avi(write, tmp_path):
    source, out = make_flash_and_beep(tmp_path / "in.mp4"), tmp_path / "out.avi"
    write(source, out, writer="codec=h264")
    assert streams(out)[0]["has_b_frames"] == 0
    assert beep_time(out) - flash_time(out) == pytest.approx(0, abs=1 / 30)


@pytest.mark.parametrize("reader", ["start=0.55", "start=0.55 lossless=true", "every=3"])
def test_sound_stays_in_step_in_a_part(write, tmp_path, reader):
    source, out = make_flash_and_beep(tmp_path / "in.mp4"), tmp_path / "out.mp4"
    write(source, out, reader=reader)
    assert beep_time(out) - flash_time(out) == pytest.approx(0, abs=0.008)


def test_sound_that_starts_late_keeps_its_time(write, clip, tmp_path):
    late, out = tmp_path / "late.mkv", tmp_path / "out.mp4"
    sound = ["-itsoffset", 1.5, "-f", "lavfi", "-i", "sine=duration=1"]
    ffmpeg("-i", clip, *sound, "-map", "0:v", "-map", "1:a", "-c:v", "copy", "-c:a", "aac", late)
    write(late, out)
    assert beep_time(out) == pytest.approx(beep_time(late), abs=0.008)


def test_every_sound_track_is_kept_with_its_language(write, clip, tmp_path):
    two = tmp_path / "two.mkv"
    languages = ["-metadata:s:a:0", "language=eng", "-metadata:s:a:1", "language=fra"]
    ffmpeg("-i", clip, "-map", 0, "-map", "0:a", "-c", "copy", "-c:a:1", "pcm_u8", *languages, two)
    write(two, "out.mp4")
    sounds = streams(tmp_path / "out.mp4")[1:]
    assert [(s["codec_name"], s["tags"]["language"]) for s in sounds] == [
        ("aac", "eng"),
        ("aac", "fra"),
    ]
    write(two, "mute.mp4", writer="audio=false")
    assert len(streams(tmp_path / "mute.mp4")) == 1


@pytest.mark.parametrize("seed", range(4))
def test_variable_rates_keep_their_times(write, tmp_path, seed):
    chance = random.Random(seed)
    kept = "+".join(f"eq(n,{n})" for n in [0, *chance.sample(range(1, 150), 25)])
    options = ["-vf", f"select='{kept}'", "-fps_mode", "vfr", "-b_strategy", 0]
    source = make_clip(tmp_path / "in.mkv", *options, size="64x48", frames=150, rate=25)
    out = tmp_path / f"out.{['mp4', 'mkv', 'ts', 'mp4'][seed]}"
    for writer in ("", B_FRAMES):
        write(source, out, writer=writer)
        assert from_zero(frame_times(out)) == pytest.approx(frame_times(source), abs=1e-4)


def test_an_edit_list_hides_the_same_pictures_in_the_copy(write, clip, tmp_path):
    cut = tmp_path / "cut.mp4"
    ffmpeg("-ss", 0.7, "-i", clip, "-c", "copy", cut)
    write(cut, "out.mp4")
    assert raw_frames(tmp_path / "out.mp4") == raw_frames(cut)
    assert "W665" in write(cut, "out.mkv").stderr


def test_loops_follow_each_other(write, clip, tmp_path):
    for writer in ("", B_FRAMES):
        write(clip, "out.mp4", reader="loop=2", writer=writer)
        assert_plays(tmp_path / "out.mp4")
        expected = [n / 30 for n in range(180)]
        assert frame_times(tmp_path / "out.mp4") == pytest.approx(expected, abs=0.03)


@pytest.fixture
def two_sizes(tmp_path):
    parts = [make_clip(tmp_path / f"{s}.ts", size=s, frames=10) for s in ("160x120", "96x96")]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return tmp_path / "both.ts"


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_a_copy_follows_a_change_of_size(write, two_sizes, tmp_path, extension):
    write(two_sizes, f"out.{extension}")
    assert raw_frames(tmp_path / f"out.{extension}") == raw_frames(two_sizes)


def test_a_change_of_size_starts_a_segment(write, two_sizes, tmp_path):
    write(two_sizes, "{index}.mp4", writer="segment=60")
    assert [streams(tmp_path / f"{n}.mp4")[0]["width"] for n in (0, 1)] == [160, 96]


def test_an_encoder_fits_a_new_size_into_the_first(write, two_sizes, tmp_path):
    assert "W772" in write(two_sizes, "out.mp4", writer="codec=h264").stderr
    frames = ffprobe(tmp_path / "out.mp4", "-show_entries", "frame=width,height")["frames"]
    assert [(f["width"], f["height"]) for f in frames] == [(160, 120)] * 20


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_segments_play_alone_and_add_up(write, clip, tmp_path, extension):
    write(clip, f"parts/{{index:02}}.{extension}", writer="segment=1")
    parts = sorted((tmp_path / "parts").iterdir())
    assert [part.stem for part in parts] == ["00", "01", "02"]
    assert [len(frame_times(part)) for part in parts] == [30, 30, 30]
    assert b"".join(map(raw_frames, parts)) == raw_frames(clip)
    if extension != "ts":
        assert [h for part in parts for h in packet_hashes(part, "a")] == packet_hashes(clip, "a")


def test_an_encoder_puts_key_frames_where_segments_start(write, clip, tmp_path):
    write(clip, "parts/", writer=f"segment=0.7 {B_FRAMES}")
    parts = sorted((tmp_path / "parts").iterdir())
    assert parts[0].name == "clip-0000.mp4"
    assert [len(frame_times(part)) for part in parts] == [21, 21, 21, 21, 6]


def test_each_stream_gets_its_own_file(write, tmp_path):
    (tmp_path / "in").mkdir()
    names = ["a 100%.mp4", "b{0}é.mkv", "c.webm", "d.ts"]
    for number, name in enumerate(names):
        make_clip(tmp_path / "in" / name, frames=10 + number, sound=True)
    (tmp_path / "in/empty.mp4").touch()
    assert "empty.mp4" in write("in", "copies/", status=2).stderr
    write("in", "small/{name}.mp4", between="Resize width=80 height=60 !", status=2)
    assert sorted(os.listdir(tmp_path / "copies")) == names
    for number, name in enumerate(names):
        assert raw_frames(tmp_path / "copies" / name) == raw_frames(tmp_path / "in" / name)
        small = (tmp_path / "small" / name).with_suffix(".mp4")
        assert (len(frame_times(small)), len(streams(small))) == (10 + number, 2)
    assert "E611" in write("in/*.m*", "one.mp4", status=2).stderr
    assert_plays(tmp_path / "one.mp4")


@pytest.mark.parametrize("container", ["", "format=mp4", "format=ts"])
def test_standard_output_is_a_stream(write, clip, tmp_path, container):
    out = tmp_path / "piped"
    out.write_bytes(write(clip, "-", writer=container, text=False).stdout)
    assert raw_frames(out) == raw_frames(clip)


def test_an_input_is_replaced_only_on_request(write, clip, tmp_path):
    own = tmp_path / "own.mp4"
    own.write_bytes(clip.read_bytes())
    (tmp_path / "link.mp4").symlink_to(own)
    for path in ("own.mp4", "link.mp4", "./"):
        assert "E613" in write(own, path, status=2).stderr
    assert "E612" in write(clip, own, writer="exists=fail", status=2).stderr
    write(clip, own, writer="exists=skip")
    assert own.read_bytes() == clip.read_bytes()
    write(own, own, between="Resize width=80 height=60 !", writer="overwrite_inputs=true")
    assert (streams(own)[0]["width"], len(frame_times(own))) == (80, 90)


def test_an_input_is_never_replaced_by_a_part(start, clip, tmp_path):
    own, witness = tmp_path / "own.mp4", tmp_path / "witness.mp4"
    own.write_bytes(clip.read_bytes())
    process = start(
        "VideoReader id=in path=own.mp4 loop=0 realtime=true ! VideoWriter path=own.mp4 flush=0.1 "
        "overwrite_inputs=true ; @in ! VideoWriter path=witness.mp4"
    )
    wait_for(witness.exists, process)
    process.send_signal(signal.SIGINT)
    assert "W669" in process.communicate(timeout=120)[1]
    assert own.read_bytes() == clip.read_bytes()


@pytest.mark.parametrize(
    ("name", "writer", "how"),
    [
        ("out.mp4", "", signal.SIGKILL),
        ("out.mp4", "codec=h264 low_delay=true", signal.SIGKILL),
        ("out.mkv", "", signal.SIGKILL),
        ("out.ts", "", signal.SIGKILL),
        ("out.webm", "", signal.SIGKILL),
        ("out.mp4", "codec=h264 low_delay=true", signal.SIGINT),
        ("out.mkv", "", signal.SIGINT),
    ],
)
def test_a_run_that_is_cut_off_leaves_a_file_that_plays(start, clip, tmp_path, name, writer, how):
    out = tmp_path / name
    process = start(
        f"VideoReader path={clip} loop=0 realtime=true ! VideoWriter path={name} flush=0.2 {writer}"
    )
    wait_for(out.exists, process)
    first_size = out.stat().st_size
    wait_for(lambda: out.stat().st_size > first_size, process)
    with out.open("rb") as growing, pytest.raises(BlockingIOError):
        fcntl.flock(growing, fcntl.LOCK_SH | fcntl.LOCK_NB)
    process.send_signal(how)
    assert process.wait(timeout=120) == (0 if how == signal.SIGINT else -how)
    assert os.listdir(tmp_path) == [name]
    assert [s["codec_type"] for s in streams(out)] == ["video", "audio"]
    assert len(frame_times(out)) >= 8
    if how == signal.SIGINT:
        assert_plays(out)
        assert float(ffprobe(out, "-show_format")["format"]["duration"]) > 0.3


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_a_full_disk_ends_the_run_and_what_was_flushed_plays(write, clip, tmp_path, extension):
    def allow(size):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return limit

    out = tmp_path / f"out.{extension}"
    out.write_text("older")
    assert "E660" in write(clip, out, status=2, preexec_fn=allow(500)).stderr
    assert out.read_text() == "older"
    assert "E660" in write(clip, out, reader="loop=0", status=2, preexec_fn=allow(100_000)).stderr
    assert len(frame_times(out)) >= 30
    assert_plays(out)
    assert os.listdir(tmp_path) == [out.name]


@pytest.mark.parametrize(
    ("path", "writer", "complaint"),
    [
        ("out.xyz", "", "E667"),
        ("rtsp://user:secret@127.0.0.1/out.mp4", "", "RTSPPusher"),
        ("out.mp4", "segment=1", "{index}"),
        ("out.webm", "codec=h264", "cannot hold"),
        ("out.mp4", "quality=50 bitrate=500", "E206"),
        ("out.mp4", "bitrate=5000000", "kbit/s"),
        ("out.mp4", "encoder=nothing", "E203"),
        ("out.mp4", "codec=vp9 profile=high", "E206"),
        ("out.mp4", "options=crf", "NAME=VALUE"),
    ],
)
def test_mistakes_are_refused_before_the_run(write, clip, tmp_path, path, writer, complaint):
    log = write(clip, path, writer=writer, status=1).stderr
    assert complaint in log
    assert "secret" not in log
    assert not os.listdir(tmp_path)


def test_only_the_hard_limit_on_descriptors_counts(write, tmp_path):
    first = make_clip(tmp_path / "first.mp4", size="32x32", frames=3)
    (tmp_path / "in").mkdir()
    for index in range(40):
        os.link(first, tmp_path / f"in/{index}.mp4")

    def run(hard, status):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))

        return write("in", "out/", reader="streams=40", status=status, preexec_fn=limit)

    assert "ulimit -n" in run(64, status=2).stderr
    run(256, status=0)
    assert len(os.listdir(tmp_path / "out")) == 40
