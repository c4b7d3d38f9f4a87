"""A hash of a user's code, with the helpers and the data that it reads, for signatures.

A whole file's hash would not do: a script also names its inputs, and two of its runs must compare.
"""

import dis
import inspect
import json
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import partial
from itertools import chain, pairwise
from types import CodeType, FunctionType
from typing import Any

from personajudge.core.masking import masked
from personajudge.core.signature import short_hash

_ASSIGNING = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
_MUTATING = ("add", "append", "clear", "extend", "pop", "setdefault", "update")
_ENTRY_ASSIGNED = re.compile(r"\b(\w+)\[[^=\n]{0,200}\] *[-+|]?=(?!=)")


def code_hash(code: Any) -> str:
    inner = code.func if isinstance(code, partial) else code
    home = str(getattr(inner, "__module__", "")).partition(".")[0]
    parts: list[str] = []
    queue, seen = [code], set()
    for one in queue:
        if (data := _as_json(one)) is not None:
            parts.append(data)
        elif id(one) not in seen:
            seen.add(id(one))
            queue += _used_by(one, home)
    return short_hash(masked(parts, is_data=True))


def _used_by(value: Any, home: str) -> list[object]:
    if isinstance(value, list | tuple | dict):
        return [*(chain(*value.items()) if isinstance(value, dict) else value)]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if inspect.isfunction(value) and _is_own(value.__globals__.get("__name__"), home):
        return [*_text_of(value), *_read_by(value, home)]
    kind = value if inspect.isclass(value) else type(value)
    # What a library's decorator has wrapped is the user's again.
    used = [inspect.getattr_static(value, "__wrapped__", None)]
    members = {
        name: member
        for base in reversed(kind.__mro__)
        if _is_own(base.__module__, home)
        for name, member in vars(base).items()
        if inspect.isfunction(member) or not name.startswith("__")
    }
    if members and value is not kind:
        members |= getattr(value, "__dict__", {})
    methods = (one for name, one in members.items() if name != "__init__")
    changed = set(chain(*map(_changed_by, filter(inspect.isfunction, methods))))
    return used + [one for name, one in members.items() if name not in changed]


def _is_own(module: str | None, home: str) -> bool:
    """In the package of the code that was given, or in no installed library."""
    top = (module or home).partition(".")[0]
    if top == "personajudge" or top in sys.stdlib_module_names - {"__main__"}:
        return False
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top == home or not file.startswith(sysconfig.get_path("purelib"))


def _bodies(function: FunctionType) -> list[CodeType]:
    """Its own code, and that of the functions and comprehensions within it."""
    bodies = [function.__code__]
    for body in bodies:
        bodies += filter(inspect.iscode, body.co_consts)
    return bodies


def _source(function: FunctionType) -> str:
    try:
        return inspect.getsource(function.__code__).strip()
    except OSError:  # Typed at a prompt.
        return ""


def _text_of(function: FunctionType) -> Iterator[object]:
    """Bytecode differs between versions of Python, so it only stands in for the source.

    The source of a lambda is its whole line, which may hold another, or the run's inputs.
    """
    source = "" if function.__code__.co_name == "<lambda>" else _source(function)
    yield source
    for body in () if source else _bodies(function):
        yield from (body.co_code, body.co_names, body.co_consts)


def _read_by(function: FunctionType, home: str) -> Iterator[object]:
    """Not what it changes, which is a log, a count or a cache."""
    names = [name for body in _bodies(function) for name in body.co_names]
    scope = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not yet set.
            scope[name] = cell.cell_contents
    changed = _changed_by(function)
    for name, value in scope.items():
        if inspect.ismodule(value) and _is_own(value.__name__, home):
            yield from (vars(value).get(one) for one in names if one not in changed)
        elif name not in changed and not name.startswith("__"):
            yield value
    yield from (function.__defaults__, function.__kwdefaults__)


def _changed_by(function: FunctionType) -> set[str]:
    """The variables and attributes that it assigns, appends to, or stores an entry in."""
    steps = [step for body in _bodies(function) for step in dis.get_instructions(body)]
    return {
        name
        for step, after in pairwise(steps)
        if step.opname in _ASSIGNING or after.argval in _MUTATING
        if isinstance(name := step.argval, str)
    } | set(_ENTRY_ASSIGNED.findall(_source(function)))


def _as_json(value: object) -> str | None:
    """None for all but plain data."""

    def plain(one: object) -> object:
        if isinstance(one, set | frozenset):
            return sorted(json.dumps(member, default=plain) for member in one)
        if isinstance(one, re.Pattern):
            return one.pattern, one.flags
        if isinstance(one, bytes | date | Enum):
            return str(one)
        raise TypeError

    with suppress(TypeError, ValueError, RecursionError):
        return json.dumps(value, default=plain)
    return None
