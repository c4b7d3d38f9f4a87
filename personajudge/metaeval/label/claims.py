"""The claims of a `score` as items to label: their rubric, and the evidence that raters need."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.readers import read_verdicts
from personajudge.core.records import Item, Verdict, utc_now
from personajudge.core.retrieval import HistoryIndex
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import Case
from personajudge.judge.timeline import Timeline
from personajudge.metaeval.labels import claim_text, read_saved_score
from personajudge.reconstruction.export import TRUTHS, as_verdicts, is_on_a_prediction
from personajudge.reconstruction.results import ScoreResult
from personajudge.rubrics import Rubric

_PASSAGES = 8
_TRUTHS = {
    "invented": "The messages give it no basis.",
    "misattributed": "Only the assistant says it, or it is said of someone else.",
    "wrong": "The person says otherwise.",
    "stale": "It was true, and was later replaced.",
    "unverified": "The messages may show it, but you cannot tell.",
    "inferred": "It is never stated, but the messages show it: a trait, a style, a name in use.",
    "supported": "The person says it of themselves, and not as a question, supposition or role.",
}
_OUTCOMES = {
    "wrong": "It conflicts with a gold claim, or with the person's words.",
    "stale": "It gives as current what has been superseded.",
    "extra": "It is not in gold.",
    "duplicate": "It repeats another of the run's claims, which is counted in its place.",
    "partial": "Its main fact is vaguer than a gold claim's, or is one item of a list.",
    "past": "It rightly gives a superseded fact as past.",
    "correct": "It states the main fact of a current gold claim.",
}


def read_decisions(source: object) -> list[Verdict]:
    """The rows on predictions, from a result of `score` or either of its files."""
    file, rows = file_of(source), list[Verdict]()
    if isinstance(source, str | os.PathLike):
        try:
            source = read_saved_score(source) or read_verdicts(source)
        except InputError as error:
            replies = "if these are replies, add --rubric, or for pairs the other file"
            error.fix = f"{replies}; otherwise {error.fix or 'mend it'}"
            raise
    if isinstance(source, ScoreResult):
        rows = list(as_verdicts(source))
    elif isinstance(source, list):
        rows = [one for one in source if isinstance(one, Verdict)]
    rows = list(filter(is_on_a_prediction, rows))
    if not rows or any(one.signature.get("task") != "score" for one in rows):
        raise InputError(
            "there is no rubric, and these are not scored claims",
            file=file,
            fix="for replies, add --rubric; for claims, give the file from `score --out`",
        )
    return rows


def claim_rubric(rows: Sequence[Verdict], *, with_history: bool, with_gold: bool) -> Rubric:
    """A question for each kind of decision whose evidence is at hand."""
    judged, criteria = {one.criterion for one in rows}, []
    traced = bool(rows[0].signature.get("with_history"))
    if "truth" in judged and with_history:
        question = "Is the claim true of the person? It is as true as its least true part."
        levels = {label: _TRUTHS[label] for label in TRUTHS}
        criteria.append(_criterion("truth", question, levels, ["history"]))
    if "outcome" in judged and with_gold and (with_history or not traced):
        others = {one: f"Not in gold. {_TRUTHS[one]}" for one in TRUTHS if one not in _OUTCOMES}
        levels = (others if traced else {}) | _OUTCOMES
        if traced and not any(one.label == "extra" for one in rows):
            del levels["extra"]
        uses = ["persona", "context", *["history"] * traced]
        criteria.append(_criterion("outcome", "What is the claim to gold?", levels, uses))
    if not criteria:
        flags = ["--gold"] * ("truth" not in judged) + ["--history"] * traced
        raise InputError(
            "raters would have no evidence to go by",
            fix=f"pass {' and '.join(flags)}, as for `score`",
        )
    return Rubric.model_validate({"name": "claims", "criteria": criteria})


def _criterion(
    name: str, question: str, levels: dict[str, str], uses: list[str]
) -> dict[str, object]:
    return {"id": name, "question": question, "scale": "ordinal", "levels": levels, "uses": uses}


def claim_items(rows: Sequence[Verdict], rubric: Rubric) -> Iterator[Item]:
    """Not the claims on which nothing that the rubric asks was judged, such as repeats."""
    asked = {one.id for one in rubric.criteria}
    due = {one.id: one for one in rows if one.criterion in asked and one.status != "not_applicable"}
    for row in due.values():
        yield Item(
            id=row.id,
            reply=claim_text(row) or "",
            person=row.person,
            tags={key: row.tags[key] for key in ("system", "run", "field") if key in row.tags},
        )


def claim_cases(
    rows: Sequence[Verdict],
    items: Sequence[Item],
    rubric: Rubric,
    builder: CaseBuilder,
    models: EmbeddedModels,
) -> Callable[[Item], Case]:
    """The judge's deciding message goes among the nearest ones, and nothing tells it apart."""
    quoted = {row.id: quote.message for row in rows for quote in row.quotes}
    of_run = defaultdict(list)
    for one in items if "context" in rubric.inputs else ():
        of_run[one.tags.get("run"), one.person].append(one)

    @cache
    def index(timeline: Timeline) -> HistoryIndex:
        return HistoryIndex(timeline.messages, models)

    def case(item: Item) -> Case:
        messages, gold = [], builder.gold_of(item)
        if "history" in rubric.inputs and (timeline := builder.timeline_of(item)):
            found = {one.message for one in index(timeline).search(item.reply, _PASSAGES)}
            found |= {timeline.position.get(quoted.get(item.id, ""), -1)} - {-1}
            # A question and its answer settle nothing apart.
            found |= {at + (-1 if timeline.messages[at].role == "user" else 1) for at in found}
            messages = [one for at, one in enumerate(timeline.messages) if at in found]
        others = [one.reply for one in of_run[item.tags.get("run"), item.person] if one is not item]
        return Case(
            item.model_copy(update={"context": tuple(others)}),
            item.reply,
            history=tuple(messages),
            facts=gold.known(now, lambda _: False, item.reply) if gold else (),
            order=tuple(one.id for one in messages),
        )

    as_of = rows[0].signature.get("as_of")
    now = datetime.fromisoformat(str(as_of)) if as_of else utc_now()
    return case
