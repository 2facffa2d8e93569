"""The wheel in a clean virtual environment, and what an installation from source starts with."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from installations import (
    BUILD,
    MAIN_JOB,
    REPOSITORY,
    binaries_in,
    build_against,
    built_version,
    check_run_paths,
    dynamic_entries,
    run,
)
from plugin_checks import check_is_described

COMMANDS = [["framelane"], ["python", "-m", "framelane"]]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return Path(run(REPOSITORY / "scripts/wheel", tmp_path_factory.mktemp("dist")).stdout.strip())


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The bin/ of an environment that has only the wheel."""
    venv = tmp_path_factory.mktemp("wheel") / "an [odd] venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(
        sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-index", wheel
    )
    return venv / "bin"


@pytest.fixture(scope="module")
def package(scripts):
    return next(scripts.parent.glob("lib/python*/site-packages/framelane"))


@pytest.fixture(params=COMMANDS, ids=" ".join)
def command(request, scripts):
    return [scripts / request.param[0], *request.param[1:]]


def test_the_command_runs_the_main_job(command, photos):
    photos.run_main_job(*command)


def test_python_runs_the_main_job(scripts, photos):
    code = "import framelane, sys; framelane.Pipeline(sys.argv[1]).run(); print(framelane.__file__)"
    result = run(scripts / "python", "-c", code, MAIN_JOB, cwd=photos.folder)
    assert Path(result.stdout.strip()).is_relative_to(scripts.parent)
    photos.check_results()


def test_exit_statuses_are_the_programs(command):
    assert run(*command, "--version").stdout == f"framelane {built_version()}\n"
    run(*command, "run", "NoSuchModule", status=1)
    run(*command, "--no-such-option", status=3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_in_order(command, number):
    arguments = [*command, "run", "TestSignalGenerator ! StatSink", "--device=cpu", "--stats=-"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and len(os.listdir(f"/proc/{process.pid}/task")) < 3:
                os.sched_yield()
            process.send_signal(number)
            assert re.search(r'"stopped": ?true', process.communicate(timeout=60)[0])
            assert process.returncode == 0
        finally:
            process.kill()


def test_it_is_complete(wheel, scripts, package):
    assert wheel.name.startswith(f"framelane-{built_version()}-cp3") and "manylinux" in wheel.name
    modules = run(scripts / "framelane", "list-modules").stdout
    assert modules == run(BUILD / "bin/framelane", "list-modules").stdout
    assert "unavailable" not in run(scripts / "framelane", "doctor").stdout
    assert (package / "py.typed").exists() and "Resize" in (package / "modules.pyi").read_text()


def test_it_carries_its_libraries_and_their_licences_but_nothing_under_the_gpl(package):
    check_run_paths(package)
    own = {binary.name for binary in binaries_in(package)}
    needed = {name for binary in binaries_in(package) for name in dynamic_entries(binary, "NEEDED")}
    allowed = "c m dl rt pthread stdc++ gcc_s z gomp X11 vulkan asound cudart nvrtc nvjpeg"
    allowed += " avcodec avformat avutil swscale swresample"
    outside = {name.split(".so")[0] for name in needed - own if not name.startswith("ld-linux")}
    assert outside <= {f"lib{name}" for name in allowed.split()}
    for name in own:
        assert re.match(r"framelane|libframelane|_native|lib.*-[0-9a-f]{8}\.so", name)
        assert not re.match("lib(av|sw|x26|gomp|nv|cud)", name)
    (jbig,) = package.glob("lib/libjbig*")
    assert b"leaves JBIG compression out" in jbig.read_bytes()
    licences = package / "share/framelane/licences"
    for pattern in ("libjpeg*", "libtiff*", "libfmt*", "nanobind*", "SOURCES.txt"):
        assert list(licences.glob(pattern)), pattern


def test_cuda_comes_from_nvidias_packages_when_they_are_there(package):
    library = package / "lib/framelane/libframelane-cuda.so"
    if not library.exists():
        pytest.skip("this build has no CUDA")
    name, toolkits = re.search(r"(libcudart\S+) => (\S+)", run("ldd", library).stdout).groups()
    folder = package.parent / "nvidia" / ("cuda_runtime" if name.endswith("12") else "cu13") / "lib"
    folder.mkdir(parents=True)
    shutil.copy(toolkits, folder)
    found = re.search(r"libcudart\S+ => (.*) \(", run("ldd", library).stdout)[1]
    assert Path(found).samefile(folder / name)


def test_without_ffmpeg_photos_work_and_video_says_what_to_install(wheel, photos):
    """Also as `pip install --target` lays it out. The families ask for a release that is absent."""
    target = photos.folder / "target"
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", target, wheel)
    for binary in (target / "framelane/lib/framelane").glob("*.so"):
        for name in dynamic_entries(binary, "NEEDED"):
            if name.startswith(("libav", "libsw")):
                run("patchelf", "--replace-needed", name, name + "0", binary)
    program = target / "bin/framelane"
    photos.run_main_job(program)
    message = run(program, "run", "VideoReader path=in.mp4 ! StatSink", status=1).stderr
    assert (
        re.search(r"FFmpeg's libav\S+ is not installed", message) and "apt-get install" in message
    )
    assert re.search(r"video +unavailable", run(program, "doctor").stdout)


def test_a_stray_command_says_what_to_do(scripts, tmp_path):
    (tmp_path / "bin").mkdir()
    stray = shutil.copy(scripts / "framelane", tmp_path / "bin")
    assert "E925" in run(stray, "--version", status=2).stderr


def test_a_plugin_builds_against_the_package(scripts, package, tmp_path, monkeypatch):
    prefix = shutil.copytree(package, tmp_path / "prefix")  # CMake trips over brackets.
    plugins = build_against(prefix, "examples/plugin", tmp_path) / "plugins"
    shutil.rmtree(prefix)
    monkeypatch.setenv("FRAMELANE_PLUGIN_PATH", str(plugins))
    check_is_described(functools.partial(run, scripts / "framelane"))
    line = "TestSignalGenerator maxFrames=2 ! Vignette ! StatSink"
    run(scripts / "python", "-c", f"import framelane; framelane.Pipeline({line!r}).run()")


def test_a_source_build_names_the_missing_packages(tmp_path):
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", tmp_path, REPOSITORY)
    (sdist,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if re.search(r"/(\.deps|build)/", name)]
    hidden = {
        "PKG_CONFIG_LIBDIR": str(tmp_path),
        "CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON",
    }
    command = [sys.executable, "-m", "pip", "wheel", "--no-index", "--no-build-isolation", sdist]
    message = run(*command, env=os.environ | hidden, cwd=tmp_path, status=1).stderr
    assert "apt-get install libspdlog-dev libhwy-dev libjpeg-dev" in message
