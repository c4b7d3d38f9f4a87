"""What a rater sees of an item: all that a judge is shown, and nothing that a judge said."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from personajudge.core.records import FORMAT_VERSION, Message, Record, Tags
from personajudge.judge.applicability import why_not_applicable
from personajudge.judge.cases import Case
from personajudge.rubrics import Criterion, Rubric


class Passage(Record):
    heading: str = ""
    text: str
    cited: bool = False


class Card(Record):
    """`criteria` are those that the rubric's own rules do not exclude."""

    prompt: str | None
    reply: str
    reference: tuple[str, ...]
    context: tuple[Passage, ...]
    evidence: tuple[Passage, ...]
    persona: tuple[Passage, ...]
    criteria: tuple[str, ...]


class Entry(NamedTuple):
    """The probability and the tags are for the label file alone: they can betray a verdict."""

    id: str
    card: Card
    person: str | None
    inclusion_probability: float
    tags: dict[str, str]


class Sample(NamedTuple):
    name: str
    rubric: Rubric
    entries: Sequence[Entry]
    of_claims: bool = False

    def unseen(self, entry: Entry) -> Tags:
        """The fields of an entry's rows that raters neither fill in nor see."""
        return {
            "format_version": FORMAT_VERSION,
            "person": entry.person,
            "tags": {**entry.tags, "sample": self.name},
            "inclusion_probability": entry.inclusion_probability,
        }


def card_of(case: Case, rubric: Rubric) -> Card:
    criteria = [one for one in rubric.criteria if not why_not_applicable(one, case)]
    inputs = {name for one in criteria for name in one.inputs}
    past = {
        message.id for name in inputs & {"evidence", "history"} for message in case.quotable(name)
    }
    return Card(
        prompt=case.prompt,
        reply=case.reply,
        reference=case.item.reference if "reference" in inputs else (),
        context=tuple(Passage(text=text) for text in case.item.context),
        evidence=tuple(_passage(one, case) for one in case.past() if one.id in past),
        persona=tuple(Passage(text=one.source.text) for one in case.facts if "persona" in inputs),
        criteria=tuple(one.id for one in criteria),
    )


def guidance(criterion: Criterion) -> Iterator[str]:
    """What the rubric says besides the question and the levels."""
    when = criterion.applies_when
    if when.situation:
        yield f"Applies when: {when.situation} Otherwise: {when.otherwise or 'not applicable'}."
    for example in criterion.examples:
        parts = ("evidence", "prompt", "reference", "reply", "label", "reason")
        given = (f"{name}: {text}" for name in parts if (text := getattr(example, name)))
        yield f"Example. {' | '.join(given)}"


def _passage(message: Message, case: Case) -> Passage:
    if not case.order:
        return Passage(text=message.text)
    cited = message.id in case.item.evidence
    notes = (
        f"{message.speaker} ({message.role})" if message.speaker else message.role,
        f"{message.time:%Y-%m-%d}" if message.time else "",
        "cited" if cited else "",
    )
    return Passage(heading=" · ".join(filter(None, notes)), text=message.text, cited=cited)
