"""Joined to `chats.chat`. This goes once its importers name that module."""

from personajudge.core.readers.chats.chat import UNNAMED as UNNAMED
from personajudge.core.readers.chats.chat import name_of_unnamed as name_of_unnamed
