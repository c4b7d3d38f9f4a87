"""The section of a `grade` result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from personajudge.core.records import Item, Verdict
from personajudge.judge.results import GradeResult, Summary
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.panels import (
    Badge,
    Band,
    Body,
    Count,
    Figure,
    Listing,
    Plot,
    Tally,
    TallyRow,
    Tone,
)
from personajudge.report.page.printed import breakdowns, the_rest
from personajudge.report.page.replies import as_facets, tags_of, texts_of
from personajudge.report.printers import blocks_of
from personajudge.report.wording import counted, sentence
from personajudge.rubrics import Criterion
from personajudge.rubrics.loading import built_in_rubric

_QUESTION = "Were the replies right?"
_UNSCORED = {
    "not_applicable": (Badge("not applicable", "none"), "It does not apply. Left out of the mean."),
    "failed": (Badge("failed", "failed"), "No verdict was reached. It is never a score."),
}
_NO_VERDICTS = "To read each verdict, also give the report the file from grade --out."
_NO_ITEMS = "To read each prompt and reply here, give the report the items (--items)."

Tones = Mapping[tuple[str, str | None], Tone]


def grade_body(result: GradeResult, items: Mapping[str, Item], excerpts: Excerpts) -> Body:
    rubric = built_in_rubric(result.signature)
    criteria = {one.id: one for one in rubric.criteria} if rubric else {}
    tones = _tones(result, criteria)
    means, blocks = _means(result), blocks_of(result)
    tallies = [
        _tally(name, one, criteria.get(name), tones) for name, one in result.criteria.items()
    ]
    listings = [_replies(result, items, excerpts, tones)] if result.verdicts else []
    lacking = _NO_VERDICTS if not listings else "" if items else _NO_ITEMS
    facts = [counted(result.items, "reply", "replies"), f"rubric {result.rubric}"]
    if result.by_person:
        facts.insert(1, counted(len(result.by_person), "person", "people"))
    bands = [
        Band("", [means, *tallies]),
        Band("Verdicts", listings, lacking),
        breakdowns(blocks),
        the_rest(blocks),
    ]
    return Body(bands, _QUESTION, facts, list(_warnings(result, items)), means)


def _warnings(result: GradeResult, items: Mapping[str, Item]) -> Iterator[str]:
    if result.failed:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in result.failures.items())
        failed = f"{counted(result.failed, 'judgment')} failed" + (f" ({kinds})" if kinds else "")
        yield f"{failed}. The means leave them out; the bounds show what they could change."
    if items and (unknown := sorted({one.id for one in result.verdicts} - items.keys())):
        graded = counted(len(unknown), "graded reply", "graded replies")
        yield f"The items lack {graded}, or have another in its place, such as '{unknown[0]}'."


def _means(result: GradeResult) -> Plot:
    rows = list(result.criteria.items())
    if result.overall and len(rows) > 1:
        rows.append(("overall", result.overall))
    figures = [
        Figure(
            name,
            one.mean,
            one.interval,
            f"n = {one.n:,}",
            one.failed,
            one.bounds if one.failed else None,
            one.reason,
        )
        for name, one in rows
    ]
    notes = dict.fromkeys(one.interval_note for _, one in rows if one.n)
    meaning = "From 0, the worst label, to 1, the best."
    return Plot("Mean score", meaning, figures, [sentence(one) for one in notes if one])


def _tones(result: GradeResult, criteria: Mapping[str, Criterion]) -> Tones:
    """By what a label scores: in the rubric, else in the verdicts, else by its place."""
    given = defaultdict(list)
    for verdict in result.verdicts:
        if verdict.score is not None:
            given[verdict.criterion, verdict.label].append(verdict.score)
    tones: dict[tuple[str, str | None], Tone] = {}
    for name, summary in result.criteria.items():
        for at, label in enumerate(summary.labels):
            score = fmean(given[name, label] or [at / max(1, len(summary.labels) - 1)])
            if name in criteria and label in criteria[name].labels:
                score = criteria[name].score_of(label)
            tones[name, label] = "good" if score > 0.8 else "bad" if score < 0.2 else "part"
    return tones


def _tally(name: str, summary: Summary, criterion: Criterion | None, tones: Tones) -> Tally:
    def row(badge: Badge, meaning: str, n: int) -> TallyRow:
        total = summary.n + summary.failed + summary.not_applicable
        return TallyRow(badge, meaning, [Count(n, total, {"Outcome": f"{name}: {badge.text}"})])

    meanings = {one.label: one.description for one in criterion.levels} if criterion else {}
    rows = [
        row(Badge(label, tones[name, label]), meanings.get(label, ""), n)
        for label, n in reversed(summary.labels.items())
    ]
    unscored = {"not_applicable": summary.not_applicable, "failed": summary.failed}
    rows += [row(*_UNSCORED[status], n) for status, n in unscored.items() if n]
    question = criterion.question.partition("?") if criterion else ()
    return Tally(name, "".join(question[:2]), ["replies"], rows)


def _replies(
    result: GradeResult, items: Mapping[str, Item], excerpts: Excerpts, tones: Tones
) -> Listing:
    def badge(verdict: Verdict) -> Badge:
        if verdict.label is None:
            return _UNSCORED[verdict.status][0]
        return Badge(verdict.label, tones.get((verdict.criterion, verdict.label), "none"))

    by_item = defaultdict(list)
    for verdict in result.verdicts:
        by_item[verdict.id].append(verdict)
    listing = Listing("replies")
    with_history = bool(result.signature.get("with_history"))
    for name, verdicts in by_item.items():
        item, person = items.get(name), verdicts[0].person
        tags = tags_of(verdicts[0].tags, item)
        quoted = {quote.message for one in verdicts for quote in one.quotes}
        shown = [
            {
                "criterion": one.criterion,
                "badges": [badge(one)],
                "reason": one.reason,
                "detail": _detail(one),
                "excerpts": excerpts.quoted(one.quotes, person, item),
            }
            for one in verdicts
        ]
        listing.add(
            {"id": name, "person": person, "tags": tags, **texts_of(item), "verdicts": shown}
            | {"evidence": item and excerpts.cited(item, quoted, with_history)},
            [
                ("Person", person),
                *(("Outcome", f"{one.criterion}: {badge(one).text}") for one in verdicts),
                *as_facets(tags),
            ],
        )
    return listing


def _detail(verdict: Verdict) -> str:
    details = [
        verdict.failure,
        verdict.decided_by,
        None if verdict.confidence is None else f"confidence {verdict.confidence:.2f}",
        *(f"{vote.judge}: {vote.label or vote.status}" for vote in verdict.votes),
    ]
    return " · ".join(filter(None, details))
