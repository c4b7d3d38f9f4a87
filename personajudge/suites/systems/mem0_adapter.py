"""Open-source mem0 as a system under test."""

import os
import secrets
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from personajudge.core.errors import InputError, SetupError
from personajudge.core.models.llm.target import NO_KEY, belongs_to, key_in
from personajudge.core.temporary import private_folder
from personajudge.suites.systems.protocol import Memory, Session, Turn

_FIRST_PAGE = 256
_TELEMETRY = "MEM0_TELEMETRY"


class Mem0:
    """The keywords are mem0's own configuration: `llm`, `embedder`, `vector_store` and so on.

    A session is added whole, and its memories cite the session. With `messages_per_add` it is
    added in pieces, and memories cite the piece's messages. `infer=False` stores messages as is.
    """

    def __init__(
        self, *, messages_per_add: int | None = None, infer: bool = True, **config: Any
    ) -> None:
        if messages_per_add is not None and messages_per_add < 1:
            raise InputError("messages_per_add is under 1", fix="give 1 or more, or leave it out")
        self._piece = messages_per_add
        self._infer = infer
        self._user: str | None = None
        self._spent: Counter[str] = Counter()
        _refuse_detour(config.get("llm") or {})
        config = _with_named_keys(config)
        with ExitStack() as stack:
            folder = stack.enter_context(private_folder())
            self._memory = _import_mem0().Memory.from_config(_kept_apart(config, folder))
            stack.callback(self._memory.close)
            self._closing = stack.pop_all()
        llm = self._memory.llm.config
        if getattr(llm, "response_callback", False) is None:
            llm.response_callback = self._count

    def reset(self, person: str) -> None:
        # mem0's own reset() would wipe the whole collection, which may hold real users.
        self._forget()
        self._user = f"personajudge-{secrets.token_hex(8)}"

    def ingest(self, session: Session) -> None:
        size = self._piece or len(session.messages)
        for start in range(0, len(session.messages), size):
            turns = session.messages[start : start + size]
            sources = [turn.id for turn in turns] if self._piece else [session.id]
            said_at = {"said_at": turns[0].time.isoformat()} if turns[0].time else {}
            self._memory.add(
                [{"role": turn.role, "content": _content(turn)} for turn in turns],
                user_id=self._user,
                metadata={"sources": sources, **said_at},
                infer=self._infer,
            )

    def memories(self) -> list[Memory]:
        """get_all() stops at 20 unless told, and has no next page: ask until fewer come."""
        wanted = _FIRST_PAGE
        while True:
            found = _memories(self._memory.get_all(filters={"user_id": self._user}, top_k=wanted))
            if len(found) < wanted:
                return found
            wanted *= 4

    def search(self, query: str, k: int) -> list[Memory]:
        return _memories(self._memory.search(query, filters={"user_id": self._user}, top_k=k))

    def usage(self) -> Mapping[str, int]:
        """The LLM's tokens, where its provider reports them to mem0. Embeddings are not counted."""
        return dict(self._spent)

    def close(self) -> None:
        with self._closing:
            self._forget()

    def _forget(self) -> None:
        user, self._user = self._user, None
        if user is not None:
            self._memory.delete_all(user_id=user)

    def _count(self, _llm: object, response: Any, _parameters: object) -> None:
        if usage := getattr(response, "usage", None):
            self._spent["prompt_tokens"] += usage.prompt_tokens
            self._spent["completion_tokens"] += usage.completion_tokens


def _import_mem0() -> Any:
    """mem0 reads its telemetry switch once, on import, so it is set for no longer than that."""
    before = os.environ.get(_TELEMETRY)
    os.environ[_TELEMETRY] = "False"
    try:
        import mem0
        from mem0.memory import telemetry
    except ImportError:
        raise SetupError(
            "mem0 is not installed", fix="run pip install '.[mem0]' in the checkout"
        ) from None
    finally:
        if before is None:
            del os.environ[_TELEMETRY]
        else:
            os.environ[_TELEMETRY] = before
    if telemetry.MEM0_TELEMETRY:
        raise SetupError(
            "mem0 was imported earlier with its telemetry on",
            fix=f"set {_TELEMETRY}=False before importing it",
        )
    return mem0


def _with_named_keys(config: Mapping[str, Any]) -> dict[str, Any]:
    """mem0 sends a provider's key from the environment to whatever URL its configuration has."""
    named = {
        name: _with_named_keys(value) if isinstance(value, dict) else value
        for name, value in config.items()
    }
    if "api_key_env" in named:
        named["api_key"] = key_in(str(named.pop("api_key_env")), "api_key_env")
    for name, url in config.items():
        provider = str(name).removesuffix("_base_url")
        if provider != name and url and "://" in url and not belongs_to(provider, url):
            named["api_key"] = named.get("api_key") or NO_KEY
    return named


def _refuse_detour(llm: Mapping[str, Any]) -> None:
    """With OpenRouter's key set, mem0's openai provider uses it, whatever its configuration."""
    options = llm.get("config") or {}
    if llm.get("provider", "openai") == "openai" and os.environ.get("OPENROUTER_API_KEY"):
        url = options.get("openrouter_base_url")
        if not belongs_to("openrouter", url) if url else options.get("openai_base_url"):
            raise SetupError(
                "OPENROUTER_API_KEY is set, so mem0 would not use the server and key that you name",
                fix="unset it for this run",
            )


def _kept_apart(config: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Left alone, mem0 shares one local store and one history file among all its users."""
    store = {"provider": "qdrant", **config.get("vector_store", {})}
    options = store.get("config") or {}
    if store["provider"] == "qdrant" and options.keys().isdisjoint(
        ("path", "url", "host", "client")
    ):
        store["config"] = {**options, "path": str(folder / "qdrant")}
    return {"history_db_path": str(folder / "history.db"), **config, "vector_store": store}


def _content(turn: Turn) -> str:
    """The open-source add() takes neither a time nor a speaker, so both go in the text."""
    day = f"({turn.time.date()}) " if turn.time else ""
    return f"{day}{turn.speaker}: {turn.text}" if turn.speaker else f"{day}{turn.text}"


def _memories(returned: Mapping[str, Any]) -> list[Memory]:
    described = ((one["memory"], one.get("metadata") or {}) for one in returned["results"])
    return [
        Memory(text=text, sources=about.get("sources", ()), time=about.get("said_at"))
        for text, about in described
    ]
