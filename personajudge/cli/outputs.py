"""Where a result goes: to stdout as tables or JSON, and to the files that flags name."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from personajudge import report
from personajudge.cli.flags import Arguments, Command, Flag, switch
from personajudge.cli.inputs import leaves
from personajudge.cli.process import tell, users_code
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, real_path

if TYPE_CHECKING:
    from pydantic import BaseModel

    from personajudge.core import outputs

R = TypeVar("R", bound="BaseModel")

_FLAGS = {
    "json": Flag(bool, "", "Print one JSON object, not tables."),
    "html": Flag(Path, "FILE", "Also write the report, as one self-contained page."),
    "markdown": Flag(Path, "FILE", "Also write the tables, as for a pull-request comment."),
    "csv": Flag(Path, "FILE", "Also write the result's rows, for a spreadsheet."),
    "force": Flag(bool, "", "Replace files that are not earlier outputs of the same kind."),
}
# For the commands that write no report.
JSON = switch(_FLAGS["json"].help, "--json")
FORCE = switch(_FLAGS["force"].help)

# The arguments that can name the user's own code.
_CODE = ("system", "judge", "matcher", "agent", "escalate", "panel", "checks")
# The arguments that a report shows beside the result.
_CONTEXT = ("history", "items")
# The arguments whose folders are read whole, and those that name another output.
_PERSONA_FOLDERS = ("gold", "persona", "runs")
_WRITTEN = ("out", "probes")
# What the folders of data sets, results and the cache hold.
_DATA_SUFFIXES = (".json", ".jsonl", ".db")
_FIX = "write the report to another file"


def show(result: "BaseModel", as_json: bool, **options: Any) -> None:
    """`options` are those of `report.show`."""
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        report.show(result, **options)


def print_json(data: object) -> None:
    print(json.dumps(data, allow_nan=False, indent=2))


@dataclass(frozen=True)
class Output:
    """`files` maps each format that was asked for to its file."""

    as_json: bool
    force: bool
    files: "dict[Any, outputs.Output]"
    context: Arguments

    def run(self, function: Callable[..., R], /, **given: Any) -> R:
        """Call a public function that may write files or run the user's code. Show its result."""
        with users_code(*leaves([given.get(name) for name in _CODE])):
            result = function(force=self.force, **given)
        self.show(result)
        return result

    def show(self, result: "BaseModel", **options: Any) -> None:
        """Neither a closed pipe nor a file that cannot be written loses the other outputs."""
        try:
            if self.files:
                from personajudge.report.sections import ReportInputs
                from personajudge.report.writing import write_to

                texts = ReportInputs(self.context.get("history"), self.context.get("items"))
                for format, file in self.files.items():
                    write_to(file, format, [result], texts)
        finally:
            show(result, self.as_json, **options)
        for file in self.files.values():
            if file.is_written:
                tell(f"Wrote {file.path}.")


def with_output_options(command: Command) -> Command:
    """Add the flags that arrive as `output`. Their paths are checked before the command runs.

    Stands just above `takes`, so that it sees the arguments as the command does.
    """

    def prepare(own: Arguments, given: Arguments) -> Arguments:
        as_json, force = given.pop("json", False), given.pop("force", False)
        files, context = {}, {}
        if given:
            from personajudge.core.readers.source import as_source

            files = _report_files(given, own, force)
            # Through one Source, even a pipe can be read a second time.
            context = {name: as_source(own[name]) for name in _CONTEXT if own.get(name)}
        return own | context | {"output": Output(as_json, force, files, context)}

    return command.with_flags("Output", _FLAGS, prepare)


def _report_files(
    files: Mapping[Any, Path], arguments: Arguments, force: bool
) -> "dict[Any, outputs.Output]":
    """Refuse a bad path while nothing has been spent.

    `files` holds the paths by their flags' names, and `arguments` all else that was given.
    """
    from personajudge.core.outputs import output_file
    from personajudge.report.writing import FILE_KINDS

    for flag, path in files.items():
        if str(path) == "-":
            raise InputError(f"--{flag} cannot write to stdout", fix="name a file")
        for name, other in files.items():
            if name != flag:
                _refuse_in_the_way(path, name, other)
        for name, argument in arguments.items():
            for one in leaves(argument):
                _check_against(path, name, one)
    return {flag: output_file(path, FILE_KINDS[flag], force=force) for flag, path in files.items()}


def refuse_among_personas(path: PathArg, folder: PathArg) -> None:
    if real_path(folder) in real_path(path).parents:
        raise InputError(
            f"the files in {folder} are read as personas",
            file=path,
            fix="write the report to another folder",
        )


def _check_against(path: Path, name: str, argument: object) -> None:
    from personajudge.core.outputs import refuse_inputs

    if not isinstance(argument, str | os.PathLike):
        return
    if name in _WRITTEN:
        _refuse_in_the_way(path, name, argument)
    # A text may be a path too, as --rubric's, or begin with one, as --system's.
    texts = [argument.rpartition(":")[0]] if isinstance(argument, str) else []
    for one in (argument, *texts):
        if name == "history" or os.path.isfile(one):  # noqa: PTH113 (this never raises)
            refuse_inputs(path, one)
    if name in _PERSONA_FOLDERS:
        refuse_among_personas(path, argument)
    elif (
        not isinstance(argument, str)
        and real_path(argument) in real_path(path).parents
        and path.suffix.lower() in _DATA_SUFFIXES
    ):
        raise InputError(f"this could replace a file of {argument}", file=path, fix=_FIX)


def _refuse_in_the_way(path: Path, flag: str, other: PathArg) -> None:
    if real_path(path) in (real_path(other), *real_path(other).parents):
        raise InputError(f"--{flag} also writes here", file=path, fix=_FIX)
