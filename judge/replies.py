"""The one reader of what is to be judged: a table of items, or the turns of a chat log."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nsmallest

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of, real_path
from personajudge.core.readers import Histories, HistorySource, ItemSource, read_histories
from personajudge.core.readers.cards import read_card
from personajudge.core.readers.detection import items_or_log
from personajudge.core.readers.logs import (
    CARD,
    CONVERSATION,
    PER,
    TURN,
    Conversation,
    is_from_a_log,
    read_log,
)
from personajudge.core.readers.notices import collecting, warn
from personajudge.core.readers.source import subject_of
from personajudge.core.records import Item, Message, Tags
from personajudge.core.signature import Signature, short_hash
from personajudge.core.temporary import Spool
from personajudge.judge.cases import card_columns, conversation_text
from personajudge.rubrics import Rubric

ReplySource = ItemSource | HistorySource

_WORDS_OF_A_NAME = 4


@dataclass(frozen=True)
class Replies:
    """`settings` are the options that chose or changed the items, for a signature."""

    items: Sequence[Item]
    history: Histories | None
    settings: Signature = field(default_factory=dict)

    @property
    def messages(self) -> list[Message] | None:
        history = self.history
        return None if history is None else [m for one in history for m in history.as_listed(one)]


def read_replies(
    source: ReplySource | None,
    history: HistorySource | None = None,
    rubric: Rubric | None = None,
    *,
    character: PathArg | None = None,
    sample: int | None = None,
    seed: int = 0,
    questions: bool = False,
) -> Replies:
    """A log is its own history, and may be given as either.

    It gives an item for each turn of the assistant's and for each conversation, of those kinds
    that the `rubric` asks about. With `questions`, a table needs references, and no replies.
    """
    if sample is not None and sample < 1:
        raise InputError(f"cannot draw {sample} replies", fix="give --sample as 1 or more")
    reads_card = rubric is None or CARD in rubric.inputs
    card = None if character is None else read_card(character)
    if card and not reads_card:
        warn(
            file_of(character), "no criterion reads the character card; add the rubric 'character'"
        )
    kinds: set[str] = {one.per for one in rubric.criteria} if rubric else {TURN, CONVERSATION}
    items, histories = _read(source, history, kinds, questions)
    settings: Signature = {}
    if sample is not None and (drawn := _sampled(items, sample, seed)) is not items:
        items, settings = drawn, {"sample": sample, "seed": seed}
    if card and reads_card:
        items = Spool(_with_card(item, card) for item in items)
        settings[CARD] = short_hash(card)
    elif rubric and reads_card and history is not None and not is_from_a_log(items[0].tags):
        items = _with_system_turns(items, history)
    return Replies(items, histories, settings)


def is_a_log(path: PathArg) -> bool:
    """False also for a pipe, which can be read only once."""
    with suppress(InputError), collecting():
        if os.path.isfile(path) or os.path.isdir(path):  # noqa: PTH112, PTH113 (never raise)
            return items_or_log(path, replies=True, has_history=True)[0] is None
    return False


def verdict_tags(item: Item, rubric: Rubric) -> Tags:
    """Less the character card, which every row would repeat. A character's name stays."""
    if not (is_from_a_log(item.tags) or CARD in rubric.inputs):
        return item.tags
    cards = [name for name in card_columns(item) if not _is_name(item.tags[name])]
    return {name: value for name, value in item.tags.items() if name not in cards}


def _is_name(cell: JsonValue) -> bool:
    is_short = isinstance(cell, str) and len(cell.split()) < _WORDS_OF_A_NAME
    return is_short and not any(mark in str(cell).removeprefix("Dr.") for mark in ".!:。，")


def _read(
    source: ReplySource | None, history: HistorySource | None, kinds: set[str], questions: bool
) -> tuple[Sequence[Item], Histories | None]:
    if source is None or (history is not None and _are_one(source, history)):
        source, history, items = history, None, None
    else:
        items, source = items_or_log(source, replies=not questions, has_history=history is not None)
    if source is None:
        raise InputError("there is nothing to grade", fix="name a chat log, or a file of items")
    if items is not None:
        if subject_of(source) is not None:
            raise InputError(
                "--subject is for a history, and none was given", fix="add --history FILE"
            )
        return items, None if history is None else read_histories(history)
    if history is not None:
        raise InputError(
            "this is a history, and not replies to grade by another",
            file=file_of(source),
            fix="to grade its turns, leave out --history; put earlier chats into the same log",
        )
    log = read_log(source)
    return Spool(item for one in log.conversations for item in _items_of(one, kinds)), log.histories


def _are_one(source: object, history: object) -> bool:
    if isinstance(source, str | os.PathLike) and isinstance(history, str | os.PathLike):
        return real_path(source) == real_path(history) and is_a_log(source)
    return source is history


def _items_of(conversation: Conversation, kinds: set[str]) -> Iterator[Item]:
    name, messages, turns = conversation
    if CONVERSATION in kinds:
        first = turns[0]
        cards = card_columns(first)
        shared = {
            key: value
            for key, value in first.tags.items()
            if key != TURN and (key in cards or all(one.tags.get(key) == value for one in turns))
        }
        yield Item(
            id=name,
            reply=conversation_text(messages),
            person=first.person,
            probe=messages[0].id,
            tags=shared | {PER: CONVERSATION},
        )
    if TURN in kinds:
        yield from turns


def _sampled(items: Sequence[Item], size: int, seed: int) -> Sequence[Item]:
    """Drawn by their ids, so a larger sample holds a smaller. A turn brings its conversation."""

    def is_whole(item: Item) -> bool:
        return is_from_a_log(item.tags) and item.tags[PER] == CONVERSATION

    has_turns = not all(map(is_whole, items))
    lots = (
        (short_hash([seed, one.id]), at)
        for at, one in enumerate(items)
        if not (has_turns and is_whole(one))
    )
    lowest = nsmallest(size + 1, lots)
    if len(lowest) <= size:
        return items
    drawn = {at for _, at in lowest[:size]}
    names = {str(items[at].tags.get(CONVERSATION)) for at in drawn}
    return Spool(
        one
        for at, one in enumerate(items)
        if at in drawn or (is_whole(one) and one.tags[CONVERSATION] in names)
    )


def _with_card(item: Item, card: JsonValue) -> Item:
    cards = card_columns(item)
    others = {name: value for name, value in item.tags.items() if name not in cards}
    return item.model_copy(update={"tags": others | {CARD: card}})


def _with_system_turns(items: Sequence[Item], history: HistorySource) -> Sequence[Item]:
    """An item with no card gets that of its probe, or the only one in its person's history."""
    if isinstance(history, Iterator) or all(map(card_columns, items)):
        return items
    cards: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
    with suppress(InputError), collecting():
        for turn in (turn for one in read_log(history).conversations for turn in one.turns):
            for key in _keys(turn) if isinstance(card := turn.tags.get(CARD), str) else ():
                cards[key].add(str(card))

    def carded(item: Item) -> Item:
        found = next(filter(None, map(cards.get, _keys(item)[: 2 if item.person else 4])), set())
        return _with_card(item, min(found)) if len(found) == 1 and not card_columns(item) else item

    return Spool(map(carded, items)) if cards else items


def _keys(item: Item) -> list[tuple[str | None, str | None]]:
    return [(person, probe) for person in (item.person, None) for probe in (item.probe, None)]
