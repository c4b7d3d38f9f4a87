import json
import re

import pytest
from scripted_server import ScriptedServer, content, error

from personajudge import SetupError
from personajudge.simulate import read_truth, simulate

pytestmark = pytest.mark.slow

SMALL = {"people": 1, "days": 30, "seed": 3}


def writer(change=lambda text: f"Well. {text}", same=True, adds_a_fact=False):
    def script(body):
        asked = next(one["content"] for one in body["messages"] if one["role"] == "user")
        if check := re.search(r"<check>\n(.*)\n", asked):
            compared = [{"number": one, "same": same} for one in json.loads(check[1])]
            return content({"messages": compared, "adds_a_fact": adds_a_fact})
        lines = re.findall(r"(?m)^\[(\d+)\] (?:user|assistant): (.*)$", asked)
        return content({"messages": [{"number": int(n), "text": change(t)} for n, t in lines]})

    return script


def run(out, server):
    return simulate(out, **SMALL, model="openai/writer", base_url=server.url, api_key="none")


@pytest.fixture
def plain(tmp_path):
    simulate(tmp_path / "plain", **SMALL)
    return tmp_path / "plain"


def test_new_wording_reaches_every_file_keeps_the_truth_and_is_paid_for_once(tmp_path, plain, rows):
    out = tmp_path / "out"
    with ScriptedServer(writer()) as server:
        result = run(out, server)
        assert (result.reworded, result.kept) == (result.sessions, ())
        assert run(tmp_path / "again", server).usage.requests == 0
    assert all(one["text"].startswith("Well. ") for one in rows(out / "history.jsonl"))
    chat = [one for one in rows(out / "items.jsonl") if one["tags"]["track"] == "chat"]
    assert all(one["prompt"].startswith("Well. ") for one in chat)
    assert "Well. " in (out / "halumem.jsonl").read_text()
    assert read_truth(out) == read_truth(plain)


def test_wording_that_loses_a_planted_value_is_refused_and_reported(tmp_path, plain, rows):
    city = next(one for one in read_truth(plain)[0].facts if one.kind == "city")
    with ScriptedServer(writer(lambda text: re.sub(f"(?i){city.value}", "town", text))) as server:
        result = run(tmp_path / "out", server)
    assert {one.session for one in city.said} <= {one.session for one in result.kept}
    assert 0 < result.reworded < result.sessions
    assert rows(tmp_path / "out/history.jsonl") == rows(plain / "history.jsonl")
    assert len(json.loads((tmp_path / "out/simulation.json").read_text())["kept"]) == len(
        result.kept
    )


def test_wording_that_spreads_a_planted_value_is_refused(tmp_path, plain):
    name = read_truth(plain)[0].name
    with ScriptedServer(writer(lambda text: f"{text} {name}")) as server:
        result = run(tmp_path / "out", server)
    assert result.reworded == 0
    assert "must not mention" in result.kept[0].reason


@pytest.mark.parametrize(
    ("verdict", "kind"), [({"same": False}, "fact_changed"), ({"adds_a_fact": True}, "fact_added")]
)
def test_wording_that_keeps_the_words_but_not_the_meaning_is_refused(
    tmp_path, plain, rows, verdict, kind
):
    with ScriptedServer(writer(**verdict)) as server:
        result = run(tmp_path / "out", server)
    assert {one.kind for one in result.kept} == {kind}
    texts = {one["id"]: one["text"] for one in rows(tmp_path / "out/history.jsonl")}
    for fact in read_truth(plain)[0].facts:
        assert not any(texts[one.message].startswith("Well. ") for one in fact.said)


def test_a_refused_key_leaves_no_files(tmp_path):
    with ScriptedServer(lambda _body: error(401)) as server, pytest.raises(SetupError):
        run(tmp_path / "out", server)
    assert not [one for one in (tmp_path / "out").rglob("*") if one.is_file()]
