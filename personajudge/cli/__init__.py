"""The `personajudge` command.

A command turns its flags into a call of one public function, and the result into output and an
exit code. The library is imported only when a command runs, so that `--help` is quick.
"""

import typer

from personajudge.cli import grading, metaeval, pairwise, personas, suites, tools
from personajudge.cli.flags import Group
from personajudge.cli.process import run_app

app = Group(
    name="personajudge",
    help="Score reconstructed personas, grade chat replies, and audit the judge.",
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


# In the order of `--help`.
for command in (
    tools.demo,
    personas.score,
    personas.reconstruct,
    grading.grade,
    pairwise.pairwise,
    metaeval.stress,
    metaeval.label,
    metaeval.audit,
    metaeval.correct,
    metaeval.compare,
    metaeval.fit,
    tools.inspect,
    tools.report,
    tools.derive,
    tools.simulate,
):
    app.add(command.name)(command)
for group in (grading.rubrics, suites.suite, tools.cache):
    app.add_typer(group)


def main() -> None:
    run_app(app)
