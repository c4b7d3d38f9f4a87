"""Blocks that many results share: failures, forecasts, cost and signature."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from personajudge.core.models.questions import Forecast, Usage
from personajudge.core.signature import Signature
from personajudge.judge.results import Escalation
from personajudge.report.blocks import Blocks, Point, Table, Text
from personajudge.report.formatting import clipped, dollars, names_by_remark, sentence


class _Judgment(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def failure(self) -> str | None: ...

    @property
    def reason(self) -> str | None: ...


def failures(counts: Mapping[str, int], rows: Sequence[_Judgment]) -> Blocks:
    """Each kind with an example, if there is one: a saved result comes without its rows."""
    for kind, count in counts.items():
        first = next((one for one in rows if one.failure == kind), None)
        example = "." if first is None else f", such as '{first.id}': {first.reason}"
        yield Text(f"{count:,} failed as {kind}{example}", "warning")


def reasons(points: Iterable[Point], already_given: str | None = None) -> Blocks:
    """Each figure's note once, after the figures that it is about."""
    notes = ((one.label.replace(", ", " "), one.estimate.note) for one in points)
    for reason, titles in names_by_remark(notes).items():
        if reason != already_given:
            yield Text(sentence(f"{', '.join(titles)}: {reason}"))


def named_texts(longest: int, *texts: tuple[str, str | None]) -> Blocks:
    """An indented line for each name that has a text."""
    return (Text(f"  {name}: {clipped(text, longest)}") for name, text in texts if text)


def dry_run(forecast: Forecast) -> Table:
    rows = [
        ["calls", f"{forecast.calls:,}"],
        ["answers in the cache", f"{forecast.cached:,}"],
        ["prompt tokens", f"{forecast.prompt_tokens:,}"],
        ["completion tokens, at most", f"{forecast.completion_tokens:,}"],
        ["cost, with each reply at its cap", dollars(forecast.cost, forecast.cost_reason)],
    ]
    return Table("Dry run: nothing was sent, and re-asks are not counted", ["", "estimate"], rows)


def escalated(escalation: Escalation, among: str) -> Text:
    saved = escalation.calls_saved
    return Text(f"{escalation.escalated} of {among} go to the second judge; {saved} call(s) saved.")


def next_command(arguments: str) -> Text:
    return Text(f"Next: personajudge {arguments}", "verbatim")


def footer(usage: Usage, signature: Signature) -> Blocks:
    if usage.requests or usage.cached:
        yield Text(
            f"{usage.requests} request(s), {usage.cached} answer(s) from the cache, "
            f"{usage.prompt_tokens:,} + {usage.completion_tokens:,} tokens, "
            f"cost {dollars(usage.cost, usage.cost_reason)}."
        )
    made_by = f"{signature.get('function', signature['model'])}, version {signature['version']}"
    yield Text(f"Signature {signature['id']} ({made_by})", "note")
