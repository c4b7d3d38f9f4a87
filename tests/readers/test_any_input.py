"""Any input gives records that can be written again, or an InputError."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from personajudge import InputError
from personajudge.core import readers
from personajudge.core.readers.shared_columns import check_columns
from personajudge.core.readers.tables import TABLE_FORMATS, table_format
from personajudge.core.records import Claim, Item, Message, Verdict

pytestmark = pytest.mark.slow

READERS = (
    readers.read_history,
    readers.read_items,
    readers.read_labels,
    readers.read_personas,
    readers.read_verdicts,
)
VALID = {
    "id": "a",
    "role": "user",
    "text": "hi",
    "reply": "hi",
    "criterion": "c",
    "status": "scored",
    "label": "1",
    "value": "x",
}
FIELDS = {name for record in (Claim, Item, Message, Verdict) for name in record.model_fields}
keys = st.sampled_from([*sorted(FIELDS), "claims", "profile", "name", "type", "", "\ud800"])
fragments = st.lists(
    st.sampled_from(
        [*"[]{}\"',;:\t\n -/.&*!%#\\0T", "1", "31", "2025", "id", "\\ud800", "<<", "e9"]
    )
).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | fragments | keys
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
# One odd cell in a valid row gets past the first checks, which random rows never do.
rows = st.builds(lambda key, value: {**VALID, key: value}, keys, values)
suffixes = st.sampled_from([".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml", ".txt"])


def read_with_every_reader(source, readers_used=READERS):
    for read in readers_used:
        with suppress(InputError):
            for record in read(source):
                json.dumps(record.model_dump(mode="json"), allow_nan=False)
                record.model_dump_json()


def read_saved(content, suffix, readers_used=READERS, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"a{suffix}")
        path.write_bytes(content)
        source = readers.Source(path, **options)
        with suppress(InputError):
            table_format(source)
            check_columns([source])
        read_with_every_reader(source, readers_used)


@given(st.lists(rows, max_size=2) | st.lists(values) | st.dictionaries(keys, values))
def test_any_objects(source):
    read_with_every_reader(source)


@given(rows | values, suffixes)
def test_any_json(document, suffix):
    read_saved(json.dumps(document).encode(), suffix)


@given(st.sampled_from(sorted(FIELDS - VALID.keys())), fragments)
def test_any_cell(column, cell):
    lines = [*VALID, column], [*VALID.values(), cell]
    read_saved("\n".join(map("\t".join, lines)).encode(), ".tsv")


@given(st.binary() | fragments.map(str.encode), suffixes)
def test_any_bytes(content, suffix):
    read_saved(content, suffix)


def _workbook_parts():
    book, content = Workbook(), io.BytesIO()
    book.active.append([*VALID, "sum"])
    book.active.append([*VALID.values(), 1.5])
    book.active.merge_cells("A2:A3")
    book.save(content)
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in sorted(archive.namelist())}


PARTS = _workbook_parts()
damage = st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=4) | fragments.map(str.encode))


def damaged(content, where, patch):
    at = int(where * len(content))
    return content[:at] + patch + content[at + len(patch) :]


@given(st.sampled_from([None, "xl/workbook.xml", "xl/worksheets/sheet1.xml"]), damage)
def test_any_damage_to_a_workbook(part, harm):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in PARTS.items():
            member = damaged(data, *harm) if name == part else data
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    data = content.getvalue() if part else damaged(content.getvalue(), *harm)
    read_saved(data, ".xlsx", readers_used=[readers.read_items])


options = st.fixed_dictionaries(
    {},
    optional={
        "format": st.sampled_from(TABLE_FORMATS),
        "columns": st.dictionaries(keys | fragments, keys | fragments, max_size=2),
        "date_order": st.sampled_from(["dmy", "mdy", "ymd"]),
        "encoding": st.sampled_from(["utf-16", "utf-7", "gbk", "idna", "hex", "\0", "\ud800"]),
        "sheet": fragments,
    },
)
dates = st.from_regex(r"[0-9]{1,5}([./-][0-9]{1,4}){0,2}( [0-9]{1,2}:[0-9]{2})?", fullmatch=True)


@given(options, dates, st.booleans())
def test_any_options(given_options, date, as_json):
    row = {**VALID, "time": date}
    text = json.dumps(row) if as_json else f"{','.join(row)}\n{','.join(row.values())}"
    read_saved(text.encode(), ".txt", **given_options)
