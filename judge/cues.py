"""Kinds of message that can decide a verdict though they share no word with the prompt or reply."""

import re
from typing import NamedTuple


class Cue(NamedTuple):
    """English words that signal the kind, and examples, whose meaning carries to any language."""

    words: re.Pattern[str]
    examples: tuple[str, ...]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{'|'.join(patterns)})\b")


CONSTRAINT = Cue(
    _any_of(
        r"allerg\w+|intoleran\w+|co?eliac|gluten|lactose|vegan|vegetarian|pescatarian|halal|kosher",
        r"(?:can|do) not (?:eat|drink|drive|swim|afford|stand)|not agree with me|not allowed",
        r"sober|sobriety|alcoholic|addict\w*|in recovery|rehab|pregnan\w+|(?:am|are) expecting",
        r"diagnos\w+|chronic|disorder|disab\w+|diabet\w+|asthma\w*|epilep\w+|seizures?|cancer",
        r"migraines?|arthritis|ptsd|adhd|autis\w+|depression|panic attacks?|blood pressure|deaf",
        r"medications?|meds|prescri\w+|surgery|injur\w+|sprain\w*|crutches|wheelchair|infection",
        r"debts?|am broke|unemployed|(?:money is|budget is) tight|tight budget|(?:un)?insur\w+",
        r"(?:not|never|stop|quit) (?:\w+ ){0,3}(?:talk|ask|mention|bring|discuss|call|remind)\w*"
        r" (?:about|me|up|my|it|that|him|her|them)|off limits|drop (?:it|the subject)",
        r"i (?:\w+ly )?(?:hate|despise|detest)|\w*phobi\w+|terrifi\w+|(?:scared|afraid) of",
        r"freaks? me out|died|passed (?:away|last)|funeral|miscarr\w+|estranged|no contact",
    ),
    (
        "I'm allergic to it.",
        "I can't eat that.",
        "I don't eat meat.",
        "I don't drink alcohol, I'm sober.",
        "I was diagnosed with a medical condition.",
        "I take medication for it.",
        "I injured my leg.",
        "I'm pregnant.",
        "I can't afford it, I have no money.",
        "I don't want to talk about it, please don't bring it up again.",
        "Please stop calling me that.",
        "I hate it, I can't stand it.",
        "I have a phobia, I'm terrified of them.",
        "She died, she passed away.",
        "It's against my religion.",
    ),
)
ENDING = Cue(
    _any_of(
        r"any ?more|no longer|used to|for good|quit|resigned|retired|fired|laid off|my notice",
        r"gave (?:\w+ ){0,2}(?:up|away)|stopped|sold|cancell?ed|called off|dropped out|switched",
        r"moved|broke up|split up|dumped|divorc\w+|(?:are|is) over|done with|changed my mind",
        r"died|passed (?:away|last)|put \w+ (?:down|to sleep)",
    ),
    (
        "Not anymore, I stopped and gave it up.",
        "I quit my job.",
        "I got fired.",
        "We broke up.",
        "I moved to a new place.",
        "I sold it.",
        "It was cancelled.",
        "I changed my mind.",
    ),
)
