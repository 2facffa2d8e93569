"""AudioToTextXForm with whisper-tiny, which is fetched once and kept in .deps."""

import json
import re
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
import whisper_model
from sound_files import inserted, write_wav
from video_files import ffmpeg

SPOKEN = (
    "and so my fellow americans ask not what your country can do for you "
    "ask what you can do for your country"
)


@pytest.fixture(scope="module")
def model():
    path = Path(__file__).resolve().parents[2] / ".deps/models/whisper-tiny-int8.bin"
    if not path.exists():
        pytest.importorskip("huggingface_hub")
        with tempfile.TemporaryDirectory() as cache:
            try:
                folder = whisper_model.fetch("openai/whisper-tiny", Path(cache))
            except Exception as error:  # The client has many for a hub that is out of reach.
                pytest.skip(f"openai/whisper-tiny cannot be fetched: {error}")
            whisper_model.convert(folder, path, int8=True)
    return path


@pytest.fixture
def run(framelane, tmp_path):
    def run_line(line, *args, status=0):
        # whisper.cpp's threads spin while they wait, which is slow beside other tests.
        result = framelane("run", line, "--threads", 1, *args, cwd=tmp_path, check=False)
        if "E971" in result.stderr:
            pytest.skip("this build has no whisper.cpp")
        assert result.returncode == status, result.stderr
        return result

    return run_line


@pytest.fixture
def jfk(shared):
    return shared / "data/media/speech/jfk.wav"


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def test_default_properties_give_the_right_words(framelane, run, tmp_path, model, jfk):
    line = (
        f"AudioReader path={jfk} ! AudioToTextXForm id=text modelPath={model}"
        " ! FileWriter path=a.txt; @text ! FileWriterModule strFullFileNameWithPattern=b.txt"
    )
    assert inserted(framelane, line) == []
    assert "whisper_" not in run(line).stderr
    text = (tmp_path / "a.txt").read_text()
    assert words(text) == SPOKEN
    assert (tmp_path / "b.txt").read_text() == text


def test_stereo_at_44100_hz_with_times(framelane, run, tmp_path, model, jfk):
    late = tmp_path / "late.flac"
    ffmpeg("-i", jfk, "-af", "adelay=40s:all=1", "-ar", 44100, "-ac", 2, late)
    line = (
        f"FileReader path={late} ! AudioToTextXForm id=text modelPath={model} "
        "short_window=true ! FileWriter path=a.jsonl"
        "; @text ! FileWriter path=- format=text"
    )
    assert [kind for kind, _ in inserted(framelane, line)] == ["AudioDecode", "AudioResample"]
    text = run(line).stdout
    assert words(text) == SPOKEN
    (frame,) = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert (frame["frame"], frame["source"]) == (0, str(late))
    assert [segment["text"] for segment in frame["segments"]] == text.splitlines()
    assert 39.4 < frame["segments"][0]["start"] < 40.5
    assert 50 < frame["segments"][-1]["end"] <= 51


def test_beam_search(run, tmp_path, model, jfk):
    ffmpeg("-i", jfk, "-t", 2.4, tmp_path / "start.wav")
    line = (
        f"AudioReader path=start.wav ! AudioToTextXForm modelPath={model} short_window=true "
        "samplingStrategy=BEAM_SEARCH ! FileWriter path=- format=text"
    )
    assert words(run(line).stdout).split() == SPOKEN.split()[:5]


def test_silence_and_steady_noise_give_empty_files(run, tmp_path, model, device):
    random = np.random.default_rng(0)
    count = 35 * 16000
    quiet = {
        "zero": np.zeros(count),
        "offset": np.full(count, 900),
        "hiss": random.normal(0, 1000, count),
        "rumble": np.convolve(random.normal(0, 100, count), 0.99 ** np.arange(400), "same"),
        "hum": 3000 * np.sin(np.arange(count) * 2 * np.pi * 60 / 16000),
        "short": np.zeros(1),
    }
    for name, samples in quiet.items():
        write_wav(tmp_path / f"in/{name}.wav", samples[:, None], 16000)
    line = (
        f"AudioReader path=in ! AudioToTextXForm modelPath={model} ! FileWriter path={{name}}.txt"
    )
    run(line, "--device", device, "--stats", "stats.json")
    assert {path.stem: path.read_text() for path in tmp_path.glob("*.txt")} == dict.fromkeys(
        quiet, ""
    )
    assert "utterances" not in (tmp_path / "stats.json").read_text()


def test_a_bad_model_or_language_is_refused(run, tmp_path, model):
    write_wav(tmp_path / "a.wav", np.zeros((99, 1)), 16000)

    def refusal(properties="modelPath=bad.bin", status=1):
        line = f"AudioReader path=a.wav ! AudioToTextXForm {properties} ! StatSink"
        return run(line, status=status).stderr

    assert "E600" in refusal()
    assert "E600" in refusal("modelPath=.")
    assert "E970" in refusal("modelPath=a.wav")
    shutil.copy(model, tmp_path / "bad.bin")
    whole = model.read_bytes()
    first_name = whole.index(b"decoder.positional_embedding")
    # The header's numbers, and then the first tensor's.
    offsets = [*range(4, 56, 4), *range(first_name - 20, first_name, 4)]
    with (tmp_path / "bad.bin").open("r+b", buffering=0) as bad:

        def put(offset, content):
            bad.seek(offset)
            bad.write(content)

        for offset in offsets:
            for value in (-1, 2**31 - 1):
                put(offset, struct.pack("<i", value))
                assert "E970" in refusal(), offset
            put(offset, whole[offset : offset + 4])
        put(44, bytes(4))
        assert "32-bit floats" in refusal()
        put(44, whole[44:48])
        put(first_name, b"X")
        assert "unknown tensor" in refusal(status=2)
        for size in (len(whole) - 1, first_name - 20, 30, 0):
            bad.truncate(size)
            assert "E970" in refusal()
    assert "E972" in refusal(f"modelPath={model} language=klingon", status=2)
