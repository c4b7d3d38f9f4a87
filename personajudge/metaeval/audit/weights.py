"""How many items each labelled item stands for, when the sample was not drawn evenly."""

from collections.abc import Sequence
from math import isclose

from personajudge.core.readers.rows import Origin, Row
from personajudge.core.records import Label
from personajudge.metaeval.audit.clusters import cell
from personajudge.metaeval.audit.sides import Side

_COLUMN = "inclusion_probability"
# A spreadsheet may round one rater's copy of the sample.
_ROUNDING = 0.01
_SMALLEST = 1e-12


def sampling_weights(human: Side, items: Sequence[str]) -> list[float] | None:
    """One over each item's inclusion probability; None if the labels give none."""
    chances = [_chance_of_item(human, item) for item in items]
    if not any(chances):
        return None
    for item, chance in zip(items, chances, strict=True):
        if chance is None:
            raise human.error(
                human.by_id[item][0],
                _COLUMN,
                f"'{item}' has no inclusion probability, though other items have",
                "fill it in, or remove the column to count every item alike",
            )
    return [1 / chance for chance in chances if chance]


def _chance_of_item(human: Side, item: str) -> float | None:
    stated = [(row, chance) for row in human.by_id[item] if (chance := _chance(human, row))]
    for row, chance in stated:
        if not isclose(chance, stated[0][1], rel_tol=_ROUNDING):
            raise human.error(
                row,
                _COLUMN,
                f"'{item}' has two inclusion probabilities, {stated[0][1]:g} and {chance:g}",
                "audit the labels of each sample apart",
            )
    return max((chance for _, chance in stated), default=None)


def _chance(human: Side, row: Label) -> float | None:
    if (text := cell(row, _COLUMN)) is None:
        return None
    chance = Row(Origin(human.source), row.row, {_COLUMN: text}, {_COLUMN: _COLUMN}).fraction(
        _COLUMN
    )
    if chance is not None and chance < _SMALLEST:
        raise human.error(
            row, _COLUMN, f"an item with a chance of {text} cannot be drawn", "write it like 0.25"
        )
    return chance
