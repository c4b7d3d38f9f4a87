"""From the results and files that a report is given to its sections, one result each."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import (
    HistorySource,
    LabelSource,
    read_history,
)
from personajudge.core.readers.logs import is_from_a_log
from personajudge.core.records import Item, Message, Verdict
from personajudge.core.signature import VerdictsHash, not_the_judged, other_replies
from personajudge.judge.pairwise.pairs import holds_pairs, read_pairs, rereadable
from personajudge.judge.replies import Replies, ReplySource, read_replies
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit import AuditResult, audit
from personajudge.metaeval.audit.results import Disagreement
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.kinds import kind_of
from personajudge.report.saved import grades_from_verdicts, read_saved, score_from_verdicts

_FROM_VERDICTS = (
    "These figures were worked out from the verdicts, with intervals over people. Add the result "
    "of grade --json for its own intervals, its cost and its warnings."
)
_UNJOINED = (
    "These verdicts hold no hash, and their totals cannot tell which saved result they belong to. "
    "They have a section of their own."
)
_SEVERAL_JUDGES = "This file holds verdicts of several signatures. Each has a section of its own."


@dataclass(eq=False)
class Section:
    """`name` is that of the file, without its folder. `warnings` are beside the result's own."""

    result: BaseModel
    name: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def all_warnings(self) -> tuple[str, ...]:
        return (*self.warnings, *getattr(self.result, "warnings", ()))


@dataclass
class ReportInputs:
    """The history and the items that results point at. Each is read when first needed."""

    history_source: HistorySource | None = None
    item_source: ReplySource | None = None

    @cached_property
    def history(self) -> Sequence[Message]:
        if self.item_source is None or not self._is_alone:
            return () if self.history_source is None else read_history(self.history_source)
        return self._replies.messages or ()

    @property
    def _is_alone(self) -> bool:
        return self.history_source is None or self.history_source is self.item_source

    @cached_property
    def _replies(self) -> Replies:
        if holds_pairs(source := rereadable(self.item_source)):
            return read_pairs(source)
        return read_replies(source, source if self.history_source is self.item_source else None)

    @cached_property
    def items(self) -> dict[str, Item]:
        found = () if self.item_source is None else self._replies.items
        return {one.id: one for one in found}

    def items_of(self, result: BaseModel) -> dict[str, Item]:
        """The items, less the mismatched ones."""
        mismatched = set(self.mismatched_ids(result))
        return {name: one for name, one in self.items.items() if name not in mismatched}

    def mismatched_ids(self, result: BaseModel) -> list[str]:
        """Of the items that have another reply than this result judged."""
        rows = _judged(result)
        if not (rows and self.items):
            return []
        return other_replies(self.items, ((one.id, one.item_hash) for one in rows))


def build_sections(
    given: Sequence[object], texts: ReportInputs, human: LabelSource | None
) -> list[Section]:
    """In the order given. A verdict file joins the saved result that it belongs to."""
    by_place: dict[int, list[Section]] = {}
    verdict_files: dict[int, list[Verdict]] = {}
    for at, source in enumerate(given):
        if not isinstance(source, str | os.PathLike):
            by_place[at] = _sections_of(source, None)
        elif isinstance(found := read_saved(source), list):
            verdict_files[at] = found
        else:
            by_place[at] = _sections_of(found, _file_name(source))
    results = [one for own in by_place.values() for one in own]
    grades = (one.result.verdicts for one in results if isinstance(one.result, GradeResult))
    judged = filter(None, (*grades, *verdict_files.values()))
    # One log holds only one side of a pair.
    single = (rows[0] for rows in judged if rows[0].signature.get("task") != "pairwise")
    if texts.item_source is None and any(is_from_a_log(one.tags) for one in single):
        texts.item_source = texts.history_source
    owners = {
        at: {one for one in results if _may_belong_to(one.result, verdicts)}
        for at, verdicts in verdict_files.items()
    }
    for at, verdicts in verdict_files.items():
        # With no hash to go by, the labels' totals must fit one result and one file only.
        rivals = sum(bool(others & owners[at]) for others in owners.values())
        if owners[at] and (verdicts[0].checksum or len(owners[at]) == rivals == 1):
            for owner in owners[at]:
                if isinstance(owner.result, GradeResult):
                    scores = next(grades_from_verdicts(verdicts, {}, None)).item_scores
                    rows = {"verdicts": tuple(verdicts), "item_scores": scores}
                    owner.result = owner.result.model_copy(update=rows)
        else:
            warnings = (_UNJOINED,) if owners[at] else ()
            by_place[at] = list(_from_verdicts(verdicts, texts, given[at], warnings))
    sections = [one for at in sorted(by_place) for one in by_place[at]]
    _check_items(sections, texts)
    return sections if human is None else [*sections, *_audits(sections, texts, human)]


def titles_of(sections: Sequence[Section]) -> list[str]:
    """Numbered where a kind of result comes more than once."""
    kinds = [kind_of(one.result).title for one in sections]
    return [
        f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind
        for at, kind in enumerate(kinds)
    ]


def _sections_of(result: object, name: str | None) -> list[Section]:
    """The demo's three results get one each."""
    kind_of(result)
    assert isinstance(result, BaseModel)
    fields = dict(result)
    if fields["kind"] != "demo":
        return [Section(result, name)]
    return [
        Section(fields["score"], name),
        Section(fields["grade"], name),
        Section(fields["audit"], name, warnings=(fields["note"],)),
    ]


def _may_belong_to(result: BaseModel, verdicts: Sequence[Verdict]) -> bool:
    """Two releases that were graded alike share a signature, and may share their totals."""
    if isinstance(result, ScoreResult):
        return _labels(verdicts) == _labels([*as_verdicts(result)])
    if not isinstance(result, GradeResult):
        return False
    if any(one.signature != result.signature for one in verdicts):
        return False
    if result.verdicts_hash or verdicts[0].item_hash:
        return result.verdicts_hash == VerdictsHash(verdicts).value
    expected = {
        (name, label): n for name, one in result.criteria.items() for label, n in one.labels.items()
    }
    totals = Counter((one.criterion, one.label) for one in verdicts if one.label)
    return len(verdicts) == result.items * len(result.criteria) and totals == Counter(expected)


def _labels(verdicts: Sequence[Verdict]) -> set[tuple[object, ...]]:
    return {(one.id, one.criterion, one.label, str(one.signature.get("id"))) for one in verdicts}


def _from_verdicts(
    verdicts: Sequence[Verdict], texts: ReportInputs, source: object, warnings: tuple[str, ...]
) -> Iterator[Section]:
    by_signature = defaultdict(list)
    for verdict in verdicts:
        by_signature[str(verdict.signature.get("id"))].append(verdict)
    if len(by_signature) > 1:
        warnings += (_SEVERAL_JUDGES,)
    file, name = file_of(source), _file_name(source)
    for rows in by_signature.values():
        if rows[0].signature.get("task") == "score":
            yield Section(score_from_verdicts(rows, file), name, warnings)
        else:
            for result in grades_from_verdicts(rows, texts.items, file):
                yield Section(result, name, warnings, (_FROM_VERDICTS,))


def _check_items(sections: Sequence[Section], texts: ReportInputs) -> None:
    """Beside several releases, the items need only be those of one."""
    mismatched = [texts.mismatched_ids(one.result) for one in sections if _judged(one.result)]
    if mismatched and all(mismatched):
        raise not_the_judged(mismatched[0], file_of(texts.item_source))


def _audits(
    sections: Sequence[Section], texts: ReportInputs, human: LabelSource
) -> Iterator[Section]:
    """Of the grades; or, if there are none, of the matcher's decisions."""
    judged: list[tuple[Section, Sequence[Verdict]]] = [
        (one, one.result.verdicts)
        for one in sections
        if isinstance(one.result, GradeResult) and one.result.verdicts
    ] or [
        (one, rows)
        for one in sections
        if isinstance(one.result, ScoreResult) and (rows := [*as_verdicts(one.result)])
    ]
    if not judged:
        raise InputError(
            "there are no verdicts to set beside these labels",
            file=file_of(human),
            fix="also give the file from `grade --out` or `score --out`",
        )
    for one, verdicts in judged:
        items = [*texts.items_of(one.result).values()] if _judged(one.result) else None
        yield Section(audit(human, verdicts, items=items or None, worst=len(verdicts)), one.name)


def _judged(result: BaseModel) -> Sequence[Verdict | Disagreement]:
    """The rows that point at items."""
    if isinstance(result, AuditResult):
        return [row for one in result.criteria.values() for row in one.disagreements]
    return result.verdicts if isinstance(result, GradeResult) else ()


def _file_name(source: object) -> str | None:
    return Path(file).name if (file := file_of(source)) else None
