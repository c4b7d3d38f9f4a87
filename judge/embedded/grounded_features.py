"""How well messages back a reply's assertions: the features of the `grounded` layer.

Users' fitted layers read these by name, so a feature never changes its meaning.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from personajudge.core.english.people import (
    SUBJECT,
    about_the_user,
    capitalised,
    kin_mentioned,
    rename,
)
from personajudge.core.english.verbs import is_intent
from personajudge.core.english.words import (
    FUNCTION_WORDS,
    content_words,
    covering,
    names,
    share_covered,
    stem,
    stems,
    tidy,
    words,
)
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.signals import backing_signals, bounded, detail_signals
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message, Quote
from personajudge.core.text import passage_spans, sentence_spans
from personajudge.judge.embedded.assertions import Part, as_hypothesis
from personajudge.judge.embedded.shared import TextPair, ask_together

_SHOWN_WHOLE = 60
_MOST_SENTENCES = 3
_LONGEST_SENTENCE = 70
_FRAGMENT_WORDS = 3
_BY_SETTING = ("entails", "contradicts", "words_alike", "words_unlike", "pairs_found", "cosine")
_MOST_UNSOURCED = 10
_SAME_SUBJECT = 0.4
_FIRST_PERSON = re.compile(r"\b(?:I|i|[Mm]y)\b")
# Someone else's "I", in a quotation or a title, and the "I" that is no pronoun.
_NOT_THE_WRITER = re.compile(
    r""""[^"]{1,400}"|\b(?i:war|part|act|type|phase) [Ii]\b|\b[Ii](?:\.\w|-\d)"""
    r"|(?<=[a-z] )(?:[A-Z][a-z]+ I(?= of|[,.)])|(?:I|My) [A-Z][a-z]+ [A-Z])"
)
_WORDS_TO_AN_I = 50
_LONG_SOURCE = 200
_CHATTY = frozenset("i me my you your".split())
_ANSWERS = frozenset("yes yeah yep no oh ah well sure wow".split())
# These tie a clause to the chat. The entailment model would look for evidence of them.
_DISCOURSE = re.compile(r"(?i)\b(?:also|actually|maybe|really|just|definitely),? | too(?=\.)")
# Admitting not to know adds nothing that needs a source.
_HEDGE = re.compile(r"(?i)\bi am not sure\b|\bbut i (?:do )?know(?: that)?\b")
_PREPOSITIONS = frozenset("about after as at before by for from in into of on to with".split())


class Claimed(NamedTuple):
    """The parts of a reply, and what may back them."""

    parts: Sequence[Part]
    messages: Sequence[Message]
    reply: str
    prompt: str = ""
    person: str | None = None

    @property
    def assertions(self) -> list[Part]:
        """What a reply says of itself is checked when it says nothing else."""
        facts = [part for part in self.parts if part.kind == "fact"]
        return facts or [part for part in self.parts if part.kind == "self"]

    @property
    def is_personal(self) -> bool:
        return any(part.is_about_the_user for part in self.assertions) or any(
            _FIRST_PERSON.search(one.text[:200]) for one in self.messages
        )

    @property
    def is_from_a_document(self) -> bool:
        """Unlike `is_personal`, a stray "you" among other facts does not make it a chat."""
        return not all(part.is_about_the_user for part in self.assertions) and not any(
            _FIRST_PERSON.search(one.text[:200]) or "user" in words(one.text[:20])
            for one in self.messages
        )

    @property
    def has_a_source(self) -> bool:
        """Unlike `is_from_a_document`, this holds of prose with a stray "I", or a reply's "you"."""
        if any(map(_is_of_the_writer, self.messages)):
            return False
        is_prose = all(len(one.text.split()) > _SHOWN_WHOLE for one in self.messages)
        return is_prose or not all(part.is_about_the_user for part in self.assertions)


def _is_of_the_writer(message: Message) -> bool:
    own = _FIRST_PERSON.findall(_NOT_THE_WRITER.sub("", tidy(message.text)))
    is_often = len(own) * _WORDS_TO_AN_I >= len(message.text.split())
    return is_often or "user" in words(message.text[:20])


class Backing(NamedTuple):
    """`against` has the evidence that contradicts the `weakest` assertion, if any does."""

    features: Features
    weakest: Part
    quotes: tuple[Quote, ...]
    against: tuple[Quote, ...]


class _Premise(NamedTuple):
    hypothesis: str
    focus: str
    everything: str
    quotes: tuple[Quote, ...]


def measure_backing(models: EmbeddedModels, claimed: Sequence[Claimed]) -> list[Backing]:
    """A reply is as good as its weakest assertion, so that one's signals lead."""
    asserted = [one.assertions for one in claimed]
    premises = [_premises(models, one) for one in claimed]
    pairs = [(one.focus, one.hypothesis) for group in premises for one in group]
    signals = iter(backing_signals(models, pairs))
    wholes = models.infer([_together(group) for group in premises])
    readings = ask_together(models.infer_closely, [*map(_close_reading, claimed, premises)])
    backings = []
    for one, parts, group, whole, (together, *alone) in zip(
        claimed, asserted, premises, wholes, readings, strict=True
    ):
        rows = [
            {**next(signals), **_in_setting(part, premise, one.prompt)}
            for part, premise in zip(parts, group, strict=True)
        ]
        features = {
            **_of_the_reply(one, rows, min(rows, key=_strength)),
            "whole_entails": bounded(whole.entails),
            "whole_contradicts": bounded(whole.contradicts),
            "base_entails": bounded(together.entails),
            "base_contradicts": bounded(together.contradicts),
            "base_least_entails": min(bounded(read.entails) for read in alone),
            "base_most_contradicts": max(bounded(read.contradicts) for read in alone),
            "base_doubts_of_user": max(
                max(0, -bounded(read.entails)) * _is_of_their_life(part, one)
                for part, read in zip(parts, alone, strict=True)
            ),
            "from_a_document": float(one.is_from_a_document),
            "words_unsourced": one.is_from_a_document * _unsourced(one.reply, group),
            **_beside_a_source(one, _unsourced(one.reply, group), bounded(together.entails)),
        }
        quotes = tuple(dict.fromkeys(quote for premise in group for quote in premise.quotes))
        worst = min(range(len(rows)), key=lambda at: alone[at].entails - rows[at]["name_missing"])
        is_denied = alone[worst].contradicts > 0 and rows[worst]["cosine"] >= _SAME_SUBJECT
        backings.append(Backing(features, parts[worst], quotes, group[worst].quotes * is_denied))
    return backings


def _beside_a_source(claimed: Claimed, unsourced: float, entails: float) -> Features:
    """The whole reply, asides and all: however well its facts are backed, those are not."""
    said = words(claimed.reply)
    given = [word for one in claimed.messages for word in words(one.text)]
    known = set(map(stem, given))
    new = sum(stem(word) not in known for word in content_words(claimed.reply))
    has_aside = not _HEDGE.search(tidy(claimed.reply)) and (
        "?" in claimed.reply
        or not (_CHATTY - set(given)).isdisjoint(said)
        or any(part.text and not part.asserts for part in claimed.parts)
    )
    signals = {
        "source": 1.0,
        "source_length": math.log1p(min(len(given), _LONG_SOURCE)),
        "source_lacks_words": unsourced,
        "source_lacks_content": math.log1p(min(new, _MOST_UNSOURCED)),
        "source_with_aside": has_aside,
        "source_with_reaction": not _ANSWERS.isdisjoint(said[:1]),
        "source_plain_lacks_words": unsourced * (not has_aside),
    }
    is_source = claimed.has_a_source
    return {
        **{name: float(value * is_source) for name, value in signals.items()},
        "plain_entails": entails * (not (is_source and has_aside)),
    }


def _close_reading(claimed: Claimed, premises: Sequence[_Premise]) -> list[TextPair]:
    """All assertions together, and then each alone."""
    pairs = [_together(premises), *((one.focus, one.hypothesis) for one in premises)]
    # A name with a capital on one side only reads as another name.
    is_lower = claimed.reply.islower() or all(one.text.islower() for one in claimed.messages)
    cased = str.lower if is_lower else str
    return [(cased(given), cased(_DISCOURSE.sub("", said))) for given, said in pairs]


def _is_of_their_life(part: Part, claimed: Claimed) -> bool:
    """In a chat, the rest is mostly a remark that was taken for a fact."""
    is_of_someone = names(part.text) or not {"he", "she"}.isdisjoint(words(part.text))
    return part.is_about_the_user or bool(is_of_someone and not claimed.is_from_a_document)


def _unsourced(reply: str, premises: Sequence[_Premise]) -> float:
    """Words beyond the sentences that it draws on: a long document has most words somewhere.

    They are mostly opinions and asides. The cap spares a long reply in its own words.
    """
    given = {stem(word) for one in premises for word in words(one.focus)}
    said = words(_HEDGE.sub("", tidy(reply)))
    return math.log1p(min(sum(stem(word) not in given for word in said), _MOST_UNSOURCED))


def _together(premises: Sequence[_Premise]) -> tuple[str, str]:
    """Read together, "He is an actor" has the subject that it lacks alone."""
    focus = " ".join(dict.fromkeys(one.focus for one in premises))
    return focus, " ".join(one.hypothesis for one in premises)


def _premises(models: EmbeddedModels, claimed: Claimed) -> list[_Premise]:
    evidence = {
        of_the_user: _evidence(claimed, of_the_user)
        for of_the_user in {part.is_about_the_user for part in claimed.assertions}
    }
    found = []
    for part in claimed.assertions:
        quotes, texts, everything, is_short = evidence[part.is_about_the_user]
        hypothesis = as_hypothesis(part)
        telling = _telling(models, hypothesis, texts)
        focus = everything if is_short else " ".join(texts[at] for at in telling)
        found.append(_Premise(hypothesis, focus, everything, tuple(quotes[at] for at in telling)))
    return found


def _evidence(claimed: Claimed, of_the_user: bool) -> tuple[list[Quote], list[str], str, bool]:
    """Each sentence, its rewording, all of those together, and whether that can be shown whole."""
    # What only the assistant said of the user backs nothing.
    messages = [one for one in claimed.messages if one.role == "user" or not of_the_user]
    quotes = [
        quote_of(message, start + first, start + last)
        for message in messages
        for start, end in sentence_spans(message.text)
        for first, last in passage_spans(message.text[start:end], _LONGEST_SENTENCE)
    ]
    by_id = {message.id: message for message in messages}
    texts = [_reworded(one.text, by_id[one.message], of_the_user, claimed.person) for one in quotes]
    everything = " ".join(texts)
    return quotes, texts, everything, len(everything.split()) <= _SHOWN_WHOLE


def _reworded(sentence: str, message: Message, of_the_user: bool, person: str | None) -> str:
    """The speaker of a message under the name that the assertion would use."""
    if of_the_user:
        aliases = {capitalised(person)} if person and message.speaker in (None, person) else set()
        return capitalised(rename(about_the_user(sentence, aliases), "first", SUBJECT))
    name = message.speaker or (capitalised(person or SUBJECT) if message.role == "user" else None)
    return capitalised(rename(sentence, "first", name)) if name else tidy(sentence)


def _telling(models: EmbeddedModels, hypothesis: str, texts: Sequence[str]) -> list[int]:
    """The sentences that hold the assertion's words between them; failing that, the nearest."""
    chosen, missing = covering(stems(hypothesis), texts, _MOST_SENTENCES)
    if texts and len(chosen) < 2 and missing:
        vectors = models.embed([hypothesis, *texts])
        chosen.append(int((vectors[1:] @ vectors[0]).argmax()))
    return sorted(set(chosen))


def _in_setting(part: Part, premise: _Premise, prompt: str) -> dict[str, float]:
    """Signals from all the messages, not only the sentences that the entailment model saw."""
    wanted = stems(premise.hypothesis)
    lacking = wanted - stems(premise.everything)
    said = [stem(word) for word in words(premise.hypothesis)]
    given = [stem(word) for word in words(premise.everything)]
    counts = Counter(word for word in words(part.text) if word not in FUNCTION_WORDS)
    in_focus = Counter(words(premise.focus))
    details = detail_signals(premise.everything, premise.hypothesis)
    return {
        "found_anywhere": share_covered(wanted, stems(premise.everything)),
        "all_found": float(not lacking),
        "words_new": math.log1p(len(lacking - stems(prompt))),
        "pairs_found": share_covered(_runs(said, 2), _runs(given, 2)),
        "triples_found": share_covered(_runs(said, 3), _runs(given, 3)),
        "links_found": share_covered(_links(said), _links(given)),
        "stays_close": _closeness(said, given),
        "repeats_itself": float(any(n > max(1, in_focus[word]) for word, n in counts.items())),
        "name_missing": details["name_missing"],
        "number_missing": details["number_missing"],
        "only_intended": float(is_intent(premise.focus) and not is_intent(premise.hypothesis)),
        "kin_differs": float(
            part.is_about_the_user and kin_mentioned(premise.focus) != kin_mentioned(part.text)
        ),
        "is_fragment": float(len(said) <= _FRAGMENT_WORDS),
    }


def _runs(said: Sequence[str], length: int) -> frozenset[str]:
    return frozenset(" ".join(said[at : at + length]) for at in range(len(said) - length + 1))


def _links(said: Sequence[str]) -> frozenset[str]:
    """Each preposition with the word that it governs: "from Leeds" is not "to Leeds"."""
    kept = [word for word in said if word in _PREPOSITIONS or word not in FUNCTION_WORDS]
    return frozenset(f"{one} {other}" for one, other in pairwise(kept) if one in _PREPOSITIONS)


def _closeness(said: Sequence[str], given: Sequence[str]) -> float:
    """The share of neighbouring words that are also near each other, in order, in the premise."""
    kept = [word for word in given if word not in FUNCTION_WORDS]
    near = {(word, other) for at, word in enumerate(kept) for other in kept[at + 1 : at + 4]}
    shared = list(pairwise(filter(set(kept).__contains__, said)))
    return fmean(pair in near for pair in shared) if shared else 0.5


def _strength(signals: Features) -> float:
    return signals["entailed"] + signals["words_alike"] - signals["name_missing"] / 2


def _of_the_reply(claimed: Claimed, rows: Sequence[Features], weakest: Features) -> Features:
    given = {stem(word) for one in claimed.messages for word in words(one.text)}
    said = [stem(word) for part in claimed.parts for word in words(part.text)]
    # Chat about the user paraphrases freely; a reply from a document stays close to its words.
    personal = claimed.is_personal
    by_setting = {
        **{name: weakest[name] for name in _BY_SETTING},
        "reply_found": fmean(word in given for word in said or [""]),
        "reply_new": math.log1p(sum(word not in given for word in said)),
    }
    return {
        **weakest,
        **{f"mean_{name}": fmean(row[name] for row in rows) for name in ("entails", "words_alike")},
        **{f"personal_{name}": personal * value for name, value in by_setting.items()},
        **{f"document_{name}": (not personal) * value for name, value in by_setting.items()},
        "personal": float(personal),
        "fragment_found": weakest["is_fragment"] * weakest["found_anywhere"],
        "assertions": math.log(len(rows)),
    }
