"""Which of a user's columns holds which of our fields."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed

PERSON_NAMES = ("person_id", "user_id", "persona_id")
TIME_NAMES = ("timestamp", "datetime", "created_at", "sent_at")

Layout = tuple[str, ...]
"""The column names of a row. Rows of JSON may differ in them."""


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """'Valid From', 'validFrom' and ' valid_from' are one name."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", name).casefold()


def field_called(name: str, fields: Iterable[str]) -> str | None:
    return next((field for field in fields if folded(field) == folded(name)), None)


class Columns:
    """The fields of one kind of table, each with the other names that people give it.

    A field's own name beats its usual names, and those beat its `last_resorts`. The loser is kept
    as a tag. Two names of equal rank in one row are an error.
    """

    def __init__(
        self,
        usual_names: Mapping[str, Iterable[str]],
        *,
        required: Iterable[str] = (),
        last_resorts: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        self.required = tuple(required)
        self.fields = (*usual_names, "tags")
        self._meanings: dict[str, dict[str, int]] = defaultdict(dict)
        own_names = {field: [field] for field in (*usual_names, "tags", "format_version")}
        for rank, names_of in enumerate((own_names, usual_names, last_resorts or {})):
            for field, names in names_of.items():
                for name in names:
                    self._meanings[folded(name)][field] = rank

    def mapped(self, mapping: Mapping[str, str]) -> "Columns":
        """These columns, where `mapping` beats every name, and a mapped column means no more."""
        chosen: dict[str, dict[str, int]] = defaultdict(dict)
        for name, column in mapping.items():
            if field := field_called(name, self.fields):
                # A speaker's name gives the role as a last resort, whatever its column is called.
                chosen[folded(column)] |= {**self._meanings[folded(field)], field: -1}
        columns = copy.copy(self)
        columns._meanings = {**self._meanings, **chosen}
        return columns

    def requiring(self, *fields: str) -> "Columns":
        columns = copy.copy(self)
        columns.required = fields
        return columns

    def fields_in(self, names: Iterable[str]) -> set[str]:
        return {field for name in names for field in self._meanings.get(folded(name), ())}

    def are_satisfied_by(self, names: Iterable[str]) -> bool:
        return self.fields_in(names).issuperset(self.required)

    def assign(
        self, first_rows: Mapping[Layout, int | None], file: str | None
    ) -> dict[Layout, dict[str, str]]:
        """For each layout, the column that holds each field."""
        ranked = {layout: self._candidates(layout) for layout in first_rows}
        # A column that loses in one row must not stand in for the winner where that is missing.
        beaten = {
            (field, folded(name))
            for candidates in ranked.values()
            for field, ranks in candidates.items()
            for name, rank in ranks.items()
            if rank > min(ranks.values())
        }
        assigned: dict[Layout, dict[str, str]] = {layout: {} for layout in first_rows}
        for layout, candidates in ranked.items():
            for field, ranks in candidates.items():
                names = [name for name in ranks if (field, folded(name)) not in beaten]
                if len(names) > 1:
                    raise InputError(
                        f"the columns {listed(names)} could each be the {field}",
                        file=file,
                        row=first_rows[layout],
                        field=field,
                        fix=f"choose one with --column {field}=COLUMN, or name it '{field}'",
                    )
                if names:
                    assigned[layout][field] = names[0]
        return assigned

    def _candidates(self, layout: Layout) -> dict[str, dict[str, int]]:
        candidates: dict[str, dict[str, int]] = defaultdict(dict)
        for name in layout:
            for field, rank in self._meanings.get(folded(name), {}).items():
                candidates[field][name] = rank
        return candidates


def missing_column(
    field: str, names: Iterable[str], file: str | None, row: int | None
) -> InputError:
    return InputError(
        f"there is no '{field}' column; found {listed(list(names)) or 'none'}",
        file=file,
        row=row,
        field=field,
        fix=f"name the column that holds it with --column {field}=COLUMN, or rename it '{field}'",
    )
