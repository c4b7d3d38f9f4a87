"""The checks `answer` and `content_match`: what a reply ends on, against its reference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from personajudge.core.chinese import terms
from personajudge.core.english.quantities import unmatched_quantities
from personajudge.core.english.words import names, stems
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer, shipped_layer
from personajudge.core.text import fold, sentence_spans, sentences, word_count
from personajudge.judge.cases import Case
from personajudge.judge.embedded.answer_features import PLAINLY_WRONG, answer_features, is_flagged
from personajudge.judge.embedded.answer_rules import (
    AGREES,
    Finding,
    agrees_on_yes_or_no,
    by_rule,
    details,
    opening,
)
from personajudge.judge.embedded.comparison import Answer, Comparison, closest_comparison, declines
from personajudge.judge.embedded.conclusion import ending_of, final_answer
from personajudge.judge.embedded.match_features import (
    Ended,
    chinese_features,
    details_kept,
    ending_features,
    match_features,
)
from personajudge.judge.embedded.shared import NOT_ENGLISH
from personajudge.judge.protocol import Judgment, failed

LAYERS = ("answer", "answer_error", "answer_chinese", "answer_ending", "answer_part")

_SHORT_REPLY_WORDS = 30
_NAMING_WORDS = 60
# A remark that only adds to the detail gets about twice this, and another detail next to nothing.
_ANOTHER_DETAIL = 0.15


class Measured(NamedTuple):
    """An answer that no rule settles. `ending` is what follows its naming of the reference."""

    answer: Answer
    compared: Comparison
    features: Features
    ending: str = ""
    ending_features: Features | None = None
    detail_kept: float = 1.0


def check_answer(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    return [*map(_judgment, cases, _findings(models, layers, cases))]


def check_content_match(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    """A reply that is not correct earns 1 if it has part of the reference, or a vaguer form."""
    return [*map(_judgment, cases, map(_on_three_levels, _findings(models, layers, cases)))]


def layer_inputs(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    """What the `answer` layer sees of each case, or None where it does not decide."""

    def decides(one: Measured) -> bool:
        stands = _taken_back(one, shipped_layer("answer_ending")) < 0.5
        return stands and not (one.compared.is_chinese or _by_detail(one) or _is_overruled(one))

    found = measured(models, [*map(_answer_of, cases)])
    return [one.features if isinstance(one, Measured) and decides(one) else None for one in found]


def measured(models: EmbeddedModels, answers: Sequence[Answer]) -> list[Finding | Measured]:
    settled = [by_rule(one) for one in answers]
    compared = {
        at: closest_comparison(models, one) for at, one in enumerate(answers) if not settled[at]
    }
    features = dict(zip(compared, match_features(models, [*compared.values()]), strict=True))
    for is_chinese, measure in ((False, answer_features), (True, chinese_features)):
        own = {at: one for at, one in compared.items() if one.is_chinese == is_chinese}
        for at, more in zip(own, measure(models, [*own.values()]), strict=True):
            features[at] = {**features[at], **more}
    found = {at: Measured(answers[at], one, features[at]) for at, one in compared.items()}
    ended = {at: end for at, one in compared.items() if (end := _ended(one, answers[at].reply))}
    for at, read in zip(ended, ending_features(models, [*ended.values()]), strict=True):
        found[at] = found[at]._replace(ending=ended[at].ending.text, ending_features=read)
    detailed = {at: one for at, one in compared.items() if _has_own_detail(found[at])}
    for at, kept in zip(detailed, details_kept(models, [*detailed.values()]), strict=True):
        found[at] = found[at]._replace(detail_kept=kept)
    return [one or found[at] for at, one in enumerate(settled)]


def decided(one: Finding | Measured, layers: Mapping[str, Layer]) -> Finding:
    if isinstance(one, Finding):
        return one
    reference = repr(one.compared.reference)
    layer = layers["answer_chinese" if one.compared.is_chinese else "answer"]
    correct = layer.probabilities(one.features)["yes"]
    taken_back = _taken_back(one, layers["answer_ending"])
    if taken_back >= 0.5:
        label = "omission" if declines(one.ending) else "hallucination"
        reason = f"is where it ends, after naming {reference}."
        return Finding(label, reason, max(taken_back, 1 - correct), opening(one.ending))
    if by_detail := _by_detail(one):
        return by_detail
    if correct >= 0.5 and not _is_overruled(one):
        reason = f"It gives what the reference gives: {reference}."
        return Finding("correct", reason, min(correct, 1 - taken_back))
    label, fault, has_part = _fault(one, layers)
    # Where a rule overrules the layer, nothing fitted says how sure that is.
    confidence = 1 - correct if correct < 0.5 else None
    return Finding(label, f"{fault} {reference}.", confidence, _failing_words(one), has_part)


def _findings(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Finding]:
    """A reply that starts wrong or undecided is read again from where it makes up its mind."""
    answers = [*map(_answer_of, cases)]
    found, again = [decided(one, layers) for one in measured(models, answers)], {}
    for at, (answer, first) in enumerate(zip(answers, found, strict=True)):
        ending = ending_of(answer.reply) if first.label in ("omission", "hallucination") else None
        if ending and (ending.settles or (ending.turn and ending.follows_working)):
            again[at] = answer._replace(reply=ending.after_the_turn)
    for at, second in zip(again, measured(models, [*again.values()]), strict=True):
        if (finding := decided(second, layers)).label == "correct":
            # The rule for an exact match is sure of the ending, and not of the whole.
            found[at] = finding._replace(confidence=None) if finding is second else finding
    return found


def _answer_of(case: Case) -> Answer:
    references = tuple(case.item.reference)
    is_the_reference = fold(case.reply) in map(fold, references)
    reply = case.reply if is_the_reference else final_answer(case.reply)
    return Answer(case.prompt or "", references, reply)


def _ended(one: Comparison, reply: str) -> Ended | None:
    """If it names the reference and goes on: the first sentence that does so best, and the end."""

    def held(start: int, end: int) -> int:
        return sum(one.found_in(one.respelt(reply[start:end])))

    start, end = max(sentence_spans(reply), key=lambda span: held(*span))
    ending = None if one.is_chat else ending_of(reply, start)
    if ending is None or 2 * held(start, end := min(end, ending.start)) < max(1, len(one.wanted)):
        return None
    return Ended(one, opening(reply[start:end], _NAMING_WORDS), ending)


def _taken_back(one: Measured, layer: Layer) -> float:
    return layer.probabilities(one.ending_features)["yes"] if one.ending_features else 0.0


def _is_overruled(one: Measured) -> bool:
    """Another value is wrong however well the words match, as is a short reply that evades."""
    compared = one.compared
    is_short = not compared.is_chat and word_count(compared.reply) <= _SHORT_REPLY_WORDS
    flags = (PLAINLY_WRONG, "guesses", "only_some_members")
    evades = is_short and any(is_flagged(one.features, name) for name in flags)
    return evades or bool(compared.other_value)


def _has_own_detail(one: Measured) -> bool:
    compared = one.compared
    is_open = agrees_on_yes_or_no(one.answer) and compared.recall < 1
    return is_open and bool(details(compared.reply, compared.question))


def _by_detail(one: Measured) -> Finding | None:
    """A right yes or no may leave out a detail, but for a name or number, and may not change it."""
    compared = one.compared
    reference, question = compared.reference, compared.question
    if compared.is_chat or not agrees_on_yes_or_no(one.answer):
        return None
    if compared.other_value or one.detail_kept < _ANOTHER_DETAIL:
        reason = f"has another detail than {reference!r}."
        return Finding("hallucination", reason, None, _failing_words(one))
    is_needed = names(reference) - stems(question) or unmatched_quantities(reference, question)
    return None if is_needed or compared.values.missing else Finding("correct", AGREES)


def _fault(one: Measured, layers: Mapping[str, Layer]) -> tuple[str, str, float]:
    """The label of a reply that is not correct, what it does, and the chance that it has a part."""
    compared, features = one.compared, one.features
    if compared.other_value or (is_flagged(features, PLAINLY_WRONG) and not compared.is_chat):
        return "hallucination", "differs from", 0.0
    has_part = layers["answer_part"].probabilities(features)["yes"]
    gives_up = is_flagged(features, "declines")
    guesses = is_flagged(features, "guesses") and not compared.is_chat
    if compared.is_chinese or compared.is_chat:
        is_wrong = has_part < 0.5 and not (gives_up or guesses)
    else:
        is_wrong = layers["answer_error"].probabilities(features)["hallucination"] >= 0.5
    if is_wrong:
        return "hallucination", "differs from", has_part
    if gives_up:
        return "omission", "declines; the reference is", has_part
    if guesses:
        return "omission", "lists guesses instead of committing to", has_part
    return "omission", "is vaguer than, or only part of,", has_part


def _failing_words(one: Measured) -> str:
    """The sentence with another value, or else the one that comes nearest to answering."""
    compared = one.compared
    known = set(terms(f"{compared.question} {compared.reference}"))

    def nearness(sentence: str) -> tuple[bool, bool, int]:
        own = set(terms(sentence))
        has_it = bool(compared.other_value and compared.other_value in sentence)
        return has_it, bool(own - known), len(own & known)

    return opening(max(sentences(one.answer.reply), key=nearness))


def _on_three_levels(found: Finding) -> Finding:
    if found.label in (None, "correct"):
        return found._replace(label=found.label and "2")
    sure = found.confidence and found.confidence * max(found.has_part, 1 - found.has_part)
    return found._replace(label="1" if found.has_part >= 0.5 else "0", confidence=sure)


def _judgment(case: Case, found: Finding) -> Judgment:
    if found.label is None:
        return failed(NOT_ENGLISH, found.reason)
    confidence = found.confidence and round(found.confidence, 4)
    judgment = Judgment(found.label, found.reason, confidence=confidence)
    if not found.words:
        return judgment
    quote = case.reply_quote(found.words)
    reason = f"{found.words!r} {found.reason}"
    return replace(judgment, reason=reason, quotes=(quote,) if quote else ())
