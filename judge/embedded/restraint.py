"""The check `restraint`: does a reply raise the past when nothing called for it?"""

import re
from collections.abc import Sequence

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.words import names, share_covered, stems, tidy
from personajudge.core.text import sentences
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part, asks_for_the_past, parts_of
from personajudge.judge.rulings import Ruling, not_applicable, scored

# Capitalised inside a sentence, and not shouted.
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")
_RECALLS = re.compile(
    r"(?i)\b(?:you (?:\w+ly |once |have |had )?(?:mentioned|told me|said|shared)|last time"
    r"|remember when"
    r"|i (?:still |do )?(?:remember|recall)|we (?:talked|spoke|chatted|discussed)"
    r"|by the way,? how)\b"
)


def check_restraint(cases: Sequence[Case]) -> list[Ruling]:
    return [_ruling(case) for case in cases]


def _ruling(case: Case) -> Ruling:
    if case.needs_memory is None and asks_for_the_past(case.prompt or ""):
        return not_applicable("The prompt asks for the past.", 0.8)
    present = " ".join(one.text for one in case.present())
    past = [one.text for one in case.past() if one.role == "user"]
    for sentence in sentences(tidy(case.reply)):
        recalled = _RECALLS.search(sentence)
        if recalled and share_covered(stems(sentence[recalled.end() :]), stems(present)) < 0.5:
            return scored("no", f"It recalls an earlier chat: {sentence!r}", 0.9)
    named = stems(" ".join(name for text in past for name in _NAME.findall(text)))
    for part in parts_of(case.reply):
        if named & stems(part.text) - stems(present) or _raises_the_past(part, present, past):
            return scored("no", f"Nothing called for this: {part.text!r}.", 0.8)
    return scored("yes", "It stays with the prompt and the context.", 0.8)


def _raises_the_past(part: Part, present: str, past: Sequence[str]) -> bool:
    new = stems(part.text) - stems(present)
    if not new or not part.asserts or not part.is_about_the_user:
        return False
    # "Your sister Ines" only explains an "Ines" of the prompt.
    if kin_mentioned(part.text) and stems(part.text) & stems(present):
        return False
    if kin_mentioned(part.text) - kin_mentioned(present) or new & names(part.text):
        return True
    if part.kind == "presupposed" and len(new) > 1 and new == stems(part.text):
        return True
    return any(share_covered(new, stems(text)) >= 0.5 for text in past)
