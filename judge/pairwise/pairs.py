"""Reading pairs of replies: from two files, or from one with a column for each."""

import os
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Final

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.readers import Histories, HistorySource
from personajudge.core.readers.chats.chat import ROLES, lists_objects_with
from personajudge.core.readers.items import ITEM_COLUMNS, PAIR_COLUMNS, items_in, turn_text
from personajudge.core.readers.logs import CONVERSATION, PER, TURN, is_from_a_log
from personajudge.core.readers.notices import collecting, listed, shown, warn
from personajudge.core.readers.rows import Row
from personajudge.core.readers.source import as_source
from personajudge.core.readers.tables import read_table
from personajudge.core.records import Item, Tags
from personajudge.core.temporary import Spool
from personajudge.core.text import without_reasoning
from personajudge.judge.cases import card_columns, column_text
from personajudge.judge.replies import Replies, ReplySource, read_replies
from personajudge.rubrics import Rubric

A: Final = "A"
B: Final = "B"
# The tag that says which reply has more characters.
LONGER: Final = "longer_reply"

_USER = "user: "
_NOT_SHARED = "[left out: the two logs differ here]"


class Pair(Item):
    """Its `reply` holds both, so that its hash and every report do."""

    a: str
    b: str

    @classmethod
    def of(cls, item: Item, a: str, b: str) -> "Pair":
        a, b = without_reasoning(a).strip(), without_reasoning(b).strip()
        longer = A if len(a) > len(b) else B if len(b) > len(a) else "neither"
        own = {"reply": f"A: {a}\n\nB: {b}", "tags": item.tags | {LONGER: longer}, "a": a, "b": b}
        return cls(**dict(item) | own)


@dataclass(frozen=True)
class Pairs(Replies):
    """`unpaired` has, under A or B, the ids of that side's items which the other lacks."""

    unpaired: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def warnings(self) -> Iterator[str]:
        for side, ids in self.unpaired.items():
            yield f"{len(ids):,} item(s) are only in {side}, and are left out: {listed(ids)}."


def rereadable(source: Any) -> Any:
    """A pipe or a generator gives its rows only once."""
    if isinstance(source, str | os.PathLike):
        return as_source(source)
    return list(source) if isinstance(source, Iterator) else source


def holds_pairs(source: Any) -> bool:
    """Of a `rereadable` source: whether it has columns for two replies, and none for one."""
    with suppress(InputError), collecting():
        return not ITEM_COLUMNS.are_satisfied_by(read_table(source, PAIR_COLUMNS)[0].tags())
    return False


def read_pairs(
    a: ReplySource,
    b: ReplySource | None = None,
    history: HistorySource | None = None,
    rubric: Rubric | None = None,
    *,
    character: PathArg | None = None,
) -> Pairs:
    """Without `b`, `a` has both replies of a pair in one row."""
    history = rereadable(history)
    if b is None:
        items, seconds = _two_columns(a)
        # As any items, they may get their card from a file or from the history.
        both = read_replies(items, history, rubric, character=character)
        pairs = (
            Pair.of(own.model_copy(update={"tags": carded.tags}), own.reply, second)
            for own, carded, second in zip(items, both.items, seconds, strict=True)
        )
        return Pairs(Spool(pairs), both.history, both.settings)
    first, second = (read_replies(one, history, rubric, character=character) for one in (a, b))
    twins, unpaired = _twins(first.items, second.items, file_of(a), file_of(b))
    if rubric is not None:
        _warn_of_unshared_columns(twins, rubric, file_of(b))
    histories = first.history or second.history
    if history is None and first.history and second.history:
        histories = _shared_history(first.history, second.history, twins, file_of(b))
    merged = Spool(_merged(*twin, file_of(b)) for twin in twins)
    return Pairs(merged, histories, first.settings, unpaired)


def _two_columns(source: Any) -> tuple[list[Item], list[str]]:
    try:
        rows = read_table(source, PAIR_COLUMNS)
    except InputError as error:
        if error.field in PAIR_COLUMNS.required and error.problem.startswith("there is no"):
            second = "give a second file with the other replies (to `audit`, as --against)"
            error.fix = f"{second}, or {error.fix}"
        raise
    items, seconds = [], []
    for row, item in zip(rows, items_in(rows, replies=False), strict=True):
        (before, first), (other, second) = (_chat(row, side) for side in PAIR_COLUMNS.required)
        if [*map(_plain, before)] != [*map(_plain, other)]:
            problem = "the two chats differ before their last message"
            raise row.error("reply_b", problem, "give both replies the same turns before them")
        prompt = item.prompt
        if before and before[-1].startswith(_USER):
            prompt = before.pop().removeprefix(_USER)
        own = {"reply": first, "prompt": prompt, "context": item.context or tuple(before)}
        items.append(item.model_copy(update=own))
        seconds.append(second)
    return items, seconds


def _chat(row: Row, side: str) -> tuple[list[str], str]:
    """The turns before a reply, and the reply. Preference data often has a list of messages."""
    messages = row.get(side)
    if not lists_objects_with(messages, "role"):
        # A sheet cannot tell an empty text from none.
        return [], row.text(side) or "" if row.origin.grid else row.required_text(side)
    *before, last = (turn_text(one, row) for one in row.members(side))
    role, _, reply = last.partition(": ")
    if ROLES.get(role.lower()) != "assistant":
        raise row.error(side, "the last message is not the assistant's", "end it with the reply")
    return before, reply


def _twins(
    ours: Sequence[Item], theirs: Sequence[Item], file_a: str | None, file_b: str | None
) -> tuple[list[tuple[Item, Item]], dict[str, tuple[str, ...]]]:
    """The items that are on both sides, and the ids of each side's others."""
    by_id = _has_ids(ours) and _has_ids(theirs)
    if by_id and any(is_from_a_log(side[0].tags) for side in (ours, theirs)):
        # Each run of a product may give its messages new ids.
        by_id = not {one.id for one in ours}.isdisjoint(one.id for one in theirs)
    left, right = (
        dict(_by_id(side) if by_id else _by_prompt(side, file))
        for side, file in ((ours, file_a), (theirs, file_b))
    )
    how = "id" if by_id else "person and prompt"
    if left.keys().isdisjoint(right):
        raise InputError(
            f"no item has the {how} of one in {file_a or A}; the ids are "
            f"{listed([one.id for one in theirs[:3]])} here, and "
            f"{listed([one.id for one in ours[:3]])} there",
            file=file_b,
            fix="give both replies to a prompt the same id",
        )
    unpaired = {
        name: ids
        for name, side, other in ((A, left, right), (B, right, left))
        if (ids := tuple(one.id for key, one in side.items() if key not in other))
    }
    twins = [(one, right[key]) for key, one in left.items() if key in right]
    if _has_ids(theirs) and not _has_ids(ours):
        twins = [(one.model_copy(update={"id": other.id}), other) for one, other in twins]
    return twins, unpaired


def _has_ids(items: Iterable[Item]) -> bool:
    return any(one.id != f"item-{place}" for place, one in enumerate(items, 1))


def _by_id(items: Iterable[Item]) -> Iterator[tuple[Hashable, Item]]:
    return ((one.id, one) for one in items)


def _by_prompt(items: Iterable[Item], file: str | None) -> Iterator[tuple[Hashable, Item]]:
    """A prompt that comes again is paired with the other side's next."""
    seen: Counter[Hashable] = Counter()
    for one in items:
        is_logged = is_from_a_log(one.tags)
        if not (one.prompt or one.probe or one.context):
            raise InputError(
                "this item has no prompt to be paired by, and not both files have ids",
                file=file,
                row=one.row,
                fix="give both files an id column",
            )
        asked = _plain(one.prompt) or (str(one.tags[PER]) if is_logged else one.probe)
        key = one.person, asked, _plain(one.context)
        seen[key] += 1
        yield (key, seen[key]), one


def _plain(value: str | tuple[str, ...] | None) -> str:
    """Spacing and the form of accents change when a file is saved by another program."""
    text = " ".join(value) if isinstance(value, tuple) else value or ""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _merged(ours: Item, theirs: Item, file: str | None) -> Pair:
    """What either side says of the occasion holds for both, and nothing tells them apart."""
    logged = next((one for one in (ours, theirs) if is_from_a_log(one.tags)), None)
    fields: dict[str, Any] = {}
    for name in ("prompt", "context", "reference", "person", "probe"):
        one, other = getattr(ours, name), getattr(theirs, name)
        # A log makes up its own names for these.
        is_made_up = logged is not None and name in ("person", "probe")
        fields[name] = getattr(logged, name) if is_made_up else one or other
        if one and other and _plain(one) != _plain(other) and not is_made_up:
            raise InputError(
                f"the replies of '{ours.id}' cannot be compared: the {name} is "
                f"{shown(_plain(other))} here, and {shown(_plain(one))} in the first file",
                file=file,
                row=theirs.row,
                field=name,
                fix=f"give both the same {name}, or take the item out",
            )
    earlier = min((ours, theirs), key=lambda one: (one.cutoff is None, one.cutoff))
    needs = {ours.needs_memory, theirs.needs_memory} - {None}
    cited = ours.evidence
    if cited != theirs.evidence:
        cited = tuple(sorted({*cited, *theirs.evidence}))
    fields |= {
        "evidence": cited,
        "needs_memory": needs.pop() if len(needs) == 1 else None,
        "time": earlier.time,
        "whole_day": earlier.whole_day,
        "tags": _shared_tags(ours, theirs, logged),
    }
    return Pair.of(ours.model_copy(update=fields), ours.reply, theirs.reply)


def _shared_tags(ours: Item, theirs: Item, logged: Item | None) -> Tags:
    """Less those that differ, but for a turn's place in its log."""
    tags = ours.tags | theirs.tags
    shared = {name: one for name, one in tags.items() if ours.tags.get(name, one) == one}
    own = logged.tags if logged else {}
    return shared | {name: own[name] for name in (PER, CONVERSATION, TURN) if name in own}


def _warn_of_unshared_columns(
    twins: Iterable[tuple[Item, Item]], rubric: Rubric, file: str | None
) -> None:
    columns = {name for one in rubric.criteria for name in one.columns}
    lost = {
        name
        for ours, theirs in twins
        for name in (*columns, *(card_columns(ours) if "character" in rubric.inputs else ()))
        if name not in ("id", "time")
        and len({column_text(ours, name), column_text(theirs, name)} - {""}) > 1
    }
    if lost:
        problem = f"where the two files differ in {listed(sorted(lost))}, the judge sees neither"
        warn(file, f"{problem}; for one card, give --character" if lost - columns else problem)


def _shared_history(
    ours: Histories, theirs: Histories, twins: Iterable[tuple[Item, Item]], file: str | None
) -> Histories:
    """Judged against one log's earlier turns, the other's reply would seem to forget them."""
    person_in_b = {one.person: other.person for one, other in twins}
    kept, left_out = [], 0
    for person, twin in person_in_b.items():
        said = {(one.role, _plain(one.text)) for one in theirs.as_listed(twin)}
        messages = ours.as_listed(person)
        for at, one in enumerate(messages, 1):
            is_shared = (one.role, _plain(one.text)) in said
            left_out += not is_shared and at < len(messages)
            kept.append(one if is_shared else one.model_copy(update={"text": _NOT_SHARED}))
    if left_out:
        warn(
            file,
            f"the logs differ in {left_out:,} earlier message(s), which the judge is not shown",
        )
    return Histories.of(kept)
