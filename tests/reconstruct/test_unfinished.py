"""What did not finish is not scored as if it had."""

import json

import pytest
from reconstruct.chats import chat
from scripted_server import content

from personajudge import InputError, compare, reconstruct, score

AGENT = """echo '{"claims": ["Lives in Leeds"]}'"""
NOT_BO = f"! grep -q York history.jsonl && {AGENT}"
HISTORY = chat("I live in Leeds.", person="ana") + chat("I live in York.", person="bo")
GOLD = [{"person": name, "claims": ["Lives in Leeds"]} for name in ("ana", "bo")]


def test_an_incomplete_persona_is_refused_however_it_is_given(with_llm, reader, out):
    reader.review = lambda _body: content("no review")
    result = with_llm(chat("demographics.city=Leeds; where they live"))
    file, gold = out / "run-1" / "mina.json", {"demographics": {"city": "Leeds"}}
    for run in (result, out, file.parent, file, json.loads(file.read_text())):
        with pytest.raises(InputError, match="'mina' is incomplete"):
            score(gold, [run])

    allowed = score(gold, [file], allow_incomplete=True)
    assert "incomplete" in allowed.warnings[0]
    with pytest.raises(InputError, match="incomplete_runs"):
        compare([score(gold, [gold]), allowed])


def test_a_failed_run_is_not_a_person_whose_facts_were_all_missed(out):
    reconstruct(HISTORY, out, agent_command=NOT_BO)
    reconstruct(HISTORY, out, agent_command=NOT_BO, person="ana")
    with pytest.raises(InputError, match="'bo' is incomplete"):
        score(GOLD, out)


def test_force_makes_anew_the_runs_of_another_agent_and_leaves_none_beside_them(out):
    reconstruct(HISTORY, out, agent_command=AGENT)
    with pytest.raises(InputError, match="another agent"):
        reconstruct(HISTORY, out, agent_command=NOT_BO, person="ana", force=True)
    result = reconstruct(HISTORY, out, agent_command=NOT_BO, force=True)
    assert [(one.status, one.kept) for one in result.runs] == [
        ("complete", False),
        ("failed", False),
    ]
    assert [one.name for one in (out / "run-1").iterdir()] == ["ana.json"]
