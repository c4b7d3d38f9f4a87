"""LongMemEval's haystacks as histories, with the names that give the answer away replaced."""

from collections import defaultdict
from datetime import datetime
from typing import Literal, NamedTuple

from personajudge.core.readers.columns import Columns
from personajudge.core.readers.published import Published, checked, published_time
from personajudge.core.readers.rows import Row, refuse_repeats
from personajudge.core.readers.tables import TableSource, read_table
from personajudge.core.records import Message

LAYOUT = "LongMemEval"
TIME_PATTERN = "%Y/%m/%d (%a) %H:%M"

_LISTS = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
_ASKED = ("question_type", "question", "answer", "question_date", "answer_session_ids")
_COLUMNS = Columns(dict.fromkeys(("question_id", *_ASKED, *_LISTS), ()), required=("question_id",))


class _Turn(Published):
    role: Literal["user", "assistant"]
    content: str
    has_answer: bool = False


class Haystack(NamedTuple):
    """`sessions` maps the file's ids to ours; `answering` has the messages marked has_answer."""

    messages: list[Message]
    sessions: dict[str, list[str]]
    answering: list[str]


def longmemeval_rows(source: TableSource) -> list[Row]:
    rows = read_table(source, _COLUMNS)
    keyed = ((row, row.required_name("question_id")) for row in rows)
    refuse_repeats(keyed, "question_id", "give each question its own id")
    return rows


def haystack(row: Row, place: int) -> Haystack:
    """Sessions in time order, as s1, s2...

    The file's own ids are gold: `answer_` marks the evidence, and `_abs` an abstention.
    """
    names = checked(list[str | int], row.get(_LISTS[0]), row, _LISTS[0], LAYOUT)
    dates = checked(list[str], row.get(_LISTS[1]), row, _LISTS[1], LAYOUT)
    sessions = checked(list[list[_Turn]], row.get(_LISTS[2]), row, _LISTS[2], LAYOUT)
    if not len(names) == len(dates) == len(sessions):
        problem = f"there are {len(sessions)} sessions, {len(names)} ids and {len(dates)} dates"
        raise row.error(_LISTS[2], problem, "give each session one id and one date")
    times = [published_time(date, TIME_PATTERN, row, _LISTS[1]) for date in dates]
    found = Haystack([], defaultdict(list), [])
    order = sorted(range(len(sessions)), key=lambda at: times[at] or datetime.min)
    for number, at in enumerate(order, 1):
        found.sessions[str(names[at])].append(f"s{number}")
        for turn_number, turn in enumerate(sessions[at], 1):
            message = Message(
                id=f"s{number}:{turn_number}",
                role=turn.role,
                text=turn.content,
                person=f"history-{place}",
                session=f"s{number}",
                time=times[at],
            )
            found.messages.append(message)
            if turn.has_answer:
                found.answering.append(message.id)
    if not found.messages:
        raise row.error(_LISTS[2], "it has no messages", "give the question its history")
    return found
