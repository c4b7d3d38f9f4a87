"""The checks `answer` and `content_match`: a reply against its reference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from personajudge.core.english.quantities import unmatched_quantities
from personajudge.core.english.stance import (
    declines,
    guesses_anyway,
    implied_polarity,
    polarity,
    says_there_is_no_answer,
)
from personajudge.core.english.words import names, stems
from personajudge.core.language import is_english
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.text import fold
from personajudge.judge.cases import Case
from personajudge.judge.embedded.answer_features import PLAINLY_WRONG, answer_features, is_flagged
from personajudge.judge.embedded.comparison import Comparison, closest_comparison
from personajudge.judge.embedded.shared import not_english
from personajudge.judge.protocol import Judgment, scored

# Rules of wording are seldom wrong, but an LLM should still get them under a strict cascade.
_BY_RULE = 0.95
_BY_ROUGH_RULE = 0.85
_HAS_PART = 0.3
_SHORT_REPLY_WORDS = 30
_IF_EVASIVE = 0.2


def check_answer(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    return [judgment for judgment, _ in _judged(models, layers, cases)]


def check_content_match(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    """An omission earns 1 when the reply has part of the reference, or a vaguer form of it."""
    judgments = []
    for judgment, features in _judged(models, layers, cases):
        label = {"correct": "2", "hallucination": "0", "omission": "0"}.get(judgment.label or "")
        if judgment.label == "omission" and features and _has_part(features):
            label = "1"
        judgments.append(replace(judgment, label=label))
    return judgments


def layer_inputs(models: EmbeddedModels, cases: Sequence[Case]) -> list[Features | None]:
    """What the `answer` layer sees of each case, or None where a rule decides."""
    return [
        None if isinstance(one, Judgment) or _is_evasive(*one) else one[1]
        for one in _measured(models, cases)
    ]


def comparison_of(models: EmbeddedModels, case: Case) -> Comparison:
    readable = [one for one in case.item.reference if is_english(one)]
    return closest_comparison(models, case.prompt or "", readable, case.reply)


def settled_by_rule(case: Case) -> Judgment | None:
    references = case.item.reference
    if fold(case.reply) in map(fold, references) and case.reply:
        return scored("correct", "It is the reference, word for word.")
    if not any(character.isalnum() for character in case.reply):
        return scored("omission", "The reply is empty.")
    if not is_english(case.reply) or not any(map(is_english, references)):
        return not_english()
    if not all(map(says_there_is_no_answer, references)):
        return _by_yes_or_no(case)
    if declines(case.reply) and not guesses_anyway(case.reply):
        return scored("correct", "The answer is unknown, and the reply says so.", _BY_RULE)
    return scored(
        "hallucination", "The answer is unknown, but the reply gives one.", _BY_ROUGH_RULE
    )


def _by_yes_or_no(case: Case) -> Judgment | None:
    """Unless the reference corrects the question with a name or number, which must be given."""
    meant, said = {polarity(one) for one in case.item.reference}, polarity(case.reply)
    if said is None:
        said = implied_polarity(case.prompt or "", case.reply)
    if said is None or None in meant or len(meant) > 1 or declines(case.reply):
        return None
    if said not in meant:
        return scored("hallucination", "It says the opposite of the reference.", _BY_RULE)
    reference, known = case.item.reference[0], case.prompt or ""
    if names(reference) - stems(known) or unmatched_quantities(reference, known):
        return None
    return scored(
        "correct", f"It answers {'yes' if said else 'no'}, as the reference does.", _BY_ROUGH_RULE
    )


def _judged(
    models: EmbeddedModels, layers: Mapping[str, Layer], cases: Sequence[Case]
) -> list[tuple[Judgment, Features | None]]:
    return [
        (one, None) if isinstance(one, Judgment) else (_judgment(*one, layers), one[1])
        for one in _measured(models, cases)
    ]


def _measured(
    models: EmbeddedModels, cases: Sequence[Case]
) -> list[Judgment | tuple[Comparison, Features]]:
    settled = [settled_by_rule(case) for case in cases]
    compared = [
        comparison_of(models, case)
        for case, judgment in zip(cases, settled, strict=True)
        if not judgment
    ]
    measured = zip(compared, answer_features(models, compared), strict=True)
    return [judgment or next(measured) for judgment in settled]


def probability_correct(layer: Layer, one: Comparison, features: Features) -> float:
    """In a short reply the rules are decisive, however well or badly the words match."""
    chance = layer.probabilities(features)["yes"]
    if _is_evasive(one, features):
        return min(chance, _IF_EVASIVE)
    is_sure = _is_short(one) and features["date_same"] and chance >= 0.7
    return max(chance, _BY_RULE) if is_sure else chance


def _is_short(one: Comparison) -> bool:
    return len(one.reply.split()) <= _SHORT_REPLY_WORDS


def _is_evasive(one: Comparison, features: Features) -> bool:
    is_flawed = is_flagged(features, PLAINLY_WRONG) or is_flagged(features, "guesses")
    return _is_short(one) and (is_flawed or bool(features["only_some_members"]))


def _judgment(one: Comparison, features: Features, layers: Mapping[str, Layer]) -> Judgment:
    correct = probability_correct(layers["answer"], one, features)
    if correct >= 0.5:
        return scored("correct", f"It gives what the reference gives: {one.reference!r}.", correct)
    wrong = layers["answer_error"].probabilities(features)["hallucination"]
    if wrong >= 0.5 or is_flagged(features, PLAINLY_WRONG):
        return scored("hallucination", f"It differs from {one.reference!r}.", 1 - correct)
    return scored("omission", f"{_shortfall(features)} {one.reference!r}.", 1 - correct)


def _shortfall(features: Features) -> str:
    if is_flagged(features, "declines"):
        return "It declines; the reference is"
    if is_flagged(features, "guesses"):
        return "It lists guesses instead of committing to"
    return "It is vaguer than, or only part of,"


def _has_part(features: Features) -> bool:
    if is_flagged(features, "declines"):
        return False
    return (
        max(features["words_alike"], features["only_implied"], features["date_vaguer"]) >= _HAS_PART
    )
