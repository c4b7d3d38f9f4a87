"""Flags reach the public functions by name, which no type checker follows."""

import inspect
from pkgutil import resolve_name

import pytest
from docs_examples import all_commands

from personajudge.suites.options import RunOptions

# The command acts on these itself.
OWN = {
    *"json as_json html markdown csv force settings no_settings".split(),
    *"format column subject date_order encoding sheet input_sheet".split(),
    *"min_score min_win_rate max_leniency details file".split(),
}
NAMED_OTHERWISE = {"report": "write_report", "simulate": "simulate:simulate"}
COMMANDS = {" ".join(words): one for words, one in all_commands().items() if words[0] != "rubrics"}


def function_of(command):
    match command.split():
        case ["suite", suite, name]:
            return resolve_name(f"personajudge.suites.{suite}:{name}")
        case ["cache", name]:
            return resolve_name(f"personajudge.cache_admin:{name}_cache")
    name = NAMED_OTHERWISE.get(command, command)
    return resolve_name(f"personajudge.{name}" if ":" in name else f"personajudge:{name}")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_a_parameter_of_the_function_and_has_its_default(name):
    command = COMMANDS[name].make_context(name, [], resilient_parsing=True).command
    parameters = inspect.signature(function_of(name)).parameters
    has_options = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    flags = {one.name: one.default for one in command.params if one.name not in OWN}
    assert flags.keys() <= {*parameters, *(RunOptions.__annotations__ if has_options else ())}
    shown = {key: one for key, one in flags.items() if isinstance(one, str | int | float)}
    assert shown == {key: parameters[key].default for key in shown}
