"""Works through one page's blocks in order, in one folder, as a reader would."""

import ast
import contextlib
import importlib.util
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from . import stand_ins
from .excerpts import tested_by
from .inputs import PLACEHOLDERS
from .shown import has_shape, json_among, json_values, shows_text
from .stand_ins import REPOSITORY
from .surroundings import Surroundings

PATIENCE = 120
OPTIONAL_MODULES = {"cupy", "torch", "torchvision"}
USES_RAY = re.compile(r"\bray\b")


def end_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Page:
    """`request` is that of the test in progress."""

    def __init__(self, folder, inputs, request):
        self.own, self.folder = folder, folder / "work"
        self.folder.mkdir()
        self.inputs, self.request = inputs, request
        self.program = request.getfixturevalue("program")
        self.has_gpu = not request.getfixturevalue("no_gpu_reason")
        self.surroundings = Surroundings(folder, inputs)
        self.interpreter = None
        self.printed = ""  # By the last sample; None if that could not be run.
        self.missing = {}  # Why each input cannot be had.
        self.unbound = set()  # What the Python samples that were skipped would have defined.
        self.shortfalls = []

        (folder / "bin").mkdir()
        for name in stand_ins.REAL:
            if found := shutil.which(name):
                (folder / "bin" / name).symlink_to(found)
        for name in ("framelane", *stand_ins.CHECKS):
            stand_ins.write_launcher((self.folder if "/" in name else folder / "bin") / name, name)

    def close(self):
        if self.interpreter:
            self.interpreter.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.interpreter.wait(30)
            end_group(self.interpreter)
            self.answers.close()
        self.surroundings.close()

    def run(self, block, blocks):
        """Returns what was not run as it stands, and why. `blocks` are all those of the page."""
        self.shortfalls, self.blocks = [], blocks
        if "setup" in block.marks:
            self.shell(block.marks["setup"])
        if "test" in block.marks:
            (self.own / "sample").write_text(self.prepare(block.text))
            self.shell(block.marks["test"], block.text)
        elif "from" in block.marks:
            self.shell(block.marks["from"])
            self.compare(block)
        elif block.language in ("output", "jsonl"):
            self.compare(block)
        elif block.language in ("c", "cpp", "cmake"):
            stand_ins.project_file("tests")
            assert tested_by(block.text, REPOSITORY), "no file of excerpts.py's TESTED has this"
        elif block.language == "usage":
            stand_ins.check_usage(block.text, self.program)
        elif block.language != "text":
            runners = {"sh": self.shell, "console": self.console, "python": self.python}
            runners |= {"pipeline": self.pipeline, "json": self.pipeline_file}
            assert block.language in runners, f"a {block.language} block needs a `test` mark"
            runners[block.language](block.text)
        return self.shortfalls

    def prepare(self, text):
        """Gets the inputs that it mentions, and returns it as it is to be run."""
        for word, meant in PLACEHOLDERS.items():
            text = re.sub(rf"(?<![\w$]){word}\b", meant, text)
        for name in self.inputs.mentioned(text):
            try:
                self.inputs.place(name, self.folder, self.request)
            except pytest.skip.Exception as reason:
                self.missing[name] = reason.msg
        return self.surroundings.confine(text, self.request)

    def environment(self, text):
        settings = {"program": str(self.program), "has_gpu": self.has_gpu, "missing": self.missing}
        inherited = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
        return (inherited | self.surroundings.environment(text, self.request)) | {
            "HOME": str(self.folder),
            "PATH": str(self.own / "bin"),
            "PYTHONPATH": str(self.program.parents[1] / "python"),
            "SAMPLE": str(self.own / "sample"),
            "SAMPLE_SETTINGS": json.dumps(settings | {"log": str(self.own / "calls")}),
        }

    def shell(self, commands, sample=""):
        """Every command must succeed, also one in the background."""
        script = re.sub(r"(?m) &$", " & started+=($!)", self.prepare(commands))
        script += '\nfor job in "${started[@]}"; do wait "$job"; done'
        # `set -e` overlooks a command that fails before `&&`.
        script = script.replace(" && ", "; ")
        self.bash(script, self.environment(commands + sample))

    def bash(self, script, environment):
        (self.own / "calls").write_text("")
        with (self.own / "printed").open("w") as printed:
            process = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", script],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
        finally:
            end_group(process)
        self.printed = (self.own / "printed").read_text(errors="replace")
        assert process.returncode == 0, (
            f"status {process.returncode} of\n{script}\n\n{self.printed[-3000:]}"
        )
        self.assert_no_surprise()
        for record in json_values((self.own / "calls").read_text()):
            self.check_call(**record)

    def assert_no_surprise(self):
        """A misspelt property is only a warning."""
        shown = "".join(block.text for block in self.blocks)
        for code in re.findall(r"warning (W[123]\d\d)", self.printed):
            assert code in shown, self.printed

    def check_call(self, call, why, folder):
        name, *arguments = call
        if name == "framelane":
            stand_ins.check_framelane(arguments, self.program, folder, self.missing)
        elif check := stand_ins.CHECKS[name]:
            check(*arguments)
            why += ", but its arguments exist"
        self.shortfalls.append(f"`{' '.join(call[:2])}` {why}")

    def console(self, session):
        """A command follows `$ `, and goes on while it has a quote open."""
        for turn in re.split(r"(?m)^\$ ", session)[1:]:
            command, *lines = turn.splitlines()
            while command.count("'") % 2 or command.endswith("\\"):
                command += "\n" + lines.pop(0)
            self.shell(command)
            self.compare_text("\n".join(lines))

    def pipeline(self, line):
        line = re.sub(r"^\.\.\.", "FileReader path=photo.jpg", line.strip())
        line = re.sub(r"\.\.\.$", "StatSink", line)
        self.shell(f"framelane run {shlex.quote(line)}")

    def pipeline_file(self, text):
        assert "modules" in json.loads(text), "JSON other than a pipeline needs a mark"
        (self.folder / "sample.json").write_text(self.prepare(text))
        self.shell("framelane run sample.json", text)

    def compare(self, block):
        if self.printed is None:
            self.shortfalls.append("the sample that prints this was not run")
        elif block.language in ("json", "jsonl"):
            texts = [self.printed, *(file.read_text() for file in self.folder.rglob("*.jsonl"))]
            real = [value for text in texts for value in json_among(text)]
            for shown in json_values(block.text):
                assert any(has_shape(shown, value) for value in real), str(real)[:3000]
        else:
            self.compare_text(block.text)

    def compare_text(self, shown):
        assert not shown or shows_text(shown, self.printed), f"it printed:\n{self.printed}"

    def python(self, code):
        code = self.prepare(code)
        tree = ast.parse(code)
        lack = next((why for name, why in self.missing.items() if name in code), None)
        needs_gpu = re.search(r"cuda|cupy|gpus?=[^0]", re.sub(r'#.*|target="cuda"', "", code))
        if needs_gpu and not self.has_gpu and "is_available()" not in code:
            lack = "there is no GPU"
        if USES_RAY.search(code):
            if not lack and importlib.util.find_spec("ray"):
                return self.on_a_cluster(code)
            lack = lack or "there is no ray"
        if not lack:
            answer = self.interpret(code)
            unknown = answer.get("unknown")
            if unknown not in OPTIONAL_MODULES | self.unbound:
                assert "error" not in answer, f"{answer['error']}\n{self.printed}"
                return self.assert_no_surprise()
            lack = f"there is no {unknown}"
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and re.match(r"\w+Reader .* ! ", str(node.value)):
                line = f"{node.value}{'' if 'Writer' in node.value else ' ! StatSink'}"
                stand_ins.check_pipeline(line, self.program, self.folder, self.missing)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.unbound.add(node.id)
            elif isinstance(node, ast.alias | ast.FunctionDef | ast.ClassDef):
                self.unbound.add(getattr(node, "asname", None) or node.name)
        self.printed = None
        self.shortfalls.append(f"only parsed and its pipelines planned, as {lack}")

    def on_a_cluster(self, code):
        """One on loopback, since the one that Ray would start looks for a cloud around it."""
        self.skip_without_python()
        (self.folder / "sample.py").write_text(code)
        cluster = Path(__file__).parents[1] / "ray_cluster.py"
        self.bash(shlex.join([sys.executable, str(cluster), "sample.py"]), self.environment(code))

    def skip_without_python(self):
        if not list(self.program.parents[1].glob("python/framelane/_native*")):
            pytest.skip("this build has no Python package")

    def interpret(self, code):
        log = self.own / "interpreted"
        if not self.interpreter:
            self.start_interpreter(log)
        start = log.stat().st_size
        file = self.own / f"sample{len(list(self.own.glob('*.py')))}.py"
        file.write_text(code)
        print(file, file=self.interpreter.stdin, flush=True)
        answer = select.select([self.answers], [], [], PATIENCE)[0] and self.answers.readline()
        self.printed = log.read_bytes()[start:].decode(errors="replace")
        assert answer, f"Python died or hung:\n{self.printed}"
        return json.loads(answer)

    def start_interpreter(self, log):
        self.skip_without_python()
        code = "".join(block.text for block in self.blocks if block.language == "python")
        reading, writing = os.pipe()
        with log.open("w") as output:
            self.interpreter = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("interpreter.py"), str(writing)],
                cwd=self.folder,
                env=self.environment(code),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[writing],
                start_new_session=True,
                text=True,
            )
        os.close(writing)
        self.answers = os.fdopen(reading)
