"""Temporary folders for users' chats, which not even a killed run leaves for good."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

_PREFIX = "personajudge-private-"


@contextmanager
def private_folder() -> Iterator[Path]:
    """An empty folder that only this user can read. Those of dead runs are removed first."""
    with TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        top = Path(name)
        _clear_leftovers(beside=top)
        with _lock(top):
            # Made under the lock, so `files` beside a free lock is never a live run's.
            (top / "files").mkdir(mode=0o700)
            yield top / "files"


def _lock(top: Path) -> FileLock:
    """The operating system frees it when its holder dies."""
    return FileLock(top / "lock", blocking=False, thread_local=False)


def _clear_leftovers(beside: Path) -> None:
    user = beside.stat().st_uid
    for top in beside.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # A held lock is one too.
            if top.lstat().st_uid == user and not top.is_symlink() and (top / "files").is_dir():
                with _lock(top):
                    shutil.rmtree(top / "files", ignore_errors=True)
                shutil.rmtree(top)
