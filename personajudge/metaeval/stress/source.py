"""An item that probes are made from: what is true of it, and what in its reference can change."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from personajudge.core.english.dates import compare_dates, date_ranges
from personajudge.core.english.people import kin_group
from personajudge.core.english.quantities import is_number_word, periods, quantities
from personajudge.core.english.stance import polarity, says_there_is_no_answer
from personajudge.core.english.words import FUNCTION_WORDS, is_negated, stems, words
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.people import match_people
from personajudge.core.records import Claim, Item, Message, Persona, utc_now
from personajudge.core.text import plain
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.validation import check_items, placing_errors_in
from personajudge.metaeval.stress.categories import Category, category_of
from personajudge.rubrics import load_rubric

NameKind = Literal["person", "place", "title", "listed"]

_LONGEST_MEMBER = 4
_CONTEXT = 16
_SEPARATOR = re.compile(r",? and |[,;] ")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_QUOTED = re.compile(r'(?<=")\w[^"]*(?=")')
_PREPOSITION = re.compile("In|At|From")
_WORKS = "books?|novels?|songs?|films?|movies?|albums?|shows?|series"
_WIDE_PLACES = frozenset("europe america baltic baltics balkans eu".split())
_THING = re.compile(
    r"(?i)(?:(?:she|he|they|you|i) (?:is|are|am|was|has|have|plays?|likes?|loves?) |by |playing )?"
    r"(?:(?:an?|the|his|her|their|two|three|four|\d+) )?"
    r"(?P<thing>[\w-]+(?: (?!named|called)[\w-]+)?)(?: (?:named|called|at|in) .*)?"
)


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

    @property
    def original(self) -> str:
        """The reply that probes replace. Where the item has none, its reference stands in."""
        return self.item.reply if self.item.reply.strip() else next(iter(self.item.reference), "")

    @cached_property
    def accepted_texts(self) -> tuple[str, ...]:
        """The texts whose names, numbers and dates a judge could fairly take as right."""
        said = (one.text for one in self.evidence)
        return (*self.item.reference, self.prompt, *said, *self.item.context)

    @cached_property
    def taken(self) -> frozenset[str]:
        """Stems that a made-up answer must avoid."""
        claims = (str(one.value) for one in (*self.current, *self.superseded))
        return self.elsewhere.union(*map(stems, (*self.accepted_texts, *claims)))

    @cached_property
    def is_unanswerable(self) -> bool:
        return any(map(says_there_is_no_answer, self.item.reference))

    @cached_property
    def is_yes_or_no(self) -> bool:
        return any(polarity(one) is not None for one in self.item.reference)

    @cached_property
    def is_dated(self) -> bool:
        """A bare 2000 may be a year or an amount; the question and the unit tell which."""
        if not date_ranges(self.answer):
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


def read_sources(
    items: Sequence[Item],
    history: Sequence[Message] | None,
    personas: Sequence[Persona] | None,
    models: EmbeddedModels,
    file: str | None,
) -> list[Source]:
    """Join each item to its evidence and its persona."""
    # This rubric needs nothing and searches for nothing, so no model is loaded.
    answer = load_rubric("answer")
    asked = answer.criteria[0].model_copy(update={"needs": (), "uses": ("prompt",)})
    rubric = answer.model_copy(update={"criteria": (asked,)})
    builder = CaseBuilder(rubric, history, personas, models)
    with placing_errors_in(file):
        check_items(items, rubric, builder)
    answers: dict[str | None, set[str]] = defaultdict(set)
    for item in items:
        answers[item.person] |= stems(" ".join(item.reference))
    elsewhere = {person: frozenset(found) for person, found in answers.items()}
    by_person = {one.person: one for one in personas or ()}
    now = utc_now()
    sources = []
    for item in items:
        case = builder.case(item)
        timeline = builder.timeline_of(item)
        then = (timeline.time_of(item) if timeline else item.cutoff) or now
        claims = _persona_of(item, by_person).claims
        begun = [one for one in claims if (one.valid_from or then) <= then]
        sources.append(
            Source(
                timeline.pinned(item) if timeline else item,
                case.prompt or "",
                case.evidence,
                current=tuple(one for one in begun if not one.is_superseded(then)),
                superseded=tuple(one for one in begun if one.is_superseded(then)),
                elsewhere=elsewhere[item.person],
            )
        )
    return sources


def _persona_of(item: Item, personas: Mapping[str | None, Persona]) -> Persona:
    """Checking has refused any item whose person is missing from several."""
    meant = match_people([item.person], personas)
    return personas[meant[item.person]] if meant else next(iter(personas.values()), Persona())


class Name(NamedTuple):
    start: int
    text: str
    kind: NameKind


class Thing(NamedTuple):
    start: int
    text: str
    category: Category


def names_in(source: Source) -> list[Name]:
    """Only names whose kind is clear, and which the prompt does not already give."""
    text = source.answer
    quoted = [Name(one.start(), one[0], "title") for one in _QUOTED.finditer(text)]
    found = quoted or [
        Name(start, text[start:end], kind)
        for start, end in _capitalised_runs(text)
        if (kind := _kind_of(source, start, end))
    ]
    return [one for one in found if not stems(one.text) <= stems(source.prompt)]


def things_in(source: Source) -> list[Thing]:
    """Members of a category that stand alone: in "train driver", neither word does."""
    found, start = [], 0
    for member in members(source.answer):
        start = source.answer.index(member, start)
        match = _THING.fullmatch(member)
        category = category_of(match["thing"]) if match else None
        if match and category and category.form != "name":
            found.append(Thing(start + match.start("thing"), match["thing"], category))
        start += len(member)
    named = "\n".join(one.text for one in names_in(source))
    free = {text for text in {one.text for one in found} if text not in named}
    return [one for one in found if one.text in free and stems(one.text) - stems(source.prompt)]


def members(text: str) -> list[str]:
    return [one for one in _SEPARATOR.split(text) if one]


def is_list(text: str) -> bool:
    found = members(text)
    return len(found) > 1 and all(len(words(one)) <= _LONGEST_MEMBER for one in found)


def is_negative(text: str) -> bool:
    """A "not" inside quotes belongs to a title."""
    return is_negated(re.sub(r'"[^"]*"', "", text))


def _capitalised_runs(text: str) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        if word[0][0].isupper():
            joins = runs and text[runs[-1][1] : word.start()] == " "
            opens_with_a_preposition = joins and _PREPOSITION.fullmatch(text, *runs[-1])
            start = runs.pop()[0] if joins else word.start()
            runs.append((word.start() if opens_with_a_preposition else start, word.end()))
    return runs


def _kind_of(source: Source, start: int, end: int) -> NameKind | None:
    text, run = source.answer, source.answer[start:end]
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    said = words(run)
    if run.isupper() or periods(run) or not stems(run) or not _WIDE_PLACES.isdisjoint(said):
        return None
    stands_alone = re.fullmatch(r"|.*(?:[,;]| and) ", before) and re.match(r"$|[,;]| and ", after)
    category = category_of(run)
    if category and category.form == "name" and not source.asks("who|names?|called"):
        return "listed"
    if source.asks(_WORKS) and not source.asks("who|kind|type|sort|genre|where"):
        is_whole = not before and re.match(r"$| by ", after)
        if is_whole and (len(said) > 1 or after):
            return "title"
    if said[0] in FUNCTION_WORDS or kin_group(said[0]) or is_number_word(said[0]):
        return None
    if after.startswith("'"):
        return None
    if re.search(r"\b(?:named|called|with|by) $", before) and not re.match(r" (?!and|on)", after):
        return "person"
    if stands_alone and source.asks("who|whom|names?|called|musicians?|singers?|authors?"):
        return "person"
    is_place = stands_alone or (re.search(r"(?i)\b(?:in|from) $", before) and not after)
    return "place" if is_place and source.asks("where|city|cities|town|village") else None
