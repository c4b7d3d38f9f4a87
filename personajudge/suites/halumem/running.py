"""`run`: a system over HaluMem's data set, into the official system file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, Unpack

from personajudge.core.errors import InputError, SetupError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.settings import refuse_scheduler
from personajudge.core.outputs import output_folder, rows_of, saved
from personajudge.core.readers import TableSource
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.core.results import Result, Table
from personajudge.suites.halumem.judging import Fields
from personajudge.suites.halumem.layouts import GoldQuestion, GoldUser, read_users
from personajudge.suites.halumem.scoring import SCORED, HaluMemResult
from personajudge.suites.halumem.scoring import score as score_results
from personajudge.suites.systems import (
    Driver,
    Memory,
    Probe,
    Response,
    RunOptions,
    Session,
    SystemRun,
    SystemSource,
    judge_options,
    run_system,
)


class HaluMemRun(Result):
    """`results` is the system file. It holds the `people` whose replay came to its end."""

    kind: Literal["halumem_run"] = "halumem_run"
    format_version: int = FORMAT_VERSION
    results: str
    people: int
    run: SystemRun
    scored: HaluMemResult | None = None

    @property
    def is_complete(self) -> bool:
        judge_failed = self.scored and self.scored.first_failure
        return not (self.run.failed or self.run.broken or judge_failed)

    @property
    def judged_nothing(self) -> bool:
        return (self.scored or self.run).judged_nothing

    _HEADLINES = HaluMemResult._HEADLINES

    def _tables(self) -> dict[str, Table]:
        return (self.scored._tables() if self.scored else {}) | self.run._tables()


_RESULTS = "system_results.jsonl"
_FILES = {_RESULTS: rows_of("a system file", "uuid", "conditions"), "run.json": saved(HaluMemRun)}
_FOUND_FOR_A_QUESTION = 20
_FOUND_FOR_AN_UPDATE = 10
# A baseline that returns the whole history would fill the file with copies of it.
_MOST_RECORDED = 100


def run(
    data: TableSource,
    system: SystemSource,
    out: PathArg,
    *,
    score: bool = False,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> HaluMemRun:
    """Replay each user's chat sessions to a system, and record what it stores, finds and says.

    Args:
        data: HaluMem's data set, or its users as dicts.
        system: A baseline's name, `module:object`, or the object. It needs `memories()`.
        out: A folder for `system_results.jsonl` and `run.json`.
        score: Also judge the results, into `scored.json`.
        force: Replace a file that is no earlier output of this kind.
        **options: `k` (20 by default), `answerer`, the judge's `model` and the rest.
    """
    users, _ = read_users(data, GoldUser)
    history = [message for user in users for message in _messages(user, file_of(data))]
    probes = [probe for user in users for probe in _probes(user)]
    refuse_scheduler(options, "HaluMem")
    options.setdefault("k", _FOUND_FOR_A_QUESTION)
    kinds = _FILES | ({"scored.json": SCORED} if score else {})
    files = output_folder(out, kinds, data, options.get("system_config"), force=force)
    recorder = _Recorder({user.uuid: user for user in users})
    replay = run_system(
        history,
        probes,
        system,
        after_session=recorder.record,
        needs=("memories", "search"),
        keep_order=True,
        **options,
    )
    responses = {one.id: one for one in replay.responses}
    lines = [
        {
            "format_version": FORMAT_VERSION,
            "uuid": user.uuid,
            "user_name": user.name,
            "conditions": replay.signature,
            "sessions": list(_sessions(user, recorder.notes, responses)),
        }
        for user in users
        # Written with empty sessions, a crash would be scored as forgetting.
        if user.uuid not in replay.broken
    ]
    if not lines:
        raise SetupError(
            f"no user's replay came to its end: {next(iter(replay.broken.values()))}",
            fix="mend the system, and run again",
        )
    result = HaluMemRun(results=str(Path(out, _RESULTS)), people=len(lines), run=replay)
    files.spare_if(replay.judged_nothing)
    files[_RESULTS].write_rows(lines)
    files["run.json"].write_json(result)
    if not score:
        return result
    judge = judge_options(options, replay.answerer_usage)
    scored_file = Path(out, "scored.json") if files[_RESULTS].is_written else None
    scored = score_results(lines, out=scored_file, force=force, **judge)
    return result.model_copy(update={"scored": scored})


class _Recorder:
    """After each chat session: what is new in the store, and what each update's search finds."""

    def __init__(self, users: Mapping[str, GoldUser]) -> None:
        self.notes: dict[tuple[str, int], Fields] = {}
        self._users = users
        self._stored: dict[str, Counter[str]] = defaultdict(Counter)
        self._seconds = 0.0

    def record(self, person: str | None, session: Session, driver: Driver) -> None:
        user, position = self._users[str(person)], int(session.id)
        before, self._seconds = self._seconds, driver.effort("ingest").seconds
        stored = Counter(one.text for one in driver.memories())
        added, self._stored[user.uuid] = stored - self._stored[user.uuid], stored
        notes: Fields = {"add_dialogue_duration_ms": 1000 * (self._seconds - before)}
        self.notes[user.uuid, position] = notes
        if user.sessions[position].is_generated_qa_session:
            return
        notes["extracted_memories"] = list(added.elements())
        notes["memory_points"] = []
        for point in user.sessions[position].memory_points:
            fields = point.model_dump(exclude_unset=True)
            if point.is_update == "True":
                text = point.memory_content
                probe = Probe(id="update", text=text, evidence=(session.id,), state=(text,))
                found = driver.retrieve(probe, _FOUND_FOR_AN_UPDATE)[:_MOST_RECORDED]
                fields["memories_from_system"] = list(map(_dated, found))
            notes["memory_points"].append(fields)


def _messages(user: GoldUser, file: str | None) -> list[Message]:
    messages = []
    for at, session in enumerate(user.sessions):
        if not session.dialogue and (session.memory_points or session.questions):
            raise InputError(
                f"user {user.uuid} has a chat session with gold but no messages",
                file=file,
                field=f"sessions.{at}.dialogue",
                fix="restore its dialogue, or remove the session",
            )
        messages += session.messages(at, user.uuid)
    if not messages:
        raise InputError(f"user {user.uuid} has no messages", file=file, fix="remove that line")
    return messages


def _probes(user: GoldUser) -> Iterator[Probe]:
    told_in: dict[str, str] = {}
    for at, session in enumerate(user.sessions):
        if session.is_generated_qa_session:
            continue
        told_in |= {point.memory_content: str(at) for point in session.memory_points}
        for number, question in enumerate(session.questions):
            facts = tuple(one.memory_content for one in question.evidence)
            last = session.messages(at, user.uuid)[-1]
            yield Probe(
                id=f"{user.uuid}/{at}/{number}",
                text=question.question,
                person=user.uuid,
                after=last.id,
                time=last.time,
                evidence=tuple(told_in[fact] for fact in facts if fact in told_in),
                state=facts,
            )


def _sessions(
    user: GoldUser, notes: Mapping[tuple[str, int], Fields], responses: Mapping[str, Response]
) -> Iterator[Fields]:
    for at, session in enumerate(user.sessions):
        noted = notes.get((user.uuid, at), {})
        if session.is_generated_qa_session:
            yield {"is_generated_qa_session": True, **noted}
            continue
        yield {
            "memory_points": [],
            "dialogue": [turn.model_dump(exclude_unset=True) for turn in session.dialogue],
            "extracted_memories": [],
            **noted,
            "questions": [
                _answered(question, responses[f"{user.uuid}/{at}/{number}"])
                for number, question in enumerate(session.questions)
            ],
        }


def _answered(question: GoldQuestion, response: Response) -> Fields:
    shown = response.shown
    is_recorded = response.retrieved is not None and len(shown) <= _MOST_RECORDED
    return {
        **question.model_dump(exclude_unset=True),
        "context": "\n".join(f"- {_dated(one)}" for one in shown) if is_recorded else None,
        "search_duration_ms": 1000 * response.search_seconds,
        "system_response": response.reply,
        "response_duration_ms": 1000 * response.answer_seconds,
        **({"system_failure": response.failure} if response.failure else {}),
    }


def _dated(memory: Memory) -> str:
    text = " ".join(memory.text.split())
    return f"{memory.time.isoformat()}: {text}" if memory.time else text
