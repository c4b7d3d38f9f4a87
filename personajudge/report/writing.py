"""`write_report`: results as one HTML page, as Markdown, or as CSV."""

import os
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, refuse_overwriting, whole_file
from personajudge.core.readers import HistorySource, ItemSource, LabelSource
from personajudge.report.printers import blocks_of
from personajudge.report.saved import read_saved

Format = Literal["html", "markdown", "csv"]
ResultSource = BaseModel | PathArg

_FORMATS: dict[str, Format] = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}


def write_report(
    results: ResultSource | Iterable[ResultSource],
    out: PathArg,
    *,
    history: HistorySource | None = None,
    items: ItemSource | None = None,
    human: LabelSource | None = None,
    format: Format | None = None,
) -> Path:
    """Write results to one file."""
    given = [results] if isinstance(results, BaseModel | str | os.PathLike) else list(results)
    refuse_overwriting(out, *given, history, items, human)
    found = [one if isinstance(one, BaseModel) else read_saved(one) for one in given]
    format = format or _FORMATS.get(Path(out).suffix.lower(), "html")
    if format == "csv":
        from personajudge.report.csv_export import write_csv

        if len(found) > 1:
            raise InputError("a CSV file holds one result", fix="write one file for each")
        write_csv(found[0], out)
        return Path(out)
    blocks = [block for one in found for block in blocks_of(one)]
    with whole_file(out) as stream:
        if format == "markdown":
            from personajudge.report.markdown import markdown_of

            stream.write(markdown_of(blocks))
        else:
            text = escape("\n".join(map(str, blocks)))
            stream.write(f'<!doctype html><meta charset="utf-8"><pre>{text}</pre>')
    return Path(out)
