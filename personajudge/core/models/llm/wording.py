"""What instructor writes: a question's first request, and the requests that ask it again."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from instructor.core.exceptions import InstructorRetryException, ResponseParsingError
from pydantic import BaseModel

from personajudge.core.models.llm.keys import schema_text
from personajudge.core.models.llm.libraries import instructor
from personajudge.core.models.llm.plan import SentMode
from personajudge.core.models.llm.replies import InvalidReply
from personajudge.core.models.questions import Question, Reply

_INSTRUCTOR_MODES: dict[SentMode, instructor.Mode] = {
    "json_schema": instructor.Mode.JSON_SCHEMA,
    "tools": instructor.Mode.TOOLS,
    "json": instructor.Mode.JSON,
    # The same prompt, with `response_format` taken out before it is sent.
    "prompt": instructor.Mode.JSON,
}
_BLANK = "\0"

_reader: ContextVar[Callable[[], object]] = ContextVar("reader")


def first_request(question: Question[Reply], mode: SentMode) -> dict[str, Any]:
    request: dict[str, Any] = json.loads(_blank_request(question.schema, mode))
    for message, text in zip(request["messages"], _texts(question), strict=True):
        message["content"] = message["content"].replace(_BLANK, text, 1)
    return request


async def ask_until_valid(
    question: Question[Reply],
    mode: SentMode,
    complete: Callable[..., Awaitable[Any]],
    read: Callable[[], object],
    reasks: int,
) -> bool:
    """Whether `read`, which raises InvalidReply, accepted one of `complete`'s responses."""
    client = instructor.from_litellm(complete, mode=_INSTRUCTOR_MODES[mode], async_client=True)
    token = _reader.set(read)
    try:
        # No `context=`: instructor would then render the user's text as a template.
        await client.create(
            response_model=_stand_in(question.schema),
            messages=_messages(*_texts(question)),
            max_retries=reasks,
        )
    except InstructorRetryException as wrapper:
        cause = wrapper.__cause__ or wrapper
    else:
        return True
    finally:
        _reader.reset(token)
    if isinstance(cause, ResponseParsingError):
        return False
    raise cause


@lru_cache(maxsize=256)
def _blank_request(schema: type[BaseModel], mode: SentMode) -> str:
    """Made once, since instructor would take a quarter of each call's CPU. As JSON, to copy."""
    written = []

    def keep(**request: Any) -> Any:
        written.append(json.dumps(request))
        raise LookupError("there is no response")

    client = instructor.from_litellm(keep, mode=_INSTRUCTOR_MODES[mode], async_client=False)
    with suppress(InstructorRetryException):
        client.create(response_model=_stand_in(schema), messages=_messages(_BLANK, _BLANK))
    return written[0]


@lru_cache(maxsize=256)
def _stand_in(schema: type[BaseModel]) -> type[BaseModel]:
    """The same JSON schema, with the parsing handed to the reader of the question in hand."""

    def read(stand_in: type[BaseModel], /, *_args: object, **_options: object) -> BaseModel:
        try:
            _reader.get()()
        except InvalidReply as problem:
            raise ResponseParsingError(str(problem)) from None
        return stand_in()

    def describe(*_args: object, **_options: object) -> Any:
        return json.loads(schema_text(schema))

    members: dict[str, object] = {
        "__doc__": schema.__doc__,
        "__module__": schema.__module__,
        "model_json_schema": classmethod(describe),
        "model_validate_json": classmethod(read),
    }
    return type(schema.__name__, (instructor.ResponseSchema,), members)


def _messages(instructions: str, content: str) -> list[Any]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": content}]


def _texts(question: Question[Reply]) -> tuple[str, str]:
    return _encodable(question.instructions), _encodable(question.content)


def _encodable(text: str) -> str:
    """Half an emoji, as chat exports sometimes hold, cannot be sent as UTF-8."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
