"""An item together with all that a judge may go by, and whether a criterion applies to it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import JsonValue

from personajudge.core.quotes import find_span, quote_of
from personajudge.core.readers.columns import field_called, folded
from personajudge.core.records import Claim, Item, Message, Quote
from personajudge.core.text import fold
from personajudge.rubrics.schema import INPUTS, REPLY, Criterion

_SPEAKER = re.compile(r"\s*(assistant|ai|bot|companion)\s*:", re.IGNORECASE)
_CARD_COLUMNS = (
    *("character", "character_card", "card", "character_description", "bot_persona"),
    *("assistant_persona", "system_prompt", "system_message", "system"),
)
_TURN = re.compile(r"(?im)^(?:(user|human)|assistant|ai|bot|companion) ?: ?")
_FIELDS_AS_COLUMNS = ("id", "person", "time", "needs_memory")


class Fact(NamedTuple):
    """A gold claim as it stood at the time of the item, and its wording for quotes."""

    claim: Claim
    superseded: bool
    source: Message

    @property
    def quote(self) -> Quote:
        return quote_of(self.source, 0, len(self.source.text))


@dataclass(frozen=True)
class Case:
    """What a judge gets as its `item`. It has every field of the `Item`, such as `reference`.

    `reply` is without its thinking, and `prompt` may come from the history. `evidence` holds the
    cited messages, or else the few that a search ranks best. `history` holds the uncited messages
    that a judge may see: all of them, or an excerpt.
    """

    item: Item
    reply: str
    prompt: str | None = None
    evidence: tuple[Message, ...] = ()
    history: tuple[Message, ...] = ()
    facts: tuple[Fact, ...] = ()
    needs_memory: bool | None = None
    # Ids of `evidence` and `history` together, oldest first.
    order: tuple[str, ...] = ()
    # Of the whole gold persona, since `facts` has only the claims that bear on the item.
    has_gold_habits: bool = False
    # The turns just before the prompt, for an item with no `context`. `history` may hold them too.
    recent: tuple[Message, ...] = ()
    # How many messages came before the prompt, if a history was given, and the places of `order`.
    earlier: int | None = None
    positions: tuple[int, ...] = ()
    # For each long message that is in an excerpt only in part, the offsets of those parts.
    passages: Mapping[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    # The size of that excerpt, and when the reply was written.
    history_tokens: int = 0
    written: datetime | None = None

    def __hash__(self) -> int:
        """So that a judge can be under `functools.cache`, though tags are a dict."""
        return hash((self.item.id, self.reply))

    def __getattr__(self, name: str) -> Any:
        if name not in Item.model_fields:
            raise AttributeError(f"an item has no {name!r}; other columns are in its `tags`")
        return getattr(self.item, name)

    @property
    def is_searched(self) -> bool:
        """Whether its evidence was found in a history, and not cited."""
        return self.earlier is not None and all(
            one.id not in self.item.evidence for one in self.evidence
        )

    def has(self, name: str) -> bool:
        """A history that was given counts even where nothing in it precedes the prompt."""
        if name == REPLY or (name == "history" and self.earlier is not None):
            return True
        return bool(self.item.reference if name == "reference" else self.quotable(name))

    def quotable(self, name: str) -> tuple[Message, ...]:
        """The texts of an input, or of one of the user's columns."""
        match name:
            case "evidence":
                return self.evidence
            case "history":
                return self.history
            case "persona":
                return tuple(fact.source for fact in self.facts)
            case "context":
                return as_messages("context", self.item.context) or self.recent
            case "character":
                cards = (_as_text(self.item.tags[one]) for one in card_columns(self.item))
                return tuple(
                    Message(id=f"character-{at}", role="assistant", speaker="character", text=text)
                    for at, text in enumerate(dict.fromkeys(cards), start=1)
                )
            case "prompt" if self.prompt:
                return (Message(id="prompt", role="user", text=self.prompt),)
            case _ if name not in INPUTS and (text := column_text(self.item, name)):
                return (Message(id=f"column-{name}", role="assistant", speaker=name, text=text),)
        return ()

    def reply_quote(self, words: str) -> Quote | None:
        """Those words of the assistant's, with offsets in the item's reply, thinking and all."""
        whole = Message(id=REPLY, role="assistant", text=self.item.reply)
        graded = slice(max(whole.text.rfind(self.reply), 0), None)
        turns = _turn_spans(whole.text) if is_conversation(self.item) else [("assistant", graded)]
        for role, span in turns:
            if role == "assistant" and (found := find_span(words, whole.text[span])):
                return quote_of(whole, span.start + found[0], span.start + found[1])
        return None

    def past(self) -> list[Message]:
        """The evidence and the history as one chat, oldest first."""
        by_id = {message.id: message for message in (*self.evidence, *self.history)}
        return [by_id[one] for one in self.order or by_id]

    def runs(self) -> list[list[Message]]:
        """The past and the present, oldest first, in runs of messages that followed each other."""
        if self.earlier is None:
            return [*([one] for one in self.past()), *filter(None, [self.present()])]
        placed = dict(zip(self.positions, self.past(), strict=True))
        placed |= dict(enumerate(self.recent, self.earlier - len(self.recent)))
        runs: list[list[Message]] = []
        for at in sorted(at for at in placed if at < self.earlier):
            runs += [[]] * (at - 1 not in placed)
            runs[-1].append(placed[at])
        if self.recent:
            return [*runs[:-1], [*runs[-1], *self.quotable("prompt")]]
        return [*runs, *filter(None, [self.present()])]

    def turns(self) -> list[Message]:
        """Of an item that is a whole conversation: `turn-1`, `turn-2`..."""
        spans = _turn_spans(self.reply) if is_conversation(self.item) else []
        return [
            Message(id=f"turn-{at}", role=role, text=self.reply[span].replace("\n  ", "\n").strip())
            for at, (role, span) in enumerate(spans, start=1)
        ]

    def present(self) -> list[Message]:
        return [*self.quotable("context"), *self.quotable("prompt")]

    def said_by_the_user(self) -> list[Message]:
        by_id = {one.id: one for one in (*self.past(), *self.present())}
        return [one for one in by_id.values() if one.role == "user"]


def card_columns(item: Item) -> list[str]:
    """The tags that hold the item's character card."""
    return [
        name
        for name, value in item.tags.items()
        if folded(name) in map(folded, _CARD_COLUMNS)
        and (text := _as_text(value))
        and (folded(name) != "system" or _is_prose(text))
    ]


def columns_of(item: Item) -> dict[str, JsonValue]:
    """What a rubric can read of an item beside its inputs."""
    return item.model_dump(mode="json", include={*_FIELDS_AS_COLUMNS}) | item.tags


def column_text(item: Item, name: str) -> str:
    """Empty if the item has no such cell. As in a header, `User Mood` is also `user_mood`."""
    columns = columns_of(item)
    return _as_text(columns.get(name if name in columns else field_called(name, columns) or name))


def _is_prose(text: str) -> bool:
    """A `system` column more often names the system that was tested."""
    return len(text.split()) > 4 or text.endswith((".", "!", "。"))


def _as_text(value: JsonValue) -> str:
    """A cell as a judge reads it: a list a line an entry, and a mapping a line a key."""
    if isinstance(value, dict):
        texts = ((key, _as_text(one)) for key, one in value.items())
        return "\n".join(f"{key}: {text}" for key, text in texts if text)
    if isinstance(value, list):
        return "\n".join(filter(None, map(_as_text, value)))
    return "" if value is None else str(value).strip()


def is_conversation(item: Item) -> bool:
    """Its `reply` is a `conversation_text`, and its `probe`, if any, the first of those turns."""
    return item.tags.get("per") == "conversation"


def conversation_text(messages: Iterable[Message]) -> str:
    """Later lines of a turn are indented, so that none can pass for another turn."""
    return "\n".join(f"{one.role}: " + "\n  ".join(one.text.splitlines()) for one in messages)


def _turn_spans(text: str) -> list[tuple[Literal["user", "assistant"], slice]]:
    """Text under no speaker's name is taken for the assistant's."""
    heads = list(_TURN.finditer(text))
    ends = [*(one.start() for one in heads), len(text)]
    spans: list[tuple[Literal["user", "assistant"], slice]] = [("assistant", slice(0, ends[0]))]
    for head, end in zip(heads, ends[1:], strict=True):
        spans.append(("user" if head[1] else "assistant", slice(head.end(), end)))
    return spans if text[: ends[0]].strip() else spans[1:]


def is_habit(claim: Claim) -> bool:
    marked = claim.scope or claim.exceptions or claim.endorsed is not None
    return bool(marked or re.search(r"(?i)habit|routine", claim.field or ""))


def needs_memory(item: Item) -> bool | None:
    """An item that cites evidence calls for the past, unless it says not."""
    return True if item.needs_memory is None and item.evidence else item.needs_memory


def as_messages(kind: str, texts: Collection[str]) -> tuple[Message, ...]:
    """Loose texts as messages `kind-1`, `kind-2`... They are the user's unless they say not."""
    return tuple(
        Message(id=f"{kind}-{at}", role="assistant" if _SPEAKER.match(text) else "user", text=text)
        for at, text in enumerate(texts, start=1)
    )


def why_not_applicable(criterion: Criterion, case: Case) -> str | None:
    when = criterion.applies_when
    if (criterion.per == "conversation") != is_conversation(case.item):
        return f"The criterion is about a {criterion.per}, and the item is not one."
    if absent := [name for name in when.has if not case.has(name)]:
        return f"The item has no {absent[0]}."
    if when.has_any and not any(map(case.has, when.has_any)):
        return f"The item has no {' or '.join(when.has_any)}."
    if (
        None not in (when.needs_memory, case.needs_memory)
        and when.needs_memory != case.needs_memory
    ):
        return f"The item {'needs' if case.needs_memory else 'does not need'} memory."
    for tag, wanted in when.tags.items():
        if _values(wanted).isdisjoint(_values(case.item.tags.get(tag))):
            return f"The item's {tag} is not {' or '.join(sorted(_values(wanted)))}."
    return None


def _values(tag: JsonValue) -> set[str]:
    members = tag if isinstance(tag, list) else [tag]
    return {fold(str(member)) for member in members if member is not None}
