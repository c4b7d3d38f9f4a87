"""The running count of requests, tokens and cost."""

from dataclasses import dataclass

from personajudge.core.models.llm.prices import UNKNOWN_PRICE
from personajudge.core.models.questions import Usage
from personajudge.core.progress import report_spending


@dataclass
class Meter:
    _requests: int = 0
    _cached: int = 0
    _replies: int = 0
    _prompt_tokens: int = 0
    _completion_tokens: int = 0
    _cost: float = 0.0
    _cost_reason: str | None = None

    def add_request(self) -> None:
        self._requests += 1

    def add_cached(self) -> None:
        self._cached += 1

    def add_reply(self, prompt_tokens: int, completion_tokens: int, cost: float | None) -> None:
        self._replies += 1
        self._prompt_tokens += prompt_tokens
        self._completion_tokens += completion_tokens
        # litellm writes zeros where it has no counts.
        if not prompt_tokens:
            self._cost_reason = "a reply came without token counts"
        elif cost is None:
            self._cost_reason = UNKNOWN_PRICE
        else:
            self._cost += cost
        if prompt_tokens:
            report_spending(prompt_tokens + completion_tokens, cost)
        else:
            report_spending(0, None)

    def usage(self) -> Usage:
        unanswered = self._requests and not self._replies
        reason = "no request was answered" if unanswered else self._cost_reason
        return Usage(
            requests=self._requests,
            cached=self._cached,
            prompt_tokens=self._prompt_tokens,
            completion_tokens=self._completion_tokens,
            cost=None if reason else self._cost,
            cost_reason=reason,
        )
