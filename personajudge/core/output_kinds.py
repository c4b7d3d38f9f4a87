"""Telling our own earlier outputs by their content, since a name says nothing."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from personajudge.core.identity import checksum
from personajudge.core.outputs import Kind
from personajudge.core.records import Verdict

Fields = dict[str, Any]


def rows_of(name: str, *keys: str, check: Callable[[Fields], object] = bool) -> Kind:
    """JSON lines that all have our `format_version` and `keys`, and pass the check."""
    needed = {"format_version", *keys}

    def fits(path: Path) -> bool:
        with path.open("rb") as lines:
            rows = map(json.loads, filter(bytes.strip, lines))
            return all(isinstance(one, dict) and needed <= set(one) and check(one) for one in rows)

    return Kind(name, fits)


def document_of(name: str, check: Callable[[Fields], object]) -> Kind:
    return Kind(name, lambda path: check(dict(json.loads(path.read_bytes()))))


def saved(model: type[BaseModel], name: str = "this command's result") -> Kind:
    """One JSON object, with the model's fields and no others."""
    fields = model.model_fields
    needed = {"format_version", *(key for key, one in fields.items() if one.is_required())}
    return document_of(name, lambda found: needed <= found.keys() <= fields.keys())


def page_of(name: str, title: str) -> Kind:
    """An HTML page whose title starts so."""

    def fits(path: Path) -> bool:
        with path.open("rb") as stream:
            return f"\n<title>{title}".encode() in stream.read(4096)

    return Kind(name, fits)


def is_unedited(verdict: Fields) -> bool:
    """A verdict from before there were checksums has none."""
    return verdict.get("checksum") in (None, checksum(verdict))


def _verdicts(name: str, *, of_score: bool) -> Kind:
    def check(row: Fields) -> bool:
        is_of_score = row["signature"]["task"] == "score"
        return (
            is_of_score == of_score
            and row.keys() <= Verdict.model_fields.keys()
            and is_unedited(row)
        )

    return rows_of(name, "id", "criterion", "status", check=check)


VERDICTS = _verdicts("a verdict file", of_score=False)
DECISIONS = _verdicts("a file of `score --out`", of_score=True)
ANSWERS = rows_of("a system's answers", "id", "status", "sources", "search_seconds")
