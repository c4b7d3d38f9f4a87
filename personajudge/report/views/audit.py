"""The view of `audit`."""

import re
from collections.abc import Sequence

from personajudge.core.stats.intervals import Figures
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    CriterionAudit,
    Disagreement,
    HumanCeiling,
)
from personajudge.metaeval.pairing import LeftOut
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import (
    INTERVAL,
    figure,
    first_ids,
    names_by_remark,
    resampled,
    sentence,
    with_interval,
)
from personajudge.report.views.common import named_texts, reasons

_WIDEST_MATRIX = 7
_CONFUSIONS_SHOWN = 10
_LONGEST_TEXT = 220
_LEFT_OUT: dict[LeftOut, str] = {
    "missing_from_judge": "with no verdict",
    "failed": "with a failed verdict",
    "blank": "with a blank verdict",
    "not_applicable": "judged not applicable",
    "missing_from_human": "that nobody labelled",
    "ties": "tied among the raters",
}
_TITLES = {
    "agreement": "agreement",
    "kappa": "kappa",
    "linear_kappa": "linear kappa",
    "quadratic_kappa": "quadratic kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "alpha_nominal": "alpha, nominal",
    "alpha_ordinal": "alpha, ordinal",
    "alpha_interval": "alpha, interval",
    "alpha_ratio": "alpha, ratio",
    "spearman": "rank correlation",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "leniency": "leniency",
    "length_bias": "length bias",
    "rater_kappa": "a rater against the others",
    "judge_kappa": "the judge against the same",
    "gap": "judge less rater",
}
# With two labels these only repeat the plain kappa and the nominal alpha.
_BY_DISTANCE = {"linear_kappa", "quadratic_kappa", "alpha_ordinal", "alpha_interval", "alpha_ratio"}


def audit(result: AuditResult, *, details: bool = False) -> Blocks:
    """Headline and conclusion for each criterion; with `details`, all the rest after them."""
    by_model = result.labelled_by == "model"
    whom, whose = ("a model's labels", "The model's") if by_model else ("people", "People's")
    kappa = KAPPA_NAMES[result.weighting]
    for name, one in result.criteria.items():
        yield Plot(f"Judge against {whom} on '{name}': n = {one.n:,}", headline_points(one, kappa))
        yield from findings(one, kappa)
        yield GAP
        for column in one.strata if details else result.by:
            yield from strata(one, column, kappa)
        if details and one.n:
            yield from _details(one, kappa, whose)
    if any(one.most_raters > 1 for one in result.criteria.values()):
        yield Text(f"The consensus is {result.consensus}.")
    for name, why in result.gate_misses.items():
        if name not in result.criteria:
            yield Text(f"Gate missed on '{name}': {why}.", "strong")
    yield from map(Text, result.notes)
    if result.signature and "id" in result.signature:
        yield Text(f"The judge's signature: {result.signature['id']}.")
    if not details:
        yield Text("With --details, audit adds its other figures and the worst disagreements.")


def headline_points(criterion: CriterionAudit, kappa: str) -> list[Point]:
    weighted = ["quadratic_kappa"] if len(criterion.scale) > 2 else []
    keys = dict.fromkeys(["agreement", "kappa", kappa, *weighted])
    return [Point(_TITLES[key], criterion.estimate(key)) for key in keys]


def findings(criterion: CriterionAudit, kappa: str) -> Blocks:
    yield Text(criterion.conclusion)
    if gate := criterion.gate:
        yield Text(f"Gate {'passed' if gate.passed else 'missed'}: {gate.reason}.", "strong")
    if criterion.missing_verdicts:
        yield Text(f"Missing verdicts: {criterion.missing_verdicts:,}.")
    for why, ids in criterion.left_out.items():
        yield Text(f"Left out: {len(ids):,} {_LEFT_OUT[why]} ({first_ids(ids)}).")
    if criterion.agreement_interval:
        yield Text(sentence(resampled(criterion.cluster, criterion.clusters)))
    yield from reasons(headline_points(criterion, kappa))
    if criterion.undefined_draws:
        yield Text(f"Resamples left out for having one label only: {criterion.undefined_draws:,}.")
    if (needed := criterion.labels_needed) and needed.more_items:
        spread = f", in {needed.clusters - criterion.clusters:,} new clusters"
        yield Text(
            f"For kappa within ±{needed.margin:g}, label about {needed.more_items:,} more items"
            f"{'' if criterion.cluster == 'id' else spread}."
        )
    yield from map(Text, criterion.notes)


def strata(criterion: CriterionAudit, column: str, kappa: str) -> Blocks:
    groups = criterion.strata[column]
    rows = []
    for name, one in groups.items():
        figures = figure(one.agreement), *with_interval(one.estimate(kappa)), figure(one.leniency)
        rows.append((name, f"{one.n:,}", *figures))
    header = (column, "n", "agreement", _TITLES[kappa], INTERVAL, "leniency")
    yield Table(f"By {column}", header, rows)
    notes = ((name, one.estimate(kappa).note) for name, one in groups.items())
    for note, names in names_by_remark(notes).items():
        if note != criterion.estimate(kappa).note:
            yield Text(f"{'Each' if len(names) == len(groups) > 1 else ', '.join(names)}: {note}.")
    yield GAP


def _details(criterion: CriterionAudit, kappa: str, whose: str) -> Blocks:
    repeats = _BY_DISTANCE if len(criterion.scale) <= 2 else set()

    def all_figures(title: str, figures: Figures, shown: Sequence[Point] = ()) -> Blocks:
        keys = [key for key in _TITLES if hasattr(figures, key) and key not in repeats]
        points = [Point(_TITLES[key], figures.estimate(key)) for key in keys]
        points = [one for one in points if one not in shown]
        yield Plot(title, points)
        yield from reasons(points, already_given=criterion.agreement_reason)
        yield GAP

    yield from all_figures("Other figures", criterion, headline_points(criterion, kappa))
    if len(criterion.scale) <= _WIDEST_MATRIX:
        yield from _confusion_matrix(criterion, whose)
    else:
        yield _commonest_confusions(criterion)
    if ceiling := criterion.ceiling:
        yield from all_figures(f"The ceiling, in {_TITLES[kappa]}: n = {ceiling.n:,}", ceiling)
        yield from _raters(ceiling)
        yield from all_figures("The raters among themselves", ceiling.among_raters)
    else:
        yield Text(f"The ceiling is {criterion.ceiling_reason}.")
    if criterion.disagreements:
        yield Text("The worst disagreements", "heading")
    for disagreement in criterion.disagreements:
        yield from _disagreement(disagreement)
    yield GAP


def _confusion_matrix(criterion: CriterionAudit, whose: str) -> Blocks:
    header = ("", *criterion.scale)
    rows = zip(criterion.scale, criterion.confusion, strict=True)
    yield Table(
        f"{whose} labels in rows, the judge's in columns",
        header,
        [(label, *(f"{count:,}" for count in counts)) for label, counts in rows],
    )
    shares = {"raters": criterion.prevalence, "judge": criterion.judge_prevalence}
    yield Table(
        "Prevalence", header, [(side, *map(figure, own.values())) for side, own in shares.items()]
    )


def _commonest_confusions(criterion: CriterionAudit) -> Table:
    confusions = [
        (human, judge, count)
        for human, counts in zip(criterion.scale, criterion.confusion, strict=True)
        for judge, count in zip(criterion.scale, counts, strict=True)
        if count and human != judge
    ]
    confusions.sort(key=lambda confusion: -confusion[2])
    title = "The commonest disagreements (--json has the whole matrix)"
    header = ("raters", "judge", "items")
    return Table(title, header, confusions[:_CONFUSIONS_SHOWN], text_columns=2)


def _raters(ceiling: HumanCeiling) -> Blocks:
    wins = {True: "yes", False: "no", None: "not tested"}
    rows = [
        (name, f"{one.n:,}", figure(one.rater_kappa), figure(one.judge_kappa), wins[one.judge_wins])
        for name, one in ceiling.raters.items()
    ]
    header = ("rater", "n", "own kappa", "judge's kappa", "judge wins alt-test")
    yield Table("Each rater against the others", header, rows)
    test = ceiling.alt_test
    if test.passed is not None:
        yield Text(
            f"Alt-test {'passed' if test.passed else 'not passed'}: winning rate "
            f"{test.winning_rate:.2f}, advantage probability {test.advantage_probability:.2f}, "
            f"by {test.scoring} with epsilon {test.epsilon:g}."
        )
    if test.reason:
        yield Text(f"Alt-test: {test.reason}.")
    if names := ", ".join(ceiling.tie_breakers):
        yield Text(f"Left out here, for seeing mostly disputed items: {names}.")


def _disagreement(one: Disagreement) -> Blocks:
    cast = sum(one.votes.values())
    votes = f" ({one.votes[one.human]} of {cast})" if cast > 1 else ""
    yield Text(f"{one.id}: labelled {one.human}{votes}, judged {one.judge}")
    yield from named_texts(
        _LONGEST_TEXT,
        ("Prompt", one.prompt),
        # Clipped as one text, a long reply of A's would hide B's.
        *(("Reply", text) for text in re.split(r"\n\n(?=B: )", one.reply or "", maxsplit=1)),
        ("Reference", " | ".join(one.reference)),
        ("Reason", one.reason),
        *((f"Quote {quote.message or ''}".strip(), quote.text) for quote in one.quotes),
    )
