"""Grading speed beside other tools: whole processes, one after another, against a loopback mock.

    python benchmarks/peers/run.py --peers VENV [--case main|worst] [--tools NAME...]

requirements.txt says how to make VENV. Compare figures within one run only.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from workload import CRITERIA, MODEL, Job, distinct_items

HERE = Path(__file__).resolve().parent
OURS = "personajudge"
PEERS = ("autoevals", "pydantic-evals", "deepeval", "autorubric")
# Replies, criteria, and seconds of latency.
CASES = {"main": (2000, 4, 0.5), "worst": (500, 1, 0.05)}

_COMMAND = [sys.executable, "-m", OURS]
_HEAVY = {"litellm", "instructor", "openai", "onnxruntime", "tokenizers"}
_NOTHING_LEAVES = {
    "OPENAI_API_KEY": "none",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_OFFLINE": "1",
    "OTEL_SDK_DISABLED": "true",
}


@dataclass(frozen=True)
class Figures:
    wall: float
    cpu: float
    requests: int
    prompt_tokens: int
    most_in_flight: int


@contextmanager
def mock_server(latency: float) -> Iterator[int]:
    command = [sys.executable, str(HERE / "mock_server.py"), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield int(server.stdout.readline())
        finally:
            server.terminate()


def timed(command: Sequence[str], folder: Path, url: str = "") -> tuple[float, float, str]:
    """Wall seconds, CPU seconds and stderr. No key, proxy or setting of the caller's gets in."""
    environment = {"PATH": os.defpath, "HOME": str(folder), "OPENAI_BASE_URL": url}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment | _NOTHING_LEAVES,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    wall, after = perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
    return wall, sum(after[:2]) - sum(before[:2]), done.stderr


def command_of(tool: str, job: Job, peers: Path | None) -> list[str]:
    if tool == OURS:
        files = "items.jsonl --rubric rubric.yaml --out verdicts.jsonl --cache-dir cache"
        engine = f"--model openai/{MODEL} --base-url {job.url} --concurrency {job.concurrency}"
        return [*_COMMAND, "grade", *files.split(), *engine.split()]
    assert peers is not None
    script = HERE / f"with_{tool.replace('-', '_')}.py"
    return [str(peers.absolute() / "bin" / "python"), str(script), "job.json"]


def measure(tool: str, job: Job, folder: Path, peers: Path | None, port: int) -> Figures:
    """Stops the benchmark if the tool skipped a judgment, or went over the concurrency."""
    folder.mkdir(exist_ok=True)
    job.write(folder)
    wall, cpu, _ = timed(command_of(tool, job, peers), folder, job.url)
    server = HTTPConnection("127.0.0.1", port)
    server.request("POST", "/tally")
    figures = Figures(wall, cpu, **json.load(server.getresponse()))
    if tool == OURS:
        rows = (folder / "verdicts.jsonl").read_text().splitlines()
        scored = sum(json.loads(row)["status"] == "scored" for row in rows)
    else:
        scored = int((folder / "scored").read_text())
    if scored != len(job.items) * len(job.criteria) or figures.most_in_flight > job.concurrency:
        sys.exit(f"{tool} scored {scored} judgments, with {figures.most_in_flight} in flight")
    return figures


def print_row(name: str, figures: Figures, first: Figures) -> None:
    cells = [
        f"{figures.wall:.2f} ({figures.wall / first.wall:.2f}x)",
        f"{figures.cpu:.2f} ({figures.cpu / first.cpu:.2f}x)",
        f"{figures.requests:,}",
        f"{figures.prompt_tokens:,} ({figures.prompt_tokens / first.prompt_tokens:.2f}x)",
        str(figures.most_in_flight),
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_our_checks(job: Job, folder: Path, first: Figures, rerun: Figures, floor: float) -> None:
    python, *arguments = command_of(OURS, job, None)
    imports = timed([python, "-X", "importtime", *arguments], folder, job.url)[2]
    heavy = _HEAVY & {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    print(f"\nFirst run: {first.wall / floor:.2f} times the latency floor of {floor:.1f} s.")
    print(f"Cached rerun: {first.wall / rerun.wall:.1f} times faster.", end=" ")
    print(f"Provider and model libraries imported: {', '.join(sorted(heavy)) or 'none'}.")
    for words in (["--help"], ["grade", "--help"]):
        cpu = median(timed([*_COMMAND, *words], folder)[1] for _ in range(5))
        print(f"`{' '.join(words)}`: {cpu:.2f} CPU s (median of 5).")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", type=Path, metavar="VENV", help="where the peers are installed")
    parser.add_argument("--tools", nargs="+", choices=(OURS, *PEERS), default=(OURS, *PEERS))
    parser.add_argument("--case", choices=CASES, default="main")
    parser.add_argument("--replies", type=int, help="in place of the case's number")
    parser.add_argument("--latency", type=float, help="seconds, in place of the case's")
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--no-warm-up", action="store_true", help="skip the one-reply runs")
    options = parser.parse_args()
    if options.peers is None and set(options.tools) != {OURS}:
        parser.error(f"give --peers VENV, or --tools {OURS}")
    return options


def main() -> None:
    options = parse_arguments()
    replies, criteria, latency = CASES[options.case]
    replies, latency = options.replies or replies, options.latency or latency
    print(f"{replies:,} replies, criteria: {criteria}, {latency * 1000:.0f} ms latency", end="")
    print(f", concurrency {options.concurrency}, {os.cpu_count()} cores.\n")
    print("| Tool | Wall s | CPU s | Requests | Prompt tokens | Most in flight |")
    print("|---" * 6 + "|", flush=True)
    with mock_server(latency) as port, TemporaryDirectory() as scratch:
        job = Job(
            f"http://127.0.0.1:{port}/v1",
            options.concurrency,
            dict(list(CRITERIA.items())[:criteria]),
            distinct_items(replies),
        )
        results: dict[str, Figures] = {}
        for tool in options.tools:
            if not options.no_warm_up:
                # So that no tool is timed compiling its bytecode, or reading a cold disk.
                one_reply = replace(job, items=job.items[:1])
                measure(tool, one_reply, Path(scratch, f"{tool}-warm-up"), options.peers, port)
            for name in [tool, "cached rerun"] if tool == OURS else [tool]:
                results[name] = measure(tool, job, Path(scratch, tool), options.peers, port)
                print_row(name, results[name], results[options.tools[0]])
        if OURS in results:
            floor = math.ceil(replies / options.concurrency) * latency
            rerun = results["cached rerun"]
            print_our_checks(job, Path(scratch, OURS), results[OURS], rerun, floor)


if __name__ == "__main__":
    main()
