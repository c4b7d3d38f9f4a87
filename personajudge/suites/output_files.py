"""The files that suites write. Open them before the work; they appear if the block succeeds."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, json_line, refuse_overwriting, whole_file


@contextmanager
def output_file(out: PathArg | None, *inputs: object) -> Iterator[TextIO | None]:
    """A stream, or None without a path. A path that is one of the `inputs` is refused."""
    if out is None:
        yield None
        return
    refuse_overwriting(out, *inputs)
    with whole_file(out) as stream:
        yield stream


@contextmanager
def output_folder(
    out: PathArg | None, names: Iterable[str], *inputs: object
) -> Iterator[dict[str, TextIO | None]]:
    """An `output_file` for each name."""
    paths = {name: None if out is None else Path(out, name) for name in names}
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(output_file(path, *inputs)) for name, path in paths.items()
        }


def refuse_input_folder(out: PathArg | None, data: PathArg | None) -> None:
    if out is not None and data is not None and os.path.realpath(out) == os.path.realpath(data):
        raise InputError(
            "this is also an input", file=out, fix="write the results to another folder"
        )


def write_rows(stream: TextIO | None, rows: Iterable[object]) -> None:
    if stream is not None:
        plain = (one.model_dump(mode="json") if isinstance(one, BaseModel) else one for one in rows)
        stream.writelines(map(json_line, plain))


def write_result(stream: TextIO | None, result: BaseModel) -> None:
    if stream is not None:
        # Pydantic's own JSON writer refuses a text that holds half of a character.
        plain = result.model_dump(mode="json")
        stream.write(json.dumps(plain, ensure_ascii=False, allow_nan=False, indent=2) + "\n")
