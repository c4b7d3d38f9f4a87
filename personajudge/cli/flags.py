"""What we add to typer: flags that many commands share, and groups that are quick to start."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_origin

import typer
from typer.core import TyperCommand, TyperGroup

from personajudge.core.options import EngineOptions, alternatives, declared
from personajudge.report import printable

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
Arguments = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class Flag(NamedTuple):
    """A flag that is None unless it is given. A `negatable` switch has a `--no-` form too."""

    kind: Any
    metavar: str
    help: str
    negatable: bool = False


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


@functools.cache
def _parameter(name: str, flag: Flag, section: str) -> inspect.Parameter:
    word = name.replace("_", "-")
    option = typer.Option(
        f"--{word}/--no-{word}" if flag.negatable else f"--{word}",
        metavar=flag.metavar or None,
        help=flag.help,
        rich_help_panel=section,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[flag.kind | None, option],
    )


def with_options(
    options: type, section: str, *, only: Collection[str] = (), without: Collection[str] = ()
) -> Decorator:
    """Add a flag for each declared option. Those that are given fill the command's `**keywords`."""
    flags = {}
    for name, (hint, option) in declared(options).items():
        if option.secret or name in without or (only and name not in only):
            continue
        # The library checks a choice of words, so that the command and Python refuse it alike.
        kind = str if get_origin(hint) is Literal else alternatives(hint)[0]
        help_text = option.help.format(default=option.default)
        flags[name] = Flag(kind, option.metavar, help_text, negatable=kind is bool)
    return lambda command: with_flags(
        command, flags, lambda own, given: own | given, section=section
    )


with_engine_options = with_options(EngineOptions, "Model")
# For work that cannot be spread over a cluster.
with_local_engine_options = with_options(EngineOptions, "Model", without=["scheduler"])


class Group(typer.Typer):
    """Typer builds every flag of every command at each start. This builds the one that is run."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(cls=_GuardedGroup, rich_markup_mode=None, **settings)

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Function], Function]:
        register = super().command

        def defer(function: Function) -> Function:
            class Deferred(TyperCommand):
                def make_context(self, *arguments: Any, **keywords: Any) -> Any:
                    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
                    alone.command(self.name, cls=_SectionedCommand, **settings)(function)
                    return typer.main.get_command(alone).make_context(*arguments, **keywords)

            listed = {"help": function.__doc__, **settings}
            register(name or function.__name__, cls=Deferred, **listed)(lambda: None)
            return function

        return defer


class _SectionedCommand(TyperCommand):
    """Typer has sections only in its rich help, which is slow to import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = defaultdict(list, Arguments=[], Options=[])
        for one in self.get_params(ctx):
            usual = "Arguments" if one.param_type_name == "argument" else "Options"
            if record := one.get_help_record(ctx):
                sections[getattr(one, "rich_help_panel", None) or usual].append(record)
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
