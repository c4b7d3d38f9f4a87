"""The user's own word on which column holds which field."""

from collections.abc import Collection, Iterable, Mapping

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import shown, warn

_MOST_LISTED = 60


def settled(
    pairs: Mapping[str, str], fields: Collection[str], found: Collection[str], file: str | None
) -> dict[str, str]:
    """The column of each field. A pair is turned round if only that way it makes sense."""
    known = {folded(field): field for field in fields}
    present = set(map(folded, found))
    mapping: dict[str, str] = {}
    for pair in pairs.items():
        readings = [(known[folded(a)], b) for a, b in (pair, pair[::-1]) if folded(a) in known]
        usable = [(field, column) for field, column in readings if folded(column) in present]
        if not usable:
            cause = (
                f"no column {shown(readings[0][1])}" if readings else f"no field {shown(pair[0])}"
            )
            raise InputError(
                f"cannot use --column {shown('='.join(pair))}: there is {cause}. "
                f"The columns are {_all(found)}. The fields are {', '.join(fields)}",
                file=file,
                fix="write --column FIELD=COLUMN",
            )
        field, column = usable[0]
        if folded(mapping.setdefault(field, column)) != folded(column):
            raise InputError(
                f"both {shown(mapping[field])} and {shown(column)} are given as the {field}",
                file=file,
                fix="give --column once for each field",
            )
    return mapping


def warn_of_surprises(
    shared: Mapping[str, str], fields: Collection[str], found: Collection[str], file: str | None
) -> None:
    """A mapping for all of a command's inputs may have been meant for another one."""
    present = set(map(folded, found))
    for field, column in shared.items():
        if folded(column) not in present or folded(column) == folded(field):
            continue
        if field not in fields:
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
