"""Putting the page together."""

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from personajudge.core.models.questions import Usage
from personajudge.core.pages import page_environment
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.version import VERSION
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit import AuditResult
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.gathering import Part, Texts, titles_of
from personajudge.report.page.audit import audit_body
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.grade import grade_body
from personajudge.report.page.panels import Band, Body, Listing, Section
from personajudge.report.page.printed import panels_of
from personajudge.report.page.score import score_body
from personajudge.report.printers import blocks_of
from personajudge.report.terminal import figure, printable, span
from personajudge.report.wording import counted

_STYLES = ("frame.css", "charts.css", "listings.css", "print.css")
_SCRIPTS = ("elements.js", "views.js", "listings.js")
_WHOSE_ITEMS = (
    "These verdicts hold no hash of their replies, and the items may be those of another section. "
    "To see the replies, write a report for each."
)


def render_page(parts: Sequence[Part], texts: Texts) -> str:
    excerpts = Excerpts(texts)
    sections = list(_sections(parts, texts, excerpts))
    environment = page_environment("personajudge.report.page", _STYLES, _SCRIPTS)
    environment.finalize = lambda value: value if isinstance(value, Markup) else _legible(value)
    environment.filters |= {"figure": figure, "span": span, "data": _data, "legible": _legible}
    environment.filters["kind"] = lambda value: type(value).__name__
    return environment.get_template("report.html").render(
        sections=sections,
        passages=list(excerpts.passages),
        version=VERSION,
        format_version=FORMAT_VERSION,
    )


def _sections(parts: Sequence[Part], texts: Texts, excerpts: Excerpts) -> Iterator[Section]:
    grades = [part.result for part in parts if isinstance(part.result, GradeResult)]
    verdicts = {(row.id, row.item_hash): row for one in grades for row in one.verdicts}
    for part, title in zip(parts, titles_of(parts), strict=True):
        result, notes = part.result, part.notes
        if isinstance(result, ScoreResult):
            body = score_body(result, excerpts)
        elif isinstance(result, GradeResult) and result.forecast is None:
            is_unsure = texts.item_source is not None and _has_a_rival(result, grades)
            body = grade_body(result, {} if is_unsure else texts.items_of(result), excerpts)
            notes += (_WHOSE_ITEMS,) * is_unsure
        elif isinstance(result, AuditResult):
            body = audit_body(result, texts.items_of(result), verdicts, excerpts)
        else:
            body = Body([Band("", panels_of(blocks_of(result)))])
        usage, signature = getattr(result, "usage", None), getattr(result, "signature", None)
        yield Section(
            id=title.lower().replace(" ", "-"),
            title=title,
            file=part.name,
            body=body,
            warnings=[*part.warnings, *getattr(result, "warnings", ()), *body.warnings],
            notes=notes,
            cost=_cost(usage) if isinstance(usage, Usage) else None,
            signature=signature if isinstance(signature, dict) else None,
        )


def _has_a_rival(result: GradeResult, grades: Sequence[GradeResult]) -> bool:
    """Without hashes, nothing tells which of one judge's runs the items belong to."""
    others = [one for one in grades if one is not result and one.signature == result.signature]
    ids = {one.id for one in result.verdicts if one.item_hash is None} if others else set()
    return any(row.id in ids for one in others for row in one.verdicts)


def _cost(usage: Usage) -> str:
    if usage.cost is None:
        return f"cost unknown ({usage.cost_reason})"
    if not usage.requests and not usage.cached:
        return "cost $0, no requests"
    tokens = counted(usage.prompt_tokens + usage.completion_tokens, "token")
    requests = counted(usage.requests, "request")
    return f"cost ${usage.cost:.4f}: {requests}, {tokens}, {usage.cached:,} from the cache"


def _data(listing: Listing) -> object:
    return {
        "view": listing.view,
        "columns": listing.columns,
        "worstFirst": listing.worst_first,
        "choices": list(listing.choices),
        "rows": listing.rows,
    }


def _legible(value: Any) -> Any:
    """Every text in `value`, with controls and halves of characters spelt out."""
    if isinstance(value, str):
        return value if value.isprintable() else printable(value.replace("\r\n", "\n"))
    if isinstance(value, dict):
        return {_legible(key): _legible(one) for key, one in value.items()}
    return [_legible(one) for one in value] if isinstance(value, (list, tuple)) else value
