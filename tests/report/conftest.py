"""Small results made without a model, and the texts that they point at."""

import pytest
from browser import chromium, open_page  # noqa: F401

from personajudge.core.models.questions import Usage
from personajudge.core.quotes import find_quote
from personajudge.core.records import Item, Message, Verdict
from personajudge.core.signature import sign
from personajudge.judge import summary
from personajudge.reconstruction.figures import Pool, run_score
from personajudge.reconstruction.results import SOME_FAILED, ScoredClaim, ScoredGold, ScoreResult
from personajudge.rubrics import load_rubric

RUBRIC = load_rubric("answer")
SIGNATURE = sign(
    {
        "task": "grade",
        "model": "judge-1",
        "rubric": RUBRIC.name,
        "rubric_hash": RUBRIC.hash,
        "with_history": True,
    }
)
CHATS = {
    "ana": ["my pin is 4711", "Noted.", "😀😀 i moved to Porto in May", "How is it?", "a secret"],
    "ben": ["private", "Hello.", "i moved to Leeds", "Nice.", "also private"],
}


@pytest.fixture
def history():
    """The two people's messages have the same ids."""
    return [
        Message(id=f"m{at}", person=person, role="assistant" if at % 2 else "user", text=text)
        for person, texts in CHATS.items()
        for at, text in enumerate(texts)
    ]


@pytest.fixture
def items():
    rows = [
        ("q1", "ana", "You live in Porto.", "home"),
        ("q2", "ana", "You are a vet.", "work"),
        ("q3", "ben", "You live in York.", "home"),
        ("q4", "ben", "No idea.", "work"),
    ]
    return [
        Item(
            id=id, person=who, prompt="And me?", reply=reply, reference=("x",), tags={"topic": tag}
        )
        for id, who, reply, tag in rows
    ]


@pytest.fixture
def grade_of():
    """`grade_of(items, labels, quotes)`; a label of None is a failed judgment."""

    def make(items, labels, quotes=None):
        criterion = RUBRIC.criteria[0]
        verdicts = [
            Verdict(
                id=item.id,
                criterion="answer",
                status="scored" if label else "failed",
                label=label,
                score=criterion.score_of(label) if label else None,
                failure=None if label else "timeout",
                reason=f"Because of {item.id}.",
                quotes=(quotes or {}).get(item.id, ()),
                scale=criterion.labels,
                person=item.person,
                tags=item.tags,
                signature=SIGNATURE,
            )
            for item, label in zip(items, labels, strict=True)
        ]
        graded = [
            summary.Graded(item, (verdict,), item.person)
            for item, verdict in zip(items, verdicts, strict=True)
        ]
        return summary.Tally(RUBRIC, graded).result(
            usage=Usage(requests=4, prompt_tokens=900, completion_tokens=100, cost=0.0125),
            signature=SIGNATURE,
            verdicts=verdicts,
        )

    return make


@pytest.fixture
def graded(grade_of, items, history):
    quotes = {"q1": [find_quote("moved to Porto", history[2])]}
    return grade_of(items, ["correct", "correct", "hallucination", None], quotes)


@pytest.fixture
def labels():
    given = {"q1": "correct", "q2": "omission", "q3": "hallucination", "q4": "omission"}
    return [{"id": id, "criterion": "answer", "label": label} for id, label in given.items()]


@pytest.fixture
def scored(history):
    """Over two runs, the city is always recovered, the job once, and the pet never."""

    def row(id, value, field):
        return {"id": id, "person": "ana", "field": field, "value": value, "layer": None} | {
            "group": field
        }

    def pair(field, gold, value, outcome):
        ends = {"correct": ("recovered", 2), "wrong": ("wrong", 0), "partial": ("partial", 1)}
        return (
            ScoredClaim(
                **row(f"c-{field}", value, field),
                outcome=outcome,
                truth="wrong" if outcome == "wrong" else "supported",
                gold_id=field,
                gold_value=gold,
            ),
            ScoredGold(
                **row(field, gold, field),
                outcome=ends[outcome][0],
                coverage=ends[outcome][1],
                claim_id=f"c-{field}",
                claim_value=value,
            ),
        )

    quote = find_quote("in May", history[2])
    extra = ScoredClaim(
        **row("c-move", "Moved in May", "move"), outcome="supported", truth="supported", quote=quote
    )
    missed = ScoredGold(**row("pet", "Has a cat", "pet"), outcome="missed", coverage=0)
    runs = []
    for name, job in (("first", ("Vet", "correct")), ("second", ("Nurse", "wrong"))):
        claims, gold = zip(
            pair("city", "Porto", "Lives in Porto", "correct"),
            pair("job", "Vet", *job),
            strict=True,
        )
        runs.append(
            run_score(
                name, None, [*claims, extra], [*gold, missed], 0, True, Pool(reason=SOME_FAILED)
            )
        )
    return ScoreResult(
        runs=runs,
        **dict.fromkeys(["agreement", "agreement_interval", "agreement_bounds", "first_failure"]),
        agreement_reason="not measured",
        agreement_pairs=(),
        agreement_within={},
        agreement_between=None,
        stability=(),
        failed=0,
        warnings=("The second run is short.",),
        usage=Usage(),
        signature=sign(
            {"task": "score", "model": "embedded", "with_history": True, "with_gold": True}
        ),
    )


@pytest.fixture
def save(write):
    """Write a result as `--json` does, or verdicts as `--out` does."""

    def save_file(name, content):
        if name.endswith(".jsonl"):
            return write(name, [one.model_dump(mode="json") for one in content])
        return write(name, content.model_dump(mode="json"))

    return save_file
