"""`pairwise`: two sets of replies against each other."""

import logging
from contextlib import aclosing
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EMBEDDED, EngineOptions
from personajudge.core.outputs import VERDICTS, output_file
from personajudge.core.readers import HistorySource, PersonaSource, read_personas
from personajudge.core.running import run_sync
from personajudge.judge.case_builder import HistoryTokens
from personajudge.judge.custom import custom_judge
from personajudge.judge.factory import JudgeChoice, JudgeSettings
from personajudge.judge.pairwise.orders import BothOrders, PairCaseBuilder
from personajudge.judge.pairwise.pairs import read_pairs
from personajudge.judge.pairwise.questions import LLMPairJudge, preferences
from personajudge.judge.pairwise.results import PairwiseResult
from personajudge.judge.replies import ReplySource
from personajudge.judge.run import GradingRun
from personajudge.judge.validation import check_items, cluster_of, placing_errors_in
from personajudge.rubrics import RubricSource
from personajudge.rubrics.loading import parts_of

log = logging.getLogger("personajudge")


def pairwise(
    a: ReplySource,
    b: ReplySource | None = None,
    rubric: RubricSource | None = None,
    *,
    judge: JudgeChoice | None = None,
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    character: PathArg | None = None,
    history_tokens: HistoryTokens | None = None,
    out: PathArg | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> PairwiseResult:
    """Ask an LLM, in both orders, which of two replies to each prompt is better.

    Args:
        a: The replies whose wins are counted: items or a chat log, as for `grade`.
        b: Their rivals, under the same ids. Without it, each row of `a` has two replies.
        rubric: Gives a preference on each of its criteria, in place of the one overall question.
        judge: Your own function `(item, criterion)`, `Judge` or `module:name`. It reads
            `item.first` and `item.second`, and gives `first`, `second` or `tie`.
        history: The chats that evidence is cited from, or found in.
        persona: Gold personas, which tell the judge what is current and what is superseded.
        character: A file with the character card for every pair.
        history_tokens: How much of the history the judge is shown for each pair, or `all`.
        out: A JSONL file for the verdicts, whose labels are A, B and tie.
        cluster: The tag whose groups the intervals resample. By default `person`.
        dry_run: Send and write nothing; return only a `forecast` of calls, tokens and cost.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    judges = JudgeSettings.of(engine, judge, (), None, None, 1, False)
    [choice] = judges.voters
    if judges.uses_embedded:
        raise InputError(
            "the embedded engine cannot say which of two replies is better",
            fix="name an LLM with --model PROVIDER/NAME; with no key, `grade` each set of replies "
            "and `compare` the verdicts",
        )
    engine["model"] = next(iter(judges.llms), EMBEDDED)
    settings = engine_settings(**engine)
    rules = preferences(rubric)
    found = read_pairs(a, b, history, rules, character=character)
    personas = None if persona is None else read_personas(persona)
    inputs = (a, b, *parts_of(rubric or ()), history, persona, character)
    output = output_file(None if dry_run else out, VERDICTS, *inputs, force=force)
    with open_cache(settings) as cache:
        engines = Engines(settings, cache)
        builder = PairCaseBuilder(
            rules,
            found.history,
            personas,
            engines.embedded,
            lean=True,
            history_tokens=history_tokens,
        )
        with placing_errors_in(file_of(a)):
            clusters = {one.id: cluster_of(one, cluster) for one in found.items}
            warnings = (*found.warnings, *check_items(found.items, rules, builder))
        for warning in warnings:
            log.warning("%s", warning)

        async def work() -> PairwiseResult:
            async with aclosing(engines):
                # More workers than request slots, so that one in backoff leaves no slot idle.
                asked = (
                    LLMPairJudge(engines.llm(choice), rules, 2 * settings.concurrency)
                    if isinstance(choice, str)
                    else custom_judge(choice, settings.concurrency)
                )
                run = GradingRun(
                    rules, found, cluster, builder, warnings, BothOrders(asked), None, engines
                )
                grade = await (run.forecast() if dry_run else run.grade(output))
            return PairwiseResult.of(grade, clusters, unpaired=found.unpaired, pairs=found.items)

        return run_sync(work())
