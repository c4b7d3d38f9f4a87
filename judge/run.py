"""One run over checked items: from cases to judgments, and from those to the result."""

import logging
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, TextIO

from personajudge.core.errors import InputError
from personajudge.core.files import json_line
from personajudge.core.language import USE_AN_LLM
from personajudge.core.models.engine import Engines
from personajudge.core.models.questions import Forecast
from personajudge.core.outputs import Output
from personajudge.core.progress import Advance, progress
from personajudge.core.records import Item, Verdict
from personajudge.core.running import map_bounded, stop_if_cancelled
from personajudge.core.signature import Signature, checksum, item_hash, sign
from personajudge.core.temporary import Lazy, Spool
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import why_not_applicable
from personajudge.judge.embedded.shared import NOT_ENGLISH
from personajudge.judge.ensembles import Cascade
from personajudge.judge.protocol import (
    Judge,
    Judgment,
    Judgments,
    Task,
    counting_done,
    not_applicable,
)
from personajudge.judge.replies import Replies, verdict_tags
from personajudge.judge.results import HOW_TO_JUDGE_ALL, GradeResult
from personajudge.judge.summary import Graded, Tally, criteria_for
from personajudge.judge.validation import cluster_of
from personajudge.rubrics import Rubric

Fields = dict[str, Any]


class VerdictStore:
    """A run's verdicts, kept on disk as they come and read back in the items' order.

    Its rows have no signature: that is known last, since a server may reject a parameter.
    """

    def __init__(self, items: int, rubric: Rubric) -> None:
        self._rubric = rubric
        self._criteria = [(one, one.labels) for one in rubric.criteria]
        self._entries: Spool[list[Fields]] = Spool()
        self._places = array("I", [0]) * items
        self._sizes = array("I", [0]) * items

    def add(self, position: int, item: Item, judgments: Mapping[str, Judgment]) -> None:
        own = {"id": item.id, "person": item.person, "tags": verdict_tags(item, self._rubric)}
        rows = [
            vars(given)
            | own
            | {"criterion": one.id, "scale": labels}
            | {"status": given.status, "score": given.score_on(one)}
            for one, labels in self._criteria
            if (given := judgments.get(one.id))
        ]
        judged = item_hash(item)
        self._places[position], self._sizes[position] = len(self._entries), len(rows)
        self._entries.append(
            [one | {"item_hash": judged, "checksum": checksum(one)} for one in rows]
        )

    def rows_of(self, position: int) -> list[Fields]:
        return self._entries[self._places[position]]

    def signed(self, signature: Signature) -> Sequence[Verdict]:
        return _Verdicts(self, array("Q", accumulate(self._sizes, initial=0)), signature)


@dataclass(frozen=True, eq=False, repr=False)
class _Verdicts(Lazy[Verdict]):
    store: VerdictStore
    starts: Sequence[int]
    signature: Signature

    def __len__(self) -> int:
        return self.starts[-1]

    def _at(self, position: int) -> Verdict:
        item = bisect_right(self.starts, position) - 1
        row = self.store.rows_of(item)[position - self.starts[item]]
        return Verdict(**row, signature=self.signature)

    def __iter__(self) -> Iterator[Verdict]:
        for item in range(len(self.starts) - 1):
            for row in self.store.rows_of(item):
                yield Verdict(**row, signature=self.signature)


log = logging.getLogger("personajudge")

# Large enough to keep an LLM's slots full, and small enough to bound the evidence in memory.
_ITEMS_AT_ONCE = 2048
_DECIDED_BY_RUBRIC = "rubric"


@dataclass(frozen=True)
class GradingRun:
    rubric: Rubric
    replies: Replies
    cluster: str | None
    builder: CaseBuilder
    warnings: tuple[str, ...]
    judge: Judge
    cascade: Cascade | None
    engines: Engines

    @property
    def items(self) -> Sequence[Item]:
        return self.replies.items

    async def grade(self, out: Output) -> GradeResult:
        store = VerdictStore(len(self.items), self.rubric)
        with progress("Grading", len(self.items)) as advance:
            # With two batches under way, the end of one leaves no request slot idle.
            await map_bounded(lambda one: self._grade(one, store, advance), self._batches(), 2)
        if out.path is None:
            return self._result(store, None)
        with out.open() as stream:
            result = self._result(store, stream)
            out.judged_nothing = result.judged_nothing
        return result

    async def forecast(self) -> GradeResult:
        total = Forecast()
        for batch in self._batches():
            tasks = [task for at in batch if (task := self._prepare(self.items[at])[0]).criteria]
            total += await self.judge.forecast(tasks)
        return GradeResult(
            rubric=self.rubric.name,
            items=len(self.items),
            forecast=total,
            escalation=self.cascade.escalation if self.cascade else None,
            warnings=self.warnings,
            signature=self._signature(),
        )

    def _batches(self) -> list[Sequence[int]]:
        """Positions of items. After a short first batch, two that overlap never end together."""
        order = self.builder.order_of(self.items)
        first = _ITEMS_AT_ONCE // 2 if len(order) > _ITEMS_AT_ONCE else _ITEMS_AT_ONCE
        cuts = [0, *range(first, len(order), _ITEMS_AT_ONCE), len(order)]
        return [order[start:end] for start, end in pairwise(cuts)]

    async def _grade(self, batch: Sequence[int], store: VerdictStore, advance: Advance) -> None:
        prepared = [self._prepare(self.items[at]) for at in batch]
        tasks = [task for task, _ in prepared if task.criteria]
        left = len(batch)

        def count(done: int) -> None:
            nonlocal left
            left -= done
            advance(done)

        count(len(batch) - len(tasks))
        with counting_done(count):
            judged = iter(await self.judge.grade(tasks))
        advance(left)
        for at, (task, ruled_out) in zip(batch, prepared, strict=True):
            store.add(at, task.case.item, {**ruled_out, **(next(judged) if task.criteria else {})})

    def _prepare(self, item: Item) -> tuple[Task, Judgments]:
        """The criteria that are left to judge, if any, and those that code rules out."""
        case, due = self.builder.case(item), criteria_for(item, self.rubric)
        ruled_out = {
            one.id: replace(not_applicable(reason), decided_by=_DECIDED_BY_RUBRIC)
            for one in due
            if (reason := why_not_applicable(one, case))
        }
        rest = tuple(one for one in due if one.id not in ruled_out)
        return Task(case, rest), ruled_out

    def _signature(self) -> Signature:
        rubric: Signature = {"rubric": self.rubric.name, "rubric_hash": self.rubric.hash}
        inputs = self.builder.describe() | self.replies.settings
        return sign({"task": "grade", **self.judge.describe(), **rubric, **inputs})

    def _result(self, store: VerdictStore, out: TextIO | None) -> GradeResult:
        """One pass over the verdicts both sums them up and writes them."""
        signature = self._signature()
        tally = Tally(self.rubric)
        foreign = short_of_votes = 0
        for at, item in enumerate(self.items):
            stop_if_cancelled()
            verdicts = tuple(Verdict(**row, signature={}) for row in store.rows_of(at))
            grouped = item.model_copy(update={"tags": verdicts[0].tags}) if verdicts else item
            tally.add(Graded(grouped, verdicts, cluster_of(item, self.cluster)))
            for one in verdicts:
                foreign += one.failure == NOT_ENGLISH
                lacks_a_vote = any(vote.status == "failed" for vote in one.votes)
                short_of_votes += lacks_a_vote and one.status != "failed"
                if out is not None:
                    out.write(json_line(one.model_dump(mode="json") | {"signature": signature}))
        late = tuple(_warnings(foreign, short_of_votes))
        for warning in late:
            log.warning("%s", warning)
        result = tally.result(
            escalation=self.cascade.escalation if self.cascade else None,
            warnings=self.warnings + late,
            usage=self.engines.usage,
            signature=signature,
        )
        if result.left_to_llm and not any(one.n or one.failed for one in result.criteria.values()):
            raise InputError(
                f"nothing was graded: the embedded engine cannot judge "
                f"{', '.join(result.left_to_llm)}, and no other criterion applies to any item",
                fix=HOW_TO_JUDGE_ALL,
            )
        # Validating the verdicts would load them all.
        return result.model_copy(update={"verdicts": store.signed(signature)})


def _warnings(foreign: int, short: int) -> Iterator[str]:
    if foreign:
        why = "the embedded engine reads English only, and Chinese against a reference"
        yield f"{foreign} judgment(s) failed, as {why}: {USE_AN_LLM}."
    if short:
        yield f"{short} row(s) were decided without a vote that failed; run again to ask for it."
