"""`personajudge cache`."""

from pathlib import Path
from typing import Annotated

import typer

from personajudge.cli.groups import Group
from personajudge.cli.shell import ForceFlag, JsonFlag, show

cache = Group(
    name="cache",
    help="Show, export, import and prune stored results.",
    no_args_is_help=True,
)

File = Annotated[Path, typer.Argument(metavar="FILE")]
CacheDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where results are kept. Also PERSONAJUDGE_CACHE."),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME", help="As `cache show` names it. Repeatable."),
]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind",
        metavar="KIND",
        help="llm, llm-plan, embedding, entailment or matching. Repeatable.",
    ),
]


@cache.command("show")
def show_entries(cache_dir: CacheDir = None, as_json: JsonFlag = False) -> None:
    """Count the entries and their size, by kind and model."""
    from personajudge.cache_admin import show_cache
    from personajudge.report.cache import print_contents

    show(show_cache(cache_dir=cache_dir), as_json, print_contents)


@cache.command("export")
def export_entries(
    file: File,
    models: Models = None,
    kinds: Kinds = None,
    cache_dir: CacheDir = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write entries as JSONL: by default the LLM answers, and their plans."""
    from personajudge.cache_admin import export_cache
    from personajudge.report.cache import print_contents

    result = export_cache(
        file, models=models or (), kinds=kinds or (), cache_dir=cache_dir, force=force
    )
    show(result, as_json, lambda contents: print_contents(contents, "Exported"))


@cache.command("import")
def import_entries(file: File, cache_dir: CacheDir = None, as_json: JsonFlag = False) -> None:
    """Check an exported file and add its entries. None is overwritten."""
    from personajudge.cache_admin import import_cache
    from personajudge.report.cache import print_import

    show(import_cache(file, cache_dir=cache_dir), as_json, print_import)


@cache.command("prune")
def prune_entries(
    models: Models = None,
    kinds: Kinds = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Stored or imported longer ago than this.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove them. Without: only list.")] = False,
    cache_dir: CacheDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Remove the entries that meet every condition given."""
    from personajudge.cache_admin import prune_cache
    from personajudge.report.cache import print_pruning

    result = prune_cache(
        models=models or (), kinds=kinds or (), older_than=older_than, yes=yes, cache_dir=cache_dir
    )
    show(result, as_json, print_pruning)
