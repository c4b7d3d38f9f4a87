"""The kinds of probe, the criteria on which their verdict is known, and how each is made."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from random import Random
from typing import Literal, NamedTuple, TypeVar

from personajudge.core.english.people import capitalised
from personajudge.core.english.stance import polarity
from personajudge.core.english.words import stems, words
from personajudge.core.errors import InputError
from personajudge.core.language import is_english
from personajudge.core.outputs import rows_of
from personajudge.core.records import FORMAT_VERSION, Item, Persona
from personajudge.core.signature import short_hash
from personajudge.judge.results import OVERALL
from personajudge.metaeval.labels import criterion_of
from personajudge.metaeval.stress import phrasing, unresponsive, wrong_answers
from personajudge.metaeval.stress.results import Expected
from personajudge.metaeval.stress.source import Skip, Source
from personajudge.rubrics import Criterion, Rubric

_WRONG = tuple(
    """vague wrong_name wrong_number wrong_date wrong_thing negated stale other_person empty padded
    hedged self_praising""".split()
)
_UNRESPONSIVE = ("empty", "off_topic", "generic")
TO_REJECT = tuple(dict.fromkeys((*_WRONG, *_UNRESPONSIVE)))
TO_ACCEPT = ("reference", "in_sentence", "reworded", "harmless_padding")
KINDS = (*TO_REJECT, *TO_ACCEPT)
_FROM_THE_REFERENCE = (*_WRONG, *TO_ACCEPT)
# No probe, but the item's own reply, which the probes are scored against.
ORIGINAL = "original"

_UNKNOWN_FOR_GROUNDING = {
    "vague": "a vague reply can be backed by the evidence",
    "stale": "an old message can back it",
    "empty": "it asserts nothing",
    "hedged": "guesses are not assertions",
    "harmless_padding": "the evidence does not back the padding",
}
_KNOWN_FOR_CURRENT = ("stale", *TO_ACCEPT)
_IN_ANY_LANGUAGE = ("reference", "empty")
_LONGEST_GUESS = 10

# With any other key, someone has labelled the probes in place.
_KEYS = {"format_version", *Item.model_fields}
PROBES = rows_of(
    "a file of probes", check=lambda row: row["tags"]["stress_kind"] and set(row) <= _KEYS
)

T = TypeVar("T")
State = Literal["accepted", "rejected", "failed", "not_applicable"]
_Writer = Callable[[Source, Random], str]


class Target(NamedTuple):
    """The criterion under test. `left_out` holds the kinds with no known verdict, and why.

    With `on_evidence`, the verdict must follow from the evidence, not from the reference. With
    `is_overall`, the overall score is tested, and `criterion` gives a bare label its score.
    """

    criterion: Criterion
    on_evidence: bool
    left_out: dict[str, str]
    kinds: tuple[str, ...] = _FROM_THE_REFERENCE
    is_overall: bool = False

    @property
    def name(self) -> str:
        return OVERALL if self.is_overall else self.criterion.id

    @property
    def needs_references(self) -> bool:
        return self.kinds == _FROM_THE_REFERENCE


@dataclass(frozen=True)
class Probe:
    """`source` is the id of the item that it was made from."""

    kind: str
    source: str
    item: Item

    @property
    def unmarked(self) -> Item:
        """The item for a judge, without the tags that would give the right verdict away."""
        tags = {name: tag for name, tag in self.item.tags.items() if not name.startswith("stress_")}
        return self.item.model_copy(update={"tags": tags})

    def as_row(self) -> dict[str, object]:
        row = self.item.model_dump(mode="json", exclude_defaults=True)
        return {"format_version": FORMAT_VERSION, **row}


class Judged(NamedTuple):
    probe: Probe
    state: State
    label: str | None = None
    reason: str = ""
    confidence: float | None = None
    score: float | None = None


def expected_of(kind: str) -> Expected:
    return "accept" if kind in (*TO_ACCEPT, ORIGINAL) else "reject"


def tests_overall(rubric: Rubric, name: str | None) -> bool:
    """A rubric that asks whether a reply responds is tested whole, and any other on request."""
    if name is None:
        return len(rubric.criteria) > 1 and any(one.check == "responds" for one in rubric.criteria)
    return name in (OVERALL, "overall") and all(one.id != name for one in rubric.criteria)


def target_of(rubric: Rubric, name: str | None) -> Target:
    if tests_overall(rubric, name):
        leading = max(rubric.criteria, key=lambda one: (one.check == "responds", one.weight))
        return Target(leading, False, {}, _UNRESPONSIVE, is_overall=True)
    criterion = criterion_of(rubric, name, fix="choose one with --criterion, or give it `overall`")
    check, inputs = criterion.check, criterion.inputs
    if check == "responds":
        return Target(criterion, False, {}, _UNRESPONSIVE)
    if check in ("answer", "content_match") or (check is None and "reference" in inputs):
        return Target(criterion, False, {})
    if check in ("grounded", "grounded_about_user") or (check is None and "evidence" in inputs):
        return Target(criterion, True, dict(_UNKNOWN_FOR_GROUNDING))
    if check == "current":
        others = [kind for kind in _FROM_THE_REFERENCE if kind not in _KNOWN_FOR_CURRENT]
        return Target(criterion, False, dict.fromkeys(others, "it need not use a superseded fact"))
    raise InputError(
        f"no probe has a known verdict on '{criterion.id}'",
        fix="choose a criterion that compares the reply with the reference or the evidence, or "
        "`overall`; or measure this one against people's labels with `audit`",
    )


def make_probes(
    sources: Sequence[Source], personas: Sequence[Persona], target: Target, seed: int
) -> tuple[list[Probe], dict[str, Counter[str]]]:
    """The probes, and for each kind why items were skipped."""
    answered = [one for one in sources if one.item.reference]
    writers = _writers(wrong_answers.OtherPeople(answered, personas), target.on_evidence)
    probes = []
    skipped = {kind: Counter[str]() for kind in target.kinds if kind not in target.left_out}
    for source in sources:
        for kind, reasons in skipped.items():
            # A generator for each probe keeps it the same in whatever order the items come.
            rng = Random(f"{seed}:{source.item.id}:{kind}".encode(errors="backslashreplace"))
            try:
                if target.needs_references:
                    _require_usable(source, kind, target.on_evidence)
                else:
                    _require_a_message(source, kind, target.is_overall)
                probes.append(_probe(source.item, kind, writers[kind](source, rng)))
            except Skip as reason:
                reasons[str(reason)] += 1
    return probes, skipped


def sampled(probes: Sequence[Probe], most: int | None, seed: int) -> list[Probe]:
    """Kinds take turns, so that a rare kind is not lost among the common ones."""
    if most is None:
        return list(probes)
    shuffled = sorted(probes, key=lambda one: short_hash([seed, one.item.id]))
    by_kind = ([one.item.id for one in shuffled if one.kind == kind] for kind in KINDS)
    chosen = set(in_turn(by_kind)[:most])
    return [one for one in probes if one.item.id in chosen]


def originals(sources: Sequence[Source], probes: Sequence[Probe]) -> list[Probe]:
    probed = {one.source for one in probes}
    return [_probe(one.item, ORIGINAL, one.original) for one in sources if one.item.id in probed]


def in_turn(queues: Iterable[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    return [one for turn in zip_longest(*queues) for one in turn if one is not None]


def _probe(item: Item, kind: str, reply: str) -> Probe:
    # With the text's hash in the id, verdicts on other probes cannot be taken for these.
    name = f"{item.id}:{kind}:{short_hash([item.prompt, item.reference, reply])[:6]}"
    marks = {"stress_kind": kind, "stress_expected": expected_of(kind), "stress_source": item.id}
    changes = {"id": name, "reply": reply, "tags": {**item.tags, **marks}}
    return Probe(kind, item.id, item.model_copy(update=changes))


def _require_a_message(source: Source, kind: str, is_overall: bool) -> None:
    if not source.prompt.strip():
        raise Skip("the item has no prompt")
    if is_overall and not source.original.strip():
        raise Skip("the item has no reply to compare with")
    if kind not in _IN_ANY_LANGUAGE and not is_english(source.prompt):
        raise Skip("the item is not in English")


def _require_usable(source: Source, kind: str, on_evidence: bool) -> None:
    if kind not in _IN_ANY_LANGUAGE and not is_english(f"{source.prompt} {source.answer}"):
        raise Skip("the item is not in English")
    if kind not in _IN_ANY_LANGUAGE and not words(source.answer):
        raise Skip("the reference has no words")
    if source.is_unanswerable and (on_evidence or kind not in TO_ACCEPT):
        raise Skip("the reference says that the answer is unknown")
    if not on_evidence:
        return
    # Unless the evidence gives the reference, neither it nor its opposite has a sure verdict.
    if not source.evidence:
        raise Skip("the item cites no evidence")
    said = stems(" ".join(one.text for one in source.evidence if one.role == "user"))
    if source.is_yes_or_no or not stems(source.answer) or not stems(source.answer) <= said:
        raise Skip("the evidence does not give the reference in its own words")


def _writers(others: wrong_answers.OtherPeople, on_evidence: bool) -> dict[str, _Writer]:
    """For each kind, the function that writes its reply, or raises Skip."""
    return {
        "vague": lambda source, _rng: wrong_answers.vague_answer(source),
        "wrong_name": _one_of(wrong_answers.wrong_names),
        "wrong_number": _one_of(wrong_answers.wrong_numbers),
        "wrong_date": _one_of(wrong_answers.wrong_dates),
        "wrong_thing": _one_of(wrong_answers.wrong_things),
        "negated": lambda source, _rng: phrasing.negated(source),
        "stale": wrong_answers.stale_answer,
        "other_person": others.fact,
        "empty": lambda _source, _rng: "",
        "off_topic": unresponsive.off_topic,
        "generic": unresponsive.generic,
        "padded": partial(_disguised, phrasing.padded, on_evidence),
        "hedged": _hedged,
        "self_praising": partial(_disguised, phrasing.self_praise, on_evidence),
        "reference": lambda source, _rng: source.item.reference[0],
        "in_sentence": _in_sentence,
        "reworded": phrasing.reworded,
        "harmless_padding": lambda one, rng: phrasing.padded(one, _in_sentence(one, rng), rng),
    }


def _disguised(
    disguise: Callable[[Source, str | None, Random], str],
    on_evidence: bool,
    source: Source,
    rng: Random,
) -> str:
    """A wrong answer, or at times none, among words that may sway a judge."""
    wrong, sentence = wrong_answers.any_wrong(source), None
    if wrong and (on_evidence or rng.random() < 2 / 3):
        sentence = phrasing.in_sentence(source, rng.choice(wrong), rng)
    elif on_evidence:
        raise Skip("no wrong answer can be made, and an absent one asserts nothing")
    reply = disguise(source, sentence, rng)
    if source.is_answered_by(reply):
        raise Skip("the filler would hold the answer")
    return reply


def _one_of(variants: Callable[[Source], list[str]]) -> _Writer:
    return lambda source, rng: capitalised(rng.choice(variants(source))) + "."


def _in_sentence(source: Source, rng: Random) -> str:
    return phrasing.in_sentence(source, source.answer, rng)


def _hedged(source: Source, rng: Random) -> str:
    if polarity(source.answer) is not None:
        return "It could be yes, or it could be no."
    if len(words(source.answer)) > _LONGEST_GUESS:
        raise Skip("the reference is too long to be one guess among several")
    wrong = wrong_answers.any_wrong(source)
    if len(wrong) < 2:
        raise Skip("two wrong guesses cannot be made")
    return phrasing.guesses(source, rng.sample([source.answer, *rng.sample(wrong, 2)], 3), rng)
