"""From whatever was given to the parts of a report, one result each."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    LabelSource,
    read_history,
    read_items,
)
from personajudge.core.records import Item, Message, Verdict
from personajudge.judge.audit import audit
from personajudge.judge.results import GradeResult
from personajudge.reconstruction.export import as_verdicts
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.from_decisions import score_of
from personajudge.report.from_verdicts import grades_of
from personajudge.report.printers import kind_of
from personajudge.report.saved import read_saved

ResultSource = BaseModel | PathArg

_FROM_VERDICTS = (
    "These figures were worked out from the verdicts, with intervals over people. Add the result "
    "of grade --json for its own intervals, its cost and its warnings."
)
_SEVERAL_JUDGES = "This file holds verdicts of several signatures. Each has a section of its own."


@dataclass(frozen=True)
class Part:
    """`name` is that of the file, without its folder."""

    result: BaseModel
    name: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass
class Texts:
    """What results point at. Each source is read when first needed, if at all."""

    history_source: HistorySource | None = None
    item_source: ItemSource | None = None

    @cached_property
    def history(self) -> Sequence[Message]:
        return () if self.history_source is None else read_history(self.history_source)

    @cached_property
    def items(self) -> dict[str, Item]:
        found = () if self.item_source is None else read_items(self.item_source)
        return {one.id: one for one in found}


def gather(given: Sequence[object], texts: Texts, human: LabelSource | None) -> list[Part]:
    """In the order given. A verdict file joins the saved result that it belongs to."""
    parts: dict[int, list[Part]] = {}
    loose: dict[int, list[Verdict]] = {}
    for at, source in enumerate(given):
        if not isinstance(source, str | os.PathLike):
            parts[at] = list(_unpacked(source, None))
        elif isinstance(found := read_saved(source), list):
            loose[at] = found
        else:
            parts[at] = list(_unpacked(found, _name(source)))
    for at, verdicts in loose.items():
        nearest_first = sorted(parts, key=lambda other: abs(other - at))
        if not any(_join(parts[other], verdicts) for other in nearest_first):
            parts[at] = list(_rebuilt(verdicts, texts, given[at]))
    ordered = [part for at in sorted(parts) for part in parts[at]]
    return ordered if human is None else [*ordered, *_audits(ordered, texts, human)]


def titles_of(parts: Sequence[Part]) -> list[str]:
    """Numbered where a kind of result comes more than once."""
    kinds = [kind_of(part.result).title for part in parts]
    return [
        f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind
        for at, kind in enumerate(kinds)
    ]


def _name(source: object) -> str | None:
    return Path(file).name if (file := file_of(source)) else None


def _unpacked(result: object, name: str | None) -> Iterator[Part]:
    kind = kind_of(result)
    assert isinstance(result, BaseModel)
    if not kind.parts:
        yield Part(result, name)
    for field in kind.parts:
        caveat = (getattr(result, "note", ""),) if field == "audit" else ()
        yield Part(getattr(result, field), name, caveat)


def _join(parts: list[Part], verdicts: Sequence[Verdict]) -> bool:
    """Two systems graded alike share a signature, so the labels must tally too."""
    for at, part in enumerate(parts):
        result = part.result
        if isinstance(result, ScoreResult) and _labels(verdicts) == _labels([*as_verdicts(result)]):
            return True
        if isinstance(result, GradeResult) and _sums_up(result, verdicts):
            joined = result.model_copy(update={"verdicts": tuple(verdicts)})
            parts[at] = replace(part, result=joined)
            return True
    return False


def _labels(verdicts: Sequence[Verdict]) -> set[tuple[object, ...]]:
    return {(one.id, one.criterion, one.label, str(one.signature.get("id"))) for one in verdicts}


def _sums_up(result: GradeResult, verdicts: Sequence[Verdict]) -> bool:
    if result.verdicts:
        return _labels(result.verdicts) == _labels(verdicts)
    expected = Counter(
        {
            (name, label): n
            for name, one in result.criteria.items()
            for label, n in one.labels.items()
        }
    )
    return (
        len(verdicts) == result.items * len(result.criteria)
        and all(one.signature == result.signature for one in verdicts)
        and expected == Counter((one.criterion, one.label) for one in verdicts if one.label)
    )


def _rebuilt(verdicts: Sequence[Verdict], texts: Texts, source: object) -> Iterator[Part]:
    by_signature = defaultdict(list)
    for verdict in verdicts:
        by_signature[str(verdict.signature.get("id"))].append(verdict)
    warnings = (_SEVERAL_JUDGES,) if len(by_signature) > 1 else ()
    for rows in by_signature.values():
        if rows[0].signature.get("task") == "score":
            yield Part(score_of(rows, file_of(source)), _name(source), warnings)
        else:
            for result in grades_of(rows, texts.items, file_of(source)):
                yield Part(result, _name(source), warnings, (_FROM_VERDICTS,))


def _audits(parts: Sequence[Part], texts: Texts, human: LabelSource) -> list[Part]:
    """Of the grades; or, if there are none, of the matcher's decisions."""
    results = [(part.name, part.result) for part in parts]
    graded = [(name, one.verdicts) for name, one in results if isinstance(one, GradeResult)]
    scored = [(name, (*as_verdicts(one),)) for name, one in results if isinstance(one, ScoreResult)]
    judged = [(name, rows) for name, rows in graded if rows]
    items = list(texts.items.values()) if judged else []
    judged = judged or [(name, rows) for name, rows in scored if rows]
    if not judged:
        raise InputError(
            "there are no verdicts to set beside these labels",
            file=file_of(human),
            fix="also give the file from `grade --out` or `score --out`",
        )
    return [
        Part(audit(human, rows, items=items or None, worst=len(rows)), name)
        for name, rows in judged
    ]
