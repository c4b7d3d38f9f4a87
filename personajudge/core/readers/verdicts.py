"""Verdict files, as `grade` writes them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from personajudge.core.files import PathArg
from personajudge.core.readers.columns import PERSON_NAMES, Columns, folded
from personajudge.core.readers.rows import Row, as_label, refuse_repeats
from personajudge.core.readers.tables import read_table
from personajudge.core.records import Status, Verdict
from personajudge.core.text import fold

VerdictSource = PathArg | Iterable[Mapping[str, object] | Verdict]

STATUSES: dict[str, Status] = {folded(status): status for status in get_args(Status)}

VERDICT_COLUMNS = Columns(
    {**dict.fromkeys(Verdict.model_fields, ()), "person": PERSON_NAMES},
    required=("id", "criterion", "status"),
)


def read_verdicts(source: VerdictSource) -> list[Verdict]:
    """Verdicts in file order, at most one for each item and criterion."""
    rows = with_criteria_spelt_alike(read_table(source, VERDICT_COLUMNS))
    verdicts = [_verdict(row) for row in rows]
    refuse_repeats(
        zip(rows, ((verdict.id, verdict.criterion) for verdict in verdicts), strict=True),
        "id",
        "keep one verdict for each id and criterion",
    )
    return verdicts


def with_criteria_spelt_alike(rows: Sequence[Row]) -> list[Row]:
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


def _verdict(row: Row) -> Verdict:
    status = row.required_name("status")
    scale = tuple(map(as_label, row.texts("scale")))
    return row.build(
        Verdict,
        id=row.required_name("id"),
        criterion=row.required_name("criterion"),
        status=STATUSES.get(folded(status), status),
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
