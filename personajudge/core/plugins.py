"""Users' own code: finding it by `module:name`, naming it in a signature, and calling it."""

import asyncio
import importlib
import inspect
import json
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial, reduce
from importlib.machinery import PathFinder
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from personajudge.core.code_hash import code_hash
from personajudge.core.errors import InputError, SetupError
from personajudge.core.masking import masked, masked_reason
from personajudge.core.models.questions import Failure
from personajudge.core.readers.notices import shown
from personajudge.core.running import on_loop, outside_the_loop, stop_if_cancelled, users_loop
from personajudge.core.signature import Signature

T = TypeVar("T")

# A model's name can hold a colon too, but only after its provider's slash.
_CODE = re.compile(r"([\w.-]+|.+\.py):[^\W\d][\w.]*")


def names_code(name: str) -> bool:
    """Whether this is `module:name` or `path/file.py:name`."""
    return _CODE.fullmatch(name) is not None


def folder_of(name: str) -> str:
    """Where the module of `module:name` is looked for first."""
    module = name.rpartition(":")[0]
    return str(Path(module).resolve().parent if module.endswith(".py") else Path.cwd())


def has_module(name: str) -> bool:
    """Whether this names code in a module that `load` would find. Nothing is imported."""
    if not names_code(name):
        return False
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
    return {"engine": "function", "model": name_of(code), "code": code_hash(code)}


def has_method(code: object, name: str) -> bool:
    """A mock has every attribute, so what can be called is asked through its class."""
    is_function = callable(code) and not inspect.isclass(code)
    return hasattr(type(code) if is_function else code, name)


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
            fix="give an instance of it"
            if inspect.isclass(function)
            else f"give a plain or async function that takes {' and '.join(parameters)}",
        )


async def call(function: Callable[..., Any], *arguments: object) -> Any:
    """What a plain or async function returns, or a `Failure` for what it raises.

    Plain functions run one at a time. Async ones run side by side, as many as the caller awaits.
    """

    def raised(error: BaseException) -> Failure:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = f"{name_of(function)} raised {type(error).__name__}: {error}"
        return Failure("exception", masked_reason(said))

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


def checked(said: object, check: Callable[[Any], T], name: str) -> T | Failure:
    """What the code called `name` gave, as `check` reads it, or else a `Failure`.

    `check` raises ValueError with what was given, and what was wanted.
    """
    if isinstance(said, Failure):
        return masked_failure(said)
    try:
        return check(said)
    except (ValueError, TypeError) as error:
        return Failure("bad_label", masked(f"{name} gave {error}"))


def masked_failure(given: Failure) -> Failure:
    """Users' code may have made it."""
    return Failure(str(given.kind), masked(str(given.reason)))


def share(value: object, what: str) -> float:
    """For a `check`: a score, a confidence or the like."""
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"the {what} {shown(value)}, not a number from 0 to 1")
    return float(value)
