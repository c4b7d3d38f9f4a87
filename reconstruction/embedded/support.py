"""Whether a passage of the history says a claim, and of whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from personajudge.core.english.clauses import without_other_people
from personajudge.core.english.people import (
    SUBJECT,
    as_if_about_the_speaker,
    capitalised,
    kin_mentioned,
    rename,
)
from personajudge.core.english.verbs import is_intent, mentions_an_end
from personajudge.core.english.words import covering, is_negated, share_covered, stems
from personajudge.core.models.embedded import EmbeddedModels, Features, Inference
from personajudge.core.models.embedded.signals import bounded, inference_signals, wording_signals
from personajudge.core.records import Message
from personajudge.core.retrieval import Passage
from personajudge.core.text import sentence_spans, sentences
from personajudge.reconstruction.statements import Statement

# "own": what the person says of themselves. The rest are what would have to be true of the
# person for the claim to come from a relative's life, from the other speaker's, or from what
# the other speaker says to them.
View = Literal["own", "relative", "other speaker", "told"]

_MOST_SENTENCES = 3
_TERSE_WORDS = 5
_ANSWER_WORDS = 20
_ADDRESSES = re.compile(r"(?i)\b(?:your|(?<!thank )you(?! know)|sounds|congrats|congratulations)\b")


@dataclass(frozen=True)
class Reading:
    """A passage reworded as statements about the user. `span` is the part to quote."""

    claim: Statement
    view: View
    span: Passage
    focus: str
    whole: str
    previous_turn: str

    @property
    def with_question(self) -> str:
        """ "Three years now" says nothing without the question that it answers."""
        question = (sentences(self.previous_turn) or [""])[-1]
        is_short_answer = question.endswith("?") and len(self.whole.split()) <= _ANSWER_WORDS
        if self.view != "own" or not is_short_answer:
            return self.focus
        return f"{rename(question, 'second', SUBJECT)} {self.whole}"

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        """What the entailment model is asked. Mostly the two are one."""
        return (self.focus, self.claim.text), (self.with_question, self.claim.text)


def readings(claim: Statement, passage: Passage, history: Sequence[Message]) -> list[Reading]:
    message = history[passage.message]
    text = message.text[passage.start : passage.end]
    spans = [(passage.start + start, passage.start + end) for start, end in sentence_spans(text)]
    if message.role == "user":
        # Asking, or reacting to the other's news, is not telling.
        spans = [span for span in spans if not _is_for_the_listener(message.text[slice(*span)])]
    if not spans:
        return []
    telling = _telling(claim.text, message.text, spans)
    focus, whole = (" ".join(message.text[a:b] for a, b in one) for one in (telling, spans))
    before = history[passage.message - 1] if passage.message else None
    if before and before.session != message.session:
        before = None
    listener = (before.speaker if before and before.role != message.role else None) or "someone"
    span = Passage(passage.message, telling[0][0], telling[-1][1])

    def read(view: View, *texts: str) -> Reading:
        you = SUBJECT if view == "told" else listener
        first, second = (rename(rename(one, "first", SUBJECT), "second", you) for one in texts)
        return Reading(claim, view, span, capitalised(first), second, before.text if before else "")

    if message.role != "user":
        theirs = [span for span in spans if not _is_for_the_listener(message.text[slice(*span)])]
        is_theirs = message.speaker and not set(theirs).isdisjoint(telling)
        return [read("other speaker" if is_theirs else "told", focus, whole)]
    if kin_mentioned(claim.text) or not claim.text.startswith(capitalised(SUBJECT)):
        return [read("own", focus, whole)]
    own = without_other_people(whole)
    found = [read("own", without_other_people(focus) or own, own)] if own else []
    if borrowed := as_if_about_the_speaker(focus):
        found.append(read("relative", borrowed, as_if_about_the_speaker(whole) or whole))
    return found


def support_features(models: EmbeddedModels, candidates: Sequence[Reading]) -> list[Features]:
    """All of them, for fitting."""
    found = iter(models.infer([pair for one in candidates for pair in one.pairs]))
    return [
        with_inferences(one, row, next(found), next(found))
        for one, row in zip(candidates, wording_features(models, candidates), strict=True)
    ]


def wording_features(models: EmbeddedModels, candidates: Sequence[Reading]) -> list[Features]:
    focused = wording_signals(models, [(one.focus, one.claim.text) for one in candidates])
    whole = wording_signals(models, [(one.whole, one.claim.text) for one in candidates])
    in_setting = wording_signals(
        models, [(f"{one.previous_turn} {one.whole}", one.claim.text) for one in candidates]
    )
    answer_cosines = models.cosines([(one.with_question, one.claim.text) for one in candidates])
    rows: list[Features] = []
    for one, focus, passage, around, answer_cosine in zip(
        candidates, focused, whole, in_setting, answer_cosines, strict=True
    ):
        claim = one.claim.text
        is_terse = len(stems(claim)) <= _TERSE_WORDS
        rows.append(
            {
                **{name: value for name, value in focus.items() if name != "length"},
                **{name: around[name] for name in ("name_missing", "name_clash", "number_missing")},
                "answer_cosine": answer_cosine,
                "whole_cosine": passage["cosine"],
                "whole_words_alike": passage["words_alike"],
                "setting_words_alike": around["words_alike"],
                "setting_least_alike": around["least_alike"],
                "terse_least_alike": is_terse * around["least_alike"],
                "is_terse": float(is_terse),
                "long_words_alike": (not is_terse) * passage["words_alike"],
                "long_words_unlike": (not is_terse) * around["words_unlike"],
                "is_bare": float(one.claim.is_bare),
                "value_found": one.claim.is_bare
                * share_covered(stems(one.claim.value), stems(one.whole)),
                "only_intended": float(is_intent(one.focus) and not is_intent(claim)),
                "only_past": float(mentions_an_end(one.focus) and not mentions_an_end(claim)),
                "kin_added": float(bool(kin_mentioned(one.focus) - kin_mentioned(claim))),
                "speaks_of_self": float(SUBJECT in one.focus.lower()),
            }
        )
    return rows


def with_inferences(
    reading: Reading, wording: Features, of_focus: Inference, as_answer: Inference
) -> Features:
    """The inferences are those of `reading.pairs`."""
    focus = inference_signals(of_focus)
    is_denial = is_negated(reading.focus) and not is_negated(reading.claim.text)
    return {
        **wording,
        **focus,
        "answer_entails": bounded(as_answer.entails),
        "terse_entails": wording["is_terse"] * focus["entails"],
        "denied": float(is_denial) * max(0, focus["contradicts"]),
    }


def _is_for_the_listener(sentence: str) -> bool:
    addresses = sentence.endswith("?") or _ADDRESSES.search(sentence)
    return bool(addresses) and not re.search(r"(?i)\b(?:i|im|my|me|we|our)\b", sentence)


def _telling(claim: str, text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The sentences that hold the claim's words, in order; all of them if few do."""
    found, missing = covering(stems(claim), [text[a:b] for a, b in spans], _MOST_SENTENCES)
    chosen = [spans[at] for at in found]
    return spans if share_covered(stems(claim), missing) > 0.5 else sorted(chosen) or spans
