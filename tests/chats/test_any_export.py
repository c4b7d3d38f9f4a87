"""A damaged export gives messages or an InputError, through either parser."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from personajudge import InputError, Source, inspect
from personajudge.core.readers import limits, read_history
from personajudge.core.readers.chats import HISTORY_FORMATS, export_files
from personajudge.core.readers.documents import json_values

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = [
    *sorted((EXAMPLES / "exports").iterdir()),
    *(EXAMPLES / "suites" / name for name in ("locomo/data.json", "longmemeval/data.json")),
    EXAMPLES / "suites" / "halumem" / "dataset.jsonl",
]
REAL_TURN = {"clean_text": "a", "speaker": "A", "dia_id": "D1:1", "date_time": "02.01.2024, 1:2:3"}
SAMPLES = [*(path.read_bytes() for path in FILES), json.dumps({"session_1": [REAL_TURN]}).encode()]
ODD = [None, True, -1, 1e300, 10**30, "", " ", "\ud800", "a1", "0000-01-01", [], [[]], [None], {}]
ODD += [{"text": 1}, [{"type": []}], float("nan"), "9999-12-31T23:59:59-12:00"]


def read_saved(content, is_streamed=False, **options):
    threshold = 1 if is_streamed else export_files.STREAMED_FROM_BYTES
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.json")
        path.write_bytes(content)
        with patch.object(export_files, "STREAMED_FROM_BYTES", threshold), suppress(InputError):
            messages = read_history(Source(path, **options))
            assert len({(one.person, one.id) for one in messages}) == len(messages) > 0
            assert all(one.model_dump_json() for one in messages)
            assert inspect(Source(path, **options), kind="history").model_dump_json()


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=120)
@given(st.sampled_from([one for one in SAMPLES if one[:1] in b"[{"]), st.booleans(), st.data())
def test_a_wrong_type_or_a_missing_key_anywhere(sample, is_streamed, data):
    values = [value for _, value in json_values(sample.decode(), "a")]
    holder, key = data.draw(st.sampled_from(list(places(values))))
    holder[key] = data.draw(st.sampled_from(ODD))
    if data.draw(st.integers(0, 4)) == 0:
        del holder[key]
    read_saved("\n".join(map(json.dumps, values)).encode(), is_streamed)


@given(st.sampled_from(SAMPLES), st.booleans(), st.booleans(), st.binary(max_size=3), st.data())
def test_cut_or_overwritten_bytes(sample, is_streamed, is_zipped, noise, data):
    if is_zipped:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("a.json"), sample)
        sample = packed.getvalue()
    at = data.draw(st.integers(0, len(sample)))
    read_saved(sample[:at] + (noise and noise + sample[at + len(noise) :]), is_streamed)


@given(st.sampled_from(SAMPLES), st.sampled_from(HISTORY_FORMATS), st.booleans())
def test_any_sample_under_any_format(sample, name, is_streamed):
    read_saved(sample, is_streamed, format=name)


numbers = st.sampled_from(["0", "1", "02", "12", "13", "31", "99", "2025", "9999", "٣"])
stamped = st.builds(
    "{}/{}/{}, {}:30{} - {}".format,
    *[numbers] * 4,
    st.sampled_from(["", " PM", " a.m."]),
    st.sampled_from(["A: ", "B:", ": ", "", "\u200e: "]),
)


@given(st.lists(st.tuples(stamped, st.text(max_size=5)).map("".join), max_size=4))
def test_any_whatsapp_lines(lines):
    read_saved("\n".join(lines).encode())


pieces = st.sampled_from(["\\", "ud83d", "\ud83d", "\ude42", "🙂", "é", '"', "a"])


@given(st.lists(pieces).map("".join), st.integers(1, 15))
def test_streaming_mends_cut_emoji_wherever_a_chunk_ends(text, size):
    document = json.dumps([text])
    chunks = [document[at : at + size] for at in range(0, len(document), size)]
    ((_, read),) = export_files.streamed(chunks, [(None,)], "a")
    assert read == text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("tail", "problem"),
    [
        ("[" * 200_000, "nest more than 64"),
        ('"cut', "not valid JSON"),
        ("9" * 5000 + "}]", "JSON|long"),
    ],
    ids=["deep", "cut", "number"],
)
def test_hopeless_json_is_a_clean_error(write, tail, problem):
    with pytest.raises(InputError, match=problem):
        read_history(write("a.json", '[{"current_node": null, "mapping": {}, "x": ' + tail))


def test_the_limits_hold_for_exports(write, zipped, monkeypatch):
    path = write("export/a.json", (EXAMPLES / "exports" / "claude.json").read_text() + " " * 10**6)
    monkeypatch.setattr(limits, "ALWAYS_UNZIPPED_BYTES", 0)
    with pytest.raises(InputError, match="expands to more than"):
        read_history(zipped(path.parent))
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", 10**5)
    with pytest.raises(InputError, match="larger than the limit"):
        read_history(path)
