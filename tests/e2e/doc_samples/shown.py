"""Compares what a page shows with what was really printed."""

import contextlib
import json
import re


def shows_text(shown, printed):
    """Spacing is free, `...` stands for anything, and a number with a point for any number."""
    pattern = ""
    for part in re.split(r"(\.\.\.|(?<![\w.])\d+\.\d+(?![\w.]))", " ".join(shown.split())):
        if part == "...":
            pattern += ".*?"
        elif re.fullmatch(r"\d+\.\d+", part):
            pattern += r"[\d.]+"
        else:
            pattern += re.escape(part)
    pattern = pattern.replace(r"\ .*?", ".*?")
    return re.search(rf"(?<!\w){pattern}(?!\w)", " ".join(printed.split())) is not None


def has_shape(shown, real):
    """Whether `real` has all the keys that are shown, with values of the same types."""
    if isinstance(shown, dict):
        return isinstance(real, dict) and all(
            key in real and has_shape(value, real[key]) for key, value in shown.items()
        )
    if isinstance(shown, list):
        return isinstance(real, list) and all(
            any(has_shape(item, candidate) for candidate in real) for item in shown
        )
    return type(shown) is type(real) or {type(shown), type(real)} == {int, float}


def json_values(text):
    """Those that follow each other in the text, however its lines are broken."""
    values, rest = [], text.strip()
    while rest:
        value, end = json.JSONDecoder().raw_decode(rest)
        values.append(value)
        rest = rest[end:].lstrip()
    return values


def json_among(text):
    """The objects that start at the start of a line."""
    values = []
    for start in re.finditer(r"(?m)^\{", text):
        with contextlib.suppress(ValueError):
            values.append(json.JSONDecoder().raw_decode(text, start.start())[0])
    return values
