"""Limits on the requests and tokens sent in any one minute."""

from collections import deque
from dataclasses import dataclass
from math import inf

MINUTE = 60.0


@dataclass
class Sent:
    """`tokens` is an estimate until the reply gives the count."""

    expires: float
    tokens: int


class Pace:
    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._most_requests = requests_per_minute or inf
        self._most_tokens = tokens_per_minute or inf
        self._recent: deque[Sent] = deque()

    def next_turn(self, now: float, tokens: int) -> float:
        """When a request may go. One that is over the limit by itself gets a minute alone."""
        while self._recent and self._recent[0].expires <= now:
            self._recent.popleft()
        turn = now
        requests = len(self._recent) + 1
        tokens += sum(sent.tokens for sent in self._recent)
        for sent in self._recent:
            if requests <= self._most_requests and tokens <= self._most_tokens:
                break
            turn, requests, tokens = sent.expires, requests - 1, tokens - sent.tokens
        return turn

    def note(self, now: float, tokens: int) -> Sent:
        sent = Sent(now + MINUTE, tokens)
        if min(self._most_requests, self._most_tokens) < inf:
            self._recent.append(sent)
        return sent
