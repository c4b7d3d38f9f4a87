"""What a system handed in: its rows matched to the items, and its replies judged."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from personajudge.core.english.stance import declines, guesses_anyway
from personajudge.core.language import USE_AN_LLM, is_english
from personajudge.core.outputs import rows_of
from personajudge.core.readers import Columns, Row, TableSource, read_table
from personajudge.core.readers.columns import PERSON_NAMES
from personajudge.core.readers.notices import listed, shown
from personajudge.core.readers.rows import refuse_repeats
from personajudge.core.records import FORMAT_VERSION, Item
from personajudge.core.text import fold, without_reasoning
from personajudge.judge.results import HOW_TO_JUDGE_ALL, GradeResult
from personajudge.rubrics import Rubric, load_rubric
from personajudge.rubrics.schema import Condition
from personajudge.suites.figures import BoundedMean, bounded_mean, grouped
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.realcompanion.corpus import TRACKS, Corpus, SuiteItem, message_ids, one_of

SUBMISSION = rows_of("a submission", "track", "subject", "item")

_COLUMNS = Columns(
    {
        "item": ("id", "item_id"),
        "person": (*PERSON_NAMES, "subject"),
        "reply": ("answer", "response"),
        "retrieved": ("retrieved_ids",),
        "gate": ("gate_score",),
        **dict.fromkeys(("track", "abstained", "status"), ()),
    },
    required=("item",),
)
_UNANSWERABLE = ("Not mentioned.",)
_DECLINED = "I don't know."
_AS_IN_AN_ITEM = ("prompt", "context", "needs_memory", "person", "probe", "time")


@dataclass(frozen=True)
class SubmittedRow:
    """One row. None is what the row does not say; `failed` marks a system's own error."""

    reply: str | None = None
    retrieved: tuple[str, ...] | None = None
    abstained: bool | None = None
    gate: float | None = None
    failed: bool = False


@dataclass(frozen=True)
class Submission:
    """`entries` are by the items' keys. `unknown` names the rows that match no item."""

    entries: Mapping[str, SubmittedRow]
    unknown: Sequence[str]
    graded: GradeResult | None = None

    def of(self, item: SuiteItem) -> SubmittedRow:
        return self.entries.get(item.key, SubmittedRow())

    @cached_property
    def scores(self) -> dict[tuple[str, str], float | None]:
        """By item key and criterion, with None for a judgment that failed."""
        verdicts = self.graded.verdicts if self.graded else ()
        made = (one for one in verdicts if one.status != "not_applicable")
        return {(one.id, one.criterion): one.score for one in made}

    def score(self, item: SuiteItem, criterion: str) -> float | None:
        """For `restraint` it is inverted, since the figure is the rate of misfires."""
        score = self.scores.get((item.key, criterion))
        return 1 - score if criterion == "restraint" and score is not None else score

    def figure(self, criterion: str, items: Sequence[SuiteItem]) -> BoundedMean:
        due = [one for one in items if is_due(criterion, one)]
        if self.graded and (left := self.graded.left_to_llm.get(criterion)):
            return BoundedMean(
                mean=None, n=0, note=left.reason.replace(HOW_TO_JUDGE_ALL, USE_AN_LLM)
            )
        scores = ((one.person, self.score(one, criterion)) for one in due)
        scored = [(person, score) for person, score in scores if score is not None]
        tried = sum((one.key, criterion) in self.scores or self.of(one).failed for one in due)
        return bounded_mean(scored, failed=tried - len(scored), missing=len(due) - tried)


def read_submission(source: TableSource, corpus: Corpus) -> Submission:
    rows = read_table(source, _COLUMNS)
    if not any({"reply", "retrieved", "abstained", "gate"} & row.columns.keys() for row in rows):
        fix = "add reply, retrieved, abstained or gate"
        raise rows[0].error("reply", "there is nothing to score", fix)
    by_id = grouped((*corpus.items, *corpus.unscoreable), lambda one: one.id)
    matches = [(row, _match(row, by_id.get(row.required_name("item"), ()))) for row in rows]
    known = [(row, item) for row, item in matches if item]
    if not known:
        problem = f"no row names an item; the items are {listed([one.id for one in corpus.items])}"
        raise rows[0].error("item", problem, "use the items' ids, and their person and track")
    refuse_repeats(((row, item.key) for row, item in known), "item", "keep one row for each item")
    return Submission(
        {item.key: _entry(row, item) for row, item in known if item.scoreable},
        [row.required_name("item") for row, item in matches if item is None],
    )


def _match(row: Row, same_id: Sequence[SuiteItem]) -> SuiteItem | None:
    track, person = one_of(row, "track", row.get("track"), TRACKS), row.name("person")
    found = [
        one
        for one in same_id
        if track in (None, one.track)
        and not (person and one.person and fold(person) != fold(one.person))
    ]
    if len(found) > 1:
        problem = f"{len(found)} items have the id {shown(found[0].id)}"
        raise row.error("item", problem, "add the row's `subject` and `track`")
    return next(iter(found), None)


def _entry(row: Row, item: SuiteItem) -> SubmittedRow:
    # A grid cannot tell an empty list from none.
    has_list = row.get("retrieved") is not None or (row.origin.grid and "retrieved" in row.columns)
    retrieved = message_ids(row, "retrieved") if has_list else None
    if (row.name("status") or "").lower() == "failed":
        return SubmittedRow(retrieved=retrieved or None, failed=True)
    reply, abstained = row.text("reply"), row.flag("abstained")
    if abstained is None:
        abstained = _seems_to_abstain(item, reply, retrieved)
    return SubmittedRow(reply, retrieved, abstained, _gate(row))


def _seems_to_abstain(
    item: SuiteItem, reply: str | None, retrieved: Sequence[str] | None
) -> bool | None:
    """A question is abstained from by declining it, and a chat turn by fetching nothing."""
    if item.is_question and reply is not None:
        said = without_reasoning(reply)
        if not said:
            return True
        return declines(said) and not guesses_anyway(said) if is_english(said) else None
    return None if retrieved is None else not retrieved


def _gate(row: Row) -> float | None:
    text = row.known("gate") and row.label("gate")
    if not text:
        return None
    with suppress(ValueError):
        if math.isfinite(number := float({"true": "1", "false": "0"}.get(text.lower(), text))):
            return number
    fix = "give one that rises with the need for memory"
    raise row.error("gate", f"{shown(text)} is not a number", fix)


def submission_row(
    item: SuiteItem, reply: str | None, retrieved: Sequence[str] | None, failure: str | None
) -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "track": item.track,
        "subject": item.person,
        "item": item.id,
        "retrieved": None if retrieved is None else list(retrieved),
        "reply": reply,
        **({"status": "failed", "failure": failure} if failure else {}),
    }


def judge_replies(corpus: Corpus, submission: Submission, grader: SuiteGrader) -> Submission:
    replies = []
    for item in corpus.items:
        entry = submission.of(item)
        # Abstaining from a question is an answer, so that it cannot hide the hard ones.
        is_declined = item.is_question and entry.abstained and not entry.reply
        if (reply := _DECLINED if is_declined else entry.reply) is not None:
            tags = {"track": item.track, "stratum": item.stratum}
            same = {name: getattr(item, name) for name in _AS_IN_AN_ITEM}
            replies.append(
                Item(id=item.key, reply=reply, reference=_reference(item), tags=tags, **same)
            )
    graded = grader.grade(replies, _suite_rubric(), corpus.history) if replies else None
    return replace(submission, graded=graded)


def _suite_rubric() -> Rubric:
    companion = {one.id: one for one in load_rubric("companion").criteria}
    (answer,) = load_rubric("answer").criteria
    on_questions = Condition(has=("reference",), tags={"track": "qa"})
    return Rubric(
        name="realcompanion",
        criteria=(
            companion["content_match"],
            answer.model_copy(update={"applies_when": on_questions}),
            *load_rubric(Path(__file__).with_name("misfire.yaml")).criteria,
        ),
    )


def is_due(criterion: str, item: SuiteItem) -> bool:
    if criterion == "restraint":
        return item.track == "chat" and not item.needs_memory
    return bool(_reference(item)) and (criterion == "content_match" or item.track == "qa")


def _reference(item: SuiteItem) -> tuple[str, ...]:
    return item.reference or (_UNANSWERABLE if item.track == "qa" and item.is_control else ())
