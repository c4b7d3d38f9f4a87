"""Floors under the embedded engine's quality, on model-labelled chats that nothing is fitted on.

Each floor is a little under what is measured, so a real fall fails.
"""

import sys
from pathlib import Path

import pytest

from personajudge import Persona, score

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
from labelled_chats import matching, tracing, written

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("networks_loaded_once")]


def scored(chat, *, with_gold):
    """The labels, and the scored claims in their order."""
    [claims], [labels] = chat.runs.values(), chat.labels.values()
    gold = Persona(person=chat.person, claims=chat.gold.values()) if with_gold else None
    runs = [Persona(person=chat.person, claims=claims)]
    run = score(gold, runs, history=None if with_gold else chat.history).runs[0]
    found = {(one.field, one.value): one for one in (*run.claims, *run.past)}
    return labels, [found[one.field, one.value] for one in claims]


@pytest.mark.parametrize(
    ("pattern", "kappa", "called_false", "supported", "caught"),
    [
        ("en-[l-z]*", 0.78, 0.16, 0.83, 0.72),
        ("zh-[k-z]*", 0.78, 0.16, 0.8, 0.64),
        ("es-[g-z]*", 0.65, 0.32, 0.65, 0.69),
    ],
)
def test_quality_does_not_fall(pattern, kappa, called_false, supported, caught):
    chats = written(pattern)
    matched = matching([(chat, *scored(chat, with_gold=True)) for chat in chats])
    rows = [one for chat in chats for one in zip(*scored(chat, with_gold=False), strict=True)]
    traced = {name: share for name, (share, _) in tracing(rows).items()}
    assert matched["kappa"] >= kappa
    assert traced["true, called false"] <= called_false
    assert traced["stated, supported"] >= supported
    assert traced["false, caught"] >= caught
    assert traced["all, unverified"] <= 0.04
