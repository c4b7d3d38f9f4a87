"""From replies to outcomes: right, wrong in a planted way, or neither."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from personajudge.core.english.words import stems
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EMBEDDED
from personajudge.core.records import Item, Verdict
from personajudge.core.signature import Signature
from personajudge.judge.grading import grade
from personajudge.suites.simlife.checks import Check
from personajudge.suites.simlife.results import Outcome
from personajudge.suites.systems import Response, RunOptions, judge_options

_ANSWER = "answer"
_NATURALNESS = Path(__file__).with_name("naturalness.yaml")


class Attempt(NamedTuple):
    check: Check
    repeat: int
    response: Response


class _Case(NamedTuple):
    """All that the judge sees. Equal cases are judged once, whichever repeat they come from."""

    prompt: str
    context: tuple[str, ...]
    reply: str
    reference: str | None


class Marker:
    def __init__(self, options: RunOptions, spent: Usage) -> None:
        self._options = options
        self._spent = spent
        self._verdicts: dict[_Case, Verdict] = {}
        self.usage = Usage()
        self.signature: Signature = {"model": options.get("model", EMBEDDED)}

    def mark(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        done = [one for one in attempts if not one.response.failure and one.check.kind != "habit"]
        asked = [one for one in done if one.check.kind != "chat"]
        self.signature |= self._judge((_case(one, one.check.reference) for one in asked), _ANSWER)
        self._judge((_case(one, value) for one in asked for value in self._rivals(one)), _ANSWER)
        chats = (_case(one, None) for one in done if one.check.kind == "chat")
        if judge := self._judge(chats, _NATURALNESS):
            self.signature["naturalness_judge"] = judge
        return [self._outcome(one) for one in attempts]

    def _judge(self, cases: Iterable[_Case], rubric: PathArg) -> Signature:
        new = [one for one in dict.fromkeys(cases) if one not in self._verdicts]
        if not new:
            return {}
        items = [
            Item(
                id=str(at),
                prompt=one.prompt,
                context=one.context,
                reply=one.reply,
                reference=(one.reference,) if one.reference else (),
            )
            for at, one in enumerate(new)
        ]
        result = grade(items, rubric, **judge_options(self._options, self._spent + self.usage))
        self._verdicts.update((new[int(one.id)], one) for one in result.verdicts)
        self.usage += result.usage
        return {key: value for key, value in result.signature.items() if key != "id"}

    def _rivals(self, attempt: Attempt) -> list[str]:
        """The planted values that the reply may give, and so is judged against too.

        A right reply may name one ("Leeds now, York before"). But a judge can take one for its
        near neighbour, so it is not let pass if the reply has its words and not the truth's.
        """
        check = attempt.check
        if self._verdicts[_case(attempt, check.reference)].label != "correct":
            return list(check.wrong)
        said, true = stems(attempt.response.reply or ""), stems(check.reference or "")
        return [
            value
            for value in check.wrong
            if said & (stems(value) - true) and not said & (true - stems(value))
        ]

    def _outcome(self, attempt: Attempt) -> Outcome:
        check, repeat, response = attempt
        outcome = Outcome(
            id=check.probe.id,
            repeat=repeat,
            person=check.person,
            kind=check.kind,
            delay=check.delay,
            question=check.probe.text,
            reference=check.probe.choices.get(check.reference or "", check.reference),
            reply=check.probe.choices.get(response.choice or "", response.reply),
        )
        return outcome.model_copy(update=self._marks(attempt))

    def _marks(self, attempt: Attempt) -> dict[str, object]:
        check, _, response = attempt
        if response.failure:
            return {"failure": "no_answer", "reason": response.failure}
        if check.kind == "habit":
            is_right = response.choice == check.reference
            return {"score": float(is_right), "fault": check.wrong.get(response.choice or "")}
        verdict = self._verdicts[_case(attempt, check.reference)]
        wrong = {value: self._verdicts[_case(attempt, value)] for value in self._rivals(attempt)}
        if failed := next((one for one in (verdict, *wrong.values()) if one.failure), None):
            return {"failure": failed.failure, "reason": failed.reason}
        given = next((value for value, one in wrong.items() if one.label == "correct"), None)
        if given is not None:
            return {"score": 0.0, "fault": check.wrong[given], "reason": f"It gives {given!r}."}
        score = verdict.score if check.kind == "chat" else float(verdict.label == "correct")
        return {"score": score, "reason": verdict.reason}


def _case(attempt: Attempt, reference: str | None) -> _Case:
    check = attempt.check
    return _Case(check.probe.text, check.context, attempt.response.reply or "", reference)
