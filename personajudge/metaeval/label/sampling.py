"""A stratified sample of fixed size, in which every item has a known chance above zero.

An item's stratum comes from the judge's labels, and from the columns asked for.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import PERSON_NAMES, folded
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import scalar_text
from personajudge.core.records import Item, Label
from personajudge.metaeval.label.results import StratumCount
from personajudge.metaeval.labels import LabelSet, is_number
from personajudge.rubrics import Rubric

Stratum = tuple[str, ...]

_NONE = "(none)"
_MOST_NUMBERS = 11
_BANDS = 4


@dataclass(frozen=True)
class Strata:
    """A stratum is a verdict for each of `criteria`, then a value for each of `columns`."""

    criteria: tuple[str, ...]
    columns: tuple[str, ...]
    of_items: dict[str, Stratum]

    def tags_of(self, item: str) -> dict[str, str]:
        """Less the person, who has a field of their own."""
        values = zip(self.columns, self.of_items[item][len(self.criteria) :], strict=True)
        return {column: value for column, value in values if value != _NONE and column != "person"}

    def counts(self, drawn: Collection[str]) -> tuple[StratumCount, ...]:
        sizes = Counter(self.of_items.values())
        taken = Counter(self.of_items[item] for item in drawn)
        chances = inclusion_probabilities(sizes, len(drawn))
        return tuple(
            StratumCount(
                verdicts=dict(zip(self.criteria, name, strict=False)),
                tags=dict(zip(self.columns, name[len(self.criteria) :], strict=True)),
                items=sizes[name],
                drawn=taken[name],
                inclusion_probability=chances[name],
            )
            for name in sorted(sizes, key=lambda name: (-sizes[name], name))
        )


def stratify(
    items: Sequence[Item], rubric: Rubric, judge: LabelSet | None, by: Sequence[str]
) -> Strata:
    verdicts = {} if judge is None else _verdicts(judge, rubric)
    tags = dict(_column(items, name) for name in by)
    parts = [*verdicts.values(), *tags.values()]
    of_items = {item.id: tuple(part.get(item.id, _NONE) for part in parts) for item in items}
    return Strata(tuple(verdicts), tuple(tags), of_items)


def _verdicts(judge: LabelSet, rubric: Rubric) -> dict[str, dict[str, str]]:
    """On the rubric's criteria; if the judge has none of those, on its own."""
    found = judge.by_criterion()

    def said(rows: Sequence[Label]) -> str:
        labels = {
            (judge.label_of(row) or _NONE) if row.status == "scored" else f"({row.status})"
            for row in rows
        }
        return "/".join(sorted(labels))

    names = [one.id for one in rubric.criteria if one.id in found] or sorted(found)
    return {
        name: _banded({item: said(rows) for item, rows in found[name].by_id.items()})
        for name in names
    }


def _banded(labels: dict[str, str]) -> dict[str, str]:
    """Continuous scores would put each item in a stratum of its own."""
    numbers = {item: float(said) for item, said in labels.items() if is_number(said)}
    if len(set(numbers.values())) <= _MOST_NUMBERS:
        return labels
    low = min(numbers.values())
    step = (max(numbers.values()) - low) / _BANDS
    bands = [f"{low + at * step:.3g} to {low + (at + 1) * step:.3g}" for at in range(_BANDS)]
    return labels | {
        item: bands[min(int((number - low) / step), _BANDS - 1)] for item, number in numbers.items()
    }


def _column(items: Sequence[Item], asked: str) -> tuple[str, dict[str, str]]:
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for item in items:
        cells = {**item.tags, "person": item.person, "needs_memory": item.needs_memory}
        for name, value in cells.items():
            if value is not None:
                columns[name][item.id] = scalar_text(value).strip() or _NONE
    wanted = "person" if folded(asked) in map(folded, PERSON_NAMES) else folded(asked)
    for name, values in columns.items():
        if folded(name) == wanted:
            return name, values
    raise InputError(
        f"the items have no column '{asked}' to stratify by",
        fix=f"give --by one of {listed(sorted(columns))}" if columns else "leave out --by",
    )


def draw(strata: Mapping[str, Stratum], n: int, seed: int) -> dict[str, float]:
    """The inclusion probability of each id drawn, in an order that tells nothing of the strata.

    The draw is systematic, so a stratum gets its share rounded up or down at random. Fixed
    rounding would give small strata no chance at all when there are more of them than `n`.
    """
    members = defaultdict(list)
    for item in sorted(strata):
        members[strata[item]].append(item)
    chances = inclusion_probabilities({name: len(ids) for name, ids in members.items()}, n)
    chance = random.Random(f"sample {seed}")
    reached, drawn = chance.random(), list[tuple[str, float]]()
    for stratum in sorted(members):
        ids = members[stratum]
        reached += chances[stratum] * len(ids)
        count = len(ids) if chances[stratum] == 1 else int(reached) - len(drawn)
        drawn += [(item, chances[stratum]) for item in chance.sample(ids, count)]
    chance.shuffle(drawn)
    return dict(drawn)


def inclusion_probabilities(sizes: Mapping[Stratum, int], n: int) -> dict[Stratum, float]:
    """Half of the sample goes by size, and half evenly to each stratum.

    So rare labels are seen, and yet no label weighs more than twice what it would in a simple
    sample. What a small stratum cannot take goes to the others.
    """
    items = sum(sizes.values())
    if n >= items:
        return dict.fromkeys(sizes, 1.0)
    pull = {name: 1 / items + 1 / (len(sizes) * size) for name, size in sizes.items()}
    room, total = n, sum(pull[name] * size for name, size in sizes.items())
    chances = {}
    for name in sorted(sizes, key=lambda name: (sizes[name], name)):
        chances[name] = min(1.0, round(room * pull[name] / total, 12))
        if chances[name] == 1:
            room, total = room - sizes[name], total - pull[name] * sizes[name]
    return chances
