"""The one writer of results. A file is whole or absent, and replaces only one of its kind."""

import json
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from filelock import lock_descriptor
from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import NO_ROOM, PathArg, json_line, real_path
from personajudge.core.records import Verdict
from personajudge.core.signature import checksum

log = logging.getLogger("personajudge")

_CACHE_FILES = ("cache.db", "cache.db-wal", "cache.db-shm", "cache.db-journal")
_DRAFTS = f".*.{'[0-9a-f]' * 8}.part"


class Kind(NamedTuple):
    """`fits` tells a file that we wrote, and that nobody has worked on since. It may raise."""

    name: str
    fits: Callable[[Path], object]


@dataclass
class Output:
    """Nothing is written without a `path`. Get one from `output_file`, before the costly work."""

    path: PathArg | None
    kind: Kind
    force: bool = False
    judged_nothing: bool = False
    is_written: bool = False
    _checked: object = None
    # Where a relative path starts, though users' code may change folder before it is written.
    _folder: Path = field(default_factory=lambda: real_path("."))

    def write(self, text: str) -> None:
        if self.path is not None:
            with self.open() as stream:
                stream.write(text)

    def write_json(self, data: object) -> None:
        if self.path is not None:
            self.write(json_text(data))

    def write_rows(self, rows: Iterable[object]) -> None:
        if self.path is not None:
            with self.open() as stream:
                stream.writelines(json_line(_plain(one)) for one in rows)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The file appears only if the block ends without an error. It takes a `path`."""
        assert self.path is not None
        with _explained(self.path):
            target = real_path(self._folder / self.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
            stream = draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n")
        try:
            with stream:
                with suppress(OSError):
                    lock_descriptor(stream.fileno(), blocking=False)
                with suppress(OSError):
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                self.check()  # Someone may have saved a file there in the meantime.
            if self.judged_nothing and self._checked and not self.force:
                log.warning("Nothing was judged, so %s stays as it was.", os.fspath(self.path))
                return
            with _explained(self.path):
                draft.replace(target)
            self.is_written = True
        except OSError as error:
            # Other errors may be the block's own.
            if error.errno not in NO_ROOM:
                raise
            raise InputError(
                f"cannot write here ({error.strerror})", file=self.path, fix="free some disk space"
            ) from None
        finally:
            draft.unlink(missing_ok=True)

    def check(self) -> None:
        """Raises InputError if what is at the path must not be replaced."""
        if self.path is None:
            return
        with _explained(self.path):
            target = real_path(self._folder / self.path)
            if target.name.lower() in _CACHE_FILES:
                raise InputError(
                    "this name is the cache's", file=self.path, fix="name another file"
                )
            if os.path.lexists(target) and not target.is_file():
                raise InputError(
                    "this is not a regular file", file=self.path, fix="name a file to write"
                )
            state = _state(target)
        if state and state != self._checked and not self.force and not self._fits(target):
            raise InputError(
                f"this would be lost: personajudge did not write it as {self.kind.name}, "
                "or it was edited since",
                file=self.path,
                fix="write to another place, or add --force to replace it",
            )
        self._checked = state

    def _fits(self, target: Path) -> bool:
        try:
            return bool(self.kind.fits(target))
        except Exception:  # The file may hold anything.
            return False


class Outputs(dict[str, Output]):
    """The files of one folder, by name."""

    def spare_if(self, judged_nothing: bool) -> None:
        for one in self.values():
            one.judged_nothing = judged_nothing


def output_file(path: PathArg | None, kind: Kind, *inputs: object, force: bool) -> Output:
    """Refuses now what could not be written later. Not even `force` replaces one of `inputs`."""
    output = Output(path, kind, force)
    _prepare([output], inputs)
    return output


def output_folder(
    folder: PathArg | None, kinds: Mapping[str, Kind], *inputs: object, force: bool
) -> Outputs:
    """An `output_file` for each name."""
    outputs = Outputs(
        (name, Output(None if folder is None else Path(folder, name), kind, force))
        for name, kind in kinds.items()
    )
    _prepare(list(outputs.values()), inputs)
    return outputs


def refuse_inputs(out: PathArg, *inputs: object) -> None:
    """Stop if `out` is one of the inputs that were given as paths, or a file in such a folder."""
    for one in inputs:
        # What is no path, or is not there, cannot be overwritten.
        with suppress(OSError, ValueError):
            if isinstance(one, str | os.PathLike) and (
                real_path(out).samefile(one) or real_path(out).parent.samefile(one)
            ):
                raise InputError("this is also an input", file=out, fix="write to another place")


def refuse_input_folder(folder: PathArg | None, *inputs: object) -> None:
    """For a folder whose every file is read: a new file there would be read next time."""
    paths = (real_path(one) for one in inputs if isinstance(one, str | os.PathLike))
    if folder is not None and real_path(folder) in paths:
        raise InputError("this folder is also an input", file=folder, fix="write to another folder")


def prepare_folder(folder: Path) -> None:
    """Raises OSError if no file can be made there."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder, prefix=".").close()
    clear_drafts(folder)


def clear_drafts(folder: Path) -> None:
    """Those of killed runs. The operating system frees the lock of a writer that dies."""
    for draft in filter(Path.is_file, folder.glob(_DRAFTS)):
        with suppress(OSError):
            with draft.open("rb") as stream:
                is_abandoned = lock_descriptor(stream.fileno(), blocking=False)
            if is_abandoned:
                draft.unlink()


def json_text(data: object) -> str:
    return json.dumps(_plain(data), ensure_ascii=False, allow_nan=False, indent=2) + "\n"


def _prepare(outputs: list[Output], inputs: tuple[object, ...]) -> None:
    folders = {}
    for one in outputs:
        if one.path is not None:
            refuse_inputs(one.path, *inputs)
            one.check()
            folders[real_path(one.path).parent] = one.path
    for folder, path in folders.items():
        with _explained(path):
            prepare_folder(folder)
            _state(path)  # Only in a folder that exists is a name found to be too long.


def _plain(data: object) -> object:
    """Pydantic's own JSON writer refuses a text that holds half of a character."""
    return data.model_dump(mode="json") if isinstance(data, BaseModel) else data


def _state(path: PathArg) -> tuple[int, int] | None:
    """None where there is nothing to lose."""
    with suppress(FileNotFoundError):
        if (status := Path(path).stat()).st_size:
            return status.st_size, status.st_mtime_ns
    return None


@contextmanager
def _explained(path: PathArg) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot write here ({cause})", file=path, fix="name a file in a writable folder"
        ) from None


Fields = dict[str, Any]


def rows_of(name: str, *keys: str, check: Callable[[Fields], object] = bool) -> Kind:
    """JSON lines that all have our `format_version` and `keys`, and pass the check."""
    needed = {"format_version", *keys}

    def fits(path: Path) -> bool:
        with path.open("rb") as lines:
            rows = map(json.loads, filter(bytes.strip, lines))
            return all(isinstance(one, dict) and needed <= set(one) and check(one) for one in rows)

    return Kind(name, fits)


def document_of(name: str, check: Callable[[Fields], object]) -> Kind:
    return Kind(name, lambda path: check(dict(json.loads(path.read_bytes()))))


def saved(model: type[BaseModel], name: str = "this command's result") -> Kind:
    """One JSON object, with the model's fields and no others."""
    fields = model.model_fields
    needed = {"format_version", *(key for key, one in fields.items() if one.is_required())}
    return document_of(name, lambda found: needed <= found.keys() <= fields.keys())


def page_of(name: str, title: str) -> Kind:
    """An HTML page whose title starts so."""

    def fits(path: Path) -> bool:
        with path.open("rb") as stream:
            return f"\n<title>{title}".encode() in stream.read(4096)

    return Kind(name, fits)


def is_unedited(verdict: Fields) -> bool:
    """A verdict from before there were checksums has none."""
    return verdict.get("checksum") in (None, checksum(verdict))


def _verdicts(name: str, *, of_score: bool) -> Kind:
    def check(row: Fields) -> bool:
        is_of_score = row["signature"]["task"] == "score"
        return (
            is_of_score == of_score
            and row.keys() <= Verdict.model_fields.keys()
            and is_unedited(row)
        )

    return rows_of(name, "id", "criterion", "status", check=check)


VERDICTS = _verdicts("a verdict file", of_score=False)
DECISIONS = _verdicts("a file of `score --out`", of_score=True)
ANSWERS = rows_of("a system's answers", "id", "status", "sources", "search_seconds")
