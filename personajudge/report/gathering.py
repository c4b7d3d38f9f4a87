"""From whatever was given to the parts of a report, one result each."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.identity import VerdictsHash, not_the_judged, other_replies
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    LabelSource,
    read_history,
    read_items,
)
from personajudge.core.records import Item, Message, Verdict
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit import AuditResult, audit
from personajudge.metaeval.audit.results import Disagreement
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
_UNJOINED = (
    "These verdicts hold no hash, and their totals cannot tell which saved result they belong to. "
    "They have a section of their own."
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

    def items_of(self, result: BaseModel) -> dict[str, Item]:
        """Less those that have another reply than this result judged."""
        others = set(self.others_than(result))
        return {name: one for name, one in self.items.items() if name not in others}

    def others_than(self, result: BaseModel) -> list[str]:
        rows = _judged(result)
        if not (rows and self.items):
            return []
        return other_replies(self.items, ((one.id, one.item_hash) for one in rows))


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
    owners = {at: _owners(parts, verdicts) for at, verdicts in loose.items()}
    for at, verdicts in loose.items():
        # With no hash to go by, the labels' totals must fit one result and one file only.
        rivals = [other for other in loose if set(owners[other]) & set(owners[at])]
        is_sure = verdicts[0].checksum or len(owners[at]) == len(rivals) == 1
        if not (owners[at] and is_sure):
            parts[at] = list(_rebuilt(verdicts, texts, given[at], (_UNJOINED,) * bool(owners[at])))
            continue
        for owner, place in owners[at]:
            part = parts[owner][place]
            if isinstance(part.result, GradeResult):
                joined = part.result.model_copy(update={"verdicts": tuple(verdicts)})
                parts[owner][place] = replace(part, result=joined)
    ordered = [part for at in sorted(parts) for part in parts[at]]
    # Beside several releases, the items need only be those of one.
    others = [texts.others_than(part.result) for part in ordered if _judged(part.result)]
    if others and all(others):
        raise not_the_judged(others[0], file_of(texts.item_source))
    return ordered if human is None else [*ordered, *_audits(ordered, texts, human)]


def titles_of(parts: Sequence[Part]) -> list[str]:
    """Numbered where a kind of result comes more than once."""
    kinds = [kind_of(part.result).title for part in parts]
    return [
        f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind
        for at, kind in enumerate(kinds)
    ]


def _judged(result: BaseModel) -> Sequence[Verdict | Disagreement]:
    if isinstance(result, AuditResult):
        return [row for one in result.criteria.values() for row in one.disagreements]
    return result.verdicts if isinstance(result, GradeResult) else ()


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


def _owners(parts: Mapping[int, list[Part]], verdicts: Sequence[Verdict]) -> list[tuple[int, int]]:
    """Where the results are that these verdicts may belong to."""
    return [
        (at, place)
        for at, found in parts.items()
        for place, part in enumerate(found)
        if _sums_up(part.result, verdicts)
    ]


def _labels(verdicts: Sequence[Verdict]) -> set[tuple[object, ...]]:
    return {(one.id, one.criterion, one.label, str(one.signature.get("id"))) for one in verdicts}


def _sums_up(result: BaseModel, verdicts: Sequence[Verdict]) -> bool:
    """Two releases that were graded alike share a signature, and may share their totals."""
    if isinstance(result, ScoreResult):
        return _labels(verdicts) == _labels([*as_verdicts(result)])
    if not isinstance(result, GradeResult) or any(
        one.signature != result.signature for one in verdicts
    ):
        return False
    if result.verdicts_hash or verdicts[0].item_hash:
        return result.verdicts_hash == VerdictsHash(verdicts).value
    expected = Counter(
        {
            (name, label): n
            for name, one in result.criteria.items()
            for label, n in one.labels.items()
        }
    )
    totals = Counter((one.criterion, one.label) for one in verdicts if one.label)
    return len(verdicts) == result.items * len(result.criteria) and totals == expected


def _rebuilt(
    verdicts: Sequence[Verdict], texts: Texts, source: object, warnings: tuple[str, ...]
) -> Iterator[Part]:
    by_signature = defaultdict(list)
    for verdict in verdicts:
        by_signature[str(verdict.signature.get("id"))].append(verdict)
    warnings += (_SEVERAL_JUDGES,) if len(by_signature) > 1 else ()
    for rows in by_signature.values():
        if rows[0].signature.get("task") == "score":
            yield Part(score_of(rows, file_of(source)), _name(source), warnings)
        else:
            for result in grades_of(rows, texts.items, file_of(source)):
                yield Part(result, _name(source), warnings, (_FROM_VERDICTS,))


def _audits(parts: Sequence[Part], texts: Texts, human: LabelSource) -> list[Part]:
    """Of the grades; or, if there are none, of the matcher's decisions."""
    judged: list[tuple[Part, Sequence[Verdict]]] = [
        (part, part.result.verdicts)
        for part in parts
        if isinstance(part.result, GradeResult) and part.result.verdicts
    ] or [
        (part, rows)
        for part in parts
        if isinstance(part.result, ScoreResult) and (rows := [*as_verdicts(part.result)])
    ]
    if not judged:
        raise InputError(
            "there are no verdicts to set beside these labels",
            file=file_of(human),
            fix="also give the file from `grade --out` or `score --out`",
        )
    audits = []
    for part, verdicts in judged:
        items = [*texts.items_of(part.result).values()] if _judged(part.result) else None
        audits.append(
            Part(audit(human, verdicts, items=items or None, worst=len(verdicts)), part.name)
        )
    return audits
