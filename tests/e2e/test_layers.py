"""The check that includes follow the architecture page."""

from pathlib import Path

import pytest

layers = pytest.importorskip("layers", reason="a bundle has no lint scripts")

PAGE = """
| Folder | Job | May include | Library |
|---|---|---|---|
| `include/framelane/` | API | | |
| `src/core/` | Frames | `framelane` | |
| `src/modules/image/` | `Resize` | `core` | `libframelane-image` |
| `src/modules/document/` | PDF | `core`, `image/codecs` | |

| `src/other/` | A later table | | |
"""
HEADERS = [
    "include/framelane/frame.h",
    "src/core/text.h",
    "src/modules/image/codecs/tiff.h",
    "src/modules/image/ops/blur.h",
]


@pytest.mark.parametrize(
    ("file", "included", "status"),
    [
        ("src/modules/document/a.cpp", '"modules/image/codecs/tiff.h"', 0),
        ("src/modules/document/a.cpp", "<framelane/frame.h>", 0),
        ("src/modules/document/a.cpp", "<vector>", 0),
        ("tests/a.cpp", '"modules/image/ops/blur.h"', 0),
        ("src/modules/document/a.cpp", '"modules/image/ops/blur.h"', 1),
        ("src/modules/document/a.cpp", '"../image/ops/blur.h"', 1),
        ("include/framelane/a.h", '"core/text.h"', 1),
        ("src/other/a.cpp", "<vector>", 1),
    ],
)
def test_an_include_is_judged_by_the_table(tmp_path, monkeypatch, capsys, file, included, status):
    monkeypatch.chdir(tmp_path)
    contents = dict.fromkeys(HEADERS, "") | {"page.md": PAGE, file: f"#include {included}\n"}
    for name, text in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert layers.main("page.md", file) == status
    assert (file in capsys.readouterr().out) == bool(status)
