"""`personajudge suite`: one group of commands for each protocol."""

from personajudge.cli.groups import Group
from personajudge.cli.suite_habit import habit
from personajudge.cli.suite_halumem import halumem
from personajudge.cli.suite_locomo import locomo
from personajudge.cli.suite_longmemeval import longmemeval
from personajudge.cli.suite_realcompanion import realcompanion
from personajudge.cli.suite_simlife import simlife

suite = Group(
    name="suite",
    help="Score a memory system's output, or run the system, on a protocol.",
    no_args_is_help=True,
)
suite.add_typer(locomo)
suite.add_typer(longmemeval)
suite.add_typer(realcompanion)
suite.add_typer(halumem)
suite.add_typer(habit)
suite.add_typer(simlife)
