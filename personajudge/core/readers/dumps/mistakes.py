"""Refusing what people pass by mistake, and what would otherwise be read as junk claims."""

import re
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.chats.detection import detected
from personajudge.core.readers.chats.parts import Part, opened
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.dumps.envelopes import Values
from personajudge.core.readers.dumps.system import first_of, keys_of
from personajudge.core.readers.notices import shown
from personajudge.core.readers.source import Source

_ROLE_KEYS = ("role", "sender", "from", "author", "speaker")
_TEXT_KEYS = {"text", "content", "message", "value"}
_USERS = {"user", "human"}
_ASSISTANTS = {"assistant", "ai", "bot", "gpt", "model"}
_PRINTED = re.compile(
    r"\[?(?:\{'\w+': |(?:Item|UserProfile|ExtractedMemory|Block\w*|Passage|\w*Edge)\(\w+=)"
    r"|content=['\"]|\w+=.*\bsource_node_uuid="
)
_SAMPLE = 50
_DEEPEST = 6


def refuse_export(source: Source) -> None:
    """The opening of the file tells, so a large export is refused before it is loaded."""
    with opened(source) as (parts, _):
        if any(map(_is_export, parts)):
            raise _not_a_persona(str(source))


def _is_export(part: Part) -> bool:
    # Any list of objects with a `role` passes for OpenAI's messages.
    return detected(part, None)[0] not in (None, "openai")


def _not_a_persona(file: str | None) -> InputError:
    return InputError(
        "this is a chat history, not a persona",
        file=file,
        fix="pass it as --history, or make personas of it with `personajudge reconstruct`; "
        "if it is a persona after all, give --format persona",
    )


def refuse_mistakes(values: Values, file: str | None) -> None:
    members = [value for _, value in values[:_SAMPLE]]
    in_memory = file is None and _is_export(Part(Source(""), values=[(1, members)]))
    if in_memory or any(map(_is_chat, _lists(members, _DEEPEST))):
        raise _not_a_persona(file)
    for text in (one for found in _lists(members, 2) for one in found if isinstance(one, str)):
        if _PRINTED.match(text):
            raise InputError(
                f"{shown(text)} is a Python object as it prints, not JSON",
                file=file,
                fix="turn each record into a dict, and save them with json.dump: "
                "docs/memories.md shows how",
            )


def _lists(value: JsonValue, depth: int) -> Iterator[Sequence[JsonValue]]:
    """The start of each list. Quotes and evidence cite messages without being a chat."""
    if isinstance(value, list):
        members = value[:_SAMPLE]
        yield members
    elif isinstance(value, dict) and keys_of(value).isdisjoint(("claims", "value", "evidence")):
        members = list(value.values())[:_SAMPLE]
    else:
        return
    for member in members if depth else ():
        yield from _lists(member, depth - 1)


def _is_chat(members: Sequence[JsonValue]) -> bool:
    roles = {str(first_of(one, *_ROLE_KEYS)).strip().lower() for one in members if _is_turn(one)}
    return not roles.isdisjoint(_USERS) and not roles.isdisjoint(_ASSISTANTS)


def _is_turn(member: JsonValue) -> bool:
    keys = keys_of(member)
    is_claim = CLAIM_COLUMNS.fields_in(keys) & {"field", "layer", "evidence", "confidence"}
    return not keys.isdisjoint(_TEXT_KEYS) and not is_claim
