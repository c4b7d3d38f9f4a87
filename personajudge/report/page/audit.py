"""The section of an `audit` result."""

from collections.abc import Iterator, Mapping
from functools import partial

from personajudge.core.records import Item, Verdict
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    CriterionAudit,
    Disagreement,
)
from personajudge.report.audit import headline_figures, print_findings, print_strata
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.panels import (
    Badge,
    Band,
    Body,
    Confusion,
    Count,
    Figure,
    Listing,
    Panel,
    Plot,
    Printed,
)
from personajudge.report.page.printed import panels_of, the_rest
from personajudge.report.page.replies import as_facets, tags_of, texts_of
from personajudge.report.printers import blocks_of
from personajudge.report.terminal import Line, recorded
from personajudge.report.wording import counted, sentence

_QUESTION = "Can the judge be trusted?"
_KAPPA = "Kappa is agreement beyond chance: 0 is a guess, and 1 is perfect."
_WIDEST_MATRIX = 12


def audit_body(
    result: AuditResult,
    items: Mapping[str, Item],
    verdicts: Mapping[tuple[str, str | None], Verdict],
    excerpts: Excerpts,
) -> Body:
    """`verdicts` are the report's, by id and item hash: they tell a row's person and tags."""
    raters = "model's label" if result.labelled_by == "model" else "people's label"
    kappa = KAPPA_NAMES[result.weighting]
    bands = [
        Band(f"Criterion: {name}", list(_panels(result, name, kappa, raters)))
        for name in result.criteria
    ]
    listing = Listing("replies")
    for name, audit in result.criteria.items():
        for one in audit.disagreements:
            verdict = verdicts.get((one.id, one.item_hash))
            _add(listing, name, one, raters, items.get(one.id), verdict, excerpts)
    brief = {n: one.model_copy(update={"disagreements": ()}) for n, one in result.criteria.items()}
    blocks = blocks_of(result.model_copy(update={"criteria": brief}))
    has_text = not listing.rows or any("reply" in row for row in listing.rows)
    about = _how_many(result) + ("" if has_text else " To read their replies, add --items.")
    bands += [
        Band("Disagreements", [listing] if listing.rows else [], about),
        the_rest(blocks, with_breakdowns=True),
    ]
    whom = "a model's labels" if result.labelled_by == "model" else "people's labels"
    lead = Plot(
        _title(kappa).capitalize(),
        f"Against {whom}; 0 is chance.",
        [
            _figure(one, kappa, name, f"n = {one.n:,}", one.failed)
            for name, one in result.criteria.items()
        ],
        list(dict.fromkeys(_cautions(result, kappa))),
    )
    facts = [counted(len(result.criteria), "criterion", "criteria"), f"against {whom}"]
    gates = [f"Gate missed on '{name}': {why}." for name, why in result.gate_misses.items()]
    return Body(bands, _QUESTION, facts, [*gates, *result.notes], lead)


def _title(key: str) -> str:
    return key.replace("_", " ")


def _cautions(result: AuditResult, kappa: str) -> Iterator[str]:
    estimates = (one.estimate(kappa) for one in result.criteria.values())
    return (sentence(one.note) for one in estimates if one.note and one.value is not None)


def _figure(
    audit: CriterionAudit, key: str, label: str, basis: str = "", failed: int = 0
) -> Figure:
    one = audit.estimate(key)
    return Figure(label, one.value, one.interval, basis, failed, reason=one.note)


def _panels(result: AuditResult, name: str, kappa: str, raters: str) -> Iterator[Panel]:
    audit = result.criteria[name]
    figures = [_figure(audit, key, _title(key)) for key in headline_figures(audit, kappa)]
    if ceiling := audit.ceiling:
        one = ceiling.estimate("rater_kappa")
        label, basis = f"{_title(kappa)} of a rater", f"n = {ceiling.n:,}"
        figures.append(Figure(label, one.value, one.interval, basis, reason=one.note))
    yield Plot(f"Agreement on {counted(audit.n, 'item')}", _KAPPA, figures)
    if audit.n and len(audit.scale) <= _WIDEST_MATRIX:
        yield Confusion("Confusion matrix", raters, audit.scale, _cells(name, audit))
    findings = recorded(partial(print_findings, audit, kappa))
    yield Printed([Line("What it means", "bold"), *findings])
    for column in result.by:
        yield from panels_of(recorded(partial(print_strata, audit, column, kappa)))


def _cells(name: str, audit: CriterionAudit) -> list[list[Count]]:
    listed = {(one.human, one.judge) for one in audit.disagreements}
    return [
        [
            Count(
                n,
                sum(row),
                {"Criterion": name, "Outcome": _pair(human, judge)}
                if (human, judge) in listed
                else {},
            )
            for judge, n in zip(audit.scale, row, strict=True)
        ]
        for human, row in zip(audit.scale, audit.confusion, strict=True)
    ]


def _pair(human: str, judge: str) -> str:
    return f"labelled {human}, judged {judge}"


def _how_many(result: AuditResult) -> str:
    audits = result.criteria.values()
    listed = sum(len(one.disagreements) for one in audits)
    agreed = sum(row[at] for one in audits for at, row in enumerate(one.confusion))
    differing = sum(sum(row) for one in audits for row in one.confusion) - agreed
    if listed < differing:
        return f"The worst {listed:,} of {differing:,}. To list more, run audit with --worst N."
    return "The worst come first. Either side may be the one in error." if listed else "None."


def _add(
    listing: Listing,
    criterion: str,
    one: Disagreement,
    raters: str,
    item: Item | None,
    verdict: Verdict | None,
    excerpts: Excerpts,
) -> None:
    person = item.person if item else verdict.person if verdict else None
    tags = tags_of(verdict.tags if verdict else {}, item)
    texts = {"prompt": one.prompt, "reply": one.reply, "reference": one.reference}
    votes = ", ".join(f"{n} for {label}" for label, n in one.votes.items())
    shown = {
        "criterion": criterion,
        "badges": [Badge(f"{raters}: {one.human}", "none"), Badge(f"judge: {one.judge}", "other")],
        "reason": one.reason,
        "detail": f"votes: {votes}" if sum(one.votes.values()) > 1 else "",
        "excerpts": excerpts.quoted(one.quotes, person, item),
    }
    quoted = {quote.message or "" for quote in one.quotes}
    listing.add(
        {"id": one.id, "person": person, "tags": tags, "verdicts": [shown]}
        | (texts if one.reply is not None else texts_of(item))
        | {"evidence": item and excerpts.cited(item, quoted, are_ids=False)},
        [
            ("Criterion", criterion),
            ("Person", person),
            ("Outcome", _pair(one.human, one.judge)),
            *as_facets(tags),
        ],
    )
