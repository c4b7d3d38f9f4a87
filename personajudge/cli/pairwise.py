"""`pairwise`."""

from pathlib import Path
from typing import Any

import personajudge
from personajudge.cli.flags import Argument, Flag, takes, with_local_engine_options
from personajudge.cli.grading import DRY_RUN, HISTORY_TOKENS, JUDGE, has_a_log
from personajudge.cli.inputs import CHARACTER, HISTORY, PERSONA, with_reading_options
from personajudge.cli.outputs import Output, with_output_options
from personajudge.cli.process import fail_if, fail_on_missed_gates
from personajudge.cli.settings import with_settings
from personajudge.core.errors import InputError


# With no rubric it asks one question, so the file's rubric would change what it does.
@with_settings("model", "history", unless={"history": lambda one: has_a_log({"items": one["a"]})})
@with_local_engine_options
@with_reading_options(a="table", b="table", history="history", persona="persona")
@with_output_options
@takes(
    a=Argument(Path, "A", "The replies whose wins are counted; or a file with two reply columns."),
    b=Argument(Path, "B", "The other replies to the same prompts.", default=None),
    rubric=Flag(str, "NAME", "A preference on each criterion. Default: which reply is better."),
    judge=JUDGE,
    out=Flag(Path, "FILE", "Write the verdicts here, as JSONL."),
    history=HISTORY,
    persona=PERSONA,
    character=CHARACTER,
    history_tokens=HISTORY_TOKENS,
    cluster=Flag(str, "COLUMN", "What intervals resample. Default: person."),
    dry_run=DRY_RUN,
    min_win_rate=Flag(float, "X", "Exit with 1 if A's win rate is lower.", is_share=True),
)
def pairwise(output: Output, min_win_rate: float | None = None, **given: Any) -> None:
    """Ask which of two replies is better, in both orders. Needs an LLM."""
    if given["dry_run"] and min_win_rate is not None:
        raise InputError("--dry-run judges nothing to gate on", fix="leave out --min-win-rate")
    result = output.run(personajudge.pairwise, **given)
    if min_win_rate is not None:
        fail_on_missed_gates(result.missed_gate(min_win_rate))
    fail_if(not result.is_complete)
