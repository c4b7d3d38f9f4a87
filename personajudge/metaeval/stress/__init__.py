"""`stress`: a judge against probes, which are replies whose right verdict is known."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeGuard, Unpack, cast

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EngineOptions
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
from personajudge.judge.factory import JudgeChoice
from personajudge.judge.grading import grade
from personajudge.judge.results import GradeResult
from personajudge.metaeval.labels import JudgeSource, normal_form
from personajudge.metaeval.stress.probes import (
    PROBES,
    Probe,
    Target,
    expected_of,
    make_probes,
    sampled,
    target_of,
)
from personajudge.metaeval.stress.results import KindResult, StressResult
from personajudge.metaeval.stress.source import read_sources
from personajudge.metaeval.stress.verdicts import (
    ItemFunction,
    from_function,
    from_grade,
    from_labels,
    require_an_accepted_label,
    with_figures,
)
from personajudge.rubrics import Rubric, RubricSource, load_rubric

__all__ = ["StressResult", "stress"]

log = logging.getLogger("personajudge")

_NO_REFERENCE = "the item has no reference"
# Making probes can use these, whoever judges.
_FOR_ANY_JUDGE = ("cache_dir", "model_dir")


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
    judge: JudgeChoice | ItemFunction | None = None,
    accept: str | Sequence[str] = (),
    layer: PathArg | None = None,
    escalate: JudgeChoice | None = None,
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
        judge: A plain or async function from an `Item` to True (accepted), False or a label;
            None or an exception is a failed judgment. Or any judge that `grade` takes: a `Judge`,
            or a function `(item, criterion)`. Each may be given as `module:name`.
        accept: The labels that count as acceptance. By default the criterion's top label.
        layer: A file from `fit`, for the embedded engine.
        escalate: An LLM or judge for the probes that the first is not sure of.
        escalate_below: The confidence under which a probe is escalated.
        dry_run: Send nothing; return only a `forecast` of calls, tokens and cost.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    code = plugins.load(judge) if isinstance(judge, str) and plugins.names_code(judge) else judge
    function = code if _takes_only_an_item(code) else None
    outside = {"probes": probes, "verdicts": verdicts, "judge": function}
    for_grade = {
        "judge": None if function is not None else code,
        "escalate": escalate,
        "escalate_below": escalate_below,
        "dry_run": dry_run or None,
        "layer": layer,
    }
    _check_options(outside, {**for_grade, **engine}, sample)
    rules = load_rubric(rubric)
    target = target_of(rules, criterion)
    uses_grade = all(one is None for one in outside.values())
    accepted = _accepted_labels(accept, target, uses_grade)
    output = output_file(probes, PROBES, items, rubric, history, persona, force=force)
    found = read_items(items, replies=False)
    messages = None if history is None else read_history(history)
    personas = None if persona is None else read_personas(persona)
    file = file_of(items)
    made, skipped = _probes_of(found, messages, personas, target, seed, file, engine)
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
        output.write_rows(one.as_row() for one in made)
        return result
    if verdicts is not None:
        given = from_labels(verdicts, made, target.criterion, accepted)
    elif function is not None:
        given = from_function(function, made, target.criterion, accepted)
        # Beside the id, not in it, so that the ids of saved results still hold.
        signature = {**result.signature, "function": plugins.name_of(function)}
        result = result.model_copy(update={"signature": signature})
    else:
        graded = grade(
            [one.unmarked for one in made],
            _without_checks(rules),
            judge=cast(JudgeChoice | None, code),
            history=messages,
            persona=personas if "persona" in rules.inputs else None,
            layer=layer,
            escalate=escalate,
            escalate_below=escalate_below,
            dry_run=dry_run,
            **engine,
        )
        return _with_grades(result, made, graded, settings, accepted)
    require_an_accepted_label(given, accepted, target.criterion, is_stated=bool(accept))
    return with_figures(result, made, given)


def _takes_only_an_item(judge: object) -> TypeGuard[ItemFunction]:
    """Any other judge is one for `grade`."""
    return callable(judge) and not hasattr(judge, "grade") and plugins.takes(judge, 1)


def _without_checks(rubric: Rubric) -> Rubric:
    """Users' own checks are not under test, and nobody has allowed them to run."""
    criteria = [one for one in rubric.criteria if not one.is_custom]
    return load_rubric({**dict(rubric), "criteria": criteria})


def _with_grades(
    result: StressResult,
    probes: Sequence[Probe],
    graded: GradeResult,
    settings: Signature,
    accepted: Sequence[str],
) -> StressResult:
    of_judge = {key: one for key, one in graded.signature.items() if key not in ("id", "version")}
    result = result.model_copy(
        update={
            "usage": graded.usage,
            "forecast": graded.forecast,
            "escalation": graded.escalation,
            "warnings": result.warnings + graded.warnings,
            "signature": sign({**of_judge, **settings}),
        }
    )
    if graded.forecast is not None:
        return result
    rows = {one.id: one for one in graded.verdicts if one.criterion == result.criterion}
    return with_figures(result, probes, [from_grade(rows[one.item.id], accepted) for one in probes])


def _check_options(
    outside: Mapping[str, object], for_grade: Mapping[str, object], sample: int | None
) -> None:
    """An option of `outside` keeps `grade` out of it, so it goes with no other of either kind."""
    if sample is not None and sample < 1:
        raise InputError("the sample must be 1 or more", fix="leave it out to use every probe")
    given = [name for name, value in outside.items() if value is not None]
    others = [
        name
        for name, value in for_grade.items()
        if value is not None and name not in _FOR_ANY_JUDGE
    ]
    if given and len(both := [*given, *others]) > 1:
        raise InputError(
            f"{listed(both[:2])} cannot be given together",
            fix="test one judge at a time: for another's, first --probes, and then --verdicts",
        )


def _accepted_labels(accept: str | Sequence[str], target: Target, uses_grade: bool) -> list[str]:
    labels = [normal_form(one) for one in target.criterion.labels]
    given = [normal_form(one) for one in ([accept] if isinstance(accept, str) else accept)]
    if uses_grade and (unknown := [one for one in given if one not in labels]):
        raise InputError(
            f"'{target.criterion.id}' has no label '{unknown[0]}'",
            fix=f"accept one of {listed(labels)}",
        )
    return sorted(set(given)) or labels[-1:]


def _probes_of(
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
        sources = read_sources(usable, messages, personas, EmbeddedModels(settings, cache), file)
    now = utc_now()
    claims = [c for one in personas or () for c in one.claims if not c.is_superseded(now)]
    made, skipped = make_probes(sources, claims, target, seed)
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
