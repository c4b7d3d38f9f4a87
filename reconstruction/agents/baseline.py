"""The extractive baseline: rules over the user's own English sentences. It needs no key.

`baseline_rules` finds the claims. Here they are merged in time order, joined by claims about
speaking style, and filed under the template's fields.
"""

import asyncio
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from personajudge.core.cluster import Workers
from personajudge.core.english.clauses import clauses
from personajudge.core.english.quantities import periods_clash, unmatched_quantities
from personajudge.core.english.stance import attitudes, attitudes_clash, without_attitudes
from personajudge.core.english.words import is_negated, names, share_covered, stems, words
from personajudge.core.language import ENGLISH_ONLY, USE_AN_LLM, is_english
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.quotes import quote_of
from personajudge.core.readers.notices import listed
from personajudge.core.records import Claim, Message
from personajudge.core.signature import Signature
from personajudge.core.text import fold, sentence_spans, sentences
from personajudge.reconstruction.agents.baseline_remarks import is_asked_or_supposed
from personajudge.reconstruction.agents.baseline_rules import found_in, what_ended
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task, dropped
from personajudge.reconstruction.agents.results import AgentKind, PersonRun, RunFailure
from personajudge.reconstruction.agents.template import Template, TemplateField, load_template
from personajudge.reconstruction.agents.timeline import Finding, Link, closed, merged

_LEAST_FIT = 0.38
_KIND_WEIGHT = 0.6


class Baseline(Agent):
    kind: AgentKind = "baseline"
    # The workers' slots are the bound, which grows as workers join.
    concurrency = sys.maxsize

    def __init__(self, models: EmbeddedModels, workers: Workers, template: Template) -> None:
        self._models = models
        self._workers = workers
        self._template = template
        self._kinds = load_template()
        self._drafts: dict[str, Draft] = {}
        self._drafting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def describe(self) -> Signature:
        return {**self._models.describe(), "model": "embedded baseline"}

    def warnings(self, runs: Sequence[PersonRun]) -> Iterator[str]:
        if runs[-1].run > 1:
            yield "The baseline gives the same persona in every run, so its agreement says nothing."
        if foreign := list(dict.fromkeys(one.person for one in runs if one.share_read != 1)):
            yield (
                f"The baseline skipped messages of {listed(foreign)}: {ENGLISH_ONLY}. "
                f"To read them, {USE_AN_LLM}."
            )

    async def reconstruct(self, task: Task) -> Draft:
        """Nothing here is random, so later runs repeat the first."""
        async with self._drafting[task.person], self._workers.slots:
            if task.person not in self._drafts:
                self._drafts[task.person] = await self._draft(task.history)
        return self._drafts[task.person]

    async def _draft(self, history: Sequence[Message]) -> Draft:
        own = [at for at, message in enumerate(history) if message.role == "user"]
        readable = [at for at in own if is_english(history[at].text)]
        foreign = len(own) - len(readable)
        if foreign > len(readable):
            reason = f"most messages are not in English, and {ENGLISH_ONLY}: {USE_AN_LLM}"
            failure = RunFailure(step="read", kind="not_english", reason=reason)
            return Draft(None, share_read=0.0, failures=[failure])
        findings, left_out = found_in(history, readable)
        findings = _with_endings(findings, history, readable)
        timeline = merged(findings, await self._workers.run(_links_between, findings), history)
        claims = [*timeline.claims, *_style_claims([history[at] for at in readable])]
        fields = await self._workers.run(_fields_for, claims, self._kinds, self._template)
        filed = []
        for claim, field in zip(claims, fields, strict=True):
            if field is None:
                left_out.append(dropped(claim, "no field of the template fits it"))
            else:
                filed.append(claim.model_copy(update={"field": field.path}))
        return Draft(
            filed,
            share_read=1 - foreign / len(history),
            share_read_reason=f"{foreign} message(s) are not in English" if foreign else None,
            dropped=left_out,
        )


def _fields_for(
    models: EmbeddedModels, claims: Sequence[Claim], kinds: Template, template: Template
) -> list[TemplateField | None]:
    """The field of the same path, or else the closest in meaning to the claim and its kind."""
    fields = [template.field(claim.field) for claim in claims]
    unfiled = [at for at, field in enumerate(fields) if field is None]
    if not unfiled:
        return fields
    meanings = {one.path: _meaning(one) for one in kinds.fields}
    of_kinds = models.embed([meanings[str(claims[at].field)] for at in unfiled])
    of_values = models.embed([str(claims[at].value) for at in unfiled])
    targets = models.embed([_meaning(one) for one in template.fields])
    fits = (_KIND_WEIGHT * of_kinds + (1 - _KIND_WEIGHT) * of_values) @ targets.T
    for at, fit in zip(unfiled, fits, strict=True):
        if fit.max() >= _LEAST_FIT:
            fields[at] = template.fields[int(fit.argmax())]
    return fields


def _meaning(field: TemplateField) -> str:
    name = field.path.rpartition(".")[2].replace("_", " ")
    return f"{name}: {field.description}" if field.description else name


# Which findings repeat or end earlier ones


_ONE_AT_A_TIME = (
    "demographics.name",
    "demographics.age",
    "demographics.city",
    "work.job",
    "work.employer",
)
_SAME_COSINE = 0.8
_RIVAL_COSINE = 0.6
_CONTRADICTS = 2.0
_FRAME = stems(
    """is live living lived moved relocated based settled work job officially now still new years
    old got started back anymore longer also really finally recently"""
)
_JOB = stems("job")
_DATING = re.compile(r"(?i),? (?:since|last|on the|in \d|for \w+ years|from|\w+ \w+ ago)\b.*")


def _links_between(models: EmbeddedModels, findings: Sequence[Finding]) -> list[Link]:
    """Entailment is asked at most once a finding, and only if its nearest rival is opposed."""
    values = [str(one.claim.value) for one in findings]
    vectors = models.embed(values)
    links = list(_successions(findings))
    doubtful = []
    for at in range(1, len(findings)):
        if findings[at].claim.field in _ONE_AT_A_TIME:
            continue
        cosines = vectors[:at] @ vectors[at]
        # Of equally close claims, the latest is the one that may still hold.
        nearest = at - 1 - int(np.argmax(cosines[::-1].round(3)))
        old, new = values[nearest], values[at]
        if cosines[nearest] < _RIVAL_COSINE or _relative_in(old) != _relative_in(new):
            continue
        if _are_opposed(old, new):
            doubtful.append(Link(at, nearest, "replaces"))
        elif cosines[nearest] >= _SAME_COSINE and _says_no_more(old, new):
            links.append(Link(at, nearest, "repeats"))
    inferred = models.infer([(values[one.later], values[one.earlier]) for one in doubtful])
    sure = (
        link for link, one in zip(doubtful, inferred, strict=True) if one.contradicts > _CONTRADICTS
    )
    return [*links, *sure]


def _with_endings(
    findings: Sequence[Finding], history: Sequence[Message], positions: Sequence[int]
) -> list[Finding]:
    """Close what a later "I quit ..." or "my last day at ..." names."""
    result = list(findings)
    by_word: dict[str, list[int]] = {}
    for at, finding in enumerate(findings):
        value = str(finding.claim.value)
        if not what_ended(value) and not _relative_in(value):
            is_job = finding.claim.field in ("work.job", "work.employer")
            for word in stems(value) | (_JOB if is_job else set()):
                by_word.setdefault(word, []).append(at)
    for position in positions:
        for thing in _ended_things(history[position].text):
            for at in {at for word in thing for at in by_word.get(word, ())}:
                old = result[at]
                is_named = thing == _JOB or share_covered(thing, stems(str(old.claim.value))) > 0.6
                holds = old.position < position and not old.claim.valid_to
                if is_named and holds and not attitudes(str(old.claim.value)):
                    result[at] = replace(old, claim=closed(old.claim, history[position]))
    return _with_deaths(result, history)


def _with_deaths(findings: Sequence[Finding], history: Sequence[Message]) -> list[Finding]:
    """ "Their wife Ana died" closes "Has a wife named Ana"."""
    result = list(findings)
    for news in findings:
        if death := re.match(r"Their (.+?) (?:died|passed away)", str(news.claim.value)):
            for at, old in enumerate(result):
                who = re.sub(r"^Has an? | named\b", "", str(old.claim.value))
                if who == death[1] and not old.claim.valid_to:
                    result[at] = replace(old, claim=closed(old.claim, history[news.position]))
    return result


def _ended_things(text: str) -> Iterator[frozenset[str]]:
    for sentence in sentences(text):
        for clause in () if is_asked_or_supposed(sentence) else clauses(sentence):
            if thing := what_ended(clause):
                yield _gist(thing) or stems(thing) & _JOB


def _successions(findings: Sequence[Finding]) -> Iterator[Link]:
    """One home, age or job at a time, unless the user says "also"."""
    holding: dict[str | None, list[int]] = {}
    for at, finding in enumerate(findings):
        claim, new = finding.claim, str(finding.claim.value)
        if claim.field not in _ONE_AT_A_TIME or (claim.valid_to and not _is_present(new)):
            continue
        held = holding.setdefault(claim.field, [])
        gists = {one: _gist(str(findings[one].claim.value)) for one in held}
        same = [one for one in held if gists[one] <= _gist(new) or _gist(new) <= gists[one]]
        if is_negated(new):
            yield from (Link(at, one, "replaces") for one in same)
            held[:] = [one for one in held if one not in same]
        elif same:
            yield Link(at, same[-1], "repeats")
        elif re.search(r"(?i)\balso\b", new):
            held.append(at)
        else:
            earlier = [one for one in held if findings[one].position < finding.position]
            yield from (Link(at, one, "replaces") for one in earlier)
            held[:] = [*(one for one in held if one not in earlier), at]


def _is_present(value: str) -> bool:
    return not re.match(r"(?:\w+ly )?(?i:used to|was|lived|worked)\b", value)


def _gist(text: str) -> frozenset[str]:
    return stems(_DATING.sub("", text)) - _FRAME


def _relative_in(value: str) -> str | None:
    """ "sister" for "Their sister is a vet"."""
    return value.split()[1] if value.startswith("Their ") else None


def _are_opposed(old: str, new: str) -> bool:
    if attitudes(old) and attitudes(new):
        same_object = _gist(without_attitudes(old)) == _gist(without_attitudes(new))
        return (
            same_object and attitudes_clash(old, new) and "like" in attitudes(old) | attitudes(new)
        )
    is_about_it = _gist(old) <= _gist(new) or _gist(new) <= _gist(old)
    return is_about_it and _denies(old) != _denies(new)


def _denies(value: str) -> bool:
    return is_negated(value) or what_ended(value) is not None


def _says_no_more(old: str, new: str) -> bool:
    """The shorter adds no name, number or day to the longer, and few words."""
    shorter, longer = sorted((old, new), key=len)
    return (
        is_negated(old) == is_negated(new)
        and bool(what_ended(old)) == bool(what_ended(new))
        and not attitudes_clash(old, new)
        and not periods_clash(old, new)
        and not unmatched_quantities(shorter, longer)
        and names(shorter) <= stems(longer)
        and share_covered(_gist(without_attitudes(shorter)), stems(longer)) > 0.7
    )


# How the user writes, measured over all their messages


_FEWEST_MESSAGES = 10
_EXAMPLES = 3
_FEWEST_PHRASE_USES = 3
_LEAST_PHRASE_SHARE = 0.03
_MOST_PHRASES = 2
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")
_SHORTHAND = re.compile(r"(?i)\b(?:lol|lmao|omg|btw|tbh|idk|imo|pls|plz|thx|haha+)\b")

# The claim, the share of messages that it needs, and the test of one message.
_MARKS: list[tuple[str, float, Callable[[str], object]]] = [
    ("Writes mostly in lower case", 0.8, lambda text: text[:1].islower()),
    ("Uses many exclamation marks", 0.4, lambda text: "!" in text),
    ("Often uses emoji", 0.15, _EMOJI.search),
    ("Uses chat shorthand such as lol", 0.12, _SHORTHAND.search),
    ("Writes very short messages", 0.7, lambda text: len(text.split()) <= 8),
    ("Writes long messages", 0.5, lambda text: len(text.split()) >= 60),
]


def _style_claims(messages: Sequence[Message]) -> Iterator[Claim]:
    said = [one for one in messages if sentence_spans(one.text)]
    if len(said) < _FEWEST_MESSAGES:
        return
    for value, least_share, shows in _MARKS:
        showing = [one for one in said if shows(one.text)]
        if len(showing) >= least_share * len(said):
            spans = [(one, _telling_sentence(one.text, shows)) for one in showing[:_EXAMPLES]]
            yield _style_claim(value, spans, len(showing) / len(said))
    for uses in _pet_phrases(said):
        message, (start, end) = uses[0]
        phrase = message.text[start:end].rstrip(".!")
        yield _style_claim(f'Often says "{phrase}"', uses[:_EXAMPLES], len(uses) / len(said))


def _telling_sentence(text: str, shows: Callable[[str], object]) -> tuple[int, int]:
    spans = sentence_spans(text)
    return next((span for span in spans if shows(text[slice(*span)])), (0, len(text)))


def _pet_phrases(said: Sequence[Message]) -> list[list[tuple[Message, tuple[int, int]]]]:
    uses: dict[str, dict[str, tuple[Message, tuple[int, int]]]] = {}
    for message in said:
        for span in sentence_spans(message.text):
            sentence = message.text[slice(*span)]
            if 3 <= len(words(sentence)) <= 8:
                uses.setdefault(fold(sentence), {})[message.id] = message, span
    fewest = max(_FEWEST_PHRASE_USES, _LEAST_PHRASE_SHARE * len(said))
    frequent = [list(one.values()) for one in uses.values() if len(one) >= fewest]
    return sorted(frequent, key=len, reverse=True)[:_MOST_PHRASES]


def _style_claim(
    value: str, examples: Sequence[tuple[Message, tuple[int, int]]], share: float
) -> Claim:
    return Claim(
        value=value,
        field="speaking_style.manner",
        layer="persona",
        evidence=tuple(message.id for message, _ in examples),
        quotes=tuple(quote_of(message, *span) for message, span in examples),
        confidence=0.7,
        valid_from=examples[0][0].time,
        tags={"share_of_messages": round(share, 3)},
    )
