"""The `personajudge` command. Modules here import the library only when a command runs."""

import atexit
import gc

import typer

from personajudge.cli.audit import audit
from personajudge.cli.cache import cache
from personajudge.cli.compare import compare
from personajudge.cli.correct import correct
from personajudge.cli.demo import demo
from personajudge.cli.derive import derive
from personajudge.cli.fit import fit
from personajudge.cli.grade import grade
from personajudge.cli.groups import Group
from personajudge.cli.inspect import inspect
from personajudge.cli.label import label
from personajudge.cli.reconstruct import reconstruct
from personajudge.cli.report import report
from personajudge.cli.rubrics import rubrics
from personajudge.cli.score import score
from personajudge.cli.shell import run_app
from personajudge.cli.simulate import simulate
from personajudge.cli.stress import stress
from personajudge.cli.suite import suite

# At Python's 700, the collector keeps scanning the half million objects that the libraries hold.
_NEW_OBJECTS_FOR_A_COLLECTION = 20_000

app = Group(
    name="personajudge",
    help="Score reconstructed personas, grade chat replies, and audit the judge.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from personajudge.core.version import VERSION

        typer.echo(VERSION)
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


for command in (demo, score, reconstruct, grade, stress, label, audit, correct, compare, fit):
    app.command()(command)
for command in (inspect, report, derive, simulate):
    app.command()(command)
app.add_typer(rubrics, name="rubrics")
app.add_typer(suite)
app.add_typer(cache)


def main() -> None:
    gc.set_threshold(_NEW_OBJECTS_FOR_A_COLLECTION)
    # Or it would scan them all again on the way out.
    atexit.register(gc.freeze)
    run_app(app)
