"""Mp4WriterSink and Mp4ReaderSource, with the ffmpeg command as the oracle."""

import fcntl
import os
import random
import resource
import shutil
import time

import pytest
from recording_files import (
    FRAME_MS,
    H264,
    START,
    UTC,
    obey_permissions,
    pictures,
    play,
    recordings,
    small_clip,
    split,
)
from rtsp_server import PATIENT, serving
from video_files import ffmpeg, ffprobe, frame_times, streams

HEVC = "-c:v libx265 -x265-params log-level=none:keyint=10:min-keyint=10:bframes=3:b-adapt=0"
CODECS = {
    "h264": H264,
    "open_h264": f"{H264} -x264-params open-gop=1",
    "open_hevc": HEVC,
    "vp9": "-c:v libvpx-vp9 -g 10 -deadline realtime",
    "mjpeg": "-c:v mjpeg -pix_fmt yuvj420p",
}


def record(framelane, clip, tree, settings=f"start={START} segment=0.8", **options):
    line = f"VideoReader path={clip} ! Mp4WriterSink baseFolder={tree} {settings}"
    return framelane("run", line, **{"env": UTC} | options)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return small_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", H264, sound=True)


@pytest.fixture(scope="module")
def tree(framelane, clip, tmp_path_factory):
    """Three files of 20 pictures. The second starts a new year."""
    root = tmp_path_factory.mktemp("tree")
    record(framelane, clip, root)
    return root


def sound_packets(path):
    entries = [
        "-select_streams",
        "a",
        "-show_data_hash",
        "md5",
        "-show_entries",
        "packet=data_hash",
    ]
    return [packet["data_hash"] for packet in ffprobe(path, *entries)["packets"]]


def test_the_tree_is_dated_with_months_from_zero_and_each_file_plays_alone(tree, clip):
    files = recordings(tree)
    assert [str(file.relative_to(tree)) for file in files] == [
        f"20251131/0023/{START}.mp4",
        f"20260001/0000/{START + 800}.mp4",
        f"20260001/0000/{START + 1600}.mp4",
    ]
    assert [pictures(file) for file in files] == [pictures(clip)[n : n + 20] for n in (0, 20, 40)]
    assert [packet for file in files for packet in sound_packets(file)] == sound_packets(clip)
    tags = ffprobe(files[1], "-show_format")["format"]["tags"]
    assert tags["creation_time"].startswith("2026-01-01T00:00:00")


def test_folders_and_dates_go_by_local_time(framelane, clip, tmp_path):
    record(framelane, clip, tmp_path, "start=2026-03-05T07:30:00", env=UTC | {"TZ": "XXX-2"})
    assert recordings(tmp_path) == [tmp_path / "20260205/0007/1772688600000.mp4"]


def test_chunk_time_counts_minutes(framelane, tmp_path):
    slow = small_clip(tmp_path / "slow.mp4", H264, frames=70, rate=0.5)
    for minutes, starts in (("1", [0, 60, 120]), ("2", [0, 120]), ("4294967295", [0])):
        record(framelane, slow, tmp_path / minutes, f"start={START} chunkTime={minutes}")
        assert [(int(f.stem) - START) / 1000 for f in recordings(tmp_path / minutes)] == starts


def test_no_recording_is_replaced_and_both_are_played(framelane, clip, tmp_path):
    for _ in range(2):
        record(framelane, clip, tmp_path / "tree", f"start={START}")
    assert [int(file.stem) for file in recordings(tmp_path / "tree")] == [START, START + 1]
    assert play(framelane, tmp_path / "tree") == pictures(clip) * 2
    assert play(framelane, tmp_path / "tree", "direction=false") == pictures(clip)[::-1] * 2


def test_one_named_file_and_even_times(framelane, clip, tmp_path):
    record(framelane, clip, tmp_path / "one.mp4", "recordedTSBasedDTS=false fps=10 segment=1")
    assert pictures(tmp_path / "one.mp4") == pictures(clip)
    assert frame_times(tmp_path / "one.mp4") == pytest.approx([n / 10 for n in range(60)])
    record(framelane, clip, tmp_path, f"recordedTSBasedDTS=false fps=10 segment=0.8 start={START}")
    assert [int(file.stem) - START for file in recordings(tmp_path)] == [0, 800, 1600]
    assert play(framelane, tmp_path) == pictures(clip)


def test_pixels_are_encoded_and_jpeg_files_are_kept(framelane, clip, tmp_path):
    sink = f"Mp4WriterSink start={START} segment=1 baseFolder="
    framelane("run", f"TestSignalGenerator width=96 height=64 maxFrames=70 ! {sink}{tmp_path}/raw")
    assert [len(pictures(file)) for file in recordings(tmp_path / "raw")] == [30, 30, 10]

    ffmpeg("-i", clip, "-frames:v", 12, tmp_path / "%02d.jpg")
    framelane(
        "run", f"FileReader path={tmp_path}/*.jpg ! ImageEncode ! {sink}{tmp_path}/jpeg fps=10"
    )
    assert [len(frame_times(file)) for file in recordings(tmp_path / "jpeg")] == [10, 2]
    reader = f"Mp4ReaderSource videoPath={tmp_path}/jpeg outputFormat=jpeg direction=false"
    framelane("run", f"{reader} ! FileWriter path={tmp_path}/back/{{index}}.bin")
    stored = ffmpeg("-i", recordings(tmp_path / "jpeg")[0], "-c", "copy", "-f", "mjpeg", "-")
    assert stored == b"".join((tmp_path / f"back/{n}.bin").read_bytes() for n in range(11, 1, -1))


def test_each_of_several_streams_has_a_tree(framelane, clip, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(clip, tmp_path / "in/a.mp4")
    other = small_clip(tmp_path / "in/b.mp4", H264, frames=7)
    record(framelane, tmp_path / "in", tmp_path / "out")
    assert play(framelane, tmp_path / "out/0") == pictures(clip)
    assert play(framelane, tmp_path / "out/1") == pictures(other)


def test_a_killed_recorder_leaves_what_it_flushed_and_held_it_locked(
    rig, framelane, clip, tmp_path
):
    line = f"VideoReader path={clip} loop=0 realtime=true ! Mp4WriterSink baseFolder={tmp_path}"
    recorder = rig.run(f"{line} syncTimeInSecs=0.2 chunkTime=60")
    recorder.wait_until(lambda: recordings(tmp_path))
    [file] = recordings(tmp_path)
    size = file.stat().st_size
    recorder.wait_until(lambda: file.stat().st_size > size)
    with file.open() as held, pytest.raises(BlockingIOError):
        fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
    recorder.kill()
    with file.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    kept = pictures(file)
    # The cut may part the last few from the B-frames before them.
    whole = len(kept) - 3
    assert whole >= 3
    assert kept[:whole] == (pictures(clip) * 100)[:whole]
    assert play(framelane, tmp_path) == kept


@pytest.mark.parametrize("codec", CODECS)
def test_a_tree_gives_every_picture_once_both_ways(framelane, tmp_path, codec):
    clip = small_clip(tmp_path / "clip.mp4", CODECS[codec], rate=30)
    record(framelane, clip, tmp_path / "tree", f"start={START} segment=0.6")
    assert len(recordings(tmp_path / "tree")) >= 3
    for path in (clip, tmp_path / "tree"):
        assert play(framelane, path) == pictures(clip)
        assert play(framelane, path, "direction=false") == pictures(clip)[::-1]


def test_backwards_through_a_long_group_an_edit_list_and_a_variable_rate(
    framelane, tmp_path, device
):
    long = small_clip(tmp_path / "long.mp4", "-c:v libx264 -g 999 -sc_threshold 0", frames=200)
    ffmpeg("-ss", 1.3, "-i", long, "-c", "copy", tmp_path / "cut.mp4")
    small_clip(tmp_path / "uneven.mp4", f"{H264} -vf setpts=N*N/400/TB+N/25/TB -fps_mode vfr")
    for path in (long, tmp_path / "cut.mp4", tmp_path / "uneven.mp4"):
        backwards = play(framelane, path, "direction=false", "--device", device)
        assert backwards == pictures(path)[::-1]


def test_random_ranges_are_exact_both_ways(framelane, tree, clip):
    chance = random.Random(7)
    for first, end in [(20, 40), (0, 60)] + [sorted(chance.sample(range(61), 2)) for _ in range(6)]:
        start, stop = (
            chance.choice([START + n * FRAME_MS, n * FRAME_MS / 1000]) for n in (first, end)
        )
        wanted = pictures(clip)[first:end]
        assert play(framelane, tree, f"start={start} end={stop}") == wanted
        assert play(framelane, tree, f"start={start} end={stop} direction=false") == wanted[::-1]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_range_may_end_just_after_the_key_frame_of_an_open_group(framelane, tmp_path, threads):
    clip = small_clip(tmp_path / "clip.mp4", CODECS["open_h264"], frames=30)
    for end in range(11, 18):
        settings = f"start=0.4 end={end / 25} ! VideoDecode threads={threads}"
        assert play(framelane, clip, settings) == pictures(clip)[10:end]


@pytest.mark.parametrize(
    ("path", "settings", "wanted"),
    [
        ("", "start=2026-01-01T00:00:00Z", slice(10, None)),
        ("", "start=-0.4", slice(50, None)),
        ("", "end=0:01", slice(25)),
        ("20260001", "", slice(20, None)),
        ("20251131/0023", "", slice(20)),
        (f"20260001/0000/{START + 800}.mp4", "", slice(20, None)),
        (f"20260001/0000/{START + 800}.mp4", "direction=false", slice(39, None, -1)),
        (f"20260001/0000/{START + 800}.mp4", "parseFS=false", slice(20, 40)),
    ],
)
def test_parts_of_a_tree(framelane, tree, clip, path, settings, wanted):
    assert play(framelane, tree / path, settings) == pictures(clip)[wanted]


def test_loops_and_frame_limits(framelane, tree, clip):
    all_ = pictures(clip)
    assert play(framelane, tree, "", "--frames", 22) == all_[:22]
    assert play(framelane, tree, "readLoop=true", "--frames", 133) == (all_ * 3)[:133]
    backwards = play(framelane, tree, "readLoop=true direction=false", "--frames", 73)
    assert backwards == (all_[::-1] * 2)[:73]


def test_exports_are_copied_or_encoded_as_needed(framelane, tree, clip, tmp_path):
    def export(settings):
        out = tmp_path / f"{len(os.listdir(tmp_path))}.mp4"
        framelane("run", f"Mp4ReaderSource videoPath={tree} {settings} ! VideoWriter path={out}")
        return out

    for whole in (export(""), export("outputFormat=h264")):
        assert pictures(whole) == pictures(clip)
        assert sound_packets(whole) == sound_packets(clip)
    assert pictures(export("start=0.5 end=1.3 lossless=true")) == pictures(clip)[10:40]
    assert len(pictures(export("start=0.5 end=1.3"))) == 20
    assert frame_times(export("direction=false")) == pytest.approx([n / 25 for n in range(60)])


def test_a_gap_stays_a_gap_when_recorded_again(framelane, clip, tmp_path):
    for start in (START, START + 10_000):
        record(framelane, clip, tmp_path / "a", f"start={start}")
    line = f"Mp4ReaderSource videoPath={tmp_path}/a ! Mp4WriterSink baseFolder={tmp_path}/b"
    framelane("run", line)
    assert [int(file.stem) - START for file in recordings(tmp_path / "b")] == [0, 10_000]
    assert [pictures(file) for file in recordings(tmp_path / "b")] == [pictures(clip)] * 2
    assert play(framelane, tmp_path / "b", "start=5") == pictures(clip)
    assert play(framelane, tmp_path / "b", "end=5 direction=false") == pictures(clip)[::-1]


def test_h264_comes_with_start_codes(framelane, tree, clip, tmp_path):
    reader = f"Mp4ReaderSource videoPath={tree} outputFormat=h264"
    framelane("run", f"{reader} ! FileWriter path={tmp_path}/{{index:02}}.bin")
    packets = [file.read_bytes() for file in sorted(tmp_path.iterdir())]
    (tmp_path / "all.h264").write_bytes(b"".join(packets))
    assert pictures(tmp_path / "all.h264") == pictures(clip)


def test_damaged_files_are_named_and_the_others_are_played(framelane, tree, clip, tmp_path):
    root = shutil.copytree(tree, tmp_path / "tree")
    files = recordings(root)
    os.truncate(files[2], files[2].stat().st_size - 1500)
    line = f"Mp4ReaderSource videoPath={root} ! StatSink"
    assert "W692" in framelane("run", line).stderr
    files[2].write_text("no video")
    os.remove(files[1])
    os.mkfifo(files[1])
    for settings, order in (("", 1), ("direction=false", -1)):
        line = f"Mp4ReaderSource videoPath={root} {settings} ! FileWriter path=- format=raw"
        result = framelane("run", line, check=False, text=False)
        assert result.returncode == 2
        assert all(file.name.encode() in result.stderr for file in files[1:])
        assert split(result.stdout) == pictures(clip)[:20][::order]


@pytest.mark.parametrize("settings", ["", "direction=false"])
def test_a_recording_that_has_lost_its_pictures_is_named(framelane, tree, tmp_path, settings):
    damaged = recordings(shutil.copytree(tree, tmp_path / "tree"))[0]
    os.truncate(damaged, damaged.read_bytes().index(b"moof") - 4)
    line = f"Mp4ReaderSource videoPath={tmp_path}/tree {settings} ! StatSink"
    result = framelane("run", line, check=False)
    assert result.returncode == 2 and f"E652: {damaged}" in result.stderr


def test_a_recording_that_has_lost_its_first_key_frame_is_named(framelane, clip, tmp_path):
    data = bytearray(clip.read_bytes())
    start = data.index(b"mdat") + 4
    data[start : start + 8] = b"\xff" * 8
    (damaged := tmp_path / "damaged.mp4").write_bytes(data)
    log = framelane("run", f"Mp4ReaderSource videoPath={damaged} ! StatSink").stderr
    assert f"W654: {damaged}" in log
    log = framelane("run", f"VideoReader path={damaged} ! VideoWriter path={tmp_path}/a.mkv").stderr
    assert f"W668: {damaged}" in log


def test_a_folder_that_cannot_be_listed_is_not_left_out_in_silence(framelane, tree, tmp_path):
    hour = recordings(shutil.copytree(tree, tmp_path / "copy"))[-1].parent
    hour.chmod(0)
    line = f"Mp4ReaderSource videoPath={tmp_path}/copy ! StatSink"
    result = framelane("run", line, check=False, preexec_fn=obey_permissions)
    hour.chmod(0o700)
    assert result.returncode == 1
    assert f"cannot list '{hour}'" in result.stderr


def test_a_recorder_that_runs_out_of_room_leaves_what_it_flushed(framelane, clip, tmp_path):
    room = clip.stat().st_size * 3 // 2
    result = framelane(
        "run",
        f"VideoReader path={clip} loop=0 ! Mp4WriterSink baseFolder={tmp_path} syncTimeInSecs=0.2",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert result.returncode == 2
    assert "E660" in result.stderr
    [file] = recordings(tmp_path)
    kept = play(framelane, tmp_path)
    assert kept == pictures(file)
    assert kept[:60] == pictures(clip)


def test_a_hole_in_a_file_is_reported(framelane, clip, tmp_path):
    ffmpeg("-i", clip, "-c", "copy", "-cluster_time_limit", 300, tmp_path / "a.mkv")
    data = bytearray((tmp_path / "a.mkv").read_bytes())
    middle = len(data) // 2
    data[middle : middle + 2000] = bytes(2000)
    (tmp_path / "a.mkv").write_bytes(data)
    assert (
        "W654" in framelane("run", f"Mp4ReaderSource videoPath={tmp_path}/a.mkv ! StatSink").stderr
    )


def test_a_reader_follows_a_recorder(rig, framelane, clip, tmp_path):
    (tmp_path / "tree").mkdir()
    reader = f"Mp4ReaderSource videoPath={tmp_path}/tree reInitInterval=0.05 end={START + 3000}"
    follower = rig.run(f"{reader} ! VideoWriter path={tmp_path}/seen.mp4")
    settings = f"start={START} segment=1.2 syncTimeInSecs=0.1"
    record(framelane, f"{clip} realtime=true loop=2", tmp_path / "tree", settings)
    assert follower.end() == 0
    assert frame_times(tmp_path / "seen.mp4") == pytest.approx([n / 25 for n in range(75)])


def test_a_camera_is_recorded_under_the_clocks_time(rig, framelane, clip, tmp_path):
    ffmpeg("-i", clip, "-c", "copy", tmp_path / "clip.mkv")
    server = rig.server(files={"/door": serving(tmp_path / "clip.mkv", sound=True)})
    tree, began = tmp_path / "tree", time.time()
    camera = f"RTSPClientSrc rtspURL={server.url('/door')} {PATIENT}"
    recorder = rig.run(f"{camera} ! Mp4WriterSink baseFolder={tree} segment=0.4")
    recorder.wait_until(lambda: len(recordings(tree)) >= 4)
    recorder.interrupt()
    assert all(began - 5 < int(file.stem) / 1000 < time.time() + 5 for file in recordings(tree))
    assert [stream["codec_name"] for stream in streams(recordings(tree)[1])] == ["h264", "aac"]
    played = play(framelane, tree)
    assert played[:30] == pictures(clip)[:30]
    assert play(framelane, tree, "direction=false") == played[::-1]


def test_a_waiting_reader_stops_on_a_signal(rig, tree, tmp_path):
    reader = f"Mp4ReaderSource videoPath={tree} reInitInterval=3600"
    follower = rig.run(f"{reader} ! VideoWriter path={tmp_path}/o.mp4")
    follower.wait_until((tmp_path / "o.mp4").exists)
    follower.interrupt()
    assert len(pictures(tmp_path / "o.mp4")) >= 20


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("Mp4ReaderSource videoPath={empty}/missing ! StatSink", "E691"),
        ("Mp4ReaderSource videoPath={empty} ! StatSink", "E691"),
        ("Mp4ReaderSource videoPath={tree} start=2026-02-30T00:00 ! StatSink", "E690"),
        ("Mp4ReaderSource videoPath={tree} start=2 end=1 ! StatSink", "E690"),
        ("Mp4ReaderSource videoPath={tree} start=99 ! StatSink", "E694"),
        (
            "Mp4ReaderSource videoPath={tree} start=99 readLoop=true direction=false ! StatSink",
            "E694",
        ),
        ("Mp4ReaderSource videoPath={clip} outputFormat=jpeg ! StatSink", "E692"),
        ("Mp4ReaderSource videoPath={clip} ! Mp4WriterSink baseFolder={clip}", "E613"),
        ("VideoReader path={clip} ! Mp4WriterSink baseFolder={empty} chunkTime=61", "E202"),
        ("VideoReader path={clip} ! Mp4WriterSink baseFolder={empty} start=5", "E690"),
        ("VideoReader path={clip} ! Mp4WriterSink baseFolder={clip}/below", "E614"),
    ],
)
def test_mistakes_are_explained(framelane, tree, clip, tmp_path, line, code):
    result = framelane("run", line.format(tree=tree, clip=clip, empty=tmp_path), check=False)
    assert result.returncode != 0
    assert code in result.stderr
    assert not os.listdir(tmp_path)
