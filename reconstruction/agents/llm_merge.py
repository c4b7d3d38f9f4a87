"""Asking which claims of different windows repeat or replace each other, in prompts that fit."""

from collections.abc import Sequence

import numpy as np

from personajudge.core.models.batching import pack
from personajudge.core.models.prompting import estimate_tokens, numbered, tagged
from personajudge.core.models.questions import Failure, Question
from personajudge.core.records import Claim
from personajudge.core.retrieval import search_terms
from personajudge.reconstruction.agents.llm_asking import Asker, in_two
from personajudge.reconstruction.agents.llm_prompts import MERGE, MergeReply
from personajudge.reconstruction.agents.results import RunFailure
from personajudge.reconstruction.agents.timeline import Finding, Link

_LATEST_IN_FIELD = 4
_MOST_ALIKE = 4
_NUMBER_TOKENS = 3


def claim_line(claim: Claim) -> str:
    return f"{claim.field}: {claim.value}" + (" (over)" if claim.valid_to else "")


async def find_links(
    asker: Asker, findings: Sequence[Finding]
) -> tuple[list[Link], list[RunFailure]]:
    """All claims are shown together if they fit; otherwise each with the likeliest earlier ones."""
    if len(findings) < 2:
        return [], []
    lines = [_dated_line(one.claim) for one in findings]
    sizes = [estimate_tokens(numbered([line])) + _NUMBER_TOKENS for line in lines]
    room = asker.sizes.room
    needs: Sequence[Sequence[int]]
    parts: list[Sequence[int]]
    if sum(sizes) <= room:
        needs, parts = [range(at) for at in range(len(findings))], [range(len(findings))]
    else:
        needs = _candidates(findings, sizes, room)
        # Claims of one field share their candidates, so they go into the same prompts.
        order = sorted(range(len(findings)), key=lambda at: findings[at].claim.field or "")
        batches = pack(
            [0] * len(order),
            [[at, *needs[at]] for at in order],
            sizes,
            room=room,
            most_questions=asker.sizes.most_claims,
        )
        parts = [[order[at] for at in batch.questions] for batch in batches]

    def shown(part: Sequence[int]) -> list[int]:
        return sorted({*part, *(earlier for at in part for earlier in needs[at])})

    def question(part: Sequence[int]) -> Question[MergeReply]:
        listed = [lines[at] for at in shown(part)]
        content = tagged({"claims": numbered(listed), "task": _task(part, shown(part))})
        return Question(MERGE, content, MergeReply, lambda reply: _check(reply, len(listed)))

    links, failures = [], []
    for part, outcome in await asker.ask_each("Merging", parts, question, in_two):
        if isinstance(outcome, Failure):
            reason = f"{len(part)} claim(s) may be repeats or out of date: {outcome.reason}"
            failures.append(RunFailure(step="merge", kind=outcome.kind, reason=reason))
        else:
            at = shown(part)
            links += [
                Link(at[pair.later - 1], at[pair.earlier - 1], pair.relation)
                for pair in outcome.pairs
            ]
    return links, failures


def _dated_line(claim: Claim) -> str:
    return claim_line(claim) + (f" (from {claim.valid_from.date()})" if claim.valid_from else "")


def _task(part: Sequence[int], shown: Sequence[int]) -> str | None:
    if len(part) == len(shown):
        return None
    asked = set(part)
    numbers = [str(number) for number, at in enumerate(shown, 1) if at in asked]
    return f"Only pairs whose later claim is one of {' '.join(numbers)}"


def _check(reply: MergeReply, count: int) -> None:
    if not all(1 <= pair.earlier < pair.later <= count for pair in reply.pairs):
        raise ValueError(f"in each pair, `earlier` must be below `later`, both from 1 to {count}")


def _candidates(findings: Sequence[Finding], sizes: Sequence[int], room: int) -> list[list[int]]:
    """For each claim, the latest of its field and the closest in wording, as far as they fit."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    terms = [[str(one.claim.field), *search_terms(str(one.claim.value))] for one in findings]
    vectors = TfidfVectorizer(analyzer=list).fit_transform(terms)
    in_field: dict[str | None, list[int]] = {}
    needs = []
    for at, finding in enumerate(findings):
        likeness = (vectors @ vectors[at].toarray().ravel())[:at]
        alike = [int(one) for one in np.argsort(likeness, kind="stable")[::-1][:_MOST_ALIKE]]
        same_field = in_field.setdefault(finding.claim.field, [])
        latest = same_field[::-1][:_LATEST_IN_FIELD]
        ranked = list(dict.fromkeys([*latest[:1], *(i for i in alike if likeness[i]), *latest]))
        while sizes[at] + sum(sizes[one] for one in ranked) > room and ranked:
            ranked.pop()
        needs.append(ranked)
        same_field.append(at)
    return needs
