"""Runs every code block of the README and docs. docs/building.md has the conventions."""

import contextlib

import pytest

pytest.importorskip("markdown_it")
pytest.register_assert_rewrite("doc_samples")

from doc_samples.blocks import find_blocks, parse  # noqa: E402
from doc_samples.inputs import Inputs  # noqa: E402
from doc_samples.page import Page  # noqa: E402
from doc_samples.stand_ins import REPOSITORY  # noqa: E402
from test_speech import model  # noqa: E402, F401 (a fixture)

BLOCKS = find_blocks(REPOSITORY)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return Inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def open_pages():
    """The page in progress, by its name, with those of its blocks that are still to run."""
    pages = {}
    yield pages
    for page, _ in pages.values():
        page.close()


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_sample(block, open_pages, inputs, request, tmp_path):
    blocks = [other for other in BLOCKS if other.page == block.page]
    if block.page not in open_pages or block not in open_pages[block.page][1]:
        while open_pages:
            open_pages.popitem()[1][0].close()
        open_pages[block.page] = Page(tmp_path, inputs, request), list(blocks)
    page, waiting = open_pages[block.page]
    page.request = request
    # When it is run alone, a block still needs what those before it leave.
    while (earlier := waiting.pop(0)) is not block:
        with contextlib.suppress(AssertionError, pytest.skip.Exception):
            page.run(earlier, blocks)
    if shortfalls := page.run(block, blocks):
        pytest.skip(f"{block}: {'; '.join(dict.fromkeys(shortfalls))}")


WRONG = {
    "an unknown language": "```rust\nfn main() {}\n```",
    "an unknown program": "    frobnicate photos/",
    "a bad property": "    FileReader path=photos/ ! Blur size=0 ! StatSink",
    "a misspelt property": "    FileReader path=photos/ ! Blur sise=3 ! StatSink",
    "a missing input": "    framelane run 'FileReader path=nothing.jpg ! StatSink'\n    echo done",
    "a failure before &&": "    framelane describe Nothing && echo done\n    echo done",
    "a failure in the background": "    framelane describe Nothing &\n    sleep 0.3",
    "an address with no stand-in": "    echo http://127.0.0.1:1/a.mp4",
    "a bad pipeline for a GPU": "    FileReader path=photos/ ! Blur device=cuda size=0 ! StatSink",
    "an unknown target": "    make nothing",
    "an unknown option": "```usage\nframelane plan PIPELINE [--nothing]\n```",
    "other output": "```console\n$ echo 12 frames\n2 frames\n```",
    "other keys": """    echo '{"a":[{"b":1}]}'\n\n```jsonl\n{"a":[{"c":1}]}\n```""",
    "JSON that nothing reads": '```json\n{"a": 1}\n```',
    "C++ that nothing builds": '```cpp\npipeline.set("nothing", "at all", 1);\n```',
    "an exception": "```python\nimport no_such_module\n```",
}


@pytest.mark.parametrize("markdown", WRONG.values(), ids=WRONG)
def test_a_wrong_sample_fails(markdown, inputs, request, tmp_path):
    *earlier, last = blocks = parse("page.md", markdown)
    with contextlib.closing(Page(tmp_path, inputs, request)) as page:
        for block in earlier:
            page.run(block, blocks)
        with pytest.raises(AssertionError):
            page.run(last, blocks)


def test_blocks_are_found_wherever_markdown_has_them():
    markdown = (
        "- item\n\n      one\n\n> ~~~python\n> two\n> ~~~\n\n<!-- setup: a -->\n\n    A1b ! C"
    )
    found = [(block.language, block.text, block.marks) for block in parse("page.md", markdown)]
    assert found == [
        ("sh", "one\n", {}),
        ("python", "two\n", {}),
        ("pipeline", "A1b ! C\n", {"setup": "a"}),
    ]
    for astray in ("<!-- setup: a -->\n\nText\n\n    one", "<!-- skip: a -->\n\n    one"):
        with pytest.raises(ValueError):
            parse("page.md", astray)
