"""Packing many small questions, and the texts that each needs, into few prompts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field


@dataclass
class Batch:
    """Positions of the questions, and of the shared texts that they need between them."""

    questions: list[int] = field(default_factory=list)
    context: set[int] = field(default_factory=set)


def pack(
    sizes: Sequence[int],
    needs: Sequence[Collection[int]],
    context_sizes: Sequence[int],
    *,
    room: int,
    most_questions: int,
) -> list[Batch]:
    """Batches in order. A question too large for `room` goes alone; nothing is cut."""
    batches: list[Batch] = []
    used = 0
    for at, (size, needed) in enumerate(zip(sizes, needs, strict=True)):
        shared = batches[-1].context if batches else set()
        more = size + sum(context_sizes[one] for one in needed if one not in shared)
        if not batches or used + more > room or len(batches[-1].questions) == most_questions:
            batches.append(Batch())
            used, more = 0, size + sum(context_sizes[one] for one in set(needed))
        batches[-1].questions.append(at)
        batches[-1].context.update(needed)
        used += more
    return batches
