"""Telling what a persona says about itself from what it says about the person.

Words such as `confidence` and `source` are used for both, so their place and value decide.
"""

import re

from pydantic import JsonValue

from personajudge.core.readers.columns import folded
from personajudge.core.readers.rows import Cells

# All of these match folded keys.
META = re.compile(r"meta(?:data|info)?|provenance")
_ANYWHERE = re.compile(
    r"(?:user|person|persona|profile|(?:source)?message|session|conversation|chat|run|memory"
    r"|source|evidence|fact|claim)?(?:uu)?ids?"
    r"|(?:created|updated|modified|generated|extracted|exported)(?:at|on|by)"
    r"|(?:last|date)(?:updated?|modified)(?:at|on)?|(?:first|last)(?:mentioned|confirmed)(?:at)?"
    r"|\$schema|(?:schema|profile|persona)version|timestamp|mentioncount"
    r"|evidence|citations?|sourcemessages?|supportingquotes?"
)
_AT_THE_TOP = re.compile(r"version|revision|schema|sources?|created|updated|generated")
_UNDER_META = re.compile(
    r"(?s)date|time|status|type|format|notes?|comments?|author|method|tool|system|lastseen"
    r"|(?:llm|ai)?model(?:name|used)?|(?:agent|generator|run)(?:name)?"
    r"|.*(?:confidence|version|message|session|conversation|token|analy[sz]|extract|generat[ei]"
    r"|process|creat(?:ed|ion)|updat|completeness|datasource).*"
)
_ABOUT_A_VALUE = re.compile(
    r"(?:overall)?(?P<of>.*?)(?:(?P<sure>confidence|certainty)(?:score|level)?s?|sources?)"
)
_HOLDS_THE_VALUE = re.compile(r"name|title|label|trait|level|score|rating|description|summary")
_OF_CHARACTER = re.compile(r"personal|trait|tempera|character|psych|emotion|self|social|mental")

_GRADE = re.compile(r"(?i)(?:very[ _-])?(?:low|high)|medium|moderate|(?:un)?certain|(?:un)?likely")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)? ?%?")
_FROM_THE_CHAT = re.compile(
    r"(?i)(?:(?:the|from|user|self|direct|directly|explicitly)[ _-])*"
    r"(?:chat|conversation|dialog(?:ue)?|transcript|history|message|msg|session|turn|user|assistant"
    r"|llm|inferred|inference|stated|statement|reported|observed|explicit|implicit|[a-z]?\d)"
    r"s?(?![a-z])"
)


def is_grade(value: JsonValue) -> bool:
    return isinstance(value, str) and _GRADE.fullmatch(value.strip()) is not None


def is_stamp(key: str) -> bool:
    """True of keys such as `last_updated`, which are never about the person."""
    return _ANYWHERE.fullmatch(folded(key)) is not None


def bookkeeping_in(cells: Cells, path: tuple[str, ...]) -> list[str]:
    """The keys of the object at `path` that give no claim."""
    parents = [name for name in map(folded, path) if name not in ("profile", "persona")]
    under_meta = bool(parents and META.fullmatch(parents[-1]))
    named = {folded(key): value for key, value in cells.items() if not is_stamp(key)}

    def is_bookkeeping(key: str) -> bool:
        if (under_meta or not parents) and _AT_THE_TOP.fullmatch(key):
            return True
        return bool(under_meta and _UNDER_META.fullmatch(key)) or _is_remark(key, named, parents)

    return [key for key in cells if is_stamp(key) or is_bookkeeping(folded(key))]


def _is_remark(key: str, cells: Cells, parents: list[str]) -> bool:
    """Whether this tells how sure a value beside it is, or where in the chat it came from."""
    about = _ABOUT_A_VALUE.fullmatch(key)
    if about is None or len(cells) == 1 or (about["of"] and about["of"] not in cells):
        return False
    value = cells[key]
    if isinstance(value, dict):
        return all(folded(name) in cells for name in value)
    if not about["sure"]:
        sources = value if isinstance(value, list) else [value]
        return all(_FROM_THE_CHAT.match(str(one)) for one in sources)
    return _scale(value) is not None and (bool(about["of"]) or not _is_trait(key, cells, parents))


def _is_trait(key: str, cells: Cells, parents: list[str]) -> bool:
    """A trait is rated like its neighbours, or stands among other traits."""
    scale = _scale(cells[key])
    others = [name for name in cells if name != key and not _HOLDS_THE_VALUE.fullmatch(name)]
    if any(_scale(cells[name]) == scale and not _ABOUT_A_VALUE.fullmatch(name) for name in others):
        return True
    among_traits = parents and _OF_CHARACTER.search(parents[-1]) and len(others) == len(cells) - 1
    return bool(among_traits) and scale != "fraction"


def _scale(value: JsonValue) -> str | None:
    if _NUMBER.fullmatch(str(value)):
        return "fraction" if re.match(r"[01][.,]|.*%", str(value)) else "number"
    return "word" if is_grade(value) else None
