"""`demands`: what a corpus asks of memory, before any system is run."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.readers import HistorySource, TableSource
from personajudge.core.signature import sign
from personajudge.suites.figures import BoundedMean, bounded_mean, per_group
from personajudge.suites.realcompanion.corpus import (
    KINDS,
    STRATA,
    TRACKS,
    Corpus,
    SuiteItem,
    load_corpus,
)
from personajudge.suites.realcompanion.results import Covered, DemandsResult, Spread, TrackDemands

WINDOWS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10000)


def demands(
    data: TableSource, *, history: HistorySource | None = None, windows: Sequence[int] = ()
) -> DemandsResult:
    """How often memory is needed, how far back it lies, and how much of it a window holds.

    Args:
        data: The items, or a folder with items.jsonl and history.jsonl.
        history: The chats.
        windows: Sizes in messages. By default 1, 3, 10, 30... until all the gold is covered.
    """
    if any(size < 0 for size in windows):
        raise InputError("a window cannot be negative", fix="give a number of messages")
    corpus = load_corpus(data, history, needs_history=True)
    of_track = partial(_track, corpus, sorted(set(windows)))
    fingerprint = corpus.fingerprint()
    return DemandsResult(
        items=len(corpus.items),
        excluded=len(corpus.unscoreable),
        model_labelled=corpus.model_labelled,
        tracks=per_group(corpus.items, lambda one: one.track, of_track, TRACKS),
        signature=sign(
            {"task": "realcompanion demands", "model": "no model", "items": fingerprint}
        ),
    )


def _track(corpus: Corpus, windows: Sequence[int], items: Sequence[SuiteItem]) -> TrackDemands:
    lost = corpus.unscoreable_in(items[0].track, "proportional")
    needing = [one for one in items if one.is_memory_dependent and one.distant]
    reach = max((max(_gaps(corpus, one, one.gold), default=0) for one in items), default=0)
    usual = WINDOWS[: sum(size < reach for size in WINDOWS) + 1]
    lost_of = Counter(one.person for one in lost)
    kinds = {kind: Counter(one.kinds[kind] for one in items if kind in one.kinds) for kind in KINDS}
    return TrackDemands(
        strata=per_group(items, lambda one: one.stratum, len, STRATA),
        memory_dependent=sum(one.is_memory_dependent for one in items),
        memory_need=memory_need(items, len(lost)),
        memory_need_by_person=per_group(
            items, lambda one: one.person, lambda own: memory_need(own, lost_of[own[0].person])
        ),
        distance={
            "nearest": _distances(corpus, needing, max),
            "farthest": _distances(corpus, needing, min),
        },
        covered=tuple(_covered(corpus, items, size) for size in windows or usual),
        kinds={kind: dict(counts.most_common()) for kind, counts in kinds.items() if counts},
    )


def memory_need(items: Sequence[SuiteItem], unscoreable: int) -> BoundedMean:
    """Only the proportional stratum is a fair sample; the others were picked for their labels."""
    sample = [(one.person, one.needs_memory) for one in items if one.stratum == "proportional"]
    figure = bounded_mean(sample, failed=unscoreable)
    note = figure.note if sample else "undefined: no item is in the proportional stratum"
    return figure.model_copy(update={"note": note})


def _gaps(corpus: Corpus, item: SuiteItem, cited: Sequence[str]) -> list[int]:
    """1 for the message just before the probe."""
    chat = corpus.chats[item.person]
    visible = chat.visible(item)
    return [visible - chat.position[one] for one in cited]


def _distances(
    corpus: Corpus, items: Sequence[SuiteItem], pick: Callable[[list[int]], int]
) -> dict[str, Spread]:
    found: dict[str, list[float]] = {"messages": [], "sessions": [], "days": []}
    for item in items:
        chat = corpus.chats[item.person]
        at, visible = pick([chat.position[one] for one in item.distant]), chat.visible(item)
        since = chat.messages[at : visible + chat.is_prompt(item)]
        found["messages"].append(visible - at)
        if since[0].session is not None:
            found["sessions"].append(len({one.session for one in since}) - 1)
        if since[0].time and (now := item.time or since[-1].time):
            found["days"].append((now - since[0].time).total_seconds() / 86400)
    return {unit: _spread(values) for unit, values in found.items() if values}


def _spread(values: Sequence[float]) -> Spread:
    median, p90 = np.percentile(values, (50, 90))
    return Spread(n=len(values), median=median, p90=p90, most=max(values))


def _covered(corpus: Corpus, items: Sequence[SuiteItem], window: int) -> Covered:
    def within(item: SuiteItem, cited: Sequence[str]) -> list[bool]:
        return [gap <= window for gap in _gaps(corpus, item, cited)]

    sample = [one for one in items if one.stratum == "proportional"]
    # An item that needs memory but cites none cannot be placed, and is not covered for free.
    placed = [one for one in sample if one.gold or not one.needs_memory]
    needing = [one for one in items if one.is_memory_dependent and one.distant]
    return Covered(
        window=window,
        proportional=bounded_mean(
            [(one.person, all(within(one, one.gold))) for one in placed],
            missing=len(sample) - len(placed),
        ),
        memory=bounded_mean([(one.person, all(within(one, one.gold))) for one in needing]),
        needed=bounded_mean(
            [(one.person, sum(within(one, one.distant)) / len(one.distant)) for one in needing]
        ),
    )
