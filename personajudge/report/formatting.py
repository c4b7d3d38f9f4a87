"""Figures, counts and users' words as text, spelt alike in every medium."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from personajudge.core.stats.intervals import Estimate, Interval

INTERVAL = "95% interval"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IDS_SHOWN = 3


def figure(value: float | None, *, signed: bool = False, missing: str = "undefined") -> str:
    """`signed` is for a change, which shows its plus sign."""
    return missing if value is None else format(value, "+.3f" if signed else ".3f")


def span(interval: "Interval | None", *, signed: bool = False) -> str:
    if interval is None:
        return "none"
    return " to ".join(figure(end, signed=signed) for end in interval)


def with_interval(
    estimate: "Estimate", *, signed: bool = False, missing: str = "undefined"
) -> tuple[str, str]:
    """The two cells of a figure: its value, and its interval, which is headed `INTERVAL`."""
    value = figure(estimate.value, signed=signed, missing=missing)
    return value, span(estimate.interval, signed=signed)


def dollars(cost: float | None, reason: str | None = None) -> str:
    """`reason` says why the cost is not known."""
    if cost is None:
        return f"unknown ({reason})" if reason else "unknown"
    return f"${cost:.4f}"


def counted(n: int, one: str, several: str | None = None) -> str:
    return f"{n:,} {one if n == 1 else several or one + 's'}"


def key_in_words(key: str) -> str:
    return "F1" if key == "f1" else key.replace("_", " ")


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def resampled(cluster: str, clusters: int) -> str:
    units = "items" if cluster == "id" else f"clusters, by {cluster}"
    return f"intervals resample {clusters:,} {units}"


def first_ids(ids: Sequence[str]) -> str:
    return ", ".join([*ids[:_IDS_SHOWN], "..."] if len(ids) > _IDS_SHOWN else ids)


def left_out_counts(left_out: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(
        f"{len(ids):,} {key_in_words(why)} ({first_ids(ids)})" for why, ids in left_out.items()
    )


def distinct(notes: Iterable[str | None]) -> list[str]:
    """Each note once, in order, less the empty ones."""
    return list(dict.fromkeys(filter(None, notes)))


def names_by_remark(remarks: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    """Of (name, remark) pairs, so that a remark about several things is made once."""
    names = defaultdict(list)
    for name, remark in remarks:
        if remark:
            names[remark].append(name)
    return names


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides instead of obeying them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clipped(text: str, longest: int) -> str:
    """One line of at most `longest` characters. `textwrap.shorten` drops all of a Chinese text."""
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 3].rstrip() + "..."
