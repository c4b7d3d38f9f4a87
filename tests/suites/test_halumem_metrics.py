import json

import pytest
from typer.testing import CliRunner

from personajudge import InputError
from personajudge.cli import app
from personajudge.suites import halumem

PLACE = {"uuid": "u", "ssession_id": 0}


def gold(text, kind="Persona Memory", **more):
    fields = {"memory_type": kind, "memory_source": "system", "importance": 1, "is_update": "False"}
    return {**PLACE, "memory_content": text, **fields, **more}


def point(text, score, **more):
    return gold(text, memory_integrity_score=score, **more)


def false_point(text, score, **more):
    return point(text, score, memory_source="interference", **more)


def update(text, label, **more):
    return gold(
        text, is_update="True", memories_from_system=["m"], memory_update_type=label, **more
    )


def memory(text, score, flag="true", **more):
    judged = {"memory_accuracy_score": score, "is_included_in_golden_memories": flag}
    return {**PLACE, "memory_content": text, **judged, **more}


def answer(label, *facts, **more):
    evidence = [{"memory_content": fact} for fact in facts]
    return {
        **PLACE,
        "question": "?",
        "answer": "a",
        "evidence": evidence,
        "result_type": label,
        **more,
    }


def scored(points=(), memories=(), updates=(), answers=()):
    return {
        "memory_integrity_records": list(points),
        "memory_accuracy_records": list(memories),
        "memory_update_records": list(updates),
        "question_answering_records": list(answers),
    }


def measured(**lists):
    return halumem.metrics(scored(**lists))


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {at: v for key, inner in tree.items() for at, v in leaves(inner, (*path, key)).items()}


def test_every_official_total_is_reproduced_from_the_records(shared_data):
    document = json.loads((shared_data / "halumem" / "formula_check.json").read_text("utf-8"))
    official = document.pop("overall_score")
    ingest = {
        "add_dialogue_duration_time": official["time_consuming"]["add_dialogue_duration_time"]
    }
    result = halumem.metrics({**document, "overall_score": {"time_consuming": ingest}})
    assert leaves(result.overall_score) == pytest.approx(leaves(official), abs=1e-12)


def test_recall_gives_no_half_credit_and_weighted_recall_does():
    points = [point("a", 2, importance=0.5), point("b", 1), point("c", 0), point("d", None)]
    result = measured(points=points)
    official = result.overall_score["memory_integrity"]
    assert (official["recall(all)"], official["recall(valid)"]) == (1 / 4, 1 / 3)
    assert (official["weighted_recall(all)"], official["weighted_recall(valid)"]) == (1 / 3.5, 0.4)
    recall = result.figures["recall"]
    assert (recall.mean, recall.failed, recall.bounds) == (1 / 3, 1, (0.25, 0.5))


def test_invented_slots_lower_our_f1_and_not_the_official_one():
    memories = [memory("a", 2), *(memory(text, 0, "false") for text in "xyz")]
    result = measured(points=[point("a", 2)], memories=memories)
    assert result.overall_score["memory_extraction_f1"] == 1
    assert result.figures["f1"].mean == pytest.approx(0.4)


def test_the_bounds_of_f1_take_failures_at_their_worst_and_best():
    f1 = measured(points=[point("a", 2), point("b", None)], memories=[memory("a", 2)]).figures["f1"]
    assert (f1.mean, f1.failed) == (1, 1)
    assert f1.bounds == pytest.approx((2 / 3, 1))


def test_storing_a_false_memory_raises_only_the_official_accuracy_by_type():
    result = measured(points=[point("a", 0), false_point("lie", 2)], memories=[memory("lie", 0)])
    assert result.overall_score["memory_type_accuracy"]["Persona Memory"]["memory_acc"] == 0.5
    ours = result.by_memory_type["Persona Memory"]
    assert ours["memory_accuracy"].mean == ours["false_memory_resistance"].mean == 0


def test_an_update_that_retrieved_nothing_stays_an_update_in_our_figures():
    points = [point("a", 0), point("b", 2, is_update="True")]
    result = measured(points=points, updates=[update("c", "Correct")])
    assert result.overall_score["memory_update"]["correct_update_memory_ratio(all)"] == 1
    assert result.overall_score["memory_integrity"]["recall(all)"] == 0.5
    assert (result.figures["update_accuracy"].mean, result.figures["recall"].mean) == (0.5, 0)


def test_extracting_nothing_resists_nothing_and_every_null_has_its_reason():
    result = measured(points=[point("a", 0), false_point("lie", 0)])
    assert result.overall_score["memory_accuracy"]["interference_accuracy(all)"] == 1
    assert result.figures["false_memory_resistance"].mean is None
    found = leaves(result.overall_score)
    nulls = [path for path, value in found.items() if value is None]
    assert ("memory_extraction_f1",) in nulls
    assert ("memory_type_accuracy", "Event Memory", "memory_acc") in nulls
    assert all(found[(*path[:-1], f"{path[-1]}_reason")] for path in nulls)
    json.dumps(result.model_dump(mode="json"), allow_nan=False)


def test_repeats_and_hearsay_raise_only_the_official_accuracy():
    hearsay = memory("lie", 2, only_assistant_said=True)
    result = measured(memories=[memory("True.", 2), memory("true", 2), hearsay])
    assert result.overall_score["memory_accuracy"]["weighted_accuracy(all)"] == 1
    assert result.figures["accuracy"].mean == 0.5


def test_a_boolean_flag_is_officially_false_and_is_warned_of():
    result = measured(memories=[memory("a", 2, True), memory("b", 0, "True")])
    assert result.overall_score["memory_accuracy"]["target_accuracy(all)"] == 0
    assert result.figures["target_precision"].mean == 0.5
    assert "spelling" in result.warnings[0]


@pytest.mark.parametrize("verdict", [None, "judge_failed", 3, -1, 1.5, True, [2]])
def test_a_verdict_that_is_not_on_the_scale_is_a_failure(verdict):
    result = measured(
        memories=[memory("a", "2"), memory("b", verdict, "false")], answers=[answer(verdict)]
    )
    official = result.overall_score["memory_accuracy"]
    assert (official["weighted_accuracy(all)"], official["weighted_accuracy(valid)"]) == (0.5, 1)
    assert official["target_accuracy(all)"] == 1
    assert result.figures["target_precision"].bounds == (0.5, 1)
    assert (result.failed, result.losses) == (2, ())
    assert bool(result.warnings) == (verdict not in (None, "judge_failed"))


def test_a_repeated_user_counts_once_in_our_figures():
    result = measured(points=[point("a", 2), point("a", 2), point("a", 0, uuid="other")])
    assert result.overall_score["memory_integrity"]["recall(all)"] == 2 / 3
    assert (result.figures["recall"].mean, result.quirks["repeated_records"]) == (0.5, 1)
    assert result.by_person["other"]["recall"].mean == 0


@pytest.mark.parametrize(
    ("facts", "in_context", "stage"),
    [
        ([], None, "abstention"),
        (["missed"], None, "extraction"),
        (["missed"], [2], "answering"),
        (["changed"], [0], "update"),
        (["kept"], [1], "retrieval"),
        (["kept"], None, "after_storage"),
        (["kept", "missed"], [0, 0], "extraction"),
        (["failed"], [0], "unknown"),
        (["told later"], [0], "unknown"),
    ],
)
def test_a_wrong_answer_is_traced_to_the_first_stage_that_lost_a_fact(facts, in_context, stage):
    points = [point("kept", 2), point("missed", 1), point("failed", None)]
    points += [point("told later", 2, ssession_id=1), point("missed", 2, uuid="other")]
    answers = [answer("Omission", *facts, evidence_in_context=in_context), answer("Correct")]
    result = measured(points=points, updates=[update("changed", "Omission")], answers=answers)
    assert result.lost_at == {stage: 1}


@pytest.mark.parametrize(
    ("document", "named"),
    [
        (scored([point("a", 2, importance="high")]), r"integrity_records\[0\].importance"),
        ({"overall_score": {}}, "memory_integrity_records"),
        (scored(), "empty"),
        ([1], "expected an object"),
        ({**scored([point("a", 2)]), "format_version": 99}, "newer"),
    ],
)
def test_a_bad_scored_file_is_refused_by_field(write, document, named):
    with pytest.raises(InputError, match=f"scored.json.*{named}"):
        halumem.metrics(write("scored.json", document))


def test_the_command_prints_the_official_layout(write):
    path = write("scored.json", scored([point("a", 2)]))
    ended = CliRunner().invoke(app, ["suite", "halumem", "metrics", str(path), "--json"])
    printed = json.loads(ended.stdout)
    assert printed["overall_score"]["memory_integrity"]["recall(all)"] == 1


def test_failed_records_in_the_file_are_a_warning_since_the_command_judged_nothing(write):
    path = write("scored.json", scored([point("a", 2), point("b", None)]))
    ended = CliRunner().invoke(app, ["suite", "halumem", "metrics", str(path)])
    assert ended.exit_code == 0
    assert "1 of the file's 2 record(s) have no verdict" in ended.stderr
