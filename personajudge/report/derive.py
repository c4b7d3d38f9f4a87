"""`derive` in the terminal."""

import shlex

from personajudge.report.footer import print_footer
from personajudge.report.realcompanion import say_memory_need
from personajudge.report.terminal import clipped, print_table, say
from personajudge.suites.derive import DeriveResult

_LONGEST_REASON = 200


def print_derived(result: DeriveResult, history: str = "HISTORY") -> None:
    print_table(
        f"{result.items} model-labelled item(s), from {result.user_messages:,} user message(s)",
        ["stratum", "wanted", "examined", "written", "unlabelled", "need memory", "reference"],
        [[name, *one.model_dump().values()] for name, one in result.strata.items()],
    )
    say_memory_need(result.memory_need)
    if result.unresolved:
        say(
            f"{result.unresolved} more lean on an earlier chat that was not found; "
            "they count as needing none."
        )
    say(f"Stage B removed {result.removed} of {result.proposed} proposed source(s).")
    say(f"Stage E left {result.rejected_references} item(s) without a reference.")
    for stage, kinds in result.failures.items():
        say(f"Stage {stage} failed: {', '.join(f'{n} {kind}' for kind, n in kinds.items())}.")
    if result.first_failure:
        say(f"The first failure: {clipped(result.first_failure.reason, _LONGEST_REASON)}")
        say("Run the same command again to ask only for what failed.")
    if result.out:
        arguments = shlex.join([result.out, "--history", history])
        say(f"Next: personajudge suite realcompanion demands {arguments}")
    print_footer(result.usage, result.signature)
