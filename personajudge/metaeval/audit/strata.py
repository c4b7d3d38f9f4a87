"""The same figures for each value of a column."""

from collections.abc import Sequence

import numpy as np

from personajudge.core.errors import InputError
from personajudge.metaeval.audit.clusters import cell, group_of, unknown_column
from personajudge.metaeval.audit.figures import Judged, judge_figures
from personajudge.metaeval.audit.results import JudgeFigures
from personajudge.metaeval.audit.scales import Scale
from personajudge.metaeval.audit.sides import Side

_MOST_STRATA = 200
_NO_VALUE = "(none)"


def require_columns(human: Side, judge: Side, by: Sequence[str]) -> None:
    for column in by:
        if not any(cell(row, column) for side in (human, judge) for row in side.rows):
            raise unknown_column(human, judge, column, "--by")


def strata(
    human: Side, judge: Side, items: Sequence[str], judged: Judged, scale: Scale, by: Sequence[str]
) -> dict[str, dict[str, JudgeFigures]]:
    """By each column asked for; with none, by person where there are several."""
    found = {}
    for column in by or ["person"]:
        if not by and not any(row.person for side in (human, judge) for row in side.rows):
            continue
        values = [group_of(human, judge, item, column) or _NO_VALUE for item in items]
        names, places = np.unique(values, return_inverse=True)
        if by and len(names) > _MOST_STRATA:
            raise InputError(
                f"'{column}' has {len(names):,} values, too many to audit one by one",
                fix=f"give --by a column with up to {_MOST_STRATA} values",
            )
        if by or 1 < len(names) <= _MOST_STRATA:
            found[column] = {
                str(name): judge_figures(judged[places == place], scale)
                for place, name in enumerate(names)
            }
    return found
