"""A scripted LLM that answers HaluMem's batched questions with labels that a test chooses."""

import re

from scripted_server import content

from personajudge.suites.halumem import llm

_USUAL = {
    "coverage": {"label": "all"},
    "accuracy": {"label": "all", "in_gold": True, "only_assistant_said": False, "quote": None},
    "update": {"label": "Correct"},
    "answer": {"label": "Omission"},
}


def task_of(body):
    tasks = {"coverage": llm.COVERAGE, "accuracy": llm.ACCURACY, "update": llm.UPDATE}
    instructions = body["messages"][0]["content"]
    return next((name for name, text in tasks.items() if text in instructions), "answer")


def entries(body, section):
    found = re.search(rf"<({section}[-\w]*)>\n(.*?)\n</\1>", body["messages"][1]["content"], re.S)
    return re.split(r"(?m)^\[\d+\] ", found[2])[1:] if found else []


def judging(decide=lambda _task, _item: {}):
    """`decide` gives the fields in which an item's row differs from the usual."""

    def script(body):
        task = task_of(body)
        rows = [
            {"item": number, "reason": "scripted", **_USUAL[task], **decide(task, item.strip())}
            for number, item in enumerate(entries(body, "items"), 1)
        ]
        return content({"items": rows[::-1]})

    return script
