"""A run's options, checked, and divided between the answerer and the judge."""

from typing import ClassVar, cast

from personajudge.core.errors import InputError
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings, checked, engine_settings, record_of
from personajudge.core.options import EMBEDDED, EngineOptions
from personajudge.suites.options import EXTRACTIVE, RunOptions, SystemOptions

# These describe the judge's model, so the answerer never inherits them.
_JUDGE_ONLY = frozenset(
    "model base_url api_key api_key_env temperature max_tokens context_tokens output_mode".split()
)


class _AnswererSettings(EngineSettings):
    KEY_FLAG: ClassVar[str] = "--answerer-api-key-env"

    judge_has_another_url: bool

    @property
    def takes_our_key(self) -> bool:
        return super().takes_our_key and not self.judge_has_another_url


class RunSettings(record_of(SystemOptions)):  # type: ignore[misc]
    """`RunOptions`, checked. `engine` is the answerer's, and the embedded one for baselines."""

    engine: EngineSettings = EngineSettings()


def run_settings(options: RunOptions) -> RunSettings:
    """The answerer shares the judge's cache, limits and pacing, and its key only on its server."""
    # The configuration is the system's to check, and a path would lose its reading options here.
    ours = SystemOptions.__annotations__.keys() - {"system_config"}
    own = checked(RunSettings, {key: one for key, one in options.items() if key in ours})
    judge = judge_options(options)
    engine_settings(**judge)  # A slip in the judge's options must not surface after the replay.
    keys = {"api_key": own.answerer_api_key, "api_key_env": own.answerer_api_key_env}
    judge_url = (judge.get("base_url") or "").rstrip("/")
    is_same_server = judge_url and judge_url == (own.answerer_base_url or "").rstrip("/")
    if is_same_server and not any(keys.values()):
        keys = {name: judge.get(name) for name in keys}
    engine = _AnswererSettings(
        **{name: value for name, value in judge.items() if name not in _JUDGE_ONLY},
        **keys,
        model=EMBEDDED if own.answerer in (None, EXTRACTIVE) else own.answerer,
        judge_has_another_url=bool(judge_url) and not is_same_server,
        base_url=own.answerer_base_url,
        context_tokens=own.answerer_context_tokens,
    )
    if engine.base_url and not engine.is_llm:
        fix = "add --answerer PROVIDER/NAME"
        raise InputError("the answerer has a base URL, but is no LLM", fix=fix)
    return RunSettings(**{**dict(own), "engine": engine})


def judge_options(options: EngineOptions, spent: Usage | None = None) -> EngineOptions:
    """The engine's options among these. `max_cost` is less what others have `spent`."""
    ours = SystemOptions.__annotations__
    judge = cast(EngineOptions, {key: one for key, one in options.items() if key not in ours})
    limit = judge.get("max_cost")
    if limit is not None and spent is not None and spent.cost:
        judge["max_cost"] = max(0.0, limit - spent.cost)
    return judge
