"""The baseline's grammar: what the user says of themselves and their kin, and its rewording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from personajudge.core.english.clauses import clauses
from personajudge.core.english.people import capitalised, kin_group
from personajudge.core.english.quantities import WEEKDAYS
from personajudge.core.english.verbs import is_finite_verb
from personajudge.core.english.words import FUNCTION_WORDS, tidy
from personajudge.core.records import Message
from personajudge.core.text import sentence_spans

ADVERB = (
    r"(?:(?!(?:apply|reply|rely|supply|fly)\b)\w+ly|just|also|always|never|still|often|now"
    r"|already|sometimes|seldom|even|do(?= (?:love|like|enjoy|have)\b)|both|all|no longer)"
)


_CHAT_OPENERS = (
    r"and|but|so|oh|ooh|well|yes|yeah|yep|yup|nope|nah|no(?=,)|ok|okay|also|plus|anyway|actually"
    r"|honestly|btw|by the way|fyi|lol|haha+|omg|wow|hey|hi|hello|thanks|sorry|then|first|besides"
    r"|personally|obviously|basically|unfortunately|luckily|update|guess what|you know|as you know"
    r"|(?:the )?(?:\w+ )?(?:thing|bit|truth) is(?= i )|just so you know|remember(?: that)?(?= i )"
)
_LEADING = re.compile(rf"(?i)^(?:\W+|(?:{_CHAT_OPENERS})\b)+")
_FILLER = r" (?:lol|haha+|btw|tbh|though|anyway|too|as well|actually|obviously)\b|[^\w)%+\"]"
_UP_TO_THE_LAST_WORD = re.compile(rf"(?is)^((?:(?>(?:{_FILLER})*).)*).*")
_OPENER = (
    r"(?:every|each|on|at|in|since|after|before|last|this|next|yesterday|today|tonight|now|most"
    r"|these days|nowadays|lately|recently|usually|sometimes|for|once|twice|as of"
    r"|\w+ (?:\w+ )?(?:a (?:day|week|month|year)|ago))\b(?:(?! (?:i|we) ).){0,40}"
)
_FRONTED = re.compile(rf"(?i)({_OPENER}),? (?:i|we) (.+)")
# Chat drops the "I" before these, and they are seldom orders or said of anyone else.
_UNSAID_I = re.compile(
    r"(?i)(?:just |finally |recently )?(?:can not stand|never \w+ed|did my|grew up|moved to"
    r"|graduated|got (?:married|engaged|divorced|diagnosed)|adopted|finished my|quit|gave up"
    r"|stopped \w+ing|lost my job|started \w+ing|signed up for|took up)\b"
)
_UNSAID_I_AM = re.compile(r"(?i)\d\d years old\b|allergic to\b")
_UNSAID_I_HAVE = re.compile(r"(?i)(?:.*, )?(been (?:an? )?\w+ (?:since|for) .+)")
_OWN_THING = re.compile(
    r"(?i)my (?:(?:all-time |absolute |least )?favou?rite|name|job|birthday|hometown|hobby|hobbies"
    r"|(?:\w+ )?(?:goal|dream|passion|fear))\b[\w -]{0,30}? (?:is|are) "
)
_THING_LAST = re.compile(
    r"(?i)(?P<what>(?:[\w-]+ ){1,3}?)(?:is|are|has (?:always )?been) "
    r"(?P<thing>my (?:\w+ )?(?:passion|hobby|favou?rite(?: \w+)?))\b"
)
_RELATIVE = re.compile(
    r"\b(?i:my|our|(?<=have )an?|(?<=got )an?) "
    r"(?P<tie>(?:(?i:little|big|older|younger|elder|eldest|youngest|best|old|new|twin"
    r"|late|ex)[ -])?"
    r"(?P<kin>[^\W\d_]+)(?:-in-law)?)\b(?!')"
    r"(?:,? (?:(?:named|called) )?(?P<name>[^\W\d_a-z][^\W\d_A-Z]+)\b(?!'),?)?"
)
_COMPOUND = re.compile(r" (?:food|hair|allergy|person|in crime)\b")
_NAMING = re.compile(r"(?i)(?:his|her) name(?:'s| is) ([^\W\d_]+)")
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|suppose|supposing|imagine|pretend|hypothetically|let's say|in my dreams?|wish"
    r"|role-?play|just kidding|jk|not true|never said)\b"
)
_QUESTION = re.compile(
    r"(?i)(?:what|how|why|where|who|which|do|does|did|can|could|should|would|is|are|am|will) "
    r"(?:\w+ )?(?:i|you|we|my|it|that)\b"
)
_ASKING = re.compile(r"(?i), (?=(?:what|how|why|where|which|do|does|can|could|should|is|any)\b)")
_REPORTED = re.compile(r"[\"“][^\"“”]*\b(?:I|[Mm]y)\b[^\"”]*[\"”]?")
_TURNS_A_PRONOUN_REACHES = 2
# Everyone has a mother and a friend; that there is one of these is news even without a name.
_WORTH_SAYING = frozenset(
    """husband wife partner girlfriend boyfriend son daughter kids children sister brother
    grandson granddaughter dog cat puppy kitten""".split()
)


@dataclass(frozen=True)
class Relative:
    tie: str
    group: str
    name: str | None

    def __str__(self) -> str:
        return f"{self.tie} {self.name}" if self.name else self.tie


@dataclass(frozen=True)
class Remark:
    """A clause less its subject, which is the user, a `relative`, or a thing of the user's.

    `span` is the sentence in the message at `position`.
    """

    position: int
    span: tuple[int, int]
    predicate: str
    relative: Relative | None = None
    thing: str | None = None
    is_supposed: bool = False
    introduces: bool = False
    is_plural: bool = False


def remarks(history: Sequence[Message], positions: Sequence[int]) -> Iterator[Remark]:
    relatives = _Relatives()
    for position in positions:
        text = history[position].text
        reported = {at for found in _REPORTED.finditer(text) for at in range(*found.span())}
        for start, end in sentence_spans(text):
            if reported.isdisjoint(range(start, end)):
                yield from _of_sentence(tidy(text[start:end]), position, (start, end), relatives)


def is_asked_or_supposed(sentence: str) -> bool:
    return "?" in sentence[-3:] or _SUPPOSING.search(sentence) is not None


class _Relatives:
    """The relatives met so far, and the one that "he" or "she" would now mean."""

    def __init__(self) -> None:
        self._named: dict[str, Relative] = {}
        self._latest: tuple[Relative, int] | None = None

    def meet(self, relative: Relative, position: int) -> None:
        self._latest = relative, position
        if relative.name:
            self._named[relative.name] = relative

    def referent(self, position: int) -> Relative | None:
        if self._latest and position - self._latest[1] <= _TURNS_A_PRONOUN_REACHES:
            return self._latest[0]
        return None

    def opening_relative(self, clause: str, position: int) -> tuple[Relative | None, str]:
        """The relative whom the clause opens with, and the rest of it."""
        first, _, rest = clause.partition(" ")
        if found := _RELATIVE.match(clause):
            relative, rest = _relative(found), clause[found.end() :].strip()
        elif first.lower() in ("he", "she"):
            relative = self.referent(position)
        else:
            relative = self._named.get(first)
        if relative:
            self.meet(relative, position)
        elif first.istitle() and first.lower() not in FUNCTION_WORDS and rest.startswith("is "):
            self._latest = None  # A stranger's name: the next "she" is not the relative.
        return relative, rest


def _of_sentence(
    sentence: str, position: int, span: tuple[int, int], relatives: _Relatives
) -> Iterator[Remark]:
    parts = _clauses_with_their_dates(sentence)
    if "?" in sentence[-3:]:
        # "I'm allergic to cats, is that odd?" tells before it asks.
        parts[-1:] = [one for last in parts[-1:] for one in _ASKING.split(last)[:-1]]
    is_supposed = _SUPPOSING.search(re.split(r"(?i)\b(?:except|unless|even if)\b", sentence)[0])
    said = partial(Remark, position, span, is_supposed=bool(is_supposed))
    for clause in parts:
        if _QUESTION.match(clause) and not _UNSAID_I.match(clause):
            continue
        about, rest = relatives.opening_relative(clause, position)
        met = [one for found in _RELATIVE.finditer(clause) if (one := _relative(found))]
        if (naming := _NAMING.match(clause)) and (unnamed := relatives.referent(position)):
            met = [Relative(unnamed.tie, unnamed.group, naming[1].title())]
        for relative in met:
            relatives.meet(relative, position)
            if relative.name or relative.tie.split()[-1] in _WORTH_SAYING:
                yield said("", relative=relative, introduces=True)
        if about and rest and not re.match(r"(?i)and (?:i|me)\b", rest):
            yield said(rest, relative=about)
        elif thing := _OWN_THING.match(clause):
            yield said(clause[thing.end() :], thing=thing[0])
        elif thing := _THING_LAST.match(clause):
            yield said(thing["what"].strip(), thing=f"{thing['thing']} is ")
        elif predicate := _after_i(clause):
            yield said(predicate, is_plural=clause.lower().startswith("we "))


def _clauses_with_their_dates(sentence: str) -> list[str]:
    """An opening such as "Last week," stays with the clause that it dates."""
    parts: list[str] = []
    opener = ""
    for clause in clauses(sentence):
        clause = _UP_TO_THE_LAST_WORD.sub(r"\1", _LEADING.sub("", clause))
        if re.fullmatch(_OPENER, clause, re.IGNORECASE):
            opener = f"{clause} "
        elif clause:
            is_first_person = re.match(r"(?i)(?:i|we) ", clause)
            parts.append(opener + clause if is_first_person else clause)
            opener = ""
    return parts


def _after_i(clause: str) -> str | None:
    if found := re.match(rf"(?i)((?:{ADVERB} )*)(?:i|we) (.+)", clause):
        return found[1].lower() + found[2]
    if found := _FRONTED.match(clause):
        opener = found[1].rstrip(",")
        return f"{found[2]} {opener[0].lower()}{opener[1:]}"
    if _UNSAID_I.match(clause):
        return clause
    if found := _UNSAID_I_AM.match(clause):
        return f"am {found[0] if found[0][0].isdigit() else clause.lower()}"
    if found := _UNSAID_I_HAVE.match(clause):
        return f"have {found[1]}"
    return None


def _relative(found: re.Match[str]) -> Relative | None:
    group = kin_group(found["kin"].lower())
    name = found["name"] if (found["name"] or "").lower() not in FUNCTION_WORDS else None
    is_compound = _COMPOUND.match(found.string, found.end())
    return Relative(found["tie"].lower(), group, name) if group and not is_compound else None


# Rewording "i swim with my dog" as "Swims with their dog"


_UNCHANGED = frozenset(
    """can could will would must should was had did been began bought broke brought built came
    chose drank drew drove fell felt flew found gave got grew kept knew left lost made met paid quit
    ran rode said sang sat saw sent slept sold spent spoke stood swam taught thought told took went
    woke won wore wrote ate became heard caught forgot held led hurt""".split()
)
_IRREGULAR = {"am": "is", "are": "is", "were": "was", "have": "has"}
_PRONOUNS = {
    "i am": "they are",
    "i was": "they were",
    "i": "they",
    "we": "they",
    "my": "their",
    "our": "their",
    "me": "them",
    "us": "them",
    "mine": "theirs",
    "myself": "themselves",
    "ourselves": "themselves",
}
# ASCII only: ignoring case would also match the Turkish dotless i.
_PRONOUN = re.compile(rf"(?<![\w-])(?!US\b)(?ai:{'|'.join(_PRONOUNS)})(?![\w-])")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)})")
_OPENING = re.compile(rf"(?i)((?:{ADVERB} )*)(\w+)(.*)")
_HANGS_ON_ANOTHER = re.compile(r"(?i)(?>.*?\b(?:to \w+|not \w+|i|we|can)\b).*\b(?:and|but)\b")
_SECOND_VERB = re.compile(rf"\b(and|but) ((?:{ADVERB} )*)([a-z]+)\b")


def is_past(verb: str) -> bool:
    verb = verb.lower()
    is_regular = verb.endswith("ed") and not verb.endswith("eed")
    return is_regular or (verb in _UNCHANGED and verb not in ("can", "will", "must"))


def main_verb(predicate: str) -> str:
    found = _OPENING.match(predicate)
    return found[2].lower() if found else ""


def in_third_person(predicate: str) -> str:
    """What follows "I", as it would follow the person's name."""
    found = _OPENING.match(predicate)
    if found is None:
        return predicate
    adverbs, verb, rest = re.sub(r"\bdo ", "", found[1].lower()), found[2].lower(), found[3]
    # In "like to swim and run", the second verb hangs on "to".
    if not _HANGS_ON_ANOTHER.match(verb + rest):
        rest = _SECOND_VERB.sub(_agreeing_if_a_verb, rest)
    return as_theirs(adverbs + _with_s_ending(verb) + rest)


def as_theirs(text: str) -> str:
    theirs = _PRONOUN.sub(lambda found: _PRONOUNS[found[0].lower()], text)
    theirs = _WEEKDAY.sub(lambda found: found[0].title(), theirs)
    return capitalised(theirs.replace("can not", "cannot"))


def _agreeing_if_a_verb(found: re.Match[str]) -> str:
    agreeing = _with_s_ending(found[3])
    has_object = re.match(r" \w", found.string[found.end() : found.end() + 2])
    return (
        f"{found[1]} {found[2]}{agreeing}" if is_finite_verb(agreeing) and has_object else found[0]
    )


def _with_s_ending(verb: str) -> str:
    """For a word known to be a verb. `people.rename` cannot know that, and keeps to a list."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb in _UNCHANGED or is_past(verb) or (is_finite_verb(verb) and verb.endswith("s")):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")
