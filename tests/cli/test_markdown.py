import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from personajudge.report.markdown import markdown_of
from personajudge.report.terminal import Grid, Line, print_table, recorded, say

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


def test_the_terminals_tables_and_lines_become_markdown():
    def render():
        print_table("By run", ["run", "F1"], [["run_1", "0.500"], ["  of which", 3]])
        say("Gate missed.", "bold")
        say()
        say("  reply: cost $0.01\n")

    assert markdown_of(recorded(render)) == (
        "### By run\n\n| run | F1 |\n| :-- | --: |\n| run_1 | 0.500 |\n| &emsp;of which | 3 |\n\n"
        "**Gate missed.**\n\n- reply: cost \\$0.01\n"
    )


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_any_text_reads_the_same_in_a_title_a_cell_and_a_paragraph(text):
    blocks = [Grid(text, (text, "n"), ((text, "1"),), 1), Line(text.strip(), "")]
    words = text.split()
    assert words_of(markdown_of(blocks)) == [words, words, ["n"], words, ["1"], words]


@pytest.mark.parametrize(
    "word", ["@bo", "bo@a.org", "https://a.org/x", "www.a.org", "#12", "GH-12", ":tada:", "$x$"]
)
def test_what_github_would_act_on_is_set_as_code(word):
    assert markdown_of([Line(f"see {word} now", "")]) == f"see `{word}` now\n"


def test_escape_codes_are_spelt_out():
    assert words_of(markdown_of([Line("a\x1b[2J\u202e", "")])) == [["a\\x1b[2J\\u202e"]]
