"""Replies to grade, one a row."""

import re
from collections.abc import Iterable, Iterator, Mapping

from pydantic import JsonValue

from personajudge.core.files import PathArg
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES, Columns, folded
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.rows import Row, Rows, as_id, refuse_repeats_among_many, scalar_text
from personajudge.core.readers.tables import read_table
from personajudge.core.readers.times import TimeReader
from personajudge.core.records import Item
from personajudge.core.temporary import Keep, Spool

ItemSource = PathArg | Iterable[Mapping[str, object] | Item]

_ID_LIST = re.compile(r"(?:[A-Za-z][\w:.-]*\d ?[,;] ?)+[A-Za-z][\w:.-]*\d")
_USUAL_NAMES = {
    "id": ("item_id", "sample_id", "example_id"),
    "reply": (
        *("response", "answer", "output", "completion", "prediction"),
        *("model_answer", "model_response", "model_output", "actual_output"),
        *("generated_answer", "predicted_answer", "generated_text", "generation"),
        *("bot_response", "assistant_response", "llm_response", "llm_output", "ai_response"),
    ),
    "prompt": ("question", "query", "input", "user_input"),
    "reference": (
        *("references", "gold", "expected", "target", "ground_truth"),
        *("gold_answer", "reference_answer", "expected_answer", "expected_output"),
    ),
    "evidence": ("evidence_ids",),
    "context": ("contexts",),
    "needs_memory": (),
    "person": PERSON_NAMES,
    "probe": ("probe_id",),
    "time": TIME_NAMES,
}
_LAST_RESORTS = {
    "id": ("question_id", "qid"),
    "reply": ("content", "hypothesis", "pred", "predictions", "outputs", "sampled"),
    "prompt": ("instruction", "request", "user_message", "user_query"),
    "reference": (
        *("ideal", "ground_truths", "targets", "golden_answer", "correct_answer"),
        *("reference_output", "expected_response"),
    ),
}
ITEM_COLUMNS = Columns(_USUAL_NAMES, required=("reply",), last_resorts=_LAST_RESORTS)

_REPLY_STEMS = ("reply", *_USUAL_NAMES["reply"], "text", "candidate", "option", "conversation")
PAIR_COLUMNS = Columns(
    {
        **{field: names for field, names in _USUAL_NAMES.items() if field != "reply"},
        **{
            f"reply_{side}": [
                name
                for stem in _REPLY_STEMS
                for name in (stem + side, stem + number, side + stem, f"model{side}{stem}")
                if name != f"reply{side}"
            ]
            for side, number in (("a", "1"), ("b", "2"))
        },
    },
    required=("reply_a", "reply_b"),
    last_resorts={
        **{field: names for field, names in _LAST_RESORTS.items() if field != "reply"},
        "reply_a": ("a", "chosen", "chosen_response", "response_chosen", "candidate", "new"),
        "reply_b": ("b", "rejected", "rejected_response", "response_rejected", "baseline", "old"),
    },
)


def read_items(source: ItemSource, *, replies: bool = True) -> list[Item]:
    """Items in file order. Without an id column, ids are item-1, item-2..., with a warning.

    With `replies` false, the items are questions: they need a reference, and a reply may be absent.
    """
    return list(items_in(item_rows(source, list, replies=replies), replies=replies))


def spool_items(source: ItemSource, *, replies: bool = True) -> Spool[Item]:
    """As `read_items`, in little memory however many they are."""
    return Spool(items_in(item_rows(source, Spool, replies=replies), replies=replies))


def item_rows(source: ItemSource, keep: Keep, *, replies: bool) -> Rows:
    columns = ITEM_COLUMNS if replies else ITEM_COLUMNS.requiring("reference")
    return read_table(source, columns, keep=keep)


def items_in(rows: Rows, *, replies: bool) -> Iterator[Item]:
    _refuse_a_history(rows)
    file = rows.origin.file
    has_ids = "id" in rows.fields
    times = TimeReader(rows.having("time"), "time")
    for place, row in enumerate(rows, 1):
        when = times.written(row, "time")
        # A sheet or a data frame cannot tell an empty text from none.
        may_be_null = not replies or (rows.origin.grid and "reply" in row.columns)
        yield row.build(
            Item,
            id=row.required_name("id") if has_ids else f"item-{place}",
            reply=row.text("reply") or "" if may_be_null else row.required_text("reply"),
            prompt=row.text("prompt") or None,
            reference=row.texts("reference"),
            evidence=_evidence(row),
            context=tuple(turn_text(entry, row) for entry in row.members("context")),
            needs_memory=row.flag("needs_memory"),
            person=row.name("person"),
            probe=row.name("probe"),
            time=when and when.start,
            whole_day=when is not None and when.period == "day",
            tags=row.tags(),
            row=row.number,
        )
    if has_ids:
        refuse_repeats_among_many(
            lambda: ((row, row.name("id")) for row in rows), "id", "give each item its own id"
        )
    else:
        warn(file, "there is no id column, so the items are named item-1, item-2...")
    unused = rows[0].cells.keys() - rows[0].columns.values()
    if "reference" not in rows[0].columns and "answer" in map(folded, unused):
        warn(file, "'answer' is kept as a tag; if it is the gold, give --column reference=answer")


def _refuse_a_history(rows: Rows) -> None:
    for row in rows:
        if folded(row.columns.get("reply", "")) == "content" and row.cells.get("role") == "user":
            raise row.error(
                "reply",
                "this is a user's message, so the file is a history and not replies to grade",
                "read it as a history",
            )


def _evidence(row: Row) -> tuple[str, ...]:
    """A cell such as `m1; m3` lists ids. Any other text is kept whole."""
    entries = row.texts("evidence")
    if len(entries) == 1 and _ID_LIST.fullmatch(entries[0]):
        entries = tuple(re.split(r" ?[,;] ?", entries[0]))
    return tuple(map(as_id, entries))


def turn_text(entry: JsonValue, row: Row) -> str:
    if not isinstance(entry, list | dict):
        return scalar_text(entry)
    if isinstance(entry, dict):
        turn = {folded(key): value for key, value in entry.items()}
        role, text = turn.get("role") or turn.get("speaker"), turn.get("text", turn.get("content"))
        if isinstance(text, str):
            return f"{role}: {text}" if role else text
    raise row.error(
        "context",
        f"cannot read {shown(entry)} as a turn",
        'give text, or objects like {"role": "user", "text": "..."}',
    )
