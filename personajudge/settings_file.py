"""Reading `personajudge.toml` as keyword arguments. Only the command looks for the file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.masking import masked, secrets_in
from personajudge.core.models.settings import record_of, suggest
from personajudge.core.options import EngineOptions, Option, alternatives, declared
from personajudge.core.plugins import names_code
from personajudge.rubrics.loading import built_in_names


class FileOptions(EngineOptions, total=False):
    """What a settings file can hold, but for the key itself."""

    rubric: Annotated[str | None, Option()]
    history: Annotated[PathArg | None, Option()]


_DECLARED = declared(FileOptions)
_KEYS = [name for name, (_, option) in _DECLARED.items() if not option.secret]
_PATHS = [name for name, (kind, _) in _DECLARED.items() if Path in alternatives(kind)]
_FileSettings = record_of(FileOptions)

_CODE_FLAGS = "judge check panel escalate matcher agent agent_command system".split()
_KEEP_THE_KEY_OUT = (
    'put the key in an environment variable, and write api_key_env = "THE_VARIABLES_NAME"'
)


def read_settings(file: PathArg) -> dict[str, Any]:
    """The keyword arguments that a settings file holds, as in `grade(items, **settings)`.

    Its paths are taken from the file's own folder. The file is trusted, since you named it: its
    `base_url` gets your key. No error repeats a value, which may be a key in the wrong place.
    """
    settings: dict[str, Any] = {}
    for written, value in _parse(Path(file)).items():
        key = written.replace("-", "_")
        try:
            if key in settings:
                raise InputError("it is given twice", fix="keep one of its spellings")
            settings[key] = _setting(key, value, Path(file).absolute().parent)
        except InputError as error:
            raise InputError(
                error.problem, file=file, field=masked(written), fix=error.fix
            ) from None
    if len(prices := settings.keys() & {"input_price", "output_price"}) == 1:
        raise InputError(
            "only one of the two prices is given",
            file=file,
            field=prices.pop(),
            fix="give both input_price and output_price, in US dollars a million tokens",
        )
    return settings


def _parse(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        problem, fix = f"cannot read the settings ({error.strerror})", "check the path"
    except UnicodeError:
        problem, fix = "this is not UTF-8 text", "save it as UTF-8"
    except (ValueError, RecursionError) as error:
        problem = masked(f"this is not valid TOML: {error}")
        fix = (
            'write one key = value a line, with text in quotes, as model = "openai/my-model"; '
            "a path with backslashes takes single quotes"
        )
    raise InputError(problem, file=file, fix=fix)


def _setting(key: str, value: Any, folder: Path) -> Any:
    _check_key(key, value)
    if isinstance(value, str):
        _check_text(key, value)
        if key in _PATHS:
            value = _path(value, folder)
        elif key == "rubric":
            value = _rubrics(value, folder)
    elif key in _PATHS:
        raise InputError("this is no path", fix="write one path, in quotes")
    try:
        return getattr(_FileSettings.model_validate({key: value}, strict=True), key)
    except ValidationError as error:
        first = error.errors()[0]
    fix = "give one such value"
    if first["type"].endswith("_type"):
        fix += ": text in quotes, and a number, true or false without them"
    raise InputError(first["msg"], fix=fix)


def _check_key(key: str, value: object) -> None:
    if key in _KEYS:
        return
    if key.lower().endswith("api_key"):
        raise InputError("a settings file never holds a key", fix=_KEEP_THE_KEY_OUT)
    if isinstance(value, dict):
        raise InputError("a settings file has no sections", fix="write every key at the top level")
    if key in _CODE_FLAGS:
        raise InputError(
            "this can name code, which a settings file never runs",
            fix=f"give --{key.replace('_', '-')} on the command line",
        )
    raise InputError("there is no such setting", fix=suggest(key, _KEYS))


def _check_text(key: str, text: str) -> None:
    if not text.strip():
        raise InputError("it is empty", fix="give a value, or remove the line")
    if re.search(r"[\x00-\x1f]", text):
        raise InputError(
            "it holds a control character", fix="write a path with backslashes in single quotes"
        )
    if key == "model" and names_code(text):
        raise InputError(
            "this reads as module:name, and a settings file never runs code",
            fix="write a model as PROVIDER/NAME, such as openai/llama3:latest; "
            "give your own judge with --judge",
        )
    if key == "api_key_env" and (not text.isidentifier() or secrets_in(text)):
        raise InputError("this is not the name of a variable", fix=_KEEP_THE_KEY_OUT)
    if key == "base_url":
        if not re.match(r"https?://", text, re.IGNORECASE):
            raise InputError(
                "this is not an http or https address",
                fix="write it in full, such as http://localhost:8080/v1",
            )
        if re.search(r"//[^/]*@", text) or secrets_in(text.partition("?")[2]):
            raise InputError(
                "the address holds a login or a key, and a settings file never does",
                fix=f"give it with --base-url; or {_KEEP_THE_KEY_OUT}",
            )


def _rubrics(text: str, folder: Path) -> str:
    """Files are named from the settings file's folder."""
    names = [one.strip() for one in text.split(",")]
    if len(names) > 1 and _path(text, folder).is_file():
        names = [text]
    return ",".join(one if one in built_in_names() else str(_path(one, folder)) for one in names)


def _path(text: str, folder: Path) -> Path:
    # The cache would expand them, and so could be made to name a folder after a key.
    if os.path.expandvars(text) != text:
        raise InputError("a settings file reads no environment variable", fix="write the path out")
    return folder / os.path.expanduser(text)  # noqa: PTH111 (this never raises)
