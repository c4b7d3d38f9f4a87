"""What the checks of `companion` and `character` share.

A check asks an adapter about pairs of texts, in steps, and ends with a `Finding`. Fitted layers
turn its features into the probability of each label.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from personajudge.core.english.words import content_words
from personajudge.core.models.embedded import EmbeddedModels, Features, Layer, shipped_layer
from personajudge.core.models.embedded.models import Probabilities
from personajudge.core.models.embedded.weights import PinnedModel
from personajudge.core.records import Message, Quote
from personajudge.core.text import word_count
from personajudge.judge.cases import Case
from personajudge.judge.embedded.shared import TextPair
from personajudge.judge.protocol import Judgment, not_applicable, scored
from personajudge.rubrics.schema import NOT_APPLICABLE

T = TypeVar("T")
Steps = Generator[Sequence[TextPair], list[Probabilities], T]

_FILLER_WORDS = 2


class Finding(NamedTuple):
    """`words` are those of the reply that come nearest to failing, and `against` is why.

    `applies` settles whether a reply with no fault is in the situation; otherwise a layer does.
    """

    features: Features
    words: str = ""
    against: Quote | None = None
    backing: tuple[Quote, ...] = ()
    applies: bool | None = None


class Learned(NamedTuple):
    """`find` gives a judgment itself where an exact rule decides.

    `reasons` has one for each label; `{words}` in it are the finding's. `situation` names the
    layer that tells whether the criterion applies. A fault that is found shows that it does, but
    one of omission is `only_in_situation` too.
    """

    model: PinnedModel
    find: Callable[["Reader", Case], Steps[Finding | Judgment]]
    reasons: Mapping[str, str]
    situation: str | None = None
    only_in_situation: tuple[str, ...] = ("yes",)


class Reader:
    """For one batch of cases. Their checks share most of what they search for and read."""

    def __init__(self, models: EmbeddedModels) -> None:
        self.models = models
        self._read: dict[tuple[PinnedModel, TextPair], Probabilities] = {}
        self._made: dict[tuple[object, int], object] = {}

    def once(self, make: Callable[[Case, EmbeddedModels], T], case: Case) -> T:
        if (make, id(case)) not in self._made:
            self._made[make, id(case)] = make(case, self.models)
        return self._made[make, id(case)]  # type: ignore[return-value]

    def findings(self, check: Learned, cases: Sequence[Case]) -> list[Finding | Judgment]:
        return self.run(check.model, [check.find(self, case) for case in cases])

    def run(self, model: PinnedModel, searches: Sequence[Steps[T]]) -> list[T]:
        """All advance one step at a time, so that the model reads in batches."""
        running = dict(enumerate(searches))
        answers: dict[int, list[Probabilities] | None] = dict.fromkeys(running)
        found: dict[int, T] = {}
        while answers:
            asked = {}
            for at, answer in answers.items():
                try:
                    asked[at] = next(running[at]) if answer is None else running[at].send(answer)
                except StopIteration as end:
                    found[at] = end.value
            keys = dict.fromkeys((model, pair) for own in asked.values() for pair in own)
            new = [key for key in keys if key not in self._read]
            read = self.models.read([pair for _, pair in new], model)
            self._read.update(zip(new, read, strict=True))
            answers = {at: [self._read[model, pair] for pair in own] for at, own in asked.items()}
        return [found[at] for at in running]


def chances_of(
    check: Learned, finding: Finding, layer: Layer, situation: Layer | None
) -> Probabilities:
    chances = layer.probabilities(finding.features)
    applies = float(finding.applies is not False)
    if situation and finding.applies is None:
        applies = situation.probabilities(finding.features)["yes"]
    within = {label: chances[label] * applies for label in check.only_in_situation}
    outside = sum(chances[label] for label in within) * (1 - applies)
    return chances | within | {NOT_APPLICABLE: outside}


def likeliest(chances: Probabilities) -> str:
    """A fault must be likelier than not, however the other labels share the rest."""
    sound = ("yes", NOT_APPLICABLE)
    is_sound = sum(chances[label] for label in sound) >= 0.5
    return max((one for one in chances if (one in sound) == is_sound), key=chances.__getitem__)


def _judgment(check: Learned, case: Case, finding: Finding, chances: Probabilities) -> Judgment:
    label = likeliest(chances)
    reason = check.reasons[label].format(words=repr(finding.words))
    if label == NOT_APPLICABLE:
        return not_applicable(reason, round(chances[label], 4))
    faults = [case.reply_quote(finding.words), finding.against]
    quotes = finding.backing if label == "yes" else [*filter(None, faults)]
    return scored(label, reason, chances[label], quotes)


def judge_by(
    reader: Reader, name: str, check: Learned, fitted: Mapping[str, Layer], cases: Sequence[Case]
) -> list[Judgment]:
    """The check's layer has its name."""
    layer = fitted.get(name) or shipped_layer(name)
    situation = shipped_layer(check.situation) if check.situation else None
    return [
        _judgment(check, case, one, chances_of(check, one, layer, situation))
        if isinstance(one, Finding)
        else one
        for case, one in zip(cases, reader.findings(check, cases), strict=True)
    ]


def says_something(reply: str) -> bool:
    return word_count(reply) > _FILLER_WORDS and bool(content_words(reply))


def with_gaps_as_sessions(runs: Sequence[Sequence[Message]]) -> list[Message]:
    """So that no excerpt joins two messages that did not follow each other."""
    return [
        one.model_copy(update={"session": f"{at}:{one.session}"})
        for at, run in enumerate(runs)
        for one in run
    ]
