"""Putting probes to a judge, and the rates and misses that follow from its verdicts."""

import inspect
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeGuard, Unpack, cast

import numpy as np

from personajudge.core import plugins
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import output_file
from personajudge.core.progress import progress
from personajudge.core.readers import (
    HistorySource,
    PersonaSource,
    read_personas,
)
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.rows import is_gap
from personajudge.core.records import Item, Label, Message, Persona, Verdict
from personajudge.core.running import on_loop, run_sync, users_loop
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.core.stats.intervals import mean_estimate
from personajudge.judge.cases import is_conversation
from personajudge.judge.factory import JudgeChoice
from personajudge.judge.grading import grade
from personajudge.judge.replies import Replies, ReplySource, read_replies
from personajudge.judge.results import GradeResult
from personajudge.metaeval.labels import JudgeSource, normal_form, read_label_set
from personajudge.metaeval.stress.overall import (
    CLEAR_FALL,
    against_originals,
    score_of,
    scored_overall,
)
from personajudge.metaeval.stress.probes import (
    PROBES,
    TO_ACCEPT,
    TO_REJECT,
    Judged,
    Probe,
    State,
    Target,
    expected_of,
    in_turn,
    make_probes,
    originals,
    sampled,
    target_of,
)
from personajudge.metaeval.stress.results import KindResult, Miss, Rate, StressResult
from personajudge.metaeval.stress.source import Source, read_sources
from personajudge.rubrics import Criterion, Rubric, RubricSource, load_rubric

log = logging.getLogger("personajudge")

ItemFunction = Callable[[Item], object]

_MOST_MISSES = 8
# Making probes can use these, whoever judges.
_FOR_ANY_JUDGE = ("cache_dir", "model_dir")


def stress(
    items: ReplySource,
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
        items: Prompts with their references; or for `companion`, with their replies, or a log.
        rubric: As for `grade`. With another judge, it only says what that judge is asked.
        criterion: The criterion to test, if the rubric has several; or `overall`, the default for
            `companion`, to test that a reply which does not respond lowers the overall score.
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
    uses_grade = _uses_grade(
        {"probes": probes, "verdicts": verdicts, "judge": function},
        judge=code if function is None else None,
        escalate=escalate,
        escalate_below=escalate_below,
        dry_run=dry_run or None,
        layer=layer,
        **engine,
    )
    if sample is not None and sample < 1:
        raise InputError("the sample must be 1 or more", fix="leave it out to use every probe")
    rules = load_rubric(rubric)
    target = target_of(rules, criterion)
    accepted = _accepted_labels(accept, target.criterion, uses_grade)
    output = output_file(probes, PROBES, items, rubric, history, persona, force=force)
    replies = _read(items, history, rules, target)
    found = [one for one in replies.items if not is_conversation(one)]
    messages = replies.messages
    personas = None if persona is None else read_personas(persona)
    sources = _sources_of(found, messages, personas, target, file_of(items), engine)
    made, skipped = _probes_of(sources, len(found), personas, target, seed, file_of(items))
    made = sampled(made, sample, seed)
    sizes = Counter(one.kind for one in made)
    if target.is_overall:
        made += originals(sources, made)
    settings: Signature = {
        "task": "stress",
        "criterion": target.name,
        "accept": [*accepted],
        "seed": seed,
        "probes": short_hash(sorted(one.item.id for one in made)),
    }
    if target.is_overall:
        settings["fall"] = CLEAR_FALL
    of_judge: Signature = {"model": "none" if probes else "external"}
    if function is not None:
        described = plugins.describe(function)
        of_judge |= {"function": described["model"], "code": described["code"]}
    result = StressResult(
        rubric=rules.name,
        criterion=target.name,
        items=len(found),
        probes=sizes.total(),
        kinds={
            kind: KindResult(expected=expected_of(kind), probes=sizes[kind], skipped=dict(why))
            for kind, why in skipped.items()
        },
        left_out=target.left_out,
        warnings=_assumptions(target),
        signature=sign(settings | of_judge),
        probe_items=tuple(one.item for one in made),
    )
    if probes is not None:
        output.write_rows(one.as_row() for one in made)
        return result
    if verdicts is not None:
        judged = _from_file(verdicts, made, rules, target, accepted)
    elif function is not None:
        judged = _from_function(function, made, target, accepted)
    else:
        # Users' own checks are not under test, and nobody has allowed them to run.
        asked = [one for one in rules.criteria if not one.is_custom]
        graded = grade(
            [one.unmarked for one in made],
            {**dict(rules), "criteria": asked},
            judge=cast(JudgeChoice | None, code),
            history=messages,
            persona=personas if "persona" in rules.inputs else None,
            layer=layer,
            escalate=escalate,
            escalate_below=escalate_below,
            dry_run=dry_run,
            **engine,
        )
        result = _with_signature(result, graded, settings)
        if graded.forecast is not None:
            return result
        judged = _from_rows(graded.verdicts, made, rules, target, accepted)
    if not uses_grade:
        _require_an_accepted_label(judged, accepted, target.criterion, is_stated=bool(accept))
    return _with_figures(result, against_originals(judged) if target.is_overall else judged)


def _read(
    items: ReplySource, history: HistorySource | None, rubric: Rubric, target: Target
) -> Replies:
    """Probes that need no reference take a table with replies, or else with references."""
    if target.needs_references:
        return read_replies(items, history, rubric, questions=True)
    items = list(items) if isinstance(items, Iterator) else items
    try:
        return read_replies(items, history, rubric)
    except InputError:
        with suppress(InputError):
            return read_replies(items, history, rubric, questions=True)
        raise


def _takes_only_an_item(judge: object) -> TypeGuard[ItemFunction]:
    """Any other judge is one for `grade`."""
    return callable(judge) and not plugins.has_method(judge, "grade") and plugins.takes(judge, 1)


def _uses_grade(outside: Mapping[str, object], **for_grade: object) -> bool:
    """An option of `outside` keeps `grade` out of it, so it goes with no other of either kind."""
    given = [name for name, value in outside.items() if value is not None]
    others = [n for n, value in for_grade.items() if value is not None and n not in _FOR_ANY_JUDGE]
    if given and len(both := [*given, *others]) > 1:
        raise InputError(
            f"{listed(both[:2])} cannot be given together",
            fix="test one judge at a time: for another's, first --probes, and then --verdicts",
        )
    return not given


def _accepted_labels(
    accept: str | Sequence[str], criterion: Criterion, uses_grade: bool
) -> list[str]:
    labels = [normal_form(one) for one in criterion.labels]
    given = [normal_form(one) for one in ([accept] if isinstance(accept, str) else accept)]
    if uses_grade and (unknown := [one for one in given if one not in labels]):
        raise InputError(
            f"'{criterion.id}' has no label '{unknown[0]}'",
            fix=f"accept one of {listed(labels)}",
        )
    return sorted(set(given)) or labels[-1:]


def _sources_of(
    items: Sequence[Item],
    messages: Sequence[Message] | None,
    personas: Sequence[Persona] | None,
    target: Target,
    file: str | None,
    engine: EngineOptions,
) -> list[Source]:
    usable = [one for one in items if one.reference or not target.needs_references]
    if not usable:
        raise InputError(
            "no item has a reference, from which probes are made",
            file=file,
            fix="give the right answers in a `reference` column, or use --rubric companion",
        )
    settings = engine_settings(**engine)
    with open_cache(settings) as cache:
        return read_sources(usable, messages, personas, EmbeddedModels(settings, cache), file)


def _probes_of(
    sources: Sequence[Source],
    items: int,
    personas: Sequence[Persona] | None,
    target: Target,
    seed: int,
    file: str | None,
) -> tuple[list[Probe], dict[str, Counter[str]]]:
    made, skipped = make_probes(sources, personas or (), target, seed)
    if not made:
        easiest, fix = "empty", "give each item a prompt and a reply, or give the chat log"
        if target.needs_references:
            easiest = "reference"
            fix = "cite evidence that holds each reference, with --history if it is given as ids"
        problem = f"no probe can be made, as {skipped[easiest].most_common(1)[0][0]}"
        raise InputError(problem, file=file, fix=fix)
    for reasons in skipped.values():
        reasons.update(["the item has no reference"] * (items - len(sources)))
    return made, skipped


def _assumptions(target: Target) -> tuple[str, ...]:
    if target.criterion.check is not None or target.is_overall:
        return ()
    meaning = "the evidence backs the reply" if target.on_evidence else "the reply is right"
    warning = f"The top label of '{target.criterion.id}' is taken to mean that {meaning}."
    log.warning("%s", warning)
    return (warning,)


def _from_function(
    judge: ItemFunction, probes: Sequence[Probe], target: Target, accept: Collection[str]
) -> list[Judged]:
    declared = {*accept, *map(normal_form, target.criterion.labels)}

    def ask(probe: Probe) -> Judged:
        try:
            answer = judge(probe.unmarked)
            if inspect.isawaitable(answer):
                answer = run_sync(on_loop(users_loop(), _awaited(answer)))
        except Exception as error:
            # Only the type: a provider's message can hold a key.
            return Judged(probe, "failed", reason=f"The judge raised {type(error).__name__}.")
        if isinstance(answer, bool | np.bool_):
            return Judged(probe, "accepted" if answer else "rejected")
        if not isinstance(answer, str | int) and not (target.is_overall and _is_a_score(answer)):
            reason = f"The judge returned {type(answer).__name__}, not a label."
        elif not (label := normal_form(str(answer))):
            reason = "The label is blank."
        elif is_gap(label) and label not in declared:
            reason = "The label is missing."
        else:
            return _by_label(probe, label, target, accept)
        return Judged(probe, "failed", reason=reason)

    judged = []
    with progress("Judging", len(probes)) as advance:
        for probe in probes:
            judged.append(ask(probe))
            advance(1)
    return judged


async def _awaited(answer: Awaitable[object]) -> object:
    return await answer


def _is_a_score(answer: object) -> bool:
    try:
        return 0 <= float(str(answer)) <= 1
    except ValueError:
        return False


def _by_label(probe: Probe, label: str, target: Target, accept: Collection[str]) -> Judged:
    """For the overall score, a label that the criterion lacks may be the score itself."""
    score = score_of(label, target.criterion)
    if score is None and target.is_overall and _is_a_score(label):
        return Judged(probe, "accepted", score=float(label))
    return Judged(probe, "accepted" if label in accept else "rejected", label, score=score)


def _from_file(
    verdicts: JudgeSource,
    probes: Sequence[Probe],
    rubric: Rubric,
    target: Target,
    accept: Collection[str],
) -> list[Judged]:
    file, criterion = file_of(verdicts), target.criterion
    rows = read_label_set(verdicts, "judge's", scales={None: [*accept, *criterion.labels]}).rows
    if len(named := {one.criterion for one in rows}) > 1:
        tested = {one.id for one in rubric.criteria} if target.is_overall else {criterion.id}
        rows = [one for one in rows if one.criterion in tested]
        if not rows:
            raise InputError(
                f"there are several criteria ({listed(sorted(map(str, named)))})",
                file=file,
                fix="keep the rows of one, or name it with --rubric and --criterion",
            )
    wanted = {one.item.id for one in probes}
    seen: dict[tuple[str, str | None], Label] = {}
    for row in rows:
        if row.id not in wanted:
            problem = f"'{row.id}' is not one of the probes"
            fix = "give the same items, --history, --persona, --rubric, --seed and --sample as "
            raise InputError(problem, file=file, row=row.row, field="id", fix=fix + "for --probes")
        if seen.setdefault((row.id, row.criterion), row) is not row:
            problem, fix = f"'{row.id}' has several labels", "keep the labels of one judge"
            raise InputError(problem, file=file, row=row.row, field="id", fix=fix)
    return _from_rows(rows, probes, rubric, target, accept)


def _from_rows(
    rows: Sequence[Label | Verdict],
    probes: Sequence[Probe],
    rubric: Rubric,
    target: Target,
    accept: Collection[str],
) -> list[Judged]:
    """Rows on one criterion alone are taken for the target's, whatever they call it."""
    by_id: dict[str, list[Label | Verdict]] = defaultdict(list)
    has_several = len({one.criterion for one in rows}) > 1
    for row in rows:
        if target.is_overall or not has_several or row.criterion == target.criterion.id:
            by_id[row.id].append(row)

    def judged(probe: Probe) -> Judged:
        if not (own := by_id[probe.item.id]):
            return Judged(probe, "failed", reason="The file has no verdict for it.")
        if target.is_overall and has_several:
            return scored_overall(probe, own, rubric)
        return _from_row(probe, own[0], target, accept)

    return [*map(judged, probes)]


def _from_row(
    probe: Probe, row: Label | Verdict, target: Target, accept: Collection[str]
) -> Judged:
    if isinstance(row, Verdict):
        reason, confidence = row.reason, row.confidence
    else:
        reason, confidence = str(row.tags.get("reason") or ""), None
    if row.status == "scored" and (label := normal_form(row.label or "")):
        found = _by_label(probe, label, target, accept)
        return found._replace(reason=reason, confidence=confidence)
    return Judged(probe, "failed" if row.status == "scored" else row.status, reason=reason)


def _require_an_accepted_label(
    judged: Sequence[Judged], accepted: Sequence[str], criterion: Criterion, *, is_stated: bool
) -> None:
    """A misspelt label would show as a judge with no leniency at all, and pass the gate."""
    used = sorted({one.label for one in judged if one.label})
    if not used or not set(used).isdisjoint(accepted):
        return
    if {*used, *accepted} <= set(map(normal_form, criterion.labels)):
        return
    problem = f"the judge's labels are {listed(used)}, and never {listed(accepted)}"
    if not is_stated or len(used) > 1:
        raise InputError(problem, fix="name the label that means acceptance with --accept")
    warn(None, f"Every probe was rejected: {problem}.")


def _with_signature(result: StressResult, graded: GradeResult, settings: Signature) -> StressResult:
    of_judge = {key: one for key, one in graded.signature.items() if key not in ("id", "version")}
    return result.model_copy(
        update={
            "usage": graded.usage,
            "forecast": graded.forecast,
            "escalation": graded.escalation,
            "warnings": result.warnings + graded.warnings,
            "signature": sign({**of_judge, **settings}),
        }
    )


def _with_figures(result: StressResult, judged: Sequence[Judged]) -> StressResult:
    by_kind = {kind: [one for one in judged if one.probe.kind == kind] for kind in result.kinds}
    kinds = {
        kind: result.kinds[kind].model_copy(update={"acceptance": _rate("accepted", own)})
        for kind, own in by_kind.items()
    }
    failures = Counter(one.reason for one in judged if one.state == "failed")
    return result.model_copy(
        update={
            "kinds": kinds,
            "leniency": _rate("accepted", [one for one in judged if one.probe.kind in TO_REJECT]),
            "harshness": _rate("rejected", [one for one in judged if one.probe.kind in TO_ACCEPT]),
            "failed": failures.total(),
            "failures": dict(failures.most_common()),
            "misses": _worst_misses(by_kind),
        }
    )


def _rate(state: State, judged: Sequence[Judged]) -> Rate:
    """Probes of one item share its difficulty, so the interval resamples items."""
    states = Counter(one.state for one in judged)
    decided = [one for one in judged if one.state in ("accepted", "rejected")]
    estimate = mean_estimate(
        [float(one.state == state) for one in decided],
        [one.probe.source for one in decided],
        failed=states["failed"],
        if_empty="undefined: " + ("no probe was judged" if judged else "there is no such probe"),
    )
    return Rate.of(estimate, count=states[state], not_applicable=states["not_applicable"])


def _worst_misses(by_kind: Mapping[str, Sequence[Judged]]) -> tuple[Miss, ...]:
    """Kinds take turns, the most often missed first; within one, the judge's surest."""
    missed = {}
    for kind, judged in by_kind.items():
        wrongly = "rejected" if kind in TO_ACCEPT else "accepted"
        if own := [one for one in judged if one.state == wrongly]:
            missed[kind] = sorted(own, key=lambda one: (-(one.confidence or 0), one.probe.item.id))
    worst_first = sorted(missed, key=lambda kind: -len(missed[kind]) / len(by_kind[kind]))
    return tuple(
        Miss(
            **one.probe.item.model_dump(include={"id", "prompt", "reference", "reply"}),
            kind=one.probe.kind,
            expected=expected_of(one.probe.kind),
            label=one.label,
            reason=one.reason,
        )
        for one in in_turn(missed[kind] for kind in worst_first)[:_MOST_MISSES]
    )
