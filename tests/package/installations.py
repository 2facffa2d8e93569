"""Running commands, building against an installation, and the main job with its oracle."""

import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
from image_files import difference, load, picture

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = REPOSITORY / "build"
MAIN_JOB = (
    "FileReader path=photos/ ! Resize width=960 ! Blur size=5 ! Adjust contrast=1.2 brightness=9 ! "
    "FileWriter path=out/{name}.jpg"
)


def run(*command, status=0, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=3000, **options
    )
    assert result.returncode == status, f"{command}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
    return result


def built_version():
    return run(BUILD / "bin/framelane", "--version").stdout.split()[1]


def build_against(prefix, project, folder):
    """Builds a copy of one of the repository's CMake projects, and returns the build folder."""
    source = shutil.copytree(REPOSITORY / project, folder / Path(project).name)
    build = source / "build"
    run("cmake", "-G", "Ninja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    return build


def binaries_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if ".so" in path.name or path.parent.name == "bin"]


def dynamic_entries(binary, tag):
    return re.findall(rf"\((?:{tag})\).*\[(.*)\]", run("readelf", "--dynamic", binary).stdout)


def check_run_paths(folder):
    """None may lead to the checkout, or depend on the working directory."""
    for binary in binaries_in(folder):
        for paths in dynamic_entries(binary, "RUNPATH|RPATH"):
            for path in paths.split(":"):
                assert path.startswith(("$ORIGIN", "/")), (binary, paths)
                assert not Path(path).is_relative_to(REPOSITORY), (binary, paths)


class Photos:
    """A folder with photos/ in it, for the main job."""

    NAMES = ["a", "b c"]

    def __init__(self, folder):
        self.folder = folder
        (folder / "photos").mkdir()
        for turn, name in enumerate(self.NAMES):
            pixels = np.array(picture(1920, 1080).rotate(180 * turn))
            pixels[:, np.arange(1920) % 32 < 8] = 0  # Edges that a missing blur would leave sharp.
            cv2.imwrite(str(folder / f"photos/{name}.jpg"), pixels)

    def run_main_job(self, *program):
        run(*program, "run", MAIN_JOB, cwd=self.folder)
        self.check_results()

    def check_results(self):
        assert sorted(path.stem for path in (self.folder / "out").iterdir()) == self.NAMES
        for name in self.NAMES:
            photo = load(self.folder / f"photos/{name}.jpg")
            small = cv2.resize(photo, (960, 540), interpolation=cv2.INTER_AREA)
            expected = (cv2.GaussianBlur(small, (5, 5), 0) * 1.2 + 9).clip(0, 255)
            # Decoding at half size and encoding again cost under 3. Any step left out costs over 7.
            assert difference(load(self.folder / f"out/{name}.jpg"), expected) < 4
