"""`metrics`: every figure, from records that have been judged."""

import logging
from collections import Counter

from personajudge.core.signature import sign
from personajudge.suites.halumem import figures
from personajudge.suites.halumem.official import overall_score
from personajudge.suites.halumem.quirks import MEANINGS, quirks
from personajudge.suites.halumem.results import HaluMemResult
from personajudge.suites.halumem.scored import Scored, ScoredSource, read_scored
from personajudge.suites.halumem.stages import losses

log = logging.getLogger("personajudge")

_SIGNS_OF_A_BAD_FILE = ("flags_misread", "verdicts_off_the_scale", "repeated_records")


def metrics(scored: ScoredSource) -> HaluMemResult:
    """Compute the official totals, and ours, from a scored file. No model is asked.

    Args:
        scored: A file that `score` or the official scorer wrote, or its content.
    """
    result = measure(read_scored(scored))
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def measure(scored: Scored) -> HaluMemResult:
    records = figures.Records.of(scored)
    people = sorted({one.uuid for one in scored.records})
    lost = tuple(loss for _, loss in losses(scored))
    counts = quirks(scored, records)
    withheld = sum(one.verdict is None and not one.has_failed for one in scored.records)
    return HaluMemResult(
        overall_score=overall_score(scored),
        figures=figures.figures(records),
        by_memory_type=figures.by_memory_type(records),
        by_question_type=figures.answers_by(records, lambda one: one.question_type),
        by_difficulty=figures.answers_by(records, lambda one: one.difficulty),
        by_person={uuid: figures.figures(records.of_person(uuid)) for uuid in people},
        lost_at=dict(Counter(one.stage for one in lost).most_common()),
        losses=lost,
        quirks=counts,
        people=len(people),
        n=len(scored.records) - withheld,
        failed=sum(one.has_failed for one in scored.records),
        withheld=withheld,
        warnings=tuple(
            f"{counts[name]} {MEANINGS[name]}." for name in _SIGNS_OF_A_BAD_FILE if counts[name]
        ),
        signature=sign({"task": "halumem", "model": "unknown judge"})
        if scored.signature is None or not {"id", "model", "version"} <= scored.signature.keys()
        else scored.signature,
    )
