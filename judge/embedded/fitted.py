"""The file that `fit` writes and `grade --layer` reads: numbers and names of ours, and no text."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer
from personajudge.core.readers import load_document
from personajudge.core.readers.notices import listed
from personajudge.core.readers.validation import validated
from personajudge.core.records import FORMAT_VERSION, Item, Record
from personajudge.core.signature import Signature
from personajudge.judge.cases import Case, as_messages
from personajudge.judge.embedded import answer, companion, grounded
from personajudge.judge.embedded.judge import SHARED_LAYER
from personajudge.rubrics import Rubric


class Fittable(NamedTuple):
    """`accepting` is the label for the layer's yes; `inputs` is None where a rule decides."""

    layer: str
    accepting: str
    inputs: Callable[[EmbeddedModels, Sequence[Case]], list[Features | None]]


FITTABLE = {
    "answer": Fittable("answer", "correct", answer.layer_inputs),
    "content_match": Fittable("answer", "2", answer.layer_inputs),
    "grounded": Fittable("grounded", "yes", grounded.layer_inputs),
    "grounded_about_user": Fittable("grounded_about_user", "yes", companion.layer_inputs),
}


_FIT_AGAIN = "make it again with `personajudge fit`"
_SAMPLE = Case(
    Item(id="sample", reply="You live in Leeds.", reference=("Leeds",)),
    "You live in Leeds.",
    evidence=as_messages("evidence", ["I live in Leeds."]),
)


class SavedLayer(Record):
    """`weights` has the bias and every feature of its day. `shrunk_towards` hashes its start."""

    labels: int
    strength: float
    shrunk_towards: str
    weights: dict[str, Annotated[float, Field(ge=-1e3, le=1e3)]]


class LayerFile(Record):
    format_version: int = FORMAT_VERSION
    models: Signature
    layers: dict[str, SavedLayer] = Field(min_length=1)

    def as_layers(self) -> dict[str, Layer]:
        return {name: as_layer(saved.weights) for name, saved in self.layers.items()}


def as_layer(weights: Mapping[str, float]) -> Layer:
    return Layer(fitted_on="a user's labels", weights={"no": {}, "yes": dict(weights)})


def read_layers(path: PathArg, rubric: Rubric, models: EmbeddedModels) -> dict[str, Layer]:
    """Raises InputError unless the file fits this version, and the rubric uses a layer of it."""
    file = os.fspath(path)
    saved = _parsed(file)
    ours = models.describe()
    if differing := [key for key in ours if saved.models.get(key) != ours[key]]:
        key = differing[0]
        problem = f"it was fitted with {saved.models.get(key)}, and this version uses {ours[key]}"
        raise InputError(problem, file=file, field=f"models.{key}", fix=_FIT_AGAIN)
    for name, layer in saved.layers.items():
        if problem_with_it := _misfit(name, layer, models):
            raise InputError(problem_with_it, file=file, field=f"layers.{name}", fix=_FIT_AGAIN)
    used = {FITTABLE[one.check].layer for one in rubric.criteria if one.check in FITTABLE}
    layers = saved.as_layers()
    # In files of format 1, one layer may stand for both grounded checks.
    if "grounded" in layers.keys() - used and "grounded_about_user" in used - layers.keys():
        layers[SHARED_LAYER] = layers["grounded"]
        used.add(SHARED_LAYER)
    if used.isdisjoint(layers):
        raise InputError(
            f"no criterion of '{rubric.name}' uses the layer {listed(list(saved.layers))}",
            file=file,
            fix="leave out --layer, or use the rubric that it was fitted with",
        )
    return {name: layer for name, layer in layers.items() if name in used}


def _parsed(file: str) -> LayerFile:
    document = load_document(file)
    if not isinstance(document, dict) or document.get("format_version") != FORMAT_VERSION:
        problem = f"this is not a layer file of format {FORMAT_VERSION}"
        raise InputError(problem, file=file, field="format_version", fix=_FIT_AGAIN)
    return validated(LayerFile, document, file, None, _FIT_AGAIN)


def _misfit(name: str, layer: SavedLayer, models: EmbeddedModels) -> str | None:
    if name not in {one.layer for one in FITTABLE.values()}:
        return f"this version has no layer '{name}' to replace"
    # A feature never changes its meaning, so a layer that lacks the newer ones still holds.
    measured = {"bias", *(FITTABLE[name].inputs(models, [_SAMPLE])[0] or ())}
    if strange := sorted(layer.weights.keys() - measured):
        return f"this version does not measure {listed(strange)}"
    return None if "bias" in layer.weights else "it has no 'bias'"
