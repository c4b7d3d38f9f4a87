"""Settings: the options that `core/options.py` declares, checked and with their defaults."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, ClassVar, TypeVar, Unpack

from pydantic import BaseModel, Field, SecretStr, ValidationError, create_model

from personajudge.core.errors import InputError
from personajudge.core.options import EMBEDDED, EngineOptions, declared
from personajudge.core.records import Record

Settings = TypeVar("Settings", bound=BaseModel)


def record_of(options: type) -> type[Record]:
    """A record with a field for each declared option, to be the base of a class of settings."""
    fields: dict[str, Any] = {
        name: (
            SecretStr | None if one.secret else kind,
            Field(
                one.default, ge=one.ge, gt=one.gt, min_length=one.min_length, repr=not one.hidden
            ),
        )
        for name, (kind, one) in declared(options).items()
    }
    return create_model(options.__name__, __base__=Record, **fields)


def checked(settings: type[Settings], options: Mapping[str, object]) -> Settings:
    """The error names the option and never its value, which may be a secret."""
    try:
        return settings.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
    name = str(first["loc"][0])
    if first["type"] == "extra_forbidden":
        raise InputError(f"there is no option '{name}'", fix=suggest(name, settings.model_fields))
    raise InputError(f"option '{name}': {first['msg']}", fix="correct it, or leave it out")


def suggest(misspelt: str, names: Iterable[str]) -> str:
    """The fix for an option that does not exist."""
    known = list(names)
    guess = "".join(f"did you mean '{one}'? " for one in get_close_matches(misspelt, known, 1, 0.7))
    return f"{guess}{'The' if guess else 'the'} options are {', '.join(known)}"


class EngineSettings(record_of(EngineOptions)):  # type: ignore[misc]
    """Which engine to use, and how."""

    KEY_FLAG: ClassVar[str] = "--api-key-env"

    @property
    def is_llm(self) -> bool:
        return bool(self.model != EMBEDDED)

    @property
    def takes_our_key(self) -> bool:
        """Whether PERSONAJUDGE_API_KEY is meant for this server."""
        return bool(self.base_url)


def engine_settings(**options: Unpack[EngineOptions]) -> EngineSettings:
    settings = checked(EngineSettings, options)
    if settings.base_url and not settings.is_llm:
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


def require_llm(settings: EngineSettings, problem: str) -> None:
    if not settings.is_llm:
        raise InputError(
            problem, fix="add --model PROVIDER/NAME, and --base-url URL for a local server"
        )


def refuse_scheduler(options: EngineOptions, job: str) -> None:
    if options.get("scheduler") is not None:
        raise InputError(f"{job} cannot be spread over a cluster", fix="leave out `scheduler`")
