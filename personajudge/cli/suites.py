"""`suite`: a group of commands for each protocol."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from personajudge.cli.flags import (
    Group,
    with_engine_options,
    with_local_engine_options,
    with_options,
)
from personajudge.cli.grading import JudgeFlag
from personajudge.cli.inputs import with_reading_options
from personajudge.cli.outputs import Output, with_output_options
from personajudge.cli.process import fail_if, tell, users_code
from personajudge.cli.settings import with_settings
from personajudge.suites.options import SystemOptions

with_system_options = with_options(SystemOptions, "System")

SystemFlag = Annotated[
    str,
    typer.Option(
        "--system",
        metavar="NAME",
        help="module:object, mem0, or a baseline: no-memory, recency, recency-N, bm25, dense, "
        "hybrid, full-history, oracle-evidence, oracle-state.",
    ),
]
ExcludeFlag = Annotated[
    list[str] | None,
    typer.Option(metavar="CATEGORY", help="Leave out a category, or abstention. Repeatable."),
]
LimitFlag = Annotated[int | None, typer.Option(metavar="N", help="Only the first N histories.")]
ScoreOutFlag = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write the verdicts and result here.")
]


def _add_qa_run(group: Group) -> None:
    """LoCoMo and LongMemEval are run alike, each by the package that is named as its group."""

    @group.command()
    @with_settings("model")
    @with_engine_options
    @with_system_options
    @with_output_options
    def run(
        data: Annotated[Path, typer.Argument(metavar="DATA", help="The data set's own file.")],
        system: SystemFlag,
        out: Annotated[
            Path, typer.Option(metavar="DIR", help="Write the answers, verdicts and result here.")
        ],
        exclude: ExcludeFlag = None,
        limit: LimitFlag = None,
        search_only: Annotated[
            bool, typer.Option("--search-only", help="Score the retrieval, and ask for no answers.")
        ] = False,
        judge: JudgeFlag = None,
        *,
        output: Output,
        **options: Any,
    ) -> None:
        """Run a system or a baseline, and judge it."""
        package = import_module(f"personajudge.suites.{group.info.name}")
        with users_code(system, judge):
            result = package.run(
                data,
                system,
                out=out,
                force=output.force,
                exclude=exclude or (),
                limit=limit,
                search_only=search_only,
                judge=judge,
                **options,
            )
        output.show(result)
        fail_if(result.failed)


locomo = Group(
    name="locomo",
    help="LoCoMo: questions about long conversations between two people.",
    no_args_is_help=True,
)


@locomo.command("score")
@with_settings("model")
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
def locomo_score(
    answers: Annotated[
        Path,
        typer.Argument(
            metavar="ANSWERS", help="A published run's file, or a table of id and reply."
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The data file. A table of answers needs it."),
    ] = None,
    exclude: ExcludeFlag = None,
    out: ScoreOutFlag = None,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's answers."""
    from personajudge.suites.locomo import score

    with users_code(judge):
        result = score(
            answers,
            data=data,
            exclude=exclude or (),
            out=out,
            force=output.force,
            judge=judge,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)


_add_qa_run(locomo)

longmemeval = Group(
    name="longmemeval",
    help="LongMemEval: one question for each long history of chats.",
    no_args_is_help=True,
)


@longmemeval.command("score")
@with_settings("model")
@with_engine_options
@with_reading_options(answers="table")
@with_output_options
def longmemeval_score(
    answers: Annotated[
        Path, typer.Argument(metavar="ANSWERS", help="Rows of question_id and hypothesis.")
    ],
    data: Annotated[Path, typer.Option(metavar="FILE", help="The data file.")],
    exclude: ExcludeFlag = None,
    limit: LimitFlag = None,
    out: ScoreOutFlag = None,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's answers."""
    from personajudge.suites.longmemeval import score

    with users_code(judge):
        result = score(
            answers,
            data=data,
            exclude=exclude or (),
            limit=limit,
            out=out,
            force=output.force,
            judge=judge,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)


_add_qa_run(longmemeval)

realcompanion = Group(
    name="realcompanion",
    help="When a chat needs memory, and what memory is worth. On our formats, not the gated files.",
    no_args_is_help=True,
)

CorpusArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="The items, or a folder of items.jsonl and history.jsonl."),
]
CorpusHistoryFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The chats that the items come from.")
]
CorpusOutFlag = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Gets the replies, verdicts and result.json.")
]


@realcompanion.command("demands")
@with_reading_options(data="table", history="history")
@with_output_options
def realcompanion_demands(
    data: CorpusArgument,
    history: CorpusHistoryFlag = None,
    window: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A window size in messages. Repeatable.")
    ] = None,
    *,
    output: Output,
) -> None:
    """What the corpus itself asks of memory. No system or model is needed."""
    from personajudge.suites.realcompanion import demands

    output.show(demands(data, history=history, windows=window or ()))


@realcompanion.command("score")
@with_settings("model")
@with_engine_options
@with_reading_options(submission="table", data="table", history="history")
@with_output_options
def realcompanion_score(
    data: CorpusArgument,
    submission: Annotated[
        Path, typer.Argument(metavar="SUBMISSION", help="What the system retrieved and replied.")
    ],
    history: CorpusHistoryFlag = None,
    at: Annotated[
        list[int] | None,
        typer.Option(
            metavar="K", help="A depth for hit and recall. Repeatable. Default: 1, 5, 20."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the verdicts here, as JSONL.")
    ] = None,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Score a submission."""
    from personajudge.suites.realcompanion import KS, score

    ks = at or KS
    with users_code(judge):
        result = score(
            data,
            submission,
            history=history,
            ks=ks,
            out=out,
            force=output.force,
            judge=judge,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)


@realcompanion.command("run")
@with_settings("model")
@with_engine_options
@with_system_options
@with_reading_options(data="table", history="history")
@with_output_options
def realcompanion_run(
    data: CorpusArgument,
    system: SystemFlag,
    history: CorpusHistoryFlag = None,
    out: CorpusOutFlag = None,
    search_only: Annotated[
        bool, typer.Option("--search-only", help="Score retrieval; answer and judge nothing.")
    ] = False,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system on the items, and score it. --k is 20 unless given."""
    from personajudge.suites.realcompanion import run

    with users_code(system, judge):
        result = run(
            data,
            system,
            out,
            history=history,
            search_only=search_only,
            force=output.force,
            judge=judge,
            **options,
        )
    output.show(result)
    fail_if(result.failed or result.coverage.system_failures)


@realcompanion.command("conditions")
@with_settings("model")
@with_engine_options
@with_reading_options(data="table", history="history")
@with_output_options
def realcompanion_conditions(
    data: CorpusArgument,
    history: CorpusHistoryFlag = None,
    out: CorpusOutFlag = None,
    track: Annotated[str, typer.Option(metavar="NAME", help="chat or qa.")] = "chat",
    against: Annotated[
        str, typer.Option(metavar="C", help="The condition that gains are measured from.")
    ] = "C0",
    heading_on: Annotated[
        list[str] | None,
        typer.Option(metavar="C", help="Test the heading here, or none. Repeatable. Default: C3."),
    ] = None,
    answerer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The LLM that replies. --model judges.")
    ] = None,
    answerer_base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The answerer's server.")
    ] = None,
    answerer_api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The variable with that server's key.")
    ] = None,
    answerer_context_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The answerer's window.")
    ] = None,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Answer under contexts C0 to C4, and split each gain by the need for memory."""
    from personajudge.suites.realcompanion import conditions

    with users_code(judge):
        result = conditions(
            data,
            out,
            force=output.force,
            history=history,
            track=track,
            against=against,
            heading_on=[one for one in heading_on or ["C3"] if one.lower() != "none"],
            answerer=answerer,
            answerer_base_url=answerer_base_url,
            answerer_api_key_env=answerer_api_key_env,
            answerer_context_tokens=answerer_context_tokens,
            judge=judge,
            **engine,
        )
    output.show(result)
    fail_if(result.failed)


halumem = Group(
    name="halumem",
    help="HaluMem: extracting, updating and recalling memories without inventing any.",
    no_args_is_help=True,
)


@halumem.command("metrics")
@with_output_options
def halumem_metrics(
    scored: Annotated[
        Path, typer.Argument(metavar="SCORED_FILE", help="From `score`, or the official scorer.")
    ],
    *,
    output: Output,
) -> None:
    """Compute every figure from judged records. Failed ones give a warning, and exit code 0."""
    from personajudge.suites.halumem import metrics

    result = metrics(scored)
    output.show(result)
    # This command judged nothing, and the official totals define what such records count for.
    if result.failed:
        tell(f"Warning: {result.failed:,} of the file's {result.n:,} record(s) have no verdict.")


@halumem.command("score")
@with_settings("model")
@with_local_engine_options
@with_output_options
def halumem_score(
    results: Annotated[
        Path, typer.Argument(metavar="SYSTEM_FILE", help="A system's results, a user a line.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the official scored layout here.")
    ] = None,
    batch_size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Most items in a call to an LLM. Default: up to 32."),
    ] = None,
    *,
    output: Output,
    **engine: Any,
) -> None:
    """Judge a system's memories, updates and answers."""
    from personajudge.suites.halumem import score

    result = score(results, out=out, batch_size=batch_size, force=output.force, **engine)
    output.show(result)
    fail_if(result.first_failure)


@halumem.command("run")
@with_settings("model", unless={"model": lambda arguments: not arguments["and_score"]})
@with_local_engine_options
@with_system_options
@with_output_options
def halumem_run(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The data set, a user a line.")],
    system: SystemFlag,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the system file goes.")],
    and_score: Annotated[
        bool, typer.Option("--score", help="Also judge the results, into DIR/scored.json.")
    ] = False,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system, and write the official system file."""
    from personajudge.suites.halumem import run

    with users_code(system):
        result = run(data, system, out, score=and_score, force=output.force, **options)
    output.show(result)
    fail_if(not result.is_complete)


habit = Group(
    name="habit",
    help="HABIT-Bench: acting on unstated habits, and only where they apply.",
    no_args_is_help=True,
)

DomainsArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="A domain's folder, or a folder of them.")
]
MethodFlag = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The method's name. no_memory, full_memory and full_history are not ranked.",
    ),
]
PredictionsOutFlag = Annotated[
    Path, typer.Option(metavar="DIR", help="Where predictions and scores go.")
]


@habit.command("score")
@with_reading_options(predictions="table")
@with_output_options
def habit_score(
    data: DomainsArgument,
    predictions: Annotated[
        list[Path], typer.Argument(metavar="PREDICTIONS...", help="One file, or one a domain.")
    ],
    method: MethodFlag = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the scores here.")] = None,
    *,
    output: Output,
) -> None:
    """Score a method's choices, and the evidence that it cites."""
    from personajudge.suites.habit import score

    result = score(data, predictions, method=method, out=out, force=output.force)
    output.show(result)
    fail_if(result.failed)


@habit.command("answer")
@with_settings()
@with_local_engine_options
@with_system_options
@with_reading_options(contexts="table")
@with_output_options
def habit_answer(
    data: DomainsArgument,
    contexts: Annotated[
        list[Path], typer.Argument(metavar="CONTEXTS...", help="One file, or one a domain.")
    ],
    out: PredictionsOutFlag,
    method: MethodFlag = None,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Have the fixed answerer choose from a method's memory contexts, and score that."""
    from personajudge.suites.habit import answer

    result = answer(data, contexts, out, method=method, force=output.force, **options)
    output.show(result)
    fail_if(result.failed)


@habit.command("run")
@with_settings()
@with_local_engine_options
@with_system_options
@with_output_options
def habit_run(
    data: DomainsArgument,
    system: SystemFlag,
    out: PredictionsOutFlag,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system, and score it."""
    from personajudge.suites.habit import run

    with users_code(system):
        result = run(data, system, out, force=output.force, **options)
    output.show(result)
    fail_if(result.failed)


simlife = Group(
    name="simlife",
    help="A check-up on simulated lives: which faults of memory does a system have?",
    no_args_is_help=True,
)


@simlife.command("run")
@with_settings("model")
@with_engine_options
@with_system_options
@with_output_options
def simlife_run(
    system: SystemFlag,
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[LIVES]", help="A folder from `simulate`. Default: new lives."),
    ] = None,
    people: Annotated[
        int | None, typer.Option(metavar="N", help="How many new lives. Default: 10.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="The new lives' seed. Default: 0.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="How many times the system is built and run.")
    ] = 3,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the answers, outcomes and result here."),
    ] = None,
    judge: JudgeFlag = None,
    *,
    output: Output,
    **options: Any,
) -> None:
    """Run a system or a baseline through the lives, and measure each fault."""
    from personajudge.suites.simlife import run

    with users_code(system, judge):
        result = run(
            data,
            system,
            out,
            people=people,
            seed=seed,
            repeats=repeats,
            force=output.force,
            judge=judge,
            **options,
        )
    output.show(result)
    fail_if(result.failed)


suite = Group(
    name="suite",
    help="Score a memory system's output, or run the system, on a protocol.",
    no_args_is_help=True,
)
for group in (locomo, longmemeval, realcompanion, halumem, habit, simlife):
    suite.add_typer(group)
