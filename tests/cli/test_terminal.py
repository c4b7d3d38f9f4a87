import io
import re
from contextlib import redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from personajudge.report.terminal import clipped, print_table, say

NAMES = st.sampled_from(
    ["", "n", "记忆系统" * 12, "openai/" + "x" * 90, "a b " * 30, "a\tb\nc", "👩‍👩‍👧 é", "\x1b[2J"]
)
FIGURES = [
    "0.123",
    "-0.456 to +0.789",
    "1,234,567,890 + 12,345,678",
    "0.500 (12 failed)",
    "$1.0000",
]
HOSTILE = "[/x][red]a\x1b[2J\x1b]0;t\x07\x9b\u202e:smile:"
SPELT = r"[/x][red]a\x1b[2J\x1b]0;t\x07\x9b\u202e:smile:"


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def printed(render, *arguments, **keywords):
    with redirect_stdout(io.StringIO()) as out:
        render(*arguments, **keywords)
    return out.getvalue()


@settings(max_examples=25)
@given(
    st.lists(st.tuples(NAMES, NAMES), max_size=16),
    st.lists(st.tuples(NAMES, st.sampled_from(FIGURES)), min_size=1, max_size=12),
)
def test_any_table_fits_80_columns_and_keeps_each_figure_whole(words, figures):
    header, row = zip(*words, *figures, strict=True)
    text = printed(print_table, "t", header, [row], text_columns=len(words))
    assert max(map(cell_len, text.split("\n"))) <= 80
    assert [text.count(one) for one in FIGURES] == [row.count(one) for one in FIGURES]


def test_a_long_name_folds_and_loses_nothing():
    text = printed(print_table, "t", ["id", "n"], [["x" * 200 + "字" * 50, 1]])
    assert (text.count("x"), text.count("字")) == (200, 50)


def test_a_wide_table_is_set_in_even_parts_that_repeat_the_names():
    text = printed(print_table, "t", ["", *"abcdef"], [["F1", *["0.100 to 0.200"] * 6]])
    assert [line.count(" to ") for line in text.split("\n") if line.startswith("F1")] == [3, 3]


def test_a_sentence_does_not_wrap_inside_an_interval_and_keeps_its_indent():
    assert (
        printed(say, "  " + "x" * 66 + " 0.100 to 0.200") == f"  {'x' * 66}\n    0.100 to 0.200\n"
    )


def test_text_without_spaces_is_clipped_and_not_dropped():
    assert clipped("因为" * 10, 7) == "因为因为..."


def test_users_text_is_shown_as_it_is_even_on_a_colour_terminal(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = printed(print_table, HOSTILE, [HOSTILE], [[HOSTILE]]) + printed(say, HOSTILE)
    assert text.count(SPELT) == 4
    assert set(re.findall("\x1b.{3}", text)) <= {"\x1b[1m", "\x1b[0m"}


@pytest.mark.parametrize(
    "line", ["{}", "--{}", "suite {}", "grade a {} --rubric answer", "grade {} --rubric answer"]
)
def test_no_error_passes_on_what_a_terminal_would_obey(run, line):
    ended = run(*line.format(HOSTILE).split())
    assert ended.code == 2
    assert SPELT in ended.err


def test_a_rubric_is_shown_with_yamls_own_escapes(run, write):
    levels = {"no": "No.", "yes": "Yes."}
    criterion = {"id": "a", "question": "Is it\u202e?", "scale": "binary", "levels": levels}
    own = write("own.json", {"name": "own", "criteria": [criterion]})
    assert "it\\u202E?" in run("rubrics", "show", own).out


def test_help_sets_the_shared_flags_apart(run):
    titles = re.findall(r"^(\w.*):$", run("grade", "--help").out, re.MULTILINE)
    reading = "Reading (INPUT: items, history, persona)"
    assert titles == ["Arguments", "Options", "Output", reading, "Model"]
