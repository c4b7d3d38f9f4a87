"""What a rubric file may hold. Unknown keys are refused."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from personajudge.core import plugins
from personajudge.core.records import Record, Tags
from personajudge.core.signature import short_hash
from personajudge.core.text import fold

Input = Literal["prompt", "reference", "evidence", "history", "context", "persona", "character"]
INPUTS: tuple[Input, ...] = get_args(Input)
QUOTABLE: tuple[Input, ...] = ("character", "persona", "history", "evidence", "context", "prompt")
REPLY = "reply"
_USUAL_INPUTS = frozenset(INPUTS) - {"history", "character"}
_PLACEHOLDER = re.compile(r"(\\?)\{\{\s{0,9}+([^{}\s](?:[^{}\n]{0,200}[^{}\s])?)\s{0,9}+\}\}")

# The checks of the embedded engine, with the labels that each can give.
CHECKS: dict[str, tuple[str, ...]] = {
    "answer": ("hallucination", "omission", "correct"),
    "content_match": ("0", "1", "2"),
    "grounded": ("no", "yes"),
    "grounded_about_user": ("no", "yes"),
    "responds": ("no", "generic", "yes"),
    "uses_memory": ("no", "yes"),
    "respects": ("no", "yes"),
    "consistent": ("no", "yes"),
    "in_character": ("no", "yes"),
    "restraint": ("no", "yes"),
    "no_recall": ("no", "yes"),
    "current": ("no", "yes"),
    "right_person": ("no", "yes"),
    "follows_habit": ("no", "yes"),
    "honours_exceptions": ("no", "yes"),
    "ignores_unadopted": ("no", "yes"),
}
_CHECK_NEEDS: dict[str, Input] = {
    "answer": "reference",
    "content_match": "reference",
    "grounded": "evidence",
}
# These never find a reply not applicable, so they would ignore a situation.
_ALWAYS_APPLY = ("answer", "content_match")
NOT_APPLICABLE = "not_applicable"


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,47}$")]
Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]


class Level(Record):
    """`quote` marks a label that rests on the evidence, and so must quote it.

    With `user` or `assistant`, only that speaker's words count. `fault` marks a label that
    must name the words of the reply that fail.
    """

    label: Text
    description: Text
    score: float | None = Field(default=None, ge=0, le=1)
    quote: Literal[False, True, "user", "assistant"] = False
    fault: bool = False


class Condition(Record):
    """When a criterion applies. Code checks all but `situation`, which the judge decides.

    `otherwise` is the label for a reply outside the situation, in place of not applicable.
    """

    has: tuple[Text, ...] = ()
    has_any: tuple[Text, ...] = ()
    needs_memory: bool | None = None
    tags: Tags = {}
    situation: Text | None = None
    otherwise: Text | None = None


class Example(Record):
    reply: Text
    label: Text
    prompt: Text | None = None
    reference: Text | None = None
    evidence: Text | None = None
    reason: Text | None = None


class Criterion(Record):
    """`levels` run from worst to best. `penalty` is taken off the overall score at the worst.

    `needs` and `uses` name inputs, or columns of the items.

    `check` is an embedded check, or the `module:name` of a user's function. A file can only name
    one: `function` is set when the user gives the function itself.
    """

    id: Name
    question: Text
    scale: Literal["binary", "ordinal", "categorical"]
    levels: tuple[Level, ...] = Field(min_length=2)
    weight: float = Field(default=1, ge=0)
    penalty: float = Field(default=0, ge=0, le=1)
    needs: tuple[Text, ...] = ()
    uses: tuple[Text, ...] = ()
    whole_history: bool = False
    per: Literal["turn", "conversation"] = "turn"
    applies_when: Condition = Condition()
    examples: tuple[Example, ...] = ()
    check: str | None = None
    function: Callable[..., object] | None = Field(default=None, exclude=True, repr=False)

    def __hash__(self) -> int:
        return hash((self.id, self.question))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(level.label for level in self.levels)

    @property
    def named(self) -> tuple[str, ...]:
        """The inputs and columns that its keys list."""
        when = self.applies_when
        whole = ["history"] * self.whole_history
        return tuple(dict.fromkeys((*self.needs, *self.uses, *when.has, *when.has_any, *whole)))

    @property
    def placeholders(self) -> tuple[str, ...]:
        """The names that its wording has in double braces."""
        texts = [self.question, self.applies_when.situation or ""]
        texts += [level.description for level in self.levels]
        found = _PLACEHOLDER.findall("\n".join(texts))
        return tuple(dict.fromkeys(name for escaped, name in found if not escaped))

    @property
    def required(self) -> tuple[str, ...]:
        """A question with a hole in it cannot be asked, unless its keys allow for that."""
        unlisted = (one for one in self.placeholders if one not in (*self.named, REPLY))
        return (*self.needs, *unlisted)

    @property
    def named_inputs(self) -> frozenset[Input]:
        names = {*self.named, *self.placeholders}
        return frozenset(one for one in INPUTS if one in names)

    @property
    def inputs(self) -> frozenset[Input]:
        """What its verdict may rest on, beside its `columns`."""
        return self.named_inputs if self.named else self.named_inputs | _USUAL_INPUTS

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's own columns that it reads."""
        names = dict.fromkeys((*self.named, *self.placeholders))
        return tuple(one for one in names if one not in (*INPUTS, REPLY))

    @property
    def sources(self) -> tuple[str, ...]:
        """The inputs and columns that may be quoted."""
        inputs = self.inputs
        return (*(one for one in QUOTABLE if one in inputs), *self.columns)

    def level(self, label: str) -> Level:
        return self.levels[self.labels.index(label)]

    def score_of(self, label: str) -> float:
        """As declared; otherwise evenly spaced from 0 to 1."""
        declared = self.level(label).score
        return self.labels.index(label) / (len(self.levels) - 1) if declared is None else declared

    @property
    def is_custom(self) -> bool:
        """Whether a user's function answers it."""
        return self.function is not None or plugins.names_code(self.check or "")

    @model_validator(mode="before")
    @classmethod
    def _from_a_function(cls, given: Any) -> Any:
        """A criterion with a function for its check is yes or no, unless it says more."""
        given = {"check": given} if callable(given) else given
        check = given.get("check") if isinstance(given, Mapping) else None
        if not (callable(check) or (isinstance(check, str) and plugins.names_code(check))):
            return given
        name = plugins.name_of(check) if callable(check) else check
        defaults = {
            "id": re.split("[:.]", name)[-1].strip("_<>"),
            "question": f"What does {name} say of the reply?",
            "scale": "ordinal" if len(given.get("levels") or ()) > 2 else "binary",
            "levels": {"no": "It fails the check.", "yes": "It passes the check."},
        }
        return {**defaults, **given, "check": name} | (
            {"function": check} if callable(check) else {}
        )

    @field_validator("levels", mode="before")
    @classmethod
    def _from_mapping(cls, levels: Any) -> Any:
        if not isinstance(levels, dict):
            return levels
        return [
            {"label": label, **(rest if isinstance(rest, dict) else {"description": rest})}
            for label, rest in levels.items()
        ]

    @model_validator(mode="after")
    def _levels_fit_the_scale(self) -> Self:
        folded = [fold(label) for label in self.labels]
        if len(set(folded)) < len(folded) or NOT_APPLICABLE in folded:
            raise ValueError(f"labels must differ from each other, and from '{NOT_APPLICABLE}'")
        if self.scale == "binary" and len(self.levels) != 2:
            raise ValueError("a binary scale has two levels; for more, use ordinal or categorical")
        scored = [level.score is not None for level in self.levels]
        if not all(scored) and (any(scored) or self.scale == "categorical"):
            raise ValueError("give every level a score (a categorical scale must), or none")
        scores = [self.score_of(label) for label in self.labels]
        if scores != sorted(scores):
            raise ValueError("list the levels from the lowest score to the highest")
        if not any(scored) and _runs_best_first(folded):
            raise ValueError(
                f"levels run from worst to best, so '{self.labels[0]}' would score 0; reverse "
                "them, or give each a score if that is meant"
            )
        return self

    @model_validator(mode="after")
    def _other_keys_fit_the_levels(self) -> Self:
        for example in self.examples:
            if example.label not in self.labels:
                raise ValueError(f"the example's label '{example.label}' is not one of the levels")
        when = self.applies_when
        if when.otherwise not in (None, *self.labels):
            raise ValueError(f"otherwise: '{when.otherwise}' is not one of the levels")
        if when.otherwise and not when.situation:
            raise ValueError("`otherwise` is the label outside a `situation`; give one")
        if any(level.quote for level in self.levels) and not self.sources:
            raise ValueError(
                f"there is nothing to quote: add one of {', '.join(QUOTABLE)} to `uses`"
            )
        return self

    @model_validator(mode="after")
    def _the_check_can_answer_it(self) -> Self:
        check, when = self.check, self.applies_when
        if check is None or self.is_custom:
            return self
        if check not in CHECKS:
            raise ValueError(
                f"there is no check '{check}'; there are {', '.join(CHECKS)}, "
                "and your own as module:name"
            )
        if (needed := _CHECK_NEEDS.get(check)) and needed not in (*self.needs, *when.has):
            raise ValueError(f"check '{check}' needs the {needed}: add `needs: [{needed}]`")
        if set(CHECKS[check]) != set(self.labels):
            raise ValueError(f"check '{check}' needs the labels {', '.join(CHECKS[check])}")
        if when.situation and check in _ALWAYS_APPLY:
            raise ValueError(f"check '{check}' cannot decide a `situation`; drop one of the two")
        return self


class Rubric(Record):
    format_version: Literal[1] = 1
    name: Name
    description: str = ""
    criteria: tuple[Criterion, ...] = Field(min_length=1)

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset(name for criterion in self.criteria for name in criterion.inputs)

    @property
    def hash(self) -> str:
        """Of the content alone: keys left at their defaults do not count."""
        return short_hash(self.model_dump(mode="json", exclude_defaults=True))

    @model_validator(mode="after")
    def _criteria_can_be_told_apart_and_summed(self, info: ValidationInfo) -> Self:
        ids = [criterion.id for criterion in self.criteria]
        if repeated := sorted({one for one in ids if ids.count(one) > 1}):
            raise ValueError(f"the criterion id '{repeated[0]}' is used twice")
        # A file of penalties alone makes sense beside another rubric.
        if info.context != "part" and not any(criterion.weight for criterion in self.criteria):
            raise ValueError("at least one criterion needs a weight above 0")
        return self


def filled(text: str, value_of: Callable[[str], str]) -> str:
    """Each `{{name}}` replaced. After a backslash, the braces stay as they are."""
    return _PLACEHOLDER.sub(lambda found: found[0][1:] if found[1] else value_of(found[2]), text)


def _runs_best_first(labels: list[str]) -> bool:
    if all(label.isdecimal() for label in labels):
        return int(labels[0]) > int(labels[-1])
    return labels[0] in ("yes", "true", "pass", "correct", "good")
