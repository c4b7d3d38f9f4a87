"""Choosing and counting the entries of a cache."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from personajudge.cache.store import Cache

ANSWER = "llm"
PLAN = "llm-plan"
EMBEDDED_KINDS = ("embedding", "entailment", "matching")
KINDS = (*EMBEDDED_KINDS, ANSWER, PLAN)


@dataclass(frozen=True)
class Entry:
    """`size` is in bytes, and `stored` is a Unix time."""

    key: str
    kind: str
    model: str
    size: int
    stored: float


@dataclass(frozen=True)
class Group:
    kind: str
    model: str
    entries: int
    bytes: int


def entry_of(key: str, text: str, stored: float = 0.0) -> Entry:
    kind = key.partition(":")[0]
    model = "embedded" if kind in EMBEDDED_KINDS else _model_named_in(text)
    return Entry(key, kind, model, len(key) + len(text), stored)


def list_entries(cache: Cache) -> list[Entry]:
    return [entry_of(*row) for row in cache.rows()]


def select(
    entries: Iterable[Entry],
    *,
    models: Collection[str] = (),
    kinds: Collection[str] = (),
    stored_before: float | None = None,
) -> list[Entry]:
    """The entries that meet every condition given."""
    return [
        entry
        for entry in entries
        if (not models or entry.model in models)
        and (not kinds or entry.kind in kinds)
        and (stored_before is None or entry.stored < stored_before)
    ]


def without_needed_plans(chosen: Sequence[Entry], entries: Iterable[Entry]) -> list[Entry]:
    """A model's answers are found through its plans, so those stay as long as an answer does."""
    keys = {entry.key for entry in chosen}
    answered = {one.model for one in entries if one.kind == ANSWER and one.key not in keys}
    return [one for one in chosen if one.kind != PLAN or one.model not in answered]


def group_entries(entries: Iterable[Entry]) -> tuple[Group, ...]:
    sizes: dict[tuple[str, str], list[int]] = defaultdict(list)
    for entry in entries:
        sizes[entry.kind, entry.model].append(entry.size)
    return tuple(Group(*name, len(found), sum(found)) for name, found in sorted(sizes.items()))


def _model_named_in(text: str) -> str:
    try:
        model = json.loads(text)["model"]
    except (ValueError, LookupError, TypeError, RecursionError):
        model = None
    return model if isinstance(model, str) else "unknown"
