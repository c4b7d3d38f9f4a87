"""A stratified sample of fixed size, in which every item has a known chance above zero."""

import random
from collections import defaultdict
from collections.abc import Mapping

Stratum = tuple[str, ...]


def draw(strata: Mapping[str, Stratum], n: int, seed: int) -> dict[str, float]:
    """The inclusion probability of each id drawn, in an order that tells nothing of the strata.

    The draw is systematic, so a stratum gets its share rounded up or down at random. Fixed
    rounding would give small strata no chance at all when there are more of them than `n`.
    """
    members = defaultdict(list)
    for item in sorted(strata):
        members[strata[item]].append(item)
    chances = inclusion_probabilities({name: len(ids) for name, ids in members.items()}, n)
    chance = random.Random(f"sample {seed}")
    reached, drawn = chance.random(), list[tuple[str, float]]()
    for stratum in sorted(members):
        ids = members[stratum]
        reached += chances[stratum] * len(ids)
        count = len(ids) if chances[stratum] == 1 else int(reached) - len(drawn)
        drawn += [(item, chances[stratum]) for item in chance.sample(ids, count)]
    chance.shuffle(drawn)
    return dict(drawn)


def inclusion_probabilities(sizes: Mapping[Stratum, int], n: int) -> dict[Stratum, float]:
    """Half of the sample goes by size, and half evenly to each stratum.

    So rare labels are seen, and yet no label weighs more than twice what it would in a simple
    sample. What a small stratum cannot take goes to the others.
    """
    items = sum(sizes.values())
    if n >= items:
        return dict.fromkeys(sizes, 1.0)
    pull = {name: 1 / items + 1 / (len(sizes) * size) for name, size in sizes.items()}
    room, total = n, sum(pull[name] * size for name, size in sizes.items())
    chances = {}
    for name in sorted(sizes, key=lambda name: (sizes[name], name)):
        chances[name] = min(1.0, round(room * pull[name] / total, 12))
        if chances[name] == 1:
            room, total = room - sizes[name], total - pull[name] * sizes[name]
    return chances
