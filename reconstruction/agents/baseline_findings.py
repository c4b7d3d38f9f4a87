"""The baseline's claims as first found, under the default template's fields."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import pairwise

from personajudge.core.english.dates import stretches
from personajudge.core.english.memo import remembered
from personajudge.core.english.words import tidy
from personajudge.core.quotes import quote_of
from personajudge.core.records import Claim, Message
from personajudge.core.text import sentence_spans
from personajudge.reconstruction.agents import baseline_rules as rules
from personajudge.reconstruction.agents.agent import dropped
from personajudge.reconstruction.agents.baseline_remarks import Remark, remarks
from personajudge.reconstruction.agents.baseline_wording import as_theirs, in_third_person
from personajudge.reconstruction.agents.results import Dropped
from personajudge.reconstruction.agents.timeline import Finding, closed

_CONFIDENCE = {"quirks.oddities": 0.5, "personality.values": 0.6, "preferences.likes": 0.6}
_USUAL_CONFIDENCE = 0.8
_OVER = re.compile(r"(?i)(?:\w+ly )?(?:used to|was an?|lived|worked)\b(?!.*\bsince\b)")
_AFTERTHOUGHT = re.compile(
    r"(?i), (?:which|who|only|no|so|like|and|but|would|just|not|ever|the|'?cause)\b.*"
    r"| (?:not )?so (?!much).*| 'cause .*| (?:from|of) (?:it|that)$"
)
_EMPHASIS = re.compile(
    r"(?i)\b(?:officially|really|literally|definitely|actually|absolutely|totally|still|just) "
    r"|^now | now\b(?! and)"
    r"|^also (?=lost|quit)| (?:yesterday|(?:this|last) (?:month|week|weekend))$"
)
_SINCE = re.compile(r"(?i),? since .*")
_PLACE = re.compile(
    r"(?is)(?<!used) (?:in|to) (.+?)(?=,| (?:since|last|for|with|in|on|when|until|and|because"
    r"|after|this|from|any ?more|yesterday|today|recently|(?:\w+ ){2}ago|a few)\b|$)"
)
_TURNS_AN_EXCEPTION_REACHES = 2
_MOST_REPEATS_IN_A_MESSAGE = 3


def found_in(
    history: Sequence[Message], positions: Sequence[int]
) -> tuple[list[Finding], list[Dropped]]:
    """`positions` are the user's messages that can be read."""
    findings, left_out = [], []
    times_said: Counter[Remark] = Counter()
    for remark in remarks(history, positions):
        times_said[wording := replace(remark, span=(0, 0))] += 1
        if times_said[wording] <= _MOST_REPEATS_IN_A_MESSAGE and (kind := rules.kind_of(remark)):
            claim = _claim(remark, kind, history[remark.position])
            if reason := rules.why_no_fact(remark, kind):
                left_out.append(dropped(claim, reason))
            else:
                findings.append(Finding(claim, remark.position))
    findings = _without_bare_introductions(findings)
    return list(_with_exceptions(findings, history, set(positions))), left_out


def _claim(remark: Remark, kind: str, message: Message) -> Claim:
    is_habit = kind == rules.HABIT and not rules.what_ended(remark.predicate)
    scope = rules.scope_of(remark.predicate) if is_habit else None
    claim = Claim(
        value=_value(remark, kind),
        field=kind,
        layer="profile",
        evidence=(message.id,),
        quotes=(quote_of(message, *remark.span),),
        confidence=_CONFIDENCE.get(kind, _USUAL_CONFIDENCE),
        valid_from=_start(remark, message),
        scope=scope and as_theirs(scope),
        endorsed=is_habit or None,
    )
    is_over = not remark.relative and not remark.thing and _OVER.match(remark.predicate)
    return closed(claim, message) if is_over else claim


def _value(remark: Remark, kind: str) -> str:
    said = _EMPHASIS.sub("", _AFTERTHOUGHT.sub("", remark.predicate))
    if remark.relative and remark.introduces:
        tie, name = remark.relative.tie, remark.relative.name
        article = "" if tie.endswith(("s", "children")) else "an " if tie[0] in "aeiou" else "a "
        return f"Has {article}{tie}" + (f" named {name}" if name else "")
    if remark.relative:
        return as_theirs(f"my {remark.relative} {said}")
    if remark.thing:
        return as_theirs(remark.thing + said)
    if kind == "demographics.age" and (age := re.search(r"\d+", said)):
        return f"Is {age[0]} years old"
    if kind == "demographics.name":
        return f"Is called {said.split()[-1]}"
    if kind == "demographics.city" and (place := _PLACE.search(said)):
        name = place[1].title() if place[1].islower() else place[1]
        verb = re.sub(r"(?i)^.*\b(?:moved|relocated|settled)\b.*", "live", said[: place.start()])
        return in_third_person(f"{verb} in {name}")
    if kind.startswith("work."):
        said = _SINCE.sub("", said)
    return in_third_person(rules.without_exceptions(said) if kind == rules.HABIT else said)


def _start(remark: Remark, message: Message) -> datetime | None:
    """The date after "since", if it names one that has passed; else that of the message."""
    since = _SINCE.search(remark.predicate)
    if since is None or message.time is None:
        return message.time
    days = (one.first for one in stretches(since[0], message.time.year))
    return min([*(datetime.combine(day, time()) for day in days), message.time])


def _without_bare_introductions(findings: Sequence[Finding]) -> list[Finding]:
    """ "Has a sister" adds nothing to "Has a sister named Samira"."""
    values = [str(one.claim.value) for one in findings]
    named = {value.partition(" named ")[0] for value in values if " named " in value}
    return [one for one, value in zip(findings, values, strict=True) if value not in named]


def _with_exceptions(
    findings: Sequence[Finding], history: Sequence[Message], readable: set[int]
) -> Iterator[Finding]:
    """An exception follows its habit, in the same message or in the user's next."""
    habits = [one for one in findings if one.claim.endorsed]
    following = {id(one): after for one, after in pairwise(habits)}
    for finding in findings:
        claim = finding.claim
        if claim.endorsed:
            for position, start, end in _reach(finding, following.get(id(finding)), history):
                message = history[position]
                found = rules.exceptions_in(tidy(message.text[start:end]))
                if found and position in readable:
                    update = {
                        "exceptions": (*claim.exceptions, *map(_as_exception, found)),
                        "evidence": tuple(dict.fromkeys((*claim.evidence, message.id))),
                        "quotes": tuple(
                            dict.fromkeys((*claim.quotes, quote_of(message, start, end)))
                        ),
                    }
                    claim = claim.model_copy(update=update)
        yield replace(finding, claim=claim)


def _as_exception(text: str) -> str:
    return as_theirs(re.sub(r"(?i)^(?=(?:i|we|it) )", "when ", text))


def _reach(
    habit: Finding, next_habit: Finding | None, history: Sequence[Message]
) -> Iterator[tuple[int, int, int]]:
    """The habit's own sentence, and later ones close by that open with an exception."""
    own = habit.claim.quotes[0]
    yield habit.position, own.start, own.end
    last = min(habit.position + _TURNS_AN_EXCEPTION_REACHES, len(history) - 1)
    limit = (next_habit.position, next_habit.claim.quotes[0].start) if next_habit else (last + 1, 0)
    for position in range(habit.position, last + 1):
        message = history[position]
        if message.session != history[habit.position].session:
            return
        spans = _exception_spans(position, message.text)
        first, after = (
            bisect_left(spans, place, key=lambda one: one[:2])
            for place in ((habit.position, own.start + 1), limit)
        )
        yield from spans[first:after]


@remembered
def _exception_spans(position: int, text: str) -> list[tuple[int, int, int]]:
    return [
        (position, start, end)
        for start, end in sentence_spans(text)
        if rules.opens_with_exception(tidy(text[start:end]))
    ]
