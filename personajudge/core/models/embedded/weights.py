"""Finding the pinned model files: in a named folder, the hub's cache, or the hub."""

import hashlib
import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from personajudge.core.errors import SetupError
from personajudge.core.models.host import overridden

log = logging.getLogger("personajudge")


@dataclass(frozen=True, eq=False)
class PinnedModel:
    """A published model at one revision. `graph` and `adapter` name files that we ship for it."""

    repository: str
    revision: str
    megabytes: int
    checksums: dict[str, str]
    graph: str | None = None
    adapter: str | None = None

    @property
    def name(self) -> str:
        return f"{self.repository}@{self.revision[:12]}"

    @property
    def network(self) -> str:
        """Adapters share the published files, and each makes another network of them."""
        return f"{self.name}+{self.adapter}" if self.adapter else self.name

    @property
    def is_quantised(self) -> bool:
        """The graph of the larger entailment models multiplies in 8 bits."""
        return self.graph == "deberta-12"

    @property
    def folder(self) -> str:
        return self.repository.partition("/")[2]

    def download_command(self, directory: object) -> str:
        target = shlex.quote(f"{directory}/{self.folder}")
        return (
            f"hf download {self.repository} {' '.join(self.checksums)} "
            f"--revision {self.revision} --local-dir {target}"
        )


ENTAILMENT = PinnedModel(
    "cross-encoder/nli-deberta-v3-small",
    "fa2804872c3b4bd748f38c0185cc85775361e735",
    megabytes=576,
    checksums={
        "model.safetensors": "ebc79588dd73ccfb6a3f6078519cfbf512c5305384c5ea1845bc71cd32216e86",
        "tokenizer.json": "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
    },
    graph="deberta-6",
)
EMBEDDING = PinnedModel(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    megabytes=24,
    checksums={
        "onnx/model_quantized.onnx": (
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
        ),
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
)
CHAT_ENTAILMENT = PinnedModel(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    megabytes=378,
    checksums={
        "model.safetensors": "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        "tokenizer.json": "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
    },
    graph="deberta-12",
    adapter="english",
)
BASE_ENTAILMENT = replace(CHAT_ENTAILMENT, adapter=None)
COMPANION = replace(CHAT_ENTAILMENT, adapter="companion")
CHARACTER = replace(CHAT_ENTAILMENT, adapter="character")
MULTILINGUAL_ENTAILMENT = PinnedModel(
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    megabytes=574,
    checksums={
        "model.safetensors": "65af59b1ff4450b09ecbf13ca35c840dbf038b26ff8e10e5ea89ca724828ed1e",
        "tokenizer.json": "3aca3ce69a0a35aeb144a52c4f1d41c4246b8785f8f398315cc8fb6b24057810",
    },
    graph="deberta-12",
    adapter="multilingual",
)
MULTILINGUAL_EMBEDDING = PinnedModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=480,
    checksums={
        "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    graph="minilm-12",
)


def adapter_of(model: PinnedModel) -> bytes:
    """The low-rank update that fits an entailment model to chat, as safetensors."""
    return (files(__package__) / f"adapters/{model.adapter}.safetensors").read_bytes()


def locate(model: PinnedModel, directory: Path | None) -> dict[str, Path]:
    """The path of each of the model's files."""
    if directory is None:
        return _from_hub(model)
    paths = {name: directory / model.folder / name for name in model.checksums}
    _check(model, paths, f"fetch it with\n  {model.download_command(directory)}")
    return paths


@contextmanager
def loading(model: PinnedModel, directory: Path | None) -> Iterator[dict[str, Path]]:
    """`locate`, for a block that loads the files. If it fails, a damaged file is named."""
    paths = locate(model, directory)
    try:
        yield paths
    except Exception:
        _check(model, paths)
        raise


def _check(model: PinnedModel, paths: dict[str, Path], how_to_fetch: str | None = None) -> None:
    """Cached results and fitted coefficients hold for these very weights only."""
    for name, path in paths.items():
        fix = how_to_fetch or f"delete {path.resolve()}, and it will be downloaded again"
        try:
            with path.open("rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise SetupError(f"cannot read {path} ({error.strerror})", fix=fix) from None
        if checksum != model.checksums[name]:
            raise SetupError(f"{path} is not the file of {model.name}", fix=fix)


def _from_hub(model: PinnedModel) -> dict[str, Path]:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    copies = {
        name: try_to_load_from_cache(model.repository, name, revision=model.revision)
        for name in model.checksums
    }
    if all(isinstance(copy, str) for copy in copies.values()):
        return {name: Path(str(copy)) for name, copy in copies.items()}

    if not constants.HF_HUB_OFFLINE:
        log.info("Downloading %s (%d MB). This happens once.", model.repository, model.megabytes)
    try:
        with overridden(constants, "HF_HUB_DISABLE_TELEMETRY", True):
            paths = {
                name: Path(hf_hub_download(model.repository, name, revision=model.revision))
                for name in model.checksums
            }
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        # Not the error's text, which can hold a proxy's login or a signed URL.
        cause = getattr(error, "strerror", None) or type(error).__name__
        if constants.HF_HUB_OFFLINE:
            cause = "offline mode is on"
        english = (CHAT_ENTAILMENT, ENTAILMENT, EMBEDDING)
        is_english = model.name in {one.name for one in english}
        needed = english if is_english else (MULTILINGUAL_ENTAILMENT, MULTILINGUAL_EMBEDDING)
        commands = "".join(f"\n  {one.download_command('DIR')}" for one in needed)
        raise SetupError(
            f"there is no local copy of {model.repository}, and it could not be downloaded "
            f"({cause})",
            fix="run once with access to the Hugging Face Hub; or fetch the models elsewhere, copy "
            f"DIR here and pass --model-dir DIR (or set PERSONAJUDGE_MODEL_DIR):{commands}",
        ) from None
    _check(model, paths)
    return paths
