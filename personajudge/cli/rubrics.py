"""`personajudge rubrics`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from personajudge.cli.groups import Group
from personajudge.cli.shell import JsonFlag

if TYPE_CHECKING:
    from personajudge.rubrics import Rubric

rubrics = Group(help="List, show and check rubrics.")

Source = Annotated[str, typer.Argument(metavar="RUBRIC", help="A built-in name, or a YAML file.")]


@rubrics.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand is None:
        list_(as_json)


@rubrics.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """List the built-in rubrics."""
    from personajudge.report.terminal import print_table
    from personajudge.rubrics.loading import built_in_names, load_rubric

    found = [load_rubric(name) for name in built_in_names()]
    if as_json:
        print(json.dumps({"rubrics": [_outline(one) for one in found]}, indent=2))
        return
    rows = [[one.name, ", ".join(c.id for c in one.criteria), one.description] for one in found]
    print_table("Built-in rubrics", ["name", "criteria", "asks"], rows, text_columns=3)


@rubrics.command()
def show(source: Source, as_json: JsonFlag = False) -> None:
    """Print a rubric as YAML, to read or to start your own from."""
    import yaml

    from personajudge.report.terminal import printable
    from personajudge.rubrics.loading import built_in_names, load_rubric, rubric_path

    rubric = load_rubric(source)
    if as_json:
        print(json.dumps(rubric.model_dump(mode="json"), indent=2))
    elif source in built_in_names():
        print(rubric_path(source).read_text(encoding="utf-8"), end="")
    else:
        given = rubric.model_dump(mode="json", exclude_unset=True)
        text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True)
        # YAML's own escapes keep the rubric the same.
        print(text if text == printable(text) else yaml.safe_dump(given, sort_keys=False), end="")


@rubrics.command()
def check(source: Source, as_json: JsonFlag = False) -> None:
    """Check a rubric, and say which engines can run it."""
    from personajudge.report.terminal import print_table
    from personajudge.rubrics import load_rubric

    rubric = load_rubric(source)
    if as_json:
        print(json.dumps(_outline(rubric), indent=2))
        return
    print_table(
        f"'{rubric.name}' is a valid rubric (hash {rubric.hash})",
        ["criterion", "labels, worst first", "needs", "engines"],
        [
            [one.id, ", ".join(one.labels), ", ".join(one.needs), "both" if one.check else "LLM"]
            for one in rubric.criteria
        ],
        text_columns=4,
    )


def _outline(rubric: "Rubric") -> dict[str, object]:
    return {
        "name": rubric.name,
        "description": rubric.description,
        "hash": rubric.hash,
        "criteria": [one.id for one in rubric.criteria],
        "needs_llm": [one.id for one in rubric.criteria if not one.check],
    }
