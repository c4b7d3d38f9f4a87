"""What an exception from a provider means.

litellm's classes are a poor guide: a dropped connection, a refused one, a web page and a missing
key all arrive as a server error. So status, wording and the chain of causes decide.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum


class Kind(StrEnum):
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


class Fault(Exception):
    """One attempt went wrong. `detail` may repeat a credential: show it by `Target.quote`."""

    def __init__(
        self,
        kind: Kind,
        detail: str,
        *,
        retry_after: float | None = None,
        connected: bool = True,
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after
        self.connected = connected
        self.may_be_billed = may_be_billed


class TemperatureRejected(Exception):
    """The model takes no temperature, so the question has to be asked without."""


_KIND_BY_STATUS = {
    401: Kind.KEY,
    402: Kind.QUOTA,
    403: Kind.KEY,
    404: Kind.UNKNOWN_MODEL,
    405: Kind.UNKNOWN_MODEL,
    408: Kind.TIMEOUT,
    409: Kind.SERVER_ERROR,
    413: Kind.CONTEXT_OVERFLOW,
    429: Kind.RATE_LIMIT,
}
_SPENT_QUOTA = re.compile(r"insufficient_quota|credit balance is too low", re.I)
_MISSING_KEY = re.compile(r"missing credentials|unable to locate credentials", re.I)
_REFUSAL_WORDING = {
    Kind.CONTEXT_OVERFLOW: re.compile(
        r"context[ _]?(length|window|size)|(prompt|input) is too long|maximum model length", re.I
    ),
    Kind.CONTENT_FILTER: re.compile(r"content[ _]?(filter|policy|management)|was flagged", re.I),
    Kind.UNKNOWN_MODEL: re.compile(
        r"(invalid|unknown|not a valid) model|model[ _](\S{1,300} )?(not[ _]found|does not exist)",
        re.I,
    ),
}
_AFTER_WORK_BEGAN = {Kind.TIMEOUT, Kind.CONNECTION, Kind.SERVER_ERROR, Kind.CONTENT_FILTER}
_OVERLOADED = {503, 529}
_NOT_CONNECTED = {"ConnectError", "ConnectTimeout"}
_LIBRARY_PREFIXES = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout)(: | - ))+")


def classify(error: Exception) -> Fault:
    causes = {kind.__name__ for cause in _chain(error) for kind in type(cause).__mro__}
    kind = _kind(error, causes)
    connected = not causes & _NOT_CONNECTED
    turned_away = not connected or getattr(error, "status_code", None) in _OVERLOADED
    return Fault(
        kind,
        _LIBRARY_PREFIXES.sub("", str(error)),
        retry_after=_retry_after(error),
        connected=connected,
        may_be_billed=kind in _AFTER_WORK_BEGAN and not turned_away,
    )


def _kind(error: Exception, causes: set[str]) -> Kind:
    status = getattr(error, "status_code", None) or 500
    wording = f"{error} {getattr(error, 'body', '')}"
    if "ImportError" in causes:
        return Kind.MISSING_PACKAGE
    if _SPENT_QUOTA.search(wording):
        return Kind.QUOTA
    if _MISSING_KEY.search(wording):
        return Kind.KEY
    if status in (400, 403, 422):
        for kind, pattern in _REFUSAL_WORDING.items():
            if pattern.search(wording):
                return kind
    if status in _KIND_BY_STATUS:
        return _KIND_BY_STATUS[status]
    if 400 <= status < 500:
        return Kind.REJECTED
    return Kind.CONNECTION if "TransportError" in causes else Kind.SERVER_ERROR


def _chain(error: BaseException) -> Iterator[BaseException]:
    seen = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or cause.__context__


def _retry_after(error: Exception) -> float | None:
    """Seconds to wait. The header holds either those or a date."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None
