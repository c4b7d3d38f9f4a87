"""What the layer sees of two claims: their wording, then entailment one way, then the other."""

from collections.abc import Sequence

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.quantities import quantities
from personajudge.core.english.verbs import is_hedged, is_intent, mentions_an_end
from personajudge.core.english.words import content_words, share_covered, stems
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.signals import inference_signals, wording_signals
from personajudge.reconstruction.embedded.guards import about_different_people
from personajudge.reconstruction.statements import Statement
from personajudge.reconstruction.typed import is_only_typed

_SHORT_CLAIM_WORDS = 6
_SYMMETRIC = (
    "cosine",
    "number_clash",
    "name_clash",
    "period_clash",
    "negation_differs",
    "attitude_clash",
)

Pair = tuple[Statement, Statement]
Texts = tuple[str, str]
"""The gold and the predicted sentence to compare for a pair."""


def wording_features(
    models: EmbeddedModels, pairs: Sequence[Pair], texts: Sequence[Texts]
) -> list[Features]:
    signals = wording_signals(models, [(b, a) for a, b in texts] + list(texts))
    field_likeness = models.cosines(
        [(" ".join(one.field.words), " ".join(other.field.words)) for one, other in pairs]
    )
    rows: list[Features] = []
    for at, ((gold, predicted), (gold_text, text)) in enumerate(zip(pairs, texts, strict=True)):
        forward, backward = signals[at], signals[len(pairs) + at]
        both_bare = gold.is_bare and predicted.is_bare
        equal_values = both_bare and gold.value == predicted.value
        value_found = gold.is_bare * share_covered(stems(gold.value), stems(text))
        is_short = len(content_words(gold_text)) <= _SHORT_CLAIM_WORDS
        rows.append(
            {
                **forward,
                **{f"back_{name}": backward[name] for name in backward if name not in _SYMMETRIC},
                "short_and_negated": is_short * forward["negation_differs"],
                "same_slot": float(both_bare and gold.field.slot == predicted.field.slot),
                "gold_is_bare": float(gold.is_bare),
                "value_found": value_found,
                "equal_values": float(equal_values),
                "equal_values_like_fields": equal_values * field_likeness[at],
                "equal_numbers_only": float(equal_values and is_only_typed(gold)),
                "numbers_agree": float(
                    bool(quantities(gold_text)) and not forward["number_missing"]
                ),
                "hedged": float(is_hedged(text) and not is_hedged(gold_text)),
                "intent_differs": float(is_intent(text) != is_intent(gold_text)),
                "ending_differs": float(mentions_an_end(text) != mentions_an_end(gold_text)),
                "kin_added": float(bool(kin_mentioned(text) - kin_mentioned(gold_text))),
                "kin_missing": float(bool(kin_mentioned(gold_text) - kin_mentioned(text))),
                "different_people": float(about_different_people(gold_text, text)),
            }
        )
    return rows


def with_forward(
    models: EmbeddedModels, rows: Sequence[Features], texts: Sequence[Texts]
) -> list[Features]:
    """Adds whether the prediction entails the gold claim."""
    found = models.infer([(predicted, gold) for gold, predicted in texts])
    return [{**row, **inference_signals(one)} for row, one in zip(rows, found, strict=True)]


def with_backward(
    models: EmbeddedModels, rows: Sequence[Features], texts: Sequence[Texts]
) -> list[Features]:
    """Adds whether the gold claim entails the prediction."""
    return [
        {
            **row,
            **{f"back_{name}": value for name, value in back.items()},
            "both_contradict": max(0, min(row["contradicts"], back["contradicts"])),
        }
        for row, back in zip(rows, map(inference_signals, models.infer(texts)), strict=True)
    ]


def pair_features(
    models: EmbeddedModels, pairs: Sequence[Pair], texts: Sequence[Texts]
) -> list[Features]:
    rows = wording_features(models, pairs, texts)
    return with_backward(models, with_forward(models, rows, texts), texts)
