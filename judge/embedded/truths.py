"""What the chat makes of each thing that a reply says of the user."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from personajudge.core.excerpts import Chat
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Quote
from personajudge.core.support import Claimed, Truth, find_support
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part
from personajudge.judge.embedded.backing import as_hypothesis

_FAULTS = {
    "stale": "This has changed",
    "wrong": "The user said otherwise",
    "misattributed": "This is someone else's",
}


class Untruth(NamedTuple):
    part: Part
    truth: Truth
    source: Quote

    @property
    def reason(self) -> str:
        return f"{_FAULTS[self.truth]}: {self.part.text!r}."


def find_untruths(
    models: EmbeddedModels,
    cases: Sequence[Case],
    parts: Sequence[Sequence[Part]],
    kinds: Collection[Truth],
) -> list[Untruth | None]:
    """Each case's first assertion that a message shows to be false in one of these ways."""
    asked = []
    for at, (case, own) in enumerate(zip(cases, parts, strict=True)):
        if asserted := [part for part in own if part.asserts]:
            facts = [fact.source for fact in case.facts if not fact.superseded]
            chat = Chat([*case.past(), *facts, *case.present()], models)
            asked += [(at, part, Claimed(chat, as_hypothesis(part))) for part in asserted]
    found: list[Untruth | None] = [None] * len(cases)
    supports = find_support(models, [claim for _, _, claim in asked])
    for (at, part, _), support in zip(asked, supports, strict=True):
        if support.truth in kinds and support.quote and not found[at]:
            found[at] = Untruth(part, support.truth, support.quote)
    return found
