"""The baseline's rules: which remarks are lasting facts, and the claim that each one makes.

A claim's kind is a field of the default template.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import pairwise

from personajudge.core.english.dates import date_ranges
from personajudge.core.english.people import kin_group
from personajudge.core.english.quantities import WEEKDAYS
from personajudge.core.english.stance import attitudes
from personajudge.core.english.verbs import is_hedged, is_only_a_wish, mentions_an_end
from personajudge.core.english.words import content_words, is_negated, tidy, words
from personajudge.core.quotes import quote_of
from personajudge.core.records import Claim, Message
from personajudge.core.text import memoized, sentence_spans
from personajudge.reconstruction.agents.baseline_remarks import (
    ADVERB,
    Remark,
    as_theirs,
    in_third_person,
    is_past,
    main_verb,
    remarks,
)
from personajudge.reconstruction.agents.protocol import dropped
from personajudge.reconstruction.agents.results import Dropped
from personajudge.reconstruction.agents.timeline import Finding, closed

_HABIT = "habits.routine"
_CONFIDENCE = {"quirks.oddities": 0.5, "personality.values": 0.6, "preferences.likes": 0.6}
_USUAL_CONFIDENCE = 0.8
_OVER = re.compile(r"(?i)(?:\w+ly )?(?:used to|was an?|lived|worked)\b(?!.*\bsince\b)")
_AFTERTHOUGHT = re.compile(
    r"(?i), (?:which|who|only|no|so|like|and|but|would|just|not|ever|the|'?cause)\b.*"
    r"| (?:not )?so (?!much).*| 'cause .*| (?:from|of) (?:it|that)$"
)
_EMPHASIS = re.compile(
    r"(?i)\b(?:officially|really|literally|definitely|actually|absolutely|totally|still|just) "
    r"|^now | now\b(?! and)"
    r"|^also (?=lost|quit)| (?:yesterday|(?:this|last) (?:month|week|weekend))$"
)
_SINCE = re.compile(r"(?i),? since .*")
_PLACE_NAMED = re.compile(
    r"(?is)(?<!used) (?:in|to) (.+?)(?=,| (?:since|last|for|with|in|on|when|until|and|because"
    r"|after|this|from|any ?more|yesterday|today|recently|(?:\w+ ){2}ago|a few)\b|$)"
)
_TURNS_AN_EXCEPTION_REACHES = 2
_MOST_REPEATS_IN_A_MESSAGE = 3


def found_in(
    history: Sequence[Message], positions: Sequence[int]
) -> tuple[list[Finding], list[Dropped]]:
    """`positions` are the user's messages that can be read."""
    findings, left_out = [], []
    times_said: Counter[Remark] = Counter()
    for remark in remarks(history, positions):
        times_said[wording := replace(remark, span=(0, 0))] += 1
        if times_said[wording] <= _MOST_REPEATS_IN_A_MESSAGE and (kind := _kind_of(remark)):
            claim = _claim(remark, kind, history[remark.position])
            if reason := _why_no_fact(remark, kind):
                left_out.append(dropped(claim, reason))
            else:
                findings.append(Finding(claim, remark.position))
    findings = _without_bare_introductions(findings)
    return list(_with_exceptions(findings, history, set(positions))), left_out


def _claim(remark: Remark, kind: str, message: Message) -> Claim:
    is_habit = kind == _HABIT and not what_ended(remark.predicate)
    scope = _FREQUENCY.search(remark.predicate) if is_habit else None
    claim = Claim(
        value=_value(remark, kind),
        field=kind,
        layer="profile",
        evidence=(message.id,),
        quotes=(quote_of(message, *remark.span),),
        confidence=_CONFIDENCE.get(kind, _USUAL_CONFIDENCE),
        valid_from=_start(remark, message),
        scope=as_theirs(scope[0]) if scope else None,
        endorsed=is_habit or None,
    )
    is_over = not remark.relative and not remark.thing and _OVER.match(remark.predicate)
    return closed(claim, message) if is_over else claim


def _value(remark: Remark, kind: str) -> str:
    said = _EMPHASIS.sub("", _AFTERTHOUGHT.sub("", remark.predicate))
    if remark.relative and remark.introduces:
        tie, name = remark.relative.tie, remark.relative.name
        article = "" if tie.endswith(("s", "children")) else "an " if tie[0] in "aeiou" else "a "
        return f"Has {article}{tie}" + (f" named {name}" if name else "")
    if remark.relative:
        return as_theirs(f"my {remark.relative} {said}")
    if remark.thing:
        return as_theirs(remark.thing + said)
    if kind == "demographics.age" and (age := re.search(r"\d+", said)):
        return f"Is {age[0]} years old"
    if kind == "demographics.name":
        return f"Is called {said.split()[-1]}"
    if kind == "demographics.city" and (place := _PLACE_NAMED.search(said)):
        name = place[1].title() if place[1].islower() else place[1]
        verb = re.sub(r"(?i)^.*\b(?:moved|relocated|settled)\b.*", "live", said[: place.start()])
        return in_third_person(f"{verb} in {name}")
    if kind.startswith("work."):
        said = _SINCE.sub("", said)
    if kind == _HABIT and (exception := _EXCEPTION.search(said)) and exception.start():
        said = said[: exception.start()].rstrip(" ,")
    return in_third_person(said)


def _start(remark: Remark, message: Message) -> datetime | None:
    """The date after "since", if it names one that has passed; else that of the message."""
    since = _SINCE.search(remark.predicate)
    if since is None or message.time is None:
        return message.time
    days = (one.first for one in date_ranges(since[0], message.time.year))
    return min([*(datetime.combine(day, time()) for day in days), message.time])


def _without_bare_introductions(findings: Sequence[Finding]) -> list[Finding]:
    """ "Has a sister" adds nothing to "Has a sister named Samira"."""
    values = [str(one.claim.value) for one in findings]
    named = {value.partition(" named ")[0] for value in values if " named " in value}
    return [one for one, value in zip(findings, values, strict=True) if value not in named]


def _with_exceptions(
    findings: Sequence[Finding], history: Sequence[Message], readable: set[int]
) -> Iterator[Finding]:
    """An exception follows its habit, in the same message or in the user's next."""
    habits = [one for one in findings if one.claim.endorsed]
    following = {id(one): after for one, after in pairwise(habits)}
    for finding in findings:
        claim = finding.claim
        if claim.endorsed:
            for position, start, end in _reach(finding, following.get(id(finding)), history):
                message = history[position]
                found = _EXCEPTION.findall(tidy(message.text[start:end]))
                if found and position in readable:
                    quote = quote_of(message, start, end)
                    update = {
                        "exceptions": (*claim.exceptions, *map(_as_exception, found)),
                        "evidence": tuple(dict.fromkeys((*claim.evidence, message.id))),
                        "quotes": tuple(dict.fromkeys((*claim.quotes, quote))),
                    }
                    claim = claim.model_copy(update=update)
        yield replace(finding, claim=claim)


def _as_exception(text: str) -> str:
    return as_theirs(re.sub(r"(?i)^(?=(?:i|we|it) )", "when ", text.strip()))


def _reach(
    habit: Finding, next_habit: Finding | None, history: Sequence[Message]
) -> Iterator[tuple[int, int, int]]:
    """The habit's own sentence, and later ones close by that open with an exception."""
    own = habit.claim.quotes[0]
    yield habit.position, own.start, own.end
    last = min(habit.position + _TURNS_AN_EXCEPTION_REACHES, len(history) - 1)
    limit = (next_habit.position, next_habit.claim.quotes[0].start) if next_habit else (last + 1, 0)
    for position in range(habit.position, last + 1):
        message = history[position]
        if message.session != history[habit.position].session:
            return
        spans = _exception_spans(position, message.text)
        first, after = (
            bisect_left(spans, place, key=lambda one: one[:2])
            for place in ((habit.position, own.start + 1), limit)
        )
        yield from spans[first:after]


@memoized
def _exception_spans(position: int, text: str) -> list[tuple[int, int, int]]:
    return [
        (position, start, end)
        for start, end in sentence_spans(text)
        if (found := _EXCEPTION.search(tidy(text[start:end])))
        and len(words(found.string[: found.start()])) <= 2
    ]


# Which remarks are lasting facts, and of what kind


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DAY = rf"(?:{'|'.join(WEEKDAYS)}|weekend|weekday|morning|afternoon|evening|night)"
_PERIOD = rf"(?:{_DAY}|day|week|month|year|summer|winter|spring|autumn|breakfast|lunch|dinner|meal)"
_FREQUENCY = _pattern(
    rf"\b(?:(?:(?:after|before) )?(?:every|each|most) (?:other |single )?{_PERIOD}s?(?: {_DAY})?"
    rf"|(?:on|at|in the) (?:{_DAY} )?{_DAY}s|(?:once|twice|\w+ (?:times|days|{_DAY}s)) "
    r"(?:a|per) (?:day|week|month|year)|daily|weekly|nightly|monthly)\b"
    r"(?: at (?:\d[\d:]*\w*|\w+$))?"
)
_EXCEPTION = _pattern(
    r"\b(?:except|unless|apart from|but not|^not(?= when| if| on| during| in)"
    r"|(?:only )?(?:skip|miss) (?:it|that|one)(?= if| when| on| during)) ([^,.!?;]+)"
)
_PASSING = _pattern(
    r"\b(?:today|tonight|tomorrow|yesterday|right now|at the moment|for now|temporarily|lately"
    rf"|(?:this|next) (?:{_DAY}|week|month)|for (?:the|a|a few|\w+) (?:day|week)s?"
    r"|for (?:the|a) month|for lent|until \w+|(?:a|the) (?:cold|flu|headache|fever|hangover)$)\b"
)
_NOT_YET = _pattern(
    rf"^(?:{ADVERB} )*(?:will|would|could|should|might|may|must|need|want|wanna|gotta|have to"
    r"|am (?:going|gonna|about|off) |can not wait)"
)
_TALK = _pattern(
    rf"^(?:{ADVERB} |do not |did not |can not |can |have )*(?:think|thought|know|mean|guess|agree"
    r"|hope|bet|see|hear|feel|felt|appreciate|understand|wonder|suppose|remember|forget|say|says"
    r"|said|tell|told|ask|imagine|promise|thank|admit|realise|realize|believe(?! in)|get it|miss"
    r"|got this|mind|care)\b|\byou(?:rs?|rself)?\b"
)
_POINTING = _pattern(
    r"\b(?:it|them|him|these|those|this|that(?! (?:i|we|is|are)\b)|here|there|one of"
    r"|(?:love|like) (?:how|what|the way|the idea))\b|\b(?:one|her|do|does)$"
    r"|\bone (?:a|about|every|each)\b"
)
_OCCUPATION = (
    r"(?:\w{3,}(?:ist|ian|eer)|teacher|nurse|doctor|lawyer|developer|programmer|designer|manager"
    r"|chef|cook|writer|driver|farmer|accountant|architect|analyst|consultant|assistant|barista|vet"
    r"|pilot|professor|lecturer|researcher|editor|officer|plumber|carpenter|mechanic|waiter|waitress"
    r"|cashier|clerk|midwife|surgeon|paramedic|firefighter|soldier|actor|director|owner|founder"
    r"|photographer|baker|builder|cleaner|coach|tutor|trainer|counsell?or|worker|banker|solicitor)"
)
_NOT_JOBS = (
    r"(?!(?:vegetar|pesc[ae]tar|christ|athe|buddh|optim|pessim|perfection|femin|lesb|real|canad|ind"
    r"|ital|austral|russ|as|brazil|niger|tour|cycl|hobby)i|volunteer)"
)
_A = rf"^(?:am|are|was|have been) (?:{ADVERB} |not )*"
_I = rf"^(?:{ADVERB} |do not |used to |have (?:(?:{ADVERB} )?been )?|am )*"
_PLACE = r"(?!(?:an?|my|our|this|that|fear|hope|bed)\b|the (?-i:[a-z]))\w"

_ILLNESS = (
    r"(?:diabet\w+|asthma\w*|\w{3,}itis|migraines?|adhd|autis\w+|anxiety|depression|insomnia|eczema"
    r"|epilep\w+|cancer|dyslexi\w+|blood pressure|disease|disorder|syndrome|chronic|medication"
    r"|insulin|epipen|inhaler|\w+ pain)"
)
_NEW_JOB = r"work(?:ed|ing)?|(?:got|started|have) (?:an? |my )?(?:new )?(?:job|work\w*)"
_NAME = r"(?-i:(?!\w*(?:an|sh|ese|ch|ed|ing)\b)[A-Z][a-z]+)"

# In order: the first kind with a pattern that is found wins.
_CUES = {
    "demographics.age": [
        rf"(?:{_A}|{_I}turned )[1-9]\d(?: years? old|(?: now| today| yesterday| last \w+)?$)"
    ],
    "demographics.name": [rf"^(?:am called \w+|go by (?-i:[A-Z])\w+|am {_NAME})$"],
    "demographics.city": [
        rf"{_I}(?:lived?|living|based|settled) in {_PLACE}",
        rf"{_I}(?:moved|relocated) (?:back |from [\w ]+ )?to {_PLACE}",
    ],
    "demographics.home": [
        rf"{_I}(?:lived?|living) (?:in an?|with|alone|near|by|on|\w+ (?:miles|km|minutes))\b",
        rf"{_I}(?:rent|own|bought) an? (?:\w+ )?(?:house|flat|home|apartment)\b",
    ],
    "work.job": [
        rf"{_A}an? (?:(?!volunteer)[\w-]+ ){{0,2}}?{_NOT_JOBS}{_OCCUPATION}\b",
        rf"{_I}(?:{_NEW_JOB}) as ",
    ],
    "work.employer": [rf"{_I}(?:{_NEW_JOB}) (?:at|for) (?!home|night|\w+ (?:hours|years))"],
    "work.other": [
        rf"(?:{_I}(?:started )?|{_A}an? )volunteer",
        rf"{_A}(?:retired|unemployed|self-employed)|{_I}(?:retired|\w+ to work(?! [oa]))\b",
        rf"{_I}(?:work(?:ed)? (?:in|from|nights|part|full|remotely)|teach|manage an?)\b",
        rf"{_I}(?:run|own|open(?:ed|ing)|start(?:ed|ing)|launched) (?:an?|my own) (?:\w+ ){{0,2}}"
        r"(?:business|shop|store|company|studio|restaurant|cafe)\b",
        rf"{_I}(?:lost|quit|left) my job\b",
    ],
    "demographics.education": [
        rf"{_I}(?:stud(?:y|ied|ying)|graduated|majored)\b|{_A}an? (?:\w+ ){{0,2}}student\b",
        r"\b(?:my|an?) (?:\w+ ){0,2}(?:degree|phd|master's|diploma)\b",
    ],
    "demographics.languages": [rf"{_I}(?:can )?(?:speak|fluent in) (?!to|with|up|out|about)"],
    "demographics.background": [
        rf"{_A}(?:from|born|raised)\b|{_I}(?:grew up|come from|moved from)",
        rf"{_A}(?:an? )?(?:muslim|christian|catholic|jewish|hindu|buddhist|atheist|gay|lesbian"
        r"|bisexual|trans|transgender|non-?binary|man|woman)\b",
    ],
    "relationships.partner": [
        rf"(?:{_A}|{_I}got )(?:married|engaged(?! in)|divorced|single|widowed|dating)\b"
    ],
    "preferences.diet": [
        rf"(?:{_A}|{_I}(?:went|became|eat|keep) )(?:an? )?"
        r"(?:vegan|vegetarian|pesc[ae]tarian|kosher|halal|keto|gluten.free|teetotal)\b",
        r"^(?:do not|never|can not|no longer) (?:eat|drink) (?!it|that|them)",
    ],
    "health.condition": [
        rf"{_I}(?:have|get|got|suffer from|(?:was )?diagnosed|take|carry|on) (?:\S+ ){{0,4}}?"
        rf"{_ILLNESS}\b",
        rf"{_A}(?:diabetic|asthmatic|autistic|dyslexic|deaf|blind|pregnant|diagnosed)\b",
    ],
    "personality.values": [rf"{_I}(?:believe in|value|cherish|care about) (?!it|th[ai]|them)"],
    "personality.traits": [
        rf"{_A}(?:an? |very |quite |pretty |such an? )*(?:introvert\w*|extrovert\w*|shy|stubborn"
        r"|perfectionist|optimist|pessimist|competitive|impatient|night owl|\w+ person)\b"
    ],
}
_KINDS = {kind: _pattern("|".join(cues)) for kind, cues in _CUES.items()}
_DOING = r"(?!(?:look|car|think|reali[sz]|feel|gett|notic|try|go|hav|wait|mean)ing)\w+ing"
_LEISURE = _pattern(
    rf"{_I}(?:(?:play|collect|paint|knit|sew|bake|garden|hike|swim|surf|climb|sing|dance|draw|read"
    r"|listen to|watch|practi[sc]e)(?! (?:no|through|from|out|up|a bit)\b)"
    r"|learning(?! a | so| that)|training for|took up|taken up|keen on|into|passionate about"
    rf"|signed up for|joined an?|started {_DOING}|{_DOING}(?=.* (?:since|for \w+ years)))\b"
    r"|\bas a hobby\b|\bfor fun\b|\bin my (?:spare|free) time\b"
)
# Said of what was just shown or told, and no lasting taste.
_REACTION = _pattern(rf"{_I}(?:love|like|loving) (?:all )?(?:the [a-z]|seeing|hearing)")
_LIKING = _pattern(rf"^((?:{ADVERB} )*)(?:like|prefer)\b")
_UNDER_WAY = _pattern(rf"^(?:{ADVERB} )*(?:am|are|have been|keep) (?:{ADVERB} )*\w+ing\b")
_LASTING_OF_OTHERS = _pattern(
    rf"^(?:{ADVERB} |does not )*(?:(?:live|work|play|keep|love|like|hate|own|run|speak|grow|drive"
    r"|enjoy|suffer)s?|stud(?:y|ies)|teach(?:es)?|does|goes to|has (?:got|an?|\w+$|\w+ \w+$))\b"
)
_USUALLY = _pattern(r"^(?:always|usually|often|never|rarely|tend to)\b|\b(?:everything|all my)\b")
_LIFE_EVENT = _pattern(
    r"^(?:\w+ )?(?:moved|relocated|graduated|adopted|married|got|was (?:born|raised|diagnosed|an?)"
    r"|grew up|studied|majored|worked|lived|turned|started|opened|bought|took up|did my"
    r"|finished my|lost my job|left my job|joined|signed up|launched|retired|went veg\w+|became"
    r"|never \w+ed)\b"
)
_ATTITUDE_KINDS = {
    "allergy": "health.allergy",
    "fear": "personality.traits",
    "dislike": "preferences.dislikes",
    "like": "preferences.likes",
}
_THING_KINDS = {
    "least": "preferences.dislikes",
    "fav": "preferences.likes",
    "passion": "preferences.hobbies",
    "name": "demographics.name",
    "job": "work.job",
    "hobb": "preferences.hobbies",
    "birthday": "demographics.background",
    "hometown": "demographics.background",
    "fear": "personality.traits",
}
_KIN_KINDS = {
    "partner": "relationships.partner",
    "pet": "relationships.pets",
    **dict.fromkeys(("friend", "colleague", "neighbour", "housemate"), "relationships.friends"),
}
_HAS_KIN = _pattern(
    rf"^(?:{ADVERB} |do not )*(?:have got|have|adopted|got) "
    r"(?:an?|no|any|\d+|one|two|three|four|five) "
)
_ENDING = _pattern(
    r"\b(?:quit|stopped|gave up|given up|left(?= (?:\w+ job|(?-i:[A-Z])))|sold|no longer|no more"
    r"|broke up with|(?:last day|lost \w+ job) (?:at|as)|lost(?= \w+ job)"
    r"|used to|(?:do|am|is|does) not(?=.{0,200} any ?more\b)) "
    r"(?P<what>[^,.!;]+)|\b(?P<what2>\w+) days are over\b"
)
# What stands before "quit" when the user really did, unlike "Tom" or "I should".
_OWN_DOING = _pattern(rf"(?:^|\b(?:i|we) )(?:(?!nearly)(?:{ADVERB}|have|has|had) )*$|\bmy $")
_MOST_WORDS = 22


def _kind_of(remark: Remark) -> str | None:
    """None for small talk, and for what does not stand without its context."""
    text = remark.predicate
    if remark.relative:
        is_fact = remark.introduces or _is_fact_of_a_relative(text)
        return _kin_kind(remark.relative.group) if is_fact else None
    if len(words(text)) > _MOST_WORDS or _TALK.search(text) or not content_words(text):
        return None
    if remark.thing:
        cues = (kind for cue, kind in _THING_KINDS.items() if cue in remark.thing.lower())
        return None if _POINTING.match(text) else next(cues, "personality.values")
    if is_past(main_verb(text)) and not (_LIFE_EVENT.match(text) or mentions_an_end(text)):
        return None
    named = next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), None)
    kind = named or _looser_kind(text)
    # "We never argue" and "we talk on Sundays" say nothing without the other party.
    is_shared = remark.is_plural and kind in (_HABIT, "quirks.oddities")
    return None if is_shared and len(content_words(_FREQUENCY.sub("", text))) < 3 else kind


def _why_no_fact(remark: Remark, kind: str) -> str | None:
    text = remark.predicate
    if remark.is_supposed or is_hedged(text) or is_only_a_wish(text) or _NOT_YET.match(text):
        return "a wish or hypothetical"
    is_news = kind == "demographics.age" or _LIFE_EVENT.match(text)
    if _PASSING.search(_FREQUENCY.sub("", text)) and (not is_news or kind == "health.condition"):
        return "a passing state"
    return None


def what_ended(clause: str) -> str | None:
    """In "I quit smoking" and "yesterday was my last day at the shop", the thing that is over."""
    found = _ENDING.search(clause)
    if found is None or _PASSING.search(found[0]) or is_negated(clause[: found.start()]):
        return None
    is_the_users = _OWN_DOING.search(clause[: found.start()])
    return (found["what"] or found["what2"]) if is_the_users else None


def _looser_kind(text: str) -> str | None:
    own_clause = re.split(r"(?i),| (?:which|who|because|'cause|when|but) ", text)[0]
    if found := _HAS_KIN.match(text):
        groups = filter(None, map(kin_group, words(text[found.end() :])[:3]))
        if group := next(groups, None):
            return _kin_kind(group)
    if _POINTING.search(_PASSING.sub("", own_clause)) or len(content_words(own_clause)) < 2:
        return _HABIT if re.fullmatch(rf"(?i){_I}(?:smoke|drink|drive|vape)", own_clause) else None
    if _REACTION.match(text):
        return None
    if _UNDER_WAY.match(text) and not (_LEISURE.search(text) or _FREQUENCY.search(text)):
        return None
    felt = attitudes(_LIKING.sub(r"\1love", " ".join(text.split()[:5])))
    if attitude := next((kind for name, kind in _ATTITUDE_KINDS.items() if name in felt), None):
        return attitude
    if _FREQUENCY.search(text) and not re.match(r"(?i)was |do not |am (?!\w+ing)", text):
        return _HABIT
    if _LEISURE.search(text):
        return "preferences.hobbies"
    if _USUALLY.search(own_clause) and not is_past(main_verb(text)):
        return "quirks.oddities"
    is_practice = re.match(rf"(?i){_I}(?:smoke|drink|drive|eat|wear|own|ride)\b", text)
    return _HABIT if is_practice or what_ended(text) else None


def _is_fact_of_a_relative(text: str) -> bool:
    verb = main_verb(text)
    if _TALK.search(text) or _POINTING.search(text) or len(words(text)) > _MOST_WORDS:
        return False
    if verb in ("is", "are", "was"):
        is_what_they_are = re.match(
            rf"(?i)\w+ (?:{ADVERB} )*(?:an?|my|from|\d+|\w+teen|vegan|vegetarian|deaf|blind"
            r"|retired|called|named|married|diabetic|studying|pregnant|allergic|afraid)\b",
            text,
        )
        return is_what_they_are is not None
    if is_past(verb):
        return re.match(r"(?i)(?:\w+ )?(?:died|passed away|moved to|graduated)", text) is not None
    return bool(_LASTING_OF_OTHERS.match(text) or _FREQUENCY.search(text))


def _kin_kind(group: str) -> str:
    return _KIN_KINDS.get(group, "relationships.family")
