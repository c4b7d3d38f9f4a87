"""`score` and `run`: a submission, handed in or made by a system, against the items."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Literal, Unpack

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import refuse_scheduler
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import VERDICTS, output_file, output_folder, saved
from personajudge.core.readers import HistorySource, TableSource
from personajudge.core.readers.notices import listed
from personajudge.core.signature import Signature, sign
from personajudge.core.stats.intervals import Estimate, Floats, Integers, Mask, pooled_estimate
from personajudge.judge.factory import JudgeChoice
from personajudge.suites.figures import (
    ONE_PERSON,
    BoundedMean,
    Ranking,
    bounded_mean,
    clusters_of,
    per_group,
    ranking,
    warned,
)
from personajudge.suites.grading import SuiteGrader
from personajudge.suites.realcompanion.corpus import (
    KINDS,
    STRATA,
    TRACKS,
    Corpus,
    SuiteItem,
    load_corpus,
)
from personajudge.suites.realcompanion.results import (
    Coverage,
    Gate,
    Scores,
    SuiteResult,
    TrackScores,
)
from personajudge.suites.realcompanion.submission import (
    SUBMISSION,
    Submission,
    SubmittedRow,
    judge_replies,
    read_submission,
    submission_row,
)
from personajudge.suites.systems import Response, RunOptions, SystemRun, SystemSource, run_system

KS = (1, 5, 20)
_FILES = {
    "submission.jsonl": SUBMISSION,
    "verdicts.jsonl": VERDICTS,
    "result.json": saved(SuiteResult),
}


def score(
    data: TableSource,
    submission: TableSource,
    *,
    history: HistorySource | None = None,
    ks: Sequence[int] = KS,
    out: PathArg | None = None,
    judge: JudgeChoice | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> SuiteResult:
    """Score what a system retrieved and replied.

    Args:
        data: The items, or a folder with items.jsonl and history.jsonl.
        submission: A row an item, with any of `reply`, `retrieved`, `abstained` and `gate`.
        history: The chats. With them ids are checked, and the judge can see what a reply recalls.
        ks: The depths for hit@k and recall@k.
        out: A JSONL file for the verdicts.
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, the judge, and the other engine options.
    """
    if not ks or min(ks) < 1:
        raise InputError("a depth must be 1 or more", fix="write it like --at 5")
    grader = SuiteGrader(engine, judge)
    corpus = load_corpus(data, history, needs_history=False)
    handed_in = read_submission(submission, corpus)
    output = output_file(out, VERDICTS, submission, *corpus.sources, force=force)
    result = _summarise(corpus, judge_replies(corpus, handed_in, grader), sorted(set(ks)))
    output.judged_nothing = result.judged_nothing or not result.verdicts
    output.write_rows(result.verdicts)
    return result


def run(
    data: TableSource,
    system: SystemSource,
    out: PathArg | None = None,
    *,
    history: HistorySource | None = None,
    search_only: bool = False,
    judge: JudgeChoice | None = None,
    force: bool = False,
    **options: Unpack[RunOptions],
) -> SuiteResult:
    """Run a system and score it.

    Args:
        data: The items, or a folder with items.jsonl and history.jsonl.
        system: A baseline's name, `module:object`, or a class, function or instance.
        out: A folder for submission.jsonl, verdicts.jsonl and result.json.
        history: The chats.
        search_only: Score retrieval alone; nothing is answered or judged.
        judge: Your own judge in place of `model`, as for `grade`.
        force: Replace a file that is no earlier output of this kind.
        **options: `k` (by default 20), `answerer`, and `model` for the judge, among others.
    """
    if search_only:
        refuse_scheduler(options, "a run that only searches")
    k = options.setdefault("k", max(KS))
    grader = SuiteGrader(options, judge)
    corpus = load_corpus(data, history, needs_history=True)
    probes = [corpus.probe(one) for one in corpus.items]
    files = output_folder(out, _FILES, *corpus.sources, force=force)
    ran = run_system(corpus.history, probes, system, answer=not search_only, **grader.options)
    pairs = zip(corpus.items, ran.responses, strict=True)
    cites = ran.is_ranked or not any(one.retrieved for one in ran.responses)
    rows = [_row(item, response, cites) for item, response in pairs]
    # Written first, so that a judge that cannot start does not cost the system's work.
    files.spare_if(ran.judged_nothing)
    files["submission.jsonl"].write_rows(rows)
    grader.deduct(ran.answerer_usage)
    judged = judge_replies(corpus, read_submission(rows, corpus), grader)
    ks = KS if ran.is_uncut else sorted({min(depth, k) for depth in KS})
    result = _summarise(corpus, judged, ks, ran)
    files.spare_if(result.judged_nothing)
    files["verdicts.jsonl"].write_rows(result.verdicts)
    files["result.json"].write_json(result)
    return result


def _row(item: SuiteItem, response: Response, cites: bool) -> dict[str, object]:
    """Memories that cite no message cannot be ranked, but they do show that something was found."""
    searched = response.retrieved is not None
    sources = response.sources if searched and cites else None
    row = submission_row(item, response.reply, sources, response.failure)
    if searched and (not item.is_question or response.reply is None):
        row["abstained"] = not response.retrieved
    return row


def _summarise(
    corpus: Corpus, judged: Submission, ks: Sequence[int], run: SystemRun | None = None
) -> SuiteResult:
    graded = judged.graded
    coverage = _coverage(corpus, judged)
    warnings = warned(_warnings(corpus, judged, coverage))
    return SuiteResult(
        items=len(corpus.items),
        excluded=len(corpus.unscoreable),
        model_labelled=corpus.model_labelled,
        tracks=per_group(corpus.items, lambda one: one.track, partial(_track, judged, ks), TRACKS),
        coverage=coverage,
        failed=graded.failed if graded else 0,
        failures=graded.failures if graded else {},
        warnings=warnings + (graded.warnings if graded else ()),
        run=run,
        usage=graded.usage if graded else Usage(),
        signature=suite_signature(corpus, judged, run.signature if run else {}),
        verdicts=graded.verdicts if graded else (),
    )


def suite_signature(corpus: Corpus, judged: Submission, more: Signature) -> Signature:
    judge: Signature = judged.graded.signature if judged.graded else {"model": "no judge"}
    kept = {name: value for name, value in judge.items() if name not in ("id", "version")}
    return sign({**kept, "task": "realcompanion", "items": corpus.fingerprint(), **more})


def _coverage(corpus: Corpus, submission: Submission) -> Coverage:
    entries = submission.entries.values()
    unknown = late = 0
    for item in corpus.items if corpus.chats else ():
        chat = corpus.chats[item.person]
        places = [chat.position.get(one) for one in submission.of(item).retrieved or ()]
        unknown += places.count(None)
        visible = chat.visible(item)
        late += sum(at >= visible for at in places if at is not None)
    return Coverage(
        share=len(entries) / len(corpus.items),
        submitted=len(entries),
        with_reply=sum(one.reply is not None for one in entries),
        with_retrieved=sum(one.retrieved is not None for one in entries),
        system_failures=sum(one.failed for one in entries),
        missing=tuple(one.key for one in corpus.items if one.key not in submission.entries),
        unknown_rows=tuple(submission.unknown),
        unknown_ids=unknown,
        late_ids=late,
    )


def _warnings(corpus: Corpus, judged: Submission, coverage: Coverage) -> Iterator[str]:
    if coverage.missing:
        yield f"No row was handed in for {listed(coverage.missing)}; the means leave them out."
    if coverage.unknown_rows:
        yield f"These rows match no item, and are ignored: {listed(coverage.unknown_rows)}."
    if coverage.late_ids:
        yield (
            f"{coverage.late_ids} retrieved id(s) do not come before their probe: "
            "the system saw messages that it should not have."
        )
    if coverage.unknown_ids:
        yield f"{coverage.unknown_ids} retrieved id(s) name no message; each uses up a rank."
    if not corpus.chats and any(criterion == "restraint" for _, criterion in judged.scores):
        yield "Without --history the judge cannot see the past, and will miss some misfires."


def _track(judged: Submission, ks: Sequence[int], track: Sequence[SuiteItem]) -> TrackScores:
    """The figures of one track, and of each group in it."""
    is_ranked = any(judged.of(one).retrieved is not None for one in track)
    has_gate = any(judged.of(one).gate is not None for one in track)

    def scores(items: Sequence[SuiteItem]) -> Scores:
        needing = [one for one in items if one.is_memory_dependent]
        return Scores(
            items=len(items),
            submitted=sum(one.key in judged.entries for one in items),
            content_match=judged.figure("content_match", items),
            content_match_memory=judged.figure("content_match", needing),
            accuracy=judged.figure("answer", items),
            misfire=judged.figure("restraint", items),
            abstention=_abstaining(judged, [one for one in items if one.is_control]),
            false_abstention=_abstaining(judged, needing),
            gate=_gate(judged, items, has_gate),
            retrieval=_retrieval(judged, items, ks) if is_ranked else {},
        )

    def by_tag(kind: str) -> dict[str, Scores]:
        return per_group(track, lambda one: one.kinds.get(kind), scores)

    return TrackScores(
        pooled=scores(track),
        by_stratum=per_group(track, lambda one: one.stratum, scores, STRATA),
        by_person=per_group(track, lambda one: one.person, scores),
        by_tag={kind: groups for kind in KINDS if (groups := by_tag(kind))},
    )


def _abstaining(judged: Submission, items: Sequence[SuiteItem]) -> BoundedMean:
    entries = [(one.person, judged.of(one)) for one in items]
    said = [(who, entry.abstained) for who, entry in entries if entry.abstained is not None]
    failed = sum(entry.failed for _, entry in entries)
    return bounded_mean(said, failed=failed, missing=len(items) - len(said) - failed)


def _retrieval(
    judged: Submission, items: Sequence[SuiteItem], ks: Sequence[int]
) -> dict[str, Ranking]:
    def ranked(entry: SubmittedRow) -> Sequence[str] | None:
        """Abstaining where there is gold is a miss, and not a way out of the denominator."""
        return () if entry.retrieved is None and entry.abstained else entry.retrieved

    views = {
        "pooled": [(one, () if one.is_control else one.gold) for one in items],
        "memory": [(one, one.gold) for one in items if one.is_memory_dependent],
        "distant": [(one, one.distant) for one in items if one.is_memory_dependent],
    }
    return {
        name: ranking(((ranked(judged.of(one)), gold, one.person) for one, gold in rows), ks)
        for name, rows in views.items()
    }


def _gate(judged: Submission, items: Sequence[SuiteItem], has_gate: bool) -> Gate:
    """Scores and yes-or-no decisions are never mixed in one curve."""
    rows = []
    for one in items:
        entry = judged.of(one)
        fetched = None if entry.abstained is None else not entry.abstained
        if not one.is_unanswerable and (score := entry.gate if has_gate else fetched) is not None:
            rows.append((one.person, score, one.is_memory_dependent))
    return gate_auroc(rows, "gate" if has_gate else "abstained")


def gate_auroc(
    rows: Sequence[tuple[Hashable, float, bool]], source: Literal["gate", "abstained"]
) -> Gate:
    """Of (person, score, needs memory) rows. A tie counts a half."""
    needs = np.array([need for _, _, need in rows], dtype=bool)
    scores = np.array([score for _, score, _ in rows], dtype=np.float64)
    positives, negatives = int(needs.sum()), int((~needs).sum())
    gate = partial(Gate.of, positives=positives, negatives=negatives, source=source)
    if not positives or not negatives:
        reason = "undefined: it takes gated items that need memory and ones that do not"
        return gate(Estimate(None, note=reason))
    if np.ptp(scores) == 0:
        return gate(Estimate(0.5, note="the gate never varies"))
    clusters, is_alone = clusters_of([person for person, _, _ in rows])
    levels = _levels(scores, needs)
    totals = np.zeros((clusters.max() + 1, 2, levels.max() + 1))
    np.add.at(totals, (clusters, needs.astype(int), levels), 1)
    # The rarer class is what bounds the evidence; a cluster without it must still be drawn.
    rarer = totals[:, int(positives <= negatives)].sum(axis=1)
    estimate = pooled_estimate(totals.reshape(len(totals), -1), _auroc, sizes=rarer + 1e-9)
    return gate(estimate, note=ONE_PERSON if is_alone else estimate.note)


def _levels(scores: Floats, needs: Mask) -> Integers:
    """Ranks, with neighbouring scores of one class merged: the same AUROC from far fewer counts."""
    _, ranks = np.unique(scores, return_inverse=True)
    share = np.bincount(ranks, needs) / np.bincount(ranks)
    merges = (share[1:] == share[:-1]) & np.isin(share[1:], (0, 1))
    return np.asarray(np.append(0, np.cumsum(~merges))[ranks], dtype=np.intp)


def _auroc(sums: Floats) -> Floats:
    negatives, positives = np.split(sums, 2, axis=-1)
    beaten = negatives.cumsum(axis=-1) - negatives / 2
    pairs = positives.sum(axis=-1) * negatives.sum(axis=-1)
    return np.asarray((positives * beaten).sum(axis=-1) / pairs)
