"""The views of the cache's commands."""

from rich.filesize import decimal

from personajudge.cache_admin import CacheContents, CacheEntries, CacheImport, CachePruning
from personajudge.report.blocks import Blocks, Table, Text
from personajudge.report.formatting import counted


def cache(result: CacheContents, *, verb: str = "In the cache") -> Blocks:
    """`verb` says what became of the entries, as "Exported" does."""
    return _entries(result, verb)


def cache_import(result: CacheImport) -> Blocks:
    yield from _entries(result, "Added")
    if result.kept:
        yield Text(
            f"Already there, and kept: {result.kept:,} ({result.different:,} unlike the file's)."
        )


def cache_pruning(result: CachePruning) -> Blocks:
    yield from _entries(result, "Removed" if result.removed else "Would remove")
    if result.entries and not result.removed:
        yield Text("Nothing was removed. Add --yes to do so: LLM answers cost money to get again.")


def _entries(found: CacheEntries, verb: str) -> Blocks:
    rows = [(one.kind, one.model, f"{one.entries:,}", decimal(one.bytes)) for one in found.groups]
    yield Table(verb, ("kind", "model", "entries", "size"), rows, text_columns=2)
    yield Text(f"{verb}: {counted(found.entries, 'entry', 'entries')}, {decimal(found.bytes)}.")
    yield Text(f"Folder: {found.directory}", "note")
