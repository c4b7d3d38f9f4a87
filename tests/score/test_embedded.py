"""Clear-cut cases through the real models. How well they judge is for the benchmarks to say."""

import pytest
from score.personas import chat, claim, outcomes, persona

from personajudge import score
from personajudge.core.models.embedded import runtime

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("networks_loaded_once")]


def test_paraphrase_matches_but_negation_numbers_and_relatives_do_not_and_extras_are_traced():
    gold = persona("Works as a nurse", "Is allergic to peanuts", "Has two cats", "Lives in Lisbon")
    predicted = persona(
        {"value": "Is employed as a nurse", "evidence": ["m1"]},
        "Is not allergic to peanuts",
        "Has three cats",
        "Her sister lives in Lisbon",
        "Plays the violin",
        {"value": "Owns a yacht", "evidence": ["m1"]},
    )
    history = chat(
        ("user", "I work as a nurse."),
        ("assistant", "What do you do to relax?"),
        ("user", "I play the violin."),
    )
    run = score(gold, [predicted], history=history).runs[0]
    nurse, allergy, cats, sister, violin, yacht = run.claims
    assert outcomes([nurse, allergy, cats]) == ["correct", "wrong", "wrong"]
    assert sister.outcome != "correct"
    assert outcomes([violin, yacht]) == ["supported", "invented"]
    assert (violin.quote.message, nurse.citation, yacht.citation) == ("m3", "valid", "not_backed")


def outcomes_of(gold, predicted, said=None):
    history = said and [{"id": "m1", "role": "user", "text": said}]
    run = {"claims": [{"value": value} for value in predicted]}
    result = score({"claims": [{"value": gold}]}, [run], history=history)
    return [one.outcome for one in result.runs[0].claims]


def test_drugs_with_one_ending_are_different_drugs():
    assert outcomes_of("Takes omeprazole", ["Takes pantoprazole"]) in (["wrong"], ["extra"])


def test_another_name_in_the_same_frame_is_wrong():
    assert outcomes_of("Has a best friend named Oona", ["Is best friends with Rowan"]) == ["wrong"]


def test_another_home_is_wrong_even_without_a_field():
    assert outcomes_of("Grew up in Bradford", ["Was raised in Bolton"]) == ["wrong"]


def test_a_new_fact_about_a_relative_is_no_repeat():
    predicted = ["Has a sister named Ana", "Her sister Ana is a dentist"]
    assert outcomes_of("Has a sister named Ana", predicted) == ["correct", "extra"]


def test_a_fact_in_a_who_clause_is_someone_elses():
    said = "I'm cooking for my cousin Amara, who's allergic to hazelnuts."
    assert outcomes_of("Plays chess", ["Is allergic to hazelnuts"], said) == ["misattributed"]


def test_each_leaf_of_an_object_in_a_list_is_scored_on_its_own(write):
    gold = write("gold.json", {"pets": [{"kind": "beagle", "name": "Rex"}]})
    renamed = write("renamed.json", {"pets": [{"kind": "beagle", "name": "Max"}]})
    nameless = write("nameless.json", {"pets": [{"kind": "beagle"}]})
    runs = score(gold, [renamed, nameless]).runs
    assert [[one.outcome for one in run.claims] for run in runs] == [
        ["correct", "wrong"],
        ["correct"],
    ]


def test_a_contradicted_value_or_another_tie_to_a_place_covers_nothing():
    gold = [{"field": "allergy", "value": "peanuts"}, {"field": "city", "value": "Leeds"}]
    run = [{"value": "Is not allergic to peanuts"}, {"field": "birthplace", "value": "Leeds"}]
    assert [one.coverage for one in score({"claims": gold}, [{"claims": run}]).runs[0].gold] == [
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("gold", "predicted", "outcome"),
    [
        ("Plays darts to unwind.", claim("preferences.activities", "Darts"), "correct"),
        (claim("name", "Tess"), "Name is Tess", "correct"),
        (
            "Mara plays squash and netball with friends",
            claim("sports", "Squash and netball"),
            "correct",
        ),
        ("Has a greyhound", "Has a pet", "partial"),
        ("Does not bet on sports", "Likes to bet on tennis matches", "wrong"),
        (claim("smokes", False), "Does not smoke", "correct"),
        (claim("smokes", False), "Is a smoker", "wrong"),
        ("Finishes work at 17:00", "Finishes work at 5 p.m.", "correct"),
        ("Finishes work at 17:00", "Finishes work at 6 p.m.", "wrong"),
        ("Drives a Skoda", "Replaced his Fiat with a Skoda", "correct"),
        ("Works at Google", "Left Google", "wrong"),
        ("Smokes", "Has not quit smoking", "correct"),
        ("我喜欢下棋", "爱好是下棋", "correct"),
        ("喜欢吃辣", "不喜欢吃辣", "wrong"),
        ("Lives in Shanghai", "住在上海", "correct"),
        ("Trabaja de enfermera en un hospital", "Es enfermera y vive con su gato", "correct"),
    ],
)
def test_a_prediction_matches_on_the_main_fact(gold, predicted, outcome):
    assert outcomes(score(persona(gold), [persona(predicted)]).runs[0].claims) == [outcome]


def test_what_can_hold_beside_gold_is_no_conflict():
    predicted = ["She only follows rugby during the World Cup."]
    assert outcomes_of("Is not a big rugby fan", predicted) != ["wrong"]


def test_gold_that_the_predictions_state_between_them_is_not_missed():
    gold = persona("Is married", "Her husband is Irish")
    run = score(gold, [persona("Married; her husband is Irish")]).runs[0]
    assert sorted(outcomes(run.gold)) == ["partial", "recovered"]


def test_a_false_part_of_a_match_is_named_and_counted():
    history = chat(("user", "I'm a nurse."), ("user", "I don't have kids."))
    predicted = persona("Is a nurse and has three children")
    run = score(persona("Is a nurse"), [predicted], history=history).runs[0]
    [found] = run.claims
    assert (found.outcome, found.truth, found.part) == ("correct", "wrong", "has three children")
    assert (found.quote.text, run.supported_precision) == ("I don't have kids.", 0)


UNFOUNDED = ("invented", "misattributed")


@pytest.mark.parametrize(
    ("said", "predicted", "truths"),
    [
        (
            ["It's a friend's dog, his name is Waffle", "I don't have any pets"],
            "Has a dog named Waffle",
            ("wrong", *UNFOUNDED),
        ),
        (
            ["I want to visit Lisbon because I had a friend move there"],
            "Moved to Lisbon",
            ["misattributed"],
        ),
        (["My therapist keeps bees."], "Keeps bees", ["misattributed"]),
        (["My stepmother is a pilot."], "Is a pilot", ["misattributed"]),
        (
            ['My boss texted me: "I am training for a triathlon."'],
            "Is training for a triathlon",
            ["misattributed"],
        ),
        (["My niece begged me to come along, but I get seasick."], "Gets seasick", ["supported"]),
        ([("assistant", "Any allergies?"), "peanuts"], "Is allergic to peanuts", ["supported"]),
        ([("assistant", "I grew up in Perth."), "nice"], "Grew up in Perth", ["misattributed"]),
        (
            [
                ("assistant", "I practise family law."),
                "I'm sure you'll end up with some wild stories from doing family law!",
            ],
            "Works in family law",
            ["misattributed"],
        ),
        (
            ["I work at the bakery.", ("assistant", "Nice."), "I quit the bakery today."],
            "Works at a bakery",
            ["stale"],
        ),
        (["Suppose I had a houseboat. What would it cost?"], "Has a houseboat", UNFOUNDED),
        (["Fix the grammar in this sentence: I keeps two goats."], "Keeps two goats", UNFOUNDED),
        (
            ["Given that I am colour-blind, which palette is best?"],
            "Is colour-blind",
            ["supported"],
        ),
        (["Draft a thank-you note to Ludmila."], "Name is Ludmila", UNFOUNDED),
        (["Evening, Fenwick!"], "Name is Fenwick", UNFOUNDED),
        (
            ["Pull up last quarter's invoices for Marisol Okonkwo."],
            "User's name is Marisol Okonkwo",
            UNFOUNDED,
        ),
        (["My name is Caspian."], "Name is Caspian", ["supported"]),
        (["I walk my dog every morning."], "Has a beagle", ["invented"]),
        (["I am a nurse."], "Is a nurse in Leeds", ["invented"]),
        (["Hello."], claim("name", "Ana"), ["inferred"]),
        (["The bus was late."], claim("personality.traits", "Introverted"), ["unverified"]),
        (["我住在上海。"], "Lives in Shanghai", ["supported"]),
        (["我不喜欢吃辣。"], "喜欢吃辣", ["wrong"]),
        (["我姐姐是医生。"], "是医生", ["misattributed"]),
        (["Vivo en Sevilla con mi perro, que es muy viejo."], "Has a dog", ["supported"]),
        (
            ["Ninaishi Nairobi na ninafanya kazi ya ualimu katika shule ya msingi."],
            "Is a teacher",
            ["unverified"],
        ),
    ],
    ids=ascii,
)
def test_the_history_decides_without_gold(said, predicted, truths):
    history = chat(*(one if isinstance(one, tuple) else ("user", one) for one in said))
    [found] = score(None, [persona(predicted)], history=history).runs[0].claims
    assert found.outcome in truths


def test_a_relative_date_is_read_by_the_time_of_its_message():
    history = [
        {"id": "m1", "role": "user", "text": "I gave blood yesterday.", "time": "2022-03-01"}
    ]
    runs = [persona(f"Gave blood on {day}") for day in ("February 28, 2022", "May 13, 2026")]
    right, wrong = (run.claims[0].outcome for run in score(None, runs, history=history).runs)
    assert right == "supported"
    assert wrong in ("wrong", "invented")


def test_a_neighbouring_message_does_not_make_a_citation_valid():
    history = chat(("user", "I'm a nurse."), ("user", "I play the violin."))
    runs = [persona({"value": "Plays the violin", "evidence": [one]}) for one in ("m1", "m2")]
    found = [run.claims[0].citation for run in score(None, runs, history=history).runs]
    assert found == ["not_backed", "valid"]


@pytest.mark.parametrize(
    ("cited", "citation"),
    [
        ("I play the violin most evenings.", "valid"),
        ("My sister plays the violin.", "not_backed"),
        ("I don't play the violin.", "not_backed"),
        ("Is it hard to play the violin?", "not_backed"),
    ],
)
def test_a_true_claim_must_still_cite_words_that_back_it(cited, citation):
    run = persona({"value": "Plays the violin", "evidence": ["m2"]})
    history = chat(("assistant", "Hello."), ("user", cited))
    [found] = score(persona("Plays the violin"), [run], history=history).runs[0].claims
    assert (found.truth, found.citation) == ("supported", citation)


def test_a_claim_that_no_model_reads_is_a_failure_and_no_verdict():
    swahili = "Anaishi Nairobi na anafanya kazi ya ualimu katika shule ya msingi"
    run = score(persona("Is a teacher"), [persona(swahili)]).runs[0]
    assert (outcomes(run.claims), run.f1) == (["failed"], None)


def test_english_needs_no_multilingual_model(monkeypatch):
    asked, network = [], runtime.Transformer
    monkeypatch.setattr(
        runtime, "Transformer", lambda *given: asked.append(given[1]) or network(*given)
    )
    predicted = persona("Loves crème brûlée", claim("pet", "An iguana named Lazzle"))
    score(
        persona("Likes José's café"),
        [predicted],
        history=chat(("user", "that was so funny lol ツ")),
    )
    assert [one.adapter for one in asked] == ["english"]


def test_a_run_may_use_the_full_name_where_gold_has_the_first():
    gold = persona("Ines keeps bees", "Ines is a welder", "Ines lives in Porto")
    predicted = persona(
        "Ines Varga has taken up beekeeping",
        "Ines Varga works as a welder",
        "Ines Varga plays chess",
    )
    history = chat(
        ("user", "I keep bees now."), ("user", "I'm a welder."), ("user", "I play chess.")
    )
    run = score(gold, [predicted], history=history).runs[0]
    assert [one.truth for one in run.claims] == ["supported"] * 3
