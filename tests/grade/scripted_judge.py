"""A judge for the scripted server, and the small inputs that the grading tests share."""

import re

from scripted_server import content


def item(reply="Porto", id="q1", **more):
    return {"id": id, "prompt": "Where do I live?", "reference": "Porto", "reply": reply, **more}


def items(*replies):
    return [item(reply, f"q{at}") for at, reply in enumerate(replies, 1)]


def chat(*texts, **more):
    """Messages m1, m2... They are the user's unless they begin with `AI: `."""
    return [
        {
            "id": f"m{at}",
            "role": "assistant" if text.startswith("AI: ") else "user",
            "text": text.removeprefix("AI: "),
            **more,
        }
        for at, text in enumerate(texts, 1)
    ]


def criterion(id="kind", **more):
    levels = {"no": "It is not.", "yes": "It is."}
    return {"id": id, "question": f"Is it {id}?", "scale": "binary", "levels": levels, **more}


def rubric(*criteria):
    return {"name": "own", "criteria": list(criteria or [criterion()])}


def said(label, *quotes):
    cited = [{"message": number, "text": text} for number, text in quotes]
    return {"reason": "Because.", "quotes": cited, "label": label}


def question_of(body):
    return body["messages"][1]["content"]


def section(body, name):
    """The text between the real tags, which the question's first line may name."""
    mark = re.match(r"Only tags ending in (\S+)", question_of(body))
    tag = name + (mark[1] if mark else "")
    found = re.search(rf"<{tag}>\n(.*?)\n</{tag}>", question_of(body), re.DOTALL)
    return found and found[1]


def labels_asked(body):
    """For each criterion in the request's schema, its labels."""
    schema = body["response_format"]["json_schema"]["schema"]
    return {
        name: schema["$defs"][field["$ref"].rpartition("/")[2]]["properties"]["label"]["enum"]
        for name, field in schema["properties"].items()
    }


def judging(decide=None, **fixed):
    """Gives a criterion its `fixed` grade, or `decide(reply, criterion)`, or its best label."""

    def grade_of(body, name, labels):
        given = fixed.get(name) or (decide and decide(section(body, "reply"), name))
        given = given or [one for one in labels if one != "not_applicable"][-1]
        # A label that finds a fault blames the whole reply, unless the test says otherwise.
        blamed = {"fault": section(body, "reply") or ""}
        return blamed | (said(given) if isinstance(given, str) else given)

    return lambda body: content(
        {name: grade_of(body, name, labels) for name, labels in labels_asked(body).items()}
    )


def by_reply(**responses):
    """Each named reply gets its response; the others get the best label."""
    return lambda body: responses.get(section(body, "reply")) or judging()(body)


def outcomes(result):
    return [one.label or one.failure or one.status for one in result.verdicts]
