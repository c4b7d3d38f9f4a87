"""What an audit says beyond kappa: leanings, strata, weights, disagreements and the gate."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from personajudge import InputError, audit
from personajudge.core.records import Quote, Verdict
from personajudge.report import show
from personajudge.rubrics import load_rubric


def rows(labels, **columns):
    return [{"id": f"i{n}", "label": label, **columns} for n, label in enumerate(labels)]


def table(cells):
    """Both sides' rows, from counts keyed by (human, judge)."""
    pairs = [pair for pair, count in cells.items() for _ in range(count)]
    return [rows(side) for side in zip(*pairs, strict=True)]


def only(human, judge, **options):
    (criterion,) = audit(human, judge, **options).criteria.values()
    return criterion


LENIENT = {("pass", "pass"): 57, ("pass", "fail"): 3, ("fail", "pass"): 16, ("fail", "fail"): 24}


class TestLeanings:
    def test_a_lenient_judge_is_sensitive_and_not_specific(self):
        result = only(*table(LENIENT))
        figures = result.sensitivity, result.specificity, result.leniency
        assert figures == pytest.approx((0.95, 0.6, 0.13))
        assert result.prevalence == pytest.approx({"fail": 0.4, "pass": 0.6})
        assert "too lenient" in result.conclusion
        assert "too harsh" in only(*table(LENIENT), scale="pass,fail").conclusion

    def test_the_better_of_two_unknown_words_is_not_guessed(self):
        result = only(rows(["safe", "unsafe"]), rows(["safe", "unsafe"]))
        assert (result.sensitivity, result.leniency) == (None, None)
        assert "--scale" in result.leniency_reason

    def test_length_bias_is_what_the_human_label_does_not_explain(self):
        random = np.random.default_rng(0)
        long = np.arange(400) % 2
        human = random.random(400) < 0.25 + 0.5 * long
        fair = human ^ (random.random(400) < 0.15)
        swayed = fair | (long & (random.random(400) < 0.6)).astype(bool)
        items = [
            {"id": f"i{n}", "reply": "word " * (3 + 40 * is_long)} for n, is_long in enumerate(long)
        ]
        unbiased, biased = (
            only(rows(human.tolist()), rows(judge.tolist()), items=items)
            for judge in (fair, swayed)
        )
        assert unbiased.length_bias_interval[0] < 0 < unbiased.length_bias_interval[1]
        assert "favours" not in unbiased.conclusion
        assert "favours the longer" in biased.conclusion

    def test_other_items_than_those_judged_are_refused(self):
        with pytest.raises(InputError, match="none of the items"):
            audit(*table(LENIENT), items=[{"id": "x", "reply": "Hi"}])


class TestStrata:
    def test_a_stratum_equals_the_audit_of_its_items_alone(self):
        human, judge = table(LENIENT)
        items = [
            {"id": f"i{n}", "reply": "Hi", "topic": ["a", "b", None][n % 3]} for n in range(100)
        ]
        strata = only(human, judge, by="topic", items=items).strata["topic"]
        assert {name: one.n for name, one in strata.items()} == {"(none)": 33, "a": 34, "b": 33}
        alone = only(human[1::3], judge[1::3], items=items).model_dump()
        assert strata["b"].model_dump().items() <= alone.items()

    def test_a_stratum_with_one_label_has_agreement_but_no_kappa(self):
        human, judge = table(LENIENT)
        human = [{**row, "person": "ana" if n < 12 else "bo"} for n, row in enumerate(human)]
        ana = only(human, judge).strata["person"]["ana"]
        assert (ana.n, ana.agreement, ana.kappa) == (12, 1, None)
        assert ana.kappa_reason == "undefined: one label only"

    def test_an_unknown_column_is_refused(self):
        with pytest.raises(InputError, match="give --by one of"):
            audit(*table(LENIENT), by="topic")


class TestWeights:
    def test_a_sample_stratified_by_verdict_gives_the_figures_of_the_whole(self):
        kept = {pair: count * (1 if pair[1] == "pass" else 4) for pair, count in LENIENT.items()}
        human, judge = table(kept)
        weighted = [
            {**row, "inclusion_probability": 0.2 if verdict["label"] == "pass" else "80%"}
            for row, verdict in zip(human, judge, strict=True)
        ]
        whole, result = only(*table(LENIENT)), only(weighted, judge)
        for name in ("kappa", "agreement", "gwet_ac1", "sensitivity", "leniency", "prevalence"):
            assert getattr(result, name) == pytest.approx(getattr(whole, name))
        assert only(human, judge).sensitivity < whole.sensitivity - 0.1
        assert (result.n, result.weighted, whole.weighted) == (181, True, False)
        assert "inclusion_probability" in result.notes[-1]

    @pytest.mark.parametrize(
        "row", ["i1,a,no,0", "i1,a,no,4", "i1,a,no,x", "i1,a,no,", "i0,b,yes,1"]
    )
    def test_a_bad_probability_names_its_row(self, write, row):
        human = write("human.csv", f"id,rater,label,inclusion_probability\ni0,a,yes,0.5\n{row}\n")
        with pytest.raises(InputError) as raised:
            audit(human, rows(["yes", "no"]))
        assert (raised.value.row, raised.value.field) == (3, "inclusion_probability")


class TestDisagreements:
    def test_distance_comes_first_and_then_unanimity(self):
        human = [*rows([1] * 4, rater="a"), *rows([1] * 4, rater="b"), *rows([2, 1, 2], rater="c")]
        result = only(human, rows([2, 2, 5, 1]))
        assert [one.id for one in result.disagreements] == ["i2", "i1", "i0"]
        assert result.disagreements[0].votes == {"1": 2, "2": 1}
        assert len(only(human, rows([2, 2, 5, 1]), worst=1).disagreements) == 1

    def test_they_show_the_reply_and_the_judges_reason_and_quotes(self, capsys):
        quote = Quote(message="m4", speaker="user", text="I left Leeds", start=0, end=12)
        verdict = Verdict(
            id="i0", criterion="c", status="scored", label="no", reason="She moved.", quotes=[quote]
        )
        result = audit(rows(["yes"]), [verdict], items=[{"id": "i0", "reply": "In Leeds!"}])
        show(result)
        assert "She moved." not in capsys.readouterr().out
        show(result, details=True)
        shown = "  Reply: In Leeds!\n  Reason: She moved.\n  Quote m4: I left Leeds\n"
        assert shown in capsys.readouterr().out


class TestGate:
    def test_it_goes_by_the_lower_end_and_not_the_value(self):
        plain = audit(*table(LENIENT))
        low = plain.criteria["label"].kappa_interval[0]
        assert plain.passed is None
        assert audit(*table(LENIENT), min_kappa=low).passed is True
        assert audit(*table(LENIENT), min_kappa=low + 0.01).passed is False

    def test_an_undefined_kappa_misses_it(self):
        assert audit(*table({("pass", "pass"): 12}), min_kappa=-1).passed is False

    def test_failing_on_the_hard_items_misses_it(self):
        human, judge = table(LENIENT)
        shirking = [
            row if row["label"] == label["label"] else {"id": row["id"], "status": "failed"}
            for label, row in zip(human, judge, strict=True)
        ]
        result = only(human, shirking, min_kappa=0.5)
        assert (result.kappa, result.gate.passed) == (1, False)

    @pytest.mark.slow
    @pytest.mark.parametrize("status", [None, "failed", "not_applicable", "scored"])
    @pytest.mark.parametrize(("judged", "passed"), [(50, False), (800, False), (980, True)])
    def test_absent_verdicts_miss_it_unless_the_worst_case_passes(self, status, judged, passed):
        human = rows(["pass", "fail"] * 500)
        rest = [{"id": row["id"], "label": "", "status": status} for row in human[judged:]]
        result = audit(human, human[:judged] + (rest if status else []), min_kappa=0.7)
        assert result.passed is passed
        assert result.criteria["label"].worst_case["kappa"] == pytest.approx(judged / 500 - 1)

    @settings(max_examples=15)
    @given(
        st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=3, max_size=12),
        st.lists(st.integers(1, 4), min_size=1, max_size=3),
    )
    @pytest.mark.slow
    def test_the_worst_case_is_the_lowest_of_all_the_verdicts_that_could_come(self, pairs, absent):
        people, judge = zip((1, 1), (4, 4), *pairs, strict=True)
        result = only(rows([*people, *absent]), rows(judge), scale="1,2,3,4")
        for name, weights in (("kappa", None), ("quadratic_kappa", "quadratic")):
            lowest = min(
                cohen_kappa_score(
                    [*people, *absent], [*judge, *rest], labels=[1, 2, 3, 4], weights=weights
                )
                for rest in product([1, 2, 3, 4], repeat=len(absent))
            )
            assert result.worst_case[name] == pytest.approx(lowest)

    def test_a_labelled_criterion_without_verdicts_misses_it_unless_it_was_not_asked(self):
        labels = ["no", "yes"] * 20
        human = rows(labels, criterion="answer") + rows(labels, criterion="grounded")

        def passed(rubric=None, **options):
            signature = rubric and {
                "task": "grade",
                "rubric": rubric.replace(",", "-"),
                "rubric_hash": load_rubric(rubric).hash,
            }
            judge = rows(labels, criterion="grounded", signature=signature)
            return audit(human, judge, min_kappa=0.5, **options).passed

        assert (passed(), passed("answer,grounded")) == (False, False)
        assert (passed("grounded"), passed(criteria="grounded")) == (True, True)

    def test_near_misses_pass_only_by_a_weighted_kappa(self):
        sides = table({(1, 1): 20, (1, 2): 20, (4, 5): 20, (5, 5): 20})
        assert not audit(*sides, min_kappa=0.7).passed
        assert audit(*sides, min_kappa=0.7, weighting="quadratic").passed

    @pytest.mark.parametrize(
        "option",
        [
            {"min_kappa": 60},
            {"min_kappa": np.nan},
            {"margin": 0},
            {"epsilon": 1},
            {"weighting": "x"},
        ],
    )
    def test_a_senseless_setting_is_refused(self, option):
        with pytest.raises(InputError, match="cannot be"):
            audit(*table(LENIENT), **option)


def test_the_labels_asked_for_give_about_the_margin():
    needed = only(*table(LENIENT)).labels_needed
    assert needed.items == 100 + needed.more_items
    larger = only(*table({pair: round(n * needed.items / 100) for pair, n in LENIENT.items()}))
    assert np.ptp(larger.kappa_interval) / 2 == pytest.approx(0.05, rel=0.1)
    assert only(*table(LENIENT), margin=0.3).labels_needed.more_items == 0


class TestProvenance:
    @pytest.mark.parametrize("as_written", [dict, json.dumps])
    def test_the_judges_signature_is_carried(self, as_written, caplog):
        result = audit(rows([0, 1]), rows([0, 1], signature=as_written({"id": "abc"})))
        assert (result.signature, result.notes, caplog.text) == ({"id": "abc"}, (), "")

    @pytest.mark.parametrize("other", [{"id": "xyz"}, None])
    def test_mixed_signatures_give_a_warning_and_no_signature(self, other, caplog):
        judge = [*rows([0], signature={"id": "abc"}), {"id": "i1", "label": 1, "signature": other}]
        result = audit(rows([0, 1]), judge)
        assert (result.signature, len(result.signatures)) == (None, 2)
        assert "mix 2 signatures" in caplog.text
        assert "'abc'" in result.notes[0]

    def test_a_models_labels_are_not_called_peoples(self, capsys):
        judge = [*rows(["correct", "omission", "correct", "correct"])]
        for rater, says_people in (("model", False), ("ann", True)):
            show(audit(rows(["yes", "no", "no"], rater=rater), judge), details=True)
            printed = capsys.readouterr().out.lower()
            assert ("people" in printed or "human" in printed) is says_people


label = st.sampled_from([0, 1, 2, None])


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(label, label, label, label, st.integers(1, 3)), min_size=1, max_size=8))
def test_any_small_table_gives_a_figure_or_a_reason(table):
    human = [
        {"id": n, "rater": rater, "label": row[rater], "inclusion_probability": 1 / row[4]}
        for n, row in enumerate(table)
        for rater in range(3)
    ]
    judge = [{"id": n, "label": row[3], "part": row[4]} for n, row in enumerate(table)]
    items = [{"id": n, "reply": "x" * n} for n in range(len(table))]
    result = audit(human, judge, scale="0,1,2", by="part", items=items, min_kappa=0)
    show(result, details=True)

    def check(part):
        for name, value in part.items():
            if isinstance(value, dict):
                check(value)
            elif f"{name}_interval" in part and part[f"{name}_interval"] is None:
                assert part[f"{name}_reason"], name

    check(json.loads(json.dumps(result.model_dump(), allow_nan=False)))
