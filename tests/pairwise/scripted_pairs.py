"""Judges of pairs, and the small inputs that their tests share."""

from grade.scripted_judge import labels_asked, section
from scripted_server import content


def by_merit(first, second):
    return {1: "first", 0: "tie", -1: "second"}[("good" in first) - ("good" in second)]


def judge(item, _criterion):
    return by_merit(item.first, item.second)


def preferring(decide=by_merit):
    def answer(body):
        label = decide(section(body, "first_reply"), section(body, "second_reply"))
        return content({name: {"reason": "Why.", "label": label} for name in labels_asked(body)})

    return answer


def side(*replies, **more):
    return [
        {"id": f"q{at}", "prompt": f"Question {at}?", "reply": reply, **more}
        for at, reply in enumerate(replies, 1)
    ]


def labels(result):
    return [one.label or one.failure or one.status for one in result.verdicts]
