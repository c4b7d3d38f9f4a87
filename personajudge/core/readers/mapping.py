"""The user's own word on which column holds which field."""

from collections.abc import Collection, Iterable, Mapping

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import field_called, folded
from personajudge.core.readers.notices import shown, warn

Pair = tuple[str, str]

_MOST_LISTED = 60


def readings(pair: Pair, fields: Collection[str]) -> list[Pair]:
    """The ways to read a pair as a field and a column. The way that it is written comes first."""
    return [(field, b) for a, b in (pair, pair[::-1]) if (field := field_called(a, fields))]


def settled(
    pairs: Mapping[str, str], fields: Collection[str], found: Collection[str], file: str | None
) -> dict[str, str]:
    """The column of each field. A pair is turned round if only that way it makes sense."""
    mapping: dict[str, str] = {}
    for pair in pairs.items():
        usable = [one for one in readings(pair, fields) if field_called(one[1], found)]
        if not usable:
            raise unusable(pair, fields, found, file)
        field, column = usable[0]
        if folded(mapping.setdefault(field, column)) != folded(column):
            raise InputError(
                f"both {shown(mapping[field])} and {shown(column)} are given as the {field}",
                file=file,
                fix="give --column once for each field",
            )
    return mapping


def unusable(
    pair: Pair, fields: Collection[str], found: Collection[str], file: str | None
) -> InputError:
    ways = readings(pair, fields)
    cause = f"column {shown(ways[0][1])}" if ways else f"field {shown(pair[0])}"
    return InputError(
        f"cannot use --column {shown('='.join(pair))}: there is no {cause}. "
        f"The columns are {_all(found)}. The fields are {', '.join(fields)}",
        file=file,
        fix="write --column FIELD=COLUMN",
    )


def warn_of_surprises(
    shared: Mapping[str, str], fields: Collection[str], found: Collection[str], file: str | None
) -> None:
    """A mapping for all of a command's inputs may have been meant for another one."""
    present = set(map(folded, found))
    for field, column in shared.items():
        if folded(column) not in present or folded(column) == folded(field):
            continue
        if field_called(field, fields) is None:
            warn(file, f"--column {field}={column} is not used here: this table has no {field}")
        elif folded(field) in present:
            warn(file, f"the {field} is read from {shown(column)}, and not from '{field}'")


def _all(names: Iterable[str]) -> str:
    unique = [shown(name) for name in dict.fromkeys(names)]
    more = f" and {len(unique) - _MOST_LISTED} more" if len(unique) > _MOST_LISTED else ""
    return ", ".join(unique[:_MOST_LISTED]) + more or "none"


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
