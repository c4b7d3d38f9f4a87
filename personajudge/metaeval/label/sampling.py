"""Drawing a stratified sample of fixed size, in which every item has a known chance above zero.

An item's stratum comes from the judge's labels, and from the columns asked for.
"""

import logging
import os
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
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
    PersonaSource,
    read_history,
    read_personas,
)
from personajudge.core.readers.columns import PERSON_NAMES, folded
from personajudge.core.readers.notices import listed
from personajudge.core.readers.rows import scalar_text
from personajudge.core.records import Item, Label, Persona
from personajudge.core.signature import short_hash
from personajudge.judge.case_builder import CaseBuilder, HistoryTokens
from personajudge.judge.pairwise.orders import PairCaseBuilder
from personajudge.judge.pairwise.pairs import A, B, Pair, holds_pairs, read_pairs, rereadable
from personajudge.judge.pairwise.questions import by_place, preferences
from personajudge.judge.replies import ReplySource, read_replies
from personajudge.judge.validation import check_items, placing_errors_in
from personajudge.metaeval.label.claims import (
    claim_cases,
    claim_items,
    claim_rubric,
    read_decisions,
)
from personajudge.metaeval.label.forms import (
    UNFILLED_SHEET,
    Entry,
    Questionnaire,
    card_of,
    render_page,
    write_sheet,
)
from personajudge.metaeval.label.results import LabelResult, StratumCount
from personajudge.metaeval.labels import (
    JudgeSource,
    LabelSet,
    declared_labels,
    is_number,
    read_label_set,
)
from personajudge.reconstruction.results import ScoreResult
from personajudge.rubrics import Rubric, RubricSource, load_rubric
from personajudge.rubrics.loading import parts_of

log = logging.getLogger("personajudge")

Stratum = tuple[str, ...]

_PAGE = page_of("a labelling page", "Label: ")
_NONE = "(none)"
_MOST_NUMBERS = 11
_BANDS = 4


def label(
    items: ReplySource | ScoreResult,
    rubric: RubricSource | None = None,
    *,
    out: PathArg,
    against: ReplySource | None = None,
    verdicts: JudgeSource | None = None,
    history: HistorySource | None = None,
    persona: PersonaSource | None = None,
    character: PathArg | None = None,
    history_tokens: HistoryTokens | None = None,
    n: int = 100,
    by: str | Sequence[str] = (),
    seed: int = 0,
    sheet: PathArg | None = None,
    cache_dir: PathArg | None = None,
    force: bool = False,
) -> LabelResult:
    """Draw a sample of replies, pairs or claims, and write a page on which people label it.

    Args:
        items: The replies or the chat log, as for `grade`; or pairs, as for `pairwise`. With no
            rubric, else the claims: what `score` returned, or either of its files.
        rubric: Built-in names, a YAML file or a mapping, as for `grade`.
        out: The HTML page to write.
        against: The other replies, to have pairs labelled. `items` is then A, and this is B.
        verdicts: Any judge's verdicts. Its rare labels are drawn more often, and none is shown.
        history: The chats that evidence is cited from, or found in.
        persona: Gold personas, if the judge had them.
        character: The character card, if the judge had one from a file.
        history_tokens: How much of the history the judge was shown.
        n: How many items to draw. All are taken if there are no more.
        by: Columns or tags to stratify by.
        seed: The same seed and inputs give the same page.
        sheet: An .xlsx or .csv file to write the same sample to.
        cache_dir: The cache, for the search of the history.
        force: Replace a file that is no earlier output of this kind.
    """
    _check_settings(n, out, sheet)
    inputs = (items, against, *parts_of(rubric or ()), verdicts, history, persona, character)
    page_file = output_file(out, _PAGE, *inputs, force=force)
    sheet_file = output_file(sheet, UNFILLED_SHEET, *inputs, force=force)
    decisions, warnings = [], list[str]()
    items = rereadable(items)
    of_pairs = against is not None or (not isinstance(items, ScoreResult) and holds_pairs(items))
    if of_pairs:
        rules = preferences(rubric)
        pairs = read_pairs(items, against, history, rules, character=character)
        found, messages, warnings = list(pairs.items), pairs.messages, [*pairs.warnings]
    elif rubric is None:
        decisions = read_decisions(items)
        rules = claim_rubric(
            decisions, with_history=history is not None, with_gold=persona is not None
        )
        found = list(claim_items(decisions, rules))
        ids = {one.id for one in found}
        verdicts = [one for one in decisions if one.id in ids] if verdicts is None else verdicts
        messages = None if history is None else read_history(history)
    elif isinstance(items, ScoreResult):
        raise InputError("claims have questions of their own", fix="leave out the rubric")
    else:
        rules = load_rubric(rubric)
        replies = read_replies(items, history, rules, character=character)
        found, messages = list(replies.items), replies.messages
    personas = None if persona is None else read_personas(persona)
    if decisions and personas is not None and all(one.person for one in personas):
        # As in `score`, the claims of someone whom gold lacks are extra, and no error.
        strangers = {one.person for one in found} - {one.person for one in personas}
        personas += [Persona(person=name) for name in strangers]
    scales = declared_labels(rubric=rules)
    judge = None if verdicts is None else read_label_set(verdicts, "judge's", scales=scales)
    if judge is not None and all("sample" in one for one in judge.signatures()):
        # Labels for the replies that `grade` did not draw would have no verdict beside them.
        found = [item for item in found if item.id in judge.by_id] or found
    strata = stratify(found, rules, judge, [by] if isinstance(by, str) else by)
    drawn = draw(strata.of_items, n, seed)
    settings = engine_settings(cache_dir=cache_dir)
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        build = PairCaseBuilder if of_pairs else CaseBuilder
        builder = build(rules, messages, personas, models, history_tokens=history_tokens)
        with placing_errors_in(file_of(items)):
            warnings += check_items(found, rules, builder)
        if judge is not None:
            warnings += _mismatches(found, judge, file_of(items))
            warnings += (
                ()
                if decisions
                else _differences_from_judge(judge, rules, builder, character is not None)
            )
        case = claim_cases(decisions, found, rules, builder, models) if decisions else builder.case
        by_id, entries = {item.id: item for item in found}, []
        with progress("Gathering evidence", len(drawn)) as advance:
            for name, chance in drawn.items():
                first = random.Random(f"order {seed} {name}").choice((A, B)) if of_pairs else None
                card, tags = card_of(case(by_id[name]), rules, first), strata.tags_of(name)
                entries.append(Entry(name, card, by_id[name].person, chance, tags, first))
                advance(1)
    sample = _questionnaire(
        by_place(rules) if of_pairs else rules, entries, of_claims=bool(decisions)
    )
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


def _check_settings(n: int, out: PathArg, sheet: PathArg | None) -> None:
    if n < 1:
        raise InputError(f"cannot draw {n} items", fix="give --n as 1 or more")
    if Path(out).suffix.lower() not in (".html", ".htm"):
        fix = "end its name in .html; a spreadsheet goes to --sheet"
        raise InputError("the page is HTML", file=out, fix=fix)
    if sheet is not None and Path(sheet).suffix.lower() not in (".xlsx", ".csv"):
        raise InputError("a sheet is xlsx or CSV", file=sheet, fix="end its name in .xlsx or .csv")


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
    if judge.are_preferences and not isinstance(items[0], Pair):
        raise InputError(
            "these verdicts are on pairs of replies",
            file=judge.source,
            fix="give `label` both files, as you gave them to `pairwise`",
        )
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


def _differences_from_judge(
    judge: LabelSet, rubric: Rubric, builder: CaseBuilder, has_card: bool
) -> Iterator[str]:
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
    tokens = signature.get("history_tokens")
    if tokens and ours.get("history_tokens", tokens) != tokens:
        yield f"Raters will not see what the judge saw: pass --history-tokens {tokens}."
    if signature.get("character") and not has_card:
        yield "Raters will not see what the judge saw: pass --character."


@dataclass(frozen=True)
class Strata:
    """A stratum is a verdict for each of `criteria`, then a value for each of `columns`."""

    criteria: tuple[str, ...]
    columns: tuple[str, ...]
    of_items: dict[str, Stratum]

    def tags_of(self, item: str) -> dict[str, str]:
        """Less the person, who has a field of their own."""
        values = zip(self.columns, self.of_items[item][len(self.criteria) :], strict=True)
        return {column: value for column, value in values if value != _NONE and column != "person"}

    def counts(self, drawn: Collection[str]) -> tuple[StratumCount, ...]:
        sizes = Counter(self.of_items.values())
        taken = Counter(self.of_items[item] for item in drawn)
        chances = inclusion_probabilities(sizes, len(drawn))
        return tuple(
            StratumCount(
                verdicts=dict(zip(self.criteria, name, strict=False)),
                tags=dict(zip(self.columns, name[len(self.criteria) :], strict=True)),
                items=sizes[name],
                drawn=taken[name],
                inclusion_probability=chances[name],
            )
            for name in sorted(sizes, key=lambda name: (-sizes[name], name))
        )


def stratify(
    items: Sequence[Item], rubric: Rubric, judge: LabelSet | None, by: Sequence[str]
) -> Strata:
    verdicts = {} if judge is None else _verdicts(judge, rubric)
    tags = dict(_column(items, name) for name in by)
    parts = [*verdicts.values(), *tags.values()]
    of_items = {item.id: tuple(part.get(item.id, _NONE) for part in parts) for item in items}
    return Strata(tuple(verdicts), tuple(tags), of_items)


def _verdicts(judge: LabelSet, rubric: Rubric) -> dict[str, dict[str, str]]:
    """On the rubric's criteria; if the judge has none of those, on its own."""
    found = judge.by_criterion()

    def said(rows: Sequence[Label]) -> str:
        labels = {
            (judge.label_of(row) or _NONE) if row.status == "scored" else f"({row.status})"
            for row in rows
        }
        return "/".join(sorted(labels))

    names = [one.id for one in rubric.criteria if one.id in found] or sorted(found)
    return {
        name: _banded({item: said(rows) for item, rows in found[name].by_id.items()})
        for name in names
    }


def _banded(labels: dict[str, str]) -> dict[str, str]:
    """Continuous scores would put each item in a stratum of its own."""
    numbers = {item: float(said) for item, said in labels.items() if is_number(said)}
    if len(set(numbers.values())) <= _MOST_NUMBERS:
        return labels
    low = min(numbers.values())
    step = (max(numbers.values()) - low) / _BANDS
    bands = [f"{low + at * step:.3g} to {low + (at + 1) * step:.3g}" for at in range(_BANDS)]
    return labels | {
        item: bands[min(int((number - low) / step), _BANDS - 1)] for item, number in numbers.items()
    }


def _column(items: Sequence[Item], asked: str) -> tuple[str, dict[str, str]]:
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for item in items:
        cells = {**item.tags, "person": item.person, "needs_memory": item.needs_memory}
        for name, value in cells.items():
            if value is not None:
                columns[name][item.id] = scalar_text(value).strip() or _NONE
    wanted = "person" if folded(asked) in map(folded, PERSON_NAMES) else folded(asked)
    for name, values in columns.items():
        if folded(name) == wanted:
            return name, values
    raise InputError(
        f"the items have no column '{asked}' to stratify by",
        fix=f"give --by one of {listed(sorted(columns))}" if columns else "leave out --by",
    )


def draw(strata: Mapping[str, Stratum], n: int, seed: int) -> dict[str, float]:
    """The inclusion probability of each id drawn, in an order that tells nothing of the strata.

    The draw is systematic, so a stratum gets its share rounded up or down at random. Fixed
    rounding would give small strata no chance at all when there are more of them than `n`.
    """
    members = defaultdict(list)
    for item in sorted(strata):
        members[strata[item]].append(item)
    chances = inclusion_probabilities({name: len(ids) for name, ids in members.items()}, n)
    chance = random.Random(f"sample {seed}")
    reached, drawn = chance.random(), list[tuple[str, float]]()
    for stratum in sorted(members):
        ids = members[stratum]
        reached += chances[stratum] * len(ids)
        count = len(ids) if chances[stratum] == 1 else int(reached) - len(drawn)
        drawn += [(item, chances[stratum]) for item in chance.sample(ids, count)]
    chance.shuffle(drawn)
    return dict(drawn)


def inclusion_probabilities(sizes: Mapping[Stratum, int], n: int) -> dict[Stratum, float]:
    """Half of the sample goes by size, and half evenly to each stratum.

    So rare labels are seen, and yet no label weighs more than twice what it would in a simple
    sample. What a small stratum cannot take goes to the others.
    """
    items = sum(sizes.values())
    if n >= items:
        return dict.fromkeys(sizes, 1.0)
    pull = {name: 1 / items + 1 / (len(sizes) * size) for name, size in sizes.items()}
    room, total = n, sum(pull[name] * size for name, size in sizes.items())
    chances = {}
    for name in sorted(sizes, key=lambda name: (sizes[name], name)):
        chances[name] = min(1.0, round(room * pull[name] / total, 12))
        if chances[name] == 1:
            room, total = room - sizes[name], total - pull[name] * sizes[name]
    return chances
