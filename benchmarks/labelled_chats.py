"""Chats with gold, predicted claims, and a model's label for each: REALTALK's, and our own.

`match` is same, partial, conflict or none. `source` is said, shown, or one of FALSE.
"""

from pathlib import Path
from typing import NamedTuple

from public_data import DATA, json_lines
from sklearn.metrics import cohen_kappa_score

from personajudge.core.records import Claim, Message
from personajudge.reconstruction.outcomes import ERRORS, assign
from personajudge.reconstruction.results import ScoredClaim

CHATS = Path(__file__).with_name("chats")
FALSE = ("stale", "denied", "other", "unfounded")


class Labelled(NamedTuple):
    """`labels` has, for each run, a label for each of its claims."""

    person: str
    history: list[Message]
    gold: dict[str, Claim]
    runs: dict[str, list[Claim]]
    labels: dict[str, list[dict]]


def realtalk(rendering: Path | None = None) -> list[Labelled]:
    """A rendering is a folder whose claims.tsv (person, id, value) translates the claims."""
    folder = DATA / "realtalk"
    labels = {(one["person"], one["id"]): one for one in json_lines(folder / "labels.jsonl")}
    lines = (rendering / "claims.tsv").read_text("utf-8").splitlines() if rendering else []
    translated = {(person, id_): text for person, id_, text in (one.split("\t") for one in lines)}

    def claims(name: str, person: str) -> dict[str, Claim]:
        (own,) = (one for one in json_lines(folder / f"{name}.jsonl") if one["person"] == person)
        return {
            id_: Claim(**one | {"value": translated.get((person, id_), one["value"])})
            for id_, one in ((one.pop("id"), one) for one in own["claims"])
        }

    messages, people = json_lines(folder / "history.jsonl"), []
    for person in dict.fromkeys(name for name, _ in labels):
        runs = {name: claims(name, person) for name in ("reader", "freeform")}
        own = {name: [labels[person, id_] for id_ in run] for name, run in runs.items()}
        history = [Message(**one) for one in messages if one["person"] == person]
        listed = {name: list(run.values()) for name, run in runs.items()}
        people.append(Labelled(person, history, claims("gold", person), listed, own))
    return people


def written(pattern: str) -> list[Labelled]:
    return [_written(path) for path in sorted(CHATS.glob(f"{pattern}.txt"))]


def matching(runs: list[tuple[Labelled, list[dict], list[ScoredClaim]]]) -> dict[str, float]:
    """Kappa on whether a claim states a gold claim, and F1 by our outcomes and by the labels."""
    ours, theirs, paired, claims, labelled_claims = [], [], 0, 0, 0
    for chat, labels, scored in runs:
        current = [id_ for id_, one in chat.gold.items() if one.valid_to is None]
        same = [one["gold"] if one["match"] == "same" else [] for one in labels]
        pairs = {
            (at, current.index(id_)) for at, ids in enumerate(same) for id_ in ids if id_ in current
        }
        paired += len(assign(dict.fromkeys(pairs, 1.0)))
        labelled_claims += len(current) + sum(not ids or ids[0] in current for ids in same)
        claims += len(current) + sum(one.outcome != "past" for one in scored)
        theirs += map(bool, same)
        ours += [
            one.outcome in ("correct", "duplicate", "past") and bool(one.gold_id) for one in scored
        ]
    correct = sum(one.outcome == "correct" for _, _, scored in runs for one in scored)
    return {
        "kappa": cohen_kappa_score(ours, theirs),
        "F1": 2 * correct / claims,
        "labelled F1": 2 * paired / labelled_claims,
    }


def tracing(claims: list[tuple[dict, ScoredClaim]]) -> dict[str, tuple[float, int]]:
    """Shares, each with its number of claims. A repeat has no truth of its own."""

    def share(sources: tuple[str, ...], truths: tuple[str, ...]) -> tuple[float, int]:
        found = [one.truth for label, one in claims if label["source"] in sources and one.truth]
        return sum(one in truths for one in found) / len(found), len(found)

    return {
        "true, called false": share(("said", "shown"), ERRORS),
        "stated, supported": share(("said",), ("supported",)),
        "false, caught": share(FALSE, ERRORS),
        "all, unverified": share(("said", "shown", *FALSE), ("unverified",)),
    }


def field_and_value(claim: str) -> tuple[str | None, str]:
    field, _, value = claim.partition(": ")
    return (field, value) if value and " " not in field else (None, claim)


def _written(path: Path) -> Labelled:
    person = path.stem.rpartition("-")[2].title()
    history, gold, claims, labels = [], {}, [], []
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        kind, rest = line.split(" ", 1)
        if kind == "@":
            session = {"person": person, "session": rest, "time": rest}
        elif kind in ("U:", "A:"):
            role = "user" if kind == "U:" else "assistant"
            history.append(Message(id=f"m{len(history)}", role=role, text=rest, **session))
        elif kind == "G":
            id_, claim = rest.split(" ", 1)
            field, value = field_and_value(claim)
            gold[id_] = Claim(field=field, value=value)
        else:
            ids, source, _, claim = rest.split(" ", 3)
            field, value = field_and_value(claim)
            claims.append(Claim(field=field, value=value))
            named = [] if ids == "-" else ids.split(",")
            labels.append({"match": kind, "gold": named, "source": source})
    return Labelled(person, history, gold, {"written": claims}, {"written": labels})
