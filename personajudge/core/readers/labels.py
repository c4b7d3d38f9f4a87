"""Verdicts as `grade` writes them, and labels from people or a judge, one a row or one a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import get_args

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.columns import (
    PERSON_NAMES,
    Columns,
    field_called,
    folded,
    missing_column,
)
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import DECIMAL_COMMA, Row, as_label, is_gap, refuse_repeats
from personajudge.core.readers.tables import read_table
from personajudge.core.records import Label, Status, Verdict
from personajudge.core.text import fold

LabelSource = PathArg | Iterable[Mapping[str, object] | Label | Verdict]
VerdictSource = PathArg | Iterable[Mapping[str, object] | Verdict]

Scales = Mapping[str | None, Collection[str]]
"""The labels that are declared for each criterion, and under None for all."""

LABEL_COLUMNS = Columns(
    {
        "id": ("item_id", "sample_id", "example_id"),
        "label": ("rating", "grade", "verdict", "judgment", "judgement", "annotation"),
        "rater": (
            *("annotator", "labeler", "labeller", "reviewer", "coder"),
            *("rater_id", "annotator_id", "worker_id"),
        ),
        "criterion": ("criteria", "dimension", "aspect", "metric"),
        "person": PERSON_NAMES,
        "status": (),
        "scale": (),
    },
    required=("id",),
    last_resorts={"id": ("item", "question_id", "qid"), "label": ("score",)},
)

VERDICT_COLUMNS = Columns(
    {**dict.fromkeys(Verdict.model_fields, ()), "person": PERSON_NAMES},
    required=("id", "criterion", "status"),
)

LABEL_COLUMN = "label_column"
"""The tag that names the column from which a label of a wide file came."""

_WINNER_COLUMNS = ("winner", "preference", "preferred", "choice")
_RATER_COLUMN = re.compile(
    r"(rater|annotator|labell?er|reviewer|coder|human|label|rating)([ _.-]?\d+|[ _.-][a-z])",
    re.IGNORECASE,
)

_STATUSES: dict[str, Status] = {folded(status): status for status in get_args(Status)}


def read_verdicts(source: VerdictSource) -> list[Verdict]:
    """Verdicts in file order, at most one for each item and criterion."""
    rows = _with_criteria_spelt_alike(read_table(source, VERDICT_COLUMNS))
    verdicts = [_verdict(row) for row in rows]
    keyed = zip(rows, ((one.id, one.criterion) for one in verdicts), strict=True)
    refuse_repeats(keyed, "id", "keep one verdict for each id and criterion")
    return verdicts


def _verdict(row: Row) -> Verdict:
    status = row.required_name("status")
    scale = tuple(map(as_label, row.texts("scale")))
    return row.build(
        Verdict,
        id=row.required_name("id"),
        criterion=row.required_name("criterion"),
        status=_STATUSES.get(folded(status), status),
        label=row.label("label", scale),
        score=row.fraction("score"),
        quotes=row.members("quotes"),
        reason=row.text("reason") or "",
        failure=row.known("failure"),
        decided_by=row.name("decided_by"),
        confidence=row.fraction("confidence"),
        votes=row.members("votes"),
        scale=scale,
        person=row.name("person"),
        tags=row.tags(),
        item_hash=row.known("item_hash"),
        checksum=row.known("checksum"),
        signature=row.structure("signature") or {},
    )


def read_labels(
    source: LabelSource,
    *,
    raters: Sequence[str] = (),
    criteria: Sequence[str] = (),
    scales: Scales | None = None,
) -> list[Label]:
    """Labels in file order. A blank cell, or a verdict that was not scored, has the label None.

    So has a gap such as N/A or None, unless its row's scale or one of `scales` holds it.
    A verdict's score, reason, quotes and signature are kept under `tags`.

    A wide file has a column for each of `raters`. A file with no label column is also wide if it
    has columns such as `rater1`, or named for `criteria`, or for both, as in `grounded_rater1`.
    """
    # Such a name may also be a criterion's, in a wide file.
    winners = [name for name in _WINNER_COLUMNS if not field_called(name, criteria)]
    table = read_table(source, LABEL_COLUMNS.with_last_resorts({"label": winners}))
    rows = _with_criteria_spelt_alike([_without_tool_columns(row) for row in table])
    if wide := _wide_columns(rows, raters, criteria):
        rows = [one for row in rows for one in _one_row_a_label(row, wide)]
    declared = _gaps_on_scale(rows, scales or {})
    labels = [_label(row, declared(row.name("criterion"))) for row in rows]
    _warn_of_doubtful_labels(rows, labels, wide=bool(wide))
    # A judge that failed on every item may have written no label key at all.
    if not wide and "label" not in table.fields and any(one.status == "scored" for one in labels):
        error = missing_column("label", rows[0].cells, rows[0].origin.file, rows[0].number)
        error.fix = f"{error.fix}; if each rater has a column, name those with audit's --raters"
        raise error
    refuse_repeats(
        zip(rows, ((label.id, label.criterion, label.rater) for label in labels), strict=True),
        "id",
        "keep one label for each id, criterion and rater; add a 'rater' or 'criterion' column "
        "if the rows differ in that",
    )
    return labels


def _label(row: Row, declared: Collection[str]) -> Label:
    status = _STATUSES[folded(row.name("status") or "scored")]
    scale = tuple(map(as_label, row.texts("scale")))
    return row.build(
        Label,
        id=row.required_name("id"),
        label=row.label("label", (*scale, *declared)) if status == "scored" else None,
        rater=row.name("rater"),
        criterion=row.name("criterion"),
        person=row.name("person"),
        status=status,
        scale=scale,
        tags={_tag_name(name): value for name, value in row.tags().items()},
        row=row.number,
    )


@lru_cache(maxsize=1024)
def _tag_name(column: str) -> str:
    """The tags that tie a verdict to its judge and reply are found under any spelling."""
    return field_called(column, ("signature", "item_hash")) or column


def _gaps_on_scale(rows: list[Row], scales: Scales) -> Callable[[str | None], set[str]]:
    """For a criterion, the labels on its scale that look like missing values, such as None."""
    # Beside a plus, a minus is the other end of a scale.
    signs = ((row.name("criterion"), ["-", "--"]) for row in rows if row.get("label") == "+")
    found: dict[str | None, set[str]] = defaultdict(set)
    for criterion, scale in chain(scales.items(), signs):
        found[criterion and folded(criterion)].update(filter(is_gap, scale))
    anywhere = set().union(*found.values())
    return lambda name: found[None] | found[folded(name)] if name else anywhere


def _warn_of_doubtful_labels(rows: list[Row], labels: list[Label], *, wide: bool) -> None:
    file = rows[0].origin.file
    pairs = zip(rows, labels, strict=True)
    if gaps := [row for row, one in pairs if one.label is None and is_gap(row.get("label"))]:
        spelt = listed(dict.fromkeys(row.name("label") for row in gaps))
        numbers = listed(dict.fromkeys(row.number for row in gaps))
        warn(file, f"{spelt} is on no scale, and so read as no label: row {numbers}")
    if commas := [one.label for one in labels if DECIMAL_COMMA.fullmatch(one.label or "")]:
        warn(file, f"{shown(commas[0])} is read as text; for a number, write a decimal point")
    if not wide and (unused := list(filter(_RATER_COLUMN.fullmatch, rows[0].tags()))):
        warn(file, f"{listed(unused)} are kept as tags; if they hold labels, give --raters")


def _wide_columns(
    rows: list[Row], raters: Sequence[str], criteria: Sequence[str]
) -> dict[str, dict[str, str]]:
    """For each column of labels, the rater or criterion that its name gives."""
    if not raters and any("label" in row.columns for row in rows):
        return {}
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    wide = {name: fields for name in names if (fields := _named_by(name, raters, criteria))}
    found = {fields.get("rater") for fields in wide.values()}
    if absent := [rater for rater in raters if rater not in found]:
        raise InputError(
            f"there is no column for the rater {shown(absent[0])}; found {listed(names)}",
            file=rows[0].origin.file,
            row=rows[0].number,
            field=absent[0],
            fix="give --raters the names of the columns that hold labels",
        )
    # Beside raters' columns, one named `answer` holds the reply and not a criterion's labels.
    return {name: fields for name, fields in wide.items() if "rater" in fields} or wide


def _named_by(column: str, raters: Sequence[str], criteria: Sequence[str]) -> dict[str, str]:
    def rater_in(name: str) -> str | None:
        if raters:
            return field_called(name, raters)
        return name if _RATER_COLUMN.fullmatch(name) else None

    if rater := rater_in(column.strip()):
        return {"rater": rater}
    for criterion in criteria:
        if folded(column) == folded(criterion):
            return {"criterion": criterion}
        both = re.fullmatch(rf"(?is){re.escape(criterion)}[ _.:/-]+(.+)", column.strip())
        if both and (rater := rater_in(both[1])):
            return {"criterion": criterion, "rater": rater}
    return {}


def _one_row_a_label(row: Row, wide: dict[str, dict[str, str]]) -> Iterable[Row]:
    shared = {name: cell for name, cell in row.cells.items() if name not in wide}
    columns = {field: name for field, name in row.columns.items() if name not in wide}
    for name, fields in wide.items():
        yield replace(
            row,
            cells={**shared, **fields, name: row.cells.get(name), LABEL_COLUMN: name},
            columns={**columns, **{field: field for field in fields}, "label": name},
        )


def _without_tool_columns(row: Row) -> Row:
    """Labelling tools have their own `status` ("done") and `scale` ("1-5"), which are tags."""
    if (status := row.name("status")) and folded(status) not in _STATUSES:
        row = row.without("status")
    is_foreign = "scale" in row.columns and not isinstance(row.structure("scale"), list)
    return row.without("scale") if is_foreign else row


def _with_criteria_spelt_alike(rows: Sequence[Row]) -> list[Row]:
    """'Answer' and 'answer.' are one criterion, unless a rater has judged an item on both."""
    names = [row.name("criterion") or "" for row in rows]
    usual: dict[str, str] = {}
    meant = {
        name: usual.setdefault(folded(fold(name)), name) for name, _ in Counter(names).most_common()
    }
    if len(usual) == len(meant):
        return list(rows)
    judged = {
        (row.name("id"), row.name("rater"), one) for row, one in zip(rows, names, strict=True)
    }
    counts = Counter((item, rater, meant[name]) for item, rater, name in judged)
    apart = {name for (*_, name), count in counts.items() if count > 1}
    return [
        replace(row, cells={**row.cells, row.columns["criterion"]: meant[name]})
        if name and meant[name] not in apart
        else row
        for row, name in zip(rows, names, strict=True)
    ]
