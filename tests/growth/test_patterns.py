"""No regular expression of the package takes more than linear time."""

import re
from time import thread_time

import pytest
from growth.guard import Hang, hang_after
from growth.patterns import package_patterns, patterns_of
from growth.runs import runs_for

# On the long text a linear pattern needs a tenth of the limit at most, and a quadratic one more
# than ten times the limit. The short text only picks the runs that are worth trying at length.
SHORT, LONG, LIMIT = 600, 100_000, 3
TRIED_AT_LENGTH = 2


def seconds_on(pattern, method, text):
    text = text if isinstance(pattern.pattern, str) else text.encode()
    started = thread_time()
    getattr(pattern, method)(text)
    return thread_time() - started


def run_that_hangs(pattern, method, limit=LIMIT):
    tried = {}
    try:
        for run in runs_for(pattern):
            with hang_after(limit):
                tried[run] = seconds_on(pattern, method, run.text(SHORT))
        for run in sorted(tried, key=tried.get)[-TRIED_AT_LENGTH:]:
            with hang_after(limit):
                seconds_on(pattern, method, run.text(LONG))
    except Hang:
        return run
    return None


@pytest.mark.slow
def test_no_pattern_of_the_package_hangs_on_a_long_run():
    found = package_patterns()
    assert {"personajudge.core.text:_SENTENCE_END"} <= set(found.values())
    slow = {place: run for use, place in found.items() if (run := run_that_hangs(*use))}
    assert not slow


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "method"),
    [
        (r"[.!?]+(?=\s)", "findall"),
        (r"\s*,\s*", "findall"),
        (r"\d+ ?kg", "findall"),
        (r"\bwho\b.*\bwas\b", "findall"),
        (r"id:0*(\d+)", "fullmatch"),
        (r"(?:\w+ly |only )*go", "match"),
    ],
)
def test_a_pattern_that_is_not_linear_is_caught(pattern, method):
    assert run_that_hangs(re.compile(pattern), method, limit=0.1)


def test_patterns_are_found_however_they_are_written():
    source = """
WORD = "b"
KEPT = re.compile("a+")
TABLE = {"one": [re.compile("c+")]}
def read(text, name):
    KEPT.match(text), TABLE["one"]
    ending = f"{WORD}+"
    for start in ("d", "e"):
        re.sub(start + ending, "", text, flags=re.I)
    return re.fullmatch(f"{re.escape(name)} +", text)
"""
    names = {"re": re}
    exec(source, names)
    assert {(one.pattern, method) for _, one, method in patterns_of(source, names)} == {
        ("a+", "match"),
        ("c+", "findall"),
        ("db+", "findall"),
        ("eb+", "findall"),
        ("word +", "fullmatch"),
    }
