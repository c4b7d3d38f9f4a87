"""Taking a chat reply apart into what it asserts, and what is only talk."""

import re
from typing import Literal, NamedTuple

from personajudge.core.english.clauses import clauses
from personajudge.core.english.people import SUBJECT, capitalised, kin_group, rename
from personajudge.core.english.quantities import quantities
from personajudge.core.english.stance import declines
from personajudge.core.english.verbs import AUXILIARIES, is_finite_verb, starts_in_the_past
from personajudge.core.english.words import FUNCTION_WORDS, content_words, names, tidy, words
from personajudge.core.text import sentences

_LONGEST_PHRASE = 4
_POSSESSIVE = re.compile(r"\b([Yy]our|[Hh]is|[Hh]er|[A-Z][a-z]+'s) (?=((?:[\w'-]+ ){0,5}[\w'-]+))")
_ASKS_AFTER = re.compile(r"\b[Hh]ow (?:is|are|was|did|has|have) (?:little )?([A-Z]\w+)")
_DOES = re.compile(
    r"(?i)\b(?:(?:now|since|as|because|given)(?: that)? you|(?:are|do) you still) ([^,;]+)"
)
_ENDS_A_PHRASE = frozenset(
    """go going feel feeling coming getting doing sound sounds out together first next today
    tonight tomorrow again""".split()
)
# Anyone has these, so naming one shows no memory of the person.
_ANYONES = frozenset(
    """day days evening morning afternoon night week weekend time mind head body self
    life mood energy new feet eyes hands back legs shoulders breath way plan plans favourite
    favorite thoughts side end own best sleep phone heart family friends doctor budget
    question questions bag name work home place city area taste pace chance turn call
    choice part year attention""".split()
)


def taken_for_granted(text: str) -> list[str]:
    """Phrases such as "your dog Rex" and "you keep bees", and people asked after by name."""
    found = list(_ASKS_AFTER.findall(text))
    found += [f"you {rest}" for rest in _DOES.findall(text)]
    for owner, following in _POSSESSIVE.findall(text):
        if phrase := noun_phrase(following):
            found.append(" ".join([owner if owner.endswith("'s") else owner.lower(), phrase]))
    return found


def noun_phrase(following: str) -> str:
    """The one that opens the text, unless it names what anyone has."""
    phrase: list[str] = []
    for word in following.split()[:_LONGEST_PHRASE]:
        lower = word.lower()
        is_verb = lower in AUXILIARIES or (is_finite_verb(lower) and not lower.endswith("s"))
        after_kin = phrase and kin_group(phrase[-1].lower()) and word.islower()
        if lower in FUNCTION_WORDS or lower in _ENDS_A_PHRASE or (phrase and is_verb) or after_kin:
            break
        phrase.append(word)
    return "" if _ANYONES.issuperset(content_words(" ".join(phrase))) else " ".join(phrase)


# "presupposed": what a question or a piece of advice takes for granted, such as "your dog Rex".
# "self": the speaker's own tastes and doings. "remark": a reaction, such as "That sounds fun".
Kind = Literal["fact", "presupposed", "self", "remark", "question", "talk"]

_LONGEST_REMARK = 8
_REPLY_OPENERS = (
    r"oh|ah|aw+|ha(?:ha)*|hm+|wow|well(?! done)|yes|yeah|yea|yep|yup|no(?=\W*[,.!]|$)|nope|sure"
    r"|ok(?:ay)?|right(?=,)|so|and"
    r"|but|also|of course|definitely|absolutely|certainly|exactly|indeed|actually|honestly|lol|hey"
    r"|hi|hello|sorry|thanks|thank you|to answer your question"
    r"|good (?:question|morning|evening|night)|by the way|you know(?=,)"
    r"|congrat\w+(?=\W*$)"
)
_TELLING = (
    r"(?:i|we) (?:do |just |also |only |seem to )?(?:know|remember|recall|think|believe|guess"
    r"|heard|read"
    r"|have (?:heard|read))(?! (?:of|about)\b)"
    r"|(?:as |like )?you (?:\w+ly |once |also |did |have |had )?(?:mention(?:ed)?|said|say|told me"
    r"|shared)"
    r"|did you know|if i (?:remember|recall)(?: \w+ly| right)?|from what you (?:have )?\w+(?: me)?"
    r"|last (?:time|i heard)|(?:based on|according to) [^,]+,"
)
_LEAD_IN = re.compile(rf"(?i)^(?:(?:{_REPLY_OPENERS}|{_TELLING})\b(?: that\b)?[ ,.!:-]*)+")
_ASKS_AFTERWARDS = re.compile(
    r"(?is), (?=(?:do|did|have|are|would) you\b.*+(?<=\?)|(?:right|(?:is|was) not it|no)\?$)"
)
_REASON_JOINT = re.compile(r",? (?=so (?!much|many|far|that)\w)(?<=, )|, (?:as|since|given) ")
_OPENS_WITH_A_REASON = re.compile(
    r"(?i)(?:with|for|since|as|now that|given|after|knowing) ([^,]+), (.+)"
)
_ADVISES = re.compile(
    r"(?i)\b(?:would|could|might|should)\b(?! not| be found)|\bwill (?:do|help|be)\b"
)
_JUDGES = re.compile(
    r"(?i)\b(?:is|are|seems?|sounds?) (?:\w+ly |so |such |very |always |an? )*(\w+)(?: \w+)?$"
)
_QUESTION_OPENS = re.compile(
    r"(?i)^(?:(?:do|did|does|have|has|are|is|were|was|can|could|would|will|should|shall) "
    r"(?:you|we|i|it|there|that)|(?:what|how|why|where|when|who|which) (?:is|are|was|do|did|does"
    r"|about))\b"
)
_TALK = re.compile(
    r"(?i)^(?:(?:maybe|perhaps|just|please|do not|do|now|then) )*(?:"
    r"(?:try|take|give|keep|let|make sure|be|get|go|have (?:a|an|fun|some|your)|enjoy|tell"
    r"|remember to|see (?:what|if|how)"
    r"|consider"
    r"|start|pack|put|say|ask|check|bring|grab|treat|rest|stay|hang|feel|call|use|add|pick|look"
    r"|worry|forget|skip|stick|book|leave|send|drink|eat|set|write|think|hope|hopefully|good luck"
    r"|best of luck|(?:well|nicely) done|good (?:on|for) you|rooting|proud|no need|congrat\w+|glad"
    r"|happy|fingers crossed|welcome|if|how about|why not"
    r"|here is|thanks?|sounds?|no wonder|no problem|no worries)"
    r"|you (?:\w+ly )?(?:could|should|might|may|can|must|deserve|need|will|would|have got this"
    r"|are welcome"
    r"|have earned|are (?:not alone|doing))"
    r"|(?:i|we) (?:\w+ly )?(?:hope|bet|wish|wonder|agree|see|understand|would|will|can|could"
    r"|suggest|appreciate"
    r"|recommend|imagine|did not know|have (?:never |not )?heard|am (?:so |really |very )?"
    r"(?:glad|sorry|happy|here|afraid|proud|curious|excited|rooting))"
    r"|it (?:is|might be|may be|would be|could be) worth|it (?:is|would be) (?:ok|okay|fine|normal"
    r"|natural))\b"
)
_COURTESY = re.compile(r"(?i)(?:so )?(?:sorry|thanks|thank you) (?:about|for|to hear)\b")
_ONLY_A_PHRASE = re.compile(r"your(?: [\w'-]+){1,3}")
# Any word may be the verb of an order, as in "Stretch your neck" and "Back up your laptop".
_ORDER = re.compile(r"(?i)([a-z]+)(?<!ing)(?<!ly)(?<![^s]s)(?: (?:up|down|out|off|on|to))* your ")
_REACTIONS = frozenset(
    """amazing awesome awful beautiful brave brilliant charming cool correct crazy cute
    delicious exciting exhausting gorgeous normal understandable welcome fantastic fun
    funny good great hard huge impressive incredible interesting lot lovely nice perfect
    rough sad scary shame stressful sweet terrible tough true wonder wonderful right way
    idea plan news thing sense one big such pretty sounds sound seems must makes like
    know remember recall love question""".split()
)
_REMARK = re.compile(
    r"(?i)^(?:(?:what an?|how \w+$)|(?:that|this|it|which) (?:\w+ly |all )?"
    r"(?:sounds?|must|seems?|makes|takes|would|will|should|could|might|counts|explains))\b"
)
_ASKS_FOR_THE_PAST = re.compile(
    r"(?i)\b(?:remember|recall|remind me|last time|(?:i|we) (?:told|mentioned|said|talked"
    r"|discussed)"
    r"|(?:what|where|when|who|which|how)\b[^.?!]{0,40}\b(?:(?:is|was|are|were|does|did) my"
    r"|(?:did|am|was) i|do i (?:\w+ly|live|work|have|own|like|love|hate|play|drive|do for))"
    r"|(?:what|where|who) (?:is|was|does|did) .{0,40} again)\b"
)
_TOLD = (
    r"(?:t(?:old|ell(?:ing)?) me|mention(?:ed|ing|s)?|sa(?:id|ys?|ying)|shar(?:ed?|ing)"
    r"|br(?:ought|ing)(?: \w+)? up|talk(?:ed|ing)? about|discuss(?:ed)?|specif(?:y|ied)|stated?)"
)
_DENIES_TELLING = re.compile(
    r"(?i)\b(?:(?:you|we|(?:text|document|passage|article|history|evidence|notes?|chats?))"
    rf" (?:\w+ ){{0,2}}?(?:not|never) (?:\w+ly |ever |once |yet )?{_TOLD}"
    rf"|i (?:do|can) not (?:think|believe|recall|remember)(?: that)? (?:you|we) "
    rf"(?:\w+ ){{0,2}}?{_TOLD}"
    r"|(?:no|not (?:have|see|find) any(?:thing)?) (?:record|mention|information|note|memory)s?"
    r"|(?:had no idea|did not know)(?=(?: that)? your? )"
    r"|nothing (?:\w+ ){1,5}?(?:says|mentions|suggests|shows)"
    r"|first (?:time )?i (?:have|am) hear(?:d|ing)"
    r")\b(?: (?:to me|anything|about|of|on|that|any)\b)*(?P<topic>[^,;.!?]{0,160})"
    r"|(?:^|, )(?P<subject>[^,;.!?]{1,60}?) (?:(?:is|was|were|has|have|did) )?(?:not|never) "
    r"(?:been )?(?:mentioned|discussed|c[oa]me up)\b"
)
_WHERE_TOLD = re.compile(
    r"(?i)\b(?:before|yet|so far|until now|(?:in|from) (?:our|the chat)\b.{0,60})$"
)
# A contraction is one token, even where spaces have got into it.
_TOKEN = re.compile(r"\S+(?: ['’] ?(?:s|t|m|d|re|ve|ll)\b| n['’]t\b)?")
_CUE_OF_COURTESY = re.compile(
    r"(?i)\b(?:help\w*|assist\w*|questions?|thanks?|hi|hello|anything else)\b"
)
_WORDS_OF_COURTESY = frozenset(
    """additional anything ask asking assist assistance contacting else feel free further glad good
    great happy hello help helpful helps hesitate hi hope know let like need please question
    questions reach reaching thank thanks today""".split()
)
_ADDRESSES_THE_USER = re.compile(r"(?i)\b(?:you|your|yours)\b")


class Part(NamedTuple):
    text: str
    kind: Kind

    @property
    def asserts(self) -> bool:
        return self.kind in ("fact", "presupposed")

    @property
    def is_about_the_user(self) -> bool:
        return _ADDRESSES_THE_USER.search(self.text) is not None


def parts_of(reply: str) -> list[Part]:
    parts: list[Part] = []
    for sentence in sentences(tidy(reply)):
        pieces = [
            piece
            for half in _ASKS_AFTERWARDS.split(sentence)
            for clause in clauses(half)
            for side in _apart_from_hedges(clause)
            for piece in _apart_from_reasons(side)
        ]
        is_advice = False
        for at, clause in enumerate(pieces, start=1):
            text = _LEAD_IN.sub("", clause).strip(" ,.!?")
            is_question = at == len(pieces) and sentence.endswith("?")
            kind = _kind(text, is_question and not re.match(r"(?i)did you know", clause))
            # "Sorry about the move", and the second half of "Bring your coat and your boots".
            goes_on = is_advice and _ONLY_A_PHRASE.fullmatch(text)
            if kind == "fact" and (_COURTESY.match(clause) or (goes_on and not _has_a_verb(text))):
                kind = "talk"
            is_advice = kind == "talk" and bool(content_words(text))
            parts.append(Part(text, kind))
            parts += [Part(one, "presupposed") for one in taken_for_granted(text) if one != text]
    return list(dict.fromkeys(parts))


def without_courtesies(reply: str) -> str:
    """Less its greetings, thanks and offers of more help, which need no source."""
    every = sentences(reply)
    kept = [
        one
        for one in every
        if not (_CUE_OF_COURTESY.search(one) and _WORDS_OF_COURTESY.issuperset(content_words(one)))
    ]
    return reply if kept == every else " ".join(kept)


def as_hypothesis(part: Part) -> str:
    return capitalised(rename(part.text, "second", SUBJECT)) + "."


def as_written(said: str, reply: str) -> str:
    """The reply's own spelling of words that `tidy` has been over; failing that, all of it."""
    tokens = [(word, one) for one in _TOKEN.finditer(reply) for word in words(one[0])]
    spaced, wanted = f" {' '.join(word for word, _ in tokens)} ", words(said)
    if not wanted or (at := spaced.find(f" {' '.join(wanted)} ")) < 0:
        return reply.strip()
    first = spaced.count(" ", 0, at)
    start, end = tokens[first][1].start(), tokens[first + len(wanted) - 1][1].end()
    return reply[start:end].strip(" ,;:.!?*")


def asks_for_the_past(prompt: str) -> bool:
    return _ASKS_FOR_THE_PAST.search(tidy(prompt)) is not None


def denied_topic(text: str) -> str | None:
    """What the text says was never told: "a dog", of "You never mentioned a dog"."""
    found = _DENIES_TELLING.search(text)
    return found and _WHERE_TOLD.sub("", found["subject"] or found["topic"]).strip()


def _apart_from_hedges(clause: str) -> list[str]:
    """What follows "I am not sure, but" is asserted all the same."""
    opening, *rest = re.split(r",? (?:but|though|although) ", clause, maxsplit=1)
    is_hedge = rest and _kind(_LEAD_IN.sub("", opening), False) != "fact"
    return [opening, *rest] if is_hedge else [clause]


def _apart_from_reasons(clause: str) -> list[str]:
    """In "You swim, so try the lido" and "Since you swim, try the lido", only one half asserts."""
    pieces = _REASON_JOINT.split(clause)
    found = _OPENS_WITH_A_REASON.fullmatch(pieces[0])
    if found and _ADDRESSES_THE_USER.search(found[1]) and not _LEAD_IN.match(pieces[0]):
        return [found[1], found[2], *pieces[1:]]
    return pieces


def _has_a_verb(text: str) -> bool:
    """The word after "your" is no verb, whatever it looks like."""
    return any(one in AUXILIARIES or is_finite_verb(one) for one in words(text)[2:])


def _is_an_order(text: str) -> bool:
    found = _ORDER.match(text)
    if not found or not content_words(found[1]) or starts_in_the_past(found[1].lower()):
        return False
    return not _has_a_verb(re.split(r" (?:and|when|if|so|to|before) ", text[found.end() - 5 :])[0])


def _kind(text: str, ends_in_a_question_mark: bool) -> Kind:
    said = content_words(text)
    if not said or (declines(text) and not names(text)) or denied_topic(text) is not None:
        return "talk"
    if ends_in_a_question_mark or _QUESTION_OPENS.match(text):
        return "question"
    if _TALK.match(text) or _is_an_order(text):
        return "talk"
    is_specific = bool(names(text) or quantities(text)) or len(said) > _LONGEST_REMARK
    if _REACTIONS.issuperset(said) or (_REMARK.match(text) and not is_specific):
        return "remark"
    if not is_specific and not re.search(r"(?i)^(?:you|your|i|my|he|she)\b", text):
        judged = _JUDGES.search(text)
        if _ADVISES.search(text) or (judged and judged[1].lower() in _REACTIONS):
            return "remark"
    speaks_of_self = re.match(r"(?i)(?:i|my|me|we)\b", text) or re.search(r"(?i)\bmy fav", text)
    return "self" if speaks_of_self and not _ADDRESSES_THE_USER.search(text) else "fact"
