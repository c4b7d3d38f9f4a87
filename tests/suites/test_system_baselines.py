from datetime import datetime

import pytest

from personajudge import InputError, Message
from personajudge.suites.figures import rank_scores
from personajudge.suites.systems import Probe, ranking, run_system

TEXTS = [
    ("2024-01-01", "I live in Leeds."),
    ("2024-01-01", "My puppy chews every shoe."),
    ("2024-02-01", "The invoice is overdue."),
    ("2025-01-01", "I live in Porto."),
]
HISTORY = [
    Message(id=str(at), role="user", text=text, time=datetime.fromisoformat(day))
    for at, (day, text) in enumerate(TEXTS)
]


def response(system, text="q", k=2, **probe):
    return run_system(HISTORY, [Probe(id="q", text=text, **probe)], system, k=k).responses[0]


@pytest.mark.parametrize(
    ("system", "found"),
    [("no_memory", ""), ("recency", "32"), ("recency-3", "321"), ("full-history", "3210")],
)
def test_baselines_that_ignore_the_query(system, found):
    assert "".join(response(system).sources) == found


def test_bm25_returns_only_messages_that_share_a_word():
    assert response("bm25", "Which shoes?").sources == ("1",)
    assert response("bm25", "a dog").sources == ()


def test_bm25_writes_nothing_to_the_hosts_log(caplog):
    assert response("bm25", "Which shoes?").sources
    assert not [one for one in caplog.records if one.name.startswith("bm25s")]


@pytest.mark.models
def test_dense_finds_a_paraphrase():
    assert response("dense", "a dog", k=1).sources == ("1",)


@pytest.mark.models
def test_the_hybrid_puts_relevance_first_and_then_the_newer_message():
    assert response("hybrid", "a dog", k=1).sources == ("1",)
    assert response("hybrid", "Where do I live?").sources == ("3", "0")


@pytest.mark.models
@pytest.mark.parametrize("system", ["recency", "bm25", "dense", "hybrid", "full-history"])
def test_nothing_is_found_before_the_first_message(system):
    assert response(system, "Leeds", before="0").retrieved == ()


def test_an_index_takes_in_what_arrives_between_two_probes():
    probes = [Probe(id="early", text="Porto", before="3"), Probe(id="late", text="Porto")]
    assert [one.sources for one in run_system(HISTORY, probes, "bm25").responses] == [(), ("3",)]


def test_oracle_evidence_opens_sessions_and_withholds_later_messages():
    found = response("oracle-evidence", evidence=("2024-01-01", "3", "2"), before="3")
    assert found.sources == ("0", "1", "2")


def test_oracle_state_needs_a_state():
    assert response("oracle-state", "Which city?", state=("The city is Porto.",)).reply == (
        "The city is Porto."
    )
    with pytest.raises(InputError, match="no gold state"):
        response("oracle-state")


def test_an_unknown_id_uses_a_rank_and_a_repeat_does_not():
    assert rank_scores(["x", "x", "a", "b"], {"a", "b", "c", "d"}, 2) == (1.0, 0.25, 0.5)
    assert rank_scores(["x", "a"], {"a"}, 1) == (0.0, 0.0, 0.0)


def test_a_failed_search_and_a_probe_without_gold_are_no_scores():
    found = ranking([(["a"], ["a"], 1), ([], ["a"], 2), (None, ["a"], 3), (["a"], [], 4)], [1])
    assert (found.n, found.failed, found.no_gold, found.hit[1].mean) == (2, 1, 1, 0.5)
    assert ranking([], [1]).mrr.mean is None
