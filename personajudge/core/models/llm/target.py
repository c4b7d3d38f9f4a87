"""Which model is asked, on which server and with whose key; and the plan of how it is called."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from personajudge.core.errors import SetupError
from personajudge.core.masking import masked, secrets_in
from personajudge.core.models.settings import EngineSettings
from personajudge.core.options import KEY_VARIABLE
from personajudge.core.records import Record
from personajudge.core.signature import short_hash

NAME_THE_MODEL = (
    "name it as PROVIDER/NAME, such as openai/gpt-4o-mini; "
    "for a local server, use openai/NAME with --base-url"
)

# Clients insist on a key, and look for one in the environment if they are given none.
NO_KEY = "none"

_OWN_HOSTS = {
    "openai": ("api.openai.com",),
    "anthropic": ("api.anthropic.com",),
    "gemini": ("generativelanguage.googleapis.com",),
    "mistral": ("api.mistral.ai",),
    "openrouter": ("openrouter.ai",),
    "azure": ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
    "azure_ai": ("ai.azure.com", "cognitiveservices.azure.com"),
}
# A new key must not cost the cache. Any other name may choose the model, as `routing_key` would.
_CREDENTIAL = re.compile(
    r"((x|api|access|auth|client|subscription)[-_]?)*(key|token|secret|password)"
    r"|auth|authorization|sig|signature",
    re.IGNORECASE,
)
_LONGEST_QUOTE = 2000
# Hidden reasoning is charged to the same cap as the reply.
_REASONING_TOKENS = 4096

SentMode = Literal["json_schema", "tools", "json", "prompt"]


class Target:
    """`model` and `endpoint` are safe to record. `url` and `login` are not.

    `url` and `endpoint` are None for the provider's usual server.
    """

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self.model = _with_provider(settings)
        self.provider, _, self.name = self.model.partition("/")
        self.prefix = _prefix(self.provider)
        self._given = settings.base_url or next(_urls_in_environment(self.provider), "")
        self.url = self.endpoint = self.login = None
        if self._given:
            url = _parse(self._given)
            self.url = _address(url) + (f"?{url.query}" if url.query else "")
            self.endpoint = _recordable(url)
            if url.username is not None:
                login = unquote(f"{url.username}:{url.password or ''}")
                self.login = b64encode(login.encode()).decode()
        self.is_providers_own = not settings.base_url or belongs_to(self.provider, self._given)

    def named_key(self) -> str | None:
        """The key that the user gave for this server on purpose."""
        if self._settings.api_key:
            key: str = self._settings.api_key.get_secret_value()
            return key.strip()
        if self._settings.api_key_env is not None:
            return key_in(self._settings.api_key_env, self._settings.KEY_FLAG)
        return os.environ.get(KEY_VARIABLE, "").strip() if self._settings.takes_our_key else None

    def advice_on_key(self) -> str:
        flag, variable = self._settings.KEY_FLAG, f"{self.prefix}_API_KEY"
        if self._settings.api_key:
            return "give a key that may use this model"
        if self.named_key():
            variable = self._settings.api_key_env or KEY_VARIABLE
        elif not self.is_providers_own:
            ours = f", or put the key in {KEY_VARIABLE}" if self._settings.takes_our_key else ""
            return (
                f"name the variable that holds this server's key with {flag} NAME{ours}; "
                f"{variable} goes only to its provider"
            )
        return f"set {variable} to a key that may use this model"

    def quote(self, text: str) -> str:
        """A server's words, fit to show: bounded, and without the credentials it may repeat."""
        query = urlsplit(self._given).query
        secrets = [self.named_key() or "", self.login or "", *secrets_in(self._given)]
        secrets += [value for _name, value in parse_qsl(query)]
        text = masked(text[: 10 * _LONGEST_QUOTE], secrets)
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def belongs_to(provider: str, url: str) -> bool:
    """Whether the provider's key may go there: to its own host, or the URL in its own variable."""
    parts = _parse(url)
    is_at_home = parts.scheme == "https" and any(
        f".{parts.hostname}".endswith(f".{host}") for host in _OWN_HOSTS.get(provider, ())
    )
    named = (one.strip().partition("?")[0].rstrip("/") for one in _urls_in_environment(provider))
    return is_at_home or _address(parts) in named


def key_in(variable: str, option: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    # What is not written like a variable's name may be the key itself.
    name = f" ({masked(variable)})" if re.fullmatch(r"[A-Z0-9_]+", variable) else ""
    raise SetupError(
        f"the variable that {option} names{name} is not set",
        fix="export it with the key as its value, and give its name, with no $ before it",
    )


def _with_provider(settings: EngineSettings) -> str:
    model: str = settings.model
    provider, slash, name = model.partition("/")
    if provider and name:
        return model
    if settings.base_url and not slash:
        return f"openai/{model}"
    problem = f"the model '{model}' is neither 'embedded' nor a provider's model"
    raise SetupError(problem, fix=NAME_THE_MODEL)


def _prefix(provider: str) -> str:
    return provider.upper().replace("-", "_").removesuffix("_CHAT")


def _urls_in_environment(provider: str) -> Iterator[str]:
    """litellm obeys these variables, so the cache key has to know of them too."""
    names = (f"{_prefix(provider)}_{ending}" for ending in ("BASE_URL", "API_BASE"))
    return filter(None, map(os.environ.get, names))


def _parse(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    # The URL is not repeated, since it may hold a password.
    raise SetupError(
        "the base URL is not an http or https address",
        fix="write it in full, such as http://localhost:8080/v1",
    )


def _address(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def _recordable(url: SplitResult) -> str:
    """The query stands as a hash, since a secret can go by any name."""
    pairs = parse_qsl(url.query, keep_blank_values=True)
    chosen = [pair for pair in pairs if not _CREDENTIAL.fullmatch(pair[0])]
    chosen.sort(key=lambda pair: pair[0])
    return _address(url) + (f"?{short_hash(chosen)}" if chosen else "")


class Plan(Record):
    """How one model is called. The cache keeps this, so that a rerun needs no provider library.

    `temperature` is None when none is sent. `proven` means that the server once answered.
    `priced` means that litellm lists a price. The price itself is not kept, as it goes stale.
    """

    model: str | None = None
    output_mode: SentMode
    temperature: float | None
    context_window: int | None
    output_limit: int | None
    reasons: bool
    priced: bool = False
    proven: bool = False

    def cap_for(self, reply_tokens: int) -> int:
        return self.within_limit(reply_tokens + (_REASONING_TOKENS if self.reasons else 0))

    def within_limit(self, tokens: int) -> int:
        return min(tokens, self.output_limit or tokens)


def provisional_plan(settings: EngineSettings) -> Plan:
    """For when the cache has no plan and none can be made. Nothing is sent or stored under it."""
    return Plan(
        output_mode="json_schema" if settings.output_mode == "auto" else settings.output_mode,
        temperature=settings.temperature,
        context_window=None,
        output_limit=None,
        reasons=False,
    )
