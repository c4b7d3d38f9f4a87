"""A result's table as CSV, for a spreadsheet or to be read again."""

import json

from personajudge.core import spreadsheets
from personajudge.core.files import PathArg, whole_file
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.results import Result, flat_table


def write_csv(result: Result, out: PathArg, table: str | None = None) -> None:
    """Write one of `result.tables`, by default the first. The file is whole or absent."""
    flat = flat_table(result, table)
    columns = [spreadsheets.Column(name) for name in (*flat.columns, "format_version")]
    rows = ([*(_cell(row[name]) for name in flat.columns), FORMAT_VERSION] for row in flat.rows)
    with whole_file(out) as stream:
        spreadsheets.write_csv(stream, columns, rows)


def _cell(value: object) -> spreadsheets.Cell:
    """Lists, objects and booleans are spelt as in JSON, which is how the readers take them."""
    if value is None or (isinstance(value, str | int | float) and not isinstance(value, bool)):
        return value
    return json.dumps(value, ensure_ascii=False) if value or value is False else None
