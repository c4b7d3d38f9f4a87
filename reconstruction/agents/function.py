"""A user's Python function as the agent: it gets one person's messages, and returns a persona."""

import inspect
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.masking import masked
from personajudge.core.models.questions import Failure, Usage
from personajudge.core.readers import PersonaSource
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.reconstruction.agents.checking import checked_claims
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task
from personajudge.reconstruction.agents.results import AgentKind, RunFailure
from personajudge.reconstruction.agents.sources import module_hashes

AgentFunction = Callable[[list[Message]], PersonaSource | Awaitable[PersonaSource]]

_UNSEEN = "what a function reads cannot be seen"
_UNKNOWN_USAGE = Usage(cost=None, cost_reason="what a function spends cannot be seen")


class FunctionAgent(Agent):
    """`concurrency` applies to an async function. A plain one makes one run at a time."""

    kind: AgentKind = "function"

    def __init__(self, function: AgentFunction, concurrency: int) -> None:
        self._function = function
        plugins.require_function(function, "messages")
        self._name = plugins.name_of(function)
        self._signature = plugins.describe(function)
        self._signature["scripts"] = [*_file_hashes(self._name)]
        is_async = map(inspect.iscoroutinefunction, (function, type(function).__call__))
        self.concurrency = concurrency if any(is_async) else 1

    def describe(self) -> Signature:
        return self._signature

    async def reconstruct(self, task: Task) -> Draft:
        # Tags are withheld: a benchmark's extra columns often hold its answers.
        messages = [
            one.model_copy(update={"person": task.person, "tags": {}}) for one in task.history
        ]
        returned = await plugins.call(self._function, messages)
        if isinstance(returned, Failure):
            return _failed(returned.kind, returned.reason)
        try:
            claims = checked_claims(_as_persona(returned), task, self._name)
        except InputError as error:
            return _failed("bad_output", f"{self._name} returned no readable persona: {error}")
        except Exception as error:  # A generator's code runs only as it is read.
            return _failed("exception", f"{self._name} raised {type(error).__name__}: {error}")
        return Draft(claims, None, _UNSEEN, usage=_UNKNOWN_USAGE)


def _file_hashes(name: str) -> list[str]:
    """Of the function's module and the user's files that it draws on, such as its prompts."""
    module = name.partition(":")[0]
    if (file := getattr(sys.modules.get(module), "__file__", None)) is None:
        return []
    hashes = module_hashes(Path(file))
    # The running script also holds the call to `reconstruct`, whose options are no part of it.
    return hashes[1:] if module == "__main__" else hashes


def _as_persona(returned: PersonaSource | None) -> PersonaSource:
    """The readers would take text for the name of a file."""
    if returned is None:
        raise InputError("it is None", fix="return the claims, or [] if there are none")
    if isinstance(returned, str | os.PathLike):
        raise InputError(
            "it is one text or path",
            fix="return a list or a mapping, such as json.loads(text) or text.splitlines()",
        )
    return returned


def _failed(kind: str, reason: str) -> Draft:
    failure = RunFailure(step="function", kind=kind, reason=masked(reason))
    return Draft(None, None, _UNSEEN, failures=[failure], usage=_UNKNOWN_USAGE)
