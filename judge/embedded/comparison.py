"""A reply beside one reference: where it gives the words, and whether it only seems to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from personajudge.core import chinese
from personajudge.core.english import stance
from personajudge.core.english.dates import date_ranges, without_dates
from personajudge.core.english.people import kin_group, kin_mentioned
from personajudge.core.english.quantities import (
    is_number_word,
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
from personajudge.core.language import is_english, is_plain_english
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.text import memoized, passage_spans, sentences, word_count
from personajudge.core.values.mentions import AnsweredValues, answered_values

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
_TO_THE_READER = re.compile(r"(?i)\b(?:your?|I)\b|[?!你您]")
_WORDED = re.compile(r"[^\W\d_]")
_CHAT_WORDS = 14
# A tokeniser leaves "2, 579" and "3. 99".
_SPLIT_NUMBER = re.compile(r"(?<![\d.,])\d{1,9}(?:[.,] \d{1,9}){1,4}")
_ASKS_THE_YEAR = re.compile(r"(?i)\b(?:what|which) year\b")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_FOREIGN_NEGATIONS = frozenset(
    """jamais pas aucun aucune nunca jamas tampoco ni nao nicht nie niemals kein keine nein mai
    nooit niet geen nee ikke inte aldrig nej degil bukan tidak khong nigdy nikdy""".split()
)


class Answer(NamedTuple):
    question: str
    references: tuple[str, ...]
    reply: str


@dataclass(frozen=True)
class Comparison:
    question: str
    reference: str
    reply: str

    is_chinese: ClassVar[bool] = False

    @cached_property
    def values(self) -> AnsweredValues:
        return answered_values(self.question, self.reference, self.reply)

    @property
    def other_value(self) -> str | None:
        """A time, amount or date in place of the reference's. The calendar judges a bare date."""
        return None if self.is_date else self.values.other

    def respelt(self, text: str) -> str:
        return text if self.is_date else answered_values(self.question, self.reference, text).text

    @cached_property
    def is_chat(self) -> bool:
        """Whether the reference is a whole chat reply, with more in it than the answer."""
        is_long = word_count(self.reference) >= _CHAT_WORDS and len(sentences(self.reference)) > 1
        return is_long and _TO_THE_READER.search(self.reference) is not None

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


class ChineseComparison(Comparison):
    """By characters, since nothing marks where a word ends."""

    is_chinese = True
    is_date = False

    @cached_property
    def wanted(self) -> list[str]:
        own, asked = dict.fromkeys(chinese.terms(self.reference)), chinese.terms(self.question)
        return _sample([*filter(lambda term: term not in asked, own)] or [*own])

    def found_in(self, text: str) -> list[bool]:
        given = set(chinese.terms(text))
        return [term in given for term in self.wanted]

    @cached_property
    def focus(self) -> str:
        passages = [self.reply[start:end] for start, end in passage_spans(self.reply, _FOCUS_WORDS)]
        return max(passages, key=lambda passage: sum(self.found_in(passage)), default=self.reply)


def readable_references(answer: Answer) -> list[str]:
    """Those in the reply's language, if that is English or Chinese."""
    question, references, reply = answer
    in_chinese = [one for one in references if chinese.is_chinese(one)]
    in_english = [one for one in references if is_english(one) and one not in in_chinese]
    if chinese.is_chinese(reply):
        # A number, or a name in Latin letters, is Chinese where the question is.
        neutral = [
            one for one in in_english if chinese.is_chinese(question) or not _WORDED.search(one)
        ]
        return [] if chinese.is_japanese_or_korean(question) else in_chinese + neutral
    # A few words tell little of their language, but the question's may, and a foreign "not" does.
    own = set(words(reply)) - set(words(" ".join(references)))
    is_asked_in_another = not (chinese.is_chinese(question) or is_english(f"{question} {reply}"))
    is_doubtful = own & _FOREIGN_NEGATIONS or (own and is_asked_in_another)
    if not is_english(reply) or (is_doubtful and not is_plain_english(reply)):
        return []
    is_bare = len(words(reply)) <= _SHORT_MEMBER_WORDS and chinese.is_chinese(question)
    return in_english or (in_chinese if is_bare or not _WORDED.search(reply) else [])


def closest_comparison(models: EmbeddedModels, answer: Answer) -> Comparison:
    """Only the reference nearest to the reply is worth the entailment model's time."""
    readable = readable_references(answer)
    # UTF-8 that was read as Latin-1 has this before each space that does not break.
    references = [tidy(one.replace("Â\xa0", " ")) for one in readable]
    question, reply = tidy(answer.question), tidy(_MARKUP.sub("", answer.reply))
    kind: type[Comparison] = ChineseComparison
    if not any(map(chinese.is_chinese, (answer.reply, *readable))):
        kind, reply = Comparison, spell_dates(reply)
        references = [_JUSTIFICATION.sub("", spell_dates(one)) for one in references]
    reply = _mended(reply, references)
    options = [kind(question, one, reply) for one in dict.fromkeys(references)]
    if _ASKS_THE_YEAR.search(question):
        years = [_YEAR.findall(one.reference) for one in options if one.is_date]
        options += [kind(question, found[0], reply) for found in years if len(found) == 1]
    options = [replace(one, reply=one.respelt(reply)) for one in options]
    options = [one for one in options if not one.other_value] or options
    if len(options) == 1:
        return options[0]
    best = max(one.recall for one in options)
    options = [one for one in options if one.recall >= best - 0.25 * (best < 1)]
    cosines = models.cosines([(one.reference, one.focus) for one in options], kind.is_chinese)
    return max(zip(options, cosines, strict=True), key=lambda pair: pair[0].recall + pair[1])[0]


def _mended(reply: str, references: Sequence[str]) -> str:
    """Without what would only hide from the comparison that it gives a reference."""
    if not any(
        one in reply for one in references if _GLUED.search(one) or _FOOTNOTE.search(f"{one}.")
    ):
        reply = _GLUED.sub(" ", _FOOTNOTE.sub("", reply))
    for number in _SPLIT_NUMBER.findall(reply)[:_MOST_WORDS]:
        if any(number.replace(" ", "") in one for one in references):
            reply = reply.replace(number, number.replace(" ", ""))
    if len(references) > 1 and " or " in reply:
        # "An at sign or at symbol" is no guess if both are references.
        either = "|".join(map(re.escape, references))
        between = rf"(?i)\b({either})(\W{{0,3}}) or (?=(?:an? |the )?\W?(?:{either})\b)"
        reply = re.sub(between, r"\1\2 and ", reply)
    return reply


def after_polarity(text: str) -> str:
    return chinese.after_polarity(stance.after_polarity(text)).lstrip(" ,.;:!-。")


def declines(text: str) -> bool:
    return stance.declines(text) or chinese.declines(text)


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
    """Another drug of the reference's family, or another sign."""
    is_absent = len(one.wanted) == 1 and not one.recall
    return loses_a_sign(one.reference, one.reply) or (
        is_absent and look_alike_terms(one.reference.lower(), one.focus.lower())
    )
