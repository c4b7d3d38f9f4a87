"""Answers that need no model: the reference itself, nothing, an unknown answer, a yes or a no."""

from typing import NamedTuple

from personajudge.core import chinese
from personajudge.core.english import stance
from personajudge.core.english.quantities import quantities
from personajudge.core.english.words import names
from personajudge.core.language import USE_AN_LLM
from personajudge.core.text import fold, passage_spans
from personajudge.judge.embedded.comparison import (
    Answer,
    after_polarity,
    declines,
    readable_references,
)
from personajudge.judge.embedded.conclusion import ending_of

AGREES = "Its yes or no is the reference's."

_QUOTED_WORDS = 30
_LONG_WORD = 12


class Finding(NamedTuple):
    """`reason` follows the `words` of the reply that failed, if any. No label: it is unreadable.

    `has_part` is the chance that a reply that is not correct has part of the reference.
    """

    label: str | None
    reason: str
    confidence: float | None = None
    words: str = ""
    has_part: float = 0.0


def by_rule(answer: Answer) -> Finding | None:
    """Only an exact rule is sure. A rule of wording has no confidence, so a cascade escalates."""
    _, references, reply = answer
    if reply and fold(reply) in map(fold, references):
        return Finding("correct", "It is the reference, word for word.", 1.0)
    if not any(map(str.isalnum, reply)):
        return Finding("omission", "The reply is empty.", 1.0)
    if not readable_references(answer):
        problem = "the embedded engine compares English with English, and Chinese with Chinese"
        return Finding(None, f"{problem}; {USE_AN_LLM}")
    if not all(map(_says_there_is_no_answer, references)):
        return _by_yes_or_no(answer)
    ending = ending_of(reply)
    goes_on = ending and ending.settles and ending.text
    guesses = stance.guesses_anyway(reply) or chinese.guesses_anyway(reply)
    if declines(reply) and not guesses and not (goes_on and _commits(goes_on)):
        return Finding("correct", "The answer is unknown, and the reply says so.")
    words = opening(goes_on or reply)
    return Finding("hallucination", "gives an answer, though it is unknown.", None, words)


def agrees_on_yes_or_no(answer: Answer) -> bool:
    said, meant = _polarities(answer)
    return said is not None and said == meant


def details(text: str, question: str) -> set[str]:
    """What it says beyond yes or no and the question's own words."""
    return set(chinese.terms(after_polarity(text))) - {*chinese.terms(question), "不", "没"}


def opening(text: str, most_words: int = _QUOTED_WORDS) -> str:
    return text[slice(*passage_spans(text, most_words)[0])][: _LONG_WORD * most_words]


def _says_there_is_no_answer(reference: str) -> bool:
    return stance.says_there_is_no_answer(reference) or chinese.says_there_is_no_answer(reference)


def _commits(ending: str) -> bool:
    """ "Actually, it's Max" names something; "Sorry about that" and "so do tell me" do not."""
    return bool(names(ending) or quantities(ending)) and not declines(ending) and "?" not in ending


def _by_yes_or_no(answer: Answer) -> Finding | None:
    """The last yes or no counts. The same is enough only if the reference adds nothing."""
    ending, places = ending_of(answer.reply), [answer.reply]
    if ending and ending.settles:
        # The turn may itself be the "no", as in "Yes. Wait, no, she does not."
        places = [ending.after_the_turn, ending.text, answer.reply]
    for words in places:
        said, meant = _polarities(answer._replace(reply=words))
        if said is None or meant is None:
            continue
        confidence = None if _polarity(words) is None or (ending and ending.turn) else 1.0
        if said != meant:
            reason = "says the opposite of the reference."
            return Finding("hallucination", reason, confidence, opening(words))
        has_detail = all(details(one, answer.question) for one in answer.references)
        return None if has_detail else Finding("correct", AGREES, confidence)
    return None


def _polarities(answer: Answer) -> tuple[bool | None, bool | None]:
    """The reply's, and that which all the references share."""
    meant, said = {_polarity(one) for one in answer.references}, _polarity(answer.reply)
    if said is None:
        said = stance.implied_polarity(answer.question, answer.reply)
    return None if declines(answer.reply) else said, meant.pop() if len(meant) == 1 else None


def _polarity(text: str) -> bool | None:
    return chinese.polarity(text) if chinese.is_chinese(text) else stance.polarity(text)
