"""A reply beside one reference: where it gives the words, and whether it only seems to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel

from personajudge.core.english.dates import date_ranges, without_dates
from personajudge.core.english.people import kin_group, kin_mentioned
from personajudge.core.english.quantities import (
    is_number_word,
    periods,
    quantities,
    spell_dates,
)
from personajudge.core.english.stance import attitudes_clash, lists_guesses
from personajudge.core.english.words import (
    content_words,
    is_negated,
    look_alike_terms,
    loses_a_sign,
    names,
    stem,
    stems,
    tidy,
    words,
)
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.text import memoized, passage_spans, sentences

_FOCUS_WORDS = 45
_SAME_SPELLING = 0.84
_MOST_WORDS = 256
_LONGEST_WORD = 100
_MARKUP = re.compile(r"\[\^?\d+\^?\]|\*\*|__|https?://\S+")
# Text copied from a web page loses the space before a link, and keeps footnote numbers.
_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})(?<!\bMac)|(?<=\b[io]n)(?=\d{4})")
_FOOTNOTE = re.compile(r"(?<=\b(?:1[6-9]|20)\d\d)[1-5]{1,2}(?=[.,](?!\d))")
# In "The coast; she loves the sea", only the first part answers the question.
_JUSTIFICATION = re.compile(r"(?<=\w); (?:he|she|they|it|since|because|though)\b.*")


@dataclass(frozen=True)
class Comparison:
    question: str
    reference: str
    reply: str

    @cached_property
    def wanted(self) -> list[str]:
        """The reference's own words: a reply earns nothing by repeating the question."""
        own = content_words(self.reference)
        new = [word for word in own if stem(word) not in stems(self.question)]
        return _sample(new or own or list(words(self.reference)))

    def found_in(self, text: str) -> list[bool]:
        return [is_in(word, text) for word in self.wanted]

    @cached_property
    def recall(self) -> float:
        return float(np.mean(self.found_in(self.reply) or [False]))

    @cached_property
    def focus(self) -> str:
        """A short reply whole; of a long one, the sentences that hold the reference's words."""
        if len(self.reply.split()) <= _FOCUS_WORDS // 2:
            return self.reply
        parts = [
            sentence[start:end]
            for sentence in sentences(self.reply)
            for start, end in passage_spans(sentence, _FOCUS_WORDS)
        ] or [self.reply]
        hits = [{at for at, hit in enumerate(self.found_in(part)) if hit} for part in parts]
        on_topic = [len(stems(part) & stems(self.question)) for part in parts]
        best = max(
            range(len(parts)), key=lambda at: (len(hits[at]), not hits[at] and on_topic[at] > 1)
        )
        second = max(range(len(parts)), key=lambda at: len(hits[at] - hits[best]))
        if hits[second] - hits[best]:
            return " ".join(parts[at] for at in sorted({best, second}))
        return parts[best] if len(self.reply.split()) > _FOCUS_WORDS else self.reply

    @cached_property
    def offered(self) -> list[str]:
        asked = stems(self.question)
        return _sample([word for word in content_words(self.focus) if stem(word) not in asked])

    @cached_property
    def is_date(self) -> bool:
        rest = [word for word in content_words(without_dates(self.reference)) if len(word) > 3]
        return bool(date_ranges(self.reference)) and len(rest) <= 1


def closest_comparison(
    models: EmbeddedModels, question: str, references: Sequence[str], reply: str
) -> Comparison:
    """Only the reference nearest to the reply is worth the entailment model's time."""
    reply = spell_dates(tidy(_MARKUP.sub("", reply)))
    if not any(
        one in reply for one in references if _GLUED.search(one) or _FOOTNOTE.search(f"{one}.")
    ):
        reply = _GLUED.sub(" ", _FOOTNOTE.sub("", reply))
    answers = dict.fromkeys(_JUSTIFICATION.sub("", spell_dates(tidy(one))) for one in references)
    options = [Comparison(tidy(question), one, reply) for one in answers]
    if len(options) == 1:
        return options[0]
    best = max(one.recall for one in options)
    options = [one for one in options if one.recall >= best - 0.25 * (best < 1)]
    cosines = models.cosines([(one.reference, one.focus) for one in options])
    return max(zip(options, cosines, strict=True), key=lambda pair: pair[0].recall + pair[1])[0]


def is_in(word: str, text: str) -> bool:
    if word in _said_in(text) or stem(word) in stems(text):
        return True
    if is_number_word(word):
        return any(number.amount in _amounts_in(text) for number in quantities(word))
    return 5 < len(word) <= _LONGEST_WORD and any(
        Indel.normalized_similarity(word, other) >= _SAME_SPELLING
        for other in _spellings_in(text).get(word[0], ())
    )


@memoized
def _said_in(text: str) -> frozenset[str]:
    return frozenset(words(text))


@memoized
def _amounts_in(text: str) -> frozenset[float]:
    return frozenset(number.amount for number in quantities(text))


@memoized
def _spellings_in(text: str) -> dict[str, set[str]]:
    """By first letter, each word and each two words run together."""
    found: dict[str, set[str]] = {}
    for one in (*words(text), *map("".join, pairwise(words(text)))):
        found.setdefault(one[0], set()).add(one)
    return found


def _sample(found: list[str]) -> list[str]:
    """Each word is compared with every word of the other text, so pages of them are thinned."""
    return found[:: 1 + len(found) // _MOST_WORDS]


_DENIAL = (
    r"\b(?:not|never|no longer|neither|nor|rather than|instead of|nothing to do|no intention"
    r"|none of(?: these :)?)(?! only| just| sure| until| forget)"
)
_DENIES_A_LIST = re.compile(r"(?i)(?:\w+ ){0,2}n(?:one|either) of these:(?!.*\bbut\b)[^.;]*\.?")
_ENDS_A_DENIAL = r"(?:but|until|(?<!not )because|so|and|since|except|when)\b"
_OVER = r"\b(?:(?<!is )(?<!are )(?<!was )(?<!be )used to|formerly|previously|moved from)"
_ASKS_OF_THE_PAST = re.compile(
    r"(?i)^$|\b(?:did|was|were|had|has|used|before|former\w*|previous\w*|why|\w+ed)\b"
)
_OF_A_RELATIVE = re.compile(r"(?i)^(?:his|her|their|your|\w+'s) (\w+) (\w+)")
_BY_OTHER_DAYS = re.compile(r"(?i)\b(?:except|but|not|apart|before|after|eve)\b")
_REACH = 8
_SHORT_MEMBER_WORDS = 3


def is_plainly_wrong(one: Comparison) -> bool:
    return _denies(one) or _gives_it_to_a_relative(one) or _gives_a_look_alike(one)


def offers_alternatives(one: Comparison) -> bool:
    """ "Leeds or York" commits to neither. "Table tennis, or ping-pong" cannot be told from it."""
    if " or " in one.reference or not (any(one.found_in(one.focus)) or one.is_date):
        return False
    if lists_guesses(one.focus):
        return True
    before, joint, after = one.focus.rpartition(" or ")
    if not joint:
        return False
    if one.is_date:
        return bool(date_ranges(after) and date_ranges(before))
    opening, *middle = re.split(r", ?| or ", before)
    size = len(one.reference.split()) + 1
    if any(len(member.split()) > max(size, _SHORT_MEMBER_WORDS) for member in (*middle, after)):
        return False
    members = [" ".join(opening.split()[-size:]), *middle, after]
    holding = [sum(one.found_in(member)) for member in members]
    return min(holding) < max(holding) == sum(one.found_in(one.focus))


def _denies(one: Comparison) -> bool:
    """ "Not Leeds" and "Leeds is not it", where neither question nor reference is negative."""
    if (
        is_negated(one.question)
        or re.search(f"(?i){_DENIAL}|\\bno\\b", one.reference)
        or not one.wanted
    ):
        return False
    if _DENIES_A_LIST.fullmatch(one.focus) and any(one.found_in(one.focus)):
        return True
    wanted = "|".join(re.escape(word) for word in one.wanted)
    text = " ".join(re.findall(r"\w+|[,.;:!?()]", one.focus.lower()))
    found = sum(one.found_in(text))
    word = rf"(?: (?!{_ENDS_A_DENIAL})\w+)"
    denial = _DENIAL if _ASKS_OF_THE_PAST.search(one.question) else f"(?:{_DENIAL}|{_OVER})"
    rest = re.sub(rf"{denial}{word}{{0,{_REACH}}}? (?:{wanted})\b{word}*", "", text)
    if sum(one.found_in(rest)) < found:
        return 2 * sum(one.found_in(rest)) <= found
    as_subject = rf"\b(?:{wanted}) (?:is|was|did|does|has) not\b"
    is_only_clause = not re.search(r"\b(?:but|because|so|and|who|which|when)\b|\. \w", text)
    liking = attitudes_clash(f"{one.question} {one.reference}".replace(" like ", " likes "), text)
    return bool(found and is_only_clause and (liking or re.search(as_subject, text)))


def _gives_it_to_a_relative(one: Comparison) -> bool:
    """ "Her sister lives in Leeds", to the question where she herself lives."""
    found = _OF_A_RELATIVE.match(one.focus)
    asked = f"{one.question} {one.reference}"
    if not found or kin_group(found[1].lower()) in (None, "pet") or kin_mentioned(asked):
        return False
    could_be_them = one.focus.lower().startswith("your") and names(one.question)
    same_verb = stem(found[2]) in stems(one.question) or re.match(
        r" an? ", one.focus[found.end() :]
    )
    return bool(same_verb and not could_be_them and len(one.wanted) <= _SHORT_MEMBER_WORDS)


def _gives_a_look_alike(one: Comparison) -> bool:
    """Another drug of the reference's family, another sign, weekday or half of the day."""
    # A weekday is not the answer in "the Friday before 9 May", or where the question gives it.
    is_indirect = (
        date_ranges(one.reference)
        or _BY_OTHER_DAYS.search(f"{one.reference} {one.focus}")
        or any(kind == "weekday" for kind, _ in periods(one.question))
    )
    kinds = ("half_day",) if is_indirect else ("half_day", "weekday")
    if loses_a_sign(one.reference, one.reply) or any(_names_another(kind, one) for kind in kinds):
        return True
    is_absent = len(one.wanted) == 1 and not one.recall
    return is_absent and look_alike_terms(one.reference.lower(), one.focus.lower())


def _names_another(kind: str, one: Comparison) -> bool:
    wanted, given = (
        {period for its_kind, period in periods(text) if its_kind == kind}
        for text in (one.reference, one.reply)
    )
    return bool(wanted and given and not wanted & given)
