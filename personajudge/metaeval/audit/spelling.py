"""One spelling for labels that mean the same."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_NUMBER = re.compile(r"[+-]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)")


@lru_cache(maxsize=4096)
def normal_form(label: str) -> str:
    """Lower case, single spaces, no invisible characters, and `2.0` as `2`."""
    letters = unicodedata.normalize("NFKC", label).casefold()
    visible = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    words = " ".join(visible.split())
    return format(Decimal(words).normalize() + 0, "f") if is_number(words) else words


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label) is not None


def as_fraction(value: object) -> float | None:
    """The number that a label or a tag stands for, if it is one from 0 to 1."""
    try:
        number = float(normal_form(str(value)))
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None
