"""Bringing two sides' labels into one vocabulary: by the user's map, then by two fixed rules."""

from collections.abc import Mapping

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.audit.spelling import normal_form

BINARY_SCALES = (("no", "yes"), ("false", "true"), ("0", "1"), ("n", "y"), ("f", "t"))
AS_YES_NO = {
    label: word for scale in BINARY_SCALES for label, word in zip(scale, ("no", "yes"), strict=True)
}
_ANSWER_AS_YES_NO = {"correct": "yes", "hallucination": "no", "omission": "no"}


def apply_map(
    human: Side, judge: Side, label_map: Mapping[str, str]
) -> tuple[Side, Side, list[str]]:
    """Rename the judge's labels, and the people's only where the judge has no such label.

    Renaming both would undo a map such as 0=1, 1=0, for sides that use the same labels apart.
    """
    names = _checked(label_map)
    of_judge = {old: new for old, new in names.items() if old in judge.vocabulary}
    others = {old: new for old, new in names.items() if old not in of_judge}
    of_human = {old: new for old, new in others.items() if old in human.vocabulary}
    notes = [
        f"Renamed {whose} labels: {', '.join(f'{old} to {new}' for old, new in used.items())}."
        for whose, used in (("the judge's", of_judge), ("the raters'", of_human))
        if used
    ]
    if unused := [old for old in others if old not in of_human]:
        notes.append(f"The map names {listed(unused)}, which neither side uses.")
    return human.renamed(of_human), judge.renamed(of_judge), notes


def unify_binary(
    human: Side, judge: Side, scale: tuple[str, ...]
) -> tuple[Side, Side, tuple[str, ...], list[str]]:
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


def _checked(label_map: Mapping[str, str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for written_old, written_new in label_map.items():
        old, new = normal_form(str(written_old)), normal_form(str(written_new))
        if not old or not new:
            raise InputError(
                f"the map '{written_old}={written_new}' has an empty label",
                fix="write FROM=TO, such as --map correct=yes",
            )
        if names.setdefault(old, new) != new:
            raise InputError(f"the map renames '{old}' twice", fix="give each label one new name")
    return names
