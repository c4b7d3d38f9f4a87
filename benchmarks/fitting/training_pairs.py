"""The examples that the adapters learn from: our own pairs, Multi-Session Chat and KvPI."""

import random
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from logistic import embedded_models
from sklearn.feature_extraction.text import TfidfVectorizer

from personajudge.core.english.people import SUBJECT, capitalised, rename
from personajudge.core.excerpts import ChatIndex
from personajudge.core.models.embedded.models import MATCH, SUPPORT, claim_text, excerpt_text
from personajudge.core.records import Message

sys.path.insert(0, str(Path(__file__).parents[1]))
from labelled_chats import field_and_value
from public_data import DATA, json_lines, kvpi, shuffled

PAIRS = Path(__file__).with_name("pairs")
# The rest of the chats are for measuring.
MSC_CHATS = 400
_HELD_BACK = 0.06
_REVERSED = {"conflict": "conflict", "unrelated": "unrelated", "over": "held", "held": "over"}


class Example(NamedTuple):
    """Any of `labels` is right. `flag` is for the last logit, and None where it is not known."""

    premise: str
    hypothesis: str
    labels: tuple[str, ...]
    flag: bool | None = None


def blocks(task: str, language: str, *, held_back: bool) -> list[list[str]]:
    """The adapters never see the blocks that are held back."""
    found = [
        block.strip().splitlines()
        for path in sorted(PAIRS.glob(f"{task}-*.txt"))
        if ("multilingual" in path.name) == (language == "multilingual")
        for block in path.read_text(encoding="utf-8").split("\n\n")
    ]
    return [one for one in found if one and (shuffled(one[0]) < _HELD_BACK) == held_back]


def support_pairs(
    language: str, kind: str = "support", *, held_back: bool = False
) -> list[Example]:
    examples = []
    for block in blocks(kind, language, held_back=held_back):
        turns = [(line[0] == "U", line[3:]) for line in block if line[:3] in ("U: ", "A: ")]
        for line in block[len(turns) :]:
            label, claim = line.split(" | ", 1)
            assert label.rstrip("~") in SUPPORT, line
            text = claim_text(*field_and_value(claim))
            examples.append(Example(excerpt_text(turns), text, (label.rstrip("~"),), "~" in label))
    return examples


def match_pairs(language: str, draw: random.Random, *, held_back: bool = False) -> list[Example]:
    """As written; some the other way round; and some against the person's other gold claims."""
    examples = []
    for block in blocks("match", language, held_back=held_back):
        own: list[Example] = []
        for line in block:
            if line.startswith("G "):
                gold = claim_text(*field_and_value(line[2:]))
                continue
            label, claim = line.split(" | ", 1)
            assert label in MATCH, line
            own.append(Example(claim_text(*field_and_value(claim)), gold, (label,)))
        examples += own
        if held_back:
            continue
        for premise, hypothesis, (label,), _ in own:
            if label in _REVERSED and draw.random() < (0.6 if label == "over" else 0.15):
                examples.append(Example(hypothesis, premise, (_REVERSED[label],)))
            elif label in ("same", "main") and draw.random() < 0.1:
                examples.append(Example(hypothesis, premise, ("same", "main", "partial")))
        examples += _mismatched(own, len(own) // 8, "unrelated", draw, skip=0)
    return examples


def as_found(examples: list[Example], draw: random.Random) -> list[Example]:
    """What a search finds in a long chat has idle talk around it, and often only the topic."""
    turns = (turn for one in examples for turn in re.split(r" (?=User:|Friend:)", one.premise))
    idle = sorted({turn for turn in turns if turn.startswith("User:") and len(turn) < 60})
    found = []
    for one in examples + _mismatched(examples, len(examples) // 12, "none", draw, skip=4):
        pieces = [one.premise, *draw.sample(idle, draw.choice([0, 0, 0, 1]))]
        found.append(one._replace(premise=" ".join(draw.sample(pieces, len(pieces)))))
    return found


def _mismatched(
    examples: list[Example], count: int, label: str, draw: random.Random, *, skip: int
) -> list[Example]:
    """Hypotheses beside another's premise that is alike in words. The likest may be true."""
    own = {(one.premise, one.hypothesis) for one in examples}
    premises = sorted({one.premise for one in examples})
    words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    vectors = words.fit_transform(premises)
    found = []
    for one in draw.sample(examples, count):
        likeness = (vectors @ words.transform([one.hypothesis]).T).toarray().ravel()
        near = [premises[at] for at in np.argsort(-likeness, kind="stable")[: skip + 12]]
        others = [text for text in near if (text, one.hypothesis) not in own][skip : skip + 4]
        if others:
            labels = (label, "shown") if one.flag else (label,)
            found.append(one._replace(premise=draw.choice(others), labels=labels))
    return found


def third_person(fact: str, draw: random.Random) -> str:
    """MSC words its facts as "I ..."; memory systems seldom do."""
    named = rename(fact, "first", SUBJECT)
    bare = re.sub(rf"^{SUBJECT} ", "", named).replace(f"{SUBJECT}'s", draw.choice(["his", "her"]))
    return capitalised(draw.choice([fact, named, bare, bare]))


def msc_pairs(count: int, draw: random.Random) -> list[Example]:
    """A turn and a fact that it reveals, with the speaker as the user or as the friend."""
    examples = []
    turns = [
        (before, turn)
        for chat in json_lines(DATA / "msc" / "valid.jsonl")[:MSC_CHATS]
        for before, turn in zip(chat["turns"], chat["turns"][1:], strict=False)
        if turn["facts"] and len(turn["text"].split()) <= 45
    ]
    for before, turn in draw.sample(turns, count):
        fact = third_person(draw.choice(re.split(r"(?<=[.!]) +", turn["facts"].strip())), draw)
        own = draw.random() < 0.62
        question = re.split(r"(?<=[.!?]) +", before["text"].strip())[-1]
        shown = [(not own, question)] if before["session"] == turn["session"] else []
        text = excerpt_text([*shown, (own, turn["text"])])
        examples.append(Example(text, fact, ("said", "partly") if own else ("other",)))
    return examples + _mismatched(examples, count // 4, "none", draw, skip=12)


def msc_searched(chats: int, draw: random.Random) -> list[Example]:
    """What a search finds among the user's words, for their own facts and for their partner's.

    People ask after each other's lives, and such a question is near in every word.
    """
    models, examples = embedded_models(), []
    for chat in json_lines(DATA / "msc" / "valid.jsonl")[:chats]:
        turns, user = chat["turns"], draw.choice(["bot_0", "bot_1"])
        history = [
            Message(
                id=str(at),
                role="user" if one["speaker"] == user else "assistant",
                session=str(one["session"]),
                text=one["text"],
            )
            for at, one in enumerate(turns)
        ]
        facts = [
            (at, fact)
            for at, one in enumerate(turns)
            for fact in re.split(r"(?<=[.!]) +", (one["facts"] or "").strip())
            if fact
        ]
        own = models.embed([fact for at, fact in facts if history[at].role == "user"])
        searched = ChatIndex(history, models)
        for at, fact in draw.sample(facts, min(len(facts), 16)):
            nearest = searched.own[searched.index.search(fact, 1, None, False)[0]]
            claim = third_person(fact, draw)
            premise = searched.premise(nearest.in_context, claim)
            if history[at].role != "user":
                # The two may well have it in common.
                if (own @ models.embed([fact])[0]).max(initial=0) < 0.6:
                    examples.append(Example(premise, claim, ("other", "none", "denied")))
            elif nearest.sentences[0].span.message == at and draw.random() < 0.7:
                examples.append(Example(premise, claim, ("said", "partly")))
    return examples


def kvpi_pairs(count: int, draw: random.Random) -> list[Example]:
    labels = {"said": ("said", "partly", "shown"), "denied": ("denied",), "none": ("none", "other")}
    return [
        Example(excerpt_text([(True, reply)]), claim_text(None, claim), labels[label])
        for reply, claim, label in draw.sample(kvpi("fit"), count)
    ]


def training_set(language: str, draw: random.Random) -> list[Example]:
    english = [
        *as_found(support_pairs("english"), draw),
        *match_pairs("english", draw),
    ]
    if language == "english":
        return english + msc_pairs(1600, draw)
    return [
        *draw.sample(english, 7000),
        *as_found(support_pairs(language), draw),
        *match_pairs(language, draw),
        *msc_pairs(500, draw),
        *kvpi_pairs(900, draw),
    ]


def finishing_set(draw: random.Random) -> list[Example]:
    """What a search finds in whole chats, with enough of the rest that it is not forgotten."""
    found = support_pairs("english", "found")
    searched = msc_searched(220, draw)
    return [
        *found,
        *draw.sample(searched, min(len(searched), len(found) // 6)),
        *draw.sample(training_set("english", draw), len(found) * 2 // 3),
    ]


def held_back_set(language: str) -> list[Example]:
    return [
        *support_pairs(language, held_back=True),
        *support_pairs(language, "found", held_back=True),
        *match_pairs(language, random.Random(0), held_back=True),
    ]
