import json
from dataclasses import make_dataclass
from datetime import datetime
from types import SimpleNamespace

import pytest
from dumps.samples import (
    TIME,
    UUID,
    agent,
    block,
    edge,
    facts,
    item,
    memory,
    node,
    passage,
    people,
    profile,
    relation,
)

from personajudge import InputError, Source
from personajudge.core.readers import read_personas
from personajudge.core.readers.personas import find_personas, formats_of

TEA = "Likes tea"
HUMAN = block("human", TEA)
AGENT_FILE = {"agents": [agent("a", "block-0")], "blocks": [HUMAN], "tools": [{"name": "search"}]}


def ends(source):
    return [claim.valid_to for claim in read_personas(source)[0].claims]


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("mem0", {"results": [memory(TEA, metadata={"app": "x"}, score=0.4)]}),
        ("mem0", {"results": [{"id": 1, "memory": TEA}]}),
        ("mem0", {"count": 1, "next": None, "previous": None, "results": [memory(TEA)]}),
        ("mem0", {"results": {"results": [memory(TEA)], "relations": []}}),
        ("mem0", [{"id": UUID, "memory": TEA, "createdAt": TIME}]),
        ("mem0", {"exported_at": TIME, "memories": [memory(TEA)]}),
        ("memobase", [profile("a", "b", TEA)]),
        ("memobase", {"data": {"profiles": [profile("a", "b", TEA)]}, "errno": 0, "errmsg": ""}),
        ("memobase", [{"id": UUID, "topic": "a", "sub_topic": "b", "content": TEA}]),
        ("memobase", {"a": {"b": {"id": UUID, "content": TEA, "created_at": TIME}}}),
        ("memobase", [f"basic_info: drink - {TEA}"]),
        ("memobase", [f"basic_info:\xa0drink – {TEA}"]),
        ("memobase", {"data": {"profiles": [profile("a", "b", TEA)]}, "errno": "0", "errmsg": ""}),
        ("zep", [edge(TEA, fact_embedding=[0.1, 0.2], episodes=[UUID])]),
        ("zep", {"edges": [edge(TEA)], "nodes": None, "episodes": []}),
        ("zep", {"items": [edge(TEA)], "next_cursor": None, "total_size": 1}),
        ("zep", {"facts": [{"uuid_": UUID, "name": "LIKES", "fact": TEA, "invalid_at": None}]}),
        ("letta", AGENT_FILE),
        ("letta", [HUMAN]),
        ("letta", {"agent_type": "memgpt_agent", "system": "Be kind.", "core_memory": [HUMAN]}),
        ("letta", {"llm_config": {"model": "m"}, "blocks": [HUMAN], "memory": {"blocks": [HUMAN]}}),
        ("letta", {"llm_config": {}, "memory": {"memory": {"human": {"value": TEA}}}}),
        ("letta", {"core_memory": {"persona": "I am Sam.", "human": TEA}}),
        ("letta", [passage(TEA)]),
        ("langmem", [item({"kind": "Memory", "content": {"content": TEA}})]),
        ("langmem", {"items": [item({"content": TEA})]}),
        ("langmem", [item({"kind": "Note", "content": {"fact": TEA, "importance": 3}})]),
        ("langmem", [[UUID, {"content": TEA}]]),
    ],
)
def test_each_shape_gives_its_facts_and_no_bookkeeping(write, name, dump):
    for source in (dump, write("a.json", dump), Source(write("a.json", dump), format=name)):
        assert people(source) == {None: [TEA]}
        assert formats_of(find_personas(source)) == name


def test_the_clients_own_objects_are_read():
    user_profile = make_dataclass("UserProfile", ["id", "topic", "sub_topic", "content"])
    assert facts([user_profile(UUID, "work", "title", "nurse")]) == [("work.title", "nurse")]
    stored = SimpleNamespace(namespace=("memories", "ana"), key="k", value={"content": TEA})
    assert people([stored]) == {"ana": [TEA]}
    assert people([(UUID, {"content": TEA}), ("b", {"content": "Runs"})]) == {None: [TEA, "Runs"]}


def test_mem0_keeps_each_users_own_memories(caplog):
    dump = [
        memory("a", user_id="ana"),
        memory("b", userId="bo"),
        memory("c", user_id="cy", attributed_to="assistant"),
        memory("d", user_id="ana", role="assistant"),
        memory("e", agent_id="bot"),
        memory("f", user_id="ana", event="DELETE"),
        memory("g", user_id="ana", metadata={"memory_type": "procedural_memory"}),
        {**memory("h", user_id="ana"), "memory": None},
    ]
    assert people(dump) == {"ana": ["a"], "bo": ["b"], "cy": []}
    assert "2 record(s) (row 3, 4): attributed to the assistant" in caplog.text
    for reason in ("5): filed under no person", "6): deleted", "7): procedural", "8): empty"):
        assert f"(row {reason}" in caplog.text


def test_a_mem0_memory_holds_through_its_expiration_date():
    dump = [memory("a", expiration_date="14 March 2025"), memory("b", expiration_date=TIME)]
    assert ends(dump) == [datetime(2025, 3, 15), datetime(2025, 3, 14, 9, 30)]


def test_mem0_relations_count_only_where_they_add_a_fact_about_the_user(caplog):
    relations = [
        relation("user_id:_ana", "lives_in", "new_york"),
        relation("user_id:_ana", "ALLERGIC_TO", "peanuts"),
        relation("ana", "sister", "eva"),
        relation("user_id:_ana", "likes", "tea"),
        relation("eva", "works_as", "vet"),
    ]
    assert facts({"results": [memory(TEA, user_id="Ana")], "relations": relations}) == [
        (None, TEA),
        (None, "the user lives in new york"),
        (None, "the user is allergic to peanuts"),
        ("sister", "eva"),
    ]
    assert "(row 4): relations that repeat a memory" in caplog.text
    assert "(row 5): relations between others" in caplog.text


def test_memobase_content_is_split_and_loses_its_stamps():
    dump = [
        profile("interest", "movie", "Up, Heat[mention 2025/01/01]; likes Jaws (the old; the new)"),
        profile("contact_info", "city", "Nelson, New Zealand [mention 2025/01/02]"),
        profile("work", "NONE", "Is a nurse. Works nights."),
    ]
    assert facts(dump) == [
        ("interest.movie", "Up"),
        ("interest.movie", "Heat"),
        ("interest.movie", "likes Jaws (the old; the new)"),
        ("contact_info.city", "Nelson, New Zealand"),
        ("work", "Is a nurse."),
        ("work", "Works nights."),
    ]


def test_memobase_context_gives_the_profile_alone(write, caplog):
    text = "# Memory\n## User Current Profile:\n- work::title: nurse\n## Past Events:\n- Ran\n"
    assert facts(write("a.txt", text)) == [("work.title", "nurse")]
    assert "(row 1, 2, 4, 5)" in caplog.text


def test_lines_that_anyone_could_write_are_memobases_only_if_named(write):
    path = write("a.txt", "work: nurse - night shifts\n")
    assert facts(path) == [(None, "work: nurse - night shifts")]
    assert facts(Source(path, format="memobase")) == [("work.nurse", "night shifts")]


def test_a_failed_memobase_call_is_no_empty_persona():
    with pytest.raises(InputError, match="error from Memobase: 'User not found'"):
        read_personas({"data": None, "errno": 404, "errmsg": "User not found"})


def test_a_superseded_edge_ends_when_it_stopped_being_true():
    dump = [
        edge("a", invalid_at="2025-01-02T00:00:00Z", expired_at=TIME),
        edge("b", invalid_at=None, expired_at=TIME),
        edge("c", valid_at=TIME),
    ]
    assert ends(dump) == [datetime(2025, 1, 2), datetime(2025, 3, 14, 9, 30), None]


@pytest.mark.parametrize(
    "user", [node("n1", "Ana Reis", "User"), node("n1", "Ana", group_id="ana")]
)
def test_edges_about_others_are_left_out_when_the_user_is_known(user, caplog):
    edges = [edge("Has a cat", "n1", "n2"), edge("Ana's cat is old", "n2"), edge("Eva sings", "n3")]
    assert people({"edges": edges, "nodes": [user]}) == {None: ["Has a cat", "Ana's cat is old"]}
    assert "(row 3): edges that neither touch nor name the user" in caplog.text


def test_without_the_users_node_all_edges_count(caplog):
    dump = [edge("a", "n1", "n2", group_id="ana"), edge("b", "n3", "n4", group_id="ana")]
    assert people([*dump, edge("c", group_id="bo")]) == {"ana": ["a", "b"], "bo": ["c"]}
    assert "nothing marks the user's node" in caplog.text


def test_nodes_alone_are_refused():
    with pytest.raises(InputError, match="nodes but no edge"):
        read_personas([node("n1", "Ana")])


@pytest.mark.parametrize("name", ["a.af", "a.json", "a.txt"])
def test_an_agent_file_may_be_encoded_twice(write, name):
    assert people(write(name, json.dumps(json.dumps(AGENT_FILE, indent=2)))) == {None: [TEA]}


def test_only_blocks_about_the_user_are_read(caplog):
    dump = [
        block("persona", "I am Sam.", description="What I think about the user."),
        block("about_user", "a"),
        block("notes", "b", description="Facts about the human."),
        block("user_instructions", "Be brief."),
        block("scratchpad", "Step 1."),
    ]
    assert people(dump) == {None: ["a", "b"]}
    assert "'persona' describes the agent" in caplog.text
    assert "'scratchpad' is not labelled as the user's" in caplog.text


def test_the_keys_in_a_block_are_fields(caplog):
    text = """This is my section of core memory devoted to information about the human.
    I don't yet know anything about them. What's their name?
    **Name:** Ana. Age: 34. Swims at 6:30.
    Last name: ?
    Languages: Thai, Greek
    Pets:
    - A cat
    - Dog: Rex
    [2025-03-14] The human's sister is a vet
    Last updated: 2025-03-14
    User ID: 4411"""
    assert facts([block("human", text)]) == [
        ("name", "Ana"),
        ("age", "34"),
        (None, "Swims at 6:30."),
        ("languages", "Thai"),
        ("languages", "Greek"),
        ("pets", "A cat"),
        ("pets.dog", "Rex"),
        (None, "The user's sister is a vet"),
    ]
    assert "starter text or ids: 'This is my section" in caplog.text


def test_a_block_may_hold_json():
    assert facts([block("human", '{"age": 34, "user_id": "u1"}')]) == [("age", 34)]


def test_agents_serve_one_person_if_they_share_the_users_block():
    blocks = [HUMAN, block("human", "Runs", "block-1")]
    agents = [agent("ana", "block-0"), agent("ana-sleeptime", "block-0"), agent("bo", "block-1")]
    assert people({"agents": agents, "blocks": blocks}) == {"ana": [TEA], "bo": ["Runs"]}
    assert people({"agents": agents[:2], "blocks": blocks[:1]}) == {None: [TEA]}


def test_passages_join_the_blocks_unless_they_come_from_files(caplog):
    passages = [passage("Runs"), passage("Chapter 1", file_id="file-1")]
    assert sorted(people({"blocks": [HUMAN], "passages": passages})[None]) == [TEA, "Runs"]
    assert "passages of uploaded files" in caplog.text


@pytest.mark.parametrize(
    "namespace",
    [("memories", "ana"), ("ana", "memories"), ("app", "users", "ana", "food"), ("org", "ana")],
)
def test_the_namespace_names_the_person(namespace):
    assert people([item({"content": TEA}, *namespace)]) == {"ana": [TEA]}


def test_namespaces_are_not_merged_silently(caplog):
    dump = [item({"content": one}, "memories", "org", one) for one in ("ana", "bo")]
    assert people(dump) == {"org": ["ana", "bo"]}
    assert "'memories/org/ana', 'memories/org/bo' all go to 'org'" in caplog.text


def test_custom_schemas(caplog):
    contents = [
        {"subject": "User", "predicate": "LIVES_IN", "object": "Oslo", "context": "said in May"},
        {"name": "Ana", "pets": ["cat"], "job": None, "user_id": "u1", "updated_at": TIME},
        {"observation": "o", "thoughts": "t", "action": "a", "result": "r"},
    ]
    dump = [item({"kind": "Custom", "content": one}) for one in contents]
    assert facts(dump) == [(None, "User lives in Oslo"), ("name", "Ana"), ("pets", "cat")]
    for said in ("'context'", "'user_id', 'updated_at'", "(row 3): episodes"):
        assert said in caplog.text
