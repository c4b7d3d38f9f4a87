"""WhatsApp's exported text, from iOS or Android."""

import re
from collections.abc import Iterator, Sequence

from personajudge.core.errors import InputError
from personajudge.core.readers.chats.chat import NO_TEXT, Chat, Ids, Skips, content_id
from personajudge.core.readers.chats.namesakes import told_apart
from personajudge.core.readers.chats.parts import Part
from personajudge.core.readers.chats.stamps import Stamp, split_stamp, times_of
from personajudge.core.records import Message
from personajudge.core.text import plain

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


def opens_like_whatsapp(head: str) -> bool:
    lines = head[:5000].lstrip().splitlines()[:_LINES_TRIED]
    stamped = [split_stamp(line, 0) for line in lines]
    # Below a title one stamp is not enough: a cell of a table may quote a chat.
    return bool(stamped) and (stamped[0] is not None or _follows_title(lines, stamped))


def _follows_title(lines: list[str], stamped: Sequence[object]) -> bool:
    return sum(map(bool, stamped)) > 1 and not re.search(r'[,;\t"{\[]', lines[0])


def read_whatsapp(parts: Sequence[Part], skips: Skips) -> list[Chat]:
    """A file is a chat, and each of its days a session."""
    ids = Ids()
    chats = [Chat(list(_messages(part, ids, skips)), between_people=True) for part in parts]
    return told_apart(chats, [part.source for part in parts])


def _messages(part: Part, ids: Ids, skips: Skips) -> Iterator[Message]:
    entries = _entries(part.text(), skips)
    if not entries:
        raise InputError(
            "no line opens with a date and time, as WhatsApp's do",
            file=part.file,
            fix="give the text of WhatsApp's Export chat, or leave out --format",
        )
    times = times_of([stamp for stamp, _ in entries], part.source)
    for (stamp, lines), time in zip(entries, times, strict=True):
        name, *said = _AFTER_NAME.split(lines[0], maxsplit=1)
        speaker = plain(_DIRECTION_MARKS.sub("", name)).removeprefix("~").strip()
        if not (said and speaker) or _NO_NAME.search(speaker[:80]):
            skips[_EVENT] += 1
            continue
        text, reason = _words("\n".join([*said, *lines[1:]]).strip(), stamp)
        if reason:
            skips[reason] += 1
            continue
        # The id outlasts another date order, and a contact's new name.
        day = sorted(number % 100 for number in stamp.numbers)
        yield Message(
            id=ids.unique(content_id(day, stamp.clock[:2], text)),
            role="user",
            text=text,
            person=speaker,
            speaker=speaker,
            session=str(time.date()),
            time=time,
        )


def _entries(text: str, skips: Skips) -> list[tuple[Stamp, list[str]]]:
    entries: list[tuple[Stamp, list[str]]] = []
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        split = split_stamp(line, number)
        # A stamp in the other platform's style was pasted into a message.
        if split and (not entries or split[0].is_bracketed == entries[0][0].is_bracketed):
            entries.append((split[0], [split[1]]))
        elif entries:
            entries[-1][1].append(line)
        elif line.strip():
            skips["lines before the first message"] += 1
    return entries


def _words(text: str, stamp: Stamp) -> tuple[str, str | None]:
    """What the person typed, and why the message is left out if it is."""
    is_generated = stamp.is_bracketed and text.startswith((_GENERATED, _ENCRYPTED))
    words = _TRAILING_NOTE.sub("", text).rstrip().strip("\u200e\u200f")
    if _DELETED_OR_CALL.fullmatch(words):
        return "", "deleted messages and missed calls"
    if media := _MEDIA.match(words):
        words = words[media.end() :].strip()
    elif is_generated and words:
        return "", _EVENT
    return words, None if words else "media without a caption" if text else NO_TEXT
