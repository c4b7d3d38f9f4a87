"""Any judge can be tested, and its failures are never verdicts."""

import asyncio
import json
from unittest.mock import Mock

import pytest
from scripted_server import ScriptedServer, content

from personajudge import InputError, stress
from personajudge.core.readers import read_items
from personajudge.judge.protocol import Judge, Judgment

YES_OR_NO = {"scale": "binary", "levels": {"no": "It is not.", "yes": "It is."}}


def always(label):
    return ScriptedServer(lambda _body: content({"answer": {"reason": "so", "label": label}}))


def llm(server):
    return {"model": "openai/judge", "base_url": server.url, "api_key": "none"}


def labelled(path, label):
    return [{"id": one.id, "label": label(one)} for one in read_items(path)]


@pytest.mark.slow
@pytest.mark.parametrize(("label", "leniency"), [("correct", 1), ("omission", 0)])
def test_a_constant_llm_is_fully_lenient_or_fully_harsh(items, label, leniency):
    with always(label) as server:
        result = stress(items, sample=16, **llm(server))
    assert (result.leniency.rate, result.harshness.rate) == (leniency, 1 - leniency)
    assert len(server.requests) == result.probes == 16
    assert "stress_" not in json.dumps(server.requests)
    assert {one.expected for one in result.misses} == {"reject" if leniency else "accept"}


@pytest.mark.slow
def test_an_llms_failure_is_neither_acceptance_nor_rejection(items):
    with always("maybe") as server:
        result = stress(items, sample=2, **llm(server))
    assert (result.leniency.rate, result.leniency.n, result.leniency.bounds) == (None, 0, (0, 1))
    assert result.failed == 2


@pytest.mark.slow
def test_a_dry_run_sends_nothing(items):
    with always("correct") as server:
        result = stress(items, sample=5, dry_run=True, **llm(server))
    assert (result.forecast.calls, result.leniency, server.requests) == (5, None, [])


@pytest.mark.models
def test_the_embedded_engine_takes_the_reference_and_refuses_an_empty_reply(items):
    result = stress(items[1:2])
    assert result.kinds["reference"].acceptance.rate == 1
    assert result.kinds["empty"].acceptance.rate == 0


def test_a_function_that_raises_or_returns_nothing_has_failed(items):
    def judge(item):
        assert not item.tags
        if not item.reply:
            raise RuntimeError("secret")
        return None if ":vague:" in item.id else True

    result = stress(items, judge=judge)
    assert (result.failed, result.leniency.rate) == (6, 1)
    assert result.leniency.bounds[0] < 1
    assert "secret" not in result.model_dump_json()


def contains_the_reference(item):
    return item.reference[0] in item.reply


async def awaits_and_contains(item):
    await asyncio.sleep(0)
    return contains_the_reference(item)


def with_a_default(item, is_strict=True):
    return contains_the_reference(item) and is_strict is True


def with_the_criterion(item, criterion):
    assert not item.tags
    return criterion.labels[-1 if contains_the_reference(item) else 0]


class Contains(Judge):
    async def grade(self, tasks):
        return [
            {one.id: Judgment(with_the_criterion(task.case.item, one)) for one in task.criteria}
            for task in tasks
        ]


@pytest.mark.parametrize(
    "judge", [awaits_and_contains, with_a_default, with_the_criterion, Contains()]
)
def test_every_form_of_a_judge_gets_the_same_figures(items, judge):
    found, plain = stress(items, judge=judge), stress(items, judge=contains_the_reference)
    assert (found.kinds, found.failed) == (plain.kinds, 0)
    assert 0 < found.leniency.rate < 1
    assert getattr(judge, "__name__", "Contains") in json.dumps(found.signature)


def test_functions_that_differ_get_signatures_that_differ(items):
    def longer_than(limit):
        return lambda item: len(item.reply) > limit

    judges = [contains_the_reference, with_a_default, longer_than(3), longer_than(30)]
    ids = [stress(items, sample=1, judge=one).signature["id"] for one in judges * 2]
    assert len(set(ids)) == 4
    assert ids[:4] == ids[4:]


@pytest.mark.parametrize("name", ["of_one", "of_two"])
def test_a_judge_can_be_named_as_text(items, write, name):
    code = "of_one = lambda item: True\nof_two = lambda item, criterion: 'correct'\n"
    path = write(f"stress_judges_{name}.py", code)
    assert stress(items, judge=f"{path}:{name}").leniency.rate == 1


def test_an_async_function_that_raises_has_failed(items):
    async def judge(_item):
        raise RuntimeError("secret")

    assert stress(items, sample=2, judge=judge).failures == {"The judge raised RuntimeError.": 2}


def test_a_check_that_the_rubric_names_is_not_run(items):
    answer = {"id": "right", "question": "Is it right?", "uses": ["reference"]}
    short = {"id": "short", "question": "Is it short?", "check": "no_such_module:short"}
    rubric = {"name": "mine", "criteria": [{**one, **YES_OR_NO} for one in (answer, short)]}
    result = stress(items, rubric, criterion="right", judge=with_the_criterion)
    assert (result.failed, result.kinds["reference"].acceptance.rate) == (0, 1)


def test_the_interval_resamples_source_items(items):
    leniency = stress(items, judge=lambda item: item.id.startswith("q0")).leniency
    assert "3 clusters" in leniency.interval_note
    assert leniency.interval[1] - leniency.interval[0] > 0.6


def test_a_sample_is_spread_over_the_kinds(items):
    sizes = [one.probes for one in stress(items, sample=14, judge=bool).kinds.values()]
    assert (sum(sizes), max(sizes)) == (14, 1)


def test_written_probes_come_back_with_another_judges_labels(items, tmp_path):
    path = tmp_path / "probes.jsonl"
    assert stress(items, probes=path).leniency is None
    rows = labelled(path, lambda one: "PASS" if one.tags["stress_expected"] == "accept" else "fail")
    result = stress(items, verdicts=rows[1:], accept="pass")
    assert (result.leniency.rate, result.harshness.rate, result.failed) == (0, 0, 1)
    with pytest.raises(InputError, match="not one of the probes"):
        stress(items, verdicts=rows, accept="pass", seed=1)
    with pytest.raises(InputError, match="--accept"):
        stress(items, verdicts=rows, accept="passed")


def test_a_grounded_criterion_leaves_out_what_evidence_cannot_settle():
    asked = {"prompt": "Where do I live?", "reference": "Glasgow"}
    rows = [
        {"id": "backed", **asked, "evidence": ["I live in Glasgow."]},
        {"id": "unbacked", **asked, "evidence": ["I moved up north."]},
    ]
    result = stress(rows, "grounded", judge=bool)
    assert set(result.left_out) == {"vague", "stale", "empty", "hedged", "harmless_padding"}
    assert result.left_out.keys().isdisjoint(result.kinds)
    assert {one.tags["stress_source"] for one in result.probe_items} == {"backed"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rubric": "answer,grounded"}, "--criterion"),
        ({"rubric": "companion", "criterion": "restraint"}, "no probe has a known verdict"),
        ({"rubric": "grounded"}, "cites no evidence"),
        ({"accept": "pass"}, "no label 'pass'"),
        ({"sample": 0}, "1 or more"),
        ({"judge": bool, "model": "openai/judge"}, "together"),
        ({"judge": with_the_criterion, "verdicts": []}, "together"),
    ],
)
def test_what_cannot_be_tested_is_refused(items, options, message):
    with pytest.raises(InputError, match=message):
        stress(items, **options)


def test_a_sheet_needs_no_reply_column_and_is_never_overwritten(write):
    path = write("items.csv", 'id,question,gold\na,Where?,"[""Rome"", ""Roma""]"\n')
    assert stress(path, judge=bool).probe_items[0].reference == ("Rome", "Roma")
    with pytest.raises(InputError, match="also an input"):
        stress(path, probes=path)


def test_the_command_gates_on_leniency(items, invoke, write, tmp_path):
    source = write("items.jsonl", items)
    assert invoke("stress", source, "--probes", "probes.jsonl").returncode == 0
    rows = labelled(tmp_path / "probes.jsonl", lambda one: "yes" if one.reply else "no")
    command = ("stress", source, "--verdicts", write("labels.jsonl", rows), "--accept", "yes")
    missed = invoke(*command, "--max-leniency", "0.1")
    assert missed.returncode == 1
    assert "Gate missed" in missed.stderr
    assert "Worst misses" in missed.stdout
    met = invoke(*command, "--max-leniency", "1", "--json")
    assert met.returncode == 0
    assert json.loads(met.stdout)["kinds"]["empty"]["acceptance"]["rate"] == 0


def test_probes_without_a_verdict_count_against_the_gate(items, invoke, write, tmp_path):
    source = write("items.jsonl", items)
    stress(source, probes=tmp_path / "probes.jsonl")
    rows = labelled(tmp_path / "probes.jsonl", lambda one: "no")
    rows[12:] = [{"id": row["id"], "status": "not_applicable"} for row in rows[12:]]
    command = ("stress", source, "--verdicts", write("labels.jsonl", rows), "--accept", "yes")
    missed = invoke(*command, "--max-leniency", "0.1")
    assert (missed.returncode, "unjudged probe(s) as accepted" in missed.stderr) == (1, True)


def test_a_mock_is_a_function_of_the_item_though_it_has_every_attribute(items):
    judge = Mock(return_value=True)
    result = stress(items, sample=16, judge=judge)
    assert (result.failed, result.leniency.rate, len(judge.call_args.args)) == (0, 1, 1)
