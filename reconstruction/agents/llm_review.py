"""The last pass. Its reply holds only verdicts, so it can drop a claim but not add or alter one."""

from collections.abc import Sequence

from personajudge.core.models.batching import pack
from personajudge.core.models.prompting import (
    day_of,
    estimate_tokens,
    numbered,
    require_each_once,
    tagged,
)
from personajudge.core.models.questions import Failure, Question
from personajudge.core.records import Claim, Message, Quote
from personajudge.reconstruction.agents.llm_asking import Asker, in_two
from personajudge.reconstruction.agents.llm_merge import claim_line
from personajudge.reconstruction.agents.llm_prompts import REVIEW, WHY_DROPPED, ReviewReply
from personajudge.reconstruction.agents.results import RunFailure

_MOST_EXCERPTS = 3
_MARGIN = 100
_LONGEST_EXCERPT = 450
_MOST_CLAIMS_A_PROMPT = 60


async def review(
    asker: Asker, claims: Sequence[Claim], history: Sequence[Message]
) -> tuple[dict[int, str], list[RunFailure]]:
    """Why each claim that must go is dropped, by its place. A failed review drops nothing."""
    positions = {message.id: at for at, message in enumerate(history)}
    entries = [_entry(claim, history, positions, asker.sizes.room) for claim in claims]
    batches = pack(
        [estimate_tokens(numbered([entry])) + 1 for entry in entries],
        [()] * len(entries),
        [],
        room=asker.sizes.room,
        most_questions=min(_MOST_CLAIMS_A_PROMPT, asker.sizes.most_claims),
    )

    def question(part: Sequence[int]) -> Question[ReviewReply]:
        return Question(
            REVIEW,
            tagged({"claims": numbered(entries[at] for at in part)}),
            ReviewReply,
            lambda reply: require_each_once(
                (one.claim for one in reply.claims), len(part), "claim"
            ),
        )

    verdicts: dict[int, str] = {}
    failures = []
    parts: list[Sequence[int]] = [batch.questions for batch in batches]
    for part, outcome in await asker.ask_each("Reviewing", parts, question, in_two):
        if isinstance(outcome, Failure):
            reason = f"{len(part)} claim(s) were kept unreviewed: {outcome.reason}"
            failures.append(RunFailure(step="review", kind=outcome.kind, reason=reason))
        else:
            verdicts |= {part[one.claim - 1]: one.verdict for one in outcome.claims}
    return {at: WHY_DROPPED[one] for at, one in sorted(verdicts.items()) if one != "keep"}, failures


def _entry(claim: Claim, history: Sequence[Message], positions: dict[str, int], room: int) -> str:
    excerpts = [
        _excerpt(quote, history, positions[quote.message])
        for quote in claim.quotes[:_MOST_EXCERPTS]
    ]
    lines = [claim_line(claim), *dict.fromkeys(excerpts)]
    while len(lines) > 2 and estimate_tokens(numbered(lines)) > room:
        lines.pop()
    return "\n".join(lines)


def _excerpt(quote: Quote, history: Sequence[Message], position: int) -> str:
    """The words round a quote, since "I eat meat" may follow "it is not true that"."""
    start = max(0, quote.start - _MARGIN)
    end = min(quote.end + _MARGIN, start + _LONGEST_EXCERPT)
    message = history[position]
    when = f"{day_of(message.time)} " if message.time else ""
    said = f"{when}user: {_span(message.text, start, end)}"
    if position == 0 or history[position - 1].role != "assistant":
        return said
    asked = history[position - 1].text
    return f"assistant: {_span(asked, max(0, len(asked) - _MARGIN), len(asked))}\n{said}"


def _span(text: str, start: int, end: int) -> str:
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
