"""LoCoMo: questions about long conversations between two people."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple, Unpack

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import output_folder
from personajudge.core.readers import LenientModel, Row, TableSource, read_json_values
from personajudge.core.readers.chats.datasets import (
    LOCOMO,
    checked,
    conversation_messages,
    locomo_rows,
)
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Origin, as_id
from personajudge.core.readers.source import as_source
from personajudge.core.readers.tables import table_format
from personajudge.core.records import Message
from personajudge.core.text import fold
from personajudge.judge.factory import JudgeChoice
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.qa import (
    RUN_FILES,
    SCORE_FILES,
    Answer,
    QAResult,
    Question,
    QuestionSet,
    read_answer_table,
    run_questions,
    save_scores,
    score_answers,
    token_f1,
)
from personajudge.suites.systems import RunOptions, SystemSource

__all__ = ["CATEGORIES", "QAResult", "run", "score"]

# The ids are those of the data file. They do not follow the order of the paper's table.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_BY_ID = {str(number): name for number, name in CATEGORIES.items()}
_ADVERSARIAL = CATEGORIES[5]

_UNANSWERABLE = "Not mentioned in the conversation."
_OFFICIAL_REFUSALS = ("no information available", "not mentioned")
_CITATION = re.compile(r"D:?(?>0*([0-9]+)):0*([0-9]+)")
# The keys of the reply and of the gold. `answer` is either one, depending on its neighbour.
_LAYOUTS = (
    ("generated_answer", "golden_answer"),
    ("response", "golden_answer"),
    ("answer", "golden_answer"),
    ("response", "answer"),
)
_NUMBERED = re.compile(r"(?:.*_)?([0-9]{1,9})")

Categories = Iterable[str | int] | str | int


def score(
    answers: TableSource,
    *,
    data: TableSource | None = None,
    exclude: Categories = (),
    out: PathArg | None = None,
    judge: JudgeChoice | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> QAResult:
    """Judge a system's answers to LoCoMo.

    Args:
        answers: A run grouped by conversation, with its gold; or a table of `id` and `reply`.
        data: The data file, which a table needs. With it, unanswered questions are counted.
        exclude: Categories to leave out, by name or id.
        out: A folder for result.json and verdicts.jsonl.
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **engine: The judge: `model`, `base_url` and the other engine options.
    """
    grader = SuiteGrader(engine, judge)
    asked, given = _read_answers(answers, data)
    asked = asked.without_categories(_category_names(exclude)).without_unattempted_categories(given)
    tried = {one.person for one in asked.questions if one.id in given}
    asked = asked.without(
        lambda one: None if one.person in tried else "of conversations that have no answer"
    )
    files = output_folder(out, SCORE_FILES, answers, data, force=force)
    return save_scores(score_answers(asked, given, grader), files)


def run(
    data: TableSource,
    system: SystemSource,
    *,
    out: PathArg,
    exclude: Categories = (),
    limit: int | None = None,
    search_only: bool = False,
    judge: JudgeChoice | None = None,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> QAResult:
    """Run a system on LoCoMo, and judge it.

    Args:
        data: The data file.
        system: A baseline's name, `module:object`, or the system itself.
        out: A folder for answers.jsonl, result.json and verdicts.jsonl.
        exclude: Categories to leave out, by name or id.
        limit: Only the first so many conversations.
        search_only: Score the retrieval, and ask for no answers.
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **options: `k`, `answerer` and the other run options, and the judge's.
    """
    history, asked, _ = _read_dataset(data, warn_of_evidence=True)
    asked = asked.first(limit).without_categories(_category_names(exclude))
    files = output_folder(out, RUN_FILES, data, force=force)
    return run_questions(asked, history, system, files, judge, options, search_only=search_only)


def _category_names(categories: Categories) -> list[str]:
    given = [categories] if isinstance(categories, str | int) else categories
    return [_BY_ID.get(str(one), str(one)) for one in given]


def _read_answers(
    answers: TableSource, data: TableSource | None
) -> tuple[QuestionSet, dict[str, Answer]]:
    file, entries = file_of(answers), None
    if isinstance(answers, str | os.PathLike):
        answers = as_source(answers)
        entries = _read_run_file(answers)
    if data is not None:
        _, asked, people = _read_dataset(data)
        if entries is None:
            return asked, read_answer_table(answers, asked)
        return asked, _joined(entries, asked, people, file)
    if entries is None:
        problem = "these answers are not grouped by conversation, so their gold is unknown"
        raise InputError(problem, file=file, fix="name the LoCoMo data file with --data")
    given = {one.question.id: one.answer for one in entries}
    return _question_set([one.question for one in entries]), given


# The data file


class _Entry(LenientModel):
    """`adversarial_answer` is the trap and not gold, so it is never read."""

    question: str
    category: str
    answer: str | None = None


class _PublishedQuestion(_Entry):
    evidence: list[str] = []


def _read_dataset(
    source: TableSource, *, warn_of_evidence: bool = False
) -> tuple[list[Message], QuestionSet, list[str]]:
    """Also the conversations' names in the file's order, by which runs number them."""
    history, questions, lost = [], [], []
    rows = locomo_rows(source)
    people = [row.required_name("sample_id") for row in rows]
    for number, row in enumerate(rows):
        history += (messages := conversation_messages(row))
        sessions = {one.id: one.session or "" for one in messages}
        published = checked(list[_PublishedQuestion], row.get("qa"), row, "qa", LOCOMO)
        for place, entry in enumerate(published):
            name = f"locomo_{number}_qa{place}"
            question = _question(name, people[number], entry, "answer", row, f"qa[{place}]")
            cited = [one for text in entry.evidence for one in _evidence_ids(text, sessions)]
            lost += [one for one in cited if one not in sessions]
            evidence = tuple(dict.fromkeys(one for one in cited if one in sessions))
            within = tuple(dict.fromkeys(sessions[one] for one in evidence))
            questions.append(replace(question, evidence=evidence, evidence_sessions=within))
    if not questions:
        raise rows[0].error("qa", "no conversation has a question", "name the LoCoMo data file")
    if lost and warn_of_evidence:
        notice = f"{len(lost)} evidence id(s) name no message, and are left out: {listed(lost)}"
        warn(rows[0].origin.file, notice)
    return history, _question_set(questions), people


def _evidence_ids(entry: str, known: dict[str, str]) -> list[str]:
    """Corrects the file's typing errors: `D8:6; D9:17`, `D:11:26` and `D30:05`."""
    mended = [f"D{session}:{turn}" for session, turn in _CITATION.findall(entry)]
    return [entry] if entry in known or not mended else mended


def _question_set(questions: Sequence[Question]) -> QuestionSet:
    return QuestionSet("locomo", tuple(CATEGORIES.values()), _official_f1, questions)


def _question(name: str, person: str, entry: _Entry, gold: str, row: Row, field: str) -> Question:
    """`gold` is the entry's key for the answer, and `field` is where it stands in the row."""
    if (category := _BY_ID.get(as_id(entry.category))) is None:
        known = ", ".join(f"{number} {title}" for number, title in CATEGORIES.items())
        problem = f"{shown(entry.category)} is not a LoCoMo category"
        raise row.error(f"{field}.category", problem, f"use one of {known}")
    is_abstention = category == _ADVERSARIAL
    # The scripts that make runs often copy the trap in as the gold.
    is_trap = is_abstention and isinstance(entry, _PublishedAnswer)
    answer = "" if is_trap else getattr(entry, gold) or ""
    if category == CATEGORIES[3]:
        answer = answer.partition(";")[0]  # What follows is the reasoning.
    if not (answer := answer.strip()) and not is_abstention:
        problem = f"this {category} question has no gold answer"
        raise row.error(f"{field}.{gold}", problem, "fill it in")
    reference = (answer or _UNANSWERABLE,)
    return Question(name, person, entry.question, category, reference, answer, is_abstention)


def _official_f1(question: Question, reply: str) -> float:
    if question.category == _ADVERSARIAL:
        return float(any(phrase in reply.lower() for phrase in _OFFICIAL_REFUSALS))
    answer = question.answer or ""
    if question.category != CATEGORIES[1]:
        return token_f1(reply, answer)
    given = reply.split(",")
    return fmean(max(token_f1(one, part) for one in given) for part in answer.split(","))


# Published runs, which hold their answers by conversation


class _PublishedAnswer(_Entry):
    golden_answer: str | None = None
    generated_answer: str | None = None
    response: str | None = None
    llm_judgments: dict[str, bool] | None = None
    grade: bool | None = None
    llm_score: bool | None = None

    def recorded(self) -> bool | None:
        if self.llm_judgments:
            return 2 * sum(self.llm_judgments.values()) > len(self.llm_judgments)
        return self.llm_score if self.grade is None else self.grade


class _RunEntry(NamedTuple):
    conversation: int
    field: str
    question: Question
    answer: Answer


def _read_run_file(path: PathArg) -> list[_RunEntry] | None:
    """None if the file is not grouped by conversation, and so may be a flat table."""
    file = os.fspath(path)
    groups = _conversations(path)
    if groups is None:
        return None
    row = Row(Origin(file), None, {}, {})
    published = {
        key: checked(list[_PublishedAnswer], value, row, key, "the run")
        for key, value in groups.items()
    }
    keys = {key for group in published.values() for one in group for key in one.model_fields_set}
    layout = next((pair for pair in _LAYOUTS if keys.issuperset(pair)), None)
    if layout is None:
        pairs = "; ".join(" and ".join(pair) for pair in _LAYOUTS)
        raise InputError(
            f"cannot tell the reply from the gold; found {listed(sorted(keys)) or 'no answers'}",
            file=file,
            fix=f"give each entry a reply and its gold, as {pairs}",
        )
    reply, gold = layout
    entries = []
    for number, key in sorted(_numbered(list(published), row).items()):
        for place, entry in enumerate(published[key]):
            name, field = f"locomo_{number}_qa{place}", f"{key}[{place}]"
            question = _question(name, f"conversation-{number}", entry, gold, row, field)
            answer = Answer(getattr(entry, reply), recorded=entry.recorded())
            entries.append(_RunEntry(number, field, question, answer))
    return entries


def _joined(
    entries: Sequence[_RunEntry], asked: QuestionSet, people: list[str], file: str | None
) -> dict[str, Answer]:
    """The answers under the data's own ids, matched by conversation and wording."""
    open_ids: dict[tuple[int, str, str], deque[str]] = defaultdict(deque)
    for one in asked.questions:
        open_ids[people.index(one.person), one.category, fold(one.text)].append(one.id)
    given = {}
    for number, field, question, answer in entries:
        left = open_ids[number, question.category, fold(question.text)]
        if not left:
            raise InputError(
                f"conversation {number} of the data has no {question.category} question "
                f"{shown(question.text)}, or it is answered twice",
                file=file,
                field=field,
                fix="name the data file that the run was made on, or leave out --data",
            )
        given[left.popleft()] = answer
    return given


def _conversations(path: PathArg) -> dict[str, JsonValue] | None:
    if table_format(path) not in ("json", "jsonl"):
        return None
    match [value for _, value in read_json_values(path)]:
        case [{"detailed_results": dict(groups)}]:
            return groups
        case [dict(groups)] if any(map(_NUMBERED.fullmatch, groups)):
            return groups
    return None


def _numbered(keys: Sequence[str], row: Row) -> dict[int, str]:
    numbered: dict[int, str] = {}
    for key in keys:
        found = _NUMBERED.fullmatch(key)
        if not found or numbered.setdefault(int(found[1]), key) != key:
            problem = "this key does not end in a conversation's number of its own"
            raise row.error(key, problem, "name the conversations 0, 1... or user_0, user_1...")
    return numbered
