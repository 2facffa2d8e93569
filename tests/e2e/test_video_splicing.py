"""Copies that go on through a loop's turn or a seek, as FFmpeg plays them."""

import numpy as np
import pytest
from rtsp_server import positions_in, split
from video_files import ffmpeg, frame_times, make_clip, raw_frames
from written_videos import assert_plays, flash_times, loud_times, make_flash_and_beep

GROUP = 12
OPEN_GROUPS = {
    "hevc": f"libx265 -x265-params keyint={GROUP}:scenecut=0:b-adapt=0:bframes=2:log-level=none",
    "mpeg2": f"mpeg2video -g {GROUP} -bf 2",
}
# Two pictures before each key frame are stored after it, so a copy of whole groups ends early.
TWO_GROUPS = list(range(GROUP, 3 * GROUP - 2))
WRITERS = {
    "VideoWriter path=out.mp4": "out.mp4",
    "VideoWriter path=out.mkv": "out.mkv",
    "VideoWriter path=out.ts": "out.ts",
    "Mp4WriterSink baseFolder=out.mp4": "out.mp4",
}


def make_open_clip(folder, codec):
    return make_clip(folder / "in.mp4", "-c:v", *OPEN_GROUPS[codec].split(), frames=48, rate=24)


def shown_in(copy, clip):
    assert_plays(copy)
    return positions_in(clip, split(raw_frames(copy)))


@pytest.mark.parametrize("codec", OPEN_GROUPS)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_range_of_open_groups_loops(framelane, tmp_path, codec, writer):
    clip = make_open_clip(tmp_path, codec)
    reader = f"VideoReader path={clip} start=0.6 end=1.4 lossless=true loop=3"
    framelane("run", f"{reader} ! {writer}", cwd=tmp_path)
    copy = tmp_path / WRITERS[writer]
    assert shown_in(copy, clip) == TWO_GROUPS * 3
    assert np.diff(frame_times(copy)) == pytest.approx(1 / 24, abs=2e-3)


@pytest.mark.parametrize("codec", OPEN_GROUPS)
def test_a_copy_goes_on_after_a_seek_into_an_open_group(framelane, tmp_path, codec):
    clip = make_open_clip(tmp_path, codec)
    (tmp_path / "control").write_text("at 30 send in seek time=0.5")
    line = f"VideoReader id=in path={clip} ! VideoWriter path=out.mp4"
    framelane("run", line, "--control", "control", cwd=tmp_path)
    shown = shown_in(tmp_path / "out.mp4", clip)
    before, after = shown[: GROUP - 48], shown[GROUP - 48 :]
    assert after == list(range(GROUP, 48))
    assert len(before) > GROUP
    assert None not in before
    assert before == sorted(set(before))


@pytest.mark.parametrize("writer", WRITERS)
def test_sound_stays_with_a_loop_whose_first_pictures_are_hidden(framelane, tmp_path, writer):
    cut, copy = tmp_path / "cut.mp4", tmp_path / WRITERS[writer]
    ffmpeg("-ss", 0.7, "-i", make_flash_and_beep(tmp_path / "in.mp4"), "-c", "copy", cut)
    framelane("run", f"VideoReader path={cut} loop=5 ! {writer}", cwd=tmp_path)

    flashes, loud = flash_times(copy), loud_times(copy)
    assert len(flashes) == 5
    assert [loud[loud > flash - 0.2][0] for flash in flashes] == pytest.approx(flashes, abs=0.03)
