"""Nobody sees the future, whatever the order of rows or a missing time."""

from datetime import datetime, timedelta
from itertools import product
from random import Random

import pytest

from personajudge.core.chronology import in_time_order
from personajudge.core.errors import InputError
from personajudge.core.readers import read_items, read_personas
from personajudge.core.records import Message
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.timeline import Timeline
from personajudge.judge.validation import check_items
from personajudge.reconstruction.inputs import chosen_histories, histories_of
from personajudge.rubrics import load_rubric
from personajudge.suites.systems.schedule import Probe, Schedule, Step

START = datetime(2025, 3, 1, 9)


def chat(*hours, ids="qwertyuiopas", sessions=None):
    return [
        Message(
            id=ids[at],
            role=("user", "assistant")[at % 2],
            text=f"this is the message number {at}",
            time=None if hour is None else START + timedelta(hours=hour),
            session=sessions and sessions[at],
        )
        for at, hour in enumerate(hours)
    ]


def item(**fields):
    return read_items([{"id": 1, "reply": "Fine.", **fields}])[0]


def seen(messages, **fields):
    timeline = Timeline(messages, None)
    return timeline.messages[: timeline.end_for(item(**fields))]


@pytest.mark.parametrize(
    "said",
    [
        chat(0, 1, None, 3, 4, None),
        chat(0, 0, 24, 24, 48, 48),
        chat(0, 0, 24, 24, 48, 48, sessions="aabbcc"),
        chat(0, None, 24, None, 48, None, sessions="aabbcc"),
    ],
)
def test_newest_first_reads_as_oldest_first_for_every_command(said):
    for rows in (said, said[::-1]):
        assert Timeline(rows, None).messages == said
        assert histories_of([None], rows, None)[None] == said
        assert chosen_histories(rows, [], None) == {"user": said}


@pytest.mark.parametrize("sessions", [None, "aabbcc"])
def test_sessions_that_are_listed_newest_first_each_run_forward(sessions):
    said = chat(0, 0, 24, 24, 48, 48, sessions=sessions)
    assert in_time_order([*said[4:], *said[2:4], *said[:2]]) == said


@pytest.mark.parametrize("spelling", ["m{}", "D2:{}"])
def test_ids_that_count_place_what_times_do_not(spelling):
    said = chat(0, 0, None, 2, 2, None, 5, ids=[spelling.format(at) for at in range(7, 14)])
    for seed in range(20):
        assert in_time_order(Random(seed).sample(said, len(said))) == said


def test_no_order_of_rows_and_no_missing_time_shows_a_later_message():
    for missing, now, seed in product(range(12), range(12), range(4)):
        whole = chat(*range(12))
        said = chat(*(None if at == missing else at for at in range(12)))
        shuffled = Random(seed).sample(said, 12)
        rows = (said, said[::-1], shuffled, shuffled)[seed]
        then = START + timedelta(hours=now, minutes=30)
        past = {one.id for one in whole[: now + 1]}
        events = [*Schedule(in_time_order(rows), [(0, Probe(id="p", text="?", time=then))])]
        before = events[: [isinstance(one, Step) for one in events].index(False)]
        ingested = {turn.id for step in before for turn in step.part.messages}
        assert past - {said[missing].id} <= ingested <= past
        assert {one.id for one in seen(rows, time=then)} == ingested


def test_a_probe_that_nothing_places_is_refused():
    rows = chat(3, 1, None, 4, 0, 2)
    rubric = load_rubric("grounded")
    with pytest.raises(InputError, match="'e' has no time, and the history's rows are in no order"):
        check_items([item(probe="e")], rubric, CaseBuilder(rubric, rows, None, None))


def test_a_bare_day_keeps_its_messages_up_to_the_exchange_itself():
    said = chat(0, 1, 2, 3, 4, 24)
    assert seen(said, time="2025-03-01") == said[:5]
    assert seen(said, time="2025-03-01T00:00") == []
    assert seen(said, time="2025-03-01", prompt=said[2].text) == said[:3]
    by_day = chat(-9, -9, -9, -9, -9, 15)
    assert seen(by_day, time="2025-03-01T12:00", reply=said[3].text) == by_day[:3]


def test_an_item_keeps_its_place_when_it_is_given_another_reply():
    said = chat(0, 1, 2, 3, 4, 5)
    timeline = Timeline(said, None)
    pinned = timeline.pinned(item(reply=said[3].text))
    assert timeline.end_for(pinned.model_copy(update={"reply": "Wrong."})) == 3


def test_a_probe_without_a_time_is_shown_no_later_fact():
    facts = [
        {"value": "Is in Leeds", "valid_to": "2025-03"},
        {"value": "Is in Porto", "valid_from": "2025-04"},
    ]
    rubric = load_rubric("companion")
    builder = CaseBuilder(rubric, chat(0, 1, None, 2000), read_personas(facts), None)
    asked = item(probe="e")
    known = builder._facts(asked, "", builder.timeline_of(asked))
    assert [(one.claim.value, one.superseded) for one in known] == [("Is in Leeds", False)]
