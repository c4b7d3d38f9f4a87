"""Users' own code: finding it by `module:name`, naming it in a signature, and calling it."""

import asyncio
import dis
import importlib
import inspect
import json
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import partial, reduce
from importlib.machinery import PathFinder
from importlib.util import find_spec
from itertools import chain, pairwise
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from personajudge.core.errors import InputError, SetupError
from personajudge.core.masking import masked
from personajudge.core.models.questions import Failure
from personajudge.core.readers.notices import shown
from personajudge.core.running import on_loop, outside_the_loop, stop_if_cancelled, users_loop
from personajudge.core.signature import Signature, short_hash

# A model's name can hold a colon too, but only after its provider's slash.
_CODE = re.compile(r"([\w.-]+|.+\.py):[^\W\d][\w.]*")
_LONGEST_REASON = 300
_ASSIGNING = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
_MUTATING = ("add", "append", "clear", "extend", "pop", "setdefault", "update")


def names_code(name: str) -> bool:
    """Whether this is `module:name` or `path/file.py:name`."""
    return _CODE.fullmatch(name) is not None


def folder_of(name: str) -> str:
    """Where the module of `module:name` is looked for first."""
    module = name.rpartition(":")[0]
    return str(Path(module).resolve().parent if module.endswith(".py") else Path.cwd())


def has_module(name: str) -> bool:
    """Whether `load` would find the module. Nothing is imported."""
    where = name.rpartition(":")[0]
    top = where.partition(".")[0]
    if where.endswith(".py") or top in sys.modules:
        return True
    return bool(top and (PathFinder.find_spec(top, [folder_of(name)]) or find_spec(top)))


def load(name: str) -> Any:
    """The object that `module:name` names. This runs the module, so the user must have named it."""
    fix = "write module:name or path/file.py:name"
    if not names_code(name):
        raise InputError(f"{shown(name)} names no Python object", fix=fix)
    where, _, path = name.rpartition(":")
    module_name = Path(where).stem if where.endswith(".py") else where
    folder = folder_of(name)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise SetupError(
            masked(f"cannot import {shown(module_name)} ({type(error).__name__}: {error})"),
            fix="run from the folder that holds the module, and check that Python can import it",
        ) from None
    finally:
        with suppress(ValueError):
            sys.path.remove(folder)
    file = Path(getattr(module, "__file__", None) or "")
    if where.endswith(".py") and file.resolve() != Path(where).resolve():
        raise InputError(
            f"Python takes {shown(module_name)} for another module than {where}",
            fix="check the path, or give the file another name",
        )
    try:
        return reduce(getattr, path.split("."), module)
    except AttributeError:
        raise InputError(f"the module {module_name} has no {shown(path)}", fix=fix) from None


def name_of(code: object) -> str:
    """`module:name`, the same however it was given. An instance goes by its class."""
    while isinstance(code, partial):
        code = code.func
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{getattr(named, '__module__', None)}:{getattr(named, '__qualname__', '')}"


def describe(code: object) -> Signature:
    """Its name, and a hash of its source and of the data and helpers that it reads."""
    parts = masked([*_parts(code, set())], is_data=True)
    return {"engine": "function", "model": name_of(code), "code": short_hash(parts)}


def start(code: object, method: str, *parameters: str) -> tuple[Any, Signature]:
    """An object that follows a protocol, made from its class if need be, and its signature."""
    try:
        made: Any = code() if inspect.isclass(code) else code
        described = made.describe() if hasattr(made, "describe") else {}
        settings = masked(json.loads(json.dumps(described, allow_nan=False)), is_data=True)
    except Exception as error:
        raise SetupError(
            masked(f"{name_of(code)} did not start ({type(error).__name__}: {error})"),
            fix="give an instance, or a class that needs no arguments, "
            "whose describe() returns JSON values",
        ) from None
    require_function(getattr(made, method), *parameters)
    return made, {**describe(made), "settings": settings}


def _parts(code: Any, seen: set[int]) -> Iterator[str]:
    if (data := _as_json(code)) is not None:
        yield data
        return
    if id(code) in seen:
        return
    seen.add(id(code))
    if isinstance(code, partial):
        used = [code.func, *code.args, *chain(*sorted(code.keywords.items()))]
    elif inspect.ismethod(code):
        used = [code.__func__, code.__self__]
    elif inspect.isfunction(code):
        yield from _source(code) or [one.co_code.hex() for one in _bodies(code)]
        used = _read_by(code)
    else:
        yield from _source(type(code))
        methods = list(filter(inspect.isfunction, vars(type(code)).values()))
        changed = {name for one in methods if one.__name__ != "__init__" for name in _changed(one)}
        own = [one for name, one in getattr(code, "__dict__", {}).items() if name not in changed]
        used = [*methods, *(one for one in own if inspect.isfunction(one) or _as_json(one))]
    for one in used:
        yield from _parts(one, seen)


def _source(code: Any) -> list[str]:
    try:
        return [inspect.getsource(code).strip()]
    except (OSError, TypeError):  # Typed at a prompt, or compiled.
        return []


def _bodies(function: FunctionType) -> list[CodeType]:
    """Its own code, and that of the functions and comprehensions within it."""
    bodies = [function.__code__]
    for body in bodies:
        bodies += filter(inspect.iscode, body.co_consts)
    return bodies


def _read_by(function: FunctionType) -> list[object]:
    """Its data, and the functions of its module. What it changes is a log, a count or a cache."""
    bodies, changed = _bodies(function), _changed(function)
    scope = {name: function.__globals__.get(name) for one in bodies for name in one.co_names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not yet set.
            scope[name] = cell.cell_contents
    used = [
        *(value for name, value in scope.items() if name not in changed),
        *(value for one in bodies for value in one.co_consts),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]
    return [
        one
        for one in used
        if (one.__module__ == function.__module__ if inspect.isfunction(one) else _as_json(one))
    ]


def _changed(function: FunctionType) -> set[str]:
    """The variables and attributes that it assigns, appends to, or stores an entry in."""
    steps = [step for body in _bodies(function) for step in dis.get_instructions(body)]
    changed = {
        name
        for step, after in pairwise(steps)
        if step.opname in _ASSIGNING or after.argval in _MUTATING
        if isinstance(name := step.argval, str)
    }
    source = "".join(_source(function))
    return changed | set(re.findall(r"\b(\w+)\[[^=\n]{0,200}\] *[-+|]?=(?!=)", source))


def _as_json(value: object) -> str | None:
    """None for all but plain data."""

    def plain(one: object) -> object:
        if isinstance(one, set | frozenset):
            return sorted(map(repr, one))
        if isinstance(one, re.Pattern):
            return one.pattern, one.flags
        if isinstance(one, bytes | date | Enum):
            return str(one)
        raise TypeError

    with suppress(TypeError, ValueError, RecursionError):
        return None if value is None else json.dumps(value, default=plain)
    return None


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether it can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Compiled functions may have no signature.
        pass
    return True


def require_function(function: object, *parameters: str) -> None:
    """So that a slip shows once, and not as a failed judgment for every item."""
    if inspect.isclass(function) or not (callable(function) and takes(function, len(parameters))):
        raise InputError(
            f"{name_of(function)} cannot be called as a function of ({', '.join(parameters)})",
            fix=f"give a plain or async function that takes {' and '.join(parameters)}",
        )


async def call(function: Callable[..., Any], *arguments: object) -> Any:
    """What a plain or async function returns, or a `Failure` for what it raises.

    Plain functions run one at a time. Async ones run side by side, as many as the caller awaits.
    """

    def raised(error: BaseException) -> Failure:
        said = f"{name_of(function)} raised {type(error).__name__}: {error}"
        return Failure("exception", masked(said[: 10 * _LONGEST_REASON])[:_LONGEST_REASON])

    def begin() -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return raised(error)

    async def finish(work: Awaitable[Any]) -> Any:
        try:
            return await work
        # Where it is our caller who cancels, nobody reads this value.
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return raised(error)

    stop_if_cancelled()
    value = await outside_the_loop(begin)
    return await on_loop(users_loop(), finish(value)) if inspect.isawaitable(value) else value
