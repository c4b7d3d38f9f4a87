"""A case as an LLM reads it: named sections, with texts numbered so that they can be quoted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from personajudge.core.models.prompting import GAP, day_of, numbered, transcript
from personajudge.core.records import Message
from personajudge.judge.cases import Case, is_conversation
from personajudge.rubrics.schema import INPUTS, REPLY, Criterion


@dataclass
class Sections:
    """`texts` is what `tagged` takes, all but the reply. `messages[0]` is the one numbered 1."""

    texts: dict[str, str | None] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)

    def add(self, tag: str, messages: Sequence[Message], *, as_chat: bool = False) -> None:
        first = len(self.messages) + 1
        self.messages += messages
        numbers = range(first, len(self.messages) + 1)
        if messages and as_chat:
            self.texts[tag] = transcript(messages, first)
        elif messages:
            self.texts[tag] = numbered((one.text for one in messages), numbers)


def tag_of(name: str) -> str:
    """A column's tag cannot pass for one of ours."""
    return name if name in (*INPUTS, REPLY) else "column_" + re.sub(r"\W", "_", name)


def sections_of(case: Case, criteria: Sequence[Criterion]) -> Sections:
    """What several replies share comes first, so that providers can cache it."""
    inputs = {name for one in criteria for name in one.inputs}
    shown = Sections()
    for name in ("character", "persona"):
        shown.add(name, case.quotable(name) if name in inputs else ())
    _add_the_past(shown, case, criteria)
    shown.add("context", case.quotable("context"), as_chat=not case.item.context)
    shown.add("prompt", case.quotable("prompt"))
    for column in dict.fromkeys(name for one in criteria for name in one.columns):
        shown.add(tag_of(column), case.quotable(column))
    if "reference" in inputs:
        shown.texts["reference"] = "\nOR\n".join(case.item.reference) or None
    if is_conversation(case.item):
        shown.add("conversation", case.turns(), as_chat=True)
    return shown


def quotable_for(criterion: Criterion, case: Case) -> list[Message]:
    """The texts that can back a label of this criterion."""
    found = [one for name in criterion.sources for one in case.quotable(name)]
    if "history" in criterion.inputs or ("evidence" in criterion.inputs and case.is_searched):
        found += [*case.past(), *case.recent]
    return [*found, *case.turns()]


def _add_the_past(shown: Sections, case: Case, criteria: Sequence[Criterion]) -> None:
    wants_history = any("history" in one.inputs for one in criteria)
    wants_evidence = any("evidence" in one.inputs for one in criteria)
    if case.earlier is not None and wants_history:
        # Shown apart, evidence and history would not tell which of two facts is the newer.
        _add_history(shown, "history", case, left_out=case.recent)
        if wants_evidence and not case.is_searched and case.evidence:
            ids = [one.id for one in shown.messages] + [one.id for one in case.recent]
            cited = ", ".join(f"[{ids.index(one.id) + 1}]" for one in case.evidence)
            shown.texts["evidence"] = f"Of the history: {cited}"
        elif any("evidence" in one.inputs and "history" not in one.inputs for one in criteria):
            shown.texts["evidence"] = "All of the history."
    elif case.is_searched and wants_evidence:
        _add_history(shown, "evidence", case, left_out=())
    elif wants_history and case.history:
        shown.add("history", case.past(), as_chat=True)
    elif wants_evidence:
        shown.add("evidence", case.evidence, as_chat=bool(case.order))


def _add_history(shown: Sections, tag: str, case: Case, left_out: Sequence[Message]) -> None:
    """With a first line that says how much of the history this is."""
    elsewhere = {one.id for one in left_out}
    messages = [one for one in case.past() if one.id not in elsewhere]
    place = dict(zip(case.order, case.positions, strict=True))
    earlier = case.earlier or 0
    stop = earlier - len(left_out)
    bounds = [-1, *(place[one.id] for one in messages), stop]
    gaps = {at for at in range(len(messages) + 1) if bounds[at + 1] - bounds[at] > 1}
    abridged = [
        one.model_copy(update={"text": _abridged(one.text, case.passages[one.id])})
        if one.id in case.passages
        else one
        for one in messages
    ]
    if gaps or case.passages:
        heading = (
            f"An excerpt of the {earlier:,} earlier messages: those that bear most on the prompt "
            f"and the reply, so what it truly recalls should be among them. {GAP} marks a gap."
        )
    else:
        heading = "Every earlier message." if earlier else "Nothing was said before."
    if left_out:
        heading += f" The last {len(left_out)} stand under context."
    if case.written:
        heading += f" The reply is from {day_of(case.written)}."
    body = transcript(abridged, len(shown.messages) + 1, gaps=gaps)
    shown.texts[tag] = f"{heading}\n{body}".rstrip()
    shown.messages += messages


def _abridged(text: str, spans: Sequence[tuple[int, int]]) -> str:
    pieces, reached = [], 0
    for start, end in (*spans, (len(text), len(text))):
        pieces += [GAP] * bool(text[reached:start].strip()) + [text[start:end]]
        reached = end
    return " ".join(filter(None, pieces))
