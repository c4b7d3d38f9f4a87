"""Who is to judge, by the options, and which options cannot go together."""

from dataclasses import dataclass

from personajudge.core.errors import InputError
from personajudge.core.models.settings import EMBEDDED, EngineSettings
from personajudge.judge.cascade import DEFAULT_CONFIDENCE
from personajudge.judge.embedded.grader import refuse_unchecked
from personajudge.rubrics import Rubric


@dataclass(frozen=True)
class Lineup:
    """Who judges. In a cascade, `models` are those that doubtful replies go to."""

    models: tuple[str, ...]
    repeats: int = 1
    weighted: bool = False
    escalate_below: float | None = None

    @classmethod
    def of(
        cls,
        model: str,
        panel: tuple[str, ...],
        escalate: str | None,
        escalate_below: float | None,
        repeats: int,
        weighted: bool,
    ) -> "Lineup":
        models = (escalate or model, *panel)
        use_an_llm = "name an LLM as PROVIDER/NAME"
        refusals = [
            (repeats < 1, "--repeats is below 1", "give 1 or more"),
            (
                escalate is not None and model != EMBEDDED,
                "--escalate starts from the embedded engine, but --model names an LLM",
                "drop one of the two",
            ),
            (
                escalate and EMBEDDED in models,
                "doubtful replies cannot go to `embedded`",
                use_an_llm,
            ),
            (
                escalate is None and escalate_below is not None,
                "--escalate-below has no model to escalate to",
                "add --escalate PROVIDER/NAME",
            ),
            (not 0 <= (escalate_below or 0) <= 1, "--escalate-below is no chance", "give 0 to 1"),
            (len(set(models)) < len(models), "a model is named twice", "use --repeats for that"),
            (
                repeats > 1 and EMBEDDED in models,
                "the embedded engine gives the same verdict every time",
                f"drop --repeats, or {use_an_llm} with --model",
            ),
            (
                weighted and (EMBEDDED in models or escalate),
                "--weighted needs an LLM's logprobs for every verdict",
                f"{use_an_llm} with --model, and leave the embedded engine out",
            ),
        ]
        for applies, problem, fix in refusals:
            if applies:
                raise InputError(problem, fix=fix)
        if escalate and escalate_below is None:
            escalate_below = DEFAULT_CONFIDENCE
        return cls(models, repeats, weighted, escalate_below)

    @property
    def llms(self) -> list[str]:
        return [name for name in self.models if name != EMBEDDED]

    def check(self, rubric: Rubric, settings: EngineSettings, has_layer: bool) -> None:
        if has_layer and EMBEDDED not in self.models and self.escalate_below is None:
            raise InputError(
                "--layer is for the embedded engine, and only an LLM judges here",
                fix="drop --layer, or name the LLM with --escalate in place of --model",
            )
        if EMBEDDED in self.models:
            refuse_unchecked(rubric)
        providers = {name.partition("/")[0] for name in self.llms}
        has_key = settings.api_key or settings.api_key_env
        if len(providers) > 1 and has_key and not settings.base_url:
            raise InputError(
                "one key would be sent to several providers",
                fix="drop --api-key-env or api_key, and set each provider's key in the environment",
            )
