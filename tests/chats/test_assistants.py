"""Exports of chats with an assistant."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from personajudge import InputError, Source, inspect
from personajudge.core.readers import read_history

pytestmark = pytest.mark.usefixtures("either_parser")

EXPORTS = Path(__file__).parents[2] / "examples" / "exports"
START = 1741944600


def texts(source):
    return [one.text for one in read_history(source)]


def ids(source):
    return {one.text: one.id for one in read_history(source)}


def node(text, parent=None, role="user", at=0, **message):
    content = text if isinstance(text, dict) else {"content_type": "text", "parts": [text]}
    said = {"author": {"role": role}, "create_time": START + at, "content": content, **message}
    return {"parent": parent, "message": said}


def tree(current=None, name="c", **nodes):
    return {"id": name, "current_node": current, "mapping": nodes}


def test_chatgpt_keeps_the_active_branch_and_voice_in_time_order():
    messages = read_history(EXPORTS / "chatgpt.json")
    assert [(one.id, one.role, one.session, one.text) for one in messages] == [
        ("a3", "user", "c1", "I moved to Porto. I work as a nurse."),
        ("a5", "assistant", "c1", "How do you like Porto?"),
        ("b1", "user", "c2", "I swim every morning."),
        ("b2", "assistant", "c2", "That is a fine habit."),
    ]
    assert messages[0].time == datetime(2025, 3, 14, 9, 30, 10)


@pytest.mark.parametrize(
    ("left_out", "reason"),
    [
        ({"text": {"content_type": "user_editable_context"}}, "custom instructions"),
        ({"text": {"content_type": "model_editable_context"}}, "custom instructions"),
        ({"role": "assistant", "recipient": "bio"}, "saved memories"),
        ({"author": {"role": "tool", "name": "bio"}}, "saved memories"),
        ({"metadata": {"is_visually_hidden_from_conversation": True}}, "hidden"),
        ({"text": {"content_type": "thoughts"}, "role": "assistant"}, "thinking"),
        ({"text": {"content_type": "reasoning_recap"}, "role": "assistant"}, "thinking"),
        ({"text": {"content_type": "code", "text": "1"}, "role": "assistant"}, "tool"),
        ({"role": "assistant", "recipient": "python"}, "tool"),
        ({"role": "tool"}, "tool"),
        ({"role": "system"}, "system"),
        ({"text": {"content_type": "multimodal_text", "parts": [{"width": 1}]}}, "without text"),
    ],
)
def test_chatgpt_counts_what_it_leaves_out(write, left_out, reason):
    nodes = {"a": node(**{"text": "secret", **left_out}), "b": node("hi", "a", create_time=None)}
    result = inspect(write("a.json", [tree("b", **nodes)]))
    assert [one.text for one in result.samples] == ["hi"]
    assert [(reason in why, n) for why, n in result.skipped.items()] == [(True, 1)]


@pytest.mark.parametrize("current", [None, "gone"])
def test_without_a_current_node_the_latest_leaf_is_active(write, current):
    nodes = {"a": node("hi"), "new": node("new", "a", at=9), "old": node("old", "a", at=1)}
    assert texts(write("a.json", [tree(current, **nodes)])) == ["hi", "new"]


def test_cycles_missing_nodes_and_missing_mappings_lose_nothing_silently(write):
    conversations = [
        {"title": "no mapping"},
        tree("b", a=node("1", "b"), b=node("2", "a")),
        tree("d", c=node("lost", at=1), d=node("3", "gone", at=2)),
        tree("f", e={**node("4", at=3), "children": ["f"]}, f=node("5", "gone", at=4)),
    ]
    path = write("a.json", {"conversations": conversations})
    assert texts(path) == ["1", "2", "3", "4", "5"]
    assert inspect(path).skipped == {
        "conversations without messages": 1,
        "messages cut off by a broken link": 1,
    }


def test_a_branched_conversation_repeats_no_message_and_no_id(write):
    first = tree("a", "c1", a=node("hi"))
    branched = tree("b", "c2", a=node("hi"), b=node("more", "a", at=5))
    namesake = tree("a", "c3", a=node("other", at=9))
    assert ids(write("a.json", [first, branched, namesake])) == {
        "hi": "a",
        "more": "b",
        "other": "a.2",
    }


def test_split_files_read_the_same_from_a_folder_and_a_zip(write, zipped):
    write("export/conversations-000.json", [tree("b", "c2", b=node("later", at=9))])
    write("export/conversations-001.json", [tree("a", "c1", a=node("earlier"))])
    write("export/user.json", {"email": "ana@example.org"})
    write("export/uploaded.txt", "14/03/2025, 09:30 - Cy: not hers\n")
    folder = write("export/chat.html", "<html>").parent
    assert texts(folder) == texts(zipped(folder)) == ["earlier", "later"]
    assert inspect(zipped(folder)).skipped == {"other files": 3}


def test_a_role_may_have_any_letter_case_or_stray_spaces(write):
    assert texts(write("a.json", [tree("a", a=node("hi", role=" User"))])) == ["hi"]


def test_a_wrong_type_is_named_by_row_and_path(write):
    path = write("a.json", [tree("a", a=node("hi")), tree("a", a=node("hi", author=7))])
    with pytest.raises(InputError, match=r"row 2, field 'mapping\.a\.message\.author'"):
        read_history(path)


def test_claude_takes_the_latest_branch_and_the_text_blocks(write, zipped):
    folder = write("export/conversations.json", (EXPORTS / "claude.json").read_text()).parent
    write("export/memories.json", [{"conversations_memory": "Lives in Porto."}])
    assert [(one.id, one.role, one.text) for one in read_history(zipped(folder))] == [
        ("u1", "user", "I moved to Porto."),
        ("u3", "assistant", "How do you like it?"),
    ]


def test_claude_falls_back_to_text_and_joins_old_messages_to_linked_ones(write):
    said = [
        {"uuid": "a", "sender": "human", "text": "1", "attachments": [{"extracted_content": "CV"}]},
        {"uuid": "b", "sender": "assistant", "text": "2", "content": []},
        {"uuid": "c", "sender": "human", "text": "3", "parent_message_uuid": "b"},
        {"uuid": "d", "sender": "assistant", "text": "hm", "content": [{"type": "thinking"}]},
    ]
    path = write("a.json", [{"chat_messages": []}, {"uuid": "x", "chat_messages": said}])
    assert texts(path) == ["1", "2", "3"]
    assert inspect(path).skipped == {
        "conversations without messages": 1,
        "attached documents": 1,
        "messages without text": 1,
    }


def turns(*said):
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": text} for at, text in enumerate(said)]


def test_openai_conversations_read_the_same_in_every_shape(write):
    lines = [json.loads(line) for line in (EXPORTS / "openai.jsonl").read_text().splitlines()]
    bare = [one["messages"] for one in lines]
    expected = read_history(EXPORTS / "openai.jsonl")
    assert [one.text for one in expected] == [
        "I moved to Porto.",
        "How do you like it?",
        "This is my dog, Rex.",
        "A beagle!",
    ]
    assert len({one.session for one in expected}) == 2
    files = [write("a.json", lines), write("b.json", bare), write("c.jsonl", bare)]
    for source in (*files, lines, bare, iter(lines)):
        assert read_history(source) == expected


def test_one_message_a_line_is_a_table_that_may_have_parts_and_tool_calls(write):
    said = json.loads((EXPORTS / "openai.jsonl").read_text().splitlines()[1])["messages"]
    for source in (write("a.jsonl", said), write("a.json", {"messages": said}), said):
        assert ids(source) == {"This is my dog, Rex.": "m1", "A beagle!": "m4"}
        assert inspect(source).format == "openai"


def test_ids_outlast_more_messages_and_more_conversations(write):
    before = ids(write("a.jsonl", [{"messages": turns("hi", "Hello.", "I swim.")}]))
    later = [turns("hi", "Hey.", "I run."), turns("hi", "Hello.", "I swim.", "Good.")]
    messages = read_history(write("b.jsonl", [{"messages": one} for one in later]))
    assert before.items() <= {(one.text, one.id) for one in messages}
    assert len({one.id for one in messages}) == 7


def test_a_conversation_may_name_its_person_and_itself(write):
    lines = [{"id": 7, "user_id": name, "messages": turns("hi")} for name in ("ana", "bo")]
    assert [(one.person, one.id, one.session) for one in read_history(lines)] == [
        ("ana", "7:1", "7"),
        ("bo", "7:1", "7"),
    ]


def test_an_unknown_role_is_an_error_with_its_row(write):
    lines = [{"messages": turns("a")}, {"messages": [{"role": "usr", "content": "b"}]}]
    with pytest.raises(InputError, match=r"row 2.*'usr', of turn 1, is not a role"):
        read_history(write("a.jsonl", lines))


def test_sharegpt_loses_its_markup_and_pager():
    assert ids(EXPORTS / "sharegpt.json") == {
        "I moved to Porto.": "Xk3:1",
        "Sun & sea!\nHow do you like it?": "Xk3:2",
    }


def test_sharegpt_drops_repeats_and_leaves_fractions_and_code_alone(write):
    said = [
        *[("system", "Be kind."), ("human", "1 / 2 cup?"), ("human", "1 / 2 cup?")],
        *[("bard", "Use <b> for bold."), ("user", "1 / 12 is what?"), ("bing", "<div>a</div>")],
    ]
    path = write("a.json", {"conversations": [{"from": a, "value": b} for a, b in said]})
    assert texts(path) == ["1 / 2 cup?", "Use <b> for bold.", "1 / 12 is what?", "<div>a</div>"]


def test_sillytavern_keeps_the_chosen_swipe_and_warns_of_role_play(caplog):
    messages = read_history(EXPORTS / "sillytavern.jsonl")
    assert [(one.role, one.speaker, one.text) for one in messages] == [
        ("user", "Ana", "I moved to Porto."),
        ("assistant", "Luna", "How do you like it?"),
    ]
    assert "role-play" in caplog.text


def test_sillytavern_keeps_hidden_messages_but_not_the_programs_own(write):
    lines = [
        {"name": "Ana", "is_user": True, "is_system": True, "mes": "hidden by Ana"},
        {"name": "Luna", "is_system": True, "mes": "hidden too"},
        {"name": "SillyTavern System", "is_system": True, "mes": "help"},
        {"name": "Sam", "mes": "It rains.", "extra": {"type": "narrator"}},
    ]
    assert texts(write("a.jsonl", lines)) == ["hidden by Ana", "hidden too"]


@pytest.mark.parametrize(
    "date",
    [
        *(1741944600000, "March 14, 2025 9:30am", "2025-3-14@09h30m00s"),
        *("2025-3-14 @09h 30m 00s 682ms", "2025-03-14T09:30:00.000Z"),
    ],
)
def test_sillytavern_dates_in_every_spelling(write, date):
    path = write("a.jsonl", [{"name": "Ana", "is_user": True, "send_date": date, "mes": "hi"}])
    assert read_history(path)[0].time == datetime(2025, 3, 14, 9, 30)


@pytest.mark.parametrize("sample", sorted(EXPORTS.iterdir()), ids=lambda path: path.name)
def test_the_name_does_not_decide_the_format(tmp_path, sample):
    renamed = tmp_path / "conversations.csv"
    renamed.write_bytes(sample.read_text(encoding="utf-8").encode("utf-16"))
    with pytest.raises(InputError, match="--encoding"):
        read_history(renamed)
    renamed = Source(renamed, encoding="utf-16")
    assert inspect(renamed).format == sample.stem
    assert read_history(renamed) == read_history(Source(sample, format=sample.stem))


def test_columns_are_not_ignored_silently(caplog):
    read_history(Source(EXPORTS / "claude.json", columns={"text": "name"}))
    assert "--column is not used" in caplog.text


def test_a_wrong_or_unknown_format_is_refused():
    with pytest.raises(InputError, match="read as chatgpt, this has no message"):
        read_history(Source(EXPORTS / "claude.json", format="chatgpt"))
    with pytest.raises(InputError, match="'mem0' is not a format of histories"):
        read_history(Source(EXPORTS / "claude.json", format="mem0"))
    with pytest.raises(InputError, match="several formats"):
        read_history(EXPORTS)
    assert len(read_history(Source(EXPORTS, format="claude"))) == 2
