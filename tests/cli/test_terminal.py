import io
import re
from contextlib import redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from personajudge.report import Table
from personajudge.report.blocks import GAP, Text
from personajudge.report.formatting import clipped
from personajudge.report.terminal import print_blocks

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


def printed(*blocks):
    with redirect_stdout(io.StringIO()) as out:
        print_blocks(blocks)
    return out.getvalue()


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(st.tuples(NAMES, NAMES), max_size=16),
    st.lists(st.tuples(NAMES, st.sampled_from(FIGURES)), min_size=1, max_size=12),
)
def test_any_table_fits_80_columns_and_keeps_each_figure_whole(words, figures):
    header, row = zip(*words, *figures, strict=True)
    text = printed(Table("t", header, [row], text_columns=len(words)))
    assert max(map(cell_len, text.split("\n"))) <= 80
    assert [text.count(one) for one in FIGURES] == [row.count(one) for one in FIGURES]
    given = "".join(header + row)
    assert all(text.count(letter) >= given.count(letter) for letter in "x忆é")


def test_a_long_name_folds_and_loses_nothing():
    text = printed(Table("t", ["id", "n"], [["x" * 200 + "字" * 50, 1]]))
    assert (text.count("x"), text.count("字")) == (200, 50)


def test_a_name_too_long_to_stay_whole_does_not_split_its_table():
    row = ["r" * 58, "0.900", "0.800", "0.847", "0.700 to 0.950", "0.750"]
    text = printed(Table("t", ["run", "precision", "recall", "F1", "interval", "coverage"], [row]))
    assert re.search(r"0\.900 +0\.800 +0\.847 +0\.700 to 0\.950 +0\.750", text)


@pytest.mark.parametrize("figures", [0, 1, 3, 8])
@pytest.mark.parametrize("prose", [0, 1, 2])
def test_an_id_stays_on_one_line_beside_prose_and_figures(prose, figures):
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    row = [*["some words " * 20] * prose, f"{uuid} answer", *["0.100 to 0.200"] * figures]
    text = printed(Table("t", ["h"] * len(row), [row], text_columns=prose + 1))
    assert text.count(uuid) == text.count("answer") > 0
    assert text.count("0.100 to 0.200") == figures


def test_figures_line_up_beside_wide_scripts():
    text = printed(Table("t", ["name", "n"], [["记忆系统", 1], ["abc", 22], ["é😀", 333]]))
    assert {cell_len(line) for line in text.splitlines()[1:-1]} == {13}


def test_one_empty_line_sets_tables_and_headings_apart():
    table = Table("t", ["n"], [[1]])
    text = printed(GAP, table, GAP, GAP, table, Text("a"), Text("b"), Text("c", "heading"))
    assert text == "t\nn\n─\n1\n\nt\nn\n─\n1\n\na\nb\n\nc\n"


def test_a_command_to_paste_is_not_wrapped():
    command = "personajudge score" + " runs" * 30
    assert printed(Text(command, "verbatim")) == command + "\n"


def test_a_wide_table_is_set_in_even_parts_that_repeat_the_names():
    text = printed(Table("t", ["", *"abcdef"], [["F1", *["0.100 to 0.200"] * 6]]))
    assert [line.count(" to ") for line in text.split("\n") if line.startswith("F1")] == [3, 3]


def test_a_sentence_does_not_wrap_inside_an_interval_and_keeps_its_indent():
    assert (
        printed(Text("  " + "x" * 66 + " 0.100 to 0.200")) == f"  {'x' * 66}\n    0.100 to 0.200\n"
    )


def test_text_without_spaces_is_clipped_and_not_dropped():
    assert clipped("因为" * 10, 7) == "因为因为..."


def test_users_text_is_shown_as_it_is_even_on_a_colour_terminal(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = printed(Table(HOSTILE, [HOSTILE], [[HOSTILE]]), Text(HOSTILE))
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
    assert titles == ["Arguments", "Options", "Output", reading, "Model", "Settings"]
