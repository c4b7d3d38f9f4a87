import asyncio
import json
import random

import pytest
from grade.scripted_judge import chat, criterion, question_of, rubric, section
from pairwise.scripted_pairs import by_merit, judge, labels, preferring, side
from scripted_server import content, error
from typer.main import get_command

from personajudge import InputError, pairwise, pairwise_async, write_report
from personajudge.cli import app
from personajudge.core.readers import read_verdicts

A = side("good", "bad", "good too", "same", "good, at length")
B = side("bad one", "good", "good", "<think>Hm.</think> same", "bad")


def test_each_pair_is_asked_in_both_orders_and_an_identical_one_not_at_all(llm, server, tmp_path):
    result = llm(A, B, out=tmp_path / "verdicts.jsonl")
    asked = [(section(one, "first_reply"), section(one, "second_reply")) for one in server.requests]
    assert len(asked) == 8
    assert {pair[::-1] for pair in asked} == set(asked)
    assert labels(result) == ["A", "B", "tie", "tie", "A"]
    assert [one.score for one in result.verdicts] == [1, 0, 0.5, 0.5, 1]
    assert read_verdicts(tmp_path / "verdicts.jsonl") == list(result.verdicts)
    found = result.preferences["better"]
    assert (found.wins, found.ties, found.losses, found.identical) == (2, 2, 1, 1)
    assert (found.win_rate, found.flip_rate, found.first_position) == (0.6, 0, 0.5)
    assert found.longer_wins == pytest.approx(2 / 3)


def test_exchanging_the_files_mirrors_the_result_from_the_cache(llm):
    there, back = llm(A, B), llm(B, A, offline=True)
    assert back.overall.mean == pytest.approx(1 - there.overall.mean)
    assert (back.usage.requests, back.failed) == (0, 0)


def test_a_judge_that_always_takes_the_first_decides_nothing(llm, server):
    server.script = preferring(lambda _first, _second: "first")
    result = llm(A, B)
    found = result.preferences["better"]
    assert (found.ties, found.flips, found.flip_rate, found.first_position) == (5, 4, 1, 1)
    assert found.longer_wins is None
    assert [vote.label for vote in result.verdicts[0].votes] == ["A", "B"]


def test_a_win_in_one_order_and_a_tie_in_the_other_is_a_flip():
    result = pairwise(
        A[:1], B[:1], judge=lambda item, _: "first" if item.first == "good" else "tie"
    )
    assert (labels(result), result.preferences["better"].flips) == (["tie"], 1)


def test_a_judge_that_goes_by_length_is_shown_up():
    result = pairwise(
        A, B, judge=lambda x, _: "first" if len(x.first) > len(x.second) else "second"
    )
    found = result.preferences["better"]
    assert (found.longer_wins, found.flip_rate) == (1, 0)
    assert 0 < found.longer_wins_interval[0] < 1


def test_a_pair_with_a_failed_order_is_no_score_and_only_that_order_is_asked_again(llm, server):
    fair = preferring()
    server.script = lambda body: (
        error(400) if section(body, "first_reply") == "bad one" else fair(body)
    )
    result = llm(A[:2], B[:2])
    found = result.preferences["better"]
    assert [(one.status, one.score) for one in result.verdicts] == [("failed", None), ("scored", 0)]
    assert (found.failed, found.win_rate, found.bounds) == (1, 0, (0, 0.5))
    assert result.missed_gate(0.25)
    server.script = fair
    again = llm(A[:2], B[:2])
    assert (labels(again), again.usage.requests) == (["A", "B"], 1)


def test_a_dry_run_counts_two_calls_a_pair_and_a_budget_stops_the_run(llm, server):
    assert (llm(A, B, dry_run=True).forecast.calls, server.requests) == (8, [])
    stopped = llm(A, B, max_cost=1e-9, input_price=1, output_price=1)
    assert (stopped.failures, server.requests) == ({"over_budget": 4}, [])


def test_the_embedded_engine_is_refused_with_the_ways_out():
    with pytest.raises(InputError, match=r"--model.*`grade`.*`compare`"):
        pairwise(A, B)


def test_a_function_cannot_tell_which_reply_is_a():
    seen = []

    def prying(item, _criterion):
        seen.append((item.item, item.reply))
        return "tie"

    asyncio.run(pairwise_async(A[:1], B[:1], judge=prying))
    assert seen[0] == seen[1]


@pytest.mark.models
@pytest.mark.parametrize("logged", ["good: sorbet, as you cannot have dairy", "bad: some gelato"])
def test_both_orders_get_one_history_which_ends_before_either_reply(llm, server, logged):
    history = chat("No dairy for me.", "AI: Noted.", "Dessert?", f"AI: {logged}", "Thanks, later.")
    one = {"id": "q", "prompt": "Dessert?", "character": "You are Mia, a cook."}
    a, b = "good: sorbet, as you cannot have dairy", "bad: some gelato"
    llm([one | {"reply": a}], [one | {"reply": b}], history=history)
    [shown] = {question_of(body).partition("<first_reply>")[0] for body in server.requests}
    assert "No dairy for me." in shown
    assert "You are Mia" in shown
    assert not any(words in shown for words in (a, b, "later"))


@pytest.mark.models
def test_a_long_history_is_searched_for_both_replies(llm, server):
    filler = [f"The weather on day {at} was mild and grey." for at in range(60)]
    history = chat(
        "My greyhound is called Biscuit.", *filler, "My sister plays the cello.", *filler
    )
    a, b = side("Walk your greyhound!"), side("Hear your sister play the cello!")
    llm(a, b, history=history, history_tokens=300)
    for body in server.requests:
        assert "Biscuit" in section(body, "history")
        assert "My sister plays" in section(body, "history")
    assert llm(b, a, history=history, history_tokens=300).usage.requests == 0


def test_a_rubric_gives_a_preference_on_each_criterion_that_applies(llm, server):
    rules = rubric(
        criterion("apt", question="Does it suit {{mood}}?"),
        criterion("safe", weight=0, penalty=0.5),
        criterion("exact", applies_when={"has": ["reference"]}, weight=0),
    )
    result = llm(side("good", "good", mood="glum"), side("bad", "good!"), rules)
    assert labels(result) == ["A", "A", "not_applicable", "tie", "tie", "not_applicable"]
    assert result.overall.mean == 0.75
    assert section(server.requests[0], "column_mood") == "[2] glum"
    assert '"no": It is not.' in server.requests[0]["messages"][0]["content"]


def test_a_situation_that_neither_reply_is_in_is_not_applicable(llm, server):
    server.script = lambda _: content({"kind": {"reason": "No food.", "label": "not_applicable"}})
    result = llm(A[:1], B[:1], rubric(criterion(applies_when={"situation": "It names food."})))
    assert (labels(result), result.preferences["kind"].win_rate) == (["not_applicable"], None)


def test_the_gate_counts_the_replies_that_a_lacks_as_losses():
    result = pairwise(A[:1], B[:2], judge=judge)
    assert (result.overall.mean, result.missed_gate(0.5)) == (1, None)
    assert "no reply" in result.missed_gate(0.6)


def test_figures_come_by_person_and_tag_and_intervals_follow_the_cluster():
    rows = [
        {"id": at, "person": f"p{at // 10}", "topic": at % 2}
        | dict(zip("ab", ("good", "bad") if at < 20 else ("not so", "good"), strict=True))
        for at in range(40)
    ]
    by_person, by_pair = (pairwise(rows, judge=judge, cluster=one) for one in (None, "id"))
    assert by_person.by_person["p0"].criteria["better"].labels == {"B": 0, "tie": 0, "A": 10}
    assert by_person.by_tag["topic"]["1"].overall.mean == 0.5
    for name in ("win_rate_interval", "longer_wins_interval"):
        wide, narrow = (getattr(one.preferences["better"], name) for one in (by_person, by_pair))
        assert wide[0] < narrow[0] < narrow[1] < wide[1]


def simulated(chance, people):
    """Each person has a lean of their own, about a win rate of 0.6."""
    for person in range(people):
        lean = chance.betavariate(2.5, 1.5)
        for at in range(chance.randint(2, 8)):
            pair = ("good", "bad") if chance.random() < lean else ("bad", "good")
            a, b = ("so", "so-so") if chance.random() < 0.2 else pair
            yield {"id": f"{person}-{at}", "person": f"p{person}", "a": a, "b": b}


@pytest.mark.slow
def test_the_interval_covers_the_true_win_rate():
    chance = random.Random(0)
    results = (pairwise([*simulated(chance, 12)], judge=judge) for _ in range(100))
    intervals = [one.preferences["better"].win_rate_interval for one in results]
    assert sum(low <= 0.6 <= high for low, high in intervals) >= 92
    assert max(high - low for low, high in intervals) < 0.6


def test_the_command_prints_gates_and_reports(server, write, tmp_path, capsys):
    server.script = preferring(by_merit)
    files = write("a.jsonl", A), write("b.jsonl", B)
    model = "--model", "openai/judge", "--base-url", server.url

    def run(*more):
        arguments = map(str, ["pairwise", *files, *model, *more])
        return get_command(app).main([*arguments], standalone_mode=False) or 0

    page, verdicts = tmp_path / "page.html", tmp_path / "verdicts.jsonl"
    assert run("--min-win-rate", 0.7, "--html", page, "--out", verdicts) == 1
    assert "0.600" in capsys.readouterr().out
    assert "good, at length" in page.read_text(encoding="utf-8")
    assert run("--min-win-rate", 0.6, "--json") == 0
    saved = write("saved.json", json.loads(capsys.readouterr().out))
    for at, given in enumerate([[saved], [verdicts], [saved, verdicts]]):
        text = write_report(given, tmp_path / f"{at}.md").read_text(encoding="utf-8")
        assert text.count("A against B, on 5 pairs") == 1
        assert "0.667" in text
