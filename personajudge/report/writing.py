"""`write_report`: results as one HTML page, as Markdown, or as CSV."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.outputs import Kind, Output, output_file, page_of, refuse_inputs
from personajudge.core.readers import HistorySource, LabelSource
from personajudge.core.results import Result
from personajudge.judge.replies import ReplySource
from personajudge.metaeval.audit import AuditResult
from personajudge.report.blocks import Blocks, Text
from personajudge.report.csv_export import CSV_TABLE, write_table
from personajudge.report.kinds import blocks_of
from personajudge.report.markdown import MARKDOWN_REPORT, markdown_of, sealed
from personajudge.report.page.rendering import render_page
from personajudge.report.sections import ReportInputs, Section, build_sections, titles_of

log = logging.getLogger("personajudge")

ResultSource = BaseModel | PathArg
Format = Literal["html", "markdown", "csv"]

_FORMATS: dict[str, Format] = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".csv": "csv",
}
FILE_KINDS: dict[Format, Kind] = {
    "html": page_of("an HTML report", "personajudge: "),
    "markdown": MARKDOWN_REPORT,
    "csv": CSV_TABLE,
}


def write_report(
    results: ResultSource | Iterable[ResultSource],
    out: PathArg,
    *,
    history: HistorySource | None = None,
    items: ReplySource | None = None,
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
        items: The graded items or log, to show each prompt, reply and reference.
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
    output = output_file(out, FILE_KINDS[format], force=force)
    write_to(output, format, given, ReportInputs(history, items), human)
    return Path(out)


def write_to(
    output: Output,
    format: Format,
    given: Sequence[object],
    texts: ReportInputs,
    human: LabelSource | None = None,
) -> None:
    """Like `write_report`, to a file that has been checked before the work began."""
    output.judged_nothing = all(isinstance(one, Result) and one.judged_nothing for one in given)
    if format == "csv" and human is None and len(given) == 1 and isinstance(given[0], Result):
        write_table(given[0], output)
        return
    sections = build_sections(given, texts, human)
    for warning in dict.fromkeys(warning for one in sections for warning in one.warnings):
        log.warning("%s", warning)
    if format == "csv":
        write_table(_only_table(sections, output.path), output)
    elif format == "html":
        output.write(render_page(sections, texts))
    else:
        output.write(sealed(markdown_of(_blocks(sections))))


def _format(out: PathArg, named: Format | None) -> Format:
    if named is not None and named not in _FORMATS.values():
        raise InputError(f"there is no format {named!r}", fix="give html, markdown or csv")
    if found := named or _FORMATS.get(Path(out).suffix.lower()):
        return found
    raise InputError(
        "this name does not tell what to write", file=out, fix="end it in .html, .md or .csv"
    )


def _only_table(sections: Sequence[Section], out: PathArg | None) -> Result:
    if len(sections) > 1 or not isinstance(result := sections[0].result, Result):
        raise InputError(
            f"a CSV file holds the rows of one result, not of {', '.join(titles_of(sections))}",
            file=out,
            fix="write a file for each, or write .html or .md",
        )
    if any(field.exclude for field in type(result).model_fields.values()) and not result.to_rows():
        raise InputError(
            f"a saved result does not hold its {result.tables[0]}, which are the rows of its CSV",
            file=sections[0].name,
            fix="add --csv to the command that made it, or give its verdict file",
        )
    return result


def _blocks(sections: Sequence[Section]) -> Blocks:
    for section, title in zip(sections, titles_of(sections), strict=True):
        if len(sections) > 1:
            yield Text(f"{title}: {section.name}" if section.name else title, "heading")
        for warning in section.all_warnings:
            yield Text(f"Warning: {warning}", "warning")
        options = {"details": True} if isinstance(section.result, AuditResult) else {}
        yield from blocks_of(section.result, **options)
