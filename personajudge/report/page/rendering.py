"""Putting the page together, from its sections and templates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from markupsafe import Markup

from personajudge.core.models.questions import Usage
from personajudge.core.pages import page_environment
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Estimate
from personajudge.core.version import VERSION
from personajudge.judge.pairwise.results import PairwiseResult
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit import AuditResult
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.formatting import counted, dollars, figure, printable, span
from personajudge.report.kinds import blocks_of
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.panels import Axis, Body, plain_body
from personajudge.report.page.score import score_body
from personajudge.report.page.verdicts import audit_body, grade_body, pairwise_body
from personajudge.report.sections import ReportInputs, Section, titles_of

_WHOSE_ITEMS = (
    "These verdicts hold no hash of their replies, and the items may be those of another section. "
    "To see the replies, write a report for each."
)


class _PageSection(NamedTuple):
    id: str
    title: str
    file: str | None
    body: Body
    notes: Sequence[str]
    signature: Signature | None


def render_page(sections: Sequence[Section], texts: ReportInputs) -> str:
    excerpts = Excerpts(texts)
    shown = list(_page_sections(sections, texts, excerpts))
    environment = page_environment("personajudge.report.page", ["report.css"], ["report.js"])
    environment.finalize = lambda value: value if isinstance(value, Markup) else _legible(value)
    environment.filters |= {"figure": figure, "span": span, "axis": Axis, "legible": _legible}
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.tests["bounded"] = _is_bounded
    return environment.get_template("report.html").render(
        sections=shown,
        passages=list(excerpts.passages),
        version=VERSION,
        format_version=FORMAT_VERSION,
    )


def _page_sections(
    sections: Sequence[Section], texts: ReportInputs, excerpts: Excerpts
) -> Iterator[_PageSection]:
    grades = [one.result for one in sections if isinstance(one.result, GradeResult)]
    verdicts = {(row.id, row.item_hash): row for one in grades for row in one.verdicts}
    for section, title in zip(sections, titles_of(sections), strict=True):
        result, notes = section.result, section.notes
        if isinstance(result, ScoreResult):
            body = score_body(result, excerpts)
        elif isinstance(result, PairwiseResult) and result.forecast is None:
            body = pairwise_body(result, texts.items_of(result), excerpts)
        elif isinstance(result, GradeResult) and result.forecast is None:
            is_unsure = texts.item_source is not None and _has_a_rival(result, grades)
            body = grade_body(result, {} if is_unsure else texts.items_of(result), excerpts)
            notes += (_WHOSE_ITEMS,) if is_unsure else ()
        elif isinstance(result, AuditResult):
            body = audit_body(result, texts.items_of(result), verdicts, excerpts)
        else:
            body = plain_body(blocks_of(result))
        signature = getattr(result, "signature", None)
        body = replace(
            body,
            facts=[*body.facts, *_cost_and_model(getattr(result, "usage", None), signature or {})],
            warnings=[*section.all_warnings, *body.warnings],
        )
        anchor = title.lower().replace(" ", "-")
        yield _PageSection(anchor, title, section.name, body, notes, signature)


def _has_a_rival(result: GradeResult, grades: Sequence[GradeResult]) -> bool:
    """Without hashes, nothing tells which of one judge's runs the items belong to."""
    others = [one for one in grades if one is not result and one.signature == result.signature]
    ids = {one.id for one in result.verdicts if one.item_hash is None} if others else set()
    return any(row.id in ids for one in others for row in one.verdicts)


def _cost_and_model(usage: Usage | None, signature: Signature) -> Iterator[str]:
    is_function = signature.get("engine") == "function"
    if usage and usage.cost is None:
        yield f"cost {dollars(None, usage.cost_reason)}"
    elif usage and (usage.requests or usage.cached):
        requests = counted(usage.requests, "request")
        tokens = counted(usage.prompt_tokens + usage.completion_tokens, "token")
        yield f"cost {dollars(usage.cost)}: {requests}, {tokens}, {usage.cached:,} from the cache"
    elif usage and not is_function:  # A user's function may spend what we cannot see.
        yield "cost $0, no requests"
    if "model" in signature:
        yield f"{'function' if is_function else 'model'} {signature['model']}"


def _is_bounded(estimate: Estimate) -> bool:
    return estimate.bounds is not None and estimate.bounds[0] < estimate.bounds[1]


def _legible(value: Any) -> Any:
    """Every text in `value`, with controls and halves of characters spelt out."""
    if isinstance(value, str):
        return value if value.isprintable() else printable(value.replace("\r\n", "\n"))
    if isinstance(value, dict):
        return {_legible(key): _legible(one) for key, one in value.items()}
    return [_legible(one) for one in value] if isinstance(value, list | tuple) else value
