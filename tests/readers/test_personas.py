from datetime import datetime

import pytest

from personajudge import InputError
from personajudge.core.readers import read_personas
from personajudge.core.records import Claim, Persona, Quote

PROSE = "Sees Dr. Lee. Likes tea."


def facts(source):
    (persona,) = read_personas(source)
    return [(claim.field, claim.value) for claim in persona.claims]


def people(source):
    return {one.person: [claim.value for claim in one.claims] for one in read_personas(source)}


def test_listed_claims_are_kept_whole():
    claims = [PROSE, {"value": 34}, {"value": ["a", "b"]}, {"value": {"x": 1, "y": [True]}}]
    assert people({"person": "ana", "claims": claims}) == {
        "ana": [PROSE, 34, "a, b", "x: 1; y: true"]
    }


@pytest.mark.parametrize("source", [{"bio": PROSE}, [PROSE], [{"value": PROSE}]])
def test_prose_elsewhere_is_split(source):
    assert people(source) == {None: ["Sees Dr. Lee.", "Likes tea."]}


def test_leaves_become_claims():
    document = {
        "format_version": 1,
        "person": "ana",
        "run": "5k",
        "work": {"title": "nurse", "past": [], "boss": {}},
        "likes": ["tea", ["jazz"]],
        "emoji": "😊",
    }
    assert facts(document) == [
        ("run", "5k"),
        ("work.title", "nurse"),
        ("likes", "tea"),
        ("likes", "jazz"),
        ("emoji", "😊"),
    ]


def test_a_leaf_object_is_one_claim_in_its_layer():
    city = {"value": "Oslo", "evidence": 3, "confidence": "80%", "source": "chat"}
    (persona,) = read_personas({"profile": {"city": city}, "persona": ["Shy"]})
    assert persona.claims == (
        Claim(
            value="Oslo",
            field="city",
            layer="profile",
            evidence=("3",),
            confidence=0.8,
            tags={"source": "chat"},
        ),
        Claim(value="Shy", layer="persona"),
    )


@pytest.mark.parametrize(
    ("members", "paths"),
    [
        ([{"type": "dog", "name": "Rex"}, {"name": "Mr. Bo"}], ["dog.Rex", "Mr Bo"]),
        (
            [{"type": "cat", "coat": "red"}, {"type": "cat", "coat": "grey"}],
            ["cat.red", "cat.grey"],
        ),
        ([{"type": "cat"}, {"type": "cat"}], ["cat.#1", "cat.#2"]),
    ],
)
def test_leaves_stay_with_their_member_of_a_list(members, paths):
    found = facts({"pets": [{**member, "age": 3} for member in members]})
    assert [field for field, value in found if value == 3] == [f"pets.{p}.age" for p in paths]


@pytest.mark.parametrize(
    "shape",
    [
        lambda value: {"a": value},
        lambda value: {"a": {"value": value, "confidence": 0}},
        lambda value: {"claims": [value]},
        lambda value: {"claims": [{"value": value}]},
        lambda value: [value],
    ],
)
def test_only_values_that_say_nothing_give_no_claim(shape):
    for value in ("unknown", " N/A ", "Not mentioned.", "Job: unknown", "", None, []):
        assert facts(shape(value)) == []
    for value in (False, 0, "no", "none", "none of my children", "Unknown Pleasures"):
        assert repr([found for _, found in facts(shape(value))]) == repr([value])


@pytest.mark.parametrize(
    "source",
    [
        {"job": "nurse", "meta": {"confidence": "high", "last_updated": "2024-01-01"}},
        {"job": "nurse", "_Metadata": {"model": "gpt", "messagesAnalyzed": 9, "source": "x.txt"}},
        {"metadata": {"job": "nurse", "version": 2}},
        {"job": "nurse", "confidence": "High", "version": "1.0", "user_id": 7},
        {"profile": {"job": "nurse", "source": "export", "overall_confidence": 0.9}},
        {"job": "nurse", "job_confidence": "90%", "job_source": "user stated"},
        {"job": "nurse", "confidence": {"job": 0.9}},
        {"job": {"title": "nurse", "confidence": 0.9, "sources": ["D1:3"], "evidence": "I nurse"}},
        {"traits": [{"id": 1, "trait": "nurse", "confidence": "low", "updatedAt": "2024"}]},
        {"personality": {"role": "nurse", "confidence": 0.8}},
        {"claims": {"job": "nurse", "meta": {"date": "2024-01-01"}}},
    ],
)
def test_bookkeeping_is_no_claim(source, caplog):
    assert [value for _, value in facts(source)] == ["nurse"]
    assert "skipped as bookkeeping" in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        {"personality": {"confidence": "low"}},
        {"personality": {"confidence": "low", "humour": "dry"}},
        {"personality": {"confidence": 3, "humour": "dry"}},
        {"scores": {"confidence": 0.2, "openness": 0.9}},
        {"ana": {"name": "Ana", "confidence": "low", "patience": "high"}},
        {"work": {"confidence": "shaky since the layoff", "self_confidence": "low"}},
        {"money": {"source": "pension", "income": 900, "income_source": "chatbot sales"}},
        {"phone": {"model": "Pixel", "version": 8, "apple_id": "ana"}},
        {"meta": {"birth_date": "1990", "marital_status": "single", "car_model": "Golf"}},
    ],
)
def test_facts_that_look_like_bookkeeping_are_kept(cells):
    ((parent, leaves),) = cells.items()
    assert facts(cells) == [(f"{parent}.{key}", value) for key, value in leaves.items()]


def test_bookkeeping_beside_people_or_in_a_text_file_is_no_claim(write):
    several = {"version": 2, "meta": {"by": "me"}, "people": [{"person": "a", "claims": ["Runs"]}]}
    assert people(several) == {"a": ["Runs"]}
    path = write("a.md", "**Last updated:** 2024-01-01\n- Confidence: low\n")
    assert people(path) == {None: ["Confidence: low"]}


def test_a_confidence_in_words_is_kept_as_a_tag():
    (persona,) = read_personas({"job": {"value": "nurse", "confidence": "high"}})
    assert persona.claims == (Claim(value="nurse", field="job", tags={"confidence": "high"}),)


def test_yaml_does_not_change_values(write):
    path = write("a.yaml", "country: NO\nzip: 012\nwakes: 1:30\nage: 34")
    assert facts(path) == [("country", "NO"), ("zip", "012"), ("wakes", "1:30"), ("age", 34)]


def test_a_text_file_has_a_fact_a_line(write, caplog):
    path = write("a.txt", "# Ana\n- Likes tea\n\n• Runs\n2. Has 2 cats\n-5 is too cold\n")
    assert people(path) == {None: ["Likes tea", "Runs", "Has 2 cats", "-5 is too cold"]}
    assert "headings: row 1" in caplog.text


def test_a_table_of_claims(write):
    text = 'Person,Fact,Evidence,Valid From,Valid To\nana,Nurse,"1, 2",2023,2023-05\nbo,N/A,,,\n'
    claim = Claim(
        value="Nurse",
        evidence=("1", "2"),
        valid_from=datetime(2023, 1, 1),
        valid_to=datetime(2023, 6, 1),
    )
    assert read_personas(write("a.csv", text)) == [
        Persona(person="ana", claims=(claim,)),
        Persona(person="bo"),
    ]


def test_a_claim_that_is_still_true_has_no_end():
    assert read_personas([{"value": "a", "valid_to": "Present"}])[0].claims == (Claim(value="a"),)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [{"person": "a", "claims": ["x"]}, {"person": "b", "job": "y"}]),
        ("a.json", {"a": {"claims": ["x"]}, "b": {"claims": ["y"]}}),
        ("a.json", {"all": [{"person": "a", "claims": ["x"]}, {"person": "b", "claims": ["y"]}]}),
        ("a.jsonl", [{"uuid": "a", "profile": {"job": "x"}}, {"uuid": "b", "memory": ["y"]}]),
        ("a.jsonl", [{"person": "a", "value": "x"}, {"person": "b", "text": "y"}]),
    ],
)
def test_several_people_in_one_file(write, name, content):
    assert people(write(name, content)) == {"a": ["x"], "b": ["y"]}


def test_in_a_folder_the_stem_names_whom_the_file_does_not(write, tmp_path, caplog):
    write("run/ana.txt", "x")
    write("run/other.json", {"person": "bo", "claims": []})
    write("run/README.md", "About these files")
    write("run/.hidden.json", "{")
    assert people(tmp_path / "run") == {"ana": ["x"], "bo": []}
    assert "'README.md'" in caplog.text


def test_two_files_for_one_person_are_refused(write, tmp_path):
    write("run/ana.txt", "x")
    write("run/b.json", {"person": "ana", "claims": []})
    with pytest.raises(InputError, match=r"ana\.txt and b\.json"):
        read_personas(tmp_path / "run")


def test_a_folder_without_personas_is_refused(tmp_path):
    with pytest.raises(InputError, match="no persona file"):
        read_personas(tmp_path)


@pytest.mark.parametrize("source", [[], {}, {"claims": []}, {"claims": None}, Persona()])
def test_a_persona_may_have_no_claims(source):
    assert read_personas(source) == [Persona()]


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ({"claims": ["a", {"field": "job"}]}, "row 2, field 'value'"),
        ({"job": {"value": "a", "confidence": 80}}, r"0 to 1 \(in the claim 'a'\)"),
        ({"claims": [{"value": "a", "layer": "deep"}]}, "field 'layer'"),
        ({"format_version": 2, "claims": []}, "upgrade"),
        ([{"person": "a", "value": "x"}, {"value": "y"}], "row 2, field 'person'"),
        ([{"job": "x"}, {"job": "y"}], "neither a person nor a value"),
        ([Persona(person="a"), Persona(person="a")], "row 1 and row 2"),
    ],
)
def test_bad_personas_are_refused(source, says):
    with pytest.raises(InputError, match=says):
        read_personas(source)


def test_keys_beside_claims_are_not_dropped_silently(caplog):
    assert facts({"claims": ["a"], "age": 34}) == [(None, "a")]
    assert "skipped 'age'" in caplog.text


def test_our_own_files_round_trip(write, caplog):
    claim = Claim(
        value=PROSE,
        field="habits.tea",
        layer="persona",
        evidence=("m1",),
        quotes=(Quote(message="m1", speaker="user", text="tea", start=0, end=3),),
        confidence=1e-7,
        valid_from=datetime(2025, 1, 2, 3, 4, 5, 6),
        scope="mornings",
        exceptions=("when ill",),
        endorsed=False,
        tags={"person": "Lee", "value": [1]},
    )
    persona = Persona(person="ana", claims=(claim, Claim(value=False), Claim(value=1.0)))
    written = {"format_version": 1, "run": {"index": 0}, **persona.model_dump(mode="json")}
    assert read_personas(write("a.json", written)) == read_personas(persona) == [persona]
    assert not caplog.text


def test_a_list_under_claims_keeps_its_written_value():
    (persona,) = read_personas({"claims": [{"field": "languages", "value": ["Thai", "Urdu"]}]})
    assert persona.claims[0].tags == {"value_as_written": ["Thai", "Urdu"]}


def test_a_list_in_a_leaf_object_is_a_claim_for_each_member():
    (persona,) = read_personas({"languages": {"value": ["Thai", "Urdu"], "evidence": "m1"}})
    assert persona.claims == tuple(
        Claim(value=one, field="languages", evidence=("m1",)) for one in ("Thai", "Urdu")
    )


def test_a_table_without_values_is_not_empty_silently(write, caplog):
    assert facts(write("a.csv", "field,value\njob,\n")) == []
    assert "no claims" in caplog.text
