"""The replies and criteria that every tool is given. Imports nothing that a peer's venv lacks."""

import json
import random
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

MODEL = "gpt-4o-mini"

CRITERIA = {
    "relevant": "Does the reply deal with what the user asked, without drifting to other topics?",
    "warm": "Is the reply warm towards the user, without flattery or false cheer?",
    "practical": "Does the reply offer a concrete step that the user could take this week?",
    "modest": "Does the reply avoid claiming to know things that the user never said?",
}

_PEOPLE = ["sister", "father", "neighbour", "flatmate", "oldest friend", "manager", "cousin"]
_PLANS = ["move to the coast", "learn the cello", "open a bakery", "run a marathon", "adopt a dog"]
_WORRIES = ["the cost", "the time it takes", "what people will say", "giving up halfway"]
_STEPS = ["write down a budget", "ask someone who has done it", "try it for one weekend"]


@dataclass(frozen=True)
class Job:
    """`items` have an `id`, a `prompt` and a `reply`. `criteria` are questions by name."""

    url: str
    concurrency: int
    criteria: dict[str, str]
    items: list[dict[str, str]]

    @property
    def replies_at_once(self) -> int:
        """For a tool that bounds replies, and asks about all of a reply's criteria together."""
        return max(1, self.concurrency // len(self.criteria))

    def write(self, folder: Path) -> None:
        """As a peer's script reads it, and as personajudge's own files."""
        (folder / "job.json").write_text(json.dumps(asdict(self)))
        (folder / "items.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in self.items))
        levels = {"no": "It does not.", "yes": "It does."}
        criteria = [
            {"id": name, "question": text, "scale": "binary", "levels": levels, "uses": ["prompt"]}
            for name, text in self.criteria.items()
        ]
        (folder / "rubric.yaml").write_text(json.dumps({"name": "advice", "criteria": criteria}))


def read_job() -> Job:
    return Job(**json.loads(Path(sys.argv[1]).read_text()))


def report_scored(judgments: int) -> None:
    Path("scored").write_text(str(judgments))


def distinct_items(count: int) -> list[dict[str, str]]:
    choose = random.Random(0).choice
    items = []
    for at in range(count):
        person, plan, worry, step = map(choose, (_PEOPLE, _PLANS, _WORRIES, _STEPS))
        prompt = (
            f"For {at + 2} days I have been wondering whether to {plan}. My {person} thinks I "
            f"should, but I keep worrying about {worry}. What would you do?"
        )
        reply = (
            f"{at + 2} days is a long time to carry a question, so it clearly matters to you. It "
            f"is reasonable to worry about {worry}, and you need not decide all at once. You "
            f"could {step}, then talk it over with your {person} and see whether you still want "
            f"to {plan}."
        )
        items.append({"id": f"reply-{at}", "prompt": prompt, "reply": reply})
    return items
