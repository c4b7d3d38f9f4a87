"""`write_report`: results as one HTML page, as Markdown, or as CSV."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.output_kinds import page_of
from personajudge.core.outputs import Kind, Output, output_file, refuse_inputs
from personajudge.core.readers import HistorySource, ItemSource, LabelSource
from personajudge.core.results import Result
from personajudge.report.csv_export import CSV_TABLE, write_table
from personajudge.report.gathering import Part, ResultSource, Texts, gather, titles_of
from personajudge.report.markdown import MARKDOWN_REPORT, markdown_of, sealed
from personajudge.report.page.building import render_page
from personajudge.report.printers import blocks_of
from personajudge.report.terminal import Grid, Line

log = logging.getLogger("personajudge")

Format = Literal["html", "markdown", "csv"]

_FORMATS: dict[str, Format] = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".csv": "csv",
}
KINDS: dict[Format, Kind] = {
    "html": page_of("an HTML report", "personajudge: "),
    "markdown": MARKDOWN_REPORT,
    "csv": CSV_TABLE,
}


def write_report(
    results: ResultSource | Iterable[ResultSource],
    out: PathArg,
    *,
    history: HistorySource | None = None,
    items: ItemSource | None = None,
    human: LabelSource | None = None,
    format: Format | None = None,
    force: bool = False,
) -> Path:
    """Write results to one file, whole or not at all, and return its path.

    Args:
        results: One or several of: a result; a file saved from a command's `--json`; verdicts
            from `grade --out` or `score --out`. A result and its verdicts make one section.
        out: The file. Its suffix, `.html`, `.md` or `.csv`, chooses the format.
        history: The chats, to show each quote in its conversation.
        items: The graded items, to show each prompt, reply and reference.
        human: People's labels. They add an audit of the verdicts.
        format: `html`, `markdown` or `csv`, whatever the suffix.
        force: Replace a file that is no earlier output of this kind.

    Raises:
        InputError: A file is no result, or `out` must not or cannot be written.
    """
    is_one = isinstance(results, BaseModel | str | os.PathLike | Mapping)
    given = [results] if is_one or not isinstance(results, Iterable) else list(results)
    if not given:
        raise InputError("there is no result to report", fix="give at least one")
    refuse_inputs(out, *given, history, items, human)
    format = _format(out, format)
    output = output_file(out, KINDS[format], force=force)
    write_to(output, format, given, Texts(history, items), human)
    return Path(out)


def write_to(
    output: Output,
    format: Format,
    given: Sequence[object],
    texts: Texts,
    human: LabelSource | None = None,
) -> None:
    output.judged_nothing = all(isinstance(one, Result) and one.judged_nothing for one in given)
    if format == "csv" and human is None and len(given) == 1 and isinstance(given[0], Result):
        write_table(given[0], output)
        return
    parts = gather(given, texts, human)
    for warning in dict.fromkeys(warning for part in parts for warning in part.warnings):
        log.warning("%s", warning)
    if format == "csv":
        write_table(_only_table(parts, output.path), output)
    elif format == "html":
        output.write(render_page(parts, texts))
    else:
        output.write(sealed(markdown_of(_blocks(parts))))


def _format(out: PathArg, named: Format | None) -> Format:
    if named is not None and named not in _FORMATS.values():
        raise InputError(f"there is no format {named!r}", fix="give html, markdown or csv")
    if found := named or _FORMATS.get(Path(out).suffix.lower()):
        return found
    raise InputError(
        "this name does not tell what to write", file=out, fix="end it in .html, .md or .csv"
    )


def _only_table(parts: Sequence[Part], out: PathArg | None) -> Result:
    if len(parts) > 1 or not isinstance(result := parts[0].result, Result):
        raise InputError(
            f"a CSV file holds the rows of one result, not of {', '.join(titles_of(parts))}",
            file=out,
            fix="write a file for each, or write .html or .md",
        )
    if any(field.exclude for field in type(result).model_fields.values()) and not result.to_rows():
        raise InputError(
            f"a saved result does not hold its {result.tables[0]}, which are the rows of its CSV",
            file=parts[0].name,
            fix="add --csv to the command that made it, or give its verdict file",
        )
    return result


def _blocks(parts: Sequence[Part]) -> Iterator[Line | Grid]:
    for part, title in zip(parts, titles_of(parts), strict=True):
        if len(parts) > 1:
            yield Line(f"{title}: {part.name}" if part.name else title, "bold")
        for warning in (*part.warnings, *getattr(part.result, "warnings", ())):
            yield Line(f"Warning: {warning}", "yellow")
        yield from blocks_of(part.result)
