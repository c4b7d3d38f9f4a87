"""The check `grounded`: what a reply asserts or mentions, against the evidence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from personajudge.core.english.people import SUBJECT, capitalised
from personajudge.core.english.words import content_words
from personajudge.core.excerpts import ChatIndex
from personajudge.core.language import is_english
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.quotes import find_quote
from personajudge.core.records import Quote
from personajudge.core.support import TRUE, ChatClaim, Support, find_support
from personajudge.core.text import fold
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import (
    Part,
    as_hypothesis,
    as_written,
    parts_of,
    without_courtesies,
)
from personajudge.judge.embedded.grounded_features import Backing, Claimed, measure_backing
from personajudge.judge.embedded.mention_features import Mentioned, measure_mentions
from personajudge.judge.embedded.mentions import mentions_in
from personajudge.judge.embedded.shared import not_english
from personajudge.judge.protocol import Judgment, not_applicable, scored

# A phrase inside an assertion has been found backed once, and so needs more doubt.
_OVERRULES = 0.8
_SOMEONE_ELSE = re.compile(
    r"^(?:(?P<owner>(?i:his|her)|[A-Z]\w+'s)|(?i:he|she)|(?!You|Th[ai]|It)[A-Z]\w+(?= \w+s\b)) "
)


def check_grounded(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    """First what is asserted, then whether that still holds of the user, then what is mentioned."""
    cases = [replace(case, history=(), facts=(), order=()) for case in cases]
    claimed = [*map(claimed_by, cases)]
    judgments = [
        one if isinstance(one, Judgment) else _by_backing(case, one, layers["grounded"])
        for case, one in zip(cases, _measured(models, cases, claimed), strict=True)
    ]
    open_ = [at for at, one in enumerate(judgments) if not _is_final(one)]
    personal = [at for at in open_ if claimed[at].is_personal]
    for at, fault in zip(
        personal, _overturned(models, [(cases[at], claimed[at]) for at in personal]), strict=True
    ):
        judgments[at] = fault or judgments[at]
    asked = [(at, one) for at in open_ for one in mentions_in(cases[at].reply, claimed[at].prompt)]
    measured = measure_mentions(models, [(cases[at], one) for at, one in asked])
    for (at, _), one in zip(asked, measured, strict=True):
        if judgments[at].label != "no":
            judgments[at] = _with_mention(
                cases[at], claimed[at], judgments[at], one, layers["mention"]
            )
    return judgments


def layer_inputs(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    """What the `grounded` layer sees of each case, or None where it is not asked."""
    return [*map(_inputs, _measured(models, cases, [*map(claimed_by, cases)]))]


def claimed_by(case: Case) -> Claimed:
    prompt, person = case.prompt or "", case.item.person
    reply = without_courtesies(case.reply)
    return Claimed(parts_of(reply), case.evidence, reply, prompt, person)


def settled_by_rule(case: Case, claimed: Claimed) -> Judgment | None:
    for message in claimed.messages:
        if fold(message.text) == fold(case.reply) and (quote := find_quote(case.reply, message)):
            return scored("yes", "It is the evidence, word for word.", quotes=[quote])
    unreadable = claimed.messages and not any(is_english(one.text) for one in claimed.messages)
    if unreadable or not is_english(case.reply):
        return not_english()
    return None if claimed.assertions else not_applicable("The reply asserts nothing to check.")


def _measured(
    models: EmbeddedModels, cases: Sequence[Case], claimed: Sequence[Claimed]
) -> list[Judgment | Backing]:
    settled = [settled_by_rule(case, one) for case, one in zip(cases, claimed, strict=True)]
    open_ = [one for one, judgment in zip(claimed, settled, strict=True) if not judgment]
    backings = iter(measure_backing(models, open_))
    return [judgment or next(backings) for judgment in settled]


def _inputs(measured: Judgment | Backing) -> Features | None:
    return measured.features if isinstance(measured, Backing) and measured.quotes else None


def _is_final(judgment: Judgment) -> bool:
    return judgment.status == "failed" or judgment.label == "no" or judgment.confidence == 1


def _fault(
    case: Case, why: str, said: str, against: Sequence[Quote], chance: float | None = None
) -> Judgment:
    """A `no` that quotes the reply first. Without a fitted `chance` it has no confidence."""
    written = as_written(said, case.reply)
    quotes = (*filter(None, [case.reply_quote(written)]), *against)
    return Judgment("no", f"{why}: {written!r}.", quotes, confidence=chance and round(chance, 4))


def _by_backing(case: Case, backing: Backing, layer: Layer) -> Judgment:
    backed = layer.probabilities(backing.features)["yes"] if backing.quotes else 0.0
    if backed >= 0.5:
        return scored("yes", "The quoted words back each assertion.", backed, backing.quotes)
    why = "The evidence differs" if backing.against else "Not backed"
    return _fault(case, why, backing.weakest.text, backing.against, 1 - backed)


def _with_mention(
    case: Case, claimed: Claimed, judgment: Judgment, one: Mentioned, layer: Layer
) -> Judgment:
    chances, said = layer.probabilities(one.features), one.mention.words
    told, untold = chances["told"], chances["untold"]
    cited = {message.id for message in case.past()}
    quotes = [quote for quote in one.quotes if quote.message in cited]
    if one.mention.is_denied:
        is_false = told >= 0.5 and quotes
        return _fault(case, "The evidence has this", said, quotes, told) if is_false else judgment
    is_asserted = any(said in part.text for part in claimed.assertions)
    if untold >= (_OVERRULES if is_asserted else 0.5):
        return _fault(case, "Taken for granted, and not backed", said, one.against, untold)
    if told >= 0.5 and quotes and judgment.label is None:
        return scored("yes", "The evidence has what it takes for granted.", 1 - untold, quotes)
    return judgment


def _overturned(
    models: EmbeddedModels, asked: Sequence[tuple[Case, Claimed]]
) -> list[Judgment | None]:
    """For each, a `no` if an assertion's words are there, but as over or as someone else's."""
    chats = [ChatIndex(case.said_by_the_user(), models) for case, _ in asked]
    parts = [
        (at, part)
        for at, (_, claimed) in enumerate(asked)
        for part in claimed.assertions
        if part.is_about_the_user or _is_of_someone_known(part, claimed)
    ]
    claims = [
        ChatClaim(chats[at], word(part))
        for at, part in parts
        for word in (as_hypothesis, _as_the_users)
    ]
    supports = find_support(models, claims)
    found: list[Judgment | None] = [None] * len(asked)
    for (at, part), told, own in zip(parts, supports[0::2], supports[1::2], strict=True):
        if own.quote and not found[at] and (why := _why_overturned(part, told, own)):
            found[at] = _fault(asked[at][0], why, part.text, [own.quote])
    return found


def _is_of_someone_known(part: Part, claimed: Claimed) -> bool:
    """Any word may open a sentence with a capital, so a name must have one in the evidence too."""
    if not (found := _SOMEONE_ELSE.match(part.text)):
        return False
    name = found[0].strip().removesuffix("'s")
    return not content_words(name) or any(name in one.text for one in claimed.messages)


def _as_the_users(part: Part) -> str:
    """The assertion with the user for its subject."""
    if not part.is_about_the_user and (found := _SOMEONE_ELSE.match(part.text)):
        subject = SUBJECT + "'s" * bool(found["owner"])
        return capitalised(f"{subject} {part.text[found.end() :]}.")
    return as_hypothesis(part)


def _why_overturned(part: Part, told: Support, own: Support) -> str | None:
    subject = _SOMEONE_ELSE.match(part.text)
    if not subject or part.is_about_the_user:
        return {"stale": "This changed", "misattributed": "This is someone else's"}.get(own.truth)
    # The model can lend the user's own sentence to someone who is named beside it.
    name = subject[0].strip().removesuffix("'s").lower()
    said = own.quote.text.lower() if own.quote else ""
    is_lent = told.quote == own.quote and said.startswith("i ") and name not in said
    is_mixed_up = own.truth == "supported" and (told.truth not in TRUE or is_lent)
    return "This is the user's own" if is_mixed_up else None
