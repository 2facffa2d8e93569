"""Making and reading sound, with FFmpeg's programs as the oracles."""

import json
import wave

import numpy as np
from video_files import ffmpeg, streams


def tones(seconds, rate, channels, seed=0):
    """16-bit samples, with another mix of tones in each channel."""
    time = np.arange(round(seconds * rate))[:, None, None] / rate
    pitches = np.random.default_rng(seed).uniform(100, 3000, (channels, 3))
    return (np.sin(2 * np.pi * pitches * time).sum(axis=2) * 7000).astype("<i2")


def write_wav(path, samples, rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return path


def read_sound(path, *options):
    """Every sample as a float, with the channels interleaved."""
    raw = ffmpeg("-i", f"file:{path}", "-vn", *options, "-f", "f32le", "-")
    return np.frombuffer(raw, "<f4")


def shape(path):
    (track,) = streams(path)
    return track["codec_name"], int(track["sample_rate"]), track["channels"]


def inserted(framelane, line):
    """The type and the reason of each step that the planner adds."""
    steps = json.loads(framelane("plan", line, "--json").stdout)["steps"]
    return [(step["type"], step["reason"]) for step in steps if step["inserted"]]
