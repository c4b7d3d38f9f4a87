"""Personas from a file, a folder with a file for each person, or objects in memory."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path

from pydantic import BaseModel, JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import dumps
from personajudge.core.readers import persona_shapes as shapes
from personajudge.core.readers.chats import detect_format
from personajudge.core.readers.chats.export_files import ExportFile, open_export
from personajudge.core.readers.claims import BULLET, CLAIM_COLUMNS, HEADING
from personajudge.core.readers.columns import field_called, folded, resolve_mapping, with_paths
from personajudge.core.readers.documents import (
    JSON_LINES_SUFFIXES,
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    empty_file,
    json_values,
    load_document,
)
from personajudge.core.readers.dumps import DUMP_FORMATS, OTHER_NAMES
from personajudge.core.readers.dumps.records import first_of, keys_of
from personajudge.core.readers.files import is_folder, is_zip, read_text, readable
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.objects import as_json, is_frame
from personajudge.core.readers.persona_shapes import NumberedValues
from personajudge.core.readers.rows import Origin, Rows, as_id
from personajudge.core.readers.shared_columns import check_columns
from personajudge.core.readers.source import (
    Source,
    are_columns_divided,
    as_source,
    column_pairs,
    named_format,
)
from personajudge.core.readers.tables import (
    GRID_FORMATS,
    TABLE_FORMATS,
    is_json,
    numbered_objects,
    read_table,
)
from personajudge.core.records import Persona

PersonaSource = PathArg | BaseModel | Mapping[str, object] | Iterable[object]

PERSONA_FORMATS = (*DUMP_FORMATS, *OTHER_NAMES, "persona", "nested", "text")
"""What a source's `format` may be, beside the formats of tables."""

_FILE_FORMATS = ("text", *TABLE_FORMATS)
_SUFFIXES = (*JSON_SUFFIXES, *YAML_SUFFIXES, ".csv", ".tsv", ".xlsx", ".txt", ".md", ".af")

_JSON_IN_A_STRING = re.compile(r'\s*"(?:\\n|\s)*[{\[](?:\\n|\s)*[{\\]')
_DEEPEST_OBJECT = 4

# What people pass by mistake, and would otherwise be read as junk claims.
_ROLE_KEYS = ("role", "sender", "from", "author", "speaker")
_TEXT_KEYS = {"text", "content", "message", "value"}
_USERS = {"user", "human"}
_ASSISTANTS = {"assistant", "ai", "bot", "gpt", "model"}
_PRINTED = re.compile(
    r"\[?(?:\{'\w+': |(?:Item|UserProfile|ExtractedMemory|Block\w*|Passage|\w*Edge)\(\w+=)"
    r"|content=['\"]|\w+=.*\bsource_node_uuid="
)
_MEMBERS_TRIED = 50
_DEEPEST_CHAT = 6


@dataclass(frozen=True)
class FoundPersona:
    """A persona, with the format that held it, and the stem of a file that holds no other."""

    persona: Persona
    format: str
    stem: str | None = None

    @property
    def is_dump(self) -> bool:
        return self.format in DUMP_FORMATS


@dataclass(frozen=True)
class _Loaded:
    """What a file or object holds, before its shape is known.

    `names_the_value` is true if `--column` chose the value's column, so that this is no dump.
    """

    values: NumberedValues
    origin: Origin
    is_text: bool = False
    table: Rows | None = None
    names_the_value: bool = False


def read_personas(source: PersonaSource) -> list[Persona]:
    """One persona for each person, and at least one.

    In a folder, a file that names nobody belongs to the person named by its stem. Any other source
    that names nobody gives one persona whose `person` is None.
    """
    return [found.persona for found in find_personas(source)]


def find_personas(source: PersonaSource) -> list[FoundPersona]:
    if not isinstance(source, str | os.PathLike):
        return _read(_load_objects(source), None)
    source = as_source(source)
    return _read_folder(source) if is_folder(source) else _read_file(source)


def formats_of(found: Iterable[FoundPersona]) -> str:
    """The memory system that dumped these, or else "persona". A mixed folder gives a list."""
    return ", ".join(sorted({one.format for one in found}))


def is_one_dump(source: object) -> bool:
    """True of what one call to a memory system returns: an envelope, or a list of records.

    A list of dumps, or a mapping to them, is not: where runs are expected, each is a run.
    """
    if not isinstance(source, Mapping | list):
        return False
    try:
        return dumps.is_bare_dump(_load_objects(source).values)
    except InputError:
        return False  # Not data, such as a data frame among the runs.


def _read_folder(folder: Source) -> list[FoundPersona]:
    paths = _persona_files(str(folder))
    if folder.columns and not are_columns_divided(folder):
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
    return as_id(as_json(Path(path).stem, os.fspath(path)))


def _persona_files(folder: str) -> list[Path]:
    with readable(folder):
        # Hidden files and Office's lock files are not the user's own.
        paths = sorted(p for p in Path(folder).iterdir() if not p.name.startswith((".", "~$")))
        known = (path for path in paths if path.suffix.lower() in _SUFFIXES)
        usable = [path for path in known if path.stem.lower() != "readme" and not path.is_dir()]
    if not usable:
        raise InputError(
            "this folder holds no persona file",
            file=folder,
            fix=f"name the folder that has a file for each person ({', '.join(_SUFFIXES)})",
        )
    if skipped := sorted(path.name for path in set(paths) - set(usable)):
        warn(folder, f"skipped as not persona files: {listed(skipped)}")
    return usable


def _read_file(source: Source) -> list[FoundPersona]:
    named = named_format(source, (*PERSONA_FORMATS, *TABLE_FORMATS), "personas")
    named = named and OTHER_NAMES.get(named, named)
    if named is None:
        # The opening of the file tells, so a large export is refused before it is loaded.
        with open_export(source) as (files, _):
            if any(map(_is_export, files)):
                raise _not_a_persona(str(source))
    found = _read(_load_file(source, named), named)
    return [replace(found[0], stem=_stem(source))] if len(found) == 1 else found


def _read(content: _Loaded, named: str | None) -> list[FoundPersona]:
    values, origin = content.values, content.origin
    if named in DUMP_FORMATS or not (named or content.names_the_value):
        if dump := dumps.find_dump(values, origin, named):
            return [FoundPersona(one, dump.format.name) for one in dumps.read_dump(dump)]
        _refuse_mistakes(values, origin.file)
    if content.table is not None:
        personas = shapes.from_claim_rows(content.table, whole=False)
        if values and not any(persona.claims for persona in personas):
            warn(origin.file, "every value is empty or unknown, so there are no claims")
    elif content.is_text:
        personas = shapes.from_members(_facts(values, origin.file), origin)
    elif len(values) == 1 and values[0][0] is None:
        personas = shapes.from_document(values[0][1], origin)
    else:
        personas = shapes.from_members(values, origin)
    return [FoundPersona(one, "persona") for one in personas]


def _facts(values: NumberedValues, file: str | None) -> NumberedValues:
    lines = [(number, str(line)) for number, line in values]
    if not any(line for _, line in lines):
        warn(file, "this is empty, so the persona has no claims")
    if headings := [number for number, line in lines if HEADING.match(line)]:
        warn(file, f"skipped as headings: row {listed(headings)}")
    facts = [(number, BULLET.sub("", line)) for number, line in lines if not HEADING.match(line)]
    stamps = [
        at
        for at, line in facts
        if ":" in line and shapes.is_id_or_time(line.split(":")[0].strip("*"))
    ]
    if stamps:
        warn(file, f"skipped as bookkeeping: row {listed(stamps)}")
    return [(number, line) for number, line in facts if number not in stamps]


def _load_objects(source: object) -> _Loaded:
    if isinstance(source, Mapping | BaseModel):
        return _Loaded([(None, as_json(_as_data(source), None))], Origin())
    if isinstance(source, Iterable) and not isinstance(source, bytes) and not is_frame(source):
        source = [_as_data(member) for member in source]
    return _Loaded(list(numbered_objects(source)), Origin(grid=is_frame(source)))


def _as_data(value: object, depth: int = 0) -> object:
    """Memobase's profiles are dataclasses, and LangGraph's items are neither those nor models."""
    if depth > _DEEPEST_OBJECT:
        return value
    if is_frame(value):
        raise InputError("a data frame is among the claims", fix="pass the frame by itself")
    if isinstance(value, Mapping):
        return {key: _as_data(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_data(member, depth + 1) for member in value]
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, BaseModel) and hasattr(value, "namespace"):
        return {key: getattr(value, key, None) for key in ("namespace", "key", "value")}
    return value


def _load_file(source: Source, named: str | None) -> _Loaded:
    """`named` is the format that the user gave."""
    file, suffix = str(source), Path(source).suffix.lower()
    origin = Origin(file, source.date_order)
    if named in GRID_FORMATS or (suffix[1:] in GRID_FORMATS and named not in _FILE_FORMATS):
        return _load_grid(replace(source, format=named if named in GRID_FORMATS else None))
    if named == "yaml" or (suffix in YAML_SUFFIXES and named not in ("json", "jsonl", "text")):
        document = load_document(replace(source, format="yaml"))
        return _mapped([(None, document)], source, origin)
    if is_zip(source):
        raise InputError(
            "this is a zip archive, not a persona",
            file=file,
            fix="unpack it and name the folder, or pass it as --history if it holds chats",
        )
    text = read_text(source)
    looks_like_json = is_json(text, file) or suffix == ".af" or _JSON_IN_A_STRING.match(text)
    if named == "text" or not (named in ("json", "jsonl") or looks_like_json):
        lines = list(enumerate(map(str.strip, text.split("\n")), 1))
        return _Loaded(lines, origin, is_text=True)
    values: NumberedValues = list(json_values(text, file))
    if not values:
        raise empty_file(file)
    first = values[0][1]
    has_lines = named == "jsonl" or suffix in JSON_LINES_SUFFIXES
    if len(values) == 1 and (not has_lines or isinstance(first, list)):
        values = [(None, first)]
    return _mapped(values, source, origin)


def _load_grid(source: Source) -> _Loaded:
    """A dump, too, may have been saved through a data frame."""
    rows = read_table(source, CLAIM_COLUMNS, allow_empty=True)
    chosen = {row.columns["value"] for row in rows if "value" in row.columns}
    is_mapped = bool(chosen) and "value" not in CLAIM_COLUMNS.fields_in(chosen)
    values = [(row.number, row.cells) for row in rows]
    return _Loaded(values, rows.origin, table=rows, names_the_value=is_mapped)


def _mapped(values: NumberedValues, source: Source, origin: Origin) -> _Loaded:
    """With each column that the user named under the name of its field."""
    if not source.columns:
        return _Loaded(values, origin)
    rows = [row for _, value in values for row in _rows(value)]
    own, shared = column_pairs(source)
    found = [key for row in rows for key in with_paths(row, [*own, *own.values()])]
    pairs = {**shared, **resolve_mapping(own, CLAIM_COLUMNS.fields, found, origin.file)}
    known = {f: c for name, c in pairs.items() if (f := field_called(name, CLAIM_COLUMNS.fields))}
    used = {field for row in rows for field in _rename(row, known)}
    return _Loaded(values, origin, names_the_value="value" in used)


def _rows(value: JsonValue) -> list[dict[str, JsonValue]]:
    """The objects that could be a persona or a claim: the top one, and members of lists."""
    if isinstance(value, list):
        return [row for member in value for row in _rows(member)]
    if not isinstance(value, dict):
        return []
    return [value, *(row for one in value.values() if isinstance(one, list) for row in _rows(one))]


def _rename(row: dict[str, JsonValue], columns: Mapping[str, str]) -> list[str]:
    cells = {folded(key): cell for key, cell in with_paths(row, columns.values()).items()}
    found = {field: column for field, column in columns.items() if folded(column) in cells}
    taken = set(map(folded, found.values()))
    for key in list(row):
        if folded(key) in taken:
            del row[key]
        elif field_called(key, found):
            row[f"tags.{key}"] = row.pop(key)
    row.update({field: cells[folded(column)] for field, column in found.items()})
    return list(found)


def _is_export(file: ExportFile) -> bool:
    # Any list of objects with a `role` passes for OpenAI's messages.
    return (found := detect_format(file)) is not None and found.format != "openai"


def _not_a_persona(file: str | None) -> InputError:
    return InputError(
        "this is a chat history, not a persona",
        file=file,
        fix="pass it as --history, or make personas of it with `personajudge reconstruct`; "
        "if it is a persona after all, give --format persona",
    )


def _refuse_mistakes(values: NumberedValues, file: str | None) -> None:
    members = [value for _, value in values[:_MEMBERS_TRIED]]
    in_memory = file is None and _is_export(ExportFile(Source(""), values=[(1, members)]))
    if in_memory or any(map(_is_chat, _lists(members, _DEEPEST_CHAT))):
        raise _not_a_persona(file)
    for text in (one for found in _lists(members, 2) for one in found if isinstance(one, str)):
        if _PRINTED.match(text):
            raise InputError(
                f"{shown(text)} is a Python object as it prints, not JSON",
                file=file,
                fix="turn each record into a dict, and save them with json.dump: "
                "docs/memories.md shows how",
            )


def _lists(value: JsonValue, depth: int) -> Iterator[Sequence[JsonValue]]:
    """The start of each list. Quotes and evidence cite messages without being a chat."""
    if isinstance(value, list):
        members = value[:_MEMBERS_TRIED]
        yield members
    elif isinstance(value, dict) and keys_of(value).isdisjoint(("claims", "value", "evidence")):
        members = list(value.values())[:_MEMBERS_TRIED]
    else:
        return
    for member in members if depth else ():
        yield from _lists(member, depth - 1)


def _is_chat(members: Sequence[JsonValue]) -> bool:
    roles = {str(first_of(one, *_ROLE_KEYS)).strip().lower() for one in members if _is_turn(one)}
    return not roles.isdisjoint(_USERS) and not roles.isdisjoint(_ASSISTANTS)


def _is_turn(member: JsonValue) -> bool:
    keys = keys_of(member)
    is_claim = CLAIM_COLUMNS.fields_in(keys) & {"field", "layer", "evidence", "confidence"}
    return not keys.isdisjoint(_TEXT_KEYS) and not is_claim
