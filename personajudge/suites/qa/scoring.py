"""Answers against their questions: our judge, with token F1 and recorded verdicts beside it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, cast

from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EMBEDDED, EngineOptions
from personajudge.core.output_kinds import VERDICTS, saved
from personajudge.core.outputs import Outputs
from personajudge.core.records import Item, Verdict
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.core.text import without_reasoning
from personajudge.judge.grading import grade
from personajudge.judge.summary import Graded, summarise
from personajudge.rubrics import Rubric, load_rubric
from personajudge.suites.qa.questions import Attempt, Exam, Question
from personajudge.suites.qa.results import QAResult, Scores
from personajudge.suites.systems import Figure, RunOptions, judge_options

SCORE_FILES = {"result.json": saved(QAResult), "verdicts.jsonl": VERDICTS}

_CRITERION = "answer"
_ABSENT = Attempt(None)


class _Marked(NamedTuple):
    question: Question
    verdict: Verdict
    token_f1: float | None
    recorded: bool | None


def judgeable(exam: Exam, engine: EngineOptions) -> Exam:
    if engine.get("model", EMBEDDED) != EMBEDDED:
        return exam
    return exam.without(
        lambda one: f"{one.category}, which takes an LLM to judge" if one.rubric else None
    )


def score_answers(
    exam: Exam,
    attempts: Mapping[str, Attempt],
    engine: EngineOptions,
    conditions: Signature | None = None,
) -> QAResult:
    """A question without a reply is a failed row: it is in the bounds, and in no mean."""
    verdicts, judge, usage = _judged(exam.questions, attempts, engine)
    signature = signed(exam, {**judge, **(conditions or {})})
    rubric = load_rubric(_CRITERION)
    marked = [
        _marked(exam, one, attempts.get(one.id, _ABSENT), verdicts.get(one.id), rubric, signature)
        for one in exam.questions
    ]
    categories = _grouped(marked, lambda one: one.category, rubric)
    kinds = _grouped(marked, lambda one: str(one.is_abstention), rubric)
    people = {one.person for one in exam.questions}
    means = [one.accuracy.mean for one in categories.values() if one.accuracy.mean is not None]
    is_whole = len(means) == len(categories)
    failures = Counter(one.verdict.failure for one in marked if one.verdict.failure)
    return QAResult(
        suite=exam.suite,
        questions=len(marked),
        exclusions=dict(exam.exclusions),
        failed=failures.total(),
        failures=dict(failures),
        overall=_scores(marked, rubric),
        answerable=kinds.get("False"),
        abstention=kinds.get("True"),
        category_mean=fmean(means) if is_whole else None,
        category_mean_reason=None if is_whole else "undefined: a whole category failed",
        by_category={name: categories[name] for name in exam.categories if name in categories},
        by_person=(
            _grouped(marked, lambda one: one.person, rubric) if len(people) < len(marked) else {}
        ),
        usage=usage,
        signature=signature,
        verdicts=tuple(one.verdict for one in marked),
    )


def signed(exam: Exam, settings: Signature) -> Signature:
    """The questions are part of it, so a figure with other exclusions has another signature."""
    asked = sorted((one.category, one.text, one.reference) for one in exam.questions)
    return sign({**settings, "task": f"suite {exam.suite}", "questions": short_hash(asked)})


def save(result: QAResult, files: Outputs) -> QAResult:
    files.spare_if(result.judged_nothing)
    files["result.json"].write_json(result)
    files["verdicts.jsonl"].write_rows(result.verdicts)
    return result


def _judged(
    questions: Sequence[Question], attempts: Mapping[str, Attempt], engine: EngineOptions
) -> tuple[dict[str, Verdict], Signature, Usage]:
    by_rubric: dict[PathArg, list[Item]] = defaultdict(list)
    for one in questions:
        reply = attempts.get(one.id, _ABSENT).reply
        if reply is not None:
            item = Item(id=one.id, reply=reply, prompt=one.text, reference=one.reference)
            by_rubric[one.rubric or _CRITERION].append(item)
    verdicts: dict[str, Verdict] = {}
    judge: Signature = {"model": engine.get("model", EMBEDDED)}
    usage = Usage()
    for rubric in sorted(by_rubric, key=lambda name: name != _CRITERION):
        options = judge_options(cast(RunOptions, engine), usage)
        result = grade(by_rubric[rubric], rubric, **options)
        if verdicts:
            judge[f"{result.rubric}_judge"] = result.signature["id"]
        else:
            judge = {key: value for key, value in result.signature.items() if key != "id"}
        verdicts.update((one.id, one) for one in result.verdicts)
        usage += result.usage
    return verdicts, judge, usage


def _marked(
    exam: Exam,
    question: Question,
    attempt: Attempt,
    verdict: Verdict | None,
    rubric: Rubric,
    signature: Signature,
) -> _Marked:
    verdict = verdict or Verdict(
        id=question.id,
        criterion=_CRITERION,
        status="failed",
        failure="system_error" if attempt.failure else "no_answer",
        reason=attempt.failure or "There is no answer to this question.",
        scale=rubric.criteria[0].labels,
    )
    reply = attempt.reply
    f1 = None if reply is None else exam.token_f1(question, without_reasoning(reply))
    tags = {"category": question.category, "abstention": question.is_abstention, "token_f1": f1}
    placed = {"person": question.person, "tags": tags, "signature": signature}
    return _Marked(question, verdict.model_copy(update=placed), f1, attempt.recorded)


def _grouped(
    marked: Sequence[_Marked], name_of: Callable[[Question], str], rubric: Rubric
) -> dict[str, Scores]:
    groups = defaultdict(list)
    for one in marked:
        groups[name_of(one.question)].append(one)
    return {name: _scores(rows, rubric) for name, rows in groups.items()}


def _scores(marked: Sequence[_Marked], rubric: Rubric) -> Scores:
    people = [one.question.person for one in marked]
    graded = [
        Graded(Item(id=one.question.id, reply=""), (one.verdict,), one.question.person)
        for one in marked
    ]
    return Scores(
        questions=len(marked),
        accuracy=summarise(graded, rubric).criteria[_CRITERION],
        token_f1=_figure([one.token_f1 for one in marked], people),
        recorded=_figure([one.recorded for one in marked], people),
    )


def _figure(scores: Sequence[float | None], people: Sequence[str]) -> Figure:
    known = [(one, person) for one, person in zip(scores, people, strict=True) if one is not None]
    return Figure.of([float(score) for score, _ in known], [person for _, person in known])
