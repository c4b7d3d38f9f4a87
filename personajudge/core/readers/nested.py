"""Flattening a persona of any nested shape into the cells of claims."""

from collections.abc import Iterator

from pydantic import JsonValue

from personajudge.core.readers.bookkeeping import bookkeeping_in
from personajudge.core.readers.claims import CLAIM_COLUMNS, means_no_claim
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.rows import Cells, is_blank, scalar_text

_TIE_KEYS = ("relation", "relationship", "relationshiptype", "membertype", "role")
_KIND_KEYS = (*_TIE_KEYS, "species", "type", "kind")
_NAME_KEYS = ("name", "fullname", "firstname", "title")
_LONGEST_NAME = 60

_Path = tuple[str, ...]


def flatten(document: Cells, file: str | None) -> Iterator[Cells]:
    """A top-level `profile` or `persona` key gives the layer, and is no part of the field."""
    skipped: list[str] = []
    facts = _without_bookkeeping(document, (), skipped)
    if skipped:
        warn(file, f"skipped as bookkeeping: {listed(list(dict.fromkeys(skipped)))}")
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

    keys = bookkeeping_in(cells, path)
    skipped += [_dotted((*path, key)) for key in keys]
    return {key: kept(value, (*path, key)) for key, value in cells.items() if key not in keys}


def _leaves(value: JsonValue, path: _Path) -> Iterator[Cells]:
    if isinstance(value, list):
        for member, name in zip(value, _member_names(value), strict=True):
            if isinstance(member, dict) and name and not _is_one_claim(member):
                for key, leaf in member.items():
                    marks = _marks_for(key, member, name, is_alone=len(value) == 1)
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
    namesakes: dict[_Path, dict[int, Cells]] = {}
    for place, member in enumerate(members):
        if isinstance(member, dict) and len(member) > 1 and not _is_one_claim(member):
            namesakes.setdefault(names[place], {})[place] = member
    for name, group in namesakes.items():
        if len(group) > 1:
            for place, mark in zip(group, _telling_apart(list(group.values())), strict=True):
                names[place] = (*name, mark)
    return names


def _marks_for(key: str, member: Cells, marks: _Path, *, is_alone: bool) -> _Path:
    """A leaf's field must not hold its own value, nor need a sibling's to be right."""
    ties = {_path_part(value) for name, value in member.items() if folded(name) in _TIE_KEYS}
    own = _path_part(member[key])
    if is_alone or folded(key) in _KIND_KEYS:
        return tuple(mark for mark in marks if mark in ties and mark != own)
    return tuple(mark for mark in marks if mark != own)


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
