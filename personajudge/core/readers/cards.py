"""A character card from a file: plain text, or the Character Card JSON of V1, V2 or V3."""

import re
from pathlib import Path

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.documents import YAML_SUFFIXES, load_document
from personajudge.core.readers.files import read_bytes, read_text
from personajudge.core.readers.source import as_source
from personajudge.core.readers.tables import is_json

# Greetings and sample dialogue show a style, and the creator's notes are not for the model.
_DESCRIBING = (
    "description",
    "personality",
    "scenario",
    "system_prompt",
    "post_history_instructions",
)
_MARKS = ("first_mes", "mes_example", "spec")
_MACRO = re.compile(r"\{\{(char|user|original)\}\}|<(bot|user)>", re.IGNORECASE)


def read_card(path: PathArg) -> JsonValue:
    """Text; or the whole of a JSON or YAML file that has a layout of the user's own."""
    source = as_source(path)
    if read_bytes(source, 4) == b"\x89PNG":
        raise InputError("this card is a picture", file=path, fix="export the character as JSON")
    text = read_text(source).strip()
    card: JsonValue = text
    if text and (is_json(text, str(source)) or Path(source).suffix.lower() in YAML_SUFFIXES):
        card = load_document(source)
    if isinstance(card, dict) and any(key in card for key in _MARKS):
        fields = card.get("data")
        card = _described(fields if isinstance(fields, dict) else card)
    if not card:
        raise InputError("this card is empty", file=path, fix="describe the character in it")
    return card


def _described(fields: dict[str, JsonValue]) -> str:
    name = str(fields.get("name") or "").strip()
    called = str(fields.get("nickname") or name or "the character")
    meanings = {"char": called, "bot": called, "user": "the user", "original": ""}
    text = "\n".join(str(fields[key]).strip() for key in _DESCRIBING if fields.get(key))
    text = _MACRO.sub(lambda found: meanings[(found[1] or found[2]).lower()], text)
    return f"Your name is {name}.\n{text}".strip() if name else text.strip()
