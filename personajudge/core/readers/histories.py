"""Many people's histories, of which one at a time need be in memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from personajudge.core.chronology import in_time_order
from personajudge.core.records import Message
from personajudge.core.spool import Keep


@dataclass(frozen=True, eq=False, repr=False)
class Histories(Mapping[str | None, list[Message]]):
    """Each look-up builds a new list of that person's messages, oldest first."""

    _messages: Sequence[Message]
    _positions: Mapping[str | None, Sequence[int]]

    @classmethod
    def of(cls, messages: Iterable[Message], keep: Keep = list) -> Self:
        positions: dict[str | None, array[int]] = defaultdict(lambda: array("I"))

        def noted() -> Iterator[Message]:
            for at, message in enumerate(messages):
                positions[message.person].append(at)
                yield message

        return cls(keep(noted()), dict(positions))

    def renamed(self, names: Mapping[str | None, str | None]) -> Self:
        """`names` maps each wanted key to the one here. The messages keep their own `person`."""
        return replace(self, _positions={new: self._positions[old] for new, old in names.items()})

    def __getitem__(self, person: str | None) -> list[Message]:
        return in_time_order(self.as_listed(person))

    def as_listed(self, person: str | None) -> list[Message]:
        return [self._messages[at] for at in self._positions[person]]

    def __contains__(self, person: object) -> bool:
        return person in self._positions

    def __iter__(self) -> Iterator[str | None]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)
