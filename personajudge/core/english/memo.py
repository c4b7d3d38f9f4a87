"""A cache for functions of a text."""

from functools import lru_cache

# One text is compared with many others, so what a rule finds in it is worked out once.
# Enough for one person's claims and passages, and bounded so that memory stays flat over many.
remembered = lru_cache(maxsize=16384)
