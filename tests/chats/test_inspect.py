import json
from datetime import datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from personajudge import InputError, inspect
from personajudge.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"
WHATSAPP = EXAMPLES / "exports" / "whatsapp.txt"


def run(*arguments):
    result = CliRunner().invoke(app, ["inspect", *map(str, arguments)], env={"COLUMNS": "80"})
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_each_message_counts_once_whoever_the_subject_is():
    everyone, ben = (json.loads(run(WHATSAPP, "--json", *more)) for more in ([], ["--subject=Ben"]))
    assert [everyone[key] for key in ("format", "messages", "people")] == [
        "whatsapp",
        4,
        ["Ana", "Ben"],
    ]
    assert (ben["messages"], ben["people"], ben["by_person"][0]["own"]) == (4, ["Ben"], 2)


def test_span_sessions_speakers_and_skips_are_given_and_not_logged(caplog):
    result = inspect(WHATSAPP)
    assert (result.first, result.last) == (
        datetime(2025, 3, 14, 9, 30),
        datetime(2025, 4, 2, 18, 8),
    )
    assert (result.sessions, result.counts) == (2, {"speaker": {"Ana": 2, "Ben": 2}})
    assert sum(row["n"] for row in result.to_rows("skipped")) == 3
    assert not caplog.text


def test_a_table_tells_which_column_is_which_field(write):
    path = write("a.csv", "who;said;mood\nsystem;x;\nuser;hi;calm\n")
    result = json.loads(run(path, "--json", "--column", "role=who", "--column", "text=said"))
    assert (result["format"], result["people"], result["tags"]) == ("csv", ["user"], ["mood"])
    assert result["columns"] == {"role": "who", "text": "said"}
    assert result["skipped"] == {"system or tool messages": 1}
    with pytest.raises(InputError, match=r"(?s)cannot tell .* 'who', 'said'.*--column"):
        inspect(path)


@pytest.mark.parametrize(
    ("name", "kind", "records"),
    [
        ("history.jsonl", "history", 243),
        ("items.jsonl", "items", 48),
        ("labels.csv", "labels", 96),
        ("gold", "personas", 58),
    ],
)
def test_each_kind_of_file_is_told_apart(name, kind, records):
    result = inspect(EXAMPLES / name)
    assert (result.kind, result.records) == (kind, records)
    assert sorted(result.people) == ["kiri", "noor", "tadeu"]
    assert result.messages == (records if kind == "history" else 0)


def test_verdicts_wide_labels_and_dumps(write):
    verdicts = inspect([{"id": 1, "criterion": "answer", "status": "failed"}])
    assert (verdicts.kind, verdicts.counts) == ("verdicts", {"label": {"answer: (failed)": 1}})
    wide = inspect(write("a.csv", "id,rater1,rater2\n1,yes,no\n"))
    assert (wide.kind, wide.counts["rater"]) == ("labels", {"rater1": 1, "rater2": 1})
    dump = inspect(EXAMPLES / "memories" / "mem0.json")
    assert (dump.kind, dump.format) == ("personas", "mem0")


def test_the_kind_can_be_named(write):
    path = write("a.csv", "id,reply,label\n1,hi,yes\n")
    assert [inspect(path).kind, inspect(path, kind="labels").kind] == ["items", "labels"]
    with pytest.raises(InputError, match="no 'role' column"):
        inspect(path, kind="history")
    with pytest.raises(InputError, match="not a kind"):
        inspect(path, kind="chat")


def test_warnings_are_collected(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("A title\nrole,text\nuser,hi\n")
    assert [one[:17] for one in inspect(path).warnings] == ["skipped as titles"]


def test_the_terminal_gets_plain_text_within_80_columns(write):
    lines = (f"14/03/2025, 09:30 - [red]{'n' * 50}{n}: \x1b[2J{'a' * 200}\n" for n in range(20))
    shown = run(write("a.txt", "".join(lines)))
    assert "\x1b" not in shown
    assert "[red]" in shown
    assert "15 of 20" in shown
    assert max(map(len, shown.splitlines())) <= 80
