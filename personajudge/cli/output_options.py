"""The flags that say where a command's result goes, declared once."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from personajudge.cli.flags import Arguments, Command, Flag, with_flags
from personajudge.cli.shell import JSON_HELP, Result, show, tell

_FLAGS: dict[str, Flag] = {
    "json": (bool, "", JSON_HELP),
    "html": (Path, "FILE", "Also write the report, as one self-contained page."),
    "markdown": (Path, "FILE", "Also write the tables, as for a pull-request comment."),
    "csv": (Path, "FILE", "Also write the result's rows, for a spreadsheet."),
}
# The arguments that a report shows beside the result.
_CONTEXT = ("history", "items")


@dataclass(frozen=True)
class Output:
    """`files` maps each format that was asked for to its path."""

    as_json: bool
    files: dict[Any, Path]
    context: Arguments

    def show(self, result: Result, render: Callable[[Result], None]) -> None:
        """Neither a closed pipe nor a file that cannot be written loses the other outputs."""
        try:
            if self.files:
                from personajudge.report.writing import write_report

                for format, path in self.files.items():
                    write_report(result, path, format=format, **self.context)
        finally:
            show(result, self.as_json, render)
        for path in self.files.values():
            tell(f"Wrote {path}.")


def with_output_options(command: Command) -> Command:
    """Turn the command's `output: Output` into flags, whose paths are checked before it runs.

    Stands below the other decorators, so that it sees every argument, and as the command does.
    """

    def prepare(own: Arguments, given: Arguments) -> Arguments:
        as_json = given.pop("json", False)
        context = {}
        if given:
            from personajudge.cli.output_paths import check_outputs
            from personajudge.core.readers.source import as_source

            check_outputs(given, own)
            # Through one Source, even a pipe can be read a second time.
            context = {name: as_source(own[name]) for name in _CONTEXT if own.get(name)}
        return own | context | {"output": Output(as_json, given, context)}

    return with_flags(command, _FLAGS, prepare, section="Output", hiding=["output"])
