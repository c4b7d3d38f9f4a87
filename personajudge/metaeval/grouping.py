"""How items count in a figure: which are resampled together, and how many each stands for."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import isclose
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import Origin, Row
from personajudge.metaeval.labels import LabelSet, cell

_ITEMS = "id"
_PERSON = "person"
_PROBABILITY = "inclusion_probability"

# A spreadsheet may round one rater's copy of the sample.
_ROUNDING = 0.01
_SMALLEST = 1e-12


class Clusters(NamedTuple):
    """Each item's cluster, and the column that they come from."""

    column: str
    of_items: list[Hashable]
    notes: list[str]

    @property
    def distinct(self) -> int:
        return len(set(self.of_items))


def find_clusters(
    first: LabelSet,
    second: LabelSet,
    items: Sequence[str],
    asked: str | None,
    *,
    split_one_person: bool = False,
) -> Clusters:
    """Group by the column asked for, else by person where there is one, else not at all.

    With `split_one_person`, items that are all one person's are resampled, as `grade` does.
    """
    column = _PERSON if asked is None else asked
    values = [group_of(first, second, item, column) for item in items]
    without = [item for item, value in zip(items, values, strict=True) if value is None]
    if asked is not None and without:
        raise _no_cluster(first, second, without[0], column)
    of_items: list[Hashable] = [
        (_ITEMS, item) if value is None else (column, value)
        for item, value in zip(items, values, strict=True)
    ]
    if len(without) == len(items):
        return Clusters(asked or _ITEMS, of_items, [])
    notes = []
    if without:
        notes.append(f"Items that name no person are clusters of their own: {len(without):,}.")
    if len(items) > 1 and len(set(of_items)) == 1:
        if split_one_person and asked is None:
            note = "All items are one person's, so intervals hold for this person only."
            return Clusters(_ITEMS, [*items], [note])
        notes.append(
            f"All items have the same {column}. For an interval that holds for this one only, "
            f"use --cluster {_ITEMS}."
        )
    return Clusters(column, of_items, notes)


def group_of(first: LabelSet, second: LabelSet, item: str, column: str) -> str | None:
    """The item's value in a column or tag of either side."""
    return _value(first, item, column) or _value(second, item, column)


def unknown_column(first: LabelSet, second: LabelSet, column: str, option: str) -> InputError:
    rows = [*first.rows, *second.rows]
    tags = sorted({name for row in rows for name in row.tags})
    columns = [_ITEMS, *([_PERSON] if any(row.person for row in rows) else []), *tags]
    return InputError(
        f"there is no column '{column}' to group by in {first.source} or {second.source}",
        fix=f"give {option} one of {listed(columns)}",
    )


def _value(side: LabelSet, item: str, column: str) -> str | None:
    found = None
    for row in side.by_id.get(item, ()):
        value = cell(row, column)
        if found and value and value != found:
            problem = f"'{item}' is in two clusters or strata, '{found}' and '{value}'"
            fix = f"give each item an id of its own, and all its rows the same {column}"
            raise side.error(row, column, problem, fix)
        found = found or value
    return found


def _no_cluster(first: LabelSet, second: LabelSet, item: str, column: str) -> InputError:
    problem = f"'{item}' has no {column} to be clustered by"
    for side in (first, second):
        if not any(cell(row, column) for row in side.rows):
            continue
        if item not in side.by_id:
            fix = f"give every verdict its {column}"
            return InputError(problem, file=first.source, field=column, fix=fix)
        fix = "fill it in, or choose another column with --cluster"
        return side.error(side.by_id[item][0], column, problem, fix)
    return unknown_column(first, second, column, "--cluster")


def sampling_weights(human: LabelSet, items: Sequence[str]) -> dict[str, float]:
    """One over each item's inclusion probability. Empty if the labels give none."""
    stated = {item: p for item in items if (p := _probability_of_item(human, item))}
    if stated and (lacking := [item for item in items if item not in stated]):
        problem = f"'{lacking[0]}' has no inclusion probability, though other items have"
        fix = "fill it in, or remove the column to count every item alike"
        raise human.error(human.by_id[lacking[0]][0], _PROBABILITY, problem, fix)
    return {item: 1 / probability for item, probability in stated.items()}


def weights_of(items: Iterable[str], weights: Mapping[str, float]) -> list[float]:
    """Without sampling weights, each item counts once."""
    return [weights.get(item, 1.0) for item in items]


def _probability_of_item(human: LabelSet, item: str) -> float | None:
    stated: list[float] = []
    for row in human.by_id[item]:
        if (text := cell(row, _PROBABILITY)) is None:
            continue
        cells = Row(
            Origin(human.source), row.row, {_PROBABILITY: text}, {_PROBABILITY: _PROBABILITY}
        )
        if (p := cells.fraction(_PROBABILITY)) is None:
            continue
        if p < _SMALLEST:
            problem = f"an item with a chance of {text} cannot be drawn"
            raise human.error(row, _PROBABILITY, problem, "write it like 0.25")
        if stated and not isclose(p, stated[0], rel_tol=_ROUNDING):
            problem = f"'{item}' has two inclusion probabilities, {stated[0]:g} and {p:g}"
            raise human.error(row, _PROBABILITY, problem, "audit the labels of each sample apart")
        stated.append(p)
    return max(stated, default=None)
