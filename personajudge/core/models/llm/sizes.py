"""How many tokens a prompt takes, without the model's tokenizer."""

import json
from collections.abc import Mapping
from typing import Any

from personajudge.core.models.llm.keys import schema_text
from personajudge.core.models.prompting import estimate_tokens
from personajudge.core.models.questions import Question, Reply

# For what a provider adds: its chat template, and its own instructions on tools or schemas.
FRAMING_TOKENS = 1024


def question_tokens(question: Question[Reply]) -> int:
    return estimate_tokens(question.instructions + question.content + schema_text(question.schema))


def likely_prompt_tokens(request: Mapping[str, Any]) -> int:
    return estimate_tokens(_prompt(request))


def most_prompt_tokens(request: Mapping[str, Any]) -> int:
    """No token is shorter than a byte."""
    return len(_prompt(request).encode()) + FRAMING_TOKENS


def _prompt(request: Mapping[str, Any]) -> str:
    parts = [request[name] for name in ("messages", "tools", "response_format") if name in request]
    return json.dumps(parts, ensure_ascii=False, default=str).encode(errors="replace").decode()
