"""litellm and instructor, loaded offline and silent. This takes seconds: import it late."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from personajudge.core.models.llm.collector import collector_paused

# Otherwise litellm swaps in a downloaded price list mid-run, and loads any .env file it finds.
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

with collector_paused():
    import instructor
    import litellm
    import openai
    from litellm.constants import openai_compatible_providers
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

__all__ = [
    "client_guarding_key",
    "client_keeping_query",
    "complete",
    "instructor",
    "litellm",
    "on_shared_loop",
    "openai_compatible_providers",
]

litellm.suppress_debug_info = True
# They log faults that we report ourselves, and at debug level whole requests.
for _name in ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router", "instructor"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)

T = TypeVar("T")

_starting = threading.Lock()


@cache
def _loop_of(_process: int) -> asyncio.AbstractEventLoop:
    """A forked process has no copy of the thread, so it starts its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="llm-requests", daemon=True).start()
    return loop


async def on_shared_loop(work: Coroutine[Any, Any, T]) -> T:
    """litellm keeps its clients and callbacks for one event loop, and each of our calls has one."""
    with _starting:
        loop = _loop_of(os.getpid())
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


async def complete(**request: Any) -> Any:
    return await on_shared_loop(litellm.acompletion(**request))


def client_keeping_query(url: str, api_key: str | None) -> openai.AsyncOpenAI:
    """The OpenAI client that litellm makes would add its path after a base URL's query."""
    # This client logs each URL in full, and a query can hold a token.
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    base, _, query = url.partition("?")
    return openai.AsyncOpenAI(
        base_url=base, default_query=dict(parse_qsl(query)), api_key=api_key, max_retries=0
    )


def client_guarding_key() -> AsyncHTTPHandler:
    """It follows a redirect to another server without the key."""

    async def drop_key(response: Any) -> None:
        if response.has_redirect_location:
            here, there = response.url, response.url.join(response.headers["location"])
            if (here.scheme, here.netloc) != (there.scheme, there.netloc):
                for name in ("x-api-key", "x-goog-api-key", "api-key"):
                    response.request.headers.pop(name, None)

    return AsyncHTTPHandler(event_hooks={"response": [drop_key]})
