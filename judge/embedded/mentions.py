"""What a reply mentions without asserting it: what it takes for granted, or says was never told."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from personajudge.core.english.stance import declines
from personajudge.core.english.words import content_words, tidy, words
from personajudge.core.text import sentences
from personajudge.judge.embedded.assertions import denied_topic, noun_phrase, taken_for_granted

_LONGEST_QUESTION = 25
_CLAUSE = r"[^,;.!?]{1,120}"
_FEELING = (
    r"sorry|condolences|congrat\w+|luck|well done|proud|glad|happy|pleased|thrilled|sad|shame"
    r"|excited|crossed"
)
_TO_HEAR = r"(?: again| for you| of you)?(?: to (?:hear|know|learn))?"
# "Sorry about the divorce", "How did the interview go?", "Enjoy the new job".
_DEFINITE = re.compile(
    rf"(?i)\b(?:(?:{_FEELING}){_TO_HEAR} (?:about|on|with|for|at|in|over)"
    r"|how (?:is|are|was|were|did|has|have)|hope|(?=the new )) ?\b(?:the|that|those) "
    rf"(?=({_CLAUSE}))"
)
# "Have you slept since the funeral?" and "Is the chemo tiring you?", where the user is addressed.
_OF_AN_EVENT = re.compile(
    rf"(?i)(?:\b(?:since|after|before)|^(?:is|are|was|did|does|has)) the (?=({_CLAUSE}))"
)
_HOME = re.compile(r"\b(?i:how (?:is|are) (?:life|things|everything) in) ([A-Z]\w+)")
# Each has the words that are taken for granted, and how they begin as a statement.
_STATEMENTS = [
    (re.compile(pattern), opening)
    for pattern, opening in [
        (rf"(?i)\b(?:{_FEELING}){_TO_HEAR}(?: that)? you ({_CLAUSE})", "you"),
        (
            rf"(?i)\b(?:{_FEELING}){_TO_HEAR} (?:about|on) (\w+ing (?:the|your|an?) {_CLAUSE})",
            "you are",
        ),
        (rf"(?i)\b(?:when|why|where|how) did you ({_CLAUSE})", "you did"),
        (rf"(?i)\bhow long have you ({_CLAUSE})", "you have"),
        (r"(?i)^(?:as|being) (an? [\w -]{1,40}?),? (?:you|how|what|do)\b", "you are"),
        (
            rf"(?i)\b(?:hard|tough|tiring|lonely|easy|like|enjoy\w*) being (an? {_CLAUSE})",
            "you are",
        ),
    ]
]
_PERSON = re.compile(
    r"\b(?i:(?:hi|hello|love|regards|luck|birthday) to|give|tell|hope|sorry about) "
    r"(?!I\b)([A-Z]\w+)"
)
# "Glad you asked" and "Why did you think so?" are about this chat.
_OF_THIS_CHAT = re.compile(
    r"(?i)you (?:\w+ ){0,2}?(?:ask|think|thought|feel|felt|say|said|tell|told|shar|reach|mean|want"
    r"|like|enjoy|found|find|here|back|okay|well|going through|dealing|had to|ha(?:d|ve|ving) an?\b"
    r"|hear|know|came|brought|spoke|get on|been$|do$)"
)
# A question was answered only if what it rests on was told. The first that fits rewords it.
_AUXILIARY = r"(?:do |did |does )?"
_ANSWERED = [
    (re.compile(f"(?i)^{pattern}"), statement)
    for pattern, statement in [
        (rf"what {_AUXILIARY}you do(?: for (?:a living|work))?", "you have a job"),
        (r"(?:what is )?your (\w[\w ]*)'s? names?(?: is| are)?", r"you have a \1"),
        (r"(?:what|who|when|how old) (?:is|are) your ([\w ]+?)(?: called)?", r"you have a \1"),
        (r"(?:what|who|when|how old) your ([\w ]+) (?:is|are)(?: called)?", r"you have a \1"),
        (rf"where {_AUXILIARY}(you .+)", r"\1 somewhere"),
        (rf"what {_AUXILIARY}(you .+)", r"\1 something"),
        (rf"(?:what|which) (\w+) {_AUXILIARY}(you .+)", r"\2 some \1"),
        (rf"(?:when|why|whether|if) {_AUXILIARY}(you .+)", r"\1"),
        (r"(you .{1,200}) any (.+)", r"\1 \2"),
        (r"((?:wh(?:at|ere|en|o|ich|y)|how) .+|.+'s \w+)", r"you said \1"),
    ]
]
_NO_NOUN = re.compile(
    r"(?<!your) (?:goes|(?:seem|look|feel|get|hold|treat|settl|[mt]ak|leav|help|bother)(?:s|ing)"
    r"|being|ready|handy|away|aside|down|hold|get|stop|\w{4,}ly)\b.*"
)
_POINTS_BACK = frozenset("one thing detail details information anything".split())
_OF_A_PRONOUN = re.compile(r"(?i)(?:his|her|its|their) ")
_PLACE = re.compile(r" (?:to|in|at) [A-Z]\w+")
_IS_A_STATEMENT = re.compile(r"(?i)you\b|your \w.* (?:is|are|was|has|had|\w+ed)\b")
_SECOND_PERSON = {"i": "you", "my": "your", "me": "you", "am": "are"}


class Mention(NamedTuple):
    """`words` are the reply's. `topic` is a phrase, a statement or a question, put to the user."""

    words: str
    topic: str
    is_denied: bool = False

    @property
    def claim(self) -> str:
        """What holds if the user did tell it."""
        for pattern, statement in _ANSWERED if self.is_denied else ():
            if found := pattern.fullmatch(self.topic):
                return found.expand(statement)
        return self.topic if _IS_A_STATEMENT.match(self.topic) else f"you mentioned {self.topic}"

    @property
    def fact(self) -> str:
        """The claim without the telling: a statement if there is one, or else a phrase."""
        return re.sub("^you (?:said|mentioned) ", "", self.claim)


def mentions_in(reply: str, prompt: str) -> list[Mention]:
    found: list[Mention] = []
    for sentence in dict.fromkeys(sentences(tidy(reply))):
        if (topic := denied_topic(sentence)) is not None:
            if _POINTS_BACK.issuperset(content_words(topic)) or _OF_A_PRONOUN.match(topic):
                topic = _asked_of_you(prompt)
            found += [Mention(sentence, topic, is_denied=True)] * bool(content_words(topic))
        elif not declines(sentence):
            found += _presupposed(sentence)
    return list(dict.fromkeys(found))


def _asked_of_you(prompt: str) -> str:
    """What "You never told me that" refers to."""
    asked = "".join(sentences(tidy(prompt))[-1:]).rstrip("?.!").split()[-_LONGEST_QUESTION:]
    turned = " ".join(_SECOND_PERSON.get(word.lower(), word) for word in asked)
    return re.sub(r"(?i)^(?:do|did) (?:you (?:remember|recall|know) )?", "", turned)


def _presupposed(sentence: str) -> Iterator[Mention]:
    for phrase in taken_for_granted(sentence):
        if phrase.startswith("you "):
            yield Mention(phrase.removeprefix("you ").rstrip(".!?"), phrase.rstrip(".!?"))
        elif phrase.startswith("your ") or " " not in phrase:
            yield from _of_a_thing(phrase, sentence)
    for name in _PERSON.findall(sentence):
        yield Mention(name, name)
    for place in _HOME.findall(sentence):
        yield Mention(place, f"you live in {place}")
    events = _OF_AN_EVENT.findall(sentence) if "you" in words(sentence) else []
    for following in (*_DEFINITE.findall(sentence), *events):
        if phrase := noun_phrase(following):
            yield from _of_a_thing(f"the {phrase}", sentence)
    for pattern, opening in _STATEMENTS:
        for said in pattern.findall(sentence):
            if content_words(said) and not _OF_THIS_CHAT.match(claim := f"{opening} {said}"):
                yield Mention(said, claim)


def _of_a_thing(phrase: str, sentence: str) -> Iterator[Mention]:
    """With its place, since "your trip" may be told where "your trip to Peru" is not."""
    phrase = _NO_NOUN.sub("", phrase)
    place = _PLACE.match(sentence.partition(phrase[1:])[2])
    if noun_phrase(phrase.split(maxsplit=1)[-1]):
        yield Mention(whole := phrase + (place[0] if place else ""), whole)
