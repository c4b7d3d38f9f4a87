"""Which of the compared items are resampled together."""

from collections.abc import Hashable
from typing import NamedTuple

from personajudge.metaeval.audit.clusters import find_clusters
from personajudge.metaeval.audit.sides import Side

ITEMS = "id"


class Groups(NamedTuple):
    column: str
    of_items: list[Hashable]
    notes: list[str]


def group_items(first: Side, second: Side, items: list[str], asked: str | None) -> Groups:
    """As an audit does, except that the items of a lone person are resampled, as `grade` does."""
    found = find_clusters(first, second, items, asked)
    if asked is None and len(items) > 1 and len(set(found.of_items)) == 1:
        note = "All items are one person's, so intervals hold for this person only."
        return Groups(ITEMS, [*items], [note])
    return Groups(found.column, [*found.of_items], found.notes)
