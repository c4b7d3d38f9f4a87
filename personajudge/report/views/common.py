"""Blocks that many results share: failures, forecasts, cost and signature."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from personajudge.core.models.questions import Forecast, Usage
from personajudge.core.signature import Signature
from personajudge.report.blocks import Blocks, Table, Text
from personajudge.report.formatting import dollars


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


def dry_run(forecast: Forecast) -> Table:
    return Table(
        "Dry run: nothing was sent, and re-asks are not counted",
        ["", "estimate"],
        [
            ["calls", f"{forecast.calls:,}"],
            ["answers in the cache", f"{forecast.cached:,}"],
            ["prompt tokens", f"{forecast.prompt_tokens:,}"],
            ["completion tokens, at most", f"{forecast.completion_tokens:,}"],
            ["cost, with each reply at its cap", dollars(forecast.cost, forecast.cost_reason)],
        ],
    )


def next_command(arguments: str) -> Text:
    return Text(f"Next: personajudge {arguments}", "verbatim")


def footer(usage: Usage, signature: Signature) -> Blocks:
    if usage.requests or usage.cached:
        yield Text(
            f"{usage.requests} request(s), {usage.cached} answer(s) from the cache, "
            f"{usage.prompt_tokens:,} + {usage.completion_tokens:,} tokens, "
            f"cost {dollars(usage.cost, usage.cost_reason)}."
        )
    made_by = f"{signature['model']}, version {signature['version']}"
    yield Text(f"Signature {signature['id']} ({made_by})", "note")
