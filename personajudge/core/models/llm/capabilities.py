"""What litellm knows of a model, turned into a plan."""

from collections.abc import Mapping
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.libraries import litellm
from personajudge.core.models.llm.plan import Plan, SentMode
from personajudge.core.models.llm.prices import Price, listed_price
from personajudge.core.models.llm.stops import ADVICE_ON_SILENCE, NO_ANSWER
from personajudge.core.models.llm.target import NAME_THE_MODEL, Target
from personajudge.core.models.settings import EngineSettings

# litellm asks these providers' servers about a model, and lists no prices for them.
_LOOKED_UP_ONLINE = {"ollama", "ollama_chat", "lemonade", "huggingface"}


def make_plan(target: Target, settings: EngineSettings) -> Plan:
    if target.provider not in litellm.provider_list:
        raise SetupError(f"'{target.provider}' is not a known provider", fix=NAME_THE_MODEL)
    facts = _facts(target) if not plan_needs_network(target) else _facts_in_time(target, settings)
    mode = settings.output_mode
    return Plan(
        model=target.model,
        output_mode=_best_mode(target, facts) if mode == "auto" else mode,
        temperature=settings.temperature if _takes(target, settings.temperature) else None,
        context_window=facts.get("max_input_tokens"),
        output_limit=facts.get("max_output_tokens"),
        reasons=bool(facts.get("supports_reasoning")),
        priced=listed_price(facts) is not None,
    )


def plan_needs_network(target: Target) -> bool:
    return target.provider in _LOOKED_UP_ONLINE


def price_of(target: Target) -> Price | None:
    return None if plan_needs_network(target) else listed_price(_facts(target))


def _facts(target: Target) -> Mapping[str, Any]:
    try:
        return litellm.get_model_info(target.model, api_base=target.url)
    except Exception:  # For a model it does not know, litellm's error differs by provider.
        return {}


def _facts_in_time(target: Target, settings: EngineSettings) -> Mapping[str, Any]:
    """litellm's look-up takes no timeout, so it runs on a thread that can be left behind."""
    found: SimpleQueue[Mapping[str, Any]] = SimpleQueue()
    Thread(target=lambda: found.put(_facts(target)), daemon=True).start()
    try:
        return found.get(timeout=settings.timeout)
    except Empty:
        raise SetupError(f"{target.model}: {NO_ANSWER}", fix=ADVICE_ON_SILENCE) from None


def _best_mode(target: Target, facts: Mapping[str, Any]) -> SentMode:
    parameters = litellm.get_supported_openai_params(target.name, target.provider) or []
    # A model that litellm has never heard of is new or local, and most of those take a schema.
    if "response_format" in parameters and (not facts or facts.get("supports_response_schema")):
        return "json_schema"
    if "tool_choice" in parameters and facts.get("supports_function_calling"):
        return "tools"
    return "prompt"


def _takes(target: Target, temperature: float | None) -> bool:
    try:
        litellm.get_optional_params(
            target.name, custom_llm_provider=target.provider, temperature=temperature
        )
    except litellm.exceptions.UnsupportedParamsError:
        return False
    return True
