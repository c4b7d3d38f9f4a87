"""Hashes that tie a verdict to the reply that it judged, and a result to its verdicts."""

from collections.abc import Iterable, Mapping

from personajudge.core.records import Item, Verdict
from personajudge.core.signature import short_hash


def item_hash(item: Item) -> str:
    """Spacing is left out, as it changes when a file is saved in another format."""
    texts = (item.prompt or "", item.reply, *item.reference)
    return _as_text(short_hash([" ".join(text.split()) for text in texts]))


def checksum(verdict: Mapping[str, object]) -> str:
    """It stops fitting when a person corrects the judgment."""
    keys = ("id", "criterion", "status", "label", "score")
    return _as_text(short_hash([verdict.get(key) for key in keys]))


def verdicts_hash(verdicts: Iterable[Verdict]) -> str:
    """The same in any order of rows."""
    total = sum(int(short_hash([checksum(vars(one)), one.item_hash]), 16) for one in verdicts)
    return _as_text(short_hash(total))


def _as_text(digits: str) -> str:
    """A spreadsheet would take 12e345 for a number."""
    return f"h{digits}"
