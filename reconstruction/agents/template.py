"""The fields that an agent fills: the default ones, or those of a user's file or model."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import load_document
from personajudge.core.readers.validation import validated
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.text import fold

TemplateSource = PathArg | Mapping[str, Any] | type[BaseModel]

DEFAULT_TEMPLATE = Path(__file__).with_name("default_template.yaml")

_SETTINGS = ("description", "layer", "single", "habit")
_LAYERS = ("profile", "persona")
_COLLECTIONS = (list, set, frozenset, tuple, dict)
_FIX = f"give each field a description, or a mapping of {', '.join(_SETTINGS)}"

_Entry = dict[str, Any]


class TemplateField(Record):
    """`single` fields hold one value at a time; `habit` fields carry scope and exceptions."""

    path: str
    description: str = ""
    layer: Literal["profile", "persona"] = "profile"
    single: bool = False
    habit: bool = False


class Template(Record):
    fields: tuple[TemplateField, ...]

    def field(self, path: str | None) -> TemplateField | None:
        """The field at this path, or the nearest one that the path lies under."""
        wanted = fold(path or "") + "."
        above = [one for one in self.fields if wanted.startswith(fold(one.path) + ".")]
        return max(above, key=lambda one: len(one.path), default=None)


def load_template(source: TemplateSource | None = None) -> Template:
    source = DEFAULT_TEMPLATE if source is None else source
    file = None
    document: object = source
    if isinstance(source, str | os.PathLike):
        file, document = os.fspath(source), load_document(source)
    elif isinstance(source, type) and issubclass(source, BaseModel):
        document = _model_document(source, within=(), repeated=False)
    fields = [
        validated(TemplateField, entry, file, None, _FIX, entry["path"])
        for entry in _entries(_unwrapped(document, file), (), "profile")
    ]
    if not fields:
        raise InputError("the template has no field", file=file, fix=_FIX)
    seen: set[str] = set()
    for one in fields:
        if fold(one.path) in seen:
            raise InputError("this field comes twice", file=file, field=one.path, fix="keep one")
        seen.add(fold(one.path))
    return Template(fields=tuple(fields))


def _unwrapped(document: object, file: str | None) -> object:
    if isinstance(document, list):
        return document
    if not isinstance(document, Mapping):
        raise InputError("a template is a mapping or a list of fields", file=file, fix=_FIX)
    if document.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            "this format version is unknown",
            file=file,
            field="format_version",
            fix=f"write {FORMAT_VERSION}, or upgrade personajudge",
        )
    content = {key: value for key, value in document.items() if key != "format_version"}
    is_wrapped = list(content) == ["fields"] and isinstance(content["fields"], list | Mapping)
    return content["fields"] if is_wrapped else content


def _entries(node: object, path: tuple[str, ...], layer: str) -> Iterator[_Entry]:
    if isinstance(node, list) and node:
        for member in node:
            yield from _entries({member: None} if isinstance(member, str) else member, path, layer)
    elif isinstance(node, Mapping) and node and not (path and _is_settings(node)):
        for key, child in node.items():
            if not path and key in _LAYERS and isinstance(child, list | Mapping):
                yield from _entries(child, (), key)
            else:
                yield from _entries(child, (*path, str(key).strip()), layer)
    elif path:
        settings = node if isinstance(node, Mapping) else {"description": node}
        given = {key: value for key, value in settings.items() if value not in (None, [])}
        yield {"layer": layer, **given, "path": ".".join(path)}


def _is_settings(node: Mapping[str, object]) -> bool:
    """A group may have a field called `description`, but no field is described as true or false."""
    if any(isinstance(value, list | Mapping) for value in node.values()):
        return False
    return set(node) <= set(_SETTINGS) or any(isinstance(one, bool) for one in node.values())


def _model_document(
    model: type[BaseModel], within: tuple[type[BaseModel], ...], repeated: bool
) -> dict[str, _Entry]:
    document = {}
    within = (*within, model)
    for name, info in model.model_fields.items():
        kinds = list(_kinds(info.annotation))
        many = repeated or any(kind in _COLLECTIONS for kind in kinds)
        nested = [kind for kind in kinds if issubclass(kind, BaseModel) and kind not in within]
        extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
        document[name] = (
            _model_document(nested[0], within, many)
            if nested
            else {
                "description": info.description,
                "single": not many,
                **{key: extra[key] for key in _SETTINGS if key in extra},
            }
        )
    return document


def _kinds(annotation: object) -> Iterator[type]:
    """Every class in an annotation: `list[Pet] | None` holds list and Pet."""
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type):
        yield kind
    for argument in get_args(annotation):
        yield from _kinds(argument)
