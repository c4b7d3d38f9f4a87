"""Long runs that make a regular expression try as many ways as it has."""

import re
import string
from random import Random
from re import _parser as parser
from typing import NamedTuple

_PLAIN = [*"!.,-1 \naA字", "1,", "1.", "1 ", "a ", ". ", "a-"]
_SAMPLES = "aaaA11  .,!-'\"\n_字\u0301"
# Whatever the run is made of, this breaks it off, so that a match fails late.
_END = "a\n\0"
_WALKS = 6
_MANY = 20
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class Run(NamedTuple):
    before: str
    repeated: str

    def text(self, length):
        return self.before + self.repeated * (length // len(self.repeated)) + _END


def runs_for(pattern):
    """Marks, digits and spaces; and for each repeat, what it repeats and what leads up to it."""
    source = pattern.pattern
    tree = parser.parse(
        source if isinstance(source, str) else source.decode("latin-1"), pattern.flags
    )
    random = Random(0)
    repeats = [one for _ in range(_WALKS) for one in _repeats(tree, "", random)]
    found = [("", one) for one in _PLAIN] if repeats else []
    for lead, body in repeats:
        found += [(lead, body), (lead, random.choice(_PLAIN)), ("", lead + body)]
        found.append(("", f"{lead}{body} "))
    return [Run(*one) for one in dict.fromkeys(found) if one[1]]


def _repeats(tree, lead, random):
    for kind, value in tree:
        if kind.name.endswith("_REPEAT") and value[1] > _MANY:
            yield lead, _sample(value[2], random)
        for inner in _inside(value):
            yield from _repeats(inner, lead, random)
        lead += _sample([(kind, value)], random)


def _inside(value):
    if isinstance(value, parser.SubPattern):
        return [value]
    return [one for part in value for one in _inside(part)] if type(value) in (list, tuple) else []


def _sample(tree, random):
    """A text that the pattern is likely to match."""
    text = ""
    for kind, value in tree:
        if kind.name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            text += _character(kind, value, random)
        elif kind.name.endswith("_REPEAT"):
            times = max(value[0], random.randrange(2))
            text += "".join(_sample(value[2], random) for _ in range(times))
        elif (inner := _inside(value)) and kind.name != "ASSERT_NOT":
            is_ahead = kind.name == "ASSERT" and value[0] > 0
            text += "" if is_ahead else _sample(random.choice(inner), random)
    return text


def _character(kind, value, random):
    if kind.name == "LITERAL":
        return chr(value)
    members = value if kind.name == "IN" else [(parser.NEGATE, None), (parser.LITERAL, value or 10)]
    written = re.compile(f"[{''.join(_member(*one) for one in members)}]")
    own = [
        chr(one if kind.name == "LITERAL" else one[0])
        for kind, one in members
        if kind.name in ("LITERAL", "RANGE")
    ]
    return random.choice(
        written.findall(_SAMPLES + "".join(own)) or written.findall(string.printable)
    )


def _member(kind, value):
    if kind.name == "CATEGORY":
        written = _CATEGORIES[value.name.rpartition("_")[2]]
        return written.upper() if "_NOT_" in value.name else written
    if kind.name == "NEGATE":
        return "^"
    return "-".join(re.escape(chr(one)) for one in (value if kind.name == "RANGE" else [value]))
