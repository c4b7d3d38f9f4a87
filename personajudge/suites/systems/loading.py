"""From a name on the command line to a system."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path

from personajudge.core.errors import InputError, PersonaJudgeError, SetupError
from personajudge.core.files import PathArg
from personajudge.core.masking import masked, secrets_in
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.readers.documents import load_document
from personajudge.core.readers.notices import shown
from personajudge.core.running import prints_to_stderr
from personajudge.suites.systems import baselines, oracles
from personajudge.suites.systems.driver import Driver

# A baseline's name, `module:object`, or the object itself.
SystemSource = str | object

_MAKERS: dict[str, Callable[[EmbeddedModels], baselines.Baseline]] = {
    "no-memory": lambda _: baselines.NoMemory(),
    "recency": lambda _: baselines.Recency(),
    "bm25": lambda _: baselines.Keywords(),
    "dense": baselines.Dense,
    "hybrid": baselines.TimeWeightedHybrid,
    "full-history": lambda _: baselines.FullHistory(),
    "oracle-evidence": lambda _: oracles.OracleEvidence(),
    "oracle-state": lambda _: oracles.OracleState(),
}
BASELINES = tuple(_MAKERS)
_ADAPTERS = {"mem0": "personajudge.suites.systems.mem0_adapter:Mem0"}
_RECENCY = re.compile(r"recency-([1-9][0-9]{0,8})")


def load_system(
    source: SystemSource,
    models: EmbeddedModels,
    config: PathArg | Mapping[str, object] | None = None,
) -> Driver:
    """A class or function is called, with `config` as its keywords."""
    if not isinstance(source, str):
        named = source if hasattr(source, "__qualname__") else type(source)
        name = f"{named.__module__}:{getattr(named, '__qualname__', '')}"
        return _built(name, source, config)
    if ":" in source or source in _ADAPTERS:
        return _built(source, _imported(_ADAPTERS.get(source, source)), config)
    name = source.lower().replace("_", "-")
    recency = _RECENCY.fullmatch(name)
    if name not in _MAKERS and not recency:
        raise InputError(
            f"{shown(source)} is not a system",
            fix=f"write module:object, mem0, recency-N, or one of {', '.join(BASELINES)}",
        )
    if config is not None:
        raise InputError(f"{name} takes no configuration", fix="leave out --system-config")
    return Driver(name, baselines.Recency(int(recency[1])) if recency else _MAKERS[name](models))


def _imported(source: str) -> object:
    module_name, _, path = source.rpartition(":")
    # A console script, unlike `python -m`, does not search the current folder.
    folder = Path.cwd()
    if module_name.endswith(".py"):
        folder, module_name = Path(module_name).resolve().parent, Path(module_name).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        with prints_to_stderr():
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise SetupError(
            masked(f"cannot import {shown(module_name)} ({type(error).__name__}: {error})"),
            fix="run from the folder that holds the module, and check that Python can import it",
        ) from None
    try:
        return reduce(getattr, path.split("."), module)
    except AttributeError:
        raise InputError(
            f"the module {module_name} has no {shown(path)}",
            fix="write module:object, where the object is a class, a function or an instance",
        ) from None


def _built(name: str, found: object, config: PathArg | Mapping[str, object] | None) -> Driver:
    is_factory = inspect.isclass(found) or not hasattr(found, "ingest")
    if not (is_factory and callable(found)):
        if config is not None:
            raise InputError(
                f"{name} is built already, so it takes no configuration",
                fix="name a class or a function",
            )
        return Driver(name, found)
    keywords = _keywords(config)
    variables = re.findall(r"'api_key_env': '(\w+)'", repr(keywords))
    secrets = secrets_in(repr(keywords)) | {os.environ.get(name, "") for name in variables}
    try:
        with prints_to_stderr():
            return Driver(name, found(**keywords), secrets)
    except PersonaJudgeError:
        raise
    except (Exception, SystemExit) as error:
        raise SetupError(
            masked(f"{name} did not start ({type(error).__name__}: {error})", secrets),
            fix="it is called with the keys of --system-config as keywords, or with none",
        ) from None


def _keywords(config: PathArg | Mapping[str, object] | None) -> Mapping[str, object]:
    if config is None or isinstance(config, Mapping):
        return config or {}
    document = load_document(config)
    if not isinstance(document, dict):
        raise InputError("expected an object", file=config, fix="write a key for each setting")
    return document
