"""Checks that includes follow the table of the architecture page.

Usage, from the repository's root: layers.py PAGE FILE...
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')
ROW = re.compile(r"^\| `([\w/]+)/` \|[^|]*\|([^|]*)\|")
# Sources below these must be in a folder of the table. The others, such as tests, are free.
LAYERED_ROOTS = ("include", "src")


def read_table(page: str) -> dict[Path, list[Path]]:
    """For each folder, all that it may include. The table names a folder by its last part."""
    table = page.partition("| May include |")[2].partition("\n\n")[0]
    rows = [match for line in table.splitlines() if (match := ROW.match(line))]
    folders = {Path(row[1]).name: Path(row[1]) for row in rows}
    allowed = {}
    for row in rows:
        names = re.findall(r"`(\w+)([\w/]*)`", row[2])
        if ("core", "") in names:
            names.append(("framelane", ""))
        allowed[Path(row[1])] = [Path(row[1]), *(Path(f"{folders[a]}{b}") for a, b in names)]
    return allowed


def included_by(file: Path) -> Iterator[tuple[int, Path]]:
    """The repository's own files that it includes, with their line numbers."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (Path(os.path.normpath(root / match[1])) for root in search_path(file))
            if found := next((place for place in places if place.is_file()), None):
                yield number, found


def search_path(file: Path) -> list[Path]:
    return [file.parent, *map(Path, LAYERED_ROOTS)]


def breaches(allowed: dict[Path, list[Path]], file: Path) -> Iterator[str]:
    folder = next((folder for folder in allowed if file.is_relative_to(folder)), None)
    if folder is None:
        if file.parts[0] in LAYERED_ROOTS:
            yield f"{file}: its folder is not in the table"
        return
    for number, header in included_by(file):
        if not any(header.is_relative_to(other) for other in allowed[folder]):
            yield f"{file}:{number}: {folder}/ may not include {header}"


def main(page: str, *files: str) -> int:
    allowed = read_table(Path(page).read_text(encoding="utf-8"))
    found = [breach for file in files for breach in breaches(allowed, Path(file))]
    for breach in found:
        print(f"{breach} (see {page})")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
