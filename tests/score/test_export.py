from score.personas import chat, claim, persona

from personajudge import audit
from personajudge.core.readers import read_verdicts

GOLD = persona(claim("job", "nurse"), claim("city", "York"))
PREDICTED = [claim("job", "nurse"), claim("city", "Leeds"), claim("hobbies", "chess")]


def exported(score, path, predicted, **options):
    result = score(GOLD, [persona(*predicted)], out=path, **options)
    return result, read_verdicts(path)


def test_every_decision_becomes_a_signed_verdict(score, tmp_path):
    history = chat(("user", "I love chess."))
    result, rows = exported(score, tmp_path / "out.jsonl", PREDICTED, history=history)
    assert [(one.criterion, one.label, one.score) for one in rows] == [
        ("outcome", "correct", 1),
        ("truth", "supported", 1),
        ("outcome", "wrong", 0),
        ("truth", "wrong", 0),
        ("outcome", "supported", 0),
        ("truth", "supported", 1),
        ("coverage", "2", 1),
        ("coverage", "0", 0),
    ]
    assert rows[5].quotes[0].text == "chess"
    assert all(one.signature == result.signature for one in rows)


def test_ids_are_unique_and_survive_reordering(score, tmp_path):
    twice = PREDICTED * 2
    forward, backward = (
        {one.id: one.label for one in exported(score, tmp_path / "out.jsonl", claims)[1]}
        for claims in (twice, twice[::-1])
    )
    assert forward == backward
    assert len(forward) == 8


def test_audit_checks_the_matcher_against_labels(score, tmp_path):
    _, rows = exported(score, tmp_path / "out.jsonl", PREDICTED)
    labels = [{"id": one.id, "criterion": one.criterion, "label": one.label} for one in rows]
    labels[1]["label"] = "correct"
    criteria = audit(labels, tmp_path / "out.jsonl").criteria
    assert (criteria["outcome"].n, criteria["outcome"].agreement) == (3, 2 / 3)
    assert criteria["coverage"].quadratic_kappa == 1
