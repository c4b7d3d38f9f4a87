"""A judge's slip or a provider's fault is never a score."""

import json

import pytest
from grade.scripted_judge import (
    by_reply,
    criterion,
    item,
    items,
    judging,
    outcomes,
    rubric,
    said,
    section,
)
from scripted_server import ScriptedServer, content, dropped, error, in_turn

from personajudge import SetupError

YES, NO = (json.dumps({"kind": said(label)}) for label in ("yes", "no"))


def test_a_truncated_reply_gets_one_higher_cap_and_is_never_cached(llm, server):
    server.script = in_turn(
        content('{"kind": {"reason": "Mina said she mov', finish_reason="length")
    )
    [verdict] = llm([item()], rubric()).verdicts

    first, second = server.requests
    assert (verdict.failure, second["max_tokens"]) == ("truncated", 4 * first["max_tokens"])
    assert "Mina said she mov" in verdict.reason
    server.script = judging()
    assert outcomes(llm([item()], rubric())) == ["yes"]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"<think>{YES} no, wrong city</think>{NO}", "no"),
        (f"<think>{YES} no, wrong city", "invalid_reply"),
        ("Looks right to me.", "invalid_reply"),
        ("No, her eyes are green", "invalid_reply"),
        ('{"kind": {"reason": "The reply invents a sister."}}', "invalid_reply"),
        *(
            (json.dumps({"kind": said(label)}), "invalid_reply")
            for label in ("not yes", "yes/no", "eyes", "Answer: yes", "y", "not_applicable")
        ),
        *((json.dumps({"kind": said(label)}), "yes") for label in (" YES ", "\u200byes")),
    ],
)
def test_only_a_whole_final_label_is_a_verdict_and_re_asks_are_bounded(llm, server, text, outcome):
    server.script = in_turn(content(text))
    result = llm([item()], rubric())

    failed = outcome == "invalid_reply"
    assert outcomes(result) == [outcome]
    assert len(server.requests) == (3 if failed else 1)
    assert (result.criteria["kind"].n, result.criteria["kind"].failed) == (1 - failed, failed)


@pytest.mark.parametrize("ids", ["a", "", "aaz", "aabc", "abcz"])
def test_each_criterion_must_come_back_exactly_once(llm, server, ids):
    grades = ", ".join(f'"{id}": {json.dumps(said("yes"))}' for id in ids)
    server.script = in_turn(content(f"{{{grades}}}"))
    result = llm([item()], rubric(*map(criterion, "abc")))
    assert (outcomes(result), result.overall.mean) == (["invalid_reply"] * 3, None)


def test_a_rejected_temperature_is_dropped_once_and_stays_out_of_the_signature(llm, server):
    refusal = error(400, "Unsupported parameter: 'temperature' is not supported with this model.")
    server.script = lambda body: refusal if "temperature" in body else judging()(body)
    result = llm(items("a", "b", "c"), concurrency=1)

    assert outcomes(result) == ["correct"] * 3
    assert sum("temperature" in body for body in server.requests) <= 2
    assert result.signature["parameters"] == {}


def test_a_failure_widens_the_bounds_and_leaves_the_mean_alone(llm, server):
    server.script = by_reply(c=content({"answer": said("omission")}), d=dropped())
    result = llm(items("a", "b", "c", "d"))

    summary = result.criteria["answer"]
    assert (summary.mean, summary.n, summary.failed) == (pytest.approx(2 / 3), 3, 1)
    assert (summary.bounds, summary.coverage) == ((0.5, 0.75), 0.75)
    assert result.failures == {"connection": 1}


def test_when_all_fail_the_mean_is_null_with_a_reason(llm, server):
    server.script = in_turn(content(None, refusal="I cannot help."))
    dumped = llm([item()]).model_dump(mode="json")

    json.dumps(dumped, allow_nan=False)
    summary = dumped["criteria"]["answer"]
    assert (summary["mean"], summary["interval"], summary["bounds"]) == (None, None, [0, 1])
    assert "every judgment failed" in summary["reason"]


def test_a_rate_limit_drops_no_item(llm, server):
    busy = error(429, headers={"Retry-After": "0"})
    server.script = in_turn(busy, busy, content({"answer": said("correct")}))
    result = llm(items(*"abcde"))
    assert (outcomes(result), result.usage.requests) == (["correct"] * 5, 7)


@pytest.mark.parametrize(
    "fault",
    [
        error(401, "Incorrect API key", code="invalid_api_key"),
        error(404, "The model does not exist", code="model_not_found"),
        error(429, "You exceeded your current quota", code="insufficient_quota"),
    ],
)
def test_a_fault_of_the_account_stops_the_run_and_keeps_the_old_file(llm, server, write, fault):
    out = write("out/verdicts.jsonl", "old")
    server.script = by_reply(**dict.fromkeys("bcdefgh", fault))
    with pytest.raises(SetupError):
        llm(items(*"abcdefgh"), out=out, force=True, concurrency=1)

    assert len(server.requests) <= 3
    assert [one.read_text() for one in out.parent.iterdir()] == ["old"]
    server.script = judging()
    assert llm(items(*"abcdefgh")).usage.cached == 1


def test_the_cache_tells_apart_model_endpoint_and_rubric_but_not_key_or_concurrency(llm, server):
    first = llm([item()], rubric())
    server.script = judging(kind="no")
    same = llm([item()], rubric(), concurrency=2, api_key="sk-another-key")
    assert (outcomes(same), same.signature) == (["yes"], first.signature)

    with ScriptedServer(judging(kind="no")) as elsewhere:
        changed = [
            llm([item()], rubric(), model="openai/other"),
            llm([item()], rubric(), base_url=elsewhere.url),
            llm([item()], rubric(criterion(question="Is it nice?"))),
            llm([item()], rubric(criterion(levels={"no": "It is not.", "fully": "It is."}))),
        ]
    assert [outcomes(one) for one in changed] == [["no"]] * 4
    assert len({one.signature["id"] for one in (first, *changed)}) == 5


def test_no_key_reaches_any_output(command, server, write, tmp_path, monkeypatch, caplog):
    key, password = "sk-hunter2-0123456789", "swordfish99"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    url = server.url.replace("://", f"://me:{password}@")
    path = write("items.jsonl", items("a", "b"))
    flags = ("--rubric", "answer", "--model", "openai/judge", "--base-url", url)
    printed = []
    for status, more in ((500, ["--json"]), (500, []), (401, [])):
        server.script = by_reply(b=error(status, f"bad {key} {password}"))
        printed += command(path, *flags, "--out", tmp_path / "v.jsonl", *more)[1:]

    assert "bad ***" in (tmp_path / "v.jsonl").read_text()
    assert {section(body, "reply") for body in server.requests} == {"a", "b"}
    written = [one.read_bytes().decode("latin-1") for one in tmp_path.rglob("*") if one.is_file()]
    for text in (*printed, *written, caplog.text):
        assert key not in text
        assert password not in text
