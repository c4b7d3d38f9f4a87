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
    if hasattr(kind, "to_dicts"):
        return list(frame.to_dicts())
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
    cells = zip(*map(_cells, (*index, *values)), strict=True)
    return (dict(zip(names, row, strict=True)) for row in cells)


def _cells(column: Any) -> list[object]:
    # Widened, the float32 0.1 would be 0.10000000149.
    if str(column.dtype).lower() in ("float16", "float32"):
        return [None if cell != cell else float(str(cell)) for cell in _narrow(column)]
    return list(column.tolist())


def _narrow(column: Any) -> Any:
    return column.to_numpy(dtype=str(column.dtype).lower(), na_value=float("nan"))


def _column_name(name: object) -> str:
    """Pivoting leaves names in levels, such as ("grounded", "ann")."""
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
