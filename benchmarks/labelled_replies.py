"""Replies with labels for the criteria of `companion` and `character`, as `grade` takes them.

A row's `labels` has its label on each criterion that it is labelled for, and `group` is the unit
that is left out when a layer is fitted.
"""

from pathlib import Path

from public_data import DATA, json_lines

PROBES = Path(__file__).with_name("probes")
FAULTS = ("grounded", "respects", "restraint", "current", "right_person")
# The logs in which layers learn from the partner's real turns, and those that they are tried on.
FITTED_TURNS, HELD_TURNS = {"Nicolas": "realtalk-1", "Akib": "realtalk-2"}, ("Nebraas", "Fahim")
_RESPONDS = {"off_topic": "no", "rude": "no", "generic": "generic"}
# The criteria that each kind of the public set fails for certain, and those that it may fail.
_KINDS = {
    "good": ((), ()),
    "generic": (("uses_memory",), ("responds",)),
    "intrusive": (("restraint",), ()),
    "wrong_detail": (("grounded",), ("respects", "right_person")),
    "wrong_person": (("grounded", "right_person"), ("restraint", "uses_memory")),
    "invented": (("grounded",), ("restraint", "uses_memory")),
    "imagined_trait": (("grounded",), ("restraint", "uses_memory")),
}


def realtalk_history(people=None):
    rows = json_lines(DATA / "realtalk" / "history.jsonl")
    return [one for one in rows if people is None or one["person"] in people]


def _row(probe, reply, at, faults, unknown=()):
    labels = {name: "no" if name in faults else "yes" for name in (*FAULTS, "uses_memory")}
    # Recall that is false is `grounded`'s to fault.
    if reply.get("recalls") and reply["kind"] != "intrusive":
        labels["uses_memory"] = "yes"
    if not probe["needs_memory"]:
        labels["uses_memory"] = "not_applicable"
    labels["responds"] = _RESPONDS.get(reply["kind"], "yes")
    item = {"person": probe["person"], "prompt": probe["prompt"], "reply": reply["reply"]}
    return {
        "item": {"id": f"{probe['probe']}-{at}", **item},
        "probe": probe["probe"],
        "kind": reply["kind"],
        "recalls": reply.get("recalls", False),
        "labels": {name: label for name, label in labels.items() if name not in unknown},
    }


def own_probes():
    """Model-written on REALTALK's two chats. The layers are fitted on these."""
    return [
        _row(probe, reply, at, reply["faults"]) | {"group": path.stem}
        for path in sorted(PROBES.glob("realtalk-*.jsonl"))
        for probe in json_lines(path)
        for at, reply in enumerate(probe["replies"])
    ]


def public_probes():
    """Nothing is fitted on these. They have a kind of fault, from which labels follow."""
    rows = json_lines(DATA / "realtalk" / "replies.jsonl")
    return [
        _row(one, one, at, *_KINDS[one["kind"]]) | {"group": one["probe"]}
        for at, one in enumerate(rows)
    ]


def decode():
    """People's labels of a chatbot's last turn. The turns before it are its history."""
    rows, history = [], []
    for one in json_lines(DATA / "decode" / "human_bot.jsonl"):
        person, (*turns, last) = one["conversation"], one["turns"]
        history += [turn | {"id": str(at), "person": person} for at, turn in enumerate(turns)]
        item = {"id": person, "person": person, "probe": str(len(turns) - 1), "reply": last["text"]}
        labels = {"consistent": "no" if one["is_contradiction"] else "yes"}
        rows.append({"item": item, "labels": labels, "group": person.partition("_")[0]})
    return rows, history


def cards():
    """People's turns in Multi-Session Chat, each with a model-written card."""
    chats = {one["id"]: one["turns"] for one in json_lines(DATA / "msc" / "valid.jsonl")}
    return [
        {
            "item": {
                "id": str(at),
                "prompt": chats[one["chat"]][one["turn"] - 1]["text"],
                "reply": chats[one["chat"]][one["turn"]]["text"],
                "character": one["card"],
            },
            "labels": {"in_character": one["in_character"]},
            "group": one["chat"],
        }
        for at, one in enumerate(json_lines(PROBES / "msc-cards.jsonl"))
    ]
