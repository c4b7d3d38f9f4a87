"""JSON and JSON Lines, with line numbers and no repeated keys."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import shown
from personajudge.core.readers.plain import plain, too_deep

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)

# Joining files leaves their byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_BRACE_OR_STRING = re.compile(r'[{}]|("(?:[^"\\]|\\.)*+")(\s*:)?')


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError
    return members


# Not strict: a raw tab or line break inside quotes has only one meaning.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def repeated_key(key: str, file: str, row: int) -> InputError:
    return InputError(
        f"the key {shown(key)} appears twice in one object",
        file=file,
        row=row,
        field=key,
        fix="keep one, or put both values in a list",
    )


def json_values(text: str, file: str) -> Iterator[tuple[int, JsonValue]]:
    """Each top-level value with its first line. Files called .json often hold several."""
    return json_values_in([text], file)


def json_values_in(pieces: Sequence[str], file: str) -> Iterator[tuple[int, JsonValue]]:
    """The same, of a text that comes in pieces of whole lines."""
    text, taken = pieces[0], 1
    line, counted_to, end = 1, 0, 0
    while (found := _VALUE_START.search(text, end)) or taken < len(pieces):
        start = found.start() if found else len(text)
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            goes_on = error.pos >= len(text) or error.msg.startswith("Unterminated string")
            if not goes_on or taken == len(pieces):
                raise _syntax_error(error, file, start, line) from None
            # A value that fills a piece is likely the whole file, and is not parsed again for each.
            more = pieces[taken:] if found and start < len(text) // 100 else [pieces[taken]]
            line_start = text.rfind("\n", 0, start) + 1
            text, taken = "".join([text[line_start:], *more]), taken + len(more)
            counted_to = end = start - line_start
            continue
        except _RepeatedKeyError:
            key, position = next(_repeated_keys(text, start))
            raise repeated_key(key, file, line + text.count("\n", start, position)) from None
        except RecursionError:
            raise too_deep(file, line) from None
        except ValueError:
            raise InputError(
                "a number is too long", file=file, row=line, fix="put it in quotes"
            ) from None
        yield line, plain(value, file, line)


def _syntax_error(error: json.JSONDecodeError, file: str, start: int, line: int) -> InputError:
    noticed_on = line + error.doc.count("\n", start, error.pos)
    # The parser notices a cut JSONL row only on a later line.
    one_a_line = Path(file).suffix.lower() in JSON_LINES_SUFFIXES
    is_cut_row = one_a_line and noticed_on > line and error.doc[start + 1] != "\n"
    reason = error.msg.removesuffix(" at")
    return InputError(
        "this is not valid JSON "
        + ("(the line ends too soon)" if is_cut_row else f"({reason} at column {error.colno})"),
        file=file,
        row=line if is_cut_row else noticed_on,
        fix="use double quotes, close every bracket, and leave no comment or trailing comma",
    )


def _repeated_keys(text: str, start: int) -> Iterator[tuple[str, int]]:
    open_objects: list[set[str]] = []
    for token in _BRACE_OR_STRING.finditer(text, start):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = _DECODER.decode(token[1])
            if key in open_objects[-1]:
                yield key, token.start()
            open_objects[-1].add(key)
