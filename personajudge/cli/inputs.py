"""Arguments that name inputs, and the flags that say how to read them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import personajudge
from personajudge.cli.flags import Argument, Arguments, Command, Decorator, Flag, flag_name
from personajudge.core.errors import InputError

ITEMS = Argument(Path, "ITEMS", "A chat log, or the replies, one a row.")
CHARACTER = Flag(Path, "FILE", "The character card: text, or Character Card JSON.")
HISTORY_ARGUMENT = Argument(Path, "HISTORY", "The chats.", default=None)
HISTORY = Flag(Path, "FILE", "The chats that evidence comes from.")
PERSONA = Flag(Path, "PATH", "What is current, and superseded.", spelling="--persona --gold")

Kind = Literal["history", "persona", "runs", "results", "table", "any"]

_DATE_ORDERS = ("dmy", "mdy", "ymd")
_WORKBOOKS = (".xlsx", ".xlsm")
# JSON and YAML are UTF-8 by their standards, and so is what an app or a spreadsheet zips.
_UTF8_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af", ".yaml", ".yml", ".zip", *_WORKBOOKS)
# The input's name, and the path of one of its files.
_File = tuple[str, str]


def with_reading_options(**inputs: Kind) -> Decorator:
    """Add `--format`, `--column` and the like. The paths that they bear on arrive as `Source`s.

    Args:
        **inputs: What each parameter holds, the main input first, such as `items="table"`.
            `runs` are reconstructions and `results` are verdicts; both may be given as
            SYSTEM=PATH, and arrive grouped. `any` is a file of any kind.
    """

    def prepare(own: Arguments, given: Arguments) -> Arguments:
        for name, kind in inputs.items():
            if kind in ("runs", "results"):
                own[name] = _runs_by_system(own[name])
        if not given:
            return own
        present = {name: own[name] for name in inputs if list(leaves(own[name]))}
        return own | _Inputs(inputs, present).as_sources(given)

    section = f"Reading (INPUT: {', '.join(inputs)})" if len(inputs) > 1 else "Reading"
    return lambda command: command.with_flags(section, _flags(inputs, command), prepare)


def _flags(inputs: dict[str, Kind], command: Command) -> dict[str, Flag]:
    # `label --sheet` names a sheet to write.
    sheet = "input_sheet" if "sheet" in command.flags else "sheet"
    kinds = set(inputs.values())
    has_chats = bool(kinds & {"history", "any"}) or "items" in inputs
    examples = ["mem0" if "runs" in kinds else "csv", "whatsapp" if has_chats else "jsonl"]
    several = len(inputs) > 1
    which, mapping = "[INPUT=]" * several, "[INPUT.]" * several + "FIELD=COLUMN"
    flags: dict[str, Flag] = {
        "format": Flag(
            list[str], f"{which}NAME", f"Such as {' or '.join(examples)}. Else detected."
        ),
        "column": Flag(list[str], mapping, "The column that holds a field. Repeatable."),
        "subject": Flag(str, "NAME", "In a chat between people, whose history."),
        "date_order": Flag(list[str], f"{which}ORDER", "dmy, mdy or ymd, for dates like 01/02/25."),
        "encoding": Flag(list[str], f"{which}NAME", "Such as cp1252, gbk or utf-16. Else UTF-8."),
        sheet: Flag(list[str], f"{which}NAME", "The sheet of a workbook to read."),
    }
    if not has_chats:
        del flags["subject"]
    return flags


def _runs_by_system(arguments: list[str]) -> list[str] | dict[str, list[str]]:
    named = [one for one in arguments if "=" in one and not os.path.lexists(one)]
    if not named:
        return arguments
    if len(named) < len(arguments):
        raise InputError(
            f"'{named[0]}' is no file, and only some of the runs name a system",
            fix="write every run as SYSTEM=PATH, or none",
        )
    systems: dict[str, list[str]] = {}
    for argument in arguments:
        system, _, path = argument.partition("=")
        if not system or not path:
            raise InputError(f"cannot read the run '{argument}'", fix="write it as SYSTEM=PATH")
        systems.setdefault(system, []).append(path)
    return systems


def leaves(argument: Any) -> Iterator[Any]:
    """The values of an argument that holds none, one, several, or several for each system."""
    if isinstance(argument, list | dict):
        for one in argument.values() if isinstance(argument, dict) else argument:
            yield from leaves(one)
    elif argument is not None:
        yield argument


class _Inputs:
    """Hands each reading flag to the inputs that it is meant for.

    `kinds` holds every input of the command, the main one first, and `given` their paths.
    """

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
        sources: Arguments = {name: self._wrapped(name, one) for name, one in self._given.items()}
        if "column" in flags:
            from personajudge.core.readers.shared_columns import check_columns

            check_columns(list(leaves(sources)))
        return sources

    def _wrapped(self, name: str, argument: Any) -> Any:
        if isinstance(argument, dict):
            return {system: self._wrapped(name, one) for system, one in argument.items()}
        if isinstance(argument, list):
            return [self._wrapped(name, one) for one in argument]
        return personajudge.Source(argument, **self._settings[name, os.fspath(argument)])

    def _choose(self, flag: str, values: list[str]) -> None:
        spelling, setting = flag_name(flag), flag.removeprefix("input_")
        # A sheet's own name may hold an equals sign.
        parts = [self._split(one, "=", spelling, strict=setting != "sheet") for one in values]
        chosen: dict[tuple[_File, bool], str] = {}
        for name, written in sorted(parts, key=lambda part: part[0] is not None):
            value = _checked(setting, written, spelling)
            files = self._named(name) if name else self._meant(setting, value)
            if setting == "encoding":
                taken = {other for other, _ in parts}
                files = _to_decode([one for one in files if name or one[0] not in taken], value)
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
            kind = next(kind for kind, names in _formats().items() if value in names)
            return self._of_kind(kind, f"--format {value}") if kind else main
        if setting == "sheet":
            return [one for one in self._files if one[1].lower().endswith(_WORKBOOKS)] or main
        return self._files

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
        logs = [file for file in self._named("items") if os.path.lexists(file[1])]
        if kind == "history" and logs:
            return logs  # Their reader refuses the flag if they are items after all.
        if kind == "history":
            fix = "add --history FILE" if kind in self._kinds.values() else "leave it out"
            raise InputError(f"{flag} is for a history, and none was given", fix=fix)
        personas = [name for name in self._given if self._kinds[name] == "persona"]
        fix = f"write it as {flag.replace(' ', f' {personas[0]}=')}" if personas else "leave it out"
        raise InputError(f"{flag} is for the runs of `score`", fix=fix)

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


def _to_decode(files: list[_File], encoding: str) -> list[_File]:
    """Of several files, one encoding is for the tables and plain texts, and must garble none."""
    if len({path for _, path in files}) < 2:
        return files
    texts = [
        (name, path)
        for name, path in files
        if not (path.lower().endswith(_UTF8_SUFFIXES) or Path(path).is_dir())
    ]
    # Names alone do not settle it, but the files of one input were named together.
    if not texts and len({name for name, _ in files}) == 1:
        texts = files
    fix = f"write --encoding INPUT={encoding} for the input that needs it, or save all as UTF-8"
    if not texts:
        raise InputError("--encoding does not say which input it is for", fix=fix)
    if len({path for _, path in texts}) > 1:
        for _, path in texts:
            if _may_garble(encoding, Path(path)):
                raise InputError(f"--encoding {encoding} could garble this", file=path, fix=fix)
    return texts


def _may_garble(encoding: str, path: Path) -> bool:
    """Code pages accept any bytes, so reading UTF-8 as one of them would raise no error."""
    if encoding.lower().replace("-", "").replace("_", "").startswith("utf"):
        return False
    try:
        if not path.is_file():
            return path.exists() and not path.is_dir()  # A pipe can be read only once.
        with path.open(encoding="utf-8") as lines:
            first = lines.readline()
            foreign = sum(not line.isascii() for line in chain([first], lines))
        return foreign > 0 and not first.startswith("\ufeff")
    except (OSError, ValueError):
        return False
