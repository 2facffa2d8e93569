"""A real RTSP server on loopback, and runs of the program that go on beside it."""

import functools
import itertools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from video_files import raw_frames

# Debian's python3-gi serves only the system's Python.
SYSTEM_PYTHON = "/usr/bin/python3"
SERVER = Path(__file__).with_name("rtsp_server_main.py")
PATIENCE = 120
PICTURE_BYTES = 160 * 120 * 3 // 2
TO_FILES = "FileWriter path=out/{index:05}.raw"
# Keeps a loaded machine from dropping frames or timing out, in tests that are about neither.
PATIENT = f"buffer_seconds={PATIENCE} buffer_frames=100000 timeout={PATIENCE}"
QUICK = "reconnect_max_delay=0.1"
GROUP = 10
# Closed groups of one length, with B-frames.
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-g", GROUP, "-sc_threshold", 0]
HEVC = ["-c:v", "libx265", "-x265-params", f"keyint={GROUP}:open-gop=0:scenecut=0:log-level=none"]


@functools.cache
def has_server():
    check = "import gi; gi.require_version('GstRtspServer', '1.0')"
    return (
        Path(SYSTEM_PYTHON).exists()
        and subprocess.run([SYSTEM_PYTHON, "-c", check], capture_output=True).returncode == 0
    )


def serving(clip, codec="h264", sound=False):
    """The pipeline that plays a Matroska file, from its start for each client."""
    source = f'filesrc location="{clip}" ! matroskademux name=file'
    video = f"file.video_0 ! queue ! rtp{codec}pay name=pay0 pt=96"
    audio = "file.audio_0 ! queue ! rtpmp4gpay name=pay1 pt=97" if sound else ""
    return f"{source} {video} {audio}"


def split(data, size=PICTURE_BYTES):
    return [data[start : start + size] for start in range(0, len(data), size)]


def positions_in(clip, pictures):
    """Where each picture is in the clip as FFmpeg decodes it; None for one that is not there."""
    places = {picture: n for n, picture in enumerate(split(raw_frames(clip), len(pictures[0])))}
    return [places.get(picture) for picture in pictures]


def assert_whole_groups(positions):
    """Every picture is one of the clip's, and each group that shows at all shows its key frame."""
    assert None not in positions
    for before, position in itertools.pairwise([-GROUP, *positions]):
        assert position % GROUP == 0 or (position > before and position // GROUP == before // GROUP)


class Server:
    """The keyword arguments are the settings in rtsp_server_main.py."""

    def __init__(self, **settings):
        if not has_server():
            pytest.skip("GStreamer's RTSP server is missing: run scripts/setup test")
        self.settings = {"port": 0, "files": {}, "relays": {}, "login": None}
        self.start(**settings)

    def start(self, **changes):
        """After kill(), on the same port."""
        self.settings |= changes
        command = [SYSTEM_PYTHON, SERVER, json.dumps(self.settings)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.settings["port"] = int(self.process.stdout.readline())

    def url(self, path, login=""):
        return f"rtsp://{login}{'@' if login else ''}127.0.0.1:{self.settings['port']}{path}"

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


class Run:
    """`framelane run` in the background, in a folder of its own."""

    def __init__(self, program, folder, *args):
        folder.mkdir()
        self.folder = folder
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [program, "run", "--stats", "stats.json", *map(str, args)],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def files(self):
        return sorted((self.folder / "out").glob("[!.]*"))

    def pictures(self):
        return [file.read_bytes() for file in self.files()]

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None or condition(), f"it has ended:\n{self.log}"
            assert time.monotonic() < deadline, f"it has not come so far:\n{self.log}"
            time.sleep(0.02)

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log)

    def wait_for_more_files(self, count):
        wanted = len(self.files()) + count
        self.wait_until(lambda: len(self.files()) >= wanted)

    def end(self):
        """Waits for the exit status."""
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.end()

    def kill(self):
        if not self.process.stdout.closed:
            self.process.kill()
            self.end()

    def counts(self, module_type):
        """From the statistics of a run that has ended."""
        steps = json.loads((self.folder / "stats.json").read_text())["steps"]
        return next(step["counts"] for step in steps if step["type"] == module_type)

    def usage(self):
        """Resident bytes, and open descriptors."""
        own = Path("/proc") / str(self.process.pid)
        pages = int((own / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE"), len(os.listdir(own / "fd"))


class Rig:
    """Starts servers and runs, and ends them all."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.started = []

    def server(self, **settings):
        self.started.append(Server(**settings))
        return self.started[-1]

    def run(self, *args):
        self.started.append(Run(self.program, self.folder / f"run{len(self.started)}", *args))
        return self.started[-1]

    def close(self):
        for each in self.started:
            each.kill()
