"""Against llama.cpp: `bash .ci/with-llama-server pytest tests/llm/test_real_server.py`."""

import os
from typing import Literal

import pytest
from llm.asking import ask, question
from pydantic import BaseModel

URL = os.environ.get("PERSONAJUDGE_TEST_LLM_URL")

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not URL, reason="PERSONAJUDGE_TEST_LLM_URL is not set"),
]


class Place(BaseModel):
    city: Literal["Leeds", "York"]


class Move(BaseModel):
    to: Place


def test_a_real_server_answers_a_typed_question_once(engine):
    asked = question(instructions="Where did Mina move to?", schema=Move, max_tokens=64)
    model = engine(base_url=URL)
    answer = ask(model, asked)

    assert isinstance(answer.reply, Move)
    assert "SmolLM2" in answer.served_by
    assert model.usage.prompt_tokens > 0
    assert ask(engine(base_url=URL), asked).cached


def test_a_real_servers_logprobs_are_placed(engine):
    asked = question(instructions="Where did Mina move to?", schema=Move, logprobs=True)
    answer = ask(engine(base_url=URL), asked)
    chances = answer.chances(("to", "city"), ["Leeds", "York"])
    assert sum(chances.values()) == pytest.approx(1)
    assert max(chances, key=chances.get) == answer.reply.to.city


def test_a_real_servers_context_overflow_is_recognised(engine):
    failure = ask(engine(base_url=URL), question("Mina moved again. " * 5000))
    assert failure.kind == "context_overflow"
