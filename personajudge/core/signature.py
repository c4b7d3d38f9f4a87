"""Hashes: the signature of all that moves a number, and those that tie verdicts to their items."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

from personajudge.cache import digest
from personajudge.core.errors import InputError
from personajudge.core.records import Item, Verdict
from personajudge.core.version import VERSION

Signature = dict[str, JsonValue]


def short_hash(content: object) -> str:
    return digest(content)[:12]


def sign(settings: Signature) -> Signature:
    """Add the version, and an `id` that is equal only when all the rest is."""
    signed = {**settings, "version": VERSION}
    return {"id": short_hash(signed), **signed}


def item_hash(item: Item) -> str:
    """Spacing is left out, as it changes when a file is saved in another format."""
    texts = (item.prompt or "", item.reply, *item.reference)
    return _as_text(short_hash([" ".join(text.split()) for text in texts]))


def checksum(verdict: Mapping[str, object]) -> str:
    """It stops fitting when a person corrects the judgment."""
    keys = ("id", "criterion", "status", "label", "score")
    return _as_text(short_hash([verdict.get(key) for key in keys]))


class VerdictsHash:
    """The same in any order of rows."""

    def __init__(self, verdicts: Iterable[Verdict] = ()) -> None:
        self._total = 0
        self.add(verdicts)

    def add(self, verdicts: Iterable[Verdict]) -> None:
        for one in verdicts:
            self._total += int(short_hash([one.id, one.criterion, one.label, one.item_hash]), 16)

    @property
    def value(self) -> str:
        return _as_text(short_hash(self._total))


def other_replies(items: Mapping[str, Item], judged: Iterable[tuple[str, object]]) -> list[str]:
    """Of (id, item hash) pairs, the ids under which `items` has another reply than was judged."""
    known = {name: given for name, given in judged if given and name in items}
    return [name for name, given in known.items() if given != item_hash(items[name])]


def not_the_judged(ids: Sequence[str], file: str | None) -> InputError:
    return InputError(
        f"these are not the items that were judged: {len(ids):,} have another prompt, reply or "
        f"reference, such as '{ids[0]}'",
        file=file,
        fix="give the file that was graded, with the same reading options, or grade this one",
    )


def _as_text(digits: str) -> str:
    """A spreadsheet would take 12e345 for a number."""
    return f"h{digits}"
