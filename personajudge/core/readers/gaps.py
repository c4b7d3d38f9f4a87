"""How people, spreadsheets and programs write that a value is missing."""

from unicodedata import normalize

_GAPS = {
    *("n/a", "n.a.", "n.a", "n\\a", "na", "#n/a", "#n/a n/a", "#na", "<na>", "#nv"),
    *("nan", "-nan", "nat", "none", "null", "(null)", "<null>", "nil", "<nil>", "undefined", "\\n"),
    *("(blank)", "(none)", "-", "--", "---", "–", "—", "−", "?", "."),
}
_LONGEST = max(map(len, _GAPS))
_ALSO_NAMES = {"Na", "na", "Nan", "Nat", "nat", "Nil", "nil"}


def is_gap(value: object) -> bool:
    """For a label, a number, a time or the like. Free text is never a gap."""
    text = value.strip() if isinstance(value, str) else ""
    return len(text) <= _LONGEST and normalize("NFKC", text).lower() in _GAPS


def is_nobody(name: str) -> bool:
    """`NaN` is a gap, but Nan is someone."""
    return is_gap(name) and name not in _ALSO_NAMES
