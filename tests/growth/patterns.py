"""Finding the package's regular expressions, and how each is used."""

import ast
import importlib
import re
import tomllib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_ANCHORED = ("match", "fullmatch")
_FLAGS_AT = {"compile": 1, "sub": 4, "subn": 4, "split": 3}
_FLAGS_AT |= dict.fromkeys((*_ANCHORED, "search", "findall", "finditer"), 2)
# Stands in for what only a caller knows.
_ANY = "word"


def package_patterns():
    """For each (pattern, method), where it is written."""
    found = {}
    for name in _modules():
        module = importlib.import_module(name)
        source = Path(module.__file__).read_text(encoding="utf-8")
        for place, pattern, method in patterns_of(source, vars(module)):
            found.setdefault((pattern, method), f"{name}:{place}")
    # One that no module applies by its bare name may be applied in any way.
    applied = {pattern for pattern, method in found if method}
    return {
        (pattern, _method(method)): place
        for (pattern, method), place in found.items()
        if method or pattern not in applied
    }


def _modules():
    """Those that ship, from the folders that the wheel is made of."""
    root = Path(__file__).parents[2]
    project = tomllib.loads((root / "pyproject.toml").read_text())
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        for file in sorted((root / folder).rglob("*.py")):
            parts = file.relative_to(root / folder).with_suffix("").parts
            yield ".".join((package, *parts)).removesuffix(".__init__")


def patterns_of(source, names):
    """Whatever is not plainly anchored is taken to scan the whole text."""
    tree = ast.parse(source)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    uses = defaultdict(set)
    for node, parent in parents.items():
        if isinstance(node, ast.Name):
            method = getattr(parent, "attr", None)
            is_applied = isinstance(node.ctx, ast.Load) and not isinstance(parent, ast.Compare)
            uses[node.id] |= {_method(method)} if is_applied and method != "pattern" else set()
    for name in sorted(uses.keys() & names.keys()):
        for pattern in _held_in(names[name]):
            for method in sorted(uses[name]) or [None]:
                yield name, pattern, method
    for call in filter(_calls_re, parents):
        around = [*_enclosing(call, parents)]
        if call.func.attr != "compile" or any(map(_is_a_scope, around)):
            flags = call.args[_FLAGS_AT[call.func.attr] :]
            flags += [one.value for one in call.keywords if one.arg == "flags"]
            for scope in _scopes(call, around, names):
                built = _text(call.args[0], scope), *(_value(one, scope) for one in flags)
                yield call.lineno, re.compile(*built), _method(call.func.attr)


def _method(name):
    return name if name in _ANCHORED else "findall"


def _held_in(value):
    if isinstance(pattern := getattr(value, "__self__", value), re.Pattern):
        yield pattern
    elif isinstance(value, dict | list | tuple):
        for one in value.items() if isinstance(value, dict) else value:
            yield from _held_in(one)


def _calls_re(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func) in (f"re.{x}" for x in _FLAGS_AT)


def _is_a_scope(node):
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda)


def _enclosing(node, parents):
    while node := parents.get(node):
        yield node


def _value(node, scope):
    """No other call is played, since it might touch a file."""
    calls = [one.func for one in ast.walk(node) if isinstance(one, ast.Call)]
    if not all(getattr(one, "attr", None) in ("join", "items", "values") for one in calls):
        raise ValueError
    return eval(ast.unparse(node), dict(scope))


def _text(node, scope):
    with suppress(Exception):
        return _value(node, scope)
    if isinstance(node, ast.JoinedStr):
        return "".join(str(_text(one, scope)) for one in node.values)
    if isinstance(node, ast.BinOp):
        return f"{_text(node.left, scope)}{_text(node.right, scope)}"
    if isinstance(node, ast.IfExp):
        return _text(node.orelse, scope)
    return _text(node.value, scope) if isinstance(node, ast.FormattedValue) else _ANY


def _scopes(call, around, names):
    """Plays the assignments and loops that lead up to the call, as far as they can be played."""
    function = next(filter(_is_a_scope, reversed(around)), call)
    steps = [one for one in ast.walk(function) if isinstance(one, ast.Assign) or one in around]
    scopes = [dict(names)]
    for step in sorted(steps, key=lambda one: getattr(one, "lineno", 0)):
        if isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name):
            scopes = [old | {step.targets[0].id: _text(step.value, old)} for old in scopes]
        for loop in [step] if isinstance(step, ast.For) else getattr(step, "generators", []):
            scopes = [one for old in scopes for one in _rounds(loop, old)]
    return scopes


def _rounds(loop, scope):
    with suppress(Exception):
        found = [scope | {"_value": one} for one in _value(loop.iter, scope)]
        for one in found:
            exec(f"{ast.unparse(loop.target)} = _value", {}, one)
        return found or [scope]
    return [scope]
