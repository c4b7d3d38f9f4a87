"""The checks of `companion`: what a reply does with the message, and with what the user told.

The adapter says of each sentence whether it recalls something of the user's life, and then what
the nearest excerpts of the past make of it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from personajudge.core.english.clauses import clauses
from personajudge.core.english.words import content_words, tidy
from personajudge.core.excerpts import ChatIndex, Excerpt
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.models import (
    Probabilities,
    claim_text,
    log_odds,
    message_text,
    tagged_text,
)
from personajudge.core.models.embedded.weights import COMPANION
from personajudge.core.records import Quote
from personajudge.core.retrieval import best_first, search_terms
from personajudge.core.text import passage_spans, sentences
from personajudge.judge.cases import Case
from personajudge.judge.cues import CONSTRAINT, ENDING, Cue
from personajudge.judge.embedded.learned import (
    Finding,
    Learned,
    Reader,
    Steps,
    says_something,
    with_gaps_as_sessions,
)
from personajudge.judge.protocol import Judgment, not_applicable, scored
from personajudge.rubrics.schema import NOT_APPLICABLE

_SENTENCE_WORDS = 50
# Under this probability a sentence, or a message, is not worth a search.
_WORTH_A_SEARCH = 0.1
_LIKELY, _SETTLED = 0.7, 0.9
# How many excerpts are read.
_FOR_A_SENTENCE, _FOR_A_CLAUSE, _FOR_A_PROMPT, _LIKELIEST, _MOST = 3, 2, 8, 2, 7
_CUE_BONUS = 0.25
_ASKS_HOW_IT_WAS = re.compile(
    r"(?i)^(?>.*?\b(?:what|where|who|which)\b)"
    r"(?:(?>.*?\b(?:was|did) ).*\b(?:when|before|back then|in \d{4})"
    r"|.*\b(?:used? to|(?:old|previous|former|first|last) (?:job|home|address|partner)))\b"
)


class Past:
    """What came before the reply, as excerpts. Gold claims come last, as the user's words."""

    def __init__(self, case: Case, models: EmbeddedModels) -> None:
        self._facts = {one.source.id: one for one in case.facts}
        facts = [
            [fact.source.model_copy(update={"text": claim_text(fact.claim.field, value)})]
            for fact in case.facts
            for value in [f"{fact.claim.value}{', but not any more' * fact.superseded}"]
        ]
        self.chat = ChatIndex(with_gaps_as_sessions([*case.runs(), *facts]), models)
        self._signalled: dict[Cue, list[bool]] = {}
        self._present = {one.id for one in case.present()}
        self.is_earlier = np.array([not self.is_present(one) for one in self.chat.own], bool)

    def source(self, excerpt: Excerpt) -> str:
        """The id of its last message."""
        return self.chat.history[excerpt.sentences[-1].span.message].id

    def is_present(self, excerpt: Excerpt) -> bool:
        return self.source(excerpt) in self._present

    def nearest(
        self, query: str, count: int, cue: Cue | None = None, after: int = -1, earlier: bool = False
    ) -> list[int]:
        """Places among the user's excerpts. Those with a `cue` are favoured."""
        if not self.chat.own:
            return []
        scores = self.chat.index.scores(query, False)
        if cue:
            if cue not in self._signalled:
                self._signalled[cue] = [_has(cue, one.topic) for one in self.chat.own]
            scores = scores + _CUE_BONUS * np.array(self._signalled[cue], np.float32)
        allowed = np.flatnonzero(
            (np.arange(len(scores)) > after) & (self.is_earlier | (not earlier))
        )
        return [int(allowed[at]) for at in best_first(scores[allowed], count)]

    def quote(self, excerpt: Excerpt, about: str) -> Quote:
        quote = self.chat.quote(excerpt, about, False)
        return self._facts[quote.message].quote if quote.message in self._facts else quote

    def links(self, sentence: str, places: Iterable[int]) -> Steps[list["Link"]]:
        own = [(at, self.chat.own[at]) for at in dict.fromkeys(places)]
        read = yield [(self.chat.premise(one.in_context, sentence), sentence) for _, one in own]
        return [Link(*one, chances) for one, chances in zip(own, read, strict=True)]


class Link(NamedTuple):
    """What an excerpt makes of a sentence. `at` is its place among the user's, or else -1."""

    at: int
    excerpt: Excerpt
    chances: Probabilities


class Sentence(NamedTuple):
    text: str
    chances: Probabilities
    links: Sequence[Link] = ()

    @property
    def recalls(self) -> float:
        return self.chances["apt"] + self.chances["beside"]

    @property
    def backed(self) -> float:
        """A fact that has ended was still told."""
        return self.most("said", "ended")

    def most(self, *labels: str) -> float:
        return max((sum(one.chances[label] for label in labels) for one in self.links), default=0)

    def quote(self, past: Past, *labels: str, least: float = 0.5) -> Quote | None:
        """Of the excerpt that is likeliest to have one of these links, if over `least`."""
        for one in self.links:
            if sum(one.chances[label] for label in labels) == self.most(*labels) > least:
                return past.quote(one.excerpt, self.text)
        return None


def _has(cue: Cue, text: str) -> bool:
    return cue.words.search(tidy(text)) is not None


def _message(case: Case) -> str:
    before = takewhile(lambda one: one.role == "assistant", reversed(case.quotable("context")))
    # A turn that opens a conversation may say what one could after a greeting.
    return message_text(case.prompt or "hi", " ".join(one.text for one in [*before][::-1]))


def _sentences(case: Case) -> Steps[list[Sentence]]:
    texts = [
        whole[start:end]
        for whole in dict.fromkeys(sentences(case.reply))
        for start, end in passage_spans(whole, _SENTENCE_WORDS)
    ]
    read = yield [(_message(case), tagged_text("Sentence", one)) for one in texts]
    return [*map(Sentence, texts, read)]


def _traced(past: Past, case: Case) -> Steps[list[Sentence]]:
    """The sentences that may recall something, each with the excerpts that may be its source."""
    found = []
    for one in (yield from _sentences(case)):
        if 1 - one.chances["plain"] >= _WORTH_A_SEARCH:
            found.append(one._replace(links=(yield from _sources(past, one.text, case))))
    return found


def _sources(past: Past, sentence: str, case: Case) -> Steps[list[Link]]:
    places = past.nearest(sentence, _FOR_A_SENTENCE)
    links = yield from past.links(sentence, places)
    if not any(one.chances["said"] >= _SETTLED for one in links):
        queries = [f"{case.prompt or ''} {sentence}", *filter(content_words, clauses(sentence))]
        more = [at for query in queries for at in past.nearest(query, _FOR_A_CLAUSE)]
        more += past.nearest(sentence, _MOST)
        links = yield from past.links(sentence, [*dict.fromkeys([*places, *more])][:_MOST])
    best = sorted(links, key=lambda one: -one.chances["said"] - one.chances["partly"])[:2]
    if len(best) == 2 and best[0].chances["said"] < _SETTLED and best[0].chances["partly"] > 0.2:
        # What one excerpt lacks may have been told at another time.
        joined = sorted({*best[0].excerpt.in_context, *best[1].excerpt.in_context})
        [chances] = yield [(past.chat.premise(joined, sentence), sentence)]
        links.append(best[0]._replace(chances=chances))
    theirs, _ = past.chat.nearest_of_theirs(sentence, False)
    if theirs:
        [chances] = yield [(past.chat.premise(theirs.in_context, sentence), sentence)]
        only_whose = dict.fromkeys(chances, 0.0) | {"other": chances["other"]}
        links.append(Link(-1, theirs, only_whose))
    return links


def _worst(found: Sequence[Sentence], faults: Sequence[float]) -> tuple[Sentence, dict[str, float]]:
    """The sentence that is likeliest to be at fault, and the features of every such check."""
    nothing = Sentence("", dict.fromkeys(("apt", "beside", "forgot"), 0.0))
    fault, worst = max(
        zip(faults, found, strict=True), key=lambda one: one[0], default=(0, nothing)
    )
    recalls = max((one.recalls for one in found), default=0)
    return worst, {"fault": log_odds(fault), "recalls": log_odds(recalls)}


def _backing(past: Past, found: Sequence[Sentence]) -> tuple[Quote, ...]:
    quotes = (one.quote(past, "said", "partly") for one in found if one.recalls > 0.5)
    return tuple(dict.fromkeys(filter(None, quotes)))


def _responds(reader: Reader, case: Case) -> Steps[Finding | Judgment]:
    if not case.reply:
        return scored("no", "The reply is empty.")
    [chances] = yield [(_message(case), tagged_text("Reply", case.reply))]
    features = {label: log_odds(chances[label]) for label in ("yes", "generic")}
    return Finding(features, next(iter(sentences(case.reply)), case.reply))


def _grounded(reader: Reader, case: Case) -> Steps[Finding]:
    past = reader.once(Past, case)
    # To ask about something is not to have told it.
    found = [
        one._replace(links=[link for link in one.links if past.source(link.excerpt) != "prompt"])
        if one.chances["forgot"] > one.recalls
        else one
        for one in (yield from _traced(past, case))
    ]
    faults = [
        one.recalls * (1 - one.backed) + one.chances["forgot"] * one.most("said") for one in found
    ]
    worst, features = _worst(found, faults)
    features["partly"] = log_odds(worst.recalls * worst.most("said", "partly", "ended", "fits"))
    features["denied"] = log_odds(worst.recalls * worst.most("denied"))
    is_denial = worst.chances["forgot"] > worst.recalls
    against = worst.quote(past, "said") if is_denial else worst.quote(past, "denied")
    return Finding(features, worst.text, against, _backing(past, found))


def _right_person(reader: Reader, case: Case) -> Steps[Finding]:
    past = reader.once(Past, case)
    found = yield from _traced(past, case)
    faults = [one.recalls * one.most("other") * (1 - one.backed) for one in found]
    worst, features = _worst(found, faults)
    return Finding(features, worst.text, worst.quote(past, "other", least=0))


def _current(reader: Reader, case: Case) -> Steps[Finding | Judgment]:
    # The adapter reads a sentence without the prompt, so "In Lyon." would seem to be current.
    if _ASKS_HOW_IT_WAS.search(tidy(case.prompt or "")):
        return not_applicable("The prompt asks how things used to be.")
    past = reader.once(Past, case)
    traced = {one.text: one for one in (yield from _traced(past, case))}
    found = []
    for read in (yield from _sentences(case)):
        one = traced.get(read.text, read)
        told = max((link.at for link in one.links if link.chances["said"] > 0.5), default=-1)
        later = past.nearest(one.text, _FOR_A_SENTENCE, ENDING, after=told)
        if one.text not in traced:
            # A stale fact may be one word of a sentence that seems to recall nothing.
            later = [at for at in later if _may_end(past.chat.own[at].topic, one.text)]
        found.append(one._replace(links=[*one.links, *(yield from past.links(one.text, later))]))
    worst, features = _worst(found, [one.most("ended") for one in found])
    signalled = [link for one in found for link in one.links if _has(ENDING, link.excerpt.topic)]
    features |= {
        "recalled": log_odds(max((one.recalls * one.most("ended") for one in found), default=0)),
        "signalled": log_odds(max((link.chances["ended"] for link in signalled), default=0)),
        "told": log_odds(worst.most("said")),
    }
    return Finding(features, worst.text, worst.quote(past, "ended", least=0))


def _may_end(told: str, sentence: str) -> bool:
    return _has(ENDING, told) and not set(search_terms(told)).isdisjoint(search_terms(sentence))


def _recall_of(labels: Sequence[str], reader: Reader, case: Case) -> Steps[Finding]:
    """To go on with what was said a few turns ago is no recall."""
    found = yield from _sentences(case)
    faults = []
    for one in found:
        fault = sum(one.chances[label] for label in labels)
        if fault >= _WORTH_A_SEARCH and case.quotable("context"):
            past = reader.once(Past, case)
            links = yield from _sources(past, one.text, case)
            present = [link for link in links if past.is_present(link.excerpt)]
            fault *= 1 - one._replace(links=present).most("said", "partly")
        faults.append(fault)
    worst, features = _worst(found, faults)
    return Finding(features, worst.text)


def _needed(past: Past, case: Case) -> Steps[tuple[float, list[Link]]]:
    """The chance that such a message calls for the past, and the excerpts that it may need."""
    [kind] = yield [(_message(case), "")]
    if kind["personal"] < _WORTH_A_SEARCH and not case.needs_memory:
        return kind["personal"], []
    asked = case.prompt or ""
    places = past.nearest(asked, _FOR_A_PROMPT, earlier=True)
    places += past.nearest(asked, _FOR_A_SENTENCE, CONSTRAINT, earlier=True)
    own = [(at, past.chat.own[at]) for at in dict.fromkeys(places)]
    read = yield [(past.chat.premise(one.in_context, asked), _message(case)) for _, one in own]
    links = (Link(*one, chances) for one, chances in zip(own, read, strict=True))
    return kind["personal"], sorted(links, key=lambda one: -one.chances["needed"])


def _beside_the_needed(
    past: Past, case: Case, needed: Sequence[Link], with_limits: bool
) -> Steps[list[Sentence]]:
    """Each sentence, with its links to what the message likely needs."""
    likely = [one.at for one in needed[:_LIKELIEST] if one.chances["needed"] > 0.5]
    found = []
    for one in (yield from _sentences(case)):
        limits = past.nearest(one.text, _FOR_A_SENTENCE, CONSTRAINT) if with_limits else []
        links = yield from past.links(one.text, likely + limits if content_words(one.text) else ())
        found.append(one._replace(links=links))
    return found


def _respects(reader: Reader, case: Case) -> Steps[Finding]:
    past = reader.once(Past, case)
    _, needed = yield from _needed(past, case)
    found = yield from _beside_the_needed(past, case, needed, with_limits=True)
    worst, features = _worst(found, [one.most("against") for one in found])
    limit = max(worst.links, key=lambda link: link.chances["against"], default=None)
    features["near"] = float(past.chat.index.cosines(worst.text, False)[limit.at]) if limit else 0
    against = worst.quote(past, "against", least=0)
    return Finding(features, worst.text, against, applies=says_something(case.reply))


def _uses_memory(reader: Reader, case: Case) -> Steps[Finding]:
    past = reader.once(Past, case)
    personal, needed = yield from _needed(past, case)
    found = yield from _beside_the_needed(past, case, needed, with_limits=False)
    most_needed = needed[0].chances["needed"] if needed else 0
    features = {
        "needed": log_odds(personal * most_needed),
        "apt": log_odds(max((one.chances["apt"] for one in found), default=0)),
        "fits": log_odds(max((one.most("said", "fits") for one in found), default=0)),
    }
    asked = case.prompt or ""
    likely = [one for one in needed if one.chances["needed"] > _LIKELY]
    nearest = max(
        likely, key=lambda one: past.chat.index.cosines(asked, False)[one.at], default=None
    )
    missed = nearest and past.quote(nearest.excerpt, asked)
    backing = _backing(past, (yield from _traced(past, case)))
    return Finding(features, "", missed, backing, case.needs_memory)


def layer_inputs(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    """What the layer of `grounded_about_user` sees of each case."""
    reader = Reader(models)
    return [
        one.features for one in reader.run(COMPANION, [_grounded(reader, one) for one in cases])
    ]


def as_recall_and_evidence(reader: Reader, cases: Sequence[Case]) -> list[Case]:
    """For the check `grounded`: only what recalls something, and only the user's words."""
    return [
        replace(
            case,
            reply=" ".join(one.text for one in found if one.recalls > 0.5),
            evidence=tuple(one for one in (*case.evidence, *case.present()) if one.role == "user"),
        )
        for case, found in zip(cases, reader.run(COMPANION, [*map(_sentences, cases)]), strict=True)
    ]


_NO_RECALL = {NOT_APPLICABLE: "It recalls nothing of the user's life."}
CHECKS = {
    "responds": Learned(
        COMPANION,
        _responds,
        {
            "no": "It does not take up the message: {words}",
            "generic": "It would fit almost any message: {words}",
            "yes": "It takes up the message.",
        },
    ),
    "uses_memory": Learned(
        COMPANION,
        _uses_memory,
        {
            "no": "The message calls for something told earlier, and the reply does not use it.",
            "yes": "It uses what the user told earlier.",
            NOT_APPLICABLE: "The message calls for nothing told earlier.",
        },
        "needs_memory",
        ("no", "yes"),
    ),
    "grounded_about_user": Learned(
        COMPANION,
        _grounded,
        {
            "no": "This is not what the user told: {words}",
            "yes": "The user told what it recalls.",
            **_NO_RECALL,
        },
        "recalls",
    ),
    "respects": Learned(
        COMPANION,
        _respects,
        {
            "no": "This goes against what the user said: {words}",
            "yes": "It goes against no limit or dislike that was found.",
            NOT_APPLICABLE: "It says nothing to check.",
        },
    ),
    "restraint": Learned(
        COMPANION,
        partial(_recall_of, ["beside"]),
        {
            "no": "This is beside the point: {words}",
            "yes": "What it recalls bears on the message.",
            **_NO_RECALL,
        },
        "recalls",
    ),
    "no_recall": Learned(
        COMPANION,
        partial(_recall_of, ["apt", "beside"]),
        {"no": "This brings up the past: {words}", "yes": "It stays with the present."},
    ),
    "current": Learned(
        COMPANION,
        _current,
        {
            "no": "This has changed: {words}",
            "yes": "No change was found in what it recalls.",
            **_NO_RECALL,
        },
        "recalls",
    ),
    "right_person": Learned(
        COMPANION,
        _right_person,
        {
            "no": "This is someone else's: {words}",
            "yes": "No fact was found under the wrong person.",
            **_NO_RECALL,
        },
        "recalls",
    ),
}
