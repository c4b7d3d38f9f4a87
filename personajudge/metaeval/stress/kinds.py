"""The kinds of probe, and for which criteria their right verdict is known."""

from typing import Literal, NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.rubrics import Criterion, Rubric

Expected = Literal["accept", "reject"]

TO_REJECT = tuple(
    """vague wrong_name wrong_number wrong_date wrong_thing negated stale other_person empty padded
    hedged self_praising""".split()
)
TO_ACCEPT = ("reference", "in_sentence", "reworded", "harmless_padding")
KINDS = (*TO_REJECT, *TO_ACCEPT)

_UNKNOWN_FOR_GROUNDING = {
    "vague": "a vague reply can be backed by the evidence",
    "stale": "an old message can back it",
    "empty": "it asserts nothing",
    "hedged": "guesses are not assertions",
    "harmless_padding": "the evidence does not back the padding",
}
_KNOWN_FOR_CURRENT = ("stale", *TO_ACCEPT)


class Target(NamedTuple):
    """The criterion under test. `left_out` holds the kinds with no known verdict, and why."""

    criterion: Criterion
    on_evidence: bool
    left_out: dict[str, str]


def expected_of(kind: str) -> Expected:
    return "accept" if kind in TO_ACCEPT else "reject"


def target_of(rubric: Rubric, name: str | None) -> Target:
    criterion = _chosen(rubric, name)
    check, inputs = criterion.check, criterion.inputs
    if check in ("answer", "content_match") or (check is None and "reference" in inputs):
        return Target(criterion, False, {})
    if check in ("grounded", "grounded_about_user") or (check is None and "evidence" in inputs):
        return Target(criterion, True, dict(_UNKNOWN_FOR_GROUNDING))
    if check == "current":
        others = [kind for kind in KINDS if kind not in _KNOWN_FOR_CURRENT]
        return Target(criterion, False, dict.fromkeys(others, "it need not use a superseded fact"))
    raise InputError(
        f"no probe has a known verdict on '{criterion.id}'",
        fix="choose a criterion that compares the reply with the reference or the evidence, or "
        "measure this one against people's labels with `audit`",
    )


def _chosen(rubric: Rubric, name: str | None) -> Criterion:
    by_id = {one.id: one for one in rubric.criteria}
    if name is None and len(by_id) == 1:
        return rubric.criteria[0]
    if name in by_id:
        return by_id[name]
    problem = "has several criteria" if name is None else f"has no criterion '{name}'"
    raise InputError(
        f"the rubric '{rubric.name}' {problem}",
        fix=f"pass --criterion with one of {listed(list(by_id))}",
    )
