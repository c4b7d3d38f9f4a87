"""One person's history, and where in it an item stands."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import chain, groupby

from personajudge.core.chronology import ordered_and_unplaced, said_by
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.records import Item, Message
from personajudge.core.text import fold
from personajudge.judge.cases import is_conversation
from personajudge.judge.recall import Recall

# A short text such as "hi" may be in the history by chance.
_SHORTEST_TELLING_TEXT = 20
_RECENT_TURNS, _RECENT_TOKENS = 6, 1000
# Where a history names no sessions, a longer silence ends one.
_LONGEST_PAUSE = timedelta(hours=6)


class Timeline:
    def __init__(self, messages: Sequence[Message], models: EmbeddedModels) -> None:
        self.messages, self.unplaced = ordered_and_unplaced(messages)
        self.has_times = any(one.time for one in messages)
        self.position = {message.id: at for at, message in enumerate(self.messages)}
        self._models = models

    def probe_of(self, item: Item) -> int | None:
        """The message that the reply answers: as named, or else found by its words."""
        if item.probe is not None:
            return self.position[item.probe]
        if item.time is not None or not item.prompt:
            return None
        found = self._positions_of("user", item.prompt)
        replies = self._positions_of("assistant", item.reply)
        if answered := [at for at in found if at + 1 in replies]:
            return next((at for at in answered if at >= self._last_cited(item)), answered[-1])
        is_telling = len(found) == 1 and len(item.prompt) >= _SHORTEST_TELLING_TEXT
        return found[0] if is_telling and self._last_cited(item) <= found[0] else None

    def end_for(self, item: Item) -> int:
        """How many messages had been written, the probe among them, when the reply was."""
        if (probe := self.probe_of(item)) is not None:
            return probe if is_conversation(item) or self._is_reply(probe, item) else probe + 1
        # The history may hold the reply itself, which must never be its own evidence.
        replies = self._positions_of("assistant", item.reply)
        if item.cutoff is None:
            later = (at for at in replies if at > self._last_cited(item))
            is_telling = not item.prompt and len(item.reply) >= _SHORTEST_TELLING_TEXT
            return next(later, len(self.messages)) if is_telling else len(self.messages)
        end = bisect_right(self._said_by, item.cutoff)
        # Where either side gives only the day, the exchange itself shows when in it this was.
        day = datetime.combine(item.cutoff, time.min)
        is_rough = item.whole_day or (end and self._said_by[end - 1] == day)
        start = bisect_left(self._said_by, day if is_rough else item.cutoff)
        replies = [at for at in replies if start <= at < end]
        if not is_rough:
            return next(iter(replies), end)
        asked = self._positions_of("user", item.prompt) if item.prompt else []
        ends = [at + 1 for at in asked if start <= at < end]
        found = (
            sorted({*ends} & {*replies})
            or replies * (len(item.reply) >= _SHORTEST_TELLING_TEXT or not item.prompt)
            or ends * (len(item.prompt or "") >= _SHORTEST_TELLING_TEXT)
        )
        return next(
            (at for at in found if at > self._last_cited(item)), found[-1] if found else end
        )

    def asked(self, item: Item) -> range:
        """The user's messages that are the prompt. It is empty if the history lacks them."""
        end = self.end_for(item)
        if is_conversation(item) or not end or self.messages[end - 1].role != "user":
            return range(end, end)
        last = self.messages[end - 1].text
        is_named = self.probe_of(item) == end - 1 or fold(last) == fold(item.prompt or "")
        follows = not item.prompt and self._is_reply(end, item) and self._go_together(end - 1, end)
        if not (self._has_place(item) and (is_named or follows)):
            return range(end, end)
        # In a log, several messages in a row are one prompt.
        start, rest = end - 1, (item.prompt or "").rstrip().removesuffix(last.strip()).rstrip()
        while rest and start and (one := self.messages[start - 1]).role == "user":
            if not f"\n{rest}".endswith(f"\n{one.text.strip()}"):
                break
            start, rest = start - 1, rest.removesuffix(one.text.strip()).rstrip()
        return range(start, end)

    def recent(self, item: Item) -> range:
        """The last turns of the session before the prompt, or before a reply that has none."""
        asked = self.asked(item)
        start = stop = asked.start
        if not asked and item.probe is not None and self.probe_of(item) == stop - 1:
            start -= 1
        elif not (asked or (self._is_reply(stop, item) and self._has_place(item))):
            return range(stop, stop)
        while start and self._go_together(start - 1, start):
            more = self.messages[start - 1 : stop]
            turns = len([*groupby(one.role for one in more)])
            is_long = sum(estimate_tokens(one.text) for one in more) > _RECENT_TOKENS
            if turns > _RECENT_TURNS or len(more) > 2 * _RECENT_TURNS or (is_long and turns > 2):
                break
            start -= 1
        return range(start, stop)

    def pinned(self, item: Item) -> Item:
        """The item, in a place that does not hang on its reply, so that it can be given another."""
        end = self.end_for(item)
        if not end or self.end_for(item.model_copy(update={"reply": ""})) == end:
            return item
        return item.model_copy(update={"probe": self.messages[end - 1].id})

    def time_of(self, item: Item) -> datetime | None:
        """When the reply was written, or else the last time known before it, if it has a place."""
        end = self.end_for(item)
        if item.time or (end == len(self.messages) and self.probe_of(item) is None):
            return item.cutoff
        nearest = chain(range(end - 1, -1, -1), range(end, len(self.messages)))
        times = (self.messages[at].time for at in nearest) if self.has_times else ()
        return next(filter(None, times), None)

    def at(self, positions: Iterable[int]) -> tuple[Message, ...]:
        return tuple(self.messages[at] for at in sorted(positions))

    def _has_place(self, item: Item) -> bool:
        is_named = item.time is not None or self.probe_of(item) is not None
        return is_named or self.end_for(item) < len(self.messages)

    def _is_reply(self, at: int, item: Item) -> bool:
        if at >= len(self.messages) or self.messages[at].role != "assistant":
            return False
        text = self.messages[at].text
        is_its_start = item.probe is not None and item.reply.lstrip().startswith(
            f"{text.strip()}\n"
        )
        return is_its_start or fold(text) == fold(item.reply)

    def _go_together(self, first: int, second: int) -> bool:
        one, other = self.messages[first], self.messages[second]
        if one.session is not None or other.session is not None:
            return one.session == other.session
        return not (one.time and other.time) or other.time - one.time <= _LONGEST_PAUSE

    def _positions_of(self, role: str, text: str) -> list[int]:
        return self._by_text.get((role, fold(text)), [])

    def _last_cited(self, item: Item) -> int:
        return max((self.position[one] for one in item.evidence), default=-1)

    @cached_property
    def recall(self) -> Recall:
        return Recall(self.messages, self._models)

    @cached_property
    def _by_text(self) -> dict[tuple[str, str], list[int]]:
        positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, message in enumerate(self.messages):
            positions[message.role, fold(message.text)].append(at)
        return positions

    @cached_property
    def _said_by(self) -> list[datetime]:
        return said_by(self.messages)
