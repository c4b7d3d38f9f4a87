"""Joined to `chats.datasets`. This goes once its importers name that module."""

from personajudge.core.readers.chats.datasets import TIME_PATTERN as TIME_PATTERN
from personajudge.core.readers.chats.datasets import haystack as haystack
from personajudge.core.readers.chats.datasets import longmemeval_rows as longmemeval_rows
