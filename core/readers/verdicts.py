"""Verdict files, as `grade` writes them."""

from collections.abc import Iterable, Mapping
from typing import get_args

from personajudge.core.files import PathArg
from personajudge.core.readers.columns import PERSON_NAMES, Columns, folded
from personajudge.core.readers.rows import Row, as_label, refuse_repeats
from personajudge.core.readers.tables import read_table
from personajudge.core.records import Status, Verdict

VerdictSource = PathArg | Iterable[Mapping[str, object] | Verdict]

STATUSES: dict[str, Status] = {folded(status): status for status in get_args(Status)}

VERDICT_COLUMNS = Columns(
    {**dict.fromkeys(Verdict.model_fields, ()), "person": PERSON_NAMES},
    required=("id", "criterion", "status"),
)


def read_verdicts(source: VerdictSource) -> list[Verdict]:
    """Verdicts in file order, at most one for each item and criterion."""
    rows = read_table(source, VERDICT_COLUMNS)
    verdicts = [_verdict(row) for row in rows]
    refuse_repeats(
        zip(rows, ((verdict.id, verdict.criterion) for verdict in verdicts), strict=True),
        "id",
        "keep one verdict for each id and criterion",
    )
    return verdicts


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
