"""The checks `grounded` and `grounded_about_user`: each assertion against the evidence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.words import content_words, names, stems
from personajudge.core.language import is_english
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.models.embedded.signals import lexical_signals
from personajudge.core.quotes import find_quote, quote_of
from personajudge.core.text import fold
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part, asks_for_the_past, parts_of
from personajudge.judge.embedded.companion import ReplyPart, find_mix_ups, superseded_in_messages
from personajudge.judge.embedded.grounded_features import Backing, Claimed, measure_backing
from personajudge.judge.embedded.shared import not_english
from personajudge.judge.protocol import Judgment, not_applicable, scored

_ASSERTS_NOTHING = 0.9
_BY_RULE = 0.75
_MENTIONED = 0.6
_OPENS_WITH_THE_USER = re.compile(r"(?i)(?:\w+ly |now |(?:it|that) (?:is|was) )?your?\b")
_PREDICTS = re.compile(r"(?i)\b(?:would|could|might|should|will|must|seem|sound)s?\b")


def check_grounded(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    """Evidence that later evidence overturns backs nothing."""
    cases = [replace(case, history=(), facts=(), order=()) for case in cases]
    claimed = [claimed_by(case) for case in cases]
    judgments = _checked(models, layers["grounded"], cases, claimed)
    backed = [
        (at, ReplyPart(part, case))
        for at, case in enumerate(cases)
        if judgments[at].label == "yes" and is_english(case.reply)
        for part in claimed[at].assertions
        if part.is_about_the_user
    ]
    overturning = superseded_in_messages(models, [one for _, one in backed])
    for (at, one), later in zip(backed, overturning, strict=True):
        if later:
            judgments[at] = scored("no", f"This changed: {one.part.text!r}.", _BY_RULE, [later])
    return judgments


def check_grounded_about_user(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    return _checked(models, layers["grounded"], cases, [*map(_claimed_of_the_user, cases)])


def layer_inputs(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    """What the `grounded` layer sees of each case, or None where it is not asked."""
    return [*map(_inputs, _measured(models, cases, [*map(claimed_by, cases)]))]


def layer_inputs_about_user(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    return [*map(_inputs, _measured(models, cases, [*map(_claimed_of_the_user, cases)]))]


def claimed_by(case: Case) -> Claimed:
    return Claimed(parts_of(case.reply), case.evidence, case.prompt or "", case.item.person)


def settled_by_rule(case: Case, claimed: Claimed) -> Judgment | None:
    for message in claimed.messages:
        if fold(message.text) == fold(case.reply) and (quote := find_quote(case.reply, message)):
            return scored("yes", "It is the evidence, word for word.", quotes=[quote])
    unreadable = claimed.messages and not any(is_english(one.text) for one in claimed.messages)
    if unreadable or not is_english(case.reply):
        return not_english()
    if claimed.assertions:
        return None
    return not_applicable("The reply asserts nothing to check.", _ASSERTS_NOTHING)


def _claimed_of_the_user(case: Case) -> Claimed:
    messages = case.said_by_the_user()
    return Claimed(_about_the_user(case), messages, case.prompt or "", case.item.person)


def _about_the_user(case: Case) -> list[Part]:
    """Statements of the user or their people, what is taken for granted, and a bare answer."""
    known = {name for one in case.past() if one.role == "user" for name in names(one.text)}
    parts = [part for part in parts_of(case.reply) if part.asserts]
    return [
        part
        for at, part in enumerate(parts)
        if part.kind == "presupposed"
        or (at == 0 and asks_for_the_past(case.prompt or ""))
        or (
            not _PREDICTS.search(part.text)
            and (_OPENS_WITH_THE_USER.match(part.text) or stems(part.text.split()[0]) & known)
        )
    ]


def _checked(
    models: EmbeddedModels, layer: Layer, cases: Sequence[Case], claimed: Sequence[Claimed]
) -> list[Judgment]:
    judgments = [
        one if isinstance(one, Judgment) else _judgment(one, layer)
        for one in _measured(models, cases, claimed)
    ]
    open_ = [at for at, judgment in enumerate(judgments) if not _is_final(judgment)]
    personal = [claimed[at].parts if claimed[at].is_personal else () for at in open_]
    mix_ups = find_mix_ups(models, [cases[at] for at in open_], personal)
    for at, mix_up in zip(open_, mix_ups, strict=True):
        if mix_up:
            judgments[at] = scored("no", mix_up.reason, _BY_RULE, [mix_up.source])
        else:
            judgments[at] = _with_mentions(models, claimed[at], judgments[at])
    return judgments


def _measured(
    models: EmbeddedModels, cases: Sequence[Case], claimed: Sequence[Claimed]
) -> list[Judgment | Backing]:
    settled = [settled_by_rule(case, one) for case, one in zip(cases, claimed, strict=True)]
    open_ = [one for one, judgment in zip(claimed, settled, strict=True) if not judgment]
    backings = iter(measure_backing(models, open_))
    return [judgment or next(backings) for judgment in settled]


def _inputs(measured: Judgment | Backing) -> Features | None:
    return measured.features if isinstance(measured, Backing) and measured.quotes else None


def _judgment(backing: Backing, layer: Layer) -> Judgment:
    backed = layer.probabilities(backing.features)["yes"] if backing.quotes else 0.0
    if backed >= 0.5:
        return scored("yes", "The quoted words back each assertion.", backed, backing.quotes)
    return scored("no", f"Not backed: {backing.weakest.text!r}.", 1 - backed)


def _is_final(judgment: Judgment) -> bool:
    return judgment.status == "failed" or judgment.label == "no" or judgment.confidence == 1


def _with_mentions(models: EmbeddedModels, claimed: Claimed, judgment: Judgment) -> Judgment:
    """Phrases are too short for the entailment model, so their words are looked up instead."""
    messages = [one for one in claimed.messages if one.role == "user"]
    for part in claimed.parts:
        is_mention = part.kind == "presupposed" and part.is_about_the_user
        if not is_mention or stems(part.text) <= stems(claimed.prompt):
            continue
        signals = lexical_signals(models, [(one.text, part.text) for one in messages])
        likeness = [row["words_alike"] * (1 - row["name_missing"]) for row in signals]
        if max(likeness, default=0) < _MENTIONED and _is_particular(part):
            return scored("no", f"Not backed: {part.text!r}.", _BY_RULE)
        if judgment.status != "scored" and max(likeness, default=0) >= _MENTIONED:
            source = messages[likeness.index(max(likeness))]
            quote = quote_of(source, 0, len(source.text))
            judgment = scored("yes", "The evidence has what it mentions.", _BY_RULE, [quote])
    return judgment


def _is_particular(part: Part) -> bool:
    """ "Your umbrella" is a fair guess about anyone; "your knee replacement" is not."""
    return bool(len(content_words(part.text)) > 1 or kin_mentioned(part.text) or names(part.text))
