"""Which stratum each item is in: by the judge's labels, and by the columns asked for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import PERSON_NAMES, folded
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import scalar_text
from personajudge.core.records import Item
from personajudge.metaeval.audit.sides import UNNAMED, Side
from personajudge.metaeval.audit.spelling import is_number
from personajudge.metaeval.label.results import StratumCount
from personajudge.metaeval.label.sampling import Stratum, inclusion_probabilities
from personajudge.rubrics import Rubric

NONE = "(none)"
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
        return {column: value for column, value in values if value != NONE and column != "person"}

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
    items: Sequence[Item], rubric: Rubric, judge: Side | None, by: Sequence[str]
) -> Strata:
    verdicts = {} if judge is None else _verdicts(judge, rubric)
    tags = dict(_column(items, name) for name in by)
    parts = [*verdicts.values(), *tags.values()]
    of_items = {item.id: tuple(part.get(item.id, NONE) for part in parts) for item in items}
    return Strata(tuple(verdicts), tuple(tags), of_items)


def mismatches(items: Sequence[Item], judge: Side, file: str | None) -> Iterator[str]:
    """Raises InputError if the verdicts are of other items."""
    judge.require_judged({item.id: item for item in items}, file)
    ids = [item.id for item in items]
    unjudged = [one for one in ids if one not in judge.by_id]
    if len(unjudged) == len(ids):
        raise InputError(
            f"no id in common; the verdicts have {listed(list(judge.by_id)[:3])}, "
            f"and the items {listed(ids[:3])}",
            file=judge.source,
            fix="pass the verdicts of these items, under the same ids",
        )
    if unjudged:
        yield f"{len(unjudged):,} item(s) have no verdict, and are a stratum: {listed(unjudged)}."
    if strangers := sorted(judge.by_id.keys() - ids):
        yield f"{len(strangers):,} judged id(s) are not among the items: {listed(strangers)}."


def _verdicts(judge: Side, rubric: Rubric) -> dict[str, dict[str, str]]:
    """On the rubric's criteria; if the judge has none of those, on its own."""
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in judge.rows:
        said = (judge.label_of(row) or NONE) if row.status == "scored" else f"({row.status})"
        found[row.criterion or UNNAMED][row.id].add(said)
    names = [one.id for one in rubric.criteria if one.id in found] or sorted(found)
    return {
        name: _banded({item: "/".join(sorted(said)) for item, said in found[name].items()})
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
                columns[name][item.id] = scalar_text(value).strip() or NONE
    wanted = "person" if folded(asked) in map(folded, PERSON_NAMES) else folded(asked)
    for name, values in columns.items():
        if folded(name) == wanted:
            return name, values
    raise InputError(
        f"the items have no column '{asked}' to stratify by",
        fix=f"give --by one of {listed(sorted(columns))}" if columns else "leave out --by",
    )
