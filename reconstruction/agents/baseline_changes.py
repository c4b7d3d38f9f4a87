"""Which of the baseline's findings repeat or end earlier ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from personajudge.core.english.attitudes import attitudes, attitudes_clash, without_attitudes
from personajudge.core.english.clauses import clauses
from personajudge.core.english.quantities import periods_clash, unmatched_quantities
from personajudge.core.english.words import is_negated, names, share_covered, stems
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Message
from personajudge.core.text import sentences
from personajudge.reconstruction.agents.baseline_remarks import is_asked_or_supposed
from personajudge.reconstruction.agents.baseline_rules import what_ended
from personajudge.reconstruction.agents.timeline import Finding, Link, closed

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


def links_between(findings: Sequence[Finding], models: EmbeddedModels) -> list[Link]:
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


def with_endings(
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
                is_liking = attitudes(str(old.claim.value))
                if (
                    is_named
                    and not is_liking
                    and old.position < position
                    and not old.claim.valid_to
                ):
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
