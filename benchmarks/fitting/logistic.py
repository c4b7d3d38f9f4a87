"""Fitting a layer, and writing it as the JSON that the package ships."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GroupKFold

from personajudge.cache import Cache
from personajudge.core.models.embedded import EmbeddedModels, Layer
from personajudge.core.models.settings import EngineSettings
from personajudge.metaeval.logistic import fit_signed

HERE = Path(__file__).parent
LAYERS = HERE.parents[1] / "personajudge/core/models/embedded" / "layers"


def embedded_models():
    return EmbeddedModels(EngineSettings(), Cache())


def fit(rows, labels, fitted_on, weights=None, strength=0.3):
    names = sorted(rows[0])
    values = np.array([[row[name] for name in names] for row in rows], dtype=float)
    # The floor keeps a rare flag from being scaled up until it escapes the penalty.
    mean, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 0.15)
    model = LogisticRegression(C=strength, max_iter=5000)
    model.fit((values - mean) / spread, labels, sample_weight=weights)
    slopes = model.coef_ / spread
    biases = model.intercept_ - slopes @ mean
    fitted = [
        {"bias": round(bias, 5), **dict(zip(names, slope.round(5).tolist(), strict=True))}
        for slope, bias in zip(slopes, biases.tolist(), strict=True)
    ]
    by_label = [{}, *fitted] if len(model.classes_) == 2 else fitted
    classes = map(str, model.classes_)
    return Layer(fitted_on=fitted_on, weights=dict(zip(classes, by_label, strict=True)))


def fit_monotone(rows, labels, fitted_on, weights=None, strength=0.3):
    """Two labels, of which the later in the alphabet is the one that backing speaks for."""
    names, classes = sorted(rows[0]), sorted(set(labels))
    values = np.array([[row[name] for name in names] for row in rows], dtype=float)
    is_second = np.array(labels) == classes[1]
    second = fit_signed(names, values, is_second, strength, row_weights=weights or None)
    return Layer(fitted_on=fitted_on, weights={classes[0]: {}, classes[1]: second})


def folds(groups, count=5):
    return GroupKFold(count).split(groups, groups=groups)


def pick(values, positions):
    return [values[at] for at in positions]


def report(chances):
    by_set, by_kind = defaultdict(list), defaultdict(list)
    for row, chance in chances:
        by_set[row["set"]].append((row["accepted"], chance >= 0.5))
        by_kind[row.get("kind")].append(chance >= 0.5)
    kappas = {name: cohen_kappa_score(*zip(*pairs, strict=True)) for name, pairs in by_set.items()}
    print("kappa:", {name: round(value, 3) for name, value in kappas.items()})
    print(
        "accepted:",
        {kind: round(float(np.mean(said)), 2) for kind, said in by_kind.items() if kind},
    )


def ship(name, layer):
    LAYERS.mkdir(exist_ok=True)
    (LAYERS / f"{name}.json").write_text(json.dumps(layer.model_dump(), indent=1) + "\n")
