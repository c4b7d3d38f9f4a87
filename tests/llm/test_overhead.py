"""Work that is saved on each call, and what a host program keeps in spite of it."""

import gc
import queue
import subprocess
import sys

import pytest
from llm.asking import ask, ask_all, numbered

from personajudge.core.models.llm.collector import collector_paused


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was_found_even_after_an_error(enabled):
    (gc.enable if enabled else gc.disable)()
    frozen = gc.get_freeze_count()
    try:
        with pytest.raises(ImportError), collector_paused():
            assert not gc.isenabled()
            raise ImportError
        assert (gc.isenabled(), bool(gc.get_freeze_count())) == (enabled, bool(frozen))
    finally:
        gc.enable()


def test_what_the_caller_froze_stays_frozen():
    gc.freeze()
    try:
        with collector_paused():
            pass
        assert gc.get_freeze_count() > 0
    finally:
        gc.unfreeze()


def test_the_plan_is_proven_with_the_first_answer_and_not_written_again(engine, cache, monkeypatch):
    writes = []
    set_many = cache.set_many
    monkeypatch.setattr(cache, "set_many", lambda rows: (writes.append(rows), set_many(rows)))

    ask_all(engine(), numbered(3))

    kinds = [sorted(key.partition(":")[0] for key in rows) for rows in writes]
    assert kinds == [["llm-plan"], ["llm", "llm-plan"], ["llm"], ["llm"]]
    assert cache.get(*writes[0])["proven"] is True


def test_a_host_programs_litellm_callback_still_hears_of_each_call(engine, monkeypatch):
    from personajudge.core.models.llm.libraries import litellm

    heard = queue.SimpleQueue()

    async def listen(call, *_rest):
        heard.put(call["model"])

    monkeypatch.setattr(litellm, "_async_success_callback", [])
    monkeypatch.setattr(litellm, "success_callback", [listen])

    ask(engine())

    assert heard.get(timeout=30) == "judge"


def test_help_does_not_import_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "personajudge", "grade", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--rubric" in done.stdout
    assert "pydantic" not in done.stderr
