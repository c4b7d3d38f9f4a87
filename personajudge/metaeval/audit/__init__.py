"""`audit`: how well a judge's verdicts agree with people's labels."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import ItemSource, LabelSource, read_items
from personajudge.core.readers.notices import listed, warn
from personajudge.core.records import Item, Label
from personajudge.core.signature import Signature
from personajudge.core.stats.agreement import Kappa, Weighting
from personajudge.core.stats.intervals import Integers, Sample
from personajudge.metaeval.audit.conclusion import check_gate, conclude, labels_needed, worst_kappas
from personajudge.metaeval.audit.figures import (
    NO_CEILING,
    UNKNOWN_LENGTH,
    Judged,
    collect_ratings,
    human_ceiling,
    judge_figures,
)
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    Citation,
    CriterionAudit,
    Disagreement,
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
    Pair,
    Pairing,
    pair_criteria,
    pair_items,
    read_both,
    require_shared_id,
)
from personajudge.metaeval.scales import Scale, parse_scale
from personajudge.rubrics.loading import built_in_rubric

__all__ = ["AuditResult", "audit"]

_MOST_STRATA = 200
_NO_VALUE = "(none)"
_REASON_COLUMNS = ("reason", "explanation", "rationale", "reasoning")
_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled "
    "from. n and the confusion matrix are plain counts."
)


@dataclass(frozen=True)
class _Options:
    """The arguments of `audit`, read and checked. `whom` is what to call the raters."""

    scale: tuple[str, ...]
    cluster: str | None
    by: tuple[str, ...]
    items: Mapping[str, Item]
    weighting: Weighting
    min_kappa: float | None
    epsilon: float
    margin: float
    worst: int
    whom: str


def audit(
    human: LabelSource,
    judge: JudgeSource,
    *,
    criteria: str | Sequence[str] = (),
    scale: str | Sequence[str | float] | None = None,
    cluster: str | None = None,
    label_map: Mapping[str, str] | None = None,
    by: str | Sequence[str] = (),
    items: ItemSource | None = None,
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
        items: The judged items, for the length bias, the disagreements' text and their tags.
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
        shared, unjudged, criteria_notes = _chosen(shared, wanted), [], []
    require_shared_id(list(shared.values()))
    by_model = all((row.rater or "").casefold() == "model" for row in people.rows)
    options = _Options(
        scale=given_scale,
        cluster=cluster,
        by=(by,) if isinstance(by, str) else tuple(dict.fromkeys(by)),
        items={} if items is None else _items_by_id(items, verdicts),
        weighting=weighting,
        min_kappa=min_kappa,
        epsilon=epsilon,
        margin=margin,
        worst=worst,
        whom="the model's labels" if by_model else "people",
    )
    _require_columns(people, _with_item_tags(verdicts, options.items), options.by)
    audits = {name: _audit_criterion(*sides, options) for name, sides in shared.items()}
    signatures, signature_notes = _signatures(verdicts)
    gates = [one.gate.passed for one in audits.values() if one.gate]
    absent = _expected_criteria(unjudged, signatures)
    return AuditResult(
        criteria=audits,
        labelled_by="model" if by_model else "people",
        weighting=weighting,
        by=options.by,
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


def _chosen(
    shared: Mapping[str, tuple[LabelSet, LabelSet]], wanted: Sequence[str]
) -> dict[str, tuple[LabelSet, LabelSet]]:
    if unknown := [name for name in wanted if name not in shared]:
        raise InputError(
            f"the two sides do not share the criterion '{unknown[0]}'",
            fix=f"give --criterion one of {listed(list(shared))}",
        )
    return {name: shared[name] for name in wanted}


def _items_by_id(source: ItemSource, judge: LabelSet) -> dict[str, Item]:
    items = {item.id: item for item in read_items(source)}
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


def _require_columns(human: LabelSet, judge: LabelSet, by: Sequence[str]) -> None:
    for column in by:
        if not any(cell(row, column) for side in (human, judge) for row in side.rows):
            raise unknown_column(human, judge, column, "--by")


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


def _audit_criterion(human: LabelSet, judge: LabelSet, options: _Options) -> CriterionAudit:
    pairing = pair_items(human, judge, options.scale, options.weighting)
    human, judge, scale, notes = pairing.human, pairing.judge, pairing.scale, [*pairing.notes]
    described = _with_item_tags(judge, options.items)

    # Tied items have no consensus to set a verdict beside, but they count towards the ceiling.
    paired = [*pairing.pairs]
    rated = [*paired, *pairing.left_out_as("ties")]
    clusters = find_clusters(human, described, rated, options.cluster)
    weights = sampling_weights(human, rated)
    sample = Sample.of(len(rated), clusters.of_items, weights_of(rated, weights))
    labels = (judge.label_of(judge.by_id[item][0]) for item in rated)
    verdicts = np.array(scale.positions(labels), dtype=np.intp)
    judged = Judged(
        human=np.array(pairing.rated(paired).human, dtype=np.intp),
        judge=verdicts[: len(paired)],
        lengths=_lengths(paired, options.items),
        sample=sample[np.arange(len(paired))],
    )
    if options.items and (unknown := int((judged.lengths == UNKNOWN_LENGTH).sum())):
        notes.append(f"Not in the items, so left out of the length bias: {unknown:,}.")

    figures = judge_figures(judged, scale)
    kappa = Kappa(len(scale.labels), options.weighting)
    ceiling = human_ceiling(
        *collect_ratings(human, rated, scale),
        verdicts,
        sample,
        scale,
        weighting=options.weighting,
        epsilon=options.epsilon,
    )
    found = CriterionAudit(
        **dict(figures),
        **{cause: len(pairing.left_out_as(cause)) for cause in get_args(LeftOut)},
        scale=scale.labels,
        scale_source=scale.source,
        cluster=clusters.column,
        weighted=bool(weights),
        most_raters=pairing.most_raters,
        missing_verdicts=len(pairing.left_out_as(*MISSING_VERDICTS)),
        left_out=pairing.left_out,
        worst_case=worst_kappas(pairing),
        ceiling=ceiling,
        ceiling_reason=None if ceiling else NO_CEILING,
        labels_needed=labels_needed(
            kappa.estimate(judged.human, judged.judge, judged.sample),
            figures.n,
            figures.clusters,
            options.margin,
        ),
        strata=_strata(human, described, paired, judged, scale, options.by),
        disagreements=_worst_disagreements(pairing, options.items, options.worst),
        notes=(*notes, *clusters.notes, *([_WEIGHTED] if weights else [])),
    )
    name = KAPPA_NAMES[options.weighting]
    gate = None if options.min_kappa is None else check_gate(found, name, options.min_kappa)
    return found.model_copy(
        update={"conclusion": conclude(found, name, options.whom), "gate": gate}
    )


def _lengths(ids: Sequence[str], items: Mapping[str, Item]) -> Integers:
    lengths = [len(items[one].reply.strip()) if one in items else UNKNOWN_LENGTH for one in ids]
    return np.array(lengths, dtype=np.intp)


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

    def severity(pair: Pair) -> tuple[float, ...]:
        human, judge = pairing.scale.positions([pair.human, pair.judge])
        votes = pairing.human.votes(pair.id)
        confidence = pairing.judge.by_id[pair.id][0].tags.get("confidence")
        return (
            abs(human - judge) if pairing.scale.has_order else 1,
            votes[pair.human] / votes.total(),
            votes[pair.human],
            confidence if isinstance(confidence, int | float) else 0,
        )

    differing = [pair for pair in pairing.pairs.values() if pair.human != pair.judge]
    worst = sorted(differing, key=severity, reverse=True)[:most]
    return tuple(_disagreement(pair, pairing, items.get(pair.id)) for pair in worst)


def _disagreement(pair: Pair, pairing: Pairing, item: Item | None) -> Disagreement:
    verdict = pairing.judge.by_id[pair.id][0]
    return Disagreement(
        id=pair.id,
        human=pair.human,
        judge=pair.judge,
        votes=dict(sorted(pairing.human.votes(pair.id).items())),
        reason=next(filter(None, (cell(verdict, name) for name in _REASON_COLUMNS)), None),
        quotes=_citations(verdict),
        prompt=item.prompt if item else None,
        reply=item.reply if item else claim_text(verdict),
        reference=item.reference if item else (),
        item_hash=cell(verdict, "item_hash"),
    )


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
