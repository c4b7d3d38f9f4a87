"""`score` and `reconstruct`."""

import signal
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import personajudge
from personajudge.cli.flags import REQUIRED, Argument, Flag, switch, takes, with_engine_options
from personajudge.cli.inputs import HISTORY_ARGUMENT, with_reading_options
from personajudge.cli.outputs import Output, refuse_among_personas, with_output_options
from personajudge.cli.process import fail_if
from personajudge.cli.settings import require, with_settings


@with_settings("model", "history")
@with_engine_options
@with_reading_options(runs="runs", gold="persona", history="history")
@with_output_options
@takes(
    runs=Argument(
        list[str],
        "RUN...",
        "A persona file or folder, a folder of runs, or SYSTEM=RUN to group runs.",
    ),
    gold=Flag(Path, "PATH", "The true personas, for precision, recall and F1."),
    history=Flag(Path, "FILE", "The chats, to find each claim true or false. Needs no gold."),
    matcher=Flag(str, "MODULE:NAME", "Your own function or Matcher, in place of a model."),
    as_of=Flag(datetime, "DATE", "When claims count as superseded. Default: now."),
    out=Flag(Path, "FILE", "Write each decision as a row, for `label` and `audit`."),
    allow_incomplete=switch("Score runs that did not finish."),
)
def score(output: Output, gold: Path | None = None, **given: Any) -> None:
    """Score reconstructed personas against gold, the history, and each other."""
    fail_if(output.run(personajudge.score, gold=gold, **given).failed)


@with_settings("model", "history")
@with_engine_options
@with_reading_options(history="history")
@with_output_options
@takes(
    history=HISTORY_ARGUMENT,
    out=Flag(Path, "DIR", "Gets run-N/<person>.json. Finished runs are kept.", REQUIRED),
    runs=Flag(int, "N", "Independent runs of each person.", default=1),
    person=Flag(list[str], "NAME", "Only this person. May be repeated."),
    template=Flag(Path, "FILE", "The fields to fill, as YAML."),
    agent=Flag(str, "MODULE:NAME", "Your own function as the agent."),
    agent_command=Flag(str, "CMD", "A shell command as the agent, run in a fresh folder."),
    time_limit=Flag(float, "SECONDS", "For each run of the command. Default: 1800."),
)
def reconstruct(output: Output, **given: Any) -> None:
    """Write personas from a history: by an LLM, a command, or the English-only baseline."""
    require(given, "HISTORY")
    for file in output.files.values():
        refuse_among_personas(str(file.path), given["out"])
    if given.get("agent_command"):
        # The command has a process group of its own, which only an orderly exit ends.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    fail_if(output.run(personajudge.reconstruct, **given).failed)
