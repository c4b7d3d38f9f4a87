"""The sections of `grade` and `audit` results. Both list replies with their verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from statistics import fmean

from personajudge.core.readers.logs import CONVERSATION, is_from_a_log
from personajudge.core.records import Item, Quote, Tags, Verdict
from personajudge.judge.cases import card_columns, is_conversation
from personajudge.judge.pairwise.results import PairwiseResult
from personajudge.judge.results import LEFT_TO_LLM, GradeResult, Summary
from personajudge.judge.summary import strata_of
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    Citation,
    CriterionAudit,
    Disagreement,
)
from personajudge.report.blocks import Plot, Point, Text
from personajudge.report.formatting import counted, distinct, key_in_words, sentence
from personajudge.report.kinds import blocks_of
from personajudge.report.page.excerpts import Excerpts, marked_reply
from personajudge.report.page.panels import (
    Badge,
    Band,
    BlockPanel,
    Body,
    Confusion,
    Count,
    Listing,
    Panel,
    Tally,
    TallyRow,
    Tone,
    block_panels,
    closing_bands,
    value_text,
)
from personajudge.report.views.audit import findings, headline_points, strata
from personajudge.report.views.grade import left_to_llm, means_plot
from personajudge.report.views.pairwise import plots as pairwise_plots
from personajudge.rubrics import Criterion
from personajudge.rubrics.loading import built_in_rubric

_UNSCORED = {
    "not_applicable": (Badge("not applicable", "none"), "It does not apply. Left out of the mean."),
    "failed": (Badge("failed", "failed"), "No verdict was reached. It is never a score."),
}
_NO_VERDICTS = "To read each verdict, also give the report the file from grade --out."
_NO_ITEMS = "To read each prompt and reply here, give the report the items (--items)."
_NO_PAIRS = "To read the replies here, add --html to `pairwise`, or give --items a file of pairs."
_SIDES: dict[str, Tone] = {"A": "good", "tie": "part", "B": "bad"}
_KAPPA = "Kappa is agreement beyond chance: 0 is a guess, and 1 is perfect."
_WIDEST_MATRIX = 12
_LONGEST_TAG = 80

_Tones = Mapping[tuple[str, str | None], Tone]


def grade_body(result: GradeResult, items: Mapping[str, Item], excerpts: Excerpts) -> Body:
    rubric = built_in_rubric(result.signature)
    criteria = {one.id: one for one in rubric.criteria} if rubric else {}
    tones = _tones(result, criteria)
    means = replace(means_plot(result), title="Mean score")
    tallies = [
        _tally(name, one, criteria.get(name), tones)
        for name, one in result.criteria.items()
        if name not in result.left_to_llm
    ]
    listings = [_replies(result, items, excerpts, tones)] if result.verdicts else []
    lacking = _NO_VERDICTS if not listings else "" if items else _NO_ITEMS
    facts = [counted(result.items, "reply", "replies"), f"rubric {result.rubric}"]
    if result.by_conversation:
        facts.insert(1, counted(len(result.by_conversation), "conversation"))
    if result.by_person and result.by_person.keys() != result.by_conversation.keys():
        facts.insert(1, counted(len(result.by_person), "person", "people"))
    bands = [
        Band("", [means, *tallies]),
        Band("Verdicts", listings, lacking),
        *closing_bands(blocks_of(result)),
    ]
    return Body(
        bands, "Were the replies right?", facts, list(_grade_warnings(result, items)), means
    )


def pairwise_body(result: PairwiseResult, items: Mapping[str, Item], excerpts: Excerpts) -> Body:
    rates, habits = pairwise_plots(result)
    items = items or {one.id: one for one in result.pairs}
    tones: _Tones = {
        (name, side): tone for name in result.criteria for side, tone in _SIDES.items()
    }
    listings = [_replies(result, items, excerpts, tones)] if result.verdicts else []
    lacking = (
        _NO_VERDICTS.replace("grade", "pairwise") if not listings else "" if items else _NO_PAIRS
    )
    bands = [
        Band("", [rates, habits]),
        Band("Verdicts", listings, lacking),
        *closing_bands(blocks_of(result)),
    ]
    facts, warnings = [counted(result.items, "pair")], list(_grade_warnings(result, items))
    return Body(bands, "Which replies are better?", facts, warnings, rates)


def _grade_warnings(result: GradeResult, items: Mapping[str, Item]) -> Iterator[str]:
    yield from left_to_llm(result)
    if result.failed:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in result.failures.items())
        failed = f"{counted(result.failed, 'judgment')} failed" + (f" ({kinds})" if kinds else "")
        yield f"{failed}. The means leave them out; the bounds show what they could change."
    if items and (unknown := sorted({one.id for one in result.verdicts} - items.keys())):
        graded = counted(len(unknown), "graded reply", "graded replies")
        yield f"The items lack {graded}, or have another in its place, such as '{unknown[0]}'."


def _tones(result: GradeResult, criteria: Mapping[str, Criterion]) -> _Tones:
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


def _tally(name: str, summary: Summary, criterion: Criterion | None, tones: _Tones) -> Tally:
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
    result: GradeResult, items: Mapping[str, Item], excerpts: Excerpts, tones: _Tones
) -> Listing:
    def badge(verdict: Verdict) -> Badge:
        if verdict.label is None:
            return _UNSCORED[verdict.status][0]
        return Badge(verdict.label, tones.get((verdict.criterion, verdict.label), "none"))

    by_item = defaultdict(list)
    for verdict in result.verdicts:
        if verdict.decided_by != LEFT_TO_LLM:
            by_item[verdict.id].append(verdict)
    listing = Listing("replies")
    with_history = bool(result.signature.get("with_history"))
    for name, verdicts in by_item.items():
        item, person = items.get(name), verdicts[0].person
        tags = _tags_of(verdicts[0].tags, item)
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
        outcomes = [("Outcome", f"{one.criterion}: {badge(one).text}") for one in verdicts]
        texts = _texts_of(item, (quote for one in verdicts for quote in one.quotes))
        own = verdicts[0].tags
        conversation = str(own[CONVERSATION]) if is_from_a_log(own) else None
        where = conversation or person
        listing.add(
            {"id": name, "person": where, "tags": tags, **texts, "verdicts": shown}
            | {"evidence": item and excerpts.cited(item, quoted, with_history)},
            [
                ("Person", None if person == conversation else person),
                ("Conversation", conversation),
                *outcomes,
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
        Band(f"Criterion: {name}", list(_criterion_panels(result, name, kappa, raters)))
        for name in result.criteria
    ]
    listing = Listing("replies")
    for name, audit in result.criteria.items():
        for one in audit.disagreements:
            verdict = verdicts.get((one.id, one.item_hash))
            _add_disagreement(listing, name, one, raters, items.get(one.id), verdict, excerpts)
    has_text = not listing.rows or any("reply" in row for row in listing.rows)
    about = _how_many_listed(result) + ("" if has_text else " To read their replies, add --items.")
    bands.append(Band("Disagreements", [listing] if listing.rows else [], about))
    # The list has shown the disagreements, so the tables leave them out.
    brief = {n: one.model_copy(update={"disagreements": ()}) for n, one in result.criteria.items()}
    bands += closing_bands(blocks_of(result.model_copy(update={"criteria": brief}), details=True))
    whom = "a model's labels" if result.labelled_by == "model" else "people's labels"
    facts = [counted(len(result.criteria), "criterion", "criteria"), f"against {whom}"]
    gates = [f"Gate missed on '{name}': {why}." for name, why in result.gate_misses.items()]
    lead = _kappas(result, kappa, whom)
    return Body(bands, "Can the judge be trusted?", facts, [*gates, *result.notes], lead)


def _kappas(result: AuditResult, kappa: str, whom: str) -> Plot:
    points = [
        Point(name, replace(one.estimate(kappa), n=one.n, failed=one.failed))
        for name, one in result.criteria.items()
    ]
    notes = distinct(one.estimate.note for one in points if one.estimate.value is not None)
    return Plot(
        key_in_words(kappa).capitalize(),
        points,
        meaning=f"Against {whom}; 0 is chance.",
        notes=[sentence(note) for note in notes],
    )


def _criterion_panels(result: AuditResult, name: str, kappa: str, raters: str) -> Iterator[Panel]:
    audit = result.criteria[name]
    points = headline_points(audit, kappa)
    if ceiling := audit.ceiling:
        of_a_rater = replace(ceiling.estimate("rater_kappa"), n=ceiling.n)
        points.append(Point(f"{key_in_words(kappa)} of a rater", of_a_rater))
    yield Plot(f"Agreement on {counted(audit.n, 'item')}", points, meaning=_KAPPA)
    if audit.n and len(audit.scale) <= _WIDEST_MATRIX:
        yield _confusion(name, audit, raters)
    yield BlockPanel([Text("What it means", "heading"), *findings(audit, kappa)])
    for column in result.by:
        yield from block_panels(strata(audit, column, kappa))


def _confusion(name: str, audit: CriterionAudit, raters: str) -> Confusion:
    links = {
        (one.human, one.judge): {"Criterion": name, "Outcome": _outcome(one)}
        for one in audit.disagreements
    }
    rows = [
        [
            Count(n, sum(row), links.get((human, judge), {}))
            for judge, n in zip(audit.scale, row, strict=True)
        ]
        for human, row in zip(audit.scale, audit.confusion, strict=True)
    ]
    return Confusion("Confusion matrix", raters, audit.scale, rows)


def _outcome(one: Disagreement) -> str:
    return f"labelled {one.human}, judged {one.judge}"


def _how_many_listed(result: AuditResult) -> str:
    audits = result.criteria.values()
    listed = sum(len(one.disagreements) for one in audits)
    agreed = sum(row[at] for one in audits for at, row in enumerate(one.confusion))
    differing = sum(sum(row) for one in audits for row in one.confusion) - agreed
    if listed < differing:
        return f"The worst {listed:,} of {differing:,}. To list more, run audit with --worst N."
    return "The worst come first. Either side may be the one in error." if listed else "None."


def _add_disagreement(
    listing: Listing,
    criterion: str,
    one: Disagreement,
    raters: str,
    item: Item | None,
    verdict: Verdict | None,
    excerpts: Excerpts,
) -> None:
    person = item.person if item else verdict.person if verdict else None
    tags = _tags_of(verdict.tags if verdict else {}, item)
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
        | _texts_of(item if one.reply is None else one, one.quotes)
        | {"evidence": item and excerpts.cited(item, quoted, are_ids=False)},
        [("Criterion", criterion), ("Person", person), ("Outcome", _outcome(one))],
    )


def _texts_of(
    one: Item | Disagreement | None, quotes: Iterable[Quote | Citation]
) -> dict[str, object]:
    if one is None:
        return {}
    texts: dict[str, object] = {
        "prompt": one.prompt,
        "reply": one.reply,
        "reference": one.reference,
    }
    if isinstance(one, Item) and is_conversation(one):
        texts["whole"] = True
    pieces = marked_reply(one.reply or "", quotes)
    return {**texts, "pieces": pieces} if len(pieces) > 1 else texts


def _tags_of(tags: Tags, item: Item | None) -> list[tuple[str, str]]:
    """Those that name a stratum: long texts and structures are neither filters nor shown."""
    cards = card_columns(item) if item else ()
    own = {"needs_memory": item.needs_memory, **item.tags} if item else {}
    known = {name: value for name, value in own.items() if name not in cards}
    return [
        (name, value_text(member))
        for name, value in strata_of(known | tags).items()
        for member in (value if isinstance(value, list) else [value])
        if isinstance(member, str | int | float) and 0 < len(str(member)) <= _LONGEST_TAG
    ]
