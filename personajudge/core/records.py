"""The records that files hold. Readers clean users' spellings before building them."""

from datetime import UTC, datetime
from typing import Final, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

FORMAT_VERSION: Final = 1

Tags = dict[str, JsonValue]
ClaimValue = bool | int | float | str
Status = Literal["scored", "not_applicable", "failed"]


def naive_utc(time: datetime) -> datetime:
    """A time as records hold it. One without a zone stays as it is."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def end_of_day(time: datetime) -> datetime:
    return datetime.combine(time, datetime.max.time())


def utc_now() -> datetime:
    return naive_utc(datetime.now(UTC))


class Record(BaseModel):
    """Immutable, closed to unknown fields, and never NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Message(Record):
    """One turn of a chat. `person` owns the history; times are naive, in UTC if zoned."""

    id: str
    role: Literal["user", "assistant"]
    text: str
    person: str | None = None
    speaker: str | None = None
    session: str | None = None
    time: datetime | None = None
    tags: Tags = {}


class Quote(Record):
    """Words that code found in a message: `text` is `message.text[start:end]`."""

    message: str
    speaker: str
    text: str
    start: int
    end: int


class Claim(Record):
    """One fact about a person."""

    value: ClaimValue
    field: str | None = None
    layer: Literal["profile", "persona"] | None = None
    evidence: tuple[str, ...] = ()
    quotes: tuple[Quote, ...] = ()
    confidence: float | None = Field(default=None, ge=0, le=1)
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    scope: str | None = None
    exceptions: tuple[str, ...] = ()
    endorsed: bool | None = None
    tags: Tags = {}

    def is_superseded(self, now: datetime) -> bool:
        return self.valid_to is not None and self.valid_to <= now


class Persona(Record):
    """All that is claimed of one person. `person` is None when the source names nobody.

    `is_incomplete` marks a file that `reconstruct` could not finish.
    """

    person: str | None = None
    claims: tuple[Claim, ...] = ()
    is_incomplete: bool = Field(default=False, exclude=True, repr=False)


class Item(Record):
    """A reply to grade. `probe` (a message id) or `time` marks where its history ends.

    With `whole_day`, only the day of `time` is known, and it is written as a bare date.
    """

    id: str
    reply: str
    prompt: str | None = None
    reference: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    needs_memory: bool | None = None
    person: str | None = None
    probe: str | None = None
    time: datetime | None = None
    whole_day: bool = Field(default=False, exclude=True)
    tags: Tags = {}
    row: int | None = Field(default=None, exclude=True)

    @property
    def cutoff(self) -> datetime | None:
        """The last moment at which the reply may have been given."""
        return end_of_day(self.time) if self.time and self.whole_day else self.time

    @model_serializer(mode="wrap")
    def _as_exact_as_known(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        fields: dict[str, object] = dump(self)
        if self.time and self.whole_day and "time" in fields:
            fields["time"] = self.time.date().isoformat()
        return fields


class Vote(Record):
    """What one judge of a panel said in one repeat."""

    judge: str
    run: int
    status: Status
    label: str | None = None
    score: float | None = None
    reason: str = ""


class Verdict(Record):
    """The judgment of one item on one criterion. `scale` lists the labels, worst first.

    `confidence` is the embedded engine's estimate of the chance that the score is right.
    `item_hash` and `checksum` are those of `identity`.
    """

    format_version: int = FORMAT_VERSION
    id: str
    criterion: str
    status: Status
    label: str | None = None
    score: float | None = Field(default=None, ge=0, le=1)
    quotes: tuple[Quote, ...] = ()
    reason: str = ""
    failure: str | None = None
    decided_by: str | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    votes: tuple[Vote, ...] = ()
    scale: tuple[str, ...] = ()
    person: str | None = None
    tags: Tags = {}
    item_hash: str | None = None
    checksum: str | None = None
    signature: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _only_scored_rows_have_a_label(self) -> Self:
        if self.status == "scored" and self.label is None:
            raise ValueError("a scored verdict needs a label")
        if self.status != "scored" and (self.label is not None or self.score is not None):
            raise ValueError(f"a {self.status} verdict has no label or score")
        return self


class Label(Record):
    """One rater's label. It is None where a cell was blank or a verdict was not scored."""

    id: str
    label: str | None
    rater: str | None = None
    criterion: str | None = None
    person: str | None = None
    status: Status = "scored"
    scale: tuple[str, ...] = ()
    tags: Tags = {}
    row: int | None = Field(default=None, exclude=True)
