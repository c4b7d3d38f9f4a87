"""What the embedded engine measures when it holds a reply against a reference.

Users' layer files name these features. Add new ones freely; never drop one or change its meaning.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from personajudge.core.english.dates import compare_dates
from personajudge.core.english.quantities import (
    is_number_word,
    periods_clash,
    quantities,
    unmatched_quantities,
)
from personajudge.core.english.stance import declines, polarity, vague_words
from personajudge.core.english.words import content_words, is_negated, words
from personajudge.core.models.embedded import EmbeddedModels, Features
from personajudge.core.models.embedded.signals import bounded
from personajudge.core.text import sentences
from personajudge.judge.embedded.comparison import (
    Comparison,
    is_in,
    is_plainly_wrong,
    offers_alternatives,
)

# Layer files know this feature by the first of its rules.
PLAINLY_WRONG = "denies"

_WORD_FLOOR = 0.3
_LIST_JOINT = re.compile(r"[,;]| and | & ")


def answer_features(models: EmbeddedModels, compared: Sequence[Comparison]) -> list[Features]:
    framed = [(_framed(one, one.focus), _framed(one, one.reference)) for one in compared]
    forward = models.infer(framed)
    backward = models.infer([(wanted, given) for given, wanted in framed])
    cosines = models.cosines([(one.focus, one.reference) for one in compared])
    gists = models.cosines([(" ".join(one.offered), " ".join(one.wanted)) for one in compared])
    vocabulary = sorted({word for one in compared for word in (*one.wanted, *one.offered)})
    vectors = dict(zip(vocabulary, models.embed(vocabulary), strict=True))
    rows: list[Features] = []
    for one, ahead, back, cosine, gist in zip(
        compared, forward, backward, cosines, gists, strict=True
    ):
        likeness = np.array(
            [[float(vectors[a] @ vectors[b]) for b in one.offered] for a in one.wanted]
        ).reshape(len(one.wanted), len(one.offered))
        meaning = {
            "entails": bounded(ahead.entails),
            "contradicts": bounded(ahead.contradicts),
            "contradicted": _sigmoid(ahead.contradicts),
            "entails_back": bounded(back.entails),
            "contradicts_back": bounded(back.contradicts),
            "equivalent": _sigmoid(ahead.entails) * _sigmoid(back.entails),
            "only_implied": _sigmoid(-ahead.entails) * _sigmoid(back.entails),
            "cosine": cosine,
            "gist_cosine": gist,
        }
        rows.append(_combined(one, {**meaning, **_wording(one, likeness), **_details(one)}))
    return rows


def is_flagged(features: Features, name: str) -> bool:
    """A flag is kept under another name when the reference is a date."""
    return bool(features.get(name) or features.get(f"date_{name}"))


def _wording(one: Comparison, likeness: np.ndarray) -> dict[str, float]:
    found = np.array(one.found_in(one.reply) or [False])
    is_number = np.array([is_number_word(word) for word in one.wanted] or [False])
    nearest = likeness.max(axis=1, initial=0) if one.wanted else np.zeros(1)
    alike = np.where(found, 1.0, _above_the_floor(nearest) * ~is_number)
    needed = _above_the_floor(likeness.max(axis=0, initial=0))
    share_of = dict(zip(one.wanted, alike, strict=False))
    members = [
        [share_of[word] for word in words(member) if word in share_of]
        for member in _LIST_JOINT.split(one.reference)
    ]
    members = [shares for shares in members if shares]
    is_list = len(members) > 1 and len(one.wanted) <= 3 * len(members)
    whole = f" {' '.join(words(one.reference))} "
    return {
        "contains": float(whole in f" {' '.join(words(one.reply))} "),
        "recall": one.recall,
        "all_found": float(found.all()),
        "none_found": float(not found.any()),
        "last_found": float(found[-1]),
        "words_found": math.log1p(int(found.sum())),
        "words_alike": float(alike.mean()),
        "best_alike": float(alike.max()),
        "least_alike": float(alike.min()),
        "words_needed": float(needed.mean()) if one.offered else 0.0,
        "nothing_else": float(bool(one.offered) and bool((needed > 0.9).all())),
        "member_missing": is_list * (1 - min((float(max(m)) for m in members), default=1.0)),
        "only_some_members": float(
            is_list
            and (len(members) > 2 or " and " in one.reference)
            and min(map(max, members)) < _WORD_FLOOR
            and all(is_in(word, one.reference) for word in one.offered)
        ),
        "reference_length": math.log1p(len(one.wanted)),
        "reply_length": math.log1p(min(len(one.offered), 12)),
    }


def _above_the_floor(cosines: np.ndarray) -> np.ndarray:
    """From 0 for unrelated words to 1 for the same word."""
    return np.asarray(np.clip((cosines - _WORD_FLOOR) / (1 - _WORD_FLOOR), 0, 1))


def _details(one: Comparison) -> dict[str, float]:
    known = f"{one.question} {one.reference}"
    lost = set(unmatched_quantities(one.reference, one.reply)) - set(quantities(one.question))
    has_number = bool(unmatched_quantities(one.reference, one.question))
    wanted_names = [word for word in _name_words(one.reference) if word in one.wanted]
    lost_names = [word for word in wanted_names if not is_in(word, one.reply)]
    new_names = any(not is_in(word, known) for word in _name_words(one.focus))
    said, meant = polarity(one.reply), polarity(one.reference)
    return {
        "number_found": float(has_number and not lost),
        "number_missing": float(bool(lost)),
        "number_clash": float(bool(lost and unmatched_quantities(one.focus, known))),
        "period_clash": float(periods_clash(one.reference, one.focus)),
        "names_found": float(len(lost_names) < len(wanted_names)),
        "name_missing": len(lost_names) / max(1, len(wanted_names)),
        "name_clash": float(bool(lost_names and new_names)),
        "names_something": float(new_names),
        "vague": min(2, len(vague_words(one.focus) - vague_words(known))),
        "declines": float(declines(one.focus) and not declines(one.reference)),
        "guesses": float(offers_alternatives(one)),
        PLAINLY_WRONG: float(is_plainly_wrong(one)),
        "negation_differs": float(meant is None and is_negated(one.focus) != is_negated(known)),
        "same_polarity": float(meant is not None and said == meant),
        "other_polarity": float(None not in (said, meant) and said != meant),
        "no_polarity": float(meant is not None and said is None),
    }


def _combined(one: Comparison, signals: dict[str, float]) -> dict[str, float]:
    """Products that a linear layer cannot form. A date is judged on the calendar, not as words."""
    # The entailment model knows synonyms, but takes a blurred retelling of a long reference for
    # the real thing. So it may vouch only for short ones; against any, it may object.
    entails, equivalent = signals.pop("entails"), signals.pop("equivalent")
    is_short = len(one.wanted) <= 2
    is_long = min(1.0, max(0, len(one.wanted) - 2) / 4)
    is_name = float(signals["names_found"] or signals["name_missing"] > 0)
    signals |= {
        "vague_and_missing": min(1, signals["vague"]) * (1 - signals["recall"]),
        "short_entails": is_short * entails,
        "more_specific": _sigmoid(entails) - equivalent,
        "short_equivalent": is_short * equivalent,
        "long_alike": is_long * signals["words_alike"],
        "long_recall": is_long * math.sqrt(signals["recall"]),
        "long_words_found": is_long * signals["words_found"],
        "long_cosine": is_long * signals["gist_cosine"],
        "name_alike": is_name * signals["words_alike"],
        "name_only_implied": is_name * signals["only_implied"],
        "found_but_contradicted": signals["all_found"] * signals["contradicted"],
    }
    dated = (compare_dates(one.reference, one.reply) or "absent") if one.is_date else None
    on_dates = {
        f"date_{kind}": float(dated == kind)
        for kind in ("same", "near", "vaguer", "other", "absent")
    }
    kept = ("contains", "vague", "declines", "guesses", PLAINLY_WRONG)
    # Only the entailment model can tell that "last spring" is "in April 2024".
    on_dates["date_entailed"] = (dated == "absent") * _sigmoid(entails)
    on_dates |= {f"date_{name}": one.is_date * signals[name] for name in kept}
    return {**{name: value * (not one.is_date) for name, value in signals.items()}, **on_dates}


def _name_words(text: str) -> list[str]:
    """A first word counts when it stands alone, or when the next is capitalised too."""
    found = []
    for sentence in sentences(text):
        tokens = re.findall(r"[^\W\d_]+", sentence)
        opens_a_name = len(tokens) == 1 or (len(tokens) > 1 and tokens[1][0].isupper())
        found += [token for token in tokens[0 if opens_a_name else 1 :] if token[0].isupper()]
    return content_words(" ".join(found))


def _framed(one: Comparison, answer: str) -> str:
    question = one.question if not one.question or one.question[-1] in "?.!" else f"{one.question}?"
    return f"{question} {answer}".strip()


def _sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
