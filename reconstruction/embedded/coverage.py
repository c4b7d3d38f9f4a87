"""How much of a gold claim all the predictions state together."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from personajudge.core.english.words import content_words, covering, stem, stems
from personajudge.core.models.embedded import EmbeddedModels, Features, Inference, Layer
from personajudge.core.models.embedded.early_exit import decide_early
from personajudge.core.models.embedded.signals import inference_signals, wording_signals
from personajudge.reconstruction.embedded.guards import about_different_people, other_tie_to_place
from personajudge.reconstruction.statements import Statement

_NEAREST = 6
_JOINED = 3
_KEY_WORDS = 3
_LEAST_COSINE = 0.3
_WORD_FLOOR = 0.4


def coverage_level(some: Layer, whole: Layer, features: Features) -> int:
    """The median of 0, 1 and 2, from the chances that some, and that all, is covered."""
    if some.probabilities(features)["yes"] < 0.5:
        return 0
    return 1 + (whole.probabilities(features)["yes"] >= 0.5)


@dataclass(frozen=True)
class _Case:
    """`pairs` go to the entailment model, and `wording` holds the features that need none."""

    pairs: tuple[tuple[str, str], ...]
    wording: Features

    def features(self, inferences: Sequence[Inference]) -> Features:
        together, first, back = map(inference_signals, inferences)
        # Entailment that no shared word bears out is mostly the model's mistake.
        borne_out = self.wording["central_words_alike"]
        return {
            **self.wording,
            "entails": min(together["entails"], 0) + max(together["entails"], 0) * borne_out,
            "entailed": together["entailed"] * borne_out,
            "contradicts": together["contradicts"],
            "nearest_entails": min(first["entails"], 0) + max(first["entails"], 0) * borne_out,
            "nearest_contradicts": first["contradicts"],
            "entails_nearest": back["entails"],
            "gold_contradicts": back["contradicts"],
        }


def coverage_levels(
    models: EmbeddedModels,
    some: Layer,
    whole: Layer,
    gold: Sequence[Statement],
    predicted: Sequence[Statement],
) -> dict[int, int]:
    """By position, for the gold claims that some prediction comes near."""
    by_position = _cases(models, gold, predicted)
    cases = list(by_position.values())
    levels = decide_early(
        models,
        [case.pairs for case in cases],
        lambda at, inferences: coverage_level(some, whole, cases[at].features(inferences)),
    )
    return dict(zip(by_position, levels, strict=True))


def coverage_features(
    models: EmbeddedModels, gold: Sequence[Statement], predicted: Sequence[Statement]
) -> list[Features | None]:
    """All of them, for fitting. None where no prediction comes near the gold claim."""
    cases = _cases(models, gold, predicted)
    found = iter(models.infer([pair for case in cases.values() for pair in case.pairs]))
    rows = {at: case.features([next(found) for _ in case.pairs]) for at, case in cases.items()}
    return [rows.get(at) for at in range(len(gold))]


def _cases(
    models: EmbeddedModels, gold: Sequence[Statement], predicted: Sequence[Statement]
) -> dict[int, _Case]:
    vectors = models.embed([one.predicate for one in predicted])
    near = []
    for at, vector in enumerate(models.embed([one.predicate for one in gold])):
        likeness, text = vectors @ vector, gold[at].text
        texts = [
            predicted[other].text
            for other in np.argsort(-likeness, kind="stable")[:_NEAREST]
            if likeness[other] >= _LEAST_COSINE
            and not about_different_people(text, predicted[other].text)
            and not other_tie_to_place(text, predicted[other].text)
        ]
        if texts:
            near.append((at, texts, float(likeness.max())))
    nearest = [(texts[0], gold[at].text) for at, texts, _ in near]
    joined = [(_telling(gold[at].text, texts), gold[at].text) for at, texts, _ in near]
    first, together = wording_signals(models, nearest), wording_signals(models, joined)
    rarity = _rarity(predicted)
    return {
        at: _Case(
            # A prediction that follows from the gold claim is a part of it, hence the last pair.
            (joined[row], nearest[row], (gold[at].text, texts[0])),
            {
                **together[row],
                "nearest_cosine": cosine,
                "nearest_words_alike": first[row]["words_alike"],
                "nearest_negation_differs": first[row]["negation_differs"],
                **_telling_words(models, gold[at].predicate, texts, rarity),
            },
        )
        for row, (at, texts, cosine) in enumerate(near)
    }


def _rarity(predicted: Sequence[Statement]) -> dict[str, float]:
    """A word that most predictions hold, such as "likes", says little of any one fact."""
    counts = Counter(word for one in predicted for word in stems(one.text))
    return {word: 1 / (1 + math.log(count)) for word, count in counts.items()}


def _telling_words(
    models: EmbeddedModels, gold: str, near: Sequence[str], rarity: Mapping[str, float]
) -> dict[str, float]:
    wanted, given = content_words(gold) or [gold], content_words(" ".join(near))
    vectors = models.embed(wanted)
    nearest = (vectors @ models.embed(given).T).max(axis=1, initial=0)
    found = np.array([stem(word) in stems(" ".join(near)) for word in wanted])
    in_first = np.array([stem(word) in stems(near[0]) for word in wanted])
    alike = np.where(found, 1, np.clip((nearest - _WORD_FLOOR) / (1 - _WORD_FLOOR), 0, 1))
    weights = np.array([rarity.get(stem(word), 1.0) for word in wanted])
    # The words nearest to the whole claim name its subject: "jazz" in "likes jazz for its calm".
    centrality = vectors @ models.embed([gold])[0]
    key = np.argsort(-centrality, kind="stable")[:_KEY_WORDS]
    return {
        "key_words_alike": float(alike[key].mean()),
        "any_key_word_alike": float(alike[key].max()),
        "central_words_alike": float(np.average(alike, weights=np.maximum(centrality, 0.01) ** 2)),
        "rare_words_alike": float(np.average(alike, weights=weights)),
        "rare_words_found": float(np.average(found, weights=weights)),
        "rare_words_in_nearest": float(np.average(in_first, weights=weights)),
        "rare_words_shared": math.log1p(float(weights @ in_first)),
        "all_words_unlike": math.log1p(float((alike < 0.2).sum())),
    }


def _telling(gold: str, nearest_first: list[str]) -> str:
    """The nearest prediction, and those that add most of the gold claim's remaining words."""
    added, _ = covering(stems(gold) - stems(nearest_first[0]), nearest_first, _JOINED - 1)
    chosen = [nearest_first[at] for at in (0, *added)]
    if len(chosen) == 1 and len(content_words(gold)) > _NEAREST:
        chosen = nearest_first[:2]
    return " ".join(chosen)
