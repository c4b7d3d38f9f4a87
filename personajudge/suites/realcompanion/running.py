"""`run`: a system answers every item in its place in the history, and is scored."""

from typing import Unpack

from personajudge.core.files import PathArg
from personajudge.core.models.settings import refuse_scheduler
from personajudge.core.output_kinds import VERDICTS, saved
from personajudge.core.outputs import output_folder
from personajudge.core.readers import HistorySource, TableSource
from personajudge.suites.realcompanion.corpus import load_corpus
from personajudge.suites.realcompanion.items import SuiteItem
from personajudge.suites.realcompanion.judging import judge_replies
from personajudge.suites.realcompanion.results import SuiteResult
from personajudge.suites.realcompanion.scoring import KS, summarise
from personajudge.suites.realcompanion.submission import SUBMISSION, read_submission, submission_row
from personajudge.suites.systems import (
    Response,
    RunOptions,
    SystemSource,
    judge_options,
    run_system,
)

_FILES = {
    "submission.jsonl": SUBMISSION,
    "verdicts.jsonl": VERDICTS,
    "result.json": saved(SuiteResult),
}


def run(
    data: TableSource,
    system: SystemSource,
    out: PathArg | None = None,
    *,
    history: HistorySource | None = None,
    search_only: bool = False,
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
        force: Replace a file that is no earlier output of this kind.
        **options: `k` (by default 20), `answerer`, and `model` for the judge, among others.
    """
    if search_only:
        refuse_scheduler(options, "a run that only searches")
    corpus = load_corpus(data, history, needs_history=True)
    k = options.setdefault("k", max(KS))
    probes = [corpus.probe(one) for one in corpus.items]
    files = output_folder(out, _FILES, *corpus.sources, force=force)
    ran = run_system(corpus.history, probes, system, answer=not search_only, **options)
    pairs = zip(corpus.items, ran.responses, strict=True)
    cites = ran.is_ranked or not any(one.retrieved for one in ran.responses)
    rows = [_row(item, response, cites) for item, response in pairs]
    # Written first, so that a judge that cannot start does not cost the system's work.
    files.spare_if(ran.judged_nothing)
    files["submission.jsonl"].write_rows(rows)
    submission = read_submission(rows, corpus)
    judged = judge_replies(corpus, submission, **judge_options(options, ran.answerer_usage))
    ks = KS if ran.is_uncut else sorted({min(depth, k) for depth in KS})
    result = summarise(corpus, judged, ks, ran)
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
