"""What a comparison needs of a scored reconstruction, from either of the files of `score`."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.decoding import decode, read_bytes
from personajudge.core.readers.published import validated
from personajudge.core.readers.strict_json import json_values
from personajudge.core.records import FORMAT_VERSION, Label, Verdict
from personajudge.metaeval.audit.sides import Side, structured_tag
from personajudge.reconstruction.export import CRITERIA, runs_of
from personajudge.reconstruction.figures import Pool, pool_of
from personajudge.reconstruction.results import RunScore, ScoreResult


class ScoredRun(NamedTuple):
    """Runs that were scored together hold one and the same `pool`."""

    score: RunScore
    pool: Pool


def saved_result(path: PathArg) -> ScoreResult | None:
    """The output of `score --json`, or None if the file is a table."""
    file, data = os.fspath(path), read_bytes(path)
    if b"{" not in data[:8]:
        return None
    document = next(json_values(decode(data, path), file), (0, None))[1]
    if not isinstance(document, dict) or "id" in document or "format_version" not in document:
        return None
    if "criteria" in document:
        raise InputError(
            "this is a summary, which has no items to pair",
            file=file,
            fix="give the verdict file that `grade --out` writes",
        )
    if "runs" not in document:
        return None
    again = "write it again with `score --json`"
    if document["format_version"] != FORMAT_VERSION:
        problem = f"this version reads format {FORMAT_VERSION} only"
        raise InputError(problem, file=file, field="format_version", fix=again)
    return validated(ScoreResult, document, file, None, again)


def runs_of_result(result: ScoreResult, file: str | None) -> list[ScoredRun]:
    if not result.runs:
        raise InputError(
            "this was scored without gold or a history, so its runs have no figures",
            file=file,
            fix="score it again with --gold or --history",
        )
    return _pooled(result.runs)


def runs_of_rows(side: Side) -> list[ScoredRun]:
    return _pooled(runs_of([_verdict(side, row) for row in side.rows], side.source))


def _pooled(runs: Sequence[RunScore]) -> list[ScoredRun]:
    facts = pool_of([run.claims for run in runs]).facts if runs[0].pooled_facts else ()
    pool = Pool(facts)
    return [ScoredRun(run, pool) for run in runs]


def _verdict(side: Side, row: Label) -> Verdict:
    field = "criterion" if row.tags.get("run") else "tags"
    if row.tags.get("run") and row.criterion in CRITERIA:
        cells = {
            key: structured_tag(row, key) for key in ("quotes", "signature") if row.tags.get(key)
        }
        cells |= row.model_dump(include={"id", "criterion", "status", "label", "person", "tags"})
        try:
            return Verdict.model_validate(cells)
        except ValidationError as error:
            field = str(next(iter(error.errors()[0]["loc"]), "label"))
    raise side.error(
        row, field, "this row is not as `score --out` wrote it", "write the file again"
    )
