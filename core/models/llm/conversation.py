"""One question, put to the model until its reply is valid or the re-asks run out."""

import json
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic

from instructor.core.exceptions import InstructorRetryException, ResponseParsingError
from pydantic import BaseModel

from personajudge.core.models.llm.faults import Fault, Kind
from personajudge.core.models.llm.keys import schema_text
from personajudge.core.models.llm.libraries import instructor, litellm
from personajudge.core.models.llm.plan import Plan, SentMode
from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.llm.tokens import ALTERNATIVES, Token, tokens_from_provider
from personajudge.core.models.llm.transport import Transport
from personajudge.core.models.questions import Question, Reply

REASKS = 2
TRUNCATION_GROWTH = 4

_INSTRUCTOR_MODES: dict[SentMode, instructor.Mode] = {
    "json_schema": instructor.Mode.JSON_SCHEMA,
    "tools": instructor.Mode.TOOLS,
    "json": instructor.Mode.JSON,
    # The same prompt, with `response_format` taken out before it is sent.
    "prompt": instructor.Mode.JSON,
}


@dataclass(frozen=True)
class Outcome(Generic[Reply]):
    reply: Reply
    text: str
    served_by: str
    tokens: list[Token]


class Conversation(Generic[Reply]):
    """instructor writes the requests and the re-asks; `read_reply` decides what is valid."""

    def __init__(
        self, transport: Transport, plan: Plan, question: Question[Reply], max_tokens: int
    ) -> None:
        self._transport = transport
        self._plan = plan
        self._question = question
        self._max_tokens = max_tokens
        self._may_raise_cap = True
        self._text = ""
        self._served_by = ""
        self._tokens: list[Token] = []
        self._problem = ""
        self._reply: Reply | None = None

    async def run(self) -> Outcome[Reply]:
        """Raises Fault, TemperatureRejected or SetupError."""
        client = instructor.from_litellm(
            self._complete, mode=_INSTRUCTOR_MODES[self._plan.output_mode], async_client=True
        )
        token = _current.set(self)
        try:
            # No `context=`: instructor would then render the user's text as a template.
            await client.create(
                response_model=_read_by_conversation(self._question.schema),
                messages=[
                    {"role": "system", "content": _encodable(self._question.instructions)},
                    {"role": "user", "content": _encodable(self._question.content)},
                ],
                max_retries=REASKS,
            )
        except InstructorRetryException as wrapper:
            cause = wrapper.__cause__ or wrapper
        else:
            assert self._reply is not None
            return Outcome(self._reply, self._text, self._served_by, self._tokens)
        finally:
            _current.reset(token)
        if isinstance(cause, ResponseParsingError):
            raise Fault(
                Kind.INVALID_REPLY,
                f"no valid reply in {REASKS + 1} tries. {self._problem} Last reply: {self._text}",
            )
        raise cause

    def read(self) -> None:
        try:
            self._reply = read_reply(self._text, self._question)
        except InvalidReply as problem:
            self._problem = str(problem)
            raise ResponseParsingError(self._problem) from None

    async def _complete(self, **request: Any) -> Any:
        if self._plan.output_mode == "prompt":
            del request["response_format"]
        if self._plan.temperature is not None:
            request["temperature"] = self._plan.temperature
        if self._question.logprobs:
            request.update(logprobs=True, top_logprobs=ALTERNATIVES)
        response = await self._send(request)
        if _finish_reason(response) == "length":
            response = await self._send_with_higher_cap(request)
        if self._plan.output_mode == "tools" and self._text:
            _as_tool_call(response.choices[0].message, request["tools"][0], self._text)
        return response

    async def _send(self, request: dict[str, Any]) -> Any:
        response = await self._transport.send({**request, "max_tokens": self._max_tokens})
        message = response.choices[0].message if response.choices else None
        self._served_by = response.model or ""
        self._text = _text_of(message) if message else ""
        if self._question.logprobs and message:
            self._tokens = tokens_from_provider(getattr(response.choices[0], "logprobs", None))
        self._problem = "The reply is empty."
        if refusal := getattr(message, "refusal", None):
            raise Fault(Kind.REFUSAL, f"the model refused: {refusal}")
        if _finish_reason(response) == "content_filter":
            raise Fault(Kind.CONTENT_FILTER, "the provider's content filter stopped the reply")
        return response

    async def _send_with_higher_cap(self, request: dict[str, Any]) -> Any:
        truncated = self._truncated()
        higher = self._plan.within_limit(self._max_tokens * TRUNCATION_GROWTH)
        if not self._may_raise_cap or higher <= self._max_tokens:
            raise truncated
        self._may_raise_cap = False
        self._max_tokens = higher
        try:
            response = await self._send(request)
        except Fault as fault:
            # The higher cap is all that changed, so it is the cap that does not fit.
            if fault.kind in (Kind.CONTEXT_OVERFLOW, Kind.REJECTED):
                raise truncated from None
            raise
        if _finish_reason(response) == "length":
            raise self._truncated()
        return response

    def _truncated(self) -> Fault:
        return Fault(
            Kind.TRUNCATED,
            f"the reply was cut off at {self._max_tokens} tokens (raise max_tokens): {self._text}",
        )


_current: ContextVar[Conversation[Any]] = ContextVar("conversation")


@lru_cache(maxsize=256)
def _read_by_conversation(schema: type[BaseModel]) -> type[BaseModel]:
    """The same JSON schema, with the parsing handed to the conversation that is running.

    It has no fields, since instructor would walk them and derive the schema anew for every call.
    """

    def read(stand_in: type[BaseModel], *_args: object, **_options: object) -> BaseModel:
        _current.get().read()
        return stand_in()

    members = {
        "__doc__": schema.__doc__,
        "__module__": schema.__module__,
        "model_json_schema": classmethod(
            lambda *_args, **_options: json.loads(schema_text(schema))
        ),
        "model_validate_json": classmethod(read),
    }
    return type(schema.__name__, (instructor.ResponseSchema,), members)


def _finish_reason(response: Any) -> str | None:
    return response.choices[0].finish_reason if response.choices else None


def _text_of(message: Any) -> str:
    """Several tool calls are joined, so that the reader sees that they may disagree."""
    calls = message.tool_calls or []
    return "\n".join(call.function.arguments or "" for call in calls) or message.content or ""


def _as_tool_call(message: Any, tool: dict[str, Any], text: str) -> None:
    """Some servers ignore the tool and answer in plain content, which instructor would not read."""
    if not message.tool_calls:
        function = {"name": tool["function"]["name"], "arguments": text}
        message.tool_calls = [litellm.ChatCompletionMessageToolCall(function=function)]
        message.content = None


def _encodable(text: str) -> str:
    """Half an emoji, as chat exports sometimes hold, cannot be sent as UTF-8."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
