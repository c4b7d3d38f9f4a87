"""A reply with its verdicts, as a row of a listing. Grades and audits both list them."""

from collections.abc import Iterator, Mapping

from personajudge.core.records import Item, Tags
from personajudge.report.page.outcomes import worded

_LONGEST_TAG = 80


def texts_of(item: Item | None) -> dict[str, object]:
    if item is None:
        return {}
    return {"prompt": item.prompt, "reply": item.reply, "reference": item.reference}


def tags_of(tags: Tags, item: Item | None) -> list[tuple[str, str]]:
    """Those that name a stratum: long texts and structures are neither filters nor shown."""
    known = {"needs_memory": item.needs_memory, **item.tags} if item else {}
    return list(_short(known | tags))


def as_facets(tags: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Named apart, since a tag may be called `Person` too."""
    return [(f"Tag: {name}", value) for name, value in tags]


def _short(tags: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in tags.items():
        for member in value if isinstance(value, list) else [value]:
            if isinstance(member, str | int | float) and 0 < len(str(member)) <= _LONGEST_TAG:
                yield name, worded(member)
