"""Each answer is scored as right, wrong in a planted way, or neither; and the scores are summed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from personajudge.core.english.words import stems
from personajudge.core.files import PathArg
from personajudge.core.records import FORMAT_VERSION, Item, Record, Verdict
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Figure, Interval, mean_bounds
from personajudge.suites.figures import PersonScores, estimate_of, grouped, macro_estimate
from personajudge.suites.grading import SuiteGrader, judge_signature
from personajudge.suites.simlife.checks import Check, CheckKind
from personajudge.suites.systems import Response

NATURALNESS = Path(__file__).with_name("naturalness.yaml")

_ANSWER = "answer"


class CheckResult(Record):
    """One check in one repeat. `score` is 1 for a right answer; a failed row has none.

    `fault` names the planted wrong answer that was given in its place.
    """

    format_version: int = FORMAT_VERSION
    id: str
    repeat: int
    person: str
    kind: CheckKind
    delay: str | None
    question: str
    reference: str | None
    reply: str | None
    score: float | None = None
    fault: str | None = None
    failure: str | None = None
    reason: str | None = None


class Measure(Figure):
    """The mean of `n` checks, each averaged over its repeats. `failed` counts answers.

    `bounds` is the mean if every failed answer had counted 0, or 1. `spread` is the highest of
    `by_repeat` less the lowest. `reason` says why the mean is None.
    """

    mean: float | None = None
    interval: Interval | None = None
    n: int = 0
    failed: int = 0
    bounds: Interval | None = None
    by_repeat: tuple[float | None, ...] = ()
    spread: float | None = None
    reason: str | None = None
    interval_note: str | None = None


class _JudgeInput(NamedTuple):
    """All that the judge sees. Equal ones are judged once, whichever repeat they come from."""

    prompt: str
    context: tuple[str, ...]
    reply: str
    reference: tuple[str, ...]


class CheckResponse(NamedTuple):
    check: Check
    repeat: int
    response: Response

    def against(self, reference: str | None) -> _JudgeInput:
        reply, references = self.response.reply or "", (reference,) if reference else ()
        return _JudgeInput(self.check.probe.text, self.check.context, reply, references)


class CheckScorer:
    """Judges each reply against the truth, and then against the planted wrong values."""

    def __init__(self, grader: SuiteGrader) -> None:
        self._grader = grader
        self._verdicts: dict[_JudgeInput, Verdict] = {}
        self.signature: Signature = {"model": grader.name}

    def score(self, answers: Sequence[CheckResponse]) -> list[CheckResult]:
        done = [one for one in answers if not one.response.failure and one.check.kind != "habit"]
        asked = [one for one in done if one.check.kind != "chat"]
        self.signature |= self._judge((one.against(one.check.reference) for one in asked), _ANSWER)
        self._judge((one.against(each) for one in asked for each in self._suspects(one)), _ANSWER)
        chats = (one.against(None) for one in done if one.check.kind == "chat")
        if judge := self._judge(chats, NATURALNESS):
            self.signature["naturalness_judge"] = judge
        return [self._outcome(one) for one in answers]

    def _judge(self, inputs: Iterable[_JudgeInput], rubric: PathArg) -> Signature:
        new = [one for one in dict.fromkeys(inputs) if one not in self._verdicts]
        if not new:
            return {}
        items = [Item(id=str(at), **one._asdict()) for at, one in enumerate(new)]
        result = self._grader.grade(items, rubric)
        self._verdicts.update((new[int(one.id)], one) for one in result.verdicts)
        return judge_signature(result)

    def _suspects(self, answer: CheckResponse) -> list[str]:
        """The planted values that the reply may give, and so is judged against too.

        A right reply may name one ("Leeds now, York before"). But a judge can mistake one for a
        similar truth, so a reply that passed is suspect if it has its words and not the truth's.
        """
        check = answer.check
        if self._verdicts[answer.against(check.reference)].label != "correct":
            return list(check.wrong)
        said, true = stems(answer.response.reply or ""), stems(check.reference or "")
        return [
            value
            for value in check.wrong
            if said & (stems(value) - true) and not said & (true - stems(value))
        ]

    def _outcome(self, answer: CheckResponse) -> CheckResult:
        check, repeat, response = answer
        return CheckResult(
            id=check.probe.id,
            repeat=repeat,
            person=check.person,
            kind=check.kind,
            delay=check.delay,
            question=check.probe.text,
            reference=check.probe.choices.get(check.reference or "", check.reference),
            reply=check.probe.choices.get(response.choice or "", response.reply),
            **self._scores(answer),
        )

    def _scores(self, answer: CheckResponse) -> dict[str, Any]:
        check, _, response = answer
        if response.failure:
            return {"failure": "no_answer", "reason": response.failure}
        if check.kind == "habit":
            is_right = response.choice == check.reference
            return {"score": float(is_right), "fault": check.wrong.get(response.choice or "")}
        verdict = self._verdicts[answer.against(check.reference)]
        wrong = {value: self._verdicts[answer.against(value)] for value in self._suspects(answer)}
        # A user's judge may call a check not applicable, and that is no wrong answer either.
        if unscored := next((one for one in (verdict, *wrong.values()) if one.score is None), None):
            return {"failure": unscored.failure or unscored.status, "reason": unscored.reason}
        given = next((value for value, one in wrong.items() if one.label == "correct"), None)
        if given is not None:
            return {"score": 0.0, "fault": check.wrong[given], "reason": f"It gives {given!r}."}
        score = verdict.score if check.kind == "chat" else float(verdict.label == "correct")
        return {"score": score, "reason": verdict.reason}


_Value = Callable[[CheckResult], float]


def scored(outcome: CheckResult) -> float:
    return outcome.score or 0.0


def has_fault(fault: str) -> _Value:
    return lambda outcome: float(outcome.fault == fault)


def measure(outcomes: Sequence[CheckResult], value_of: _Value = scored) -> Measure:
    if not outcomes:
        return Measure(reason="undefined: these lives have no such check")
    done = [one for one in outcomes if one.failure is None]
    failed = len(outcomes) - len(done)
    repeats = [
        [value_of(one) for one in done if one.repeat == repeat]
        for repeat in sorted({one.repeat for one in outcomes})
    ]
    by_repeat = tuple(fmean(one) if one else None for one in repeats)
    return Measure.of(
        estimate_of(_by_check(done, value_of)),
        failed=failed,
        bounds=mean_bounds([value_of(one) for one in done], failed),
        by_repeat=by_repeat,
        spread=_spread(by_repeat),
        reason=None if done else "undefined: every answer failed",
    )


def health(kinds: Mapping[str, Sequence[CheckResult]]) -> Measure:
    """The mean of each kind's share of right answers. Silence is not right, so it earns nothing.

    With a failed answer there are only bounds, or a system could gain by raising when unsure.
    """
    parts = [measure(outcomes) for outcomes in kinds.values() if outcomes]
    lows, highs = zip(*(one.bounds for one in parts if one.bounds), strict=True)
    n, failed = sum(one.n for one in parts), sum(one.failed for one in parts)
    bounds = fmean(lows), fmean(highs)
    if failed:
        reason = f"undefined: {failed} answer(s) failed"
        return Measure(n=n, failed=failed, bounds=bounds, reason=reason)
    strata = [_by_check(outcomes, scored) for outcomes in kinds.values() if outcomes]
    by_repeat = tuple(map(fmean, zip(*(one.by_repeat for one in parts), strict=True)))
    estimate = macro_estimate(strata, sized_by_all=True)
    return Measure.of(estimate, n=n, bounds=bounds, by_repeat=by_repeat, spread=_spread(by_repeat))


def _by_check(outcomes: Sequence[CheckResult], value_of: _Value) -> PersonScores:
    """Repeats of a check are averaged: asking again gives no new evidence about other checks."""
    repeats = grouped(outcomes, lambda one: (one.person, one.id))
    return [(person, fmean(map(value_of, own))) for (person, _), own in repeats.items()]


def _spread(by_repeat: Sequence[float | None]) -> float | None:
    known = [one for one in by_repeat if one is not None]
    return max(known) - min(known) if len(known) > 1 else None
