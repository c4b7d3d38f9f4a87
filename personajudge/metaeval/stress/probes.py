"""Making the set of probes, sampling it, and writing it out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from random import Random

from personajudge.core.output_kinds import rows_of
from personajudge.core.records import FORMAT_VERSION, Item
from personajudge.core.signature import short_hash
from personajudge.metaeval.stress.kinds import KINDS, expected_of
from personajudge.metaeval.stress.makers import Makers
from personajudge.metaeval.stress.source import Skip, Source

# With any other key, someone has labelled the probes in place.
_KEYS = {"format_version", *Item.model_fields}
PROBES = rows_of(
    "a file of probes", check=lambda row: row["tags"]["stress_kind"] and set(row) <= _KEYS
)


@dataclass(frozen=True)
class Probe:
    kind: str
    source: str
    item: Item


def make_probes(
    sources: Sequence[Source], kinds: Sequence[str], makers: Makers, seed: int
) -> tuple[list[Probe], dict[str, Counter[str]]]:
    """The probes, and for each kind the reasons why items were skipped."""
    probes = []
    skipped: dict[str, Counter[str]] = {kind: Counter() for kind in kinds}
    for source in sources:
        for kind in kinds:
            # A generator for each probe keeps it the same in whatever order the items come.
            rng = Random(f"{seed}:{source.item.id}:{kind}".encode(errors="backslashreplace"))
            try:
                probes.append(_probe(source.item, kind, makers.reply(kind, source, rng)))
            except Skip as reason:
                skipped[kind][str(reason)] += 1
    return probes, skipped


def sampled(probes: Sequence[Probe], most: int | None, seed: int) -> list[Probe]:
    """Kinds take turns, so that a rare kind is not lost among the common ones."""
    if most is None:
        return list(probes)
    shuffled = sorted(probes, key=lambda one: short_hash([seed, one.item.id]))
    by_kind = [[one for one in shuffled if one.kind == kind] for kind in KINDS]
    in_turn = [one.item.id for turn in zip_longest(*by_kind) for one in turn if one]
    chosen = set(in_turn[:most])
    return [one for one in probes if one.item.id in chosen]


def as_row(probe: Probe) -> dict[str, object]:
    row = probe.item.model_dump(mode="json", exclude_defaults=True)
    return {"format_version": FORMAT_VERSION, **row}


def _probe(item: Item, kind: str, reply: str) -> Probe:
    # With the text's hash in the id, verdicts on other probes cannot be taken for these.
    name = f"{item.id}:{kind}:{short_hash([item.prompt, item.reference, reply])[:6]}"
    marks = {"stress_kind": kind, "stress_expected": expected_of(kind), "stress_source": item.id}
    changes = {"id": name, "reply": reply, "tags": {**item.tags, **marks}}
    return Probe(kind, item.id, item.model_copy(update=changes))
