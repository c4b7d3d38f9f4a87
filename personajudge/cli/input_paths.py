"""Arguments that name one file, several, or several for each system."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from personajudge.core.errors import InputError


def runs_by_system(arguments: list[str]) -> list[str] | dict[str, list[str]]:
    named = [one for one in arguments if "=" in one and not os.path.lexists(one)]
    if not named:
        return arguments
    if len(named) < len(arguments):
        raise InputError(
            f"'{named[0]}' is no file, and only some of the runs name a system",
            fix="write every run as SYSTEM=PATH, or none",
        )
    systems: dict[str, list[str]] = {}
    for argument in arguments:
        system, _, path = argument.partition("=")
        if not system or not path:
            raise InputError(f"cannot read the run '{argument}'", fix="write it as SYSTEM=PATH")
        systems.setdefault(system, []).append(path)
    return systems


def leaves(argument: Any) -> Iterator[Any]:
    if isinstance(argument, list | dict):
        for one in argument.values() if isinstance(argument, dict) else argument:
            yield from leaves(one)
    elif argument is not None:
        yield argument


def with_leaves(argument: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(argument, dict):
        return {name: with_leaves(one, change) for name, one in argument.items()}
    if isinstance(argument, list):
        return [with_leaves(one, change) for one in argument]
    return change(argument)
