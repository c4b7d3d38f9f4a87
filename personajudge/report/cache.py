"""The cache's contents on a terminal."""

from rich.filesize import decimal

from personajudge.cache_admin import CacheEntries, CacheImport, CachePruning
from personajudge.report.terminal import print_table, say
from personajudge.report.wording import counted


def print_contents(contents: CacheEntries, verb: str = "In the cache") -> None:
    if contents.groups:
        rows = [
            (group.kind, group.model, f"{group.entries:,}", decimal(group.bytes))
            for group in contents.groups
        ]
        print_table(verb, ("kind", "model", "entries", "size"), rows, text_columns=2)
    say(f"{verb}: {counted(contents.entries, 'entry', 'entries')}, {decimal(contents.bytes)}.")
    say(f"Folder: {contents.directory}", "dim")


def print_import(result: CacheImport) -> None:
    print_contents(result, "Added")
    if result.kept:
        say(f"Already there, and kept: {result.kept:,} ({result.different:,} unlike the file's).")


def print_pruning(result: CachePruning) -> None:
    print_contents(result, "Removed" if result.removed else "Would remove")
    if result.entries and not result.removed:
        say("Nothing was removed. Add --yes to do so: LLM answers cost money to get again.")
