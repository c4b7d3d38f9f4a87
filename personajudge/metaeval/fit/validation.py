"""Fitting one criterion's layer, and measuring it through the whole check on unseen clusters."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.models.embedded import EmbeddedModels, Layer, shipped_layer
from personajudge.core.progress import progress
from personajudge.core.records import Label
from personajudge.core.running import run_sync
from personajudge.core.stats.intervals import Interval
from personajudge.judge.applicability import why_not_applicable
from personajudge.judge.cases import Case
from personajudge.judge.embedded.fitted import FITTABLE, SavedLayer, as_layer
from personajudge.judge.embedded.grader import EmbeddedGrader
from personajudge.judge.rulings import Task, not_applicable
from personajudge.metaeval.audit.pairing import Pair, pair_items
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.compare.grouping import group_items
from personajudge.metaeval.compare.ranking import rank_on_criterion
from personajudge.metaeval.fit.labels import cautions, in_one_vocabulary, require_enough
from personajudge.metaeval.fit.results import CriterionFit, Finding
from personajudge.metaeval.fit.shrinkage import Examples, fold_numbers, shrunk_fit
from personajudge.rubrics import Criterion

_CONCLUSIONS = {
    "helped": "Fitting helped: the whole interval is above 0. Grade with --layer.",
    "unclear": "Kappa rose, but by no more than chance allows. Label more before relying on it.",
    "did_not_help": "Fitting did not help. Keep the shipped layer: grade without --layer.",
}


@dataclass(frozen=True)
class _Check:
    """One criterion's check, giving its labels in people's words."""

    models: EmbeddedModels
    criterion: Criterion
    names: Mapping[str, str]

    def rows(self, cases: Sequence[Case], layers: Mapping[str, Layer]) -> list[Label]:
        tasks = [
            Task(case, (self.criterion,))
            for case in cases
            if not why_not_applicable(self.criterion, case)
        ]
        with progress("Grading", len(tasks)) as advance:
            found = run_sync(EmbeddedGrader(self.models, layers).rule(tasks, advance))
        by_id = {
            t.case.item.id: one[self.criterion.id] for t, one in zip(tasks, found, strict=True)
        }
        rulings = [by_id.get(case.item.id, not_applicable("")) for case in cases]
        return [
            Label(
                id=case.item.id,
                label=self.names.get(ruling.label or ""),
                status=ruling.status,
                person=case.item.person,
                tags={"prompt": case.item.prompt, **case.item.tags},
                row=case.item.row,
            )
            for case, ruling in zip(cases, rulings, strict=True)
        ]

    def examples(
        self, cases: Sequence[Case], pairs: Sequence[Pair], clusters: Sequence[Hashable]
    ) -> tuple[Examples, list[int]]:
        """Also the position of each example among the cases."""
        fittable = FITTABLE[self.criterion.check or ""]
        inputs = {at: one for at, one in enumerate(fittable.inputs(self.models, cases)) if one}
        names = sorted(next(iter(inputs.values()), ()))
        examples = Examples(
            names,
            np.array([[one[name] for name in names] for one in inputs.values()], dtype=np.float64),
            np.array([pairs[at].human == self.names[fittable.accepting] for at in inputs], bool),
            [clusters[at] for at in inputs],
        )
        return examples, list(inputs)


def fit_criterion(
    models: EmbeddedModels,
    criterion: Criterion,
    cases: Mapping[str, Case],
    people: Side,
    cluster: str | None,
    items_name: str,
) -> tuple[CriterionFit, SavedLayer]:
    people, names = in_one_vocabulary(people, criterion)
    check, layer = _Check(models, criterion, names), FITTABLE[criterion.check or ""].layer
    before = Side(items_name, check.rows([cases[one] for one in people.by_id if one in cases], {}))
    pairing = pair_items(people, before)
    ids = [pair.id for pair in pairing.pairs]
    if not ids:
        raise InputError(
            f"cannot fit '{criterion.id}': no item has both a human label and a verdict",
            file=people.source,
            fix="label English items that the criterion applies to, under the same ids",
        )
    groups = group_items(people, before, ids, cluster)
    labelled = [cases[one] for one in ids]
    examples, positions = check.examples(labelled, pairing.pairs, groups.of_items)
    require_enough(examples, criterion.id, groups.column, people.source)

    shipped = shipped_layer(layer).weights["yes"]
    folds = fold_numbers(groups.of_items)
    held_out, strengths = [], []
    for fold in sorted(set(folds)):
        weights, strength = shrunk_fit(examples.where(folds[positions] != fold), shipped)
        unseen = [labelled[at] for at in np.flatnonzero(folds == fold)]
        held_out += check.rows(unseen, {layer: as_layer(weights)})
        strengths.append(strength)
    weights, strength = shrunk_fit(examples, shipped)

    sides = {"before": (people, before), "after": (people, replace(before, rows=held_out))}
    ranking, _ = rank_on_criterion(sides, tuple(dict.fromkeys(names.values())), cluster)
    kappas, (pair,) = {one.judge: one for one in ranking.judges}, ranking.pairs
    gain, interval = pair.difference, pair.interval
    if pair.against == "after":
        gain, interval = gain and -gain, interval and (-interval[1], -interval[0])
    finding = _finding(gain, interval) if strength else "did_not_help"
    result = CriterionFit(
        layer=layer,
        n=ranking.n,
        fitted_on=len(positions),
        accepted=int(examples.accepted.sum()),
        cluster=groups.column,
        clusters=ranking.clusters,
        folds=len(strengths),
        kappa_before=kappas["before"].kappa,
        kappa_before_interval=kappas["before"].kappa_interval,
        kappa_after=kappas["after"].kappa,
        kappa_after_interval=kappas["after"].kappa_interval,
        difference=gain,
        interval=interval,
        reason=pair.reason,
        strength=strength,
        fold_strengths=tuple(strengths),
        finding=finding,
        conclusion=_CONCLUSIONS[finding],
        left_out={why: tuple(ids) for why, ids in pairing.left_out.items() if ids},
        notes=(*cautions(examples.accepted.tolist()), *groups.notes),
    )
    saved = SavedLayer(
        labels=len(positions),
        strength=strength,
        shrunk_towards=shipped_layer(layer).hash,
        weights={name: weights.get(name, 0.0) for name in ("bias", *examples.names)},
    )
    return result, saved


def _finding(gain: float | None, interval: Interval | None) -> Finding:
    if interval and interval[0] > 0:
        return "helped"
    return "unclear" if gain and gain > 0 else "did_not_help"
