"""One run over checked items: from cases to rulings, and from rulings to the result."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TextIO

from personajudge.core.english.language import ENGLISH_ONLY, USE_AN_LLM
from personajudge.core.files import json_line
from personajudge.core.identity import VerdictsHash
from personajudge.core.models.questions import Forecast
from personajudge.core.outputs import Output
from personajudge.core.progress import Advance, progress
from personajudge.core.records import Item, Verdict
from personajudge.core.running import map_bounded, stop_if_cancelled
from personajudge.core.signature import Signature, sign
from personajudge.judge.applicability import why_not_applicable
from personajudge.judge.casework import Casework
from personajudge.judge.embedded.english_only import NOT_ENGLISH
from personajudge.judge.item_checks import cluster_of
from personajudge.judge.judges import Judges
from personajudge.judge.ledger import Ledger
from personajudge.judge.llm import prompt
from personajudge.judge.results import GradeResult
from personajudge.judge.rulings import Rulings, Task, not_applicable
from personajudge.judge.summary import Graded, Polls, Tally
from personajudge.rubrics import Rubric

log = logging.getLogger("personajudge")

# Large enough to keep an LLM's slots full, and small enough to bound the evidence in memory.
_ITEMS_AT_ONCE = 2048
_DECIDED_BY_RUBRIC = "rubric"


@dataclass(frozen=True)
class GradingRun:
    """`only_waits` says that the judges do no slow work in this process, as LLMs do not."""

    rubric: Rubric
    items: Sequence[Item]
    cluster: str | None
    casework: Casework
    warnings: tuple[str, ...]
    only_waits: bool = False

    async def grade(self, judges: Judges, out: Output) -> GradeResult:
        ledger = Ledger(len(self.items), self.rubric.criteria)
        # With two batches under way, the end of one leaves no request slot idle. But slow work
        # for one would leave the other's replies unread until they timed out.
        overlap = self.only_waits and not self.casework.searches
        with progress("Grading", len(self.items)) as advance:
            await map_bounded(
                lambda batch: self._judge(batch, judges, ledger, advance),
                self._batches(staggered=overlap),
                2 if overlap else 1,
            )
        if out.path is None:
            return self._result(ledger, judges, None)
        with out.open() as stream:
            result = self._result(ledger, judges, stream)
            out.judged_nothing = result.judged_nothing
        return result

    async def forecast(self, judges: Judges) -> GradeResult:
        total = Forecast()
        asked: set[int] = set()
        for batch in self._batches():
            tasks = [task for at in batch if (task := self._prepare(self.items[at])[0]).criteria]
            keyed = [(hash(self._question(task)), task) for task in tasks]
            total += await judges.grader.forecast([one for key, one in keyed if key not in asked])
            # What an earlier batch asks will be in the cache by then.
            if repeated := [one for key, one in keyed if key in asked]:
                again = await judges.grader.forecast(repeated)
                total += Forecast(cached=again.calls + again.cached)
            asked.update(key for key, _ in keyed)
        return GradeResult(
            rubric=self.rubric.name,
            items=len(self.items),
            forecast=total,
            escalation=judges.escalation,
            warnings=self.warnings,
            signature=self._signature(judges),
        )

    def _batches(self, *, staggered: bool = False) -> list[Sequence[int]]:
        """Positions of items. After a short first batch, two that overlap never end together."""
        order = self.casework.order_of(self.items)
        is_short = staggered and len(order) > _ITEMS_AT_ONCE
        first = _ITEMS_AT_ONCE // 2 if is_short else _ITEMS_AT_ONCE
        cuts = [0, *range(first, len(order), _ITEMS_AT_ONCE), len(order)]
        return [order[start:end] for start, end in pairwise(cuts)]

    async def _judge(
        self, batch: Sequence[int], judges: Judges, ledger: Ledger, advance: Advance
    ) -> None:
        prepared = [self._prepare(self.items[at]) for at in batch]
        tasks = [task for task, _ in prepared if task.criteria]
        advance(len(batch) - len(tasks))
        judged = iter(await judges.grader.rule(tasks, advance))
        for at, (task, ruled_out) in zip(batch, prepared, strict=True):
            ledger.enter(at, task.case.item, ruled_out | (next(judged) if task.criteria else {}))

    def _prepare(self, item: Item) -> tuple[Task, Rulings]:
        """The criteria that are left to judge, if any, and those that code rules out."""
        case = self.casework.case(item)
        ruled_out = {
            one.id: replace(not_applicable(reason), decided_by=_DECIDED_BY_RUBRIC)
            for one in self.rubric.criteria
            if (reason := why_not_applicable(one, case))
        }
        rest = tuple(one for one in self.rubric.criteria if one.id not in ruled_out)
        return Task(case, rest), ruled_out

    def _question(self, task: Task) -> tuple[str, ...]:
        content = prompt.content(task.case, task.criteria, self.rubric)
        return content, *(one.id for one in task.criteria)

    def _signature(self, judges: Judges) -> Signature:
        rubric: Signature = {"rubric": self.rubric.name, "rubric_hash": self.rubric.hash}
        inputs = self.casework.describe()
        return sign({"task": "grade", **judges.grader.describe(), **rubric, **inputs})

    def _result(self, ledger: Ledger, judges: Judges, out: TextIO | None) -> GradeResult:
        """One pass over the verdicts both sums them up and writes them."""
        signature = self._signature(judges)
        tally = Tally(self.rubric)
        polls: dict[str, Polls] = defaultdict(Polls)
        failures: Counter[str] = Counter()
        identity = VerdictsHash()
        short_of_votes = 0
        for at, item in enumerate(self.items):
            stop_if_cancelled()
            verdicts = tuple(Verdict(**row, signature={}) for row in ledger.rows_of(at))
            tally.add(Graded(item, verdicts, cluster_of(item, self.cluster)))
            identity.add(verdicts)
            for one in verdicts:
                if one.failure:
                    failures[one.failure] += 1
                if one.votes:
                    polls[one.criterion].add(one.votes)
                    lacks_one = any(vote.status == "failed" for vote in one.votes)
                    short_of_votes += lacks_one and one.status != "failed"
                if out is not None:
                    out.write(json_line(one.model_dump(mode="json") | {"signature": signature}))
        late = tuple(_warnings(failures[NOT_ENGLISH], short_of_votes))
        for warning in late:
            log.warning("%s", warning)
        pooled = tally.pooled()
        result = GradeResult(
            rubric=self.rubric.name,
            items=pooled.items,
            criteria=pooled.criteria,
            overall=pooled.overall,
            by_person=tally.by_person(),
            by_tag=tally.by_tag(),
            failed=failures.total(),
            failures=dict(failures),
            disagreement={criterion: one.disagreement() for criterion, one in polls.items()},
            escalation=judges.escalation,
            warnings=self.warnings + late,
            usage=judges.usage,
            signature=signature,
            verdicts_hash=identity.value,
        )
        # Validating the verdicts would load them all.
        return result.model_copy(update={"verdicts": ledger.signed(signature)})


def _warnings(foreign: int, short: int) -> Iterator[str]:
    if foreign:
        yield f"{foreign} judgment(s) failed, as {ENGLISH_ONLY}: {USE_AN_LLM}."
    if short:
        yield f"{short} row(s) were decided without a vote that failed; run again to ask for it."
