"""One question, put to the model until its reply is valid or the re-asks run out.

instructor writes the request and the re-asks. `read_reply` decides what is valid, since
instructor's own parsers refuse a fenced object, or accept a draft from the model's reasoning.
"""

import json
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, Generic, NamedTuple
from uuid import uuid4

from instructor import Mode, ResponseSchema, from_litellm
from instructor.core.exceptions import InstructorRetryException, ResponseParsingError
from pydantic import BaseModel

from personajudge.core.models.host import logs_dropped
from personajudge.core.models.llm.faults import Fault, FaultKind
from personajudge.core.models.llm.logprobs import TOP_LOGPROBS, Token, tokens_from_provider
from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.llm.target import Plan, SentMode
from personajudge.core.models.llm.transport import Dispatcher
from personajudge.core.models.questions import Question, Reply, schema_text

REASKS = 2
TRUNCATION_GROWTH = 4

_INSTRUCTOR_MODES: dict[SentMode, Mode] = {
    "json_schema": Mode.JSON_SCHEMA,
    "tools": Mode.TOOLS,
    "json": Mode.JSON,
    # The same prompt, with `response_format` taken out before it is sent.
    "prompt": Mode.JSON,
}

# Not instructor's `context=`, with which it would render the user's text as a template.
_validator: ContextVar[Callable[[], None]] = ContextVar("validator")


class ValidReply(NamedTuple, Generic[Reply]):
    """A reply, with what the cache keeps of it."""

    reply: Reply
    text: str
    served_by: str
    tokens: list[Token]


class Conversation(Generic[Reply]):
    """Run it once, in a task of its own."""

    def __init__(
        self, dispatcher: Dispatcher, plan: Plan, question: Question[Reply], max_tokens: int
    ) -> None:
        self._dispatcher = dispatcher
        self.plan = plan
        self.question = question
        self._max_tokens = max_tokens
        self._may_raise_cap = True
        self._text = self._problem = ""
        self._reply: Reply | None = None

    async def run(self) -> ValidReply[Reply]:
        """Raises Fault, TemperatureRejected or SetupError."""
        _validator.set(self._validate)
        mode = _INSTRUCTOR_MODES[self.plan.output_mode]
        try:
            with logs_dropped():
                client = from_litellm(self._complete, mode=mode, async_client=True)
                _parsed, response = await client.create_with_completion(
                    response_model=_response_model(self.question.schema),
                    messages=[
                        {"role": "system", "content": _encodable(self.question.instructions)},
                        {"role": "user", "content": _encodable(self.question.content)},
                    ],
                    max_retries=REASKS,
                )
        except InstructorRetryException as wrapper:
            cause = wrapper.__cause__ or wrapper
        else:
            assert self._reply is not None
            logprobs = getattr(response.choices[0], "logprobs", None)
            tokens = tokens_from_provider(logprobs) if self.question.logprobs else []
            return ValidReply(self._reply, self._text, response.model or "", tokens)
        if isinstance(cause, ResponseParsingError):
            last = f"{self._problem} Last reply: {self._text}"
            raise Fault(FaultKind.INVALID_REPLY, f"no valid reply in {REASKS + 1} tries. {last}")
        raise cause

    def _validate(self) -> None:
        try:
            self._reply = read_reply(self._text, self.question)
        except InvalidReply as problem:
            self._problem = str(problem)
            raise ResponseParsingError(self._problem) from None

    async def _complete(self, **request: Any) -> Any:
        """instructor's completion function."""
        for message in request["messages"]:
            if message["content"] == []:  # What instructor makes of an empty text.
                message["content"] = ""
        if self.plan.output_mode == "prompt":
            del request["response_format"]
        if self.plan.temperature is not None:
            request["temperature"] = self.plan.temperature
        if self.question.logprobs:
            request.update(logprobs=True, top_logprobs=TOP_LOGPROBS)
        response = await self._send(request)
        if _finish_reason(response) == "length":
            response = await self._send_with_higher_cap(request)
        if self.plan.output_mode == "tools" and self._text:
            _as_tool_call(response.choices[0], request["tools"][0], self._text)
        return response

    async def _send(self, request: dict[str, Any]) -> Any:
        response = await self._dispatcher.send({**request, "max_tokens": self._max_tokens})
        message = response.choices[0].message if response.choices else None
        self._text = _text_of(message) if message else ""
        # This stands if instructor finds nothing to have validated.
        self._problem = "The reply is empty."
        if refusal := getattr(message, "refusal", None):
            raise Fault(FaultKind.REFUSAL, f"the model refused: {refusal}")
        if message and refusal == "":
            message.refusal = None  # instructor would take it for one.
        if _finish_reason(response) == "content_filter":
            raise Fault(FaultKind.CONTENT_FILTER, "the provider's content filter stopped the reply")
        return response

    async def _send_with_higher_cap(self, request: dict[str, Any]) -> Any:
        truncated = self._truncated()
        higher = self.plan.within_limit(self._max_tokens * TRUNCATION_GROWTH)
        if not self._may_raise_cap or higher <= self._max_tokens:
            raise truncated
        self._may_raise_cap = False
        self._max_tokens = higher
        try:
            response = await self._send(request)
        except Fault as fault:
            # The higher cap is all that changed, so it is the cap that does not fit.
            if fault.kind in (FaultKind.CONTEXT_OVERFLOW, FaultKind.REJECTED):
                raise truncated from None
            raise
        if _finish_reason(response) == "length":
            raise self._truncated()
        return response

    def _truncated(self) -> Fault:
        problem = f"the reply was cut off at {self._max_tokens} tokens (raise max_tokens)"
        return Fault(FaultKind.TRUNCATED, f"{problem}: {self._text}")


@lru_cache(maxsize=256)
def _response_model(schema: type[BaseModel]) -> type[BaseModel]:
    """A model with the same JSON schema, which leaves validation to the running conversation."""

    def validate(model: type[BaseModel], /, *_args: object, **_options: object) -> BaseModel:
        _validator.get()()
        return model()

    def json_schema(*_args: object, **_options: object) -> Any:
        return json.loads(schema_text(schema))

    members: dict[str, object] = {
        "__doc__": schema.__doc__,
        "__module__": schema.__module__,
        "model_json_schema": classmethod(json_schema),
        "model_validate_json": classmethod(validate),
    }
    return type(schema.__name__, (ResponseSchema,), members)


def _encodable(text: str) -> str:
    """Half an emoji, as chat exports sometimes hold, cannot be sent as UTF-8."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _finish_reason(response: Any) -> str | None:
    return response.choices[0].finish_reason if response.choices else None


def _text_of(message: Any) -> str:
    """Several tool calls are joined, so that the reader sees that they may disagree."""
    calls = message.tool_calls or []
    return "\n".join(call.function.arguments or "" for call in calls) or message.content or ""


def _as_tool_call(choice: Any, tool: dict[str, Any], text: str) -> None:
    """Some servers ignore the tool and answer in plain content, which instructor would not read."""
    if not choice.message.tool_calls:
        function = {"name": tool["function"]["name"], "arguments": text}
        call = {"id": str(uuid4()), "type": "function", "function": function}
        choice.message = type(choice.message)(role="assistant", content=None, tool_calls=[call])
