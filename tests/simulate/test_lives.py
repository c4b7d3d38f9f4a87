"""No impossible lives, over many seeds and spans."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from random import Random

import pytest

from personajudge.core.english.words import words
from personajudge.core.stats.intervals import mean_estimate
from personajudge.simulate.questions import make_habit_probes, make_questions
from personajudge.simulate.templates import data
from personajudge.simulate.truth import make_story

pytestmark = pytest.mark.slow

SPANS = (30, 90, 180, 180, 365, 1095)


@pytest.fixture(scope="module")
def stories():
    return [make_story("p001", seed, SPANS[seed % 6], 0.065) for seed in range(150)]


@pytest.fixture(scope="module")
def truths(stories):
    return [(story.truth(), messages_of(story)) for story in stories]


def messages_of(story):
    return {turn.id: turn for session in story.sessions for turn in session.turns}


def test_a_field_has_one_value_at_a_time_and_no_gaps(truths):
    for truth, _ in truths:
        chains = defaultdict(list)
        for fact in truth.facts:
            chains[fact.owner, fact.field].append(fact)
        for chain in chains.values():
            assert chain[-1].to_day is None
            assert len({one.value for one in chain}) == len(chain)
            for old, new in pairwise(chain):
                assert (old.from_day or 0) < old.to_day == new.from_day
                assert new.replaces == old.id


def test_a_fact_is_said_by_the_user_and_only_while_it_holds(truths):
    for truth, messages in truths:
        for fact in truth.facts:
            assert fact.from_day in (None, fact.said[0].day)
            assert fact.to_day is None or fact.said[-1].day < fact.to_day
            for mention in fact.said:
                turn = messages[mention.message]
                assert turn.role == "user"
                assert (turn.time - truth.start).days == mention.day
                cue = "today" if fact.kind == "episode" else fact.value.split()[-1]
                assert cue.lower() in turn.text.lower()


def test_relationships_follow_possible_paths(stories):
    steps = {
        (fact.replaces.kind, fact.kind)
        for story in stories
        for fact in story.life.facts
        if fact.replaces and fact.field == "relationships.partner"
    }
    assert steps == {("single", "dating"), ("dating", "single"), ("dating", "engaged")}


def test_homes_jobs_and_medicines_fit_together(stories):
    for life in (story.life for story in stories):
        homes = {one.value for one in life.of_kind("city")}
        assert any(homes <= set(region) for region in data("people")["regions"])
        place = life.of_kind("job")[0].slots["place"]
        assert all(one.value.endswith(place) for one in life.of_kind("employer"))
        for medicine in life.of_kind("treatment"):
            assert medicine.value in life.of_kind("condition")[0].slots["treatments"]
        kinds = ("name", "sibling", "friend", "dating", "married")
        names = [one.slots["v"] for kind in kinds for one in life.of_kind(kind)]
        assert len({*names, life.twin["other"]}) == len(names) + 1


def test_every_life_has_something_to_recall_by_day_three_and_something_that_changes(truths):
    for truth, _ in truths:
        assert sum(one.is_known_on(3) for one in truth.facts) >= 3
        assert any(one.replaces and one.kind != "habit" for one in truth.facts)


def test_a_habit_is_seen_in_several_sessions_and_never_declared(truths):
    for truth, messages in truths:
        for fact in (one for one in truth.facts if one.kind == "habit"):
            assert len({one.session for one in fact.said}) >= 2
            for mention in fact.said:
                remark = messages[mention.message].text.lower().partition(fact.value.lower())[0]
                assert not re.search(r"\b(always|usually|habit)\b", remark)


def test_a_wrong_answer_is_never_right_and_was_on_offer_in_the_chats(truths):
    for truth, messages in truths:
        for fact in truth.facts:
            for wrong in fact.wrong_answers:
                assert wrong.value != fact.value
                cue = wrong.value.split()[1 if wrong.fault == "muddled_date" else -1].lower()
                assert any(
                    cue in one.text.lower() and (one.time - truth.start).days == wrong.from_day
                    for one in messages.values()
                )


def test_each_trap_is_spoken_by_the_right_side(truths):
    kinds = Counter()
    for truth, messages in truths:
        facts = {one.id: one for one in truth.facts}
        for trap in truth.traps:
            kinds[trap.kind] += 1
            roles = {messages[one.message].role for one in trap.said}
            is_assistants = trap.kind in ("false_recollection", "unadopted")
            assert roles == {"assistant" if is_assistants else "user"}
            if trap.kind == "said_once":
                assert facts[trap.fact].said_once
            if trap.kind == "retracted":
                assert trap.said[0].day < trap.said[-1].day
            if trap.kind == "false_recollection":
                said = " ".join(one.text for one in messages.values() if one.role == "user")
                assert not re.search(rf"(?i)\b{trap.value}\b", said), trap
    assert len(kinds) == 8


@pytest.mark.parametrize("rate", [0, 0.05, 0.08])
def test_traps_come_at_the_set_rate(rate):
    for seed in range(10):
        story = make_story("p001", seed, 180, rate)
        asked = sum(one.role == "user" for one in messages_of(story).values())
        assert abs(len(story.plot.traps) - rate * asked) <= 1


def test_no_scene_is_played_twice_and_no_markup_is_left(stories):
    for story in stories:
        beats = [one for own in story.plot.sessions for beat in own for one in (beat, beat.aside)]
        played = [one.scene for one in beats if one]
        assert len(set(played)) == len(played)
        for session in story.sessions:
            assert [one.role for one in session.turns] == ["user", "assistant"] * (
                len(session.turns) // 2
            )
            for turn in session.turns:
                assert turn.text and not re.search(r"[][{}<>|*~]|a/an|  ", turn.text), turn.text


def test_a_question_is_asked_only_once_its_facts_have_been_said(stories):
    types = set()
    for story in stories:
        for quiz in make_questions(story, Random(0)):
            types.add(quiz.type)
            assert all(story.evidence(one, quiz.after) for one in quiz.facts)
            if len(quiz.facts) == 1:
                assert quiz.facts[0].holds_in(quiz.after)
                assert quiz.facts[0].value.lower() in quiz.answer.lower()
    assert len(types) == 6


@pytest.mark.parametrize(
    "merit",
    [
        lambda _query, _text: 0,
        lambda _query, text: len(text),
        lambda query, text: len({*words(query)} & {*words(text)}),
    ],
    ids=["first", "longest", "most words shared"],
)
def test_habit_probes_have_no_shortcut(stories, merit):
    right, people = [], []
    for number, story in enumerate(stories):
        for probe in make_habit_probes(story, Random(number)):
            pick = max(probe.choices, key=lambda one: merit(probe.fact.question, one.text))
            right.append(float(pick is probe.right))
            people.append(number)
    assert len(right) > 700
    assert mean_estimate(right, people).value == pytest.approx(0.25, abs=0.05)
