"""Cache keys: all that can change a reply, and no secret."""

import json
from functools import lru_cache

from pydantic import BaseModel

from personajudge.cache import digest
from personajudge.core.models.llm.plan import Plan
from personajudge.core.models.llm.target import Target
from personajudge.core.models.questions import Question, Reply
from personajudge.core.models.settings import EngineSettings


def plan_key(target: Target, settings: EngineSettings) -> str:
    return "llm-plan:" + digest(
        {
            "model": target.model,
            "endpoint": target.endpoint,
            "output_mode": settings.output_mode,
            "temperature": settings.temperature,
        }
    )


def answer_key(target: Target, plan: Plan, question: Question[Reply], max_tokens: int) -> str:
    return "llm:" + digest(
        {
            "model": target.model,
            "endpoint": target.endpoint,
            "messages": [question.instructions, question.content],
            "schema": schema_text(question.schema),
            "output_mode": plan.output_mode,
            "temperature": plan.temperature,
            "max_tokens": max_tokens,
            "run": question.run,
            **({"logprobs": True} if question.logprobs else {}),
        }
    )


@lru_cache(maxsize=256)
def schema_text(schema: type[BaseModel]) -> str:
    """As text, since the digest sorts keys and the order of fields changes what a model says."""
    return json.dumps(schema.model_json_schema())
