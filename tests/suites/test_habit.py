"""The expected values are worked by hand: no real HABIT-Bench data is checked here."""

import json
import shutil
from math import log2
from pathlib import Path

import pytest
from scripted_server import ScriptedServer, content

from personajudge import InputError
from personajudge.report import show
from personajudge.suites import habit

EXAMPLE = Path(__file__).parents[2] / "examples" / "suites" / "habit"
KEYS, PROBES = "private/probe_key.jsonl", "public/probes.jsonl"
LIFELINES = "public/lifelines.jsonl"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def domain(write, tmp_path):
    """One user with sessions s0 to s9, listed backwards, and a probe for each key. A is right."""

    def build(*keys, name="food", **probe):
        sessions = [
            {
                "user_id": "u",
                "session_id": f"s{at}",
                "session_index": at,
                "source_seed": "planted",
                "messages": [
                    {"role": "user", "content": f"day {at}"},
                    {"role": "tool", "content": "ok"},
                ],
            }
            for at in reversed(range(10))
        ]
        choices = [{"choice_id": one, "text": one.lower() * 3} for one in "ABC"]
        asked = {"user_id": "u", "query": "Which?", "choices": choices, **probe}
        write(f"data/{name}/{LIFELINES}", sessions)
        write(f"data/{name}/{PROBES}", [{"probe_id": f"p{at}", **asked} for at in range(len(keys))])
        write(
            f"data/{name}/{KEYS}",
            [{"probe_id": f"p{at}", "gold_choice_id": "A", **key} for at, key in enumerate(keys)],
        )
        return tmp_path / "data" / name

    return build


def predicted(*answers):
    """Each answer is a choice and then the ids it cites, such as "A s1 s2"."""
    return [
        {"probe_id": f"p{at}", "choice_id": one[0], "evidence_session_ids": one.split()[1:]}
        for at, one in enumerate(answers)
    ]


def picked(figures, expected):
    return {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_evidence_is_scored_on_the_first_five_distinct_ids_valid_or_not(domain):
    data = domain(
        {"gold_evidence_session_ids": ["s1", "s2"]},
        {"gold_evidence_session_ids": [f"s{at}" for at in range(8)]},
        {"gold_evidence_session_ids": ["s1"]},
    )
    result = habit.score(data, predicted("A x x s1 s3 s4 s5 s2", "B s0 s1 s2 s3 s4 s5", "A s1"))
    second_of_two = (1 / log2(3)) / (1 + 1 / log2(3))
    assert picked(
        result.overall,
        {
            "evidence_hit_rate_at_5": 1,
            "evidence_recall_at_5_macro": (1 / 2 + 5 / 8 + 1) / 3,
            "evidence_recall_at_5_micro": 7 / 11,
            "evidence_precision_at_5": 7 / 15,
            "evidence_coverage_efficiency_at_5": 2.5 / 3,
            "evidence_mrr_at_5": 2.5 / 3,
            "evidence_ndcg_at_5": (second_of_two + 2) / 3,
            "joint_answer_evidence_hit_rate_at_5": 2 / 3,
            "joint_answer_full_evidence_rate_at_5": 1 / 3,
            "invalid_attribution_rate": 1 / 14,
        },
    )
    assert "unknown" in result.warnings[0]


def test_decisive_evidence_wins_and_intrusion_counts_only_probes_with_decoys(domain):
    plain = {"gold_evidence_session_ids": ["s1", "s2"], "decision_evidence_session_ids": ["s1"]}
    decoyed = {**plain, "nonbinding_evidence_session_ids": ["s2"]}
    result = habit.score(domain(plain, decoyed, decoyed), predicted("A s2", "A s1 s2", "A s1"))
    expected = {
        "evidence_hit_rate_at_5": 2 / 3,
        "nonbinding_intrusion_rate_at_5": 0.1,
        "clean_grounded_answer_rate_at_5": 0.5,
    }
    assert picked(result.overall, expected)


def test_the_methods_name_picks_the_mode(domain):
    data, late = domain({"gold_evidence_session_ids": ["s6"]}), predicted("A s0 s1 s2 s3 s4 s6")
    ranked, full, none = (
        habit.score(data, late, method=name).overall for name in ("x", "full_memory", "no_memory")
    )
    assert (ranked["evidence_hit_rate_at_5"], full["context_evidence_recall_macro"]) == (0, 1)
    assert not any("at_5" in name for name in (*full, *none))


def test_accuracy_has_wilsons_interval_and_units_weigh_equally(domain):
    keys = [{"decision_unit_ids": ["often"]}] * 8 + [{"decision_unit_ids": ["seldom"]}] * 2
    expected = {
        "accuracy": 0.8,
        "accuracy_ci95_low": 0.490162,
        "accuracy_ci95_high": 0.943318,
        "decision_unit_macro_accuracy": 0.5,
    }
    assert picked(habit.score(domain(*keys), predicted(*"AAAAAAAABB")).overall, expected)


def test_the_example_joins_both_layouts_and_names_the_distractor_chosen(tmp_path, capsys):
    result = habit.score(EXAMPLE, EXAMPLE / "predictions.jsonl", out=tmp_path)
    assert (result.overall["accuracy"], result.macro_accuracy.mean) == (0.666667, 0.75)
    by_type = {g["group"]: g["accuracy"] for g in result.groups if g["group_field"] == "probe_type"}
    assert by_type == {"boundary": 0, "direct_use": 1, "dual_asof_reversal": 1}
    assert result.false_personalization_cost.mean == 1
    counts = {kind: (one.offered, one.chosen) for kind, one in result.distractors.items()}
    assert counts == {"over_general": (1, 1), "stale": (1, 0), "unadopted": (3, 0)}
    assert rows(tmp_path / "scored_predictions.jsonl")[1]["distractor_kind"] == "over_general"
    show(result)
    assert "food/boundary" in capsys.readouterr().out


def test_predictions_can_come_from_a_spreadsheet(domain, write):
    text = "Probe ID;Choice ID;Evidence Session IDs\np0; B ;['s1', 2.0]\np1;C;"
    scored = habit.score(domain({}, {}), write("predictions.csv", text)).scored
    read = [(one["choice_id"], one["evidence_session_ids"]) for one in scored]
    assert read == [("B", ["s1", "2"]), ("C", [])]


def test_a_spreadsheets_numeric_id_is_the_probes(domain, write):
    data = domain({"probe_id": "1"}, probe_id="1")
    assert habit.score(data, write("predictions.csv", "Probe ID;Choice ID\n1.0;A")).n == 1


def test_ids_that_two_domains_share_are_told_apart_by_domain(domain):
    domain({})
    data = domain({}, name="travel").parent
    with pytest.raises(InputError, match="several folders"):
        habit.score(data, predicted("A"))
    both = [{**predicted("A")[0], "domain": "food"}, {**predicted("B")[0], "domain": "travel"}]
    result = habit.score(data, both)
    assert (result.people, result.macro_accuracy.mean) == (2, 0.5)


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (predicted("A"), "have no row"),
        (predicted("A", "A", "A"), "row 3.*no probe 'p2'"),
        (predicted("A", "A") + predicted("B"), "row 3.*already"),
        (predicted("A", "a"), "row 2, field 'choice_id'"),
        ([{"probe_id": "p0", "evidence_session_ids": "s1"}], "evidence_session_ids"),
    ],
)
def test_a_gap_or_a_bad_choice_is_an_error_and_not_a_wrong_answer(domain, given, problem):
    with pytest.raises(InputError, match=problem):
        habit.score(domain({}, {}), given)


@pytest.mark.parametrize(
    "key",
    [
        {"gold_choice_id": "D"},
        {"decision_evidence_session_ids": []},
        {"gold_evidence_session_ids": ["s9"]},
        {"distractor_kinds": {"A": "stale"}},
        {"required_component_groups": [["s1"]]},
    ],
)
def test_a_key_that_cannot_be_right_is_refused(domain, key):
    data = domain(key, visible_history_scope={"max_session_index": 5})
    with pytest.raises(InputError, match=f"probe_key.jsonl, row 1, field '{next(iter(key))}'"):
        habit.score(data, predicted("A"))


class Diary:
    def __init__(self):
        self.seen_when_asked = []

    def reset(self, person):
        self.sessions = []

    def ingest(self, session):
        assert "planted" not in session.model_dump_json()
        self.sessions.append(session.id)

    def search(self, query, k):
        return [{"text": name, "sources": [name]} for name in reversed(self.sessions)]

    def answer(self, query):
        self.seen_when_asked.append(list(self.sessions))
        return "A" if self.sessions else "no idea"


def test_a_system_sees_sessions_in_order_up_to_the_cutoff_and_a_failure_is_no_score(
    domain, tmp_path
):
    cut = {"visible_history_scope": {"through_session_index": 2}}
    early = {"visible_history_scope": {"max_session_index": -1}}
    data, diary = domain({**cut, "gold_evidence_session_ids": ["s1"]}, {}, early), Diary()
    result = habit.run(data, diary, tmp_path / "out")
    assert diary.seen_when_asked == [[], ["s0", "s1", "s2"], [f"s{at}" for at in range(10)]]
    expected = {"accuracy": 1, "total": 2, "failed": 1, "evidence_mrr_at_5": 0.5}
    assert picked(result.overall, expected)
    assert result.overall["accuracy_bounds"] == (2 / 3, 1)
    again = habit.score(data, tmp_path / "out" / "predictions.jsonl")
    assert (again.overall, again.signature) == (result.overall, result.signature)


@pytest.mark.parametrize(
    ("system", "key", "value"),
    [
        ("oracle-evidence", "evidence_recall_at_5_macro", 1),
        ("full-history", "context_full_evidence_rate", 1),
        ("no-memory", "retrieval_mode", "none"),
    ],
)
def test_baselines_cite_sessions_and_get_their_official_mode(tmp_path, system, key, value):
    assert habit.run(EXAMPLE, system, tmp_path).overall[key] == value


GRAPH = {"habit_id": "h1", "default_action": "bbb", "exception_action": "aaa"}


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ({"gold_action_text": "aaa"}, "habit: aaa"),
        ({"gold_action": "aaa", "hidden_habit_graph": GRAPH}, "habit: aaa"),
        ({"probe_type": "exception", "hidden_habit_graph": GRAPH}, "habit: aaa"),
        ({"hidden_habit_graph": {"habit_id": "h1", "usual_way": "aaa"}}, "usual way: aaa"),
    ],
)
def test_the_state_oracle_is_told_the_action_that_holds(domain, tmp_path, key, told):
    data = domain({"gold_evidence_session_ids": ["s1"], **key})
    result = habit.run(data, "oracle-state", tmp_path / "out")
    assert rows(tmp_path / "out" / "memory_contexts.jsonl")[0]["memory_context"] == told
    assert (result.overall["accuracy"], result.overall["retrieval_mode"]) == (1, "none")


def test_the_evidence_oracle_gets_the_temporal_context_after_what_decides(domain, tmp_path):
    key = {"decision_evidence_session_ids": ["s5"], "temporal_context_session_ids": ["s1"]}
    habit.run(domain(key), "oracle-evidence", tmp_path / "out")
    assert rows(tmp_path / "out" / "predictions.jsonl")[0]["evidence_session_ids"] == ["s5", "s1"]


@pytest.mark.parametrize("system", ["oracle-state", "Oracle_State", "oracle-evidence"])
def test_an_oracle_is_refused_if_one_key_has_nothing_for_it(domain, tmp_path, system):
    whole = {"gold_evidence_session_ids": ["s1"], "gold_action_text": "aaa"}
    data = domain(whole, {"gold_action_text": " ", "hidden_habit_graph": {"habit_id": "h1"}})
    with pytest.raises(InputError, match="nothing to return for 'p1'"):
        habit.run(data, system, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_fixed_answerer_chooses_from_memory_contexts(tmp_path):
    def script(body):
        return content({"choice": "C" if "Wen likes" in json.dumps(body) else "B"})

    with ScriptedServer(script) as server:
        options = {"answerer": "openai/reader", "answerer_base_url": server.url}
        result = habit.answer(EXAMPLE, EXAMPLE / "memory_contexts.jsonl", tmp_path, **options)
    assert [one["choice_id"] for one in rows(tmp_path / "predictions.jsonl")] == ["B", "B", "C"]
    assert picked(result.overall, {"correct": 2, "evidence_hit_rate_at_5": 2 / 3})


def test_a_runs_contexts_can_be_answered_again_and_may_hold_no_choice(tmp_path):
    first = habit.run(EXAMPLE, "bm25", tmp_path / "run")
    contexts = rows(tmp_path / "run" / "memory_contexts.jsonl")
    assert habit.answer(EXAMPLE, contexts, tmp_path / "again").overall == first.overall
    contexts[1]["choice_id"] = "A"
    with pytest.raises(InputError, match=r"row 2.*may not hold a choice"):
        habit.answer(EXAMPLE, contexts, tmp_path / "refused")
    assert not (tmp_path / "refused").exists()


def test_a_missing_key_file_is_named(tmp_path):
    shutil.copytree(EXAMPLE / "food" / "public", tmp_path / "food" / "public")
    with pytest.raises(InputError, match=r"probe_key\.jsonl"):
        habit.score(tmp_path / "food", EXAMPLE / "predictions.jsonl")
