"""A data frame reads as the table that it shows."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from personajudge import InputError
from personajudge.core.readers import read_items, read_labels


def test_the_types_and_gaps_of_pandas_become_plain_values():
    frame = pd.DataFrame(
        {
            "reply": pd.Categorical(["a", "b"]),
            "prompt": pd.array(["why?", pd.NA], dtype="string"),
            "evidence": [np.array(["m1", "m2"]), np.nan],
            "needs_memory": pd.array([True, pd.NA], dtype="boolean"),
            "time": [pd.Timestamp("2025-03-14T10:00:00.000000001+01:00"), pd.NaT],
            "person": [7.0, np.nan],
            "weight": np.array([0.1, np.nan], dtype="float32"),
            "seen": [np.array(["2025-01-02"], dtype="datetime64[ns]"), None],
        },
        index=pd.Index([1, 2], name="id"),
    )
    full, bare = read_items(frame)
    assert (full.id, full.evidence, full.needs_memory, full.person) == (
        "1",
        ("m1", "m2"),
        True,
        "7",
    )
    assert full.time == datetime(2025, 3, 14, 9)
    assert full.tags == {"weight": 0.1, "seen": ["2025-01-02T00:00:00"]}
    assert bare.model_dump(exclude_defaults=True) == {"id": "2", "reply": "b"}


def test_a_frame_from_csv_reads_like_the_file(tmp_path):
    text = 'id,reply,reference\n1,a,"[""x"", ""y""]"\n,,\n2,b,\n'
    (tmp_path / "a.csv").write_text(text)
    both = read_items(pd.read_csv(io.StringIO(text))), read_items(tmp_path / "a.csv")
    for items in both:
        assert [(item.id, item.reference) for item in items] == [("1", ("x", "y")), ("2", ())]


def test_an_index_of_several_levels_survives_a_workbook_that_merges_it(tmp_path):
    rows = {"person": ["ana", "ana"], "id": [1, 2], "label": [2, 3]}
    frame = pd.DataFrame(rows).set_index(["person", "id"])
    frame.to_excel(tmp_path / "a.xlsx")
    for labels in (read_labels(frame), read_labels(tmp_path / "a.xlsx")):
        assert [(a.person, a.id, a.label) for a in labels] == [("ana", "1", "2"), ("ana", "2", "3")]


def test_repeated_columns_are_an_error():
    with pytest.raises(InputError, match="two columns are called 'reply'"):
        read_items(pd.DataFrame([["a", "b"]], columns=["reply", "reply"]))


def test_a_polars_frame_is_known_by_its_methods():
    class DataFrame:
        columns = ("id", "reply")
        iter_rows = None

        def __getitem__(self, name):
            return pd.Series({"id": [1], "reply": ["a"]}[name])

    assert [(item.id, item.reply) for item in read_items(DataFrame())] == [("1", "a")]
