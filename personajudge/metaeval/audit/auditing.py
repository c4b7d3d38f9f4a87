"""Setting verdicts beside labels criterion by criterion, and concluding from the figures."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import LabelSource
from personajudge.core.readers.notices import listed, warn
from personajudge.core.records import Item, Label
from personajudge.core.signature import Signature
from personajudge.core.stats.agreement import Kappa, Weighting
from personajudge.core.stats.intervals import Interval, Sample
from personajudge.judge.pairwise.pairs import Pair, read_pairs
from personajudge.judge.replies import ReplySource, read_replies
from personajudge.metaeval.audit.figures import (
    NO_CEILING,
    UNKNOWN_LENGTH,
    Judged,
    collect_ratings,
    human_ceiling,
    judge_figures,
    labels_needed,
    worst_kappas,
)
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    Citation,
    CriterionAudit,
    Disagreement,
    Gate,
    HumanCeiling,
    JudgeFigures,
)
from personajudge.metaeval.grouping import (
    find_clusters,
    group_of,
    sampling_weights,
    unknown_column,
    weights_of,
)
from personajudge.metaeval.labels import JudgeSource, LabelSet, cell, claim_text, structured_tag
from personajudge.metaeval.pairing import (
    MISSING_VERDICTS,
    LeftOut,
    Pairing,
    pair_criteria,
    pair_items,
    read_both,
    require_criteria,
    require_shared_id,
)
from personajudge.metaeval.scales import PREFERENCES, Scale, parse_scale
from personajudge.rubrics.loading import built_in_rubric

# The customary words of Landis and Koch, each with the kappa above which it applies.
_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"))
_MANY_UNJUDGED = 0.1
_MANY_TIES = 0.1
_MOST_STRATA = 200
_NO_VALUE = "(none)"
_REASON_COLUMNS = ("reason", "explanation", "rationale", "reasoning")
_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled "
    "from. n and the confusion matrix are plain counts."
)


def audit(
    human: LabelSource,
    judge: JudgeSource,
    *,
    criteria: str | Sequence[str] = (),
    scale: str | Sequence[str | float] | None = None,
    cluster: str | None = None,
    label_map: Mapping[str, str] | None = None,
    by: str | Sequence[str] = (),
    items: ReplySource | None = None,
    against: ReplySource | None = None,
    raters: str | Sequence[str] = (),
    weighting: Weighting = "plain",
    min_kappa: float | None = None,
    epsilon: float = 0.1,
    margin: float = 0.05,
    worst: int = 10,
) -> AuditResult:
    """Compare a judge's verdicts with the majority of human labels, criterion by criterion.

    Args:
        human: People's labels: a path, or rows as dicts or records. Tied items are left out.
            With an `inclusion_probability` column, items are weighted by its inverse.
        judge: Any judge's verdicts or labels, in the same forms, or what `grade` returned.
        criteria: Only these criteria.
        scale: Every label, worst first. By default the verdicts' own scale, else numeric order.
        cluster: The column or tag whose groups the intervals resample. By default `person`
            where it is given, else single items.
        label_map: New names for the judge's labels, or for the people's where the judge has
            no such label.
        by: Columns or tags; the figures are also given for each of their values.
        items: The judged items or log, for the length bias, the disagreements' text and their tags.
        against: For verdicts of `pairwise` on two files, B's. `items` is then A's.
        raters: The columns of a wide `human` file that hold one rater's labels each.
        weighting: Which kappa the conclusion, gate, ceiling and labels needed go by.
        min_kappa: Sets `passed`: whether each criterion's interval lies at or above this,
            even if every labelled item without a verdict had been judged wrongly.
        epsilon: The head start that the alt-test allows the judge for being cheaper.
        margin: The half-width of kappa's interval for which to count the labels needed.
        worst: How many disagreements to list.

    Raises:
        InputError: A source cannot be read, a label is off the scale, or the two sides have
            no criterion, id or label in common.
    """
    given_scale = parse_scale(scale)
    _check_settings(weighting, min_kappa, epsilon, margin, worst)
    people, verdicts, map_notes = read_both(
        human, judge, given_scale, label_map, raters=_names(raters)
    )
    shared, criteria_notes, unjudged = pair_criteria(people, verdicts)
    if wanted := _names(criteria):
        require_criteria(wanted, list(shared))
        shared, unjudged, criteria_notes = {name: shared[name] for name in wanted}, [], []
    require_shared_id(shared.values())
    if against is not None and items is None:
        raise InputError("--against has B's replies, and A's are not given", fix="add --items A")
    known = {} if items is None else _items_by_id(items, against, verdicts)
    columns = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    described = _with_item_tags(verdicts, known)
    for column in columns:
        if not any(cell(row, column) for row in (*people.rows, *described.rows)):
            raise unknown_column(people, described, column, "--by")
    by_model = all((row.rater or "").casefold() == "model" for row in people.rows)
    kappa, audits = KAPPA_NAMES[weighting], {}
    for name, sides in shared.items():
        pairing = pair_items(*sides, given_scale, weighting)
        found = _measure(pairing, known, cluster, columns, weighting, epsilon, margin, worst)
        conclusion = _conclusion(found, kappa, "the model's labels" if by_model else "people")
        gate = None if min_kappa is None else _gate(found, kappa, min_kappa)
        audits[name] = found.model_copy(update={"conclusion": conclusion, "gate": gate})
    signatures, signature_notes = _signatures(verdicts)
    gates = [one.gate.passed for one in audits.values() if one.gate]
    absent = _expected_criteria(unjudged, signatures)
    return AuditResult(
        criteria=audits,
        labelled_by="model" if by_model else "people",
        weighting=weighting,
        by=columns,
        passed=all(gates) and not absent if gates else None,
        unjudged_criteria=absent,
        signature=signatures[0] if len(signatures) == 1 else None,
        signatures=signatures,
        notes=(*map_notes, *criteria_notes, *signature_notes),
    )


def _check_settings(
    weighting: str, min_kappa: float | None, epsilon: float, margin: float, worst: int
) -> None:
    for option, value, allowed, wanted in (
        ("--weighting", weighting, weighting in KAPPA_NAMES, f"one of {listed(list(KAPPA_NAMES))}"),
        ("--min-kappa", min_kappa, -1 <= (min_kappa or 0) <= 1, "a number from -1 to 1"),
        ("--epsilon", epsilon, 0 <= epsilon < 1, "a number from 0 to below 1, such as 0.1"),
        ("--margin", margin, 0.001 <= margin <= 1, "a number from 0.001 to 1, such as 0.05"),
        ("--worst", worst, worst >= 0, "a count from 0 up"),
    ):
        if not allowed:
            raise InputError(f"{option} cannot be {value!r}", fix=f"give {wanted}")


def _names(given: str | Sequence[str]) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]


def _items_by_id(
    source: ReplySource, against: ReplySource | None, judge: LabelSet
) -> dict[str, Item]:
    are_pairs = against is not None or judge.are_preferences
    found = read_pairs(source, against) if are_pairs else read_replies(source)
    items = {item.id: item for item in found.items}
    if items.keys().isdisjoint(judge.by_id):
        raise InputError(
            f"none of the items has a verdict; their first ids are {listed(list(items)[:3])}",
            file=file_of(source),
            field="id",
            fix="give --items the file that was judged",
        )
    judge.require_same_replies(items, file_of(source))
    return items


def _with_item_tags(judge: LabelSet, items: Mapping[str, Item]) -> LabelSet:
    """The verdicts, with their items' person and tags to group by."""

    def described(row: Label) -> Label:
        if (item := items.get(row.id)) is None:
            return row
        added = {"tags": {**item.tags, **row.tags}, "person": row.person or item.person}
        return row.model_copy(update=added)

    return replace(judge, rows=list(map(described, judge.rows))) if items else judge


def _signatures(judge: LabelSet) -> tuple[tuple[Signature, ...], list[str]]:
    """The verdicts' distinct signatures, and a note if there are several."""
    found = sorted(judge.signatures("id"), key=lambda one: json.dumps(one, sort_keys=True))
    if len(found) < 2:
        return tuple(filter(None, found)), []
    ids = listed([str(one.get("id", "unnamed" if one else "unsigned")) for one in found])
    problem = f"verdicts mix {len(found)} signatures ({ids})"
    warn(judge.source, f"the {problem}; audit each judge's verdicts apart")
    return tuple(found), [f"The {problem}, so the figures may describe no one judge."]


def _expected_criteria(unjudged: Sequence[str], signatures: Sequence[Signature]) -> tuple[str, ...]:
    """Labelled criteria that have no verdict miss the gate, unless they surely were not asked."""
    ours = all(one.get("task") for one in signatures) and bool(signatures)
    rubrics = filter(None, map(built_in_rubric, signatures))
    asked = {criterion.id for rubric in rubrics for criterion in rubric.criteria}
    return tuple(name for name in unjudged if name in asked or not ours)


def _measure(
    pairing: Pairing,
    items: Mapping[str, Item],
    cluster: str | None,
    by: Sequence[str],
    weighting: Weighting,
    epsilon: float,
    margin: float,
    worst: int,
) -> CriterionAudit:
    human, judge, scale, notes = pairing.human, pairing.judge, pairing.scale, [*pairing.notes]
    described = _with_item_tags(judge, items)

    # Tied items have no consensus to set a verdict beside, but they count towards the ceiling.
    paired = [*pairing.pairs]
    rated = [*paired, *pairing.left_out_as("ties")]
    clusters = find_clusters(human, described, rated, cluster)
    weights = sampling_weights(human, rated)
    sample = Sample.of(len(rated), clusters.of_items, weights_of(rated, weights))
    labels = (judge.label_of(judge.by_id[item][0]) for item in rated)
    verdicts = np.array(scale.positions(labels), dtype=np.intp)
    lengths = [_length(items[one]) if one in items else UNKNOWN_LENGTH for one in paired]
    judged = Judged(
        human=np.array(pairing.rated(paired).human, dtype=np.intp),
        judge=verdicts[: len(paired)],
        lengths=np.array(lengths, dtype=np.intp),
        sample=sample[np.arange(len(paired))],
    )
    if items and (unknown := lengths.count(UNKNOWN_LENGTH)):
        notes.append(f"Not in the items, so left out of the length bias: {unknown:,}.")

    figures = judge_figures(judged, scale)
    kappa = Kappa(len(scale.labels), weighting).estimate(judged.human, judged.judge, judged.sample)
    ratings, raters = collect_ratings(human, rated, scale)
    ceiling = human_ceiling(
        ratings, raters, verdicts, sample, scale, weighting=weighting, epsilon=epsilon
    )
    return CriterionAudit(
        **dict(figures),
        **{cause: len(pairing.left_out_as(cause)) for cause in get_args(LeftOut)},
        scale=scale.labels,
        scale_source=scale.source,
        cluster=clusters.column,
        weighted=bool(weights),
        most_raters=max((human.votes(item).total() for item in human.by_id), default=0),
        missing_verdicts=len(pairing.left_out_as(*MISSING_VERDICTS)),
        left_out=pairing.left_out,
        worst_case=worst_kappas(pairing),
        ceiling=ceiling,
        ceiling_reason=None if ceiling else NO_CEILING,
        labels_needed=labels_needed(kappa, figures.n, figures.clusters, margin),
        strata=_strata(human, described, paired, judged, scale, by),
        disagreements=_worst_disagreements(pairing, items, worst),
        notes=(*notes, *clusters.notes, *([_WEIGHTED] if weights else [])),
    )


def _length(item: Item) -> int:
    """Of a pair, A's share of the text in thousandths."""
    if isinstance(item, Pair):
        return 1000 * (len(item.a) + 1) // (len(item.a) + len(item.b) + 2)
    return len(item.reply.strip())


def _strata(
    human: LabelSet,
    judge: LabelSet,
    items: Sequence[str],
    judged: Judged,
    scale: Scale,
    by: Sequence[str],
) -> dict[str, dict[str, JudgeFigures]]:
    """By each column asked for; with none, by person where there are several."""
    found = {}
    for column in by or ["person"]:
        if not by and not any(row.person for side in (human, judge) for row in side.rows):
            continue
        values = [group_of(human, judge, item, column) or _NO_VALUE for item in items]
        names, places = np.unique(values, return_inverse=True)
        if by and len(names) > _MOST_STRATA:
            raise InputError(
                f"'{column}' has {len(names):,} values, too many to audit one by one",
                fix=f"give --by a column with up to {_MOST_STRATA} values",
            )
        if by or 1 < len(names) <= _MOST_STRATA:
            found[column] = {
                str(name): judge_figures(judged[places == place], scale)
                for place, name in enumerate(names)
            }
    return found


def _worst_disagreements(
    pairing: Pairing, items: Mapping[str, Item], most: int
) -> tuple[Disagreement, ...]:
    """Farthest apart on the scale first; then where the raters, and then the judge, were surest."""

    def severity(name: str) -> tuple[float, ...]:
        pair, votes = pairing.pairs[name], pairing.human.votes(name)
        human, judge = pairing.scale.positions(pair)
        confidence = pairing.judge.by_id[name][0].tags.get("confidence")
        return (
            abs(human - judge) if pairing.scale.has_order else 1,
            votes[pair.human] / votes.total(),
            votes[pair.human],
            confidence if isinstance(confidence, int | float) else 0,
        )

    def described(name: str) -> Disagreement:
        verdict, item = pairing.judge.by_id[name][0], items.get(name)
        return Disagreement(
            id=name,
            **pairing.pairs[name]._asdict(),
            votes=dict(sorted(pairing.human.votes(name).items())),
            reason=next(filter(None, (cell(verdict, one) for one in _REASON_COLUMNS)), None),
            quotes=_citations(verdict),
            prompt=item.prompt if item else None,
            reply=item.reply if item else claim_text(verdict),
            reference=item.reference if item else (),
            item_hash=cell(verdict, "item_hash"),
        )

    differing = [name for name, pair in pairing.pairs.items() if pair.human != pair.judge]
    return tuple(map(described, sorted(differing, key=severity, reverse=True)[:most]))


def _citations(verdict: Label) -> tuple[Citation, ...]:
    given = structured_tag(verdict, "quotes")
    quotes = (
        one if isinstance(one, dict) else {"text": one}
        for one in (given if isinstance(given, list) else [given])
    )
    return tuple(
        Citation(**{key: str(quote[key]) for key in Citation.model_fields if quote.get(key)})
        for quote in quotes
        if quote.get("text")
    )


def _conclusion(audit: CriterionAudit, name: str, whom: str) -> str:
    """A few sentences on the kappa called `name`. A bias is told only if its interval shows it."""
    if not audit.n:
        return "No item has both a verdict and a label, so nothing can be said of the judge."
    ceiling = _beside_raters(audit.ceiling) if audit.ceiling else ()
    return " ".join([_strength(audit, name, whom), *ceiling, *_biases(audit), *_cautions(audit)])


def _strength(audit: CriterionAudit, name: str, whom: str) -> str:
    kappa = audit.estimate(name)
    if kappa.value is None:
        return (
            f"The judge and {whom} gave one and the same label to all {audit.n:,} items, which "
            "cannot show that it tells labels apart. Label some items of another kind."
        )
    if kappa.interval is None:
        return f"Agreement with {whom} looks {_band(kappa.value)}, but there is no interval."
    low, high = kappa.interval
    if _band(low) == _band(high):
        return f"Agreement with {whom} is {_band(low)}."
    opening = f"Agreement with {whom} looks {_band(kappa.value)}"
    if low <= 0 < kappa.value:
        return f"{opening}, but these labels cannot rule out chance."
    return f"{opening}; the interval runs from {_band(low)} to {_band(high)}."


def _band(kappa: float) -> str:
    if kappa <= 0:
        return "no better than chance"
    return next((word for above, word in _BANDS if kappa > above), "slight")


def _beside_raters(ceiling: HumanCeiling) -> Iterator[str]:
    if ceiling.gap_interval:
        both = f"({ceiling.judge_kappa:.2f} against {ceiling.rater_kappa:.2f})"
        yield {
            -1: f"The judge agrees with the raters less than they do with each other {both}.",
            0: f"The judge is not shown to be better or worse than a rater {both}.",
            1: f"The judge agrees with the raters more than they do with each other {both}.",
        }[_sign(ceiling.gap_interval)]
    test = ceiling.alt_test
    if test.passed is not None:
        outcome = "passes" if test.passed else "does not pass"
        yield f"Given a head start of {test.epsilon:g}, it {outcome} the alt-test to replace one."


def _biases(audit: CriterionAudit) -> Iterator[str]:
    if side := _sign(audit.leniency_interval):
        word, best = "lenient" if side > 0 else "harsh", audit.scale[-1]
        if audit.scale == PREFERENCES:
            yield f"It favours {'A' if side > 0 else 'B'} more than the labels do."
        elif len(audit.scale) == 2:
            yield (
                f"It is too {word}: it says '{best}' to {audit.judge_prevalence[best]:.1%} of "
                f"items, and the labels to {audit.prevalence[best]:.1%}."
            )
        else:
            steps = abs(audit.leniency or 0) * (len(audit.scale) - 1)
            yield f"It is too {word}, by {steps:.2f} of a step on average."
    if side := _sign(audit.length_bias_interval):
        favoured = "longer" if side > 0 else "shorter"
        yield f"Among replies with the same label, it favours the {favoured} ones."


def _cautions(audit: CriterionAudit) -> Iterator[str]:
    if audit.ties > _MANY_TIES * (audit.n + audit.ties):
        share = audit.ties / (audit.n + audit.ties)
        yield f"The raters tied on {share:.0%} of items; leaving those out flatters the judge."
    unjudged = audit.missing_verdicts + audit.not_applicable
    if unjudged > _MANY_UNJUDGED * (audit.n + audit.ties + unjudged):
        yield "Many labelled items have no verdict; if those are the hard ones, the judge is worse."


def _sign(interval: Interval | None) -> int:
    """Which side of 0 the whole interval lies on; 0 for neither."""
    return 0 if interval is None else (interval[0] > 0) - (interval[1] < 0)


def _gate(audit: CriterionAudit, name: str, min_kappa: float) -> Gate:
    """The lower end counts, less all that the absent verdicts could take from the figure."""
    kappa, title = audit.estimate(name), name.replace("_", " ")
    if kappa.value is None or kappa.interval is None:
        reason = f"{title} cannot be shown to reach {min_kappa:g} ({kappa.note})"
        return Gate(min_kappa=min_kappa, passed=False, reason=reason)
    low, assuming = kappa.interval[0], ""
    if name in audit.worst_case:
        low = max(-1, low - max(0, kappa.value - audit.worst_case[name]))
        absent = audit.missing_verdicts + audit.not_applicable
        assuming = f"if the {absent:,} labelled item(s) without a verdict were judged wrongly, "
    relation = "reaches" if low >= min_kappa else "is below"
    reason = f"{assuming}the lower end of {title}, {low:.3f}, {relation} {min_kappa:g}"
    return Gate(min_kappa=min_kappa, passed=low >= min_kappa, reason=reason)
