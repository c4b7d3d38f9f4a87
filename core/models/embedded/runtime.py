"""Running the two networks on onnxruntime. Imported only when a result is not in the cache."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Encoding, Tokenizer

from personajudge.core.models.embedded.weights import EMBEDDING, ENTAILMENT, loading

T = TypeVar("T")
R = TypeVar("R")
Floats = NDArray[np.float32]

_WORD_TABLE = "deberta.embeddings.word_embeddings.weight"
_MOST_TOKENS = 512
_BATCH_TOKENS = 512
_MOST_THREADS = 16
_GPU_BATCH_TOKENS = 8192
_GPU_THREADS = 2
_CPU = "CPUExecutionProvider"
# Only those that keep full precision, so that verdicts do not depend on the machine.
_GPUS = {"CUDAExecutionProvider": {"use_tf32": "0"}, "ROCMExecutionProvider": {}}

log = logging.getLogger("personajudge")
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


def _side_by_side(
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


class Embedder:
    def __init__(self, directory: Path | None) -> None:
        with loading(EMBEDDING, directory) as paths:
            self._tokenizer = _tokenizer(paths["tokenizer.json"], _MOST_TOKENS // 2)
            self._session = onnxruntime.InferenceSession(
                paths["onnx/model_quantized.onnx"], _session_options(), [_CPU]
            )

    def embed(self, texts: Sequence[str]) -> Iterator[Floats]:
        # One text a call: the quantised model scales by batch, so neighbours would move a vector.
        return _side_by_side(self._embed_one, texts, _MOST_THREADS)

    def _embed_one(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean: Floats = self._session.run(None, feed)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


class EntailmentModel:
    _file: Any  # The methods of safe_open have no types.

    def __init__(self, directory: Path | None) -> None:
        with loading(ENTAILMENT, directory) as paths:
            self._tokenizer = _tokenizer(paths["tokenizer.json"], _MOST_TOKENS)
            self._file = safe_open(paths["model.safetensors"], "numpy")
        self._words = self._file.get_slice(_WORD_TABLE)
        names = self._file.keys()
        weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(self._file.get_tensor(name))
            for name in names
            if name.endswith((".weight", ".bias")) and name != _WORD_TABLE
        }
        options = _session_options()
        options.add_external_initializers(list(weights), list(weights.values()))
        graph = (files(__package__) / "entailment.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, _providers())
        on_gpu = self._session.get_providers()[0] != _CPU
        self._batch_tokens = _GPU_BATCH_TOKENS if on_gpu else _BATCH_TOKENS
        self._most_threads = _GPU_THREADS if on_gpu else _MOST_THREADS

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Iterator[dict[int, Floats]]:
        """Contradiction, entailment and neutral logits by position in `pairs`, batch by batch."""
        encodings = self._tokenizer.encode_batch(list(pairs))
        if cut := sum(len(encoding.ids) == _MOST_TOKENS for encoding in encodings):
            log.warning("%d text pair(s) were cut to the model's %d tokens.", cut, _MOST_TOKENS)
        batches: list[list[int]] = []
        for position in sorted(range(len(pairs)), key=lambda at: len(encodings[at].ids)):
            length = len(encodings[position].ids)
            if not batches or length * (len(batches[-1]) + 1) > self._batch_tokens:
                batches.append([])
            batches[-1].append(position)

        def run(batch: list[int]) -> dict[int, Floats]:
            return dict(zip(batch, self._run([encodings[at] for at in batch]), strict=True))

        return _side_by_side(run, batches, self._most_threads)

    def _run(self, batch: list[Encoding]) -> Floats:
        length = max(len(encoding.ids) for encoding in batch)
        ids = np.zeros((len(batch), length), dtype=np.int64)
        padding = np.full((len(batch), 1, 1, length), -1e9, dtype=np.float32)
        for row, encoding in enumerate(batch):
            ids[row, : len(encoding.ids)] = encoding.ids
            padding[row, 0, 0, : len(encoding.ids)] = 0
        distinct, places = np.unique(ids, return_inverse=True)
        vectors = np.concatenate([self._words[one : one + 1] for one in distinct.tolist()])
        feed = {"words": vectors, "places": places.reshape(ids.shape), "padding": padding}
        logits: Floats = self._session.run(None, feed | _position_inputs(length))[0]
        return logits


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
