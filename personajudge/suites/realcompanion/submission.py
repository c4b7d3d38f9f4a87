"""A submission: its rows, and what a system handed in, matched to the items."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from personajudge.core.english.language import is_english
from personajudge.core.english.stance import declines, guesses_anyway
from personajudge.core.output_kinds import rows_of
from personajudge.core.readers import Columns, Row, TableSource, read_table
from personajudge.core.readers.columns import PERSON_NAMES
from personajudge.core.readers.notices import listed, shown
from personajudge.core.readers.rows import refuse_repeats
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.text import fold, without_reasoning
from personajudge.suites.realcompanion.corpus import Corpus
from personajudge.suites.realcompanion.items import TRACKS, SuiteItem, message_ids, one_of

_COLUMNS = Columns(
    {
        "item": ("id", "item_id"),
        "person": (*PERSON_NAMES, "subject"),
        "reply": ("answer", "response"),
        "retrieved": ("retrieved_ids",),
        "gate": ("gate_score",),
        **dict.fromkeys(("track", "abstained", "status"), ()),
    },
    required=("item",),
)


@dataclass(frozen=True)
class Entry:
    """One row. None is what the row does not say; `failed` marks a system's own error."""

    reply: str | None = None
    retrieved: tuple[str, ...] | None = None
    abstained: bool | None = None
    gate: float | None = None
    failed: bool = False


@dataclass(frozen=True)
class Submission:
    """`entries` are by the items' keys. `unknown` names the rows that match no item."""

    entries: Mapping[str, Entry]
    unknown: Sequence[str] = ()

    def of(self, item: SuiteItem) -> Entry:
        return self.entries.get(item.key, Entry())


def read_submission(source: TableSource, corpus: Corpus) -> Submission:
    rows = read_table(source, _COLUMNS)
    if not any({"reply", "retrieved", "abstained", "gate"} & row.columns.keys() for row in rows):
        raise rows[0].error(
            "reply", "there is nothing to score", "add reply, retrieved, abstained or gate"
        )
    by_id = defaultdict(list)
    for item in (*corpus.items, *corpus.unscoreable):
        by_id[item.id].append(item)
    matches = [(row, _match(row, by_id[row.required_name("item")])) for row in rows]
    known = [(row, item) for row, item in matches if item]
    if not known:
        raise rows[0].error(
            "item",
            f"no row names an item; the items are {listed([one.id for one in corpus.items])}",
            "use the items' ids, and their person and track",
        )
    refuse_repeats(((row, item.key) for row, item in known), "item", "keep one row for each item")
    return Submission(
        {item.key: _entry(row, item) for row, item in known if item.scoreable},
        [row.required_name("item") for row, item in matches if item is None],
    )


SUBMISSION = rows_of("a submission", "track", "subject", "item")


def submission_row(
    item: SuiteItem, reply: str | None, retrieved: Sequence[str] | None, failure: str | None
) -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "track": item.track,
        "subject": item.person,
        "item": item.id,
        "retrieved": None if retrieved is None else list(retrieved),
        "reply": reply,
        **({"status": "failed", "failure": failure} if failure else {}),
    }


def stray_ids(corpus: Corpus, submission: Submission) -> Iterator[str]:
    """`unknown` or `late`, for each retrieved id that the system could not have seen."""
    for item in corpus.items if corpus.chats else ():
        chat = corpus.chats[item.person]
        visible = chat.visible(item)
        for one in submission.of(item).retrieved or ():
            if one not in chat.position:
                yield "unknown"
            elif chat.position[one] >= visible:
                yield "late"


def _match(row: Row, same_id: Sequence[SuiteItem]) -> SuiteItem | None:
    track, person = one_of(row, "track", row.get("track"), TRACKS), row.name("person")
    found = [
        one
        for one in same_id
        if track in (None, one.track)
        and not (person and one.person and _differ(person, one.person))
    ]
    if len(found) > 1:
        raise row.error(
            "item",
            f"{len(found)} items have the id {shown(found[0].id)}",
            "add the row's `subject` and `track`",
        )
    return next(iter(found), None)


def _differ(first: str, second: str) -> bool:
    return fold(first) != fold(second)


def _entry(row: Row, item: SuiteItem) -> Entry:
    # A grid cannot tell an empty list from none.
    has_list = row.get("retrieved") is not None or (row.origin.grid and "retrieved" in row.columns)
    retrieved = message_ids(row, "retrieved") if has_list else None
    if (row.name("status") or "").lower() == "failed":
        return Entry(retrieved=retrieved or None, failed=True)
    reply, abstained = row.text("reply"), row.flag("abstained")
    if abstained is None:
        abstained = _seems_to_abstain(item, reply, retrieved)
    return Entry(reply, retrieved, abstained, _gate(row))


def _seems_to_abstain(
    item: SuiteItem, reply: str | None, retrieved: Sequence[str] | None
) -> bool | None:
    """A question is abstained from by declining it, and a chat turn by fetching nothing."""
    if item.is_question and reply is not None:
        said = without_reasoning(reply)
        if not said:
            return True
        return declines(said) and not guesses_anyway(said) if is_english(said) else None
    return None if retrieved is None else not retrieved


def _gate(row: Row) -> float | None:
    text = row.known("gate") and row.label("gate")
    if not text:
        return None
    try:
        number = float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise row.error(
            "gate", f"{shown(text)} is not a number", "give one that rises with the need for memory"
        )
    return number
