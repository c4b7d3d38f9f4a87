from pathlib import Path

import pytest
from docs_examples import plainest_reply
from scripted_server import ScriptedServer

from personajudge.suites import locomo, realcompanion, simlife

LOCOMO = Path(__file__).parents[2] / "examples" / "suites" / "locomo"
CHAT = [{"id": "m1", "role": "user", "text": "I live in Cork."}]
ITEMS = [{"id": "q1", "prompt": "Where do I live?", "reference": "Cork", "evidence": ["m1"]}]
CALLS = {
    "locomo score": lambda _, **judge: locomo.score(LOCOMO / "answers.json", **judge),
    "locomo run": lambda out, **judge: locomo.run(LOCOMO / "data.json", "bm25", out=out, **judge),
    "realcompanion run": lambda _, **judge: realcompanion.run(ITEMS, "bm25", history=CHAT, **judge),
    "conditions": lambda _, **judge: realcompanion.conditions(
        ITEMS, history=CHAT, track="qa", **judge
    ),
    "simlife": lambda _, **judge: simlife.run(None, "no-memory", people=1, repeats=1, **judge),
}


@pytest.mark.models
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_llm_named_as_judge_is_asked_on_its_server_as_a_model_is(call, tmp_path):
    with ScriptedServer(plainest_reply) as server:
        as_judge = call(tmp_path / "out", judge="openai/mine", base_url=server.url)
        assert {one["model"] for one in server.requests} == {"mine"}
        as_model = call(tmp_path / "out", model="openai/mine", base_url=server.url)
    assert as_judge.signature == as_model.signature
