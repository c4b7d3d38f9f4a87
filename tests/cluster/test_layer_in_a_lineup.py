"""A fitted layer is used wherever the embedded engine sits, not only when it judges alone."""

import pytest
from grade.scripted_judge import item

from personajudge import grade
from personajudge.core.models.embedded import shipped_layer
from personajudge.judge.rulings import scored


@pytest.mark.parametrize("lineup", [{"escalate": "openai/judge"}, {"panel": ["openai/judge"]}])
def test_a_layer_decides_and_is_named_in_a_cascade_or_a_panel(lineup, monkeypatch):
    shipped = shipped_layer("answer")
    fitted = shipped.model_copy(update={"weights": dict.fromkeys(shipped.weights, 1.0)})

    def check(_models, layers, cases):
        return [scored("omission" if layers["answer"] is fitted else "correct", "") for _ in cases]

    monkeypatch.setattr("personajudge.judge.grading.read_layers", lambda *_: {"answer": fitted})
    monkeypatch.setattr("personajudge.judge.embedded.answer.check_answer", check)
    result = grade([item()], "answer", layer="layer.json", offline=True, **lineup)

    [verdict] = result.verdicts
    assert (verdict.votes or [verdict])[0].label == "omission"
    assert result.signature["judges"][0]["layer"] == {"answer": fitted.hash}
