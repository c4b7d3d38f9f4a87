"""The embedded judge's short cuts, with models that are cheap and count what they are asked."""

import asyncio
import random
import zlib
from functools import cache

import numpy as np
import pytest

from personajudge.cache import Cache
from personajudge.core.english.words import content_words
from personajudge.core.models.embedded import Inference, shipped_layer
from personajudge.core.records import Claim, Message
from personajudge.core.retrieval import passages
from personajudge.reconstruction.embedded import sources
from personajudge.reconstruction.embedded.coverage import (
    coverage_features,
    coverage_level,
    coverage_levels,
)
from personajudge.reconstruction.embedded.judge import EmbeddedClaimJudge
from personajudge.reconstruction.embedded.remembering import Remembering
from personajudge.reconstruction.embedded.support import readings, support_features
from personajudge.reconstruction.statements import state

THINGS = "violin kayak garden piano chess bread tulip radio canoe mural quilt drum".split()


def seeded(text):
    return np.random.default_rng(zlib.crc32(text.encode()))


@cache
def vector_of(word):
    return seeded(word).normal(size=64)


class ToyModels:
    """Vectors are sums of random word vectors, and entailment is random."""

    def __init__(self):
        self.asked = set()

    def describe(self):
        return {}

    def embed(self, texts):
        rows = np.ones((len(texts), 64), np.float32)
        for row, text in zip(rows, texts, strict=True):
            row *= sum(vector_of(word) for word in content_words(text) or [text])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def cosines(self, pairs):
        return [float(np.dot(*self.embed(pair))) for pair in pairs]

    def infer(self, pairs):
        self.asked.update(pairs)
        return [Inference(*seeded("|".join(pair)).normal(0, 4, 3)) for pair in pairs]


def stated(*texts):
    return [state(Claim(value=text)) for text in texts]


def likings(count, dice, opening="Likes"):
    return [f"{opening} the {' and the '.join(dice.sample(THINGS, 2))}" for _ in range(count)]


def test_coverage_is_what_all_the_pairs_would_give_for_fewer_of_them():
    dice, lazy, eager = random.Random(0), ToyModels(), ToyModels()
    gold, predicted = stated(*likings(60, dice)), stated(*likings(8, dice))
    layers = shipped_layer("covers_some"), shipped_layer("covers_all")
    rows = enumerate(coverage_features(eager, gold, predicted))
    expected = {at: coverage_level(*layers, row) for at, row in rows if row}
    assert coverage_levels(lazy, *layers, gold, predicted) == expected
    assert set(expected.values()) == {0, 1, 2}
    assert lazy.asked < eager.asked


def test_whose_claim_it_is_is_what_all_the_passages_would_give_for_fewer_of_them():
    dice, lazy, eager, layer = random.Random(1), ToyModels(), ToyModels(), shipped_layer("support")
    history = [
        Message(id=f"{role}{at}", role=role, text=f"{text}.")
        for role, opening in (("user", "I like"), ("assistant", "You like"))
        for at, text in enumerate(likings(5, dice, opening))
    ]
    spans = [one for at in range(len(history)) for one in passages(history, at)]
    claims = stated(*likings(30, dice), "Owns a yacht", "Collects 12 stamps", "Speaks Welsh")
    found = [[one for span in spans for one in readings(claim, span, history)] for claim in claims]

    def is_own(candidates):
        passing = {}
        for one, row in zip(candidates, support_features(eager, candidates), strict=True):
            logits = layer.logits(row)
            if (odds := logits["said"] - logits["not said"]) >= 0:
                passing[odds + sources._HEAD_START[one.view]] = one.view == "own"
        return passing[max(passing)] if passing else None

    expected = list(map(is_own, found))
    chosen = sources.deciding_readings(lazy, layer, found)
    assert [one and one.view == "own" for one in chosen] == expected
    assert set(expected) == {True, False, None}
    assert len(lazy.asked) < len(eager.asked) / 2


def test_the_pairs_asked_grow_with_the_predictions_and_not_with_gold():
    models = ToyModels()
    gold = stated(*(f"Keeps the {thing} in box {n}" for thing in THINGS for n in range(50)))
    predicted = stated(*(f"Stores the {thing} in box 7" for thing in THINGS))
    asyncio.run(EmbeddedClaimJudge(models).link(gold, predicted))
    assert len(predicted) <= len(models.asked) <= 8 * len(predicted)


def test_no_pair_is_called_the_same_on_its_wording_alone():
    models = ToyModels()
    gold, predicted = stated("Likes the violin a lot"), stated("Likes a violin a lot")
    asyncio.run(EmbeddedClaimJudge(models).link(gold, predicted))
    assert (predicted[0].text, gold[0].text) in models.asked


def test_a_pair_that_a_rule_keeps_from_matching_needs_no_model_when_only_matches_count():
    gold, predicted, models = stated("Has two cats"), stated("Has three cats"), ToyModels()
    [[link]] = asyncio.run(EmbeddedClaimJudge(models).link(gold, predicted, only_same=True))
    assert link.relation != "same"
    assert not models.asked


@pytest.fixture
def remembered(tmp_path):
    """Answers from a new judge on one cache, and whether the models were needed."""

    def ask(question, *arguments):
        models = ToyModels()
        embed, calls = models.embed, []
        models.embed = lambda texts: calls.append(texts) or embed(texts)
        with Cache(tmp_path) as cache:
            judge = Remembering(EmbeddedClaimJudge(models), cache)
            answer = asyncio.run(getattr(judge, question)(*arguments))
            assert not any("violin" in text for _, text, _ in cache.rows())
        return answer, bool(calls)

    return ask


def said(text, name="m1"):
    return [Message(id=name, role="user", text=text)]


CLAIM, OTHER = stated("Plays the violin"), stated("Plays the violin daily")
VIOLIN = said("I play the violin.")


@pytest.mark.parametrize(
    ("question", "first", "edited"),
    [
        ("link", (CLAIM, OTHER), (OTHER, CLAIM)),
        ("cover", ([(OTHER[0], [])], CLAIM), ([(OTHER[0], [])], OTHER)),
        ("trace", (CLAIM, VIOLIN), (CLAIM, said("I sold the violin."))),
        ("confirm", ([(CLAIM[0], [0])], VIOLIN), ([(OTHER[0], [0])], VIOLIN)),
    ],
)
def test_an_answer_is_recalled_whole_until_its_input_is_edited(remembered, question, first, edited):
    answer, was_computed = remembered(question, *first)
    assert was_computed
    assert remembered(question, *first) == (answer, False)
    assert remembered(question, *edited)[1]


def test_a_recalled_quote_names_the_message_by_its_present_id(remembered):
    remembered("trace", CLAIM, VIOLIN)
    [support], was_computed = remembered("trace", CLAIM, said("I play the violin.", "renamed"))
    assert (support.quote.message, support.quote.text) == ("renamed", "I play the violin.")
    assert not was_computed


def test_an_answer_of_other_rules_is_not_recalled(remembered, monkeypatch):
    remembered("link", CLAIM, OTHER)
    monkeypatch.setattr(f"{Remembering.__module__}._rules_digest", lambda: "changed")
    assert remembered("link", CLAIM, OTHER)[1]
