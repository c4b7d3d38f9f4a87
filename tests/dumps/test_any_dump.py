"""A dump with any one part changed gives personas or an InputError."""

import copy
import json
from contextlib import suppress

import pytest
from dumps import samples
from hypothesis import given
from hypothesis import strategies as st

from personajudge import InputError
from personajudge.core.readers import read_personas
from personajudge.core.readers.dumps import find_dump, read_dump
from personajudge.core.readers.personas import is_one_dump
from personajudge.core.readers.rows import Origin

pytestmark = pytest.mark.slow

DUMPS = {
    "mem0": {
        "count": 1,
        "results": [samples.memory("a", user_id="ana", expiration_date=None, metadata={})],
        "relations": [samples.relation("ana", "likes", "tea")],
    },
    "memobase": {"errno": 0, "errmsg": "", "data": {"profiles": [samples.profile("a", "b", "c")]}},
    "zep": {
        "edges": [samples.edge("a", valid_at=None, invalid_at=None, group_id="ana")],
        "nodes": [samples.node("ana", "Ana", "User")],
    },
    "letta": [
        {"agents": [samples.agent("a", "block-0")], "blocks": [samples.block("human", "a")]},
        {"llm_config": {}, "memory": {"memory": {"human": {"value": "a"}}}},
        samples.passage("a"),
    ],
    "langmem": [
        samples.item({"kind": "a", "content": {"subject": "a", "predicate": "b", "object": "c"}}),
        [samples.UUID, {"content": "a"}],
    ],
}
PIECES = [*'\n:;,.-#()[]{}"? ', "a", "::", ": ", " - ", "[mention", "basic_info", "9999-12-31"]
words = st.sampled_from(["id", "value", "content", "results", "blocks", "human", "person", "tags"])
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in keys:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


def check(read):
    with suppress(InputError):
        personas = read()
        assert len({one.person for one in personas}) == len(personas) > 0
        json.dumps([one.model_dump(mode="json") for one in personas], allow_nan=False)


@pytest.mark.parametrize("name", DUMPS)
@given(data=st.data(), value=values, is_removed=st.booleans())
def test_any_change(name, data, value, is_removed):
    dump = copy.deepcopy(DUMPS[name])
    found = list(places(dump))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = value
    if is_removed:
        del holder[key]
    check(lambda: read_personas(dump))
    is_one_dump(dump)
    stored = json.loads(json.dumps(dump), parse_constant=str)
    check(lambda: read_dump(find_dump([(None, stored)], Origin(), name)))


@given(texts)
def test_any_text(text):
    check(lambda: read_personas([samples.block("human", text)]))
    check(lambda: read_personas([samples.profile("interest", "a", text)]))
    check(lambda: read_personas([f"a::b: {text}", text]))
