"""Who judged, and who labelled."""

import json

from personajudge.core.readers.notices import listed, warn
from personajudge.core.signature import Signature
from personajudge.metaeval.audit.sides import Side, structured_tag


def signatures_of(judge: Side) -> tuple[tuple[Signature, ...], list[str]]:
    """The distinct signatures of the verdicts, and a note if they mix. Unsigned rows give {}."""
    found: dict[str, Signature] = {}
    for row in judge.rows:
        given = structured_tag(row, "signature") or {}
        signature: Signature = given if isinstance(given, dict) else {"id": given}
        found[json.dumps(signature, sort_keys=True)] = signature
    signatures = tuple(found[key] for key in sorted(found))
    if len(signatures) < 2:
        return tuple(filter(None, signatures)), []
    ids = listed([str(one.get("id", "unnamed" if one else "unsigned")) for one in signatures])
    problem = f"verdicts mix {len(signatures)} signatures ({ids})"
    warn(judge.source, f"the {problem}; audit each judge's verdicts apart")
    return signatures, [f"The {problem}, so the figures may describe no one judge."]


def is_model_labelled(human: Side) -> bool:
    return all((row.rater or "").casefold() == "model" for row in human.rows)
