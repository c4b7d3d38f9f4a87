"""What LoCoMo and LongMemEval share: questions about long chats, and the scoring of answers.

A suite reads its data file into a `QuestionSet`, and filters it once. Then `score_answers` judges
answers from a file, or `run_questions` gets them from a system first.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from statistics import fmean
from typing import Literal, Self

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
from personajudge.rubrics import load_rubric
from personajudge.suites.figures import (
    Mean,
    Ranking,
    grouped,
    mean_of,
    nested_table,
    per_group,
    ranking,
)
from personajudge.suites.grading import SuiteGrader, judge_signature
from personajudge.suites.systems import Probe, RunOptions, SystemRun, SystemSource, run_system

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
        rankings = {
            unit: {
                name: own.figures() for name, own in [(None, one.overall), *one.by_category.items()]
            }
            for unit, one in self.retrieval.items()
        }
        retrieval = nested_table(Mean, rankings, "unit", "category", "figure", "k")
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


def read_answer_table(source: TableSource, asked: QuestionSet) -> dict[str, Answer]:
    """Our own answers.jsonl, LongMemEval's hypotheses, or any table of ids and replies."""
    rows = read_table(source, _COLUMNS)
    refuse_repeats(((row, row.required_name("id")) for row in rows), "id", "keep one answer")
    known, answers = {one.id for one in asked.questions}, {}
    for row in rows:
        if (name := row.required_name("id")) not in known:
            fix = (
                f"use its ids, such as {shown(asked.questions[0].id)}, or name the right data file"
            )
            raise row.error("id", f"the data has no question {shown(name)}", fix)
        answers[name] = Answer(row.text("reply"), row.text("failure"), _recorded(row))
    if all(row.get("reply") is None and row.get("failure") is None for row in rows):
        raise rows[0].error("reply", "no row has a reply", "run again without --search-only")
    return answers


def _recorded(row: Row) -> bool | None:
    verdict = row.get("autoeval_label")
    label = verdict.get("label") if isinstance(verdict, dict) else verdict
    return label if isinstance(label, bool) else None


def score_answers(
    asked: QuestionSet,
    answered: Mapping[str, Answer],
    grader: SuiteGrader,
    conditions: Signature | None = None,
) -> QAResult:
    """A question without a reply is a failed row: it is in the bounds, and in no mean."""
    questions, rubric = asked.questions, load_rubric(_CRITERION)
    verdicts, judge = _judged(questions, answered, grader)
    signature = _signature(asked, {**judge, **(conditions or {})})
    f1s, recorded = {}, {}
    for one in questions:
        given = answered.get(one.id, Answer(None))
        verdict = verdicts.get(one.id) or Verdict(
            id=one.id,
            criterion=_CRITERION,
            status="failed",
            failure="system_error" if given.failure else "no_answer",
            reason=given.failure or "There is no answer to this question.",
            scale=rubric.criteria[0].labels,
        )
        f1 = None if given.reply is None else asked.token_f1(one, without_reasoning(given.reply))
        tags = {"category": one.category, "abstention": one.is_abstention, "token_f1": f1}
        placed = {"person": one.person, "tags": tags, "signature": signature}
        verdicts[one.id] = verdict.model_copy(update=placed)
        f1s[one.id], recorded[one.id] = f1, given.recorded

    def scores(own: Sequence[Question]) -> Scores:
        def mean(values: Mapping[str, float | None]) -> Mean:
            return mean_of((one.person, v) for one in own if (v := values[one.id]) is not None)

        graded = [Graded(Item(id=one.id, reply=""), (verdicts[one.id],), one.person) for one in own]
        accuracy = Tally(rubric, graded).pooled().criteria[_CRITERION]
        return Scores(
            questions=len(own), accuracy=accuracy, token_f1=mean(f1s), recorded=mean(recorded)
        )

    categories = per_group(questions, lambda one: one.category, scores, asked.categories)
    kinds = per_group(
        questions, lambda one: ABSTENTION if one.is_abstention else "answerable", scores
    )
    people = grouped(questions, lambda one: one.person)
    are_people_shared = len(people) < len(questions)
    means = [one.accuracy.mean for one in categories.values() if one.accuracy.mean is not None]
    is_whole = len(means) == len(categories)
    in_order = tuple(verdicts[one.id] for one in questions)
    failures = Counter(one.failure for one in in_order if one.failure)
    return QAResult(
        suite=asked.suite,
        questions=len(questions),
        exclusions=dict(asked.exclusions),
        signature=signature,
        failed=failures.total(),
        failures=dict(failures),
        overall=scores(questions),
        answerable=kinds.get("answerable"),
        abstention=kinds.get(ABSTENTION),
        category_mean=fmean(means) if is_whole else None,
        category_mean_reason=None if is_whole else "undefined: a whole category failed",
        by_category=categories,
        by_person={name: scores(own) for name, own in people.items() if are_people_shared},
        usage=grader.usage,
        verdicts=in_order,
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
        result = QAResult(
            suite=asked.suite,
            questions=len(asked.questions),
            exclusions=dict(asked.exclusions),
            failed=run.failed,
            failures={"system_error": run.failed} if run.failed else {},
            signature=_signature(asked, {"model": "no judge", **run.signature}),
        )
    else:
        answered = {one.id: Answer(one.reply, one.failure) for one in run.responses}
        grader.deduct(run.answerer_usage)
        result = score_answers(judged, answered, grader, run.signature)
    found = _retrieval(judged, run, history)
    return save_scores(result.model_copy(update={"run": run, "retrieval": found}), files)


def _retrieval(
    asked: QuestionSet, run: SystemRun, history: Sequence[Message]
) -> dict[str, Retrieval]:
    """A level is left out if the system cites nothing at it: that is no score of 0."""
    if run.system == "full-history":  # It returns everything, and ranks nothing.
        return {}
    k = int(str(run.signature["k"]))
    cuts = [*(cut for cut in _CUTS if cut < k), k]
    responses = {one.id: one for one in run.responses}

    def ranked(by_session: bool, questions: Sequence[Question]) -> Ranking:
        rows = []
        for one in questions:
            response = responses[one.id]
            found = response.sessions if by_session else response.sources
            gold = one.evidence_sessions if by_session else one.evidence
            due = () if one.is_abstention else gold
            rows.append((None if response.retrieved is None else found, due, one.person))
        return ranking(rows, cuts)

    levels = {}
    for level, by_session in (("messages", False), ("sessions", True)):
        ids = {one.session if by_session else one.id for one in history}
        if any(
            ids.intersection(one.sessions if by_session else one.sources) for one in run.responses
        ):
            rank = partial(ranked, by_session)
            categories = per_group(
                asked.questions, lambda one: one.category, rank, asked.categories
            )
            levels[level] = Retrieval(overall=rank(asked.questions), by_category=categories)
    return levels


def token_f1(reply: str, answer: str) -> float:
    """As LoCoMo defines it."""
    given, wanted = _tokens(reply), _tokens(answer)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def _tokens(text: str) -> Counter[str]:
    words = _DROPPED_WORDS.sub(" ", text.lower().translate(_PUNCTUATION)).split()
    return Counter(Stemmer.Stemmer("porter", 0).stemWords(words))
