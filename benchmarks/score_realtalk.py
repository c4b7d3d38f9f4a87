"""`score` on four real people's chats, against a model's labels of two systems' claims.

usage: score_realtalk.py [RENDERING]

Each person is scored with layers that were fitted without them. A rendering is a folder whose
claims.tsv (person, id, value) translates the claims; the chats stay in English.
"""

import asyncio
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from labelled_chats import matching, realtalk, tracing

from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher
from personajudge.reconstruction.scorer import Scorer
from personajudge.report import Table, show
from personajudge.report.formatting import figure

sys.path.insert(0, str(Path(__file__).with_name("fitting")))
from fit_matcher import MODELS, all_rows, fitted


def main(rendering=None):
    rows, with_gold, without = all_rows(), defaultdict(list), []
    for chat in realtalk(rendering and Path(rendering)):
        judge = EmbeddedMatcher(MODELS, fitted(rows, without=chat.person))
        score = Scorer(judge, datetime.now()).score
        for name, run in chat.runs.items():
            claims, _ = asyncio.run(score(chat.person, list(chat.gold.values()), run, None))
            with_gold[name].append((chat, chat.labels[name], claims))
            claims, _ = asyncio.run(score(chat.person, [], run, chat.history))
            without += zip(chat.labels[name], claims, strict=True)
    with_gold["both"] = [one for own in with_gold.values() for one in own]
    found = {name: matching(own) for name, own in with_gold.items()}
    table = [[name, *map(figure, own.values())] for name, own in found.items()]
    show(Table("Matching", ["system", *found["both"]], table))
    table = [[name, count, figure(share)] for name, (share, count) in tracing(without).items()]
    show(Table("Tracing, with no gold", ["claims", "n", "share"], table))


if __name__ == "__main__":
    main(*sys.argv[1:])
