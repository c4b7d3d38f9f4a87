"""The options of every suite that runs a system."""

from collections.abc import Mapping
from typing import ClassVar, cast

from pydantic import Field, SecretStr, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import (
    EMBEDDED,
    EngineOptions,
    EngineSettings,
    engine_settings,
)
from personajudge.core.records import Record

EXTRACTIVE = "extractive"

# These describe the judge's model, so the answerer never inherits them.
_JUDGE_ONLY = frozenset(
    "model base_url api_key api_key_env temperature max_tokens context_tokens output_mode".split()
)


class RunOptions(EngineOptions, total=False):
    """`model` and `base_url` name the judge; `answerer` and `answerer_base_url`, the answerer."""

    k: int
    answerer: str | None
    answerer_base_url: str | None
    answerer_api_key: str | None
    answerer_api_key_env: str | None
    answerer_context_tokens: int | None
    heading: str
    system_config: PathArg | Mapping[str, object] | None


class _AnswererSettings(EngineSettings):
    KEY_FLAG: ClassVar[str] = "--answerer-api-key-env"

    judge_has_another_url: bool

    @property
    def takes_our_key(self) -> bool:
        return super().takes_our_key and not self.judge_has_another_url


class RunSettings(Record):
    """`RunOptions`, checked. `engine` is the answerer's, and the embedded one for baselines."""

    k: int = Field(default=10, ge=1)
    answerer: str | None = Field(default=None, min_length=1)
    answerer_base_url: str | None = Field(default=None, repr=False)
    answerer_api_key: SecretStr | None = None
    answerer_api_key_env: str | None = Field(default=None, repr=False)
    answerer_context_tokens: int | None = Field(default=None, ge=2048)
    heading: str = Field(default="Retrieved memories", min_length=1)
    engine: EngineSettings = EngineSettings()


def run_settings(options: RunOptions) -> RunSettings:
    own = {name: value for name, value in options.items() if name in RunSettings.model_fields}
    try:
        settings = RunSettings.model_validate(own)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"option '{first['loc'][0]}': {first['msg']}", fix="docs/suites.md lists the options"
        ) from None
    is_llm = settings.answerer not in (None, EXTRACTIVE, EMBEDDED)
    if settings.answerer_base_url and not is_llm:
        raise InputError(
            "the answerer has a base URL, but is no LLM", fix="add --answerer PROVIDER/NAME"
        )
    judge = judge_options(options)
    engine_settings(**judge)  # A slip in the judge's options must not surface after the replay.
    shared = {name: value for name, value in judge.items() if name not in _JUDGE_ONLY}
    keys: dict[str, object] = {
        "api_key": settings.answerer_api_key,
        "api_key_env": settings.answerer_api_key_env,
    }
    judge_url = (judge.get("base_url") or "").rstrip("/")
    is_same_server = judge_url and judge_url == (settings.answerer_base_url or "").rstrip("/")
    if is_same_server and not any(keys.values()):
        keys = {name: judge.get(name) for name in keys}
    engine = _AnswererSettings.model_validate(
        {
            **shared,
            **keys,
            "judge_has_another_url": bool(judge_url) and not is_same_server,
            "model": settings.answerer if is_llm else EMBEDDED,
            "base_url": settings.answerer_base_url,
            "context_tokens": settings.answerer_context_tokens,
        }
    )
    return settings.model_copy(update={"engine": engine})


def judge_options(options: RunOptions, spent: Usage | None = None) -> EngineOptions:
    """The options to pass to `grade` or `score`. `max_cost` is less what the answerer `spent`."""
    ours = RunOptions.__annotations__.keys() - EngineOptions.__annotations__.keys()
    judge = cast(EngineOptions, {key: value for key, value in options.items() if key not in ours})
    limit = judge.get("max_cost")
    if limit is not None and spent is not None and spent.cost:
        judge["max_cost"] = max(0.0, limit - spent.cost)
    return judge
