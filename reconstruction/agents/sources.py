"""The files that make up a user's agent, found by reading and never by running."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from os.path import expanduser, expandvars, isdir
from pathlib import Path

SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")

_WORD = re.compile(r"[\w./~@+-]+")
_QUOTED = re.compile(r"""'([^'\n\0]*)'|"([^"\n\0]*)\"""")
_REDIRECTION = re.compile(r"""(>|\btee( -a)? ) *("[^"]*"|'[^']*'|[^\s;&|]+)""")
_FOLDER_CHANGE = re.compile(r"""\bcd +(?:["']([^"'\0]+)|([^\s;&\0]+))""")
_MODULE_RUN = re.compile(r"""(?:(?<![\w-])-[A-Za-z]{0,3}m[ "',]*|_module\(["'])(\w[\w.]*)""")
_IMPORT = re.compile(r"\b(?:from ++(\.*+)([\w.]*) +)?import +(\([^()]*\)|[\w., *]+)")
# Other data may be what the agent writes, such as its log, which no two calls would find alike.
_SETTINGS = re.compile(
    r"(?i)^(?>.*?(prompt|config|settings)).*\.(txt|md|json|ya?ml|toml|ini|j2|jinja)\Z"
)
_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini")
_INSTALLED = {"site-packages", "dist-packages"}


def command_hashes(command: str) -> list[str]:
    """Of the scripts, modules and settings that it names, and of all that those name or import.

    Installed libraries are left out, but for a package that the command itself runs.
    """
    command = _REDIRECTION.sub("", expandvars(command))
    named = _names(command)
    programs = [Path(found) for one in named if (found := shutil.which(one))]
    modules = _Modules(_roots(named, programs))
    files = [Path(one) for one in named if _is_source(one) or one.endswith(_SETTINGS_SUFFIXES)]
    files += filter(_is_the_users, programs)
    files += modules.used_in(command, Path.cwd(), is_launcher=True)
    return _hashes(files, modules)


def module_hashes(file: Path) -> list[str]:
    """Of this Python file first, and then of all that it names or imports, but for libraries."""
    return _hashes([file], _Modules([]))


def _hashes(files: list[Path], modules: "_Modules") -> list[str]:
    hashes: dict[Path, str] = {}
    for file in files:  # The list grows as its files are read.
        with suppress(OSError):
            if file.is_file() and (path := file.resolve()) not in hashes:
                content = path.read_bytes()
                hashes[path] = hashlib.sha256(content).hexdigest()[:12]
                if path.suffix in SCRIPT_SUFFIXES or content.startswith(b"#!"):
                    text = content.decode(errors="replace")
                    files += _named_in(text, path)
                    files += modules.used_in(text, path.parent, is_launcher=path.suffix != ".py")
    return list(hashes.values())


class _Modules:
    """Python's modules, in any place where the command's interpreter might look."""

    def __init__(self, roots: list[Path]) -> None:
        self._roots = dict.fromkeys(roots)
        self._launched: set[str] = set()
        self._seen: set[tuple[Path, str]] = set()

    def used_in(self, text: str, folder: Path, *, is_launcher: bool) -> Iterator[Path]:
        if not (folder / "__init__.py").exists():
            self._roots |= dict.fromkeys([folder, folder.parent])
        names = [f"{one}.__main__" for one in _MODULE_RUN.findall(text)]
        for dots, package, members in _IMPORT.findall(text):
            for member in re.findall(r"[\w.*]+", members):
                name = f"{package}.{member}".strip(".")
                if dots:
                    yield from _on_the_way(folder.joinpath(*[".."] * len(dots[1:])), name)
                else:
                    names.append(name)
        for name in names:
            top, _, rest = name.partition(".")
            if is_launcher:
                self._launched.add(top)
            for place in self._places(top, folder):
                is_ours = top in self._launched or _INSTALLED.isdisjoint(place.parts)
                if is_ours and (place, rest) not in self._seen:
                    self._seen.add((place, rest))
                    yield from _on_the_way(place, rest)

    def _places(self, top: str, folder: Path) -> Iterator[Path]:
        # Our own version is in the signature already.
        if not top.isidentifier() or top == "personajudge":
            return
        yield from (root / top for root in (folder, *self._roots))
        with suppress(ImportError, ValueError):
            if top not in sys.stdlib_module_names and (spec := find_spec(top)):
                yield from map(Path, spec.submodule_search_locations or ())
                if spec.origin and spec.origin.endswith(f"{top}.py"):
                    yield Path(spec.origin).with_suffix("")


def _on_the_way(place: Path, name: str) -> Iterator[Path]:
    """Importing a.b runs a as well."""
    parts = name.split(".")
    for depth in range(len(parts) + 1):
        module = place.joinpath(*parts[:depth])
        yield from (Path(f"{module}.py"), module / "__init__.py")


def _named_in(text: str, script: Path) -> Iterator[Path]:
    for name in _names(text):
        if _is_source(name):
            # What stands before the slash in "$HERE/step.sh" is most often the script's folder.
            yield from (script.parent / name, script.parent / name.lstrip("/"))
        elif name.startswith(("./", "../")):
            endings = (script.suffix, f"/index{script.suffix}")
            yield from (script.parent / f"{name}{one}" for one in endings)


def _roots(named: Sequence[str], programs: Sequence[Path]) -> list[Path]:
    """A folder in the command is there for `cd` or PYTHONPATH. A program may be another venv's."""
    given = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *named]
    roots = [Path(one).absolute() for one in given if isdir(one)]  # noqa: PTH112
    for program in programs:
        for site in sorted(program.parent.parent.glob("lib/python*/site-packages")):
            lists = (one.read_text(errors="replace") for one in sorted(site.glob("*.pth")))
            linked = (site / line for text in lists for line in text.splitlines())
            roots += [site, *filter(isdir, linked)]
    return roots


def _names(text: str) -> list[str]:
    """Words, and quoted texts, which may hold spaces. Each is also looked for where `cd` leads."""
    words = _WORD.findall(text) + [single or double for single, double in _QUOTED.findall(text)]
    names = list(map(expanduser, dict.fromkeys(words)))
    folders = map(expanduser, map("".join, _FOLDER_CHANGE.findall(text)))
    return names + [f"{folder}/{name}" for folder in filter(isdir, folders) for name in names]


def _is_source(name: str) -> bool:
    return name.endswith(SCRIPT_SUFFIXES) or bool(_SETTINGS.search(name[-255:]))


def _is_the_users(program: Path) -> bool:
    """A script is. A compiled program is, unless it is an interpreter or one of the system's."""
    with suppress(OSError), program.open("rb") as stream:
        if stream.read(2) == b"#!":
            return True
    return not program.name.startswith(("python", "node")) and not shutil.which(program.name)
