"""Joined to `chats.datasets`. This goes once its importers name that module."""

from personajudge.core.readers.chats.datasets import LAYOUT as LAYOUT
from personajudge.core.readers.chats.datasets import conversation_messages as conversation_messages
from personajudge.core.readers.chats.datasets import locomo_rows as locomo_rows
