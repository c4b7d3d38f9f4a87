"""Groups of commands: quick to start, with help in sections and errors that hold no escape code."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

Function = TypeVar("Function", bound=Callable[..., Any])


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
            from personajudge.report.terminal import printable

            vars(error)["message"] = printable(message)
        raise
