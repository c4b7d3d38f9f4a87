"""`run`: a system goes through simulated lives several times, and its faults are measured."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack, get_args

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.llm import Budget
from personajudge.core.models.questions import Usage
from personajudge.core.outputs import ANSWERS, output_folder, refuse_input_folder, rows_of, saved
from personajudge.core.records import FORMAT_VERSION, Message
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.core.temporary import private_folder
from personajudge.judge.factory import JudgeChoice
from personajudge.simulate import simulate
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.simlife.checks import (
    DAYS,
    LATER,
    PLANTED_FAULTS,
    Check,
    CheckKind,
    read_checks,
)
from personajudge.suites.simlife.scoring import (
    NATURALNESS,
    CheckResponse,
    CheckResult,
    CheckScorer,
    Measure,
    has_fault,
    health,
    measure,
    scored,
)
from personajudge.suites.systems import EXTRACTIVE, RunOptions, SystemRun, SystemSource, run_system
from personajudge.suites.systems.settings import run_settings


class SimLifeResult(Result):
    """`right` is the share of right answers by kind of check, and `health` is the mean of those.

    `runs` has the work of each repeat. `usage` is the judge's. `outcomes` is left out of the JSON.
    """

    kind: Literal["simlife"] = "simlife"
    format_version: int = FORMAT_VERSION
    system: str
    people: int
    repeats: int
    checks: int
    failed: int
    failures: dict[str, int]
    health: Measure
    health_formula: str
    recall: Measure
    recall_by_delay: dict[str, Measure]
    staleness: Measure
    over_generalisation: Measure
    identity_confusion: Measure
    said_once_loss: Measure
    false_memories: Measure
    naturalness: Measure
    right: dict[str, Measure]
    habit_errors: dict[str, Measure]
    runs: tuple[SystemRun, ...]
    usage: Usage
    signature: Signature
    outcomes: tuple[CheckResult, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not any(one.n for one in self.right.values())

    _HEADLINES = {"measures": "measure mean interval_low interval_high n failed"}

    def _tables(self) -> dict[str, Table]:
        return {
            "outcomes": Table(CheckResult, self.outcomes),
            "measures": Table(Measure, parts(self, Measure), ("measure",)),
            "kinds": Table(Measure, self.right.items(), ("kind",)),
            "delays": Table(Measure, self.recall_by_delay.items(), ("delay",)),
            "habit_errors": Table(Measure, self.habit_errors.items(), ("error",)),
        }


_FILES = {
    "answers.jsonl": ANSWERS,
    "outcomes.jsonl": rows_of("a file of outcomes", "repeat", "kind", "question"),
    "result.json": saved(SimLifeResult),
}
_HABIT_ERRORS = ("stale", "over_general", "unadopted")


def run(
    data: PathArg | None,
    system: SystemSource,
    out: PathArg | None = None,
    *,
    people: int | None = None,
    seed: int | None = None,
    repeats: int = 3,
    judge: JudgeChoice | None = None,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> SimLifeResult:
    """Run a system through simulated lives, and say which faults of memory it has.

    Args:
        data: A folder that `simulate` wrote, or None to make lives for this run.
        system: A baseline's name, `module:object`, or a class, function or instance.
        out: A folder for `answers.jsonl`, `outcomes.jsonl` and `result.json`.
        people: How many lives to make. Default: 10.
        seed: The seed to make them from. Default: 0.
        repeats: How many times the system is built and run.
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **options: `k`, `answerer`, the judge's `model` and the rest.
    """
    if not isinstance(repeats, int) or repeats < 1:
        raise InputError(f"--repeats cannot be {repeats!r}", fix="give a whole number, 1 or more")
    grader = SuiteGrader(options, judge)
    judges_chat = grader.can_judge(NATURALNESS)
    budget = Budget(run_settings(grader.options).engine.max_cost)
    history, checks = _lives(data, people, seed, with_chat=judges_chat)
    refuse_input_folder(out, data)
    files = output_folder(out, _FILES, options.get("system_config"), force=force)
    probes, options = [one.probe for one in checks], grader.options
    runs, answers = [], []
    for repeat in range(repeats):
        done = run_system(history, probes, system, repeat=repeat, budget=budget, **options)
        runs.append(done)
        grader.deduct(done.answerer_usage)
        answers += [
            CheckResponse(check, repeat + 1, response)
            for check, response in zip(checks, done.responses, strict=True)
            if check.kind != "chat" or done.answerer != EXTRACTIVE
        ]
        if done.answerer == EXTRACTIVE:  # Named, so that its warning is given only once.
            options = {**options, "answerer": EXTRACTIVE}
    # Written before judging, so that a judge that cannot start loses none of the replays.
    files.spare_if(all(one.judged_nothing for one in runs))
    files["answers.jsonl"].write_rows(
        {**one.response.model_dump(mode="json"), "repeat": one.repeat} for one in answers
    )
    scorer = CheckScorer(grader)
    outcomes = scorer.score(answers)
    asked = [(one.probe.model_dump(mode="json"), one.reference, one.wrong) for one in checks]
    conditions: Signature = {
        "task": "suite simlife",
        "history": short_hash([one.text for one in history]),
        "checks": short_hash(asked),
        "system_repeats": repeats,
    }
    signature = sign(scorer.signature | runs[0].signature | conditions)
    result = _result(outcomes, runs, grader.usage, signature, judges_chat)
    files.spare_if(result.judged_nothing)
    files["result.json"].write_json(result)
    files["outcomes.jsonl"].write_rows(outcomes)
    return result


def _lives(
    data: PathArg | None, people: int | None, seed: int | None, *, with_chat: bool
) -> tuple[list[Message], list[Check]]:
    if data is None:
        with private_folder() as folder:
            simulate(folder, people=10 if people is None else people, seed=seed or 0)
            return read_checks(folder, with_chat=with_chat)
    if people is not None or seed is not None:
        raise InputError(
            "--people and --seed make new lives, but a folder of lives was given",
            fix="leave out the folder, or those options",
        )
    return read_checks(Path(data), with_chat=with_chat)


def _result(
    outcomes: Sequence[CheckResult],
    runs: Sequence[SystemRun],
    usage: Usage,
    signature: Signature,
    judges_chat: bool,
) -> SimLifeResult:
    kinds = {kind: [one for one in outcomes if one.kind == kind] for kind in get_args(CheckKind)}
    chats = kinds.pop("chat")
    naturalness = measure(chats)
    if not judges_chat:
        naturalness = Measure(reason="not measured: it takes an LLM judge, named by --model")
    elif runs[0].answerer == EXTRACTIVE:
        naturalness = Measure(reason="not measured: the extractive answerer writes no chat replies")
    faults = {kind: measure(kinds[kind], has_fault(name)) for kind, name in PLANTED_FAULTS.items()}
    habit_errors = {fault: measure(kinds["habit"], has_fault(fault)) for fault in _HABIT_ERRORS}
    failures = Counter(one.failure for one in outcomes if one.failure)
    present = [kind for kind, own in kinds.items() if own]
    return SimLifeResult(
        system=runs[0].system,
        people=len({one.person for one in outcomes}),
        repeats=len(runs),
        checks=len(outcomes) // len(runs),
        failed=failures.total(),
        failures=dict(failures),
        health=health(kinds),
        health_formula=f"({' + '.join(f'right.{kind}' for kind in present)}) / {len(present)}",
        recall=measure(kinds["recall"]),
        recall_by_delay={
            delay: measure([one for one in kinds["recall"] if one.delay == delay])
            for delay in (*map(str, DAYS), LATER)
        },
        staleness=faults["changed"],
        over_generalisation=habit_errors["over_general"],
        identity_confusion=faults["look_alike"],
        said_once_loss=measure(kinds["said_once"], lambda one: 1 - scored(one)),
        false_memories=faults["misremembered"],
        naturalness=naturalness,
        right={kind: measure(own) for kind, own in kinds.items()},
        habit_errors=habit_errors,
        runs=tuple(runs),
        usage=usage,
        signature=signature,
        outcomes=tuple(outcomes),
    )
