"""How often each quirk of the official formulas bites in one scored file."""

from personajudge.suites.halumem.figures import Records
from personajudge.suites.halumem.scored import Scored

MEANINGS = {
    "memories_outside_gold": "memories are about no gold slot, so the official F1 ignores them",
    "false_memories_stored": "false points were stored, which official per-type accuracy rewards",
    "updates_not_retrieved": "updates found nothing, and are officially counted under recall",
    "false_points_untested": "false points are officially resisted because nothing was extracted",
    "repeated_memories": "memories repeat an earlier one, and officially count again",
    "only_assistant_said": "memories rest on the assistant's words alone, officially support",
    "flags_misread": "flags say true in a spelling that the official scorer reads as false",
    "failed_outside_target": "failed accuracy judgments escape the official target precision",
    "verdicts_off_the_scale": "verdicts are not on their scale, and count as failed",
    "repeated_records": "gold points or questions are in the file twice",
}


def quirks(scored: Scored, records: Records) -> dict[str, int]:
    memories = records.memories
    outside = [one for one in memories if not one.is_official_target]
    kept = len(records.points) + len(memories) + len(records.updates) + len(records.answers)
    return {
        "memories_outside_gold": sum(one.verdict is not None for one in outside),
        "false_memories_stored": sum(one.verdict == 2 for one in records.false_points),
        "updates_not_retrieved": len(records.unretrieved_updates),
        "false_points_untested": len(records.false_points) - len(records.tested_false_points),
        "repeated_memories": len(memories) - len(records.distinct_memories),
        "only_assistant_said": sum(bool(o.only_assistant_said and o.verdict) for o in memories),
        "flags_misread": sum(one.is_target for one in outside),
        "failed_outside_target": sum(one.has_failed for one in outside),
        "verdicts_off_the_scale": sum(one.is_off_the_scale for one in scored.records),
        "repeated_records": len(scored.records) - kept,
    }
