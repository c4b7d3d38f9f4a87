"""Asking the entailment model only where its answer can change a decision."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from personajudge.core.models.embedded.models import EmbeddedModels, Inference

T = TypeVar("T")

# Beyond anything that the model says. In a layer where entailment only counts for a claim and
# contradiction only against it, these two give the ends of what the layer can find.
WHOLLY_FOR = Inference(contradiction=-20, entailment=20, neutral=0)
WHOLLY_AGAINST = Inference(contradiction=20, entailment=-20, neutral=0)


def decide_early(
    models: EmbeddedModels,
    pairs: Sequence[Sequence[tuple[str, str]]],
    decide: Callable[[int, list[Inference]], T],
) -> list[T]:
    """What `decide(case, inferences)` gives with all of each case's pairs, for fewer of them.

    `decide` must be monotone. A case's pairs are asked in order, so put the weightiest first.
    """
    known: dict[tuple[str, str], Inference] = {}
    decided: dict[int, T] = {}
    undecided = list(range(len(pairs)))
    while undecided:
        for at in undecided:
            worst, best = (
                decide(at, [known.get(pair, end) for pair in pairs[at]])
                for end in (WHOLLY_AGAINST, WHOLLY_FOR)
            )
            if worst == best:
                decided[at] = best
        undecided = [at for at in undecided if at not in decided]
        asked = [next(pair for pair in pairs[at] if pair not in known) for at in undecided]
        known.update(zip(asked, models.infer(asked), strict=True))
    return [decided[at] for at in range(len(pairs))]
