"""`run` and `answer`: from a system, or its memory contexts, to scored predictions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Unpack

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.models.settings import engine_settings, refuse_scheduler
from personajudge.core.outputs import Outputs, output_folder, refuse_input_folder, rows_of
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.suites.habit.dataset import (
    KeyedProbe,
    LifelineSession,
    Prediction,
    PredictionSource,
    ProbeKey,
    files_of,
    read_contexts,
    read_dataset,
)
from personajudge.suites.habit.scoring import (
    SCORE_FILES,
    HabitResult,
    method_named,
    mode_of,
    score_and_save,
)
from personajudge.suites.systems import (
    Memory,
    Probe,
    Reply,
    Response,
    RunOptions,
    SystemSource,
    Task,
    baseline_name,
    judge_options,
    open_answerer,
    run_system,
)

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
_ACTION_FOR = {
    "direct_use": "default_action",
    "boundary": "boundary_action",
    "exception": "exception_action",
}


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
    _refuse_missing_gold(system, dataset.cases)
    refuse_input_folder(out, data)
    inputs = (*dataset.files, options.get("system_config"))
    files = output_folder(out, _RUN_FILES, *inputs, force=force)
    options.setdefault("k", _MEMORIES)
    _settle_answerer(options)
    lifelines = {case.person: case.lifeline for case in dataset.cases}
    history = [one for person, own in lifelines.items() for one in _messages(person, own)]
    probes = list(map(_probe, dataset.cases))
    replay = run_system(history, probes, system, keep_order=True, **options)
    session_of = {one.id: str(one.session) for one in history}
    # A ranking is the method's own; a whole history counts as far as it was read.
    is_whole = mode_of(replay.system) == "context"
    predictions = []
    for case, response in zip(dataset.cases, replay.responses, strict=True):
        cited = response.shown if is_whole else response.retrieved or ()
        sessions = (session_of.get(one, one) for memory in cited for one in memory.sources)
        predictions.append(_prediction(case, replay.system, sessions, response, replay.signature))
    _save_predictions(predictions, files)
    files["memory_contexts.jsonl"].write_rows(map(_context_row, predictions, replay.responses))
    return score_and_save(dataset, predictions, replay.system, files, replay, replay.answerer_usage)


def answer(
    data: PathArg,
    contexts: PredictionSource,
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
    with open_answerer(**options) as answerer:
        replies = answerer.answer(tasks)
    if cut := sum(one.dropped > 0 for one in replies):
        log.warning("%d context(s) lost their last lines to the answerer's window.", cut)
    conditions: JsonValue = {"answerer": answerer.describe()}
    predictions, due = [], iter(replies)
    for case, one in zip(dataset.cases, given, strict=True):
        reply = Reply(failure=one.failure or "the method failed") if one.has_failed else next(due)
        predictions.append(_prediction(case, method, one.evidence_session_ids, reply, conditions))
    _save_predictions(predictions, files)
    return score_and_save(dataset, predictions, method, files, usage=answerer.usage)


def _settle_answerer(options: RunOptions) -> None:
    refuse_scheduler(options, "HABIT-Bench")
    if engine_settings(**judge_options(options)).is_llm:
        raise InputError(
            "--model names a judge, and HABIT-Bench needs none",
            fix="name the LLM that chooses with --answerer and --answerer-base-url",
        )
    options.setdefault("answerer_context_tokens", _INPUT_TOKENS)


def _messages(person: str, lifeline: Sequence[LifelineSession]) -> Iterator[Message]:
    """System and tool messages are the assistant's, with that role as their speaker."""
    for session in lifeline:
        for at, turn in enumerate(session.messages):
            yield Message(
                id=f"{session.session_id}#{at}",
                role="user" if turn.role == "user" else "assistant",
                speaker=turn.role if turn.role in ("system", "tool") else None,
                text=turn.content,
                person=person,
                session=session.session_id,
                time=session.timestamp,
            )


def _probe(case: KeyedProbe) -> Probe:
    last = next((one for one in reversed(case.visible) if one.messages), None)
    first = next((one for one in case.lifeline if one.messages), None)
    return Probe(
        id=case.probe.probe_id,
        text=case.probe.query,
        person=case.person,
        after=f"{last.session_id}#{len(last.messages) - 1}" if last else None,
        before=f"{first.session_id}#0" if first and not last else None,
        time=case.probe.timestamp,
        choices=case.probe.options,
        evidence=_gold_sessions(case.key),
        state=_gold_state(case.key),
    )


def _gold_sessions(key: ProbeKey) -> tuple[str, ...]:
    """The decisive ones first, since they are also the oracle's ranking."""
    return (*key.evidence, *key.temporal_context_session_ids) if key.evidence else ()


def _gold_state(key: ProbeKey) -> tuple[str, ...]:
    """The action that holds for this probe or, if the key does not tell which, the whole habit."""
    graph = key.hidden_habit_graph
    by_type = graph.get(_ACTION_FOR.get(str(key.probe_type), "")) if isinstance(graph, dict) else ""
    action = key.gold_action_text or key.gold_action or by_type
    return tuple(_facts(action or graph))


def _refuse_missing_gold(system: SystemSource, cases: Sequence[KeyedProbe]) -> None:
    """An oracle that is told nothing guesses, and its score would pass for a ceiling."""
    name = baseline_name(system)
    for oracle, gold, fields in (
        ("oracle-state", _gold_state, "gold_action_text or hidden_habit_graph"),
        ("oracle-evidence", _gold_sessions, "gold_evidence_session_ids"),
    ):
        if name == oracle and (bare := [one.probe.probe_id for one in cases if not gold(one.key)]):
            raise InputError(
                f"{oracle} has nothing to return for {listed(bare)}: no {fields} is in the key",
                fix="add it to those rows of private/probe_key.jsonl, or name another system",
            )


def _facts(graph: JsonValue, label: str = "habit") -> Iterator[str]:
    if isinstance(graph, dict):
        for name, value in graph.items():
            if not name.endswith(("_id", "_ids")):
                yield from _facts(value, name.replace("_", " "))
    elif isinstance(graph, list):
        for value in graph:
            yield from _facts(value, label)
    elif graph is not None and str(graph).strip():
        yield f"{label}: {graph}"


def _lines(context: str) -> list[Memory]:
    """So that a context which is too long loses its end, and not the whole of it."""
    return [Memory(text=line) for line in context.splitlines() if line.strip()]


def _prediction(
    case: KeyedProbe,
    method: str,
    sessions: Iterable[str],
    reply: Response | Reply,
    conditions: JsonValue,
) -> Prediction:
    return Prediction(
        probe_id=case.probe.probe_id,
        domain=case.domain,
        method_name=method,
        choice_id=reply.choice,
        evidence_session_ids=list(dict.fromkeys(sessions)),
        status="failed" if reply.failure else None,
        failure=reply.failure,
        conditions=conditions,
    )


def _context_row(prediction: Prediction, response: Response) -> dict[str, Any]:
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
        **prediction.model_dump(exclude_none=True, exclude=hidden),
        "memory_context": "\n".join(lines),
    }


def _save_predictions(predictions: Sequence[Prediction], files: Outputs) -> None:
    files.spare_if(all(one.has_failed for one in predictions))
    rows = (one.model_dump(exclude_none=True) for one in predictions)
    files["predictions.jsonl"].write_rows({"format_version": FORMAT_VERSION, **one} for one in rows)
