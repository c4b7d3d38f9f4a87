"""Scoring one run of one person: pair the claims, then ask what the pairing leaves open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from personajudge.core.english.clauses import claim_parts
from personajudge.core.models.questions import Failure
from personajudge.core.quotes import quote_holds
from personajudge.core.readers.claims import AS_WRITTEN
from personajudge.core.records import Claim, Message
from personajudge.core.signature import short_hash
from personajudge.core.support import TRUE
from personajudge.reconstruction.linking import copy_numbers, link_claims
from personajudge.reconstruction.outcomes import ERRORS, Pairing
from personajudge.reconstruction.protocol import FullMatcher, Links, failure_in
from personajudge.reconstruction.results import ScoredClaim, ScoredGold
from personajudge.reconstruction.statements import Statement, person_aliases, state

# The fields of one side's scored claims, which each step of scoring adds to.
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Side:
    """Statements in a fixed order, so that the order in a file changes nothing."""

    statements: list[Statement]
    positions: list[int]

    @classmethod
    def of(cls, claims: Sequence[Claim], aliases: frozenset[str]) -> "Side":
        stated = [state(claim, aliases) for claim in claims]
        order = sorted(
            range(len(claims)), key=lambda at: (stated[at].key, claims[at].model_dump_json())
        )
        return cls([stated[at] for at in order], order)

    def in_file_order(self) -> list[int]:
        return sorted(range(len(self.positions)), key=self.positions.__getitem__)

    def copies(self) -> list[tuple[Statement, int]]:
        """In file order, each statement with the number of others that it repeats."""
        numbers = copy_numbers(self.statements)
        return [(self.statements[at], numbers[at]) for at in self.in_file_order()]

    def rows(self, person: str | None) -> Rows:
        """Ids come from the content, so labels made for one scoring fit the next."""
        seen: Counter[str] = Counter()
        rows = []
        for one in self.statements:
            name = short_hash([person, one.claim.field, one.claim.value])
            seen[name] += 1
            rows.append(
                {
                    "id": name if seen[name] == 1 else f"{name}-{seen[name]}",
                    "person": person,
                    "field": one.claim.field,
                    "value": one.claim.value,
                    "written": one.claim.tags.get(AS_WRITTEN),
                    "layer": one.claim.layer,
                    "group": one.field.group,
                }
            )
        return rows


@dataclass(frozen=True)
class Paired:
    """`spared` are the failed pairs of predictions that surely match another gold claim."""

    gold: Side
    predicted: Side
    links: list[Links]
    pairing: Pairing
    spared: list[str]

    @property
    def failures(self) -> list[str]:
        return [_described(one) for one in self.links if isinstance(one, Failure)]

    @property
    def matched(self) -> list[tuple[int, int]]:
        """The gold and predicted claims that are paired, by their positions as given."""
        return [
            (self.gold.positions[one.gold], at)
            for at, one in zip(self.predicted.positions, self.pairing.decisions, strict=True)
            if one.outcome == "correct" and one.gold is not None
        ]


class Scorer:
    """`spared` collects those of every `Paired`: no claim shows them, yet they count as failed."""

    def __init__(self, matcher: FullMatcher, now: datetime) -> None:
        self.now = now
        self.spared: set[str] = set()
        self._matcher = matcher

    async def pair(
        self,
        person: str | None,
        gold: Sequence[Claim],
        predicted: Sequence[Claim],
        *,
        only_same: bool = False,
    ) -> Paired:
        """With `only_same`, no outcome but `correct` can be relied on."""
        aliases = person_aliases(person, gold, predicted)
        one, other = Side.of(gold, aliases), Side.of(predicted, aliases)
        sides = one.statements, other.statements
        links = await link_claims(self._matcher, *sides, only_same=only_same)
        pairing = Pairing(*sides, links, self.now)
        spared = []
        if any(map(failure_in, links)):
            # A failed pair fails its prediction, unless that is correct whatever the pair is.
            sure = pairing.sure_matches()
            spared = [_described(failure) for at in sure if (failure := failure_in(links[at]))]
            links = [own if at in sure else failure_in(own) or own for at, own in enumerate(links)]
            pairing = Pairing(*sides, links, self.now)
        self.spared.update(spared)
        return Paired(one, other, links, pairing, sorted(spared))

    async def score(
        self,
        person: str | None,
        gold: Sequence[Claim],
        predicted: Sequence[Claim],
        history: Sequence[Message] | None,
    ) -> tuple[list[ScoredClaim], list[ScoredGold]]:
        """Both in the order in which they were given."""
        paired = await self.pair(person, *_without_repeats_of_gold(person, gold, predicted))
        gold_rows, rows = paired.gold.rows(person), paired.predicted.rows(person)
        for row, decision, links in zip(rows, paired.pairing.decisions, paired.links, strict=True):
            row["outcome"] = decision.outcome
            if isinstance(links, Failure):
                row["failure"] = _described(links)
            if decision.gold is not None:
                basis = gold_rows[decision.gold]
                row |= {"gold_id": basis["id"], "gold_value": basis["value"]}
                row |= {"layer": basis["layer"], "group": basis["group"]}
        statements = [
            replace(one, known=tuple(paired.gold.statements[g] for g in paired.pairing.backing(at)))
            for at, one in enumerate(paired.predicted.statements)
        ]
        await self._mark_repeats(statements, rows)
        if history is not None:
            await self._add_truths(statements, rows, history)
            await self._add_citations(statements, rows, history)

        decided = paired.pairing.gold_decisions()
        for at, (outcome, claim_at) in decided.items():
            gold_rows[at]["outcome"] = outcome
            if claim_at is not None:
                basis = rows[claim_at]
                gold_rows[at] |= {"claim_id": basis["id"], "claim_value": basis["value"]}
        await self._add_coverage(paired, gold_rows)
        return (
            [ScoredClaim(**rows[at]) for at in paired.predicted.in_file_order()],
            [ScoredGold(**gold_rows[at]) for at in paired.gold.in_file_order() if at in decided],
        )

    async def _mark_repeats(self, statements: Sequence[Statement], rows: Rows) -> None:
        """Extras that say what an earlier one says, and no more."""
        positions = [at for at, row in enumerate(rows) if row["outcome"] == "extra"]
        if len(positions) < 2:
            return
        extras = [statements[at] for at in positions]
        found = await self._matcher.match(extras, extras, only_same=True)
        same = {
            (at, link.gold)
            for at, links in enumerate(found)
            if not isinstance(links, Failure)
            for link in links
            if link.relation == "same" and link.ended == "neither" and link.whole
        }
        repeats = {at for at, other in same if other < at and (other, at) in same}
        for at, links in enumerate(found):
            if at in repeats:
                rows[positions[at]]["outcome"] = "duplicate"
            elif failure := failure_in(links):
                rows[positions[at]]["failure"] = _described(failure)

    async def _add_truths(
        self, statements: Sequence[Statement], rows: Rows, history: Sequence[Message]
    ) -> None:
        """Gold settles what it states or contradicts, and the history decides the rest."""
        asked = []
        for one, row in zip(statements, rows, strict=True):
            is_repeat = row["outcome"] == "duplicate"
            if row["outcome"] in ("wrong", "stale"):
                row["truth"] = row["outcome"]
            elif any(gold.key[0] == one.key[0] for gold in one.known):
                row["truth"] = "supported"
            elif "failure" not in row and row["outcome"] != "past" and (one.known or not is_repeat):
                asked.append((one, row))
        found = await self._matcher.trace([one for one, _ in asked], history) if asked else []
        for (one, row), support in zip(asked, found, strict=True):
            if isinstance(support, Failure):
                row["failure"] = _described(support)
            elif support.truth == "stale" and one.claim.is_superseded(self.now) and not one.known:
                row |= {"outcome": "past", "quote": support.quote}
            else:
                row |= {"truth": support.truth, "quote": support.quote, "part": support.part}
                # A repeat that adds something false is no mere repeat.
                adds_an_error = row["outcome"] == "duplicate" and support.truth in ERRORS
                if row["outcome"] == "extra" or adds_an_error:
                    row["outcome"] = support.truth

    async def _add_citations(
        self, statements: Sequence[Statement], rows: Rows, history: Sequence[Message]
    ) -> None:
        position = {message.id: at for at, message in enumerate(history)}
        to_check = {}
        for at, (one, row) in enumerate(zip(statements, rows, strict=True)):
            cited = {*one.claim.evidence, *(quote.message for quote in one.claim.quotes)}
            if not cited <= position.keys():
                row["citation"] = "unknown_message"
            elif not all(quote_holds(q, history[position[q.message]]) for q in one.claim.quotes):
                row["citation"] = "bad_quote"
            elif _traced_to(one, row) in cited:
                row["citation"] = "valid"
            elif cited:
                asked = one if row.get("truth") in TRUE else replace(one, known=())
                to_check[at] = (asked, sorted(position[name] for name in cited))
        answers = await self._matcher.confirm(list(to_check.values()), history) if to_check else []
        for at, answer in zip(to_check, answers, strict=True):
            if isinstance(answer, Failure):
                rows[at] |= {"citation": "failed", "failure": _described(answer)}
            else:
                rows[at]["citation"] = "valid" if answer else "not_backed"

    async def _add_coverage(self, paired: Paired, rows: Rows) -> None:
        pairing = paired.pairing
        gold, predicted = paired.gold.statements, paired.predicted.statements
        stated = pairing.stating("correct", wholly=True)
        for at in pairing.current:
            rows[at]["coverage"] = 2 if at in stated else None
        rest = [at for at in pairing.current if at not in stated]
        if paired.failures or not rest:
            return
        # A prediction that has the fact's time or value wrong covers none of it.
        usable = {
            one.key: one
            for one, decision in zip(predicted, pairing.decisions, strict=True)
            if decision.outcome not in ("stale", "past")
            and not (decision.outcome == "wrong" and one.is_bare)
            and not one.claim.is_superseded(self.now)
        }
        parts = pairing.stating("correct"), pairing.stating("partial")
        asked = [
            (gold[at], [predicted[n] for own in parts for n in own.get(at, ())]) for at in rest
        ]
        answers = await self._matcher.cover(asked, list(usable.values()))
        for at, answer in zip(rest, answers, strict=True):
            row = rows[at]
            if isinstance(answer, Failure):
                row["failure"] = _described(answer)
            elif row["outcome"] == "wrong":
                # A contradicted sentence may be partly right; a contradicted bare value is not.
                row["coverage"] = 0 if gold[at].is_bare else min(answer, 1)
            else:
                row["coverage"] = answer
                if answer == 2 and row["outcome"] == "missed":
                    row["outcome"] = "partial"


def _without_repeats_of_gold(
    person: str | None, gold: Sequence[Claim], predicted: Sequence[Claim]
) -> tuple[list[Claim], list[Claim]]:
    """What gold repeats counts once, and a run may repeat it as often at no cost."""
    aliases = person_aliases(person, gold, predicted)
    own = Side.of(gold, aliases).copies()
    repeats = {(one.key, copy) for one, copy in own if copy and not one.is_of_one_of_several}
    if not repeats:
        return list(gold), list(predicted)
    theirs = Side.of(predicted, aliases).copies()
    return (
        [one.claim for one, copy in own if (one.key, copy) not in repeats],
        [one.claim for one, copy in theirs if (one.key, copy) not in repeats],
    )


def _traced_to(statement: Statement, row: dict[str, Any]) -> str | None:
    """The message that was found to back the whole of a claim."""
    is_one_fact = len(claim_parts(statement.wording, bool(statement.claim.field))) == 1
    quote = row.get("quote")
    return quote.message if quote and row.get("truth") in TRUE and is_one_fact else None


def _described(failure: Failure) -> str:
    return f"{failure.kind}: {failure.reason}"
