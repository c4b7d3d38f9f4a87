"""People's labels beside a criterion's own, and whether there are enough of them."""

from collections.abc import Sequence
from dataclasses import replace

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.judge.embedded.fitted import FITTABLE
from personajudge.metaeval.audit.renaming import AS_YES_NO
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.fit.shrinkage import Examples
from personajudge.rubrics import Criterion, Rubric

_FEWEST_LABELS = 20
_FEWEST_OF_A_KIND = 5
_FEWEST_CLUSTERS = 3
_ENOUGH_LABELS = 100
_ENOUGH_OF_A_KIND = 20


def labelled_criteria(
    rubric: Rubric, people: Side, asked: str | None
) -> tuple[list[tuple[Criterion, Side]], list[str]]:
    """The criteria to fit, each with its labels, and notes on labels that are not used."""
    fittable = [one for one in rubric.criteria if one.check in FITTABLE]
    offered = [one for one in fittable if asked in (None, one.id)]
    if not offered:
        which = "no criterion" if asked is None else f"no criterion '{asked}'"
        choose = f"give --criterion one of {listed([one.id for one in fittable])}"
        raise InputError(
            f"'{rubric.name}' has {which} with a layer to fit",
            fix=choose if fittable else f"use one whose `check` is among {listed(list(FITTABLE))}",
        )
    default = offered[0].id if len(offered) == 1 else None
    found = [
        (one, replace(people, rows=rows))
        for one in offered
        if (rows := [row for row in people.rows if (row.criterion or default) == one.id])
    ]
    names = listed([one.id for one in offered])
    if not found:
        fix = "name it in a 'criterion' column, or with --criterion"
        raise InputError(f"no label is for {names}", file=people.source, fix=fix)
    if len({FITTABLE[one.check or ""].layer for one, _ in found}) < len(found):
        raise InputError(f"two of {names} share a layer", fix="choose one with --criterion")
    unused = people.criteria - {one.id for one, _ in found}
    return found, [f"Not fitted: {listed(sorted(unused))}."] if unused else []


def in_one_vocabulary(people: Side, criterion: Criterion) -> tuple[Side, dict[str, str]]:
    """Also new names for the criterion's labels, if people only said yes or no."""
    if people.labels <= set(criterion.labels):
        return people, {label: label for label in criterion.labels}
    if people.labels <= AS_YES_NO.keys():
        accepting = FITTABLE[criterion.check or ""].accepting
        names = {label: "yes" if label == accepting else "no" for label in criterion.labels}
        return people.renamed(AS_YES_NO), names
    strange = people.labels - {*criterion.labels}
    row = next(r for r in people.rows if people.label_of(r) in (strange - {*AS_YES_NO} or strange))
    problem = f"'{row.label}' is not among {listed(criterion.labels)}, nor are all labels yes or no"
    raise people.error(row, "label", problem, "correct it, or rename it with --map FROM=TO")


def require_enough(examples: Examples, criterion: str, column: str, file: str) -> None:
    count, accepted = len(examples.clusters), int(examples.accepted.sum())
    refusals = [
        (
            count < _FEWEST_LABELS,
            f"too few labels: the layer decides {count} of them, and needs {_FEWEST_LABELS}",
            f"label {_ENOUGH_LABELS} or more; items that a rule decides do not count",
        ),
        (
            min(accepted, count - accepted) < _FEWEST_OF_A_KIND,
            f"the labels are one-sided: people accepted {accepted} of {count}",
            f"label at least {_FEWEST_OF_A_KIND} good replies and {_FEWEST_OF_A_KIND} bad ones",
        ),
        (
            len(set(examples.clusters)) < _FEWEST_CLUSTERS,
            f"cross-validation needs {_FEWEST_CLUSTERS} or more clusters by {column}",
            "label other people's items too, or use --cluster id for a layer that suits only these",
        ),
    ]
    for applies, problem, fix in refusals:
        if applies:
            raise InputError(f"cannot fit '{criterion}': {problem}", file=file, fix=fix)


def cautions(accepted: Sequence[bool]) -> list[str]:
    count, rarer = len(accepted), min(sum(accepted), len(accepted) - sum(accepted))
    if count < _ENOUGH_LABELS:
        return [f"{count} labels are few: only a large gain can show. Aim for {_ENOUGH_LABELS}+."]
    if rarer < _ENOUGH_OF_A_KIND:
        return [f"The labels are one-sided: only {rarer} of {count} are of the rarer kind."]
    return []
