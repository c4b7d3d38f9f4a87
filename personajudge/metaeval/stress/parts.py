"""Finding the parts of a reference that can be changed: names, things and list members."""

import re
from typing import Literal, NamedTuple

from personajudge.core.english.people import kin_group
from personajudge.core.english.quantities import is_number_word, periods
from personajudge.core.english.words import FUNCTION_WORDS, is_negated, stems, words
from personajudge.metaeval.stress.categories import Category, category_of
from personajudge.metaeval.stress.source import Source

NameKind = Literal["person", "place", "title", "listed"]

_LONGEST_MEMBER = 4
_SETTING = 16
_JOINT = re.compile(r",? and |[,;] ")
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


class Name(NamedTuple):
    start: int
    text: str
    kind: NameKind


class Thing(NamedTuple):
    start: int
    text: str
    category: Category


def members(text: str) -> list[str]:
    return [one for one in _JOINT.split(text) if one]


def is_list(text: str) -> bool:
    found = members(text)
    return len(found) > 1 and all(len(words(one)) <= _LONGEST_MEMBER for one in found)


def is_negative(text: str) -> bool:
    """A "not" inside quotes belongs to a title."""
    return is_negated(re.sub(r'"[^"]*"', "", text))


def names_in(source: Source) -> list[Name]:
    """Only names whose kind is clear, and which the prompt does not already give."""
    text = source.answer
    quoted = [Name(one.start(), one[0], "title") for one in _QUOTED.finditer(text)]
    found = quoted or [
        Name(start, text[start:end], kind)
        for start, end in _capitalised_runs(text)
        if (kind := _kind_of(source, *_in_setting(text, start, end)))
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


def _capitalised_runs(text: str) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        if word[0][0].isupper():
            joins = runs and text[runs[-1][1] : word.start()] == " "
            opens_with_a_preposition = joins and _PREPOSITION.fullmatch(text, *runs[-1])
            start = runs.pop()[0] if joins else word.start()
            runs.append((word.start() if opens_with_a_preposition else start, word.end()))
    return runs


def _in_setting(text: str, start: int, end: int) -> tuple[str, str, str]:
    return text[max(0, start - _SETTING) : start], text[start:end], text[end : end + _SETTING]


def _kind_of(source: Source, before: str, run: str, after: str) -> NameKind | None:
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
