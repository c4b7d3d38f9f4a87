"""What one claim is to another, from wording, entailment both ways, and fitted layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from personajudge.core.english.verbs import mentions_an_end, starts_in_the_past
from personajudge.core.english.words import is_negated, stems
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.reconstruction.embedded.guards import (
    about_different_people,
    attitudes_conflict,
    details_conflict,
    other_home,
    other_tie_to_place,
    swaps_the_subject_matter,
    wish_for_fact,
)
from personajudge.reconstruction.embedded.pair_features import (
    Pair,
    Texts,
    with_backward,
    with_forward,
    wording_features,
)
from personajudge.reconstruction.questions import Ended, Link, Relation
from personajudge.reconstruction.statements import Statement

_UNLIKE = 0.45


@dataclass(frozen=True)
class EarlyExits:
    """How sure a screen must be to settle a pair.

    A screen foretells the layer `match` from fewer features. `match_by_wording` needs no
    entailment and can only dismiss a pair; `match_by_forward` needs it one way.
    """

    unrelated_by_wording: float = 0.9
    by_forward: float = 0.8
    only_same: bool = False

    def settles(self, chances: Mapping[str, float]) -> bool:
        no_match = self.only_same and 1 - chances["same"] >= self.by_forward
        return no_match or max(chances.values()) >= self.by_forward


def relate(
    models: EmbeddedModels,
    layers: Mapping[str, Layer],
    pairs: Sequence[Pair],
    exits: EarlyExits | None,
) -> list[Link]:
    """A link for each (gold, predicted) pair; its `gold` is the pair's position."""
    texts = [(one.text, other.text) for one, other in pairs]
    as_worded = _classify(models, layers, pairs, texts, exits)
    # Entailment takes "used to drink" for "drinks", so compare the fact and its time apart.
    one_ended = [at for at, pair in enumerate(pairs) if _only_one_is_over(*pair)]
    timeless = _classify(
        models,
        layers,
        [pairs[at] for at in one_ended],
        [(_held(pairs[at][0]), _held(pairs[at][1])) for at in one_ended],
        None,
    )
    links = [Link(at, *verdict) for at, verdict in enumerate(as_worded)]
    for at, (relation, strength) in zip(one_ended, timeless, strict=True):
        gold, predicted = pairs[at]
        same_topic = stems(_held(gold)) & stems(_held(predicted))
        ended: Ended = "gold" if gold.while_it_held else "prediction"
        if relation == "same" or (links[at].relation == "same" and same_topic):
            links[at] = Link(at, "same", strength, ended)
        elif relation == "conflict":
            # Having lived in Leeds is no conflict with living in York.
            links[at] = Link(at, "unrelated", strength)
    return links


def _held(statement: Statement) -> str:
    return statement.while_it_held or statement.text


def _only_one_is_over(gold: Statement, predicted: Statement) -> bool:
    if bool(gold.while_it_held) == bool(predicted.while_it_held):
        return False
    other = predicted if gold.while_it_held else gold
    # "Gave up meat" and "does not eat meat" agree as they stand.
    agree = is_negated(other.text) or mentions_an_end(other.text)
    return not agree and not starts_in_the_past(other.predicate)


def _classify(
    models: EmbeddedModels,
    layers: Mapping[str, Layer],
    pairs: Sequence[Pair],
    texts: Sequence[Texts],
    exits: EarlyExits | None,
) -> list[tuple[Relation, float]]:
    verdicts: list[tuple[Relation, float]] = [("unrelated", 1.0)] * len(pairs)
    alike = [
        at
        for at, two in enumerate(texts)
        if not (about_different_people(*two) or other_tie_to_place(*two))
    ]
    rows = wording_features(models, [pairs[at] for at in alike], [texts[at] for at in alike])
    # A fact that is over on one side only is rare and hard to judge, so it gets every feature.
    exits_of = {at: None if _only_one_is_over(*pairs[at]) else exits for at in alike}
    doubtful = {
        at: row
        for at, row in zip(alike, rows, strict=True)
        if not ((own := exits_of[at]) and _is_dismissed(layers, own, pairs[at], texts[at], row))
    }

    def decide(at: int, features: Features, chances: Mapping[str, float]) -> None:
        relation = cast(Relation, max(chances, key=chances.__getitem__))
        overruled = _conflicts(relation, pairs[at], *texts[at], features)
        verdicts[at] = ("conflict" if overruled else relation, chances[relation])

    rows = with_forward(models, list(doubtful.values()), [texts[at] for at in doubtful])
    unsettled = {}
    for at, row in zip(doubtful, rows, strict=True):
        own = exits_of[at]
        if own and own.settles(chances := layers["match_by_forward"].probabilities(row)):
            decide(at, row, chances)
        else:
            unsettled[at] = row
    rows = with_backward(models, list(unsettled.values()), [texts[at] for at in unsettled])
    for at, row in zip(unsettled, rows, strict=True):
        decide(at, row, layers["match"].probabilities(row))
    return verdicts


def _is_dismissed(
    layers: Mapping[str, Layer], exits: EarlyExits, pair: Pair, texts: Texts, wording: Features
) -> bool:
    """Plainly unrelated, with no rule that might call it a conflict; or sure to be no match."""
    if exits.only_same and _conflicts("same", pair, *texts, wording):
        return True
    chance = layers["match_by_wording"].probabilities(wording)["unrelated"]
    is_sure = chance >= exits.unrelated_by_wording
    return is_sure and not attitudes_conflict(*texts) and not other_home(*texts)


def _conflicts(
    relation: Relation, pair: Pair, gold: str, predicted: str, features: Features
) -> bool:
    """Where a rule overrules the layer's `relation`."""
    if attitudes_conflict(gold, predicted):
        return True
    if relation == "unrelated":
        return features["contradicts"] > 0 and other_home(gold, predicted)
    # Each side has a word with nothing like it on the other, unlike "Dutch" and "Holland".
    is_unlike = max(features["least_alike"], features["back_least_alike"]) < _UNLIKE
    return relation == "same" and (
        details_conflict(gold, predicted)
        or wish_for_fact(*pair)
        or (is_unlike and swaps_the_subject_matter(gold, predicted))
    )
