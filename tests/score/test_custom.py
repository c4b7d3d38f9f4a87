"""Users' own matchers: functions and classes."""

import asyncio
from collections import Counter
from enum import Enum
from unittest.mock import Mock

import pytest
from score.personas import LONG_AGO, chat, claim, figures, outcomes, persona
from score.scripted_model import answer, question
from scripted_server import ScriptedServer

from personajudge import (
    Claim,
    InputError,
    Link,
    Matcher,
    SetupError,
    audit,
    compare,
    score,
    write_report,
)
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.report import show

GOLD = persona("Plays chess", "Keeps bees")
RUN = persona("Enjoys chess", "Owns a yacht")


@pytest.fixture(autouse=True)
def no_network_is_run(monkeypatch, request):
    if not request.node.get_closest_marker("models"):
        for method in ("embed", "classify", "infer"):
            monkeypatch.setattr(EmbeddedModels, method, lambda *_: pytest.fail("a model was asked"))


def same_last_word(gold, predicted):
    return "same" if gold.value.split()[-1] == predicted.value.split()[-1] else "unrelated"


async def same_last_word_later(gold, predicted):
    await asyncio.sleep(0)
    return same_last_word(gold, predicted)


class LastWord(Matcher):
    def match(self, gold, predicted):
        return [
            [Link(at, same_last_word(one.claim, other.claim)) for at, one in enumerate(gold)]
            for other in predicted
        ]


class LastWordLater:
    async def match(self, gold, predicted):
        return LastWord().match(gold, predicted)


def failing_on(*values):
    """Raises on the pairs, or the single claims, that are given."""

    def match(gold, predicted):
        if {gold.value, predicted.value, (gold.value, predicted.value)} & {*values}:
            raise KeyError("lost")
        return same_last_word(gold, predicted)

    return match


EACH_KIND = pytest.mark.parametrize(
    "given", [same_last_word, same_last_word_later, LastWord(), LastWord, LastWordLater()]
)


@EACH_KIND
def test_every_figure_comes_from_its_answers(given):
    gold = persona("Plays chess", "Keeps bees", claim("job", "nurse"))
    first = persona("Enjoys chess", "Owns a yacht", "Sails a yacht", claim("job", "pilot"))
    second = persona("Likes chess", "Has bees", claim("job", "airline pilot"))
    result = score(gold, [first, second], matcher=given)
    run = result.runs[0]
    assert outcomes(run.claims) == ["correct", "extra", "duplicate", "wrong"]
    assert [one.coverage for one in run.gold] == [2, 0, 0]
    assert (result.agreement, result.failed) == (4 / 7, 0)
    assert result.stability[0].tally == (1, 1, 1)
    assert [one.value for one in result.stability[0].recurring_errors] == ["pilot"]


@pytest.mark.parametrize(
    ("said", "outcome", "coverage"),
    [
        (" Same\n", "correct", 2),
        ("PARTIAL", "partial", 1),
        (Enum("Relation", {"CLASH": "conflict"}).CLASH, "wrong", 0),
        ("unrelated", "extra", 0),
    ],
)
def test_a_relation_may_be_in_any_case(said, outcome, coverage):
    run = score(persona("Keeps bees"), [persona("Has a hive")], matcher=lambda *_: said).runs[0]
    assert (run.claims[0].outcome, run.gold[0].coverage) == (outcome, coverage)


def test_a_function_is_asked_once_about_each_pair_that_rules_leave_open():
    asked = Counter()

    async def noting(gold, predicted):
        asked[gold.value, predicted.value] += 1
        await asyncio.sleep(0)
        return "unrelated"

    facts = [f"Visited town {name}" for name in "abcdefghijkl"]
    gold, run = (
        [persona(*claims, person=one) for one in ("ana", "bo")]
        for claims in ([*facts, claim("age", 34)], [facts[0], "Rows", claim("age", 43)])
    )
    score(gold, [run, run], matcher=noting)
    assert set(asked.values()) == {1}
    assert asked.keys() >= {(one, "Rows") for one in facts} | {(one, facts[0]) for one in facts[1:]}
    assert asked.keys().isdisjoint([(facts[0], facts[0]), (34, 43), ("Rows", "Rows")])


def test_a_function_gets_the_claims_as_given():
    seen = []
    gold = Claim(field="Job", value="Ana is a NURSE", tags={"id": 1})
    runs = [Claim(field="Job", value=f"Ana is a {job}", tags={"id": 2}) for job in ("vet", "cook")]
    personas = [persona(one.model_dump()) for one in (gold, *runs)]
    score(personas[0], personas[1:], matcher=lambda *pair: seen.extend(pair) or "conflict")
    assert {one.model_dump_json() for one in seen} == {o.model_dump_json() for o in (gold, *runs)}


@pytest.mark.parametrize(
    ("gold", "predicted", "outcome"),
    [
        (claim("age", 34), claim("age", 43), "wrong"),
        (claim("habit", "Cycles", scope="on weekdays"), claim("habit", "Rides"), "partial"),
        (claim("city", "Leeds", valid_to=LONG_AGO), "Lives in Leeds", "stale"),
    ],
)
def test_rules_still_bind(gold, predicted, outcome):
    run = score(persona(gold), [persona(predicted)], matcher=lambda *_: "same").runs[0]
    assert (outcomes(run.claims), run.correct) == ([outcome], 0)
    assert all(one.coverage < 2 for one in run.gold)


@EACH_KIND
def test_a_prediction_that_a_rule_matched_may_cover_another_gold_claim(given):
    gold = persona("Plays chess", "Enjoys chess")
    run = score(gold, [persona("Plays chess")], matcher=given).runs[0]
    assert (outcomes(run.gold), run.coverage) == (["recovered", "partial"], 1)


@pytest.mark.parametrize(("people", "facts"), [(1, 6), (6, 1)])
def test_async_calls_run_at_once_within_the_limit(people, facts):
    running, counts, together = [], [], asyncio.Event()

    async def waiting(gold, predicted):
        running.append(gold)
        counts.append(len(running))
        if len(running) == 3:
            together.set()
        await asyncio.wait_for(together.wait(), 10)
        await asyncio.sleep(0)
        running.pop()
        return "unrelated"

    gold = [
        persona(*(f"Likes thing {at} of {one}" for at in range(facts)), person=f"p{one}")
        for one in range(people)
    ]
    run = [persona("Rows", person=one["person"]) for one in gold]
    assert score(gold, [run], matcher=waiting, concurrency=3).failed == 0
    assert max(counts) == 3


@pytest.mark.parametrize("said", [None, True, 0.9, "", "not same", ["same"], LookupError("lost")])
def test_what_is_raised_or_is_no_relation_is_a_failure_with_its_reason(said):
    def match(gold, predicted):
        if isinstance(said, Exception):
            raise said
        return said

    result = score(persona("Keeps bees"), [persona("Has a hive")], matcher=match)
    run = result.runs[0]
    assert (outcomes(run.claims), run.f1, run.bounds["f1"]) == (["failed"], None, (0, 1))
    assert result.failed == 1
    for words in ("match", "lost" if isinstance(said, Exception) else repr(said), "'Has a hive'"):
        assert words in result.first_failure


def test_a_failed_pair_fails_only_a_prediction_that_it_could_change():
    result = score(GOLD, [RUN], matcher=failing_on("Keeps bees"))
    run = result.runs[0]
    assert (outcomes(run.claims), run.bounds["f1"]) == (["correct", "failed"], (0.5, 1))
    assert result.failed == 2


def test_a_failed_pair_beside_a_sure_match_leaves_f1_standing_and_is_counted():
    matcher = failing_on(("Keeps bees", "Enjoys chess"))
    uncovered = score(GOLD, [persona("Enjoys chess")], matcher=matcher)
    assert (uncovered.runs[0].f1, uncovered.runs[0].coverage, uncovered.failed) == (2 / 3, None, 1)
    covered = score(GOLD, [persona("Enjoys chess", "Has bees")], matcher=matcher)
    assert (covered.runs[0].f1, covered.runs[0].coverage, covered.failed) == (1, 1, 1)


def test_a_match_that_another_prediction_shares_is_not_sure():
    """Had the failed pair been a match, both predictions would be correct."""
    matcher = failing_on(("Keeps bees", "Enjoys chess"))
    run = score(GOLD, [persona("Enjoys chess", "Plays chess")], matcher=matcher).runs[0]
    assert (outcomes(run.claims), run.bounds["f1"]) == (["failed", "correct"], (0.5, 1))


def test_an_extra_that_may_be_a_repeat_is_marked():
    matcher = failing_on(("Owns a yacht", "Sails"))
    run = score(GOLD, [persona("Owns a yacht", "Sails")], matcher=matcher).runs[0]
    assert [one.undecided for one in run.claims] == [False, True]


@pytest.mark.parametrize(
    "said",
    [
        ZeroDivisionError(),
        None,
        [],
        ["same"],
        [[(0, "same")]],
        [[Link(1, "same")]],
        [[Link(-1, "same")]],
        [[Link("0", "same")]],
        [[Link(0, "equal")]],
        [[Link(0, "same", float("nan"))]],
        [[Link(0, "same", ended="both")]],
        [[Link(0, "same", failure="oops")]],
        [[Link(0, "same"), Link(0, "conflict")]],
    ],
    ids=repr,
)
def test_what_a_class_raises_or_returns_wrongly_is_a_failure(said):
    class Faulty:
        def match(self, gold, predicted):
            if isinstance(said, Exception):
                raise said
            return said

    result = score(persona("Keeps bees"), [persona("Has a hive")], matcher=Faulty())
    assert (outcomes(result.runs[0].claims), result.runs[0].f1) == (["failed"], None)
    assert "Faulty.match" in result.first_failure


def test_a_class_may_reorder_what_it_is_given():
    class Emptying(LastWord):
        def match(self, gold, predicted):
            links = super().match(gold, predicted)
            gold.clear()
            return links

    assert figures(score(GOLD, [RUN], matcher=Emptying).runs[0]) == (0.5, 0.5, 0.5)


def test_a_mock_is_taken_for_a_function():
    assert score(GOLD, [RUN], matcher=Mock(return_value="same")).runs[0].f1 == 1


def test_a_class_is_asked_only_to_match():
    class Covering(LastWord):
        cover = trace = confirm = None

    assert score(GOLD, [RUN], matcher=Covering).runs[0].coverage == 0.5


def test_the_signature_names_it_and_no_answer_is_shared():
    class Tuned(LastWord):
        def describe(self):
            return {"weights": [1, 2]}

    kinds = same_last_word, lambda *_: "same", lambda *_: "unrelated", Tuned()
    results = [score(GOLD, [RUN], matcher=one) for one in kinds]
    assert [one.runs[0].f1 for one in results] == [0.5, 1, 0, 0.5]
    assert len({one.signature["id"] for one in results}) == 4
    assert results[0].signature["model"].endswith("test_custom:same_last_word")
    assert results[3].signature["settings"] == {"weights": [1, 2]}


def test_a_matcher_is_found_by_its_name(write):
    file = write("all_alike.py", "def match(gold, predicted):\n    return 'same'\n")
    result = score(GOLD, [RUN], matcher=f"{file}:match")
    assert (result.runs[0].f1, result.signature["model"]) == (1, "all_alike:match")


class NeedsArguments(LastWord):
    def __init__(self, threshold):
        pass


@pytest.mark.parametrize(
    ("given", "error", "problem"),
    [
        ("embedded", InputError, "module:name"),
        (3, InputError, "not a matcher"),
        (lambda claim: "same", InputError, "gold, predicted"),
        (NeedsArguments, SetupError, "did not start"),
    ],
)
def test_a_matcher_that_cannot_work_is_refused(given, error, problem):
    with pytest.raises(error, match=problem):
        score(GOLD, [RUN], matcher=given)


HISTORY = chat(("user", "I love chess."), ("user", "I own a yacht."))
CITING = persona("Enjoys chess", {"value": "Owns a yacht", "evidence": ["m2"]})


@pytest.mark.models
@pytest.mark.parametrize("given", [same_last_word, LastWord()])
def test_the_embedded_engine_reads_the_history(given, networks_loaded_once):
    result = score(GOLD, [CITING], history=HISTORY, matcher=given)
    assert outcomes(result.runs[0].claims) == ["correct", "supported"]
    assert result.runs[0].claims[1].citation == "valid"
    assert result.signature["tracing"]["model"] == "embedded"


@pytest.mark.slow
def test_an_llm_reads_the_history_and_matches_nothing():
    with ScriptedServer(answer) as server:
        llm = {"model": "openai/judge", "base_url": server.url}
        result = score(GOLD, [CITING], history=HISTORY, matcher=same_last_word, **llm)
    assert outcomes(result.runs[0].claims) == ["correct", "supported"]
    assert {question(body) for body in server.requests} == {"trace"}
    assert result.signature["tracing"]["model"] == "openai/judge"
    assert result.usage.requests == len(server.requests)


def test_its_result_is_shown_saved_compared_and_audited(tmp_path, capsys):
    out = tmp_path / "decisions.jsonl"
    result = score(GOLD, [RUN, GOLD], matcher=same_last_word, out=out)
    show(result)
    assert "same_last_word" in capsys.readouterr().out
    assert "same_last_word" in write_report(out, tmp_path / "r.html").read_text("utf-8")
    assert compare(out).comparisons[0].criteria["f1"].difference == 0.5
    assert audit(out, out).criteria["outcome"].agreement == 1
    with pytest.raises(InputError, match="signature"):
        compare([result, score(GOLD, [RUN], matcher=LastWord)])
