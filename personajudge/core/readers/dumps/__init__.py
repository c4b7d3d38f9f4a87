"""The dumps of memory systems as personas, told apart by their content."""

from personajudge.core.readers.dumps.reading import SYSTEMS, find_dump, read_dump

DUMP_FORMATS = tuple(system.name for system in SYSTEMS)
OTHER_NAMES = {"graphiti": "zep"}

__all__ = ["DUMP_FORMATS", "OTHER_NAMES", "find_dump", "read_dump"]
