"""A grade result, put together again from its verdict file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from personajudge.core.errors import InputError
from personajudge.core.models.questions import Usage
from personajudge.core.records import Item, Verdict
from personajudge.core.signature import Signature
from personajudge.judge import summary
from personajudge.judge.item_checks import cluster_of
from personajudge.judge.results import GradeResult
from personajudge.rubrics import Criterion, Rubric
from personajudge.rubrics.loading import built_in_rubric
from personajudge.rubrics.schema import Level

NO_USAGE = Usage(cost=None, cost_reason="a verdict file does not hold it")

UNSIGNED: Signature = {"id": "unknown", "model": "unknown", "version": "unknown"}


def grades_of(
    verdicts: Sequence[Verdict], items: Mapping[str, Item], file: str | None
) -> Iterator[GradeResult]:
    """One result; or one for each criterion, if the criteria were not judged on the same items."""
    by_criterion: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        if verdict.status == "scored" and verdict.score is None:
            raise InputError(
                f"the verdict on '{verdict.id}' has a label but no score",
                file=file,
                field="score",
                fix="add scores from 0 to 1, or give the file to `audit --html`",
            )
        by_criterion[verdict.criterion][verdict.id] = verdict
    if len({frozenset(rows) for rows in by_criterion.values()}) == 1:
        yield _result(by_criterion, items)
    else:
        yield from (_result({name: rows}, items) for name, rows in by_criterion.items())


def _result(
    by_criterion: Mapping[str, Mapping[str, Verdict]], items: Mapping[str, Item]
) -> GradeResult:
    leading = list(next(iter(by_criterion.values())).values())
    signature = UNSIGNED | leading[0].signature
    known = built_in_rubric(signature)
    if known and {one.id for one in known.criteria} != by_criterion.keys():
        known = None
    rubric = known or _unweighted(by_criterion)
    graded = []
    for first in leading:
        needs_memory = items[first.id].needs_memory if first.id in items else None
        item = Item(
            id=first.id, reply="", person=first.person, tags=first.tags, needs_memory=needs_memory
        )
        own = tuple(by_criterion[one.id][item.id] for one in rubric.criteria)
        graded.append(summary.Graded(item, own, cluster_of(item, None)))
    verdicts = tuple(verdict for one in graded for verdict in one.verdicts)
    pooled = summary.summarise(graded, rubric)
    return GradeResult(
        rubric=str(signature.get("rubric", "unknown")),
        items=len(graded),
        criteria=pooled.criteria,
        overall=pooled.overall if known else None,
        by_person=summary.by_person(graded, rubric),
        by_tag=summary.by_tag(graded, rubric),
        failed=sum(one.status == "failed" for one in verdicts),
        failures=dict(Counter(one.failure for one in verdicts if one.failure)),
        disagreement=summary.disagreement(verdicts),
        usage=NO_USAGE,
        signature=signature,
        verdicts=verdicts,
    )


def _unweighted(by_criterion: Mapping[str, Mapping[str, Verdict]]) -> Rubric:
    """Verdicts tell their criteria and labels, but no weights: so there is no overall score."""

    def levels(rows: Sequence[Verdict]) -> tuple[Level, ...]:
        used = (one.label for one in sorted(rows, key=lambda one: one.score or 0) if one.label)
        labels = dict.fromkeys([*rows[0].scale, *used])
        return tuple(Level.model_construct(label=label, description="") for label in labels)

    criteria = tuple(
        Criterion.model_construct(
            id=name, question="", scale="categorical", levels=levels([*rows.values()]), weight=0
        )
        for name, rows in by_criterion.items()
    )
    return Rubric.model_construct(name="unknown", criteria=criteria)
