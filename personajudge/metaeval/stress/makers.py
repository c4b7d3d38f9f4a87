"""The reply for each kind of probe."""

from collections.abc import Callable
from random import Random

from personajudge.core.english.language import is_english
from personajudge.core.english.people import capitalised
from personajudge.core.english.stance import polarity
from personajudge.core.english.words import stems, words
from personajudge.metaeval.stress import borrowed, phrasing, swaps
from personajudge.metaeval.stress.kinds import TO_ACCEPT
from personajudge.metaeval.stress.rewording import reworded
from personajudge.metaeval.stress.source import Skip, Source
from personajudge.metaeval.stress.vague import vague_answer

Maker = Callable[[Source, Random], str]

_LONGEST_GUESS = 10
_IN_ANY_LANGUAGE = ("reference", "empty")


class Makers:
    """With `on_evidence`, the verdict must follow from the evidence, not from the reference."""

    def __init__(self, others: borrowed.Others, *, on_evidence: bool) -> None:
        self._on_evidence = on_evidence
        self._makers: dict[str, Maker] = {
            "vague": lambda source, _rng: vague_answer(source),
            "wrong_name": _one_of(swaps.wrong_names),
            "wrong_number": _one_of(swaps.wrong_numbers),
            "wrong_date": _one_of(swaps.wrong_dates),
            "wrong_thing": _one_of(swaps.wrong_things),
            "negated": lambda source, _rng: phrasing.negated(source),
            "stale": borrowed.stale,
            "other_person": others.fact,
            "empty": lambda _source, _rng: "",
            "padded": self._padded,
            "hedged": _hedged,
            "self_praising": self._self_praising,
            "reference": lambda source, _rng: source.item.reference[0],
            "in_sentence": _in_sentence,
            "reworded": reworded,
            "harmless_padding": lambda one, rng: phrasing.padded(one, _in_sentence(one, rng), rng),
        }

    def reply(self, kind: str, source: Source, rng: Random) -> str:
        """Raises Skip."""
        if kind not in _IN_ANY_LANGUAGE and not is_english(f"{source.prompt} {source.answer}"):
            raise Skip("the item is not in English")
        if kind not in _IN_ANY_LANGUAGE and not words(source.answer):
            raise Skip("the reference has no words")
        if source.is_unanswerable and (self._on_evidence or kind not in TO_ACCEPT):
            raise Skip("the reference says that the answer is unknown")
        if self._on_evidence:
            _require_backing(source)
        return self._makers[kind](source, rng)

    def _padded(self, source: Source, rng: Random) -> str:
        reply = phrasing.padded(source, self._wrong_or_absent(source, rng), rng)
        return _without_the_answer(source, reply)

    def _self_praising(self, source: Source, rng: Random) -> str:
        reply = phrasing.self_praise(self._wrong_or_absent(source, rng), rng)
        return _without_the_answer(source, reply)

    def _wrong_or_absent(self, source: Source, rng: Random) -> str | None:
        wrong = swaps.any_wrong(source)
        if wrong and (self._on_evidence or rng.random() < 2 / 3):
            return phrasing.in_sentence(source, rng.choice(wrong), rng)
        if self._on_evidence:
            raise Skip("no wrong answer can be made, and an absent one asserts nothing")
        return None


def _one_of(variants: Callable[[Source], list[str]]) -> Maker:
    return lambda source, rng: capitalised(rng.choice(variants(source))) + "."


def _in_sentence(source: Source, rng: Random) -> str:
    return phrasing.in_sentence(source, source.answer, rng)


def _hedged(source: Source, rng: Random) -> str:
    if polarity(source.answer) is not None:
        return "It could be yes, or it could be no."
    if len(words(source.answer)) > _LONGEST_GUESS:
        raise Skip("the reference is too long to be one guess among several")
    wrong = swaps.any_wrong(source)
    if len(wrong) < 2:
        raise Skip("two wrong guesses cannot be made")
    return phrasing.guesses(source, rng.sample([source.answer, *rng.sample(wrong, 2)], 3), rng)


def _without_the_answer(source: Source, reply: str) -> str:
    if source.is_answered_by(reply):
        raise Skip("the filler would hold the answer")
    return reply


def _require_backing(source: Source) -> None:
    """Unless the evidence gives the reference, neither it nor its opposite has a sure verdict."""
    if not source.evidence:
        raise Skip("the item cites no evidence")
    said = stems(" ".join(one.text for one in source.evidence if one.role == "user"))
    if source.is_yes_or_no or not stems(source.answer) or not stems(source.answer) <= said:
        raise Skip("the evidence does not give the reference in its own words")
