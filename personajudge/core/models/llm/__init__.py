"""Typed, cached answers from any LLM.

A question passes through these modules, in order:

- `language_model` looks in the cache, and stores what comes back.
- `conversation` has instructor write the request, and asks again until `replies` can read one.
- `transport` holds each request to the limits and the budget of `costs`, and retries `faults`.
- `litellm_transport` sends it to the server that `target` names, with that server's key.

All after the first look in the cache happens on one event loop, which has a thread of its own.
"""

from personajudge.core.models.llm.costs import Budget, count_usage
from personajudge.core.models.llm.language_model import LanguageModel

__all__ = ["Budget", "LanguageModel", "count_usage"]
