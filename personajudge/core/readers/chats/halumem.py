"""Joined to `chats.datasets`. This goes once its importers name that module."""

from personajudge.core.readers.chats.datasets import Dialogue as Dialogue
from personajudge.core.readers.chats.datasets import User as User
