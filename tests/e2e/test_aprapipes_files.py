"""FileReaderModule and FileWriterModule."""

import json
import random
import subprocess

import numpy as np
import pytest
from aprapipes_files import chain, generator, module, reader, wired, writer
from image_files import difference, encoded, picture
from video_files import make_clip, raw_frames, streams


@pytest.fixture
def copied(workspace):
    """What a reader sends, from files that each hold their own number."""
    workspace.put({f"in/f{n:02}.x": b"%d," % n for n in (0, 1, 2, 3, 5, 99, 100, 101)})

    def run(*args, pattern="in/f??.x", **props):
        (workspace.folder / "all").unlink(missing_ok=True)
        workspace.run(chain(reader(pattern, **props), writer("all", append=True)), *args)
        return [int(number) for number in workspace.read("all").split(b",")[:-1]]

    return run


def test_a_pattern_ends_at_the_first_gap_or_at_max_index(copied):
    assert copied() == [0, 1, 2, 3]
    assert copied(startIndex=1, maxIndex=2) == [1, 2]
    assert copied(startIndex=99, maxIndex=500) == [99, 100, 101]


def test_loops(copied):
    assert copied("--frames", 5, startIndex=1, maxIndex=2, readLoop=True) == [1, 2, 1, 2, 1]
    assert copied("--frames", 3, pattern="in/f05.x", readLoop=True) == [5, 5, 5]
    assert copied(pattern="in/f05.x", startIndex=7, maxIndex=2) == [5]


def test_a_folder_is_in_the_order_of_its_names(workspace, copied):
    workspace.put({"in/.DS_Store": b"x", "in/Thumbs.db": b"x", "in/sub/a": b"x"})
    assert copied(pattern="in") == [0, 1, 2, 3, 5, 100, 101, 99]
    assert copied(pattern="in/", startIndex=3, maxIndex=5) == [3, 5, 100]


def test_by_default_the_reader_loops_until_it_is_stopped(program, workspace):
    workspace.put({"a": b"ab"})
    line = "FileReaderModule {0}=a ! FileWriterModule {0}=-".format("strFullFileNameWithPattern")
    with subprocess.Popen([program, "run", line], cwd=workspace.folder, stdout=-1) as process:
        start = process.stdout.read(6)
        process.terminate()
        assert (start, process.wait(60)) == (b"ababab", 0)


@pytest.mark.parametrize(
    ("source", "target", "code"),
    [
        (reader("none.jpg"), "x", "E600"),
        (reader("in/?.x", startIndex=2), "x", "E600"),
        (reader("in", startIndex=1), "x", "E601"),
        (reader("in/?.x", startIndex=1, maxIndex=0), "x", "E206"),
        (reader(""), "x", "E603"),
        (reader("in/1.x", rawFormat="4x:rgb"), "x", "E201"),
        (reader("in/1.x"), "in", "E042"),
    ],
)
def test_mistakes_are_found_before_the_run(workspace, source, target, code):
    workspace.put({"in/1.x": b"1"})
    assert workspace.codes(chain(source, writer(target)), status=1) == [code]


def test_names_are_text_and_bytes_stay_as_they_are(workspace):
    chance = random.Random(7)
    for attempt in range(6):
        before, after = ("".join(chance.choices(" é%d{}*[$'", k=4)) for _ in range(2))
        digits = chance.randint(1, 3)
        files = {f"{before}{n:0{digits}}{after}.png": chance.randbytes(9) for n in range(11)}
        workspace.put({f"in?{attempt}/{name}": content for name, content in files.items()})
        name = f"{attempt}/{before}{'?' * digits}{after}.png"
        workspace.run(chain(reader(f"in?{name}"), writer(f"out?{name}")))
        assert workspace.files(f"out?{attempt}") == files


def test_the_writer_counts_replaces_or_appends(workspace):
    workspace.put({"in/7": b"first", "in/8": b"", "in/9": b"last", "out/all_00": b"old "})
    modules = {
        "in": reader("in/?", startIndex=7),
        "each": writer("out/each_??"),
        "last": writer("out/last"),
        "all": writer("out/all_??", append=True),
    }
    log = workspace.run(wired(modules, "in>each", "in>last", "in>all"), status=2)
    assert "E605" in log and "in/8" in log
    assert workspace.files() == {
        "all_00": b"old firstlast",
        "each_00": b"first",
        "each_01": b"last",
        "last": b"last",
    }


@pytest.mark.parametrize("append", [False, True])
def test_an_input_is_changed_only_on_request(workspace, append):
    workspace.put({"a": b"1234"})
    steps = reader("a", rawFormat="2x2 gray"), module("RotateCV", angle=180)
    assert "E613" in workspace.run(chain(*steps, writer("./a", append=append)), status=2)
    assert workspace.read("a") == b"1234"
    workspace.run(chain(*steps, writer("./a", append=append, overwrite_inputs=True)))
    assert workspace.read("a") == (b"12344321" if append else b"4321")


def test_two_writers_cannot_share_a_name(workspace):
    modules = {"in": generator(3), "a": writer("out/?"), "b": writer("./out/?")}
    assert "E611" in workspace.run(wired(modules, "in>a", "in>b"), status=2)


def test_raw_files(workspace):
    workspace.run(chain(generator(2, width=10, height=6), writer("raw/?")))
    gradient = np.repeat(np.arange(18, dtype=np.uint8), 10).tobytes()
    assert workspace.files("raw") == {"0": gradient[:90], "1": gradient[90:]}
    workspace.run(chain(reader("raw/?", outputFrameType="RawImagePlanar"), writer("out/?")))
    assert workspace.files() == workspace.files("raw")
    wrong = chain(reader("raw/?", rawFormat="10x8:yuv420p"), module("StatSink"))
    assert "E041" in workspace.run(wrong, status=2)


def test_h264_goes_to_a_file_a_frame_and_back(workspace):
    clip = make_clip(workspace.folder / "clip.mp4", "-bf", "0", frames=6)
    source = module("Mp4ReaderSource", videoPath="clip.mp4", outputFormat="h264", parseFS=False)
    workspace.run(chain(source, writer("out/??.h264")))
    assert len(workspace.files()) == 6
    workspace.run(chain(reader("out/??.h264"), module("H264Decoder"), writer("yuv", append=True)))
    assert workspace.read("yuv") == raw_frames(clip)
    recorder = module("Mp4WriterSink", baseFolder="again.mp4", chunkTime=4294967295)
    workspace.run(chain(reader("out/??.h264"), recorder))
    assert raw_frames(workspace.folder / "again.mp4") == raw_frames(clip)


@pytest.mark.parametrize("coding", ["bframes=0:slices=3:keyint=4", "bframes=2:b-adapt=0"])
def test_an_h264_file_may_hold_many_pictures(workspace, coding):
    clip = make_clip(workspace.folder / "clip.mp4", "-x264-params", coding, frames=9)
    source = module("Mp4ReaderSource", videoPath="clip.mp4", outputFormat="h264", parseFS=False)
    workspace.run(chain(source, writer("0.h264", append=True)))
    workspace.put({"1.h264": workspace.read("0.h264")})
    workspace.run(chain(reader("?.h264"), module("H264Decoder"), writer("yuv", append=True)))
    assert workspace.read("yuv") == raw_frames(clip) * 2
    recorder = module("Mp4WriterSink", baseFolder="again.mp4", chunkTime=4294967295)
    if "bframes=0" in coding:
        workspace.run(chain(reader("?.h264"), recorder))
        assert raw_frames(workspace.folder / "again.mp4") == raw_frames(clip) * 2
    else:
        assert "has B-frames" in workspace.run(chain(reader("?.h264"), recorder), status=2)


@pytest.mark.parametrize("steps", [[], [module("ImageEncoderCV")]])
def test_jpeg_frames_are_recorded_as_they_are(workspace, steps):
    workspace.put({f"{n}.jpg": encoded(picture(96, 64), "JPEG") for n in range(3)})
    workspace.run(chain(reader("?.jpg"), *steps, module("Mp4WriterSink", baseFolder="tree/")))
    [recording] = (workspace.folder / "tree").rglob("*.mp4")
    assert streams(recording)[0]["codec_name"] == "mjpeg"
    frames = np.frombuffer(raw_frames(recording, "-pix_fmt", "rgb24"), np.uint8)
    assert difference(frames.reshape(3, 64, 96, 3), [picture(96, 64)] * 3) < 4


def test_records_are_written_as_json(workspace):
    make_clip(workspace.folder / "clip.mp4", frames=3)
    source = module("Mp4ReaderSource", videoPath="clip.mp4")
    workspace.run(chain(source, module("MotionVectorExtractor"), writer("out/?.raw")))
    assert [json.loads(text)["frame"] for text in workspace.files().values()] == [0, 1, 2]


def test_a_histogram_is_written_as_floats_of_the_blue_channel(workspace):
    workspace.put({"a.png": encoded(picture(), "PNG")})
    steps = module("ImageDecoderCV"), module("CalcHistogramCV")
    workspace.run(chain(reader("a.png"), *steps, writer("shares")))
    counts, _ = np.histogram(np.asarray(picture())[..., 2], 8, (0, 256))
    shares = np.frombuffer(workspace.read("shares"), np.float32)
    assert shares == pytest.approx(counts / counts.sum(), abs=1e-6)


def test_a_native_writer_gets_the_format_that_it_names(workspace):
    workspace.put({"a.jpg": encoded(picture(), "JPEG")})
    workspace.run(chain(reader("a.jpg"), module("FileWriter", path="b.png")))
    assert workspace.read("b.png").startswith(b"\x89PNG")
