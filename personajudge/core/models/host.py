"""Keeping the model libraries offline and quiet, without changing the program that hosts us.

litellm, onnxruntime and the hub's client are configured by environment variables and module
globals, which belong to the whole process. So the library changes them only for the length of an
import or a call. The command owns its process, and calls `configure_for_command`.
"""

import logging
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# They log faults that we report ourselves, and at lower levels whole requests and their URLs.
_LITELLM_LOGGERS = ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router")
_LLM_LOGGERS = (
    *_LITELLM_LOGGERS,
    "httpx",
    "httpx2",
    "instructor",
    "instructor.v2",
    "instructor.v2.retry",
)

_in_our_call = ContextVar("in_our_call", default=False)

_limiting_threads = threading.Lock()
_overriding = threading.Lock()
_open_filters: Counter[str] = Counter()
_open_overrides: Counter[tuple[object, str]] = Counter()
_originals: dict[tuple[object, str], object] = {}


def configure_for_command() -> None:
    """Turn off the libraries' logs and telemetry for good, and for any child process."""
    for name in _LLM_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@contextmanager
def environment_defaults(**values: str) -> Iterator[None]:
    """Set those of the variables that are not set, for the import of a library that reads them."""
    missing = {name: value for name, value in values.items() if name not in os.environ}
    os.environ.update(missing)
    try:
        yield
    finally:
        for name in missing:
            os.environ.pop(name, None)


@contextmanager
def overridden(module: object, name: str, value: object) -> Iterator[None]:
    """Set a library's global. Where blocks overlap, the last to end puts the original back."""
    place = (module, name)
    with _overriding:
        _originals.setdefault(place, getattr(module, name))
        _open_overrides[place] += 1
        setattr(module, name, value)
    try:
        yield
    finally:
        with _overriding:
            _open_overrides[place] -= 1
            if not _open_overrides[place]:
                setattr(module, name, _originals.pop(place))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so two blocks at once would restore the wrong one."""
    # threadpoolctl would set this variable for good.
    with _limiting_threads, environment_defaults(KMP_DUPLICATE_LIB_OK="True"):
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, user_api="blas"):
            yield


@contextmanager
def logs_dropped(*loggers: str) -> Iterator[None]:
    """Drop what these loggers, or else the LLM libraries, log in this block and its tasks.

    Every record of the host's own calls gets through. The filter stays on litellm's loggers,
    since it logs about a call after that has returned.
    """
    names = loggers or _LLM_LOGGERS
    with _overriding:
        _open_filters.update(names)
        for name in names:
            logging.getLogger(name).addFilter(_is_the_hosts)
    outer = _in_our_call.set(True)
    try:
        yield
    finally:
        _in_our_call.reset(outer)
        with _overriding:
            _open_filters.subtract(names)
            for name in names:
                if not _open_filters[name] and name not in _LITELLM_LOGGERS:
                    logging.getLogger(name).removeFilter(_is_the_hosts)


def _is_the_hosts(_record: logging.LogRecord) -> bool:
    return not _in_our_call.get()
