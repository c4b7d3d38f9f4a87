"""Every kind of result, with its title and the view that gives its blocks."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple, get_type_hints

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.report.blocks import Block, Blocks, Table


class ResultKind(NamedTuple):
    """`view_name` is `module:function` in `views`, so that a command imports only its own."""

    title: str
    view_name: str

    @property
    def view(self) -> Callable[..., Blocks]:
        view: Callable[..., Blocks] = resolve_name(f"personajudge.report.views.{self.view_name}")
        return view

    @property
    def model(self) -> type[BaseModel]:
        """The class of these results, as the view declares it."""
        model: type[BaseModel] = get_type_hints(self.view)["result"]
        return model


# By the `kind` that a result holds. That of `compare` or `inspect` names what it was given.
KINDS = {
    "score": ResultKind("Score", "score:score"),
    "reconstruct": ResultKind("Reconstruct", "score:reconstruct"),
    "grade": ResultKind("Grade", "grade:grade"),
    "pairwise": ResultKind("Pairwise", "pairwise:pairwise"),
    "audit": ResultKind("Audit", "audit:audit"),
    **dict.fromkeys(
        ("grades", "reconstructions", "judges"), ResultKind("Compare", "metaeval:compare")
    ),
    "correct": ResultKind("Correct", "metaeval:correct"),
    "fit": ResultKind("Fit", "metaeval:fit"),
    "label": ResultKind("Label", "metaeval:label"),
    "stress": ResultKind("Stress", "metaeval:stress"),
    "system_run": ResultKind("System run", "suites:system_run"),
    "qa": ResultKind("Questions", "suites:qa"),
    "habit": ResultKind("Habits", "suites:habit"),
    "halumem": ResultKind("HaluMem", "suites:halumem"),
    "halumem_run": ResultKind("HaluMem run", "suites:halumem_run"),
    "simlife": ResultKind("SimLife", "suites:simlife"),
    "simulate": ResultKind("Simulate", "suites:simulate"),
    "realcompanion": ResultKind("RealCompanion", "realcompanion:scores"),
    "realcompanion_demands": ResultKind("RealCompanion demands", "realcompanion:demands"),
    "realcompanion_conditions": ResultKind("RealCompanion conditions", "realcompanion:conditions"),
    "derive": ResultKind("Derive", "realcompanion:derive"),
    **dict.fromkeys(
        ("history", "personas", "items", "labels", "verdicts"),
        ResultKind("Inspect", "inspect:inspect"),
    ),
    "cache": ResultKind("Cache", "cache:cache"),
    "cache_import": ResultKind("Cache import", "cache:cache_import"),
    "cache_pruning": ResultKind("Cache pruning", "cache:cache_pruning"),
    "demo": ResultKind("Demo", "demo:demo"),
}


def kind_of(result: object) -> ResultKind:
    kind = KINDS.get(str(getattr(result, "kind", None)))
    if kind is None or not isinstance(result, kind.model):
        raise InputError(
            f"a {type(result).__name__} is not a result",
            fix="give what score, grade, audit or another function returned, or a file's path",
        )
    return kind


def blocks_of(result: object, **options: object) -> list[Block]:
    """`options` are those of the result's view. A table without rows is not shown."""
    blocks = kind_of(result).view(result, **options)
    return [one for one in blocks if not isinstance(one, Table) or one.rows]
