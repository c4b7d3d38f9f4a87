"""`suite`: a group of commands for each protocol."""

from importlib import import_module
from pathlib import Path
from typing import Any

from personajudge.cli.flags import (
    REQUIRED,
    Argument,
    Flag,
    Group,
    switch,
    takes,
    with_engine_options,
    with_local_engine_options,
    with_options,
)
from personajudge.cli.grading import JUDGE
from personajudge.cli.inputs import with_reading_options
from personajudge.cli.outputs import Output, with_output_options
from personajudge.cli.process import fail_if, tell
from personajudge.cli.settings import with_settings
from personajudge.suites.options import SystemOptions

with_system_options = with_options(SystemOptions, "System")

SYSTEM = Flag(
    str,
    "NAME",
    "module:object, mem0, or a baseline: no-memory, recency, recency-N, bm25, dense, "
    "hybrid, full-history, oracle-evidence, oracle-state.",
    REQUIRED,
)
EXCLUDE = Flag(list[str], "CATEGORY", "Leave out a category, or abstention. Repeatable.")
LIMIT = Flag(int, "N", "Only the first N histories.")
SCORE_OUT = Flag(Path, "DIR", "Write the verdicts and result here.")


def _add_qa_run(group: Group) -> None:
    """LoCoMo and LongMemEval are run alike, each by the package that is named as its group."""

    @group.add("run")
    @with_settings("model")
    @with_engine_options
    @with_system_options
    @with_output_options
    @takes(
        data=Argument(Path, "DATA", "The data set's own file."),
        system=SYSTEM,
        out=Flag(Path, "DIR", "Write the answers, verdicts and result here.", REQUIRED),
        exclude=EXCLUDE,
        limit=LIMIT,
        search_only=switch("Score the retrieval, and ask for no answers."),
        judge=JUDGE,
    )
    def run(output: Output, **given: Any) -> None:
        """Run a system or a baseline, and judge it."""
        package = import_module(f"personajudge.suites.{group.info.name}")
        fail_if(output.run(package.run, **given).failed)


locomo = Group("locomo", "LoCoMo: questions about long conversations between two people.")


@locomo.add("score")
@with_settings("model")
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
@takes(
    answers=Argument(Path, "ANSWERS", "A published run's file, or a table of id and reply."),
    data=Flag(Path, "FILE", "The data file. A table of answers needs it."),
    exclude=EXCLUDE,
    out=SCORE_OUT,
    judge=JUDGE,
)
def locomo_score(output: Output, **given: Any) -> None:
    """Judge a system's answers."""
    from personajudge.suites.locomo import score

    fail_if(output.run(score, **given).failed)


_add_qa_run(locomo)

longmemeval = Group("longmemeval", "LongMemEval: one question for each long history of chats.")


@longmemeval.add("score")
@with_settings("model")
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
@takes(
    answers=Argument(Path, "ANSWERS", "Rows of question_id and hypothesis."),
    data=Flag(Path, "FILE", "The data file.", REQUIRED),
    exclude=EXCLUDE,
    limit=LIMIT,
    out=SCORE_OUT,
    judge=JUDGE,
)
def longmemeval_score(output: Output, **given: Any) -> None:
    """Judge a system's answers."""
    from personajudge.suites.longmemeval import score

    fail_if(output.run(score, **given).failed)


_add_qa_run(longmemeval)

realcompanion = Group(
    "realcompanion",
    "When a chat needs memory, and what memory is worth. On our formats, not the gated files.",
)

CORPUS = Argument(Path, "DATA", "The items, or a folder of items.jsonl and history.jsonl.")
CORPUS_HISTORY = Flag(Path, "FILE", "The chats that the items come from.")
CORPUS_OUT = Flag(Path, "DIR", "Gets the replies, verdicts and result.json.")


@realcompanion.add("demands")
@with_reading_options(data="table", history="history")
@with_output_options
@takes(
    data=CORPUS,
    history=CORPUS_HISTORY,
    windows=Flag(list[int], "N", "A window size in messages. Repeatable.", spelling="--window"),
)
def realcompanion_demands(output: Output, **given: Any) -> None:
    """What the corpus itself asks of memory. No system or model is needed."""
    from personajudge.suites.realcompanion import demands

    output.show(demands(**given))


@realcompanion.add("score")
@with_settings("model")
@with_engine_options
@with_reading_options(submission="table", data="table", history="history")
@with_output_options
@takes(
    data=CORPUS,
    submission=Argument(Path, "SUBMISSION", "What the system retrieved and replied."),
    history=CORPUS_HISTORY,
    ks=Flag(
        list[int],
        "K",
        "A depth for hit and recall. Repeatable. Default: 1, 5, 20.",
        spelling="--at",
    ),
    out=Flag(Path, "FILE", "Write the verdicts here, as JSONL."),
    judge=JUDGE,
)
def realcompanion_score(output: Output, **given: Any) -> None:
    """Score a submission."""
    from personajudge.suites.realcompanion import score

    fail_if(output.run(score, **given).failed)


@realcompanion.add("run")
@with_settings("model")
@with_engine_options
@with_system_options
@with_reading_options(data="table", history="history")
@with_output_options
@takes(
    data=CORPUS,
    system=SYSTEM,
    history=CORPUS_HISTORY,
    out=CORPUS_OUT,
    search_only=switch("Score retrieval; answer and judge nothing."),
    judge=JUDGE,
)
def realcompanion_run(output: Output, **given: Any) -> None:
    """Run a system on the items, and score it. --k is 20 unless given."""
    from personajudge.suites.realcompanion import run

    result = output.run(run, **given)
    fail_if(result.failed or result.coverage.system_failures)


@realcompanion.add("conditions")
@with_settings("model")
@with_engine_options
@with_reading_options(data="table", history="history")
@with_output_options
@takes(
    data=CORPUS,
    history=CORPUS_HISTORY,
    out=CORPUS_OUT,
    track=Flag(str, "NAME", "chat or qa.", default="chat"),
    against=Flag(str, "C", "The condition that gains are measured from.", default="C0"),
    heading_on=Flag(
        list[str],
        "C",
        "Test the heading here, or none. Repeatable. Default: C3.",
        parse=lambda given: [one for one in given if one.lower() != "none"],
    ),
    answerer=Flag(str, "MODEL", "The LLM that replies. --model judges."),
    answerer_base_url=Flag(str, "URL", "The answerer's server."),
    answerer_api_key_env=Flag(str, "NAME", "The variable with that server's key."),
    answerer_context_tokens=Flag(int, "N", "The answerer's window."),
    judge=JUDGE,
)
def realcompanion_conditions(output: Output, **given: Any) -> None:
    """Answer under contexts C0 to C4, and split each gain by the need for memory."""
    from personajudge.suites.realcompanion import conditions

    fail_if(output.run(conditions, **given).failed)


halumem = Group(
    "halumem", "HaluMem: extracting, updating and recalling memories without inventing any."
)


@halumem.add("metrics")
@with_output_options
@takes(scored=Argument(Path, "SCORED_FILE", "From `score`, or the official scorer."))
def halumem_metrics(output: Output, scored: Path) -> None:
    """Compute every figure from judged records. Failed ones give a warning, and exit code 0."""
    from personajudge.suites.halumem import metrics

    result = metrics(scored)
    output.show(result)
    # This command judged nothing, and the official totals define what such records count for.
    if result.failed:
        tell(f"Warning: {result.failed:,} of the file's {result.n:,} record(s) have no verdict.")


@halumem.add("score")
@with_settings("model")
@with_local_engine_options
@with_output_options
@takes(
    results=Argument(Path, "SYSTEM_FILE", "A system's results, a user a line."),
    out=Flag(Path, "FILE", "Write the official scored layout here."),
    batch_size=Flag(int, "N", "Most items in a call to an LLM. Default: up to 32."),
)
def halumem_score(output: Output, **given: Any) -> None:
    """Judge a system's memories, updates and answers."""
    from personajudge.suites.halumem import score

    fail_if(output.run(score, **given).first_failure)


@halumem.add("run")
@with_settings("model", unless={"model": lambda arguments: not arguments["score"]})
@with_local_engine_options
@with_system_options
@with_output_options
@takes(
    data=Argument(Path, "DATA", "The data set, a user a line."),
    system=SYSTEM,
    out=Flag(Path, "DIR", "Where the system file goes.", REQUIRED),
    score=switch("Also judge the results, into DIR/scored.json."),
)
def halumem_run(output: Output, **given: Any) -> None:
    """Run a system, and write the official system file."""
    from personajudge.suites.halumem import run

    fail_if(not output.run(run, **given).is_complete)


habit = Group("habit", "HABIT-Bench: acting on unstated habits, and only where they apply.")

DOMAINS = Argument(Path, "DATA", "A domain's folder, or a folder of them.")
METHOD = Flag(
    str, "NAME", "The method's name. no_memory, full_memory and full_history are not ranked."
)
PREDICTIONS_OUT = Flag(Path, "DIR", "Where predictions and scores go.", REQUIRED)


@habit.add("score")
@with_reading_options(predictions="table")
@with_output_options
@takes(
    data=DOMAINS,
    predictions=Argument(list[Path], "PREDICTIONS...", "One file, or one a domain."),
    method=METHOD,
    out=Flag(Path, "DIR", "Write the scores here."),
)
def habit_score(output: Output, **given: Any) -> None:
    """Score a method's choices, and the evidence that it cites."""
    from personajudge.suites.habit import score

    fail_if(output.run(score, **given).failed)


@habit.add("answer")
@with_settings()
@with_local_engine_options
@with_system_options
@with_reading_options(contexts="table")
@with_output_options
@takes(
    data=DOMAINS,
    contexts=Argument(list[Path], "CONTEXTS...", "One file, or one a domain."),
    out=PREDICTIONS_OUT,
    method=METHOD,
)
def habit_answer(output: Output, **given: Any) -> None:
    """Have the fixed answerer choose from a method's memory contexts, and score that."""
    from personajudge.suites.habit import answer

    fail_if(output.run(answer, **given).failed)


@habit.add("run")
@with_settings()
@with_local_engine_options
@with_system_options
@with_output_options
@takes(data=DOMAINS, system=SYSTEM, out=PREDICTIONS_OUT)
def habit_run(output: Output, **given: Any) -> None:
    """Run a system, and score it."""
    from personajudge.suites.habit import run

    fail_if(output.run(run, **given).failed)


simlife = Group(
    "simlife", "A check-up on simulated lives: which faults of memory does a system have?"
)


@simlife.add("run")
@with_settings("model")
@with_engine_options
@with_system_options
@with_output_options
@takes(
    system=SYSTEM,
    data=Argument(Path, "[LIVES]", "A folder from `simulate`. Default: new lives.", default=None),
    people=Flag(int, "N", "How many new lives. Default: 10."),
    seed=Flag(int, "S", "The new lives' seed. Default: 0."),
    repeats=Flag(int, "N", "How many times the system is built and run.", default=3),
    out=Flag(Path, "DIR", "Write the answers, outcomes and result here."),
    judge=JUDGE,
)
def simlife_run(output: Output, data: Path | None = None, **given: Any) -> None:
    """Run a system or a baseline through the lives, and measure each fault."""
    from personajudge.suites.simlife import run

    fail_if(output.run(run, data=data, **given).failed)


suite = Group("suite", "Score a memory system's output, or run the system, on a protocol.")
for group in (locomo, longmemeval, realcompanion, halumem, habit, simlife):
    suite.add_typer(group)
