"""A drawn sample, for the terminal. No id is printed beside a verdict: the reader may label."""

from collections.abc import Sequence

from personajudge.metaeval.label.results import LabelResult, StratumCount
from personajudge.report.terminal import print_table, say

_STRATA_SHOWN = 15


def print_label(result: LabelResult) -> None:
    drawn = f"{result.drawn:,} of {result.items:,} items"
    title = f"Sample {result.sample}: {drawn}, seed {result.seed}"
    if len(result.strata) > 1:
        _print_strata(title, result.strata)
    else:
        say(title, "bold")
    if result.nothing_to_label:
        say(f"Drawn but left out, since no criterion applies: {len(result.nothing_to_label):,}.")
    say(f"Open {result.page} in a browser. It asks {result.questions:,} question(s).")
    if result.sheet:
        say(f"The same sample is in {result.sheet}.")
    say(f"Pass the labels to audit{'' if result.rubric == 'claims' else ' or correct'} as --human.")


def _print_strata(title: str, strata: Sequence[StratumCount]) -> None:
    names = [*strata[0].verdicts, *strata[0].tags]
    values = [[*one.verdicts.values(), *one.tags.values()] for one in strata]
    varying = [at for at in range(len(names)) if len({row[at] for row in values}) > 1]
    print_table(
        title,
        (*(names[at] for at in varying), "items", "drawn", "chance"),
        [
            (
                *(row[at].replace("(not_applicable)", "(n/a)") for at in varying),
                f"{one.items:,}",
                f"{one.drawn:,}",
                f"{one.inclusion_probability:.3g}",
            )
            for one, row in zip(strata[:_STRATA_SHOWN], values, strict=False)
        ],
        text_columns=len(varying),
    )
    if len(strata) > _STRATA_SHOWN:
        say(f"{len(strata) - _STRATA_SHOWN:,} smaller strata are in --json.")
