"""From the options of `grade` to its one judge. Only this module tells the kinds of judge apart."""

from asyncio import Semaphore
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from personajudge.core import plugins
from personajudge.core.cluster import Workers
from personajudge.core.errors import InputError
from personajudge.core.models.embedded import Layer
from personajudge.core.models.engine import Engines
from personajudge.core.models.settings import EngineSettings
from personajudge.core.options import EMBEDDED, EngineOptions
from personajudge.core.records import Persona
from personajudge.judge.cluster import ClusterJudge
from personajudge.judge.custom import FunctionJudge, JudgeFunction, custom_judge
from personajudge.judge.embedded.judge import EmbeddedJudge, left_to_llm, refuse_unknown_habits
from personajudge.judge.ensembles import Abstaining, Cascade, Panel, Voter, WithChecks
from personajudge.judge.llm import LLMJudge
from personajudge.judge.protocol import Judge
from personajudge.judge.results import HOW_TO_JUDGE_ALL
from personajudge.rubrics import Rubric

# `embedded`, an LLM as PROVIDER/NAME, `module:name`, or the user's own code.
JudgeChoice = str | Judge | JudgeFunction

_DEFAULT_CONFIDENCE = 0.9
# More workers than request slots, so that a worker in backoff leaves no slot idle.
_WORKERS_FOR_A_SLOT = 2


@dataclass(frozen=True)
class JudgeSettings:
    """Who judges. In a cascade, `first` does, and its doubtful replies go to the `voters`."""

    voters: tuple[JudgeChoice, ...]
    first: JudgeChoice | None
    escalate_below: float
    repeats: int
    weighted: bool

    @classmethod
    def of(
        cls,
        engine: EngineOptions,
        judge: JudgeChoice | None,
        panel: JudgeChoice | Sequence[JudgeChoice],
        escalate: JudgeChoice | None,
        escalate_below: float | None,
        repeats: int,
        weighted: bool,
    ) -> Self:
        """Raises InputError for options that cannot go together."""
        model = engine.get("model", EMBEDDED)
        has_server = bool(engine.get("base_url"))
        loaded = partial(_loaded, has_server=has_server)
        main = model if judge is None else loaded(judge)
        others = [panel] if isinstance(panel, str) or not isinstance(panel, Sequence) else panel
        is_cascade = escalate is not None
        voters = (main if escalate is None else loaded(escalate), *map(loaded, others))
        use_an_llm = "name an LLM as PROVIDER/NAME"
        refusals = [
            (
                isinstance(judge, str)
                and _is_llm(main)
                and (judge.endswith(".py") or not ("/" in judge or has_server)),
                f"--judge {judge} names no function",
                "write module:name or path/file.py:name",
            ),
            (repeats < 1, "--repeats is below 1", "give 1 or more"),
            (
                judge is not None and model != EMBEDDED,
                "--judge and --model both name the judge",
                "drop one of the two, or name the LLM with --panel or --escalate",
            ),
            (
                is_cascade and _is_llm(main),
                "--escalate starts from the embedded engine, but --model names an LLM",
                "drop one of the two",
            ),
            (
                is_cascade and main == EMBEDDED and EMBEDDED in voters,
                "doubtful replies cannot go to `embedded`",
                use_an_llm,
            ),
            (
                not is_cascade and escalate_below is not None,
                "--escalate-below has no model to escalate to",
                "add --escalate PROVIDER/NAME",
            ),
            (not 0 <= (escalate_below or 0) <= 1, "--escalate-below is no chance", "give 0 to 1"),
            (
                any(voters.count(one) > 1 for one in voters),
                "a model is named twice",
                "use --repeats for that",
            ),
            (
                repeats > 1 and EMBEDDED in voters,
                "the embedded engine gives the same verdict every time",
                f"drop --repeats, or {use_an_llm} with --model",
            ),
            (
                weighted and (is_cascade or not all(map(_is_llm, voters))),
                "--weighted needs an LLM's logprobs for every verdict",
                f"{use_an_llm} with --model, and leave the embedded engine out",
            ),
        ]
        for applies, problem, fix in refusals:
            if applies:
                raise InputError(problem, fix=fix)
        confidence = _DEFAULT_CONFIDENCE if escalate_below is None else escalate_below
        return cls(voters, main if is_cascade else None, confidence, repeats, weighted)

    @property
    def llms(self) -> list[str]:
        return [str(one) for one in self.voters if _is_llm(one)]

    @property
    def uses_embedded(self) -> bool:
        return EMBEDDED in (self.first, *self.voters)

    def check(self, rubric: Rubric, settings: EngineSettings, has_layer: bool) -> None:
        if has_layer and not self.uses_embedded:
            raise InputError(
                "--layer is for the embedded engine, and only "
                f"{'an LLM' if self.llms else 'your own code'} judges here",
                fix="drop --layer, or name the LLM with --escalate in place of --model",
            )
        left = left_to_llm(rubric)
        if (self.first, *self.voters) == (None, EMBEDDED) and len(left) == len(rubric.criteria):
            name, why = next(iter(left.items()))
            kind = "free-text criterion" if rubric.criteria[0].check is None else "criterion"
            raise InputError(
                f"the embedded engine cannot judge the {kind} '{name}': {why}",
                fix=HOW_TO_JUDGE_ALL,
            )
        providers = {name.partition("/")[0] for name in self.llms}
        has_key = settings.api_key or settings.api_key_env
        if len(providers) > 1 and has_key and not settings.base_url:
            raise InputError(
                "one key would be sent to several providers",
                fix="drop --api-key-env or api_key, and set each provider's key in the environment",
            )

    def check_personas(self, rubric: Rubric, personas: Sequence[Persona]) -> None:
        if EMBEDDED in self.voters:
            refuse_unknown_habits(rubric, personas)

    def build(
        self, rubric: Rubric, engines: Engines, fitted: Mapping[str, Layer], workers: Workers | None
    ) -> tuple[Judge, Cascade | None]:
        """The judge of the whole rubric, and the cascade within it, which counts its calls."""
        concurrency = engines.settings.concurrency
        checks = {
            one.id: FunctionJudge(one.function, concurrency, is_check=True)
            for one in rubric.criteria
            if one.function is not None
        }
        others = tuple(one for one in rubric.criteria if one.id not in checks)
        if not others:
            return WithChecks(checks, None), None
        rest = rubric.model_copy(update={"criteria": others})
        # An LLM bounds only its own requests, so several must share the bound here.
        at_once = concurrency * (1 if len(self.llms) > 1 else _WORKERS_FOR_A_SLOT)
        turns = Semaphore(at_once)

        def runs_of(choice: JudgeChoice, repeats: int) -> list[Judge]:
            if choice == EMBEDDED:
                local = EmbeddedJudge(engines.embedded, fitted)
                spread = local if workers is None else ClusterJudge(local, workers)
                return [Abstaining(spread, rest, left) if (left := left_to_llm(rest)) else spread]
            if not isinstance(choice, str):
                return [custom_judge(choice, concurrency)] * repeats
            llm = engines.llm(choice)
            return [
                LLMJudge(llm, rest, at_once, turns, run=run, weighted=self.weighted)
                for run in range(repeats)
            ]

        voters = [
            Voter(name, run, judge)
            for name, choice in zip(_names(self.voters), self.voters, strict=True)
            for run, judge in enumerate(runs_of(choice, self.repeats))
        ]
        judge = voters[0].judge if len(voters) == 1 else Panel(voters)
        cascade = None
        if self.first is not None:
            [first] = runs_of(self.first, 1)
            judge = cascade = Cascade(first, judge, self.escalate_below, len(voters))
        return WithChecks(checks, judge) if checks else judge, cascade


def can_judge(rubric: Rubric, judge: JudgeChoice) -> bool:
    """Every criterion of it, as any judge but the embedded engine can."""
    return judge != EMBEDDED or not left_to_llm(rubric)


def _loaded(choice: JudgeChoice, has_server: bool) -> JudgeChoice:
    """On a server of the user's own, `llama3:latest` is a model, unless it is a module too."""
    if not (isinstance(choice, str) and plugins.names_code(choice)):
        return choice
    return choice if has_server and not plugins.has_module(choice) else plugins.load(choice)


def _is_llm(choice: JudgeChoice) -> bool:
    return isinstance(choice, str) and choice != EMBEDDED


def _names(voters: Sequence[JudgeChoice]) -> list[str]:
    """Two lambdas, or two instances of a class, go by one name, so the second gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for one in voters:
        name = one if isinstance(one, str) else plugins.name_of(one)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names
