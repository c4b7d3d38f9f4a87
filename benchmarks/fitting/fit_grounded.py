"""Fit the layers of the `grounded` check.

`grounded` sees all of BEGIN's dev files, all of Q2, and the model-written replies in this folder.
`mention` sees grounded_mentions.txt. No row is held out, so the figures are cross-validated: the
whole check judges each reply with a layer that saw no reply to the same knowledge text.
"""

import sys
from collections import Counter, defaultdict

import numpy as np
from logistic import HERE, embedded_models, fit, fit_monotone, folds, pick, ship
from sklearn.metrics import cohen_kappa_score

from personajudge.core.records import Item
from personajudge.judge.cases import Case, as_messages
from personajudge.judge.embedded.grounded import check_grounded, layer_inputs
from personajudge.judge.embedded.mention_features import measure_mentions
from personajudge.judge.embedded.mentions import mentions_in
from personajudge.report import Table, show
from personajudge.report.formatting import figure, span

sys.path.append(str(HERE.parent))
import public_data
from grade_public import against_people

MODELS = embedded_models()
# BEGIN faults opinions and asides, as the rubric does. Q2 lets them pass, so it counts for less.
WEIGHTS = {"begin": 2.7, "q2": 1.0, "written": 1.0}
# These paraphrases were written to share no word with their evidence, which real ones seldom do.
KIND_WEIGHTS = {"paraphrase": 0.5}
# These take prose with a stray "I" for a chat. They are measured only for users' layers.
SUPERSEDED = ("personal", "document_", "from_a_document", "words_unsourced")
REPEATS, FOLDS = 5, 5


def written_replies():
    for case in public_data.json_lines(HERE / "grounded_replies.jsonl"):
        for one in case["replies"]:
            accepted = one["grounded"] == "yes"
            yield {**case, **one, "reply": one["text"], "accepted": accepted}


def as_case(row):
    evidence = as_messages("evidence", row["evidence"])
    return Case(Item(id="", reply=row["reply"]), row["reply"], row["prompt"], evidence)


def examples():
    """Each row with its `features`, which are None where a rule settles it."""
    sets = {"begin": public_data.begin(), "q2": public_data.q2(), "written": written_replies()}
    rows = [{**row, "set": name} for name, found in sets.items() for row in found]
    inputs = layer_inputs(MODELS, [*map(as_case, rows)])
    return [
        {**row, "id": str(at), "cluster": knowledge_of(row), "features": features}
        for at, (row, features) in enumerate(zip(rows, inputs, strict=True))
    ]


def knowledge_of(row):
    """Generators were given one text in several spellings, and BEGIN and Q2 share some texts."""
    return "".join(filter(str.isalnum, row["evidence"][0].lower()))[:50]


def fit_grounded(rows, source=""):
    rows = [row for row in rows if row["features"]]
    names = [name for name in rows[0]["features"] if not name.startswith(SUPERSEDED)]
    features = [{name: row["features"][name] for name in names} for row in rows]
    labels = ["yes" if row["accepted"] else "no" for row in rows]
    weights = [WEIGHTS[row["set"]] * KIND_WEIGHTS.get(row.get("kind"), 1) for row in rows]
    return fit_monotone(features, labels, source, weights, strength=0.1)


def judged_unseen(rows, parts, mention):
    """Each row of each part, and whether the check accepts it when fitted without that part."""
    for part in parts:
        unseen = {row["id"] for row in part}
        layer = fit_grounded([row for row in rows if row["id"] not in unseen])
        layers = {"grounded": layer, "mention": mention}
        judgments = check_grounded(MODELS, layers, [*map(as_case, part)])
        yield from zip(part, (one.label == "yes" for one in judgments), strict=True)


def split(rows, key):
    parts = defaultdict(list)
    for row in rows:
        parts[key(row)].append(row)
    return parts.values()


def cross_validate(rows, mention):
    """Kappa and the ends of its interval are means over the repeats."""
    found, sizes = defaultdict(list), {}
    people = [row for row in rows if row["set"] != "written"]
    for at in range(REPEATS):
        fold_of = {
            row["id"]: int(FOLDS * public_data.shuffled(f"{at}{row['cluster']}")) for row in people
        }
        groups = defaultdict(list)
        parts = split(people, lambda row, fold_of=fold_of: fold_of[row["id"]])
        for row, said in judged_unseen(rows, parts, mention):
            for within in ("all", row.get("corpus"), row.get("generator")):
                if within:
                    groups[row["set"], within].append((row, said))
        for name, pairs in groups.items():
            one = against_people(*zip(*pairs, strict=True))
            sizes[name] = one.n
            found[name].append([one.kappa, *one.kappa_interval])
    means = {name: np.mean(found[name], axis=0).tolist() for name in sorted(found)}
    lines = [[*name, sizes[name], figure(one[0]), span(one[1:])] for name, one in means.items()]
    show(Table("Cross-validated", ["set", "replies", "n", "kappa", "95% interval"], lines))


def leave_a_corpus_out(rows, mention):
    for part in split([row for row in rows if "corpus" in row], lambda row: row["corpus"]):
        pairs = [(row["accepted"], said) for row, said in judged_unseen(rows, [part], mention)]
        kappa = cohen_kappa_score(*zip(*pairs, strict=True))
        print(f"BEGIN's {part[0]['corpus']}, fitted without it: {figure(kappa)}")


def labelled_mentions(name):
    """Each reply of the file, with its block's evidence and prompt."""
    for at, block in enumerate((HERE / name).read_text(encoding="utf-8").split("\n\n")):
        lines = block.splitlines()
        evidence = [line[2:] for line in lines if line.startswith("E ")]
        prompt = next((line[2:] for line in lines if line.startswith("P ")), None)
        for label, reply in (line.split(" | ") for line in lines if " | " in line):
            yield {"evidence": evidence, "prompt": prompt, "reply": reply, "label": label, "at": at}


def fit_mention():
    """A reply with several mentions does not say which its label is of."""
    found = [
        (row, mentions_in(row["reply"], row["prompt"] or ""))
        for row in labelled_mentions("grounded_mentions.txt")
    ]
    rows = [row for row, mentions in found if len(mentions) == 1]
    asked = [(as_case(row), mentions[0]) for row, mentions in found if len(mentions) == 1]
    features = [one.features for one in measure_mentions(MODELS, asked)]
    labels, outcomes = [row["label"] for row in rows], Counter()
    for train, test in folds([row["at"] for row in rows]):
        layer = fit(pick(features, train), pick(labels, train), "")
        for at in test:
            chances = layer.probabilities(features[at])
            outcomes[labels[at], max(chances, key=chances.get)] += 1
    print("mentions (label, found):", dict(sorted(outcomes.items())))
    return fit(features, labels, f"{len(rows)} model-labelled replies")


def main():
    mention, rows = fit_mention(), examples()
    source = f"{len(rows)} replies: BEGIN and Q2 (labelled by people), and model-labelled ones"
    ship("mention", mention)
    ship("grounded", fit_grounded(rows, source))
    cross_validate(rows, mention)
    leave_a_corpus_out(rows, mention)


if __name__ == "__main__":
    main()
