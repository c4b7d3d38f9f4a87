"""What the LoCoMo and LongMemEval commands share: their flags, their end, and `run`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from personajudge.cli.engine_options import with_scheduler_option
from personajudge.cli.output_options import Output, with_output_options
from personajudge.cli.shell import FAILED_JUDGMENTS
from personajudge.cli.system_options import SystemFlag, with_system_options

if TYPE_CHECKING:
    from personajudge.suites.qa.results import QAResult

DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="The data set's own file.")]
ExcludeFlag = Annotated[
    list[str] | None,
    typer.Option(metavar="CATEGORY", help="Leave out a category, or abstention. Repeatable."),
]
LimitFlag = Annotated[int | None, typer.Option(metavar="N", help="Only the first N histories.")]
SearchOnlyFlag = Annotated[
    bool, typer.Option("--search-only", help="Score the retrieval, and ask for no answers.")
]
RunOutFlag = Annotated[
    Path, typer.Option(metavar="DIR", help="Write the answers, verdicts and result here.")
]
ScoreOutFlag = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write the verdicts and result here.")
]


def finish(result: "QAResult", output: Output) -> None:
    from personajudge.report.qa import print_qa

    output.show(result, print_qa)
    if result.failed:
        raise typer.Exit(FAILED_JUDGMENTS)


def add_run_command(group: typer.Typer, package: str) -> None:
    """The command wraps the `run` of `package`, which is imported only when it is called."""

    @group.command()
    @with_scheduler_option
    @with_system_options
    @with_output_options
    def run(
        data: DataArgument,
        system: SystemFlag,
        out: RunOutFlag,
        exclude: ExcludeFlag = None,
        limit: LimitFlag = None,
        search_only: SearchOnlyFlag = False,
        *,
        output: Output,
        **options: Any,
    ) -> None:
        """Run a system or a baseline, and judge it."""
        result = import_module(package).run(
            data,
            system,
            out=out,
            force=output.force,
            exclude=exclude or (),
            limit=limit,
            search_only=search_only,
            **options,
        )
        finish(result, output)
