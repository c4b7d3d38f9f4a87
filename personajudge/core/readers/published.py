"""Divided among other modules. This goes once its importers name them."""

from personajudge.core.readers.chats.datasets import checked as checked
from personajudge.core.readers.times import published_time as published_time
from personajudge.core.readers.validation import validated as validated
