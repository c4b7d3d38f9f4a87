"""`simulate` in the terminal."""

import shlex
from pathlib import Path

from personajudge.report.footer import print_footer
from personajudge.report.terminal import print_table, say
from personajudge.simulate import SimulateResult

_MOST_FAILURES = 5


def print_simulation(result: SimulateResult) -> None:
    sizes = {
        "people": result.people,
        "sessions": result.sessions,
        "messages": result.messages,
        "tokens (est.)": result.tokens,
        "facts": result.facts,
        "habit probes": result.habit_probes,
    }
    print_table("Lives", list(sizes), [[f"{one:,}" for one in sizes.values()]], text_columns=0)
    print_table("Items", ["track/stratum", "n"], result.items.items())
    if result.traps:
        title = f"Traps ({result.trap_rate:.1%} of user messages, filler aside)"
        print_table(title, ["kind", "n"], result.traps.items())
    if result.reworded or result.kept:
        say(f"{result.reworded} session(s) reworded; {len(result.kept)} kept their templates.")
    for one in result.kept[:_MOST_FAILURES]:
        say(f"{one.session} ({one.kind}): {one.reason}")
    if len(result.kept) > _MOST_FAILURES:
        say(f"{len(result.kept) - _MOST_FAILURES} more are listed in simulation.json.")
    history, runs = (shlex.quote(str(Path(result.out) / one)) for one in ("history.jsonl", "runs"))
    say(f"Next: personajudge reconstruct {history} --out {runs}")
    print_footer(result.usage, result.signature)
