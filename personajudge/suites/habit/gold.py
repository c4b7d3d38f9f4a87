"""What the two oracles are told of a probe, from its key."""

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.suites.habit.dataset import Case
from personajudge.suites.habit.layouts import Key
from personajudge.suites.systems import SystemSource

_ACTION_FOR = {
    "direct_use": "default_action",
    "boundary": "boundary_action",
    "exception": "exception_action",
}


def gold_sessions(key: Key) -> tuple[str, ...]:
    """The decisive ones first, since they are also the oracle's ranking."""
    return (*key.evidence, *key.temporal_context_session_ids) if key.evidence else ()


def gold_state(key: Key) -> tuple[str, ...]:
    """The action that holds for this probe or, if the key does not tell which, the whole habit."""
    graph = key.hidden_habit_graph
    by_type = graph.get(_ACTION_FOR.get(str(key.probe_type), "")) if isinstance(graph, dict) else ""
    action = key.gold_action_text or key.gold_action or by_type
    return tuple(_facts(action or graph))


def refuse_missing_gold(system: SystemSource, cases: Sequence[Case]) -> None:
    """An oracle that is told nothing guesses, and its score would pass for a ceiling."""
    name = system.lower().replace("_", "-") if isinstance(system, str) else None
    for oracle, gold, fields in (
        ("oracle-state", gold_state, "gold_action_text or hidden_habit_graph"),
        ("oracle-evidence", gold_sessions, "gold_evidence_session_ids"),
    ):
        if name == oracle and (bare := [one.probe.probe_id for one in cases if not gold(one.key)]):
            raise InputError(
                f"{oracle} has nothing to return for {listed(bare)}: no {fields} is in the key",
                fix="add it to those rows of private/probe_key.jsonl, or name another system",
            )


def _facts(graph: JsonValue, label: str = "habit") -> Iterator[str]:
    if isinstance(graph, dict):
        for name, value in graph.items():
            if not name.endswith(("_id", "_ids")):
                yield from _facts(value, name.replace("_", " "))
    elif isinstance(graph, list):
        for value in graph:
            yield from _facts(value, label)
    elif graph is not None and str(graph).strip():
        yield f"{label}: {graph}"
