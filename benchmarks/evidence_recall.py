"""How often a message that a reply should rest on reaches an LLM judge, with `evidence` hidden.

The search was tuned on other probes of these chats, and on LoCoMo's first four conversations.

usage: python benchmarks/evidence_recall.py [MORE_REPLIES.jsonl ...]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from public_data import DATA, json_lines

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.prompting import estimate_tokens, tagged
from personajudge.core.models.settings import engine_settings
from personajudge.core.readers import read_histories
from personajudge.core.records import Item
from personajudge.judge.case_builder import CaseBuilder
from personajudge.judge.recall import HISTORY_TOKENS
from personajudge.judge.sections import sections_of
from personajudge.report import Table, show
from personajudge.rubrics import load_rubric

TUNED_ON = 4


def realtalk(path):
    rows = [one for one in json_lines(path) if one.get("needs_memory") and one.get("evidence")]
    return DATA / "realtalk" / "history.jsonl", rows


def locomo():
    """Questions about what the first speaker said, each with a reply that gives no hint."""
    history, rows = [], []
    for one in json.loads((DATA / "locomo" / "locomo7.json").read_text("utf-8"))[TUNED_ON:]:
        chat, person = one["conversation"], one["sample_id"]
        messages = [
            {"id": turn["dia_id"], "text": turn["text"], "person": person, "session": session}
            | {"role": "user" if turn["speaker"] == chat["speaker_a"] else "assistant"}
            for session, turns in chat.items()
            if isinstance(turns, list)
            for turn in turns
        ]
        own = {message["id"] for message in messages if message["role"] == "user"}
        history += messages
        rows += [
            {"person": person, "prompt": asked["question"], "evidence": asked["evidence"]}
            | {"reply": "I'm not sure.", "kind": "generic"}
            for asked in one["qa"]
            if "answer" in asked and asked["evidence"] and set(asked["evidence"]) <= own
        ]
    return history, rows


def measured(history, rows, tokens, models):
    rubric = load_rubric("companion")
    builder = CaseBuilder(rubric, read_histories(history), None, models, history_tokens=tokens)
    reached, sizes = defaultdict(list), []
    for row in rows:
        item = Item(id="", person=row["person"], prompt=row["prompt"], reply=row["reply"])
        shown = sections_of(builder.case(item), rubric.criteria)
        for kind in (row["kind"], "all"):
            reached[kind].append(any(one.id in row["evidence"] for one in shown.messages))
        sizes.append(estimate_tokens(tagged(shown.texts)))
    shares = (f"{sum(reached[kind])}/{len(reached[kind])}" for kind in ("good", "generic", "all"))
    return [tokens, *shares, round(mean(sizes))]


def main():
    files = [DATA / "realtalk" / "replies.jsonl", *map(Path, sys.argv[1:])]
    sets = {path.name: realtalk(path) for path in files} | {"LoCoMo": locomo()}
    settings = engine_settings()
    with open_cache(settings) as cache:
        models = EmbeddedModels(settings, cache)
        rows = [
            [name, *map(str, measured(*data, tokens, models))]
            for name, data in sets.items()
            for tokens in (2000, HISTORY_TOKENS)
        ]
    header = ["data", "allowance", "good replies", "generic", "all", "tokens shown"]
    show(Table("Replies for which a cited message is shown", header, rows))


if __name__ == "__main__":
    main()
