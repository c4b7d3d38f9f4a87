"""`stress`: a judge against replies whose right verdict is known."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import EngineOptions, engine_settings
from personajudge.core.outputs import output_file
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    PersonaSource,
    read_history,
    read_items,
    read_personas,
)
from personajudge.core.readers.notices import listed
from personajudge.core.records import Item, Message, Persona, utc_now
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.judge.grading import grade
from personajudge.metaeval.audit.sides import JudgeSource
from personajudge.metaeval.audit.spelling import normal_form
from personajudge.metaeval.stress import outcomes
from personajudge.metaeval.stress.borrowed import Others
from personajudge.metaeval.stress.figures import with_figures
from personajudge.metaeval.stress.kinds import KINDS, Target, expected_of, target_of
from personajudge.metaeval.stress.makers import Makers
from personajudge.metaeval.stress.outcomes import Judge
from personajudge.metaeval.stress.probes import PROBES, Probe, as_row, make_probes, sampled
from personajudge.metaeval.stress.reading import gather
from personajudge.metaeval.stress.results import KindResult, StressResult
from personajudge.rubrics import RubricSource, load_rubric

log = logging.getLogger("personajudge")

_NO_REFERENCE = "the item has no reference"


def stress(
    items: ItemSource,
    rubric: RubricSource = "answer",
    *,
    criterion: str | None = None,
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    seed: int = 0,
    sample: int | None = None,
    probes: PathArg | None = None,
    verdicts: JudgeSource | None = None,
    judge: Judge | None = None,
    accept: str | Sequence[str] = (),
    layer: PathArg | None = None,
    escalate: str | None = None,
    escalate_below: float | None = None,
    dry_run: bool = False,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> StressResult:
    """Measure how often a judge accepts wrong replies, and rejects right ones.

    Args:
        items: Prompts with their references. Their replies, if any, are not used.
        rubric: As for `grade`. With another judge, it only says what that judge is asked.
        criterion: The criterion to test, if the rubric has several.
        history: The chats that the items' evidence is cited from.
        persona: Gold personas, for stale facts and other people's.
        seed: The same inputs and seed give the same probes.
        sample: The most probes to use, spread evenly over the kinds.
        probes: Write the probes to this JSONL file of items, and judge nothing.
        verdicts: Another judge's labels for the probes that the same arguments wrote.
        judge: A function from an `Item` to True (accepted), False or a label. None or an
            exception is a failed judgment.
        accept: The labels that count as acceptance. By default the criterion's top label.
        layer: A file from `fit`, for the embedded engine.
        escalate: An LLM for the probes that the embedded engine is not sure of.
        escalate_below: The confidence under which a probe is escalated.
        dry_run: Send nothing; return only a `forecast` of calls, tokens and cost.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    ours = {"escalate": escalate, "escalate_below": escalate_below, "dry_run": dry_run or None}
    theirs = {"probes": probes, "verdicts": verdicts, "judge": judge}
    _check_options(theirs, {**ours, "layer": layer, **engine}, sample)
    rules = load_rubric(rubric)
    target = target_of(rules, criterion)
    is_ours = all(one is None for one in theirs.values())
    accepted = _accepted_labels(accept, target, is_ours)
    output = output_file(probes, PROBES, items, rubric, history, persona, force=force)
    found = read_items(items, replies=False)
    messages = None if history is None else read_history(history)
    personas = None if persona is None else read_personas(persona)
    file = file_of(items)
    made, skipped = _make(found, messages, personas, target, seed, file, engine)
    made = sampled(made, sample, seed)
    settings: Signature = {
        "task": "stress",
        "criterion": target.criterion.id,
        "accept": [*accepted],
        "seed": seed,
        "probes": short_hash(sorted(one.item.id for one in made)),
    }
    sizes = Counter(one.kind for one in made)
    result = StressResult(
        rubric=rules.name,
        criterion=target.criterion.id,
        items=len(found),
        probes=len(made),
        kinds={
            kind: KindResult(expected=expected_of(kind), probes=sizes[kind], skipped=dict(why))
            for kind, why in skipped.items()
        },
        left_out=target.left_out,
        warnings=_assumptions(target),
        signature=sign({**settings, "model": "none" if probes else "external"}),
        probe_items=tuple(one.item for one in made),
    )
    if probes is not None:
        output.write_rows(map(as_row, made))
        return result
    if verdicts is not None:
        given = outcomes.of_file(verdicts, made, target.criterion, accepted)
        outcomes.require_an_accepted_label(given, accepted, target, is_stated=bool(accept))
        return with_figures(result, made, given)
    if judge is not None:
        given = outcomes.of_function(judge, made, target.criterion, accepted)
        outcomes.require_an_accepted_label(given, accepted, target, is_stated=bool(accept))
        return with_figures(result, made, given)
    graded = grade(
        result.probe_items,
        rubric,
        history=messages,
        persona=personas if "persona" in rules.inputs else None,
        layer=layer,
        escalate=escalate,
        escalate_below=escalate_below,
        dry_run=dry_run,
        **engine,
    )
    of_judge = {key: one for key, one in graded.signature.items() if key not in ("id", "version")}
    result = result.model_copy(
        update={
            **{name: getattr(graded, name) for name in ("usage", "forecast", "escalation")},
            "warnings": result.warnings + graded.warnings,
            "signature": sign({**of_judge, **settings}),
        }
    )
    if dry_run:
        return result
    rows = {one.id: one for one in graded.verdicts if one.criterion == target.criterion.id}
    return with_figures(
        result, made, [outcomes.of_verdict(rows[one.item.id], accepted) for one in made]
    )


def _check_options(
    theirs: Mapping[str, object], ours: Mapping[str, object], sample: int | None
) -> None:
    if sample is not None and sample < 1:
        raise InputError("the sample must be 1 or more", fix="leave it out to use every probe")
    outside = [name for name, value in theirs.items() if value is not None]
    inside = [name for name, value in ours.items() if value is not None and name != "cache_dir"]
    if outside and len(both := [*outside, *inside]) > 1:
        raise InputError(
            f"{listed(both[:2])} cannot be given together",
            fix="test one judge at a time: for another's, first --probes, and then --verdicts",
        )


def _accepted_labels(accept: str | Sequence[str], target: Target, is_ours: bool) -> list[str]:
    labels = [normal_form(one) for one in target.criterion.labels]
    given = [normal_form(one) for one in ([accept] if isinstance(accept, str) else accept)]
    if is_ours and (unknown := [one for one in given if one not in labels]):
        raise InputError(
            f"'{target.criterion.id}' has no label '{unknown[0]}'",
            fix=f"accept one of {listed(labels)}",
        )
    return sorted(set(given)) or labels[-1:]


def _make(
    items: Sequence[Item],
    messages: Sequence[Message] | None,
    personas: Sequence[Persona] | None,
    target: Target,
    seed: int,
    file: str | None,
    engine: EngineOptions,
) -> tuple[list[Probe], dict[str, Counter[str]]]:
    usable = [one for one in items if one.reference]
    if not usable:
        raise InputError(
            "no item has a reference, from which probes are made",
            file=file,
            fix="give the right answers in a `reference` column",
        )
    settings = engine_settings(**engine)
    with open_cache(settings) as cache:
        sources = gather(usable, messages, personas, EmbeddedModels(settings, cache), file)
    now = utc_now()
    claims = [c for one in personas or () for c in one.claims if not c.is_superseded(now)]
    makers = Makers(Others(sources, claims), on_evidence=target.on_evidence)
    kinds = [kind for kind in KINDS if kind not in target.left_out]
    made, skipped = make_probes(sources, kinds, makers, seed)
    if not made:
        raise InputError(
            f"no probe can be made, as {skipped['reference'].most_common(1)[0][0]}",
            file=file,
            fix="cite evidence that holds each reference, with --history if it is given as ids",
        )
    for reasons in skipped.values():
        reasons.update([_NO_REFERENCE] * (len(items) - len(usable)))
    return made, skipped


def _assumptions(target: Target) -> tuple[str, ...]:
    if target.criterion.check is not None:
        return ()
    meaning = "the evidence backs the reply" if target.on_evidence else "the reply is right"
    warning = f"The top label of '{target.criterion.id}' is taken to mean that {meaning}."
    log.warning("%s", warning)
    return (warning,)
