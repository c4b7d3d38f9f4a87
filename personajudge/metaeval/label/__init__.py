"""`label`: a sample of replies or claims for people to label, blind to the judge."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.settings import engine_settings
from personajudge.core.outputs import output_file, page_of
from personajudge.core.progress import progress
from personajudge.core.readers import (
    HistorySource,
    ItemSource,
    PersonaSource,
    read_history,
    read_items,
    read_personas,
)
from personajudge.core.readers.notices import listed
from personajudge.core.records import Item, Persona
from personajudge.core.signature import short_hash
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.cases import Case
from personajudge.judge.validation import check_items, placing_errors_in
from personajudge.metaeval.label.cards import (
    Entry,
    Questionnaire,
    card_of,
    claim_cases,
    claim_items,
    claim_rubric,
    read_decisions,
)
from personajudge.metaeval.label.forms import UNFILLED_SHEET, render_page, sheet_format, write_sheet
from personajudge.metaeval.label.results import LabelResult
from personajudge.metaeval.label.sampling import Strata, draw, stratify
from personajudge.metaeval.labels import JudgeSource, LabelSet, declared_labels, read_label_set
from personajudge.reconstruction.results import ScoreResult
from personajudge.rubrics import Rubric, RubricSource, load_rubric

__all__ = ["LabelResult", "label"]

log = logging.getLogger("personajudge")

_PAGE = page_of("a labelling page", "Label: ")


def label(
    items: ItemSource | ScoreResult,
    rubric: RubricSource | None = None,
    *,
    out: PathArg,
    verdicts: JudgeSource | None = None,
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    n: int = 100,
    by: str | Sequence[str] = (),
    seed: int = 0,
    sheet: PathArg | None = None,
    cache_dir: PathArg | None = None,
    force: bool = False,
) -> LabelResult:
    """Draw a sample of replies or claims, and write a page on which people label it.

    Args:
        items: The replies: a path, or rows as dicts or records. With no rubric, the claims:
            what `score` returned, or either of its files.
        rubric: Built-in names, a YAML file or a mapping, as for `grade`.
        out: The HTML page to write.
        verdicts: Any judge's verdicts. Its rare labels are drawn more often, and none is shown.
        history: The chats that evidence is cited from, or found in.
        persona: Gold personas, if the judge had them.
        n: How many items to draw. All are taken if there are no more.
        by: Columns or tags to stratify by.
        seed: The same seed and inputs give the same page.
        sheet: An .xlsx or .csv file to write the same sample to.
        cache_dir: The cache, for the search of the history.
        force: Replace a file that is no earlier output of this kind.
    """
    if n < 1:
        raise InputError(f"cannot draw {n} items", fix="give --n as 1 or more")
    _check_names(out, sheet)
    inputs = (items, rubric, verdicts, history, persona)
    page_file = output_file(out, _PAGE, *inputs, force=force)
    sheet_file = output_file(sheet, UNFILLED_SHEET, *inputs, force=force)
    decisions = []
    if rubric is None:
        decisions = read_decisions(items)
        rules = claim_rubric(
            decisions, with_history=history is not None, with_gold=persona is not None
        )
        found = list(claim_items(decisions, rules))
        ids = {one.id for one in found}
        verdicts = [one for one in decisions if one.id in ids] if verdicts is None else verdicts
    elif isinstance(items, ScoreResult):
        raise InputError("claims have questions of their own", fix="leave out the rubric")
    else:
        rules, found = load_rubric(rubric), read_items(items)
    messages = None if history is None else read_history(history)
    personas = None if persona is None else read_personas(persona)
    if decisions and personas is not None and all(one.person for one in personas):
        # As in `score`, the claims of someone whom gold lacks are extra, and no error.
        strangers = {one.person for one in found} - {one.person for one in personas}
        personas += [Persona(person=name) for name in strangers]
    judge = (
        None
        if verdicts is None
        else read_label_set(verdicts, "judge's", scales=declared_labels(rubric=rules))
    )
    strata = stratify(found, rules, judge, [by] if isinstance(by, str) else by)
    drawn = draw(strata.of_items, n, seed)
    settings = engine_settings(cache_dir=cache_dir)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        builder = CaseBuilder(rules, messages, personas, models)
        with placing_errors_in(file_of(items)):
            warnings = list(check_items(found, rules, builder))
        if judge is not None:
            warnings += _mismatches(found, judge, file_of(items))
            warnings += () if decisions else _differences_from_judge(judge, rules, builder)
        case = claim_cases(decisions, found, rules, builder, models) if decisions else builder.case
        entries = list(_entries(found, drawn, strata, rules, case))
    sample = _questionnaire(rules, entries, of_claims=bool(decisions))
    if sheet is not None:
        with sheet_file.open() as stream:
            write_sheet(sample, sheet, stream)
    page_file.write(render_page(sample))
    for warning in warnings:
        log.warning("%s", warning)
    shown = {entry.id: drawn[entry.id] for entry in sample.entries}
    return LabelResult(
        sample=sample.name,
        rubric=rules.name,
        seed=seed,
        items=len(found),
        drawn=len(drawn),
        questions=sum(len(entry.card.criteria) for entry in sample.entries),
        strata=strata.counts(drawn),
        inclusion_probabilities=shown,
        nothing_to_label=tuple(item for item in drawn if item not in shown),
        page=os.fspath(out),
        sheet=None if sheet is None else os.fspath(sheet),
        warnings=tuple(warnings),
    )


def _check_names(out: PathArg, sheet: PathArg | None) -> None:
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            "the page is HTML", file=out, fix="end its name in .html; a spreadsheet goes to --sheet"
        )
    if sheet is not None:
        sheet_format(sheet)


def _entries(
    items: Sequence[Item],
    drawn: Mapping[str, float],
    strata: Strata,
    rubric: Rubric,
    case: Callable[[Item], Case],
) -> Iterator[Entry]:
    by_id = {item.id: item for item in items}
    with progress("Gathering evidence", len(drawn)) as advance:
        for name, probability in drawn.items():
            item = by_id[name]
            card = card_of(case(item), rubric)
            yield Entry(name, card, item.person, probability, strata.tags_of(name))
            advance(1)


def _questionnaire(rubric: Rubric, entries: Sequence[Entry], *, of_claims: bool) -> Questionnaire:
    """Named for what raters see, so that saved progress fits every page of that name."""
    asked = [entry for entry in entries if entry.card.criteria]
    if not asked:
        raise InputError(
            f"no criterion of '{rubric.name}' applies to any item that was drawn",
            fix="give the items what the rubric's `applies_when` asks for, or raise --n",
        )
    name = short_hash([rubric.hash, [[entry.id, entry.card.model_dump()] for entry in asked]])
    return Questionnaire(name, rubric, asked, of_claims)


def _mismatches(items: Sequence[Item], judge: LabelSet, file: str | None) -> Iterator[str]:
    """Raises InputError if the verdicts are of other items."""
    judge.require_same_replies({item.id: item for item in items}, file)
    ids = [item.id for item in items]
    unjudged = [one for one in ids if one not in judge.by_id]
    if len(unjudged) == len(ids):
        raise InputError(
            f"no id in common; the verdicts have {listed(list(judge.by_id)[:3])}, "
            f"and the items {listed(ids[:3])}",
            file=judge.source,
            fix="pass the verdicts of these items, under the same ids",
        )
    if unjudged:
        yield f"{len(unjudged):,} item(s) have no verdict, and are a stratum: {listed(unjudged)}."
    if strangers := sorted(judge.by_id.keys() - ids):
        yield f"{len(strangers):,} judged id(s) are not among the items: {listed(strangers)}."


def _differences_from_judge(judge: LabelSet, rubric: Rubric, builder: CaseBuilder) -> Iterator[str]:
    signature = judge.rows[0].tags.get("signature")
    if not isinstance(signature, dict):
        return
    if signature.get("rubric_hash", rubric.hash) != rubric.hash:
        yield f"The verdicts are on another rubric, or version of it: '{signature.get('rubric')}'."
        return
    ours = builder.describe()
    for source in ("history", "persona"):
        key = f"with_{source}"
        if signature.get(key, ours[key]) != ours[key]:
            advice = "pass" if signature[key] else "leave out"
            yield f"Raters will not see what the judge saw: {advice} --{source}."
