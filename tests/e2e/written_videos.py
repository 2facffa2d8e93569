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


def flash_times(path):
    """Of each picture that is the first of a white stretch."""
    is_white = np.frombuffer(raw_frames(path, "-vf", "scale=1:1", "-pix_fmt", "gray"), "u1") > 128
    return np.array(frame_times(path))[np.diff(is_white, prepend=False) & is_white]


def flash_time(path):
    return flash_times(path)[0]


def loud_times(path):
    """Of each loud sample, by the time of the piece that holds it."""
    entries = ["-select_streams", "a:0", "-show_entries", "frame=pts_time,nb_samples"]
    described = ffprobe(path, *entries, "-show_entries", "stream=sample_rate")
    rate = int(described["streams"][0]["sample_rate"])
    times = [float(p["pts_time"]) + np.arange(p["nb_samples"]) / rate for p in described["frames"]]
    raw = ffmpeg("-i", path, "-map", "0:a:0", "-ac", 1, "-f", "f32le", "-")
    return np.concatenate(times)[np.abs(np.frombuffer(raw, np.float32)) > 0.06]


def beep_time(path):
    return loud_times(path)[0]
