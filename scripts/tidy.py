"""Runs clang-tidy on a build's sources, passing over those that were clean and have not changed.

Much of its time goes on parsing the standard headers, so files are checked in batches.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from joinable import can_join, make_batches

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framelane" / "tidy"
# The compile commands are GCC's, and name warnings that clang lacks.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


@dataclass(frozen=True)
class Source:
    path: Path
    folder: str
    command: str

    @cached_property
    def flags(self) -> list[str]:
        """Those that decide what the text means. CMake's NAME_EXPORTS are unused."""
        arguments = shlex.split(self.command.replace(" -isystem ", " -isystem"))
        flags = arguments[1 : arguments.index("-o")]
        return [flag for flag in flags if not re.fullmatch(r"-D\w+_EXPORTS|-O.|-f.*", flag)]

    @cached_property
    def include_flags(self) -> list[str]:
        return [flag for flag in self.flags if flag.startswith(("-I", "-isystem"))]

    @cached_property
    def other_flags(self) -> list[str]:
        return [flag for flag in self.flags if flag not in self.include_flags]

    def can_join(self, other: "Source") -> bool:
        """Tests in different folders have helpers of the same names."""
        is_near = self.path.parent == other.path.parent or ROOT / "tests" not in self.path.parents
        return is_near and self.other_flags == other.other_flags and can_join(self.path, other.path)

    def movable_text(self) -> str:
        """With full paths for the headers beside it."""

        def in_full(include: re.Match[str]) -> str:
            header = self.path.parent / include[1]
            return f'#include "{header}"' if header.is_file() else include[0]

        return re.sub(r'#include "(.*)"', in_full, self.path.read_text())

    def project_files(self) -> list[Path]:
        """The source and the headers that it includes, other than the system's."""
        arguments = shlex.split(self.command)
        output = arguments.index("-o")
        del arguments[output : output + 2]
        rule = subprocess.run(
            [*arguments, "-MM"], cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        names = re.findall(r"(?:\\ |[^\s\\])+", rule.partition(": ")[2])
        return [Path(self.folder, name.replace("\\ ", " ")) for name in names]

    def record(self, settings: bytes) -> Path:
        """The file that exists once this very text has been found clean."""
        digest = hashlib.sha256(settings + self.command.replace(str(ROOT), "").encode())
        for file in self.project_files():
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        return CACHE / digest.hexdigest()


def read_sources(build: Path) -> list[Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = {e["file"]: Source(Path(e["file"]), e["directory"], e["command"]) for e in entries}
    # nanobind's own sources are compiled from where they are installed.
    elsewhere = (build, ROOT / ".deps")
    return [s for s in sources.values() if not any(map(s.path.is_relative_to, elsewhere))]


def run_tidy(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*TIDY, *arguments], capture_output=True, text=True, check=False)


def pass_together(sources: list[Source]) -> bool:
    """Whether their text, joined into one file, is clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(source.movable_text() for source in sources)
        joined.flush()
        folders = [flag for source in sources for flag in source.include_flags]
        flags = [*sources[0].other_flags, *dict.fromkeys(folders)]
        config = f"--config-file={ROOT / '.clang-tidy'}"
        return run_tidy(config, joined.name, "--", *flags).returncode == 0


def pass_alone(source: Source, build: Path) -> bool:
    result = run_tidy("-p", str(build), str(source.path))
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def clean_among(sources: list[Source], build: Path) -> list[Source]:
    """A batch that fails, if only because two of its files clash, is tried in halves."""
    if len(sources) == 1:
        return sources if pass_alone(sources[0], build) else []
    if pass_together(sources):
        return sources
    middle = len(sources) // 2
    return clean_among(sources[:middle], build) + clean_among(sources[middle:], build)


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
        records = dict(zip(sources, pool.map(lambda s: s.record(settings), sources), strict=True))
        changed = [source for source in sources if not records[source].exists()]
        batches = make_batches(changed, Source.can_join)
        for passed in pool.map(lambda batch: clean_among(batch, build), batches):
            for source in passed:
                records[source].touch()
    clean = sum(record.exists() for record in records.values())
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
