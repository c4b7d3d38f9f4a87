"""Sentence vectors and entailment, cached text by text and pair by pair.

An adapter fits an entailment model to a few questions, each with its own labels. Training and
inference both format their inputs here, and benchmarks/fitting defines the labels.
"""

import base64
import hashlib
import math
import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from personajudge.cache import Cache, digest
from personajudge.core.language import is_plain_english
from personajudge.core.models.embedded.weights import (
    BASE_ENTAILMENT,
    CHARACTER,
    CHAT_ENTAILMENT,
    COMPANION,
    EMBEDDING,
    ENTAILMENT,
    MULTILINGUAL_EMBEDDING,
    MULTILINGUAL_ENTAILMENT,
    PinnedModel,
    adapter_of,
)
from personajudge.core.models.settings import EngineSettings
from personajudge.core.options import EMBEDDED
from personajudge.core.progress import progress
from personajudge.core.running import is_in_worker, stop_if_cancelled
from personajudge.core.signature import Signature
from personajudge.core.text import plain

if TYPE_CHECKING:
    from personajudge.core.models.embedded.runtime import Network

SUPPORT = ("said", "partly", "shown", "ended", "denied", "other", "none")
MATCH = ("same", "main", "partial", "over", "held", "conflict", "unrelated")
# The labels of each adapter's questions, in the order of its logits. One alone is a yes or no.
HEADS: dict[PinnedModel, tuple[tuple[str, ...], ...]] = {
    # A trait is what people show, and seldom state.
    CHAT_ENTAILMENT: (SUPPORT, MATCH, ("trait",)),
    MULTILINGUAL_ENTAILMENT: (SUPPORT, MATCH, ("trait",)),
    COMPANION: (
        ("yes", "generic", "no", "rude"),
        ("plain", "apt", "beside", "forgot"),
        ("said", "partly", "denied", "ended", "other", "fits", "none"),
        ("needed", "unneeded"),
        ("personal", "impersonal"),
        ("against",),
    ),
    CHARACTER: (("consistent", "contradicts"),),
}
VECTOR_WIDTH = 384

Probabilities = dict[str, float]

_WORDS_AN_END, _SHORT_MESSAGE_WORDS, _WORDS_BEFORE = 45, 8, 20
_ROWS_A_WRITE = 256
# The same words and claims are asked for again and again. This many take about 20 MB.
_VECTORS_KEPT = 20_000
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|[_/.]")

_in_use: "WeakValueDictionary[tuple[str, Path | None], Network]" = WeakValueDictionary()
_loading = threading.Lock()


def claim_text(field: str | None, value: str) -> str:
    """A claim as `classify` reads it."""
    path = re.sub(r"^(?:profile|persona)\.", "", field or "")
    name = plain(_BETWEEN_WORDS.sub(" ", path)).lower()
    return f"{name}: {plain(value)}" if name else plain(value)


def excerpt_text(turns: Iterable[tuple[bool, str]]) -> str:
    """An excerpt as `classify` reads it. Each turn is whether the user speaks, and the words."""
    return " ".join(f"{'User' if own else 'Friend'}: {plain(text)}" for own, text in turns)


def tagged_text(kind: Literal["Message", "Reply", "Sentence", "Card"], text: str) -> str:
    """The tags of a pair tell an adapter which question is asked. A long text keeps both ends."""
    words = plain(text).split()
    if len(words) > 2 * _WORDS_AN_END:
        words[_WORDS_AN_END:-_WORDS_AN_END] = ["..."]
    return f"{kind}: {' '.join(words)}"


def message_text(prompt: str, before: str = "") -> str:
    """A short message means little without the end of the turn that it answers."""
    if before and len(prompt.split()) <= _SHORT_MESSAGE_WORDS:
        prompt = f"(after: {' '.join(before.split()[-_WORDS_BEFORE:])}) {prompt}"
    return tagged_text("Message", prompt)


def log_odds(probability: float) -> float:
    """Bounded, since the network is at times surer than it has reason to be."""
    return math.log((probability + 0.003) / (1.003 - probability))


class Inference(NamedTuple):
    """The entailment model's logits for one premise and hypothesis."""

    contradiction: float
    entailment: float
    neutral: float

    @property
    def entails(self) -> float:
        """Log-odds that the premise entails the hypothesis."""
        return self.entailment - math.log(math.exp(self.contradiction) + math.exp(self.neutral))

    @property
    def contradicts(self) -> float:
        return self.contradiction - math.log(math.exp(self.entailment) + math.exp(self.neutral))


class EmbeddedModels:
    """A network is loaded only when a result is missing from the cache.

    `networks` receives those that are loaded. Pass it again to keep them for another cache.
    """

    def __init__(
        self,
        settings: EngineSettings,
        cache: Cache,
        *,
        networks: "dict[str, Network] | None" = None,
    ) -> None:
        named = settings.model_dir or os.environ.get("PERSONAJUDGE_MODEL_DIR")
        self._directory = Path(named).expanduser() if named else None
        self.cache = cache
        self._vectors: dict[bool, dict[str, bytes]] = {False: {}, True: {}}
        self._networks = {} if networks is None else networks

    def describe(self) -> Signature:
        return {
            "engine": EMBEDDED,
            "model": EMBEDDED,
            "embedding_model": EMBEDDING.name,
            "entailment_model": ENTAILMENT.name,
        }

    def describe_for_chat(self, *more: PinnedModel) -> Signature:
        """With all that `classify`, other languages and `more` adapters add."""
        return {
            **self.describe(),
            "chat_model": CHAT_ENTAILMENT.name,
            "multilingual_models": [MULTILINGUAL_EMBEDDING.name, MULTILINGUAL_ENTAILMENT.name],
            "adapters": [*map(_adapter_hash, (CHAT_ENTAILMENT, MULTILINGUAL_ENTAILMENT, *more))],
        }

    def embed(self, texts: Sequence[str], multilingual: bool = False) -> NDArray[np.float32]:
        """A unit vector a text, in half precision so that fresh and cached ones are equal."""
        if len(self._vectors[multilingual]) > _VECTORS_KEPT:
            self._vectors[multilingual] = {}
        known = self._vectors[multilingual]
        model = MULTILINGUAL_EMBEDDING if multilingual else EMBEDDING
        new = [text for text in dict.fromkeys(texts) if text not in known]
        keys = {f"embedding:{digest([model.name, text])}": _encodable(text) for text in new}
        stored = self._outputs(keys, model, _as_base64, _ROWS_A_WRITE)
        known.update(zip(new, (base64.b64decode(stored[key]) for key in keys), strict=True))
        packed = b"".join(known[text] for text in texts)
        return np.frombuffer(packed, "<f2").reshape(-1, VECTOR_WIDTH).astype(np.float32)

    def cosines(self, pairs: Sequence[tuple[str, str]], multilingual: bool = False) -> list[float]:
        vectors = self.embed([text for pair in pairs for text in pair], multilingual)
        return [float(value) for value in (vectors[0::2] * vectors[1::2]).sum(axis=1)]

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Entailment for each (premise, hypothesis), by the English model as published."""
        return [Inference(*one) for one in self._logits(pairs, ENTAILMENT)]

    def infer_closely(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """As `infer`, by the larger model with no adapter. Its labels come in another order."""
        found = self._logits(pairs, BASE_ENTAILMENT)
        return [Inference(against, entails, neutral) for entails, neutral, against in found]

    def classify(self, pairs: Sequence[tuple[str, str]], multilingual: bool) -> list[Probabilities]:
        """Support and match. A pair in plain English needs no other model."""
        foreign = [multilingual and not all(map(is_plain_english, pair)) for pair in pairs]
        found: dict[tuple[str, str], Probabilities] = {}
        for kind in set(foreign):
            own = [pair for pair, one in zip(pairs, foreign, strict=True) if one == kind]
            model = MULTILINGUAL_ENTAILMENT if kind else CHAT_ENTAILMENT
            found |= dict(zip(own, self.read(own, model), strict=True))
        return [found[pair] for pair in pairs]

    def read(self, pairs: Sequence[tuple[str, str]], model: PinnedModel) -> list[Probabilities]:
        """The probability of each label in the model's `HEADS`."""
        return [_probabilities(one, HEADS[model]) for one in self._logits(pairs, model)]

    def _logits(self, pairs: Sequence[tuple[str, str]], model: PinnedModel) -> list[list[float]]:
        adapter = [_adapter_hash(model)] if model.adapter else []
        keys = [f"entailment:{digest([model.name, *adapter, *pair])}" for pair in pairs]
        inputs = {key: tuple(map(_encodable, pair)) for key, pair in zip(keys, pairs, strict=True)}
        stored = self._outputs(inputs, model, _rounded, 1)
        return [stored[key] for key in keys]

    def _outputs(
        self,
        inputs: dict[str, Any],
        model: PinnedModel,
        as_stored: Callable[[NDArray[np.float32]], object],
        rows_a_write: int,
    ) -> dict[str, Any]:
        """The model's output for each input, by its cache key. New ones are stored as they come."""
        stop_if_cancelled()
        stored = self.cache.get_many(inputs)
        if not (missing := [key for key in inputs if key not in stored]):
            return stored
        network = self._network(model)
        found: dict[str, object] = {}
        with progress(f"Running {model.folder}", len(missing)) as advance:
            for batch in network.outputs([inputs[key] for key in missing]):
                found |= {missing[at]: as_stored(output) for at, output in batch.items()}
                if len(found) >= rows_a_write or len(stored) + len(found) == len(inputs):
                    self.cache.set_many(found)
                    advance(len(found))
                    stored |= found
                    found = {}
                    stop_if_cancelled()
        return stored

    def _network(self, model: PinnedModel) -> "Network":
        if model.network not in self._networks:
            load = _load_shared if is_in_worker() else _load
            self._networks[model.network] = load(model, self._directory)
        return self._networks[model.network]


def _load(model: PinnedModel, directory: Path | None) -> "Network":
    from personajudge.core.models.embedded.runtime import Embedder, Transformer

    return Transformer(directory, model) if model.graph else Embedder(directory)


def _load_shared(model: PinnedModel, directory: Path | None) -> "Network":
    """Calls that run at once use one copy of a network, and the last to end frees it."""
    with _loading:
        stop_if_cancelled()
        network = _in_use.get((model.network, directory))
        if network is None:
            network = _in_use[model.network, directory] = _load(model, directory)
        return network


@cache
def _adapter_hash(model: PinnedModel) -> str:
    return hashlib.sha256(adapter_of(model)).hexdigest()[:12]


def _probabilities(logits: list[float], heads: Sequence[Sequence[str]]) -> Probabilities:
    found: Probabilities = {}
    for labels in heads:
        odds = np.exp(logits[len(found) : len(found) + len(labels)])
        shares = odds / (odds.sum() + (len(labels) == 1))
        found |= zip(labels, map(float, shares), strict=True)
    return found


def _as_base64(vector: NDArray[np.float32]) -> str:
    return base64.b64encode(vector.astype("<f2").tobytes()).decode()


def _rounded(logits: NDArray[np.float32]) -> list[float]:
    """Rounding hides the float noise that padding a batch adds."""
    return [round(float(logit), 3) for logit in logits]


def _encodable(text: str) -> str:
    """The tokenizer refuses half of a surrogate pair, which a cut emoji leaves behind."""
    return text.encode(errors="replace").decode()
