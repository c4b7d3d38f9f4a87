"""A method's predictions or memory contexts, one for each probe."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from personajudge.core.errors import InputError
from personajudge.core.readers import Row, TableSource
from personajudge.core.readers.notices import listed, shown
from personajudge.suites.habit.dataset import Case
from personajudge.suites.habit.layouts import Context, Output, parsed, read_rows

OutputSource = TableSource | Sequence[str | os.PathLike[str]]
_Output = TypeVar("_Output", bound=Output)


def read_predictions(source: OutputSource, cases: Sequence[Case]) -> list[Output]:
    """In the order of `cases`. As in the official scorer, a gap is an error, not a wrong answer."""
    found = _one_for_each(source, cases, Output)
    for case, (row, output) in zip(cases, found, strict=True):
        if not output.has_failed and output.choice_id not in case.probe.options:
            unknown = f"{shown(output.choice_id)} is not a choice of this probe"
            raise row.error(
                "choice_id",
                "there is no choice" if output.choice_id is None else unknown,
                f"give one of {listed(list(case.probe.options))}; "
                "for memory contexts, use `suite habit answer`",
            )
    return [output for _, output in found]


def read_contexts(source: OutputSource, cases: Sequence[Case]) -> list[Context]:
    found = _one_for_each(source, cases, Context)
    for row, context in found:
        if context.choice_id is not None:
            raise row.error(
                "choice_id",
                "a memory context may not hold a choice: the fixed answerer makes it",
                "remove it, or use `suite habit score`",
            )
    return [context for _, context in found]


def files_of(source: OutputSource) -> list[str | os.PathLike[str]]:
    """Empty for rows in memory."""
    members = source if isinstance(source, list | tuple) else [source]
    return [one for one in members if isinstance(one, str | os.PathLike)]


def _one_for_each(
    source: OutputSource, cases: Sequence[Case], layout: type[_Output]
) -> list[tuple[Row, _Output]]:
    files = files_of(source)
    tables: Sequence[TableSource] = files or [source]  # type: ignore[list-item]
    places: dict[str, list[int]] = defaultdict(list)
    for at, case in enumerate(cases):
        places[case.probe.probe_id].append(at)
    found: dict[int, tuple[Row, _Output]] = {}
    for row in (row for table in tables for row in read_rows(table, "probe_id")):
        output = parsed(row, layout)
        name, meant = shown(output.probe_id), places.get(output.probe_id, [])
        if not meant:
            raise row.error("probe_id", f"there is no probe {name}", "use the public probes' ids")
        if len(meant) > 1:
            meant = [at for at in meant if cases[at].domain == output.domain]
        if len(meant) != 1:
            fix = "give the row its `domain`, or score one domain's folder at a time"
            raise row.error("domain", f"several folders have a probe {name}", fix)
        if meant[0] in found:
            raise row.error("probe_id", f"{name} has a row already", "keep one row for each probe")
        found[meant[0]] = row, output
    if missing := [case.probe.probe_id for at, case in enumerate(cases) if at not in found]:
        raise InputError(
            f"{len(missing)} probe(s) have no row: {listed(missing)}",
            file=files[0] if len(files) == 1 else None,
            field="probe_id",
            fix="give a row for each probe, or name only the folder of the domain that was run",
        )
    return [found[at] for at in range(len(cases))]
