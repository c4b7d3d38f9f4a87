"""The systems to compare: reading each one's runs, and checking that they were judged alike."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers.labels import Scales
from personajudge.core.readers.objects import is_frame
from personajudge.core.records import Label, Verdict
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.metaeval.labels import (
    JudgeSource,
    LabelSet,
    read_label_set,
    read_saved_score,
    structured_tag,
)
from personajudge.metaeval.pairing import require_criteria
from personajudge.reconstruction.export import CRITERIA, runs_of
from personajudge.reconstruction.figures import pool_of
from personajudge.reconstruction.results import RunScore, ScoredClaim, ScoreResult

Sources = Sequence[JudgeSource] | Mapping[str, JudgeSource | Sequence[JudgeSource]] | JudgeSource

_LONGEST_VALUE = 60


class ScoredRun(NamedTuple):
    """Runs that were scored together hold one and the same `pool` of facts."""

    score: RunScore
    pool: list[ScoredClaim]


class Run(NamedTuple):
    """`content` is rows of verdicts, or a scored reconstruction."""

    name: str
    content: LabelSet | ScoredRun
    signatures: list[Signature]
    system: str | None = None


class System(NamedTuple):
    name: str
    runs: list[Run]

    @property
    def label_sets(self) -> list[LabelSet]:
        return [run.content for run in self.runs if isinstance(run.content, LabelSet)]

    @property
    def scored(self) -> list[ScoredRun]:
        return [run.content for run in self.runs if isinstance(run.content, ScoredRun)]


def read_systems(sources: Sources, *, as_labels: bool, scales: Scales) -> list[System]:
    """With `as_labels`, the rows of `score --out` are a judge's labels like any other's."""
    systems = []
    if isinstance(sources, Mapping):
        for name, own in sources.items():
            files = (_runs(one, name, as_labels, scales) for one in _one_or_several(own))
            systems.append(System(name, [run for runs in files for run in runs]))
    else:
        given = _one_or_several(sources)
        for name, source in zip(_names(given), given, strict=True):
            runs = _runs(source, name, as_labels, scales)
            systems += _split(name, runs, is_alone=len(given) == 1)
    if empty := [system.name for system in systems if not system.runs]:
        raise InputError(f"'{empty[0]}' has no run", fix="give each system one or more results")
    if len(systems) < 2:
        raise InputError(
            "there is nothing to compare with", fix="give two or more results, the baseline first"
        )
    seen: Counter[str] = Counter()
    for at, (name, runs) in enumerate(systems):
        seen[name] += 1
        if seen[name] > 1:
            systems[at] = System(f"{name} ({seen[name]})", runs)
    return systems


def _one_or_several(given: object) -> list[JudgeSource]:
    """A list of rows is one source, and any other list is several."""
    if isinstance(given, list | tuple) and all(
        isinstance(one, str | os.PathLike | Result | list | tuple) or is_frame(one) for one in given
    ):
        return list(given)
    return [given]  # type: ignore[list-item]  # The reader refuses what is no source.


def _names(sources: Sequence[JudgeSource]) -> list[str]:
    """Each file's stem, or its whole path where stems are shared."""
    paths = [Path(one) if isinstance(one, str | os.PathLike) else None for one in sources]
    stems = Counter(path.stem for path in paths if path)
    return [
        f"system-{at}" if path is None else path.stem if stems[path.stem] == 1 else str(path)
        for at, path in enumerate(paths, 1)
    ]


def _runs(source: JudgeSource, name: str, as_labels: bool, scales: Scales) -> list[Run]:
    file = file_of(source)
    if isinstance(source, str | os.PathLike) and (saved := read_saved_score(source)):
        source = saved
    if not isinstance(source, ScoreResult):
        labels = read_label_set(source, f"'{name}'", scales=scales)
        signatures = labels.signatures()
        if as_labels or any(one.get("task") != "score" for one in signatures):
            return [Run(file or name, labels, signatures)]
        verdicts = [_verdict(labels, row) for row in labels.rows]
        return _scored_runs(runs_of(verdicts, labels.source), signatures)
    if as_labels:
        fix = "with --human, give verdict files, such as those of `score --out`"
        raise InputError("this is a score, and not a judge's labels", file=file, fix=fix)
    if not source.runs:
        problem = "this was scored without gold or a history, so its runs have no figures"
        raise InputError(problem, file=file, fix="score it again with --gold or --history")
    return _scored_runs(source.runs, [source.signature])


def _scored_runs(runs: Sequence[RunScore], signatures: list[Signature]) -> list[Run]:
    pool = [*pool_of([run.claims for run in runs]).facts] if runs[0].pooled_facts else []
    return [Run(run.name, ScoredRun(run, pool), signatures, run.system) for run in runs]


def _split(name: str, runs: list[Run], *, is_alone: bool) -> list[System]:
    """One scoring may hold several systems. Given alone, it has only its runs to compare."""
    by_system = defaultdict(list)
    for run in runs:
        by_system[run.system or run.name].append(run)
    if len(by_system) > 1 and any(run.system for run in runs):
        return [System(system, own) for system, own in by_system.items()]
    return [System(run.name, [run]) for run in runs] if is_alone else [System(name, runs)]


def _verdict(labels: LabelSet, row: Label) -> Verdict:
    field = "criterion" if row.tags.get("run") else "tags"
    if row.tags.get("run") and row.criterion in CRITERIA:
        cells = {
            key: structured_tag(row, key) for key in ("quotes", "signature") if row.tags.get(key)
        }
        cells |= row.model_dump(include={"id", "criterion", "status", "label", "person", "tags"})
        try:
            return Verdict.model_validate(cells)
        except ValidationError as error:
            field = str(next(iter(error.errors()[0]["loc"]), "label"))
    raise labels.error(
        row, field, "this row is not as `score --out` wrote it", "write the file again"
    )


def check_signatures(systems: Sequence[System], *, allowed: bool) -> tuple[list[str], list[str]]:
    """The keys that differ, and notes. Unless `allowed`, any such key raises InputError."""
    signed = [(one.name, found) for one in systems for run in one.runs for found in run.signatures]
    baseline, first = signed[0]
    differences: dict[str, str] = {}
    for name, other in signed[1:]:
        keys = [key for key in first | other if first.get(key) != other.get(key)]
        # The id is a hash of the rest, and so says something only if nothing else differs.
        for key in [key for key in keys if key != "id"] or keys:
            where = f"{_shown(first, key)} in {baseline}, {_shown(other, key)} in {name}"
            differences.setdefault(key, f"{key}: {where}")
    if not differences:
        note = "These results carry no signature: check yourself that one judge graded them all."
        return [], [] if first else [note]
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


def _shown(signature: Signature, key: str) -> str:
    text = json.dumps(signature[key], ensure_ascii=False) if key in signature else "absent"
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."


def chosen_criteria(offered: list[str], wanted: Sequence[str]) -> list[str]:
    """Those that are wanted, or all if none is named."""
    require_criteria(wanted, offered)
    return [name for name in offered if name in wanted or not wanted]
