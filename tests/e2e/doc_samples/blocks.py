"""The code blocks of a Markdown page, each with its language and the marks before it."""

import re
from dataclasses import dataclass
from pathlib import Path

MARK = re.compile(r"<!-- (\w+): (.*?) -->", re.DOTALL)
MARKS = {"setup", "test", "from"}
SYNONYMS = {"bash": "sh", "shell": "sh", "c++": "cpp", "py": "python"}
STARTS_A_PIPELINE = re.compile(r"(\.\.\.|[A-Z]\w*[a-z]\w*)\s[^!]*!")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    marks: dict

    def __str__(self):
        return f"{self.page}:{self.line}"


def language_of(info, text):
    if words := info.split():
        return SYNONYMS.get(words[0], words[0])
    return "pipeline" if STARTS_A_PIPELINE.match(text) else "sh"


def parse(page, markdown):
    from markdown_it import MarkdownIt

    blocks, marks = [], {}
    for token in MarkdownIt().enable("table").parse(markdown):
        if token.type in ("fence", "code_block"):
            language = language_of(token.info, token.content)
            blocks.append(Block(page, token.map[0] + 1, language, token.content, marks))
            marks = {}
        elif token.type == "html_block":
            if re.search(r"<(pre|code)\b", token.content):
                raise ValueError(f"{page}:{token.map[0] + 1}: write code as a Markdown block")
            marks |= dict(MARK.findall(token.content))
            if unknown := set(marks) - MARKS:
                raise ValueError(f"{page}:{token.map[0] + 1}: there is no mark {unknown.pop()}")
        elif marks:
            break
    if marks:
        raise ValueError(f"{page}: no code block follows {marks}")
    return blocks


def find_blocks(root: Path):
    pages = [root / "README.md", *sorted((root / "docs").rglob("*.md"))]
    return [
        block
        for page in pages
        for block in parse(str(page.relative_to(root)), page.read_text(encoding="utf-8"))
    ]
