"""`conditions`: what each of five kinds of context is worth to one fixed answerer."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.outputs import VERDICTS, output_folder, saved
from personajudge.core.readers import HistorySource, TableSource
from personajudge.core.signature import Signature
from personajudge.core.stats.intervals import Floats
from personajudge.core.stats.paired import mean_difference, paired_difference
from personajudge.judge.factory import JudgeChoice
from personajudge.suites.figures import ONE_PERSON, clusters_of, per_group, warned
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.realcompanion.corpus import STRATA, Corpus, SuiteItem, load_corpus
from personajudge.suites.realcompanion.corpus_demands import memory_need
from personajudge.suites.realcompanion.results import (
    Change,
    ConditionScores,
    ConditionsResult,
    Gain,
)
from personajudge.suites.realcompanion.scoring import suite_signature
from personajudge.suites.realcompanion.submission import (
    SUBMISSION,
    Submission,
    is_due,
    judge_replies,
    read_submission,
    submission_row,
)
from personajudge.suites.systems import (
    EXTRACTIVE,
    FixedAnswerer,
    Memory,
    RunOptions,
    Task,
    open_answerer,
    run_system,
)

_EARLIER_TURNS = "Earlier turns"
_RETRIEVED_MEMORIES = "Retrieved memories"
_SEARCH_DEPTH = 10
_FILES = {"submission.jsonl": SUBMISSION, "verdicts.jsonl": VERDICTS}
_AS_MEMORIES = "-memories"
_FIXED_OPTIONS = ("k", "heading", "system_config")


# Each one's description, and the baseline that finds its context.
CONDITIONS = {
    "C0": ("none", "no-memory"),
    "C1": ("last 3", "recency-3"),
    "C2": ("oracle", "oracle-evidence"),
    "C3": ("BM25 top 10", "bm25"),
    "C4": ("last 10", "recency-10"),
}


@dataclass(frozen=True)
class _Arm:
    """One condition under one heading."""

    condition: str
    heading: str
    rows: list[dict[str, object]]
    truncated: int


def conditions(
    data: TableSource,
    out: PathArg | None = None,
    *,
    history: HistorySource | None = None,
    track: str = "chat",
    against: str = "C0",
    heading_on: Sequence[str] = ("C3",),
    judge: JudgeChoice | None = None,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> ConditionsResult:
    """Answer every item under C0 to C4, and split each gain by the need for memory.

    Args:
        data: The items, or a folder with items.jsonl and history.jsonl.
        out: A folder for each condition's submission and verdicts, and for result.json.
        history: The chats.
        track: `chat` or `qa`.
        against: The condition that gains are measured from.
        heading_on: Conditions to answer again under the heading "Retrieved memories".
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **options: `answerer`, and `model` for the judge, among others.
    """
    against, retitled = against.upper(), list(dict.fromkeys(one.upper() for one in heading_on))
    _check_options(against, retitled, options)
    grader = SuiteGrader(options, judge)
    corpus = _one_track(load_corpus(data, history, needs_history=True), track)
    with open_answerer(**grader.options) as answerer:
        warnings = warned(_warnings(corpus, answerer))
        retitled = [] if answerer.name == EXTRACTIVE else retitled
        names = [*CONDITIONS, *(one + _AS_MEMORIES for one in retitled)]
        kinds = {f"{name}/{file}": kind for name in names for file, kind in _FILES.items()}
        kinds["result.json"] = saved(ConditionsResult)
        files = output_folder(out, kinds, *corpus.sources, force=force)
        arms = dict(_answered(corpus, answerer, retitled, grader.options))
    grader.deduct(answerer.usage)
    judged = {
        name: judge_replies(corpus, read_submission(arm.rows, corpus), grader)
        for name, arm in arms.items()
    }
    failures: Counter[str] = Counter()
    for one in judged.values():
        failures.update(one.graded.failures if one.graded else {})
        failures.update("answerer" for row in one.entries.values() if row.failed)
    setting: Signature = {
        "answerer": {key: one for key, one in answerer.describe().items() if key != "heading"},
        "headings": {name: arm.heading for name, arm in arms.items()},
        "against": against,
    }
    signed = next((one for one in judged.values() if one.graded), judged[against])

    def gains(items: Sequence[SuiteItem]) -> dict[str, Gain]:
        compared = (name for name in CONDITIONS if name != against)
        return {name: _gain(items, judged[against], judged[name]) for name in compared}

    result = ConditionsResult(
        items=len(corpus.items),
        excluded=len(corpus.unscoreable),
        model_labelled=corpus.model_labelled,
        track=track,
        answerer=answerer.name,
        memory_need=memory_need(corpus.items, len(corpus.unscoreable_in(track, "proportional"))),
        conditions={name: _scores(corpus.items, arm, judged[name]) for name, arm in arms.items()},
        against=against,
        gains=gains(corpus.items),
        gains_by_person=per_group(corpus.items, lambda one: one.person, gains),
        heading_effect={
            name: _gain(corpus.items, judged[name], judged[name + _AS_MEMORIES])
            for name in sorted(retitled)
        },
        failed=failures.total(),
        failures=dict(failures),
        warnings=warnings,
        answerer_usage=answerer.usage,
        usage=grader.usage,
        signature=suite_signature(corpus, signed, setting),
    )
    files.spare_if(result.judged_nothing)
    for name, arm in arms.items():
        graded = judged[name].graded
        files[f"{name}/submission.jsonl"].write_rows(arm.rows)
        files[f"{name}/verdicts.jsonl"].write_rows(graded.verdicts if graded else ())
    files["result.json"].write_json(result)
    return result


def _check_options(against: str, retitled: Sequence[str], options: RunOptions) -> None:
    for name in (against, *retitled):
        if name not in CONDITIONS:
            raise InputError(f"{name!r} is not a condition", fix=f"write {', '.join(CONDITIONS)}")
    if "C0" in retitled:
        raise InputError("C0 has no context to put a heading on", fix="name one of C1 to C4")
    for name in _FIXED_OPTIONS:
        if name in options:
            raise InputError(f"the conditions fix the option '{name}'", fix="leave it out")


def _one_track(corpus: Corpus, track: str) -> Corpus:
    items = [one for one in corpus.items if one.track == track]
    if not items:
        there = ", ".join(sorted({one.track for one in corpus.items}))
        raise InputError(f"no item is on the track {track!r}", fix=f"give --track {there}")
    if not any(is_due("content_match", one) for one in items):
        raise items[0].row.error(
            "reference", "no item has a reference, so no gain can be measured", "fill them in"
        )
    lost = [one for one in corpus.unscoreable if one.track == track]
    return replace(corpus, items=items, unscoreable=lost)


def _warnings(corpus: Corpus, answerer: FixedAnswerer) -> Iterator[str]:
    if answerer.name == EXTRACTIVE:
        yield (
            "The extractive answerer only copies a sentence and reads no heading, so its gains "
            "say little and the heading is not tested. Add --answerer PROVIDER/NAME."
        )
    if not any(one.stratum == "proportional" for one in corpus.items):
        yield "No item is in the proportional stratum, so gains cannot be pooled."


def _answered(
    corpus: Corpus, answerer: FixedAnswerer, retitled: Sequence[str], options: RunOptions
) -> Iterator[tuple[str, _Arm]]:
    """All five share one heading, so that a gain is the context's alone."""
    probes = [corpus.probe(one) for one in corpus.items]
    searching: RunOptions = {**options, "k": _SEARCH_DEPTH}
    for name, (_, baseline) in CONDITIONS.items():
        contexts: list[Sequence[Memory]] = [()] * len(probes)
        if baseline != "oracle-evidence" or any(one.evidence for one in probes):
            # The replay keeps later messages out of each context.
            ran = run_system(corpus.history, probes, baseline, answer=False, **searching)
            contexts = [one.retrieved or () for one in ran.responses]
        headings = {name: _EARLIER_TURNS}
        if name in retitled:
            headings[name + _AS_MEMORIES] = _RETRIEVED_MEMORIES
        for arm, heading in headings.items():
            tasks = [
                Task(probe.query(), context, heading, corpus.chats[probe.person].position)
                for probe, context in zip(probes, contexts, strict=True)
            ]
            replies = answerer.answer(tasks)
            rows = [
                submission_row(item, reply.text, [one.sources[0] for one in context], reply.failure)
                for item, context, reply in zip(corpus.items, contexts, replies, strict=True)
            ]
            yield arm, _Arm(name, heading, rows, sum(one.dropped > 0 for one in replies))


def _scores(items: Sequence[SuiteItem], arm: _Arm, judged: Submission) -> ConditionScores:
    match = partial(judged.figure, "content_match")
    on_memory = {"memory": match([one for one in items if one.is_memory_dependent])}
    return ConditionScores(
        context=CONDITIONS[arm.condition][0],
        heading=None if arm.condition == "C0" else arm.heading,
        content_match=per_group(items, lambda one: one.stratum, match, STRATA) | on_memory,
        content_match_by_person=per_group(items, lambda one: one.person, match),
        misfire=judged.figure("restraint", items),
        truncated=arm.truncated,
    )


# The gain of one condition over another, split by whether an item needs memory

Pairs = dict[str, tuple[float, float]]

# The columns of a cluster's totals.
_SAMPLED, _SAMPLED_NEEDING, _NEEDING, _NEEDING_SCORE, _OTHERS, _OTHERS_SCORE = range(6)


def _gain(items: Sequence[SuiteItem], before: Submission, after: Submission) -> Gain:
    """The rate counts every proportional item, scored or not, so that no failure moves it."""
    needing = [one for one in items if one.is_memory_dependent]
    others = [one for one in items if one.stratum == "proportional" and not one.needs_memory]
    used = [*needing, *others]
    pairs = _pairs(used, before, after, "content_match")
    on_memory, on_others = _change(needing, pairs), _change(others, pairs)
    return Gain(
        pooled=_weighted(used, pairs, lambda sums: _memory(sums) + _other(sums), len(pairs)),
        memory_part=_weighted(used, pairs, _memory, on_memory.n),
        other_part=_weighted(used, pairs, _other, on_others.n),
        on_memory=on_memory,
        on_others=on_others,
        misfire=_change(items, _pairs(items, before, after, "restraint")),
        unpaired=sum(is_due("content_match", one) for one in used) - len(pairs),
    )


def _pairs(
    items: Sequence[SuiteItem], before: Submission, after: Submission, criterion: str
) -> Pairs:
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
    return Change.of(found, n=len(paired), note=note)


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
    return Change.of(found, n=n, note=note)


def _memory(sums: Floats) -> Floats:
    rate = sums[..., _SAMPLED_NEEDING] / sums[..., _SAMPLED]
    return np.where(rate == 0, 0, rate * sums[..., _NEEDING_SCORE] / sums[..., _NEEDING])


def _other(sums: Floats) -> Floats:
    rest = 1 - sums[..., _SAMPLED_NEEDING] / sums[..., _SAMPLED]
    return np.where(rest == 0, 0, rest * sums[..., _OTHERS_SCORE] / sums[..., _OTHERS])
