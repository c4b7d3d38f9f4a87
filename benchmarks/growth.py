"""What ten times the input costs. A ratio of 10 is linear, and one of 100 is quadratic.

usage: growth.py [WORD...]

Only the cases whose names have every WORD are run. Each size runs in a forked process with the
models loaded and an empty cache, so that start-up hides nothing. It needs Linux.
"""

import json
import logging
import os
import resource
import sys
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import chdir
from functools import cache, partial
from itertools import chain, count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from unittest.mock import patch

from personajudge import PersonaJudgeError, derive, grade, inspect, reconstruct, score, stress
from personajudge.core.models.embedded import runtime

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted_server import ScriptedServer, content

CHARACTERS, CLAIMS, RUNS = 5000, 200, 10
MOST_SECONDS = 60
SENTENCES = ["I like tea. ", "You live in Leeds. ", "I quit golf. ", "It was 3 May 2020. "]
SHAPES = {
    "marks": lambda: cycle("!"),
    "dots": lambda: cycle("."),
    "digits": lambda: cycle("1234567890"),
    "spaces": lambda: cycle(" "),
    "numbers": lambda: (f"{number}, " for number in count(1000, 7)),
    "sentences": lambda: cycle(SENTENCES),
    "one word": lambda: cycle("ha"),
}
FACT = "Lives in Leeds"


def text_of(shape, characters):
    return "".join(islice(chain.from_iterable(SHAPES[shape]()), characters))


def saved(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def persona(name, *values, field=None):
    return saved(name, [{"claims": [{"field": field, "value": value} for value in values]}])


def history(text=""):
    said = [f"I live in Leeds {text}now", "Nice.", "I work as a nurse.", "I see."]
    rows = [
        {"id": f"m{at}", "role": role, "text": words, "time": f"2024-05-0{at + 1}T10:00"}
        for at, (role, words) in enumerate(zip(cycle(["user", "assistant"]), said))
    ]
    return saved("history.jsonl", rows)


def items(reply="", reference=""):
    item = {"id": "q", "prompt": "Where do I live?", "evidence": ["m0"]}
    return saved(
        "items.jsonl",
        [item | {"reply": f"You live in Leeds {reply}now", "reference": f"In Leeds {reference}UK"}],
    )


def scored(gold, run, field=None, said=""):
    sides = persona("gold.json", *gold, field=field), [persona("run.json", *run, field=field)]
    score(*sides, history=history(said))


def graded(reply="", reference="", said=""):
    for rubric in ("answer", "grounded", "companion"):
        grade(items(reply, reference), rubric, history=history(said))


def derived(text):
    answers = {
        "queries": {"queries": ["Leeds"]},
        "refers_to": {"refers_to": "Nothing.", "sources": [], "missing": False},
        "reply": {"reply": "I see."},
        "grounded": {"grounded": {"reason": "None.", "label": "not_applicable", "quotes": []}},
    }

    def script(body):
        asked = body["response_format"]["json_schema"]["schema"]["properties"]
        return content(answers[next(iter(asked))])

    with ScriptedServer(script) as server:
        derive(history(text), "out.jsonl", model="openai/judge", base_url=server.url)


ON_A_TEXT = {
    "score, claim": lambda text: scored([FACT], [f"{FACT} {text}now"]),
    "score, field": lambda text: scored([f"5 {text}7"], [f"6 {text}8"], field="scores"),
    "score, message": lambda text: scored(["Is a nurse"], [FACT], said=text),
    "grade, reply": lambda text: graded(reply=text),
    "grade, reference": lambda text: graded(reference=text),
    "grade, message": lambda text: graded(said=text),
    "stress, reference": lambda text: stress(items(reference=text), history=history()),
    "inspect, message": lambda text: inspect(history(text)),
    "inspect, claim": lambda text: inspect(persona("run.json", f"{FACT} {text}now")),
    "derive, message": derived,
    "reconstruct, message": lambda text: reconstruct(history(text), out="runs"),
}


def numbers(start, size):
    return range(start, start + size)


def one_claim_runs(size):
    score(persona("gold.json", FACT), [persona(f"{at}.json", FACT) for at in range(size)])


CASES = {
    f"{name}, {shape}": (CHARACTERS, lambda n, run=run, shape=shape: run(text_of(shape, n)))
    for name, run in ON_A_TEXT.items()
    for shape in SHAPES
} | {
    "score, claims, identical": (CLAIMS, lambda n: scored([FACT] * n, [FACT] * n)),
    "score, claims, identical and extra": (CLAIMS, lambda n: scored(["Is a nurse"], [FACT] * n)),
    "score, claims, numbers of one field": (
        CLAIMS,
        lambda n: scored(numbers(3000, n), numbers(3000 + n // 20, n), field="scores"),
    ),
    "score, runs": (RUNS, one_claim_runs),
}


def cost_in(folder, run):
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, process_time()
    in_folder(folder, run)
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return process_time() - started, grown / 1024


def in_folder(folder, run):
    with chdir(folder), patch.dict(os.environ, PERSONAJUDGE_CACHE=f"{folder}/cache"):
        run()


def run_case(name, times):
    size, run = CASES[name]
    run(size * times)


def cost_of(name, times):
    """Seconds of CPU, and MiB that the peak rose by."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("fork")) as pool,
    ):
        return pool.submit(cost_in, folder, partial(run_case, name, times)).result()


def warm_up():
    logging.getLogger("personajudge").setLevel(logging.ERROR)
    runtime.Embedder, runtime.Transformer = cache(runtime.Embedder), cache(runtime.Transformer)
    for run in ON_A_TEXT.values():
        with tempfile.TemporaryDirectory() as folder:
            in_folder(folder, partial(run, "since May "))


def main(words):
    warm_up()
    for name in (name for name in CASES if all(word in name for word in words)):
        try:
            (small, _), (large, mib) = cost_of(name, 1), cost_of(name, 10)
            found = f"{small:6.2f} s {large:6.2f} s {large / small:5.1f} times {mib:+6.0f} MiB"
        except BrokenExecutor:
            found = f"over {MOST_SECONDS} s"
        except PersonaJudgeError as error:
            found = f"refused: {error}"
        print(f"{name:36} {found}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
