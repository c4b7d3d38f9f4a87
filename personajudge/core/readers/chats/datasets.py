"""The conversations of LoCoMo, REALTALK and LongMemEval, without their questions and answers."""

import re
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.readers.chats.chat import (
    NO_TEXT,
    Chat,
    Ids,
    Skips,
    distinct_names,
    shaped,
)
from personajudge.core.readers.chats.parts import Part, records
from personajudge.core.readers.locomo import conversation_messages, sessions_in, with_photo
from personajudge.core.readers.longmemeval import haystack
from personajudge.core.readers.published import Published, published_time
from personajudge.core.readers.rows import Row, refuse_repeats
from personajudge.core.records import Message
from personajudge.core.text import fold

_REALTALK_TIME = "%d.%m.%Y, %H:%M:%S"


class _RealTurn(Published):
    speaker: str
    dia_id: str
    clean_text: str | None
    date_time: str | None = None
    blip_caption: str | list[str] | None = None


def read_locomo(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    """Each conversation has people of its own, whatever their names."""
    rows = list(_rows(parts, "LoCoMo"))
    for place, row in enumerate(rows, 1):
        row.cells.setdefault("sample_id", f"conv-{place}")
        row.columns = {**row.columns, "sample_id": "sample_id"}
    keyed = ((row, row.required_name("sample_id")) for row in rows)
    refuse_repeats(keyed, "sample_id", "give each conversation its own id")
    conversations = [conversation_messages(row) for row in rows]
    voices = dict.fromkeys(
        (m.speaker or "", m.person or "") for said in conversations for m in said
    )
    names = distinct_names({voice: voice for voice in voices})
    return [
        Chat(
            [m.model_copy(update={"person": names[m.speaker or "", m.person or ""]}) for m in said],
            between_people=True,
        )
        for said in conversations
    ]


def read_realtalk(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    """A name is one person in every chat. Among several chats, ids open with the pair's names."""
    rows = list(_rows(parts, "REALTALK"))
    spellings: dict[str, str] = {}
    ids = Ids()
    chats = []
    for row in rows:
        turns = [
            (session, turn)
            for session in sessions_in(row.cells)
            for turn in shaped(list[_RealTurn], row.cells[session], row, "REALTALK", session)
        ]
        pair = sorted({re.sub(r"\W", "", fold(turn.speaker)) for _, turn in turns})
        prefix = "" if len(rows) == 1 else f"{'-'.join(pair)}:"
        messages = []
        for session, turn in turns:
            captions = turn.blip_caption
            caption = "; ".join(captions) if isinstance(captions, list) else captions
            if not (text := with_photo(turn.clean_text or "", caption).strip()):
                skips[NO_TEXT] += 1
                continue
            name = spellings.setdefault(fold(turn.speaker), turn.speaker.strip())
            stamp = turn.date_time or row.cells.get(f"{session}_date_time")
            message = Message(
                id=ids.unique(prefix + turn.dia_id),
                role="user",
                text=text,
                person=name,
                speaker=name,
                session=prefix + session,
                time=published_time(stamp, _REALTALK_TIME, row, f"{session}.date_time"),
            )
            messages.append(message)
        chats.append(Chat(messages, between_people=True))
    return chats


def read_longmemeval(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    rows = enumerate(_rows(parts, "LongMemEval"), 1)
    return [Chat(haystack(row, place).messages) for place, row in rows]


def _rows(parts: Sequence[Part], layout: str) -> Iterator[Row]:
    for row, record in records(parts):
        cells: dict[str, JsonValue] = shaped(dict, record, row, layout)
        yield Row(row.origin, row.number, cells, {name: name for name in cells})
