"""Results that take no model to make."""

from personajudge import Item, Verdict
from personajudge.judge import summary
from personajudge.rubrics import load_rubric

SCALE = ("hallucination", "omission", "correct")
SIGNATURE = {"id": "abc", "task": "grade"}
GOLD = {"person": "ana", "claims": ["Lives in Porto", "Keeps bees", "Plays chess", "Rows"]}
RUN = {"person": "ana", "claims": ["Lives in Porto", "Keeps bees", "Owns a yacht"]}


def verdict(id, label, **more):
    """Without a label, a failed one."""
    judged = {"status": "scored", "label": label, "score": float(label == "correct")}
    outcome = judged if label else {"status": "failed", "failure": "timeout"}
    usual = {"criterion": "answer", "scale": SCALE, "signature": SIGNATURE, "reason": f"Why {id}."}
    return Verdict(id=id, **{**usual, **outcome, **more})


def graded(*rows):
    """`grade`'s result for these verdicts, or for these labels of the items q1, q2..."""
    verdicts = tuple(
        row if isinstance(row, Verdict) else verdict(f"q{at}", row)
        for at, row in enumerate(rows, 1)
    )
    rubric = load_rubric("answer")
    items = [
        summary.Graded(Item(id=one.id, reply="", person=one.person, tags=one.tags), (one,), one.id)
        for one in verdicts
    ]
    return summary.Tally(rubric, items).result(signature=SIGNATURE, verdicts=verdicts)


def labels(*given):
    return [{"id": f"q{at}", "label": label} for at, label in enumerate(given, 1)]
