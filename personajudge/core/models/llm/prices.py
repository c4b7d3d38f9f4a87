"""What a model's tokens cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from personajudge.core.models.settings import EngineSettings

UNKNOWN_PRICE = "the model's price is unknown"

# Rates that can apply to a plain request. Priority tiers and long-lived caches must be asked for.
_LONG_PROMPT = r"(_above_\d+k_tokens)?"
_INPUT_RATE = re.compile(f"(input_cost_per_token|cache_creation_input_token_cost){_LONG_PROMPT}")
_OUTPUT_RATE = re.compile(f"output_cost_per(_reasoning)?_token{_LONG_PROMPT}")
_UPLIFT = re.compile(r"(?s)^.*uplift_multiplier.*")


@dataclass(frozen=True)
class Rates:
    """US dollars a token, and a request."""

    input: float
    output: float
    request: float = 0.0

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return self.request + prompt_tokens * self.input + completion_tokens * self.output


@dataclass(frozen=True)
class Price:
    """`dearest` covers long prompts, reasoning and regional surcharges."""

    usual: Rates
    dearest: Rates
    listed: bool


def given_price(settings: EngineSettings) -> Price | None:
    if settings.input_price is None or settings.output_price is None:
        return None
    rates = Rates(settings.input_price / 1e6, settings.output_price / 1e6)
    return Price(rates, rates, listed=False)


def listed_price(facts: Mapping[str, Any]) -> Price | None:
    """From litellm's entry for a model, which holds zeros where it knows no price."""
    tiers = [facts, *(facts.get("tiered_pricing") or [])]
    first = next((tier for tier in tiers if tier.get("output_cost_per_token")), None)
    if first is None:
        return None
    fee = facts.get("input_cost_per_request") or 0.0
    uplift = max(1.0, _highest(_UPLIFT, tiers))
    return Price(
        Rates(first.get("input_cost_per_token") or 0.0, first["output_cost_per_token"], fee),
        Rates(uplift * _highest(_INPUT_RATE, tiers), uplift * _highest(_OUTPUT_RATE, tiers), fee),
        listed=True,
    )


def _highest(name: re.Pattern[str], tiers: list[Mapping[str, Any]]) -> float:
    values = (value for tier in tiers for key, value in tier.items() if name.fullmatch(key))
    return max((value for value in values if isinstance(value, int | float)), default=0.0)
