"""The YAML files beside this one, and the markup in which their scenes are written.

In a turn, `{name}` is a slot, `[a|b]` a choice of wordings, `<...>` an optional remark and `a/an`
the article that fits. A turn states its fact if it has the slot `{v}`, or opens with `*`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from personajudge.core.readers import load_document

Slots = Mapping[str, str]
Scene = tuple[str, ...]
"""Turns that alternate, the user's first."""
Script = tuple[Scene, ...]
"""Scenes for different sessions, in order."""

FILES = ("people", "facts", "pursuits", "habits", "threads", "talk", "filler")
MONTHS = (
    "January February March April May June July August September October November December"
).split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_DETAIL = re.compile(r"<([^<>]*)>")
_ARTICLE = re.compile(r"\b([Aa])/an (?=(\w))")
_SLOT_OPENS_SENTENCE = re.compile(r"(?:^|(?<=[.!?] ))\{(\w+)\}")
_UNSAID_SUBJECT = re.compile(
    r"^(?:I've |I (?=(?:got|had|went|took|spent|saw|found|lost|bought|need|nearly|finally) ))"
    r"([a-z])"
)


@cache
def data(name: str) -> dict[str, Any]:
    document = load_document(Path(__file__).with_name(f"{name}.yaml"))
    assert isinstance(document, dict)
    return document


@cache
def scripts(block: str) -> tuple[Script, ...]:
    """A blank line parts scripts, and a line with `~` parts the scenes of one."""
    return tuple(
        tuple(tuple(scene.splitlines()) for scene in script.split("\n~\n"))
        for script in block.strip().split("\n\n")
        if script
    )


def scenes(block: str) -> list[Scene]:
    return [script[0] for script in scripts(block)]


def states_the_value(turn: str) -> bool:
    return turn.startswith("*") or "{v}" in turn


def fill(template: str, slots: Slots) -> str:
    opened = _SLOT_OPENS_SENTENCE.sub(lambda found: _capital(slots[found[1]]), template)
    return _ARTICLE.sub(
        lambda found: found[1] + ("n " if found[2].lower() in "aeiou" else " "),
        opened.format_map(slots),
    )


def render(turn: str, slots: Slots, rng: Random, detail: float = 1) -> str:
    """One wording of a turn. `detail` is the chance that each optional remark is kept."""
    text = _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), turn.removeprefix("*"))
    text = _DETAIL.sub(lambda found: found[1] if rng.random() < detail else "", text)
    return fill(" ".join(text.split()), slots)


def claim_about(name: str, claim: str) -> str:
    """Every claim opens with its verb, so a name can be put in front."""
    return f"{name} {claim[0].lower()}{claim[1:]}"


def spell_date(day: date) -> str:
    """Not strftime, whose month names follow the locale."""
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Voice:
    """How one person types."""

    name: str

    @property
    def phrases(self) -> dict[str, Any]:
        phrases: dict[str, Any] = data("people")["voices"][self.name]
        return phrases

    def say(self, turn: str, slots: Slots, rng: Random) -> str:
        interjections = {key: rng.choice(ways) for key, ways in self.phrases["words"].items()}
        text = render(turn, {**interjections, **slots}, rng, self.phrases["detail"])
        for usual, own in self.phrases.get("swaps", {}).items():
            if usual in text:
                text = re.sub(rf"\b{usual}\b", own, text)
        if self.name == "terse":
            text = _UNSAID_SUBJECT.sub(lambda found: found[1].upper(), text)
        if self.name == "formal":
            text = text.replace("!", ".")
        return text

    def send(self, text: str) -> str:
        """The finish on a whole message."""
        if self.name == "lower":
            return re.sub(
                r"\b(i|don|can|didn|isn|that|what)'(?=[mts]\b|ve)", r"\1", text.lower()
            ).rstrip(".")
        return text.removesuffix(".") if self.name == "terse" else text
