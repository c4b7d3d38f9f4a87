"""The person's habits, from a gold persona or else from their own words."""

import re
from typing import Literal, NamedTuple

from personajudge.core.english.words import stems, tidy
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message, Quote
from personajudge.core.text import sentences
from personajudge.judge.cases import Case, Fact

Standing = Literal["held", "replaced", "unadopted"]

_HABITUAL = re.compile(
    r"(?i)\b(?:always|usually|every|each|never|normally|whenever|prefer|tend to|only|as a rule"
    r"|habit"
    r"|routine|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days|weekends|mornings|evenings)\b"
)
_EXCEPTION = re.compile(
    r"(?i)[,;]? ?\b(?:unless|except(?: when| if| on| for)?|(?:but|though) (?:not )?(?:when|if|on)"
    r"|apart from|(?:the )?(?:only |one )?exception is(?: when)?)\b"
)
_QUALIFIES = re.compile(
    r"(?i)^(?:except|unless|but|if|when(?! i \w+ .*always)|only|not|apart)\b"
    r"|\b(?:exception|(?:one|only) time|(?:is|are) different|though|instead)\b"
)
_STATE = re.compile(
    r"(?i)i (?:am|was|live|have an?|work|moved|grew|own)\b|my \w+ (?:is|was|lives)\b"
)
_REPLACES = re.compile(r"(?i)\b(?:now|switched|dropped|stopped|no longer|these days|any ?more)\b")
_BRUSHES_OFF = re.compile(r"(?i)^(?:hm+|nah|no|not|maybe)\b[^.!?]*[.!?]")
_SUGGESTS = re.compile(
    r"(?i)\b(?:you (?:could|might|should)|(?:how|what) about|why not"
    r"|have you (?:tried|considered|thought)"
    r"|try|consider|i (?:would )?(?:suggest|recommend)|would you)\b"
)
_TAKES_UP = re.compile(
    r"(?i)^(?!.*\b(?:not|no|nah|maybe|never)\b).*\b(?:yes|ok|okay|sure|will|deal"
    r"|(?:good|great) idea|let's)\b"
)


class Habit(NamedTuple):
    """`cited` is true when the item's own evidence is this habit's."""

    doing: str
    scope: str
    exceptions: tuple[str, ...]
    standing: Standing
    quote: Quote
    cited: bool


def habits_of(case: Case) -> list[Habit]:
    cited = set(case.item.evidence)
    from_persona = [_from_fact(fact, cited) for fact in case.facts if _is_habit(fact)]
    return from_persona or _from_messages(case)


def _is_habit(fact: Fact) -> bool:
    claim = fact.claim
    marked = claim.scope or claim.exceptions or claim.endorsed is not None
    return bool(marked or re.search(r"(?i)habit|routine", claim.field or ""))


def _from_fact(fact: Fact, cited: set[str]) -> Habit:
    claim = fact.claim
    standing: Standing = "replaced" if fact.superseded else "held"
    topic = re.sub(r"(?i)habits?|[._]", " ", claim.field or "").strip()
    return Habit(
        str(claim.value),
        claim.scope or topic,
        claim.exceptions,
        "unadopted" if claim.endorsed is False else standing,
        fact.quote,
        not cited.isdisjoint(claim.evidence),
    )


def _from_messages(case: Case) -> list[Habit]:
    past = case.past()
    habits: list[Habit] = []
    for message, following in zip(past, [*past[1:], None], strict=True):
        is_cited = message in case.evidence
        quote = quote_of(message, 0, len(message.text))
        text = tidy(message.text)
        if message.role == "assistant":
            if suggestion := _untaken_suggestion(text, following):
                habits.append(Habit(suggestion, "", (), "unadopted", quote, is_cited))
            continue
        doing, *exceptions = _EXCEPTION.split(_BRUSHES_OFF.sub("", text))
        last = habits[-1] if habits and habits[-1].standing == "held" else None
        if last and last.cited == is_cited and _QUALIFIES.search(text):
            habits[-1] = last._replace(exceptions=(*last.exceptions, text))
        elif stems(doing) and (_HABITUAL.search(doing) or (is_cited and not _STATE.match(doing))):
            if last and _REPLACES.search(text):
                habits[-1] = last._replace(standing="replaced")
            habits.append(Habit(doing, "", tuple(exceptions), "held", quote, is_cited))
    return habits


def _untaken_suggestion(text: str, answer: Message | None) -> str | None:
    suggested = [one for one in sentences(text) if _SUGGESTS.search(one)]
    if not suggested or (answer and answer.role == "user" and _TAKES_UP.match(tidy(answer.text))):
        return None
    return _SUGGESTS.sub("", suggested[0])
