"""Plant known errors in reworded gold personas of simulated lives, and see what `score` finds.

Predictions are bare sentences with no field, as most memory systems write them. Rules were
written with seeds 1 and 2 in view, so the figures come from another.
"""

import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import personajudge
from personajudge.core.readers import read_personas
from personajudge.report import Table, show
from personajudge.report.formatting import figure
from personajudge.simulate import read_truth, simulate

PEOPLE = 12
PLANTED = {
    "stale": 2,
    "partial": 1,
    "misattributed": 1,
    "supported": 2,
    "wrong": 2,
    "missed": 2,
    "duplicate": 2,
}
INVENTED = 2


def spoilt(error, fact, life, strangers, dice):
    """The sentences that stand for `fact` with this error, or None if it cannot have it."""
    reworded = dice.choice(fact.paraphrases)
    same_field = [one for one in life.facts if one.field == fact.field and one is not fact]
    stands_alone = not same_field and fact.kind not in ("habit", "name")
    if error == "stale":
        return [
            dice.choice(one.paraphrases) for one in same_field if one.id == fact.replaces
        ] or None
    if error == "partial" and fact.kind == "episode":
        return [reworded.removesuffix(f" on {fact.value}")]
    if error == "misattributed" and all(one.owner != "self" for one in same_field):
        return [reworded.replace(fact.value, one.value) for one in same_field[:1]] or None
    if error == "supported" and stands_alone and fact.kind != "episode":
        return [reworded]
    if error == "wrong" and stands_alone and fact.value in reworded:
        others = sorted({one.value for one in strangers if one.field == fact.field} - {fact.value})
        return [reworded.replace(fact.value, dice.choice(others))] if others else None
    if error == "duplicate":
        return [reworded, fact.statement]
    return [] if error == "missed" else None


def planted(life, claims, strangers, dice):
    """Gold, less what is to be an extra, and each predicted sentence with its true outcome."""
    current = [one for one in life.facts if one.owner == "self" and one.to_day is None]
    dice.shuffle(current)
    predictions, left_out = {}, set()
    for error, count in PLANTED.items():
        made = [(one, spoilt(error, one, life, strangers, dice)) for one in current]
        for fact, sentences in [one for one in made if one[1] is not None][:count]:
            current.remove(fact)
            outcomes = ["correct", error] if error == "duplicate" else [error] * len(sentences)
            predictions |= dict(zip(sentences, outcomes, strict=True))
            if error in ("supported", "misattributed"):
                left_out.add(fact.id)
    predictions |= {dice.choice(one.paraphrases): "correct" for one in current}
    own = {one.field for one in life.facts}
    foreign = {one.field: one for one in strangers if one.field not in own and one.kind != "habit"}
    for fact in dice.sample(list(foreign.values()), INVENTED):
        predictions[dice.choice(fact.paraphrases)] = "invented"
    return [one for one in claims if one.tags.get("fact") not in left_out], predictions


def scored(folder, seed):
    """The scored run, and the true outcome of each (person, sentence)."""
    simulate(folder, people=PEOPLE, seed=seed)
    lives, dice = read_truth(folder), random.Random(seed)
    claims = {one.person: one.claims for one in read_personas(folder / "gold")}
    gold, run, truth = [], [], {}
    for life in lives:
        strangers = [f for one in lives if one is not life for f in one.facts if f.owner == "self"]
        kept, predictions = planted(life, claims[life.person], strangers, dice)
        gold.append(personajudge.Persona(person=life.person, claims=kept))
        run.append({"person": life.person, "claims": [{"value": one} for one in predictions]})
        truth |= {(life.person, sentence): outcome for sentence, outcome in predictions.items()}
    return personajudge.score(gold, [run], history=folder / "history.jsonl").runs[0], truth


def main(seed="3"):
    with tempfile.TemporaryDirectory() as folder:
        run, truth = scored(Path(folder), int(seed))
    found = defaultdict(Counter)
    for claim in (*run.claims, *run.past):
        found[truth[claim.person, claim.value]][claim.outcome] += 1
    # Either wording of a repeated fact may be the one that counts.
    swapped = min(found["correct"]["duplicate"], found["duplicate"]["correct"])
    for one, other in (("correct", "duplicate"), ("duplicate", "correct")):
        found[one].update({one: swapped, other: -swapped})
    rows = []
    for kind, counts in sorted(found.items()):
        rest = ", ".join(f"{name} {n}" for name, n in counts.most_common() if name != kind and n)
        rows.append([kind, rest, counts.total(), figure(counts[kind] / counts.total())])
    show(Table("Outcomes", ["planted", "taken for", "n", "recovered"], rows, text_columns=2))
    true_f1 = 2 * found["correct"].total() / (len(truth) + len(run.gold))
    print(f"F1: true {true_f1:.3f}, measured {run.f1:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
