"""Which engine to use, and how."""

from pathlib import Path
from typing import ClassVar, Literal, TypedDict, Unpack

from pydantic import Field, SecretStr, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.records import Record

EMBEDDED = "embedded"
KEY_VARIABLE = "PERSONAJUDGE_API_KEY"

OutputMode = Literal["auto", "json_schema", "tools", "json", "prompt"]


class EngineOptions(TypedDict, total=False):
    """The keyword arguments of every function that asks a model."""

    model: str
    base_url: str | None
    api_key: str | None
    api_key_env: str | None
    cache_dir: PathArg | None
    model_dir: PathArg | None
    concurrency: int
    temperature: float | None
    max_tokens: int | None
    context_tokens: int | None
    timeout: float
    output_mode: OutputMode
    offline: bool
    max_cost: float | None
    input_price: float | None
    output_price: float | None
    requests_per_minute: int | None
    tokens_per_minute: int | None
    scheduler: str | None


class EngineSettings(Record):
    """`EngineOptions`, checked and with defaults filled in."""

    KEY_FLAG: ClassVar[str] = "--api-key-env"

    model: str = Field(default=EMBEDDED, min_length=1)
    # A URL can hold a password.
    base_url: str | None = Field(default=None, repr=False)
    api_key: SecretStr | None = None
    # The key itself may have been given in place of its variable's name.
    api_key_env: str | None = Field(default=None, repr=False)
    cache_dir: Path | None = None
    model_dir: Path | None = None
    concurrency: int = Field(default=8, ge=1)
    temperature: float | None = Field(default=0.0, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    context_tokens: int | None = Field(default=None, ge=2048)
    timeout: float = Field(default=120.0, gt=0)
    output_mode: OutputMode = "auto"
    offline: bool = False
    max_cost: float | None = Field(default=None, ge=0)
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    requests_per_minute: int | None = Field(default=None, ge=1)
    tokens_per_minute: int | None = Field(default=None, ge=1)
    scheduler: str | None = Field(default=None, min_length=1)

    @property
    def takes_our_key(self) -> bool:
        """Whether PERSONAJUDGE_API_KEY is meant for this server."""
        return bool(self.base_url)


def engine_settings(**options: Unpack[EngineOptions]) -> EngineSettings:
    try:
        settings = EngineSettings.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"option '{first['loc'][0]}': {first['msg']}",
            fix=f"the engine's options are {', '.join(EngineSettings.model_fields)}",
        ) from None
    if settings.model == EMBEDDED and settings.base_url:
        raise InputError(
            "a base URL was given, but the embedded engine calls no server",
            fix="add --model PROVIDER/NAME, such as --model openai/my-model",
        )
    if (settings.input_price is None) != (settings.output_price is None):
        raise InputError(
            "only one of the two prices was given",
            fix="give both --input-price and --output-price, in US dollars a million tokens",
        )
    return settings


def refuse_scheduler(options: EngineOptions, job: str) -> None:
    if options.get("scheduler") is not None:
        raise InputError(f"{job} cannot be spread over a cluster", fix="leave out `scheduler`")
