"""An audit, for the terminal."""

from collections.abc import Iterator, Sequence

from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    CriterionAudit,
    Disagreement,
    Figures,
    HumanCeiling,
    LeftOut,
)
from personajudge.report.terminal import clipped, figure, print_table, say, span
from personajudge.report.wording import first_ids, names_by_remark, resampled, sentence

_LEFT_OUT: dict[LeftOut, str] = {
    "missing_from_judge": "with no verdict",
    "failed": "with a failed verdict",
    "blank": "with a blank verdict",
    "not_applicable": "judged not applicable",
    "missing_from_human": "that nobody labelled",
    "ties": "tied among the raters",
}
_WIDEST_GRID = 7
_CONFUSIONS_SHOWN = 10
_LONGEST_TEXT = 220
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


def print_audit(result: AuditResult, *, details: bool = False) -> None:
    """Headline and conclusion for each criterion; with `details`, all the rest after them."""
    by_model = result.labelled_by == "model"
    whom, whose = ("a model's labels", "The model's") if by_model else ("people", "People's")
    kappa = KAPPA_NAMES[result.weighting]
    for name, audit in result.criteria.items():
        headline = headline_figures(audit, kappa)
        _print_figures(f"Judge against {whom} on '{name}': n = {audit.n:,}", audit, headline)
        print_findings(audit, kappa)
        say()
        for column in audit.strata if details else result.by:
            print_strata(audit, column, kappa)
        if details and audit.n:
            _print_details(audit, headline, kappa, whose)
    if any(audit.most_raters > 1 for audit in result.criteria.values()):
        say(f"The consensus is {result.consensus}.")
    for name, why in result.gate_misses.items():
        if name not in result.criteria:
            say(f"Gate missed on '{name}': {why}.", "bold")
    for note in result.notes:
        say(note)
    if result.signature and "id" in result.signature:
        say(f"The judge's signature: {result.signature['id']}.")
    if not details:
        say("With --details, audit adds its other figures and the worst disagreements.")


def print_findings(audit: CriterionAudit, kappa: str) -> None:
    say(audit.conclusion)
    if audit.gate:
        say(f"Gate {'passed' if audit.gate.passed else 'missed'}: {audit.gate.reason}.", "bold")
    for remark in _remarks(audit, headline_figures(audit, kappa)):
        say(remark)


def headline_figures(audit: CriterionAudit, kappa: str) -> list[str]:
    weighted = ["quadratic_kappa"] if len(audit.scale) > 2 else []
    return list(dict.fromkeys(["agreement", "kappa", kappa, *weighted]))


def _print_figures(title: str, figures: Figures, names: Sequence[str]) -> None:
    estimates = {_TITLES[name]: figures.estimate(name) for name in names}
    print_table(
        title,
        ("", "value", "95% interval"),
        [(name, figure(one.value), span(one.interval)) for name, one in estimates.items()],
    )


def _reasons(figures: Figures, names: Sequence[str], told: str | None = None) -> Iterator[str]:
    """Each reason once, after the figures that it is about."""
    notes = ((_TITLES[name].replace(", ", " "), figures.estimate(name).note) for name in names)
    for reason, titles in names_by_remark(notes).items():
        if reason != told:
            yield sentence(f"{', '.join(titles)}: {reason}")


def _remarks(audit: CriterionAudit, headline: Sequence[str]) -> Iterator[str]:
    if audit.missing_verdicts:
        yield f"Missing verdicts: {audit.missing_verdicts:,}."
    for why, ids in audit.left_out.items():
        yield f"Left out: {len(ids):,} {_LEFT_OUT[why]} ({first_ids(ids)})."
    if audit.agreement_interval:
        yield sentence(resampled(audit.cluster, audit.clusters))
    yield from _reasons(audit, headline)
    if audit.undefined_draws:
        yield f"Resamples left out for having one label only: {audit.undefined_draws:,}."
    if (needed := audit.labels_needed) and needed.more_items:
        spread = f", in {needed.clusters - audit.clusters:,} new clusters"
        yield (
            f"For kappa within ±{needed.margin:g}, label about {needed.more_items:,} more items"
            f"{'' if audit.cluster == 'id' else spread}."
        )
    yield from audit.notes


def print_strata(audit: CriterionAudit, column: str, kappa: str) -> None:
    strata = audit.strata[column]
    print_table(
        f"By {column}",
        (column, "n", "agreement", _TITLES[kappa], "95% interval", "leniency"),
        [
            (
                name,
                f"{one.n:,}",
                figure(one.agreement),
                figure(one.estimate(kappa).value),
                span(one.estimate(kappa).interval),
                figure(one.leniency),
            )
            for name, one in strata.items()
        ],
    )
    notes = ((name, one.estimate(kappa).note) for name, one in strata.items())
    told = audit.estimate(kappa).note
    names_by_reason = names_by_remark((name, note) for name, note in notes if note != told)
    for reason, names in names_by_reason.items():
        say(f"{'Each' if len(names) == len(strata) > 1 else ', '.join(names)}: {reason}.")
    if names_by_reason:
        say()


def _print_details(audit: CriterionAudit, headline: Sequence[str], kappa: str, whose: str) -> None:
    def held_by(figures: Figures) -> list[str]:
        repeats = _BY_DISTANCE if len(audit.scale) <= 2 else set()
        return [name for name in _TITLES if hasattr(figures, name) and name not in repeats]

    def print_section(title: str, figures: Figures, names: Sequence[str]) -> None:
        _print_figures(title, figures, names)
        if reasons := list(_reasons(figures, names, told=audit.agreement_reason)):
            say("\n".join(reasons) + "\n")

    print_section("Other figures", audit, [one for one in held_by(audit) if one not in headline])
    _print_confusion(audit, whose)
    if len(audit.scale) <= _WIDEST_GRID:
        print_table(
            "Prevalence",
            ("", *audit.scale),
            [
                ("raters", *map(figure, audit.prevalence.values())),
                ("judge", *map(figure, audit.judge_prevalence.values())),
            ],
        )
    if ceiling := audit.ceiling:
        title = f"The ceiling, in {_TITLES[kappa]}: n = {ceiling.n:,}"
        print_section(title, ceiling, held_by(ceiling))
        _print_raters(ceiling)
        among = ceiling.among_raters
        print_section("The raters among themselves", among, held_by(among))
    else:
        say(f"The ceiling is {audit.ceiling_reason}.\n")
    if audit.disagreements:
        say("The worst disagreements", "bold")
        for disagreement in audit.disagreements:
            _print_disagreement(disagreement)
        say()


def _print_raters(ceiling: HumanCeiling) -> None:
    outcomes = {True: "yes", False: "no", None: "not tested"}
    print_table(
        "Each rater against the others",
        ("rater", "n", "own kappa", "judge's kappa", "judge wins alt-test"),
        [
            (
                name,
                f"{one.n:,}",
                figure(one.rater_kappa),
                figure(one.judge_kappa),
                outcomes[one.judge_wins],
            )
            for name, one in ceiling.raters.items()
        ],
    )
    test = ceiling.alt_test
    if test.passed is not None:
        say(
            f"Alt-test {'passed' if test.passed else 'not passed'}: winning rate "
            f"{test.winning_rate:.2f}, advantage probability {test.advantage_probability:.2f}, "
            f"by {test.scoring} with epsilon {test.epsilon:g}."
        )
    if test.reason:
        say(f"Alt-test: {test.reason}.")
    if ceiling.tie_breakers:
        say(f"Left out here, for seeing mostly disputed items: {', '.join(ceiling.tie_breakers)}.")
    say()


def _print_disagreement(one: Disagreement) -> None:
    cast = sum(one.votes.values())
    votes = f" ({one.votes[one.human]} of {cast})" if cast > 1 else ""
    say(f"{one.id}: labelled {one.human}{votes}, judged {one.judge}")
    for title, text in (
        ("Prompt", one.prompt),
        ("Reply", one.reply),
        ("Reference", " | ".join(one.reference)),
        ("Reason", one.reason),
        *((f"Quote {quote.message or ''}".strip(), quote.text) for quote in one.quotes),
    ):
        if text:
            say(f"  {title}: {clipped(text, _LONGEST_TEXT)}")


def _print_confusion(audit: CriterionAudit, whose: str) -> None:
    rows = list(zip(audit.scale, audit.confusion, strict=True))
    if len(audit.scale) <= _WIDEST_GRID:
        print_table(
            f"{whose} labels in rows, the judge's in columns",
            ("", *audit.scale),
            [(label, *(f"{count:,}" for count in counts)) for label, counts in rows],
        )
        return
    confusions = [
        (human, judge, count)
        for human, counts in rows
        for judge, count in zip(audit.scale, counts, strict=True)
        if count and human != judge
    ]
    confusions.sort(key=lambda confusion: -confusion[2])
    if confusions:
        print_table(
            "The commonest disagreements (--json has the whole matrix)",
            ("raters", "judge", "items"),
            confusions[:_CONFUSIONS_SHOWN],
            text_columns=2,
        )
