"""Showing, exporting, importing and pruning the cache."""

import json
import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Self

from personajudge.cache import Cache
from personajudge.cache.maintenance import (
    ANSWER,
    KINDS,
    PLAN,
    Entry,
    Group,
    describe,
    groups,
    list_entries,
    select,
    sparing_needed_plans,
)
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.cache_file import EXPORT, is_sound, read_entries, write_entries
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm.plan import Plan
from personajudge.core.models.settings import engine_settings
from personajudge.core.outputs import output_file
from personajudge.core.records import Record

_DAY = 24 * 60 * 60

log = logging.getLogger("personajudge")


class CacheEntries(Record):
    """Some entries of the cache in `directory`. `bytes` counts their keys and values."""

    kind: str
    directory: str
    entries: int
    bytes: int
    groups: tuple[Group, ...]

    @classmethod
    def of(cls, cache: Cache, entries: Iterable[Entry], **more: Any) -> Self:
        found = groups(entries)
        return cls(
            directory=str(cache.directory),
            entries=sum(group.entries for group in found),
            bytes=sum(group.bytes for group in found),
            groups=found,
            **more,
        )


class CacheContents(CacheEntries):
    """The entries that the cache holds, or that were exported from it."""

    kind: Literal["cache"] = "cache"


class CacheImport(CacheEntries):
    """The entries added. `kept` were there already, and `different` of those differ."""

    kind: Literal["cache_import"] = "cache_import"
    kept: int
    different: int


class CachePruning(CacheEntries):
    """The entries chosen, and whether they were removed."""

    kind: Literal["cache_pruning"] = "cache_pruning"
    removed: bool


def show_cache(*, cache_dir: PathArg | None = None) -> CacheContents:
    """Count the entries by kind and model."""
    with _opened(cache_dir) as cache:
        return CacheContents.of(cache, list_entries(cache))


def export_cache(
    out: PathArg,
    *,
    models: Sequence[str] = (),
    kinds: Sequence[str] = (),
    cache_dir: PathArg | None = None,
    force: bool = False,
) -> CacheContents:
    """Write entries to a JSONL file: by default, every LLM's answers and plans."""
    kinds = _listed(kinds) or [ANSWER]
    output = output_file(out, EXPORT, force=force)
    with _opened(cache_dir) as cache:
        wanted = [*kinds, PLAN] if ANSWER in kinds else kinds
        chosen = _chosen(list_entries(cache), models, wanted)
        values = {one.key: cache.get(one.key) for one in chosen}
        sound = {key: value for key, value in values.items() if is_sound(key, value)}
        if len(sound) < len(values):
            log.warning("Damaged entries left out: %d.", len(values) - len(sound))
        if not sound:
            raise InputError(
                f"the cache in {cache.directory} has no such entries to export",
                fix="see `personajudge cache show`, and choose with --cache-dir, --model or --kind",
            )
        with output.open() as stream:
            write_entries(stream, sound)
        return CacheContents.of(cache, (one for one in chosen if one.key in sound))


def import_cache(file: PathArg, *, cache_dir: PathArg | None = None) -> CacheImport:
    """Add an exported file's entries, all or none. Entries that the cache has are kept."""
    values = read_entries(file)
    with _opened(cache_dir) as cache:
        kept = cache.add_many(values)
        entries = [describe(key, json.dumps(value)) for key, value in values.items()]
        different = [
            one
            for one in entries
            if one.key in kept and _differ(one, kept[one.key], values[one.key])
        ]
        for model in sorted({one.model for one in different if one.kind == PLAN}):
            log.warning(
                "This cache calls %s in another way than the file, so the imported answers may "
                "not be found. Import into a new --cache-dir to use them.",
                model,
            )
        added = (one for one in entries if one.key not in kept)
        return CacheImport.of(cache, added, kept=len(kept), different=len(different))


def prune_cache(
    *,
    models: Sequence[str] = (),
    kinds: Sequence[str] = (),
    older_than: float | None = None,
    yes: bool = False,
    cache_dir: PathArg | None = None,
) -> CachePruning:
    """Choose the entries that meet every condition, and with `yes` remove them.

    `older_than` is in days since an entry was stored or imported.
    """
    if not models and not kinds and older_than is None:
        raise InputError("nothing says what to prune", fix="give --model, --kind or --older-than")
    if older_than is not None and not older_than >= 0:
        raise InputError(f"{older_than} is not an age", fix="give --older-than in days, such as 30")
    with _opened(cache_dir) as cache:
        entries = list_entries(cache)
        before = None if older_than is None else time.time() - older_than * _DAY
        chosen = select(_chosen(entries, models, kinds), stored_before=before)
        doomed = sparing_needed_plans(chosen, entries)
        if yes and doomed:
            cache.delete_many(entry.key for entry in doomed)
        return CachePruning.of(cache, doomed, removed=yes)


def _opened(cache_dir: PathArg | None) -> AbstractContextManager[Cache]:
    return open_cache(engine_settings(cache_dir=cache_dir))


def _chosen(entries: Sequence[Entry], models: Sequence[str], kinds: Sequence[str]) -> list[Entry]:
    """A misspelt name is an error, not an empty choice."""
    models, kinds = _listed(models), _listed(kinds)
    for what, names, known in (
        ("model", models, {entry.model for entry in entries}),
        ("kind", kinds, {*KINDS, *(entry.kind for entry in entries)}),
    ):
        for name in names:
            if name not in known:
                raise InputError(
                    f"the cache has no {what} '{name}'",
                    fix=f"choose from: {', '.join(sorted(known))}"
                    if known
                    else "check --cache-dir",
                )
    return select(entries, models=models, kinds=kinds)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _differ(entry: Entry, ours: object, theirs: object) -> bool:
    if entry.kind != PLAN or not is_sound(entry.key, ours):
        return ours != theirs
    # These change neither a request nor its key.
    notes = {"model", "priced", "proven"}
    first, second = (Plan.model_validate(one).model_dump(exclude=notes) for one in (ours, theirs))
    return first != second
