"""`fit`: the embedded engine's layers, refitted to a user's labels and cross-validated."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from personajudge.core import outputs as output_kinds
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels, Layer, shipped_layer
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.outputs import output_file
from personajudge.core.progress import progress
from personajudge.core.readers import (
    HistorySource,
    LabelSource,
)
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION, Label
from personajudge.core.results import Result, Table
from personajudge.core.running import run_sync
from personajudge.core.stats.agreement import kappa_estimate
from personajudge.core.stats.intervals import Figures, Interval
from personajudge.core.stats.paired import kappa_difference
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import Case, why_not_applicable
from personajudge.judge.embedded.fitted import FITTABLE, LayerFile, SavedLayer, as_layer
from personajudge.judge.embedded.judge import EmbeddedJudge
from personajudge.judge.protocol import Task, counting_done, not_applicable
from personajudge.judge.replies import ReplySource, read_replies
from personajudge.judge.validation import check_items, placing_errors_in
from personajudge.metaeval.grouping import find_clusters, sampling_weights, weights_of
from personajudge.metaeval.labels import LabelSet, declared_labels, read_label_set, rename_labels
from personajudge.metaeval.logistic import Examples, fold_numbers, shrunk_fit
from personajudge.metaeval.pairing import Pair, pair_items
from personajudge.metaeval.scales import AS_YES_NO
from personajudge.rubrics import Criterion, Rubric, RubricSource, load_rubric

Finding = Literal["helped", "unclear", "did_not_help"]

_LAYER_FILE = output_kinds.saved(LayerFile, "a file of weights")
_FEWEST_LABELS = 20
_FEWEST_OF_A_KIND = 5
_FEWEST_CLUSTERS = 3
_ENOUGH_LABELS = 100
_ENOUGH_OF_A_KIND = 20
_CONCLUSIONS = {
    "helped": "Fitting helped: the whole interval is above 0. Grade with --layer.",
    "unclear": "Kappa rose, but by no more than chance allows. Label more before relying on it.",
    "did_not_help": "Fitting did not help. Keep the shipped layer: grade without --layer.",
}


class CriterionFit(Figures):
    """Kappa with people on `n` items. `kappa_after` judges each by a layer that never saw it.

    The layer decides `fitted_on` of them, of which people `accepted` some; rules decide the rest.
    `strength` is how far the saved layer may leave the shipped one, and 0 if it is that one.
    """

    layer: str
    n: int
    fitted_on: int
    accepted: int
    cluster: str
    clusters: int
    folds: int
    kappa_before: float | None
    kappa_before_interval: Interval | None
    kappa_after: float | None
    kappa_after_interval: Interval | None
    difference: float | None
    interval: Interval | None
    reason: str | None
    strength: float
    fold_strengths: tuple[float, ...]
    finding: Finding
    conclusion: str
    left_out: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


class FitResult(Result):
    """`layer` maps each layer to the hash by which a signature names it."""

    kind: Literal["fit"] = "fit"
    format_version: int = FORMAT_VERSION
    criteria: dict[str, CriterionFit]
    layer: dict[str, str]
    notes: tuple[str, ...] = ()

    _HEADLINES = {
        "criteria": "criterion n kappa_before kappa_after difference interval_low interval_high "
        "finding"
    }

    def _tables(self) -> dict[str, Table]:
        return {"criteria": Table(CriterionFit, self.criteria.items(), ("criterion",))}


def fit(
    items: ReplySource,
    rubric: RubricSource,
    human: LabelSource,
    *,
    out: PathArg | None = None,
    history: HistorySource | None = None,
    criterion: str | None = None,
    cluster: str | None = None,
    label_map: Mapping[str, str] | None = None,
    cache_dir: PathArg | None = None,
    model_dir: PathArg | None = None,
    force: bool = False,
) -> FitResult:
    """Refit the embedded engine to people's labels, and measure by cross-validation if that helps.

    Args:
        items: The replies, as for `grade`. Those without a label are not used.
        rubric: As for `grade`. Its labelled criteria that rest on a layer are fitted.
        human: People's labels: the criterion's own, or yes and no. The majority decides.
        out: A JSON file for the weights, to give to `grade` as `layer`.
        history: The chats that evidence is cited from, or found in.
        criterion: Fit only this one. Labels that name no criterion are taken to be for it.
        cluster: The tag whose clusters stay whole in folds and intervals. By default `person`.
        label_map: New names for people's labels.
        cache_dir: Where the models' results are kept.
        model_dir: Local copies of the embedded models.
        force: Replace a file that is no earlier output of this kind.

    Raises:
        InputError: A source cannot be read, or the labels are too few or too one-sided.
    """
    settings = engine_settings(cache_dir=cache_dir, model_dir=model_dir)
    rules = load_rubric(rubric)
    names, scales = [one.id for one in rules.criteria], declared_labels((), label_map, rules)
    people = read_label_set(human, "human", criteria=names, scales=scales)
    people, _, renamed = rename_labels(people, LabelSet("", []), label_map)
    criteria, unused = _labelled_criteria(rules, people, criterion)
    replies = read_replies(items, history, rules)
    found = [item for item in replies.items if item.id in people.by_id]
    file = file_of(items)
    output = output_file(out, _LAYER_FILE, items, rubric, human, history, force=force)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        # The whole rubric decides what is retrieved, so the layer sees what it will in `grade`.
        builder = CaseBuilder(rules, replies.history, None, models)
        fitted = rules.model_copy(update={"criteria": tuple(one for one, _ in criteria)})
        with placing_errors_in(file):
            warnings = check_items(found, fitted, builder)
        cases = {item.id: builder.case(item) for item in found}
        fits = {
            one.id: _fit_criterion(models, one, cases, labels, cluster, file or "the items")
            for one, labels in criteria
        }
        saved = LayerFile(
            models=models.describe(), layers={one.layer: layer for one, layer in fits.values()}
        )
    output.write_json(saved)
    return FitResult(
        criteria={name: one for name, (one, _) in fits.items()},
        layer={name: layer.hash for name, layer in saved.as_layers().items()},
        notes=(*renamed, *unused, *warnings),
    )


def _labelled_criteria(
    rubric: Rubric, people: LabelSet, asked: str | None
) -> tuple[list[tuple[Criterion, LabelSet]], list[str]]:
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
    labelled = people.by_criterion(offered[0].id if len(offered) == 1 else "")
    found = [(one, labelled[one.id]) for one in offered if one.id in labelled]
    names = listed([one.id for one in offered])
    if not found:
        fix = "name it in a 'criterion' column, or with --criterion"
        raise InputError(f"no label is for {names}", file=people.source, fix=fix)
    if len({FITTABLE[one.check or ""].layer for one, _ in found}) < len(found):
        raise InputError(f"two of {names} share a layer", fix="choose one with --criterion")
    unused = people.criteria - {one.id for one, _ in found}
    return found, [f"Not fitted: {listed(sorted(unused))}."] if unused else []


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
        with progress("Grading", len(tasks)) as advance, counting_done(advance):
            found = run_sync(EmbeddedJudge(self.models, layers).grade(tasks))
        by_id = {
            t.case.item.id: one[self.criterion.id] for t, one in zip(tasks, found, strict=True)
        }
        judgments = [by_id.get(case.item.id, not_applicable("")) for case in cases]
        return [
            Label(
                id=case.item.id,
                label=self.names.get(judgment.label or ""),
                status=judgment.status,
                person=case.item.person,
                tags={"prompt": case.item.prompt, **case.item.tags},
                row=case.item.row,
            )
            for case, judgment in zip(cases, judgments, strict=True)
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


def _fit_criterion(
    models: EmbeddedModels,
    criterion: Criterion,
    cases: Mapping[str, Case],
    people: LabelSet,
    cluster: str | None,
    items_name: str,
) -> tuple[CriterionFit, SavedLayer]:
    """The layer is measured through the whole check, on clusters that it has not seen."""
    people, names = _in_one_vocabulary(people, criterion)
    check, layer = _Check(models, criterion, names), FITTABLE[criterion.check or ""].layer
    before = LabelSet(
        items_name, check.rows([cases[one] for one in people.by_id if one in cases], {})
    )
    scale = tuple(dict.fromkeys(names.values()))
    pairing = pair_items(people, before, scale)
    ids = [*pairing.pairs]
    if not ids:
        raise InputError(
            f"cannot fit '{criterion.id}': no item has both a human label and a verdict",
            file=people.source,
            fix="label English items that the criterion applies to, under the same ids",
        )
    clusters = find_clusters(people, before, ids, cluster, split_one_person=True)
    labelled = [cases[one] for one in ids]
    examples, positions = check.examples(labelled, [*pairing.pairs.values()], clusters.of_items)
    cautions = _check_enough(examples, criterion.id, clusters.column, people.source)
    stated = sampling_weights(people, [item for item in people.by_id if people.votes(item)])

    shipped = shipped_layer(layer).weights["yes"]
    folds = fold_numbers(clusters.of_items)
    held_out, strengths = [], []
    for fold in sorted(set(folds)):
        weights, strength = shrunk_fit(examples.where(folds[positions] != fold), shipped)
        unseen = [labelled[at] for at in np.flatnonzero(folds == fold)]
        held_out += check.rows(unseen, {layer: as_layer(weights)})
        strengths.append(strength)
    weights, strength = shrunk_fit(examples, shipped)

    old = pairing.rated(ids)
    new = pair_items(people, replace(before, rows=held_out), scale).rated(ids)
    counts_as = weights_of(ids, stated)
    kappa_before, kappa_after = (
        kappa_estimate(*one, clusters=clusters.of_items, weights=counts_as) for one in (old, new)
    )
    gain = kappa_difference(old, new, clusters.of_items, weights=counts_as)
    finding = "did_not_help"
    if strength and gain.value and gain.value > 0:
        finding = "helped" if gain.interval and gain.interval[0] > 0 else "unclear"
    result = CriterionFit.of(
        layer=layer,
        n=len(ids),
        fitted_on=len(positions),
        accepted=int(examples.accepted.sum()),
        cluster=clusters.column,
        clusters=clusters.distinct,
        folds=len(strengths),
        kappa_before=kappa_before,
        kappa_after=kappa_after,
        difference=gain.value,
        interval=gain.interval,
        reason=gain.note,
        strength=strength,
        fold_strengths=tuple(strengths),
        finding=finding,
        conclusion=_CONCLUSIONS[finding],
        left_out=pairing.left_out,
        notes=(*cautions, *clusters.notes),
    )
    saved = SavedLayer(
        labels=len(positions),
        strength=strength,
        shrunk_towards=shipped_layer(layer).hash,
        weights={name: weights.get(name, 0.0) for name in ("bias", *examples.names)},
    )
    return result, saved


def _in_one_vocabulary(people: LabelSet, criterion: Criterion) -> tuple[LabelSet, dict[str, str]]:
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


def _check_enough(examples: Examples, criterion: str, column: str, file: str) -> list[str]:
    """Raises InputError if the labels are too few or too one-sided. Cautions, if nearly so."""
    count, accepted = len(examples.clusters), int(examples.accepted.sum())
    rarer = min(accepted, count - accepted)
    if count < _FEWEST_LABELS:
        problem = f"too few labels: the layer decides {count} of them, and needs {_FEWEST_LABELS}"
        fix = f"label {_ENOUGH_LABELS} or more; items that a rule decides do not count"
    elif rarer < _FEWEST_OF_A_KIND:
        problem = f"the labels are one-sided: people accepted {accepted} of {count}"
        fix = f"label at least {_FEWEST_OF_A_KIND} good replies and {_FEWEST_OF_A_KIND} bad ones"
    elif len(set(examples.clusters)) < _FEWEST_CLUSTERS:
        problem = f"cross-validation needs {_FEWEST_CLUSTERS} or more clusters by {column}"
        fix = "label more people's items, or use --cluster id for a layer that suits only these"
    elif count < _ENOUGH_LABELS:
        return [f"{count} labels are few: only a large gain can show. Aim for {_ENOUGH_LABELS}+."]
    elif rarer < _ENOUGH_OF_A_KIND:
        return [f"The labels are one-sided: only {rarer} of {count} are of the rarer kind."]
    else:
        return []
    raise InputError(f"cannot fit '{criterion}': {problem}", file=file, fix=fix)
