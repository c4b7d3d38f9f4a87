"""The audit: how well a judge's verdicts agree with people's labels."""

from collections.abc import Mapping, Sequence

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers import ItemSource, LabelSource, read_items
from personajudge.core.readers.notices import listed
from personajudge.core.records import Item
from personajudge.core.stats.kappa import Weighting
from personajudge.metaeval.audit.criterion import Options, audit_criterion, with_item_tags
from personajudge.metaeval.audit.gate import owed
from personajudge.metaeval.audit.overlap import pair_criteria, require_a_shared_id
from personajudge.metaeval.audit.provenance import is_model_labelled, signatures_of
from personajudge.metaeval.audit.renaming import apply_map
from personajudge.metaeval.audit.results import KAPPA_NAMES, AuditResult
from personajudge.metaeval.audit.scales import parse_scale
from personajudge.metaeval.audit.sides import (
    JudgeSource,
    Side,
    declared_labels,
    read_people,
    read_side,
)
from personajudge.metaeval.audit.strata import require_columns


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
    scales = declared_labels(given_scale, label_map)
    verdicts = read_side(judge, "judge's", scales=scales)
    people = read_people(human, [verdicts], raters=_names(raters), scales=scales)
    people, verdicts, map_notes = apply_map(people, verdicts, label_map or {})
    shared, criteria_notes, unjudged = pair_criteria(people, verdicts)
    if wanted := _names(criteria):
        shared, unjudged, criteria_notes = _chosen(shared, wanted), [], []
    require_a_shared_id(list(shared.values()))
    by_model = is_model_labelled(people)
    options = Options(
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
    require_columns(people, with_item_tags(verdicts, options.items), options.by)
    audits = {name: audit_criterion(*sides, options) for name, sides in shared.items()}
    signatures, signature_notes = signatures_of(verdicts)
    gates = [one.gate.passed for one in audits.values() if one.gate]
    absent = tuple(owed(unjudged, signatures))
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
    shared: Mapping[str, tuple[Side, Side]], wanted: Sequence[str]
) -> dict[str, tuple[Side, Side]]:
    if unknown := [name for name in wanted if name not in shared]:
        raise InputError(
            f"the two sides do not share the criterion '{unknown[0]}'",
            fix=f"give --criterion one of {listed(list(shared))}",
        )
    return {name: shared[name] for name in wanted}


def _items_by_id(source: ItemSource, judge: Side) -> dict[str, Item]:
    items = {item.id: item for item in read_items(source)}
    if items.keys().isdisjoint(judge.by_id):
        raise InputError(
            f"none of the items has a verdict; their first ids are {listed(list(items)[:3])}",
            file=file_of(source),
            field="id",
            fix="give --items the file that was judged",
        )
    judge.require_judged(items, file_of(source))
    return items
