"""The engine's options, declared once.

A declaration is a `TypedDict` whose fields each carry an `Option`. It types a function's keywords
as it stands, and the flags, the checked settings and the keys of the settings file are made from
it. This module imports no library, so that `--help` stays quick.
"""

import os
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypedDict, Union, get_args, get_origin, get_type_hints

from personajudge.core.files import PathArg

EMBEDDED = "embedded"
KEY_VARIABLE = "PERSONAJUDGE_API_KEY"

OutputMode = Literal["auto", "json_schema", "tools", "json", "prompt"]


@dataclass(frozen=True)
class Option:
    """All that is known of an option besides its name and type.

    Attributes:
        metavar: What stands for the value in `--help`. Empty for a switch.
        help: The flag's help, in which `{default}` stands for the default.
        default: The value if none is given.
        ge: The least value allowed.
        gt: What the value must exceed.
        min_length: The shortest text allowed.
        hidden: The value may hold a secret, so no `repr` or notice shows it.
        secret: The value is a key. It is given in Python only, never as a flag or in a file.
    """

    metavar: str = ""
    help: str = ""
    default: Any = None
    ge: float | None = None
    gt: float | None = None
    min_length: int | None = None
    hidden: bool = False
    secret: bool = False


class EngineOptions(TypedDict, total=False):
    """The keyword arguments of every function that asks a model."""

    model: Annotated[
        str,
        Option(
            "NAME", "embedded (the default), or any LLM as PROVIDER/NAME.", EMBEDDED, min_length=1
        ),
    ]
    # A URL can hold a password.
    base_url: Annotated[
        str | None, Option("URL", "The LLM's server, if it is not the provider's own.", hidden=True)
    ]
    api_key: Annotated[str | None, Option(secret=True)]
    # The key itself may have been given in place of its variable's name.
    api_key_env: Annotated[
        str | None,
        Option("NAME", f"The variable with its key. Default: {KEY_VARIABLE}.", hidden=True),
    ]
    cache_dir: Annotated[
        PathArg | None, Option("DIR", "Where results are kept. Also PERSONAJUDGE_CACHE.")
    ]
    model_dir: Annotated[
        PathArg | None,
        Option("DIR", "Local copies of the embedded models. Also PERSONAJUDGE_MODEL_DIR."),
    ]
    concurrency: Annotated[
        int, Option("N", "Most requests in flight. Default: {default}.", 8, ge=1)
    ]
    temperature: Annotated[
        float | None,
        Option("T", "Default: {default:g}, or none where the model rejects it.", 0.0, ge=0),
    ]
    max_tokens: Annotated[
        int | None, Option("N", "The cap on each reply. Default: fitted to the question.", ge=1)
    ]
    context_tokens: Annotated[
        int | None, Option("N", "The LLM's context window. Default: as listed, else 8192.", ge=2048)
    ]
    timeout: Annotated[
        float, Option("SECONDS", "For each request. Default: {default:g}.", 120.0, gt=0)
    ]
    output_mode: Annotated[
        OutputMode, Option("MODE", "auto, json_schema, tools, json or prompt.", "auto")
    ]
    offline: Annotated[
        bool, Option("", "Take the LLM's answers from the cache only; a miss fails.", False)
    ]
    max_cost: Annotated[
        float | None, Option("USD", "The most that this run may spend. Run again to resume.", ge=0)
    ]
    input_price: Annotated[
        float | None,
        Option("USD", "For a million prompt tokens, if the price is not listed.", ge=0),
    ]
    output_price: Annotated[
        float | None, Option("USD", "For a million reply tokens, if the price is not listed.", ge=0)
    ]
    requests_per_minute: Annotated[
        int | None, Option("N", "Most requests to each LLM in any minute.", ge=1)
    ]
    tokens_per_minute: Annotated[
        int | None, Option("N", "Most tokens to and from each LLM in any minute.", ge=1)
    ]
    scheduler: Annotated[
        str | None,
        Option(
            "ADDRESS", "Spread the work, and send the text, to this Dask cluster.", min_length=1
        ),
    ]


def declared(options: type) -> dict[str, tuple[Any, Option]]:
    """The type and the `Option` of each field, by name. Any kind of path is given as `Path`."""
    found = {}
    for name, hint in get_type_hints(options, include_extras=True).items():
        kind, option = get_args(hint)
        members = alternatives(kind)
        if os.PathLike[str] in members:
            kind = reduce(or_, [one for one in members if one not in get_args(PathArg)], Path)
        found[name] = kind, option
    return found


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The members of a union, or else the type itself."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
