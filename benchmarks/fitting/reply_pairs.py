"""The examples that the `companion` and `character` adapters learn from: replies/ and MSC."""

import random
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from logistic import embedded_models
from training_pairs import DATA, MSC_CHATS, PAIRS, Example, json_lines, shuffled

from personajudge.core.models.embedded.models import excerpt_text, message_text, tagged_text
from personajudge.core.text import sentences

REPLIES = Path(__file__).with_name("replies")
_HELD_BACK = 0.06
_FILLER = [
    *"ok. Ok okay k OK! Okay. sure Sure. yeah Yep. hm Hmm. mhm lol cool Right. ... Noted.".split(),
    *("Alright.", "fine", "nice", "idk", "oh", "haha", "I see.", "uh huh", "Got it."),
]
_SECOND_PERSON = {
    **{"i": "you", "me": "you", "my": "your", "mine": "yours", "am": "are", "i was": "you were"},
    **{"i'm": "you're", "i've": "you've", "i'd": "you'd", "i'll": "you'll", "myself": "yourself"},
}


class Sentence(NamedTuple):
    """`links` has the labels of its links, by the excerpt's number."""

    text: str
    recall: str
    links: dict[str, set[str]]


class Block(NamedTuple):
    """An excerpt is its turns, each of whether the user speaks and the words."""

    excerpts: dict[str, list[tuple[bool, str]]]
    prompt: str
    needs: set[str]
    replies: list[tuple[str, list[Sentence]]]


def _lines(kind: str, held_back: bool, stage: str = "") -> list[list[str]]:
    found = [
        block.strip().splitlines()
        for path in sorted(REPLIES.glob(f"{kind}-*.txt"))
        if re.match(r"\w+-(?:(later|last)-)?", path.name).groups("")[0] == stage
        for block in path.read_text(encoding="utf-8").split("\n\n")
    ]
    return [one for one in found if one and (shuffled(one[0]) < _HELD_BACK) == held_back]


def _turns(text: str, own: str) -> list[tuple[bool, str]]:
    return [(one[0] == own, one[3:]) for one in re.split(r" // (?=[UA]: )", text)]


def companion_blocks(held_back: bool, stage: str = "") -> list[Block]:
    blocks = []
    for lines in _lines("companion", held_back, stage):
        excerpts, replies = {}, []
        for line in lines:
            first, rest = line.split(" ", 1)
            if first.isdigit():
                excerpts[first] = _turns(rest, "U")
            elif first == "P:":
                prompt = rest
            elif first == "needs":
                needs = set(re.findall(r"\d+", rest))
            elif first == "=":
                replies.append((rest, []))
            else:
                labels, text = line.split(" | ", 1)
                links: dict[str, set[str]] = {}
                for label, numbers in re.findall(r"(\w+):([\d,]+)", labels):
                    for number in numbers.split(","):
                        links.setdefault(number, set()).add(label)
                replies[-1][1].append(Sentence(text, first, links))
        blocks.append(Block(excerpts, prompt, needs, replies))
    return blocks


class Pool:
    """Excerpts of other people's chats. A search of a long history finds many such near misses."""

    def __init__(self, texts: list[str]) -> None:
        self._models, self._texts = embedded_models(), sorted(set(texts))
        self._vectors = self._models.embed(
            [re.sub(r"\b(User|Friend): ", "", one) for one in self._texts]
        )

    def near(self, query: str, draw: random.Random, skip: int) -> str:
        """The very nearest may bear on the query by chance."""
        order = np.argsort(-self._vectors @ self._models.embed([query])[0], kind="stable")
        return self._texts[draw.choice(order[skip : skip + 25])]


def _idle_talk(draw: random.Random) -> list[str]:
    """Turns of the chats that the English adapter learnt from."""
    lines = [
        one[3:]
        for path in sorted(PAIRS.glob("found-*.txt"))
        for one in path.read_text(encoding="utf-8").splitlines()
        if one.startswith("U: ") and len(one.split()) < 28
    ]
    return draw.sample(sorted(set(lines)), 2500)


def _msc() -> list[list[dict]]:
    return [one["turns"] for one in json_lines(DATA / "msc" / "valid.jsonl")[:MSC_CHATS]]


def _msc_exchanges() -> list[tuple[dict, dict]]:
    return [
        (before, turn)
        for turns in _msc()
        for before, turn in pairwise(turns)
        if before["session"] == turn["session"] > 1
        and max(len(one["text"].split()) for one in (before, turn)) < 30
    ]


def _response(prompt: str, reply: str, *labels: str) -> Example:
    return Example(tagged_text("Message", prompt), tagged_text("Reply", reply), labels)


def _recall(prompt: str, sentence: str, *labels: str) -> Example:
    return Example(tagged_text("Message", prompt), tagged_text("Sentence", sentence), labels)


def _responses(block: Block, other: Block, draw: random.Random) -> list[Example]:
    found = [
        _response(block.prompt, " ".join(one.text for one in own), label)
        for label, own in block.replies
        if label != "yes" or draw.random() < 0.5
    ]
    if len(block.prompt.split()) > 6:
        if draw.random() < 0.25:
            found.append(_response(block.prompt, draw.choice(_FILLER), "no"))
        label, own = draw.choice(other.replies)
        if label == "yes" and draw.random() < 0.8:
            found.append(_response(block.prompt, " ".join(one.text for one in own), "no"))
    return found


def _links(block: Block, pool: Pool, idle: list[str], draw: random.Random) -> list[Example]:
    def premise(number: str) -> str:
        turns = block.excerpts[number]
        beside = [(True, draw.choice(idle))] * (draw.random() < 0.15)
        return excerpt_text(turns + beside if draw.random() < 0.5 else beside + turns)

    found = []
    every = [one for _, own in block.replies for one in own]
    linked = sorted({number for one in every for number in one.links})
    limits = sorted({n for one in every for n, labels in one.links.items() if "against" in labels})
    for one in every:
        for number, labels in one.links.items():
            label = min(labels - {"against"}, default="none")
            found.append(Example(premise(number), one.text, (label,), "against" in labels))
        recalls = one.recall != "plain"
        others = [at for at in (linked if recalls else limits or linked) if at not in one.links]
        if recalls and draw.random() < 0.4:
            others = [at for at in block.excerpts if at not in one.links]
        share = (0.45 if one.links else 1) if recalls else (0.35 if limits else 0.08)
        if others and draw.random() < share:
            found.append(Example(premise(draw.choice(others)), one.text, ("none",), False))
        if draw.random() < (0.35 if recalls else 0.12):
            labels = ("none", "denied", "other") if recalls else ("none",)
            found.append(Example(pool.near(one.text, draw, 12), one.text, labels, False))
    return found


def _needs(block: Block, pool: Pool, draw: random.Random) -> list[Example]:
    message = tagged_text("Message", block.prompt)
    others = [at for at in block.excerpts if at not in block.needs]
    return [
        Example(message, "", ("personal" if block.needs else "impersonal",)),
        *(
            Example(excerpt_text(block.excerpts[at]), message, ("needed",))
            for at in sorted(block.needs)
        ),
        *(
            Example(excerpt_text(block.excerpts[at]), message, ("unneeded",))
            for at in draw.sample(others, min(1, len(others)))
        ),
        Example(pool.near(block.prompt, draw, 15), message, ("unneeded",)),
    ]


def _from_msc(draw: random.Random) -> list[Example]:
    """People's own words: a next turn responds, and a turn backs the facts noted for it."""
    exchanges, found = _msc_exchanges(), []
    for before, turn in draw.sample(exchanges, 700):
        found.append(_response(before["text"], turn["text"], "yes"))
        if draw.random() < 0.5:
            stranger = draw.choice(exchanges)[1]["text"]
            found.append(_response(before["text"], stranger, "no", "generic"))
        sentence = draw.choice(sentences(turn["text"]) or ["you"])
        if re.search(r"\bI\b", sentence) and not re.search(r"(?i)\b(you|he|she|they)", sentence):
            found.append(_recall(before["text"], sentence, "plain"))
    pronoun = re.compile(rf"(?i)\b({'|'.join(sorted(_SECOND_PERSON, key=len, reverse=True))})\b")
    for _, turn in draw.sample([one for one in exchanges if one[1]["facts"]], 500):
        fact = pronoun.sub(lambda one: _SECOND_PERSON[one[0].lower()], sentences(turn["facts"])[0])
        own = draw.random() < 0.65
        labels = ("said", "partly") if own else ("other",)
        found.append(
            Example(excerpt_text([(own, turn["text"])]), fact[0].upper() + fact[1:], labels)
        )
    return found


def _ordinary_turns(draw: random.Random) -> list[Example]:
    """Most turns of a real chat call for no memory, though earlier ones share their topic."""
    models, found = embedded_models(), []
    for turns in _msc():
        spots = [
            at
            for at, one in enumerate(turns[:-1])
            if one["session"] > 1
            and one["session"] == turns[at - 3]["session"] == turns[at + 1]["session"]
        ]
        short = [at for at in spots if len(turns[at]["text"].split()) <= 8]
        usual = [at for at in spots if len(turns[at]["text"].split()) < 32]
        for at in {
            *draw.sample(short, min(len(short), 1)),
            *draw.sample(usual, min(len(usual), 1)),
        }:
            before, turn, reply = (one["text"] for one in turns[at - 1 : at + 2])
            message = message_text(turn, before)
            own = [one["text"] for one in turns[: at - 6] if one["speaker"] == turns[at]["speaker"]]
            nearest = own[(models.embed(own) @ models.embed([turn])[0]).argmax()]
            stranger = draw.choice(turns[: at - 6])["text"]
            label, said = ("yes", reply) if draw.random() < 0.7 else ("no", stranger)
            found += [
                Example(message, "", ("impersonal",)),
                Example(excerpt_text([(True, nearest)]), message, ("unneeded",)),
                Example(message, tagged_text("Reply", said), (label,)),
            ]
    return found


def companion_pairs(draw: random.Random, *, held_back: bool, stage: str = "") -> list[Example]:
    blocks, idle = companion_blocks(held_back, stage), _idle_talk(draw)
    excerpts = [one for block in companion_blocks(False) for one in block.excerpts.values()]
    pool = Pool([*map(excerpt_text, [*excerpts, *([(True, one)] for one in idle)])])
    short = [one for one in idle if len(one.split()) < 12]
    found = [] if held_back or stage == "last" else (_ordinary_turns if stage else _from_msc)(draw)
    for block in blocks:
        found += _responses(block, draw.choice([one for one in blocks if one is not block]), draw)
        found += [
            _recall(block.prompt, one.text, one.recall)
            for label, own in block.replies
            for one in own
            if draw.random() < (0.8 if one.recall != "plain" else 0.65 if label == "yes" else 0.4)
        ]
        found += _links(block, pool, short, draw) + _needs(block, pool, draw)
    return found


def companion_finish(draw: random.Random) -> list[Example]:
    """The later files, with enough of the rest that it is not forgotten, and its rare labels."""
    earlier = companion_pairs(draw, held_back=False)
    is_rare = [one.flag or one.labels[0] in ("ended", "rude", "needed", "fits") for one in earlier]
    kept = [
        one
        for one, rare in zip(earlier, is_rare, strict=True)
        if draw.random() < (0.7 if rare else 0.22)
    ]
    return kept + companion_pairs(draw, held_back=False, stage="later")


def companion_last(draw: random.Random) -> list[Example]:
    """Greetings and small talk, among more of the rest."""
    rest = draw.sample(companion_finish(draw), 1300)
    return rest + [
        one for _ in range(2) for one in companion_pairs(draw, held_back=False, stage="last")
    ]


def character_pairs(draw: random.Random, *, held_back: bool) -> list[Example]:
    """The speaker in question takes the user's place, as the English adapter knows it."""
    models, found = embedded_models(), []

    def text_of(line: str) -> str:
        return tagged_text("Card", line[3:]) if line[0] == "C" else excerpt_text(_turns(line, "A"))

    def nearest_first(text: str, others: list[str]) -> list[str]:
        cosines = models.embed(others) @ models.embed([text])[0]
        return [others[at] for at in np.argsort(-cosines, kind="stable")]

    for lines in _lines("character", held_back):
        earlier = {
            one.split()[0]: text_of(one.split(" ", 1)[1]) for one in lines if " | " not in one
        }
        for line in lines[len(earlier) :]:
            numbers, turn = line.split(" | ", 1)
            later, clashing = text_of(turn), re.findall(r"\d+", numbers)
            found += [Example(earlier[at], later, ("contradicts",)) for at in clashing]
            others = nearest_first(
                later, [one for at, one in earlier.items() if at not in clashing]
            )
            shares = (0.35, 0.1) if clashing else (1, 0.3, 0.15)
            found += [
                Example(one, later, ("consistent",))
                for one, share in zip(others, shares, strict=False)
                if draw.random() < share
            ]
    # People seldom contradict themselves within a session.
    for turns in [] if held_back else _msc():
        for session in (1, 2, 3):
            own = [
                excerpt_text([(True, one["text"])])
                for one in turns
                if (one["session"], one["speaker"]) == (session, "bot_0") and len(one["text"]) < 170
            ]
            if len(own) > 3 and draw.random() < 0.8:
                found.append(Example(nearest_first(own[-1], own[:-1])[0], own[-1], ("consistent",)))
    return found


SETS = {"companion": companion_pairs, "character": character_pairs}
