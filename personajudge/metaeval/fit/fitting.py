"""`fit`: the embedded engine's layers, refitted to a user's labels."""

from collections.abc import Mapping

from personajudge.core import output_kinds
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.outputs import output_file
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    LabelSource,
    read_history,
    read_items,
)
from personajudge.judge.casework import Casework
from personajudge.judge.embedded.fitted import LayerFile
from personajudge.judge.item_checks import check_items, placing_errors_in
from personajudge.metaeval.audit.renaming import apply_map
from personajudge.metaeval.audit.sides import Side, declared_labels, read_side
from personajudge.metaeval.fit.labels import labelled_criteria
from personajudge.metaeval.fit.results import FitResult
from personajudge.metaeval.fit.validation import fit_criterion
from personajudge.rubrics import RubricSource, load_rubric

_LAYER_FILE = output_kinds.saved(LayerFile, "a file of weights")


def fit(
    items: ItemSource,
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
        cluster: The tag whose groups stay whole in folds and intervals. By default `person`.
        label_map: New names for people's labels.
        cache_dir: Where the models' results are kept.
        model_dir: Local copies of the embedded models.
        force: Replace a file that is no earlier output of this kind.

    Raises:
        InputError: A source cannot be read, or the labels are too few or too one-sided.
    """
    settings = engine_settings(cache_dir=cache_dir, model_dir=model_dir)
    rules = load_rubric(rubric)
    people = read_side(
        human,
        "human",
        criteria=[one.id for one in rules.criteria],
        scales=declared_labels((), label_map, rules),
    )
    people, _, renamed = apply_map(people, Side("", []), label_map or {})
    criteria, unused = labelled_criteria(rules, people, criterion)
    found = [item for item in read_items(items) if item.id in people.by_id]
    messages = None if history is None else read_history(history)
    file = file_of(items)
    output = output_file(out, _LAYER_FILE, items, rubric, human, history, force=force)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        # The whole rubric decides what is retrieved, so the layer sees what it will in `grade`.
        casework = Casework(rules, messages, None, models)
        fitted = rules.model_copy(update={"criteria": tuple(one for one, _ in criteria)})
        with placing_errors_in(file):
            warnings = check_items(found, fitted, casework)
        cases = {item.id: casework.case(item) for item in found}
        fits = {
            one.id: fit_criterion(models, one, cases, labels, cluster, file or "the items")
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
