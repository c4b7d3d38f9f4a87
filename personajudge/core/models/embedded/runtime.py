"""Running the networks on onnxruntime. Imported only when a result is not in the cache."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load
from tokenizers import Encoding, Tokenizer

from personajudge.core.models.embedded.weights import (
    EMBEDDING,
    MULTILINGUAL_EMBEDDING,
    PinnedModel,
    adapter_of,
    loading,
)
from personajudge.core.models.host import environment_defaults, one_blas_thread

# Otherwise its import stores an id for this machine, and begins to send Microsoft events.
with environment_defaults(ORT_DISABLE_TELEMETRY="1"):
    import onnxruntime

T = TypeVar("T")
R = TypeVar("R")
Floats = NDArray[np.float32]

_ATTENTION_HEADS = 12
_MOST_TOKENS = 512
_BATCH_TOKENS = 256
_MOST_THREADS = 16
_TEXTS_A_TASK = 16
_HEAD_START = 0.05
_GPU_BATCH_TOKENS = 8192
_GPU_THREADS = 2
_CPU = "CPUExecutionProvider"
# Only those that keep full precision, so that verdicts do not depend on the machine.
_GPUS = {"CUDAExecutionProvider": {"use_tf32": "0"}, "ROCMExecutionProvider": {}}

log = logging.getLogger("personajudge")

# The command asks this for its whole process, and some Windows builds do not read the variable.
if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
    onnxruntime.disable_telemetry_events()


def _session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Whole batches run side by side, which scales better than splitting one batch over cores.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return options


def _providers() -> list[tuple[str, dict[str, str]]]:
    """onnxruntime goes on to the CPU if a GPU that it was built for cannot be started."""
    available = onnxruntime.get_available_providers()
    return [*(gpu for gpu in _GPUS.items() if gpu[0] in available), (_CPU, {})]


def _map_in_threads(
    function: Callable[[T], R], inputs: Sequence[T], most_threads: int
) -> Iterator[R]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(min(cores or 1, most_threads))
    try:
        yield from pool.map(function, inputs)
    finally:
        pool.shutdown(cancel_futures=True)


def _tokenizer(path: Path, most_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    return tokenizer


def _mean_pooled(token_vectors: Floats) -> Floats:
    mean: Floats = token_vectors.mean(axis=0)
    return mean / np.linalg.norm(mean)


class Embedder:
    """The English search model, which is published as a whole ONNX file."""

    def __init__(self, directory: Path | None) -> None:
        with loading(EMBEDDING, directory) as paths:
            self._tokenizer = _tokenizer(paths["tokenizer.json"], _MOST_TOKENS // 2)
            self._session = onnxruntime.InferenceSession(
                paths["onnx/model_quantized.onnx"], _session_options(), [_CPU]
            )

    def outputs(self, texts: Sequence[str]) -> Iterator[dict[int, Floats]]:
        """A vector for each text, by position and a few at a time."""

        def embed(some: range) -> dict[int, Floats]:
            # One text a call: the model scales by batch, so neighbours would move a vector.
            return {at: self._embed_one(texts[at]) for at in some}

        every, size = range(len(texts)), min(_TEXTS_A_TASK, 1 + len(texts) // _MOST_THREADS)
        return _map_in_threads(
            embed, [every[at : at + size] for at in every[::size]], _MOST_THREADS
        )

    def _embed_one(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return _mean_pooled(self._session.run(None, feed)[0][0])


class Transformer:
    """A shipped graph with a published model's weights, and with our adapter if it has one."""

    _file: Any  # The methods of safe_open have no types.

    def __init__(self, directory: Path | None, model: PinnedModel) -> None:
        self._embeds = model is MULTILINGUAL_EMBEDDING
        with loading(model, directory) as paths, ThreadPoolExecutor(1) as aside:
            self._file = safe_open(paths["model.safetensors"], "numpy")
            starting = aside.submit(_start_session, model, self._weights(model))
            # Reading a tokenizer holds the GIL, which the session needs for a moment only.
            wait([starting], _HEAD_START)
            most_tokens = _MOST_TOKENS // 2 if self._embeds else _MOST_TOKENS
            self._tokenizer = _tokenizer(paths["tokenizer.json"], most_tokens)
            self._session = starting.result()
        on_gpu = self._session.get_providers()[0] != _CPU
        self._is_quantised = model.is_quantised
        self._batch_tokens = _GPU_BATCH_TOKENS if on_gpu else _BATCH_TOKENS
        self._most_threads = _GPU_THREADS if on_gpu else _MOST_THREADS

    def _weights(self, model: PinnedModel) -> dict[str, onnxruntime.OrtValue]:
        """The graph's initialisers. The word vectors and the classifier stay outside it."""
        adapter = load(adapter_of(model)) if model.adapter else {}

        def weight(name: str) -> Floats:
            found = adapter[name] if name in adapter else self._file.get_tensor(name)
            found = found.astype(np.float32, copy=False)
            if f"{name}.up" in adapter:
                found += weight(f"{name}.up") @ weight(f"{name}.down")
            return np.asarray(found)

        def initialisers(name: str) -> dict[str, NDArray[Any]]:
            found = weight(name)
            if not (model.is_quantised and ".layer." in name and found.ndim == 2):
                return {name: found}
            # With all 8 bits, sums would overflow on processors that lack VNNI.
            scales = np.maximum(found.max(axis=1), -found.min(axis=1)) / 63
            found /= scales[:, None]
            whole = np.rint(found, out=found).astype(np.int8).T.copy()
            return {name: whole, name.replace(".weight", ".scales"): scales}

        names = [name for name in self._file.keys() if name.endswith((".weight", ".bias"))]  # noqa: SIM118
        (table,) = (name for name in names if "word_embeddings" in name)
        self._words = self._file.get_slice(table)
        self._classifier = [weight(name) for name in sorted(names) if name.startswith("classifier")]
        unused = (table, "classifier", *(["pooler"] if self._embeds else []))
        used = [name for name in names if not name.startswith(unused)]
        # The cores are taken, and numpy's own threads would only spin.
        with one_blas_thread():
            return {
                name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
                for some in _map_in_threads(initialisers, used, _MOST_THREADS)
                for name, array in some.items()
            }

    def outputs(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[dict[int, Floats]]:
        """A vector for each text, or logits for each pair, by position and batch by batch."""
        truncate = cache(self._truncate)
        encodings = self._tokenizer.encode_batch(
            [one if isinstance(one, str) else tuple(map(truncate, one)) for one in inputs]
        )
        if cut := sum(len(encoding.ids) == _MOST_TOKENS for encoding in encodings):
            log.warning("%d text pair(s) were cut to the model's %d tokens.", cut, _MOST_TOKENS)
        lengths = [len(one.ids) for one in encodings]
        if self._is_quantised:
            # Rounding would magnify the noise of padding, so a pair is always padded alike.
            lengths = [-(-length // 8) * 8 for length in lengths]

        def run(batch: list[int]) -> dict[int, Floats]:
            found = self._run([encodings[at] for at in batch], lengths[batch[-1]])
            return dict(zip(batch, found, strict=True))

        return _map_in_threads(run, self._batches(lengths), self._most_threads)

    def _batches(self, lengths: Sequence[int]) -> list[list[int]]:
        """The inputs' positions, grouped by length. The last of a batch is its longest."""
        batches: list[list[int]] = []
        for position in sorted(range(len(lengths)), key=lengths.__getitem__):
            last, length = batches[-1] if batches else [], lengths[position]
            is_full = length * (len(last) + 1) > self._batch_tokens
            if not last or is_full or (self._is_quantised and lengths[last[0]] != length):
                batches.append([])
            batches[-1].append(position)
        # The largest first, so that no core is left with one at the end.
        return sorted(batches, key=lambda batch: -len(batch) * lengths[batch[-1]])

    def _truncate(self, text: str) -> str:
        """Of two long texts, the tokenizer would keep every piece of one with each of the other."""
        if len(text) <= _MOST_TOKENS:
            return text
        offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets
        return text[: offsets[-1][1]] if len(offsets) == _MOST_TOKENS else text

    def _run(self, batch: list[Encoding], length: int) -> list[Floats]:
        counts = np.array([len(one) for one in batch])
        is_token = np.arange(length) < counts[:, None]
        texts, positions = is_token.nonzero()
        distinct, places = np.unique([at for one in batch for at in one.ids], return_inverse=True)
        rows = [self._words[one : one + 1] for one in distinct.tolist()]
        feed = {
            "words": np.concatenate(rows, dtype=np.float32),
            "places": places,
            "padding": np.where(is_token, 0, -1e9).astype(np.float32)[:, None, None],
            "padded": is_token.cumsum().reshape(is_token.shape) - 1,
            "unpadded": (texts[:, None] * _ATTENTION_HEADS + np.arange(_ATTENTION_HEADS)) * length
            + positions[:, None],
        }
        if self._embeds:
            found = self._session.run(None, feed | {"positions": positions})[0]
            return [_mean_pooled(own) for own in np.split(found, counts.cumsum()[:-1])]
        bias, weight = self._classifier
        return list(self._session.run(None, feed | _position_inputs(length))[0] @ weight.T + bias)


Network = Embedder | Transformer


def _start_session(
    model: PinnedModel, weights: dict[str, onnxruntime.OrtValue]
) -> onnxruntime.InferenceSession:
    options = _session_options()
    options.add_external_initializers(list(weights), list(weights.values()))
    graph = (files(__package__) / f"graphs/{model.graph}.onnx").read_bytes()
    # A GPU has no kernel for the 8-bit products.
    providers = [_CPU] if model.is_quantised else _providers()
    return onnxruntime.InferenceSession(graph, options, providers)


def _position_inputs(length: int) -> dict[str, NDArray[np.int64]]:
    """DeBERTa's relative positions: exact up to 128 tokens apart, in log buckets beyond."""
    token = np.arange(length, dtype=np.int64)
    distance = token[:, None] - token[None, :]
    far = np.ceil(np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128) * 127) + 128
    bucket = np.where(abs(distance) <= 128, distance, np.sign(distance) * far).astype(np.int64)
    position = np.clip(bucket + 256, 0, 511)
    first, end = position.min(), position.max() + 1
    return {
        "first_position": np.array([first]),
        "end_position": np.array([end]),
        "query_index": token[:, None] * (end - first) + position - first,
        "key_index": token[None, :] * (end - first) + position - first,
    }
