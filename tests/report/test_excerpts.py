"""Which words of a history reach the page, and which of them are marked."""

import pytest

from personajudge import write_report
from personajudge.core.quotes import find_quote, quote_of
from personajudge.core.records import Item, Message
from personajudge.metaeval.audit.results import Citation
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.sections import ReportInputs


def shown(history, quotes, person="ana", item=None):
    """For each excerpt, its note and each message's pieces."""
    excerpts = Excerpts(ReportInputs(history))
    found = excerpts.quoted(quotes, person, item)
    passages = list(excerpts.passages)
    return [(one.get("note"), [passages[at].pieces for at in one["lines"]]) for one in found]


def test_a_quote_stands_between_its_neighbours(history):
    assert shown(history, [find_quote("moved to Porto", history[2])]) == [
        (None, [("Noted.",), ("😀😀 i ", "moved to Porto", " in May"), ("How is it?",)])
    ]


def test_no_other_message_is_in_the_file(graded, scored, history, items, tmp_path):
    out = write_report([graded, scored], tmp_path / "r.html", history=history, items=items)
    page = out.read_text(encoding="utf-8")
    assert "How is it?" in page
    assert [text for text in ("4711", "a secret", "private", "Leeds") if text in page] == []


def test_another_persons_message_with_the_same_id_is_never_shown(history):
    [(note, lines)] = shown(history, [find_quote("Leeds", history[7])], person="ana")
    assert "does not hold it" in note
    assert lines == [("“Leeds”",)]


@pytest.mark.parametrize(
    "change", [{"start": 6, "end": 20}, {"end": 999}, {"speaker": "assistant"}]
)
def test_a_quote_that_does_not_match_is_not_marked(history, change):
    quote = find_quote("moved to Porto", history[2]).model_copy(update=change)
    [(note, lines)] = shown(history, [quote])
    assert "does not hold it" in note
    assert lines == [("“moved to Porto”",)]


def test_without_a_history_the_quote_stands_alone(history):
    [(note, lines)] = shown(None, [find_quote("Porto", history[2])])
    assert "was not given" in note
    assert lines == [("“Porto”",)]


def test_overlapping_quotes_are_marked_once(history):
    quotes = [find_quote(words, history[2]) for words in ("to Porto", "moved to", "May")]
    [(_, lines)] = shown(history, quotes)
    assert lines[1] == ("😀😀 i ", "moved to Porto", " in ", "May", "")


def test_a_quote_without_offsets_is_found_by_its_words(history):
    [(_, lines)] = shown(history, [Citation(text="PORTO", message="m2")])
    assert lines[1][1] == "Porto"


def test_a_quote_of_the_items_own_evidence_is_marked_there():
    item = Item(id="q", reply="", evidence=("first", "I keep bees."))
    quote = find_quote("bees", Message(id="evidence-2", role="user", text="I keep bees."))
    assert shown(None, [quote], item=item) == [(None, [("I keep ", "bees", ".")])]


@pytest.mark.parametrize(
    ("with_history", "expected"),
    [(True, ["How is it?", "I keep bees."]), (False, ["I keep bees."])],
)
def test_cited_evidence_is_shown_as_words_and_never_as_an_id(history, with_history, expected):
    excerpts = Excerpts(ReportInputs(history if with_history else None))
    item = Item(id="q", reply="", person="ana", evidence=("m2", "m3", "I keep bees."))
    excerpts.cited(item, skip={"m2"}, are_ids=False)
    assert [one.pieces[0] for one in excerpts.passages] == expected


def test_a_long_message_is_cut_around_its_quote_and_other_sessions_stay_out():
    long = Message(id="b", role="user", session="2", text="x" * 5000 + " bees " + "y" * 5000)
    history = [Message(id="a", role="user", session="1", text="earlier"), long]
    [(_, [(before, quoted, after)])] = shown(history, [quote_of(long, 5001, 5005)], None)
    assert (before, quoted, after) == (" […] " + "x" * 399 + " ", "bees", " " + "y" * 399 + " […] ")
