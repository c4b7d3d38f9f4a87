"""Handing each reading flag to the inputs that it is meant for."""

import codecs
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from personajudge.cli.flags import Arguments
from personajudge.cli.input_paths import leaves, with_leaves
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.source import Source

_DATE_ORDERS = ("dmy", "mdy", "ymd")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# The input's name, and the path of one of its files.
_File = tuple[str, str]


class Inputs:
    """`kinds` holds every input of the command, the main one first, and `given` their paths."""

    def __init__(self, kinds: Mapping[str, str], given: Arguments) -> None:
        self._kinds, self._given = kinds, given
        self._files = [(name, os.fspath(one)) for name in given for one in leaves(given[name])]
        self._settings: dict[_File, dict[str, Any]] = defaultdict(dict)

    def as_sources(self, flags: Arguments) -> Arguments:
        """The arguments, with a `Source` for each path. A flag that names its input wins."""
        if not self._files:
            raise InputError("there is no file to read", fix="name one, or leave out the flag")
        for flag, values in flags.items():
            if flag == "subject":
                self._set(self._of_kind("history", "--subject"), "subject", values)
            elif flag == "column":
                self._map_columns(values)
            else:
                self._choose(flag, values)
        sources = {name: self._wrapped(name) for name in self._given}
        if "column" in flags:
            from personajudge.core.readers.source_checks import check_columns

            check_columns(list(leaves(sources)))
        return sources

    def _wrapped(self, name: str) -> Any:
        return with_leaves(
            self._given[name], lambda path: Source(path, **self._settings[name, os.fspath(path)])
        )

    def _choose(self, flag: str, values: list[str]) -> None:
        spelling, setting = "--" + flag.replace("_", "-"), flag.removeprefix("input_")
        # A sheet's own name may hold an equals sign.
        parts = [self._split(one, "=", spelling, strict=setting != "sheet") for one in values]
        chosen: dict[tuple[_File, bool], str] = {}
        for name, written in sorted(parts, key=lambda part: part[0] is not None):
            value = _checked(setting, written, spelling)
            files = self._named(name) if name else self._meant(setting, value)
            for file in files:
                if (other := chosen.setdefault((file, name is None), value)) != value:
                    raise InputError(
                        f"{spelling} gives both '{other}' and '{value}' for {file[0]}",
                        fix=f"give one, or name each one's input, as {spelling} {file[0]}={value}",
                    )
            self._set(files, setting, value)

    def _meant(self, setting: str, value: str) -> list[_File]:
        """The files for a flag that names no input."""
        main = self._named(next(iter(self._given)))
        if setting == "format":
            kind = _kind_of_format(value)
            return self._of_kind(kind, f"--format {value}") if kind else main
        fits: dict[str, Callable[[str], bool]] = {
            "encoding": _is_legacy_text,
            "sheet": _is_workbook,
        }
        if setting not in fits:
            return self._files
        return [file for file in self._files if fits[setting](file[1])] or main

    def _map_columns(self, values: list[str]) -> None:
        mappings = []
        for value in values:
            target, _, column = value.partition("=")
            name, field = self._split(target, ".", "--column", strict=True)
            if not field.strip() or not column.strip():
                raise InputError(
                    f"cannot read --column '{value}'",
                    fix="write it as FIELD=COLUMN, such as --column reply=bot_said",
                )
            mappings.append((name, field.strip(), column))
        seen: dict[tuple[str | None, str], str] = {}
        for name, field, column in sorted(mappings, key=lambda one: one[0] is not None):
            if (other := seen.setdefault((name, field), column)) != column:
                raise InputError(
                    f"--column gives both '{other}' and '{column}' for '{field}'",
                    fix=f"give one, or name each one's input, as --column INPUT.{field}={column}",
                )
            for file in self._named(name) if name else self._files:
                self._settings[file].setdefault("columns", {})[field] = column

    def _split(self, text: str, mark: str, flag: str, *, strict: bool) -> tuple[str | None, str]:
        written, found, rest = text.partition(mark)
        name = written.strip().lower()
        # `--gold` is another name of `--persona`, and help calls each of the runs a RUN.
        spellings = (name, f"{name}s", "persona" if name == "gold" else name)
        known = next((one for one in spellings if one in self._kinds), None)
        if not found or not (known or strict):
            return None, text
        if known not in self._given:
            raise InputError(
                f"{flag} names the input '{written}', which was not given",
                fix=f"name one of {', '.join(self._given)}",
            )
        return known, rest

    def _named(self, name: str) -> list[_File]:
        return [file for file in self._files if file[0] == name]

    def _of_kind(self, kind: str, flag: str) -> list[_File]:
        if files := [file for file in self._files if self._kinds[file[0]] in (kind, "any")]:
            return files
        if kind == "history":
            fix = "add --history FILE" if kind in self._kinds.values() else "leave it out"
            raise InputError(f"{flag} is for a history, and none was given", fix=fix)
        personas = [name for name in self._given if self._kinds[name] == "persona"]
        raise InputError(
            f"{flag} is for the runs of `score`",
            fix=f"write it as {flag.replace(' ', f' {personas[0]}=')}"
            if personas
            else "leave it out",
        )

    def _set(self, files: list[_File], setting: str, value: str) -> None:
        for file in files:
            self._settings[file][setting] = value


def _checked(setting: str, written: str, flag: str) -> str:
    choices: Collection[str]
    if setting == "format":
        choices = [name for names in _formats().values() for name in names]
    elif setting == "date_order":
        choices = _DATE_ORDERS
    else:
        return written
    if (value := written.strip().lower()) not in choices:
        raise InputError(
            f"{flag} cannot be '{written}'", fix=f"give one of {', '.join(dict.fromkeys(choices))}"
        )
    return value


def _formats() -> dict[str | None, Collection[str]]:
    """The names of formats, by the kind of input that they are for. None is the main input."""
    from personajudge.core.readers.chats import HISTORY_FORMATS
    from personajudge.core.readers.personas import PERSONA_FORMATS
    from personajudge.core.readers.tables import TABLE_FORMATS

    return {None: TABLE_FORMATS, "history": HISTORY_FORMATS, "runs": PERSONA_FORMATS}


def _kind_of_format(name: str) -> str | None:
    return next(kind for kind, names in _formats().items() if name in names)


def _is_workbook(path: PathArg) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def _is_legacy_text(path: PathArg) -> bool:
    """Whether the file needs an encoding named: forced on a UTF-8 file, one would garble it."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        if not Path(path).is_file() or zipfile.is_zipfile(path):
            return False
        with Path(path).open("rb") as stream:
            if stream.peek(4).startswith(_WIDE_MARKS):
                return False
            while chunk := stream.read(1 << 20):
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return True
    except (OSError, ValueError):
        pass  # The reader explains it.
    return False
