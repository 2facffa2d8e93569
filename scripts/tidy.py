"""Runs clang-tidy on a build's sources, passing over those that were clean and have not changed."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framelane" / "tidy"
# The compile commands are GCC's, and name warnings that clang lacks.
TIDY = ["clang-tidy-14", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


@dataclass(frozen=True)
class Source:
    path: Path
    folder: str
    command: str

    def project_files(self) -> list[Path]:
        """The source and the headers that it includes, other than the system's."""
        arguments = shlex.split(self.command)
        output = arguments.index("-o")
        del arguments[output : output + 2]
        rule = subprocess.run(
            [*arguments, "-MM"], cwd=self.folder, capture_output=True, text=True, check=True
        ).stdout
        names = re.findall(r"(?:\\ |[^\s\\])+", rule.partition(": ")[2])
        return [Path(self.folder, name.replace("\\ ", " ")) for name in names]

    def fingerprint(self, settings: bytes) -> str:
        digest = hashlib.sha256(settings + self.command.replace(str(ROOT), "").encode())
        for file in self.project_files():
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        return digest.hexdigest()


def read_sources(build: Path) -> list[Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = {e["file"]: Source(Path(e["file"]), e["directory"], e["command"]) for e in entries}
    return [source for source in sources.values() if not source.path.is_relative_to(build)]


def is_clean(source: Source, build: Path, settings: bytes) -> bool:
    try:
        record = CACHE / source.fingerprint(settings)
    except subprocess.CalledProcessError as error:
        print(error.stderr, flush=True)
        return False
    if record.exists():
        return True
    result = subprocess.run(
        [*TIDY, "-p", str(build), str(source.path)], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT], help="check only these")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    sources = [
        source
        for source in read_sources(build)
        if any(source.path.resolve().is_relative_to(path.resolve()) for path in arguments.paths)
    ]
    if not sources:
        parser.error("the build has no sources there")

    version = subprocess.check_output([TIDY[0], "--version"]).partition(b"\n")[0]
    settings = version + " ".join(TIDY).encode() + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(lambda source: is_clean(source, build, settings), sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
