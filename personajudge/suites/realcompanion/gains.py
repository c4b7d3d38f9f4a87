"""The gain of one condition over another, split by whether an item needs memory."""

from collections.abc import Callable, Sequence

import numpy as np

from personajudge.core.stats.paired import mean_difference, paired_difference
from personajudge.core.stats.resampling import Floats
from personajudge.suites.realcompanion.figures import clusters_of
from personajudge.suites.realcompanion.items import SuiteItem
from personajudge.suites.realcompanion.judging import Judged, is_due
from personajudge.suites.realcompanion.results import Change, Gain
from personajudge.suites.systems.means import ONE_PERSON

Pairs = dict[str, tuple[float, float]]

_SAMPLED, _SAMPLED_NEEDING, _NEEDING, _NEEDING_SCORE, _OTHERS, _OTHERS_SCORE = range(6)


def gain(items: Sequence[SuiteItem], before: Judged, after: Judged) -> Gain:
    """The rate counts every proportional item, scored or not, so that no failure moves it."""
    needing = [one for one in items if one.is_memory_dependent]
    others = [one for one in items if one.stratum == "proportional" and not one.needs_memory]
    used = [*needing, *others]
    pairs = _pairs(used, before, after, "content_match")
    restraint = _pairs(items, before, after, "restraint")
    misfires = {key: (1 - first, 1 - second) for key, (first, second) in restraint.items()}
    on_memory, on_others = _change(needing, pairs), _change(others, pairs)
    return Gain(
        pooled=_weighted(used, pairs, lambda sums: _memory(sums) + _other(sums), len(pairs)),
        memory_part=_weighted(used, pairs, _memory, on_memory.n),
        other_part=_weighted(used, pairs, _other, on_others.n),
        on_memory=on_memory,
        on_others=on_others,
        misfire=_change(items, misfires),
        unpaired=sum(is_due("content_match", one) for one in used) - len(pairs),
    )


def _pairs(items: Sequence[SuiteItem], before: Judged, after: Judged, criterion: str) -> Pairs:
    return {
        one.key: (first, second)
        for one in items
        if (first := before.score(one, criterion)) is not None
        and (second := after.score(one, criterion)) is not None
    }


def _change(items: Sequence[SuiteItem], pairs: Pairs) -> Change:
    paired = [one for one in items if one.key in pairs]
    if not paired:
        return Change(value=None, n=0, note="undefined: no such item was scored on both sides")
    clusters, is_alone = clusters_of([one.person for one in paired])
    first, second = zip(*(pairs[one.key] for one in paired), strict=True)
    found = mean_difference(first, second, clusters.tolist())
    note = ONE_PERSON if is_alone and found.interval else found.note
    return Change(value=found.value, interval=found.interval, n=len(paired), note=note)


def _weighted(
    items: Sequence[SuiteItem], pairs: Pairs, statistic: Callable[[Floats], Floats], n: int
) -> Change:
    """The rate is worked out afresh in each resample, so its own noise is in the interval."""
    if not any(one.stratum == "proportional" for one in items):
        return Change(value=None, n=n, note="undefined: no item is in the proportional stratum")
    counted = [one for one in items if one.key in pairs or one.stratum == "proportional"]
    clusters, is_alone = clusters_of([one.person for one in counted])
    totals = np.zeros((2, clusters.max() + 1, _OTHERS_SCORE + 1))
    for item, cluster in zip(counted, clusters, strict=True):
        if item.stratum == "proportional":
            totals[:, cluster, _SAMPLED] += 1
            totals[:, cluster, _SAMPLED_NEEDING] += item.needs_memory
        if item.key in pairs:
            count, score = (
                (_NEEDING, _NEEDING_SCORE) if item.needs_memory else (_OTHERS, _OTHERS_SCORE)
            )
            totals[:, cluster, count] += 1
            totals[:, cluster, score] += pairs[item.key]
    found = paired_difference(totals[0], totals[1], statistic, np.bincount(clusters))
    note = ONE_PERSON if is_alone and found.interval else found.note
    return Change(value=found.value, interval=found.interval, n=n, note=note)


def _memory(sums: Floats) -> Floats:
    rate = sums[..., _SAMPLED_NEEDING] / sums[..., _SAMPLED]
    return np.where(rate == 0, 0, rate * sums[..., _NEEDING_SCORE] / sums[..., _NEEDING])


def _other(sums: Floats) -> Floats:
    rest = 1 - sums[..., _SAMPLED_NEEDING] / sums[..., _SAMPLED]
    return np.where(rest == 0, 0, rest * sums[..., _OTHERS_SCORE] / sums[..., _OTHERS])
