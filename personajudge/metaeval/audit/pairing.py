"""Setting each item's human majority beside its verdict, and accounting for the other items."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, get_args

from personajudge.core.records import Label
from personajudge.metaeval.audit.results import LeftOut
from personajudge.metaeval.audit.sides import Side


class Pair(NamedTuple):
    id: str
    human: str
    judge: str


@dataclass(frozen=True)
class Pairing:
    """`unjudged` has the people's label of each item that the judge gave none."""

    pairs: list[Pair]
    unjudged: dict[str, str]
    left_out: dict[LeftOut, list[str]]
    most_raters: int


def pair_items(human: Side, judge: Side) -> Pairing:
    pairs, unjudged = [], {}
    left_out: dict[LeftOut, list[str]] = {why: [] for why in get_args(LeftOut)}
    most_raters = 0
    for item in sorted(human.by_id.keys() | judge.by_id.keys()):
        votes = [label for row in human.by_id.get(item, []) if (label := human.label_of(row))]
        verdict = _only_verdict(judge, judge.by_id.get(item, []))
        most_raters = max(most_raters, len(votes))
        if not votes:
            left_out["missing_from_human"].append(item)
            continue
        majority = _majority(votes)
        judged = judge.label_of(verdict) if verdict and verdict.status == "scored" else None
        if majority and judged is None:
            unjudged[item] = majority
        if verdict is None:
            left_out["missing_from_judge"].append(item)
        elif verdict.status != "scored":
            left_out[verdict.status].append(item)
        elif judged is None:
            left_out["blank"].append(item)
        elif majority is None:
            left_out["ties"].append(item)
        else:
            pairs.append(Pair(item, majority, judged))
    return Pairing(pairs, unjudged, left_out, most_raters)


def _majority(votes: list[str]) -> str | None:
    if len(votes) == 1:
        return votes[0]
    (leader, most), *runner_up = Counter(votes).most_common(2)
    return None if runner_up and runner_up[0][1] == most else leader


def _only_verdict(judge: Side, rows: list[Label]) -> Label | None:
    for row in rows[1:]:
        if (row.status, judge.label_of(row)) != (rows[0].status, judge.label_of(rows[0])):
            raise judge.error(
                row,
                "id",
                f"'{row.id}' has two different verdicts",
                "keep one verdict for each item and criterion; several raters belong in --human",
            )
    return rows[0] if rows else None
