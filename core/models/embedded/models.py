"""Sentence vectors and entailment, cached text by text and pair by pair."""

import base64
import math
import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from personajudge.cache import Cache, digest
from personajudge.core.models.embedded.weights import EMBEDDING, ENTAILMENT
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EMBEDDED, EngineSettings
from personajudge.core.progress import progress
from personajudge.core.running import is_in_worker, stop_if_cancelled
from personajudge.core.signature import Signature

if TYPE_CHECKING:
    from personajudge.core.models.embedded.runtime import Embedder, EntailmentModel

_VECTOR_WIDTH = 384
_VECTORS_A_WRITE = 256
# The same words and claims are asked for again and again. This many take about 20 MB.
_VECTORS_KEPT = 20_000

_Network = TypeVar("_Network")
_in_use: WeakValueDictionary[object, Any] = WeakValueDictionary()
_loading = threading.Lock()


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
    """A network is loaded only when a result is missing from the cache."""

    def __init__(self, settings: EngineSettings, cache: Cache) -> None:
        named = settings.model_dir or os.environ.get("PERSONAJUDGE_MODEL_DIR")
        self._directory = Path(named).expanduser() if named else None
        self._cache = cache
        self._vectors: dict[str, bytes] = {}

    @property
    def usage(self) -> Usage:
        return Usage()

    def describe(self) -> Signature:
        return {
            "engine": EMBEDDED,
            "model": EMBEDDED,
            "embedding_model": EMBEDDING.name,
            "entailment_model": ENTAILMENT.name,
        }

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector a text, in half precision so that fresh and cached ones are equal."""
        stop_if_cancelled()
        if len(self._vectors) > _VECTORS_KEPT:
            self._vectors = {}
        known = self._vectors
        known.update(self._packed([text for text in dict.fromkeys(texts) if text not in known]))
        packed = b"".join(known[text] for text in texts)
        return np.frombuffer(packed, "<f2").reshape(-1, _VECTOR_WIDTH).astype(np.float32)

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        vectors = self.embed([text for pair in pairs for text in pair])
        return [float(value) for value in (vectors[0::2] * vectors[1::2]).sum(axis=1)]

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Entailment for each (premise, hypothesis)."""
        stop_if_cancelled()
        keys = {pair: f"entailment:{digest([ENTAILMENT.name, *pair])}" for pair in pairs}
        stored = self._cache.get_many(keys.values()) if keys else {}
        if missing := [pair for pair, key in keys.items() if key not in stored]:
            model = self._entailment_model
            with progress("Checking entailment", len(missing)) as advance:
                for batch in model.logits([(_encodable(a), _encodable(b)) for a, b in missing]):
                    # Rounding hides the float noise that padding a batch adds.
                    found = {
                        keys[missing[at]]: [round(float(logit), 3) for logit in logits]
                        for at, logits in batch.items()
                    }
                    self._cache.set_many(found)
                    stored |= found
                    advance(len(batch))
                    stop_if_cancelled()
        return [Inference(*stored[keys[pair]]) for pair in pairs]

    def _packed(self, texts: Sequence[str]) -> dict[str, bytes]:
        keys = {text: f"embedding:{digest([EMBEDDING.name, text])}" for text in texts}
        stored = self._cache.get_many(keys.values()) if keys else {}
        if missing := [text for text, key in keys.items() if key not in stored]:
            vectors = self._embedder.embed([_encodable(text) for text in missing])
            fresh = zip(missing, vectors, strict=True)
            with progress("Embedding", len(missing)) as advance:
                while chunk := list(islice(fresh, _VECTORS_A_WRITE)):
                    found = {
                        keys[text]: base64.b64encode(vector.astype("<f2").tobytes()).decode()
                        for text, vector in chunk
                    }
                    self._cache.set_many(found)
                    stored |= found
                    advance(len(chunk))
                    stop_if_cancelled()
        return {text: base64.b64decode(stored[key]) for text, key in keys.items()}

    @cached_property
    def _embedder(self) -> "Embedder":
        from personajudge.core.models.embedded.runtime import Embedder

        return _shared(Embedder, self._directory)

    @cached_property
    def _entailment_model(self) -> "EntailmentModel":
        from personajudge.core.models.embedded.runtime import EntailmentModel

        return _shared(EntailmentModel, self._directory)


def _shared(load: Callable[[Path | None], _Network], directory: Path | None) -> _Network:
    """Calls that run at once use one copy of a network, and the last to end frees it."""
    if not is_in_worker():
        return load(directory)
    with _loading:
        stop_if_cancelled()
        network: _Network | None = _in_use.get((load, directory))
        if network is None:
            network = _in_use[load, directory] = load(directory)
        return network


def _encodable(text: str) -> str:
    """The tokenizer refuses half of a surrogate pair, which a cut emoji leaves behind."""
    return text.encode(errors="replace").decode()
