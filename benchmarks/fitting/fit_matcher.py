"""Fit the layers that scoring uses, on the model-written cases in this folder.

The figures it prints are cross-validated by topic or person. The rules beside the layers were
written with these cases in view, so they are a check on the fit, not a result.
"""

import asyncio
import csv
import json
import random
import sys
from collections import Counter

from logistic import HERE, embedded_models, fit, fit_monotone, folds, pick, ship
from sklearn.metrics import cohen_kappa_score

from personajudge.core.models.embedded import shipped_layer
from personajudge.core.records import Claim, Message
from personajudge.core.retrieval import HistoryIndex, passages
from personajudge.reconstruction.aliases import person_aliases
from personajudge.reconstruction.embedded.candidates import candidate_pairs
from personajudge.reconstruction.embedded.coverage import coverage_features, coverage_level
from personajudge.reconstruction.embedded.judge import EmbeddedClaimJudge, retrieved_passages
from personajudge.reconstruction.embedded.pair_features import (
    pair_features,
    with_forward,
    wording_features,
)
from personajudge.reconstruction.embedded.relations import relate
from personajudge.reconstruction.embedded.support import readings, support_features
from personajudge.reconstruction.statements import state
from personajudge.reconstruction.typed import settle

MODELS = embedded_models()


def json_lines(name):
    return [json.loads(line) for line in (HERE / name).read_text().splitlines()]


def stated(texts, person):
    return [state(Claim(value=text), person_aliases(person, [])) for text in texts]


def strangers(pairs, topics, count=900, people=12):
    """Candidates that search finds between other people's facts: most that it offers are such."""
    first_of_topic = sorted({topics.index(topic) for topic in topics})
    found = []
    for person in range(people):
        gold_at = first_of_topic[person::people]
        own = pick(topics, gold_at)
        others = [at for at in range(person, len(pairs), 3) if topics[at] not in own]
        gold, predicted = [pairs[at][0] for at in gold_at], [pairs[at][1] for at in others]
        found += [(gold_at[g], others[p]) for g, p in candidate_pairs(MODELS, gold, predicted)]
    # Another person's age or town would be a conflict, not a stranger.
    slots = [(pairs[g][0].field.slot, pairs[p][1].field.slot) for g, p in found]
    found = [one for one, (g, p) in zip(found, slots, strict=True) if g is None or g != p]
    return random.Random(0).sample(found, min(count, len(found)))


def labelled_pairs():
    """The rows of the file, then strangers; and how many are rows."""
    with (HERE / "claim_pairs.tsv").open(newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    pairs = [
        tuple(
            state(Claim(value=row[side], field=row[f"{side}_field"] or None))
            for side in ("gold", "predicted")
        )
        for row in rows
    ]
    labels = [row["relation"] for row in rows]
    topics = [row["topic"] for row in rows]
    for gold_at, predicted_at in strangers(pairs, topics):
        pairs.append((pairs[gold_at][0], pairs[predicted_at][1]))
        labels.append("unrelated")
        topics.append(topics[gold_at])
    return pairs, labels, topics, len(rows)


def fit_match():
    pairs, labels, topics, written = labelled_pairs()
    features = pair_features(MODELS, pairs, [(one.text, other.text) for one, other in pairs])
    right = Counter()
    for train, test in folds(topics):
        layer = fit(pick(features, train), pick(labels, train), "")
        test = [at for at in test if at < written]
        for at, link in zip(
            test, relate(MODELS, {"match": layer}, pick(pairs, test), None), strict=True
        ):
            other_time = link.ended in ("gold", "prediction")
            relation = settle(*pairs[at]) or ("conflict" if other_time else link.relation)
            right["relation"] += relation == labels[at]
            right["match or not"] += (relation == "same") == (labels[at] == "same")
    print("match:", {name: round(count / written, 3) for name, count in right.items()})
    ship("match", fit(features, labels, f"{written} model-labelled claim pairs"))


def fit_screens():
    """Each screen learns the chances that `match` gives, from a part of its features."""
    pairs = labelled_pairs()[0]
    for case in json_lines("coverage_cases.jsonl"):
        gold = stated([one["text"] for one in case["gold"]], case["person"])
        memories = stated(case["memories"], case["person"])
        pairs += [(gold[g], memories[p]) for g, p in candidate_pairs(MODELS, gold, memories)]
    texts = [(one.text, other.text) for one, other in pairs]
    teacher = shipped_layer("match")
    chances = [teacher.probabilities(row) for row in pair_features(MODELS, pairs, texts)]
    labels = [label for one in chances for label in one]
    weights = [chance for one in chances for chance in one.values()]
    by_wording = wording_features(MODELS, pairs, texts)
    screens = {"wording": by_wording, "forward": with_forward(MODELS, by_wording, texts)}
    for name, features in screens.items():
        rows = [row for row in features for _ in teacher.weights]
        source = f"the layer match, on {len(pairs)} model-written claim pairs"
        ship(f"match_by_{name}", fit(rows, labels, source, weights, strength=3))


def coverage_examples(case):
    """Real systems also miss facts outright, so some are tried without their nearest memories."""
    gold = stated([one["text"] for one in case["gold"]], case["person"])
    memories = stated(case["memories"], case["person"])
    labels = [one["coverage"] for one in case["gold"]]
    yield from zip(coverage_features(MODELS, gold, memories), labels, strict=True)
    for fact in gold[::4]:
        cosines = MODELS.cosines([(fact.predicate, one.predicate) for one in memories])
        ranked = sorted(range(len(memories)), key=lambda at: -cosines[at])
        yield coverage_features(MODELS, [fact], pick(memories, ranked[3:]))[0], 0


def fit_coverage():
    features, labels, people = [], [], []
    for case in json_lines("coverage_cases.jsonl"):
        for row, label in coverage_examples(case):
            if row is not None:
                features.append(row)
                labels.append(label)
                people.append(case["person"])
    guesses = [None] * len(labels)
    for train, test in folds(people):
        layers = coverage_layers(pick(features, train), pick(labels, train), "")
        for at in test:
            guesses[at] = coverage_level(*layers, features[at])
    print("coverage: quadratic kappa", cohen_kappa_score(labels, guesses, weights="quadratic"))
    some, whole = coverage_layers(features, labels, f"{len(labels)} model-labelled gold facts")
    ship("covers_some", some)
    ship("covers_all", whole)


def coverage_layers(features, labels, source):
    return [
        fit_monotone(
            features, ["yes" if one >= least else "no" for one in labels], source, strength=0.05
        )
        for least in (1, 2)
    ]


def support_case(case):
    speakers = {"user": case["person"], "assistant": case["partner"]}
    history = [
        Message(id=str(at), speaker=speakers[one["role"]], **one)
        for at, one in enumerate(case["messages"])
    ]
    aliases = person_aliases(case["person"], [])
    claims = [Claim(value=one["text"], field=one.get("field")) for one in case["claims"]]
    return history, [state(claim, aliases) for claim in claims]


def labelled_readings(case):
    """The deciding message says a claim; nothing says an invented one, nor a borrowed one."""
    history, statements = support_case(case)
    found = retrieved_passages(MODELS, statements, HistoryIndex(history, MODELS))
    for claim, statement, near in zip(case["claims"], statements, found, strict=True):
        if claim["outcome"] == "supported":
            first = passages(history, claim["message"])[0]
            said = [one for one in readings(statement, first, history) if one.view == "own"]
            yield from ((one, "said") for one in said)
            continue
        own = [one for passage in near[:2] for one in readings(statement, passage, history)]
        yield from ((one, "not said") for one in own if one.view == "own")
        if claim["outcome"] == "misattributed" and claim["message"] is not None:
            first = passages(history, claim["message"])[0]
            said = [one for one in readings(statement, first, history) if one.view != "own"]
            yield from ((one, "said") for one in said)


def chance_likenesses(cases, parts=4):
    """The nearest passage in other people's chats. A long history always holds such a one."""
    for part in range(parts):
        others = [case for at, case in enumerate(cases) if at % parts != part]
        history = [message for case in others for message in support_case(case)[0]]
        index = HistoryIndex(history, MODELS)
        for at in range(part, len(cases), parts):
            statements = support_case(cases[at])[1][::2]
            found = retrieved_passages(MODELS, statements, index)
            for statement, near in zip(statements, found, strict=True):
                for one in readings(statement, near[0], history)[:1]:
                    yield at, one, "not said"


def support_examples(cases):
    own = [(at, *one) for at, case in enumerate(cases) for one in labelled_readings(case)]
    return [*own, *chance_likenesses(cases)]


def fit_support():
    cases = json_lines("support_cases.jsonl")
    examples = support_examples(cases)
    features = support_features(MODELS, [reading for _, reading, _ in examples])
    labels = [label for _, _, label in examples]
    counts = Counter()
    for train, test in folds([at for at, _, _ in examples]):
        layer = fit_monotone(pick(features, train), pick(labels, train), "")
        judge = EmbeddedClaimJudge(MODELS, {"support": layer})
        for at in {examples[position][0] for position in test}:
            history, statements = support_case(cases[at])
            found = asyncio.run(judge.trace(statements, history))
            outcomes = [claim["outcome"] for claim in cases[at]["claims"]]
            counts.update(zip(outcomes, [one.source for one in found], strict=True))
    print("support, (label, found):", dict(sorted(counts.items())))
    source = f"{len(labels)} passages of {len(cases)} model-labelled conversations"
    ship("support", fit_monotone(features, labels, source))


if __name__ == "__main__":
    fits = {
        "match": fit_match,
        "screens": fit_screens,
        "coverage": fit_coverage,
        "support": fit_support,
    }
    for name in sys.argv[1:] or fits:
        fits[name]()
