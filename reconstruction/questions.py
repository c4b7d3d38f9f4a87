"""The small questions that scoring asks of either engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from personajudge.core.models.questions import Failure
from personajudge.core.records import Message
from personajudge.core.signature import Signature
from personajudge.core.support import Support
from personajudge.reconstruction.statements import Statement

Relation = Literal["same", "partial", "conflict", "unrelated"]
Ended = Literal["neither", "gold", "prediction"]


@dataclass(frozen=True)
class Link:
    """What a prediction is to the gold claim at position `gold`.

    `ended` names the side that alone words the fact as over ("used to"). The relation then
    sets that aside, since only the matcher knows which claims are marked as past. `whole` is
    false for a match that has the main fact, and lacks some detail.
    """

    gold: int
    relation: Relation
    strength: float
    ended: Ended = "neither"
    whole: bool = True


class ClaimJudge(Protocol):
    def describe(self) -> Signature: ...

    async def link(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> Sequence[list[Link] | Failure]:
        """For each prediction, the gold claims that it bears on.

        With `only_same`, the caller reads no other relation, so those need not be told apart.
        """

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> Sequence[int | Failure]:
        """Coverage, 0 to 2, of gold claims that no one prediction states, given their parts."""

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> Sequence[Support | Failure]:
        """Whether each claim is true of the person. What its `known` claims state is true."""

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> Sequence[bool | Failure]:
        """Whether the messages at the given positions back each claim.

        One that has `known` claims has been found true.
        """
