"""Reading gold, runs and history, and lining their people up. Bad input is refused here."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.people import listed_people, match_people
from personajudge.core.readers import (
    Histories,
    HistorySource,
    PersonaSource,
    read_histories,
    read_personas,
)
from personajudge.core.readers.chats.chat import UNNAMED, name_of_unnamed
from personajudge.core.readers.notices import warn
from personajudge.core.readers.objects import is_frame
from personajudge.core.readers.personas import find_personas, is_one_dump
from personajudge.core.readers.source import as_source
from personajudge.core.records import Claim, Message

Claims = dict[str | None, tuple[Claim, ...]]
Runs = Sequence[PersonaSource] | Mapping[str, PersonaSource] | PersonaSource

_NAME_THE_PEOPLE = "give each person the same `person` value, or the same file name, on both sides"
_NAME_THE_DUMPS = (
    "save each person's dump in a file that is named after them, "
    'or all dumps in one object, like {"ana": DUMP, "bo": DUMP}'
)


@dataclass(frozen=True)
class Run:
    """A dump knows people by a store's ids, which are seldom the names in gold.

    `stems` has the name of a person's own file, if that is a dump or names nobody.
    `unfinished` are the people on whom `reconstruct` failed, or stopped part of the way.
    """

    name: str
    system: str | None
    claims: Claims
    path: Path | None = None
    is_dump: bool = False
    stems: Mapping[str | None, str] = field(default_factory=dict)
    unfinished: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Inputs:
    """Gold, runs and histories, with each person under one name in all of them."""

    gold: Claims | None
    runs: list[Run]
    histories: Histories | None = None

    @property
    def people(self) -> list[str | None]:
        return list(dict.fromkeys(chain(self.gold or (), *(run.claims for run in self.runs))))

    def warnings(self) -> Iterator[str]:
        for run in self.runs:
            if run.unfinished:
                names = listed_people(run.unfinished)
                yield f"{run.name} is incomplete for {names}: so are its figures."
        if not self.gold:
            return
        for run in self.runs:
            if names := listed_people(one for one in self.gold if one not in run.claims):
                yield f"{run.name} lacks {names}: those gold claims count as missed."
            if names := listed_people(one for one in run.claims if one not in self.gold):
                yield f"Gold lacks {names} of {run.name}: those claims count as extra."


def read_inputs(
    gold: PersonaSource | None, runs: Runs, history: HistorySource | None, *, allow_incomplete: bool
) -> Inputs:
    truth = None if gold is None else {one.person: one.claims for one in read_personas(gold)}
    found = _read_runs(runs)
    if not allow_incomplete and (run := next((one for one in found if one.unfinished), None)):
        raise InputError(
            f"the reconstruction of {listed_people(run.unfinished)} is incomplete, and would be "
            "scored as if it had finished",
            file=run.path or run.name,
            fix="run the same `reconstruct` command again to finish it, or add --allow-incomplete",
        )
    if truth is None and history is None and len(found) < 2:
        raise InputError(
            "there is nothing to compare with", fix="give gold, the history, or two or more runs"
        )
    if truth is not None and not any(truth.values()):
        raise InputError(
            "gold holds no claim", file=file_of(gold), fix="add the person's true claims"
        )
    # Gold that names nobody takes the name of the one person whom the runs name.
    named = {person for run in found for person in run.claims if person}
    if truth is not None and list(truth) == [None] and len(named) == 1:
        truth = {named.pop(): truth[None]}
    known = truth or next((run.claims for run in found if run.claims), {})
    known_as = "gold" if truth else "the first run"
    inputs = Inputs(truth, [_lined_up(run, known, known_as) for run in found])
    if history is None:
        return inputs
    messages = read_histories(history, people=inputs.people)
    return replace(inputs, histories=histories_of(inputs.people, messages, file_of(history)))


def _read_runs(runs: Runs) -> list[Run]:
    """A mapping names the system of each run. A folder of run folders is one system's runs."""
    # The agents import this module.
    from personajudge.reconstruction.agents.results import ReconstructResult

    found: list[Run] = []
    for system, source in _sources(runs):
        if isinstance(source, ReconstructResult):
            source = source.out
        if not isinstance(source, str | os.PathLike):
            found.append(_read_run(f"run-{len(found) + 1}", system, source))
        elif folders := _run_folders(source):
            of_system = system or str(Path(source))
            options = as_source(source)
            found += [_read_run(str(one), of_system, replace(options, path=one)) for one in folders]
        else:
            found.append(_read_run(str(source), system, source))
    if not found:
        raise InputError(
            "there is no run to score", fix="name one or more persona files or folders"
        )
    return _with_short_names(found)


def _read_run(name: str, system: str | None, source: PersonaSource) -> Run:
    # The agents import this module.
    from personajudge.reconstruction.agents.folder import failed_people

    found = find_personas(source)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    people = {one.persona.person for one in found}
    absent = [one for one in (failed_people(path) if path else ()) if one not in people]
    return Run(
        name,
        system,
        {one.persona.person: one.persona.claims for one in found},
        path,
        is_dump=all(one.is_dump for one in found),
        stems={
            one.persona.person: one.stem
            for one in found
            if one.stem and (one.is_dump or one.persona.person is None)
        },
        unfinished=(*(one.persona.person for one in found if one.persona.is_incomplete), *absent),
    )


def _lined_up(run: Run, known: Claims, known_as: str) -> Run:
    """The run with its people named as in `known`. One unnamed person is taken for the only one."""
    if not run.claims or not known:
        return run
    # `reconstruct` files the one person of a history that names nobody under UNNAMED.
    if len(run.claims) == len(known) == 1 and {None, UNNAMED} & {*run.claims, *known}:
        return replace(run, claims={next(iter(known)): next(iter(run.claims.values()))})
    names = {one: one for one in run.claims} | match_people(run.claims, known)
    by_file = match_people(set(run.stems.values()), known)
    for person in [one for one, name in names.items() if name not in known]:
        meant = by_file.get(run.stems.get(person))
        if run.is_dump and len(run.claims) == len(known) == 1:
            meant = next(iter(known))
        if meant and meant not in names.values():
            names[person] = meant
            taken = f"{listed_people([person])} is taken for {listed_people([meant])}"
            warn(run.name, f"{taken} of {known_as}")
    claims: Claims = {}
    for person, found in run.claims.items():
        name = names[person]
        claims[name] = claims.get(name, ()) + found
    if known.keys().isdisjoint(claims) and any(claims.values()):
        raise InputError(
            f"its people ({listed_people(claims)}) are not those of "
            f"{known_as} ({listed_people(known)})",
            file=run.name,
            field="person",
            fix=_NAME_THE_DUMPS if run.is_dump else _NAME_THE_PEOPLE,
        )
    return replace(run, claims={name: one for name, one in claims.items() if one or name in known})


def histories_of(
    people: Sequence[str | None], messages: Sequence[Message] | Histories, file: str | None
) -> Histories:
    """Under the names in `people`. Nobody's messages are built until they are looked up."""
    by_person = messages if isinstance(messages, Histories) else Histories.of(messages)
    names = match_people(people, by_person)
    if missing := [person for person in dict.fromkeys(people) if person not in names]:
        raise InputError(
            f"there is no message of {listed_people(missing)}; "
            f"the history has {listed_people(by_person)}",
            file=file,
            field="person",
            fix="name the same people in the history's `person` column as in the other files",
        )
    return by_person.renamed(names)


def _each(given: Any) -> Iterable[PersonaSource]:
    """A path, a frame, a dump or a result stands for a list of just that."""
    is_one = isinstance(given, str | os.PathLike | BaseModel) or is_frame(given)
    return [given] if is_one or is_one_dump(given) else given


def _sources(runs: Runs) -> Iterator[tuple[str | None, PersonaSource]]:
    if not isinstance(runs, Mapping) or is_one_dump(runs):
        yield from ((None, source) for source in _each(runs))
        return
    if {"claims", "person"} & runs.keys() or not all(
        isinstance(_each(one), Sequence) for one in runs.values()
    ):
        raise InputError(
            "a mapping of runs must give each system a list of runs",
            fix="put a single persona in a list: score(gold, [persona])",
        )
    for system, sources in runs.items():
        for source in _each(sources):
            yield system, source


def _run_folders(path: PathArg) -> list[Path]:
    try:
        names = os.listdir(path)  # noqa: PTH208 (Path would take "" for this folder)
    except (OSError, ValueError):
        return []  # A file, or a fault that the reader explains.
    entries = [Path(path, name) for name in names if not name.lower().startswith((".", "readme"))]
    if not all(one.is_dir() for one in entries):
        return []
    return sorted(entries, key=lambda one: re.sub(r"\d+", lambda n: n[0].zfill(9), one.name))


def _with_short_names(runs: list[Run]) -> list[Run]:
    """As few trailing parts of each path as tell the runs apart."""
    parts = [Path(run.name).parts for run in runs]
    depth = 1
    while len({one[-depth:] for one in parts}) < len(set(parts)):
        depth += 1
    seen: Counter[str] = Counter()
    named = []
    for run, one in zip(runs, parts, strict=True):
        name = Path(*one[-depth:]).as_posix()
        seen[name] += 1
        named.append(replace(run, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return named


def chosen_histories(
    messages: Sequence[Message], wanted: Sequence[str], file: str | None
) -> dict[str, list[Message]]:
    """The wanted people's messages, or everyone's. A history that names nobody takes their name."""
    named = list(dict.fromkeys(one.person for one in messages if one.person is not None))
    if named and not wanted and (stray := next((m for m in messages if m.person is None), None)):
        raise InputError(
            f"message '{stray.id}' names no person, though others do",
            file=file,
            field="person",
            fix="name a person in every row, or choose one with --person",
        )
    people = list(dict.fromkeys(wanted)) or named or [name_of_unnamed(messages)]
    found = histories_of(people, messages, file)
    return {said[0].person or name: said for name in people for said in [found[name]]}
