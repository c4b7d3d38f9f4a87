"""`grade`: replies against a rubric."""

import logging
from collections.abc import Sequence
from contextlib import aclosing, nullcontext
from typing import Unpack

from personajudge.core.cluster import open_workers
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EMBEDDED, EngineOptions
from personajudge.core.outputs import VERDICTS, output_file
from personajudge.core.readers import HistorySource, PersonaSource, read_personas
from personajudge.core.running import run_sync
from personajudge.judge.case_builder import CaseBuilder, HistoryTokens
from personajudge.judge.embedded.fitted import read_layers
from personajudge.judge.factory import JudgeChoice, JudgeSettings
from personajudge.judge.replies import ReplySource, read_replies
from personajudge.judge.results import GradeResult
from personajudge.judge.run import GradingRun
from personajudge.judge.validation import check_items, cluster_of, placing_errors_in
from personajudge.rubrics import RubricSource, load_rubric
from personajudge.rubrics.checks import Checks, with_checks
from personajudge.rubrics.loading import parts_of

log = logging.getLogger("personajudge")


def grade(
    items: ReplySource | None = None,
    rubric: RubricSource | None = None,
    *,
    judge: JudgeChoice | None = None,
    checks: Checks = (),
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    character: PathArg | None = None,
    history_tokens: HistoryTokens | None = None,
    sample: int | None = None,
    seed: int = 0,
    out: PathArg | None = None,
    cluster: str | None = None,
    layer: PathArg | None = None,
    panel: Sequence[JudgeChoice] = (),
    repeats: int = 1,
    escalate: JudgeChoice | None = None,
    escalate_below: float | None = None,
    weighted: bool = False,
    dry_run: bool = False,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> GradeResult:
    """Grade replies.

    Args:
        items: A chat log, or replies with their prompts: a path, or rows as dicts or records.
        rubric: Built-in names, such as `answer,grounded`; a YAML file; or a mapping.
        judge: A `Judge`, a plain or async function `(item, criterion) -> label`, or `module:name`.
        checks: Functions `(item) -> label`, or `module:name`. Each answers the criterion that
            names it as its `check`, or else is added as a criterion of its own.
        history: The chats that evidence is cited from, or found in. Without `items`, the log.
        persona: Gold personas, which tell the judge what is current and what is superseded.
        character: A file with the character card for every reply: text, or Character Card JSON.
        history_tokens: How much of the history a judge is shown for each reply, or `all`.
        sample: Grade only this many replies, drawn at random.
        seed: The same seed draws the same replies, also from another release's log.
        out: A JSONL file for the verdicts. It is written whole or not at all.
        cluster: The tag whose groups the intervals resample. By default `person`.
        layer: A file from `fit`, whose weights the embedded engine uses in place of its own.
        panel: More models or judges that vote beside the first.
        repeats: How many times each LLM is asked.
        escalate: An LLM or judge for the replies that the first is not sure of.
        escalate_below: The confidence under which a reply is escalated. Default: 0.9.
        weighted: Weigh each score by the LLM's probabilities for the labels.
        dry_run: Send and write nothing; return only a `forecast` of calls, tokens and cost.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    judges = JudgeSettings.of(engine, judge, panel, escalate, escalate_below, repeats, weighted)
    engine["model"] = next(iter(judges.llms), EMBEDDED)
    settings = engine_settings(**engine)
    rules = with_checks(None if rubric is None else load_rubric(rubric), checks)
    judges.check(rules, settings, has_layer=layer is not None)
    replies = read_replies(items, history, rules, character=character, sample=sample, seed=seed)
    found = replies.items
    personas = None if persona is None else read_personas(persona)
    judges.check_personas(rules, personas or ())
    inputs = (items, *parts_of(rubric or ()), history, persona, character, layer)
    output = output_file(None if dry_run else out, VERDICTS, *inputs, force=force)
    with open_cache(settings) as cache:
        engines = Engines(settings, cache)
        models = engines.embedded
        builder = CaseBuilder(
            rules, replies.history, personas, models, lean=True, history_tokens=history_tokens
        )
        with placing_errors_in(file_of(history if items is None else items)):
            for item in () if cluster is None else found:
                cluster_of(item, cluster)
            warnings = check_items(found, rules, builder)
        layers = {} if layer is None else read_layers(layer, rules, models)
        for warning in warnings:
            log.warning("%s", warning)
        is_spread = settings.scheduler is not None and judges.uses_embedded and not dry_run

        async def work() -> GradeResult:
            async with (
                aclosing(engines),
                open_workers(settings, cache, models) if is_spread else nullcontext() as workers,
            ):
                built = judges.build(rules, engines, layers, workers)
                run = GradingRun(rules, replies, cluster, builder, warnings, *built, engines)
                return await (run.forecast() if dry_run else run.grade(output))

        return run_sync(work())
