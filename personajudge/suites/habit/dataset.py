"""HABIT-Bench's files: lifelines, probes and their keys, and a method's predictions or contexts."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import Columns, LenientModel, Row, TableSource, read_table
from personajudge.core.readers.notices import listed, shown
from personajudge.core.readers.rows import as_id
from personajudge.core.records import naive_utc
from personajudge.suites.figures import grouped

_FIX = "correct this row; docs/habit.md describes the fields"
_LIFELINES = "public/lifelines.jsonl"
_PROBES = "public/probes.jsonl"
_KEYS = "private/probe_key.jsonl"
_MAPPABLE = ("choice_id", "evidence_session_ids", "memory_context")


def _id(written: object) -> object:
    return as_id(written) if isinstance(written, str | float) else written


Id = Annotated[str, BeforeValidator(_id)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_id)]
Time = Annotated[datetime, AfterValidator(naive_utc)]


class _Layout(LenientModel):
    """Other keys are dropped: a session's `source_seed` can name the planted habit."""

    model_config = ConfigDict(extra="ignore")


class LifelineTurn(_Layout):
    role: Literal["user", "assistant", "system", "tool"]
    content: str


class LifelineSession(_Layout):
    session_id: Name
    user_id: Name | None = None
    session_index: int
    messages: list[LifelineTurn]
    timestamp: Time | None = None
    domain: str | None = None


class Lifeline(_Layout):
    user_id: Name
    sessions: list[LifelineSession]
    domain: str | None = None
    session_count: int | None = None


class Choice(_Layout):
    choice_id: Name
    text: str


class Scope(_Layout):
    """Two spellings of the last visible session. The first that is given counts."""

    max_session_index: int | None = None
    through_session_index: int | None = None


class PublicProbe(_Layout):
    probe_id: Name
    user_id: Name
    query: str
    choices: list[Choice] = Field(min_length=2)
    visible_history_scope: Scope | None = None
    domain: str | None = None
    timestamp: Time | None = None
    split: str | None = None
    metadata: dict[str, JsonValue] | None = None

    @property
    def options(self) -> dict[str, str]:
        return {one.choice_id: one.text for one in self.choices}


class ProbeKey(_Layout):
    probe_id: Name | None = None
    public_probe_id: Name | None = None
    gold_choice_id: Name
    probe_type: str | None = None
    capability_group: str | None = None
    habit_family: str | None = None
    stress_variant: str | None = None
    visible_history_scope: Scope | None = None
    gold_evidence_session_ids: list[Id] | None = None
    decision_evidence_session_ids: list[Id] | None = None
    temporal_context_session_ids: list[Id] = []
    nonbinding_evidence_session_ids: list[Id] = []
    required_component_groups: list[list[Id]] = []
    decision_unit_ids: list[str] = []
    decision_bundle_id: str | None = None
    gold_action_text: JsonValue = None
    gold_action: JsonValue = None
    hidden_habit_graph: JsonValue = None
    distractor_kinds: dict[str, str] = {}

    @model_validator(mode="after")
    def _names_a_probe(self) -> Self:
        if not (self.public_probe_id or self.probe_id):
            raise ValueError("the row has neither 'public_probe_id' nor 'probe_id'")
        return self

    @property
    def evidence_field(self) -> str:
        """The gold list can hold decoys, so the decisive one wins where there is one."""
        is_decisive = self.decision_evidence_session_ids is not None
        return "decision_evidence_session_ids" if is_decisive else "gold_evidence_session_ids"

    @property
    def evidence(self) -> list[str] | None:
        sessions: list[str] | None = getattr(self, self.evidence_field)
        return sessions


class Prediction(_Layout):
    """What a method gave for a probe. `status`, `failure` and `conditions` are ours."""

    probe_id: Name
    domain: str | None = None
    method_name: str | None = None
    choice_id: Id | None = None
    evidence_session_ids: list[Id] = []
    status: str | None = None
    failure: str | None = None
    conditions: JsonValue = None

    @property
    def has_failed(self) -> bool:
        return self.status == "failed"


class MemoryContext(Prediction):
    memory_context: str


@dataclass(frozen=True)
class KeyedProbe:
    """A probe with its key. `person` is unique across domains; `lifeline` is in order."""

    probe: PublicProbe
    key: ProbeKey
    domain: str
    person: str
    lifeline: Sequence[LifelineSession]

    @cached_property
    def visible(self) -> list[LifelineSession]:
        scopes = (self.probe.visible_history_scope, self.key.visible_history_scope)
        given = (index for scope in scopes if scope for _, index in scope)
        last = next((index for index in given if index is not None), None)
        return [one for one in self.lifeline if last is None or one.session_index <= last]

    @cached_property
    def visible_ids(self) -> frozenset[str]:
        return frozenset(one.session_id for one in self.visible)


@dataclass(frozen=True)
class Dataset:
    cases: list[KeyedProbe]
    files: list[Path]
    unused_keys: int


def read_dataset(data: PathArg) -> Dataset:
    """`data` is one domain's folder, or holds such a folder for each domain."""
    root = Path(data)
    found = (sorted(root.glob(depth + _PROBES)) for depth in ("", "*/", "*/*/"))
    folders = [path.parents[1] for path in next(filter(None, found), [])]
    if not folders:
        missing = f"there is no {_PROBES} in this folder, or in those inside it"
        fix = f"give the folder that holds {_LIFELINES}, {_PROBES} and {_KEYS}"
        raise InputError(missing if root.is_dir() else "this is not a folder", file=root, fix=fix)
    cases: list[KeyedProbe] = []
    keys_read = 0
    for folder in folders:
        lifelines, keys = _lifelines(folder / _LIFELINES), _keys(folder / _KEYS)
        prefix = f"{folder.relative_to(root).as_posix()}/" if len(folders) > 1 else ""
        cases += _cases(folder, prefix, lifelines, keys)
        keys_read += len(keys)
    files = [folder / name for folder in folders for name in (_LIFELINES, _PROBES, _KEYS)]
    return Dataset(cases, files, keys_read - len(cases))


def _lifelines(path: Path) -> dict[str, list[LifelineSession]]:
    by_user: dict[str, dict[int, LifelineSession]] = defaultdict(dict)
    seen: set[str] = set()
    for row in _read_rows(path, "user_id"):
        for session in _sessions(row):
            own = by_user[str(session.user_id)]
            if session.session_id in seen:
                raise row.error("session_id", f"{shown(session.session_id)} is used twice", _FIX)
            if session.session_index in own:
                problem = f"{shown(session.user_id)} has two sessions at {session.session_index}"
                raise row.error("session_index", problem, _FIX)
            seen.add(session.session_id)
            own[session.session_index] = session
    return {user: [own[at] for at in sorted(own)] for user, own in by_user.items()}


def _sessions(row: Row) -> list[LifelineSession]:
    if "sessions" not in row.cells:
        session = row.parse(LifelineSession, _FIX)
        if session.user_id is None:
            raise row.missing("user_id")
        return [session]
    line = row.parse(Lifeline, _FIX)
    if line.session_count not in (None, len(line.sessions)):
        problem = f"it says {line.session_count}, but {len(line.sessions)} sessions are listed"
        raise row.error("session_count", problem, "check that the file is whole")
    for at, one in enumerate(line.sessions):
        if one.user_id not in (None, line.user_id):
            problem = f"this session of {shown(line.user_id)} names {shown(one.user_id)}"
            raise row.error(f"sessions.{at}.user_id", problem, _FIX)
    return [
        one.model_copy(update={"user_id": line.user_id, "domain": one.domain or line.domain})
        for one in line.sessions
    ]


def _keys(path: Path) -> dict[str, tuple[Row, ProbeKey]]:
    keys: dict[str, tuple[Row, ProbeKey]] = {}
    for row in _read_rows(path, "gold_choice_id"):
        key = row.parse(ProbeKey, _FIX)
        name = str(key.public_probe_id or key.probe_id)
        if name in keys:
            problem = f"row {keys[name][0].number} is the key of {shown(name)} too"
            raise row.error("probe_id", problem, "keep one key for each probe")
        keys[name] = row, key
    return keys


def _cases(
    folder: Path,
    prefix: str,
    lifelines: Mapping[str, list[LifelineSession]],
    keys: Mapping[str, tuple[Row, ProbeKey]],
) -> Iterator[KeyedProbe]:
    seen: set[str] = set()
    for row in _read_rows(folder / _PROBES, "probe_id"):
        probe = row.parse(PublicProbe, _FIX)
        name = shown(probe.probe_id)
        if probe.probe_id in seen:
            raise row.error("probe_id", f"{name} is used twice", "give each probe its own id")
        seen.add(probe.probe_id)
        if len(probe.options) < len(probe.choices):
            raise row.error("choices", "two choices have one choice_id", _FIX)
        if probe.probe_id not in keys:
            raise row.error("probe_id", f"{name} has no key", f"add its row to {_KEYS}")
        if probe.user_id not in lifelines:
            problem = f"{shown(probe.user_id)} has no sessions"
            raise row.error("user_id", problem, f"add them to {_LIFELINES}")
        key_row, key = keys[probe.probe_id]
        lifeline = lifelines[probe.user_id]
        domain = probe.domain or lifeline[0].domain or folder.resolve().name
        case = KeyedProbe(probe, key, domain, prefix + probe.user_id, lifeline)
        for field, problem in _faults_of_key(case):
            raise key_row.error(field, problem, _FIX)
        yield case


def _faults_of_key(case: KeyedProbe) -> Iterator[tuple[str, str]]:
    key, options = case.key, list(case.probe.options)
    if key.gold_choice_id not in options:
        yield "gold_choice_id", f"{shown(key.gold_choice_id)} is not one of {listed(options)}"
    for choice in key.distractor_kinds:
        if choice not in options or choice == key.gold_choice_id:
            yield "distractor_kinds", f"{shown(choice)} is not a wrong choice of this probe"
    if key.evidence == []:
        yield key.evidence_field, "it is empty, so recall would be undefined"
    lists = (key.evidence_field, "temporal_context_session_ids", "nonbinding_evidence_session_ids")
    for field in lists:
        if unseen := [one for one in getattr(key, field) or () if one not in case.visible_ids]:
            yield field, f"{listed(unseen)}: no session of this user up to the probe has that id"
    for group in key.required_component_groups:
        if not group or not set(group) <= set(key.evidence or ()):
            yield "required_component_groups", f"{shown(group)} is no part of {key.evidence_field}"


def _read_rows(source: TableSource, *required: str) -> Sequence[Row]:
    return read_table(
        source, Columns(dict.fromkeys((*required, *_MAPPABLE), ()), required=required)
    )


PredictionSource = TableSource | Sequence[str | os.PathLike[str]]
_Row = TypeVar("_Row", bound=Prediction)


def read_predictions(source: PredictionSource, cases: Sequence[KeyedProbe]) -> list[Prediction]:
    """In the order of `cases`. As in the official scorer, a gap is an error, not a wrong answer."""
    found = _one_for_each(source, cases, Prediction)
    for case, (row, prediction) in zip(cases, found, strict=True):
        if not prediction.has_failed and prediction.choice_id not in case.probe.options:
            unknown = f"{shown(prediction.choice_id)} is not a choice of this probe"
            raise row.error(
                "choice_id",
                "there is no choice" if prediction.choice_id is None else unknown,
                f"give one of {listed(list(case.probe.options))}; "
                "for memory contexts, use `suite habit answer`",
            )
    return [prediction for _, prediction in found]


def read_contexts(source: PredictionSource, cases: Sequence[KeyedProbe]) -> list[MemoryContext]:
    found = _one_for_each(source, cases, MemoryContext)
    for row, context in found:
        if context.choice_id is not None:
            raise row.error(
                "choice_id",
                "a memory context may not hold a choice: the fixed answerer makes it",
                "remove it, or use `suite habit score`",
            )
    return [context for _, context in found]


def files_of(source: PredictionSource) -> list[str | os.PathLike[str]]:
    """Empty for rows in memory."""
    members = source if isinstance(source, list | tuple) else [source]
    return [one for one in members if isinstance(one, str | os.PathLike)]


def _one_for_each(
    source: PredictionSource, cases: Sequence[KeyedProbe], layout: type[_Row]
) -> list[tuple[Row, _Row]]:
    files = files_of(source)
    tables: Sequence[TableSource] = files or [source]  # type: ignore[list-item]
    places = grouped(range(len(cases)), lambda at: cases[at].probe.probe_id)
    found: dict[int, tuple[Row, _Row]] = {}
    for row in (row for table in tables for row in _read_rows(table, "probe_id")):
        prediction = row.parse(layout, _FIX)
        name, meant = shown(prediction.probe_id), places.get(prediction.probe_id, [])
        if not meant:
            raise row.error("probe_id", f"there is no probe {name}", "use the public probes' ids")
        if len(meant) > 1:
            meant = [at for at in meant if cases[at].domain == prediction.domain]
        if len(meant) != 1:
            fix = "give the row its `domain`, or score one domain's folder at a time"
            raise row.error("domain", f"several folders have a probe {name}", fix)
        if meant[0] in found:
            raise row.error("probe_id", f"{name} has a row already", "keep one row for each probe")
        found[meant[0]] = row, prediction
    if missing := [case.probe.probe_id for at, case in enumerate(cases) if at not in found]:
        raise InputError(
            f"{len(missing)} probe(s) have no row: {listed(missing)}",
            file=files[0] if len(files) == 1 else None,
            field="probe_id",
            fix="give a row for each probe, or name only the folder of the domain that was run",
        )
    return [found[at] for at in range(len(cases))]
