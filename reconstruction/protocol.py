"""What scoring asks of a matcher. `Matcher` is all that a user's own needs to implement."""

from collections.abc import Awaitable, Sequence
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
    """What a prediction is to one gold claim.

    Attributes:
        gold: The gold claim's position in the list that the matcher was given.
        relation: "same" if the prediction states its main fact, or "partial" or "conflict".
        strength: From 0 to 1. Of rival matches, the stronger is paired.
        ended: The side that alone words the fact as over ("used to"). `relation` then sets
            that aside, since the scorer knows which claims are marked as past.
        whole: False for a match that has the main fact and lacks some detail.
        failure: Why this one pair could not be judged. Its `relation` is then not read.
    """

    gold: int
    relation: Relation
    strength: float = 1.0
    ended: Ended = "neither"
    whole: bool = True
    failure: Failure | None = None


# The answer for one prediction. A gold claim that it does not link to is unrelated.
Links = list[Link] | Failure


class Matcher(Protocol):
    """Tells which predictions state which gold claims. A subclass needs only `match`."""

    def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement]
    ) -> Sequence[Links] | Awaitable[Sequence[Links]]:
        """For each prediction, in order, its links to gold claims. It may be plain or async.

        All the claims are of one person. To find repeats, agreement and recurring errors,
        predictions also stand as `gold`. Rules overrule a link between claims that they decide.
        """
        raise NotImplementedError

    def describe(self) -> Signature:
        """Whatever can move an answer, as JSON values. It goes into the result's signature."""
        return {}


class FullMatcher(Matcher, Protocol):
    """All that the scorer asks. Each method gives one answer for each claim."""

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> Sequence[Links]:
        """With `only_same`, the caller reads no other relation, so those need not be told apart."""

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> Sequence[int | Failure]:
        """Coverage, 0 to 2, of gold claims that no one prediction states wholly.

        Each comes with the predictions that state a part of it.
        """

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


def failure_in(links: Links) -> Failure | None:
    """Why a prediction, or the first of its pairs, could not be judged."""
    if isinstance(links, Failure):
        return links
    return next((link.failure for link in links if link.failure), None)
