"""An X server of the tests' own, and the program's window in it."""

import json
import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

PATIENCE = 120
SCREEN = (800, 600)


class Desktop:
    """Xvfb with a window manager, since closing a window and the full screen go through one."""

    def __init__(self):
        for program in ("Xvfb", "openbox", "xdotool", "xwininfo"):
            if not shutil.which(program):
                pytest.skip(f"{program} is missing: run scripts/setup test")
        screen = ["-screen", "0", "{}x{}x24".format(*SCREEN)]
        quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen],
            stdout=subprocess.PIPE,
            **quiet,
        )
        self.name = f":{int(self.server.stdout.readline())}"
        self.environment = os.environ | {"DISPLAY": self.name}
        # It says when it is ready for windows.
        self.manager = subprocess.Popen(
            ["openbox", "--sm-disable", "--startup", "echo ready"],
            env=self.environment,
            stdout=subprocess.PIPE,
            **quiet,
        )
        while self.manager.stdout.readline() not in (b"ready\n", b""):
            pass

    def xdotool(self, *args):
        command = ["xdotool", *map(str, args)]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE, "check": False}
        return subprocess.run(command, env=self.environment, **options).stdout.strip()

    def close(self):
        for process in (self.manager, self.server):
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            process.stdout.close()


class Player:
    """`framelane play` in the background, once its window has the keyboard."""

    def __init__(self, program, desktop, folder, *args):
        self.desktop, self.folder = desktop, folder
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [program, "play", "--stats", "stats.json", *map(str, args)],
                cwd=folder,
                env=desktop.environment,
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def find_window(self):
        search = ("search", "--all", "--onlyvisible", "--pid", self.process.pid)
        self.window = self.wait_until(lambda: self.desktop.xdotool(*search, "--class", "framelane"))
        self.wait_until(lambda: self.desktop.xdotool("getactivewindow") == self.window)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def title(self):
        return self.desktop.xdotool("getwindowname", self.window)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert self.process.poll() is None, f"it has ended:\n{self.log}"
            assert time.monotonic() < deadline, f"it has not come so far:\n{self.log}"
            time.sleep(0.03)
        return outcome

    def press(self, *keys):
        self.desktop.xdotool("key", *keys)

    def picture(self):
        """What the X server shows in the window."""
        report = subprocess.run(
            ["xwininfo", "-id", self.window],
            env=self.desktop.environment,
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        facts = dict(line.strip().split(": ", 1) for line in report.splitlines() if ": " in line)
        left, top = (int(facts[f"Absolute upper-left {axis}"]) for axis in "XY")
        box = (left, top, left + int(facts["Width"]), top + int(facts["Height"]))
        return np.asarray(ImageGrab.grab(box, xdisplay=self.desktop.name)).astype(int)

    def wait_for_picture(self, expected, levels=3):
        def is_shown():
            shown = self.picture()
            return shown.shape == expected.shape and np.abs(shown - expected).max() <= levels

        self.wait_until(is_shown)

    def end(self):
        """Waits for the exit status."""
        return self.process.wait(PATIENCE)

    def counts(self):
        steps = json.loads((self.folder / "stats.json").read_text())["steps"]
        return next(step["counts"] for step in steps if step["type"] == "Display")

    def kill(self):
        self.process.kill()
        self.process.wait()
