"""The output folder. Its files appear together when the last life is written, or not at all."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from personajudge.core.files import PathArg, json_line
from personajudge.core.output_kinds import document_of
from personajudge.core.outputs import Kind, Output, json_text, output_folder
from personajudge.simulate.truth import TRUTH_FILE

SUMMARY = "simulation.json"
TABLES = {
    "history": "history.jsonl",
    "items": "items.jsonl",
    "truth": TRUTH_FILE,
    "halumem": "halumem.jsonl",
    "lifelines": "habitbench/public/lifelines.jsonl",
    "probes": "habitbench/public/probes.jsonl",
    "key": "habitbench/private/probe_key.jsonl",
}
_DIGITS = 16
_PERSON = re.compile(r"p\d{3,}")
_OUR_SUMMARY = document_of("a simulation", lambda found: found["signature"]["job"] == "simulate")


@dataclass
class Folder:
    streams: Mapping[str, TextIO]
    gold: dict[str, object] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    hashes: dict[str, Any] = field(
        default_factory=lambda: {table: hashlib.sha256() for table in TABLES}
    )

    def add(self, table: str, rows: Iterable[object]) -> None:
        for line in map(json_line, rows):
            self.streams[table].write(line)
            self.hashes[table].update(_as_written(line))


@contextmanager
def open_folder(out: PathArg, *, force: bool) -> Iterator[Folder]:
    """An earlier simulation is replaced as long as its files have the checksums that it noted."""
    path, noted = Path(out), set()
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        noted = set(json.loads((path / SUMMARY).read_bytes())["checksums"])
    unedited = Kind("a file of a simulation", lambda file: _checksum(file.read_bytes()) in noted)
    earlier_gold = [
        f"gold/{one.name}" for one in path.glob("gold/p*.json") if _PERSON.fullmatch(one.stem)
    ]
    names = [*TABLES.values(), "gold/p001.json", *earlier_gold]
    files = output_folder(
        out, {SUMMARY: _OUR_SUMMARY} | dict.fromkeys(names, unedited), force=force
    )
    with ExitStack() as stack:
        folder = Folder(
            {table: stack.enter_context(files[name].open()) for table, name in TABLES.items()}
        )
        yield folder
        for one in files.values():
            one.check()
        gold = {f"gold/{person}.json": json_text(one) for person, one in folder.gold.items()}
        checksums = [one.hexdigest()[:_DIGITS] for one in folder.hashes.values()]
        checksums += [_checksum(_as_written(text)) for text in gold.values()]
        # If the run is killed from here on, the next knows both the old files and the new.
        files[SUMMARY].write_json(folder.summary | {"checksums": [*checksums, *noted]})
        for name, text in gold.items():
            Output(path / name, unedited, force).write(text)
        for name in set(earlier_gold) - gold.keys():
            (path / name).unlink()
    files[SUMMARY].write_json(folder.summary | {"checksums": checksums})


def _as_written(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]
