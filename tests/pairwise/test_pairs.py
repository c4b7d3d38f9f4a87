import pytest
from grade.scripted_judge import criterion, question_of, rubric, section
from pairwise.scripted_pairs import judge, labels, side

from personajudge import InputError, Source, pairwise, write_report


def test_items_are_paired_by_id_in_any_order_and_the_rest_is_named():
    a, b = side("good", "bad", "good"), side("bad", "good", "bad", "bad")
    result = pairwise(
        a, [{"id": one["id"], "reply": one["reply"]} for one in b[:0:-1]], judge=judge
    )
    assert [(one.id, one.label) for one in result.verdicts] == [("q2", "B"), ("q3", "A")]
    assert result.unpaired == {"A": ("q1",), "B": ("q4",)}
    assert "'q4'" in result.warnings[1]


def test_without_ids_items_are_paired_by_person_and_prompt_and_never_by_row():
    def rows(*cells):
        return [dict(zip(("person", "prompt", "reply"), one, strict=True)) for one in cells]

    a = rows(("ana", "Hi", "good"), ("bo", "Hé", "bad"), ("ana", "Hi", "bad"), ("bo", "So?", "x"))
    b = rows(("bo", "He\u0301 ", "good"), ("ana", "Hi", "bad"), ("ana", "Hi", "bad"))
    result = pairwise(a, b, judge=judge)
    assert (labels(result), result.unpaired) == (["A", "B", "tie"], {"A": ("item-4",)})
    with pytest.raises(InputError, match="id column"):
        pairwise([{"reply": "good"}], [{"reply": "bad"}], judge=judge)


@pytest.mark.parametrize("field", ["prompt", "person", "reference", "context"])
def test_replies_to_different_things_are_refused(write, field):
    a, b = side("x", "y", **{field: "one"}), side("x", "z", **{field: "one"})
    b[1][field] = "another"
    with pytest.raises(InputError, match=f"the {field} is 'another'") as raised:
        pairwise(a, write("b.jsonl", b), judge=judge)
    assert (raised.value.file.endswith("b.jsonl"), raised.value.row) == (True, 2)


def test_files_with_no_id_in_common_are_refused():
    with pytest.raises(InputError, match="same id"):
        pairwise(side("x"), [{"id": "other", "reply": "y"}], judge=judge)


@pytest.mark.parametrize(
    "names",
    [
        *("reply_a,reply_b", "Response A,Response B", "output_1,output_2", "answer1,answer2"),
        *("A,B", "chosen,rejected", "candidate,baseline", "model_a_response,model_b_response"),
    ],
)
def test_one_file_may_have_two_reply_columns(write, names):
    path = write("pairs.csv", f"id,question,{names},topic\n1,Hi,good,bad,x\n2,So?,,good,x\n")
    result = pairwise(path, judge=judge)
    assert labels(result) == ["A", "B"]
    assert result.verdicts[0].tags == {"topic": "x", "longer_reply": "A"}


def test_two_columns_may_hold_chats_that_differ_in_their_last_message(llm, server):
    def chat(*texts):
        return log(*texts)[0]["messages"]

    before = ("I am vegan.", "Noted.", "Dinner?")
    row = {"chosen": chat(*before, "good: tofu"), "rejected": chat(*before, "Steak.")}
    assert labels(llm([row])) == ["A"]
    assert section(server.requests[0], "prompt") == "[3] Dinner?"
    assert "user: I am vegan." in section(server.requests[0], "context")
    with pytest.raises(InputError, match="differ before"):
        llm([row | {"rejected": chat("Dinner?", "Steak.")}])


def test_other_columns_are_named_by_the_user(write):
    path = write("pairs.csv", "id,said,v2,v1\n1,Hi,good,bad\n")
    with pytest.raises(InputError, match=r"second file.*--column reply_a="):
        pairwise(path, judge=judge)
    columns = {"reply_a": "v2", "reply_b": "v1", "prompt": "said"}
    assert labels(pairwise(Source(path, columns=columns), judge=judge)) == ["A"]


def test_a_card_that_differs_is_shown_for_neither_side(llm, server, caplog):
    a, b = (side(one, system_prompt=f"You are a {one} bot.", model=one) for one in ("good", "bad"))
    result = llm(a, b)
    assert not any("bot." in question_of(body) for body in server.requests)
    assert "system_prompt" in caplog.text
    assert "model" not in result.by_tag


def log(*texts):
    roles = ("user", "assistant")
    return [{"messages": [{"role": roles[at % 2], "content": x} for at, x in enumerate(texts)]}]


@pytest.mark.models
def test_two_logs_are_paired_by_turn_and_share_only_what_both_hold(llm, server, write):
    a = write("a.jsonl", log("I am vegan.", "Noted, good!", "Dinner?", "bad steak"))
    b = write("b.jsonl", log("I am vegan.", "Whatever.", "Dinner?", "good tofu"))
    result = llm(a, b)
    assert labels(result) == ["A", "B"]
    page = write_report(result, a.with_suffix(".html"), history=a)
    assert "good tofu" in page.read_text(encoding="utf-8")
    later = [question_of(one) for one in server.requests if "Dinner?" in question_of(one)]
    assert len(later) == 2
    assert all("vegan" in one and "Noted" not in one and "Whatever" not in one for one in later)


def test_a_criterion_about_a_conversation_compares_two_whole_ones(llm, server, write):
    a = write("a.jsonl", log("Hi", "good day", "Bye", "Bye!"))
    b = write("b.jsonl", log("Hi", "What?", "Bye", "Bye!"))
    assert labels(llm(a, b, rubric(criterion(per="conversation")))) == ["A"]
    assert {section(body, "first_reply") for body in server.requests} == {
        f"user: Hi\nassistant: {one}\nuser: Bye\nassistant: Bye!" for one in ("good day", "What?")
    }
    assert not any(section(body, "conversation") for body in server.requests)
