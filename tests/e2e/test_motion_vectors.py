"""MotionVectorExtractor, on a texture that slides by a known step."""

import functools
import json
import struct

import numpy as np
import pytest
from video_files import ffmpeg, make_clip, raw_frames, streams

WIDTH, HEIGHT, FRAMES, GROUP = 160, 104, 16, 8
STEP = (4, -2)
FORWARD = f"-c:v libx264 -g {GROUP} -bf 0 -refs 1 -sc_threshold 0"
BOTH_WAYS = f"-c:v libx264 -g {GROUP} -bf 1 -b_strategy 0 -refs 1 -sc_threshold 0"


@pytest.fixture(scope="module")
def sliding(tmp_path_factory):
    """Makes a clip whose content moves by `step` pixels from each picture to the next."""

    @functools.cache
    def make(options=FORWARD, step=STEP):
        folder = tmp_path_factory.mktemp("sliding")
        noise = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH))
        texture = sum(np.roll(noise, (y, x), (0, 1)) for y in range(4) for x in range(4)) // 16
        frames = [np.roll(texture, (n * step[1], n * step[0]), (0, 1)) for n in range(FRAMES)]
        (folder / "in").write_bytes(np.array(frames, np.uint8).tobytes())
        source = [
            "-f",
            "rawvideo",
            "-pix_fmt",
            "gray",
            "-s",
            f"{WIDTH}x{HEIGHT}",
            "-i",
            folder / "in",
        ]
        ffmpeg(*source, "-pix_fmt", "yuv420p", *options.split(), folder / "a.mp4")
        return folder / "a.mp4"

    return make


def vectors_in(text):
    return [json.loads(line)["motion_vectors"] for line in text.splitlines()]


@pytest.fixture
def extract(framelane):
    """Each picture's vectors."""

    def run(path, properties="", reading=""):
        line = f"VideoReader path={path} {reading} ! MotionVectorExtractor {properties}"
        result = framelane("run", f"{line} ! FileWriter path=- format=jsonl")
        assert "warning" not in result.stderr
        return vectors_in(result.stdout)

    return run


def motions(vectors):
    return np.array([np.subtract(each["destination"], each["source"]) for each in vectors])


def assert_mostly(vectors, step):
    assert len(vectors) > 20
    assert np.all(motions(vectors) == step, axis=1).mean() > 0.6


@pytest.mark.parametrize("coding", ["", "-pix_fmt yuv420p10le", "-profile:v baseline"])
@pytest.mark.parametrize("step", [STEP, (-6, 2)])
def test_vectors_follow_the_motion(sliding, extract, coding, step):
    found = extract(sliding(f"{FORWARD} {coding}", step))
    assert len(found) == FRAMES
    assert found[0] == found[GROUP] == []
    for vectors in found[1:GROUP] + found[GROUP + 1 :]:
        assert_mostly(vectors, step)
        assert {each["direction"] for each in vectors} == {-1}


def test_a_b_frame_points_both_ways(sliding, extract):
    found = extract(sliding(BOTH_WAYS))
    assert_mostly(found[2], np.multiply(STEP, 2))
    between = found[1] + found[3] + found[5]
    for direction in (-1, 1):
        chosen = [each for each in between if each["direction"] == direction]
        assert_mostly(chosen, np.multiply(STEP, -direction))


@pytest.mark.parametrize("threshold", [2, 4.4, 4.5])
def test_the_threshold_is_a_length(sliding, extract, threshold):
    everything = extract(sliding(), "motionVectorThreshold=0")
    expected = [
        [v for v in vectors if np.hypot(*motions([v])[0]) >= threshold] for vectors in everything
    ]
    assert extract(sliding(), f"motionVectorThreshold={threshold}") == expected


def test_a_still_scene_has_no_motion(sliding, extract):
    assert extract(sliding(step=(0, 0))) == [[]] * FRAMES


def test_blocks_cover_the_picture_and_none_lies_outside(sliding, extract):
    for vectors in extract(sliding(), "motionVectorThreshold=0")[1:GROUP]:
        covered = np.zeros((HEIGHT, WIDTH), int)
        for each in vectors:
            (width, height), (x, y) = each["size"], map(int, each["destination"])
            block = covered[y - height // 2 : y + height // 2, x - width // 2 : x + width // 2]
            assert block.size > 0
            block += 1
        assert covered.max() == 1
        assert covered.mean() > 0.8


def test_ranges_strides_and_loops_keep_the_files_own_vectors(sliding, extract):
    whole = extract(clip := sliding(BOTH_WAYS))
    assert extract(clip, reading="start=0.12 end=0.52 every=3 loop=2") == (whole[3:13] * 2)[::3]


@pytest.mark.parametrize("sign_x", [1, -1])
@pytest.mark.parametrize("sign_y", [1, -1])
@pytest.mark.parametrize("transposed", [False, True])
def test_vectors_lie_on_the_upright_pictures(
    sliding, framelane, tmp_path, sign_x, sign_y, transposed
):
    x, y = sign_x << 16, sign_y << 16
    matrix = (0, x, 0, y, 0, 0) if transposed else (x, 0, 0, 0, y, 0)
    data = bytearray(sliding().read_bytes())
    struct.pack_into(">6i", data, data.rindex(b"tkhd") + 44, *matrix)
    (turned := tmp_path / "turned.mp4").write_bytes(data)
    line = f"""VideoReader path={turned} ! MotionVectorExtractor id=motion sendDecodedFrame=true !
               FileWriter path=- format=jsonl ;
               @motion.picture ! FileWriter path={tmp_path}/o.raw"""
    vectors = vectors_in(framelane("run", line).stdout)[1]
    shown = raw_frames(turned, autorotate=True)
    assert (tmp_path / "o.raw").read_bytes() == shown

    shape = (WIDTH, HEIGHT) if transposed else (HEIGHT, WIDTH)
    luma = np.frombuffer(shown, np.uint8).reshape(FRAMES, -1)[:, : WIDTH * HEIGHT]
    before, after = luma.reshape(FRAMES, *shape)[:2].astype(int)

    def patch(picture, centre):
        column, row = map(round, centre)
        return picture[row - 4 : row + 4, column - 4 : column + 4]

    inner = [
        v
        for v in vectors
        if all(16 < at < end - 16 for at, end in zip(v["destination"], shape[::-1], strict=True))
    ]
    errors = [
        np.abs(patch(before, v["source"]) - patch(after, v["destination"])).mean() for v in inner
    ]
    assert len(errors) > 20
    assert np.median(errors) < 3


def test_a_folder_is_done_around_a_codec_without_vectors(sliding, extract, framelane, tmp_path):
    clips = {"a": sliding(), "c": sliding(BOTH_WAYS)}
    for name, clip in clips.items():
        (tmp_path / f"{name}.mp4").write_bytes(clip.read_bytes())
    make_clip(tmp_path / "b.avi", "-c:v", "mjpeg", sound=True)
    line = f"VideoReader path={tmp_path} ! MotionVectorExtractor ! FileWriter path=- format=jsonl"
    result = framelane("run", line, check=False)
    assert result.returncode == 2
    assert result.stderr.count("E657") == 1
    assert "b.avi" in result.stderr
    lines = list(map(json.loads, result.stdout.splitlines()))
    for name, clip in clips.items():
        own = [each for each in lines if each["source"].endswith(f"{name}.mp4")]
        assert [each["frame"] for each in own] == list(range(FRAMES))
        assert [each["motion_vectors"] for each in own] == extract(clip)


def test_openh264_is_accepted_with_one_warning(sliding, extract, framelane):
    line = f"VideoReader path={sliding()} ! MotionVectorExtractor MVExtractMethod=OPENH264"
    result = framelane("run", f"{line} ! FileWriter path=- format=jsonl")
    assert result.stderr.count("W657") == 1
    assert vectors_in(result.stdout) == extract(sliding())


def test_another_codec_can_be_encoded_for_its_vectors(sliding, framelane):
    line = f"""VideoReader path={sliding("-c:v mpeg4 -q:v 2")} ! VideoEncode format=h264 !
               MotionVectorExtractor ! FileWriter path=- format=jsonl"""
    found = vectors_in(framelane("run", line).stdout)
    assert len(found) == FRAMES
    assert_mostly([each for each in found[1] if each["direction"] < 0], STEP)


def test_sound_goes_with_the_pictures(framelane, tmp_path):
    clip = make_clip(tmp_path / "in.mp4", sound=True)
    line = f"""VideoReader path={clip} ! MotionVectorExtractor id=motion sendDecodedFrame=true !
               FileWriter path=- format=jsonl ;
               @motion.picture ! VideoWriter path={tmp_path}/o.mp4"""
    assert len(vectors_in(framelane("run", line).stdout)) == 30
    assert [each["codec_type"] for each in streams(tmp_path / "o.mp4")] == ["video", "audio"]


def test_decoded_pictures_are_refused_with_the_way_round(sliding, framelane):
    line = f"VideoReader path={sliding()} ! Resize width=80 ! MotionVectorExtractor ! StatSink"
    result = framelane("run", line, check=False)
    assert result.returncode == 1
    assert "takes a video's packets" in result.stderr
    assert "VideoEncode" in result.stderr
