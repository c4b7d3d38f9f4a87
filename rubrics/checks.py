"""Joining users' functions to a rubric. Only code that the user named is ever loaded."""

from collections.abc import Callable, Mapping, Sequence

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown
from personajudge.rubrics.loading import load_rubric
from personajudge.rubrics.schema import Criterion, Rubric

Function = Callable[..., object]
# Functions or `module:name`. In a mapping, each is under the id of its criterion.
Checks = str | Function | Sequence[str | Function] | Mapping[str, str | Function]


def with_checks(rubric: Rubric | None, checks: Checks) -> Rubric:
    """Each check answers the criteria that name it, or else becomes a criterion of its own."""
    criteria = [*rubric.criteria] if rubric else []
    for key, function in _loaded(checks):
        named = [
            (at, one)
            for at, one in enumerate(rubric.criteria if rubric else ())
            if one.is_custom and one.function is None and _answers(function, key, one)
        ]
        for at, one in named:
            criteria[at] = one.model_copy(update={"function": function})
        if not named:
            is_id = key is not None and not plugins.names_code(key)
            id = {"id": key if is_id else _last_name(key)} if key else {}
            added = load_rubric({"name": "checks", "criteria": [{"check": function, **id}]})
            if added.criteria[0].id in {one.id for one in criteria}:
                raise InputError(
                    f"the criterion id '{added.criteria[0].id}' is used twice",
                    fix="rename the function, or name it as the `check` of a criterion in a rubric",
                )
            criteria += added.criteria
    if not criteria:
        raise InputError(
            "there is nothing to grade on", fix="give --rubric, such as --rubric answer, or --check"
        )
    for each in criteria:
        if each.is_custom and each.function is None:
            raise InputError(
                f"the criterion '{each.id}' would run {each.check}, and a rubric runs only code "
                "that you name yourself",
                fix=f"if you trust that code, add --check {each.check} (in Python, `checks=`)",
            )
    return Rubric(**{**dict(rubric or {"name": "checks"}), "criteria": tuple(criteria)})


def _loaded(checks: Checks) -> list[tuple[str | None, Function]]:
    """Each function, with the id or `module:name` that it was given under."""
    if isinstance(checks, str) or callable(checks):
        checks = [checks]
    given = checks.items() if isinstance(checks, Mapping) else ((None, one) for one in checks)
    found = []
    for key, check in given:
        function = plugins.load(check) if isinstance(check, str) else check
        if not callable(function):
            raise InputError(
                f"the check {shown(check)} is not a function", fix="give a function of the item"
            )
        found.append((key or (check if isinstance(check, str) else None), function))
    return found


def _answers(function: Function, key: str | None, criterion: Criterion) -> bool:
    """By its id or its `module:name`. A function itself may have been defined anywhere."""
    name = plugins.name_of(function)
    if key is None:
        return _last_name(name) == _last_name(criterion.check or "")
    return criterion.check in (key, name) or criterion.id == key


def _last_name(name: str) -> str:
    return name.rpartition(":")[2].rpartition(".")[2].strip("_")
