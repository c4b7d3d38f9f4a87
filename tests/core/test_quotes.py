import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personajudge.core.quotes import find_near_quote, find_quote, quote_holds, quote_of
from personajudge.core.records import Message


def said(text, **more):
    return Message(id="m1", role="user", text=text, **more)


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        ("我上个月搬到了成都。", "搬到了成都", "搬到了成都"),
        ("先月、京都に引っ越しました。", "「京都に引っ越し」", "京都に引っ越し"),
        ("ฉันชอบกินข้าว", "กินข้าว", "กินข้าว"),
        ("저는 서울에 살아요", "서울", "서울"),
        ("我有3只猫", "3只猫", "3只猫"),
        ("ｶﾞｽを使う", "ガス", "ｶﾞｽ"),
        ("I run a cafe\u0301 now", "caf\u00e9", "cafe\u0301"),
        ("I run a caf\u00e9 now", "cafe\u0301 now", "caf\u00e9 now"),
        ("From Vi\u00ea\u0323t Nam", "Vi\u1ec7t Nam", "Vi\u00ea\u0323t Nam"),
        ("Die Straße ist ﬁne", "STRASSE IST FINE", "Straße ist ﬁne"),
        ("Well,\r\n I’m  a\u00a0nurse.", '"i\'m a nurse."', "I’m  a\u00a0nurse"),
        ("a bee\u00adkeeper", "beekeeper", "bee\u00adkeeper"),
        ("I \u2764\ufe0f bees", "I \u2764", "I \u2764"),
        ("Mina's dog", "Mina", "Mina"),
        ("She said 'tea' twice", "tea", "tea"),
        ("I have 2, she has 3.", "I have 2", "I have 2"),
        ("a (b) [c]* costs $5", "(b) [c]* costs $5", "(b) [c]* costs $5"),
    ],
)
def test_a_quote_is_found_in_any_script_and_keeps_the_messages_own_spelling(text, words, found):
    quote = find_quote(words, said(text))
    assert quote.text == text[quote.start : quote.end] == found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I never eat meat", "I eat meat"),
        ("I never eat meat", "I ... eat meat"),
        ("I never eat meat", "meat eat"),
        ("I run a café", "I run a cafe"),
        ("I run a cafe\u0301", "I run a cafe"),
        ("Anything...", ""),
        ("Anything...", ' "..." '),
        ("", "word"),
    ],
)
def test_words_that_are_not_an_unbroken_run_are_no_quote(text, words):
    assert find_quote(words, said(text)) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I dislike cats", "like cats"),
        ("I can't swim", "I can"),
        ("I can’t swim", "I can"),
        ("I can't swim", "t swim"),
        ("Je déteste ça", "teste ça"),
        ("Я нездоров", "здоров"),
        ("यह कमाल है", "यह कम"),
        ("मैं नाखुश हूँ", "खुश"),
        ("ვცხოვრობ", "ცხოვრობ"),
        ("한", "하"),
        (unicodedata.normalize("NFD", "한"), "하"),
        ("I am 42", "I am 4"),
        ("I earn 5,000", "I earn 5"),
        ("I take 2.5 mg", "5 mg"),
        ("I wake at 6:45", "I wake at 6"),
    ],
)
def test_a_quote_cannot_cut_a_character_a_word_or_a_number(text, words):
    assert find_quote(words, said(text)) is None


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        (
            "lol im a nurce at the clinic btw",
            "I'm a nurse at the clinic",
            "im a nurce at the clinic",
        ),
        ("well i dont eat meat, ever", "I don't eat meat", "i dont eat meat"),
        ("My freind Jo is a vet", "my friend Jo", "My freind Jo"),
        ("i sooo love  hikingg in May", "so love hiking in May", "sooo love  hikingg in May"),
        ("teh cat is mine", "The cat is mine, ", "teh cat is mine"),
        ("对，我现再住在成都。", "我现在住在成都", "我现再住在成都"),
    ],
)
def test_a_quote_with_its_typos_mended_gives_the_real_words(text, words, found):
    assert find_quote(words, said(text)) is None
    assert find_near_quote(words, said(text)).text == found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I really do not eat meat on most days", "I really do eat meat on most days"),
        ("I never eat meat", "I eat meat"),
        ("I cant swim very far at all", "I can swim very far at all"),
        ("Ich esse wirklich nie Fleisch am Abend", "Ich esse wirklich Fleisch am Abend"),
        ("We have 2 kids at home", "We have 3 kids at home"),
        ("I hate cats and dogs", "I love cats and dogs"),
        ("其实我不喜欢吃辣的东西", "其实我喜欢吃辣的东西"),
        ("a cat", "bat"),
        ("Hi", "Hi, I am a nurse"),
        ("", "word"),
    ],
)
def test_other_words_are_no_near_quote(text, words):
    assert find_near_quote(words, said(text)) is None


def test_a_match_inside_a_word_does_not_hide_a_later_whole_one():
    assert find_quote("cat", said("Concatenate the cat")).start == 16


def test_a_quote_names_the_speaker_or_else_the_role():
    assert find_quote("hi", said("hi", speaker="Mina")).speaker == "Mina"
    assert find_quote("hi", said("hi")).speaker == "user"


@pytest.mark.parametrize(
    "change",
    [
        {"message": "m2"},
        {"speaker": "assistant"},
        {"text": "wasps"},
        {"start": 6},
        {"start": -4},
        {"end": 99},
        {"start": 11, "text": ""},
    ],
    ids=str,
)
def test_a_quote_holds_only_with_its_own_id_speaker_offsets_and_words(change):
    message = said("I keep bees")
    quote = quote_of(message, 7, 11)
    assert quote_holds(quote, message)
    assert not quote_holds(quote.model_copy(update=change), message)


WORDS = st.lists(st.text("abZéÅñßﬁệЖйόΣ成都がガ한글कीก้ำ7", min_size=1, max_size=5), min_size=1)
FORMS = st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"])


def letters(text):
    return unicodedata.normalize("NFKD", text).casefold().split()


@given(WORDS, st.sampled_from([" ", "\n", " \t ", "\u3000"]), FORMS, FORMS, st.data())
def test_any_run_of_whole_words_is_found_in_any_normal_form(words, gap, form, other_form, data):
    words = ["x" + word for word in words]  # No word starts with a mark.
    first = data.draw(st.integers(0, len(words) - 1))
    run = " ".join(words[first : data.draw(st.integers(first + 1, len(words)))])
    message = said(unicodedata.normalize(form, gap.join(words)))
    quote = find_quote(unicodedata.normalize(other_form, run), message)
    assert quote_holds(quote, message)
    assert letters(quote.text) == letters(run)


@given(st.text(max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_whatever_is_found_holds(text, start, end):
    for words in (text[start:end], text[start:end] + "x"):
        quote = find_near_quote(words, said(text))
        assert quote is None or quote_holds(quote, said(text))
