"""Memobase: profile items as its API and its client return them, or as lines of text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import BULLET, clauses, listed_facts
from personajudge.core.readers.dumps.records import (
    DumpFormat,
    Entry,
    Memory,
    first_of,
    keys_of,
    left_out_notice,
)
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.persona_shapes import NumberedValues
from personajudge.core.readers.rows import Cells, Origin, as_id

# The time of a mention, which Memobase's prompts write into the content.
_STAMP = re.compile(r"\[mention(?:ed)?\b[^\[\]]{0,200}\]|\[提及[^\[\]]{0,200}\]", re.I)
_DESCRIBED = re.compile(r"([^\s:]+):\s([^\s:]*)\s[-–—]\s(.*)")
_IN_CONTEXT = re.compile(r"([^\s:]+)::([^:]*):\s(.*)")
_PROFILE_HEADING = re.compile(r"#+ (?:User (?:Current Profile|Background)|用户当前状态|用户背景)")
_ITEM_KEYS = {"id", "content", "createdat", "updatedat"}
_OWN_TOPICS = ("basic_info", "contact_info", "life_event")
_TOKEN = re.compile(r"[a-zA-Z]{1,10}|[0-9]{1,3}|[^\w\s]+|[^\W\d_]")
# The client asks for 1,000 tokens. Ours is a rough count.
_NEAR_THE_BUDGET = range(850, 1200)
_TO_GET_ALL = "call profile with a larger max_token_size"


def _is_record(cells: Cells, under: str) -> bool:
    keys = keys_of(cells)
    if "content" in keys:
        return "subtopic" in keys_of(first_of(cells, "attributes")) or (
            {"topic", "subtopic"} <= keys and not keys.isdisjoint(("id", "createdat"))
        )
    return {"id", "eventdata"} <= keys or _is_profile_tree(cells)


def _is_profile_tree(cells: JsonValue) -> bool:
    """The client's {topic: {sub_topic: item}}."""
    if not isinstance(cells, dict):
        return False
    topics = [topic for topic in cells.values() if isinstance(topic, dict)]
    items = [keys_of(item) for topic in topics for item in topic.values()]
    return (
        len(topics) == len(cells)
        and bool(items)
        and all({"id", "content"} <= keys <= _ITEM_KEYS for keys in items)
    )


def _read(entries: Sequence[Entry]) -> Iterator[Memory]:
    tokens: Counter[str | None] = Counter()
    for item in (item for entry in entries for item in _items(entry)):
        person = item.name("person", "user_id")
        if item.has("event_data"):
            yield Memory(item, person, left_out="events, which are no part of the profile")
            continue
        field, content = _field(item), item.text("content")
        tokens[item.owner or person] += len(_TOKEN.findall(f"{field}: {content}"))
        # A stamp ends a fact, whether or not a semicolon follows.
        facts = [fact.strip(" ,") for fact in clauses(_STAMP.sub(";", content))]
        facts = [BULLET.sub("", fact) for fact in facts]
        yield Memory(item, person, [one for fact in facts for one in listed_facts(field, fact)])
    if any(count in _NEAR_THE_BUDGET for count in tokens.values()):
        warn(
            entries[0].origin.file,
            "the profile has about 1,000 tokens, where memobase stops by default, so it may be "
            f"cut; missing memories lower recall, so {_TO_GET_ALL}",
        )


def _items(entry: Entry) -> Iterator[Entry]:
    if not _is_profile_tree(entry.cells):
        yield entry
        return
    for topic, members in entry.cells.items():
        for sub_topic, item in members.items() if isinstance(members, dict) else ():
            content = first_of(item, "content")
            yield replace(entry, cells={"topic": topic, "sub_topic": sub_topic, "content": content})


def _field(item: Entry) -> str | None:
    attributes = item.get("attributes")
    holder = replace(item, cells=attributes) if isinstance(attributes, dict) else item
    parts = (holder.name("topic"), holder.name("sub_topic"))
    return ".".join(part for part in parts if part and part != "NONE") or None


def _as_items(values: NumberedValues, origin: Origin, is_named: bool) -> NumberedValues:
    for number, value in values:
        code = as_id(first_of(value, "errno") or 0)
        if keys_of(value) == {"data", "errno", "errmsg"} and code != "0":
            problem = f"this is an error from Memobase: {shown(first_of(value, 'errmsg'))}"
            raise InputError(problem, file=origin.file, row=number, fix="take the dump again")
    return _from_lines(values, origin, is_named=is_named) or values


def _from_lines(values: NumberedValues, origin: Origin, *, is_named: bool) -> NumberedValues | None:
    """The items in the text of `describe` or of `context`; None if it is any other text."""
    if len(values) == 1 and isinstance(values[0][1], list):
        values = list(enumerate(values[0][1], 1))
    if not all(isinstance(value, str) for _, value in values):
        return None
    lines = [
        (number, BULLET.sub("", line.strip()))
        for number, value in values
        for line in str(value).split("\n")
        if line.strip()
    ]
    has_heading = any(_PROFILE_HEADING.match(line) for _, line in lines)
    if has_heading and any(_IN_CONTEXT.fullmatch(line) for _, line in lines):
        return _from_context(lines, origin)
    found = [_IN_CONTEXT.fullmatch(line) or _DESCRIBED.fullmatch(line) for _, line in lines]
    matches = [one for one in found if one]
    # Anyone may write "work: nurse - night shifts", so the shape alone does not tell.
    is_telling = any(
        one.re is _IN_CONTEXT or one[1] in _OWN_TOPICS or _STAMP.search(one[3]) for one in matches
    )
    if not is_named and not (is_telling and len(matches) == len(lines)):
        return None
    return [(n, _item(one) if one else line) for (n, line), one in zip(lines, found, strict=True)]


def _from_context(lines: Sequence[tuple[int | None, str]], origin: Origin) -> NumberedValues:
    items: list[tuple[int | None, JsonValue]] = []
    skipped = []
    last: re.Match[str] | None = None
    for number, line in lines:
        if found := _IN_CONTEXT.fullmatch(line):
            last = found
            items.append((number, _item(found)))
        elif last and not line.startswith(("#", "---", "<")):
            items.append((number, {**_item(last), "content": line}))
        else:
            last = None
            skipped.append(number)
    warn(origin.file, left_out_notice(skipped, "line", "events and the prompt's own words"))
    return items


def _item(line: re.Match[str]) -> Cells:
    return {"attributes": {"topic": line[1], "sub_topic": line[2]}, "content": line[3]}


FORMAT = DumpFormat(
    "memobase",
    _read,
    _is_record,
    holders=("profiles", "events"),
    to_get_all=_TO_GET_ALL,
    prepare=_as_items,
    is_whole=_is_profile_tree,
)
