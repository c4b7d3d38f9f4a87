"""Masking secrets in what a server, a command or a memory system says."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

T = TypeVar("T")

_MASK = "***"
# Anything shorter is a placeholder, and masking it would garble ordinary words.
_SHORTEST = 6
# Messages cut and wrap what they quote, so this much of a secret is masked by itself.
_PIECE = 10
_LONGEST_REASON = 300

_SECRET_NAME = re.compile(
    r"(keys?|tokens?)(?![a-z])|secret|passw|passphrase|credential|cookie|authorization"
    r"|(?<![a-z])(pass|pat|auth|dsn|headers|webhook|sig)(?![a-z])|_pwd",
    re.IGNORECASE,
)
_NAME_OF_A_PLACE = re.compile(r"[_-](file|path|dir|sock|env)\Z", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z][a-z]{0,9}|\d{1,9}")
# NAME=value, "name": "value", Name: Bearer value, and --name value.
_LABELLED = re.compile(
    r"""(?<![\w-])(?=(--[\w-]{1,60}(?= )|[\w-]{1,60}(?=["']?[=:]))["']?[=: ] ?["']?"""
    r"""(?:(?:Bearer|Basic|Token) )?([^\s"'&;,)}]{1,500}))"""
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_LONG_NAME = re.compile(r"[\w-]{12,}", re.ASCII)
_RANDOM_RUN = re.compile(r"(?<![^_-])(?=[^_-]*\d)(?=[^_-]*[a-z])(?=[^_-]*[A-Z])[^_-]{20}")


def masked(value: T, also: Collection[str] = (), *, is_data: bool = False) -> T:
    """Text, or lists and mappings of it, without the environment's secrets and those in `also`.

    A message also loses pieces of them, and whatever else in it looks like a key. Data is going to
    be judged, so it loses only whole secrets, and keeps a password that is an ordinary word.
    """
    known = {
        spelling
        for secret in (*_of_the_environment(), *also)
        if len(secret.strip()) >= _SHORTEST and not (is_data and _WORD.fullmatch(secret.strip()))
        for spelling in _spellings(secret.strip())
    }

    def change(text: str) -> str:
        whole = {one for one in known if one in text}
        if is_data:
            return _without(text, whole)
        return _without(text, whole | _pieces(known) | _keys_in(text))

    return cast(T, _each_text(value, change))


def masked_reason(text: str, also: Collection[str] = ()) -> str:
    """Short enough for a result. It is masked before the last cut, which may split a key."""
    return masked(text[: 10 * _LONGEST_REASON], also)[:_LONGEST_REASON]


def secrets_in(text: str) -> set[str]:
    """Those that stand in a command line or a configuration, by their names or their looks."""
    labelled = (
        value
        for name, value in _LABELLED.findall(text)
        if _is_secret_name(name) and not _is_a_lookup(name, value)
    )
    shaped = (
        one for one in _LONG_NAME.findall(text) if one.startswith("sk-") or _RANDOM_RUN.search(one)
    )
    found = {*labelled, *shaped, *_URL_PASSWORD.findall(text)}
    return {one for one in found if len(one) >= _SHORTEST and not one.startswith("$")}


def _keys_in(message: str) -> set[str]:
    """In "Unexpected token: position", nothing is secret."""
    return {one for one in secrets_in(message) if re.search(r"\d", one) and not one.isdigit()}


def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_PLACE.search(name)


def _is_a_lookup(name: str, value: str) -> bool:
    """Such as "key": "home_city", or --sort-key created_at."""
    is_plain_key = name.lstrip("-") in ("key", "keys", "sort-key", "sort_key")
    return is_plain_key and re.sub(r"[_.]", "", value).isalpha()


def _of_the_environment() -> Iterator[str]:
    for name, value in os.environ.items():
        if _is_secret_name(name):
            yield value
            yield from secrets_in(value)
        elif "://" in value or value.startswith("sk-"):
            yield from secrets_in(value)


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    encoded = (json.dumps(secret)[1:-1], quote(raw, safe=""), b64encode(raw).decode())
    return {one for one in (secret, unquote(secret), *encoded) if len(one) >= _SHORTEST}


def _pieces(secrets: Collection[str]) -> set[str]:
    cuts = (one[at : at + _PIECE] for one in secrets for at in range(len(one) - _PIECE + 1))
    return {one for one in cuts if not one.strip(" _-").isalpha()}


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {_each_text(key, change): _each_text(one, change) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_each_text(one, change) for one in value)
    return value


def _without(text: str, secrets: Collection[str]) -> str:
    """Overlapping secrets become one mask, so that no part of either is left."""
    spans = sorted(
        (at, at + length)
        for length in set(map(len, secrets))
        for at in range(len(text) - length + 1)
        if text[at : at + length] in secrets
    )
    parts: list[str] = []
    done = 0
    for start, end in spans:
        if start > done or not parts:
            parts += [text[done:start], _MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]
