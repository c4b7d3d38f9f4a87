"""Which faults would hit every question alike, and so stop the run."""

import re

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.faults import Fault, Kind
from personajudge.core.models.llm.target import Target

LONGEST_PAUSE = 300.0
MOST_OPENING_REJECTIONS = 5
# More than the attempts at one question, which may simply be a slow one.
MOST_OPENING_TIMEOUTS = 3
NO_ANSWER = "the server does not answer in time"
ADVICE_ON_SILENCE = "check that it is working; if it is only slow, raise --timeout"

_OUTPUT_MODE_WORDING = re.compile(r"response_format|json_schema|\btools?\b|tool_choice", re.I)
_LOGPROBS_WORDING = re.compile(r"log[ _-]?prob", re.I)
_RESUME = "then run again: finished judgments are cached"


class StopRules:
    """Judges each fault by what the server has done so far.

    `proven` means that it has answered under these settings, in this run or an earlier one.
    """

    def __init__(self, target: Target, *, proven: bool, concurrency: int) -> None:
        self._target = target
        self.proven = proven
        self._reached = False
        self._rejections = 0
        self._timeouts_in_a_row = 0
        # A working server may be left with only slow questions, each of which is tried twice.
        self._most_timeouts = 2 * concurrency + MOST_OPENING_TIMEOUTS

    def note_reply(self) -> None:
        self.proven = self._reached = True
        self._timeouts_in_a_row = 0

    def stop_for(self, fault: Fault, *, logprobs: bool) -> SetupError | None:
        self._reached = self._reached or fault.connected
        self._rejections += fault.kind is Kind.REJECTED
        self._timeouts_in_a_row += fault.kind is Kind.TIMEOUT
        advice = _advice_on_logprobs(fault) if logprobs else None
        advice = advice or self._advice(fault)
        if advice is None:
            return None
        problem, fix = advice
        where = f" at {self._target.endpoint}" if self._target.endpoint else ""
        detail = self._target.quote(fault.detail)
        return SetupError(f"{self._target.model}{where}: {problem} ({detail})", fix=fix)

    def _advice(self, fault: Fault) -> tuple[str, str] | None:
        if not self._reached:
            return (
                "the server cannot be reached",
                "check that it is running, and check --base-url and the network",
            )
        most_timeouts = self._most_timeouts if self.proven else MOST_OPENING_TIMEOUTS
        if fault.kind is Kind.TIMEOUT and self._timeouts_in_a_row >= most_timeouts:
            return NO_ANSWER, f"{ADVICE_ON_SILENCE} or lower --concurrency, {_RESUME}"
        if (fault.retry_after or 0) > LONGEST_PAUSE:
            return f"the server asks for a pause of {fault.retry_after:.0f} s", f"wait, {_RESUME}"
        if fault.kind is Kind.REJECTED and not self.proven:
            return self._advice_on_rejection(fault)
        return {
            Kind.KEY: ("the key is missing or was refused", self._target.advice_on_key()),
            Kind.QUOTA: ("the quota is spent", f"add credit or raise the limit, {_RESUME}"),
            Kind.UNKNOWN_MODEL: (
                "the server has no such model",
                "check the name in --model; a --base-url usually ends in /v1",
            ),
            Kind.MISSING_PACKAGE: (
                "this provider needs a package that is not installed",
                "install it with pip",
            ),
        }.get(fault.kind)

    def _advice_on_rejection(self, fault: Fault) -> tuple[str, str] | None:
        if _OUTPUT_MODE_WORDING.search(fault.detail):
            return (
                "the server rejects this way of asking for JSON",
                "choose another output mode: json_schema, tools, json or prompt",
            )
        if self._rejections >= MOST_OPENING_REJECTIONS:
            return (
                f"the server rejected {self._rejections} requests and answered none",
                "change the setting that it names, or try the output mode 'prompt'",
            )
        return None


def _advice_on_logprobs(fault: Fault) -> tuple[str, str] | None:
    # OpenAI refuses them with 403, the status of a bad key.
    if fault.kind in (Kind.REJECTED, Kind.KEY) and _LOGPROBS_WORDING.search(fault.detail):
        return (
            "the model gives no logprobs",
            "run without probability-weighted scores, or choose a model that gives logprobs",
        )
    return None
