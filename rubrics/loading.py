"""Finding a rubric by name or path, and saying what is wrong with a bad one."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import load_document
from personajudge.rubrics.schema import Condition, Criterion, Example, Level, Rubric

_OneRubric = PathArg | Rubric | Mapping[str, Any]
RubricSource = _OneRubric | Sequence[_OneRubric]

_LONGEST_NAME = 48
_FOLDER = Path(__file__).parent
_SECTIONS: dict[str | int, type[BaseModel]] = {
    "criteria": Criterion,
    "levels": Level,
    "applies_when": Condition,
    "examples": Example,
}


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def rubric_path(source: PathArg) -> Path:
    if isinstance(source, str) and source in built_in_names():
        return _FOLDER / f"{source}.yaml"
    if not Path(source).is_file():
        raise InputError(
            f"there is no rubric '{source}'",
            fix=f"name a YAML file, or one of {', '.join(built_in_names())}",
        )
    return Path(source)


def load_rubric(source: RubricSource) -> Rubric:
    """A built-in name, a YAML or JSON file, or a mapping. Several, listed or joined by commas."""
    parts = parts_of(source)
    if not parts:
        raise InputError("no rubric is named", fix="name one, such as answer")
    return _loaded(parts[0]) if len(parts) == 1 else _joined([_loaded(p, "part") for p in parts])


def parts_of(source: RubricSource) -> list[_OneRubric]:
    """Each rubric that is named. A comma in the name of a file that exists parts nothing."""
    if isinstance(source, str):
        names = [source] if os.path.isfile(source) else map(str.strip, source.split(","))  # noqa: PTH113
        return [*dict.fromkeys(filter(None, names))]
    if isinstance(source, Sequence):
        return [part for one in source for part in parts_of(one)]
    return [source]


def built_in_rubric(signature: Mapping[str, object]) -> Rubric | None:
    """The rubric that a signature names, if it is ours and has not changed since."""
    names = str(signature.get("rubric")).split("-")
    if not set(names) <= set(built_in_names()):
        return None
    rubric = load_rubric(",".join(names))
    return rubric if rubric.hash == signature.get("rubric_hash") else None


def _loaded(source: _OneRubric, context: str | None = None) -> Rubric:
    if isinstance(source, Rubric):
        return source
    path = None if isinstance(source, Mapping) else rubric_path(source)
    try:
        return Rubric.model_validate(
            source if path is None else load_document(path), context=context
        )
    except ValidationError as error:
        raise _explained(error, path) from None


def _joined(rubrics: Sequence[Rubric]) -> Rubric:
    """A shared criterion is asked once. Two that share only an id get their rubrics' names."""
    owners = {one: rubric.name for rubric in reversed(rubrics) for one in rubric.criteria}
    distinct = dict.fromkeys(one for rubric in rubrics for one in rubric.criteria)
    uses = Counter(one.id for one in distinct)
    criteria = tuple(
        one
        if uses[one.id] == 1 or owners[one] == one.id
        else one.model_copy(update={"id": f"{owners[one]}-{one.id}"})
        for one in distinct
    )
    name = "-".join(dict.fromkeys(one.name for one in rubrics))[:_LONGEST_NAME]
    try:
        return Rubric(name=name, criteria=criteria)
    except ValidationError as error:
        raise _explained(error, None) from None


def _explained(error: ValidationError, path: Path | None) -> InputError:
    # A misspelt key also shows up as a missing one; the misspelling is the cause.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    where = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"]
    )
    problem = first["msg"].removeprefix("Value error, ")
    fix = "compare it with a built-in one: personajudge rubrics show companion"
    if first["type"] == "string_pattern_mismatch":
        problem = f"{first['input']!r} cannot be a name"
        fix = "start with a letter, and use at most 48 letters, digits, _ and -"
    if first["type"] == "model_type":
        problem = "this is not a mapping of keys to values"
    if first["type"] == "extra_forbidden":
        sections = [_SECTIONS[part] for part in first["loc"][:-1] if part in _SECTIONS]
        problem = "unknown key"
        fields = (sections[-1] if sections else Rubric).model_fields
        fix = f"use one of {', '.join(name for name, one in fields.items() if not one.exclude)}"
    return InputError(problem, file=path, field=where.lstrip(".") or None, fix=fix)
