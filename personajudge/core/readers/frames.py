"""Data frames of pandas and polars, known by their methods, so that neither is imported."""

from collections.abc import Iterable
from typing import Any

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown


def is_frame(source: object) -> bool:
    # Asked of the class, since a lazy frame computes its columns, and a frame's columns are
    # attributes too.
    return hasattr(type(source), "columns")


def frame_records(frame: Any) -> Iterable[object]:
    """A dict for each row. A named index counts as columns."""
    kind = type(frame)
    if hasattr(kind, "itertuples"):
        return _pandas_records(frame)
    if hasattr(kind, "iter_rows"):
        return _records(list(frame.columns), [frame[name] for name in frame.columns])
    raise InputError(
        f"cannot read from a {kind.__name__}",
        fix="pass a path, a list of dicts, or a pandas or polars DataFrame",
    )


def _pandas_records(frame: Any) -> Iterable[object]:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    names = [_column_name(name) for name in (*levels, *frame.columns)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two columns are called {shown(repeated[0])}", fix="rename one of them")
    index = [frame.index.get_level_values(level) for level in levels]
    values = [frame.iloc[:, place] for place in range(len(frame.columns))]
    return _records(names, [*index, *values])


def _records(names: list[str], columns: list[Any]) -> Iterable[object]:
    cells = zip(*map(_cells, columns), strict=True)
    return (dict(zip(names, row, strict=True)) for row in cells)


def _cells(column: Any) -> list[object]:
    cells: list[object] = column.to_list()
    if str(column.dtype).lower() != "float32":
        return cells
    # Widened, the float32 0.1 would be 0.10000000149.
    return [float(f"{cell:.7g}") if isinstance(cell, float) else cell for cell in cells]


def _column_name(name: object) -> str:
    """Pivoting leaves names in levels, such as ("grounded", "ann")."""
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
