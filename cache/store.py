"""A diskcache that holds JSON only, never evicts, and is private to its owner."""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NoReturn, Self

import diskcache
from platformdirs import user_cache_path

FORMAT_VERSION = 1
_VERSION_KEY = "format_version"
_NEVER = 2**62

log = logging.getLogger("personajudge")


class CacheError(Exception):
    """The cache cannot be opened or written."""


class _RefusedRow(Exception):
    pass


class _TextOnlyDisk(diskcache.Disk):  # type: ignore[misc]
    """Reads inline text and nothing else: unpickling a row would run its writer's code."""

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> str:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, str):
            raise _RefusedRow
        return value

    def get(self, key: object, raw: bool) -> object:
        return key if raw else None

    def remove(self, file_path: str) -> None:
        """No row of ours has a file, and a foreign row must not name one for deletion."""


def _refuse_constant(_name: str) -> NoReturn:
    raise _RefusedRow


def digest(content: object) -> str:
    """SHA-256 of JSON content, whatever the order of its keys."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode("ascii")).hexdigest()


def default_directory() -> Path:
    return Path(os.environ.get("PERSONAJUDGE_CACHE") or user_cache_path("personajudge"))


class Cache:
    """JSON values by key. Keys read `kind:digest`, so that entries can be counted by kind."""

    def __init__(self, directory: Path | None = None) -> None:
        # Expanded as diskcache does, so that the modes are set on the folder that it opens.
        named = os.path.expanduser(directory or default_directory())  # noqa: PTH111
        self.directory = Path(os.path.expandvars(named)).absolute()
        with self._explained():
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            database = self.directory / diskcache.core.DBNAME
            # SQLite gives its journal files the mode of the database.
            if not database.exists():
                database.touch(mode=0o600)
            self._rows = diskcache.Cache(
                str(self.directory),
                disk=_TextOnlyDisk,
                eviction_policy="none",
                disk_min_file_size=_NEVER,
            )
            self._rows.add(_VERSION_KEY, json.dumps(FORMAT_VERSION))
        stored = self.get(_VERSION_KEY)
        if isinstance(stored, int) and stored > FORMAT_VERSION:
            self.close()
            raise CacheError(f"the cache in {self.directory} is from a newer personajudge")

    def get(self, key: str) -> Any:
        """The stored value, or None. A row that is not JSON text is a miss."""
        try:
            with self._explained():
                text = self._rows.get(key)
            return None if text is None else json.loads(text, parse_constant=_refuse_constant)
        except (_RefusedRow, ValueError, RecursionError):
            log.warning("Refused a cache row that is not JSON, in %s.", self.directory)
            return None

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values that are stored, by key."""
        return {key: value for key in keys if (value := self.get(key)) is not None}

    def set(self, key: str, value: object) -> None:
        self.set_many({key: value})

    def set_many(self, values: Mapping[str, object]) -> None:
        """Store all of `values` or none; they are on disk when this returns."""
        # SQLite waits a minute for other writers. diskcache's `retry` would spin on any error.
        with self._explained(), self._rows.transact():
            for key, value in values.items():
                self._rows.set(key, json.dumps(value, allow_nan=False))

    def add_many(self, values: Mapping[str, object]) -> dict[str, Any]:
        """Like `set_many`, but keys that have a value keep it. Returns those values."""
        with self._explained(), self._rows.transact():
            kept = self.get_many(values)
            self.set_many({key: value for key, value in values.items() if key not in kept})
        return kept

    def delete_many(self, keys: Iterable[str]) -> None:
        """Remove all of `keys` or none, and give the space back."""
        with self._explained():
            with self._rows.transact():
                for key in keys:
                    self._rows.delete(key)
            with self._database() as database:
                database.execute("VACUUM")
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def rows(self) -> Iterator[tuple[str, str, float]]:
        """Each entry's key, its JSON text, and the Unix time at which it was stored."""
        # diskcache does not give out the time.
        query = (
            "SELECT key, value, store_time FROM Cache "
            "WHERE typeof(key) = 'text' AND typeof(value) = 'text' AND key != ?"
        )
        with self._explained(), self._database() as database:
            yield from database.execute(query, (_VERSION_KEY,))

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        self._rows.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.directory / diskcache.core.DBNAME, timeout=60))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            raise CacheError(
                f"cannot use the cache in {self.directory}: {self._cause(error)}"
            ) from None

    def _cause(self, error: BaseException) -> str:
        # diskcache hides SQLite's first error behind a timeout or a failed rollback.
        while isinstance(error.__context__, sqlite3.Error):
            error = error.__context__
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            database = self.directory / diskcache.core.DBNAME
            return f"{database} is damaged ({error}); move it away to start an empty cache"
        return str(error)
