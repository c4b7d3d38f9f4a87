"""A history cut into excerpts that are short enough for the entailment model to read well."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from personajudge.core.language import is_readable
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.models import excerpt_text
from personajudge.core.quotes import quote_of
from personajudge.core.records import Message, Quote
from personajudge.core.retrieval import Passage, TextIndex, search_terms
from personajudge.core.text import passage_spans, sentence_spans, word_count
from personajudge.core.values import lacks_date, respelt, with_dates

_WORDS = 24
_LONGEST_SENTENCE = 45
_LEAD_WORDS = 14
_ANSWER_WORDS = 8
_EMBEDDED_WHOLE = 100
_SHORTLIST = 8
_PAUSE = timedelta(hours=3)


class Sentence(NamedTuple):
    span: Passage
    text: str
    words: int
    own: bool


class Excerpt(NamedTuple):
    """A run of one speaker's sentences. `lead` is what came just before: a question, say."""

    sentences: tuple[Sentence, ...]
    lead: tuple[Sentence, ...]

    @property
    def own(self) -> bool:
        return self.sentences[0].own

    @property
    def in_context(self) -> tuple[Sentence, ...]:
        return self.lead + self.sentences

    @property
    def topic(self) -> str:
        """What a search sees. A short answer is about whatever was asked."""
        is_answer = sum(one.words for one in self.sentences) <= _ANSWER_WORDS
        asked = [one for one in self.lead[-1:] if is_answer and self.own and not one.own]
        return " ".join(one.text for one in (*asked, *self.sentences))


class ChatIndex:
    """One person's excerpts, ready to be searched. `own` has the user's, oldest first."""

    def __init__(self, history: Sequence[Message], models: EmbeddedModels) -> None:
        self.history, self._models, found = history, models, excerpts(history)
        self.own = [one for one in found if one.own]
        self.index = TextIndex([one.topic for one in self.own], models)
        self._theirs = [one for one in found if not one.own]

    @cached_property
    def terms(self) -> set[str]:
        return {term for one in self.own for term in search_terms(one.topic)}

    @cached_property
    def is_readable(self) -> bool:
        return is_readable(" ".join(one.text for one in self.history if one.role == "user"))

    @cached_property
    def _their_index(self) -> TextIndex:
        return TextIndex([one.topic for one in self._theirs], self._models)

    def only(self, positions: Sequence[int]) -> "ChatIndex":
        """A short answer means nothing alone, so it keeps what the other speaker said before."""
        short = [at for at in positions if word_count(self.history[at].text) <= _LEAD_WORDS]
        before = {at - 1 for at in short if at and self.history[at - 1].role != "user"}
        return ChatIndex([self.history[at] for at in sorted(before.union(positions))], self._models)

    def nearest_of_theirs(self, query: str, multilingual: bool) -> tuple[Excerpt | None, float]:
        """With its cosine. An assistant says much, so keywords pick what is worth embedding."""
        index = self._their_index
        if len(self._theirs) > _EMBEDDED_WHOLE and not multilingual:
            shortlist = index.by_keywords(query, _SHORTLIST)
        else:
            shortlist = index.search(query, 1, None, multilingual)
        near = [self._theirs[at] for at in shortlist]
        cosines = self._models.cosines([(query, one.topic) for one in near], multilingual)
        return max(zip(near, cosines, strict=True), key=lambda one: one[1], default=(None, 0.0))

    def premise(self, sentences: Sequence[Sentence], claim: str) -> str:
        """Sentences for the model, with dates and numbers written as the claim writes them."""
        turns = []
        for (position, own), run in groupby(sentences, lambda one: (one.span.message, one.own)):
            message = self.history[position]
            text = with_dates(" ".join(one.text for one in run), message.time, claim)
            turns.append((own, respelt(text, claim)))
        return excerpt_text(turns)

    def lacks_date(self, sentences: Sequence[Sentence], claim: str) -> bool:
        times = (self.history[one.span.message].time for one in sentences)
        text = " ".join(one.text for one in sentences)
        return all(lacks_date(claim, text, time) for time in times)

    def quote(self, excerpt: Excerpt, claim: str, multilingual: bool) -> Quote:
        """The sentence that shares most words with the claim, or else is nearest in meaning."""
        terms, texts = set(search_terms(claim)), [one.text for one in excerpt.sentences]
        likeness: list[float] = [len(terms.intersection(search_terms(text))) for text in texts]
        if len(texts) > 1 and not any(likeness):
            likeness = self._models.cosines([(claim, text) for text in texts], multilingual)
        position, start, end = excerpt.sentences[likeness.index(max(likeness))].span
        return quote_of(self.history[position], start, end)

    def whole_quote(self, excerpt: Excerpt) -> Quote:
        """Of an excerpt that spans messages, the part in the wordiest of them."""
        runs = [[*run] for _, run in groupby(excerpt.sentences, lambda one: one.span.message)]
        run = max(runs, key=lambda run: sum(one.words for one in run))
        return quote_of(self.history[run[0].span.message], run[0].span.start, run[-1].span.end)


def excerpts(history: Sequence[Message]) -> list[Excerpt]:
    found: list[Excerpt] = []
    for at, message in enumerate(history):
        sentences = _sentences(at, message)
        for number, sentence in enumerate(sentences):
            goes_on = number > 0 or (at > 0 and _follows(history[at - 1], message))
            last = found[-1] if found and goes_on else None
            if last is None:
                found.append(Excerpt((sentence,), ()))
            elif last.own == sentence.own and _fit((*last.sentences, sentence), _WORDS):
                found[-1] = last._replace(sentences=(*last.sentences, sentence))
            else:
                lead = _lead(last.sentences)
                # "Translate this:" holds for the whole of a long message.
                is_framed = number and sentences[0] not in lead and _fit(sentences[:1], _WORDS)
                found.append(Excerpt((sentence,), (sentences[0], *lead) if is_framed else lead))
    return found


def _follows(before: Message, message: Message) -> bool:
    """An answer may come a day late, but a speaker who starts again has a new subject."""
    pause = message.time - before.time if message.time and before.time else timedelta()
    return before.session == message.session and (before.role != message.role or pause < _PAUSE)


def _sentences(position: int, message: Message) -> list[Sentence]:
    spans = [
        Passage(position, start + first, start + last)
        for start, end in sentence_spans(message.text)
        for first, last in passage_spans(message.text[start:end], _LONGEST_SENTENCE)
    ]
    texts = [message.text[one.start : one.end] for one in spans]
    own = message.role == "user"
    return [Sentence(*one, word_count(one[1]), own) for one in zip(spans, texts, strict=True)]


def _fit(sentences: Sequence[Sentence], words: int) -> bool:
    return sum(one.words for one in sentences) <= words


def _lead(before: tuple[Sentence, ...]) -> tuple[Sentence, ...]:
    fitting = (before[at:] for at in range(len(before)) if _fit(before[at:], _LEAD_WORDS))
    return next(fitting, before[-1:])
