"""A chat log as the replies to grade."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest

import personajudge
from personajudge import InputError, Source, compare, grade, write_report
from personajudge.core.readers import read_history
from personajudge.core.records import Message
from personajudge.judge.protocol import Judgment
from personajudge.judge.replies import read_replies

EXAMPLES = Path(__file__).parents[2] / "examples"
CARD = "You are Luna, a baker who lives in Lyon."


def criterion(name="kind", **more):
    levels = {"no": "It is not.", "yes": "It is."}
    asked = {"question": "Is it?", "scale": "binary", "levels": levels, "uses": ["prompt"]}
    return {"id": name, **asked, **more}


def rubric(*criteria):
    return {"name": "own", "criteria": list(criteria or [criterion(uses=["history", "character"])])}


def says_something(item, _criterion):
    return len(item.reply) > 3


def chat(*texts, **more):
    """Turns by their first letter: u, a, s or t."""
    roles = {"u": "user", "a": "assistant", "s": "system", "t": "tool"}
    return [{"role": roles[one[0]], "content": one[2:], **more} for one in texts]


def lines(rows):
    return "".join(json.dumps(one) + "\n" for one in rows)


def turns(source, **options):
    items = read_replies(source, **options).items
    return [one for one in items if one.tags.get("per") != "conversation"]


def exchanges(source):
    return [(one.prompt, one.reply) for one in turns(source)]


@pytest.fixture
def seen():
    """Grades, and gives each reply's case."""

    def run(source, **options):
        cases = {}

        def judge(item, _criterion):
            cases[item.reply] = item
            return True

        grade(source, rubric(), judge=judge, **options)
        return cases

    return run


def known(case):
    return {one.text for one in (*case.past(), *case.present())}


def test_runs_of_messages_are_one_turn_and_see_only_their_past(seen):
    cases = seen(chat("a Hello.", "a Anyone?", "u Hi", "u I moved", "a Oh!", "a Where?", "u Porto"))
    opening, answer = cases.pop("Hello.\nAnyone?"), cases.pop("Oh!\nWhere?")
    assert not cases
    assert (opening.prompt, known(opening)) == (None, set())
    assert known(answer) == {"Hello.", "Anyone?", "Hi\nI moved"}


def test_a_greeting_does_not_answer_the_last_session(seen):
    log = chat("u Bye", person="ana", session="1") + chat("a Morning!", person="ana", session="2")
    case = seen(log)["Morning!"]
    assert (case.prompt, known(case)) == (None, {"Bye"})


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json", "openai.jsonl", "sharegpt.json"])
def test_an_export_needs_no_flag_as_a_file_a_folder_or_a_zip(name, tmp_path):
    file = EXAMPLES / "exports" / name
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(file.read_bytes())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(file, name)
    said = [one.text for one in read_history(file) if one.role == "assistant"]
    for source in (file, tmp_path / "in", tmp_path / "all.zip"):
        assert "\n".join(one.reply for one in turns(source)) == "\n".join(said)


@pytest.mark.parametrize("name", ["whatsapp.txt", "telegram.json", "sillytavern.jsonl"])
def test_the_subject_of_a_chat_is_the_user(name):
    source = Source(EXAMPLES / "exports" / name, subject="Ana")
    said = [one.text for one in read_history(source) if one.role == "assistant"]
    assert "\n".join(one.reply for one in turns(source)) == "\n".join(said)


@pytest.mark.parametrize(
    "shape", [list, iter, lambda rows: {"messages": rows}, lambda rows: [rows]]
)
def test_rows_in_memory_are_a_log(shape):
    assert exchanges(shape(chat("u Hi", "a Hello"))) == [("Hi", "Hello")]


def test_records_are_a_log_also_as_the_history_alone():
    log = [Message(id="1", role="user", text="Hi"), Message(id="2", role="assistant", text="Hello")]
    for given in ({"items": log}, {"history": log}, {"items": log, "history": log}):
        assert [
            one.id for one in grade(rubric=rubric(), judge=says_something, **given).verdicts
        ] == ["2"]


FIRST, SECOND = chat("u I have a dog", "a Nice"), chat("u Hi", "a Hello")


def table(column, **more):
    return [{**one, column: at, **more} for at, said in enumerate((FIRST, SECOND)) for one in said]


@pytest.mark.parametrize(
    ("log", "is_one_person"),
    [
        ([{"messages": FIRST}, {"messages": SECOND}], False),
        ([{"conversation": "a", "turns": FIRST}, {"conversation": "b", "turns": SECOND}], False),
        ([{"messages": FIRST, "user_id": "u"}, {"messages": SECOND, "user_id": "u"}], True),
        (table("conversation_id"), False),
        (table("conversation"), False),
        (table("conversation_id", user_id="u"), True),
        (table("session"), True),
        ([one | {"id": at % 2} for at, one in enumerate(table("session"))], False),
        (
            [
                one | {"time": f"2025-01-01T09:0{minute}"}
                for one, minute in zip(table("session_id"), (0, 2, 1, 3), strict=True)
            ],
            False,
        ),
    ],
)
def test_only_one_persons_conversations_are_each_others_past(seen, write, log, is_one_person):
    case = seen(write("log.jsonl", lines(log)))["Hello"]
    assert ("I have a dog" in known(case)) == is_one_person


def test_a_subject_makes_nameless_conversations_one_persons(seen, write):
    log = Source(write("log.jsonl", lines(table("conversation_id"))), subject="Ana")
    assert "I have a dog" in known(seen(log)["Hello"])


def test_the_assistants_rows_need_not_name_the_person(write):
    text = "Chat ID;User ID;Sender;Message\nc1;u7;user;Hi\nc1;;bot;Hello\n"
    [turn] = turns(write("log.csv", text))
    assert (turn.person, turn.prompt, turn.tags["conversation"]) == ("u7", "Hi", "u7/c1")


def test_rows_in_any_order_give_the_same_turns():
    log = [one | {"time": f"2025-01-01T09:0{at}"} for at, one in enumerate(FIRST + SECOND)]
    assert exchanges(log[::-1]) == exchanges(log) == [("I have a dog", "Nice"), ("Hi", "Hello")]


def test_a_reply_whose_clock_is_behind_still_follows_its_prompt():
    said = chat("u Hi", time=1_700_000_009) + chat("a Hello", time=1_700_000_001)
    assert exchanges([{"messages": said}, {"messages": FIRST}])[0] == ("Hi", "Hello")


@pytest.mark.parametrize("empty", ["", " ", None, []])
@pytest.mark.parametrize("shape", [list, lambda rows: [{"messages": rows}] * 2])
def test_silence_is_a_turn_and_a_tool_call_is_not(shape, empty):
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "t"}]}
    log = [*chat("u Hi"), {"role": "assistant", "content": empty}, *chat("u Time?"), call]
    log += [*chat("t 9:30", "a Half past nine", "u Thanks"), call]
    found = [(prompt, reply.strip()) for prompt, reply in exchanges(shape(log))]
    assert found[:2] == [("Hi", ""), ("Time?", "Half past nine")]
    assert len(set(found)) == 2


def test_silence_is_a_turn_in_the_apps_exports(write):
    def node(role, parent, text):
        content = {"content_type": "text", "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content}}

    nodes = {"1": node("user", None, "Hi"), "2": node("assistant", "1", "Retried")}
    gpt = [{"current_node": "3", "mapping": nodes | {"3": node("assistant", "1", "")}}]
    claude = [{"chat_messages": [{"sender": "human", "text": "Hi"}, {"sender": "assistant"}]}]
    tavern = [{"name": "Ana", "is_user": True, "mes": "Hi"}, {"name": "Luna", "mes": ""}]
    for log in (gpt, claude, write("chat.jsonl", lines(tavern))):
        assert exchanges(log) == [("Hi", "")]


@pytest.mark.slow
def test_an_empty_cell_of_a_frame_is_an_empty_reply():
    pandas = pytest.importorskip("pandas")
    frame = pandas.read_csv(io.StringIO("id,prompt,reply\n1,Hi,\n"))
    assert exchanges(frame) == [("Hi", "")]


@pytest.mark.parametrize("name", [{}, {"id": "c1"}])
def test_a_log_of_requests_has_each_turn_once(name):
    log = [{"messages": said, **name} for said in (FIRST, FIRST + SECOND)]
    assert exchanges(log) == [("I have a dog", "Nice"), ("Hi", "Hello")]
    assert len({one.tags["conversation"] for one in turns(log)}) == 1


def test_a_regenerated_row_is_not_the_past_of_the_other(seen):
    log = [{"id": "c1", "messages": chat("u Hi", reply)} for reply in ("a One", "a Two")]
    assert known(seen(log)["Two"]) == {"Hi"}


def test_a_table_with_parents_gives_the_last_branch_of_a_tree():
    def log(*parents):
        said = chat("u Hi", "a First", "a Second", "u So?", "a Fine")
        return [one | {"id": at, "parent_id": parents[at]} for at, one in enumerate(said)]

    assert exchanges(log(None, 0, 0, 2, 3)) == [("Hi", "Second"), ("So?", "Fine")]
    assert exchanges(log(None, 0, 0, None, 3)) == [("Hi", "First\nSecond"), ("So?", "Fine")]


def test_items_are_still_items():
    with_role = [{"id": 1, "role": "nurse", "text": "A passage", "response": "Yes"}]
    with_turns = [{"id": 1, "messages": FIRST, "response": "Yes"}]
    as_content = [{"id": 1, "role": "assistant", "content": "Yes", "reference": "Yes"}]
    for items in (with_role, with_turns, as_content):
        assert [(one.id, one.reply) for one in read_replies(items).items] == [("1", "Yes")]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (chat("u Hi", "a Hello", output="x"), {}, "may be a chat log.*'output'"),
        ([{"who": "user", "said": "Hi"}], {}, "(?s)no 'reply' column.*role and text"),
        (chat("u Hi"), {}, "no message of the assistant's"),
        (FIRST, {"history": SECOND}, "leave out --history"),
        (None, {}, "nothing to grade"),
        (FIRST, {"sample": 0}, "1 or more"),
    ],
)
def test_what_cannot_be_graded_names_the_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        read_replies(rows, **options)


def release(reply, **more):
    return [
        {"messages": chat(f"u Hi {at}", f"a {reply}", "u And?", f"a {reply}"), **more}
        for at in range(8)
    ]


def test_ids_hang_on_neither_replies_nor_order_nor_later_turns():
    ids = {one.id for one in turns(release("Good to see you"))}
    assert len(ids) == 16
    assert ids == {one.id for one in turns(release("ok.")[::-1])}
    assert ids > {one.id for one in turns([{"messages": r["messages"][:2]} for r in release("a")])}


def test_ids_that_people_share_are_told_apart():
    log = [one | {"person": who, "id": at} for who in "ab" for at, one in enumerate(FIRST)]
    assert [one.id for one in turns(log)] == ["a/1", "b/1"]


def test_a_sample_is_seeded_and_within_a_larger_one():
    def drawn(reply="Hello", **options):
        return {one.id for one in turns(release(reply), **options)}

    assert len(drawn(sample=4)) == 4
    assert drawn(sample=4) == drawn("ok.", sample=4) != drawn(sample=4, seed=1)
    assert drawn(sample=4) < drawn(sample=9) < drawn(sample=99) == drawn()
    signature = grade(release("a"), rubric(), judge=says_something, sample=4).signature
    assert (signature["sample"], signature["seed"]) == (4, 0)


def test_results_come_by_turn_conversation_person_and_tag():
    log = chat("u Hi", "a Hello", "u So?", "a ok", person="ana", session="1", model="x")
    log += chat("u Hi", "a ok", person="ana", session="2", model="y")
    log += chat("u Hi", "a Hello", person="bo", session="1", model="y")
    result = grade(log, rubric(), judge=says_something)

    def means(groups):
        return {name: round(one.overall.mean, 2) for name, one in groups.items()}

    assert [one.score for one in result.verdicts] == [1, 0, 0, 1]
    assert means(result.by_conversation) == {"ana/1": 0.5, "ana/2": 0, "bo/1": 1}
    assert means(result.by_person) == {"ana": 0.33, "bo": 1}
    assert {tag: means(one) for tag, one in result.by_tag.items()} == {
        "model": {"x": 0.5, "y": 0.5}
    }
    assert result.to_rows("conversations")[0]["conversation"] == "ana/1"


WHOLE = criterion("flows", per="conversation", weight=3)


def no_shouting(item, _criterion):
    return "!" not in item.reply


def test_a_conversations_verdict_counts_in_each_of_its_turns(tmp_path):
    log = [{"id": "c", "messages": chat("u Hi", "a Hey!", "u So?", "a Fine")}, {"messages": FIRST}]
    result = grade(log, rubric(criterion(), WHOLE), judge=no_shouting, out=tmp_path / "v.jsonl")
    assert [(one.id, one.criterion) for one in result.verdicts[:3]] == [
        ("c#all", "flows"),
        ("c#1", "kind"),
        ("c#2", "kind"),
    ]
    assert (result.items, result.criteria["flows"].n, result.criteria["kind"].n) == (3, 2, 3)
    assert result.overall.mean == pytest.approx((0 + 0.25 + 1) / 3)
    assert [(one.id, one.score) for one in result.item_scores[:2]] == [("c#1", 0), ("c#2", 0.25)]
    assert [row["score"] for row in result.to_rows("items")] == [0, 0.25, 1]
    assert not any(one.not_applicable for one in result.criteria.values())
    page = write_report(tmp_path / "v.jsonl", tmp_path / "r.md").read_text()
    assert "3 replies in 2 conversations" in page


def test_a_sample_brings_its_conversations_or_is_of_them():
    both = grade(release("a"), rubric(criterion(), WHOLE), judge=no_shouting, sample=3)
    assert (both.items, both.criteria["flows"].n) == (3, len(both.by_conversation))
    assert grade(release("a"), rubric(WHOLE), judge=no_shouting, sample=3).overall.n == 3


def test_a_release_that_falls_silent_misses_the_gate():
    def judge(item, _criterion):
        return "yes" if len(item.reply) > 3 else "not_applicable"

    rules = rubric(criterion(applies_when={"situation": "It says something."}))
    good, ok, silent = (grade(release(one), rules, judge=judge) for one in ("Hello", "ok.", ""))
    gates = [
        compare(pair, max_drop=0.1).gate for pair in ([good, ok], [good, silent], [good, good])
    ]
    assert [one.passed for one in gates] == [False, False, True]


def test_releases_with_ids_of_their_own_pair_by_place():
    def graded(prefix, reply):
        log = chat("u Hi", f"a {reply}", "u So?", "a Fine", person="ana")
        log = [one | {"id": f"{prefix}{at}"} for at, one in enumerate(log)]
        return grade(log, rubric(), judge=says_something)

    [comparison] = compare([graded("a", "Hello"), graded("b", "ok")]).comparisons
    assert (comparison.criteria["kind"].n, comparison.criteria["kind"].difference) == (2, -0.5)


@pytest.mark.slow
def test_the_log_stands_for_the_items_in_later_commands(write, tmp_path):
    log = write("log.jsonl", lines(release("Hello there")))
    result = grade(log, rubric(), judge=says_something, sample=5)
    judged = {one.id for one in result.verdicts}
    drawn = personajudge.label(log, rubric(), verdicts=result, out=tmp_path / "label.html")
    assert drawn.inclusion_probabilities.keys() == judged
    human = [{"id": one, "label": "no"} for one in judged]
    [wrong, *_] = personajudge.audit(human, result, items=log).criteria["kind"].disagreements
    assert wrong.reply == "Hello there"
    for given in ("items", "history"):
        assert (
            "Hello there" in write_report(result, tmp_path / "r.html", **{given: log}).read_text()
        )


def cards(case):
    return [one.text for one in case.quotable("character")]


@pytest.mark.parametrize("shape", [list, lambda rows: [{"messages": rows}, {"messages": FIRST}]])
def test_a_system_turn_is_the_card_of_later_turns_and_no_message(seen, shape):
    log = shape(chat(f"s {CARD}", "u Hi", "a Hello", "s It is night.", "u So?", "a Sleep"))
    cases = seen(log)
    assert cards(cases["Hello"]) == [CARD]
    assert cards(cases["Sleep"]) == [f"{CARD}\n\nIt is night."]
    assert known(cases["Sleep"]) == {"Hi", "Hello", "So?"}
    assert not any(one.tags or CARD in one.text for one in read_history(log))
    result = grade(log, rubric(), judge=says_something)
    assert not result.by_tag
    assert "Lyon" not in result.verdicts[0].model_dump_json()


def test_a_card_comes_from_a_column_sillytavern_or_the_history_of_items(seen, write):
    assert cards(seen([{"messages": FIRST, "character": CARD}])["Nice"]) == [CARD]
    tavern = [{"chat_metadata": {"system_prompt": CARD}}, {"name": "Luna", "mes": "Hello"}]
    assert cards(seen(write("chat.jsonl", lines(tavern)))["Hello"]) == [CARD]
    history = chat(f"s {CARD}") + FIRST
    assert cards(seen([{"id": 1, "reply": "Hey"}], history=history)["Hey"]) == [CARD]


V1 = {"name": "Luna", "description": "{{char}} bakes for {{User}}.", "first_mes": "Hi!"}


@pytest.mark.parametrize(
    "text",
    [
        "Your name is Luna.\nLuna bakes for the user.\n",
        json.dumps(V1),
        json.dumps({"spec": "chara_card_v2", "data": V1 | {"creator_notes": "Use it warm"}}),
        json.dumps({"spec": "chara_card_v3", "name": "Old", "data": V1}),
    ],
)
def test_a_card_from_a_file_replaces_the_logs_and_is_in_the_signature(seen, write, text):
    log, file = chat(f"s {CARD}") + FIRST, write("card", text)
    assert cards(seen(log, character=file)["Nice"]) == [
        "Your name is Luna.\nLuna bakes for the user."
    ]
    assert "character" in grade(log, rubric(), judge=says_something, character=file).signature


def test_the_command_takes_a_log_either_way(command, write, tmp_path):
    log = write("log.jsonl", lines(release("Hello there")))
    check = write(
        "length_of_turns.py", "def long(item, criterion):\n    return len(item.reply) > 3\n"
    )
    rules = write("own.json", json.dumps(rubric()))
    for given in ([log], ["--history", log]):
        files = ["--csv", tmp_path / "v.csv", "--html", tmp_path / "r.html"]
        code, out, _ = command(
            *given, "--judge", f"{check}:long", "--rubric", rules, "--sample", 12, *files
        )
        assert (code, "By conversation" in out) == (0, True)
        assert "Hello there" in (tmp_path / "r.html").read_text()
        with (tmp_path / "v.csv").open(encoding="utf-8-sig") as stream:
            assert len(list(csv.DictReader(stream))) == 12


def test_the_page_marks_the_words_that_failed(tmp_path):
    def judge(item, _criterion):
        return Judgment("no", quotes=(item.reply_quote("satay"),))

    log = chat("u Dinner?", "a 🥜 Try satay tonight")
    page = write_report(grade(log, rubric(), judge=judge), tmp_path / "r.html", items=log)
    assert '["🥜 Try ","satay"," tonight"]' in page.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_blank_last_cell_of_a_sheet_is_an_empty_reply(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["id", "prompt", "reply"], [1, "Hi", None], [2, "So?", "Fine"]):
        book.active.append(row)
    book.save(tmp_path / "items.xlsx")
    assert exchanges(tmp_path / "items.xlsx") == [("Hi", ""), ("So?", "Fine")]
