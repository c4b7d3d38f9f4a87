"""From a model's raw text to a checked reply. Fresh and cached text are read the same way."""

import json
import re
from typing import Any, NoReturn

from pydantic import ValidationError

from personajudge.core.models.questions import Question, Reply

_TAG = re.compile("<(?P<closing>/?)(?P<tag>think|thinking|thought|reasoning)>", re.IGNORECASE)
_LANDMARK = re.compile(rf"""{_TAG.pattern}|\{{\s*["'}}]""", re.IGNORECASE)
_OPEN_FENCE = re.compile(r"```\w*\Z")
_SIGN_OF_AN_EXAMPLE = re.compile(r"\{|example|e\.g\.|for instance|would (be|look)", re.IGNORECASE)
_ONE_OBJECT = "Reply with exactly one JSON object and nothing else."
_MOST_ERRORS_SHOWN = 10
# Finding each can take a pass over the whole text.
_MOST_MALFORMED = 10
_MALFORMED = f"The reply's JSON is malformed. {_ONE_OBJECT}"


class InvalidReply(ValueError):
    """What is wrong with a reply, in words meant for the model."""


def read_reply(text: str, question: Question[Reply]) -> Reply:
    answer = json.dumps(_only_object(text)[1])
    try:
        reply = question.schema.model_validate_json(answer)
    except ValidationError as error:
        raise InvalidReply(_explain(error)) from None
    if question.check is not None:
        try:
            question.check(reply)
        except ValueError as error:
            raise InvalidReply(str(error)) from None
    return reply


def object_start(text: str) -> int:
    """Where the object that `read_reply` reads begins. Raises InvalidReply."""
    return _only_object(text)[0]


def _only_object(text: str) -> tuple[int, object]:
    """The one object outside reasoning tags, after its position. Never a draft or an example."""
    start, objects = _objects_after_reasoning(text)
    if not objects:
        raise InvalidReply(f"The reply holds no JSON object. {_ONE_OBJECT}")
    position, first = objects[0]
    if any(value is None for _position, value in objects):
        raise InvalidReply(_MALFORMED)
    if any(value != first for _position, value in objects):
        raise InvalidReply(f"The reply holds several JSON objects. {_ONE_OBJECT}")
    preamble = text[start:position].strip("\ufeff\u200b \t\r\n")
    if preamble and (not _OPEN_FENCE.search(preamble) or _SIGN_OF_AN_EXAMPLE.search(preamble)):
        raise InvalidReply(f"The reply has text before its JSON object. {_ONE_OBJECT}")
    return position, first


def _objects_after_reasoning(text: str) -> tuple[int, list[tuple[int, object]]]:
    """Where the reasoning ends, and each object with its position (None if it is malformed).

    One pass finds both, so that a tag quoted inside a JSON string stays text.
    """
    start = position = malformed = 0
    objects: list[tuple[int, object]] = []
    # After a malformed object, only the end of the reasoning can save the reply.
    while landmark := (_TAG if objects and objects[-1][1] is None else _LANDMARK).search(
        text, position
    ):
        if landmark["tag"] is None:
            try:
                value, position = _DECODER.raw_decode(text, landmark.start())
            except (ValueError, RecursionError):
                value, position, malformed = None, landmark.end(), malformed + 1
            if malformed > _MOST_MALFORMED:
                raise InvalidReply(_MALFORMED)
            objects.append((landmark.start(), value))
        elif landmark["closing"]:
            # Some chat templates write the opening tag themselves.
            start = position = landmark.end()
            objects.clear()
        else:
            closing = re.compile(f"</{landmark['tag']}>", re.I).search(text, landmark.end())
            if closing is None:
                raise InvalidReply(f"The reasoning was never closed. {_ONE_OBJECT}")
            position = closing.end()
            start = start if objects else position
    return start, objects


def _with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


# Not strict: a raw line break inside a string leaves no doubt about what was meant.
_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=_with_unique_keys, parse_constant=_refuse_constant
)


def _explain(error: ValidationError) -> str:
    return " ".join(
        f"{'.'.join(map(str, detail['loc'])) or 'reply'}: {detail['msg']}."
        for detail in error.errors()[:_MOST_ERRORS_SHOWN]
    )
