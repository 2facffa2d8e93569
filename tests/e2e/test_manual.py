"""The manual's links, and its table of what has run where."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

markdown_it = pytest.importorskip("markdown_it")

REPOSITORY = Path(__file__).resolve().parents[2]
README = REPOSITORY / "README.md"
PAGES = [README, *sorted((REPOSITORY / "docs").rglob("*.md"))]
NO_CUDA = "–"
MARKS = {"yes", "stand-in only", "not run"}


def read_page(path):
    """Its anchors, as GitHub makes them from headings, and the targets of its links and images."""
    tokens = markdown_it.MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    slugs, targets = Counter(), []
    for before, token in zip(tokens, tokens[1:], strict=False):
        parts = token.children or []
        if before.type == "heading_open":
            title = "".join(part.content for part in parts).lower()
            slugs[re.sub(r"[^\w -]", "", title).replace(" ", "-")] += 1
        targets += [
            part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs
        ]
    anchors = {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}
    return anchors, targets


def local_links(page, targets):
    for target in targets:
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken_links(pages):
    read = {page: read_page(page) for page in pages}
    return [
        f"{page.name} -> {file.name}#{anchor}"
        for page, (_, targets) in read.items()
        for file, anchor in local_links(page, targets)
        if not file.exists() or anchor and anchor not in read.get(file, [()])[0]
    ]


def test_every_link_leads_somewhere():
    assert broken_links(PAGES) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path.resolve() / "a.md"
    page.write_text("# `A`, b\n# A b\n[](#a-b) [](a.md#a-b-1) [](#a-b-2) ![](b.png) `[](c.md)`")
    assert broken_links([page]) == ["a.md -> a.md#a-b-2", "a.md -> b.png#"]


def test_the_readme_lists_every_page():
    listed = {file for file, _ in local_links(README, read_page(README)[1])}
    assert {page for page in PAGES if page.parent.name in ("docs", "modules")} <= listed


def test_every_module_has_one_row_with_its_devices(framelane):
    page = (REPOSITORY / "docs/tested.md").read_text(encoding="utf-8")
    rows = [
        (name, cpu, gpu)
        for names, cpu, gpu in re.findall(r"(?m)^\| (`.*?) \| (.*?) \| (.*?) \|", page)
        for name in re.findall(r"`(\w+)`", names)
    ]
    assert [name for name, count in Counter(row[0] for row in rows).items() if count > 1] == []
    described = framelane("describe", "--all", "--json")
    if described.stderr:
        pytest.skip("this build lacks a family")
    devices = {one["name"]: one["devices"] for one in json.loads(described.stdout)["modules"]}
    assert {row[0] for row in rows} == set(devices)
    for name, cpu, gpu in rows:
        assert cpu in MARKS, name
        assert gpu in (MARKS if "cuda" in devices[name] else {NO_CUDA}), name
