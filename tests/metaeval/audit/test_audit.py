import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from personajudge import InputError, audit
from personajudge.core.records import Verdict

ANSWER_SCALE = ("hallucination", "omission", "correct")


def rows(labels, **columns):
    return [{"id": f"i{n}", "label": label, **columns} for n, label in enumerate(labels)]


def verdicts(labels, scale, criterion="answer"):
    return [
        Verdict(id=f"i{n}", criterion=criterion, status="scored", label=label, scale=scale)
        for n, label in enumerate(labels)
    ]


def only(human, judge, **options):
    (criterion,) = audit(human, judge, **options).criteria.values()
    return criterion


def refusal(human, judge, **options):
    with pytest.raises(InputError) as raised:
        audit(human, judge, **options)
    assert raised.value.fix
    return raised.value


class TestFigures:
    @pytest.mark.slow
    @given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=2, max_size=30))
    def test_they_equal_scikit_learns(self, pairs):
        human, judge = zip(*pairs, strict=True)
        assume(len({*human, *judge}) > 1)
        scale = [1, 2, 3, 4, 5]
        result = only(rows(human), rows(judge)[::-1], scale=scale)
        expected = [
            cohen_kappa_score(human, judge, labels=scale, weights=weights)
            for weights in (None, "linear", "quadratic")
        ]
        assert [result.kappa, result.linear_kappa, result.quadratic_kappa] == pytest.approx(
            expected, abs=1e-12
        )

    def test_total_agreement_on_one_label_has_no_kappa(self):
        result = only(rows(["pass"] * 12), rows(["pass"] * 12))
        assert (result.n, result.agreement) == (12, 1)
        assert (result.kappa, result.kappa_interval, result.quadratic_kappa) == (None, None, None)
        assert result.kappa_reason == result.quadratic_kappa_reason == "undefined: one label only"

    def test_people_are_the_rows_of_the_confusion_matrix(self):
        result = only(rows(["no", "no", "no", "yes"]), rows(["yes", "yes", "no", "yes"]))
        assert (result.scale, result.confusion) == (("no", "yes"), ((1, 2), (0, 1)))

    def test_nq301_gpt4_against_the_human_majority(self, shared_data):
        folder = shared_data / "nq301"
        result = only(folder / "human_labels.csv", folder / "gpt4_labels.csv", cluster="question")
        assert (result.n, round(result.kappa, 3), result.missing_verdicts) == (1487, 0.695, 3)
        assert result.clusters == 301


class TestScale:
    @pytest.mark.parametrize("scale", [None, "1,2,3,4,5", [5, 4, 3, 2, 1]])
    def test_unused_levels_keep_their_neighbours_apart(self, scale):
        result = only(rows([1, 2, 5, 5, 1, 2]), rows([2, 1, 5, 2, 1, 5]), scale=scale)
        assert round(result.quadratic_kappa, 3) == 0.423

    def test_numbers_are_not_sorted_as_text(self):
        labels = rows(["10", "9.50", "-1"])
        assert only(labels, labels).scale == ("-1", "9.5", "10")

    def test_words_need_an_order_for_weighted_kappa(self):
        human = ["low", "medium", "high", "high", "low"]
        judge = ["low", "high", "high", "medium", "medium"]
        order = ("low", "medium", "high")
        unordered = only(rows(human), rows(judge))
        assert (unordered.linear_kappa, unordered.quadratic_kappa) == (None, None)
        assert "--scale" in unordered.quadratic_kappa_reason
        expected = pytest.approx(cohen_kappa_score(human, judge, labels=order, weights="quadratic"))
        assert only(rows(human), verdicts(judge, order)).quadratic_kappa == expected
        overruled = only(rows(human), verdicts(judge, ("high", "low", "medium")), scale=order)
        assert overruled.quadratic_kappa == expected

    def test_two_words_need_no_order(self):
        result = only(rows(["good", "bad", "bad"]), rows(["good", "good", "bad"]))
        assert result.quadratic_kappa == result.kappa == pytest.approx(0.4)

    def test_a_label_off_the_scale_names_file_and_row(self, write):
        human = write("human.csv", "id,label\ni0,low\ni1,Hihg\n")
        error = refusal(human, rows(["low", "high"]), scale="low,high")
        assert (error.file, error.row, error.field) == (str(human), 3, "label")
        assert "'Hihg'" in error.problem

    @pytest.mark.parametrize("scale", ["", "yes", "no,,yes", "no,yes,YES"])
    def test_a_malformed_scale_is_refused(self, scale):
        assert "the scale needs" in refusal(rows(["yes"]), rows(["yes"]), scale=scale).problem

    def test_verdicts_of_two_rubrics_are_refused(self):
        judge = [*verdicts(["a"], ("a", "b")), *verdicts(["a", "a"], ("a", "b", "c"))[1:]]
        assert "two scales" in refusal(rows("aa"), judge).problem

    def test_a_huge_range_is_refused(self):
        assert "levels" in refusal(rows([1, 10**9]), rows([1, 2])).problem


class TestSpelling:
    def test_case_spaces_and_number_forms_do_not_matter(self):
        human = rows([" Very  Good", "\u200bBAD", "2.0"])
        assert only(human, rows(["very good", "bad ", 2])).agreement == 1

    @pytest.mark.parametrize("judge", [[True, False, False], [1, 0, 0], ["TRUE", "0", "no"]])
    def test_binary_spellings_are_one_scale(self, judge):
        result = only(rows(["Yes", "No", "Yes"]), rows(judge))
        assert (result.scale, result.confusion) == (("no", "yes"), ((1, 0), (1, 1)))

    def test_one_of_three_grades_is_not_yes(self):
        error = refusal(rows(["yes", "no"]), verdicts(["1", "0"], ("0", "1", "2")))
        assert "no label in common" in error.problem
        assert "--map" in error.fix

    def test_total_disagreement_on_a_known_scale_is_a_result(self):
        assert only(rows(["yes", "yes"]), rows(["no", "no"])).agreement == 0

    @pytest.mark.parametrize("human", [["Yes", "No", "Yes"], [True, False, True]])
    def test_the_answer_rubric_collapses_against_yes_and_no(self, human):
        judge = verdicts(["correct", "hallucination", "omission"], ANSWER_SCALE)
        result = only(rows(human), judge)
        assert (result.scale, result.confusion) == (("no", "yes"), ((1, 0), (1, 1)))
        assert "correct counts as yes" in result.notes[0]

    def test_a_map_overrules_the_collapse(self):
        judge = verdicts(["correct", "hallucination", "omission"], ANSWER_SCALE)
        lenient = {"Correct": "Yes", "omission": "yes", "hallucination": "no"}
        assert only(rows(["Yes", "No", "Yes"]), judge, label_map=lenient).agreement == 1

    def test_a_map_leaves_the_peoples_use_of_the_same_label_alone(self):
        assert only(rows([0, 1]), rows([1, 0]), label_map={"0": "1", "1": "0"}).agreement == 1

    def test_a_map_renames_labels_that_only_people_use(self):
        result = audit(
            rows(["backed", "no"]), rows(["yes", "no"]), label_map={"backed": "yes", "typo": "no"}
        )
        assert result.criteria["label"].agreement == 1
        assert "'typo'" in result.notes[-1]


class TestItems:
    def test_the_majority_decides_and_ties_are_left_out(self):
        human = [
            *rows(["yes", "yes", "no"], rater="a"),
            *rows(["no", "no", "no"], rater="b"),
            *rows(["no"], rater="c"),
        ]
        result = only(human, rows(["no", "yes", "no"]))
        assert (result.n, result.agreement, result.ties, result.most_raters) == (2, 1, 1, 3)
        assert result.left_out == {"ties": ("i1",)}

    def test_raters_vote_after_their_spellings_are_unified(self):
        human = [*rows(["Yes"], rater="a"), *rows([1], rater="b"), *rows(["no"], rater="c")]
        assert only(human, rows(["yes"])).agreement == 1

    def test_judges_that_disagree_in_one_file_are_refused(self):
        both = [*rows(["yes"], rater="a"), *rows(["no"], rater="b")]
        assert "two different verdicts" in refusal(rows(["yes"]), both).problem

    def test_every_item_left_out_is_counted_once(self):
        judge = [
            {"id": "i0", "label": "yes"},
            {"id": "i1", "status": "failed"},
            {"id": "i2", "status": "not_applicable"},
            {"id": "i3", "label": ""},
            {"id": "i5", "label": "yes"},
            {"id": "other", "label": "no"},
        ]
        result = only(rows(["yes"] * 5 + [""]), judge)
        assert result.left_out == {
            "failed": ("i1",),
            "not_applicable": ("i2",),
            "blank": ("i3",),
            "missing_from_judge": ("i4",),
            "missing_from_human": ("i5", "other"),
        }
        assert (result.n, result.missing_verdicts, result.missing_from_human) == (1, 3, 2)

    def test_only_failed_verdicts_give_no_figures(self):
        judge = [Verdict(id="i0", criterion="answer", status="failed", scale=ANSWER_SCALE)]
        result = only(rows(["Yes"]), judge)
        assert (result.n, result.failed, result.agreement, result.kappa) == (0, 1, None, None)
        assert "undefined" in result.kappa_reason

    def test_no_id_in_common_shows_both_sides(self):
        error = refusal(rows(["yes"]), [{"id": "q7", "label": "yes"}])
        assert "'i0'" in error.problem
        assert "'q7'" in error.problem


class TestCriteria:
    def test_an_unnamed_side_takes_the_others_only_criterion(self):
        named, unnamed = rows(["yes"], criterion="grounded"), rows(["yes"])
        assert list(audit(unnamed, named).criteria) == ["grounded"]
        assert list(audit(named, unnamed).criteria) == ["grounded"]
        assert list(audit(unnamed, unnamed).criteria) == ["label"]

    def test_an_unnamed_side_is_not_guessed_among_several(self):
        judge = [*rows(["yes"], criterion="grounded"), *rows(["no"], criterion="current")]
        assert "'current', 'grounded'" in refusal(rows(["yes"]), judge).problem

    def test_each_has_its_own_scale_and_unshared_ones_are_named(self):
        human = [*rows([0, 2], criterion="match"), *rows(["yes", "no"], criterion="grounded")]
        result = audit(human, [*human, *rows(["yes"], criterion="current")])
        scales = {name: criterion.scale for name, criterion in result.criteria.items()}
        assert scales == {"match": ("0", "1", "2"), "grounded": ("no", "yes")}
        assert "'current'" in result.notes[0]


class TestClusters:
    human = rows(["yes", "no"] * 20)
    judge = tuple(
        {**row, "label": "yes" if n < 20 else row["label"], "person": f"p{n // 10}", "day": n // 5}
        for n, row in enumerate(human)
    )

    @pytest.mark.parametrize(
        ("asked", "column", "clusters"), [(None, "person", 4), ("day", "day", 8), ("id", "id", 40)]
    )
    def test_the_column_may_come_from_either_side(self, asked, column, clusters):
        for sides in ((self.human, self.judge), (self.judge, self.human)):
            result = only(*sides, cluster=asked)
            assert (result.cluster, result.clusters) == (column, clusters)

    def test_people_who_differ_widen_the_interval(self):
        by_person = only(self.human, self.judge)
        by_item = only(self.human, self.judge, cluster="id")
        assert by_person.kappa_interval[0] < by_item.kappa_interval[0] - 0.2
        assert "only 4 clusters" in by_person.kappa_reason

    def test_one_person_has_no_interval_and_is_told_the_way_out(self):
        result = only(rows(["yes", "no"], person="ana"), rows(["yes", "no"]))
        assert (result.kappa, result.kappa_interval) == (1, None)
        assert "--cluster id" in result.notes[0]

    def test_the_person_column_may_be_asked_for_by_its_own_name(self):
        human = [{**row, "user_id": n % 3} for n, row in enumerate(self.human)]
        assert only(human, self.human, cluster="user_id").clusters == 3

    def test_an_unknown_column_lists_the_known_ones(self):
        assert "'day'" in refusal(self.human, self.judge, cluster="week").fix

    def test_a_blank_cluster_names_its_row(self, write):
        human = write("human.csv", "id,label,topic\ni0,yes,pets\ni1,no,\n")
        error = refusal(human, rows(["yes", "no"]), cluster="topic")
        assert (error.row, error.field) == (3, "topic")

    def test_two_people_sharing_an_id_are_not_merged(self):
        human = [
            *rows(["yes"], person="ana", rater="a"),
            *rows(["no"], person="ben", rater="b"),
            *rows(["no"], rater="c"),
        ]
        assert "two clusters" in refusal(human, rows(["yes"])).problem
