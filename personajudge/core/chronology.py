"""The order in which one person's messages were said, and which had been said by a given time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate, groupby, pairwise

from personajudge.core.records import Message

# A longer number is a hash, and counts nothing.
_COUNTER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")
# Rows are in order, but for a few seams, if this many steps go forward for each that goes back.
_FORWARD_FOR_EACH_BACK = 4


def in_time_order(messages: Sequence[Message]) -> list[Message]:
    """Oldest first. Ids that count up with the times, or else the rows, settle what times do not.

    A message that nothing places comes last, where it is nobody's past.
    """
    return ordered_and_unplaced(messages)[0]


def ordered_and_unplaced(messages: Sequence[Message]) -> tuple[list[Message], set[str]]:
    """Also the ids of the messages that have no time, among rows that are in no order."""
    if counted := _by_counting_ids(messages):
        return counted, set()
    said = list(reversed(messages) if _is_newest_first(messages) else messages)
    if not _steps([said])[1]:
        return said, set()
    times = _inherited(said)
    for session, places in _sessions(said).items():
        own = [said[at] for at in places]
        if session is not None and any(one.time for one in own):
            for at, time in zip(places, _inherited(own), strict=True):
                times[at] = time
    order = sorted(range(len(said)), key=lambda at: times[at] or datetime.max)
    unplaced = {one.id for one, time in zip(said, times, strict=True) if time is None}
    return [said[at] for at in order], unplaced


def said_by(messages: Sequence[Message]) -> list[datetime]:
    """For each message, a time by which it and all before it had surely been said.

    One without a time may be as late as the next that has one, unless its session is dated as a
    whole. Where no message has a time, none is held back.
    """
    dates: dict[str | None, set[datetime]] = defaultdict(set)
    for one in messages:
        if one.time:
            dates[one.session].add(one.time)
    times = []
    later = datetime.max if dates else datetime.min
    for one in reversed(messages):
        own = dates.get(one.session, ()) if one.session is not None else ()
        later = one.time or min([later, *own] if len(own) == 1 else [later])
        times.append(later)
    return list(accumulate(reversed(times), max))


def _by_counting_ids(messages: Sequence[Message]) -> list[Message] | None:
    times = [one.time for one in messages if one.time]
    # Without two times, nothing shows which way the ids count; with all in order, none is needed.
    is_settled = len(times) == len(messages) and all(a < b for a, b in pairwise(times))
    if is_settled or len(set(times)) < 2:
        return None
    pattern = _COUNTER.sub("0", messages[0].id)
    if any(_COUNTER.sub("0", one.id) != pattern for one in messages):
        return None
    counted = sorted(messages, key=lambda one: [*map(int, _COUNTER.findall(one.id))])
    return None if _steps([counted])[1] else counted


def _is_newest_first(messages: Sequence[Message]) -> bool:
    if not (overall := _steps([messages]))[1]:
        return False
    sessions = [[messages[at] for at in places] for places in _sessions(messages).values()]
    forward, back = _steps(sessions)
    if forward > back or (forward == back and overall[0] >= overall[1]):
        return False
    # Where whole blocks share a time, each may still run forward. People speak first.
    timed = (one for one in messages if one.time)
    blocks = [list(block) for _, block in groupby(timed, lambda one: one.time)]
    blocks = blocks if back > forward else sessions
    lead = sum((block[0].role == "user") - (block[-1].role == "user") for block in blocks)
    return 2 * lead <= len(blocks) if back > forward else 2 * lead < -len(blocks)


def _sessions(messages: Sequence[Message]) -> dict[str | None, list[int]]:
    places = defaultdict(list)
    for at, one in enumerate(messages):
        places[one.session].append(at)
    return places


def _steps(runs: Iterable[Sequence[Message]]) -> tuple[int, int]:
    """How often time goes forward from one dated message to the next, and how often back."""
    forward = back = 0
    for run in runs:
        for earlier, later in pairwise(one.time for one in run if one.time):
            forward += earlier < later
            back += earlier > later
    return forward, back


def _inherited(messages: Sequence[Message]) -> list[datetime | None]:
    """A message without a time follows the one before it, if the rows' order means anything."""
    times = [one.time for one in messages]
    forward, back = _steps([messages])
    if forward < _FORWARD_FOR_EACH_BACK * back:
        return times
    before = next(filter(None, times), None)
    return [before := time or before for time in times]
