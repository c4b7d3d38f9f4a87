"""Finding a sentence's verb, and whether its fact is over, only intended, or hedged."""

import re

from personajudge.core.english.words import stem, tidy, words
from personajudge.core.text import memoized

AUXILIARIES = frozenset(
    "am is are was were has have had does do did can could will would may might must should".split()
)
_ADVERBS = frozenset(
    """also always never often usually sometimes rarely seldom regularly currently recently still
    now once just only really strongly mostly generally typically frequently occasionally formerly
    previously probably possibly already actively deeply greatly absolutely particularly""".split()
)
_OPENS_AN_OBJECT = frozenset(
    "a an the his her their them up down out off to by about every some two three no that".split()
)
_VERB_STEMS = frozenset(
    map(
        stem,
        """accept adore admire adopt aim answer apologise apologize appreciate ask
        aspire attend avoid bake become begin believe belong bike bite break bring build
        buy call care carry change check choose climb coach collect come commute
        complete consider cook cycle dance decide deliver describe despise detest die
        dislike donate draw dread dream drink drive earn eat end enjoy exercise expect
        explore express fear feel find finish fix fly follow forget get give go graduate
        grow hate help hike hold hope host hum identify inherit intend jog join keep
        knit know lack lead learn leave lend like listen live loathe look lose love
        maintain make manage marry meditate meet mention miss move need owe own paint
        pay pick plan play practice practise pray prefer prioritize procrastinate put
        quit raise read receive recognize reflect refuse rely rent repair reply reside
        retire ride run save say see seek seem sell send serve share sign sing skip
        sleep smoke speak spend start stay stop struggle study suffer support surf swim
        switch take talk teach tell tend text think train travel try turn use value
        visit volunteer wake walk want watch wear weigh win wish work worry write
        brew clean crochet foster hoard hunt mend operate restore sail sew
        tinker tutor wash relax shop""".split(),
    )
)
_OVER = re.compile(
    r"(?i)(?<!is )(?<!am )(?<!are )(?<!get )(?<!got )(?<!getting )\bused to\b"
    r"|\b(?:no longer|formerly|former|previously|previous|in the past|retired(?= \w)|quit|stopped"
    r"|gave up|given up)\b|\bex-|\bonce(?= (?:was|had|\w+ed)\b)"
)
_DENIED = re.compile(r"(?i)\b(?:not|never)(?: \w+)? $")
_ANY_MORE = re.compile(r"(?i)^(?>.*?\bnot ).* any ?more\b")
_INTENT = re.compile(
    r"(?i)\b(?:(?:plan|want|hope|intend|aim|wish|aspire|dream)(?:s|ning|ing)? (?:to|of|on)"
    r"|(?:thinking|think|thinks) (?:about|of)|consider(?:s|ing)|contemplating|would (?:like|love)"
    r"|will|going to|about to|goals?|dream|ambition|plans?|saving (?:up )?(?:for|to)"
    r"|next(?! to\b| door)|prefers?|preparing|keen to|eager|upcoming|someday|one day"
    r"|looking (?:to|into)|training (?:for|to)|studying to)\b"
)
_WISH = re.compile(
    r"(?i)(?:is |\w+ly )*(?:(?:plan|want|hope|hop|intend|aim|wish|aspire|dream)(?:s|ning|ing)? "
    r"(?:to|of|on)|planning|thinking (?:about|of)|considering|would (?:like|love) to)\b"
)
_HEDGE = re.compile(
    r"(?i)\b(?:might|maybe|perhaps|possibly|probably|likely|seems?|appears? to|apparently"
    r"|may (?:be|have|\w+(?<!\d))|could (?:be|have))\b(?<!May \d{4})"
)


def is_finite_verb(word: str) -> bool:
    """True for "is", "lives" and "moved"; false for "live" and "living"."""
    if word in AUXILIARIES or word in ("quit", "put", "read"):
        return True
    root = stem(word)
    inflected = word.endswith(("s", "d", "t", "w")) or not word.startswith(root[:-1])
    return root in _VERB_STEMS and word != root and inflected and not word.endswith(("ing", "ings"))


def starts_with_verb(text: str) -> bool:
    said = words(re.sub(r"(?i)^no longer ", "", text))
    rest = [word for word in said if word not in _ADVERBS]
    if len(said) < 2 or not rest or rest[1:2] == ["of"]:
        return False
    looks_inflected = re.fullmatch(r"\w{2,}(?:[^su]s|ed)", rest[0]) and rest[0] != "this"
    leads_on = rest[0] != said[0] or not _OPENS_AN_OBJECT.isdisjoint(rest[1:2])
    return is_finite_verb(rest[0]) or bool(looks_inflected and leads_on)


def has_own_subject(text: str) -> bool:
    """True for "Her humour is dry"; false for "a worrier who is often right"."""
    said = words(text)
    for at, word in enumerate(said[1:9], start=1):
        if word in ("who", "that", "which", "when", "where", "because", "and"):
            return False
        if word in AUXILIARIES:
            return word not in ("may", "am")
        if is_finite_verb(word) and at + 1 < len(said) and (at == 1 or len(said) > 5):
            return text[0].isupper() and said[0] not in ("a", "an")
    return False


@memoized
def mentions_an_end(text: str) -> bool:
    text = tidy(text)
    starts = (one.start() for one in _OVER.finditer(text))
    ends = any(not _DENIED.search(text, max(0, at - 64), at) for at in starts)
    return bool(ends or _ANY_MORE.search(text) or re.search(r"(?<!not )\bretired\b", text))


def starts_in_the_past(predicate: str) -> bool:
    first = next(iter(words(predicate)), "")
    return is_finite_verb(first) and not first.endswith("s") and first not in AUXILIARIES


@memoized
def is_intent(text: str) -> bool:
    return _INTENT.search(tidy(text)) is not None


def is_only_a_wish(predicate: str) -> bool:
    return _WISH.match(tidy(predicate)) is not None


@memoized
def is_hedged(text: str) -> bool:
    """ "Might move" is; "worries about what might happen" is not."""
    main_clause = re.split(r"\b(?:what|whether|that|how|who|which|if)\b", text)[0]
    return _HEDGE.search(re.sub(r"\bMay\b", "", main_clause)) is not None
