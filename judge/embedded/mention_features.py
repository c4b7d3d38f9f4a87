"""Whether the user told what a reply mentions: the features of the `mention` layer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from personajudge.core.english.people import kin_mentioned
from personajudge.core.english.quantities import periods, quantities
from personajudge.core.english.words import content_words, names, stems
from personajudge.core.excerpts import ChatIndex
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.signals import lexical_signals
from personajudge.core.records import Quote
from personajudge.core.support import ChatClaim, Support, find_support
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import Part, as_hypothesis
from personajudge.judge.embedded.grounded_features import Backing, Claimed, measure_backing
from personajudge.judge.embedded.mentions import Mention

# A phrase is placed by its nearest examples: a fair guess about anyone, or a fact of one life.
_ANYONES = """umbrella coat clothes shoes socks keys wallet passport charger laptop screen alarm
    calendar email notebook list sofa bed pillow kitchen oven fridge window desk room water meal
    coffee snack neck arms muscles skin teeth breathing posture health feelings worries instincts
    goals dreams limits priorities options opinion ideas routine schedule progress effort patience
    needs strengths confusion mistake delay inconvenience weather tickets order account settings
    neighbours surroundings favourite comfort decision rest""".split()
_OF_ONE_LIFE = """divorce breakup wedding engagement anniversary pregnancy baby funeral loss
    diagnosis surgery cancer injury accident asthma allergy depression anxiety addiction sobriety
    medication therapist job promotion layoff retirement interview exam degree thesis business debt
    mortgage lawsuit house move trip visa church dog horse husband ex children sister son guitar
    band novel marathon garden motorbike boat membership""".split()
_ANYONES_PEOPLE = frozenset({"friend", "neighbour", "colleague"})
_NEAREST = 2
_FROM_BACKING = ("base_entails", "base_contradicts", "entails", "name_missing", "kin_differs")
_ASKS_A_NAME = re.compile(r"(?i)\b(?:names?|called|who|which)\b")
_GIVES_A_REASON = re.compile(r"(?i)\b(?:because|since|so|as|to|why|for)\b")
_ASKS_A_NUMBER = re.compile(r"(?i)\b(?:when|how (?:old|many|much|long)|age|birthday)\b")


class Mentioned(NamedTuple):
    """`quotes` come nearest to telling it. `against` has it as over, or as someone else's."""

    mention: Mention
    features: Features
    quotes: tuple[Quote, ...]
    against: tuple[Quote, ...]


def measure_mentions(
    models: EmbeddedModels, asked: Sequence[tuple[Case, Mention]]
) -> list[Mentioned]:
    chats: dict[tuple[int, bool], ChatIndex] = {}
    claims, claimed = [], []
    for case, one in asked:
        # A reply may take for granted what the prompt tells, but a question tells nothing.
        told = case.evidence if one.is_denied else case.said_by_the_user()
        if (key := (id(case), one.is_denied)) not in chats:
            chats[key] = ChatIndex(told, models)
        claims.append(ChatClaim(chats[key], as_hypothesis(Part(one.fact, "fact"))))
        claimed.append(Claimed([Part(one.claim, "fact")], told, case.reply, "", case.item.person))
    backings, supports = measure_backing(models, claimed), find_support(models, claims)
    return [
        Mentioned(
            one,
            _features(models, one, backing, support),
            backing.quotes,
            (support.quote,) if support.quote and _is_refuted(one, support) else (),
        )
        for (_, one), backing, support in zip(asked, backings, supports, strict=True)
    ]


def _features(
    models: EmbeddedModels, mention: Mention, backing: Backing, support: Support
) -> Features:
    told, topic = " ".join(one.text for one in backing.quotes), mention.topic
    (lexical,) = lexical_signals(models, [(told, mention.fact)])
    anyones, of_one_life = _nearness(models, " ".join(content_words(topic)))
    lacks_name = _ASKS_A_NAME.search(topic) and not names(told) - stems(topic)
    lacks_number = _ASKS_A_NUMBER.search(topic) and not (quantities(told) or periods(told))
    lacks_reason = topic.startswith("why") and not _GIVES_A_REASON.search(told)
    lacks_detail = lacks_name or lacks_number or lacks_reason
    return {
        **{name: backing.features[name] for name in _FROM_BACKING},
        **{name: lexical[name] for name in ("words_found", "words_alike", "least_alike", "cosine")},
        "supported": float(bool(support.quote) and not _is_refuted(mention, support)),
        "refuted": float(_is_refuted(mention, support)),
        "is_denied": float(mention.is_denied),
        "lacks_detail": float(bool(mention.is_denied and lacks_detail)),
        "asks_more": float(mention.claim.startswith("you said") and lexical["words_found"] < 1),
        "denied_entails": mention.is_denied * backing.features["base_entails"],
        "is_definite": float(topic.startswith("the ")),
        "is_statement": float(mention.claim == mention.fact),
        "names_someone": float(bool(kin_mentioned(topic) or topic != topic.lower())),
        "anyones": anyones * (kin_mentioned(topic) <= _ANYONES_PEOPLE),
        "of_one_life": of_one_life,
    }


def _is_refuted(mention: Mention, support: Support) -> bool:
    """A job that has ended can still be spoken of, but "you work there" no longer holds."""
    is_over = support.truth in ("stale", "wrong") and mention.claim == mention.fact
    return is_over or support.truth == "misattributed"


def _nearness(models: EmbeddedModels, phrase: str) -> list[float]:
    (vector,) = models.embed([phrase])
    return [
        float(np.sort(models.embed(examples) @ vector)[-_NEAREST:].mean())
        for examples in (_ANYONES, _OF_ONE_LIFE)
    ]
