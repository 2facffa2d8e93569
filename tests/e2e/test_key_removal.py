"""The gate for every registered module: each of its properties is left out, and spoilt, in turn.

The modules, classes and defaults come from `describe --all`. test_truth_map.py does the same for
the keys of SiMa's stage configs.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from conftest import PROGRAM
from fake_devices import Mode, noise
from module_rigs import INPUTS, RIGS, Rig, write_inputs
from rtsp_server import serving
from sound_files import tones
from test_audio import alsa
from test_speech import model  # noqa: F401 (a fixture)

# With more threads, each of the many networks would have helpers that spin.
BRIEFLY = ("--device=cpu", "--threads=1", "--frames=2")
# Read from the registry's own indexes, since tests are collected before any fixture runs.
NAMES = sorted(
    module["name"]
    for index in (PROGRAM.parents[1] / "lib/framelane").glob("*.family.json")
    for module in json.loads(index.read_text())["modules"]
)


@dataclass
class Subject:
    described: dict
    rig: Rig
    call: Callable
    server: str = ""

    @property
    def name(self):
        return self.described["name"]

    @property
    def specs(self):
        return self.described["properties"]

    def variants(self):
        """With no default spelt out, with all of them, and with all but each one."""
        defaults = {
            spec["name"]: spec["default"]
            for spec in self.specs
            if spec["default"] and spec["name"] not in self.rig.given
        }
        all_but_one = [without(defaults, name) for name in defaults if not self.rig.needs]
        return [self.rig.given | chosen for chosen in [{}, defaults, *all_but_one]]

    def line(self, variants):
        """Gives each variant, by its id, a branch of its own."""
        inputs, outputs = (
            [pin for pin in self.described[side] if pin["required"]]
            for side in ("inputs", "outputs")
        )
        chains = []
        if inputs:
            kinds = inputs[0]["frameTypes"] or ["image"]
            before = self.rig.before or next(INPUTS[kind] for kind in INPUTS if kind in kinds)
            chains.append(f"{before} id=before")
        for id, properties in variants.items():
            words = [
                f"{key}={shlex.quote(str(value).format(out=id, server=self.server))}"
                for key, value in properties.items()
            ]
            chains.append(" ".join([self.name, f"id={id}", *words]))
            chains += [f"@before ! @{id}.{pin['name']}" for pin in inputs]
            chains += [f"@{id}.{pin['name']} ! {self.writer(id, pin)}" for pin in outputs[:1]]
        return " ;\n".join(chains)

    def writer(self, id, pin):
        if not self.rig.gives_output:
            return "StatSink"
        kinds = pin["frameTypes"]
        suffix = "jsonl" if "records" in kinds and "image" not in kinds else "raw"
        return f"FileWriter path={id}.{pin['name']}.{suffix}"


def without(properties, name):
    return {key: value for key, value in properties.items() if key != name}


@pytest.fixture(scope="module")
def described(framelane):
    modules = json.loads(framelane("describe", "--all", "--json").stdout)["modules"]
    return {module["name"]: module for module in modules}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(params=NAMES)
def subject(request, framelane, described, inputs, tmp_path):
    """A module in a folder with the inputs, and with stand-ins for the devices that it needs."""
    if request.param not in described:
        pytest.skip(f"{request.param}'s family was not built")
    rig, environment, url = RIGS.get(request.param, Rig()), None, ""
    shutil.copytree(inputs, tmp_path, copy_function=os.link, dirs_exist_ok=True)
    if rig.needs == "camera":
        devices = request.getfixturevalue("devices")
        devices.add_camera(Mode("YUYV", noise("YUYV", 1, 640, 480), 640, 480))
        devices.add("video10")
        environment = devices.environment
    elif rig.needs == "microphone":
        environment = alsa(tmp_path, default=tones(1, 44100, 2))
    elif rig.needs == "server":
        clip, relays = serving(inputs / "clip.mkv"), {"/m0": ["h264"], "/m1": ["h264"]}
        url = request.getfixturevalue("rig").server(files={"/clip": clip}, relays=relays).url("")
    elif rig.needs == "desktop":
        environment = request.getfixturevalue("desktop").environment
    elif rig.needs == "whisper":
        (tmp_path / "whisper.bin").symlink_to(request.getfixturevalue("model"))

    def call(verb, line, *options):
        """The program must neither crash, hang nor report a bug of its own."""
        result = framelane(verb, line, *options, cwd=tmp_path, env=environment, check=False)
        said = result.stdout + result.stderr
        if "E971" in said:
            pytest.skip("this build has no whisper.cpp")
        assert result.returncode == 0 or result.returncode in (1, 2) and re.search(r"E\d{3}", said)
        assert not re.search(r"\bE(101|900)\b|^error: ", said, re.MULTILINE), said
        return result

    return Subject(described[request.param], rig, call, url)


def test_the_gate_covers_the_registry(described):
    assert set(described) <= set(NAMES) and described
    assert set(RIGS) <= set(NAMES)


def test_each_key_gives_its_default_or_its_error(subject, tmp_path):
    check_defaults(subject, tmp_path)
    check_refusals(subject)
    for spec in subject.specs:
        if spec["name"] in subject.rig.given and not spec["required"]:
            check_derived(subject, spec)


def check_defaults(subject, folder):
    """It runs whatever is left out, and gives what it gives with the declared defaults."""
    variants = {f"m{i}": variant for i, variant in enumerate(subject.variants())}
    together = [{id: one} for id, one in variants.items()] if subject.rig.needs else [variants]
    for some in together:
        result = subject.call("run", subject.line(some), *BRIEFLY)
        if subject.rig.refusal:
            assert result.returncode == 1 and subject.rig.refusal in result.stderr
            return
        assert result.returncode == 0, f"does it need a line in module_rigs.py?\n{result.stderr}"
        assert "W200" not in result.stderr
    if subject.rig.gives_output:
        outputs = [[f.read_bytes() for f in sorted(folder.glob(f"{id}.*"))] for id in variants]
        assert outputs[0] and all(outputs[0])
        for output, variant in zip(outputs, variants.values(), strict=True):
            is_same = output == outputs[0]
            assert is_same, variant


def check_refusals(subject):
    """A required key that is missing, and any bad value, is an error at that key."""
    given, cases = subject.rig.given, []
    for spec in subject.specs:
        name = spec["name"]
        if spec["required"]:
            cases.append((name, "E205", without(given, name)))
        if spec["type"] != "string":
            cases.append((name, "E203" if "enumValues" in spec else "E201", given | {name: "many"}))
        for end, step in (("min", -1), ("max", 1)):
            if end in spec and abs(limit := float(spec[end])) < 2**52:
                cases.append((name, "E202", given | {name: limit + step}))
    if cases:
        line = subject.line({f"m{i}": case[2] for i, case in enumerate(cases)})
        issues = json.loads(subject.call("validate", line, "--json").stdout)["issues"]
        errors = {(i["location"], i["code"]) for i in issues if i["level"] == "error"}
        assert errors == {(f"modules.m{i}.props.{c[0]}", c[1]) for i, c in enumerate(cases)}


def check_derived(subject, spec):
    """Where nothing else gives a key's value, the error must name it."""
    line = subject.line({"m0": without(subject.rig.given, spec["name"])})
    result = subject.call("run", line, *BRIEFLY)
    if result.returncode != 0:
        assert spec["keyClass"] == "derived" and spec["name"] in result.stderr, result.stderr
