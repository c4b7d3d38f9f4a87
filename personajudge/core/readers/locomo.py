"""LoCoMo's conversations as histories."""

import re
from collections.abc import Iterable

from pydantic import JsonValue

from personajudge.core.readers.columns import Columns
from personajudge.core.readers.notices import shown
from personajudge.core.readers.published import Published, checked, published_time
from personajudge.core.readers.rows import Row, refuse_repeats
from personajudge.core.readers.tables import TableSource, read_table
from personajudge.core.records import Message

LAYOUT = "LoCoMo"

_COLUMNS = Columns(
    {"sample_id": (), "conversation": (), "qa": ()}, required=("sample_id", "conversation")
)
_SESSION = re.compile(r"session_([0-9]{1,9})")
_TIME = "%I:%M %p on %d %B, %Y"


class _Turn(Published):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


def locomo_rows(source: TableSource) -> list[Row]:
    rows = read_table(source, _COLUMNS)
    keyed = ((row, row.required_name("sample_id")) for row in rows)
    refuse_repeats(keyed, "sample_id", "give each conversation its own id")
    return rows


def conversation_messages(row: Row) -> list[Message]:
    """`person` is the conversation. Both speakers are people, so both have the role `user`."""
    conversation = checked(
        dict[str, JsonValue], row.get("conversation"), row, "conversation", LAYOUT
    )
    messages: dict[str, Message] = {}
    for session in sessions_in(conversation):
        field = f"conversation.{session}"
        stamp = conversation.get(f"{session}_date_time")
        time = published_time(stamp, _TIME, row, f"{field}_date_time")
        for turn in checked(list[_Turn], conversation[session], row, field, LAYOUT):
            if turn.dia_id in messages:
                raise row.error(field, f"{shown(turn.dia_id)} is repeated", "use each dia_id once")
            messages[turn.dia_id] = Message(
                id=turn.dia_id,
                role="user",
                text=with_photo(turn.text, turn.blip_caption),
                person=row.required_name("sample_id"),
                speaker=turn.speaker,
                session=session,
                time=time,
            )
    if not messages:
        raise row.error("conversation", "it has no messages", "list them under session_1 and on")
    return list(messages.values())


def sessions_in(keys: Iterable[str]) -> list[str]:
    """By number, so that session_10 follows session_9."""
    numbers = {key: int(found[1]) for key in keys if (found := _SESSION.fullmatch(key))}
    return sorted(numbers, key=numbers.__getitem__)


def with_photo(text: str, caption: str | None) -> str:
    return f"{text} [photo: {caption}]" if caption else text
