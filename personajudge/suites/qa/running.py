"""Running a system on an exam, and scoring what it found and answered."""

from collections.abc import Sequence

from personajudge.core.models.settings import refuse_scheduler
from personajudge.core.output_kinds import ANSWERS
from personajudge.core.outputs import Outputs
from personajudge.core.records import Message
from personajudge.suites.qa.questions import Attempt, Exam
from personajudge.suites.qa.results import QAResult, Retrieval
from personajudge.suites.qa.scoring import SCORE_FILES, judgeable, save, score_answers, signed
from personajudge.suites.systems import (
    Probe,
    RunOptions,
    SystemRun,
    SystemSource,
    judge_options,
    ranking,
    run_system,
)

RUN_FILES = {"answers.jsonl": ANSWERS, **SCORE_FILES}

_CUTS = (1, 5, 10)


def run_exam(
    exam: Exam,
    history: Sequence[Message],
    system: SystemSource,
    *,
    files: Outputs,
    search_only: bool,
    options: RunOptions,
) -> QAResult:
    """Every question is asked at the end of its history, which must be in order.

    Those that this judge cannot take are still answered, so that another can score the file.
    """
    if search_only:
        refuse_scheduler(options, "a run that only searches")
    judged = exam if search_only else judgeable(exam, options)
    last = {message.person: message.id for message in history}
    probes = [
        Probe(
            id=one.id,
            text=one.text,
            person=one.person,
            after=last[one.person],
            time=one.time,
            evidence=one.evidence or one.evidence_sessions,
        )
        for one in exam.questions
    ]
    run = run_system(history, probes, system, answer=not search_only, keep_order=True, **options)
    # Written before judging, so that a judge that cannot start loses none of the replay.
    files.spare_if(run.judged_nothing)
    files["answers.jsonl"].write_rows(run.responses)
    if search_only:
        result = _unjudged(judged, run)
    else:
        attempts = {one.id: Attempt(one.reply, one.failure) for one in run.responses}
        engine = judge_options(options, run.answerer_usage)
        result = score_answers(judged, attempts, engine, run.signature)
    found = _retrieval(judged, run, history)
    return save(result.model_copy(update={"run": run, "retrieval": found}), files)


def _unjudged(exam: Exam, run: SystemRun) -> QAResult:
    return QAResult(
        suite=exam.suite,
        questions=len(exam.questions),
        exclusions=dict(exam.exclusions),
        failed=run.failed,
        failures={"system_error": run.failed} if run.failed else {},
        signature=signed(exam, {"model": "no judge", **run.signature}),
    )


def _retrieval(exam: Exam, run: SystemRun, history: Sequence[Message]) -> dict[str, Retrieval]:
    """A level is left out if the system cites nothing at it: that is no score of 0."""
    if run.system == "full-history":  # It returns everything, and ranks nothing.
        return {}
    levels: dict[str, set[str | None]] = {
        "messages": {message.id for message in history},
        "sessions": {message.session for message in history},
    }
    return {
        level: _ranked(exam, run, by_session=level == "sessions")
        for level, ids in levels.items()
        if any(
            not ids.isdisjoint(one.sessions if level == "sessions" else one.sources)
            for one in run.responses
        )
    }


def _ranked(exam: Exam, run: SystemRun, *, by_session: bool) -> Retrieval:
    k = int(str(run.signature["k"]))
    cuts = [*(cut for cut in _CUTS if cut < k), k]
    rows: dict[str, list[tuple[Sequence[str] | None, Sequence[str], str]]] = {}
    responses = {one.id: one for one in run.responses}
    for question in exam.questions:
        response = responses[question.id]
        found = response.sessions if by_session else response.sources
        gold = question.evidence_sessions if by_session else question.evidence
        rows.setdefault(question.category, []).append(
            (
                None if response.retrieved is None else found,
                () if question.is_abstention else gold,
                question.person,
            )
        )
    return Retrieval(
        overall=ranking([row for group in rows.values() for row in group], cuts),
        by_category={name: ranking(rows[name], cuts) for name in exam.categories if name in rows},
    )
