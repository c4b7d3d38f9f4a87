import re
import subprocess
import sys
import threading
from itertools import count

import pytest
from reconstruct.chats import chat, claims_in, day, record_in, small_talk
from reconstruct.scripted_reader import entries_of, noted, prompt_of, sent, tokens_needed
from scripted_server import PROMPT_TOKENS, content, delayed, error

from personajudge import InputError
from personajudge.core.quotes import quote_holds
from personajudge.core.readers import read_history

LEEDS, YORK = "demographics.city=Leeds;", "demographics.city=York;"


def saying(*claims):
    return lambda _body: content({"claims": claims})


def notes_in(bodies):
    return {int(n) for body in bodies for n in re.findall(r"Note (\d+)\.", prompt_of(body))}


def test_a_history_that_fits_is_read_in_one_call_and_reviewed_in_another(with_llm, server, out):
    (run,) = with_llm(chat("A: Where?", f"Well, {LEEDS}")).runs
    (claim,) = claims_in(out)

    assert [len(sent(server, step)) for step in ("read", "merge", "review")] == [1, 0, 1]
    assert (claim.value, claim.evidence, claim.valid_from) == ("Leeds", ("m1",), day(1))
    assert (claim.layer, claim.confidence, claim.quotes[0].start) == ("profile", 0.95, 6)
    assert (run.status, run.share_read) == ("complete", 1)
    assert record_in(out)["signature"]["model"] == "openai/reader"


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (noted("preferences.diet", "Eats meat", 2, "I eat meat"), "m1 does not say"),
        (noted("preferences.diet", "Eats no meat", 1, "never eat meat"), "m0 does not say"),
        (noted("preferences.diet", "Eats no meat", 9, "never eat meat"), "does not exist"),
        (noted("habits.routine", "Does yoga", 1, "try yoga"), "quotes the assistant"),
        (noted("preferences.diet", "Eats no meat", 2, "", quotes=[]), "quotes nothing"),
        (noted("star_sign", "Leo", 2, "never eat meat"), "not in the template"),
        (noted("work.job", "unknown", 2, "never eat meat"), "no value"),
        (noted("work.job", "long " * 200, 2, "never eat meat"), "too long"),
    ],
)
def test_a_claim_that_fails_a_check_is_dropped_with_its_reason(
    with_llm, reader, out, claim, reason
):
    reader.read = saying(claim)
    with_llm(chat("A: You could try yoga.", "I never eat meat."))

    assert claims_in(out) == ()
    assert reason in record_in(out)["dropped"][0]["reason"]


def test_a_quote_is_found_in_a_script_without_spaces(with_llm, reader, out):
    reader.read = saying(noted("demographics.city", "住在成都", 1, "搬到了成都"))
    with_llm(chat("我上个月搬到了成都。"))
    assert claims_in(out)[0].quotes[0].start == 4


def test_a_mended_quote_is_stored_and_reviewed_in_its_real_words_with_its_date(
    with_llm, reader, server, out
):
    reader.read = saying(noted("work.job", "Nurse", 1, "I became a nurse last Friday"))
    with_llm(chat("so i becmae a nurse last friday"))
    assert claims_in(out)[0].quotes[0].text == "i becmae a nurse last friday"
    assert f"{day(0):%a %Y-%m-%d} user: so i becmae" in prompt_of(sent(server, "review")[0])


def test_a_habit_carries_scope_and_exceptions_and_must_be_adopted(with_llm, reader, out):
    habit = {"scope": "Sundays", "exceptions": ["on call"], "adopted": True}
    reader.read = saying(
        noted("habits.routine", "Swims", 1, "I swim", habit=habit),
        noted("habits.routine", "Does yoga", 1, "yoga", habit={**habit, "adopted": False}),
    )
    with_llm(chat("I swim on Sundays unless on call, but yoga, no."))
    (claim,) = claims_in(out)
    assert (claim.scope, claim.exceptions, claim.endorsed) == ("Sundays", ("on call",), True)


def test_a_fact_that_ends_inside_a_window_is_closed(with_llm, reader, out):
    reader.read = saying(noted("work.job", "Nurse", 1, "a nurse", since="2019-04", ended_in=2))
    with_llm(chat("I am a nurse.", "I quit."))
    (claim,) = claims_in(out)
    assert (str(claim.valid_from.date()), claim.valid_to) == ("2019-04-01", day(1))


def test_a_change_across_windows_closes_the_old_claim_and_a_return_opens_a_new_one(with_llm, out):
    gap = small_talk(50)
    with_llm(chat(LEEDS, *gap, LEEDS, YORK, *gap, LEEDS)[::-1])
    assert [(one.value, one.evidence, one.valid_to) for one in claims_in(out)] == [
        ("Leeds", ("m0", "m51"), day(52)),
        ("York", ("m52",), day(103)),
        ("Leeds", ("m103",), None),
    ]


def test_a_change_closes_the_old_claim_in_a_history_without_times(with_llm, out):
    with_llm(chat(LEEDS, *small_talk(50), YORK, timed=False))
    assert [one.is_superseded(day(0)) for one in claims_in(out)] == [True, False]


def test_the_last_pass_can_only_drop(with_llm, reader, out):
    history = chat(LEEDS, "preferences.diet=No sugar; this month")
    with_llm(history)
    assert [one.value for one in claims_in(out)] == ["Leeds"]
    assert record_in(out)["dropped"][0]["reason"] == "a passing state"


def test_a_dropped_claim_closes_nothing(with_llm, reader, out, tmp_path):
    pairs = [{"later": at + 1, "earlier": at, "relation": "replaces"} for at in (1, 2)]
    reader.merge = lambda body: content({"pairs": pairs[: len(entries_of(body)) - 1]})
    visit = "demographics.city=Rome; this month"
    with_llm(chat(LEEDS, visit))
    with_llm(chat(LEEDS, visit, YORK), tmp_path / "moved")

    assert [(one.value, one.valid_to) for one in claims_in(out)] == [("Leeds", None)]
    assert [one.valid_to for one in claims_in(tmp_path / "moved")] == [day(2), None]


def test_claims_that_a_review_skips_are_kept_and_the_run_is_incomplete(with_llm, reader, out):
    reader.review = saying()
    result = with_llm(chat(LEEDS))
    assert len(claims_in(out)) == 1
    assert (result.failed, result.runs[0].failures[0].step) == (1, "review")


def test_a_failed_merge_is_reported(with_llm, reader):
    reader.merge = lambda _: content({"pairs": [{"later": 1, "earlier": 7, "relation": "repeats"}]})
    (run,) = with_llm(chat(LEEDS, *small_talk(50), YORK)).runs
    assert (run.status, run.failures[0].step, run.claims) == ("incomplete", "merge", 2)


def test_runs_are_independent_samples_and_a_rerun_sends_nothing(with_llm, reader, server, tmp_path):
    turn = count()
    reader.read = lambda _: saying(noted("work.job", "AB"[next(turn) % 2], 1, "work"))(None)

    def jobs(folder):
        with_llm(chat("I work."), folder, runs=4)
        return [claims_in(folder, f"run-{run}/mina.json")[0].value for run in (1, 2, 3, 4)]

    first = jobs(tmp_path / "first")
    assert sorted(first) == ["A", "A", "B", "B"]
    assert jobs(tmp_path / "second") == first
    assert len(server.requests) == 8


def test_tokens_and_cost_are_each_runs_own_and_outlive_a_rerun(with_llm):
    history = chat(LEEDS) + chat("hello", person="bo") + chat(YORK, person="cy")
    prices = {"input_price": 1000, "output_price": 0, "concurrency": 2}
    first, again = (with_llm(history, runs=2, **prices) for _ in range(2))

    assert [one.usage.prompt_tokens // PROMPT_TOKENS for one in first.runs] == [2, 1, 2] * 2
    assert [one.usage.cost for one in first.runs] == pytest.approx([0.2, 0.1, 0.2] * 2)
    assert [one.usage for one in again.runs] == [one.usage for one in first.runs]
    assert (first.usage.requests, again.usage.requests) == (10, 0)


def test_one_cost_limit_covers_all_runs(with_llm):
    prices = {"input_price": 0, "output_price": 1000, "max_tokens": 20}
    result = with_llm(chat("hello"), runs=6, max_cost=0.05, **prices)
    assert (result.usage.requests, result.failed) == (2, 4)


def test_windows_are_read_at_the_same_time(with_llm, reader):
    both, read, turn = threading.Barrier(2, timeout=30), reader.read, count()

    def waiting(body):
        if next(turn) < 2:
            both.wait()
        return read(body)

    reader.read = waiting
    assert with_llm(chat(*small_talk(100))).failed == 0


@pytest.mark.parametrize("filler", ["It rained {} times. ", "word{} ", "雨{}雨", "line {}\n"])
@pytest.mark.slow
def test_one_huge_message_is_split_and_never_cut(with_llm, server, out, filler):
    text = "".join(map(filler.format, range(5000))) + " " + LEEDS
    history = chat(text)
    (run,) = with_llm(history, concurrency=1).runs
    pieces = [entries_of(body)[1].partition("user: ")[2] for body in sent(server, "read")]

    assert len(pieces) > 2
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert max(map(tokens_needed, server.requests)) <= 8192
    assert quote_holds(claims_in(out)[0].quotes[0], read_history(history)[0])
    assert run.share_read == 1


@pytest.mark.parametrize(
    "too_much",
    [
        content('{"claims": [{"quo', finish_reason="length"),
        error(400, "maximum context length is 4096 tokens", code="context_length_exceeded"),
    ],
)
def test_a_window_that_proves_too_large_is_read_in_smaller_ones_once(
    with_llm, reader, server, out, tmp_path, too_much
):
    read = reader.read
    reader.read = lambda body: too_much if len(entries_of(body)) > 2 else read(body)
    history = chat(*(f"preferences.likes=Thing {at};" for at in range(8)))
    (run,) = with_llm(history).runs
    paid = len(server.requests)

    assert (run.status, run.share_read, len(claims_in(out))) == ("complete", 1, 8)
    assert with_llm(history, tmp_path / "again").runs[0].claims == 8
    assert len(server.requests) == paid


@pytest.mark.slow
def test_a_model_that_never_stops_is_not_asked_for_ever(with_llm, reader, server, out):
    reader.read = lambda _body: content("{", finish_reason="length")
    (run,) = with_llm(chat(*["hello"] * 200)).runs
    assert (run.status, run.share_read, run.file) == ("failed", 0, None)
    assert len(server.requests) <= 62
    assert not (out / "run-1").exists()


def test_a_failed_window_is_reported_and_alone_is_read_again(with_llm, reader, server, out):
    read = reader.read
    reader.read = lambda body: content("No.") if "Note 60." in prompt_of(body) else read(body)
    history = chat(*small_talk(120))
    (run,) = with_llm(history).runs
    (failure,) = run.failures

    assert "m60" in failure.messages
    assert run.share_read == record_in(out)["share_read"] == 1 - len(failure.messages) / 120
    reader.read = read
    server.requests.clear()
    assert with_llm(history).runs[0].share_read == 1
    assert len(server.requests) == 1


@pytest.mark.slow
def test_13000_messages_are_all_sent_to_an_8k_model_and_no_request_overflows(with_llm, server, out):
    texts = small_talk(13_000)
    for at in range(0, 13_000, 10):
        texts[at] += f"preferences.likes=Enjoys pastime number {at} a great deal;"
    texts[1], texts[-2] = texts[1] + LEEDS, texts[-2] + YORK
    assert sum(map(len, texts)) / 4 > 850_000

    (run,) = with_llm(chat(*texts)).runs

    assert notes_in(sent(server, "read")) == set(range(13_000))
    assert max(map(tokens_needed, server.requests)) <= 8192
    assert len(sent(server, "merge")) > 1
    assert (run.status, run.share_read, run.claims) == ("complete", 1, 1302)
    assert [one.value for one in claims_in(out) if one.valid_to] == ["Leeds"]


@pytest.mark.slow
def test_a_rerun_after_a_kill_sends_only_what_was_unfinished(with_llm, reader, server, write, out):
    history = write("history.jsonl", chat(*small_talk(300)))
    read, stuck = reader.read, threading.Event()

    def stalling(body):
        if len(server.requests) <= 3:
            return read(body)
        stuck.set()
        return delayed(read(body), 600)

    reader.read = stalling
    flags = ["--model", "openai/reader", "--base-url", server.url, "--concurrency", "1"]
    command = [sys.executable, "-m", "personajudge", "reconstruct", history, "--out", out, *flags]
    with subprocess.Popen(command) as process:
        reached = stuck.wait(120)
        process.kill()
    assert reached
    assert not (out / "run-1").exists()
    finished = notes_in(server.requests[:3])
    reader.read = read
    server.requests.clear()

    assert with_llm(history).runs[0].share_read == 1
    assert notes_in(server.requests) == set(range(300)) - finished


def test_a_context_too_small_for_the_template_is_refused_before_any_request(with_llm, server):
    with pytest.raises(InputError, match="--context-tokens"):
        with_llm(chat(LEEDS), context_tokens=2048)
    assert server.requests == []
