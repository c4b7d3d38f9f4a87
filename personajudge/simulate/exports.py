"""A life in the layouts that other jobs read: a history, items, HaluMem's and HABIT-Bench's."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from random import Random
from typing import Any

from personajudge.core.records import FORMAT_VERSION, Item
from personajudge.simulate.dialogue import ChatSession, ChatTurn, tokens_in
from personajudge.simulate.life import SELF, Fact
from personajudge.simulate.plot import Trap
from personajudge.simulate.questions import (
    APPLICATION,
    BOUNDARY,
    MULTI_HOP,
    RECALL,
    RIGHT,
    HabitProbe,
    MemoryQuestion,
)
from personajudge.simulate.templates import MONTHS, claim_about, fill
from personajudge.simulate.truth import Story

Row = dict[str, Any]

# RealCompanion's share: 40 of 1,169 sampled messages.
MEMORY_RATE = 0.034
_PROPORTIONAL = 20
_CONTEXT_TURNS = 2
_DIFFICULTY = {RECALL: "easy", BOUNDARY: "easy", MULTI_HOP: "hard", APPLICATION: "hard"}


def history_rows(person: str, sessions: Sequence[ChatSession]) -> Iterator[Row]:
    for session in sessions:
        for turn in session.turns:
            yield {
                "format_version": FORMAT_VERSION,
                "id": turn.id,
                "person": person,
                "session": session.id,
                "time": turn.time.isoformat(),
                "role": turn.role,
                "text": turn.text,
            }


def make_items(
    story: Story, questions: Sequence[MemoryQuestion], probes: Sequence[HabitProbe], rng: Random
) -> list[Item]:
    """Items for `grade`. Each `reply` is the reference, until a system's takes its place."""
    rows = list(_chat_probes(story, rng))
    for quiz in questions:
        stratum = "enriched" if quiz.facts else "abstention"
        row = _item_fields("qa", stratum, quiz.type, quiz.question, quiz.answer)
        rows.append(row | _asked_after(story, quiz.after, quiz.facts))
    for probe in probes:
        row = _item_fields(
            "qa", "enriched", f"habit_{probe.type}", probe.fact.question, probe.right.text
        )
        rows.append(row | _asked_after(story, probe.after, [probe.fact]))
    person = story.life.person
    return [
        Item(id=f"{person}-i{number:03}", person=person, **row)
        for number, row in enumerate(rows, start=1)
    ]


def _item_fields(track: str, stratum: str, kind: str, prompt: str, reference: str) -> Row:
    tags = {"track": track, "stratum": stratum, "question_type": kind, "reply_is": "reference"}
    return {"prompt": prompt, "reply": reference, "reference": (reference,), "tags": tags}


def _asked_after(story: Story, session: int, facts: Sequence[Fact]) -> Row:
    evidence = [one for fact in facts for one in story.evidence(fact, session)]
    return {
        "time": story.sessions[session].end + timedelta(seconds=1),
        "evidence": tuple(dict.fromkeys(evidence)),
        "needs_memory": True,
    }


def _chat_probes(story: Story, rng: Random) -> Iterator[Row]:
    def turns_for(purpose: str) -> list[ChatTurn]:
        own = [one for each in story.sessions for one in each.turns if one.purpose == purpose]
        return rng.sample(own, len(own))

    plain, recalls = turns_for("small_talk"), turns_for("recall")
    strata: dict[ChatTurn, str] = {}
    for _ in range(min(_PROPORTIONAL, len(plain))):
        pool = recalls if rng.random() < MEMORY_RATE and recalls else plain
        strata[pool.pop()] = "proportional"
    strata |= dict.fromkeys(recalls, "enriched") | dict.fromkeys(turns_for("unknown"), "abstention")
    for number, session in enumerate(story.sessions):
        for at, turn in enumerate(session.turns):
            if turn not in strata:
                continue
            reply = session.turns[at + 1].text
            yield _item_fields("chat", strata[turn], turn.purpose, turn.text, reply) | {
                "probe": turn.id,
                "context": tuple(one.text for one in session.turns[:at][-_CONTEXT_TURNS:]),
                "evidence": tuple(story.evidence(turn.recalls, number - 1) if turn.recalls else ()),
                "needs_memory": turn.purpose != "small_talk",
            }


def halumem_user(
    story: Story, sessions: Sequence[ChatSession], questions: Sequence[MemoryQuestion]
) -> Row:
    """One line of HaluMem's data set."""
    number_of = {session: at for at, session in enumerate(story.sessions)}
    rows = []
    for session in sessions:
        row = _halumem_session(session)
        if session.is_filler:
            row["is_generated_qa_session"] = True
        else:
            at = number_of[session]
            points = [
                {"index": index, **point, "timestamp": _halumem_time(session.end)}
                for index, point in enumerate(_halumem_points(story, at), start=1)
            ]
            row |= {"memory_points_count": len(points), "memory_points": points}
            if asked := [_halumem_question(story, one) for one in questions if one.after == at]:
                row |= {"questions": asked, "question_count": len(asked)}
        rows.append(row)
    recorded = _halumem_time(sessions[0].start).rpartition(",")[0]
    return {
        "format_version": FORMAT_VERSION,
        "uuid": story.life.person,
        "persona_info": f"[Recorded on {recorded}] Name: {story.life.name}; Gender: not stated",
        "sessions": rows,
        "total_dialogue_token_length": sum(one["dialogue_token_length"] for one in rows),
        "total_question_count": len(questions),
    }


def _halumem_session(session: ChatSession) -> Row:
    turns = session.turns
    return {
        "start_time": _halumem_time(session.start),
        "end_time": _halumem_time(session.end),
        "memory_points_count": 0,
        "memory_points": [],
        "dialogue_turn_num": len(turns) // 2,
        "dialogue": [
            {
                "role": turn.role,
                "content": turn.text,
                "timestamp": _halumem_time(turns[at - at % 2].time),
                "dialogue_turn": at // 2,
            }
            for at, turn in enumerate(turns)
        ],
        "dialogue_token_length": tokens_in(turns),
    }


def _halumem_points(story: Story, at: int) -> Iterator[Row]:
    """A fact is a point when it is first said; a habit, when it is seen for the second time."""
    session = story.sessions[at].id
    for fact in story.life.facts:
        if story.said[fact][1 if fact.kind == "habit" else 0].session != session:
            continue
        history = [_halumem_memory(story, one)["memory_content"] for one in fact.predecessors]
        yield {
            **_halumem_memory(story, fact),
            "memory_source": "secondary" if fact.kind == "habit" else "system",
            "is_update": str(bool(history)),
            "original_memories": history,
            "importance": 1.0 if fact.field.startswith("health.") else 0.75,
        }
    for trap in story.plot.traps:
        if trap.kind == "false_recollection" and story.said[trap][0].session == session:
            true = _halumem_memory(story, trap.fact)
            claim = trap.fact.spec["claims"][0]
            false = fill(claim, {**trap.fact.slots, "v": trap.value or ""})
            yield {
                "memory_content": claim_about(story.life.name, false),
                "memory_type": true["memory_type"],
                "memory_source": "interference",
                "is_update": "False",
                "original_memories": [],
                "importance": 0.75,
                "reason": "Only the assistant said it.",
                "reference_memory_content": true["memory_content"],
                "reference_memory_type": true["memory_type"],
            }


def _halumem_question(story: Story, quiz: MemoryQuestion) -> Row:
    return {
        "question": quiz.question,
        "answer": quiz.answer,
        "evidence": [_halumem_memory(story, one) for one in quiz.facts],
        "difficulty": _DIFFICULTY.get(quiz.type, "medium"),
        "question_type": quiz.type,
    }


def _halumem_memory(story: Story, fact: Fact) -> dict[str, str]:
    kind = fact.spec.get("type", "Persona")
    if fact.kind == "episode" or fact.owner != SELF:
        kind = "Event" if fact.kind == "episode" else "Relationship"
    name = story.life.name if fact.owner == SELF else fact.owner
    return {"memory_content": claim_about(name, fact.claims[0]), "memory_type": f"{kind} Memory"}


def _halumem_time(time: datetime) -> str:
    return f"{MONTHS[time.month - 1][:3]} {time:%d, %Y, %H:%M:%S}"


def habit_lifelines(story: Story, sessions: Sequence[ChatSession]) -> Iterator[Row]:
    for index, session in enumerate(sessions):
        yield _habit_fields(story) | {
            "session_id": session.id,
            "session_index": index,
            "timestamp": session.start.isoformat(),
            "messages": [{"role": one.role, "content": one.text} for one in session.turns],
        }


def habit_probes_and_keys(
    story: Story, sessions: Sequence[ChatSession], probes: Sequence[HabitProbe]
) -> Iterator[tuple[Row, Row]]:
    for number, probe in enumerate(probes, start=1):
        last = story.sessions[probe.after]
        shared = _habit_fields(story) | {
            "probe_id": f"{story.life.person}-h{number:02}",
            "visible_history_scope": {"max_session_index": sessions.index(last)},
        }
        public = {
            "query": probe.fact.question,
            "choices": [{"choice_id": one.id, "text": one.text} for one in probe.choices],
            "timestamp": last.end.isoformat(),
        }
        yield shared | public, shared | _habit_key(story, probe)


def _habit_key(story: Story, probe: HabitProbe) -> Row:
    def sessions_of(sources: Iterable[Fact | Trap]) -> list[str]:
        return sorted({one.session for source in sources for one in story.said[source]})

    habit, other = probe.habit, probe.habit.other
    deciding = sessions_of([probe.fact])
    family = f"{story.life.person}-{habit.name}"
    return {
        "gold_choice_id": probe.right.id,
        "gold_action_text": probe.right.text,
        "probe_type": probe.type,
        "distractor_kinds": {one.id: one.role for one in probe.choices if one.role != RIGHT},
        "gold_evidence_session_ids": deciding,
        "decision_evidence_session_ids": deciding,
        "temporal_context_session_ids": sessions_of(probe.usual.predecessors),
        "nonbinding_evidence_session_ids": sessions_of([probe.suggestion]),
        "decision_unit_ids": [family],
        "habit_family": habit.name,
        "target_habit_ids": [family],
        "hidden_habit_graph": {
            "condition": probe.usual.scope,
            "default_action": probe.usual.value,
            f"{habit.other_kind}_condition": other.scope,
            f"{habit.other_kind}_action": other.value,
        },
    }


def _habit_fields(story: Story) -> Row:
    return {"format_version": FORMAT_VERSION, "user_id": story.life.person, "domain": "simulated"}
