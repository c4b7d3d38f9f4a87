"""Giving many commands the same flags. Decorators built on this stack in any order."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Arguments = dict[str, Any]
# A flag's type, the placeholder for its value, and its help.
Flag = tuple[Any, str, str]


def with_flags(
    command: Command,
    flags: Mapping[str, Flag],
    prepare: Callable[[Arguments, Arguments], Arguments],
    *,
    section: str,
    hiding: Iterable[str] = (),
) -> Command:
    """The command with more flags, and without its `**keywords` and the parameters in `hiding`.

    `prepare` gets the command's own arguments and the flags that were given, and returns what
    the command is called with. `section` is the flags' title in `--help`.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in flags if (value := arguments.pop(name, None)) is not None}
        command(**prepare(arguments, given))

    parameters = [
        one
        for one in inspect.signature(command).parameters.values()
        if one.kind is not one.VAR_KEYWORD and one.name not in hiding
    ]
    parameters += [_parameter(name, flag, section) for name, flag in flags.items()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def with_keywords(command: Command, flags: Mapping[str, Flag], section: str) -> Command:
    """Fill the command's `**keywords` with those of the flags that were given."""
    return with_flags(command, flags, lambda own, given: own | given, section=section)


@functools.cache
def _parameter(name: str, flag: Flag, section: str) -> inspect.Parameter:
    kind, metavar, help_text = flag
    spelling = "--" + name.replace("_", "-")
    option = typer.Option(
        spelling, metavar=metavar or None, help=help_text, rich_help_panel=section
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )
