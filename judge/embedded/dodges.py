"""Replies that look like the reference, and still do not give it as the answer."""

import re

from personajudge.core.english.attitudes import attitudes_clash
from personajudge.core.english.dates import stretches
from personajudge.core.english.people import kin_group, kin_mentioned
from personajudge.core.english.quantities import periods
from personajudge.core.english.stance import lists_guesses
from personajudge.core.english.terms import look_alike_terms, loses_a_sign
from personajudge.core.english.words import is_negated, names, stem, stems
from personajudge.judge.embedded.comparison import Comparison

_DENIAL = (
    r"\b(?:not|never|no longer|neither|nor|rather than|instead of|nothing to do|no intention"
    r"|none of(?: these :)?)(?! only| just| sure| until| forget)"
)
_DENIES_A_LIST = re.compile(r"(?i)(?:\w+ ){0,2}n(?:one|either) of these:(?!.*\bbut\b)[^.;]*\.?")
_ENDS_A_DENIAL = r"(?:but|until|(?<!not )because|so|and|since|except|when)\b"
_OVER = r"\b(?:(?<!is )(?<!are )(?<!was )(?<!be )used to|formerly|previously|moved from)"
_ASKS_OF_THE_PAST = re.compile(
    r"(?i)^$|\b(?:did|was|were|had|has|used|before|former\w*|previous\w*|why|\w+ed)\b"
)
_OF_A_RELATIVE = re.compile(r"(?i)^(?:his|her|their|your|\w+'s) (\w+) (\w+)")
_BY_OTHER_DAYS = re.compile(r"(?i)\b(?:except|but|not|apart|before|after|eve)\b")
_REACH = 8
_SHORT_MEMBER_WORDS = 3


def is_plainly_wrong(one: Comparison) -> bool:
    return _denies(one) or _gives_it_to_a_relative(one) or _gives_a_look_alike(one)


def offers_alternatives(one: Comparison) -> bool:
    """ "Leeds or York" commits to neither. "Table tennis, or ping-pong" cannot be told from it."""
    if " or " in one.reference or not (any(one.found_in(one.focus)) or one.is_date):
        return False
    if lists_guesses(one.focus):
        return True
    before, joint, after = one.focus.rpartition(" or ")
    if not joint:
        return False
    if one.is_date:
        return bool(stretches(after) and stretches(before))
    opening, *middle = re.split(r", ?| or ", before)
    size = len(one.reference.split()) + 1
    if any(len(member.split()) > max(size, _SHORT_MEMBER_WORDS) for member in (*middle, after)):
        return False
    members = [" ".join(opening.split()[-size:]), *middle, after]
    holding = [sum(one.found_in(member)) for member in members]
    return min(holding) < max(holding) == sum(one.found_in(one.focus))


def _denies(one: Comparison) -> bool:
    """ "Not Leeds" and "Leeds is not it", where neither question nor reference is negative."""
    if (
        is_negated(one.question)
        or re.search(f"(?i){_DENIAL}|\\bno\\b", one.reference)
        or not one.wanted
    ):
        return False
    if _DENIES_A_LIST.fullmatch(one.focus) and any(one.found_in(one.focus)):
        return True
    wanted = "|".join(re.escape(word) for word in one.wanted)
    text = " ".join(re.findall(r"\w+|[,.;:!?()]", one.focus.lower()))
    found = sum(one.found_in(text))
    word = rf"(?: (?!{_ENDS_A_DENIAL})\w+)"
    denial = _DENIAL if _ASKS_OF_THE_PAST.search(one.question) else f"(?:{_DENIAL}|{_OVER})"
    rest = re.sub(rf"{denial}{word}{{0,{_REACH}}}? (?:{wanted})\b{word}*", "", text)
    if sum(one.found_in(rest)) < found:
        return 2 * sum(one.found_in(rest)) <= found
    as_subject = rf"\b(?:{wanted}) (?:is|was|did|does|has) not\b"
    is_only_clause = not re.search(r"\b(?:but|because|so|and|who|which|when)\b|\. \w", text)
    liking = attitudes_clash(f"{one.question} {one.reference}".replace(" like ", " likes "), text)
    return bool(found and is_only_clause and (liking or re.search(as_subject, text)))


def _gives_it_to_a_relative(one: Comparison) -> bool:
    """ "Her sister lives in Leeds", to the question where she herself lives."""
    found = _OF_A_RELATIVE.match(one.focus)
    asked = f"{one.question} {one.reference}"
    if not found or kin_group(found[1].lower()) in (None, "pet") or kin_mentioned(asked):
        return False
    could_be_them = one.focus.lower().startswith("your") and names(one.question)
    same_verb = stem(found[2]) in stems(one.question) or re.match(
        r" an? ", one.focus[found.end() :]
    )
    return bool(same_verb and not could_be_them and len(one.wanted) <= _SHORT_MEMBER_WORDS)


def _gives_a_look_alike(one: Comparison) -> bool:
    """Another drug of the reference's family, another sign, weekday or half of the day."""
    # A weekday is not the answer in "the Friday before 9 May", or where the question gives it.
    is_indirect = (
        stretches(one.reference)
        or _BY_OTHER_DAYS.search(f"{one.reference} {one.focus}")
        or any(kind == "weekday" for kind, _ in periods(one.question))
    )
    kinds = ("half_day",) if is_indirect else ("half_day", "weekday")
    if loses_a_sign(one.reference, one.reply) or any(_names_another(kind, one) for kind in kinds):
        return True
    is_absent = len(one.wanted) == 1 and not one.recall
    return is_absent and look_alike_terms(one.reference.lower(), one.focus.lower())


def _names_another(kind: str, one: Comparison) -> bool:
    wanted, given = (
        {period for its_kind, period in periods(text) if its_kind == kind}
        for text in (one.reference, one.reply)
    )
    return bool(wanted and given and not wanted & given)
