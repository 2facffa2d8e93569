"""Runs a job of fault_jobs.py: plainly, held at each call on a file, or short of room."""

import functools
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
from dataclasses import dataclass

import pytest
from batch_files import files_in
from fault_jobs import ORACLES, digest, is_whole

PATIENCE = 120  # Seconds after which a run counts as hung.
PAGE_BYTES = resource.getpagesize()
# The filler keeps the size from zero, which means no limit. The mount ends with the namespace.
ON_A_SMALL_DISK = f"""
mount -t tmpfs -o size=$(($0 + {PAGE_BYTES})) none out && echo > out/.filler || exit 77
"$@"; status=$?
rm out/.filler; cp -r out kept; exit $status
"""


@functools.cache
def can_mount():
    command = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/tmp"]
    if not shutil.which("unshare"):
        return False
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@dataclass(frozen=True)
class Call:
    name: str  # open, read, write, link or rename
    path: str  # From the job's folder.


@dataclass
class Outcome:
    status: int
    log: list  # Of its JSON lines.
    files: dict  # The frames of each file in out/, by its name there; None for copied damage.

    @property
    def frames(self):
        results = (frames for name, frames in self.files.items() if not name.startswith("side/"))
        return [frame for frames in results for frame in frames or []]

    @property
    def summary(self):
        return next((line for line in self.log if line.get("code") == "I_SUMMARY"), None)

    def says(self, words, levels=("warning", "error")):
        return any(words in json.dumps(line) for line in self.log if line["level"] in levels)


class Workshop:
    """One job's folder. `good` is the outcome of a run with no fault, and `calls` are its calls."""

    def __init__(self, program, job, root):
        self.program, self.job, self.root = program, job, root
        self.helpers = program.parents[1] / "lib/test-faults"
        if not self.helpers.is_dir():
            pytest.fail(f"{self.helpers} is missing: build the tests", pytrace=False)
        self.folder = root / "work"
        self.out = self.folder / "out"
        self.judged = {}
        (root / "fresh/in").mkdir(parents=True)
        job.make_inputs(root / "fresh")
        self.reset()
        self.inputs = [str(path.relative_to(self.folder)) for path in files_in(self.folder / "in")]
        self.calls = []
        self.good = self.run_held(lambda call, _: self.calls.append(call))
        self.sizes = [path.stat().st_size for path in files_in(self.out)]

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.root / "fresh", self.folder)

    def log(self):
        """The whole lines so far."""
        return list(map(json.loads, (self.root / "log").read_text().split("\n")[:-1]))

    def judge(self, folder, damaged_input=None):
        """As Outcome.files. Fails unless every file is whole."""
        files = {}
        for path in files_in(folder):
            # A file that replaces another is whole by the time it has this name.
            if path.name.startswith(".framelane-") and folder / "side" == path.parent:
                continue
            if path.suffix == ".finished":  # For --resume, on a disk with no attributes.
                continue
            if self._has_copied(damaged_input, path):
                files[path.name] = None
                continue
            key = (path.suffix, digest(path.read_bytes()))
            if key not in self.judged:
                assert path.suffix in ORACLES, f"{path} was left behind"
                self.judged[key] = ORACLES[path.suffix](path)
            files[str(path.relative_to(folder))] = self.judged[key]
        return files

    def run(self, step="", damaged_input=None):
        return self._finish(self._start(step=step), damaged_input=damaged_input)

    def run_held(self, on_call):
        """`on_call(call, process)` returns None to see the next call too. Else that call fails with
        the errno that it returns, or passes with 0, and the run is held no more."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours:
            with theirs:
                gate = str(self.helpers / "libfile-gate.so")
                environment = {"LD_PRELOAD": gate, "FILE_GATE": str(theirs.fileno())}
                process = self._start(environment=environment, pass_fds=[theirs.fileno()])
            ours.settimeout(PATIENCE)
            try:
                self._answer(ours, process, on_call)
            except BaseException:
                process.kill()
                process.wait()
                raise
        return self._finish(process)

    def run_short_of_room(self, share, holds_temporary_files):
        """With `share` of the room that the outputs need, on a disk of its own where this user can
        mount one, and else by a limit on the size of files."""
        self.out.mkdir()
        if not can_mount():
            limit = int(share * max(self.sizes))
            command = ["prlimit", f"--fsize={limit}"]
            return self._finish(self._start(command, pipes_log=True))
        pages = int(share * sum(-(-size // PAGE_BYTES) for size in self.sizes))
        command = ["unshare", "-rm", "sh", "-c", ON_A_SMALL_DISK, str(pages * PAGE_BYTES)]
        environment = {"TMPDIR": str(self.out)} if holds_temporary_files else {}
        return self._finish(self._start(command, environment=environment), self.folder / "kept")

    def _has_copied(self, damaged_input, output):
        if not self.job.copies or damaged_input != f"in/{output.name}":
            return False
        return not is_whole(output) and not is_whole(self.folder / damaged_input)

    def _answer(self, gate, process, on_call):
        error = None
        while error is None and (message := gate.recv(8192).decode()):
            name, path = message.split(" ", 1)
            error = on_call(Call(name, os.path.relpath(self.folder / path, self.folder)), process)
            if process.poll() is None:
                gate.send(bytes([error or 0]))

    def _start(self, prefix=(), step="", environment=None, pipes_log=False, **options):
        words = self.job.command.replace("STEP", step).split()
        settings = {"FRAMELANE_LOG_FORMAT": "json", "FRAMELANE_PLUGIN_PATH": str(self.helpers)}
        with (self.root / "log").open("w") as log:
            return subprocess.Popen(
                [*prefix, self.program, *words],
                cwd=self.folder,
                env=os.environ | settings | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE if pipes_log else log,
                start_new_session=True,
                **options,
            )

    def _finish(self, process, outputs=None, damaged_input=None):
        try:
            _, piped_log = process.communicate(timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            raise
        if piped_log is not None:
            (self.root / "log").write_bytes(piped_log)
        print(f"status {process.returncode}:", (self.root / "log").read_text())
        files = self.judge(outputs or self.out, damaged_input)
        return Outcome(process.returncode, self.log(), files)
