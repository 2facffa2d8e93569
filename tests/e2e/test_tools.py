"""What editors, shells and other programs read: queries, the JSON Schema, completion, the pages."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
import reference

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def described(framelane):
    return json.loads(framelane("describe", "--all", "--json").stdout)["modules"]


def test_queries_agree_with_the_descriptions(framelane, described):
    def listed(*options):
        return json.loads(framelane("list-modules", "--json", *options).stdout)

    gpu_transforms = [
        m for m in described if m["category"] == "transform" and "backend:cuda" in m["tags"]
    ]
    for options in (
        ["--category", "transform", "--backend", "cuda"],
        ["--tag", "category:transform", "--tag", "backend:cuda"],
    ):
        assert [m["name"] for m in listed(*options)["modules"]] == [
            m["name"] for m in gpu_transforms
        ]
        tags = {tag for module in gpu_transforms for tag in module["tags"]}
        assert listed(*options, "--list-tags") == {"tags": sorted(tags)}
    every_tag = sorted({tag for module in described for tag in module["tags"]})
    assert framelane("list-modules", "--list-tags").stdout.split() == every_tag


def test_a_misspelt_tag_is_named(framelane):
    for option in ("--tag", "--exclude-tag"):
        log = framelane("list-modules", option, "function:resise").stderr
        assert "W982" in log and "'function:resize'" in log
    assert "W982" not in framelane("list-modules", "--tag", "category:sink").stderr


def test_a_tag_needs_no_prefix_and_narrows_a_category(framelane):
    def names(*query):
        found = json.loads(framelane("list-modules", *query, "--json").stdout)
        return [module["name"] for module in found["modules"]]

    assert names("--tag", "resize", "--tag", "cuda") == ["ResizeNPPI"]
    assert names("--tag", "opencv", "--category", "Source") == ["WebCamSource"]
    assert names("--tag", "function:color-convert", "--backend", "auto") == ["Convert"]


def test_help_takes_a_verb_and_a_misspelt_verb_is_named(framelane):
    assert framelane("help", "validate").stdout == framelane("validate", "--help").stdout
    refused = framelane("valdate", "p.json", check=False)
    assert refused.returncode == 3 and "Did you mean 'validate'?" in refused.stderr


def test_live_properties_are_marked(framelane, described):
    adjust = next(module for module in described if module["name"] == "Adjust")
    assert {(p["live"], p["mutability"]) for p in adjust["properties"]} == {(True, "dynamic")}
    reader = next(module for module in described if module["name"] == "FileReader")
    assert not any(spec["live"] for spec in reader["properties"])
    assert re.search(r"contrast \(.*live", framelane("describe", "Adjust").stdout)


def test_the_reference_is_not_stale(framelane, described):
    if "not built" in framelane("doctor").stdout:
        pytest.skip("the reference needs a build with every family")
    found = {page.name: page.read_text() for page in (REPOSITORY / "docs/reference").iterdir()}
    is_fresh = found == reference.pages(described)
    assert is_fresh, "run `make reference`"


def test_doctor_checks_plugins_and_the_pdf_renderer(framelane, tmp_path):
    index = {"family": "mine", "library": "gone.so", "modules": [{"name": "Mine"}]}
    (tmp_path / "mine.family.json").write_text(json.dumps(index))
    environment = os.environ | {"FRAMELANE_PLUGIN_PATH": str(tmp_path), "PATH": str(tmp_path)}
    result = framelane("doctor", env=environment, check=False)
    assert result.returncode == 2
    assert re.search(r"PDF renderer: none.*poppler.*mine +broken: .*gone\.so", result.stdout, re.S)


@pytest.fixture(scope="module")
def validators(framelane):
    """Under the plain schema, and under the strict one."""
    jsonschema = pytest.importorskip("jsonschema")
    schemas = [json.loads(framelane("schema", *flag).stdout) for flag in ([], ["--strict"])]
    validator = jsonschema.validators.validator_for(schemas[0], default=None)
    validator.check_schema(schemas[1])
    return [validator(schema) for schema in schemas]


def pipeline(module, **rest):
    modules = {"in": {"type": "TestSignalGenerator"}, "it": module, "out": {"type": "StatSink"}}
    connections = [{"from": "in", "to": "it"}, {"from": "it", "to": "out"}]
    return {"$schema": "framelane.json", "modules": modules, "connections": connections} | rest


def resize(**props):
    return pipeline({"type": "Resize", "props": {"width": 8} | props})


def test_the_schema_accepts_the_examples(validators):
    examples = list((REPOSITORY / "examples").glob("*.json"))
    assert examples
    for example in examples:
        validators[1].validate(json.loads(example.read_text()))


def test_the_schema_accepts_aprapipes_files(validators, shared):
    files = list((shared / "data/pipelines").rglob("*.json"))
    assert files
    for file in files:
        validators[0].validate(json.loads(file.read_text()))


@pytest.mark.parametrize(
    ("document", "verdicts"),
    [
        (resize(interpolation="BiCubic", **{"#why": None}), [True, True]),
        (pipeline({"type": "ImageEncode", "props": {"subsampling": 444}}), [True, True]),
        (pipeline({"type": "Affine", "props": {"matrix": [1, 0, 0, 0, 1, 0.5]}}), [True, True]),
        (resize(hieght=8), [True, False]),
        (pipeline({"type": "Flip"}, settings={"queue_sise": 4}), [True, False]),
        (pipeline({"type": "Flip", "devcie": "cpu"}), [True, False]),
        *(
            (document, [False, False])
            for document in (
                resize(width="wide"),
                resize(width=0),
                resize(width=1.5),
                resize(antialias="maybe"),
                resize(interpolation="cubical"),
                pipeline({"type": "Affine", "props": {"matrix": ["one"]}}),
                pipeline({"type": "Rotate"}),
                pipeline({"type": "Rotate", "props": {"expand": True}}),
                pipeline({"type": "Resise"}),
                pipeline({"props": {}}),
                pipeline({"type": "Flip", "device": "tpu"}),
                pipeline({"type": "Flip"}, format=2),
                pipeline({"type": "Flip"}, connections=[{"from": "in"}]),
                pipeline({"type": "Flip"}, connections=[{"from": "in", "to": "it", "sieve": []}]),
                pipeline({"type": "Flip"}, settings={"queue_size": "long"}),
                {"modules": {}},
            )
        ),
    ],
)
def test_the_schema_and_validate_agree(framelane, validators, tmp_path, document, verdicts):
    assert [validator.is_valid(document) for validator in validators] == verdicts
    (tmp_path / "p.json").write_text(json.dumps(document))
    for flags, verdict in zip(([], ["--strict"]), verdicts, strict=True):
        result = framelane("validate", tmp_path / "p.json", *flags, check=False)
        assert (result.returncode == 0) == verdict, result.stderr


def test_the_schema_offers_every_property_with_a_default_that_it_accepts(validators, described):
    rules = validators[0].schema["definitions"]["module"]["allOf"]
    for module, rule in zip(described, rules, strict=True):
        assert rule["if"]["properties"]["type"]["const"] == module["name"]
        offered = rule["then"]["properties"]["props"]["properties"]
        for spec, (name, schema) in zip(module["properties"], offered.items(), strict=True):
            assert name == spec["name"] and schema["description"].startswith(spec["description"])
            assert "default" in schema or not spec["default"]
            if "default" in schema:
                validators[0].evolve(schema=schema).validate(schema["default"])
            if "enumValues" in spec:
                assert schema["anyOf"][0]["enum"] == spec["enumValues"]


# What is typed before Tab, and what the last word then is.
COMPLETIONS = {
    "desc": "describe",
    "plan --opti": "--optimize",
    "plan --target cu": "cuda",
    "plan --target=cu": "--target=cuda",
    "describe TestSig": "TestSignalGenerator",
    "list-modules --tag function:resi": "function:resize",
    "list-modules --category anal": "analytics",
    "run --threads 2 NullS": "NullSource",
    "run my-pi": "my-pipeline.json",
    "run NullSource cou": "count=",
    "run FileReader path=my-pi": "path=my-pipeline.json",
    r"run NullSource \! Resize interpolation=cu": "interpolation=cubic",
    "run 'NullSource ! StatS": "StatSink",
}
SHELLS = {
    "bash": (["--norc", "-i"], "source <(framelane completion bash)"),
    "zsh": (
        ["-f", "-i"],
        "bindkey -e; autoload compinit; compinit -D -u; source <(framelane completion zsh)",
    ),
}


@pytest.fixture
def shell_options(program, tmp_path):
    (tmp_path / "my-pipeline.json").touch()
    path = f"{program.parent}:{os.environ['PATH']}"
    own = {"PATH": path, "HOME": str(tmp_path), "TERM": "xterm", "INPUTRC": os.devnull}
    return {"cwd": tmp_path, "env": os.environ | own}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, shell_options, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is missing")
    flags, setup = SHELLS[shell]
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}

    def enter(keys):
        """Waits until the line has run, since a shell takes no Tab before its prompt."""
        os.write(screen, f"{keys}; echo done-$((1 + 1))\n".encode())
        shown = b""
        while not re.search(rb"done-2.*ready>", shown, re.S):
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)

    with subprocess.Popen(
        [shell, *flags], start_new_session=True, **streams, **shell_options
    ) as process:
        try:
            enter(f"PS1='ready>'; {setup}")
            for typed in COMPLETIONS:
                # Ctrl-A and Ctrl-E turn the completed line into a command that prints itself.
                enter(f"framelane {typed}\t\x01echo \x05 >> typed")
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    lines = (tmp_path / "typed").read_text().splitlines()
    assert [line.split()[-1] for line in lines] == list(COMPLETIONS.values())


def test_fish_completes(shell_options):
    if not shutil.which("fish"):
        pytest.skip("fish is missing")
    script = "framelane completion fish | source; for line in $argv; complete -C $line; end"
    lines = [f"framelane {typed}" for typed in COMPLETIONS]
    command = ["fish", "--no-config", "-c", script, *lines]
    offered = subprocess.check_output(command, text=True, **shell_options).splitlines()
    assert [line.split("\t")[0].split()[-1] for line in offered] == list(COMPLETIONS.values())
