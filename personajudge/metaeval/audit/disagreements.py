"""The disagreements most worth reading, with what the judge said for itself."""

from collections import Counter
from collections.abc import Mapping, Sequence

from personajudge.core.records import Item, Label, Verdict
from personajudge.metaeval.audit.clusters import cell
from personajudge.metaeval.audit.pairing import Pair
from personajudge.metaeval.audit.results import Citation, Disagreement
from personajudge.metaeval.audit.scales import Scale
from personajudge.metaeval.audit.sides import Side, structured_tag

_REASON_COLUMNS = ("reason", "explanation", "rationale", "reasoning")


def worst_disagreements(
    pairs: Sequence[Pair],
    human: Side,
    judge: Side,
    scale: Scale,
    items: Mapping[str, Item],
    most: int,
) -> tuple[Disagreement, ...]:
    """Farthest apart on the scale first; then where the raters, and then the judge, were surest."""

    def votes(pair: Pair) -> Counter[str]:
        return Counter(label for row in human.by_id[pair.id] if (label := human.label_of(row)))

    def badness(pair: Pair) -> tuple[float, ...]:
        steps = abs(scale.labels.index(pair.human) - scale.labels.index(pair.judge))
        cast = votes(pair)
        confidence = judge.by_id[pair.id][0].tags.get("confidence")
        return (
            steps if scale.has_order else 1,
            cast[pair.human] / cast.total(),
            cast[pair.human],
            confidence if isinstance(confidence, int | float) else 0,
        )

    def described(pair: Pair) -> Disagreement:
        verdict, item = judge.by_id[pair.id][0], items.get(pair.id)
        return Disagreement(
            id=pair.id,
            human=pair.human,
            judge=pair.judge,
            votes=dict(sorted(votes(pair).items())),
            reason=next(filter(None, (cell(verdict, name) for name in _REASON_COLUMNS)), None),
            quotes=_citations(verdict),
            prompt=item.prompt if item else None,
            reply=item.reply if item else claim_text(verdict),
            reference=item.reference if item else (),
            item_hash=cell(verdict, "item_hash") or None,
        )

    differing = [pair for pair in pairs if pair.human != pair.judge]
    return tuple(map(described, sorted(differing, key=badness, reverse=True)[:most]))


def claim_text(row: Label | Verdict) -> str | None:
    """What a row of `score --out` is about, since its id is a hash."""
    if not {"run", "field", "value"} <= row.tags.keys():
        return None
    field, value = row.tags["field"], row.tags["value"]
    return f"{field}: {value}" if field else str(value)


def _citations(verdict: Label) -> tuple[Citation, ...]:
    given = structured_tag(verdict, "quotes")
    quotes = (
        one if isinstance(one, dict) else {"text": one}
        for one in (given if isinstance(given, list) else [given])
    )
    return tuple(
        Citation(**{key: str(quote[key]) for key in Citation.model_fields if quote.get(key)})
        for quote in quotes
        if quote.get("text")
    )
