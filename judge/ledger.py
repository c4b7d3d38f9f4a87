"""The verdicts of a run, kept on disk as they come and read back in the items' order."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from personajudge.core.identity import checksum, item_hash
from personajudge.core.records import Item, Verdict
from personajudge.core.signature import Signature
from personajudge.core.spool import Lazy, Spool
from personajudge.judge.rulings import Rulings
from personajudge.rubrics import Criterion

Fields = dict[str, Any]


class Ledger:
    """Its rows have no signature: that is known last, since a server may reject a parameter."""

    def __init__(self, items: int, criteria: Sequence[Criterion]) -> None:
        self._criteria = [(one, one.labels) for one in criteria]
        self._entries: Spool[list[Fields]] = Spool()
        self._places = array("I", [0]) * items

    def enter(self, position: int, item: Item, rulings: Rulings) -> None:
        own = {"id": item.id, "person": item.person, "tags": item.tags}
        rows = [
            vars(rulings[one.id])
            | own
            | {"criterion": one.id, "scale": labels, "score": rulings[one.id].score_on(one)}
            for one, labels in self._criteria
        ]
        judged = item_hash(item)
        self._places[position] = len(self._entries)
        self._entries.append(
            [one | {"item_hash": judged, "checksum": checksum(one)} for one in rows]
        )

    def rows_of(self, position: int) -> list[Fields]:
        return self._entries[self._places[position]]

    def signed(self, signature: Signature) -> Sequence[Verdict]:
        return _Verdicts(self, len(self._places), len(self._criteria), signature)


@dataclass(frozen=True, eq=False, repr=False)
class _Verdicts(Lazy[Verdict]):
    ledger: Ledger
    items: int
    criteria: int
    signature: Signature

    def __len__(self) -> int:
        return self.items * self.criteria

    def _at(self, position: int) -> Verdict:
        item, criterion = divmod(position, self.criteria)
        return Verdict(**self.ledger.rows_of(item)[criterion], signature=self.signature)

    def __iter__(self) -> Iterator[Verdict]:
        for item in range(self.items):
            for row in self.ledger.rows_of(item):
                yield Verdict(**row, signature=self.signature)
