"""`run` and `answer`: from a system, or its memory contexts, to scored predictions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Unpack

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.models.settings import EMBEDDED, refuse_scheduler
from personajudge.core.output_kinds import rows_of
from personajudge.core.outputs import Outputs, output_folder, refuse_input_folder
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.suites import systems
from personajudge.suites.habit.dataset import Case, read_dataset
from personajudge.suites.habit.evidence import mode_of
from personajudge.suites.habit.gold import gold_sessions, gold_state, refuse_missing_gold
from personajudge.suites.habit.layouts import Output, Session
from personajudge.suites.habit.outputs import OutputSource, files_of, read_contexts
from personajudge.suites.habit.results import HabitResult
from personajudge.suites.habit.scoring import SCORE_FILES, measure, method_named, save_scores
from personajudge.suites.systems import Memory, Probe, Response, RunOptions, SystemSource, Task

log = logging.getLogger("personajudge")

_ANSWER_FILES = {
    "predictions.jsonl": rows_of("a file of predictions", "probe_id", "conditions"),
    **SCORE_FILES,
}
_RUN_FILES = {
    "memory_contexts.jsonl": rows_of("a file of contexts", "memory_context"),
    **_ANSWER_FILES,
}
_INPUT_TOKENS = 40_000
# Memories are often single messages, and five distinct sessions must come of them.
_MEMORIES = 20


def run(
    data: PathArg,
    system: SystemSource,
    out: PathArg,
    *,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> HabitResult:
    """Replay each lifeline to a system, ask each probe at its cut-off, and score the choices.

    Args:
        data: One domain's folder, or a folder of them.
        system: A baseline's name, `module:object`, or the object.
        out: A folder for the memory contexts, the predictions and their scores.
        force: Replace a file that is no earlier output of this kind.
        **options: `k` (20 by default), `answerer`, and the rest.
    """
    dataset = read_dataset(data)
    refuse_missing_gold(system, dataset.cases)
    refuse_input_folder(out, data)
    inputs = (*dataset.files, options.get("system_config"))
    files = output_folder(out, _RUN_FILES, *inputs, force=force)
    cases = dataset.cases
    options.setdefault("k", _MEMORIES)
    _settle_answerer(options)
    lifelines = {case.person: case.lifeline for case in cases}
    history = [one for person, own in lifelines.items() for one in _messages(person, own)]
    probes = [_probe(case) for case in cases]
    replay = systems.run_system(history, probes, system, keep_order=True, **options)
    session_of = {one.id: str(one.session) for one in history}
    outputs = []
    for case, response in zip(cases, replay.responses, strict=True):
        # A ranking is the method's own; a whole history counts as far as it was read.
        is_whole = mode_of(replay.system) == "context"
        cited = response.shown if is_whole else response.retrieved or ()
        sessions = (session_of.get(one, one) for memory in cited for one in memory.sources)
        outputs.append(_output(case, replay.system, sessions, response, replay.signature))
    files.spare_if(replay.judged_nothing)
    files["memory_contexts.jsonl"].write_rows(map(_context_row, outputs, replay.responses))
    result = measure(dataset, outputs, replay.system)
    result = result.model_copy(update={"run": replay, "usage": replay.answerer_usage})
    return _save(result, outputs, files)


def answer(
    data: PathArg,
    contexts: OutputSource,
    out: PathArg,
    *,
    method: str | None = None,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> HabitResult:
    """Have the fixed answerer choose from a method's memory contexts, and score the choices.

    Args:
        data: One domain's folder, or a folder of them.
        contexts: `memory_contexts.jsonl`, one such file for each domain, or rows as dicts.
        out: A folder for the predictions and their scores.
        method: The method's name, as for `score`.
        force: Replace a file that is no earlier output of this kind.
        **options: `answerer`, `answerer_base_url`, and the rest.
    """
    dataset = read_dataset(data)
    given = read_contexts(contexts, dataset.cases)
    method = method_named(method, given)
    files = output_folder(out, _ANSWER_FILES, *files_of(contexts), *dataset.files, force=force)
    _settle_answerer(options)
    if "k" in options or "system_config" in options:
        raise InputError("no system is run here", fix="leave out --k and --system-config")
    if options.get("answerer") is None:
        log.warning("No --answerer was named, so choices are picked by shared words alone.")
    tasks = [
        Task(_probe(case).query(), _lines(context.memory_context))
        for case, context in zip(dataset.cases, given, strict=True)
        if not context.has_failed
    ]
    with systems.open_answerer(**options) as answerer:
        replies = answerer.answer(tasks)
        if cut := sum(one.dropped > 0 for one in replies):
            log.warning("%d context(s) lost their last lines to the answerer's window.", cut)
        conditions: JsonValue = {"answerer": answerer.describe()}
        outputs, due = [], iter(replies)
        for case, context in zip(dataset.cases, given, strict=True):
            failure = context.failure or "the method failed"
            reply = systems.Reply(failure=failure) if context.has_failed else next(due)
            outputs.append(_output(case, method, context.evidence_session_ids, reply, conditions))
    result = measure(dataset, outputs, method).model_copy(update={"usage": answerer.usage})
    return _save(result, outputs, files)


def _settle_answerer(options: RunOptions) -> None:
    refuse_scheduler(options, "HABIT-Bench")
    if options.get("model", EMBEDDED) != EMBEDDED:
        raise InputError(
            "--model names a judge, and HABIT-Bench needs none",
            fix="name the LLM that chooses with --answerer and --answerer-base-url",
        )
    options.setdefault("answerer_context_tokens", _INPUT_TOKENS)


def _messages(person: str, lifeline: Sequence[Session]) -> Iterator[Message]:
    """System and tool messages are the assistant's, with that role as their speaker."""
    for session in lifeline:
        for at, turn in enumerate(session.messages):
            yield Message(
                id=_message_id(session, at),
                role="user" if turn.role == "user" else "assistant",
                speaker=turn.role if turn.role in ("system", "tool") else None,
                text=turn.content,
                person=person,
                session=session.session_id,
                time=session.timestamp,
            )


def _message_id(session: Session, position: int) -> str:
    return f"{session.session_id}#{position}"


def _probe(case: Case) -> Probe:
    last = next((one for one in reversed(case.visible) if one.messages), None)
    first = next((one for one in case.lifeline if one.messages), None)
    return Probe(
        id=case.probe.probe_id,
        text=case.probe.query,
        person=case.person,
        after=_message_id(last, len(last.messages) - 1) if last else None,
        before=_message_id(first, 0) if first and not last else None,
        time=case.probe.timestamp,
        choices=case.probe.options,
        evidence=gold_sessions(case.key),
        state=gold_state(case.key),
    )


def _lines(context: str) -> list[Memory]:
    """So that a context which is too long loses its end, and not the whole of it."""
    return [Memory(text=line) for line in context.splitlines() if line.strip()]


def _output(
    case: Case,
    method: str,
    sessions: Iterable[str],
    reply: Response | systems.Reply,
    conditions: JsonValue,
) -> Output:
    return Output(
        probe_id=case.probe.probe_id,
        domain=case.domain,
        method_name=method,
        choice_id=reply.choice,
        evidence_session_ids=list(dict.fromkeys(sessions)),
        status="failed" if reply.failure else None,
        failure=reply.failure,
        conditions=conditions,
    )


def _context_row(output: Output, response: Response) -> dict[str, Any]:
    """No more text than the protocol's answerer reads, or each row could hold a whole lifeline."""
    shown = response.shown
    totals = accumulate(estimate_tokens(one.text) for one in shown)
    kept = [one for one, total in zip(shown, totals, strict=True) if total <= _INPUT_TOKENS]
    lines = (f"({one.time.date()}) {one.text}" if one.time else one.text for one in kept)
    # An answerer's failure is none of the method's, whose context can be answered again.
    has_context = response.retrieved is not None
    hidden = {"choice_id", "conditions", *(("status", "failure") if has_context else ())}
    return {
        "format_version": FORMAT_VERSION,
        **output.model_dump(exclude_none=True, exclude=hidden),
        "memory_context": "\n".join(lines),
    }


def _save(result: HabitResult, outputs: Sequence[Output], files: Outputs) -> HabitResult:
    files.spare_if(result.judged_nothing)
    files["predictions.jsonl"].write_rows(
        {"format_version": FORMAT_VERSION, **one.model_dump(exclude_none=True)} for one in outputs
    )
    return save_scores(result, files)
