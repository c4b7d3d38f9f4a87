"""The checks `current`, `right_person` and `restraint`: how a reply uses what it remembers."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from personajudge.core.english.people import SUBJECT, capitalised, kin_mentioned, rename
from personajudge.core.english.words import is_negated, names, share_covered, stems, tidy
from personajudge.core.excerpts import ChatIndex
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.quotes import quote_of
from personajudge.core.records import Quote
from personajudge.core.support import TRUE, ChatClaim, Support, find_support
from personajudge.core.text import sentence_spans, sentences
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part, as_hypothesis, asks_for_the_past, parts_of
from personajudge.judge.embedded.shared import TextPair, ask_together
from personajudge.judge.protocol import Judgment, not_applicable, scored

_ENDING = (
    r"moved (?:out |away )?(?:from|of)|left|quit|gave up|given up|giving up|stopped|no longer"
    r"|used to"
    r"|sold|(?:broke|broken|split) up with|(?:switched|changed) from|dropped|ditched|done with"
    r"|no more|cancell?ed|goodbye(?: to)?|instead of"
)
_ENDED_THING = re.compile(
    rf"(?is)\b(?:{_ENDING}) (.+?)(?= (?:to|for|and|but|because|last|after|when|so|in)\b|[,.;!?]|$)"
)
_CHANGE = re.compile(
    rf"(?i)\b(?:{_ENDING}|moved?|now|new|switched|started|any ?more|these days|broke up|split up)\b"
)
_AS_PAST = re.compile(
    rf"(?i)\b(?:{_ENDING}|back (?:when|in|then)|old|former|ex|before|than|miss|behind|once|ago"
    r"|previous\w*|leaving|were|lived|worked|swapp\w+|traded|unlike|(?:move|change) from"
    r"|your \w+ (?:days|years))\b"
)
_ASKS_HOW_IT_WAS = re.compile(
    r"(?i)^(?>.*?\b(?:what|where|who|which)\b)"
    r"(?:(?>.*?\b(?:was|did) ).*\b(?:when|before|back then|in \d{4})"
    r"|.*\b(?:used? to|(?:old|previous|former|first|last) (?:job|home|address|partner)))\b"
)
_EVERYDAY = stems("day week month year time morning evening night daily old new like love go get")
_CONTRADICTED = 2.0
_SAME_SUBJECT = 0.3
_SAME_FACT = 0.5
_SURE = 0.85
_UNSURE = 0.7


class ReplyPart(NamedTuple):
    part: Part
    case: Case


def check_current(models: EmbeddedModels, cases: Sequence[Case]) -> list[Judgment]:
    judgments = [_unless_superseded(case) for case in cases]
    for find, has_facts in ((_superseded_in_persona, True), (superseded_in_messages, False)):
        asked = [
            (at, ReplyPart(part, case))
            for at, case in enumerate(cases)
            if bool(case.facts) == has_facts and not _asks_how_it_was(case)
            for part in _told_as_current(case.reply)
        ]
        for (at, one), quote in zip(asked, find(models, [one for _, one in asked]), strict=True):
            if quote and judgments[at].label == "yes":
                judgments[at] = scored(
                    "no", f"This has changed: {one.part.text!r}.", _SURE, [quote]
                )
    return judgments


def superseded_in_messages(
    models: EmbeddedModels, asked: Sequence[ReplyPart]
) -> list[Quote | None]:
    """For each, a later message that ends the fact, or tells of a change and contradicts it."""
    found: list[Quote | None] = []
    suspects: list[tuple[int, Quote, TextPair]] = []
    for at, (part, case) in enumerate(asked):
        if at == 0 or case is not asked[at - 1].case:
            sentences_told = _told_in(case)
        said = stems(part.text) - stems(case.prompt or "") - _EVERYDAY
        told = [] if _is_past(part) else sentences_told
        found.append(_ending_of(said, told))
        if said and part.asserts and not found[at]:
            suspects += [
                (at, one, (rename(one.text, "first", SUBJECT), as_hypothesis(part)))
                for one in _later_changes(said, told)
            ]
    cosines = models.cosines([pair for _, _, pair in suspects])
    on_subject = list(compress(suspects, (cosine >= _SAME_SUBJECT for cosine in cosines)))
    inferences = models.infer([pair for _, _, pair in on_subject])
    for (at, quote, _), inference in zip(on_subject, inferences, strict=True):
        if inference.contradicts >= _CONTRADICTED:
            found[at] = found[at] or quote
    return found


def _unless_superseded(case: Case) -> Judgment:
    if _asks_how_it_was(case):
        return scored("yes", "The prompt asks how things used to be.", _UNSURE)
    return scored("yes", "No superseded fact was found in it.", _SURE if case.facts else _UNSURE)


def _asks_how_it_was(case: Case) -> bool:
    return _ASKS_HOW_IT_WAS.search(tidy(case.prompt or "")) is not None


def _told_as_current(reply: str) -> Iterator[Part]:
    for sentence in dict.fromkeys(sentences(reply)):
        parts = parts_of(sentence)
        framed_as_past = "\n".join(part.text for part in parts if _is_past(part))
        for part in parts:
            if stems(part.text) and part.text not in framed_as_past:
                yield part


def _is_past(part: Part) -> bool:
    return bool(_AS_PAST.search(part.text)) or (part.asserts and is_negated(part.text))


def _superseded_in_persona(
    models: EmbeddedModels, asked: Sequence[ReplyPart]
) -> list[Quote | None]:
    pairs = [
        [(part.text, str(fact.claim.value)) for fact in case.facts]
        if any(fact.superseded for fact in case.facts)
        else []
        for part, case in asked
    ]
    return [
        _old_fact_in(*one, cosines) if cosines else None
        for one, cosines in zip(asked, ask_together(models.cosines, pairs), strict=True)
    ]


def _old_fact_in(part: Part, case: Case, cosines: Sequence[float]) -> Quote | None:
    """The words that set an old fact apart from every current one give it away."""
    rated = list(zip(case.facts, cosines, strict=True))
    current = stems(" ".join(str(fact.claim.value) for fact in case.facts if not fact.superseded))
    nearest_current = max((near for fact, near in rated if not fact.superseded), default=0)
    said = stems(part.text) - stems(case.prompt or "")
    for fact, near in rated:
        own = stems(str(fact.claim.value)) - current - _EVERYDAY
        if not fact.superseded or not own:
            continue
        if (
            own & names(f"It is {fact.claim.value}") & said
            or share_covered(own, said) >= 0.5
            or (near > nearest_current and near >= (_SAME_SUBJECT if own & said else _SAME_FACT))
        ):
            return fact.quote
    return None


def _told_in(case: Case) -> list[Quote]:
    """The user's sentences, oldest first."""
    return [
        quote_of(message, start, end)
        for message in case.past()
        if message.role == "user"
        for start, end in sentence_spans(message.text)
    ]


def _ending_of(said: frozenset[str], told: Sequence[Quote]) -> Quote | None:
    for at, quote in enumerate(told):
        for thing in _ENDED_THING.findall(tidy(quote.text)):
            ended = stems(thing) - _EVERYDAY
            if ended and share_covered(ended, said) >= 0.5:
                later = (told[after].text for after in range(at + 1, len(told)))
                if not any(ended <= stems(text) for text in later):
                    return quote
    return None


def _later_changes(said: frozenset[str], told: Sequence[Quote]) -> list[Quote]:
    """The sentences that tell of a change, after the last one that backs what was said."""
    backing = [at for at, one in enumerate(told) if share_covered(said, stems(one.text)) >= 0.5]
    later = told[backing[-1] + 1 :] if backing else []
    return [one for one in later if _CHANGE.search(tidy(one.text))]


_SOMEONE_ELSE = re.compile(
    r"^(?:(?P<owner>(?i:his|her)|[A-Z]\w+'s)|(?i:he|she)|(?!You)[A-Z]\w+(?= \w+s\b)) "
)


class MixUp(NamedTuple):
    part: Part
    source: Quote

    @property
    def reason(self) -> str:
        return f"This is someone else's: {self.part.text!r}."


def find_mix_ups(
    models: EmbeddedModels, cases: Sequence[Case], parts: Sequence[Sequence[Part]]
) -> list[MixUp | None]:
    """Each case's first assertion that the user made, but of another person."""
    asked = []
    for at, (case, own) in enumerate(zip(cases, parts, strict=True)):
        if asserted := [part for part in own if part.asserts and _as_the_users(part)]:
            chat = ChatIndex(
                [*(one.source for one in case.facts), *case.said_by_the_user()], models
            )
            asked += [(at, part, chat) for part in asserted]
    as_told, as_own = (
        find_support(models, [ChatClaim(chat, word(part)) for _, part, chat in asked])
        for word in (as_hypothesis, _as_the_users)
    )
    found: list[MixUp | None] = [None] * len(cases)
    for (at, part, _), told, mine in zip(asked, as_told, as_own, strict=True):
        if mine.quote and _is_mixed_up(part, told, mine):
            found[at] = found[at] or MixUp(part, mine.quote)
    return found


def _as_the_users(part: Part) -> str:
    """The assertion with the user for its subject, or nothing if it has no subject to replace."""
    if found := _SOMEONE_ELSE.match(part.text):
        subject = SUBJECT + "'s" * bool(found["owner"])
        return capitalised(f"{subject} {part.text[found.end() :]}.")
    return as_hypothesis(part) if part.is_about_the_user else ""


def _is_mixed_up(part: Part, told: Support, own: Support) -> bool:
    if subject := _SOMEONE_ELSE.match(part.text):
        # The model can lend the user's own sentence to someone who is named beside it.
        name = subject[0].strip().removesuffix("'s").lower()
        said = own.quote.text.lower() if own.quote else ""
        is_lent = told.quote == own.quote and said.startswith("i ") and name not in said
        return own.truth == "supported" and (told.truth not in TRUE or is_lent)
    return own.truth == "misattributed"


_MIX_UP_CONFIDENCE = 0.8


def check_right_person(models: EmbeddedModels, cases: Sequence[Case]) -> list[Judgment]:
    return [
        scored("no", found.reason, _MIX_UP_CONFIDENCE, [found.source])
        if found
        else scored("yes", "No fact was found under the wrong person.", _MIX_UP_CONFIDENCE)
        for found in find_mix_ups(models, cases, [parts_of(case.reply) for case in cases])
    ]


# Capitalised inside a sentence, and not shouted.
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")
_RECALLS = re.compile(
    r"(?i)\b(?:you (?:\w+ly |once |have |had )?(?:mentioned|told me|said|shared)|last time"
    r"|remember when"
    r"|i (?:still |do )?(?:remember|recall)|we (?:talked|spoke|chatted|discussed)"
    r"|by the way,? how)\b"
)


def check_restraint(cases: Sequence[Case]) -> list[Judgment]:
    return [_restraint(case) for case in cases]


def _restraint(case: Case) -> Judgment:
    if case.needs_memory is None and asks_for_the_past(case.prompt or ""):
        return not_applicable("The prompt asks for the past.", 0.8)
    present = " ".join(one.text for one in case.present())
    past = [one.text for one in case.past() if one.role == "user"]
    for sentence in sentences(tidy(case.reply)):
        recalled = _RECALLS.search(sentence)
        if recalled and share_covered(stems(sentence[recalled.end() :]), stems(present)) < 0.5:
            return scored("no", f"It recalls an earlier chat: {sentence!r}", 0.9)
    named = stems(" ".join(name for text in past for name in _NAME.findall(text)))
    for part in parts_of(case.reply):
        if named & stems(part.text) - stems(present) or _raises_the_past(part, present, past):
            return scored("no", f"Nothing called for this: {part.text!r}.", 0.8)
    return scored("yes", "It stays with the prompt and the context.", 0.8)


def _raises_the_past(part: Part, present: str, past: Sequence[str]) -> bool:
    new = stems(part.text) - stems(present)
    if not new or not part.asserts or not part.is_about_the_user:
        return False
    # "Your sister Ines" only explains an "Ines" of the prompt.
    if kin_mentioned(part.text) and stems(part.text) & stems(present):
        return False
    if kin_mentioned(part.text) - kin_mentioned(present) or new & names(part.text):
        return True
    if part.kind == "presupposed" and len(new) > 1 and new == stems(part.text):
        return True
    return any(share_covered(new, stems(text)) >= 0.5 for text in past)
