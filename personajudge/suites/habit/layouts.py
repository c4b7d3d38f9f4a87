"""Kept until its last caller uses `Row.parse`."""

from personajudge.core.readers import Row
from personajudge.suites.habit.dataset import _FIX, Prediction, _read_rows

Output = Prediction
read_rows = _read_rows


def parsed(row: Row, layout: type[Prediction]) -> Prediction:
    return row.parse(layout, _FIX)
