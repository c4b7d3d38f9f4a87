"""Zep and Graphiti: the facts on the edges of a graph."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from personajudge.core.readers.dumps.records import DumpFormat, Entry, Memory, as_list, keys_of
from personajudge.core.readers.notices import warn
from personajudge.core.readers.rows import Cells
from personajudge.core.text import fold

_ENDS = ("source", "target")
_TIMES = {"validat", "invalidat", "expiredat"}


def _is_record(cells: Cells, under: str) -> bool:
    keys = keys_of(cells)
    if "fact" in keys:
        return "sourcenodeuuid" in keys or ("uuid" in keys and not keys.isdisjoint(_TIMES))
    return {"uuid", "name", "labels", "summary"} <= keys


def _read(entries: Sequence[Entry]) -> Iterator[Memory]:
    edges = [entry for entry in entries if not _is_node(entry)]
    nodes = [entry for entry in entries if _is_node(entry)]
    if nodes and not edges:
        raise nodes[0].row().error(None, "this holds nodes but no edge", "dump the graph's edges")
    reason = "nodes, whose summaries repeat the edges"
    yield from (Memory(node, left_out=reason, is_paged=False) for node in nodes)
    users = _user_nodes(edges, nodes)
    graphs: dict[tuple[str | None, str | None], list[Entry]] = defaultdict(list)
    for edge in edges:
        graphs[edge.owner, _person(edge)].append(edge)
    is_unsure = False
    for (_, person), own in graphs.items():
        ends = [_ends(edge) for edge in own]
        known = {uuid: users[uuid] for pair in ends for uuid in pair if uuid in users}
        is_unsure |= not known and all(ends) and not set.intersection(*ends)
        for edge in own:
            if known and not _concerns(edge, known):
                yield Memory(edge, person, left_out="edges that neither touch nor name the user")
            else:
                yield Memory(edge, person, [_claim(edge)])
    if is_unsure:
        warn(
            edges[0].origin.file,
            "nothing marks the user's node, so edges about other people count as claims; "
            "to leave them out, dump the nodes too",
        )


def _is_node(entry: Entry) -> bool:
    return not entry.has("fact") and (entry.has("labels") or entry.has("summary"))


def _person(entry: Entry) -> str | None:
    name = entry.name("person", "user_id", "group_id", "graph_uuid", "user_uuid")
    # Graphiti's default group on FalkorDB.
    return None if name in ("_", "\\_") else name


def _ends(edge: Entry) -> set[str]:
    return {uuid for end in _ENDS if (uuid := edge.name(f"{end}_node_uuid"))}


def _user_nodes(edges: Sequence[Entry], nodes: Sequence[Entry]) -> dict[str, str]:
    """The name of each node that has the label User, or is called as its graph's person is."""
    described = [(node, "") for node in nodes]
    described += [(edge, f"{end}_node_") for edge in edges for end in _ENDS]
    users = {}
    for entry, prefix in described:
        uuid, name = entry.name(f"{prefix}uuid"), entry.name(f"{prefix}name") or ""
        called = fold(entry.owner or _person(entry) or "user").replace("_", " ")
        is_namesake = fold(name) in (called, "user")
        if uuid and (is_namesake or "User" in as_list(entry.get(f"{prefix}labels"))):
            users[uuid] = name
    return users


def _concerns(edge: Entry, users: dict[str, str]) -> bool:
    # "Noor's sister lives in Bath" joins two other nodes, and is still a part of her persona.
    names = ["user", *(name.split()[0] for name in users.values() if name.split())]
    is_named = re.search(rf"(?i)\b(?:{'|'.join(map(re.escape, names))})\b", edge.text("fact"))
    return bool(is_named) or not _ends(edge) or not _ends(edge).isdisjoint(users)


def _claim(edge: Entry) -> Cells:
    """`invalid_at` is when a fact stopped being true; `expired_at` when the graph learned so."""
    end = "invalid_at" if edge.get("invalid_at") else "expired_at"
    validity = edge.validity(valid_from="valid_at", valid_to=end)
    return {"value": edge.text("fact"), **validity}


FORMAT = DumpFormat(
    "zep",
    _read,
    _is_record,
    holders=("edges", "nodes", "items"),
    page_sizes=(10, 50, 100),
    to_get_all="list the edges instead of searching, and read every page",
)
