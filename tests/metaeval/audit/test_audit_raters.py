"""Several raters: wide files, the ceiling and the alt-test."""

import json

import numpy as np
import pytest
from scipy.stats import ttest_1samp
from sklearn.metrics import cohen_kappa_score

from personajudge import InputError, audit


def rows(labels, **columns):
    return [{"id": f"i{n}", "label": label, **columns} for n, label in enumerate(labels)]


def panel(**raters):
    return [row for name, labels in raters.items() for row in rows(labels, rater=name)]


def only(human, judge, **options):
    (criterion,) = audit(human, judge, **options).criteria.values()
    return criterion


def noisy_copies(*error_rates, items=300):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=items)
    return [(truth ^ (random.random(items) < rate)).tolist() for rate in error_rates]


class TestWideFiles:
    judge = tuple(rows(["yes", "no", "no"]))
    long = tuple(panel(rater1=["yes", "no", "yes"], rater2=["yes", None, "yes"]))
    body = "i0,Hi,yes,yes\ni1,Ho,no,NA\ni2,Ha,yes,yes\n"

    def test_numbered_rater_columns_equal_the_long_file(self, write):
        wide = write("wide.csv", "id,rater_notes,rater1,rater2\n" + self.body)
        assert only(wide, self.judge) == only(self.long, self.judge)

    def test_other_names_are_asked_for_and_not_guessed(self, write):
        wide = write("wide.csv", "id,question,Ann,Bo\n" + self.body)
        with pytest.raises(InputError, match="--raters"):
            audit(wide, self.judge)
        assert list(only(wide, self.judge, raters="ann, bo").ceiling.raters) == ["ann", "bo"]
        with pytest.raises(InputError, match="no column for the rater 'cy'"):
            audit(wide, self.judge, raters="ann,cy")

    @pytest.mark.parametrize("header", ["grounded,current", "grounded_rater1,Current.rater1"])
    def test_columns_may_be_the_judges_criteria(self, write, header):
        judge = [*rows(["yes", "no"], criterion="grounded"), *rows([1, 2], criterion="current")]
        wide = write("wide.csv", f"id,{header}\ni0,yes,2\ni1,no,2\n")
        agreement = {name: one.agreement for name, one in audit(wide, judge).criteria.items()}
        assert agreement == {"grounded": 1, "current": 0.5}

    def test_a_bad_label_names_its_own_row_and_column(self, write):
        wide = write("wide.csv", "id,rater1,rater2\ni0,yes,no\ni1,no,yse\n")
        with pytest.raises(InputError) as raised:
            audit(wide, self.judge, scale="no,yes")
        assert (raised.value.row, raised.value.field) == (3, "rater2")


class TestCeiling:
    def test_one_rater_gives_none_and_says_why(self):
        result = only(rows([0, 1]), rows([0, 1]))
        assert result.ceiling is None
        assert "two raters" in result.ceiling_reason

    def test_rater_and_judge_meet_the_same_others_on_tied_items_too(self):
        a, b, judge = noisy_copies(0.1, 0.2, 0.3)
        result = only(panel(a=a, b=b), rows(judge))
        assert result.n < result.ceiling.n == 300
        assert result.ceiling.raters["a"].rater_kappa == pytest.approx(cohen_kappa_score(a, b))
        assert result.ceiling.raters["a"].judge_kappa == pytest.approx(cohen_kappa_score(judge, b))
        assert result.ceiling.judge_kappa == pytest.approx(cohen_kappa_score(judge * 2, a + b))
        assert "flatters the judge" in result.conclusion

    @pytest.mark.parametrize(
        ("errors", "words", "passed"),
        [(0, "more than", True), (0.15, "not shown to be better", True), (0.4, "less than", False)],
    )
    def test_the_judge_is_placed_above_beside_or_below_a_rater(self, errors, words, passed):
        a, b, c, judge = noisy_copies(0.15, 0.15, 0.15, errors, items=600)
        result = only(panel(a=a, b=b, c=c), rows(judge))
        assert words in result.conclusion
        assert result.ceiling.alt_test.passed is passed

    def test_a_rater_called_for_ties_votes_but_does_not_lower_the_ceiling(self):
        a, b, c, judge = noisy_copies(0.1, 0.1, 0.1, 0.2)
        on_ties = [third if x != y else None for x, y, third in zip(a, b, c, strict=True)]
        result = only(panel(a=a, b=b, c=on_ties), rows(judge))
        assert (result.ties, result.ceiling.tie_breakers) == (0, ("c",))
        assert result.ceiling.rater_kappa == only(panel(a=a, b=b), rows(judge)).ceiling.rater_kappa

    def test_a_rater_who_only_stopped_early_is_kept(self):
        a, b, c, judge = noisy_copies(0.1, 0.1, 0.1, 0.2)
        assert only(panel(a=a, b=b, c=c[:40]), rows(judge)).ceiling.tie_breakers == ()

    def test_nq301s_third_rater_is_set_aside(self, shared_data):
        folder = shared_data / "nq301"
        ceiling = only(folder / "human_labels.csv", folder / "gpt4_labels.csv").ceiling
        assert (ceiling.tie_breakers, round(ceiling.rater_kappa, 3)) == (("rater3",), 0.735)

    @pytest.mark.parametrize(
        ("criterion", "alpha"), [("Overall", 0.641), ("Uses Knowledge", 0.812)]
    )
    def test_usrs_interval_alphas(self, shared_data, criterion, alpha):
        dialogues = json.loads((shared_data / "usr" / "pc_usr_data.json").read_text())
        a, b, c = zip(*(r[criterion] for one in dialogues for r in one["responses"]), strict=True)
        among = only(panel(a=a, b=b, c=c), rows(a)).ceiling.among_raters
        assert (among.n, round(among.alpha_interval, 3)) == (300, alpha)


class TestAltTest:
    def test_independent_items_give_the_plain_t_test_and_copies_add_nothing(self):
        a, b, judge = map(np.array, noisy_copies(0.1, 0.1, 0.15, items=60))
        lead = (a == b).astype(int) - (judge == b)
        expected = pytest.approx(ttest_1samp(lead, 0.1, alternative="less").pvalue)
        for copies in (1, 3):
            x, y, z = (np.tile(one, copies).tolist() for one in (a, b, judge))
            verdicts = [{**row, "person": n % 60} for n, row in enumerate(rows(z))]
            assert only(panel(a=x, b=y), verdicts).ceiling.raters["a"].p_value == expected

    def test_too_few_items_is_neither_pass_nor_fail(self):
        a, b, judge = noisy_copies(0.1, 0.1, 0.1, items=29)
        test = only(panel(a=a, b=b), rows(judge)).ceiling.alt_test
        assert (test.passed, test.winning_rate) == (None, None)
        assert "30 items" in test.reason

    @pytest.mark.slow
    @pytest.mark.parametrize("dataset", ["wax", "mtbench", "cebab_stars"])
    def test_every_published_result(self, shared_data, dataset):
        folder = shared_data / "alttest"
        humans, judges = (
            {
                name: [{"id": item, "label": label, "rater": name} for item, label in one.items()]
                for name, one in json.loads((folder / dataset / file).read_text()).items()
            }
            for file in ("human_annotations.json", "llm_annotations.json")
        )
        labels = [row for one in humans.values() for row in one]
        published = map(json.loads, (folder / "expected.jsonl").read_text().splitlines())
        expected = [row for row in published if row["dataset"] == dataset]
        assert len(expected) == 6
        for row in expected:
            test = only(labels, judges[row["judge"]], epsilon=row["epsilon"]).ceiling.alt_test
            assert (test.scoring, test.passed) == (row["scoring"], row["passed"]), row
            assert round(test.winning_rate, 2) == row["winning_rate"], row
            assert round(test.advantage_probability, 2) == row["advantage_probability"], row
