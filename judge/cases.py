"""An item together with all that a judge may go by, and whether a criterion applies to it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import JsonValue

from personajudge.core.quotes import quote_of
from personajudge.core.records import Claim, Item, Message, Quote
from personajudge.core.text import fold
from personajudge.rubrics.schema import Criterion, Input

_SPEAKER = re.compile(r"\s*(assistant|ai|bot|companion)\s*:", re.IGNORECASE)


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
    cited messages, or else retrieved ones; `history` those retrieved beside the cited.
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

    def __hash__(self) -> int:
        """So that a judge can be under `functools.cache`, though tags are a dict."""
        return hash((self.item.id, self.reply))

    def __getattr__(self, name: str) -> Any:
        if name not in Item.model_fields:
            raise AttributeError(f"an item has no {name!r}; other columns are in its `tags`")
        return getattr(self.item, name)

    def has(self, name: Input) -> bool:
        return bool(self.item.reference if name == "reference" else self.quotable(name))

    def quotable(self, name: Input) -> tuple[Message, ...]:
        match name:
            case "evidence":
                return self.evidence
            case "history":
                return self.history
            case "persona":
                return tuple(fact.source for fact in self.facts)
            case "context":
                return as_messages("context", self.item.context)
            case "prompt" if self.prompt:
                return (Message(id="prompt", role="user", text=self.prompt),)
        return ()

    def past(self) -> list[Message]:
        """The evidence and the history as one chat, oldest first."""
        by_id = {message.id: message for message in (*self.evidence, *self.history)}
        return [by_id[one] for one in self.order or by_id]

    def present(self) -> list[Message]:
        return [*self.quotable("context"), *self.quotable("prompt")]

    def said_by_the_user(self) -> list[Message]:
        return [one for one in (*self.past(), *self.present()) if one.role == "user"]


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
