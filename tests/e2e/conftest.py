"""Fixtures for tests that run the real program: $FRAMELANE_BIN, or build/bin/framelane."""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from aprapipes_files import Workspace
from batch_files import make_inputs
from document_files import Documents
from fake_devices import Devices
from image_files import Folders
from rtsp_server import Rig
from tensor_files import Tensors
from windows import Desktop

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FRAMELANE_BIN") or REPOSITORY / "build/bin/framelane").resolve()


def pytest_configure():
    """A shell's background job ignores SIGINT, and so would the programs that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


class NeedsPythonPackage(pytest.Module):
    def collect(self):
        pytest.skip("the Python package is not installed", allow_module_level=True)


def pytest_pycollect_makemodule(module_path, parent):
    """A bundle has no Python package. In the repository, its absence is an error."""
    lacks_package = "FRAMELANE_BIN" in os.environ and not importlib.util.find_spec("framelane")
    if lacks_package and "\nimport framelane" in module_path.read_text():
        return NeedsPythonPackage.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def program():
    """The program's path, for tests that start it themselves."""
    if not PROGRAM.is_file():
        pytest.fail(f"{PROGRAM} is missing: run make, or set FRAMELANE_BIN", pytrace=False)
    return PROGRAM


@pytest.fixture(scope="session")
def framelane(program):
    """Runs the program to its end. Keyword arguments go to subprocess.run."""

    def run(*args, check=True, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300}
        if options.pop("capture_output", True) is False:
            defaults.update(stdout=None, stderr=None)
        if options.get("text", True):
            defaults.update(text=True, encoding="utf-8", errors="surrogateescape")
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        result = subprocess.run([program, *map(str, args)], check=False, **defaults | options)
        if check and result.returncode != 0:
            pytest.fail(f"framelane {args} exited with {result.returncode}:\n{result.stderr}")
        return result

    return run


@pytest.fixture(scope="session")
def doctors_lines(framelane):
    return framelane("doctor", check=False).stdout.splitlines()


@pytest.fixture(scope="session")
def no_gpu_reason(doctors_lines):
    """Why the program can use no GPU; None when it can."""
    gpu = next(line for line in doctors_lines if line.startswith("GPU:"))
    return gpu if gpu.split()[1] == "none" else None


@pytest.fixture(scope="session")
def no_renderer_reason(doctors_lines):
    """Why Display cannot draw even offscreen; None when it can."""
    display = next(line for line in doctors_lines if line.startswith("Display:"))
    return display if display.split()[1] == "none" else None


@pytest.fixture(scope="session")
def desktop(no_renderer_reason):
    """An X server of the tests' own."""
    if no_renderer_reason:
        pytest.skip(no_renderer_reason)
    with contextlib.closing(Desktop()) as opened:
        yield opened


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Each value for --device."""
    if request.param == "cuda" and (reason := request.getfixturevalue("no_gpu_reason")):
        pytest.skip(reason)
    return request.param


@pytest.fixture(scope="session")
def shared():
    """The folder of sample data: shared/ beside the repository, or in it."""
    for folder in (REPOSITORY.parent / "shared", REPOSITORY / "shared"):
        if folder.is_dir():
            return folder
    pytest.skip("there is no shared/ folder beside the repository")


@pytest.fixture(scope="session")
def batch_inputs(tmp_path_factory):
    """A folder of each kind of input, for batch_files.PIPELINES."""
    root = tmp_path_factory.mktemp("inputs")
    make_inputs(root)
    return root


@pytest.fixture
def workspace(framelane, tmp_path):
    return Workspace(framelane, tmp_path)


@pytest.fixture
def folders(framelane, tmp_path, device):
    return Folders(framelane, tmp_path, device)


@pytest.fixture
def tensors(framelane, tmp_path, device):
    return Tensors(framelane, tmp_path, device)


@pytest.fixture
def devices(program, framelane, tmp_path):
    return Devices(program, framelane, tmp_path / "devices")


@pytest.fixture
def documents(framelane, tmp_path):
    for oracle in ("qpdf", "pdftoppm", "tiffinfo"):
        if not shutil.which(oracle):
            pytest.skip(f"{oracle} is missing")
    return Documents(framelane, tmp_path)


@pytest.fixture
def rig(program, tmp_path):
    """For RTSP servers, and runs that go on beside them."""
    with contextlib.closing(Rig(program, tmp_path)) as opened:
        yield opened
