"""litellm's keywords for a target. Left to itself, it sends any key it finds to any server."""

import os
from typing import Any
from urllib.parse import urlsplit

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.libraries import (
    client_guarding_key,
    client_keeping_query,
    litellm,
    openai_compatible_providers,
)
from personajudge.core.models.llm.target import NO_KEY, Target

# These sign in by themselves, whatever key they are given.
_SIGNING_IN = {"github_copilot", "chatgpt"}
# litellm lends these OPENAI_API_KEY if they have no key, and OpenAI's server if they have none.
_BORROWING = {*openai_compatible_providers, "custom_openai", "aiohttp_openai"}
_BORROWING -= {*_SIGNING_IN, "azure_ai", "cometapi"}
# Given a key, these send that and nothing else. Others, such as bedrock, add a cloud's login.
_TAKING_A_KEY = _BORROWING | set(
    "openai anthropic gemini azure azure_ai ollama ollama_chat mistral openrouter "
    "cohere cohere_chat cometapi huggingface lemonade minimax".split()
)
# HTTP clients keep Authorization from a redirect to another server, but know none of theirs.
_WITH_A_KEY_HEADER = {"anthropic", "gemini", "azure_ai"}


def call_arguments(target: Target) -> dict[str, Any]:
    """Where and as whom to call. These hold secrets. A `client` among them has to be closed."""
    is_own = target.is_providers_own or _is_default_host(target)
    if not is_own and target.provider not in _TAKING_A_KEY:
        raise SetupError(
            f"{target.provider} may send your login to the base URL, which is not known as its own",
            fix=f"if it is, put the URL in {target.prefix}_API_BASE, and leave out the option; "
            "for an OpenAI-compatible server, name the model openai/NAME",
        )
    key = target.named_key() or (_providers_key(target) if is_own else NO_KEY)
    if target.url is None and target.provider in _BORROWING and _defaults(target)[2] is None:
        raise SetupError(
            f"{target.provider} has no server of its own",
            fix=f"give --base-url, or set {target.prefix}_API_BASE",
        )
    arguments: dict[str, Any] = {"model": target.model, "api_key": key}
    headers = {} if is_own and target.provider == "openai" else _without_openais(target, key)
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
        arguments["client"] = client_keeping_query(target.url, key)
    if target.provider in _WITH_A_KEY_HEADER:
        arguments["client"] = client_guarding_key()
    return arguments


def _providers_key(target: Target) -> str | None:
    """None leaves it to litellm, which knows each provider's variables and logins."""
    in_variable = os.environ.get(f"{target.prefix}_API_KEY")
    if target.provider == "openai":
        return NO_KEY if target.url and not in_variable else None
    # litellm takes some of Azure's models for OpenAI's.
    if target.provider in _BORROWING or (
        target.provider == "azure" and _defaults(target)[0] == "openai"
    ):
        return _defaults(target)[1] or in_variable or NO_KEY
    return None


def _is_default_host(target: Target) -> bool:
    default = _defaults(target)[2] if target.provider in _BORROWING else None
    return default is not None and urlsplit(default)[:2] == urlsplit(target.url or "")[:2]


def _defaults(target: Target) -> tuple[str, str | None, str | None]:
    """The route, key and URL that litellm has for the model."""
    try:
        _name, route, key, url = litellm.get_llm_provider(target.model)
    except litellm.exceptions.BadRequestError:
        return target.provider, None, None
    return route, key, url


def _without_openais(target: Target, key: str | None) -> dict[str, str]:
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
