"""Fit the layers that scoring uses. Run it again whenever an adapter or a feature changes.

They learn from REALTALK and from model-written cases, none of which the adapters have seen.
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from logistic import HERE, embedded_models, fit, ship

from personajudge.core.excerpts import ChatIndex
from personajudge.core.language import needs_multilingual
from personajudge.core.models.embedded import Features, Layer
from personajudge.core.records import Claim
from personajudge.core.support import ChatClaim, parts_of, run_batched
from personajudge.reconstruction.matchers.embedded import candidates, coverage_features
from personajudge.reconstruction.statements import Statement, person_aliases, state

sys.path.insert(0, str(Path(__file__).parents[1]))
from labelled_chats import FALSE, Labelled, realtalk, written
from public_data import json_lines

MODELS = embedded_models()
# The tests hold the layers against the other written chats.
FITTED_CHATS = "en-[a-k]*", "zh-[a-j]*", "es-[a-f]*"
# Invented pairs are neater than real ones, and must not outvote them.
WEIGHT_OF_A_PAIR = 0.1
# What each source counts for in all, so that a layer does not learn how rare lies are.
SOURCES = {"said": 1.0, "shown": 0.15, "false": 0.45}
# The cases of coverage are few and all invented, so that layer is held back most.
STRENGTHS = {"match": 0.3, "support": 0.3, "coverage": 0.02}


class Row(NamedTuple):
    person: str | None
    features: Features
    label: str
    weight: float = 1.0


def stated(claims: Sequence[Claim], person: str | None = None) -> list[Statement]:
    return [state(one, person_aliases(person, [])) for one in claims]


def match_rows(chat: Labelled) -> Iterator[Row]:
    gold, ids = stated(list(chat.gold.values()), chat.person), list(chat.gold)
    for name, run in chat.runs.items():
        predicted = stated(run, chat.person)
        multilingual = needs_multilingual(one.wording for one in predicted)
        for one in candidates(MODELS, gold, predicted, multilingual):
            label = chat.labels[name][one.predicted]
            relation = label["match"] if ids[one.gold] in label["gold"] else "none"
            if relation == "conflict" and gold[one.gold].claim.valid_to:
                relation = "same"
            yield Row(chat.person, one.features, _relation(relation))


def pair_rows() -> Iterator[Row]:
    with (HERE / "claim_pairs.tsv").open(newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        sides = (
            stated([Claim(value=row[side], field=row[f"{side}_field"] or None)])
            for side in ("gold", "predicted")
        )
        for one in candidates(MODELS, *sides, multilingual=False):
            if max(one.chances["over"], one.chances["held"]) < 0.5:
                yield Row(None, one.features, _relation(row["relation"]), WEIGHT_OF_A_PAIR)


def _relation(label: str) -> str:
    return label if label in ("same", "partial") else "unrelated"


def support_rows(chat: Labelled) -> Iterator[Row]:
    """The label of a false claim does not tell which of its parts is false."""
    searched = ChatIndex(chat.history, MODELS)
    for name, run in chat.runs.items():
        claims = [
            ChatClaim(searched, one.wording, one.claim.field) for one in stated(run, chat.person)
        ]
        parts = [
            (part, "false" if label["source"] in FALSE else label["source"])
            for own, label in zip(parts_of(MODELS, claims), chat.labels[name], strict=True)
            for part in own
            if label["source"] != "stale" and (len(own) == 1 or label["source"] not in FALSE)
        ]
        readings = run_batched(MODELS, [part.readings() for part, _ in parts])
        asked = [part.features(read) for (part, _), read in zip(parts, readings, strict=True)]
        for (_, label), features in zip(parts, run_batched(MODELS, asked), strict=True):
            yield Row(chat.person, features, label)


def coverage_rows() -> Iterator[Row]:
    for case in json_lines(HERE / "coverage_cases.jsonl"):
        gold = stated([Claim(value=one["text"]) for one in case["gold"]], case["person"])
        memories = stated([Claim(value=text) for text in case["memories"]], case["person"])
        for at, features in coverage_features(MODELS, gold, memories, False).items():
            yield Row(None, features, str(case["gold"][at]["coverage"]))


def all_rows() -> dict[str, list[Row]]:
    chats = [*realtalk(), *(one for pattern in FITTED_CHATS for one in written(pattern))]
    return {
        "match": [*(row for chat in chats for row in match_rows(chat)), *pair_rows()],
        "support": [row for chat in chats for row in support_rows(chat)],
        "coverage": list(coverage_rows()),
    }


def fitted(rows: dict[str, list[Row]], without: str = "") -> dict[str, Layer]:
    layers = {}
    for name, every in rows.items():
        _, features, labels, weights = zip(
            *(one for one in every if one.person != without), strict=True
        )
        if name == "support":
            counts = Counter(labels)
            weights = [SOURCES[one] * counts["said"] / counts[one] for one in labels]
        real = "" if name == "coverage" else ", some from REALTALK (Lee et al. 2025)"
        source = f"{len(labels)} model-labelled cases{real}"
        layers[name] = fit(features, labels, source, weights, STRENGTHS[name])
    return layers


if __name__ == "__main__":
    for name, layer in fitted(all_rows()).items():
        ship(name, layer)
