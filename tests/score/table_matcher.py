"""A matcher that looks its answers up, so that the rules can be tested apart from any model."""

from personajudge.core.models.questions import Failure
from personajudge.core.quotes import find_quote
from personajudge.core.support import Support
from personajudge.reconstruction.protocol import Link

TIMEOUT = Failure("timeout", "no reply")


class TableMatcher:
    """Claims are known by their values. A claim is said by a message that holds it word for word.

    `relations` maps (gold, predicted) to a relation, or to (relation, strength, ended).
    `failing` maps a question to the values on which it fails.
    `truths` maps a value to its truth, or to (truth, deciding words, least true part).
    """

    def __init__(self):
        self.relations = {}
        self.coverage = {}
        self.truths = {}
        self.failing = {"match": set(), "cover": set(), "trace": set(), "confirm": set()}
        self.asked = []

    def paraphrases(self, one, other):
        self.relations |= {(one, other): "same", (other, one): "same"}

    def describe(self):
        return {"model": "table"}

    async def match(self, gold, predicted, only_same=False):
        self.asked += [one.claim.value for one in predicted]
        return [self._failure("match", one) or list(self._links(gold, one)) for one in predicted]

    async def cover(self, gold, predicted):
        return [
            self._failure("cover", one) or self.coverage.get(one.claim.value, int(bool(parts)))
            for one, parts in gold
        ]

    async def trace(self, statements, history):
        return [self._failure("trace", one) or self._truth(one, history) for one in statements]

    async def confirm(self, cited, history):
        return [
            self._failure("confirm", one)
            or _source(one, [history[at] for at in positions]).truth == "supported"
            for one, positions in cited
        ]

    def _truth(self, statement, history):
        if not (found := self.truths.get(statement.claim.value)):
            return Support("supported") if statement.known else _source(statement, history)
        truth, words, part = (found, None, None) if isinstance(found, str) else found
        quotes = (find_quote(words, message) for message in history if words)
        return Support(truth, next(filter(None, quotes), None), part)

    def _failure(self, question, statement):
        return TIMEOUT if statement.claim.value in self.failing[question] else None

    def _links(self, gold, predicted):
        for at, one in enumerate(gold):
            if found := self.relations.get((one.claim.value, predicted.claim.value)):
                yield Link(at, found, 0.9) if isinstance(found, str) else Link(at, *found)


def _source(statement, messages):
    for message in messages:
        if quote := find_quote(statement.folded, message):
            return Support("supported" if message.role == "user" else "misattributed", quote)
    return Support("invented")


def replace_embedded_matcher(monkeypatch):
    """`matcher=` would take its `match` alone."""
    table = TableMatcher()
    monkeypatch.setattr("personajudge.reconstruction.matchers.CachedMatcher", lambda *_: table)
    return table
