import ast
from importlib import import_module
from pathlib import Path

import personajudge


def test_type_checkers_see_exactly_the_names_that_are_exported():
    tree = ast.parse(Path(personajudge.__file__).read_text(encoding="utf-8"))
    typed = {
        alias.asname: getattr(import_module(node.module), alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("personajudge.")
        for alias in node.names
    }
    assert typed == {name: getattr(personajudge, name) for name in personajudge.__all__}
