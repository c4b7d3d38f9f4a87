"""One question, put to the model until its reply is valid or the re-asks run out."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic

from personajudge.core.models.llm.faults import Fault, Kind
from personajudge.core.models.llm.libraries import litellm
from personajudge.core.models.llm.plan import Plan
from personajudge.core.models.llm.replies import InvalidReply, read_reply
from personajudge.core.models.llm.tokens import ALTERNATIVES, Token, tokens_from_provider
from personajudge.core.models.llm.transport import Transport
from personajudge.core.models.llm.wording import ask_until_valid, first_request
from personajudge.core.models.questions import Question, Reply

REASKS = 2
TRUNCATION_GROWTH = 4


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

    async def run(self) -> Outcome[Reply]:
        """Raises Fault, TemperatureRejected or SetupError."""
        mode = self._plan.output_mode
        response = await self._complete(**first_request(self._question, mode))
        if self._text:
            with suppress(InvalidReply):
                return self._read()
        paid_for = [response]

        async def complete(**request: Any) -> Any:
            """instructor begins with the first request, whose response is already here."""
            return paid_for.pop() if paid_for else await self._complete(**request)

        if not await ask_until_valid(self._question, mode, complete, self._read, REASKS):
            raise Fault(
                Kind.INVALID_REPLY,
                f"no valid reply in {REASKS + 1} tries. {self._problem} Last reply: {self._text}",
            )
        return self._read()

    def _read(self) -> Outcome[Reply]:
        try:
            reply = read_reply(self._text, self._question)
        except InvalidReply as problem:
            self._problem = str(problem)
            raise
        return Outcome(reply, self._text, self._served_by, self._tokens)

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
