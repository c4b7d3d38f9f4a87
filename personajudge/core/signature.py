"""The signature: all that moves a number."""

from pydantic import JsonValue

from personajudge.cache import digest
from personajudge.core.version import VERSION

Signature = dict[str, JsonValue]


def short_hash(content: object) -> str:
    return digest(content)[:12]


def sign(settings: Signature) -> Signature:
    """Add the version, and an `id` that is equal only when all the rest is."""
    signed = {**settings, "version": VERSION}
    return {"id": short_hash(signed), **signed}
