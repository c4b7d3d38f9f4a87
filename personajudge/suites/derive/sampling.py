"""Which user messages are examined, and in what order. No model plays a part."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from personajudge.cache import digest
from personajudge.core.english.words import names
from personajudge.core.records import Message
from personajudge.core.retrieval import search_terms
from personajudge.judge.embedded.assertions import asks_for_the_past
from personajudge.suites.realcompanion.corpus import screen_start

_LOOKS_BACK = re.compile(
    r"(?i)\b(?:again|still|any ?more|as usual|the other (?:day|week|night)|back (?:on|to|at)"
    r"|you (?:said|told|suggested|recommended)|turns out|update|finally|no longer)\b"
)
_CUE_WEIGHTS = {"looks_back": 2, "known_name": 2, "rare_word": 1}
_STRONG_CUE = 2
_MOST_USES_OF_A_RARE_WORD = 3


@dataclass(frozen=True)
class Candidate:
    """The user message at `position` of the `chat`. Those from `screen` up to it are on screen."""

    person: str
    chat: Sequence[Message] = field(compare=False, repr=False)
    position: int
    screen: int
    cues: tuple[str, ...]

    @property
    def cue_strength(self) -> int:
        return sum(_CUE_WEIGHTS[cue] for cue in self.cues)


@dataclass(frozen=True)
class Draw:
    """The proportional sample, and the queues from which the other two strata are filled.

    `frame` counts the user messages. `cued` ones may need memory; `uncued` ones probably do not.
    """

    frame: int
    proportional: list[Candidate]
    cued: list[Candidate]
    uncued: list[Candidate]


def draw(chats: Mapping[str, Sequence[Message]], size: int, seed: int, window: int) -> Draw:
    """Messages are ordered by a hash of their ids, so a larger sample holds the smaller one."""
    frame = sorted(
        (one for person, chat in chats.items() for one in _candidates(person, chat, window)),
        key=lambda one: digest([seed, one.person, one.chat[one.position].id]),
    )
    # With nothing off screen there is nothing to remember, and nothing to hold back.
    rest = [one for one in frame[size:] if one.screen > 0]
    return Draw(
        frame=len(frame),
        proportional=frame[:size],
        cued=sorted((one for one in rest if one.cues), key=lambda one: -one.cue_strength),
        uncued=[one for one in rest if one.cue_strength < _STRONG_CUE],
    )


def _candidates(person: str, chat: Sequence[Message], window: int) -> Iterator[Candidate]:
    terms = [set(search_terms(one.text)) for one in chat]
    uses = Counter(term for found in terms for term in found)
    last_use: dict[str, int] = {}
    known_names: set[str] = set()
    for at, message in enumerate(chat):
        if message.role == "user" and message.text.strip():
            screen = screen_start(chat, at, window)
            returning = {term for term in terms[at] if last_use.get(term, at) < screen}
            cues = {
                "looks_back": asks_for_the_past(message.text) or _LOOKS_BACK.search(message.text),
                "known_name": returning & known_names,
                "rare_word": any(uses[term] <= _MOST_USES_OF_A_RARE_WORD for term in returning),
            }
            yield Candidate(person, chat, at, screen, tuple(cue for cue in cues if cues[cue]))
            known_names |= names(message.text)
        last_use |= dict.fromkeys(terms[at], at)
