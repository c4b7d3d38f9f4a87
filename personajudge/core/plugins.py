"""Users' own code: finding it by `module:name`, naming it in a signature, and calling it."""

import asyncio
import importlib
import inspect
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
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


def describe(code: object, engine: str = "function") -> Signature:
    """Its name, and a hash of its source and of the constants and helpers that it uses."""
    return {"engine": engine, "model": name_of(code), "code": short_hash([*_parts(code, set())])}


def _parts(code: object, seen: set[int]) -> Iterator[str]:
    """Lists and other containers are left out: code keeps its logs and caches in them."""
    if isinstance(code, str | bytes | int | float | None):
        yield repr(code)
    elif isinstance(code, re.Pattern):
        yield repr((code.pattern, code.flags))
    elif isinstance(code, tuple | frozenset):
        members = [repr([*_parts(one, set(seen))]) for one in code]
        yield from members if isinstance(code, tuple) else sorted(members)
    elif isinstance(code, partial):
        yield from _parts((code.func, code.args, *sorted(code.keywords.items())), seen)
    elif inspect.ismethod(code):
        yield from _parts((code.__func__, code.__self__), seen)
    elif id(code) not in seen and not isinstance(code, list | dict | set):
        seen.add(id(code))
        if inspect.isfunction(code):
            yield from _parts_of_function(code, seen)
            return
        with suppress(OSError, TypeError):
            yield inspect.getsource(code if inspect.isclass(code) else type(code))
        own = sorted(getattr(code, "__dict__", {}).items())
        yield from _parts(tuple(one for one in own if _is_constant(one[1])), seen)


def _parts_of_function(function: Any, seen: set[int]) -> Iterator[str]:
    bodies = [function.__code__]
    for body in bodies:
        bodies += filter(inspect.iscode, body.co_consts)
    try:
        yield inspect.getsource(function).strip()
    except OSError:  # Typed at a prompt.
        yield from (body.co_code.hex() for body in bodies)
    for body in bodies:
        yield from _parts(tuple(filter(_is_constant, body.co_consts)), seen)
    used = [function.__globals__.get(name) for body in bodies for name in body.co_names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            used.append(cell.cell_contents)
    used += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    used.append(getattr(function, "__wrapped__", None))
    for one in used:
        is_helper = inspect.isfunction(one) and one.__module__ == function.__module__
        if is_helper or _is_constant(one):
            yield from _parts(one, seen)


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_constant, value))
    return isinstance(value, str | bytes | int | float | re.Pattern)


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
