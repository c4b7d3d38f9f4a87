"""Reading the manual's pages, and running their examples in this process.

A page's `sh` and `python` blocks run in order, and share their files and variables. Besides:

- `<!-- not run: REASON -->` on the line before a block keeps it from running.
- A block whose first line is a comment that names a file, such as `# notes.py`, is saved as that.
- A comment after a `print(...)` is what it must print.
- A function named `test_...` is called.
"""

import ast
import io
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from scripted_server import content
from typer.main import get_command
from typer.testing import CliRunner

from personajudge.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ANY_MODEL, SCRIPTED_MODEL = "PROVIDER/NAME", "openai/scripted"


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    why_not_run: str | None

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines()
        return [line for line in lines if shlex.split(line, comments=True)]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks_of(page) -> Iterator[Block]:
    for before, token in pairwise(_tokens(page)):
        if token.type == "fence":
            mark = re.fullmatch(r"<!-- not run: (.+) -->\s*", before.content)
            yield Block(page, token.map[0] + 1, token.info, token.content, mark and mark[1])


def links_of(page) -> Iterator[str]:
    for token in _tokens(page):
        for child in token.children or ():
            if target := child.attrs.get("href") or child.attrs.get("src"):
                yield target


def anchors_of(page) -> set[str]:
    """As GitHub makes them."""
    return {
        re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-")
        for opening, title in pairwise(_tokens(page))
        if opening.type == "heading_open"
    }


def all_commands(group=None, path=()):
    """Each command, by the words that name it."""
    group = group or get_command(app)
    if not hasattr(group, "commands"):
        return {path: group}
    found = [all_commands(one, (*path, name)) for name, one in group.commands.items()]
    if group.invoke_without_command:
        found.insert(0, {path: group})
    return {words: one for part in found for words, one in part.items()}


def flags_of(command) -> set[str]:
    # Only a context holds the real command, since its flags are built late.
    real = command.make_context(command.name, [], resilient_parsing=True).command
    return {flag for one in real.params for flag in one.opts if flag.startswith("--")}


def arguments_of(line):
    """What a line gives `personajudge` and where its output goes, or None for another program."""
    program, *words = shlex.split(line, comments=True)
    if program != "personajudge":
        return None
    return (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


def parse(arguments):
    """Raise if the real command would refuse these arguments. Nothing is run."""
    commands = all_commands()
    words = max((one for one in commands if tuple(arguments[: len(one)]) == one), key=len)
    commands[words].make_context(words[-1], arguments[len(words) :])


def run_command(arguments, place="personajudge"):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, f"{place}: {shlex.join(arguments)}\n{done.output}"
    return done.stdout


def run_page(page):
    """Run the page's examples in the current folder."""
    variables = {"__name__": "__main__"}
    for block in blocks_of(page):
        if block.why_not_run:
            continue
        if named := re.match(r"# ([\w-]+\.\w+)\n", block.text):
            Path(named[1]).write_text(block.text, encoding="utf-8")
        elif block.language == "sh":
            _run_shell(block)
        elif block.language == "python":
            _run_python(block, variables)


def _run_shell(block):
    for line in block.commands:
        if (found := arguments_of(line.replace(ANY_MODEL, SCRIPTED_MODEL))) is None:
            subprocess.run(line, shell=True, check=True)
            continue
        arguments, target = found
        printed = run_command(arguments, block.place)
        if target:
            Path(target).write_text(printed, encoding="utf-8")


def _run_python(block, variables):
    # Padded, so that a traceback gives the line of the page.
    source = "\n" * block.line + block.text.replace(ANY_MODEL, SCRIPTED_MODEL)
    for statement in ast.parse(source).body:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module([statement], []), block.page, "exec"), variables)
        shown = source.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        if shown and ast.unparse(statement).startswith("print("):
            said = printed.getvalue().strip()
            assert said == shown, f"{block.page.name}:{statement.end_lineno} prints {said}"
        if isinstance(statement, ast.FunctionDef) and statement.name.startswith("test_"):
            variables[statement.name]()


def plainest_reply(body):
    """A script that fills in any schema, and finds nothing that would need a quote."""
    schema = body["response_format"]["json_schema"]["schema"]

    def filled(part):
        if "$ref" in part:
            return filled(schema["$defs"][part["$ref"].rpartition("/")[2]])
        if "enum" in part:
            return "not_applicable" if "not_applicable" in part["enum"] else part["enum"][-1]
        if part["type"] == "object":
            return {name: filled(field) for name, field in part["properties"].items()}
        return {"array": [], "string": "I see.", "boolean": False}[part["type"]]

    return content(filled(schema))
