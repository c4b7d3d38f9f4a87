"""Peak memory and time of `personajudge grade`, at some size and at ten times that.

python benchmarks/grade_scale.py [ITEMS]

Model time is not the subject: each reply equals its reference, so an exact rule settles it. What
is measured is reading, checking, summing up and writing. In the last case the people grow tenfold
with the items, each has 270 messages, and their items are interleaved.
"""

import csv
import json
import random
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from measuring import Cost, cost_of

ITEMS_A_PERSON = 100
MESSAGES_A_PERSON = 270
_RANDOM = random.Random(0)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlu", k=_RANDOM.randint(2, 9))) for _ in range(5000)]

Row = dict[str, str]


def text(words: int) -> str:
    return " ".join(_RANDOM.choices(_WORDS, k=words))


def items(count: int, people: int, *, cite: bool = False) -> Iterator[Row]:
    for at in range(count):
        reply = text(12)
        row = {"id": f"q{at}", "person": f"p{at % people}", "topic": f"t{at % 7}"}
        row |= {"prompt": text(60), "reply": reply, "reference": reply}
        yield row | {"evidence": f"m{at % MESSAGES_A_PERSON}"} if cite else row


def messages(people: int) -> Iterator[Row]:
    for at in range(MESSAGES_A_PERSON):
        role = "assistant" if at % 2 else "user"
        for person in range(people):
            yield {"id": f"m{at}", "person": f"p{person}", "role": role, "text": text(30)}


def write(path: Path, rows: Iterable[Row]) -> str:
    with path.open("w", newline="") as stream:
        for at, row in enumerate(rows):
            if path.suffix == ".csv":
                csv.writer(stream).writerows([row.values()] if at else [row, row.values()])
            else:
                stream.write(json.dumps(row) + "\n")
    return path.name


def inputs(case: str, count: int, folder: Path) -> list[str]:
    if case != "history":
        return [write(folder / f"items.{case}", items(count, people=50))]
    people = max(1, count // ITEMS_A_PERSON)
    history = write(folder / "history.jsonl", messages(people))
    return [write(folder / "items.jsonl", items(count, people, cite=True)), "--history", history]


def measure(case: str, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        given = [*inputs(case, count, Path(folder)), "--rubric", "answer"]
        cost = cost_of(
            "grade", *given, "--out", "verdicts.jsonl", "--cache-dir", "cache", folder=folder
        )
        with Path(folder, "verdicts.jsonl").open() as stream:
            if sum(json.loads(line)["label"] == "correct" for line in stream) != count:
                sys.exit("some verdicts are wrong or missing")
    return cost


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    print(f"{count:,} items -> {10 * count:,} items")
    for case in ("jsonl", "csv", "history"):
        figures = zip(measure(case, count), measure(case, 10 * count), strict=True)
        cells = (
            f"{name} {small:,.1f} -> {large:,.1f} ({large / small:.2f}x)"
            for name, (small, large) in zip(("peak MiB", "CPU s", "wall s"), figures, strict=True)
        )
        print(f"{case}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
