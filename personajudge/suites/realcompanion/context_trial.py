"""`conditions`: what each kind of context is worth to one fixed answerer."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.output_kinds import VERDICTS, saved
from personajudge.core.outputs import output_folder
from personajudge.core.readers import HistorySource, TableSource
from personajudge.core.signature import Signature
from personajudge.suites.realcompanion.contexts import (
    CONDITIONS,
    EARLIER_TURNS,
    RETRIEVED_MEMORIES,
    contexts_of,
    tasks_of,
)
from personajudge.suites.realcompanion.corpus import Corpus, grouped, load_corpus
from personajudge.suites.realcompanion.figures import memory_need
from personajudge.suites.realcompanion.gains import gain
from personajudge.suites.realcompanion.items import STRATA
from personajudge.suites.realcompanion.judging import Judged, is_due, judge_replies
from personajudge.suites.realcompanion.results import ConditionScores, ConditionsResult
from personajudge.suites.realcompanion.scoring import suite_signature
from personajudge.suites.realcompanion.submission import SUBMISSION, read_submission, submission_row
from personajudge.suites.systems import FixedAnswerer, RunOptions, judge_options, open_answerer
from personajudge.suites.systems.options import EXTRACTIVE

_FILES = {"submission.jsonl": SUBMISSION, "verdicts.jsonl": VERDICTS}
_AS_MEMORIES = "-memories"
_FIXED_OPTIONS = ("k", "heading", "system_config")

log = logging.getLogger("personajudge")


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
        force: Replace a file that is no earlier output of this kind.
        **options: `answerer`, and `model` for the judge, among others.
    """
    against, retitled = against.upper(), list(dict.fromkeys(one.upper() for one in heading_on))
    _check_options(against, retitled, options)
    corpus = _one_track(load_corpus(data, history, needs_history=True), track)
    with open_answerer(**options) as answerer:
        warnings = tuple(_warnings(corpus, answerer))
        for warning in warnings:
            log.warning("%s", warning)
        retitled = [] if answerer.name == EXTRACTIVE else retitled
        names = [*CONDITIONS, *(one + _AS_MEMORIES for one in retitled)]
        kinds = {f"{name}/{file}": kind for name in names for file, kind in _FILES.items()}
        kinds["result.json"] = saved(ConditionsResult)
        files = output_folder(out, kinds, *corpus.sources, force=force)
        arms = dict(_answered(corpus, answerer, retitled, options))
        judged: dict[str, Judged] = {}
        for name, arm in arms.items():
            engine = judge_options(options, answerer.usage + _usage(judged))
            judged[name] = judge_replies(corpus, read_submission(arm.rows, corpus), **engine)
        result = _result(corpus, answerer, arms, judged, against, warnings)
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
    for name in CONDITIONS:
        contexts = contexts_of(corpus, name, options)
        headings = {name: EARLIER_TURNS}
        if name in retitled:
            headings[name + _AS_MEMORIES] = RETRIEVED_MEMORIES
        for arm, heading in headings.items():
            replies = answerer.answer(tasks_of(corpus, contexts, heading))
            rows = [
                submission_row(item, reply.text, [one.sources[0] for one in context], reply.failure)
                for item, context, reply in zip(corpus.items, contexts, replies, strict=True)
            ]
            yield arm, _Arm(name, heading, rows, sum(one.dropped > 0 for one in replies))


def _usage(judged: Mapping[str, Judged]) -> Usage:
    return sum((one.graded.usage for one in judged.values() if one.graded), Usage())


def _result(
    corpus: Corpus,
    answerer: FixedAnswerer,
    arms: Mapping[str, _Arm],
    judged: Mapping[str, Judged],
    against: str,
    warnings: tuple[str, ...],
) -> ConditionsResult:
    items, track = corpus.items, corpus.items[0].track
    compared = [name for name in CONDITIONS if name != against]
    failures: Counter[str] = Counter()
    for one in judged.values():
        failures += Counter(one.graded.failures if one.graded else {})
        failures += Counter("answerer" for row in one.submission.entries.values() if row.failed)
    setting: Signature = {
        "answerer": {
            name: value for name, value in answerer.describe().items() if name != "heading"
        },
        "headings": {name: arm.heading for name, arm in arms.items()},
        "against": against,
    }
    signed = next((one for one in judged.values() if one.graded), judged[against])
    return ConditionsResult(
        items=len(items),
        excluded=len(corpus.unscoreable),
        model_labelled=corpus.model_labelled,
        track=track,
        answerer=answerer.name,
        memory_need=memory_need(items, len(corpus.unscoreable_in(track, "proportional"))),
        conditions={name: _scores(corpus, arm, judged[name]) for name, arm in arms.items()},
        against=against,
        gains={name: gain(items, judged[against], judged[name]) for name in compared},
        gains_by_person={
            person: {name: gain(own, judged[against], judged[name]) for name in compared}
            for person, own in grouped(items, lambda one: one.person).items()
        },
        heading_effect={
            arm.condition: gain(items, judged[arm.condition], judged[name])
            for name, arm in arms.items()
            if name != arm.condition
        },
        failed=failures.total(),
        failures=dict(failures),
        warnings=warnings,
        answerer_usage=answerer.usage,
        usage=_usage(judged),
        signature=suite_signature(corpus, signed, setting),
    )


def _scores(corpus: Corpus, arm: _Arm, judged: Judged) -> ConditionScores:
    groups = grouped(corpus.items, lambda one: one.stratum, STRATA)
    groups["memory"] = [one for one in corpus.items if one.is_memory_dependent]
    people = grouped(corpus.items, lambda one: one.person)
    return ConditionScores(
        context=CONDITIONS[arm.condition].description,
        heading=None if arm.condition == "C0" else arm.heading,
        content_match={name: judged.figure(own, "content_match") for name, own in groups.items()},
        content_match_by_person={
            name: judged.figure(own, "content_match") for name, own in people.items()
        },
        misfire=judged.figure(corpus.items, "restraint", invert=True),
        truncated=arm.truncated,
    )
