"""Which labels a criterion has, and in what order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.metaeval.labels import (
    LabelSet,
    is_number,
    normal_form,
    nothing_in_common,
    side_named,
)

ScaleSource = Literal["option", "verdicts", "numeric", "binary", "unordered"]

BINARY_SCALES = (("no", "yes"), ("false", "true"), ("0", "1"), ("n", "y"), ("f", "t"))
KNOWN_PAIRS = (*BINARY_SCALES, ("fail", "pass"), ("incorrect", "correct"))
AS_YES_NO = {
    label: word for scale in BINARY_SCALES for label, word in zip(scale, ("no", "yes"), strict=True)
}

PREFERENCES = ("b", "tie", "a")

_ANSWER_AS_YES_NO = {"correct": "yes", "hallucination": "no", "omission": "no"}
# More than this is free text or a continuous score, whose table would only fill the memory.
_MOST_LEVELS = 200


@dataclass(frozen=True)
class Scale:
    labels: tuple[str, ...]
    source: ScaleSource

    @property
    def has_order(self) -> bool:
        return self.source != "unordered"

    @property
    def numbers(self) -> list[float] | None:
        """The labels' values, if every one is a number."""
        return list(map(float, self.labels)) if all(map(is_number, self.labels)) else None

    @property
    def has_distances(self) -> bool:
        """Two labels are one step apart whichever comes first."""
        return self.has_order or len(self.labels) <= 2

    def positions(self, labels: Iterable[str | None]) -> list[int]:
        """Where each label is on the scale, from 0."""
        return [self.labels.index(label) for label in labels]


def parse_scale(scale: str | Sequence[str | float] | None) -> tuple[str, ...]:
    """The user's scale, from a list or from text with commas. Empty when there is none."""
    if scale is None:
        return ()
    written = scale.split(",") if isinstance(scale, str) else scale
    labels = tuple(normal_form(str(label)) for label in written)
    if len(labels) < 2 or "" in labels or len(set(labels)) < len(labels):
        raise InputError(
            f"the scale needs two or more labels, none empty or repeated; it is [{listed(labels)}]",
            fix="list each label once, worst first, such as --scale low,medium,high",
        )
    return labels


def unify_spellings(
    human: LabelSet, judge: LabelSet, scale: tuple[str, ...]
) -> tuple[LabelSet, LabelSet, tuple[str, ...], list[str]]:
    """Make one scale of sides that give the same answers in different words."""
    if judge.vocabulary != set(PREFERENCES):
        return _unify_binary(human, judge, scale)
    # Beside a 0, the numbers could as well run from the worst to the best.
    spelt = (one for one in sorted(human.labels) if not (is_number(one) and "0" in human.labels))
    names = {one: side for one in spelt if (side := side_named(one)) and side != one}
    notes = [f"Read {', '.join(f'{old} as {new}' for old, new in names.items())}."] * bool(names)
    return human.renamed(names), judge, scale, notes


def _unify_binary(
    human: LabelSet, judge: LabelSet, scale: tuple[str, ...]
) -> tuple[LabelSet, LabelSet, tuple[str, ...], list[str]]:
    """Make one yes/no scale of sides that answer yes or no in different words."""
    notes = []
    human_is_binary = bool(human.labels) and human.vocabulary <= AS_YES_NO.keys()
    if human_is_binary and judge.vocabulary and judge.vocabulary <= _ANSWER_AS_YES_NO.keys():
        judge = judge.renamed(_ANSWER_AS_YES_NO)
        scale = tuple(dict.fromkeys(_ANSWER_AS_YES_NO.get(label, label) for label in scale))
        notes.append(
            "The raters answered yes or no, so the judge's correct counts as yes, "
            "and its hallucination and omission as no."
        )
    used = human.vocabulary | judge.vocabulary | set(scale)
    if used <= AS_YES_NO.keys() and not any(used <= set(pair) for pair in BINARY_SCALES):
        human, judge = human.renamed(AS_YES_NO), judge.renamed(AS_YES_NO)
        scale = tuple(dict.fromkeys(AS_YES_NO[label] for label in scale))
        notes.append("Read true and 1 as yes, and false and 0 as no.")
    return human, judge, scale, notes


def choose_scale(human: LabelSet, judge: LabelSet, given: tuple[str, ...]) -> Scale:
    """The given scale, else the verdicts' own, else what the labels themselves show."""
    used = human.labels | judge.labels
    binary = next((Scale(pair, "binary") for pair in KNOWN_PAIRS if used <= set(pair)), None)
    known = (
        Scale(given, "option")
        if given
        else _scale_of_rows(judge) or _scale_of_rows(human) or binary
    )
    if known and used <= set(known.labels):
        return known
    if human.labels and judge.labels and human.labels.isdisjoint(judge.labels):
        sides = ((side.source, sorted(side.labels)) for side in (human, judge))
        fix = "rename labels with --map FROM=TO, or list them all with --scale"
        raise nothing_in_common("label", *sides, fix=fix)
    if known:
        _require_on_scale(human, known)
        _require_on_scale(judge, known)
    return _inferred(used, human, judge)


def _scale_of_rows(labels: LabelSet) -> Scale | None:
    examples = {row.scale: row for row in reversed(labels.rows) if row.scale}
    scales = {
        tuple(dict.fromkeys(map(labels.normalise, written))): row
        for written, row in examples.items()
    }
    if len(scales) > 1:
        (one, row), (another, _) = list(scales.items())[:2]
        raise labels.error(
            row,
            "scale",
            f"one criterion has two scales, [{listed(one)}] and [{listed(another)}]",
            "audit each rubric's verdicts apart, or give one scale with --scale",
        )
    return Scale(next(iter(scales)), "verdicts") if scales else None


def _require_on_scale(labels: LabelSet, scale: Scale) -> None:
    for row in labels.rows:
        label = labels.label_of(row)
        if label is not None and label not in scale.labels:
            renamed = "" if label == normal_form(row.label or "") else f", read as '{label}',"
            raise labels.error(
                row,
                "label",
                f"'{row.label}'{renamed} is not on the scale {listed(scale.labels)}",
                "correct it, rename it with --map FROM=TO, or list every label with --scale",
            )


def _inferred(used: set[str], human: LabelSet, judge: LabelSet) -> Scale:
    are_numbers = all(map(is_number, used))
    levels: Sequence[str | int] = sorted(used, key=Decimal if are_numbers else str)
    if are_numbers and not any("." in label for label in used):
        # Weights count steps, so 2 and 5 must stay three apart when nobody gave a 3 or a 4.
        levels = range(int(levels[0]), int(levels[-1]) + 1)
    if (count := len(levels)) > _MOST_LEVELS:
        raise InputError(
            f"the labels in {human.source} and {judge.source} make a scale of {count:,} levels",
            fix="kappa compares categories: group the labels into a few, or list them with --scale",
        )
    return Scale(tuple(map(str, levels)), "numeric" if are_numbers else "unordered")
