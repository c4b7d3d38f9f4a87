"""The commands around the judging: the demo, looking at files, making test data, the cache."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import personajudge
from personajudge.cli.flags import Group, with_engine_options, with_local_engine_options
from personajudge.cli.inputs import HistoryArgument, with_reading_options
from personajudge.cli.outputs import ForceFlag, JsonFlag, Output, show, with_output_options
from personajudge.cli.process import fail_if, tell
from personajudge.cli.settings import required, with_settings
from personajudge.core.options import EngineOptions, declared


# The demo needs no key, whatever model the project uses.
@with_settings()
@with_engine_options
@with_output_options
def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the verdicts, results and report here."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Score, grade and audit a bundled example, and write its report. It needs no key."""
    # The demo writes the page itself, since it knows the history and the items.
    others = dict(output.files)
    page = others.pop("html", None)
    result = personajudge.demo(
        out, report=page.path if page else None, force=output.force, **engine
    )
    replace(output, files=others).show(result)
    if out is not None:
        tell(f"The verdicts and results are in {out}.")
    fail_if(result.score.failed or result.grade.failed)


@with_reading_options(file="any")
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any input: a file, folder or zip.")],
    kind: Annotated[
        Any,
        typer.Option(
            "--as",
            metavar="KIND",
            parser=str,
            help="history, personas, items, labels or verdicts. Default: detected.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is understood of a file: format, people, messages, and what is skipped."""
    show(personajudge.inspect(file, kind=kind), as_json)


@with_reading_options(items="table", history="history", human="table", results="table")
def report(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULT...",
            help="Files saved from --json, or verdicts from `grade --out` or `score --out`.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write: .html, .md or .csv.")
    ] = Path("report.html"),
    history: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The chats: shows each quote in its place.")
    ] = None,
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The graded items: shows each reply.")
    ] = None,
    human: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="People's labels: adds an audit of the verdicts."),
    ] = None,
    force: ForceFlag = False,
) -> None:
    """Write saved results as one self-contained page."""
    personajudge.write_report(results, out, history=history, items=items, human=human, force=force)
    tell(f"Wrote {out}.")


@with_settings("model", "history")
@with_local_engine_options
@with_reading_options(history="history")
@with_output_options
def derive(
    history: HistoryArgument = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write the items here, as JSONL.")],
    proportional: Annotated[
        int, typer.Option(metavar="N", help="User messages to draw at random.")
    ] = 100,
    enriched: Annotated[
        int, typer.Option(metavar="N", help="More items that need memory, to look for.")
    ] = 25,
    abstention: Annotated[
        int, typer.Option(metavar="N", help="Controls that need nothing earlier, to look for.")
    ] = 25,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the draw.")] = 0,
    window: Annotated[
        int, typer.Option(metavar="N", help="Messages before a probe that are not yet memory.")
    ] = 10,
    tries: Annotated[
        int, typer.Option(metavar="N", help="Most messages examined for each item looked for.")
    ] = 4,
    person: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this person. May be repeated.")
    ] = None,
    output: Output,
    **engine: Any,
) -> None:
    """Make model-labelled test items from chat logs. Needs an LLM."""
    result = personajudge.derive(
        required(history, "HISTORY"),
        out,
        proportional=proportional,
        enriched=enriched,
        abstention=abstention,
        seed=seed,
        window=window,
        tries=tries,
        person=person,
        force=output.force,
        **engine,
    )
    output.show(result, history=str(history))
    fail_if(result.failed)


# The same seed gives the same bytes, unless a flag names an LLM.
@with_settings()
@with_local_engine_options
def simulate(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets history.jsonl, gold/, items.jsonl and more.")
    ],
    people: Annotated[int, typer.Option(metavar="N", help="How many lives.")] = 10,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed, the same bytes.")] = 0,
    days: Annotated[int, typer.Option(metavar="D", help="From the first chat to the last.")] = 180,
    trap_rate: Annotated[
        float, typer.Option(metavar="R", help="Traps for each user message.")
    ] = 0.065,
    tokens: Annotated[
        int, typer.Option(metavar="T", help="Pad each history with filler up to this size.")
    ] = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
    **engine: Any,
) -> None:
    """Make synthetic chats whose truth is known: from templates, or reworded by an LLM."""
    from personajudge.simulate import simulate as make_lives

    result = make_lives(
        out,
        people=people,
        seed=seed,
        days=days,
        trap_rate=trap_rate,
        tokens=tokens,
        force=force,
        **engine,
    )
    show(result, as_json)
    fail_if(result.kept)


cache = Group(
    name="cache",
    help="Show, export, import and prune stored results.",
    no_args_is_help=True,
)

FileArgument = Annotated[Path, typer.Argument(metavar="FILE")]
CacheDirFlag = Annotated[
    Path | None, typer.Option(metavar="DIR", help=declared(EngineOptions)["cache_dir"][1].help)
]
ModelsFlag = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME", help="As `cache show` names it. Repeatable."),
]
KindsFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--kind",
        metavar="KIND",
        help="llm, llm-plan, embedding, entailment or matching. Repeatable.",
    ),
]


@cache.command("show")
@with_settings()
def show_entries(cache_dir: CacheDirFlag = None, as_json: JsonFlag = False) -> None:
    """Count the entries and their size, by kind and model."""
    from personajudge.cache_admin import show_cache

    show(show_cache(cache_dir=cache_dir), as_json)


@cache.command("export")
@with_settings()
def export_entries(
    file: FileArgument,
    models: ModelsFlag = None,
    kinds: KindsFlag = None,
    cache_dir: CacheDirFlag = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write entries as JSONL: by default the LLM answers, and their plans."""
    from personajudge.cache_admin import export_cache

    result = export_cache(
        file, models=models or (), kinds=kinds or (), cache_dir=cache_dir, force=force
    )
    show(result, as_json, verb="Exported")


@cache.command("import")
@with_settings()
def import_entries(
    file: FileArgument, cache_dir: CacheDirFlag = None, as_json: JsonFlag = False
) -> None:
    """Check an exported file and add its entries. None is overwritten."""
    from personajudge.cache_admin import import_cache

    show(import_cache(file, cache_dir=cache_dir), as_json)


@cache.command("prune")
@with_settings()
def prune_entries(
    models: ModelsFlag = None,
    kinds: KindsFlag = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Stored or imported longer ago than this.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove them. Without: only list.")] = False,
    cache_dir: CacheDirFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Remove the entries that meet every condition given."""
    from personajudge.cache_admin import prune_cache

    result = prune_cache(
        models=models or (), kinds=kinds or (), older_than=older_than, yes=yes, cache_dir=cache_dir
    )
    show(result, as_json)
