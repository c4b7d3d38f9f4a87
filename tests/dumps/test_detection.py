import zipfile

import pytest
from dumps.samples import EXAMPLES, TIME, block, edge, facts, item, memory, passage, people, profile

from personajudge import InputError, Source
from personajudge.core.readers import read_personas
from personajudge.core.readers.dumps import DUMP_FORMATS
from personajudge.core.readers.personas import find_personas, formats_of

TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def many(make, count, start=0):
    return [make(f"Fact {number}") for number in range(start, start + count)]


def test_each_sample_is_of_the_format_that_it_is_named_after():
    paths = sorted((EXAMPLES / "memories").iterdir())
    assert [formats_of(find_personas(path)) for path in paths] == sorted(DUMP_FORMATS)


@pytest.mark.parametrize(
    "persona",
    [
        {"results": ["Passed her exam"]},
        {"name": "Ana", "results": []},
        {"name": "Ana", "memories": [{"id": 1, "memory": "First bike", "created_at": TIME}]},
        {"childhood": [{"id": 1, "memory": "First bike", "created_at": TIME}]},
        {"likes": ["tea"], "log": [memory("Runs"), memory("Sings")]},
        {"core_memory": [{"label": "first bike", "value": "red"}]},
        {"relations": [{"name": "Eva", "relationship": "sister"}]},
        {"work": {"title": {"content": "nurse"}}},
        {"facts": [{"fact": "Runs", "valid_at": "2025"}]},
        {"human": "yes", "persona": ["Shy"]},
        {"claims": [memory("Runs")]},
        {"ana": {"claims": ["Runs"]}, "bo": {"claims": []}},
        [{"id": 1, "memory": "Runs", "created_at": TIME, "field": "sport"}],
        [{"id": 1, "memory": "Runs"}],
        [{"topic": "work", "sub_topic": "title", "content": "nurse"}],
        [{"role": role, "value": "Runs", "field": "a"} for role in ("user", "assistant")],
        {"people": [{"role": "model", "name": "Eva"}, {"role": "user", "name": "Bo"}]},
        ["12/03/2025, 10:00 - Dentist: a filling"],
    ],
)
def test_an_ordinary_persona_is_no_dump_and_no_chat(write, persona):
    assert formats_of(find_personas(persona)) == "persona"
    assert read_personas(persona) == read_personas(
        Source(write("a.json", persona), format="nested")
    )


def test_records_among_other_content_are_pointed_out(write, caplog):
    path = write("a.json", {"app": "demo", "memories": [memory("Runs")]})
    assert ("app", "demo") in facts(path)
    assert "give --format mem0" in caplog.text
    assert facts(Source(path, format="mem0")) == [(None, "Runs")]
    assert "skipped beside the memories: 'app'" in caplog.text


@pytest.mark.parametrize(
    "dump",
    [
        {"results": []},
        {"count": 0, "next": None, "previous": None, "results": []},
        {"data": {"profiles": []}, "errno": 0, "errmsg": ""},
        {"items": [], "next_cursor": None, "total_size": 0},
    ],
)
def test_an_empty_dump_has_no_claims(dump, caplog):
    assert people(dump) == {None: []}
    assert "holds no claim" in caplog.text


@pytest.mark.parametrize(
    ("dump", "says"),
    [
        ({"results": many(memory, 20)}, "exactly 20"),
        (
            [*many(lambda text: memory(text, user_id="a"), 20), memory("x", user_id="b")],
            "exactly 20",
        ),
        ({"results": many(memory, 100)}, "exactly 100"),
        ({"count": 5, "next": "page 2", "results": many(memory, 2)}, "holds 2 of 5"),
        ({"items": many(edge, 2), "next_cursor": "abc"}, "there is a next page"),
        (many(edge, 50), "exactly 50"),
        (many(passage, 100), "exactly 100"),
        (many(lambda text: item({"content": text}), 10), "exactly 10"),
        (many(lambda text: profile("work", "title", text), 150), "about 1,000 tokens"),
    ],
)
def test_a_dump_that_looks_cut_gives_a_warning(dump, says, caplog):
    read_personas(dump)
    assert says in caplog.text
    assert "lower recall" in caplog.text


def test_a_whole_dump_gives_no_warning(write, caplog):
    pages = [
        {"count": 20, "next": "page 2", "results": many(memory, 10)},
        {"count": 20, "next": None, "results": many(memory, 10, start=10)},
    ]
    assert len(facts(pages)) == len(facts(write("a.jsonl", pages))) == 20
    assert len(facts(many(memory, 21))) == 21
    assert not caplog.text


def test_overlapping_pages_count_a_record_once(caplog):
    assert len(facts([many(memory, 2), many(memory, 2, start=1)])) == 3
    assert "listed a second time" in caplog.text


def test_the_objects_round_a_dump_may_name_its_person():
    runs = {"results": [memory("Runs", user_id="u1")]}
    assert people({"ana": runs, "bo": {"results": []}}) == {"ana": ["Runs"], "bo": []}
    assert people({"person": "ana", **runs}) == {"ana": ["Runs"]}
    assert people({"dump": runs}) == {"u1": ["Runs"]}
    assert people({"ana": [block("human", "Runs")]}) == {"ana": ["Runs"]}


def test_a_dump_saved_as_a_table_is_still_a_dump(write):
    text = "id,memory,hash,user_id,attributed_to\n1,Runs,ab,ana,user\n2,Try tea,cd,ana,assistant\n"
    assert people(write("a.csv", text)) == {"ana": ["Runs"]}


@pytest.mark.parametrize(
    ("content", "named", "says"),
    [
        ([memory("a"), memory("b"), {"id": 3}], None, "row 3, field 'memory'"),
        ([memory("a"), memory("b"), 7], None, "row 3: 7 is not a record of mem0"),
        ([memory("a", expiration_date="soon")], None, "row 1, field 'expiration_date'"),
        ([edge("a", invalid_at="soon")], "graphiti", "row 1, field 'invalid_at'"),
        ({"job": "nurse"}, "langmem", "this record has no 'value'"),
        ([memory("a")], "whatsapp", "not a format of personas"),
        (["Item(namespace=['memories'], key='1', value={})"], None, "as it prints"),
        ([["3f2b8c1e", "content='Runs'"]], None, "as it prints"),
    ],
)
def test_a_bad_dump_is_refused(write, content, named, says):
    with pytest.raises(InputError, match=says):
        read_personas(Source(write("a.json", content), format=named))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [{"title": "Hi", "current_node": "a", "mapping": {"a": {"message": None}}}]),
        ("a.json", [{"uuid": "a", "name": "Hi", "chat_messages": []}]),
        ("a.jsonl", [{"messages": TURNS}]),
        ("a.jsonl", TURNS),
        ("a.json", {"conversations": [{"from": one, "value": "Hi"} for one in ("human", "gpt")]}),
        ("a.jsonl", [{"user_name": "Ana"}, {"name": "Ana", "is_user": True, "mes": "Hi"}]),
        ("a.json", {"messages": [{"date": TIME, "from": "Ana", "type": "message", "text": "Hi"}]}),
        ("a.json", [{"conversation": {"session_1": [{"speaker": "Ana", "dia_id": "D1:1"}]}}]),
        ("a.txt", "[14/03/2025, 09:30:00] Ana: Hi\n[14/03/2025, 09:31:00] Bo: Hello\n"),
        ("a.txt", "3/14/25, 9:30 AM - Ana: Hi\n3/14/25, 9:31 AM - Bo: Hello\n"),
        ("a.csv", "role,text\nuser,Hi\nassistant,Hello\n"),
    ],
)
def test_a_chat_is_no_persona(write, name, content):
    with pytest.raises(InputError, match="--history"):
        read_personas(write(name, content))


def test_a_zip_is_no_persona(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("ana.json", "{}")
    with pytest.raises(InputError, match="unpack it"):
        read_personas(tmp_path / "a.zip")


def test_naming_the_format_reads_a_dump_or_a_chat_as_an_ordinary_persona(write):
    assert people(Source(write("a.json", TURNS), format="persona")) == {None: ["Hi", "Hello"]}
    path = write("b.json", {"results": [memory("Runs")]})
    assert "9e107d9d" in people(Source(path, format="json"))[None]
