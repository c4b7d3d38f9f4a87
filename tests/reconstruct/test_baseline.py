from pathlib import Path

import pytest
from reconstruct.chats import chat, claims_in, day, small_talk

from personajudge import reconstruct
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.quotes import quote_holds
from personajudge.core.readers import read_history, read_personas
from personajudge.reconstruction.agents.baseline_rules import found_in
from personajudge.report import show

EXAMPLE = Path(__file__).parents[2] / "examples" / "history.jsonl"


def found(*texts):
    history = read_history(chat(*texts))
    own = [at for at, one in enumerate(history) if one.role == "user"]
    return [one.claim for one in found_in(history, own)[0]]


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("i'm a nurse btw", "work.job", "Is a nurse"),
        ("Last week, I moved to Bristol.", "demographics.city", "Lives in Bristol"),
        ("I'm 29.", "demographics.age", "Is 29 years old"),
        ("I'm allergic to cats, is that odd?", "health.allergy", "Is allergic to cats"),
        ("I don't like olives.", "preferences.dislikes", "Does not like olives"),
        ("I like jazz.", "preferences.likes", "Likes jazz"),
        ("I'm a vegetarian.", "preferences.diet", "Is a vegetarian"),
        ("I don't have any pets.", "relationships.pets", "Does not have any pets"),
        ("My mum is allergic to nuts.", "relationships.family", "Their mum is allergic to nuts"),
        ("I swim daily when \u0131 can.", "habits.routine", "Swims daily when \u0131 can"),
        ("I walk my dog every day.", "habits.routine", "Walks their dog every day"),
    ],
)
def test_a_statement_becomes_a_claim_under_its_field(text, field, value):
    assert (field, value) in [(one.field, one.value) for one in found(text)]


@pytest.mark.parametrize(
    "text",
    [
        "I'm off sugar this month.",
        "I'm vegan for the week.",
        "I have a cold.",
        "I have a migraine today.",
        "Should I become a vegan?",
        "I live in Paris?",
        "do I like jazz",
        "If I lived in Paris, I'd be a chef.",
        "Pretend I'm a pilot.",
        "I might move to Berlin.",
        "I want to play the piano.",
        "I'll go running every day.",
        'He said "I am a doctor and I live in Rome".',
        "I love that idea!",
        "A: I suggest yoga. I do yoga every day.",
    ],
)
def test_passing_states_questions_hypotheticals_and_others_words_are_no_facts(text):
    assert found(text) == []


def test_a_suggestion_counts_only_once_it_is_taken_up():
    suggestion = "A: You could meditate every morning."
    assert found(suggestion, "Maybe. What is for dinner?") == []
    assert found(suggestion, "I've started meditating every morning.")[0].endorsed


def test_a_relatives_facts_are_filed_as_theirs():
    claims = found("My sister Ana is a vet.", "A: Where?", "She lives in Oslo.")
    assert {one.field for one in claims} == {"relationships.family"}
    assert claims[-1].value == "Their sister Ana lives in Oslo"


@pytest.mark.parametrize(
    "texts",
    [
        ["I swim every Sunday, unless I work late."],
        ["I swim every Sunday.", "A: Always?", "Not when I work late."],
    ],
)
def test_a_habit_carries_its_scope_and_exceptions(texts):
    (habit,) = found(*texts)
    assert (habit.value, habit.scope) == ("Swims every Sunday", "Every Sunday")
    assert (habit.exceptions, habit.endorsed) == (("When they work late",), True)


@pytest.mark.parametrize(
    ("old", "new", "closes"),
    [
        ("I live in Leeds.", "I moved to York.", True),
        ("I'm a nurse.", "I work as a teacher now.", True),
        ("I work at Acme.", "I quit my job.", True),
        ("I smoke.", "I gave up smoking.", True),
        ("I love coffee.", "I hate coffee now.", True),
        ("I'm vegetarian.", "I'm not vegetarian anymore.", True),
        ("I live in Leeds.", "I still live in Leeds.", False),
        ("I live in Leeds.", "I used to live in York.", False),
        ("I live in Leeds.", "My brother moved to York.", False),
        ("I live in Leeds.", "I might move to York.", False),
        ("I'm a nurse.", "I'm also a writer.", False),
        ("I love coffee.", "I love tea.", False),
        ("I smoke.", "I should quit smoking.", False),
        ("I smoke.", "My dad quit smoking.", False),
        ("I smoke.", "Tom quit smoking.", False),
    ],
)
@pytest.mark.models
def test_only_a_real_change_closes_the_old_claim(out, networks_loaded_once, old, new, closes):
    reconstruct(chat(old, new), out)
    assert claims_in(out)[0].valid_to == (day(1) if closes else None)


@pytest.mark.models
def test_speaking_style_is_measured(out):
    reconstruct(chat(*["so good!"] * 9, "Fine."), out)
    shares = {one.value: one.tags["share_of_messages"] for one in claims_in(out)}
    assert shares["Uses many exclamation marks"] == 0.9
    assert "Often uses emoji" not in shares


@pytest.mark.models
def test_claims_are_filed_under_the_users_template_or_dropped(out):
    template = {"occupation": None, "residence": "The town where they live"}
    history = chat("I'm a nurse.", "I live in Leeds.", "I'm allergic to nuts.")
    (run,) = reconstruct(history, out, template=template).runs
    assert [one.field for one in claims_in(out)] == ["occupation", "residence"]
    assert [one.value for one in run.dropped] == ["Is allergic to nuts"]


@pytest.mark.models
def test_every_claim_on_the_example_quotes_the_user(out, capsys):
    show(reconstruct(EXAMPLE, out))
    messages = {one.id: one for one in read_history(EXAMPLE) if one.role == "user"}
    claims = [claim for one in read_personas(out / "run-1") for claim in one.claims]

    assert len(claims) > 60
    assert all(one.quotes for one in claims)
    assert all(quote_holds(q, messages[q.message]) for one in claims for q in one.quotes)
    assert "baseline" in capsys.readouterr().out


@pytest.mark.models
def test_other_languages_are_not_guessed_at(out):
    chinese = "我上个月搬到了成都。"
    result = reconstruct(chat("I'm a nurse.", chinese) + chat(chinese, person="li"), out)
    assert [(one.status, one.share_read) for one in result.runs] == [
        ("complete", 0.5),
        ("failed", 0),
    ]
    assert "English only" in result.warnings[-1]


@pytest.mark.models
def test_13000_messages_need_entailment_only_for_rival_claims(out, monkeypatch):
    asked, infer = [], EmbeddedModels.infer
    monkeypatch.setattr(
        EmbeddedModels, "infer", lambda m, pairs: asked.extend(pairs) or infer(m, pairs)
    )
    texts = [text[:60] for text in small_talk(13_000)]
    reconstruct(chat("I love coffee.", *texts, "I hate coffee."), out)
    assert len(asked) == 1
    assert claims_in(out)[0].valid_to == day(13_001)
