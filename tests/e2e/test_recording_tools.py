"""MultimediaQueueXform, ArchiveSpaceManager and ThumbnailListGenerator."""

import fcntl
import os
import random

import numpy as np
import pytest
from PIL import Image
from recording_files import (
    H264,
    START,
    obey_permissions,
    pictures,
    play,
    recordings,
    small_clip,
    split,
)
from video_files import raw_frames, streams


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return small_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", H264, sound=True)


@pytest.mark.parametrize(
    ("settings", "wanted", "warning"),
    [
        ("start=0.5 end=1.2 queueLength=1", slice(10, 30), ""),
        ("end=0.4", slice(10), ""),
        ("start=-0.5", slice(40, None), ""),
        ("start=-2 queueLength=1000", slice(30, None), "W695"),
        ("start=-2 queueLength=11 isMapDelayInTime=false", slice(40, None), "W695"),
    ],
)
def test_a_range_of_packets_is_exported_whole_with_its_sound(
    framelane, clip, tmp_path, settings, wanted, warning
):
    out = tmp_path / "out.mp4"
    line = f"VideoReader path={clip} ! MultimediaQueueXform {settings} ! VideoWriter path={out}"
    result = framelane("run", line)
    assert ("W695" in result.stderr) == bool(warning)
    assert pictures(out) == pictures(clip)[wanted]
    sound = float(streams(out)[1]["duration"])
    assert sound == pytest.approx(len(pictures(out)) / 25, abs=0.08)


def test_a_range_of_pixels_is_exact_and_the_bytes_are_bounded(framelane, clip):
    def export(settings):
        queue = f"MultimediaQueueXform {settings} ! FileWriter path=- format=raw"
        result = framelane("run", f"VideoReader path={clip} ! VideoDecode ! {queue}", text=False)
        return split(result.stdout), result.stderr.decode()

    assert export("start=0.52 end=1.24")[0] == pictures(clip)[13:31]
    kept, warnings = export("start=-2 max_bytes=50000")
    assert 1 <= len(kept) <= 5
    assert kept == pictures(clip)[-len(kept) :]
    assert "W698" in warnings
    nothing, warnings = export("start=50")
    assert nothing == []
    assert "W695" in warnings


def test_each_touch_of_the_trigger_exports_a_recording(rig, framelane, clip, tmp_path):
    alarm, tree, seen = tmp_path / "alarm", tmp_path / "tree", tmp_path / "seen.mp4"
    line = (
        f"VideoReader id=in path={clip} loop=0 realtime=true ! "
        f"MultimediaQueueXform trigger={alarm} start=-0.4 end=+0.2 ! "
        f"Mp4WriterSink baseFolder={tree} syncTimeInSecs=60 ; @in ! VideoWriter path={seen}"
    )
    process = rig.run(line)
    process.wait_until(seen.exists)
    assert not tree.exists()
    for count in (1, 2):
        alarm.touch()
        process.wait_until(lambda count=count: len(recordings(tree)) == count)
    process.interrupt()
    for file in recordings(tree):
        clipped = pictures(file)
        first = pictures(clip).index(clipped[0])
        assert len(clipped) >= 5
        assert clipped == (pictures(clip) * 2)[first : first + len(clipped)]


@pytest.mark.parametrize("start", [-10, -30])
def test_a_history_too_short_for_a_trigger_is_told_before_any_event(
    framelane, clip, tmp_path, start
):
    queue = f"MultimediaQueueXform trigger={tmp_path}/alarm start={start}"
    result = framelane("run", f"VideoReader path={clip} ! {queue} ! StatSink")
    assert ("queueLength=30000" in result.stderr) == (start == -30)


def store(tree, number, size=1000, day="20251131"):
    """A recording, which the manager never looks into, that was finished long ago."""
    path = tree / day / f"{12 + number // 4:04}" / f"{START + number}.mp4"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    os.utime(path, (0, 0))
    return path


def manager(folder, upper, lower):
    return f"ArchiveSpaceManager pathToWatch={folder} upperWaterMark={upper} lowerWaterMark={lower}"


@pytest.mark.parametrize("seed", range(3))
def test_the_oldest_of_all_cameras_go_down_to_the_lower_mark(framelane, tmp_path, seed):
    chance = random.Random(seed)
    sizes = [chance.randrange(1, 2000) for _ in range(30)]
    files = [store(tmp_path / chance.choice("abc"), n, size) for n, size in enumerate(sizes)]
    lower = chance.randrange(sum(sizes) // 2)
    framelane("run", manager(tmp_path, sum(sizes), lower))
    assert all(file.exists() for file in files)
    framelane("run", manager(tmp_path, sum(sizes) - 1, lower))
    kept = [sum(sizes[n:]) <= lower for n in range(30)]
    assert [file.exists() for file in files] == kept
    assert all(any(folder.iterdir()) for folder in tmp_path.glob("*/*/*"))


def test_only_finished_recordings_inside_the_folder_are_deleted(framelane, tmp_path):
    archive, outside = tmp_path / "archive", tmp_path / "outside"
    camera = archive / "camera"
    old, locked, fresh = (store(camera, number) for number in (0, 1, 2))
    os.utime(fresh)
    spared = [locked, fresh, store(outside, 3), store(outside, 4), store(camera, 5, day="holiday")]
    for name in ("notes.txt", "film.mp4", "123.mp4.bak"):
        spared.append(old.with_name(name))
        spared[-1].write_text("mine")
    links = {
        archive / "linked": outside,
        camera / "20251130": outside / "20251131",
        camera / "20251131/0013": outside / "20251131/0013",
        old.with_name(f"{START - 1}.mp4"): spared[2],
    }
    for link, target in links.items():
        link.symlink_to(target)
    with locked.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "W697" in framelane("run", manager(archive, 0, 0)).stderr
    assert not old.exists()
    assert all(path.exists() for path in [*spared, *links])


@pytest.mark.parametrize(
    "name",
    [
        "20240615/0001/0001.mp4",
        "20251131/0023/20251231.mp4",
        f"20251231/0023/{START}.mp4",
        f"20241131/0023/{START}.mp4",
        f"20251131/0009/{START}.mp4",
        f"99999999/0000/{START}.mp4",
    ],
)
def test_a_file_whose_time_does_not_fit_its_folders_is_no_recording(framelane, tmp_path, name):
    file = tmp_path / name
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    framelane("run", f"{manager(tmp_path, 0, 0)} idle_time=0")
    assert file.exists()


@pytest.mark.parametrize("zone", ["WEST+12", "EAST-14", "EAST-5:45"])
def test_recordings_from_any_time_zone_are_deleted(framelane, clip, tmp_path, zone):
    sink = f"Mp4WriterSink baseFolder={tmp_path} segment=0.4 start={START}"
    framelane("run", f"VideoReader path={clip} ! {sink}", env=os.environ | {"TZ": zone})
    assert len(recordings(tmp_path)) == 6
    framelane("run", f"{manager(tmp_path, 0, 0)} idle_time=0")
    assert os.listdir(tmp_path) == []


def test_what_the_manager_may_not_touch_is_named_and_the_rest_goes(framelane, tmp_path):
    fixed, hidden, free = (store(tmp_path / camera, n) for n, camera in enumerate("abc"))
    fixed.parent.chmod(0o500)
    (tmp_path / "b").chmod(0)
    result = framelane("run", manager(tmp_path, 0, 0), check=False, preexec_fn=obey_permissions)
    for folder in (fixed.parent, tmp_path / "b"):
        folder.chmod(0o700)
    assert result.returncode == 2
    assert (
        f"E697: archivespacemanager: cannot delete '{fixed.relative_to(tmp_path)}'" in result.stderr
    )
    assert f"W696: archivespacemanager: '{tmp_path}/b/'" in result.stderr
    assert [file.exists() for file in (fixed, hidden, free)] == [True, True, False]


def test_a_lasting_trouble_is_told_once(rig, clip, tmp_path):
    archive, staging = tmp_path / "archive", tmp_path / "staging"
    company = f"VideoReader path={clip} loop=0 realtime=true ! StatSink"
    process = rig.run(f"{company} ; {manager(archive, 0, 0)} interval=0.01")
    process.wait_for_log("W696")
    staging.mkdir()
    (staging / "notes.txt").write_text("mine")
    staging.rename(archive)
    for number in range(3):
        store(staging, number)
        staging.rename(archive / f"camera{number}")
        process.wait_until(lambda: not any(archive.glob("camera*/2025*")))
    process.interrupt()
    assert (process.log.count("W696"), process.log.count("W697")) == (1, 1)


def test_the_manager_works_beside_a_recorder(framelane, clip, tmp_path):
    sink = f"Mp4WriterSink baseFolder={tmp_path}/new segment=0.4 start={START}"
    line = f"VideoReader path={clip} loop=20 ! {sink} ; {manager(tmp_path, 30000, 30000)}"
    framelane("run", f"{line} interval=0.01")
    assert 15000 < sum(file.stat().st_size for file in recordings(tmp_path / "new")) <= 30000
    kept = play(framelane, tmp_path / "new")
    assert kept == (pictures(clip) * 20)[-len(kept) :]


def test_a_watching_manager_goes_on(rig, tmp_path):
    process = rig.run(f"{manager(tmp_path, 0, 0)} watch=true interval=0.02")
    for number in range(2):
        store(tmp_path / "staging", number, day="x")
        (tmp_path / "staging/x").rename(tmp_path / "staging/20251131")
        process.wait_until(lambda: not os.listdir(tmp_path / "staging"))
    process.interrupt()


def test_the_managers_mistakes_are_explained(framelane, tmp_path):
    assert "E690" in framelane("run", manager(tmp_path, 1, 2), check=False).stderr
    assert "E696" in framelane("run", manager(tmp_path / "missing", 2, 1), check=False).stderr


def test_the_thumbnail_shows_the_last_picture(framelane, clip, tmp_path, device):
    out = tmp_path / "new/{name}.jpg"
    sink = f"ThumbnailListGenerator fileToStore={out} thumbnailWidth=48 thumbnailHeight=32"
    framelane("run", "--device", device, f"VideoReader path={clip} ! {sink}")
    assert os.listdir(out.parent) == [out.name]
    scaled = raw_frames(clip, "-vf", "scale=48:32:flags=area,format=gray")
    expected = np.frombuffer(scaled, np.uint8).reshape(-1, 32, 48).astype(float)
    errors = np.abs(expected - np.asarray(Image.open(out).convert("L"))).mean(axis=(1, 2))
    assert errors.argmin() >= 58
    assert errors[-1] < 4
