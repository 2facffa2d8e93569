"""Runs clang-tidy on a build's sources, passing over those that were clean and have not changed.

Most of its time goes on the standard headers, so files are checked in batches that share them.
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

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framelane" / "tidy"
# The compile commands are GCC's, and name warnings that clang lacks.
TIDY = ["clang-tidy-14", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
LARGEST_BATCH = 16
DECLARATION = re.compile(
    r"(?m)^(?:(?:class|struct|enum class|enum|using) (\w+)|(?:\w.*?)?\b(\w+)(?:\(| =|\{|\[|;))"
)


@dataclass(frozen=True)
class Source:
    path: Path
    folder: str
    command: str

    @cached_property
    def flags(self) -> list[str]:
        """Those that decide what the text means. CMake's NAME_EXPORTS are unused."""
        arguments = shlex.split(self.command)
        flags = arguments[1 : arguments.index("-o")]
        return [flag for flag in flags if not re.fullmatch(r"-D\w+_EXPORTS|-O.|-f.*", flag)]

    @cached_property
    def private_names(self) -> set[str]:
        """Roughly, what its unnamed namespaces declare."""
        blocks = re.findall(r"(?ms)^namespace \{$(.*?)^\}  // namespace$", self.path.read_text())
        return {"".join(names) for block in blocks for names in DECLARATION.findall(block)}

    @cached_property
    def stands_alone(self) -> bool:
        """Whether it has a main function or macros, or includes itself as Highway's sources do."""
        return re.search(r"(?m)^(#define|#undef|int main\()", self.path.read_text()) is not None

    def can_join(self, other: "Source") -> bool:
        return (
            not (self.stands_alone or other.stands_alone)
            and self.flags == other.flags
            and self.private_names.isdisjoint(other.private_names)
        )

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
    return [source for source in sources.values() if not source.path.is_relative_to(build)]


def run_tidy(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*TIDY, *arguments], capture_output=True, text=True, check=False)


def pass_together(sources: list[Source]) -> bool:
    """Whether their text, joined into one file, is clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(source.path.read_text() for source in sources)
        joined.flush()
        folders = sorted({f"-iquote{source.path.parent}" for source in sources})
        config = f"--config-file={ROOT / '.clang-tidy'}"
        return run_tidy(config, joined.name, "--", *sources[0].flags, *folders).returncode == 0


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


def make_batches(sources: list[Source]) -> list[list[Source]]:
    """Files with the same flags and no private name in common. The largest batch is first."""
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < LARGEST_BATCH and all(map(source.can_join, batch)):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)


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
        for passed in pool.map(lambda batch: clean_among(batch, build), make_batches(changed)):
            for source in passed:
                records[source].touch()
    clean = sum(record.exists() for record in records.values())
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
