"""Reading, resampling, writing and capturing sound."""

import os
import signal
import subprocess
import wave

import numpy as np
import pytest
from sound_files import inserted, read_sound, shape, tones, write_wav
from video_files import ffmpeg, make_clip

LEVEL = 1 / 32768


@pytest.fixture
def run(framelane, tmp_path):
    def run_line(line, *args, **options):
        return framelane("run", line, *args, cwd=tmp_path, **options)

    return run_line


@pytest.fixture
def stereo(tmp_path):
    return write_wav(tmp_path / "stereo.wav", tones(2, 44100, 2), 44100)


def assert_same(found, expected, levels=0):
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= levels * LEVEL


def test_a_folder_of_mixed_formats_is_read_as_ffmpeg_reads_it(run, tmp_path, stereo, device):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    made = {
        "a 100% {é}.FLAC": ([], "pcm_s16le"),
        "b.mp3": ([], "pcm_f32le"),
        "c.opus": ([], "pcm_f32le"),
        "d.wav": (["-c:a", "pcm_s24le", "-af", "volume=0.3"], "pcm_s32le"),
        "deep/e.aiff": (["-ac", "6"], "pcm_s16le"),
    }
    for name, (options, _) in made.items():
        ffmpeg("-i", stereo, *options, f"file:{folder / name}")
    make_clip(folder / "film.mp4", sound=True)
    made["film.mp4"] = ([], "pcm_f32le")
    (folder / "notes.txt").write_text("no sound")

    line = "AudioReader path=in recursive=true ! AudioWriter path=out/{dir}/{name}.wav"
    result = run(line, "--device", device)
    assert "W600" in result.stderr and "W963" not in result.stderr
    for name, (_, codec) in made.items():
        written = (tmp_path / "out" / name).with_suffix(".wav")
        assert shape(written)[0] == codec
        assert_same(read_sound(written), read_sound(folder / name))


@pytest.mark.parametrize("seed", range(5))
def test_resampling_matches_ffmpeg_to_each_streams_last_sample(run, tmp_path, seed):
    random = np.random.default_rng(seed)
    rates = [8000, 11025, 16000, 44100, 48000, 96000]
    rate, channels = random.choice(rates), random.integers(1, 3)
    for number in range(2):
        own = random.choice(rates)
        samples = tones(random.uniform(0.02, 1.5), own, 2, seed)
        write_wav(tmp_path / f"in/{number}.wav", samples, own)
    run(f"AudioReader path=in ! AudioWriter path=out/ sample_rate={rate} channels={channels}")
    for name in ("0.wav", "1.wav"):
        assert shape(tmp_path / "out" / name) == ("pcm_s16le", rate, channels)
        expected = tmp_path / "expected.wav"
        ffmpeg("-i", tmp_path / "in" / name, "-ar", rate, "-ac", channels, expected)
        assert_same(read_sound(tmp_path / "out" / name), read_sound(expected), levels=2)


def test_a_mix_loses_no_channel_and_floats_are_no_louder(run, tmp_path):
    samples = tones(0.2, 8000, 4)
    write_wav(tmp_path / "in/array.wav", samples, 8000)
    pair = write_wav(tmp_path / "pair.wav", samples[:, :2], 8000)
    ffmpeg("-i", pair, "-c:a", "pcm_f32le", tmp_path / "in/floats.wav")
    ffmpeg("-i", pair, "-af", "pan=5.1|FC=c0|LFE=c1", tmp_path / "in/cinema.wav")
    run("AudioReader path=in ! AudioWriter path=out/ channels=1 sample_format=s16")
    mixed = {path.stem: read_sound(path) for path in (tmp_path / "out").iterdir()}
    assert shape(tmp_path / "out/floats.wav") == ("pcm_s16le", 8000, 1)
    assert_same(mixed["array"], samples.mean(axis=1) * LEVEL, levels=2)
    assert_same(mixed["floats"], samples[:, :2].mean(axis=1) * LEVEL, levels=2)
    assert np.corrcoef(mixed["cinema"], samples[:, 0])[0, 1] > 0.999


def test_a_resampler_is_inserted_only_where_needed_and_once(framelane, stereo, tmp_path):
    def plan(*needs, source=f"AudioReader path={stereo}"):
        writers = (f"@in ! AudioWriter path={n}.wav {need}" for n, need in enumerate(needs))
        return inserted(framelane, f"{source} id=in; " + "; ".join(writers))

    assert plan("", "sample_rate=44100 channels=2") == []
    ((kind, reason),) = plan("sample_rate=16000 channels=2", "sample_rate=16000", "")
    assert kind == "AudioResample"
    assert "needs 16000 Hz in 2 channels, and 'in' gives 44100 Hz in 2 channels" in reason
    assert len(plan("sample_rate=16000", "channels=1")) == 2
    assert "may give" in plan("channels=2", source=f"AudioReader path={tmp_path}")[0][1]
    by_hand = "AudioCaptureSrc ! AudioResample sample_rate=8000"
    assert plan("sample_rate=8000 channels=2", source=by_hand) == []
    assert len(plan("channels=1", source=by_hand)) == 1
    files = plan("channels=1", "", source=f"FileReader path={stereo}")
    assert [kind for kind, _ in files] == ["AudioDecode", "AudioResample"]


def test_sources_of_different_rates_that_join_are_each_resampled(run, tmp_path, stereo):
    write_wav(tmp_path / "slow.wav", tones(1, 8000, 2), 8000)
    run(
        "AudioReader path=stereo.wav ! Interleave id=both ! AudioWriter path=out/ sample_rate=44100"
        "; AudioReader path=slow.wav ! @both"
    )
    assert_same(read_sound(tmp_path / "out/stereo.wav"), read_sound(stereo))
    assert read_sound(tmp_path / "out/slow.wav").size == 2 * 44100


@pytest.mark.parametrize("reader", ["AudioReader", "FileReader"])
def test_files_pipes_and_raw_samples(run, tmp_path, stereo, reader):
    flac = ffmpeg("-i", stereo, "-f", "flac", "-")
    piped = run(f"{reader} path=- ! AudioWriter path=-", input=flac, text=False).stdout
    (tmp_path / "piped.wav").write_bytes(piped)
    run(f"{reader} path=piped.wav ! AudioWriter path=again.wav")
    assert_same(read_sound(tmp_path / "again.wav"), read_sound(stereo))

    samples = tones(0.5, 16000, 1)
    samples.tofile(tmp_path / "bare.pcm")
    run(f"{reader} path=bare.pcm ! AudioWriter path=bare.wav")
    with wave.open(str(tmp_path / "bare.wav")) as file:
        assert file.getparams()[:4] == (1, 2, 16000, 8000)
        assert file.readframes(8000) == samples.tobytes()


def test_raw_samples_take_the_shape_that_is_given(run, tmp_path, stereo):
    run("AudioReader path=stereo.wav ! FileWriter path=a.raw")
    run("AudioReader path=a.raw raw_sample_rate=44100 raw_channels=2 ! AudioWriter path=a.wav")
    assert shape(tmp_path / "a.wav") == shape(stereo)
    assert_same(read_sound(tmp_path / "a.wav"), read_sound(stereo))


def test_aprapipes_modules_read_and_write_raw_samples(run, tmp_path):
    samples = tones(0.5, 16000, 1)
    samples[:2, 0] = 0, 1  # The bytes of an H.264 start code.
    samples.tofile(tmp_path / "in.pcm")
    run(
        "FileReaderModule strFullFileNameWithPattern=in.pcm readLoop=false ! AudioResample"
        " ! FileWriterModule strFullFileNameWithPattern=out.pcm append=true"
    )
    assert (tmp_path / "out.pcm").read_bytes() == samples.tobytes()


def test_a_change_of_rate_in_mid_file_is_evened_out(run, tmp_path, stereo):
    parts = [
        ffmpeg("-i", stereo, *options, "-f", "adts", "-")
        for options in (["-ar", "48000"], ["-ar", "24000", "-ac", "1"])
    ]
    (tmp_path / "joined.aac").write_bytes(b"".join(parts))
    run("AudioReader path=joined.aac ! AudioWriter path=out.wav")
    _, rate, channels = shape(tmp_path / "out.wav")
    assert read_sound(tmp_path / "out.wav").size / rate / channels == pytest.approx(4.1, abs=0.1)


def test_bad_files_fail_by_name_and_the_rest_is_kept(run, tmp_path, stereo):
    folder = tmp_path / "in"
    good = write_wav(folder / "z.wav", tones(0.1, 8000, 1), 8000)
    (folder / "empty.wav").touch()
    (folder / "text.mp3").write_text("no sound at all\n" * 99)
    (folder / "list.ogg").write_text("ffconcat version 1.0\nfile z.wav\n")
    write_wav(folder / "slow.wav", tones(9, 10, 1), 10)
    make_clip(folder / "mute.mp4", frames=2)
    cut_kinds = ("wav", "flac", "mp3", "m4a")
    for extension in cut_kinds:
        cut = folder / f"cut-{extension}.{extension}"
        ffmpeg("-i", stereo, "-movflags", "faststart", cut)
        os.truncate(cut, cut.stat().st_size * 2 // 3)

    result = run("AudioReader path=in ! AudioWriter path=out/", check=False)
    assert result.returncode == 2
    codes = {"empty.wav": 960, "text.mp3": 960, "list.ogg": 960, "mute.mp4": 961, "slow.wav": 964}
    codes |= {f"cut-{kind}.{kind}": 962 for kind in cut_kinds}
    for name, code in codes.items():
        assert f"E{code}: in/{name}" in result.stderr
    assert len(list((tmp_path / "out").iterdir())) == 1 + len(cut_kinds)
    assert_same(read_sound(tmp_path / "out/z.wav"), read_sound(good))
    kept = read_sound(tmp_path / "out/cut-flac.wav")
    assert kept.size > 44100
    assert_same(kept, read_sound(stereo)[: kept.size])


def test_a_video_that_claims_a_false_length_is_whole(run, tmp_path, shared):
    video = shared / "data/media/video/sample_fragmented.mp4"
    run(f"AudioReader path={video} ! AudioWriter path=a.wav")
    assert_same(read_sound(tmp_path / "a.wav"), read_sound(video))


@pytest.mark.parametrize(
    "source",
    ["AudioReader path=in", "FileReaderModule strFullFileNameWithPattern=in readLoop=false"],
)
def test_random_damage_is_survived(run, tmp_path, stereo, source):
    random = np.random.default_rng(7)
    kinds = ("wav", "flac", "mp3", "ogg", "mka")
    ffmpeg("-t", 0.5, "-i", stereo, *(tmp_path / f"whole.{kind}" for kind in kinds))
    (tmp_path / "in").mkdir()
    for number in range(100):
        kind = kinds[number % len(kinds)]
        content = np.fromfile(tmp_path / f"whole.{kind}", np.uint8)
        content[random.integers(0, random.choice([60, content.size]), 3)] = random.integers(256)
        content.tofile(tmp_path / f"in/{number}.{kind}")
    result = run(f"{source} ! AudioWriter path=out/ sample_rate=8000 channels=1", check=False)
    assert result.returncode == 2 and "W963" in result.stderr and "E900" not in result.stderr
    assert len(list((tmp_path / "out").iterdir())) > 50


@pytest.mark.parametrize(
    ("line", "code", "advice"),
    [
        ("AudioReader path=stereo.wav ! AudioWriter path=a.mp3", "E610", ".wav"),
        ("AudioReader path=stereo.wav ! FileWriter path=a.wav", "E610", "AudioWriter"),
        ("AudioReader path=stereo.wav ! AudioWriter path=stereo.wav", "E613", "overwrite_inputs"),
        ("FileReader path=stereo.wav repeat=2 ! AudioWriter path=a.wav", "E611", "{index}"),
        ("FileReader path=. ! AudioWriter path=a.wav", "E601", "AudioReader"),
        (
            "FileReader path=stereo.wav ! AudioDecode max_bytes=9999 ! StatSink",
            "E964",
            "AudioReader",
        ),
        ("VideoReader path=stereo.wav ! AudioWriter path=a.wav", "E304", "AudioReader"),
    ],
)
def test_mistakes_get_advice(run, stereo, line, code, advice):
    before = stereo.read_bytes()
    result = run(line, check=False)
    assert result.returncode != 0
    assert result.stderr.count(code) == 1 and advice in result.stderr
    assert stereo.read_bytes() == before


def alsa(folder, **devices):
    """An environment whose ALSA knows only these devices, which play back the given samples."""
    config = ""
    for name, samples in devices.items():
        samples.tofile(folder / f"{name}.pcm")
        config += f"""pcm.{name} {{
            type file  slave.pcm {{ type null }}  file "/dev/null"  infile "{folder / name}.pcm"
            hint.description "A recording"
        }}\n"""
    (folder / "alsa.conf").write_text(config)
    return os.environ | {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}


def test_capture_gives_the_devices_samples_in_frames_of_the_interval(run, tmp_path, device):
    usual, other = tones(1, 44100, 2), tones(1, 8000, 1)
    env = alsa(tmp_path, default=usual, other=other)
    run("AudioCaptureSrc ! AudioWriter path=a.wav", "--frames", 3, "--device", device, env=env)
    assert shape(tmp_path / "a.wav") == ("pcm_s16le", 44100, 2)
    assert_same(read_sound(tmp_path / "a.wav"), usual[: 3 * 4410].ravel() * LEVEL)

    for choice in ("audioInputDeviceIndex=1", "alsa_device=other"):
        source = f"AudioCaptureSrc sampleRate=8000 channels=1 processingIntervalMS=25 {choice}"
        run(f"{source} ! FileWriter path=b.raw", "--frames", 10, env=env)
        assert (tmp_path / "b.raw").read_bytes() == other[:2000].tobytes()


def test_an_interrupted_capture_leaves_a_whole_file(program, tmp_path):
    env = alsa(tmp_path, default=tones(1, 44100, 2))
    line = (
        "AudioCaptureSrc id=mic ! AudioWriter path=a.wav sample_rate=22050"
        "; @mic ! FileWriter path=- format=raw"
    )
    command = [program, "run", line]
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
        heard = process.stdout.read(40_000)
        process.send_signal(signal.SIGINT)
        heard += process.stdout.read()
    assert process.returncode == 0
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.getnframes() == len(heard) // 8 > 0


def test_a_missing_device_is_explained(run, framelane, tmp_path):
    def refusal(properties, env):
        result = run(f"AudioCaptureSrc {properties} ! AudioWriter path=a.wav", env=env, check=False)
        assert result.returncode == 2 and "ALSA lib" not in result.stderr
        assert not (tmp_path / "a.wav").exists()
        return result.stderr

    none = alsa(tmp_path)
    framelane("validate", "AudioCaptureSrc ! StatSink", env=none)
    message = refusal("", none)
    assert "E967" in message and "Connect a microphone" in message
    some = alsa(tmp_path, other=tones(0.1, 8000, 1))
    assert "1 (other)" in refusal("audioInputDeviceIndex=2", some)
    assert "not the name of a capture device" in refusal("alsa_device=file:a.wav", some)
