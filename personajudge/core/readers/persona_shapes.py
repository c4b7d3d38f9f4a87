"""The shapes in which JSON and YAML hold one persona or several: lists of claims, or nested data.

Nested data is flattened into a claim for each leaf, less the bookkeeping: what a persona says
about itself, and not about the person. Words such as `confidence` and `source` are used for both,
so their place and value decide.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import CLAIM_COLUMNS, is_grade, means_no_claim, read_claims
from personajudge.core.readers.columns import PERSON_NAMES, Columns, folded
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import (
    Cells,
    Origin,
    Row,
    Rows,
    is_blank,
    refuse_repeats,
    scalar_text,
)
from personajudge.core.records import Claim, Persona

NumberedValues = Sequence[tuple[int | None, JsonValue]]
"""One document without a number, or the numbered lines of a file or members of a list."""
_Path = tuple[str, ...]

_ALONE = Columns({"person": (), "claims": ()})
# One of several needs a name, so an id will do. In a persona alone, the file's stem must win.
_AMONG_OTHERS = Columns(
    {"person": PERSON_NAMES, "claims": ()}, last_resorts={"person": ("uuid", "id")}
)
_OUR_METADATA = "run"

_RELATION_KEYS = ("relation", "relationship", "relationshiptype", "membertype", "role")
_KIND_KEYS = (*_RELATION_KEYS, "species", "type", "kind")
_NAME_KEYS = ("name", "fullname", "firstname", "title")
_LONGEST_NAME = 60

# The signs of bookkeeping. Those that match keys take them folded.
_META = re.compile(r"meta(?:data|info)?|provenance")
_ANYWHERE = re.compile(
    r"(?:user|person|persona|profile|(?:source)?message|session|conversation|chat|run|memory"
    r"|source|evidence|fact|claim)?(?:uu)?ids?"
    r"|(?:created|updated|modified|generated|extracted|exported)(?:at|on|by)"
    r"|(?:last|date)(?:updated?|modified)(?:at|on)?|(?:first|last)(?:mentioned|confirmed)(?:at)?"
    r"|\$schema|(?:schema|profile|persona)version|timestamp|mentioncount"
    r"|evidence|citations?|sourcemessages?|supportingquotes?"
)
_AT_THE_TOP = re.compile(r"version|revision|schema|sources?|created|updated|generated")
_UNDER_META = re.compile(
    r"(?s)date|time|status|type|format|notes?|comments?|author|method|tool|system|lastseen"
    r"|(?:llm|ai)?model(?:name|used)?|(?:agent|generator|run)(?:name)?"
    r"|.*(?:confidence|version|message|session|conversation|token|analy[sz]|extract|generat[ei]"
    r"|process|creat(?:ed|ion)|updat|completeness|datasource).*"
)
_ABOUT_A_VALUE = re.compile(
    r"(?:overall)?(?P<of>.*?)(?:(?P<sure>confidence|certainty)(?:score|level)?s?|sources?)"
)
_HOLDS_THE_VALUE = re.compile(r"name|title|label|trait|level|score|rating|description|summary")
_OF_CHARACTER = re.compile(r"personal|trait|tempera|character|psych|emotion|self|social|mental")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)? ?%?")
_FROM_THE_CHAT = re.compile(
    r"(?i)(?:(?:the|from|user|self|direct|directly|explicitly)[ _-])*"
    r"(?:chat|conversation|dialog(?:ue)?|transcript|history|message|msg|session|turn|user|assistant"
    r"|llm|inferred|inference|stated|statement|reported|observed|explicit|implicit|[a-z]?\d)"
    r"s?(?![a-z])"
)


def from_document(document: JsonValue, origin: Origin) -> list[Persona]:
    if isinstance(document, list):
        return from_members(list(enumerate(document, 1)), origin)
    if isinstance(document, str):
        return from_members([(None, document)], origin)
    if not isinstance(document, dict):
        raise InputError(
            f"{shown(document)} is not a persona",
            file=origin.file,
            fix='write it like {"person": "ana", "claims": ["Lives in Porto"]}',
        )
    (row,) = Rows([(None, document)], _ALONE, origin)
    if people := _wrapped_people(row):
        return from_members(list(enumerate(people, 1)), origin)
    if _is_claim(document) and all(CLAIM_COLUMNS.fields_in([key]) for key in document):
        return from_members([(None, document)], origin)
    return _personas(row)


def from_members(members: NumberedValues, origin: Origin) -> list[Persona]:
    """Read a list, or the lines of a file: all of them claims, or all of them personas."""
    objects = [(number, member) for number, member in members if isinstance(member, dict)]
    has_claims = len(objects) < len(members) or any(_is_claim(cells) for _, cells in objects)
    if has_claims or not members:
        return from_claim_rows(_claim_rows(members, origin), whole=False)
    rows = Rows(objects, _AMONG_OTHERS, origin)
    read = [(row, persona) for row in rows for persona in _personas(row)]
    for row, persona in read:
        if persona.person is None and len(read) > 1:
            raise row.error(
                "person",
                "this is one of several objects, and has neither a person nor a value",
                "give each persona a 'person', or each claim a 'value'",
            )
    refuse_repeats(((row, one.person) for row, one in read), "person", "merge the two personas")
    return [persona for _, persona in read]


def from_claim_rows(rows: Sequence[Row], *, whole: bool) -> list[Persona]:
    """Group claims by the person they name. No rows at all are one persona with no claims."""
    named = any(row.name("person") for row in rows)
    claims: dict[str | None, list[Claim]] = {} if named else {None: []}
    for row, found in read_claims(rows, whole=whole):
        claims.setdefault(row.required_name("person") if named else None, []).extend(found)
    return [Persona(person=person, claims=tuple(found)) for person, found in claims.items()]


def _is_claim(cells: Cells) -> bool:
    keys = set(map(folded, cells))
    if not keys.isdisjoint(("claims", "profile", "persona")):
        return False
    # A list or object under a word such as `memory` is a part of a nested persona.
    flat = [key for key, value in cells.items() if not isinstance(value, list | dict)]
    return "value" in keys or "value" in CLAIM_COLUMNS.fields_in(flat)


def _lists_claims(value: JsonValue) -> bool:
    return isinstance(value, dict) and "claims" in map(folded, value)


def _wrapped_people(row: Row) -> list[JsonValue]:
    """The personas of {"ana": {"claims": ...}, ...} or {"people": [{"claims": ...}, ...]}."""
    if "claims" in row.columns or "person" in row.columns:
        return []
    aside = {row.columns.get("format_version"), *_bookkeeping_in(row.cells, ())}
    content = {
        key: value
        for key, value in row.cells.items()
        if _lists_claims(value) or not (key in aside or _META.fullmatch(folded(key)))
    }
    values = list(content.values())
    if len(values) == 1 and isinstance(values[0], list):
        return values[0] if all(map(_lists_claims, values[0])) else []
    if not all(map(_lists_claims, values)):
        return []
    return [{"person": key, **one} for key, one in content.items() if isinstance(one, dict)]


def _personas(row: Row) -> list[Persona]:
    # Some schemas keep the facts themselves under "person".
    person = None if isinstance(row.get("person"), dict) else row.name("person")
    not_claims = {row.columns.get(field) for field in ("claims", "format_version")}
    if person is not None:
        not_claims.add(row.columns["person"])
    content = {key: value for key, value in row.cells.items() if key not in not_claims}
    if "claims" not in row.columns:
        leaves = [(row.number, cells) for cells in flatten(content, row.origin.file)]
        return [_owned_by(person, _claim_rows(leaves, row.origin), whole=False)]
    if unread := [key for key in content if key != _OUR_METADATA]:
        warn(row.origin.file, f"only 'claims' is read, so skipped {listed(unread)}")
    record = content.get(_OUR_METADATA)
    mark = {"is_incomplete": isinstance(record, dict) and record.get("status") == "incomplete"}
    return [one.model_copy(update=mark) for one in _listed_claims(row, person)]


def _listed_claims(row: Row, person: str | None) -> list[Persona]:
    claims = row.get("claims")
    members: Iterable[JsonValue] = row.members("claims")
    if isinstance(claims, dict) and not _is_claim(claims):
        members = flatten(claims, row.origin.file)
    rows = _claim_rows([(row.number or at, one) for at, one in enumerate(members, 1)], row.origin)
    if person is None:
        return from_claim_rows(rows, whole=True)
    return [_owned_by(person, rows, whole=True)]


def _owned_by(person: str | None, rows: Iterable[Row], *, whole: bool) -> Persona:
    """Within one persona, a claim's own `person` is whom it mentions, and so a tag."""
    (persona,) = from_claim_rows([row.without("person") for row in rows], whole=whole)
    return persona.model_copy(update={"person": person})


def _claim_rows(members: NumberedValues, origin: Origin) -> Rows:
    entries: list[tuple[int | None, Cells]] = [
        (number, one if isinstance(one, dict) else {"value": one}) for number, one in members
    ]
    return Rows(entries, CLAIM_COLUMNS, origin)


def flatten(document: Cells, file: str | None) -> Iterator[Cells]:
    """A top-level `profile` or `persona` key gives the layer, and is no part of the field."""
    skipped: list[str] = []
    facts = _without_bookkeeping(document, (), skipped)
    if skipped:
        warn(file, f"skipped as bookkeeping: {listed(dict.fromkeys(skipped))}")
    for key, value in facts.items():
        if folded(key) in ("profile", "persona"):
            yield from (_with_default(cells, "layer", folded(key)) for cells in _leaves(value, ()))
        else:
            yield from _leaves(value, (key,))


def _without_bookkeeping(cells: Cells, path: _Path, skipped: list[str]) -> Cells:
    def kept(value: JsonValue, path: _Path) -> JsonValue:
        if isinstance(value, list):
            return [kept(member, path) for member in value]
        # A claim keeps its own confidence and evidence.
        if isinstance(value, dict) and not _is_one_claim(value):
            return dict(_without_bookkeeping(value, path, skipped))
        return value

    keys = _bookkeeping_in(cells, path)
    skipped += [_dotted((*path, key)) for key in keys]
    return {key: kept(value, (*path, key)) for key, value in cells.items() if key not in keys}


def _leaves(value: JsonValue, path: _Path) -> Iterator[Cells]:
    if isinstance(value, list):
        for member, name in zip(value, _member_names(value), strict=True):
            if isinstance(member, dict) and name and not _is_one_claim(member):
                for key, leaf in member.items():
                    marks = _path_parts_for(key, member, name, is_alone=len(value) == 1)
                    yield from _leaves(leaf, (*path, *marks, key))
            else:
                yield from _leaves(member, (*path, *name))
    elif not isinstance(value, dict):
        yield {"value": value, "field": _dotted(path)}
    elif _is_one_claim(value):
        own_field = [scalar_text(v) for k, v in value.items() if _is_field(k) and not is_blank(v)]
        cells = {key: member for key, member in value.items() if not _is_field(key)}
        yield from _each_member({**cells, "field": _dotted((*path, *own_field))})
    else:
        for key, member in value.items():
            yield from _leaves(member, (*path, key))


def _each_member(cells: Cells) -> Iterator[Cells]:
    """A list is a claim for each member, with or without evidence beside it."""
    for key, members in cells.items():
        if folded(key) == "value" and isinstance(members, list):
            yield from ({**cells, key: member} for member in members)
            return
    yield cells


def _dotted(path: _Path) -> str:
    return ".".join(part.strip() for part in path)


def _is_field(key: str) -> bool:
    return "field" in CLAIM_COLUMNS.fields_in([key])


def _with_default(cells: Cells, field: str, value: str) -> Cells:
    given = {key: cell for key, cell in cells.items() if folded(key) != field or cell is not None}
    return given if field in map(folded, given) else {**given, field: value}


def _is_one_claim(cells: Cells) -> bool:
    """Words such as `text` and `statement` are also plain keys, so they need a second sign."""
    if "value" in map(folded, cells):
        return True
    fields = CLAIM_COLUMNS.fields_in(cells)
    return "value" in fields and not fields.isdisjoint(("evidence", "confidence", "valid_to"))


def _member_names(members: list[JsonValue]) -> list[_Path]:
    """Path parts that keep the leaves of each object in a list together: a sister's age is hers."""
    names = [_own_name(member) if isinstance(member, dict) else () for member in members]
    same_name: dict[_Path, dict[int, Cells]] = {}
    for place, member in enumerate(members):
        if isinstance(member, dict) and len(member) > 1 and not _is_one_claim(member):
            same_name.setdefault(names[place], {})[place] = member
    for name, group in same_name.items():
        if len(group) > 1:
            for place, mark in zip(group, _telling_apart(list(group.values())), strict=True):
                names[place] = (*name, mark)
    return names


def _path_parts_for(key: str, member: Cells, marks: _Path, *, is_alone: bool) -> _Path:
    """A leaf's field must not hold its own value, nor need a sibling's to be right."""
    if is_alone or folded(key) in _KIND_KEYS:
        relations = {_path_part(member[name]) for name in member if folded(name) in _RELATION_KEYS}
        marks = tuple(mark for mark in marks if mark in relations)
    return tuple(mark for mark in marks if mark != _path_part(member[key]))


def _own_name(member: Cells) -> _Path:
    if len(member) == 1:
        return ()
    words = {folded(key): _path_part(value) for key, value in member.items()}
    found = (next(filter(None, map(words.get, keys)), "") for keys in (_KIND_KEYS, _NAME_KEYS))
    return tuple(filter(None, found))


def _telling_apart(members: list[Cells]) -> list[str]:
    """The values of the first key in which all differ, words before numbers; else their places."""
    for key in sorted(members[0], key=lambda key: not isinstance(members[0][key], str)):
        marks = [_path_part(member.get(key)) for member in members]
        if all(marks) and len(set(marks)) == len(marks):
            return marks
    return [f"#{place}" for place in range(1, len(members) + 1)]


def _path_part(value: JsonValue) -> str:
    if isinstance(value, list | dict | bool) or means_no_claim(value):
        return ""
    text = " ".join(scalar_text(value).replace(".", " ").split())
    return text if len(text) <= _LONGEST_NAME else ""


def is_id_or_time(key: str) -> bool:
    """True of keys such as `last_updated`, which are never about the person."""
    return _ANYWHERE.fullmatch(folded(key)) is not None


def _bookkeeping_in(cells: Cells, path: _Path) -> list[str]:
    """The keys of the object at `path` that give no claim."""
    parents = [name for name in map(folded, path) if name not in ("profile", "persona")]
    under_meta = bool(parents and _META.fullmatch(parents[-1]))
    named = {folded(key): value for key, value in cells.items() if not is_id_or_time(key)}

    def is_bookkeeping(key: str) -> bool:
        if (under_meta or not parents) and _AT_THE_TOP.fullmatch(key):
            return True
        return bool(under_meta and _UNDER_META.fullmatch(key)) or _is_remark(key, named, parents)

    return [key for key in cells if is_id_or_time(key) or is_bookkeeping(folded(key))]


def _is_remark(key: str, cells: Cells, parents: list[str]) -> bool:
    """Whether this tells how sure a value beside it is, or where in the chat it came from."""
    about = _ABOUT_A_VALUE.fullmatch(key)
    if about is None or len(cells) == 1 or (about["of"] and about["of"] not in cells):
        return False
    value = cells[key]
    if isinstance(value, dict):
        return all(folded(name) in cells for name in value)
    if not about["sure"]:
        sources = value if isinstance(value, list) else [value]
        return all(_FROM_THE_CHAT.match(str(one)) for one in sources)
    return _scale(value) is not None and (bool(about["of"]) or not _is_trait(key, cells, parents))


def _is_trait(key: str, cells: Cells, parents: list[str]) -> bool:
    """A trait is rated like its neighbours, or stands among other traits."""
    scale = _scale(cells[key])
    others = [name for name in cells if name != key and not _HOLDS_THE_VALUE.fullmatch(name)]
    if any(_scale(cells[name]) == scale and not _ABOUT_A_VALUE.fullmatch(name) for name in others):
        return True
    among_traits = parents and _OF_CHARACTER.search(parents[-1]) and len(others) == len(cells) - 1
    return bool(among_traits) and scale != "fraction"


def _scale(value: JsonValue) -> str | None:
    if _NUMBER.fullmatch(str(value)):
        return "fraction" if re.match(r"[01][.,]|.*%", str(value)) else "number"
    return "word" if is_grade(value) else None
