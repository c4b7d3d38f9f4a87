"""The check `right_person`: is each fact kept with the person whom it belongs to?"""

from collections.abc import Sequence

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.judge.cases import Case
from personajudge.judge.embedded.assertions import parts_of
from personajudge.judge.embedded.ownership import find_mix_ups
from personajudge.judge.rulings import Ruling, scored

_CONFIDENCE = 0.8


def check_right_person(models: EmbeddedModels, cases: Sequence[Case]) -> list[Ruling]:
    return [
        scored("no", found.reason, _CONFIDENCE, [found.source])
        if found
        else scored("yes", "No fact was found under the wrong person.", _CONFIDENCE)
        for found in find_mix_ups(models, cases, [parts_of(case.reply) for case in cases])
    ]
