"""All that needs litellm: sending a request, routing keys, and what it knows of a model.

Importing this takes seconds, so it is done on the first miss of the cache.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from personajudge.core.errors import SetupError
from personajudge.core.models.host import environment_defaults, logs_dropped, overridden
from personajudge.core.models.llm.costs import Price, listed_price
from personajudge.core.models.llm.faults import ADVICE_ON_SILENCE, NO_ANSWER, classify
from personajudge.core.models.llm.target import NAME_THE_MODEL, NO_KEY, Plan, SentMode, Target
from personajudge.core.models.llm.transport import Completion
from personajudge.core.models.settings import EngineSettings

# Whoever imports litellm first sets it up. Left to itself, it would load any .env file that it
# finds, and download its lists of prices and of Anthropic's headers in the middle of a run.
_is_ours_to_set_up = "litellm" not in sys.modules
with environment_defaults(
    LITELLM_MODE="PRODUCTION", LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True"
):
    import litellm
    import openai
    from litellm.anthropic_beta_headers_manager import reload_beta_headers_config
    from litellm.constants import openai_compatible_providers
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    if _is_ours_to_set_up:
        reload_beta_headers_config()

# These sign in by themselves, whatever key they are given.
_SIGNING_IN = {"github_copilot", "chatgpt"}
# litellm lends these OPENAI_API_KEY if they have no key, and OpenAI's server if they have none.
_OPENAI_COMPATIBLE = {*openai_compatible_providers, "custom_openai", "aiohttp_openai"}
_OPENAI_COMPATIBLE -= {*_SIGNING_IN, "azure_ai", "cometapi"}
# Given a key, these send that and nothing else. Others, such as bedrock, add a cloud's login.
_TAKING_A_KEY = _OPENAI_COMPATIBLE | set(
    "openai anthropic gemini azure azure_ai ollama ollama_chat mistral openrouter "
    "cohere cohere_chat cometapi huggingface lemonade minimax".split()
)
# HTTP clients keep Authorization from a redirect to another server, but know none of theirs.
_WITH_A_KEY_HEADER = {"anthropic", "gemini", "azure_ai"}
# litellm asks these providers' servers about a model, and lists no prices for them.
_LOOKED_UP_ONLINE = {"ollama", "ollama_chat", "lemonade", "huggingface"}


class LiteLLMTransport:
    """The `Transport` for any of litellm's providers."""

    def __init__(self, target: Target, timeout: float) -> None:
        with _quietly():
            self._arguments = {**call_arguments(target), "timeout": timeout, "num_retries": 0}

    async def send(self, request: Mapping[str, Any]) -> Completion:
        try:
            with _quietly():
                response = await litellm.acompletion(**request, **self._arguments)
        except Exception as error:
            headers = getattr(error, "litellm_response_headers", None) or {}
            fault = classify(error, headers.get("retry-after", ""))
        else:
            # litellm's cost is zero for some models that it has no price for.
            return Completion(response, response.hidden_params.get("response_cost") or None)
        # Raised out here so that litellm's error, which can hold the key, is not its context.
        raise fault

    async def aclose(self) -> None:
        if client := self._arguments.get("client"):
            await client.close()


@contextmanager
def _quietly() -> Iterator[None]:
    """Without litellm's logs, or the banner that it prints to stdout at an error."""
    with logs_dropped(), overridden(litellm, "suppress_debug_info", True):
        yield


def call_arguments(target: Target) -> dict[str, Any]:
    """Where and as whom to call. Left to itself, litellm sends any key it finds to any server.

    These hold secrets. A `client` among them has to be closed.
    """
    is_own = target.is_providers_own or _is_default_host(target)
    if not is_own and target.provider not in _TAKING_A_KEY:
        raise SetupError(
            f"{target.provider} may send your login to the base URL, which is not known as its own",
            fix=f"if it is, put the URL in {target.prefix}_API_BASE, and leave out the option; "
            "for an OpenAI-compatible server, name the model openai/NAME",
        )
    key = target.named_key() or (_providers_key(target) if is_own else NO_KEY)
    is_compatible = target.provider in _OPENAI_COMPATIBLE
    if is_compatible and target.url is None and _defaults(target).url is None:
        raise SetupError(
            f"{target.provider} has no server of its own",
            fix=f"give --base-url, or set {target.prefix}_API_BASE",
        )
    arguments: dict[str, Any] = {"model": target.model, "api_key": key}
    headers = {} if is_own and target.provider == "openai" else _blanked_openai_headers(target, key)
    if target.login:
        # The HTTP client refuses a login in the URL beside the header that holds the key.
        headers["Authorization"] = f"Basic {target.login}"
    if headers:
        arguments["extra_headers"] = headers
    if target.url:
        arguments["api_base"] = target.url
    if target.provider == "azure" and not is_own:
        # Or litellm would sign in with AZURE_USERNAME, and send the token in place of the key.
        arguments["azure_username"] = ""
    if target.provider == "openai" and target.url and "?" in target.url:
        arguments["client"] = _client_keeping_query(target.url, key)
    if target.provider in _WITH_A_KEY_HEADER:
        arguments["client"] = _client_guarding_key()
    return arguments


def _providers_key(target: Target) -> str | None:
    """None leaves it to litellm, which knows each provider's variables and logins."""
    in_variable = os.environ.get(f"{target.prefix}_API_KEY")
    if target.provider == "openai":
        return NO_KEY if target.url and not in_variable else None
    # litellm takes some of Azure's models for OpenAI's.
    if target.provider in _OPENAI_COMPATIBLE or (
        target.provider == "azure" and _defaults(target).route == "openai"
    ):
        return _defaults(target).key or in_variable or NO_KEY
    return None


def _is_default_host(target: Target) -> bool:
    default = _defaults(target).url if target.provider in _OPENAI_COMPATIBLE else None
    return default is not None and urlsplit(default)[:2] == urlsplit(target.url or "")[:2]


class _Defaults(NamedTuple):
    """What litellm would use for a model, if it were told nothing."""

    route: str
    key: str | None
    url: str | None


def _defaults(target: Target) -> _Defaults:
    try:
        _name, route, key, url = litellm.get_llm_provider(target.model)
    except litellm.exceptions.BadRequestError:
        return _Defaults(target.provider, None, None)
    return _Defaults(route, key, url)


def _blanked_openai_headers(target: Target, key: str | None) -> dict[str, str]:
    """Other servers are called through OpenAI's client too, which adds what is set for OpenAI."""
    if target.provider in _WITH_A_KEY_HEADER:
        return {}
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    if os.environ.get("OPENAI_ORGANIZATION") or os.environ.get("OPENAI_ORG_ID"):
        names.append("OpenAI-Organization")
    if os.environ.get("OPENAI_PROJECT_ID"):
        names.append("OpenAI-Project")
    ours = {"authorization": f"Bearer {key}", "api-key": key} if key else {}
    return {name: ours.get(name.lower(), "") for name in names}


def _client_keeping_query(url: str, api_key: str | None) -> openai.AsyncOpenAI:
    """The OpenAI client that litellm makes would add its path after a base URL's query."""
    base, _, query = url.partition("?")
    return openai.AsyncOpenAI(
        base_url=base, default_query=dict(parse_qsl(query)), api_key=api_key, max_retries=0
    )


def _client_guarding_key() -> AsyncHTTPHandler:
    """It follows a redirect to another server without the key."""

    async def drop_key(response: Any) -> None:
        if response.has_redirect_location:
            here, there = response.url, response.url.join(response.headers["location"])
            if (here.scheme, here.netloc) != (there.scheme, there.netloc):
                for name in ("x-api-key", "x-goog-api-key", "api-key"):
                    response.request.headers.pop(name, None)

    return AsyncHTTPHandler(event_hooks={"response": [drop_key]})


@_quietly()
def make_plan(target: Target, settings: EngineSettings) -> Plan:
    """How to call the model, from what litellm knows of it."""
    if target.provider not in litellm.provider_list:
        raise SetupError(f"'{target.provider}' is not a known provider", fix=NAME_THE_MODEL)
    is_online = plan_needs_network(target)
    info = _model_info_in_time(target, settings.timeout) if is_online else _model_info(target)
    mode, temperature = settings.output_mode, settings.temperature
    return Plan(
        model=target.model,
        output_mode=_best_mode(target, info) if mode == "auto" else mode,
        temperature=temperature if _takes_temperature(target, temperature) else None,
        context_window=info.get("max_input_tokens"),
        output_limit=info.get("max_output_tokens"),
        reasons=bool(info.get("supports_reasoning")),
        priced=listed_price(info) is not None,
    )


def plan_needs_network(target: Target) -> bool:
    return target.provider in _LOOKED_UP_ONLINE


@_quietly()
def price_of(target: Target) -> Price | None:
    return None if plan_needs_network(target) else listed_price(_model_info(target))


def _model_info(target: Target) -> Mapping[str, Any]:
    try:
        return litellm.get_model_info(target.model, api_base=target.url)
    except Exception:  # For a model it does not know, litellm's error differs by provider.
        return {}


def _model_info_in_time(target: Target, timeout: float) -> Mapping[str, Any]:
    """litellm's look-up takes no timeout, so it runs on a thread that can be left behind."""
    found: SimpleQueue[Mapping[str, Any]] = SimpleQueue()

    def look_up() -> None:
        with logs_dropped():
            found.put(_model_info(target))

    Thread(target=look_up, daemon=True).start()
    try:
        return found.get(timeout=timeout)
    except Empty:
        raise SetupError(f"{target.model}: {NO_ANSWER}", fix=ADVICE_ON_SILENCE) from None


def _best_mode(target: Target, info: Mapping[str, Any]) -> SentMode:
    parameters = litellm.get_supported_openai_params(target.name, target.provider) or []
    # A model that litellm has never heard of is new or local, and most of those take a schema.
    if "response_format" in parameters and (not info or info.get("supports_response_schema")):
        return "json_schema"
    if "tool_choice" in parameters and info.get("supports_function_calling"):
        return "tools"
    return "prompt"


def _takes_temperature(target: Target, temperature: float | None) -> bool:
    try:
        litellm.get_optional_params(
            target.name, custom_llm_provider=target.provider, temperature=temperature
        )
    except litellm.exceptions.UnsupportedParamsError:
        return False
    return True
