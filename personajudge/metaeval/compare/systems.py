"""From the sources given to named systems, each with one or more runs."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.readers.frames import is_frame
from personajudge.core.readers.labels import Scales
from personajudge.core.records import Label
from personajudge.core.results import Result
from personajudge.core.signature import Signature
from personajudge.metaeval.audit.sides import JudgeSource, Side, read_side, structured_tag
from personajudge.metaeval.compare.scored_runs import (
    ScoredRun,
    runs_of_result,
    runs_of_rows,
    saved_result,
)
from personajudge.reconstruction.results import ScoreResult

Sources = Sequence[JudgeSource] | Mapping[str, JudgeSource | Sequence[JudgeSource]] | JudgeSource


@dataclass(frozen=True)
class Run:
    """`content` is rows of verdicts, or a scored reconstruction."""

    name: str
    content: Side | ScoredRun
    signatures: tuple[Signature, ...]

    @property
    def system(self) -> str | None:
        return self.content.score.system if isinstance(self.content, ScoredRun) else None


@dataclass(frozen=True)
class System:
    name: str
    runs: list[Run]

    @property
    def sides(self) -> list[Side]:
        return [run.content for run in self.runs if isinstance(run.content, Side)]

    @property
    def scored(self) -> list[ScoredRun]:
        return [run.content for run in self.runs if isinstance(run.content, ScoredRun)]


def read_systems(sources: Sources, *, as_labels: bool, scales: Scales) -> list[System]:
    """With `as_labels`, the rows of `score --out` are a judge's labels like any other's."""
    if isinstance(sources, Mapping):
        systems = [
            System(
                name,
                [
                    run
                    for one in _one_or_several(given)
                    for run in _runs(one, name, as_labels, scales)
                ],
            )
            for name, given in sources.items()
        ]
    else:
        given = _one_or_several(sources)
        systems = [
            system
            for name, source in zip(_names(given), given, strict=True)
            for system in _split(
                name, _runs(source, name, as_labels, scales), is_alone=len(given) == 1
            )
        ]
    if empty := [system.name for system in systems if not system.runs]:
        raise InputError(f"'{empty[0]}' has no run", fix="give each system one or more results")
    if len(systems) < 2:
        raise InputError(
            "there is nothing to compare with", fix="give two or more results, the baseline first"
        )
    return list(_told_apart(systems))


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
    if isinstance(source, str | os.PathLike) and (saved := saved_result(source)):
        source = saved
    if isinstance(source, ScoreResult):
        if as_labels:
            raise InputError(
                "this is a score, and not a judge's labels",
                file=file,
                fix="with --human, give verdict files, such as those of `score --out`",
            )
        return [
            Run(one.score.name, one, (source.signature,)) for one in runs_of_result(source, file)
        ]
    side = read_side(source, f"'{name}'", scales=scales)
    signatures = _signatures(side.rows)
    if not as_labels and all(one.get("task") == "score" for one in signatures):
        return [Run(one.score.name, one, signatures) for one in runs_of_rows(side)]
    return [Run(file or name, side, signatures)]


def _signatures(rows: Sequence[Label]) -> tuple[Signature, ...]:
    found: list[JsonValue] = []
    for row in rows:
        if (signature := structured_tag(row, "signature")) not in found:
            found.append(signature)
    return tuple(
        one if isinstance(one, dict) else {"signature": one} if one else {} for one in found
    )


def _split(name: str, runs: list[Run], *, is_alone: bool) -> list[System]:
    """One scoring may hold several systems. Given alone, it has only its runs to compare."""
    by_system = defaultdict(list)
    for run in runs:
        by_system[run.system or run.name].append(run)
    if len(by_system) > 1 and any(run.system for run in runs):
        return [System(system, own) for system, own in by_system.items()]
    return [System(run.name, [run]) for run in runs] if is_alone else [System(name, runs)]


def _told_apart(systems: Sequence[System]) -> Iterator[System]:
    seen: Counter[str] = Counter()
    for system in systems:
        seen[system.name] += 1
        count = seen[system.name]
        yield system if count == 1 else replace(system, name=f"{system.name} ({count})")
