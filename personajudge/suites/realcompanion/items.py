"""The suite's items: our items format, or the field names that are known of RealCompanion's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from pydantic import JsonValue

from personajudge.core.readers import Columns, Row, TableSource, read_table
from personajudge.core.readers.columns import PERSON_NAMES, TIME_NAMES
from personajudge.core.readers.gaps import is_gap
from personajudge.core.readers.items import turn_text
from personajudge.core.readers.notices import shown
from personajudge.core.readers.rows import as_id, is_blank, refuse_repeats, scalar_text
from personajudge.core.readers.time_spellings import Written
from personajudge.core.readers.times import TimeReader
from personajudge.core.records import end_of_day

TRACKS = ("chat", "qa")
STRATA = ("proportional", "enriched", "abstention")
KINDS = ("tier", "category", "locus")
NO_STRATUM = "unstratified"

_SPELLINGS = {"question": "qa", "questions": "qa"}
_ID_KEYS = ("id", "dayid", "message", "message_id")
_DISTANT_LISTS = ("evidence", "required_context", "profile_refs", "episode_refs")
_COLUMNS = Columns(
    {
        "id": ("item_id", "item"),
        "person": (*PERSON_NAMES, "subject"),
        "probe": ("probe_id", "probe_dayid"),
        "prompt": ("question", "query"),
        "reference": ("references", "gold", "gold_answer", "reference_answer", "reference_reply"),
        "evidence": ("evidence_ids",),
        "time": TIME_NAMES,
        **dict.fromkeys(("context", "needs_memory", "recent_context", *_DISTANT_LISTS[1:]), ()),
    },
    last_resorts={"id": ("question_id", "qid", "probe_dayid"), "reference": ("answer",)},
)


@dataclass(frozen=True)
class SuiteItem:
    """`key` is the id, made longer only if another person or track has the same one.

    `gold` is every cited message, and `distant` those that are not in `recent_context`.
    """

    key: str
    id: str
    person: str | None
    track: str
    stratum: str
    prompt: str | None
    probe: str | None
    time: datetime | None
    reference: tuple[str, ...]
    context: tuple[str, ...]
    gold: tuple[str, ...]
    distant: tuple[str, ...]
    needs_memory: bool
    scoreable: bool
    model_labelled: bool
    kinds: Mapping[str, str]
    row: Row = field(repr=False)

    @property
    def is_control(self) -> bool:
        return self.stratum == "abstention"

    @property
    def asks_in_vain(self) -> bool:
        """A control that calls for the past, such as "did I ever tell you?", and finds nothing."""
        return self.is_control and self.needs_memory

    @property
    def is_question(self) -> bool:
        return self.track == "qa" or self.asks_in_vain

    @property
    def is_memory_dependent(self) -> bool:
        return self.needs_memory and not self.is_control


def read_suite_items(source: TableSource) -> list[SuiteItem]:
    rows = read_table(source, _COLUMNS)
    times = TimeReader(rows, "time")
    items = [_item(row, _cutoff(times.written(row, "time"))) for row in rows]
    refuse_repeats(
        ((one.row, (one.track, one.person, one.id)) for one in items),
        "id",
        "give each of a person's items on one track its own id",
    )
    uses = Counter(one.id for one in items)
    return [
        one if uses[one.id] == 1 else replace(one, key=f"{one.track}/{one.person}/{one.id}")
        for one in items
    ]


def _cutoff(when: Written | None) -> datetime | None:
    """An item that is timed by a bare day keeps that day's messages."""
    return when and (end_of_day(when.start) if when.period == "day" else when.start)


def message_ids(row: Row, name: str) -> tuple[str, ...]:
    """Ids, or objects that hold one."""
    ids = []
    for member in row.members(name):
        found = member
        if isinstance(member, dict):
            found = next((member[key] for key in _ID_KEYS if key in member), None)
        if not isinstance(found, str | int | float):
            raise row.error(
                name, f"cannot read {shown(member)} as a message id", 'write it like ["m1", "m2"]'
            )
        ids.append(as_id(found))
    return tuple(ids)


def one_of(row: Row, name: str, value: JsonValue, allowed: Sequence[str]) -> str | None:
    if is_blank(value) or is_gap(value):
        return None
    spelt = scalar_text(value).strip().lower()
    if (spelt := _SPELLINGS.get(spelt, spelt)) not in allowed:
        raise row.error(name, f"{shown(value)} is not a {name}", f"write {', '.join(allowed)}")
    return spelt


def _item(row: Row, time: datetime | None) -> SuiteItem:
    tags = row.tags()
    probe, prompt = row.name("probe"), row.text("prompt") or None
    if probe is None and prompt is None:
        raise row.error(
            "probe", "the item has no probe and no prompt", "give a message id, or the text asked"
        )
    recent = message_ids(row, "recent_context")
    cited = dict.fromkeys(one for name in _DISTANT_LISTS for one in message_ids(row, name))
    distant = tuple(one for one in cited if one not in recent)
    stated = row.flag("needs_memory")
    name = row.name("id") or probe or row.required_name("id")
    scoreable = scalar_text(tags.get("scoreable", True))
    return SuiteItem(
        key=name,
        id=name,
        person=row.name("person"),
        track=one_of(row, "track", tags.get("track"), TRACKS) or ("chat" if probe else "qa"),
        stratum=one_of(row, "stratum", tags.get("stratum"), STRATA) or NO_STRATUM,
        prompt=prompt,
        probe=probe,
        time=time,
        reference=row.texts("reference"),
        context=tuple(turn_text(entry, row) for entry in row.members("context")),
        gold=(*distant, *dict.fromkeys(recent)),
        distant=distant,
        needs_memory=bool(distant) if stated is None else stated,
        scoreable=scoreable.lower() not in ("false", "no", "0"),
        model_labelled=tags.get("labels") == "model-labelled",
        kinds={kind: scalar_text(tags[kind]) for kind in KINDS if tags.get(kind) is not None},
        row=row,
    )
