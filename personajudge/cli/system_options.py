"""The flags of every suite that runs a system, declared once."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.engine_options import with_engine_options
from personajudge.cli.flags import Command, Flag, with_keywords

SystemFlag = Annotated[
    str,
    typer.Option(
        "--system",
        metavar="NAME",
        help="module:object, mem0, or a baseline: no-memory, recency, recency-N, bm25, dense, "
        "hybrid, full-history, oracle-evidence, oracle-state.",
    ),
]

_FLAGS: dict[str, Flag] = {
    "system_config": (Path, "FILE", "JSON or YAML: the keywords that the system is built with."),
    "k": (int, "N", "How many memories each search returns."),
    "answerer": (
        str,
        "MODEL",
        "The LLM that answers from the search, or extractive. Default: the system's own "
        "answer(), else extractive. --model names the judge.",
    ),
    "answerer_base_url": (str, "URL", "The answerer's server, if it is not the provider's own."),
    "answerer_api_key_env": (str, "NAME", "The variable that holds the key of that server."),
    "answerer_context_tokens": (int, "N", "The answerer's window. Default: as listed, else 8192."),
    "heading": (str, "TEXT", "The title over the context. Default: Retrieved memories."),
}


def with_system_options(command: Command) -> Command:
    """Turn the command's `**options` into these flags and the judge's, passing on those given."""
    return with_engine_options(with_keywords(command, _FLAGS, "System"))
