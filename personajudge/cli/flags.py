"""Commands and their flags as plain data, and the groups that hand them to typer.

A command is a function under `takes`, which names its own flags after the parameters of the
public function that they go to. The `with_` decorators add the flags that many commands share.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, get_origin

import typer
from typer.core import TyperCommand, TyperGroup

from personajudge.core.options import EngineOptions, alternatives, declared
from personajudge.report import printable

Arguments = dict[str, Any]

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Flag:
    """An option of a command.

    Attributes:
        spelling: How it is typed, if not as its name. Several are set apart by spaces.
        is_share: It must lie from 0 to 1.
        parse: Turns what was given into what the public function takes.
        section: Its title in `--help`.
    """

    kind: Any
    metavar: str
    help: str
    default: Any = None
    spelling: str = ""
    is_share: bool = False
    parse: Callable[[Any], Any] = lambda value: value
    section: str = "Options"

    def for_typer(self, name: str) -> Any:
        return typer.Option(
            *(self.spelling or flag_name(name)).split(),
            metavar=self.metavar or None,
            help=self.help,
            min=0 if self.is_share else None,
            max=1 if self.is_share else None,
            rich_help_panel=self.section,
        )


@dataclass(frozen=True)
class Argument(Flag):
    default: Any = REQUIRED

    def for_typer(self, name: str) -> Any:
        return typer.Argument(metavar=self.metavar, help=self.help, rich_help_panel="Arguments")


def switch(help: str, spelling: str = "") -> Flag:
    return Flag(bool, "", help, False, spelling)


def flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")


@dataclass(frozen=True)
class Command:
    """`run` gets a value for each of `flags`: None, if it was not given and has no default."""

    name: str
    help: str | None
    flags: dict[str, Flag]
    run: Callable[[Arguments], None]

    def with_flags(
        self,
        section: str,
        flags: dict[str, Flag],
        prepare: Callable[[Arguments, Arguments], Arguments],
    ) -> "Command":
        """`prepare` turns the other arguments, and those of `flags` that were given, into ours."""

        def run(arguments: Arguments) -> None:
            given = {name: one for name in flags if (one := arguments.pop(name)) is not None}
            self.run(prepare(arguments, given))

        added = {name: replace(flag, section=section) for name, flag in flags.items()}
        return replace(self, flags=self.flags | added, run=run)

    def for_typer(self) -> Callable[..., None]:
        """Typer reads the flags from a function's signature."""

        def function(**arguments: Any) -> None:
            self.run(arguments)

        parameters = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=flag.default,
                annotation=Annotated[flag.kind | None, flag.for_typer(name)],
            )
            for name, flag in self.flags.items()
        ]
        function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {one.name: one.annotation for one in parameters}
        return function


Decorator = Callable[[Command], Command]


def takes(**flags: Flag) -> Callable[[Callable[..., None]], Command]:
    """Make a command of a function. What was not given is left out, so that defaults apply."""

    def decorate(function: Callable[..., None]) -> Command:
        def run(arguments: Arguments) -> None:
            given = {name: one for name, one in arguments.items() if one is not None}
            parsed = {name: flags[name].parse(given[name]) for name in flags.keys() & given}
            function(**given | parsed)

        return Command(function.__name__, function.__doc__, flags, run)

    return decorate


def with_options(
    options: type, section: str, *, only: Collection[str] = (), without: Collection[str] = ()
) -> Decorator:
    """Add a flag for each declared option."""
    flags = {}
    for name, (hint, option) in declared(options).items():
        if option.secret or name in without or (only and name not in only):
            continue
        # The library checks a choice of words, so that the command and Python refuse it alike.
        kind = str if get_origin(hint) is Literal else alternatives(hint)[0]
        spelling = f"{flag_name(name)}/{flag_name(f'no_{name}')}" if kind is bool else ""
        help_text = option.help.format(default=option.default)
        flags[name] = Flag(kind, option.metavar, help_text, spelling=spelling)
    return lambda command: command.with_flags(section, flags, lambda own, given: own | given)


with_engine_options = with_options(EngineOptions, "Model")
# For work that cannot be spread over a cluster.
with_local_engine_options = with_options(EngineOptions, "Model", without=["scheduler"])


class Group(typer.Typer):
    """Typer builds every flag of every command at each start. This builds the one that is run."""

    def __init__(self, name: str, help: str, no_args_is_help: bool = True, **more: Any) -> None:
        more |= {"cls": _GuardedGroup, "rich_markup_mode": None}
        super().__init__(name=name, help=help, no_args_is_help=no_args_is_help, **more)

    def add(self, name: str) -> Decorator:
        def register(command: Command) -> Command:
            class Deferred(TyperCommand):
                def make_context(self, *arguments: Any, **keywords: Any) -> Any:
                    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
                    alone.command(name, cls=_SectionedCommand, help=self.help)(command.for_typer())
                    return typer.main.get_command(alone).make_context(*arguments, **keywords)

            self.command(name, cls=Deferred, help=command.help)(lambda: None)
            return command

        return register


class _SectionedCommand(TyperCommand):
    """Typer has sections only in its rich help, which is slow to import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = defaultdict(list, Arguments=[], Options=[])
        for one in self.get_params(ctx):
            if record := one.get_help_record(ctx):
                sections[getattr(one, "rich_help_panel", None) or "Options"].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


class _GuardedGroup(TyperGroup):
    def get_help_option(self, ctx: Any) -> Any:
        """Typer imports pydantic to check any value but a bool, even this flag's None."""
        if option := super().get_help_option(ctx):
            option.default = False
        return option

    def make_context(self, *arguments: Any, **keywords: Any) -> Any:
        with _printable_errors():
            return super().make_context(*arguments, **keywords)

    def invoke(self, ctx: Any) -> Any:
        with _printable_errors():
            return super().invoke(ctx)


@contextmanager
def _printable_errors() -> Iterator[None]:
    """Typer's errors repeat what was typed. Their base class differs between its versions."""
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = printable(message)
        raise
