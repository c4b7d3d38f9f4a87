"""The commands around the judging: the demo, looking at files, making test data, the cache."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import personajudge
from personajudge.cli.flags import (
    REQUIRED,
    Argument,
    Flag,
    Group,
    switch,
    takes,
    with_engine_options,
    with_local_engine_options,
)
from personajudge.cli.inputs import HISTORY_ARGUMENT, with_reading_options
from personajudge.cli.outputs import FORCE, JSON, Output, show, with_output_options
from personajudge.cli.process import fail_if, tell
from personajudge.cli.settings import require, with_settings
from personajudge.core.options import EngineOptions, declared


# The demo needs no key, whatever model the project uses.
@with_settings()
@with_engine_options
@with_output_options
@takes(out=Flag(Path, "DIR", "Keep the verdicts, results and report here."))
def demo(output: Output, out: Path | None = None, **engine: Any) -> None:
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
@takes(
    file=Argument(Path, "FILE", "Any input: a file, folder or zip."),
    kind=Flag(
        str,
        "KIND",
        "history, personas, items, labels or verdicts. Default: detected.",
        spelling="--as",
    ),
    as_json=JSON,
)
def inspect(file: Path, as_json: bool, **given: Any) -> None:
    """Show what is understood of a file: format, people, messages, and what is skipped."""
    show(personajudge.inspect(file, **given), as_json)


@with_reading_options(items="table", history="history", human="table", results="table")
@takes(
    results=Argument(
        list[Path],
        "RESULT...",
        "Files saved from --json, or verdicts from `grade --out` or `score --out`.",
    ),
    out=Flag(Path, "FILE", "The file to write: .html, .md or .csv.", default=Path("report.html")),
    history=Flag(Path, "FILE", "The chats: shows each quote in its place."),
    items=Flag(Path, "FILE", "The graded items: shows each reply."),
    human=Flag(Path, "FILE", "People's labels: adds an audit of the verdicts."),
    force=FORCE,
)
def report(**given: Any) -> None:
    """Write saved results as one self-contained page."""
    tell(f"Wrote {personajudge.write_report(**given)}.")


@with_settings("model", "history")
@with_local_engine_options
@with_reading_options(history="history")
@with_output_options
@takes(
    history=HISTORY_ARGUMENT,
    out=Flag(Path, "FILE", "Write the items here, as JSONL.", REQUIRED),
    proportional=Flag(int, "N", "User messages to draw at random.", default=100),
    enriched=Flag(int, "N", "More items that need memory, to look for.", default=25),
    abstention=Flag(int, "N", "Controls that need nothing earlier, to look for.", default=25),
    seed=Flag(int, "S", "Decides the draw.", default=0),
    window=Flag(int, "N", "Messages before a probe that are not yet memory.", default=10),
    tries=Flag(int, "N", "Most messages examined for each item looked for.", default=4),
    person=Flag(list[str], "NAME", "Only this person. May be repeated."),
)
def derive(output: Output, **given: Any) -> None:
    """Make model-labelled test items from chat logs. Needs an LLM."""
    require(given, "HISTORY")
    result = personajudge.derive(force=output.force, **given)
    output.show(result, history=str(given["history"]))
    fail_if(result.failed)


# The same seed gives the same bytes, unless a flag names an LLM.
@with_settings()
@with_local_engine_options
@takes(
    out=Flag(Path, "DIR", "Gets history.jsonl, gold/, items.jsonl and more.", REQUIRED),
    people=Flag(int, "N", "How many lives.", default=10),
    seed=Flag(int, "S", "The same seed, the same bytes.", default=0),
    days=Flag(int, "D", "From the first chat to the last.", default=180),
    trap_rate=Flag(float, "R", "Traps for each user message.", default=0.065),
    tokens=Flag(int, "T", "Pad each history with filler up to this size.", default=0),
    force=FORCE,
    as_json=JSON,
)
def simulate(as_json: bool, **given: Any) -> None:
    """Make synthetic chats whose truth is known: from templates, or reworded by an LLM."""
    from personajudge.simulate import simulate as make_lives

    result = make_lives(**given)
    show(result, as_json)
    fail_if(result.kept)


cache = Group("cache", "Show, export, import and prune stored results.")

FILE = Argument(Path, "FILE", "")
CACHE_DIR = Flag(Path, "DIR", declared(EngineOptions)["cache_dir"][1].help)
MODELS = Flag(list[str], "NAME", "As `cache show` names it. Repeatable.", spelling="--model")
KINDS = Flag(
    list[str],
    "KIND",
    "llm, llm-plan, embedding, entailment or matching. Repeatable.",
    spelling="--kind",
)


@cache.add("show")
@with_settings()
@takes(cache_dir=CACHE_DIR, as_json=JSON)
def show_entries(as_json: bool, **given: Any) -> None:
    """Count the entries and their size, by kind and model."""
    from personajudge.cache_admin import show_cache

    show(show_cache(**given), as_json)


@cache.add("export")
@with_settings()
@takes(file=FILE, models=MODELS, kinds=KINDS, cache_dir=CACHE_DIR, force=FORCE, as_json=JSON)
def export_entries(file: Path, as_json: bool, **given: Any) -> None:
    """Write entries as JSONL: by default the LLM answers, and their plans."""
    from personajudge.cache_admin import export_cache

    show(export_cache(file, **given), as_json, verb="Exported")


@cache.add("import")
@with_settings()
@takes(file=FILE, cache_dir=CACHE_DIR, as_json=JSON)
def import_entries(as_json: bool, **given: Any) -> None:
    """Check an exported file and add its entries. None is overwritten."""
    from personajudge.cache_admin import import_cache

    show(import_cache(**given), as_json)


@cache.add("prune")
@with_settings()
@takes(
    models=MODELS,
    kinds=KINDS,
    older_than=Flag(float, "DAYS", "Stored or imported longer ago than this."),
    yes=switch("Remove them. Without: only list."),
    cache_dir=CACHE_DIR,
    as_json=JSON,
)
def prune_entries(as_json: bool, **given: Any) -> None:
    """Remove the entries that meet every condition given."""
    from personajudge.cache_admin import prune_cache

    show(prune_cache(**given), as_json)
