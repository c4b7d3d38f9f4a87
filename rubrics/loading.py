"""Finding a rubric by name or path, and saying what is wrong with a bad one."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import load_document
from personajudge.rubrics.schema import Condition, Criterion, Example, Level, Rubric

RubricSource = PathArg | Rubric | Mapping[str, Any]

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
    """Built-in rubrics by name, joined by commas, or one from a YAML or JSON file or a mapping."""
    if isinstance(source, Rubric):
        return source
    names = [name.strip() for name in source.split(",")] if isinstance(source, str) else []
    if len(names) > 1 and set(names) <= set(built_in_names()):
        return _joined(names)
    path = None if isinstance(source, Mapping) else rubric_path(source)
    try:
        return Rubric.model_validate(source if path is None else load_document(path))
    except ValidationError as error:
        raise _explained(error, path) from None


def built_in_rubric(signature: Mapping[str, object]) -> Rubric | None:
    """The rubric that a signature names, if it is ours and has not changed since."""
    names = str(signature.get("rubric")).split("-")
    if not set(names) <= set(built_in_names()):
        return None
    rubric = load_rubric(",".join(names))
    return rubric if rubric.hash == signature.get("rubric_hash") else None


def _joined(names: list[str]) -> Rubric:
    criteria = tuple(one for name in names for one in load_rubric(name).criteria)
    if repeated := [name for name, count in Counter(c.id for c in criteria).items() if count > 1]:
        raise InputError(
            f"two of these rubrics have the criterion '{repeated[0]}'", fix="run them one by one"
        )
    return Rubric(name="-".join(names), criteria=criteria)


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
