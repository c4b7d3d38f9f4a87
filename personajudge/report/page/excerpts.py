"""Quotes in their conversation. Only the messages that are shown reach the page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypedDict

from personajudge.core.chronology import in_time_order
from personajudge.core.quotes import find_quote, quote_holds
from personajudge.core.records import Item, Message, Quote
from personajudge.core.text import fold
from personajudge.judge.cases import Case, as_messages
from personajudge.metaeval.audit.results import Citation
from personajudge.report.sections import ReportInputs
from personajudge.rubrics.schema import REPLY

# Characters kept on each side of a quote, and of a message that is only there for context.
_MARGIN = 400
_MOST_CITED = 8
_LIKE_AN_ID = re.compile(r"[!-~]+")


class Passage(NamedTuple):
    """A message as shown. Every second one of `pieces` is quoted."""

    id: str
    speaker: str
    day: str
    pieces: tuple[str, ...]


class Excerpt(TypedDict, total=False):
    """`lines` are positions in `Excerpts.passages`."""

    lines: list[int]
    note: str


class _Place(NamedTuple):
    chat: Sequence[Message]
    at: int

    @property
    def message(self) -> Message:
        return self.chat[self.at]


class Excerpts:
    def __init__(self, texts: ReportInputs) -> None:
        self._texts = texts
        self.passages: dict[Passage, int] = {}

    def quoted(
        self, quotes: Sequence[Quote | Citation], person: str | None, item: Item | None = None
    ) -> list[Excerpt]:
        """Each quote between the messages before and after it; alone, if it is not found."""
        chats: dict[int, Sequence[Message]] = {}
        marks: dict[int, dict[int, list[Quote]]] = defaultdict(lambda: defaultdict(list))
        alone: list[Excerpt] = []
        for quote in quotes:
            if quote.message == REPLY:
                alone.insert(
                    0, {"lines": [self._number(Passage(REPLY, REPLY, "", ("", quote.text, "")))]}
                )
                continue
            places = [*self._places(quote.message, person), *_in_item(quote.message, item)]
            held = ((place, _held(quote, place.message)) for place in places)
            if found := next(((place, exact) for place, exact in held if exact), None):
                place, exact = found
                chats[id(place.chat)] = place.chat
                marks[id(place.chat)][place.at].append(exact)
            else:
                alone.append(self._alone(quote, differs=bool(places)))
        return [one for key in chats for one in self._around(chats[key], marks[key])] + alone

    def cited(self, item: Item, skip: set[str], are_ids: bool) -> Excerpt | None:
        """The item's evidence, as messages or as its own texts, less the messages in `skip`."""
        messages = []
        for loose in as_messages("evidence", item.evidence):
            if len(places := self._places(loose.text, item.person)) == 1:
                messages.append(places[0].message)
            elif not are_ids and not _LIKE_AN_ID.fullmatch(loose.text):
                messages.append(loose)
        messages = [one for one in messages if one.id not in skip]
        if not messages:
            return None
        excerpt: Excerpt = {"lines": [self._line(one, ()) for one in messages[:_MOST_CITED]]}
        if more := messages[_MOST_CITED:]:
            excerpt["note"] = f"And {len(more):,} more."
        return excerpt

    def _around(self, chat: Sequence[Message], marks: dict[int, list[Quote]]) -> Iterator[Excerpt]:
        shown = sorted(
            {
                near
                for at in marks
                for near in range(max(0, at - 1), min(len(chat), at + 2))
                if chat[near].session == chat[at].session
            }
        )
        lines: list[int] = []
        for at, following in zip(shown, [*shown[1:], None], strict=True):
            lines.append(self._line(chat[at], marks.get(at, ())))
            if following != at + 1:
                yield {"lines": lines}
                lines = []

    def _alone(self, quote: Quote | Citation, differs: bool) -> Excerpt:
        note = "The quote alone: its message was not given to the report."
        if differs:
            note = "The quote alone: the message with this id does not hold it."
        passage = Passage(quote.message or "", quote.speaker or "", "", (f"“{quote.text}”",))
        return {"lines": [self._number(passage)], "note": note}

    def _line(self, message: Message, quotes: Sequence[Quote]) -> int:
        day = f"{message.time:%Y-%m-%d}" if message.time else ""
        pieces = _shortened(_cut(message.text, quotes))
        return self._number(Passage(message.id, message.speaker or message.role, day, pieces))

    def _number(self, passage: Passage) -> int:
        return self.passages.setdefault(passage, len(self.passages))

    def _places(self, message: str | None, person: str | None) -> list[_Place]:
        """People's histories may share ids; another person's message is never the one meant."""
        return [
            place
            for place in self._by_id.get(message or "", ())
            if None in (person, place.message.person)
            or fold(person or "") == fold(place.message.person or "")
        ]

    @cached_property
    def _by_id(self) -> dict[str, list[_Place]]:
        chats = defaultdict(list)
        for message in self._texts.history:
            chats[message.person].append(message)
        places = defaultdict(list)
        for chat in map(in_time_order, chats.values()):
            for at, message in enumerate(chat):
                places[message.id].append(_Place(chat, at))
        return places


def marked_reply(reply: str, quotes: Iterable[Quote | Citation]) -> list[str]:
    """Every second piece is words that a verdict faults."""
    return _cut(reply, [found for one in quotes if (found := _in_reply(one, reply))])


def _in_reply(quote: Quote | Citation, reply: str | None) -> Quote | None:
    if quote.message != REPLY or reply is None:
        return None
    return _held(quote, Message(id=REPLY, role="assistant", text=reply))


def _in_item(message: str | None, item: Item | None) -> Iterator[_Place]:
    """A judge may also quote the item's own texts, under the ids that `grade` gives them."""
    if item is None:
        return
    case = Case(item, item.reply, item.prompt, as_messages("evidence", item.evidence))
    names = ("prompt", "context", "evidence", "character", (message or "").removeprefix("column-"))
    own = {one.id: one for one in chain(case.turns(), *map(case.quotable, names))}
    if message in own:
        yield _Place([own[message]], 0)


def _held(quote: Quote | Citation, message: Message) -> Quote | None:
    if isinstance(quote, Citation):
        return find_quote(quote.text, message)
    return quote if quote_holds(quote, message) else None


def _cut(text: str, quotes: Sequence[Quote]) -> list[str]:
    """Cut here, where offsets count code points; a browser's do not. Overlaps are merged."""
    ends = [0]
    for start, end in sorted((one.start, one.end) for one in quotes):
        if len(ends) > 1 and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            ends += [start, end]
    return [text[start:end] for start, end in zip(ends, [*ends[1:], len(text)], strict=True)]


def _shortened(pieces: list[str]) -> tuple[str, ...]:
    last = len(pieces) - 1
    for at in range(0, len(pieces), 2):
        if len(piece := pieces[at]) > 2 * _MARGIN:
            head = piece[:_MARGIN] if at > 0 or at == last else ""
            pieces[at] = f"{head} […] {piece[-_MARGIN:] if at < last else ''}"
    return tuple(pieces)
