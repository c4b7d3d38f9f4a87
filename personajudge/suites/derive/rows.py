"""A derived item as a row of the items format."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Any

from personajudge.core.output_kinds import rows_of
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.core.signature import Signature, short_hash
from personajudge.suites.derive.results import Trace
from personajudge.suites.derive.sampling import Candidate
from personajudge.suites.realcompanion.screen import as_context


@dataclass(frozen=True)
class Examined:
    """`screen` is as the LLM was shown it."""

    candidate: Candidate
    stratum: str
    screen: Sequence[Message]
    trace: Trace


def as_row(one: Examined, chat: Sequence[Message], signature: Signature) -> dict[str, Any]:
    person, trace = one.candidate.person, one.trace
    probe = chat[one.candidate.position]
    kept = trace.B.kept if trace.B else ()
    labels = trace.C.model_dump(exclude={"needs_memory"}) if trace.C else {}
    row: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "id": f"{person}/{probe.id}",
        "person": person,
        "probe": probe.id,
        "prompt": probe.text,
        "context": list(as_context(one.screen)),
        "reply": logged_reply(chat, one.candidate.position),
        "reference": trace.reference,
        "evidence": [source.quote.message for source in kept],
        "needs_memory": trace.C.needs_memory if trace.C else None,
        "recent_context": [source.quote.model_dump() for source in kept if source.on_screen],
        "tags": {
            "track": "chat",
            "stratum": one.stratum,
            "labels": "model-labelled",
            "scoreable": trace.C is not None,
            **labels,
        },
        "trace": {
            "cues": list(one.candidate.cues),
            **trace.model_dump(mode="json"),
            "signature": signature,
        },
    }
    row["trace"]["checksum"] = _checksum(row)
    return row


def _checksum(row: dict[str, Any]) -> str:
    """Of all that a person may correct."""
    return short_hash({**row, "trace": None})


DERIVED_ITEMS = rows_of(
    "a file of derived items", check=lambda row: row["trace"]["checksum"] == _checksum(row)
)


def logged_reply(chat: Sequence[Message], probe: int) -> str:
    """The assistant's next turn in the session. It is for `grade`; no stage reads it."""
    later = (chat[at] for at in range(probe + 1, len(chat)))
    session = takewhile(lambda one: one.session == chat[probe].session, later)
    answered = dropwhile(lambda one: one.role == "user", session)
    return "\n".join(one.text for one in takewhile(lambda one: one.role == "assistant", answered))
