import pytest

from personajudge import InputError
from personajudge.core.readers import as_yaml, load_document

ALIAS_FLOOD = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


@pytest.mark.parametrize("text", ["no", "NO", "on", "012", "1:30", "1.10", "1e3", "2025-02-30"])
def test_yaml_values_keep_their_spelling(write, text):
    assert load_document(write("a.yaml", f"{text}: {text}")) == {text: text}


def test_yaml_numbers_booleans_and_nulls_are_typed(write):
    document = load_document(write("a.yaml", "[34, -1.5, true, null, ~, '34', !!str 7]"))
    assert repr(document) == "[34, -1.5, True, None, None, '34', '7']"


def test_yaml_on_one_line_may_be_json_or_leave_a_value_out(write):
    document = load_document(write("a.yaml", '[{"a":1,"b":"2"}, {a:, b: 1:30, c:}]'))
    assert document == [{"a": 1, "b": "2"}, {"a": None, "b": "1:30", "c": None}]


@pytest.mark.parametrize("ascii_only", [False, True])
def test_written_yaml_reads_back_the_same(write, ascii_only):
    document = {"z": ["no", "34", "null", "é\n\x1b", "a " * 99], "a": {"yes": 0.5, "n": None}}
    text = as_yaml(document, ascii_only=ascii_only)
    assert repr(load_document(write("a.yaml", text))) == repr(document)
    assert "- 'no'" in text
    assert text.isascii() == ascii_only


def test_a_block_of_text_may_open_with_a_line_of_spaces(write):
    assert load_document(write("a.yaml", "a: |\n  \n    x\n    y\n")) == {"a": "\nx\ny\n"}


def test_a_yaml_merge_may_be_overridden(write):
    document = load_document(write("a.yaml", "a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}"))
    assert document["b"] == {"x": 3, "y": 2}


@pytest.mark.parametrize(
    ("name", "text", "row", "says"),
    [
        ("a.yaml", "a: 1\nb: 2\na: 3", 3, "'a' appears twice"),
        ("a.yaml", "a: 1\nb: c: d", 2, "not valid YAML"),
        ("a.yaml", "a: 1\nb: \x07", 2, "not valid YAML"),
        ("a.yaml", "a: !!python/name:os.getcwd ''", 1, "not allowed"),
        ("a.yaml", "a: &a [*a]", 1, "levels deep"),
        ("a.yaml", "? [a]\n: b", 1, "a key is a list"),
        ("a.yaml", "# nothing", None, "empty"),
        ("a.json", '{"a": {"b": "}"},\n"b": 1,\n"a": 2}', 3, "'a' appears twice"),
        ("a.json", '{"a": 1,\n"b": }', 2, "not valid JSON"),
        ("a.json", "{}\n{}", 2, "second JSON value"),
    ],
)
def test_errors_name_the_line(write, name, text, row, says):
    with pytest.raises(InputError, match=says) as caught:
        load_document(write(name, text))
    assert caught.value.row == row


@pytest.mark.slow
def test_aliases_cannot_fill_the_memory(write):
    with pytest.raises(InputError, match="aliases"):
        load_document(write("a.yaml", ALIAS_FLOOD))
