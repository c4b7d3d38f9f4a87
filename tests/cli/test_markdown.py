import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from personajudge.core.stats.intervals import Estimate
from personajudge.report.blocks import GAP, Plot, Point, Table, Text
from personajudge.report.markdown import markdown_of

PIECES = [
    *"\\`*_[]()<>|~#$&!-+=:.@ \na1字",
    *("&amp;", "<b>", "<!--", "![a](b)", "@bo", "http://a.b", "1. ", "```", "---", "__"),
]


def words_of(markdown):
    """What a reader sees in each cell or paragraph. Any other element fails the test."""
    found = []
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        assert block.tag in ("", "p", "h3", "table", "thead", "tbody", "tr", "th", "td")
        assert block.type != "html_block"
        if block.type == "inline":
            for one in block.children:
                assert one.type in ("text", "code_inline") or one.content == "<br>"
            parts = (" " if one.type == "html_inline" else one.content for one in block.children)
            found.append("".join(parts).split())
    return found


def test_tables_and_lines_become_markdown():
    blocks = [
        Table("By run", ["run", "F1"], [["run_1", "0.500"], ["  of which", 3]]),
        Text("Gate missed.", "strong"),
        GAP,
        Text("  reply: cost $0.01"),
    ]
    assert markdown_of(blocks) == (
        "### By run\n\n| run | F1 |\n| :-- | --: |\n| run_1 | 0.500 |\n| &emsp;of which | 3 |\n\n"
        "**Gate missed.**\n\n- reply: cost \\$0.01\n"
    )


def test_a_plot_is_its_table():
    points = [Point("a", Estimate(0.5, (0.25, 0.75)), [4]), Point("b", Estimate(None), [0])]
    assert markdown_of([Plot("Means", points, ("", "mean", "n"))]).splitlines()[2:] == [
        "|  | mean | 95% interval | n |",
        "| :-- | --: | --: | --: |",
        "| a | 0.500 | 0.250 to 0.750 | 4 |",
        "| b | undefined | none | 0 |",
    ]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_any_text_reads_the_same_in_a_title_a_cell_and_a_paragraph(text):
    blocks = [Table(text, [text, "n"], [[text, 1]]), Text(text.strip())]
    words = text.split()
    assert words_of(markdown_of(blocks)) == [words, words, ["n"], words, ["1"], words]


@pytest.mark.parametrize(
    "word", ["@bo", "bo@a.org", "https://a.org/x", "www.a.org", "#12", "GH-12", ":tada:", "$x$"]
)
def test_what_github_would_act_on_is_set_as_code(word):
    assert markdown_of([Text(f"see {word} now")]) == f"see `{word}` now\n"


def test_escape_codes_are_spelt_out():
    assert words_of(markdown_of([Text("a\x1b[2J\u202e")])) == [["a\\x1b[2J\\u202e"]]
