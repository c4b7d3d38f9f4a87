import numpy as np
import pytest

from personajudge.core.records import Message
from personajudge.core.retrieval import HistoryIndex, TextIndex, search_terms


class NoMeaning:
    """Gives every text one vector, so that keywords alone decide."""

    def embed(self, texts, multilingual):
        return np.ones((len(texts), 1), dtype=np.float32)


def history(*turns):
    return [Message(id=str(at), role=role, text=text) for at, (role, text) in enumerate(turns)]


def test_terms_are_stems_or_pairs_of_characters():
    assert search_terms("She was running to the cafés") == ["run", "cafe"]
    assert search_terms("搬到成都") == ["搬到", "到成", "成都"]


def test_a_text_is_found_by_meaning_without_a_shared_word(models):
    index = TextIndex(["The train was late.", "I adopted a greyhound.", "Tax is due."], models)
    assert index.search("Which dog does she own?", 1) == [1]


@pytest.mark.parametrize(("query", "best"), [("Where is Zorblat?", 1), ("成都", 2)])
def test_a_text_is_found_by_a_rare_word(query, best):
    index = TextIndex(["I like tea.", "Zorblat called.", "我搬到了成都。"], NoMeaning())
    assert index.search(query, 1) == [best]


@pytest.mark.parametrize("texts", [[], ["it is", "?"], ["tea", "bees"]], ids=str)
@pytest.mark.parametrize("query", ["", "the", "unseen"])
def test_without_keywords_ties_keep_their_order(texts, query):
    assert TextIndex(texts, NoMeaning()).search(query, 5) == list(range(len(texts)))


def test_the_end_of_a_long_message_is_searched_too(models):
    text = "The weather was mild that week. " * 60 + "I adopted a greyhound."
    index = HistoryIndex(history(("user", "Tax is due."), ("user", text)), models)
    [(message, start, end)] = index.search("greyhound", 1)
    assert (message, text[start:end]) == (1, "I adopted a greyhound.")


@pytest.mark.parametrize(
    ("limits", "found"),
    [
        ({"role": "user"}, [0, 2]),
        ({"role": "assistant"}, [1]),
        ({"before": 2}, [0, 1]),
        ({"before": 0}, []),
        ({"role": "user", "before": 2}, [0]),
    ],
    ids=str,
)
def test_a_search_keeps_to_the_role_and_never_sees_the_future(limits, found):
    messages = history(("user", "bees"), ("assistant", "bees"), ("user", "bees"))
    passages = HistoryIndex(messages, NoMeaning()).search("bees", 9, **limits)
    assert [passage.message for passage in passages] == found


@pytest.mark.parametrize("turns", [[], [("user", ""), ("user", "…")]])
def test_a_history_without_words_finds_nothing(models, turns):
    assert HistoryIndex(history(*turns), models).search("bees", 3, role="user") == []
