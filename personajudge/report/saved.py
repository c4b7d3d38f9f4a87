"""Results back from files: read from a command's JSON, or worked out again from verdicts."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.readers import read_verdicts
from personajudge.core.readers.documents import empty_file, json_values
from personajudge.core.readers.files import read_text
from personajudge.core.readers.logs import CONVERSATION, PER, is_from_a_log
from personajudge.core.records import FORMAT_VERSION, Item, Verdict
from personajudge.core.signature import Signature
from personajudge.judge.pairwise.results import PairwiseResult
from personajudge.judge.results import GradeResult
from personajudge.judge.summary import Graded, Tally
from personajudge.judge.validation import cluster_of
from personajudge.reconstruction.export import runs_of
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.kinds import KINDS
from personajudge.rubrics import Criterion, Rubric
from personajudge.rubrics.loading import built_in_rubric
from personajudge.rubrics.schema import Level

Document = dict[str, JsonValue]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_WHAT_TO_GIVE = "give a file saved from --json, or verdicts from `grade --out` or `score --out`"

# Results saved before they had a `kind` are told by the first of these keys that they hold.
# Those files no longer change, so nor does this: a new kind is not added here.
_KINDS_BY_KEY = {
    "agreement_pairs": "score",
    "examples": "demo",
    "probes": "stress",
    "inclusion_probabilities": "label",
    "rubric": "grade",
    "consensus": "audit",
    "layer": "fit",
    "criteria": "correct",
    "agent": "reconstruct",
    "trap_rate": "simulate",
    "rejected_references": "derive",
    "exclusions": "qa",
    "method_name": "habit",
    "overall_score": "halumem",
    "results": "halumem_run",
    "health": "simlife",
    "gains": "realcompanion_conditions",
    "coverage": "realcompanion",
    "tracks": "realcompanion_demands",
    "different": "cache_import",
    "removed": "cache_pruning",
    "directory": "cache",
}

_NOT_IN_VERDICTS = "a verdict file does not hold it"
_NO_USAGE = Usage(cost=None, cost_reason=_NOT_IN_VERDICTS)
# The parts of a signature that are shown under a result.
_UNSIGNED: Signature = {"id": "unknown", "model": "unknown", "version": "unknown"}
_PARTLY_KNOWN = (
    "A verdict file holds no layers, citations or agreement between runs, and any gold claims are "
    "told partial or wrong by their predictions' outcomes. The result of score --json has all."
)


def read_saved(path: PathArg) -> BaseModel | list[Verdict]:
    """The result that `--json` printed, or the verdicts that `--out` or `--csv` wrote."""
    file = os.fspath(path)
    if Path(file).suffix.lower() in _TABLE_SUFFIXES:
        return read_verdicts(path)
    text = read_text(path)
    if not text.strip():
        raise empty_file(file)
    if text.lstrip()[0] not in "{[":
        raise InputError("this is not JSON", file=file, fix=_WHAT_TO_GIVE)
    values = json_values(text, file)
    _, first = next(values)
    row = first[0] if first and isinstance(first, list) else first
    if isinstance(row, dict) and {"criterion", "status"} <= row.keys():
        return read_verdicts(path)
    result = _result(first if isinstance(first, dict) else {}, file)
    if second := next(values, None):
        raise InputError(
            "a second result starts here", file=file, row=second[0], fix="save one to a file"
        )
    return result


def _result(document: Document, file: str) -> BaseModel:
    version = document.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(
            f"this has format version {version}, not {FORMAT_VERSION}",
            file=file,
            fix="upgrade personajudge",
        )
    kind = str(document["kind"]) if "kind" in document else _unstated_kind(document, file)
    if kind not in KINDS:
        raise InputError(
            f"there is no result of the kind {kind!r}",
            file=file,
            field="kind",
            fix=f"upgrade personajudge if a later version saved it, or else {_WHAT_TO_GIVE}",
        )
    try:
        result = KINDS[kind].model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(first["msg"], file, ".".join(map(str, first["loc"]))) from None
    signature = getattr(result, "signature", None)
    has_footer = hasattr(result, "usage") and isinstance(signature, dict)
    if has_footer and _UNSIGNED.keys() - (signature or ()):
        raise _damaged("a part is missing", file, "signature")
    return result


def _unstated_kind(document: Document, file: str) -> str:
    if kind := next((kind for key, kind in _KINDS_BY_KEY.items() if key in document), None):
        # Other files have such keys too: a rubric has `criteria`.
        fields = KINDS[kind].model.model_fields
        required = {name for name, field in fields.items() if field.is_required()}
        if required <= document.keys() <= fields.keys():
            return kind
    raise InputError("this is not a result of personajudge", file=file, fix=_WHAT_TO_GIVE)


def _damaged(problem: str, file: str, field: str) -> InputError:
    return InputError(
        f"this result is damaged ({problem})",
        file=file,
        field=field,
        fix="save the command's --json output again",
    )


def score_from_verdicts(verdicts: Sequence[Verdict], file: str | None) -> ScoreResult:
    """From the decisions that `score --out` wrote."""
    runs = runs_of(verdicts, file)
    failures = [failure for run in runs for failure in run.failures]
    return ScoreResult(
        runs=runs,
        agreement=None,
        agreement_interval=None,
        agreement_bounds=None,
        agreement_reason=_NOT_IN_VERDICTS,
        agreement_pairs=(),
        agreement_within={},
        agreement_between=None,
        stability=(),
        failed=len(failures),
        first_failure=next(iter(failures), None),
        warnings=(_PARTLY_KNOWN,),
        usage=_NO_USAGE,
        signature=_UNSIGNED | verdicts[0].signature,
    )


def grades_from_verdicts(
    verdicts: Sequence[Verdict], items: Mapping[str, Item], file: str | None
) -> Iterator[GradeResult]:
    """One result; or one for each criterion, if the criteria were not judged on the same items."""
    by_criterion: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        if verdict.status == "scored" and verdict.score is None:
            raise InputError(
                f"the verdict on '{verdict.id}' has a label but no score",
                file=file,
                field="score",
                fix="add scores from 0 to 1, or give the file to `audit --html`",
            )
        by_criterion[verdict.criterion][verdict.id] = verdict
    judged = {(_per(rows.values()), frozenset(rows)) for rows in by_criterion.values()}
    if len(judged) == len(dict(judged)):
        yield _grade(by_criterion, items)
    else:
        yield from (_grade({name: rows}, items) for name, rows in by_criterion.items())


def _per(verdicts: Iterable[Verdict]) -> Literal["turn", "conversation"]:
    tags = next(iter(verdicts)).tags
    return "conversation" if is_from_a_log(tags) and tags[PER] == CONVERSATION else "turn"


def _grade(
    by_criterion: Mapping[str, Mapping[str, Verdict]], items: Mapping[str, Item]
) -> GradeResult:
    by_item = {name: one for rows in by_criterion.values() for name, one in rows.items()}
    leading = sorted(by_item.values(), key=lambda one: _per([one]) != CONVERSATION)
    signature = _UNSIGNED | leading[0].signature
    known = built_in_rubric(signature)
    if known and {one.id for one in known.criteria} != by_criterion.keys():
        known = None
    criteria = (_unweighted(name, [*rows.values()]) for name, rows in by_criterion.items())
    rubric = known or Rubric.model_construct(name="unknown", criteria=tuple(criteria))
    graded = []
    for first in leading:
        needs_memory = items[first.id].needs_memory if first.id in items else None
        item = Item(
            id=first.id, reply="", person=first.person, tags=first.tags, needs_memory=needs_memory
        )
        own = tuple(rows[item.id] for rows in by_criterion.values() if item.id in rows)
        graded.append(Graded(item, own, cluster_of(item, None)))
    result = Tally(rubric, graded).result(
        rubric=str(signature.get("rubric", "unknown")),
        usage=_NO_USAGE,
        signature=signature,
        verdicts=[verdict for one in graded for verdict in one.verdicts],
    )
    result = result if known else result.model_copy(update={"overall": None, "item_scores": ()})
    if signature.get("task") == "pairwise":
        return PairwiseResult.of(result, {one.item.id: one.cluster for one in graded})
    return result


def _unweighted(name: str, verdicts: Sequence[Verdict]) -> Criterion:
    """Verdicts tell their criterion's labels, but not its weight: so there is no overall score."""
    used = (one.label for one in sorted(verdicts, key=lambda one: one.score or 0) if one.label)
    labels = dict.fromkeys([*verdicts[0].scale, *used])
    levels = tuple(Level.model_construct(label=label, description="") for label in labels)
    return Criterion.model_construct(
        id=name, question="", scale="categorical", levels=levels, weight=0, per=_per(verdicts)
    )
