"""`score`: a submission against the items."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineOptions, engine_settings
from personajudge.core.output_kinds import VERDICTS
from personajudge.core.outputs import output_file
from personajudge.core.readers import HistorySource, TableSource
from personajudge.core.readers.notices import listed
from personajudge.core.signature import Signature, sign
from personajudge.suites.realcompanion.corpus import Corpus, grouped, load_corpus
from personajudge.suites.realcompanion.items import TRACKS
from personajudge.suites.realcompanion.judging import Judged, judge_replies
from personajudge.suites.realcompanion.results import Coverage, SuiteResult
from personajudge.suites.realcompanion.submission import Submission, read_submission, stray_ids
from personajudge.suites.realcompanion.tracks import TrackScorer
from personajudge.suites.systems import SystemRun

KS = (1, 5, 20)

log = logging.getLogger("personajudge")


def score(
    data: TableSource,
    submission: TableSource,
    *,
    history: HistorySource | None = None,
    ks: Sequence[int] = KS,
    out: PathArg | None = None,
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
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, the judge, and the other engine options.
    """
    if not ks or min(ks) < 1:
        raise InputError("a depth must be 1 or more", fix="write it like --at 5")
    engine_settings(**engine)
    corpus = load_corpus(data, history, needs_history=False)
    handed_in = read_submission(submission, corpus)
    output = output_file(out, VERDICTS, submission, *corpus.sources, force=force)
    result = summarise(corpus, judge_replies(corpus, handed_in, **engine), sorted(set(ks)))
    output.judged_nothing = result.judged_nothing or not result.verdicts
    output.write_rows(result.verdicts)
    return result


def summarise(
    corpus: Corpus, judged: Judged, ks: Sequence[int], run: SystemRun | None = None
) -> SuiteResult:
    graded = judged.graded
    coverage = _coverage(corpus, judged.submission)
    warnings = tuple(_warnings(corpus, judged, coverage))
    for warning in warnings:
        log.warning("%s", warning)
    tracks = grouped(corpus.items, lambda one: one.track, TRACKS)
    return SuiteResult(
        items=len(corpus.items),
        excluded=len(corpus.unscoreable),
        model_labelled=corpus.model_labelled,
        tracks={name: TrackScorer(items, judged, ks).scores() for name, items in tracks.items()},
        coverage=coverage,
        failed=graded.failed if graded else 0,
        failures=graded.failures if graded else {},
        warnings=warnings + (graded.warnings if graded else ()),
        run=run,
        usage=graded.usage if graded else Usage(),
        signature=suite_signature(corpus, judged, run.signature if run else {}),
        verdicts=graded.verdicts if graded else (),
    )


def suite_signature(corpus: Corpus, judged: Judged, more: Signature) -> Signature:
    judge: Signature = judged.graded.signature if judged.graded else {"model": "no judge"}
    kept = {name: value for name, value in judge.items() if name not in ("id", "version")}
    return sign({**kept, "task": "realcompanion", "items": corpus.fingerprint(), **more})


def _coverage(corpus: Corpus, submission: Submission) -> Coverage:
    entries = submission.entries.values()
    strays = Counter(stray_ids(corpus, submission))
    return Coverage(
        share=len(entries) / len(corpus.items),
        submitted=len(entries),
        with_reply=sum(one.reply is not None for one in entries),
        with_retrieved=sum(one.retrieved is not None for one in entries),
        system_failures=sum(one.failed for one in entries),
        missing=tuple(one.key for one in corpus.items if one.key not in submission.entries),
        unknown_rows=tuple(submission.unknown),
        unknown_ids=strays["unknown"],
        late_ids=strays["late"],
    )


def _warnings(corpus: Corpus, judged: Judged, coverage: Coverage) -> Iterator[str]:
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
