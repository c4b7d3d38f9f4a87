"""`run_system`: checking a system and its probes, and setting up the replay."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Unpack

from personajudge.core.chronology import in_time_order
from personajudge.core.errors import InputError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm import Budget
from personajudge.core.readers.notices import shown
from personajudge.core.records import Message
from personajudge.suites.systems.answerer import FixedAnswerer
from personajudge.suites.systems.driver import SystemFault
from personajudge.suites.systems.loading import SystemSource, load_system
from personajudge.suites.systems.options import EXTRACTIVE, RunOptions, run_settings
from personajudge.suites.systems.replay import AfterSession, Replay
from personajudge.suites.systems.results import SystemRun
from personajudge.suites.systems.schedule import Probe, Schedule

log = logging.getLogger("personajudge")


def run_system(
    history: Sequence[Message],
    probes: Sequence[Probe],
    system: SystemSource,
    *,
    after_session: AfterSession | None = None,
    needs: Sequence[str] = (),
    answer: bool = True,
    keep_order: bool = False,
    repeat: int = 0,
    budget: Budget | None = None,
    **options: Unpack[RunOptions],
) -> SystemRun:
    """Run a system. An error that it raises fails one probe or, in ingesting, a person's rest.

    Args:
        history: Everyone's messages. People without probes are skipped unless there is a hook.
        probes: What to ask, and when.
        system: A baseline's name, `module:object`, or a class, function or instance.
        after_session: Called with the person, the session and the system once a session is in,
            ahead of the probes there. It should catch the SystemFault of the calls it makes.
        needs: The methods that the hook calls, such as `memories`. They are checked first.
        answer: False to search only.
        keep_order: Take each person's messages as they are listed, whatever their times.
        repeat: The run's index, from 0. An LLM answerer is asked anew for each index.
        budget: What the answerer spends from, in place of `max_cost`. Runs can share one.
        **options: `k`, `answerer`, `heading` and the rest. The judge's are checked, not used.
    """
    settings = run_settings(options)
    schedules = _schedules(history, probes, keep_order, everyone=after_session is not None)
    with open_cache(settings.engine) as cache:
        models = EmbeddedModels(settings.engine, cache)
        driver = load_system(system, models, options.get("system_config"))
        try:
            answers_itself = answer and settings.answerer is None and driver.has("answer")
            searches = driver.has("search") or not answers_itself
            driver.require("reset", "ingest", *needs)
            driver.require(*["search"] * searches, *["answer"] * answers_itself)
            _check_gold(driver.name, probes)
            fixed = None
            if answer and not answers_itself:
                fixed = FixedAnswerer(settings, cache, repeat=repeat, budget=budget)
            if fixed and fixed.name == EXTRACTIVE and settings.answerer is None and probes:
                log.warning(
                    "No --answerer was named, so answers are extractive: they are picked by "
                    "shared words, and say little of how an LLM would do."
                )
            replay = Replay(driver, settings.k, fixed, answers_itself, after_session)
            replay.run(schedules)
        finally:
            try:
                driver.close()
            except SystemFault as fault:
                log.warning("%s", fault)
    return replay.result()


def _check_gold(name: str, probes: Sequence[Probe]) -> None:
    gold = {"oracle-evidence": "evidence", "oracle-state": "state"}.get(name)
    if gold and probes and not any(getattr(probe, gold) for probe in probes):
        raise InputError(
            f"these questions have no gold {gold} for {name} to return", fix="name another system"
        )


def _schedules(
    history: Sequence[Message], probes: Sequence[Probe], keep_order: bool, *, everyone: bool
) -> dict[str | None, Schedule]:
    messages: dict[str | None, list[Message]] = defaultdict(list)
    for message in history:
        messages[message.person].append(message)
    asked: dict[str | None, list[tuple[int, Probe]]] = defaultdict(list)
    for number, probe in enumerate(probes):
        person = probe.person
        if len(messages) == 1 and (person is None or None in messages):
            person = next(iter(messages))
        if person not in messages:
            raise InputError(
                f"probe {shown(probe.id)} is about {shown(person)}, who has no messages",
                fix="name each probe's person as the history does",
            )
        asked[person].append((number, probe))
    return {
        person: Schedule(own if keep_order else in_time_order(own), asked[person])
        for person, own in messages.items()
        if everyone or person in asked
    }
