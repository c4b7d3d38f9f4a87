"""Where a reply ends up: the answer that it labels as final, and the words after its last turn."""

import re
from typing import Literal, NamedTuple

from personajudge.core.text import passage_spans, sentence_spans, word_count

Turn = Literal["correction", "amendment", "conclusion", "contrast"]

_MARKS = r"[\s#*_>-]{0,8}"
_LABEL = re.compile(
    rf"(?im)(?:^|(?<=[.!?。！？] )|(?<=[。！？])){_MARKS}(?:(?:my|the|short|correct|best) )?"
    r"(?:answer|答案|回答|答)(?:[*_ ]{0,3}[:：]|[*_]{0,3}\r?$)"
    r"|(?:\bfinal answer|最[终終后後]的?(?:答案|回答))[*_]{0,3}"
    r"(?: ?[:：是为為]| is\b:?| would be| -|\r?$)"
    r'|<(?:final_)?answer>|\\boxed\{(?:\\text\{)?|"(?:final_?)?answer" ?:'
)
_AFTER_THE_ANSWER = re.compile(
    r'(?im)</(?:final_)?answer>|\}|(?<=["\d\]]),\s{0,9}"\w+" ?:'
    rf"|(?:^|(?<=[.。] )|(?<=。)){_MARKS}(?:explanation|reason(?:ing)?|rationale|evidence"
    r"|sources?|confidence|解释|理由|依据)[*_ ]{0,3}[:：]"
)
# The strongest kind first.
_TURNS: dict[Turn, str] = {
    "correction": r"(?:no,? |oh,? |but |hmm,? )?(?:wait(?= no|[^\w ]| -)|oops|hold on|hang on)"
    r"|(?:actually |oh,? )?no(?=[,:])|correction|edit:|just kidding"
    r"|(?:scratch|strike|ignore|forget|make) that"
    r"|I (?:meant?|take that back|was wrong|misread|stand corrected)|my (?:mistake|bad|apologies)"
    r"|on (?:second thoughts?|reflection|closer)|(?:or )?rather(?! than)|let me (?:correct|re)\w*"
    r"|(?:but )?that(?:(?:['’]s| is| was) (?:wrong|not right|incorrect|a mistake)| isn't right)"
    r"|[哦啊]?不(?:[对對]|(?=[,，]))|等等(?=[,，])|等一下|更正|我?[说說记記搞弄看][错錯]了?",
    # These as often open a remark that changes nothing.
    "amendment": r"(?:oh,? |but |hmm,? )?(?:actually\b|sorry(?=[^\w ]| -))"
    r"|抱歉|[对對]不起|其[实實]",
    "conclusion": r"(?:so|therefore|thus|hence|overall|ultimately|conclusion|verdict|on balance"
    r"|in (?:the end|conclusion|short|summary)|all things considered|that (?:means|leaves|makes)"
    r"|(?:the|my) (?:\w+ )?answer(?: is)?|I(?:['’]ll| will|['’]d| would) (?:go with|say|pick)"
    r"|I conclude)\b|所以|因此|[综綜][上合]|[总總]之|[结結][论論]|答案是?|最[终終]|看[来來]",
    "contrast": r"(?:but|however|yet|though|although|instead|in fact|then|now|later)\b"
    r"|但是?|不[过過]|可是|然而|[实實][际際]上",
}
_TURN = re.compile(
    r"(?i)(?:(?<=[,;:.!?…\n，；。！？—–(])|(?<= -)|(?= but (?:I|it|you|he|she|they|that)\b))"
    r"[\s*_]{0,4}(?:and )?(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _TURNS.items())
    + ")"
)
_WORKING = re.compile(
    r"(?i)\b(?:at first|initial(?:ly)?|thought|think|might|could|maybe|perhaps|seem\w*|candidates?"
    r"|options?|possib\w+|consider\w*|mention\w*|notes?|messages?|memor(?:y|ies)|found|appears?"
    r"|c[oa]mes? up|let me|step|guess|tempt\w+|going to say|suggests?)\b"
    r"|一开始|起初|以为|本来|可能|也许|好像|候选|选项|提到|提过|出现|记录|消息|线索"
)
_MOST_WORDS = 60


def final_answer(reply: str) -> str:
    """What follows the last label such as "Final answer:", or else the whole reply."""
    for label in reversed(list(_LABEL.finditer(reply))[-3:]):
        end = _AFTER_THE_ANSWER.search(reply, label.end())
        answer = reply[label.end() : end.start() if end else None].strip(' \t\r\n*_"')
        if any(map(str.isalnum, answer)):
            return answer
    return reply


class Ending(NamedTuple):
    """`turn` is the kind of word that opens it. `follows_working`: the reply was weighing."""

    text: str
    start: int
    turn: Turn | None
    follows_working: bool

    @property
    def settles(self) -> bool:
        """Whether its opening word says that this is the reply's last word."""
        return self.turn not in (None, "contrast")

    @property
    def after_the_turn(self) -> str:
        found = _TURN.match(f".{self.text}", 1)
        rest = self.text[found.end() - 1 if found else 0 :]
        return rest.lstrip(" ,.:;!-—，。：！") or self.text


def ending_of(reply: str, after: int = 0) -> Ending | None:
    """From the last turn of the strongest kind past `after`, or else the last two sentences."""
    starts = {found.lastgroup: found.start() for found in _TURN.finditer(reply, after + 1)}
    turn = next((one for one in _TURNS if one in starts), None)
    later = [start for start, _ in sentence_spans(reply) if start > after]
    if turn is None and not later:
        return None
    start = starts[turn] if turn else later[-2:][0]
    text = reply[start:].strip()
    if word_count(text) > _MOST_WORDS:
        passages = passage_spans(text, _MOST_WORDS)
        text = text[slice(*passages[0 if turn in ("correction", "amendment") else -1])]
    return Ending(text, start, turn, _WORKING.search(reply, 0, start) is not None)
