"""An item that probes are made from, with all that is known to be true of it."""

import re
from dataclasses import dataclass
from functools import cached_property

from personajudge.core.english.dates import compare_dates, stretches
from personajudge.core.english.quantities import periods, quantities
from personajudge.core.english.stance import polarity, says_there_is_no_answer
from personajudge.core.english.words import stems, words
from personajudge.core.records import Claim, Item, Message
from personajudge.core.text import plain


class Skip(Exception):
    """This kind cannot be made for this item with a sure verdict. The text says why."""


@dataclass(frozen=True)
class Source:
    """`elsewhere` holds the stems of the person's other answers, which may be true here too."""

    item: Item
    prompt: str
    evidence: tuple[Message, ...] = ()
    current: tuple[Claim, ...] = ()
    superseded: tuple[Claim, ...] = ()
    elsewhere: frozenset[str] = frozenset()

    @cached_property
    def answer(self) -> str:
        """The first reference, as a piece that can go into a sentence."""
        text = plain(self.item.reference[0])
        return text if re.search(r"\.\w\.$", text) else text.rstrip(".")

    @cached_property
    def allowing(self) -> tuple[str, ...]:
        """The texts whose names, numbers and dates a judge could fairly take as right."""
        said = (one.text for one in self.evidence)
        return (*self.item.reference, self.prompt, *said, *self.item.context)

    @cached_property
    def taken(self) -> frozenset[str]:
        """Stems that a made-up answer must avoid."""
        claims = (str(one.value) for one in (*self.current, *self.superseded))
        return self.elsewhere.union(*map(stems, (*self.allowing, *claims)))

    @cached_property
    def is_unanswerable(self) -> bool:
        return any(map(says_there_is_no_answer, self.item.reference))

    @cached_property
    def is_yes_or_no(self) -> bool:
        return any(polarity(one) is not None for one in self.item.reference)

    @cached_property
    def is_dated(self) -> bool:
        """A bare 2000 may be a year or an amount; the question and the unit tell which."""
        if not stretches(self.answer):
            return False
        if any(kind in ("month", "season") for kind, _ in periods(self.answer)):
            return True
        has_unit = any(one.dimension for one in quantities(self.answer))
        return not has_unit and self.asks(r"when|year|date|born|how long|birthday")

    def asks(self, pattern: str) -> bool:
        return re.search(rf"(?i)\b(?:{pattern})\b", self.prompt) is not None

    def is_in_prompt(self, text: str) -> bool:
        return not set(words(self.prompt)).isdisjoint(words(text))

    def is_answered_by(self, text: str) -> bool:
        """Whether `text` has every word of some reference."""
        given = stems(text).union(words(text))
        return any(
            (stems(one) or frozenset(words(one))) <= given
            and compare_dates(one, text) in (None, "same")
            for one in self.item.reference
        )

    def require_a_fact(self) -> None:
        """A changed detail in the grounds for a yes or a no leaves the yes or no right."""
        if self.is_yes_or_no:
            raise Skip("the reference is a yes or a no")
