"""The flags that say where a command's result goes, declared once."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from personajudge.cli.flags import Arguments, Command, Flag, with_flags
from personajudge.cli.shell import FORCE_HELP, JSON_HELP, Result, show, tell

if TYPE_CHECKING:
    from personajudge.core import outputs

_FLAGS: dict[str, Flag] = {
    "json": (bool, "", JSON_HELP),
    "html": (Path, "FILE", "Also write the report, as one self-contained page."),
    "markdown": (Path, "FILE", "Also write the tables, as for a pull-request comment."),
    "csv": (Path, "FILE", "Also write the result's rows, for a spreadsheet."),
    "force": (bool, "", FORCE_HELP),
}
# The arguments that a report shows beside the result.
_CONTEXT = ("history", "items")


@dataclass(frozen=True)
class Output:
    """`files` maps each format that was asked for to its file."""

    as_json: bool
    force: bool
    files: "dict[Any, outputs.Output]"
    context: Arguments

    def show(self, result: Result, render: Callable[[Result], None]) -> None:
        """Neither a closed pipe nor a file that cannot be written loses the other outputs."""
        try:
            if self.files:
                from personajudge.report.gathering import Texts
                from personajudge.report.writing import write_to

                texts = Texts(self.context.get("history"), self.context.get("items"))
                for format, file in self.files.items():
                    write_to(file, format, [result], texts)
        finally:
            show(result, self.as_json, render)
        for file in self.files.values():
            if file.is_written:
                tell(f"Wrote {file.path}.")


def with_output_options(command: Command) -> Command:
    """Turn the command's `output: Output` into flags, whose paths are checked before it runs.

    Stands below the other decorators, so that it sees every argument, and as the command does.
    """

    def prepare(own: Arguments, given: Arguments) -> Arguments:
        as_json, force = given.pop("json", False), given.pop("force", False)
        files, context = {}, {}
        if given:
            from personajudge.cli.output_paths import report_files
            from personajudge.core.readers.source import as_source

            files = report_files(given, own, force)
            # Through one Source, even a pipe can be read a second time.
            context = {name: as_source(own[name]) for name in _CONTEXT if own.get(name)}
        return own | context | {"output": Output(as_json, force, files, context)}

    return with_flags(command, _FLAGS, prepare, section="Output", hiding=["output"])
