import json
import re

import pytest
from grade.scripted_judge import judging, question_of, said, section
from saved_results import report_from_json
from scripted_server import ScriptedServer, content, error
from typer.main import get_command

from personajudge import InputError, derive, grade
from personajudge.cli import app
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.quotes import quote_holds
from personajudge.core.readers import read_history
from personajudge.core.records import Message, Quote
from personajudge.suites import realcompanion
from personajudge.suites.derive.context import excerpt, fitted, tokens_of
from personajudge.suites.derive.sampling import draw

FACT = "my greyhound is called Pixel"
SESSIONS = [
    [f"Hello there, {FACT}.", "The kettle broke today."],
    ["Lovely weather outside.", "Pixel ran off again!"],
    ["Nothing much happening.", "Pixel still limps.", "Time for supper."],
]


def history(sessions=SESSIONS, person="ana"):
    """Messages u1, a1, u2, a2... The assistant's text is `answer N`."""
    said_ = [(at, text) for at, session in enumerate(sessions) for text in session]
    return [
        {"id": f"{role[0]}{n}", "role": role, "text": words, "session": f"s{at}", "person": person}
        for n, (at, text) in enumerate(said_, 1)
        for role, words in (("user", text), ("assistant", f"answer {n}."))
    ]


def stage_of(body):
    first = next(iter(body["response_format"]["json_schema"]["schema"]["properties"]))
    return {"queries": "search", "refers_to": "A", "checks": "B", "reply": "D"}.get(first, "E")


def proposal(*sources, missing=False):
    listed = [{"message": int(n), "text": text, "kind": kind} for n, text, kind in sources]
    return content({"refers_to": "The dog.", "sources": listed, "missing": missing})


def propose(body, kind="fact"):
    """A probe that names Pixel leans on the message that introduces her."""
    found = re.search(rf"\[(\d+)\] user: .*{FACT}", question_of(body))
    leans = found and "Pixel" in section(body, "probe")
    return proposal(*([(found[1], FACT, kind)] if leans else []))


def verify(body, keep=True):
    claims = re.findall(r"^\[(\d+)\]", section(body, "claims"), re.M)
    return content({"checks": [{"claim": int(n), "reason": "So.", "keep": keep} for n in claims]})


def script(**stages):
    usual = {
        "search": lambda _body: content({"queries": ["greyhound"]}),
        "A": propose,
        "B": verify,
        "D": lambda _body: content({"reply": "Poor thing."}),
        "E": judging(grounded="not_applicable"),
    }
    return lambda body: stages.get(stage_of(body), usual[stage_of(body)])(body)


def failing_on(words, otherwise):
    return lambda body: error(400) if words in question_of(body) else otherwise(body)


@pytest.fixture
def server():
    with ScriptedServer(script()) as running:
        yield running


@pytest.fixture
def run(server):
    def derived(chats=None, out=None, **options):
        usual = {"model": "openai/labeller", "base_url": server.url, "enriched": 0, "abstention": 0}
        return derive(chats or history(), out, **{**usual, **options})

    return derived


def by_probe(result):
    return {row["probe"]: row for row in result.rows}


def test_the_embedded_engine_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(InputError, match="--model PROVIDER/NAME"):
        derive(history(), tmp_path / "items.jsonl")
    assert not (tmp_path / "items.jsonl").exists()


def test_an_item_keeps_its_trace_and_checked_quotes_and_is_marked_model_labelled(run, tmp_path):
    result = run()
    row = by_probe(result)["u4"]
    assert (row["evidence"], row["needs_memory"], row["reference"]) == (["u1"], True, "Poor thing.")
    assert row["tags"]["labels"] == "model-labelled"
    assert all(row["trace"][stage] for stage in "ABCDE")
    quote = Quote(**row["trace"]["B"]["kept"][0]["quote"])
    assert quote.text == FACT
    assert quote_holds(quote, read_history(history())[0])
    assert result.memory_need.mean == pytest.approx(2 / 7)
    assert "Memory-need rate: 0.286" in report_from_json(result, tmp_path)


def test_no_stage_sees_a_message_after_the_probe(run, server):
    run()
    texts = [one["text"] for one in history()]
    assert {stage_of(body) for body in server.requests} == set("ABDE")
    for body in server.requests:
        probe = section(body, "probe") or section(body, "prompt").removeprefix("[1] ")
        at = next(at for at, text in enumerate(texts) if text in probe)
        assert not [text for text in texts[at + 1 :] if text in json.dumps(body)]


@pytest.mark.parametrize(
    ("kind", "locus", "category"),
    [
        ("fact", "profile", "biographical"),
        ("event", "episode", "event_recall"),
        ("change", "episode", "change_over_time"),
    ],
)
def test_labels_follow_from_the_kind_of_the_distant_source(run, server, kind, locus, category):
    server.script = script(A=lambda body: propose(body, kind))
    tags = by_probe(run(history([[FACT], ["Pixel barks."]])))["u2"]["tags"]
    assert (tags["locus"], tags["category"], tags["tier"]) == (locus, category, "basic")


@pytest.mark.parametrize(("window", "locus"), [(4, "thread"), (3, "profile")])
def test_a_source_on_screen_is_not_memory(run, window, locus):
    chats = history([[f"So {FACT}.", "Tea time.", "Pixel barks."]])
    row = by_probe(run(chats, window=window))["u3"]
    assert (row["tags"]["locus"], row["needs_memory"]) == (locus, locus == "profile")
    assert [one["message"] for one in row["recent_context"]] == ["u1"] * (locus == "thread")


def test_verifying_removes_a_source_and_the_writer_never_sees_it(run, server):
    server.script = script(B=lambda body: verify(body, keep=False))
    result = run()
    row = by_probe(result)["u4"]
    assert (row["evidence"], row["needs_memory"], result.removed) == ([], False, 2)
    assert row["trace"]["B"]["removed"] == [{"message": "u1", "reason": "So."}]
    assert not any(section(body, "sources") for body in server.requests if stage_of(body) == "D")


def test_verifying_cannot_add_a_source(run, server):
    checks = [{"claim": n, "reason": "So.", "keep": True} for n in (1, 2)]
    server.script = script(B=lambda _body: content({"checks": checks}))
    result = run()
    assert result.failures == {"B": {"invalid_reply": 2}}
    assert by_probe(result)["u4"]["evidence"] == []


@pytest.mark.parametrize("source", [(1, "my beagle", "fact"), (99, FACT, "fact")])
def test_a_made_up_quote_or_message_is_a_failure_and_not_a_label(run, server, source):
    server.script = script(
        A=lambda body: proposal(source) if "ran off" in section(body, "probe") else propose(body)
    )
    row = by_probe(run())["u4"]
    assert (row["needs_memory"], row["tags"]["scoreable"], row["evidence"]) == (None, False, [])
    assert row["trace"]["failure"]["stage"] == "A"


def test_a_quote_may_open_with_the_transcripts_own_role(run, server):
    server.script = script(A=lambda _body: proposal((1, f"user: {FACT}", "fact")))
    rows = by_probe(run(history([[FACT], ["Pixel barks."]])))
    assert rows["u2"]["trace"]["B"]["kept"][0]["quote"]["text"] == FACT
    assert rows["u1"]["needs_memory"] is False
    assert [stage_of(body) for body in server.requests].count("A") == 1


def test_a_failed_label_is_not_redrawn_and_bounds_the_rate_here_and_in_the_suite(run, server):
    server.script = script(B=failing_on("limps", verify))
    result = run()
    read_back = realcompanion.demands(result.rows, history=history())
    assert (len(result.rows), result.failed, read_back.excluded) == (7, 1, 1)
    for rate in (result.memory_need, read_back.tracks["chat"].memory_need):
        assert (rate.n, rate.failed) == (6, 1)
        assert (rate.mean, *rate.bounds) == pytest.approx((1 / 6, 1 / 7, 2 / 7))


@pytest.mark.slow
@pytest.mark.parametrize("stage", "DE")
def test_a_failed_reference_leaves_the_rate_alone(run, server, stage):
    server.script = script(**{stage: failing_on("ran off", script())})
    result = run()
    assert result.failures == {stage: {"rejected": 1}}
    assert by_probe(result)["u4"]["reference"] is None
    assert (result.memory_need.mean, result.memory_need.failed) == (pytest.approx(2 / 7), 0)


@pytest.mark.slow
def test_an_unbacked_reference_is_written_again_once_and_then_dropped(run, server):
    def write(body):
        mends = section(body, "rejected") and "ran off" in section(body, "probe")
        return content({"reply": "Oh, your greyhound!" if mends else "Oh, your beagle!"})

    check = judging(lambda reply, _name: "no" if "beagle" in reply else said("yes", (1, FACT)))
    server.script = script(D=write, E=check)
    result = run()
    rows = by_probe(result)
    assert rows["u4"]["reference"] == "Oh, your greyhound!"
    assert rows["u4"]["trace"]["E"][1]["quotes"][0]["message"] == "u1"
    assert (rows["u6"]["reference"], rows["u6"]["needs_memory"]) == (None, True)
    assert (result.rejected_references, result.failed) == (6, 0)


def test_the_judges_quote_of_the_screen_names_the_real_message(run, server):
    chats = history([[f"So {FACT}.", "Pixel barks."]])
    server.script = script(E=judging(grounded=said("yes", (1, FACT))))
    (quote,) = by_probe(run(chats))["u2"]["trace"]["E"][0]["quotes"]
    assert quote_holds(Quote(**quote), read_history(chats)[0])


def test_enriched_items_need_memory_and_controls_need_nothing(run):
    result = run(proportional=0, enriched=3, abstention=2)
    strata = {
        name: {row["probe"] for row in result.rows if row["tags"]["stratum"] == name}
        for name in ("enriched", "abstention")
    }
    assert strata["enriched"] == {"u4", "u6"}
    assert len(strata["abstention"]) == 2
    assert strata["abstention"] < {"u3", "u5", "u7"}
    assert result.memory_need.mean is None
    assert "2 of 3" in result.warnings[0]


def test_a_message_that_leans_on_something_unfound_is_no_control(run, server):
    server.script = script(A=lambda _body: proposal(missing=True))
    result = run(proportional=1, abstention=2)
    assert (result.strata["abstention"].written, result.unresolved) == (0, 1)
    assert result.strata["abstention"].examined >= 2


def test_the_draw_hangs_on_the_seed_alone_and_a_larger_one_holds_a_smaller():
    chats = {"ana": read_history(history([[f"note {n}" for n in range(60)]]))}

    def drawn(size, seed):
        return [one.position for one in draw(chats, size, seed, 10).proportional]

    assert drawn(10, 1) == drawn(20, 1)[:10] != drawn(10, 2)
    assert all(chats["ana"][at].role == "user" for at in drawn(200, 1))


def test_cues_do_not_tilt_the_proportional_draw():
    texts = ["Do you remember my job?" if n % 5 == 0 else "Fine." for n in range(100)]
    chats = {"ana": read_history(history([texts]))}
    drawn = [one for seed in range(30) for one in draw(chats, 20, seed, 10).proportional]
    assert sum("looks_back" in one.cues for one in drawn) / 600 == pytest.approx(0.2, abs=0.05)


@pytest.mark.models
def test_a_long_history_of_long_messages_fits_a_small_model(run, server):
    filler = "The bus was late and the office was dull. "
    sessions = [[f"Entry {day}-{n}. {filler}" for n in range(6)] for day in range(10)]
    sessions[0][0] = f"{filler * 90}By the way, {FACT}. {filler * 90}"
    sessions.append([*["長い話です。" * 600] * 5, f"Do you remember Pixel? {filler * 300}"])
    result = run(history(sessions), proportional=0, enriched=1, context_tokens=8192)
    assert [row["evidence"] for row in result.rows] == [["u1"]]
    assert [stage_of(body) for body in server.requests] == ["search", *"ABDE"]
    for body in server.requests:
        sent = json.dumps([body["messages"], body["response_format"]], ensure_ascii=False)
        assert estimate_tokens(sent) + 2 * 600 < 8192
        assert stage_of(body) == "search" or FACT in sent


@pytest.mark.models
def test_search_never_finds_a_later_message(run, server):
    filler = [f"Entry {n}. The bus was late and the office was dull." for n in range(80)]
    chats = history([filler, ["Do you remember my dog?"], [f"Well, {FACT}."]])
    result = run(chats, proportional=0, enriched=1, tries=1)
    assert (result.rows, stage_of(server.requests[0])) == ((), "search")
    assert "Do you remember" in section(server.requests[1], "probe")
    assert FACT not in json.dumps(server.requests)


def test_excerpts_keep_the_cited_words_and_short_messages_whole():
    long = Message(id="m", role="user", text="é" * 3000 + FACT + "字" * 3000)
    short = Message(id="n", role="user", text="Hi.")
    assert FACT in excerpt(long, 60, (3000, 3000 + len(FACT))).text
    kept = fitted([long, short, long], 300)
    assert kept[1] == short
    assert 250 < tokens_of(kept) < 320


def test_a_second_run_asks_nothing_and_writes_the_same_file(run, server, tmp_path):
    run(out=tmp_path / "first.jsonl", proportional=3, enriched=1, abstention=1)
    asked = len(server.requests)
    run(out=tmp_path / "second.jsonl", proportional=3, enriched=1, abstention=1, concurrency=1)
    assert len(server.requests) == asked
    assert (tmp_path / "first.jsonl").read_text() == (tmp_path / "second.jsonl").read_text()


@pytest.mark.models
@pytest.mark.parametrize("person", ["ana", None])
def test_the_file_feeds_grade_and_the_suite_unchanged(run, server, tmp_path, person):
    chats, out = history(person=person), tmp_path / "items.jsonl"
    server.script = script(B=failing_on("limps", verify))
    assert by_probe(run(chats, out))["u4"]["reply"] == "answer 4."
    server.script = judging(grounded="no")
    llm = {"history": chats, "model": "openai/judge", "base_url": server.url}
    graded = grade(out, "companion", **llm)
    assert (graded.failed, graded.criteria["content_match"].n, graded.warnings) == (0, 6, ())
    assert realcompanion.score(out, out, **llm).tracks["chat"].pooled.misfire.n == 5
    ran = realcompanion.run(out, "oracle-evidence", history=chats, search_only=True)
    assert ran.tracks["chat"].pooled.retrieval["memory"].mrr.mean == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"proportional": -1}, "--proportional"),
        ({"proportional": 0}, "size 0"),
        ({"tries": 0}, "--tries"),
        ({"person": ["bo"]}, "'bo'"),
        ({"context_tokens": 2048}, "--context-tokens 3600"),
    ],
)
def test_bad_options_are_refused_before_anything_is_asked(run, server, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        run(out=tmp_path / "items.jsonl", **options)
    assert not server.requests
    assert not list(tmp_path.glob("*items*"))


def test_the_history_is_never_overwritten(run, write):
    path = write("chats.jsonl", history())
    with pytest.raises(InputError, match="also an input"):
        run(path, path)


def test_the_command_exits_with_1_and_says_what_failed(server, write, tmp_path, capsys):
    server.script = script(B=failing_on("limps", verify))
    flags = ["--out", tmp_path / "items.jsonl", "--model", "openai/m", "--base-url", server.url]
    arguments = ["derive", write("chats.jsonl", history()), *flags]
    assert get_command(app).main(list(map(str, arguments)), standalone_mode=False) == 1
    printed = " ".join(capsys.readouterr().out.split())
    assert "Stage B failed: 1 rejected" in printed
    assert "with them the rate is 0.143 to 0.286" in printed


@pytest.mark.slow
def test_items_that_a_person_corrected_are_not_replaced(run, tmp_path):
    out = tmp_path / "items.jsonl"
    run(out=out), run(out=out)
    out.write_text(corrected := out.read_text().replace('"Poor thing."', '"Poor Pixel."', 1))
    with pytest.raises(InputError, match="edited since"):
        run(out=out)
    assert out.read_text() == corrected
