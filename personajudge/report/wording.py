"""Phrases that several printers, and the page, share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IDS_SHOWN = 3


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides instead of obeying them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def signed(value: float | None) -> str:
    return "undefined" if value is None else f"{value:+.3f}"


def spelt(key: str) -> str:
    return "F1" if key == "f1" else key.replace("_", " ")


def counted(n: int, one: str, several: str | None = None) -> str:
    return f"{n:,} {one if n == 1 else several or one + 's'}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def resampled(cluster: str, clusters: int) -> str:
    units = "items" if cluster == "id" else f"clusters, by {cluster}"
    return f"intervals resample {clusters:,} {units}"


def first_ids(ids: Sequence[str]) -> str:
    return ", ".join([*ids[:_IDS_SHOWN], "..."] if len(ids) > _IDS_SHOWN else ids)


def left_out_counts(left_out: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(
        f"{len(ids):,} {why.replace('_', ' ')} ({first_ids(ids)})" for why, ids in left_out.items()
    )


def names_by_remark(remarks: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    """Of (name, remark) pairs, so that a remark about several things is made once."""
    names = defaultdict(list)
    for name, remark in remarks:
        if remark:
            names[remark].append(name)
    return names
