"""How one model is called. The cache keeps this, so that a rerun needs no provider library."""

from typing import Literal

from personajudge.core.models.settings import EngineSettings
from personajudge.core.records import Record

SentMode = Literal["json_schema", "tools", "json", "prompt"]

# Hidden reasoning is charged to the same cap as the reply.
REASONING_TOKENS = 4096


class Plan(Record):
    """`temperature` is None when none is sent. `proven` means that the server once answered.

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
        return self.within_limit(reply_tokens + (REASONING_TOKENS if self.reasons else 0))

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
