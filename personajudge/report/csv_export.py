"""A result's table as CSV, for a spreadsheet or to be read again."""

import csv
import json
from pathlib import Path

from personajudge.core import spreadsheets
from personajudge.core.files import PathArg
from personajudge.core.outputs import Kind, Output, is_unedited, output_file
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.results import Result, flat_table


def write_csv(
    result: Result, out: PathArg, table: str | None = None, *, force: bool = False
) -> None:
    """Write one of `result.tables`, by default the first. The file is whole or absent."""
    output = output_file(out, CSV_TABLE, force=force)
    output.judged_nothing = result.judged_nothing
    write_table(result, output, table)


def write_table(result: Result, output: Output, table: str | None = None) -> None:
    flat = flat_table(result, table)
    columns = [spreadsheets.Column(name) for name in (*flat.columns, "format_version")]
    rows = ([*(_cell(row[name]) for name in flat.columns), FORMAT_VERSION] for row in flat.rows)
    with output.open() as stream:
        spreadsheets.write_csv(stream, columns, rows)


def _is_as_written(path: Path) -> bool:
    """A spreadsheet saves it without our quotes, and an edited verdict loses its checksum."""
    with path.open(encoding="utf-8", newline="") as stream:
        header = stream.readline()
        if not (header.startswith('\ufeff"') and header.rstrip().endswith('"format_version"')):
            return False
        lines = [header[1:], *stream]
    ends_well = next(filter(str.strip, reversed(lines))).rstrip().endswith('"')
    return ends_well and all(map(_is_unedited, csv.DictReader(lines, strict=True)))


def _is_unedited(row: dict[str, str]) -> bool:
    cells = {name: spreadsheets.unguarded(cell) or None for name, cell in row.items()}
    return not row.get("checksum") or is_unedited(
        {**cells, "score": float(row["score"]) if row["score"] else None}
    )


CSV_TABLE = Kind("a result's table", _is_as_written)


def _cell(value: object) -> spreadsheets.Cell:
    """Lists, objects and booleans are spelt as in JSON, which is how the readers take them."""
    if value is None or (isinstance(value, str | int | float) and not isinstance(value, bool)):
        return value
    return json.dumps(value, ensure_ascii=False) if value or value is False else None
