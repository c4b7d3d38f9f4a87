"""Refusing a path of `--html`, `--markdown` or `--csv` while nothing has been spent."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from personajudge.cli.flags import Arguments
from personajudge.cli.input_paths import leaves
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, refuse_overwriting, whole_file

_PERSONA_FOLDERS = ("gold", "persona", "runs")
_WRITTEN = ("out", "probes")
# What the folders of data sets, results and the cache hold.
_DATA_SUFFIXES = (".json", ".jsonl", ".db")
_FIX = "write the report to another file"


class _OnlyTryingError(Exception):
    """Ends the writing of a file before it appears."""


def check_outputs(files: Mapping[str, Path], arguments: Arguments) -> None:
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
    for path in files.values():
        with suppress(_OnlyTryingError), whole_file(path):
            raise _OnlyTryingError


def refuse_among_personas(path: Path, folder: PathArg) -> None:
    if _real(folder) in _real(path).parents:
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
            refuse_overwriting(path, one)
    if name in _PERSONA_FOLDERS:
        refuse_among_personas(path, argument)
    elif (
        not isinstance(argument, str)
        and _real(argument) in _real(path).parents
        and path.suffix.lower() in _DATA_SUFFIXES
    ):
        raise InputError(f"this could replace a file of {argument}", file=path, fix=_FIX)


def _refuse_in_the_way(path: Path, flag: str, other: PathArg) -> None:
    if _real(path) in (_real(other), *_real(other).parents):
        raise InputError(f"--{flag} also writes here", file=path, fix=_FIX)


def _real(path: PathArg) -> Path:
    return Path(os.path.realpath(path))
