"""The view of `pairwise`."""

from personajudge.judge.pairwise.results import PairwiseResult, Preference
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Text
from personajudge.report.formatting import counted, distinct, sentence, span
from personajudge.report.views.common import dry_run, failures, footer
from personajudge.report.views.grade import breakdowns

_WIN_RATE = "The win rate is A's, and a tie counts half."
_HABITS = {
    "flip_rate": "the two orders disagree",
    "first_position": "the first reply is preferred",
    "longer_wins": "the longer reply wins",
}


def pairwise(result: PairwiseResult) -> Blocks:
    if result.forecast is not None:
        yield dry_run(result.forecast)
    else:
        rates, habits = plots(result)
        yield rates
        yield Text(_WIN_RATE, "note")
        for name, one in result.preferences.items():
            yield Text(f"{name}: {_finding(one)}")
            if one.failed:
                text = f"{name}: with its failed pairs, the win rate could be {span(one.bounds)}."
                yield Text(text, "warning")
        yield from failures(result.failures, result.verdicts)
        yield habits
        yield from (Text(note, "note") for note in distinct((*rates.notes, *habits.notes)))
        yield GAP
        yield from breakdowns(result)
    yield from footer(result.usage, result.signature)


def plots(result: PairwiseResult) -> tuple[Plot, Plot]:
    """The win rates, and what else sways the judge."""
    found = result.preferences.items()
    rates = [
        Point(
            name,
            result.criteria[name].estimate,
            (one.wins, one.ties, one.losses, one.failed),
            basis=f"{one.wins:,} won, {one.ties:,} tied, {one.losses:,} lost",
        )
        for name, one in found
    ]
    if result.overall and len(rates) > 1:
        rates.append(Point("overall", result.overall.estimate, ("", "", "", result.overall.failed)))
    habits = [
        Point(f"{name}: {words}" if len(found) > 1 else words, one.estimate(key))
        for name, one in found
        if result.criteria[name].n
        for key, words in _HABITS.items()
    ]
    return (
        Plot(
            f"A against B, on {counted(result.items, 'pair')}",
            rates,
            ("criterion", "win rate", "A wins", "ties", "B wins", "failed"),
            meaning=_WIN_RATE,
            notes=_notes(rates),
        ),
        Plot(
            "Order and length",
            habits,
            ("how often", "share"),
            meaning="A judge that order does not sway never flips, and prefers the first at 0.5.",
            notes=_notes(habits),
        ),
    )


def _notes(points: list[Point]) -> list[str]:
    return [sentence(note) for note in distinct(one.estimate.note for one in points)]


def _finding(one: Preference) -> str:
    low, high = one.win_rate_interval or (0, 1)
    finding = "No pair was judged." if one.win_rate is None else "Neither is shown to be better."
    # Failed pairs could turn it, and then the judged ones show nothing.
    if one.bounds and min(low, one.bounds[0]) > 0.5:
        finding = "A is better."
    elif one.bounds and max(high, one.bounds[1]) < 0.5:
        finding = "B is better."
    if one.flips:
        finding += f" Ties because the two orders disagree: {one.flips:,}."
    if one.identical:
        finding += f" Ties because the replies are the same: {one.identical:,}."
    if one.not_applicable:
        finding += f" It does not apply to {counted(one.not_applicable, 'pair')}."
    return finding
