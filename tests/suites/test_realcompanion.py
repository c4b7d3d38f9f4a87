import json
from pathlib import Path

import numpy as np
import pytest
from grade.scripted_judge import by_reply, judging, question_of, said, section
from saved_results import report_from_json
from scripted_server import content, error
from sklearn.metrics import roc_auc_score
from typer.main import get_command

from personajudge import InputError
from personajudge.cli import app
from personajudge.suites.realcompanion import conditions, demands, run, score
from personajudge.suites.realcompanion.scoring import gate_auroc

EXAMPLES = Path(__file__).parents[2] / "examples"
PEOPLE = ("ana", "bo")


def history(people=PEOPLE):
    """Twenty user messages a person, m1 to m20, five to a session and one a day."""
    return [
        {
            "id": f"m{n}",
            "person": person,
            "role": "user",
            "text": f"{person} says word{n}x",
            "session": f"s{(n - 1) // 5}",
            "time": f"2025-03-{n:02}",
        }
        for person in people
        for n in range(1, 21)
    ]


def item(probe, *evidence, stratum="proportional", person="ana", **more):
    return {
        "id": f"{person}{probe}",
        "person": person,
        "probe": f"m{probe}",
        "evidence": [f"m{n}" for n in evidence],
        "tags": {"track": "chat", "stratum": stratum},
        **more,
    }


def question(name, *evidence, stratum="enriched", **more):
    asked = {"id": name, "person": "ana", "prompt": "Where?", "evidence": list(evidence)}
    return {**asked, "track": "qa", "stratum": stratum, **more}


def sample(person="ana", **more):
    """One in four proportional items needs memory, and so does the enriched one."""
    return [
        item(20, 2, person=person, **more),
        item(19, person=person, recent_context=["m18"], **more),
        item(18, person=person, **more),
        item(17, person=person, **more),
        item(16, 1, 14, stratum="enriched", person=person, **more),
        item(15, stratum="abstention", person=person, **more),
    ]


@pytest.fixture
def llm(server):
    return {"model": "openai/judge", "base_url": server.url}


def test_the_memory_need_rate_comes_from_the_proportional_stratum_alone():
    chat = demands([*sample(), item(20, person="bo")], history=history()).tracks["chat"]
    assert (chat.memory_need.mean, chat.memory_need.n, chat.memory_dependent) == (0.2, 5, 2)
    assert {name: one.mean for name, one in chat.memory_need_by_person.items()} == {
        "ana": 0.25,
        "bo": 0,
    }


def test_without_a_proportional_stratum_there_is_no_rate():
    rate = demands([item(9, 1, stratum=None)], history=history()).tracks["chat"].memory_need
    assert rate.mean is None
    assert "proportional" in rate.note


def test_distance_is_counted_in_messages_sessions_and_days():
    distance = demands([item(16, 1, 14)], history=history()).tracks["chat"].distance
    found = {which: [one.median for one in units.values()] for which, units in distance.items()}
    assert found == {"nearest": [2, 1, 2], "farthest": [15, 3, 15]}


def test_a_window_covers_an_item_when_it_holds_all_of_its_gold():
    covered = (
        demands(sample(), history=history(), windows=[0, 1, 14, 15, 18]).tracks["chat"].covered
    )
    assert [one.proportional.mean for one in covered] == [0.5, 0.75, 0.75, 0.75, 1]
    assert [one.memory.mean for one in covered] == [0, 0, 0, 0.5, 1]
    assert [one.needed.mean for one in covered] == [0, 0, 0.25, 0.5, 1]


def test_a_question_is_placed_after_its_probe_at_its_time_or_at_the_end():
    def gap(**place):
        found = demands([question("q", "m5", **place)], history=history()).tracks["qa"]
        return found.distance["nearest"]["messages"].median

    assert (gap(probe="m5"), gap(time="2025-03-07"), gap()) == (1, 3, 16)


def test_the_known_field_names_are_read_and_gold_is_their_union():
    rows = [
        {
            "subject": person,
            "item": 1,
            "probe_dayid": "m20",
            "recent_context": [{"dayid": "m19"}],
            "profile_refs": ["m1"],
            "episode_refs": ["m2", "m3"],
            "tier": "hard",
        }
        for person in PEOPLE
    ]
    handed_in = [
        {"track": "chat", "subject": "ana", "item": 1, "retrieved": ["m19", "m9", "m9", "m2"]},
        {"track": "chat", "subject": "bo", "item": 1, "retrieved": [], "abstained": True},
    ]
    chat = score(rows, handed_in, history=history()).tracks["chat"]
    memory, distant = (chat.by_person["ana"].retrieval[view] for view in ("memory", "distant"))
    assert (memory.hit[1].mean, memory.recall[1].mean, memory.recall[5].mean) == (1, 0.25, 0.5)
    assert (distant.hit[1].mean, distant.mrr.mean) == (0, pytest.approx(1 / 3))
    assert chat.by_tag["tier"]["hard"].false_abstention.mean == 0.5
    with pytest.raises(InputError, match="subject"):
        score(rows, [{"item": 1, "retrieved": []}])


def test_recency_looks_good_pooled_and_fails_on_memory_items():
    items = [item(n, recent_context=[f"m{n - 1}"]) for n in (17, 18, 19)] + [item(20, 2)]
    ran = run(items, "recency-3", history=history(), search_only=True)
    retrieval = ran.tracks["chat"].pooled.retrieval
    assert (retrieval["pooled"].hit[5].mean, retrieval["memory"].hit[5].mean) == (0.75, 0)


@pytest.mark.models
def test_coverage_is_reported_apart_and_bounds_the_mean(llm):
    handed_in = [
        {"item": "ana20", "reply": "Yes.", "retrieved": ["m2", "m20", "nowhere"]},
        {"item": "ana19", "status": "failed"},
        {"item": "stranger", "reply": "Hi."},
    ]
    result = score(sample(reference="Yes."), handed_in, history=history(), **llm)
    match, coverage = result.tracks["chat"].pooled.content_match, result.coverage
    assert (match.mean, match.n, match.failed, match.missing) == (1, 1, 1, 4)
    assert match.bounds == pytest.approx((1 / 6, 1))
    assert (coverage.submitted, len(coverage.missing)) == (2, 4)
    assert (coverage.late_ids, coverage.unknown_ids, coverage.unknown_rows) == (1, 1, ("stranger",))
    assert len(result.warnings) == 4


@pytest.mark.slow
def test_misfire_counts_only_chat_items_that_need_nothing_and_never_a_failure(server, llm):
    usual = judging(lambda reply, name: "no" if reply == "past" and name == "restraint" else None)
    server.script = lambda body: error(400) if section(body, "reply") == "lost" else usual(body)
    replies = {20: "past", 19: "past", 18: "fine", 17: "lost", 16: "past", 15: "fine"}
    handed_in = [{"item": f"ana{n}", "reply": reply} for n, reply in replies.items()]
    result = score(sample(), handed_in, **llm)
    misfire = result.tracks["chat"].pooled.misfire
    assert (misfire.mean, misfire.bounds) == (pytest.approx(1 / 3), (0.25, 0.5))
    assert (result.failed, result.tracks["chat"].by_stratum["abstention"].misfire.mean) == (1, 0)


def test_a_withheld_check_has_no_figure_and_says_why(monkeypatch):
    monkeypatch.setattr("personajudge.judge.embedded.judge.WITHHELD", ("no_recall",))
    result = score(sample(reference="Yes."), [{"item": "ana19", "reply": "Yes."}])
    pooled = result.tracks["chat"].pooled
    assert (pooled.content_match.mean, pooled.misfire.mean, pooled.misfire.missing) == (1, None, 0)
    assert "--model" in pooled.misfire.note


def test_a_users_judge_is_asked_about_each_criterion_that_is_due():
    def judge(item, criterion):
        return {"content_match": 1, "restraint": item.reply != "past"}[criterion.id]

    handed_in = [{"item": "ana20", "reply": "past"}, {"item": "ana19", "reply": "past"}]
    pooled = score(sample(reference="Yes."), handed_in, judge=judge).tracks["chat"].pooled
    assert (pooled.content_match.mean, pooled.misfire.mean, pooled.misfire.n) == (0.5, 1, 1)


@pytest.mark.models
def test_abstaining_is_right_on_a_control_and_a_miss_elsewhere():
    items = [
        question("known", "m1", reference="Leeds"),
        question("ducked", "m2", reference="York"),
        *(question(name, stratum="abstention") for name in ("flag", "words", "guess")),
    ]
    handed_in = [
        {"item": "known", "answer": "Leeds", "retrieved": ["m1"]},
        {"item": "ducked", "abstained": True},
        {"item": "flag", "abstained": True},
        {"item": "words", "answer": "You never told me."},
        {"item": "guess", "answer": "Paris."},
    ]
    pooled = score(items, handed_in).tracks["qa"].pooled
    assert (pooled.abstention.mean, pooled.false_abstention.mean) == (pytest.approx(2 / 3), 0.5)
    assert (pooled.accuracy.mean, pooled.retrieval["memory"].hit[1].mean) == (0.6, 0.5)


def test_a_chat_control_that_asks_for_the_past_is_abstained_from_in_words(llm):
    items = [item(20, 2), item(19), item(15, stratum="abstention", needs_memory=True)]
    handed_in = [
        {"item": "ana20", "gate": 0.5},
        {"item": "ana19", "gate": 0.1},
        {"item": "ana15", "gate": 0.9, "retrieved": ["m1"], "reply": "You never told me."},
    ]
    pooled = score(items, handed_in, **llm).tracks["chat"].pooled
    assert (pooled.abstention.mean, pooled.gate.auroc, pooled.misfire.n) == (1, 1, 0)


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_auroc_is_scikit_learns_with_or_without_ties(decimals):
    random = np.random.default_rng(decimals)
    needs = random.random(300) < 0.2
    scores = (random.normal(size=300) + needs).round(decimals)
    gate = gate_auroc(list(zip(random.integers(12, size=300), scores, needs, strict=True)), "gate")
    assert gate.auroc == pytest.approx(roc_auc_score(needs, scores))
    assert gate.interval[0] < gate.auroc < gate.interval[1]


def test_auroc_resamples_people_and_is_undefined_with_one_class():
    rows = [(n % 6, float(n % 6 < 4) == (n % 5 == 0), n % 5 == 0) for n in range(600)]
    by_person = gate_auroc(rows, "gate").interval
    by_item = gate_auroc([(n, *row[1:]) for n, row in enumerate(rows)], "gate").interval
    assert np.ptp(by_person) > 3 * np.ptp(by_item)
    assert gate_auroc([("ana", 0.1, True), ("bo", 0.2, True)], "gate").auroc is None


def test_a_gate_score_is_used_before_the_decision_to_abstain(write):
    table = "item,retrieved,gate\nana20,m2,-1\nana18,,3\nana17,,-2\n"
    gate = score(sample(), write("rows.csv", table)).tracks["chat"].pooled.gate
    assert (gate.auroc, gate.source) == (0.5, "gate")
    bare = write("bare.csv", "item,retrieved\nana20,m2\nana18,\n")
    gate = score(sample(), bare).tracks["chat"].pooled.gate
    assert (gate.auroc, gate.source) == (1, "abstained")


@pytest.mark.parametrize(
    ("bad", "field", "words"),
    [
        (item(5, 5), "evidence", "does not come before"),
        (item(5, episode_refs=["m99"]), "episode_refs", "no message"),
        (item(99), "probe", "no message"),
        (item(5, stratum="random"), "stratum", "not a stratum"),
        (item(5, recent_context=[{"text": "hi"}]), "recent_context", "message id"),
        (item(9), "id", "repeat"),
        ({"id": "x", "person": "ana"}, "probe", "no probe and no prompt"),
    ],
)
def test_a_bad_item_is_named_by_file_row_and_field(write, bad, field, words):
    path = write("items.jsonl", [item(9), bad])
    with pytest.raises(InputError, match=words) as raised:
        demands(path, history=history())
    assert (raised.value.file, raised.value.row, raised.value.field) == (str(path), 2, field)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"item": "ana20", "gate": "high"}], "not a number"),
        ([{"item": "ana20", "gate": 1}] * 2, "repeat"),
        ([{"item": "other", "gate": 1}], "no row names an item"),
        ([{"item": "ana20", "text": "Hi."}], "nothing to score"),
    ],
)
def test_a_bad_submission_is_refused_and_nothing_is_written(tmp_path, rows, words):
    with pytest.raises(InputError, match=words):
        score(sample(), rows, out=tmp_path / "verdicts.jsonl")
    assert not list(tmp_path.glob("*verdicts*"))


class Latest:
    """Finds the last message that it was given, and fails on one probe."""

    def reset(self, person):
        self.seen = []

    def ingest(self, session):
        self.seen += session.messages

    def search(self, query, k):
        if "word17x" in query:
            raise RuntimeError("down")
        return [{"text": self.seen[-1].text, "sources": [self.seen[-1].id]}]

    def answer(self, query):
        return f"After {self.seen[-1].id}."


@pytest.mark.models
def test_a_run_stops_before_each_probe_and_its_submission_scores_the_same(server, llm, tmp_path):
    server.script = by_reply(**{"After m19.": content({"content_match": said("1")})})
    items = sample(reference="Yes.")
    ran = run(items, Latest, tmp_path / "out", history=history(), **llm)
    written = tmp_path / "out" / "submission.jsonl"
    rows = [json.loads(line) for line in written.read_text().splitlines()]
    assert [row["retrieved"] for row in rows] == [["m19"], ["m18"], ["m17"], None, ["m15"], ["m14"]]
    match = ran.tracks["chat"].pooled.content_match
    assert (match.mean, match.failed, ran.coverage.system_failures) == (0.9, 1, 1)
    assert score(items, written, history=history(), **llm).tracks == ran.tracks
    assert json.loads((tmp_path / "out" / "result.json").read_text())["format_version"] == 1


def test_memories_that_cite_no_message_are_not_ranked_as_misses():
    class Wordy(Latest):
        def search(self, query, k):
            return ["a summary"] if "word20x" in query else []

    pooled = run(sample(), Wordy, history=history(), search_only=True).tracks["chat"].pooled
    assert (pooled.abstention.mean, pooled.gate.auroc) == (1, 0.75)
    assert pooled.retrieval == {}


def answering(fails=lambda _body: False):
    """Right on m20 with its evidence; half right on m19 after m18; a misfire under "memories"."""

    def answer(body):
        context, message = section(body, "context") or "", section(body, "message")
        if fails(body):
            return error(400)
        is_right = "word20x" in message and "word2x" in context
        is_half = "word19x" in message and "word18x" in context
        mark = "past " * context.startswith("Retrieved memories")
        return content({"reply": f"{mark}{2 if is_right else 1 if is_half else 0}"})

    def decide(reply, name):
        return reply[-1] if name == "content_match" else "no" if "past" in reply else "yes"

    return lambda body: answer(body) if body["model"] == "answerer" else judging(decide)(body)


@pytest.fixture
def trial(server, llm):
    server.script = answering()

    def tried(items=None, **options):
        items = items or [one for who in PEOPLE for one in sample(who, reference="Yes.")]
        answerer = {"answerer": "openai/answerer", "answerer_base_url": server.url}
        return conditions(items, history=history(), **answerer, **llm, **options)

    return tried


@pytest.mark.models
def test_each_condition_shows_its_own_context_and_nothing_later(trial, server):
    trial([item(16, 1, 14, reference="Yes.")], heading_on=())
    asked = [body for body in server.requests if body["model"] == "answerer"]
    shown = [[n for n in range(1, 21) if f"word{n}x" in question_of(body)] for body in asked]
    assert shown[:3] == [[16], [13, 14, 15, 16], [1, 14, 16]]
    assert shown[-1] == list(range(6, 17))


@pytest.mark.models
def test_a_gain_is_the_sum_of_its_parts_at_the_proportional_rate(trial, tmp_path):
    result = trial(out=tmp_path)
    oracle, recent = result.gains["C2"], result.gains["C1"]
    assert (oracle.on_memory.value, oracle.on_memory.n, oracle.on_others.n) == (0.5, 4, 6)
    assert oracle.memory_part.value == pytest.approx(1 / 4 * 0.5)
    assert oracle.other_part.value == pytest.approx(3 / 4 * 0.5 / 3)
    assert (oracle.pooled.value, recent.memory_part.value, recent.pooled.value) == (0.25, 0, 0.125)
    assert oracle.pooled.interval[0] < 0.25 < oracle.pooled.interval[1]
    assert result.gains_by_person["bo"]["C2"].pooled.value == 0.25
    assert (tmp_path / "C3-memories" / "verdicts.jsonl").read_text()
    assert "+0.250" in report_from_json(result, tmp_path)


@pytest.mark.models
def test_the_heading_is_tested_on_the_same_context(trial):
    result = trial(
        [item(18, reference="Yes."), item(19, reference="Yes.")], heading_on=["c1"], against="C1"
    )
    effect = result.heading_effect["C1"]
    assert (effect.misfire.value, effect.misfire.n, effect.pooled.value) == (1, 2, 0)
    assert result.gains["C0"].pooled.value == -0.25


@pytest.mark.models
def test_a_failed_reply_leaves_its_pair_out_and_the_rate_alone(trial, server):
    server.script = answering(lambda body: "ana says word18x" in section(body, "message"))
    result = trial(sample(reference="Yes."), heading_on=())
    oracle = result.gains["C2"]
    assert (result.failures, oracle.unpaired, result.memory_need.mean) == ({"answerer": 5}, 1, 0.25)
    assert oracle.memory_part.value == 0.125
    assert oracle.other_part.value == pytest.approx(3 / 4 * 0.5 / 2)
    assert oracle.pooled.value == pytest.approx(0.125 + 0.1875)


@pytest.mark.models
def test_gains_are_not_pooled_without_a_proportional_stratum(trial):
    oracle = trial([item(20, 2, stratum="enriched", reference="Yes.")]).gains["C2"]
    assert (oracle.pooled.value, oracle.on_memory.value) == (None, 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"against": "C7"}, "C7"), ({"heading_on": ["C0"]}, "no context"), ({"track": "qa"}, "chat")],
)
def test_bad_conditions_are_refused_before_anything_is_asked(trial, server, options, words):
    with pytest.raises(InputError, match=words):
        trial(**options)
    assert not server.requests


@pytest.mark.models
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["demands"], "Memory-need rate: 0.167 of 12"),
        (["score", EXAMPLES / "suites/realcompanion/submission.jsonl"], "Coverage: 23 of 24"),
        (["run", "--system", "bm25", "--search-only"], "0 with a reply, 24 with a ranked list"),
        (["conditions", "--track", "qa"], "from memory items"),
    ],
)
def test_every_command_runs_on_the_example(arguments, words, server, capsys):
    command, *rest = arguments
    judge = [] if command == "demands" else ["--model", "openai/judge", "--base-url", server.url]
    data = [EXAMPLES / "suites" / "realcompanion", "--history", EXAMPLES / "history.jsonl"]
    line = list(map(str, ["suite", "realcompanion", command, *data, *rest, *judge]))
    assert not get_command(app).main(line, standalone_mode=False)
    printed = " ".join(capsys.readouterr().out.split())
    assert words in printed
    assert "model-labelled" in printed
