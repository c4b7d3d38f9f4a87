"""Joining each item to its evidence and its persona."""

from collections import defaultdict
from collections.abc import Sequence

from personajudge.core.english.words import stems
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.records import Item, Message, Persona, utc_now
from personajudge.core.text import fold
from personajudge.judge.casework import Casework
from personajudge.judge.item_checks import check_items, placing_errors_in
from personajudge.metaeval.stress.source import Source
from personajudge.rubrics import load_rubric


def gather(
    items: Sequence[Item],
    history: Sequence[Message] | None,
    personas: Sequence[Persona] | None,
    models: EmbeddedModels,
    file: str | None,
) -> list[Source]:
    """Every item has a reference. `answer` searches for nothing, so no model is loaded."""
    rubric = load_rubric("answer")
    casework = Casework(rubric, history, personas, models)
    with placing_errors_in(file):
        check_items(items, rubric, casework)
    answers: dict[str | None, set[str]] = defaultdict(set)
    for item in items:
        answers[item.person] |= stems(" ".join(item.reference))
    elsewhere = {person: frozenset(found) for person, found in answers.items()}
    now = utc_now()
    sources = []
    for item in items:
        case = casework.case(item)
        timeline = casework.timeline_of(item)
        then = (timeline.time_of(item) if timeline else item.cutoff) or now
        claims = _persona_of(item, personas or ()).claims
        begun = [one for one in claims if (one.valid_from or then) <= then]
        sources.append(
            Source(
                timeline.pinned(item) if timeline else item,
                case.prompt or "",
                case.evidence,
                current=tuple(one for one in begun if not one.is_superseded(then)),
                superseded=tuple(one for one in begun if one.is_superseded(then)),
                elsewhere=elsewhere[item.person],
            )
        )
    return sources


def _persona_of(item: Item, personas: Sequence[Persona]) -> Persona:
    """Checking has refused any item whose person is missing from several."""
    named = (one for one in personas if fold(one.person or "") == fold(item.person or ""))
    return next(named, personas[0] if personas else Persona())
