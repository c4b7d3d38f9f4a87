"""litellm and instructor, loaded offline and silent. This takes seconds: import it late."""

import asyncio
import logging
import os
import threading
from collections import Counter
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl
from weakref import WeakKeyDictionary

from personajudge.core.models.llm.collector import collector_paused

# Otherwise litellm swaps in a downloaded price list mid-run, and loads any .env file it finds.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

with collector_paused():
    import instructor
    import litellm
    import openai
    from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

__all__ = [
    "client_keeping_query",
    "complete",
    "hold_connections",
    "instructor",
    "litellm",
    "release_connections",
]

litellm.suppress_debug_info = True
# They log faults that we report ourselves, and at debug level whole requests.
for _name in ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router", "instructor"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)

_SECONDS_FOR_CALLBACKS = 2

_holders: Counter[asyncio.AbstractEventLoop] = Counter()
_callbacks: WeakKeyDictionary[asyncio.AbstractEventLoop, set[asyncio.Task[object]]]
_callbacks = WeakKeyDictionary()
_in_our_call = ContextVar("in_our_call", default=False)


async def complete(**request: Any) -> Any:
    token = _in_our_call.set(True)
    try:
        return await litellm.acompletion(**request)
    finally:
        _in_our_call.reset(token)


def _anyone_listens() -> bool:
    """Whether the program that uses us has told litellm to log calls, or to add up their cost."""
    callbacks = litellm.callbacks or litellm.success_callback or litellm._async_success_callback
    return bool(callbacks or litellm.max_budget)


def _let_loops_run_side_by_side() -> None:
    """litellm expects one event loop at a time, and calls that run at once have one each."""
    worker: Any = GLOBAL_LOGGING_WORKER
    clients: Any = litellm.in_memory_llm_clients_cache
    enqueue, evict = worker.ensure_initialized_and_enqueue, clients.evict_cache
    evicting = threading.Lock()

    def call_back(async_coroutine: Coroutine[Any, Any, object]) -> None:
        if _in_our_call.get() and not _anyone_listens():
            # It would write a long record of the call, for nobody.
            async_coroutine.close()
            return
        # Its one queue of callbacks breaks when loops take turns at it, so ours stay out.
        try:
            tasks = _callbacks.get(asyncio.get_running_loop())
        except RuntimeError:
            tasks = None
        if tasks is None:
            enqueue(async_coroutine)
        else:
            tasks.add(task := asyncio.create_task(async_coroutine))
            task.add_done_callback(tasks.discard)

    def evict_alone() -> None:
        with evicting:
            evict()

    worker.ensure_initialized_and_enqueue, clients.evict_cache = call_back, evict_alone


_let_loops_run_side_by_side()


def client_keeping_query(url: str, api_key: str | None) -> openai.AsyncOpenAI:
    """The OpenAI client that litellm makes would add its path after a base URL's query."""
    # This client logs each URL in full, and a query can hold a token.
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    base, _, query = url.partition("?")
    return openai.AsyncOpenAI(
        base_url=base, default_query=dict(parse_qsl(query)), api_key=api_key, max_retries=0
    )


def hold_connections() -> None:
    """litellm shares its HTTP clients across an event loop, so only the last holder closes them."""
    loop = asyncio.get_running_loop()
    _holders[loop] += 1
    _callbacks.setdefault(loop, set())


async def release_connections() -> None:
    loop = asyncio.get_running_loop()
    _holders[loop] -= 1
    if _holders[loop] > 0:
        return
    del _holders[loop]
    # litellm's own clean-up skips the event loop check, and leaves closed clients in its cache.
    cache = litellm.in_memory_llm_clients_cache
    this_loop = cache.update_cache_key_with_event_loop("")
    keys = [key for key in list(cache.cache_dict) if str(key).endswith(this_loop)]
    for client in [cache.cache_dict.pop(key, None) for key in keys]:
        close = getattr(client, "close", None)
        if close is not None and asyncio.iscoroutine(closing := close()):
            await closing
    if _callbacks[loop]:
        await asyncio.wait(_callbacks[loop], timeout=_SECONDS_FOR_CALLBACKS)
