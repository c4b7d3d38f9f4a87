"""What LoCoMo and LongMemEval share: questions about long chats, and the scoring of answers.

A suite reads its data file into a `QuestionSet`, and filters it once. Then `score_answers` judges
answers from a file, or `run_questions` gets them from a system first.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import Literal, NamedTuple, Self, TypeVar

import Stemmer
from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import refuse_scheduler
from personajudge.core.outputs import ANSWERS, VERDICTS, Outputs, saved
from personajudge.core.readers import Columns, Row, TableSource, read_table
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import refuse_repeats
from personajudge.core.records import FORMAT_VERSION, Item, Message, Record, Verdict
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.core.text import without_reasoning
from personajudge.judge.factory import JudgeChoice
from personajudge.judge.results import Summary
from personajudge.judge.summary import Graded, Tally
from personajudge.rubrics import Rubric, load_rubric
from personajudge.suites.figures import Mean, Ranking, grouped, mean_of, ranking, sorted_groups
from personajudge.suites.grading import SuiteGrader, judge_signature
from personajudge.suites.systems import Probe, RunOptions, SystemRun, SystemSource, run_system

K = TypeVar("K", bound=Hashable)

ABSTENTION = "abstention"

_CRITERION = "answer"
_CUTS = (1, 5, 10)
_COLUMNS = Columns(
    {
        "id": ("question_id",),
        "reply": ("hypothesis", "response", "prediction", "generated_answer"),
        "failure": (),
        "autoeval_label": (),
    },
    required=("id", "reply"),
    last_resorts={"reply": ("answer",)},
)
_PUNCTUATION = str.maketrans("", "", string.punctuation)
_DROPPED_WORDS = re.compile(r"\b(?:a|an|the|and)\b")


@dataclass(frozen=True)
class Question:
    """`reference` is what the judge is given, and `answer` what token F1 compares with.

    `rubric` is a file for a question that the rubric `answer` does not fit.
    """

    id: str
    person: str
    text: str
    category: str
    reference: tuple[str, ...]
    answer: str | None = None
    is_abstention: bool = False
    evidence: tuple[str, ...] = ()
    evidence_sessions: tuple[str, ...] = ()
    time: datetime | None = None
    rubric: PathArg | None = None


@dataclass(frozen=True)
class Answer:
    """A reply, or why there is none. `recorded` is the verdict that came with the file."""

    reply: str | None
    failure: str | None = None
    recorded: bool | None = None


@dataclass(frozen=True)
class QuestionSet:
    """The questions that count, and how many were left out for each reason."""

    suite: str
    categories: Sequence[str]
    token_f1: Callable[[Question, str], float | None]
    questions: Sequence[Question]
    exclusions: Counter[str] = field(default_factory=Counter)

    def without(self, reason_for: Callable[[Question], str | None]) -> Self:
        """Less the questions for which there is a reason."""
        reasons = [reason_for(one) for one in self.questions]
        kept = [one for one, reason in zip(self.questions, reasons, strict=True) if not reason]
        exclusions = self.exclusions + Counter(filter(None, reasons))
        if not kept:
            causes = "; ".join(f"{count} {reason}" for reason, count in exclusions.items())
            raise InputError(f"no question is left ({causes})", fix="exclude fewer of them")
        return replace(self, questions=kept, exclusions=exclusions)

    def without_categories(self, names: Iterable[str] | str) -> Self:
        unwanted = {names} if isinstance(names, str) else set(names)
        known = (*self.categories, ABSTENTION)
        if unknown := sorted(unwanted.difference(known)):
            raise InputError(
                f"{shown(unknown[0])} is not a category of {self.suite}",
                fix=f"exclude any of {', '.join(known)}",
            )

        def reason(one: Question) -> str | None:
            name = ABSTENTION if one.is_abstention and ABSTENTION in unwanted else one.category
            return f"{name}, as asked" if name in unwanted else None

        return self.without(reason)

    def without_unattempted_categories(self, attempted: Collection[str]) -> Self:
        """A category with no answer at all was skipped on purpose. Single gaps are failures."""
        tried = {one.category for one in self.questions if one.id in attempted}
        return self.without(
            lambda one: None if one.category in tried else f"{one.category}, none of them answered"
        )

    def first(self, people: int | None) -> Self:
        if people is None:
            return self
        if people < 1:
            raise InputError(f"the limit is {people}", fix="give 1 or more")
        kept = set(list(dict.fromkeys(one.person for one in self.questions))[:people])
        return self.without(lambda one: None if one.person in kept else "beyond the limit")

    def without_unjudgeable(self, grader: SuiteGrader) -> Self:
        rubrics = {one.rubric for one in self.questions if one.rubric}
        refused = {rubric for rubric in rubrics if not grader.can_judge(rubric)}
        reason = "which takes an LLM to judge"
        return self.without(
            lambda one: f"{one.category}, {reason}" if one.rubric in refused else None
        )


class Scores(Record):
    """`accuracy` is our judge's; `recorded`, that of the verdicts that came with the file."""

    questions: int
    accuracy: Summary
    token_f1: Mean
    recorded: Mean


class Retrieval(Record):
    """Abstention questions have nothing to find, and are among `no_gold`."""

    overall: Ranking
    by_category: dict[str, Ranking]


class QAResult(Result):
    """`questions` counts those that every figure is over; `exclusions` has the rest, by reason.

    `category_mean` weighs each category the same. A run that only searches has no scores.
    `retrieval` is keyed by `messages` and `sessions`. `verdicts` is left out of the JSON.
    """

    kind: Literal["qa"] = "qa"
    format_version: int = FORMAT_VERSION
    suite: str
    questions: int
    exclusions: dict[str, int]
    failed: int = 0
    failures: dict[str, int] = {}
    overall: Scores | None = None
    answerable: Scores | None = None
    abstention: Scores | None = None
    category_mean: float | None = None
    category_mean_reason: str | None = None
    by_category: dict[str, Scores] = {}
    by_person: dict[str, Scores] = {}
    retrieval: dict[str, Retrieval] = {}
    run: SystemRun | None = None
    usage: Usage = Usage()
    signature: Signature
    verdicts: tuple[Verdict, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return 0 < self.questions <= self.failed

    _HEADLINES = {
        "scores": "part questions accuracy_mean accuracy_interval_low accuracy_interval_high "
        "accuracy_failed",
        "retrieval": "unit category figure k mean interval_low interval_high n",
    }

    def _tables(self) -> dict[str, Table]:
        rankings = (
            (unit, category, *row)
            for unit, one in self.retrieval.items()
            for category, ranking in [(None, one.overall), *one.by_category.items()]
            for row in ranking.rows()
        )
        retrieval = Table(Mean, rankings, ("unit", "category", "figure", "k"))
        if self.overall is None:
            return {"retrieval": retrieval}
        return {
            "verdicts": Table(Verdict, self.verdicts),
            "scores": Table(Scores, parts(self, Scores), ("part",)),
            "categories": Table(Scores, self.by_category.items(), ("category",)),
            "people": Table(Scores, self.by_person.items(), ("person",)),
            "retrieval": retrieval,
        }


SCORE_FILES = {"result.json": saved(QAResult), "verdicts.jsonl": VERDICTS}
RUN_FILES = {"answers.jsonl": ANSWERS, **SCORE_FILES}


def read_answer_table(source: TableSource, known: Collection[str]) -> dict[str, Answer]:
    """Our own answers.jsonl, LongMemEval's hypotheses, or any table of ids and replies."""
    rows = read_table(source, _COLUMNS)
    refuse_repeats(((row, row.required_name("id")) for row in rows), "id", "keep one answer")
    for row in rows:
        if row.required_name("id") not in known:
            raise row.error(
                "id",
                f"the data has no question {shown(row.name('id'))}",
                f"use its ids, such as {shown(next(iter(known)))}, or name the right data file",
            )
    if all(row.get("reply") is None and row.get("failure") is None for row in rows):
        raise rows[0].error("reply", "no row has a reply", "run again without --search-only")
    return {
        row.required_name("id"): Answer(row.text("reply"), row.text("failure"), _recorded(row))
        for row in rows
    }


def _recorded(row: Row) -> bool | None:
    verdict = row.get("autoeval_label")
    label = verdict.get("label") if isinstance(verdict, dict) else verdict
    return label if isinstance(label, bool) else None


class _ScoredQuestion(NamedTuple):
    question: Question
    verdict: Verdict
    token_f1: float | None
    recorded: bool | None


def score_answers(
    asked: QuestionSet,
    answered: Mapping[str, Answer],
    grader: SuiteGrader,
    conditions: Signature | None = None,
) -> QAResult:
    """A question without a reply is a failed row: it is in the bounds, and in no mean."""
    verdicts, judge = _judged(asked.questions, answered, grader)
    signature = _signature(asked, {**judge, **(conditions or {})})
    rubric = load_rubric(_CRITERION)
    scored = [
        _scored_question(asked, one, answered.get(one.id), verdicts.get(one.id), rubric, signature)
        for one in asked.questions
    ]

    def scores_by(key: Callable[[Question], K]) -> dict[K, Scores]:
        groups = grouped(scored, lambda one: key(one.question))
        return {name: _scores(members, rubric) for name, members in groups.items()}

    categories = scores_by(lambda one: one.category)
    by_abstention = scores_by(lambda one: one.is_abstention)
    are_people_shared = len({one.person for one in asked.questions}) < len(scored)
    means = [one.accuracy.mean for one in categories.values() if one.accuracy.mean is not None]
    is_whole = len(means) == len(categories)
    failures = Counter(one.verdict.failure for one in scored if one.verdict.failure)
    return QAResult(
        suite=asked.suite,
        questions=len(scored),
        exclusions=dict(asked.exclusions),
        failed=failures.total(),
        failures=dict(failures),
        overall=_scores(scored, rubric),
        answerable=by_abstention.get(False),
        abstention=by_abstention.get(True),
        category_mean=fmean(means) if is_whole else None,
        category_mean_reason=None if is_whole else "undefined: a whole category failed",
        by_category={name: categories[name] for name in asked.categories if name in categories},
        by_person=scores_by(lambda one: one.person) if are_people_shared else {},
        usage=grader.usage,
        signature=signature,
        verdicts=tuple(one.verdict for one in scored),
    )


def _judged(
    questions: Sequence[Question], answered: Mapping[str, Answer], grader: SuiteGrader
) -> tuple[dict[str, Verdict], Signature]:
    by_rubric: dict[PathArg, list[Item]] = defaultdict(list)
    for one in questions:
        if one.id in answered and (reply := answered[one.id].reply) is not None:
            item = Item(id=one.id, reply=reply, prompt=one.text, reference=one.reference)
            by_rubric[one.rubric or _CRITERION].append(item)
    verdicts: dict[str, Verdict] = {}
    judge: Signature = {"model": grader.name}
    for rubric in sorted(by_rubric, key=lambda name: name != _CRITERION):
        result = grader.grade(by_rubric[rubric], rubric)
        if verdicts:
            judge[f"{result.rubric}_judge"] = result.signature["id"]
        else:
            judge = judge_signature(result)
        verdicts.update((one.id, one) for one in result.verdicts)
    return verdicts, judge


def _scored_question(
    asked: QuestionSet,
    question: Question,
    given: Answer | None,
    verdict: Verdict | None,
    rubric: Rubric,
    signature: Signature,
) -> _ScoredQuestion:
    given = given or Answer(None)
    verdict = verdict or Verdict(
        id=question.id,
        criterion=_CRITERION,
        status="failed",
        failure="system_error" if given.failure else "no_answer",
        reason=given.failure or "There is no answer to this question.",
        scale=rubric.criteria[0].labels,
    )
    reply = given.reply
    f1 = None if reply is None else asked.token_f1(question, without_reasoning(reply))
    tags = {"category": question.category, "abstention": question.is_abstention, "token_f1": f1}
    placed = {"person": question.person, "tags": tags, "signature": signature}
    return _ScoredQuestion(question, verdict.model_copy(update=placed), f1, given.recorded)


def _scores(scored: Sequence[_ScoredQuestion], rubric: Rubric) -> Scores:
    f1s = [(one.question.person, one.token_f1) for one in scored if one.token_f1 is not None]
    recorded = [(one.question.person, one.recorded) for one in scored if one.recorded is not None]
    graded = [
        Graded(Item(id=one.question.id, reply=""), (one.verdict,), one.question.person)
        for one in scored
    ]
    return Scores(
        questions=len(scored),
        accuracy=Tally(rubric, graded).pooled().criteria[_CRITERION],
        token_f1=mean_of(f1s),
        recorded=mean_of(recorded),
    )


def _signature(asked: QuestionSet, settings: Signature) -> Signature:
    """The questions are part of it, so a figure with other exclusions has another signature."""
    content = sorted((one.category, one.text, one.reference) for one in asked.questions)
    return sign({**settings, "task": f"suite {asked.suite}", "questions": short_hash(content)})


def save_scores(result: QAResult, files: Outputs) -> QAResult:
    files.spare_if(result.judged_nothing)
    files["result.json"].write_json(result)
    files["verdicts.jsonl"].write_rows(result.verdicts)
    return result


def run_questions(
    asked: QuestionSet,
    history: Sequence[Message],
    system: SystemSource,
    files: Outputs,
    judge: JudgeChoice | None,
    options: RunOptions,
    *,
    search_only: bool,
) -> QAResult:
    """Every question is asked at the end of its history, which must be in order.

    Those that this judge cannot take are still answered, so that another can score the file.
    """
    if search_only:
        refuse_scheduler(options, "a run that only searches")
    grader = SuiteGrader(options, judge)
    judged = asked if search_only else asked.without_unjudgeable(grader)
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
        for one in asked.questions
    ]
    run = run_system(
        history, probes, system, answer=not search_only, keep_order=True, **grader.options
    )
    # Written before judging, so that a judge that cannot start loses none of the replay.
    files.spare_if(run.judged_nothing)
    files["answers.jsonl"].write_rows(run.responses)
    if search_only:
        result = _unjudged(judged, run)
    else:
        answered = {one.id: Answer(one.reply, one.failure) for one in run.responses}
        grader.deduct(run.answerer_usage)
        result = score_answers(judged, answered, grader, run.signature)
    found = _retrieval(judged, run, history)
    return save_scores(result.model_copy(update={"run": run, "retrieval": found}), files)


def _unjudged(asked: QuestionSet, run: SystemRun) -> QAResult:
    return QAResult(
        suite=asked.suite,
        questions=len(asked.questions),
        exclusions=dict(asked.exclusions),
        failed=run.failed,
        failures={"system_error": run.failed} if run.failed else {},
        signature=_signature(asked, {"model": "no judge", **run.signature}),
    )


def _retrieval(
    asked: QuestionSet, run: SystemRun, history: Sequence[Message]
) -> dict[str, Retrieval]:
    """A level is left out if the system cites nothing at it: that is no score of 0."""
    if run.system == "full-history":  # It returns everything, and ranks nothing.
        return {}
    levels: dict[str, set[str | None]] = {
        "messages": {message.id for message in history},
        "sessions": {message.session for message in history},
    }
    return {
        level: _ranked(asked, run, by_session=level == "sessions")
        for level, ids in levels.items()
        if any(
            not ids.isdisjoint(one.sessions if level == "sessions" else one.sources)
            for one in run.responses
        )
    }


def _ranked(asked: QuestionSet, run: SystemRun, *, by_session: bool) -> Retrieval:
    k = int(str(run.signature["k"]))
    cuts = [*(cut for cut in _CUTS if cut < k), k]
    responses = {one.id: one for one in run.responses}

    def row(question: Question) -> tuple[Sequence[str] | None, Sequence[str], str]:
        response = responses[question.id]
        found = response.sessions if by_session else response.sources
        gold = question.evidence_sessions if by_session else question.evidence
        due = () if question.is_abstention else gold
        return None if response.retrieved is None else found, due, question.person

    groups = sorted_groups(asked.questions, lambda one: one.category, asked.categories)
    return Retrieval(
        overall=ranking(map(row, asked.questions), cuts),
        by_category={name: ranking(map(row, own), cuts) for name, own in groups.items()},
    )


def token_f1(reply: str, answer: str) -> float:
    """As LoCoMo defines it."""
    given, wanted = _tokens(reply), _tokens(answer)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def _tokens(text: str) -> Counter[str]:
    words = _DROPPED_WORDS.sub(" ", text.lower().translate(_PUNCTUATION)).split()
    return Counter(Stemmer.Stemmer("porter", 0).stemWords(words))
