"""Which of a user's columns holds which of our fields: by its name, or as `--column` says."""

import copy
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed, shown

PERSON_NAMES = ("person_id", "user_id", "persona_id")
TIME_NAMES = ("timestamp", "datetime", "created_at", "sent_at")

Layout = tuple[str, ...]
"""The column names of a row. Rows of JSON may differ in them."""
Pair = tuple[str, str]
"""The two sides of `--column FIELD=COLUMN`, which users also write the other way round."""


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
        """A copy in which `mapping` beats every name, and a mapped column loses its usual field."""
        chosen: dict[str, dict[str, int]] = defaultdict(dict)
        for name, column in mapping.items():
            if field := field_called(name, self.fields):
                # A speaker's name gives the role as a last resort, whatever its column is called.
                chosen[folded(column)] |= {**self._meanings[folded(field)], field: -1}
        columns = copy.copy(self)
        columns._meanings = {**self._meanings, **chosen}
        return columns

    def with_last_resorts(self, names_of: Mapping[str, Iterable[str]]) -> "Columns":
        more = {folded(name): {field: 3} for field, names in names_of.items() for name in names}
        columns = copy.copy(self)
        columns._meanings = defaultdict(dict, more | self._meanings)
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
        f"there is no '{field}' column; found {listed(names) or 'none'}",
        file=file,
        row=row,
        field=field,
        fix=f"name the column that holds it with --column {field}=COLUMN, or rename it '{field}'",
    )


def pair_readings(pair: Pair, fields: Collection[str]) -> list[Pair]:
    """The ways to read a pair as a field and a column. The way that it is written comes first."""
    return [(field, b) for a, b in (pair, pair[::-1]) if (field := field_called(a, fields))]


def resolve_mapping(
    pairs: Mapping[str, str], fields: Collection[str], found: Collection[str], file: str | None
) -> dict[str, str]:
    """The column of each field. A pair is turned round if only that way it makes sense."""
    mapping: dict[str, str] = {}
    for pair in pairs.items():
        usable = [one for one in pair_readings(pair, fields) if field_called(one[1], found)]
        if not usable:
            raise unusable_pair(pair, fields, found, file)
        field, column = usable[0]
        if folded(mapping.setdefault(field, column)) != folded(column):
            problem = f"both {shown(mapping[field])} and {shown(column)} are given as the {field}"
            raise InputError(problem, file=file, fix="give --column once for each field")
    return mapping


def unusable_pair(
    pair: Pair, fields: Collection[str], found: Collection[str], file: str | None
) -> InputError:
    ways = pair_readings(pair, fields)
    cause = f"column {shown(ways[0][1])}" if ways else f"field {shown(pair[0])}"
    names = listed(dict.fromkeys(found), most=60) or "none"
    return InputError(
        f"cannot use --column {shown('='.join(pair))}: there is no {cause}. "
        f"The columns are {names}. The fields are {', '.join(fields)}",
        file=file,
        fix="write --column FIELD=COLUMN",
    )


def with_paths(cells: dict[str, JsonValue], names: Iterable[str]) -> dict[str, JsonValue]:
    """The cells, and one more for each name that is a path into them, like `choices.0.text`."""
    reached: dict[str, JsonValue] = {}
    for name in names:
        if "." not in name or folded(name) in map(folded, cells):
            continue
        values: list[JsonValue] = [cells]
        for step in name.split("."):
            values = _within(values[0], step) if values else []
        if values:
            reached[name] = values[0]
    return {**cells, **reached} if reached else cells


def _within(value: JsonValue, step: str) -> list[JsonValue]:
    if isinstance(value, dict):
        if step in value:
            return [value[step]]
        return [member for key, member in value.items() if folded(key) == folded(step)]
    if isinstance(value, list):
        return [m for at, m in enumerate(value) if step in (str(at), str(at - len(value)))]
    return []
