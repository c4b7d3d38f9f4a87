"""Whether a criterion applies to a case, as far as code can tell."""

from pydantic import JsonValue

from personajudge.core.text import fold
from personajudge.judge.cases import Case
from personajudge.rubrics.schema import Criterion


def why_not_applicable(criterion: Criterion, case: Case) -> str | None:
    when = criterion.applies_when
    if absent := [name for name in when.has if not case.has(name)]:
        return f"The item has no {absent[0]}."
    if when.has_any and not any(map(case.has, when.has_any)):
        return f"The item has no {' or '.join(when.has_any)}."
    if (
        None not in (when.needs_memory, case.needs_memory)
        and when.needs_memory != case.needs_memory
    ):
        return f"The item {'needs' if case.needs_memory else 'does not need'} memory."
    for tag, wanted in when.tags.items():
        if _values(wanted).isdisjoint(_values(case.item.tags.get(tag))):
            return f"The item's {tag} is not {' or '.join(sorted(_values(wanted)))}."
    return None


def _values(tag: JsonValue) -> set[str]:
    members = tag if isinstance(tag, list) else [tag]
    return {fold(str(member)) for member in members if member is not None}
