"""The programs that samples may call, and how to check a call of one that a test cannot run."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
# These run as they are. No other program is on a sample's PATH.
REAL = """awk basename bash cat cmp cp cut dirname env ffmpeg ffprobe find grep gs head ln ls mkdir
          mkfifo mv ocrmypdf pdftoppm rm sed seq sh sleep sort tail tar tee tesseract timeout touch
          tr wc xargs""".split()  # noqa: SIM905


def project_file(name):
    if not (REPOSITORY / "Makefile").exists():
        pytest.skip("this is a bundle, with no sources")
    assert (REPOSITORY / name).exists(), f"there is no {name}"
    return REPOSITORY / name


def output_of(*command, **options):
    options = {"cwd": REPOSITORY, "stdin": subprocess.DEVNULL, "timeout": 120} | options
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


def assert_options_known(arguments, manual):
    given = {argument.partition("=")[0] for argument in arguments if argument.startswith("-")}
    unknown = options_in(" ".join(given)) - options_in(manual)
    assert not unknown, f"there is no option {unknown}"


def check_usage(text, program):
    """Each option of a synopsis must be in that command's help."""
    for line in re.split(r"\n(?=\S)", text.strip()):
        name, verb, *_ = line.split()
        if name == "framelane":
            words = [] if verb.startswith("-") or verb == "help" else [verb]
            manual = output_of(program, *words, "--help")
            assert not words or f" {verb} " in manual.partition("Usage:")[2].split("\n")[0], (
                f"there is no command {verb}"
            )
        else:
            manual = project_file(USAGE_SOURCES[name]).read_text()
        assert_options_known(options_in(line), manual)


def check_framelane(arguments, program, folder, missing):
    """A pipeline must plan for a GPU, unless an input is missing."""
    assert_options_known(arguments, output_of(program, arguments[0], "--help"))
    pipelines = [word for word in arguments if " ! " in word or word.endswith(".json")]
    if arguments[0] != "bench" and pipelines:
        check_pipeline(pipelines[0], program, folder, missing)


def check_pipeline(pipeline, program, folder, missing=()):
    command = [program, "plan", "--target", "cuda", "--json", pipeline]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    for issue in json.loads(result.stdout)["issues"]:
        is_excused = any(name in issue["message"] for name in missing)
        assert is_excused or not issue["code"].startswith("E"), issue


def make(*arguments):
    project_file("Makefile")
    output_of("make", "--dry-run", *arguments)


def cmake(*arguments):
    if "--preset" in arguments:
        kind = "build" if "--build" in arguments else "configure"
        presets = json.loads(project_file("CMakePresets.json").read_text())[f"{kind}Presets"]
        assert arguments[arguments.index("--preset") + 1] in [preset["name"] for preset in presets]
    assert_options_known([word for word in arguments if word[:2] == "--"], CMAKE_OPTIONS)
    if "-S" in arguments:
        project_file(f"{arguments[arguments.index('-S') + 1]}/CMakeLists.txt")
    declared = project_file("CMakeLists.txt").read_text()
    for option in re.findall(r"-D(FRAMELANE_\w+)", " ".join(arguments)):
        assert re.search(rf"\({option} ", declared), f"there is no option {option}"


CMAKE_OPTIONS = "--preset --build --install --prefix --target --component --strip --parallel"
USAGE_SOURCES = {"framelane-y4m": "apps/y4m_player/main.cpp"}


def assert_target_exists(target):
    lists = project_file("CMakeLists.txt").parent.glob("[abst]*/**/CMakeLists.txt")
    name = re.escape(target.removesuffix(".exe"))
    test = re.escape(target.removeprefix("test-"))
    declared = re.compile(rf"add_executable\({name}\s|framelane_add_test\({test}\s")
    assert any(declared.search(file.read_text()) for file in lists), f"there is no {target}"


def ninja(_option, _folder, *targets):
    for target in targets:
        assert_target_exists(target)


def built_program(name):
    return lambda *_: assert_target_exists(name)


def script(name):
    """Its options must be in its text."""
    return lambda *arguments: assert_options_known(arguments, project_file(name).read_text())


def python(first, *arguments):
    if first == "-m":
        for file in arguments[1:]:
            project_file(file)
    else:
        script(first)(*arguments)


def setup(*jobs):
    known = re.findall(r"(?m)^  \[(\w+)\]=", project_file("scripts/setup").read_text())
    assert set(jobs) <= set(known)


def apt_get(verb, *packages):
    """They must be among those that the tests are built with."""
    known = re.findall(r"[\w.+-]+", project_file("scripts/setup").read_text())
    assert verb == "install"
    assert not {name for name in packages if name[0] not in "-."} - set(known)


def run_ctest(preset):
    presets = json.loads(project_file("CMakePresets.json").read_text())["testPresets"]
    assert preset in [preset["name"] for preset in presets]


def with_wine(wine, program, *_):
    assert wine == "wine"
    assert_target_exists(Path(program).name)


# None is for another project's program that downloads or installs, of which nothing can be checked.
CHECKS = {
    "apt-get": apt_get,
    "cmake": cmake,
    "make": make,
    "ninja": ninja,
    "python": python,
    "scripts/bundle": script("scripts/bundle"),
    "scripts/run-ctest": run_ctest,
    "scripts/setup": setup,
    "scripts/track-accuracy": script("scripts/track_accuracy.py"),
    "scripts/whisper_model.py": script("scripts/whisper_model.py"),
    "scripts/with-wine": with_wine,
    "build/bin/framelane-profile-cudnn": built_program("framelane-profile-cudnn"),
    "build/bin/test-cuda-infer": built_program("test-cuda-infer"),
    "build/bin/test-cuda-render": built_program("test-cuda-render"),
    ".deps/venv/bin/python": python,
    "out/detr-env/bin/python": python,
    "curl": None,
    "hf": None,
    "micromamba": None,
    "pip": None,
    "sudo": None,
    "yolo": None,
}


def write_launcher(path, name):
    launcher = Path(__file__).with_name("launcher.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    command = shlex.join([sys.executable, "-IS", str(launcher), name])
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
