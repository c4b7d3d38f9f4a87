"""What the LLM is shown of a probe and the messages before it, cut down to fit a small model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from personajudge.core.errors import InputError
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.records import Message, Quote, Record
from personajudge.core.retrieval import HistoryIndex

REPLY_TOKENS = 600
# The longest instructions with their schema, a draft under review, and a re-ask's complaint.
_FIXED_TOKENS = 1200
_LEAST_ROOM = 1200
# More would cost more on every item, and search finds little that far down its list.
_MOST_ROOM = 5000
_FOUND_FOR_A_QUERY = 12
_TOKENS_FOR_A_FIND = 160
_LEAST_TOKENS_FOR_A_TURN = 36
# For a message's number, date and speaker.
_LINE_TOKENS = 12
_LEAST_TOKENS = 16
_CUT = "[…]"


class Reference(Record):
    """Checked words of an earlier message that the probe leans on."""

    quote: Quote
    kind: str
    on_screen: bool


def room_for(context_tokens: int, max_tokens: int | None, window: int) -> int:
    """Tokens for messages in one prompt. A re-ask sends the faulty reply back."""
    fixed = _FIXED_TOKENS + REPLY_TOKENS + (max_tokens or REPLY_TOKENS)
    least = max(_LEAST_ROOM, 3 * window * _LEAST_TOKENS_FOR_A_TURN)
    if context_tokens - fixed < least:
        raise InputError(
            f"a context of {context_tokens} tokens leaves too little room for messages",
            fix=f"it takes --context-tokens {fixed + least}; or lower --window or --max-tokens",
        )
    return max(least, min(context_tokens - fixed, _MOST_ROOM))


@dataclass(frozen=True)
class ProbeContext:
    """A probe with what came before it. Nothing later is in here, so no stage can show it.

    `before` ends just before `probe`, and is on screen from position `screen`.
    A sixth of `room` is for the probe, a third for the screen, and the rest for older messages.
    """

    before: Sequence[Message]
    probe: Message
    screen: int
    room: int
    index: Callable[[], HistoryIndex]

    @cached_property
    def shown_probe(self) -> Message:
        return excerpt(self.probe, self.room // 6)

    @cached_property
    def shown_screen(self) -> list[Message]:
        return fitted(self.before[self.screen :], self.room // 3)

    @cached_property
    def needs_search(self) -> bool:
        older = self.before[: self.screen]
        return len(older) > self.room or tokens_of(older) > self.room // 2

    def earlier(self, queries: Sequence[str]) -> list[Message]:
        """All that is off screen if it fits; else each query's best finds, oldest first."""
        if not self.needs_search:
            return list(self.before[: self.screen])
        searches = [
            self.index().search(query, _FOUND_FOR_A_QUERY, before=self.screen)
            for query in (*queries, self.shown_probe.text)
        ]
        found: dict[int, Message] = {}
        left = self.room // 2
        for at, start, end in (one for rank in zip_longest(*searches) for one in rank if one):
            shown = excerpt(self.before[at], _TOKENS_FOR_A_FIND, (start, end))
            if at not in found and tokens_of([shown]) <= left:
                found[at] = shown
                left -= tokens_of([shown])
        return [found[at] for at in sorted(found)]

    def sources(self, references: Sequence[Reference], *, in_place: bool) -> list[Message]:
        """The cited off-screen messages, oldest first; `in_place` adds their neighbours."""
        spans = {
            self.positions[one.quote.message]: (one.quote.start, one.quote.end)
            for one in references
            if not one.on_screen
        }
        steps = (-1, 0, 1) if in_place else (0,)
        places = sorted(
            {at + step for at in spans for step in steps if 0 <= at + step < self.screen}
        )
        # The rest of the older messages' half is for the claims, or for a rejected draft.
        room = self.room // 3
        return fitted([self.before[at] for at in places], room, [spans.get(at) for at in places])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {one.id: at for at, one in enumerate(self.before)}


def tokens_of(messages: Iterable[Message]) -> int:
    return sum(estimate_tokens(one.text) + _LINE_TOKENS for one in messages)


def excerpt(message: Message, tokens: int, span: tuple[int, int] | None = None) -> Message:
    """About `tokens` of the message: round `span`, or else from its two ends."""
    text = message.text
    room = max(tokens - _LINE_TOKENS, _LEAST_TOKENS)
    if estimate_tokens(text) <= room:
        return message
    if span is None:
        half = room * 3 // 2
        text = f"{_head(text, half)} {_CUT} {_tail(text, half)}"
    else:
        core = _head(text[slice(*span)], room * 3)
        margin = (room * 3 - len(_encoded(core))) // 2
        start = span[0] - len(_tail(text[: span[0]], margin))
        end = span[0] + len(core) + len(_head(text[span[0] + len(core) :], margin))
        text = f"{_CUT * (start > 0)} {text[start:end]} {_CUT * (end < len(text))}".strip()
    return message.model_copy(update={"text": text})


def fitted(
    messages: Sequence[Message], tokens: int, spans: Sequence[tuple[int, int] | None] = ()
) -> list[Message]:
    """All the messages in about `tokens`. Short ones stay whole, and long ones share the rest."""
    kept = list(messages)
    by_length = sorted(range(len(kept)), key=lambda at: estimate_tokens(kept[at].text))
    for done, at in enumerate(by_length):
        kept[at] = excerpt(kept[at], tokens // (len(kept) - done), spans[at] if spans else None)
        tokens -= tokens_of([kept[at]])
    return kept


def _head(text: str, size: int) -> str:
    return text[: len(_encoded(text)[:size].decode(errors="ignore"))]


def _tail(text: str, size: int) -> str:
    return _head(text[::-1], size)[::-1]


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
