"""The options of every suite that runs a system, declared once, as in `core/options.py`."""

from collections.abc import Mapping
from typing import Annotated, TypedDict

from personajudge.core.files import PathArg
from personajudge.core.options import EngineOptions, Option

EXTRACTIVE = "extractive"

SystemConfig = PathArg | Mapping[str, object] | None


class SystemOptions(TypedDict, total=False):
    """How the system is built and searched, and who answers from what it finds."""

    system_config: Annotated[
        SystemConfig,
        Option("FILE", "JSON or YAML: the keywords that the system is built with.", hidden=True),
    ]
    k: Annotated[int, Option("N", "How many memories each search returns.", 10, ge=1)]
    answerer: Annotated[
        str | None,
        Option(
            "MODEL",
            f"The LLM that answers from the search, or {EXTRACTIVE}. Default: the system's own "
            f"answer(), else {EXTRACTIVE}. --model names the judge.",
            min_length=1,
        ),
    ]
    answerer_base_url: Annotated[
        str | None,
        Option("URL", "The answerer's server, if it is not the provider's own.", hidden=True),
    ]
    answerer_api_key: Annotated[str | None, Option(secret=True)]
    answerer_api_key_env: Annotated[
        str | None, Option("NAME", "The variable that holds the key of that server.", hidden=True)
    ]
    answerer_context_tokens: Annotated[
        int | None, Option("N", "The answerer's window. Default: as listed, else 8192.", ge=2048)
    ]
    heading: Annotated[
        str,
        Option(
            "TEXT",
            "The title over the context. Default: {default}.",
            "Retrieved memories",
            min_length=1,
        ),
    ]


class RunOptions(SystemOptions, EngineOptions, total=False):
    """`model` and `base_url` name the judge; `answerer` and `answerer_base_url`, the answerer."""
