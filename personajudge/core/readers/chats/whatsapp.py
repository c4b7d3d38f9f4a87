"""WhatsApp's exported text, from iOS or Android, with dates as each locale writes them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.chats.chat import NO_TEXT, Chat, Ids, content_id, distinct_names
from personajudge.core.readers.chats.export_files import Export
from personajudge.core.readers.files import read_lines
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.source import DateOrder, Source
from personajudge.core.readers.times import ORDERS, dates_by_order
from personajudge.core.records import Message
from personajudge.core.text import fold, plain

_MORNING = r"a\.?\s?m\.?|vorm\.|上午|早上|凌晨|清晨|午前|오전|ص|ÖÖ"
_AFTERNOON = r"p\.?\s?m\.?|nachm\.|下午|晚上|中午|傍晚|午後|오후|م|ÖS"
_HALF = f"{_MORNING}|{_AFTERNOON}"
_STAMP = re.compile(
    r"[\u200e\u200f\ufeff]*(?P<bracket>\[)?"
    r"(?P<date>(?P<a>\d{1,4})\u200f?(?P<mark>[./-]) ?(?P<b>\d\d?)\u200f?(?P=mark) ?(?P<c>\d{1,4}))"
    rf"\.?[,،]?\s(?:(?:à|um|às|kl\.|klo)\s)?(?:(?P<before>{_HALF})\s?)?"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?:\s?(?P<after>{_HALF}))?(?(bracket)\]:?|\s[-–])(?:\s|\Z)",
    re.IGNORECASE,
)
_FIX = "give --date-order dmy, mdy or ymd"
_IN_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_LINES_TRIED = 5
_EVENT = "system events"
# iOS puts this mark before whatever it wrote itself, in any language.
_GENERATED = "\u200e"
_ENCRYPTED = "Messages and calls are end-to-end encrypted."
_AFTER_NAME = re.compile(r":(?:\s|\Z)")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# An event may quote a group's name, colon and all.
_NO_NAME = re.compile(r'(?:\A|\s)["“„«][^"”“»]*\Z| changed (?:the|this|their) |.{80}')
_TRAILING_NOTE = re.compile(
    r"\u200e(?:<[^<>\n]{1,200}>|\w+ (?:omitted|weggelassen|omitid[oa]|omis|omise|ocultad[oa]))\Z"
    r"|<(?:This message was edited|Diese Nachricht wurde bearbeitet|Se editó este mensaje"
    r"|Ce message a été modifié|Mensagem editada|Questo messaggio è stato modificato"
    r"|Dit bericht is bewerkt|Сообщение изменено)\.?>\Z"
)
_MEDIA = re.compile(
    r"<(?=[^<>\n]*[ \x80-\uffff])[^\W\d][^<>=\n]{2,80}>\Z|null\Z"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted\Z"
    r"|[^\n]{1,200}\.\w{2,5} \((?:file attached|Datei angehängt|archivo adjunto|fichier joint"
    r"|arquivo anexado|file allegato|bestand bijgevoegd|файл добавлен)\)(?:\n|\Z)"
    r"|(?:IMG|VID|AUD|PTT|STK|DOC)-\d{8}-WA\d+\.\w* \([^()\n]*\)(?:\n|\Z)"
)
_DELETED_OR_CALL = re.compile(
    r"(?:This message was deleted|You deleted this message|Missed (?:voice|video) call"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Este mensaje fue eliminado"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|Dit bericht is verwijderd|Данное сообщение удалено|Вы удалили данное сообщение)\.?"
)

# Two files with one name in common are as likely to hold two namesakes.
_FEWEST_CHATS_OF_AN_OWNER = 3


class _Entry(NamedTuple):
    """A message's stamp, and the `lines` that follow it. `half` is its AM or PM, if it has one."""

    line: int
    written: str
    numbers: tuple[str, ...]
    clock: tuple[int, int, int]
    half: str
    is_bracketed: bool
    lines: list[str]

    def day(self, order: DateOrder) -> date | None:
        if (found := dates_by_order(*self.numbers).get(order)) is None:
            return None
        year, month, day = found
        # No chat is older than this century.
        return date(int(year) + 2000 * (len(year) < 4), month, day)


def opens_like_whatsapp(head: str) -> bool:
    lines = head[:5000].lstrip().splitlines()[:_LINES_TRIED]
    stamped = [at for at, line in enumerate(lines) if _entry(line, at)]
    # Below a title one stamp is not enough: a cell of a table may quote a chat.
    return 0 in stamped or (len(stamped) > 1 and not re.search(r'[,;\t"{\[]', lines[0]))


def read_whatsapp(export: Export) -> list[Chat]:
    """A file is a chat, and each of its days a session."""
    ids, sources = Ids(), [file.source for file in export.files]
    said = [list(_messages(source, ids, export.skips)) for source in sources]
    chats = [Chat(messages, between_people=True) for messages in said]
    return _with_namesakes_apart(chats, sources) if len(chats) > 1 else chats


def _messages(source: Source, ids: Ids, skips: Counter[str]) -> Iterator[Message]:
    entries = _entries(source, skips)
    order = source.date_order or _inferred_order(entries, str(source))
    for entry in entries:
        if (day := entry.day(order)) is None:
            problem = f"{shown(entry.written)} is not a date with the {_IN_WORDS[order]}"
            raise InputError(problem, file=source, row=entry.line, fix=f"correct it, or {_FIX}")
        name, *said = _AFTER_NAME.split(entry.lines[0], maxsplit=1)
        speaker = plain(_DIRECTION_MARKS.sub("", name)).removeprefix("~").strip()
        if not (said and speaker) or _NO_NAME.search(speaker[:80]):
            skips[_EVENT] += 1
            continue
        text, reason = _words("\n".join([*said, *entry.lines[1:]]).strip(), entry)
        if reason:
            skips[reason] += 1
            continue
        # The id outlasts another date order, and a contact's new name.
        numbers = sorted(int(number) % 100 for number in entry.numbers)
        yield Message(
            id=ids.unique(content_id(numbers, entry.clock[:2], text)),
            role="user",
            text=text,
            person=speaker,
            speaker=speaker,
            session=str(day),
            time=datetime(day.year, day.month, day.day, *entry.clock),
        )


def _entries(source: Source, skips: Counter[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(map(str.rstrip, read_lines(source)), 1):
        entry = _entry(line, number)
        # A stamp in the other platform's style was pasted into a message.
        if entry and (not entries or entry.is_bracketed == entries[0].is_bracketed):
            entries.append(entry)
        elif entries:
            entries[-1].lines.append(line)
        elif line.strip():
            skips["lines before the first message"] += 1
    if not entries:
        raise InputError(
            "no line opens with a date and time, as WhatsApp's do",
            file=source,
            fix="give the text of WhatsApp's Export chat, or leave out --format",
        )
    return entries


def _words(text: str, entry: _Entry) -> tuple[str, str | None]:
    """What the person typed, and why the message is left out if it is."""
    is_generated = entry.is_bracketed and text.startswith((_GENERATED, _ENCRYPTED))
    words = _TRAILING_NOTE.sub("", text).rstrip().strip("\u200e\u200f")
    if _DELETED_OR_CALL.fullmatch(words):
        return "", "deleted messages and missed calls"
    if media := _MEDIA.match(words):
        words = words[media.end() :].strip()
    elif is_generated and words:
        return "", _EVENT
    return words, None if words else "media without a caption" if text else NO_TEXT


def _entry(text: str, line: int) -> _Entry | None:
    """The message that this line opens, if it has a stamp."""
    if (found := _STAMP.match(text)) is None:
        return None
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    half = found["before"] or found["after"] or ""
    if half:
        hour = hour % 12 + 12 * bool(re.fullmatch(_AFTERNOON, half, re.IGNORECASE))
    if hour > 23 or minute > 59 or second > 59:
        return None
    numbers, clock, rest = found.group("a", "b", "c"), (hour, minute, second), text[found.end() :]
    return _Entry(line, found["date"], numbers, clock, half, bool(found["bracket"]), [rest])


def _inferred_order(entries: Sequence[_Entry], file: str) -> DateOrder:
    """Unlike a table's, these dates are in sequence and in one locale's style, and both tell."""
    changes = [next(same) for _, same in groupby(entries, lambda one: one.written)]
    # With two digits each, the year is the end that changes less.
    firsts, lasts = ({int(one.numbers[end]) for one in changes} for end in (0, 2))
    is_year_first = min(firsts) > 31 or len(firsts) < len(lasts)
    days = {order: [one.day(order) for one in changes] for order in ORDERS}
    possible = [order for order in ORDERS if all(days[order])]
    if not possible:
        return min(ORDERS, key=lambda order: days[order].count(None))
    if "ymd" in possible and not is_year_first and len(possible) > 1:
        possible.remove("ymd")
    if all(days[order] == days[possible[0]] for order in possible):
        return possible[0]
    steps_back = {
        order: sum(a > b for a, b in pairwise(filter(None, days[order]))) for order in possible
    }
    order, second = sorted(possible, key=steps_back.__getitem__)[:2]
    cause = "that keeps them in sequence"
    if steps_back[order] == steps_back[second]:
        order, cause = _told_by_style(changes, possible, file)
    warn(file, f"dates are read with the {_IN_WORDS[order]}, since {cause}; if wrong, {_FIX}")
    return order


def _told_by_style(
    entries: Sequence[_Entry], orders: Sequence[DateOrder], file: str
) -> tuple[DateOrder, str]:
    first = entries[0]
    is_padded = any(re.search(r"(?<!\d)0\d[./-]", one.written) for one in entries)
    if "ymd" in orders and len({one.numbers[2] for one in entries}) > 2:
        return "ymd", "the first number changes least"
    if "ymd" not in orders:
        if "." in first.written:
            return "dmy", "they are written with dots"
        if first.half in ("AM", "PM") and not is_padded:
            return "mdy", "they are written as in the US, with AM and PM"
        if first.half[:1] in ("a", "p") and is_padded:
            return "dmy", "they are written as in Britain or India, with am and pm"
    unclear = next(one for one in entries if len({one.day(order) for order in orders}) > 1)
    readings = " or ".join(dict.fromkeys(str(unclear.day(order)) for order in orders))
    raise InputError(
        f"the date {shown(unclear.written)} is ambiguous: it may be {readings}, "
        "and no other date tells which number is the day",
        file=file,
        row=unclear.line,
        fix=_FIX,
    )


def _with_namesakes_apart(chats: Sequence[Chat], files: Sequence[PathArg]) -> list[Chat]:
    """A name is one person within a chat, in overlapping exports of it, and as the phone's owner.

    The files give only names, so others who share one get their file's beside it: `Ben (work)`.
    """
    root = Path(os.path.commonpath([Path(file).parent for file in files]))
    paths = [Path(file).relative_to(root) for file in files]
    firsts = _first_exports(chats)
    owner = _owner(chats, paths, distinct=len(set(firsts)))
    keys = [
        {name: (name, 0 if name == owner else first) for name in chat.people}
        for chat, first in zip(chats, firsts, strict=True)
    ]
    marks = [path.with_suffix("").as_posix().removesuffix("/_chat") for path in paths]
    names = distinct_names({key: (key[0], marks[key[1]]) for own in keys for key in own.values()})
    if owner:
        warn(str(root), f"{shown(owner)} is read as the phone's owner, one person in every file")
    return [
        chat.renamed({name: names[key] for name, key in own.items()})
        for chat, own in zip(chats, keys, strict=True)
    ]


def _owner(chats: Sequence[Chat], paths: Sequence[Path], distinct: int) -> str | None:
    """WhatsApp calls the export of a chat between two after the one who is not the owner."""
    owners = set()
    for chat, path in zip(chats, paths, strict=True):
        title = fold(" ".join(part for part in path.parts if "whatsapp" in part.lower()))
        unnamed = [name for name in chat.people if f" {fold(name)}" not in title]
        if len(chat.people) == 2 and len(unnamed) == 1:
            owners.add(unnamed[0])
    if not owners and distinct >= _FEWEST_CHATS_OF_AN_OWNER:
        owners = set.intersection(*(set(chat.people) for chat in chats))
    return owners.pop() if len(owners) == 1 else None


def _first_exports(chats: Sequence[Chat]) -> list[int]:
    """For each file, the first that holds the same chat: they share messages by two people."""
    seen: dict[object, int] = {}
    firsts: list[int] = []
    for at, chat in enumerate(chats):
        shared: dict[int, set[str | None]] = defaultdict(set)
        for one in chat.messages:
            if (earlier := seen.setdefault((one.time, one.person, one.text), at)) != at:
                shared[firsts[earlier]].add(one.person)
        firsts.append(next((first for first, who in shared.items() if len(who) > 1), at))
    return firsts
