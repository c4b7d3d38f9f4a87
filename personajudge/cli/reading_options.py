"""The flags that say how to read a command's inputs, declared once."""

import inspect
from collections.abc import Callable
from typing import Literal

from personajudge.cli.flags import Arguments, Command, Flag, with_flags
from personajudge.cli.input_paths import leaves, runs_by_system

Kind = Literal["history", "persona", "runs", "results", "table", "any"]


def with_reading_options(**inputs: Kind) -> Callable[[Command], Command]:
    """Add `--format`, `--column` and the like. The paths that they bear on arrive as `Source`s.

    Args:
        **inputs: What each parameter holds, the main input first, such as `items="table"`.
            `runs` are reconstructions and `results` are verdicts; both may be given as
            SYSTEM=PATH, and arrive grouped. `any` is a file of any kind.
    """

    def decorate(command: Command) -> Command:
        # `label --sheet` names a sheet to write.
        sheet = "input_sheet" if "sheet" in inspect.signature(command).parameters else "sheet"

        def prepare(own: Arguments, given: Arguments) -> Arguments:
            for name, kind in inputs.items():
                if kind in ("runs", "results"):
                    own[name] = runs_by_system(own[name])
            if not given:
                return own
            from personajudge.cli.sources import Inputs

            present = {name: own[name] for name in inputs if list(leaves(own[name]))}
            return own | Inputs(inputs, present).as_sources(given)

        names = f" (INPUT: {', '.join(inputs)})" if len(inputs) > 1 else ""
        return with_flags(command, _flags(inputs, sheet), prepare, section=f"Reading{names}")

    return decorate


def _flags(inputs: dict[str, Kind], sheet: str) -> dict[str, Flag]:
    kinds = set(inputs.values())
    has_chats = bool(kinds & {"history", "any"})
    examples = ["mem0" if "runs" in kinds else "csv", "whatsapp" if has_chats else "jsonl"]
    several = len(inputs) > 1
    which = "[INPUT=]" * several
    flags: dict[str, Flag] = {
        "format": (
            list[str],
            f"{which}NAME",
            f"Such as {' or '.join(examples)}. Else detected.",
        ),
        "column": (
            list[str],
            f"{'[INPUT.]' * several}FIELD=COLUMN",
            "The column that holds a field. Repeatable.",
        ),
        "subject": (str, "NAME", "In a chat between people, whose history."),
        "date_order": (list[str], f"{which}ORDER", "dmy, mdy or ymd, for dates like 01/02/25."),
        "encoding": (list[str], f"{which}NAME", "Such as cp1252, gbk or utf-16. Else UTF-8."),
        sheet: (list[str], f"{which}NAME", "The sheet of a workbook to read."),
    }
    if not has_chats:
        del flags["subject"]
    return flags
