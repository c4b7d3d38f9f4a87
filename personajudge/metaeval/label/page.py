"""The labelling page: one file, which can load nothing and send nothing."""

import json
from base64 import b64encode

from personajudge.core.pages import page_environment
from personajudge.core.records import FORMAT_VERSION
from personajudge.metaeval.label.cards import Sample, guidance


def render_page(sample: Sample) -> str:
    criteria = [
        {
            "id": one.id,
            "question": one.question,
            "levels": [level.model_dump(include={"label", "description"}) for level in one.levels],
            "guidance": list(guidance(one)),
            "otherwise": one.applies_when.otherwise,
        }
        for one in sample.rubric.criteria
    ]
    unseen = [{"id": entry.id, **sample.unseen(entry)} for entry in sample.entries]
    environment = page_environment("personajudge.metaeval.label", ["page.css"], ["page.js"])
    return environment.get_template("page.html").render(
        format_version=FORMAT_VERSION,
        rubric=sample.rubric.name,
        data={
            "sample": sample.name,
            "ofClaims": sample.of_claims,
            "criteria": criteria,
            "cards": [entry.card.model_dump() for entry in sample.entries],
            # Encoded, so that a look at the source does not show the strata either.
            "unseen": b64encode(json.dumps(unseen).encode()).decode(),
        },
    )
