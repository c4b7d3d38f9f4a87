"""A stray quote gives the right rows or an error, and a quoted cell may hold any lines."""

import csv
import io
from itertools import combinations, product

import pytest

from personajudge import InputError
from personajudge.core.readers import read_history, read_items

LAYOUTS = [("role", "text"), ("text", "role"), ("id", "text", "speaker"), ("speaker", "text")]
TEXTS = [
    "Hello\nYes, sure",
    "Two things:\n1, the rent\n2, the dog",
    'She said "no",\n\nand left',
    "def f(a,b):\n\treturn a,b",
    "hey\nok,thanks",
    "a\tb\nc",
]


def rows_of(layout, texts):
    for at, text in enumerate(texts):
        roles, names = ("user", "assistant"), ("Ana", "Ben")
        cells = {"id": f"m{at}", "role": roles[at % 2], "speaker": names[at % 2], "text": text}
        yield [cells[name] for name in layout]


@pytest.mark.parametrize(("layout", "delimiter"), [*product(LAYOUTS, ",;\t")])
def test_two_stray_quotes_never_swallow_the_rows_between(write, layout, delimiter):
    for opens, closes in combinations(range(5), 2):
        texts = ["so it goes"] * 6
        texts[opens], texts[closes] = '"Well then', 'I am 6 ft 2"'
        path = write("a.txt", "\n".join(map(delimiter.join, [layout, *rows_of(layout, texts)])))
        if delimiter == "\t":
            assert [one.text for one in read_history(path)][:6] == texts
        else:
            with pytest.raises(InputError, match=rf"a\.txt, row {opens + 2}: a quote opens"):
                read_history(path)


@pytest.mark.parametrize(("layout", "delimiter"), [*product(LAYOUTS, ",;\t")])
def test_quoted_cells_keep_their_lines(write, layout, delimiter):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(
        [layout, *rows_of(layout, TEXTS)]
    )
    assert [one.text for one in read_history(write("a.txt", out.getvalue()))][:6] == TEXTS


def test_a_file_that_quotes_everything_may_hold_a_table_in_a_cell(write):
    (item,) = read_items(write("a.csv", '"id","reply"\n"1","a\n2,b"\n'))
    assert item.reply == "a\n2,b"


def test_an_unquoted_tsv_may_have_a_title(write):
    path = write("a.tsv", 'Round one\n\nid\treply\n1\t"Hi\n2\tno\n')
    assert [one.reply for one in read_items(path)] == ['"Hi', "no"]
