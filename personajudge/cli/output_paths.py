"""Refusing a path of `--html`, `--markdown` or `--csv` while nothing has been spent."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from personajudge.cli.flags import Arguments
from personajudge.cli.input_paths import leaves
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, real_path
from personajudge.core.outputs import Output, output_file, refuse_inputs
from personajudge.report.writing import KINDS

_PERSONA_FOLDERS = ("gold", "persona", "runs")
_WRITTEN = ("out", "probes")
# What the folders of data sets, results and the cache hold.
_DATA_SUFFIXES = (".json", ".jsonl", ".db")
_FIX = "write the report to another file"


def report_files(files: Mapping[Any, Path], arguments: Arguments, force: bool) -> dict[Any, Output]:
    """`files` holds the paths by their flags' names, and `arguments` all else that was given."""
    for flag, path in files.items():
        if str(path) == "-":
            raise InputError(f"--{flag} cannot write to stdout", fix="name a file")
        for name, other in files.items():
            if name != flag:
                _refuse_in_the_way(path, name, other)
        for name, argument in arguments.items():
            for one in leaves(argument):
                _check_against(path, name, one)
    return {flag: output_file(path, KINDS[flag], force=force) for flag, path in files.items()}


def refuse_among_personas(path: PathArg, folder: PathArg) -> None:
    if real_path(folder) in real_path(path).parents:
        raise InputError(
            f"the files in {folder} are read as personas",
            file=path,
            fix="write the report to another folder",
        )


def _check_against(path: Path, name: str, argument: object) -> None:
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
