"""`grade`: replies against a rubric."""

import logging
from collections.abc import Sequence
from typing import Unpack

from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import EMBEDDED, EngineOptions, engine_settings
from personajudge.core.output_kinds import VERDICTS
from personajudge.core.outputs import output_file
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    PersonaSource,
    read_histories,
    read_personas,
    spool_items,
)
from personajudge.core.running import run_sync
from personajudge.judge.casework import Casework
from personajudge.judge.embedded.fitted import read_layers
from personajudge.judge.embedded.grader import refuse_unknown_habits
from personajudge.judge.item_checks import check_items, cluster_of, placing_errors_in
from personajudge.judge.judges import open_judges
from personajudge.judge.lineup import Lineup
from personajudge.judge.results import GradeResult
from personajudge.judge.run import GradingRun
from personajudge.rubrics import RubricSource, load_rubric

log = logging.getLogger("personajudge")


def grade(
    items: ItemSource,
    rubric: RubricSource,
    *,
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    out: PathArg | None = None,
    cluster: str | None = None,
    layer: PathArg | None = None,
    panel: Sequence[str] = (),
    repeats: int = 1,
    escalate: str | None = None,
    escalate_below: float | None = None,
    weighted: bool = False,
    dry_run: bool = False,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> GradeResult:
    """Grade replies.

    Args:
        items: The replies: a path, or rows as dicts or records.
        rubric: Built-in names, such as `answer,grounded`; a YAML file; or a mapping.
        history: The chats that evidence is cited from, or found in.
        persona: Gold personas, which tell the judge what is current and what is superseded.
        out: A JSONL file for the verdicts. It is written whole or not at all.
        cluster: The tag whose groups the intervals resample. By default `person`.
        layer: A file from `fit`, whose weights the embedded engine uses in place of its own.
        panel: More models that vote beside `model`.
        repeats: How many times each LLM is asked.
        escalate: An LLM for the replies that the embedded engine is not sure of.
        escalate_below: The confidence under which a reply is escalated. Default: 0.9.
        weighted: Weigh each score by the LLM's probabilities for the labels.
        dry_run: Send and write nothing; return only a `forecast` of calls, tokens and cost.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    members = (panel,) if isinstance(panel, str) else tuple(panel)
    model = engine.get("model", EMBEDDED)
    lineup = Lineup.of(model, members, escalate, escalate_below, repeats, weighted)
    engine["model"] = next(iter(lineup.llms), EMBEDDED)
    settings = engine_settings(**engine)
    rules = load_rubric(rubric)
    lineup.check(rules, settings, has_layer=layer is not None)
    found = spool_items(items)
    histories = None if history is None else read_histories(history)
    personas = None if persona is None else read_personas(persona)
    if EMBEDDED in lineup.models:
        refuse_unknown_habits(rules, personas or ())
    inputs = (items, rubric, history, persona, layer)
    output = output_file(None if dry_run else out, VERDICTS, *inputs, force=force)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        casework = Casework(rules, histories, personas, models, lean=True)
        with placing_errors_in(file_of(items)):
            for item in () if cluster is None else found:
                cluster_of(item, cluster)
            warnings = check_items(found, rules, casework)
        layers = {} if layer is None else read_layers(layer, rules, models)
        for warning in warnings:
            log.warning("%s", warning)
        only_waits = not (EMBEDDED in lineup.models or escalate or settings.scheduler)
        run = GradingRun(rules, found, cluster, casework, warnings, only_waits)

        async def work() -> GradeResult:
            async with open_judges(lineup, rules, settings, cache, models, layers) as judges:
                return await (run.forecast(judges) if dry_run else run.grade(judges, output))

        return run_sync(work())
