"""What went wrong with a request, and whether it should stop the run.

litellm's exception classes are a poor guide: a dropped connection, a refused one, a web page and a
missing key all arrive as a server error. So status, message and the chain of causes decide.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum

from personajudge.core.errors import SetupError
from personajudge.core.models.llm.target import Target


class FaultKind(StrEnum):
    """Those that do not stop the run are the `kind` of a `Failure`."""

    KEY = "key"
    QUOTA = "quota"
    UNKNOWN_MODEL = "unknown_model"
    MISSING_PACKAGE = "missing_package"

    RATE_LIMIT = "rate_limit"
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    SERVER_ERROR = "server_error"

    CONTEXT_OVERFLOW = "context_overflow"
    CONTENT_FILTER = "content_filter"
    REJECTED = "rejected"
    REFUSAL = "refusal"
    TRUNCATED = "truncated"
    INVALID_REPLY = "invalid_reply"
    OVER_BUDGET = "over_budget"
    NOT_CACHED = "not_cached"


@dataclass(eq=False, repr=False)
class Fault(Exception):
    """One attempt went wrong. `detail` may repeat a credential: show it by `Target.quote`."""

    kind: FaultKind
    detail: str
    retry_after: float | None = None
    connected: bool = True
    may_be_billed: bool = False

    def __post_init__(self) -> None:
        self.args = (self.kind,)  # Or a traceback would print the detail.


class TemperatureRejected(Exception):
    """The model takes no temperature, so the question has to be asked without."""


_KIND_BY_STATUS = {
    401: FaultKind.KEY,
    402: FaultKind.QUOTA,
    403: FaultKind.KEY,
    404: FaultKind.UNKNOWN_MODEL,
    405: FaultKind.UNKNOWN_MODEL,
    408: FaultKind.TIMEOUT,
    409: FaultKind.SERVER_ERROR,
    413: FaultKind.CONTEXT_OVERFLOW,
    429: FaultKind.RATE_LIMIT,
}
_SPENT_QUOTA = re.compile(r"insufficient_quota|credit balance is too low", re.I)
_MISSING_KEY = re.compile(r"missing credentials|unable to locate credentials", re.I)
_KIND_BY_MESSAGE = {
    FaultKind.CONTEXT_OVERFLOW: re.compile(
        r"context[ _]?(length|window|size)|(prompt|input) is too long|maximum model length", re.I
    ),
    FaultKind.CONTENT_FILTER: re.compile(
        r"content[ _]?(filter|policy|management)|was flagged", re.I
    ),
    FaultKind.UNKNOWN_MODEL: re.compile(
        r"(invalid|unknown|not a valid) model|model[ _](\S{1,300} )?(not[ _]found|does not exist)",
        re.I,
    ),
}
_AFTER_WORK_BEGAN = {
    FaultKind.TIMEOUT,
    FaultKind.CONNECTION,
    FaultKind.SERVER_ERROR,
    FaultKind.CONTENT_FILTER,
}
_OVERLOADED = {503, 529}
_NOT_CONNECTED = {"ConnectError", "ConnectTimeout"}
_LIBRARY_PREFIXES = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout)(: | - ))+")


def classify(error: Exception, retry_after: str = "") -> Fault:
    """The fault behind a client's error. `retry_after` is the response's header of that name."""
    causes = {kind.__name__ for cause in _chain(error) for kind in type(cause).__mro__}
    kind = _kind(error, causes)
    connected = not causes & _NOT_CONNECTED
    turned_away = not connected or getattr(error, "status_code", None) in _OVERLOADED
    return Fault(
        kind,
        _LIBRARY_PREFIXES.sub("", str(error)),
        retry_after=_seconds_to_wait(retry_after),
        connected=connected,
        may_be_billed=kind in _AFTER_WORK_BEGAN and not turned_away,
    )


def _kind(error: Exception, causes: set[str]) -> FaultKind:
    status = getattr(error, "status_code", None) or 500
    message = f"{error} {getattr(error, 'body', '')}"
    if "ImportError" in causes:
        return FaultKind.MISSING_PACKAGE
    if _SPENT_QUOTA.search(message):
        return FaultKind.QUOTA
    if _MISSING_KEY.search(message):
        return FaultKind.KEY
    if status in (400, 403, 422):
        for kind, pattern in _KIND_BY_MESSAGE.items():
            if pattern.search(message):
                return kind
    if status in _KIND_BY_STATUS:
        return _KIND_BY_STATUS[status]
    if 400 <= status < 500:
        return FaultKind.REJECTED
    return FaultKind.CONNECTION if "TransportError" in causes else FaultKind.SERVER_ERROR


def _chain(error: BaseException) -> Iterator[BaseException]:
    seen = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or cause.__context__


def _seconds_to_wait(value: str) -> float | None:
    """Retry-After holds either seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None


_LONGEST_PAUSE = 300.0
_MOST_OPENING_REJECTIONS = 5
# More than the attempts at one question, which may simply be a slow one.
_MOST_OPENING_TIMEOUTS = 3
NO_ANSWER = "the server does not answer in time"
ADVICE_ON_SILENCE = "check that it is working; if it is only slow, raise --timeout"

_BLAMES_OUTPUT_MODE = re.compile(r"response_format|json_schema|\btools?\b|tool_choice", re.I)
_BLAMES_LOGPROBS = re.compile(r"log[ _-]?prob", re.I)
_RESUME = "then run again: finished judgments are cached"


class CircuitBreaker:
    """Stops the run at a fault that would hit every question alike.

    That depends on what the server has done so far. `proven` means that it has answered under
    these settings, in this run or an earlier one.
    """

    def __init__(self, target: Target, *, proven: bool, concurrency: int) -> None:
        self._target = target
        self.proven = proven
        self._reached = False
        self._rejections = 0
        self._timeouts_in_a_row = 0
        # A working server may be left with only slow questions, each of which is tried twice.
        self._most_timeouts = 2 * concurrency + _MOST_OPENING_TIMEOUTS

    def record_reply(self) -> None:
        self.proven = self._reached = True
        self._timeouts_in_a_row = 0

    def record_fault(self, fault: Fault, *, logprobs: bool) -> SetupError | None:
        """The error to stop with, if any. `logprobs` is whether the request asked for them."""
        self._reached = self._reached or fault.connected
        self._rejections += fault.kind is FaultKind.REJECTED
        self._timeouts_in_a_row += fault.kind is FaultKind.TIMEOUT
        if (advice := self._advice(fault, logprobs)) is None:
            return None
        problem, fix = advice
        where = f" at {self._target.endpoint}" if self._target.endpoint else ""
        detail = self._target.quote(fault.detail)
        return SetupError(f"{self._target.model}{where}: {problem} ({detail})", fix=fix)

    def _advice(self, fault: Fault, logprobs: bool) -> tuple[str, str] | None:
        """The problem and its fix."""
        # OpenAI refuses logprobs with 403, the status of a bad key.
        is_refused = fault.kind in (FaultKind.REJECTED, FaultKind.KEY)
        if logprobs and is_refused and _BLAMES_LOGPROBS.search(fault.detail):
            fix = "run without probability-weighted scores, or choose a model that gives logprobs"
            return "the model gives no logprobs", fix
        if not self._reached:
            fix = "check that it is running, and check --base-url and the network"
            return "the server cannot be reached", fix
        most_timeouts = self._most_timeouts if self.proven else _MOST_OPENING_TIMEOUTS
        if fault.kind is FaultKind.TIMEOUT and self._timeouts_in_a_row >= most_timeouts:
            return NO_ANSWER, f"{ADVICE_ON_SILENCE} or lower --concurrency, {_RESUME}"
        if (fault.retry_after or 0) > _LONGEST_PAUSE:
            return f"the server asks for a pause of {fault.retry_after:.0f} s", f"wait, {_RESUME}"
        if fault.kind is FaultKind.REJECTED and not self.proven:
            if _BLAMES_OUTPUT_MODE.search(fault.detail):
                fix = "choose another output mode: json_schema, tools, json or prompt"
                return "the server rejects this way of asking for JSON", fix
            if self._rejections >= _MOST_OPENING_REJECTIONS:
                fix = "change the setting that it names, or try the output mode 'prompt'"
                return f"the server rejected {self._rejections} requests and answered none", fix
        return {
            FaultKind.KEY: ("the key is missing or was refused", self._target.advice_on_key()),
            FaultKind.QUOTA: ("the quota is spent", f"add credit or raise the limit, {_RESUME}"),
            FaultKind.UNKNOWN_MODEL: (
                "the server has no such model",
                "check the name in --model; a --base-url usually ends in /v1",
            ),
            FaultKind.MISSING_PACKAGE: (
                "this provider needs a package that is not installed",
                "install it with pip",
            ),
        }.get(fault.kind)
