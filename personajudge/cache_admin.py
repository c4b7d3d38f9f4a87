"""Showing, exporting, importing and pruning the cache.

An export is a JSONL file: a header with the format's version and a count, then an entry a line.
"""

import base64
import json
import logging
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, FiniteFloat, JsonValue, TypeAdapter

from personajudge.cache import Cache
from personajudge.cache.maintenance import (
    ANSWER,
    KINDS,
    PLAN,
    Entry,
    Group,
    entry_of,
    group_entries,
    list_entries,
    select,
    without_needed_plans,
)
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.embedded.models import HEADS, VECTOR_WIDTH, Inference
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm.logprobs import Token
from personajudge.core.models.llm.target import Plan
from personajudge.core.models.settings import engine_settings
from personajudge.core.outputs import Kind, output_file
from personajudge.core.records import Record

_FORMAT = "personajudge-cache"
_FORMAT_VERSION = 1
_KEY = re.compile(r"([a-z-]+):[0-9a-f]{64}")
_VECTOR_BYTES = 2 * VECTOR_WIDTH
_EXPORT_AGAIN = "write the file again with `personajudge cache export`; nothing was imported"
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
        found = group_entries(entries)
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
    output = output_file(out, Kind("an export of the cache", _is_an_export), force=force)
    with _opened(cache_dir) as cache:
        wanted = [*kinds, PLAN] if ANSWER in kinds else kinds
        chosen = _chosen(list_entries(cache), models, wanted)
        values = {one.key: cache.get(one.key) for one in chosen}
        valid = {key: value for key, value in values.items() if _is_valid(key, value)}
        if len(valid) < len(values):
            log.warning("Damaged entries left out: %d.", len(values) - len(valid))
        if not valid:
            raise InputError(
                f"the cache in {cache.directory} has no such entries to export",
                fix="see `personajudge cache show`, and choose with --cache-dir, --model or --kind",
            )
        header = {"format": _FORMAT, "format_version": _FORMAT_VERSION, "entries": len(valid)}
        # In the order of the keys, so that a file kept in version control changes little.
        lines = [header, *({"key": key, "value": valid[key]} for key in sorted(valid))]
        with output.open() as stream:
            stream.writelines(json.dumps(line) + "\n" for line in lines)
        return CacheContents.of(cache, (one for one in chosen if one.key in valid))


def import_cache(file: PathArg, *, cache_dir: PathArg | None = None) -> CacheImport:
    """Add an exported file's entries, all or none. Entries that the cache has are kept."""
    values = _read_export(file)
    with _opened(cache_dir) as cache:
        kept = cache.add_many(values)
        entries = [entry_of(key, json.dumps(value)) for key, value in values.items()]
        there = [one for one in entries if one.key in kept]
        different = [one for one in there if _differ(one, kept[one.key], values[one.key])]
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
        matching = select(_chosen(entries, models, kinds), stored_before=before)
        chosen = without_needed_plans(matching, entries)
        if yes and chosen:
            cache.delete_many(entry.key for entry in chosen)
        return CachePruning.of(cache, chosen, removed=yes)


def _opened(cache_dir: PathArg | None) -> AbstractContextManager[Cache]:
    return open_cache(engine_settings(cache_dir=cache_dir))


def _chosen(entries: Sequence[Entry], models: Sequence[str], kinds: Sequence[str]) -> list[Entry]:
    """A misspelt name is an error, not an empty choice."""
    models, kinds = _listed(models), _listed(kinds)
    for what, names, known in (
        ("model", models, {entry.model for entry in entries}),
        ("kind", kinds, {*KINDS, *(entry.kind for entry in entries)}),
    ):
        if unknown := [name for name in names if name not in known]:
            fix = f"choose from: {', '.join(sorted(known))}" if known else "check --cache-dir"
            raise InputError(f"the cache has no {what} '{unknown[0]}'", fix=fix)
    return select(entries, models=models, kinds=kinds)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _differ(entry: Entry, ours: object, theirs: object) -> bool:
    if entry.kind != PLAN or not _is_valid(entry.key, ours):
        return ours != theirs
    # These change neither a request nor its key.
    notes = {"model", "priced", "proven"}
    first, second = (Plan.model_validate(one).model_dump(exclude=notes) for one in (ours, theirs))
    return first != second


def _read_export(path: PathArg) -> dict[str, object]:
    """All the entries, or an InputError for the first thing that is wrong."""
    lines = _lines(path)
    promised = _promised_entries(next(lines, (1, None))[1], path)
    values: dict[str, object] = {}
    for row, line in lines:
        match line:
            case {"key": str(key)} if key in values:
                raise InputError("this key is repeated", file=path, row=row, fix=_EXPORT_AGAIN)
            case {"key": str(key), "value": value} if _is_valid(key, value):
                values[key] = value
            case _:
                raise InputError("this is not a cache entry", file=path, row=row, fix=_EXPORT_AGAIN)
    if len(values) != promised:
        raise InputError(
            f"the header promises {promised} entries, but the file holds {len(values)}",
            file=path,
            fix=_EXPORT_AGAIN,
        )
    return values


def _promised_entries(header: object, path: PathArg) -> int:
    if isinstance(header, dict) and header.get("format") == _FORMAT:
        match header:
            case {"format_version": int(version)} if version > _FORMAT_VERSION:
                raise InputError(
                    "this is from a newer personajudge", file=path, fix="upgrade personajudge"
                )
            case {"format_version": int(), "entries": int(count)}:
                return count
    raise InputError("this is not an exported cache", file=path, fix=_EXPORT_AGAIN)


def _lines(path: PathArg) -> Iterator[tuple[int, object]]:
    """Each line's number and value. The value is None where it is not JSON."""
    try:
        with Path(path).open("rb") as stream:
            for row, line in enumerate(stream, 1):
                if line.strip():
                    yield row, _parsed(line)
    except OSError as error:
        raise InputError(
            f"cannot read this file ({error.strerror})", file=path, fix="check the path"
        ) from None


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_an_export(path: Path) -> bool:
    with path.open("rb") as lines:
        return bool(json.loads(lines.readline())["format"] == _FORMAT)


class _Answer(Record):
    model: str | None = None
    text: str
    served_by: str
    tokens: tuple[Token, ...] = ()


def _vector(text: str) -> str:
    if len(base64.b64decode(text, validate=True)) != _VECTOR_BYTES:
        raise ValueError("not a vector")
    return text


def _logits(values: list[float]) -> list[float]:
    if len(values) not in (len(Inference._fields), *(sum(map(len, one)) for one in HEADS.values())):
        raise ValueError("not the outputs of an entailment model")
    return values


_VALUES: dict[str, TypeAdapter[Any]] = {
    ANSWER: TypeAdapter(_Answer),
    PLAN: TypeAdapter(Plan),
    "embedding": TypeAdapter(Annotated[str, AfterValidator(_vector)]),
    "entailment": TypeAdapter(Annotated[list[FiniteFloat], AfterValidator(_logits)]),
    "matching": TypeAdapter(list[int] | list[list[JsonValue]]),
}


def _is_valid(key: str, value: object) -> bool:
    """Whether the engines could use this entry."""
    named = _KEY.fullmatch(key)
    if named is None or named[1] not in _VALUES:
        return False
    try:
        _VALUES[named[1]].validate_python(value)
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    # pydantic would take "1.5" for a logit, but the engine would not.
    return not (isinstance(value, list) and any(isinstance(one, str) for one in value))
