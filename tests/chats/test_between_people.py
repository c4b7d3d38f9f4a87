"""Chats in which each writer can be the subject."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from personajudge import InputError, Source, inspect, reconstruct
from personajudge.core.readers import read_history
from personajudge.core.readers.chats import chat as chat_module

EXAMPLES = Path(__file__).parents[2] / "examples"
WHATSAPP = EXAMPLES / "exports" / "whatsapp.txt"


def seen(source, **options):
    return [(m.person, m.role, m.speaker) for m in read_history(source, **options)]


def test_either_person_can_be_the_subject_and_both_are_by_default():
    ana, ben = (read_history(Source(WHATSAPP, subject=name)) for name in ("Ana", "ben"))
    assert [(m.person, m.role, m.speaker) for m in ana[:2] + ben[:2]] == [
        *[("Ana", "user", "Ana"), ("Ana", "assistant", "Ben")],
        *[("Ben", "assistant", "Ana"), ("Ben", "user", "Ben")],
    ]
    assert [one.id for one in ana] == [one.id for one in ben]
    assert read_history(WHATSAPP) == ana + ben
    assert read_history(WHATSAPP, people=["Ben", "ben"]) == ben


def test_an_agent_is_given_the_history_of_the_person_who_is_named(tmp_path):
    given = []

    def agent(messages):
        given.append(list(messages))
        return ["Runs"]

    reconstruct(read_history(WHATSAPP), tmp_path / "runs", person="ana", agent=agent)
    assert given == [read_history(Source(WHATSAPP, subject="Ana"))]


def test_an_unknown_subject_is_refused_with_the_names():
    with pytest.raises(InputError, match="nobody here is called 'Cy'; found 'Ana', 'Ben'"):
        read_history(Source(WHATSAPP, subject="Cy"))


def test_a_subject_names_a_nameless_history_or_picks_a_person():
    named = read_history(Source(EXAMPLES / "exports" / "claude.json", subject="Ana"))
    assert [(one.person, one.role) for one in named] == [("Ana", "user"), ("Ana", "assistant")]
    assert {m.person for m in read_history(Source(EXAMPLES / "history.jsonl", subject="noor"))} == {
        "noor"
    }


def test_a_large_group_is_not_copied_for_everyone(write, monkeypatch, caplog):
    monkeypatch.setattr(chat_module, "MOST_COPIES", 100)
    path = write("a.txt", "".join(f"14/03/2025, 09:30 - P{n}: {n}\n" for n in range(40)))
    messages = read_history(path)
    assert len(messages) == 3 * 40 - 2
    assert [(m.role, m.text) for m in messages if m.person == "P7"] == [
        ("assistant", "6"),
        ("user", "7"),
        ("assistant", "8"),
    ]
    assert "--subject" in caplog.text
    assert len(read_history(path, people=["P7"])) == inspect(path).messages == 40


@pytest.mark.parametrize("column", ["speaker", "From", "author"])
def test_a_table_of_names_is_a_chat_between_people(write, column):
    path = write("a.csv", f"{column},text\nAna,hi\nBen,yo\n")
    assert seen(Source(path, subject="Ben")) == [
        ("Ben", "assistant", "Ana"),
        ("Ben", "user", "Ben"),
    ]
    assert [(m.person, m.id) for m in read_history(path)] == [
        ("Ana", "m1"),
        ("Ana", "m2"),
        ("Ben", "m1"),
        ("Ben", "m2"),
    ]


def test_a_subject_turns_a_table_with_roles_round(write):
    path = write("a.csv", "role,speaker,text\nuser,Ana,hi\nassistant,Ben,yo\n")
    assert seen(Source(path, subject="Ben")) == [
        ("Ben", "assistant", "Ana"),
        ("Ben", "user", "Ben"),
    ]


def test_a_tables_sessions_keep_strangers_apart(write):
    path = write("a.csv", "session,speaker,text\n1,Ana,a\n1,Ben,b\n2,Ana,c\n2,Cy,d\n")
    assert {one.person: one.records for one in inspect(path).by_person} == {
        "Ana": 4,
        "Ben": 2,
        "Cy": 2,
    }


def test_names_beside_a_bot_a_user_or_a_person_column(write):
    assert seen(write("a.csv", "speaker,text\nAna,a\nbot,b\n")) == [
        ("Ana", "user", "Ana"),
        ("Ana", "assistant", "bot"),
    ]
    assert seen(write("b.csv", "sender,text\nuser,a\nLuna,b\n")) == [
        (None, "user", None),
        (None, "assistant", "Luna"),
    ]
    assert seen(write("c.csv", "person,speaker,text\nana,Ana,a\nana,Ben,b\n")) == [
        ("ana", "user", "Ana"),
        ("ana", "assistant", "Ben"),
    ]


@pytest.mark.parametrize("table", ["role\nusr\nasst", "sender\nuser\nassistant\nasistant"])
def test_a_misspelt_role_is_not_taken_for_a_name(write, table):
    header, *values = table.split("\n")
    with pytest.raises(InputError, match="is not a role"):
        read_history(write("a.jsonl", [{header: value, "text": "a"} for value in values]))


def sent(number, name, account, text="hi", **more):
    stamp = {"date": "2025-03-14T10:30:00", "date_unixtime": "1741944600"}
    return {"id": number, "type": "message", **stamp, "from": name, "from_id": account} | {
        "text": text,
        **more,
    }


@pytest.mark.usefixtures("either_parser")
def test_telegram_joins_entities_and_leaves_out_forwards_and_service_rows():
    messages = read_history(Source(EXAMPLES / "exports" / "telegram.json", subject="Ana"))
    assert [(one.id, one.text) for one in messages] == [
        ("1", "I moved to Porto."),
        ("2", "I still live in Leeds."),
    ]


@pytest.mark.usefixtures("either_parser")
def test_a_telegram_account_keeps_chats_namesakes_and_bots_apart(write):
    chats = [
        {"id": 2, "messages": [sent(1, "Ana", "user1"), sent(2, "Ben", "user2")]},
        {"id": 3, "messages": [sent(1, "Ana", 1), sent(2, "Ben", "user3"), sent(3, None, "user4")]},
        {
            "messages": [sent(1, "Ana", "user1"), sent(2, "Wx", "user5")],
            "id": 5,
            "type": "bot_chat",
        },
    ]
    path = write("result.json", {"about": "Your data", "chats": {"list": chats}})
    result = inspect(path)
    assert result.messages == 7
    assert {one.person: one.records for one in result.by_person} == {
        "Ana": 7,
        "Ben (2)": 2,
        "Ben (3)": 3,
        "Deleted account": 3,
    }
    own = [one for one in read_history(Source(path, subject="Ana")) if one.role == "user"]
    assert [one.id for one in own] == ["c2:1", "c3:1", "c5:1"]
    assert own[0].time == datetime(2025, 3, 14, 9, 30)
    with pytest.raises(InputError, match=r"more than one person: 'Ben \(2\)', 'Ben \(3\)'"):
        read_history(Source(path, subject="Ben"))


def test_real_telegram_files(shared_data):
    folder = shared_data / "telegram"
    assert seen(folder / "bot.json") == [
        ("Real User", "assistant", "Bot User"),
        ("Real User", "user", "Real User"),
    ]
    for path in folder.iterdir():
        result = inspect(path)
        rows = json.loads(path.read_text(encoding="utf-8"))["messages"]
        assert result.messages + sum(result.skipped.values()) == len(rows)


@pytest.mark.usefixtures("either_parser")
def test_locomo_keeps_namesakes_apart_and_sessions_in_number_order(write):
    def conversation(name, other):
        sessions = {
            "session_10": [{"speaker": other, "dia_id": "D10:1", "text": "b"}],
            "session_2": [
                {"speaker": "John", "dia_id": "D2:1", "text": "a", "blip_caption": "dog"}
            ],
            "session_2_date_time": "1:56 pm on 8 May, 2023",
            "session_11_date_time": "1:56 pm on 9 May, 2023",
        }
        return {"qa": [{"answer": "secret"}], "conversation": sessions, "sample_id": name}

    path = write("a.json", [conversation("conv-1", "Tim"), conversation("conv-2", "Eva")])
    assert inspect(path).people == ["John (conv-1)", "Tim", "John (conv-2)", "Eva"]
    assert [(m.id, m.role, m.text) for m in read_history(Source(path, subject="Eva"))] == [
        ("D2:1", "assistant", "a [photo: dog]"),
        ("D10:1", "user", "b"),
    ]
    with pytest.raises(InputError, match="'John' names more than one person"):
        read_history(path, people=["John"])


@pytest.mark.usefixtures("either_parser")
def test_a_realtalk_person_has_one_history_across_two_chats(write):
    def chat(*names):
        time = "02.01.2024, 22:42:04"
        said = [
            {"clean_text": "hi", "speaker": name, "date_time": time, "dia_id": f"D7:{at}"}
            for at, name in enumerate(names, 1)
        ]
        return {"name": {"speaker_1": names[0]}, "session_1": said, "events_session_1": {}}

    one = write("chats/Chat_1.json", chat("Ana", "Ben"))
    write("chats/Chat_2.json", chat("Cy", "ana"))
    first = read_history(one)[0]
    assert (first.id, first.session, first.time.month) == ("D7:1", "session_1", 1)
    assert inspect(one.parent).people == ["Ana", "Ben", "Cy"]
    assert [m.id for m in read_history(Source(one.parent, subject="Ana"))] == [
        "ana-ben:D7:1",
        "ana-ben:D7:2",
        "ana-cy:D7:1",
        "ana-cy:D7:2",
    ]


@pytest.mark.usefixtures("either_parser")
def test_halumem_has_the_suites_ids_and_takes_a_name_as_subject(write):
    dialogue = [{"role": "user", "content": "hi", "timestamp": "Sep 04, 2025, 18:42:18"}]
    sessions = [{"is_generated_qa_session": True}, {"dialogue": dialogue, "memory_points": []}]
    user = {
        "uuid": "u1",
        "persona_info": "[Recorded] Name: Ana Li; Gender: F",
        "sessions": sessions,
    }
    path = write("a.jsonl", [user, user])
    assert [(m.person, m.id, m.speaker) for m in read_history(path)] == [("u1", "1-0", "Ana Li")]
    assert read_history(Source(path, subject="Ana Li"))[0].person == "Ana Li"
    folder = EXAMPLES / "suites" / "halumem"
    assert inspect(folder / "dataset.jsonl").messages == 8
    assert inspect(folder / "system_results.jsonl").messages == 8


@pytest.mark.usefixtures("either_parser")
def test_longmemeval_gives_no_answer_away():
    messages = read_history(EXAMPLES / "suites" / "longmemeval" / "data.json")
    assert len(messages) == 16
    assert not any("answer" in f"{m.id} {m.session} {m.person} {m.tags}" for m in messages)
