"""Checks on videos that Framelane wrote."""

import subprocess

import numpy as np
from video_files import ffmpeg, ffprobe, frame_times, raw_frames


def assert_plays(path):
    """FFmpeg decodes every track without a complaint."""
    command = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", f"file:{path}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (result.returncode, result.stderr) == (0, "")


def packet_hashes(path, kind):
    entries = ["-select_streams", kind, "-show_entries", "packet=data_hash"]
    return [p["data_hash"] for p in ffprobe(path, "-show_data_hash", "md5", *entries)["packets"]]


def psnr(ours, theirs):
    """Of two runs of bytes."""
    assert len(ours) == len(theirs)
    difference = np.frombuffer(ours, np.uint8).astype(float) - np.frombuffer(theirs, np.uint8)
    return 10 * np.log10(255**2 / max(np.mean(difference**2), 1e-9))


def make_flash_and_beep(path):
    """Two seconds that turn from black to white, and from silence to a tone, after one."""
    picture = "color=black:size=64x48:rate=30:duration=2,drawbox=c=white:t=fill:enable='gte(n,30)'"
    sound = "aevalsrc='gte(t,1)*sin(2*PI*1000*t)/2':duration=2:sample_rate=44100"
    codec = ["-c:v", "libx264", "-c:a", "aac"] if path.suffix == ".ts" else []
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-g", 12, *codec, path)
    return path


def flash_time(path):
    levels = raw_frames(path, "-vf", "scale=1:1", "-pix_fmt", "gray")
    return next(t for t, level in zip(frame_times(path), levels, strict=True) if level > 128)


def sound_times(path, louder_than):
    """Of each loud sample, by the time of the piece that holds it."""
    entries = ["-select_streams", "a:0", "-show_entries", "frame=pts_time,nb_samples"]
    described = ffprobe(path, *entries, "-show_entries", "stream=sample_rate")
    rate = int(described["streams"][0]["sample_rate"])
    times = [float(p["pts_time"]) + np.arange(p["nb_samples"]) / rate for p in described["frames"]]
    raw = ffmpeg("-i", path, "-map", "0:a:0", "-ac", 1, "-f", "f32le", "-")
    return np.concatenate(times)[np.abs(np.frombuffer(raw, np.float32)) > louder_than]


def beep_time(path):
    return sound_times(path, louder_than=0.06)[0]
