"""The regression gate."""

from collections.abc import Sequence

from personajudge.metaeval.compare.results import Change, Comparison, Gate, GateOn

_MOST_UNVERIFIED = 0.5
_UNKNOWN = "all that failed, is absent or stopped being applicable counts against the system"
_RULES: dict[GateOn, str] = {
    "difference": "no figure worsens by more than {:g}, even when " + _UNKNOWN,
    "interval": "no figure worsens by more than {:g} anywhere in its 95% interval, nor when "
    + _UNKNOWN,
}


def check_gate(comparisons: Sequence[Comparison], max_drop: float, on: GateOn) -> Gate:
    misses = tuple(
        f"{one.system}, {name}: {why}"
        for one in comparisons
        for name, change in one.criteria.items()
        if (why := _why_missed(change, max_drop, on))
    )
    if not any(change.n for one in comparisons for change in one.criteria.values()):
        misses = misses or ("nothing was scored on both sides",)
    rule = _RULES[on].format(max_drop)
    return Gate(max_drop=max_drop, on=on, rule=rule, passed=not misses, misses=misses)


def _why_missed(change: Change, max_drop: float, on: GateOn) -> str | None:
    if change.left_out.keys() == {"not_applicable_in_both"} and not change.n:
        return None
    if change.difference is None or change.bounds is None:
        return f"the difference is {change.reason or 'undefined'}"
    if change.unverified > _MOST_UNVERIFIED:
        return f"{change.unverified:.0%} of one side's claims are unverified"
    sign, drop = (1, "rise") if change.lower_is_better else (-1, "drop")
    if (seen := sign * change.difference) > max_drop:
        return f"it {drop}s by {seen:.4g}"
    if (worst := max(sign * end for end in change.bounds)) > max_drop:
        return f"with {change.undecided}, it may {drop} by {worst:.4g}"
    if on == "difference":
        return None
    if change.interval is None:
        return change.reason
    worst = max(sign * end for end in change.interval)
    return f"the interval allows a {drop} of {worst:.4g}" if worst > max_drop else None
