"""Which C++ sources can be joined into one, so that the headers that they share are read once.

Usage: joinable.py FILE... prints the files of each batch on a line, with tabs between them.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
LARGEST_BATCH = 16
DECLARATION = re.compile(
    r"(?m)^(?:(?:class|struct|enum class|enum|using) (\w+)|(?:\w.*?)?\b(\w+)(?:\(| =|\{|\[|;))"
)


@cache
def private_names(file: Path) -> set[str]:
    """Roughly, what its unnamed namespaces declare."""
    blocks = re.findall(r"(?ms)^namespace \{$(.*?)^\}  // namespace$", file.read_text())
    names = {"".join(names) for block in blocks for names in DECLARATION.findall(block)}
    return {name for name in names if not re.fullmatch(r"TEST\w*|INSTANTIATE_\w+", name)}


@cache
def stands_alone(file: Path) -> bool:
    """Whether it is C, or has a main function or macros, as Highway's sources do."""
    is_special = re.search(r"(?m)^(#define|#undef|int main\()", file.read_text()) is not None
    return is_special or file.suffix != ".cpp"


def can_join(one: Path, other: Path) -> bool:
    if stands_alone(one) or stands_alone(other):
        return False
    return private_names(one).isdisjoint(private_names(other))


def make_batches(items: Iterable[T], fit: Callable[[T, T], bool]) -> list[list[T]]:
    """Every two items of a batch fit each other. The largest batch is first."""
    batches: list[list[T]] = []
    for item in items:
        for batch in batches:
            if len(batch) < LARGEST_BATCH and all(fit(item, other) for other in batch):
                batch.append(item)
                break
        else:
            batches.append([item])
    return sorted(batches, key=len, reverse=True)


if __name__ == "__main__":
    for files in make_batches(map(Path, sys.argv[1:]), can_join):
        print(*files, sep="\t")
