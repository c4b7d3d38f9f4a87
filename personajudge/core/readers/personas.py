"""Personas from a file, a folder with a file for each person, or objects in memory."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.bookkeeping import is_stamp
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.documents import YAML_SUFFIXES
from personajudge.core.readers.dumps import DUMP_FORMATS, OTHER_NAMES, find_dump, read_dump
from personajudge.core.readers.dumps.envelopes import Contents, Values
from personajudge.core.readers.dumps.facts import BULLET, HEADING
from personajudge.core.readers.dumps.mistakes import refuse_export, refuse_mistakes
from personajudge.core.readers.dumps.reading import is_bare_dump
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.persona_files import Content, file_content, memory_content
from personajudge.core.readers.persona_shapes import from_claim_rows, from_document, from_members
from personajudge.core.readers.plain import plain
from personajudge.core.readers.rows import Origin, Row, as_id
from personajudge.core.readers.source import Source, as_source, learned
from personajudge.core.readers.source_checks import check_columns
from personajudge.core.readers.strict_json import JSON_SUFFIXES
from personajudge.core.readers.tables import TABLE_FORMATS, file_rows
from personajudge.core.records import Persona

PersonaSource = PathArg | BaseModel | Mapping[str, object] | Iterable[object]

PERSONA_FORMATS = (*DUMP_FORMATS, *OTHER_NAMES, "persona", "nested", "text")
"""What a source's `format` may be, beside the formats of tables."""

_GRID_FORMATS = ("csv", "tsv", "xlsx")
_SUFFIXES = (*JSON_SUFFIXES, *YAML_SUFFIXES, ".csv", ".tsv", ".xlsx", ".txt", ".md", ".af")


@dataclass(frozen=True)
class Found:
    """A persona, with the format that held it, and the stem of a file that holds no other."""

    persona: Persona
    format: str
    stem: str | None = None

    @property
    def is_dump(self) -> bool:
        return self.format in DUMP_FORMATS


def read_personas(source: PersonaSource) -> list[Persona]:
    """One persona for each person, and at least one.

    In a folder, a file that names nobody belongs to the person named by its stem. Any other source
    that names nobody gives one persona whose `person` is None.
    """
    return [found.persona for found in find_personas(source)]


def formats_of(found: Iterable[Found]) -> str:
    """The memory system that dumped these, or else "persona". A mixed folder gives a list."""
    return ", ".join(sorted({one.format for one in found}))


def is_one_dump(source: object) -> bool:
    """True of what one call to a memory system returns: an envelope, or a list of records.

    A list of dumps, or a mapping to them, is not: where runs are expected, each is a run.
    """
    if not isinstance(source, Mapping | list):
        return False
    try:
        return is_bare_dump(memory_content(source).values)
    except InputError:
        return False  # Not data, such as a data frame among the runs.


def find_personas(source: PersonaSource) -> list[Found]:
    if not isinstance(source, str | os.PathLike):
        return _read(memory_content(source), None)
    source = as_source(source)
    # Unlike Path.is_dir, this does not raise on a bad name or take "" for this folder.
    return _read_folder(source) if os.path.isdir(source) else _read_file(source)  # noqa: PTH112


def _read_folder(folder: Source) -> list[Found]:
    paths = _persona_files(str(folder))
    if folder.columns and learned(folder).shared_columns is None:
        # Each file may need only a part of the mapping.
        check_columns([folder])
    files: dict[str | None, Path] = {}
    personas = []
    for path in paths:
        for found in _read_file(replace(folder, path=path)):
            person = found.persona.person or _stem(path)
            if person in files:
                fix = "keep one file for each person, and each run in a folder of its own"
                pages = "; put a dump's pages in one list, or name its 'person'"
                raise InputError(
                    f"{files[person].name} and {path.name} both describe {shown(person)}",
                    file=path,
                    field="person",
                    fix=fix + pages * found.is_dump,
                )
            files[person] = path
            named = found.persona.model_copy(update={"person": person})
            personas.append(replace(found, persona=named))
    return personas


def _stem(path: PathArg) -> str:
    return as_id(plain(Path(path).stem, os.fspath(path)))


def _persona_files(folder: str) -> list[Path]:
    try:
        # Hidden files and Office's lock files are not the user's own.
        paths = sorted(p for p in Path(folder).iterdir() if not p.name.startswith((".", "~$")))
        usable = [
            path
            for path in paths
            if path.suffix.lower() in _SUFFIXES
            and path.stem.lower() != "readme"
            and not path.is_dir()
        ]
    except OSError as error:
        raise InputError(
            f"cannot read this ({error.strerror})", file=folder, fix="name a readable folder"
        ) from None
    if not usable:
        raise InputError(
            "this folder holds no persona file",
            file=folder,
            fix=f"name the folder that has a file for each person ({', '.join(_SUFFIXES)})",
        )
    if skipped := sorted(path.name for path in set(paths) - set(usable)):
        warn(folder, f"skipped as not persona files: {listed(skipped)}")
    return usable


def _read_file(source: Source) -> list[Found]:
    named = _named_format(source)
    if named is None:
        refuse_export(source)
    is_grid = Path(source).suffix.lower().removeprefix(".") in _GRID_FORMATS
    if named in _GRID_FORMATS or (is_grid and named not in ("text", *TABLE_FORMATS)):
        table = replace(source, format=named if named in _GRID_FORMATS else None)
        found = _read_grid(file_rows(table, CLAIM_COLUMNS), named)
    else:
        found = _read(file_content(source, named), named)
    return [replace(found[0], stem=_stem(source))] if len(found) == 1 else found


def _named_format(source: Source) -> str | None:
    if source.format is None:
        return None
    named = source.format.strip().lower()
    if named not in (*PERSONA_FORMATS, *TABLE_FORMATS):
        raise InputError(
            f"{shown(source.format)} is not a format of personas",
            file=source,
            fix=f"give --format one of {', '.join((*PERSONA_FORMATS, *TABLE_FORMATS))}",
        )
    return OTHER_NAMES.get(named, named)


def _read_grid(rows: list[Row], named: str | None) -> list[Found]:
    """A dump may have been saved through a data frame."""
    chosen = {row.columns["value"] for row in rows if "value" in row.columns}
    is_mapped = bool(chosen) and "value" not in CLAIM_COLUMNS.fields_in(chosen)
    content = Content(
        [(row.number, row.cells) for row in rows],
        rows[0].origin if rows else Origin(),
        names_the_value=is_mapped,
    )
    if dump := _dump_in(content, named):
        return _of_dump(dump)
    personas = from_claim_rows(rows, whole=False)
    if rows and not any(persona.claims for persona in personas):
        warn(content.origin.file, "every value is empty or unknown, so there are no claims")
    return [Found(one, "persona") for one in personas]


def _read(content: Content, named: str | None) -> list[Found]:
    if dump := _dump_in(content, named):
        return _of_dump(dump)
    values, origin = content.values, content.origin
    if content.is_text:
        personas = from_members(_facts(values, origin.file), origin)
    elif len(values) == 1 and values[0][0] is None:
        personas = from_document(values[0][1], origin)
    else:
        personas = from_members(values, origin)
    return [Found(one, "persona") for one in personas]


def _dump_in(content: Content, named: str | None) -> Contents | None:
    if named in DUMP_FORMATS:
        return find_dump(content.values, content.origin, named)
    if named is not None or content.names_the_value:
        return None
    dump = find_dump(content.values, content.origin)
    if dump is None:
        refuse_mistakes(content.values, content.origin.file)
    return dump


def _of_dump(dump: Contents) -> list[Found]:
    return [Found(persona, dump.system.name) for persona in read_dump(dump)]


def _facts(values: Values, file: str | None) -> Values:
    lines = [(number, str(line)) for number, line in values]
    if not any(line for _, line in lines):
        warn(file, "this is empty, so the persona has no claims")
    if headings := [number for number, line in lines if HEADING.match(line)]:
        warn(file, f"skipped as headings: row {listed(headings)}")
    facts = [(number, BULLET.sub("", line)) for number, line in lines if not HEADING.match(line)]
    stamps = [at for at, line in facts if ":" in line and is_stamp(line.split(":")[0].strip("*"))]
    if stamps:
        warn(file, f"skipped as bookkeeping: row {listed(stamps)}")
    return [(number, line) for number, line in facts if number not in stamps]
