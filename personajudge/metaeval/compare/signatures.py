"""Whether results were measured in the same way."""

import json
from collections.abc import Sequence

from personajudge.core.errors import InputError
from personajudge.core.signature import Signature
from personajudge.metaeval.compare.systems import System

_LONGEST_VALUE = 60


def check_signatures(systems: Sequence[System], *, allowed: bool) -> tuple[list[str], list[str]]:
    """The keys that differ, and notes. Unless `allowed`, any such key raises InputError."""
    signed = [(one.name, found) for one in systems for run in one.runs for found in run.signatures]
    baseline, first = signed[0]
    differences: dict[str, str] = {}
    for name, other in signed[1:]:
        for key in _differing(first, other):
            where = f"{_shown(first, key)} in {baseline}, {_shown(other, key)} in {name}"
            differences.setdefault(key, f"{key}: {where}")
    if not differences:
        unsigned = (
            "These results carry no signature: check yourself that one judge graded them all."
        )
        return [], [] if first else [unsigned]
    if not allowed:
        lines = list(differences.values())
        if bare := [name for name, found in signed if not found]:
            lines = [f"{bare[0]} has rows with no signature, and others have one"]
        raise InputError(
            "the signatures differ, so a difference may be the judge's and not the system's\n  "
            + "\n  ".join(lines),
            fix="judge them all with the same settings, or pass --allow-different-signatures",
        )
    keys = list(differences)
    return keys, [f"The signatures differ in {', '.join(keys)}: a difference may be the judge's."]


def _differing(first: Signature, other: Signature) -> list[str]:
    """The id is a hash of the rest, and so says something only if nothing else differs."""
    keys = [key for key in first | other if first.get(key) != other.get(key)]
    return [key for key in keys if key != "id"] or keys


def _shown(signature: Signature, key: str) -> str:
    text = json.dumps(signature[key], ensure_ascii=False) if key in signature else "absent"
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."
