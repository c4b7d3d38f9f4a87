"""How firmly a text commits itself (declining, guessing, yes or no), and its attitude."""

import re

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.verbs import AUXILIARIES, is_hedged, mentions_an_end
from personajudge.core.english.words import is_negated, stems, tidy, words
from personajudge.core.text import memoized

_KNOWING = (
    r"know|recall|remember|sure|certain|aware|tell|say|find|see|determine|answer|confirm|provide"
)
_TELLING = (
    r"mention(?:ed|s)?|specif(?:y|ied)|stated?|provided?|said|say|told|tell|shared?|discuss(?:ed)?"
    r"|recorded|given|indicated?|known|clear|c[oa]mes? up|named?|contain|include|says|tells"
    r"|describe[sd]?|explain(?:s|ed)?|covered|reveal(?:s|ed)?|talk(?:s|ed)? about"
)
# Too little to go on, and not too little time or money.
_TOO_LITTLE = (
    r"(?:not (?:have )?(?:enough|sufficient)|insufficient)"
    r"(?= (?:\w+ )?(?:info\w*|data|details?|context|evidence)\b| to\b| ?(?:[^\w\s]|$))"
)
# An object makes it an answer: "never said goodbye", "not provided by her employer".
_OF_THE_CHAT = (
    r"(?= ?(?:[^\w\s]|$)| (?:this|that|it|any\w*|wh\w+|how|if|explicitly|directly|so far|yet)\b"
    r"|(?: \w+){0,4} (?:info\w*|conversations?|chats?|context|history|text|passage|memor\w+"
    r"|dialogue|messages?|records?|documents?|user|question)\b)"
)
_DECLINES = re.compile(
    rf"(?i)\b(?:(?:i|we) (?:\w+ ){{0,3}}?(?:not|unable to) (?:\w+ ){{0,3}}?(?:{_KNOWING})"
    r"|(?:i|we) (?:\w+ ){0,2}?not have (?:\w+ ){0,3}?(?:information|record|memory|details?|access"
    r"|that)"
    rf"|(?:not|never) (?:\w+ly |been |ever |be )?(?:{_TELLING}|determined|answered|answerable)\b"
    r"(?! (?:no|yes|goodbye|sorry|a word)\b)"
    r"|no (?:\w+ )?(?:information|info|record|mention|memory|idea|evidence|details?|indication"
    r"|data|explanation|insight)|(?:no \w+|none|nothing) (?:is|was|has been) (?:ever )?"
    rf"(?:{_TELLING}|available)|(?:gives?|see|found|offers?) no (?:such|reason)"
    r"|not in (?:anything|what|the (?:chat|conversation|history|record)s?)"
    rf"|not sure|{_TOO_LITTLE}|unanswerable|unspecified|unclear|never came up"
    r"|nothing (?:\w+ ){0,4}?(?:says|mentions|about|on that|indicates)"
    r"|(?:can not|unable to|impossible to|no way to) (?:tell|say|know|determine|find|answer)"
    r"|do not (?:know|recall|remember))\b|(?:^|\bis )(?:unknown|n/a)(?! [A-Za-z])"
    r"|^unknown (?:from|based)"
)
_NO_ANSWER = re.compile(
    r"(?i)^(?:unknown|n/a|unanswerable|unspecified|not (?:known|available|answerable))(?! [a-z])"
    r"|^(?:(?:this|that|it|the \w+(?: \w+)?) (?:is|was) )?(?:not|never) "
    rf"(?:mentioned|specified|stated|provided|said|discussed){_OF_THE_CHAT}"
    rf"|^(?:there is |the (?:info\w*|context|data)(?: \w+)? is )?{_TOO_LITTLE}"
    r"|^(?:there is )?no (?:information|mention|records?(?! (?!of|about|in|found|that)\w))"
    r"|^(?:you|the \w+(?: \w+)?) (?:(?:did|does|do|has|have) not|never) "
    rf"(?:mention|specif|(?:says?|said|stated?){_OF_THE_CHAT})"
    r"|^(?:it )?can not be (?:determined|answered)|^i do not know$|^unknown (?:from|based|as)\b"
)
_GUESS = r"maybe|perhaps|possibly|probably|either|might|may have|could|one of|guess|or was it"
# A sentence up to the first of some words, and what follows. To try each in turn is quadratic.
_AFTER = r"(?<![^.!?])(?>[^.!?]*?\b(?:{})\b)[^.!?]*".format
_ALTERNATIVES = re.compile(
    rf"(?i){_AFTER(_GUESS)}\bor\b|\bor,? (?:{_GUESS})\b"
    r"|\w, (?:maybe|perhaps|possibly) \w+\.?$|\bthen again\b"
    rf"|{_AFTER('maybe|perhaps|possibly')}, (?:maybe|perhaps|possibly)\b"
)
_GUESSES_ANYWAY = re.compile(
    rf"(?i){_AFTER('but|though|however')}\b(?:probably|maybe|likely|guess|think|believe)\b"
    r"|\bmy guess\b"
)
_VAGUE = re.compile(
    r"(?i)\b(?:some(?:thing|one|body|where|time|how|what)?|various|several|a (?:few|couple|number"
    r"|bit|while|handful|variety|range|mix|lot|piece|type|kind|sort|form)"
    r"|(?:kinds?|sorts?|types?) of"
    r"|certain|multiple|many|different|general(?:ly)?|things?|stuff|related|around|roughly"
    r"|approximately|recently|involving|items?|activit(?:y|ies)|particular|quite|aspects?|or so)\b"
)
_POLARITY = re.compile(
    r"(?i)^\W*(?:(?:it|that) is (?=\w*likely))?(?:(?:very|most|almost|highly) )?(?:(?:likely"
    r"|probably|presumably|definitely"
    r"|certainly|absolutely)\W+)?(?:(?P<yes>yes|yeah|yep|true)"
    r"|(?P<no>no|nope|false|unlikely|not(?: really)?))"
    r"(?=\s*(?:$|[^\w\s])| (?:since|because|he|she|they|it|you)\b)"
)


def declines(text: str) -> bool:
    return _DECLINES.search(tidy(text)) is not None


def says_there_is_no_answer(reference: str) -> bool:
    """True for "Not mentioned"; false for "Unknown Pleasures"."""
    return _NO_ANSWER.search(tidy(reference).rstrip(".")) is not None


def guesses_anyway(text: str) -> bool:
    return _GUESSES_ANYWAY.search(text) is not None


def lists_guesses(text: str) -> bool:
    return _ALTERNATIVES.search(text) is not None


def vague_words(text: str) -> set[str]:
    return {found.lower() for found in _VAGUE.findall(text)}


def polarity(text: str) -> bool | None:
    """True for an answer that opens with yes, False for no, and otherwise None."""
    found = _POLARITY.match(tidy(text))
    return None if found is None else bool(found["yes"])


def after_polarity(text: str) -> str:
    return _POLARITY.sub("", tidy(text))


def implied_polarity(question: str, reply: str) -> bool | None:
    """To "Do I smoke?", "You do not smoke." says no. None unless it restates the question."""
    asked = stems(question)
    is_closed = next(iter(words(question)), "") in AUXILIARIES and " or " not in question
    is_plain = (
        len(stems(reply) - asked) <= 2 and not re.search(r"[,;?]", reply) and not is_hedged(reply)
    )
    if not (is_closed and is_plain and asked and asked <= stems(reply)) or is_negated(question):
        return None
    if kin_mentioned(reply) != kin_mentioned(question):
        return None
    return not is_negated(reply) and mentions_an_end(reply) == mentions_an_end(question)


# Entailment models confuse these: an allergy is not a dislike, nor a fear.
_ATTITUDES = {
    "allergy": r"allerg\w+|anaphyla\w+|intoleran\w+|hay ?fever|c(?:o)?eliac",
    "fear": r"afraid|scared|terrified|frightened|fears?|\w*phobi\w+",
    "dislike": r"dislik\w+|hat(?:e|es|ed)|detests?|loathes?|despises?|aversion|distaste"
    r"|not (?:really |much )?(?:like|enjoy|stand|bear|care for|keen on|fond of|into"
    r"|a (?:big )?fan)",
    "like": r"(?<!not )(?<!would )(?:likes|loves?|enjoys?|adores?|favou?rite|fond of|a fan of)",
}
_PATTERNS = {name: re.compile(rf"(?i)\b(?:{pattern})\b") for name, pattern in _ATTITUDES.items()}


@memoized
def attitudes(text: str) -> frozenset[str]:
    found = frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(tidy(text)))
    if re.search(r"(?i)\b(?:not (?:\w+ )?an? fan|least favou?rite|not fond)", tidy(text)):
        return found - {"like"} | {"dislike"}
    return found


def attitudes_clash(text: str, other: str) -> bool:
    here, there = attitudes(text), attitudes(other)
    return bool(here and there and not here & there)


@memoized
def without_attitudes(text: str) -> str:
    text = tidy(text)
    for pattern in _PATTERNS.values():
        text = pattern.sub("", text)
    return text
