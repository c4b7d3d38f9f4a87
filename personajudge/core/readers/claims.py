"""Claims from rows, whichever shape of persona the rows came from; and from packed text."""

import re
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.english.verbs import starts_with_verb
from personajudge.core.errors import InputError
from personajudge.core.readers.columns import PERSON_NAMES, Columns
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import Cells, Row, as_id, is_gap, scalar_text
from personajudge.core.readers.times import TimeReader
from personajudge.core.records import Claim, ClaimValue
from personajudge.core.text import sentences

CLAIM_COLUMNS = Columns(
    {
        **dict.fromkeys(Claim.model_fields, ()),
        "value": ("claim", "fact", "text", "statement", "memory", "content"),
        "field": ("attribute",),
        "evidence": ("evidence_ids", "message_ids"),
        "person": PERSON_NAMES,
    },
    required=("value",),
)
AS_WRITTEN = "value_as_written"
"""The tag that keeps a list or object, which is matched as one text."""
_LAYERS = {"profile": "profile", "stated": "profile", "persona": "persona", "inferred": "persona"}

# "none" and "no" are left out: having no allergies is a fact. So is NA, for Namibia.
_NO_CLAIM = re.compile(
    r"|unknown|unspecified|undisclosed|null|n/a|n\.a|no (information|data)( available| provided)?"
    r"|not (mentioned|specified|stated|provided|available|applicable|known|given|disclosed)"
)

_GRADE = re.compile(r"(?i)(?:very[ _-])?(?:low|high)|medium|moderate|(?:un)?certain|(?:un)?likely")

BULLET = re.compile(r"\A(?:[-*+–—](?:\s+|\Z)|[•‣◦▪·]\s*|[0-9]{1,3}[.)]\s+)")
HEADING = re.compile(r"#+\s")

# Brackets keep what they hold together.
_OUTSIDE_BRACKETS = r"(?![^()]{0,200}\))"
_SEMICOLON = re.compile(rf"[;；]{_OUTSIDE_BRACKETS}")
_COMMA = re.compile(rf"(?:, (?:and )?|[，、]){_OUTSIDE_BRACKETS}")
_HOLDS_A_LIST = re.compile(r"(?i)^interest\.|(?<![su])(?<!ic)s$")
_LONGEST_MEMBER = 3


def read_claims(rows: Sequence[Row], *, whole: bool) -> Iterator[tuple[Row, list[Claim]]]:
    """The claims of each row: none for "unknown", and unless `whole`, one a sentence."""
    times = TimeReader(rows, "valid_from", "valid_to")
    for row in rows:
        if "value" not in row.columns:
            problem = f"the claim {shown(row.cells)} has no value"
            raise row.error("value", problem, "put the fact under the key 'value'")
        try:
            claims = [_claim(value, row, times) for value in _values(row, whole=whole)]
        except InputError as error:
            # One line of JSON can hold many claims, so the row alone does not find it.
            error.problem += f" (in the claim {shown(row.get('value'))})"
            raise
        yield row, claims


def _values(row: Row, *, whole: bool) -> list[ClaimValue]:
    value = row.get("value")
    if isinstance(value, list | dict):
        return [text] if (text := as_one_text(value)) else []
    if not isinstance(value, str):
        return [] if value is None else [value]
    if means_no_claim(value):
        return []
    # A value of symbols alone, such as a favourite emoji, has no sentences.
    parts = [value] if whole else sentences(value) or [value]
    return [part for part in parts if not _is_unanswered(part)]


def _is_unanswered(text: str) -> bool:
    """True of "unknown", and of a line such as "Job: unknown"."""
    return means_no_claim(text.split(": ", 1)[-1])


def _claim(value: ClaimValue, row: Row, times: TimeReader) -> Claim:
    layer, written = row.known("layer"), row.get("value")
    # "high" is no probability, and choosing a number for it would be a guess.
    graded = {"confidence": row.get("confidence")} if is_grade(row.get("confidence")) else {}
    as_written = {AS_WRITTEN: written} if isinstance(written, list | dict) else {}
    return row.build(
        Claim,
        value=value,
        field=(row.text("field") or "").strip() or None,
        layer=layer and _LAYERS.get(layer.lower(), layer),
        evidence=_evidence(row),
        quotes=row.members("quotes"),
        confidence=None if graded else row.fraction("confidence"),
        valid_from=times.read(row, "valid_from"),
        valid_to=times.read(row, "valid_to"),
        scope=None if is_gap(row.get("scope")) else row.text("scope") or None,
        exceptions=row.texts("exceptions"),
        endorsed=row.flag("endorsed"),
        tags=row.tags() | graded | as_written,
    )


def _evidence(row: Row) -> tuple[str, ...]:
    cell = row.structure("evidence")
    typed_by_hand = row.origin.grid and isinstance(cell, str)
    ids = re.split("[,;]", str(cell)) if typed_by_hand else row.texts("evidence")
    return tuple(filter(None, map(as_id, ids)))


def means_no_claim(value: JsonValue) -> bool:
    if isinstance(value, str):
        words = value.casefold().replace("_", " ").strip(" \t\n\xa0.?-–—()[]<>#")
        return _NO_CLAIM.fullmatch(words) is not None or value in ("NaN", "nan", "<NA>", "NaT")
    return value is None


def as_one_text(value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(as_one_text, value)))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text}" for key in value if (text := as_one_text(value[key])))
    return "" if means_no_claim(value) else scalar_text(value)


def is_grade(value: JsonValue) -> bool:
    """True of a confidence in words, such as "high"."""
    return isinstance(value, str) and _GRADE.fullmatch(value.strip()) is not None


def clauses(text: str) -> list[str]:
    """Sentences, and their parts between semicolons."""
    parts = (part for one in sentences(text) or [text] for part in _SEMICOLON.split(one))
    return [part.strip() for part in parts if part.strip()]


def listed_facts(field: str | None, text: str) -> Iterator[Cells]:
    """`hobbies: chess, fado` is two facts, while `city: Nelson, New Zealand` is one."""
    members = [member.strip() for member in _COMMA.split(text.removesuffix("."))]
    is_list = (
        len(members) > 1
        and _HOLDS_A_LIST.search(field or "")
        and not any(len(one.split()) > _LONGEST_MEMBER or starts_with_verb(one) for one in members)
    )
    for value in members if is_list else [text]:
        yield {"field": field, "value": value}
