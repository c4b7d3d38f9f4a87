"""A fit, for the terminal."""

from personajudge.metaeval.fit.results import FitResult
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.report.wording import left_out_counts, resampled, signed


def print_fit(result: FitResult) -> None:
    for name, one in result.criteria.items():
        print_table(
            f"Kappa with the labels for '{name}': n = {one.n:,}",
            ("", "kappa", "95% interval"),
            [
                ("shipped", figure(one.kappa_before), span(one.kappa_before_interval)),
                (
                    "fitted, cross-validated",
                    figure(one.kappa_after),
                    span(one.kappa_after_interval),
                ),
                ("change", signed(one.difference), span(one.interval)),
            ],
        )
        say(one.conclusion, "bold")
        say(f"The layer decides {one.fitted_on:,} items, and raters accepted {one.accepted:,}.")
        say(f"There are {one.folds} folds, and {resampled(one.cluster, one.clusters)}.")
        if one.reason:
            say(f"Change: {one.reason}.")
        if one.left_out:
            say(f"Left out: {left_out_counts(one.left_out)}.")
        for note in one.notes:
            say(note)
        say(f"Layer {one.layer} {result.layer[one.layer]}, strength {one.strength:g}\n", "dim")
    for note in result.notes:
        say(note)
