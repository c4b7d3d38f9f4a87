"""Counting what each kind of file holds, for `inspect`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from personajudge.core.readers.chats.chat import Chat
from personajudge.core.readers.chats.subjects import name_of_unnamed
from personajudge.core.records import Item, Label, Message, Persona, Verdict, utc_now
from personajudge.inspection.results import PersonSummary, Sample

Contents = dict[str, Any]
"""Fields of an InspectResult."""

_One = TypeVar("_One")

_LONGEST_SAMPLE = 300
_ITEM_FIELDS = ("prompt", "reference", "evidence", "context", "probe", "time")


def of_history(chats: Sequence[Chat], subjects: Sequence[Message] | None) -> Contents:
    """`subjects` is the subject's history, if one is named. No other history is built."""
    messages = [one for chat in chats for one in chat.messages]
    stretches: dict[str, list[PersonSummary]] = defaultdict(list)
    for chat in chats if subjects is None else [Chat(list(subjects))]:
        for stretch in _stretches(chat):
            stretches[stretch.person].append(stretch)
    return {
        "records": len(messages),
        "messages": len(messages),
        "between_people": any(chat.between_people for chat in chats),
        "sessions": sum(map(_sessions, chats)),
        **_span(one.time for one in messages),
        "by_person": [_joined(own) for own in stretches.values()],
        "counts": _tallies(speaker=(one.speaker or one.role for one in messages)),
        "samples": [_sample(m.id, m.speaker or m.role, m.text) for m in _few(subjects or messages)],
    }


def of_personas(personas: Sequence[Persona]) -> Contents:
    claims = [claim for persona in personas for claim in persona.claims]
    now = utc_now()
    return {
        "records": len(claims),
        **_span(time for one in claims for time in (one.valid_from, one.valid_to)),
        "by_person": [
            PersonSummary(person=one.person, records=len(one.claims))
            for one in personas
            if one.person
        ],
        "counts": _tallies(
            state=("superseded" if one.is_superseded(now) else "current" for one in claims),
            layer=(one.layer for one in claims),
            having=("evidence" for one in claims if one.evidence),
        ),
        "samples": [_sample(None, one.field, str(one.value)) for one in _few(claims)],
    }


def of_items(items: Sequence[Item]) -> Contents:
    having = (field for one in items for field in _ITEM_FIELDS if getattr(one, field))
    return {
        **_of_rows(items),
        **_span(one.time for one in items),
        "counts": _tallies(having=having),
        "samples": [_sample(one.id, one.person, one.reply) for one in _few(items)],
    }


def of_labels(labels: Sequence[Label | Verdict]) -> Contents:
    def said(one: Label | Verdict) -> str:
        return one.label or f"({'blank' if one.status == 'scored' else one.status})"

    return {
        **_of_rows(labels),
        "counts": _tallies(
            rater=(one.rater for one in labels if isinstance(one, Label)),
            label=(": ".join(filter(None, (one.criterion, said(one)))) for one in labels),
        ),
        "samples": [_sample(one.id, one.criterion, said(one)) for one in _few(labels)],
    }


def _of_rows(rows: Sequence[Item | Label | Verdict]) -> Contents:
    people = Counter(one.person for one in rows if one.person)
    summaries = [PersonSummary(person=person, records=n) for person, n in people.items()]
    return {"records": len(rows), "by_person": summaries}


def _stretches(chat: Chat) -> Iterable[PersonSummary]:
    """What the chat adds to each person's history."""
    if chat.between_people:
        whole = {"records": len(chat.messages), "sessions": _sessions(chat)}
        span = _span(one.time for one in chat.messages)
        written = Counter(one.person for one in chat.messages if one.person)
        return [
            PersonSummary.model_validate({"person": person, "own": n, **whole, **span})
            for person, n in written.items()
        ]
    histories: dict[str | None, list[Message]] = defaultdict(list)
    for message in chat.messages:
        histories[message.person].append(message)
    return [
        PersonSummary(
            person=person or name_of_unnamed(said),
            records=len(said),
            own=sum(one.role == "user" for one in said),
            sessions=_sessions(Chat(said)),
            **_span(one.time for one in said),
        )
        for person, said in histories.items()
    ]


def _joined(stretches: Sequence[PersonSummary]) -> PersonSummary:
    return PersonSummary(
        person=stretches[0].person,
        records=sum(one.records for one in stretches),
        own=sum(one.own or 0 for one in stretches),
        sessions=sum(one.sessions or 0 for one in stretches),
        **_span(time for one in stretches for time in (one.first, one.last)),
    )


def _sessions(chat: Chat) -> int:
    return len(
        {(chat.between_people or one.person, one.session) for one in chat.messages if one.session}
    )


def _span(times: Iterable[datetime | None]) -> dict[str, Any]:
    known = [time for time in times if time]
    return {"first": min(known, default=None), "last": max(known, default=None)}


def _tallies(**values: Iterable[str | None]) -> dict[str, dict[str, int]]:
    tallies = {name: Counter(filter(None, found)) for name, found in values.items()}
    return {name: dict(tally.most_common()) for name, tally in tallies.items() if tally}


def _few(records: Sequence[_One]) -> list[_One]:
    """The first three and the last."""
    return [*records[:3], *records[3:][-1:]]


def _sample(key: str | None, about: str | None, text: str) -> Sample:
    return Sample(id=key, about=about, text=text[:_LONGEST_SAMPLE])
