"""Records as each memory system returns them."""

from pathlib import Path

from personajudge.core.readers import read_personas

EXAMPLES = Path(__file__).parents[2] / "examples"
UUID = "3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b"
TIME = "2025-03-14T09:30:00Z"


def memory(text, **more):
    return {"id": text, "memory": text, "hash": "9e107d9d", "created_at": TIME, **more}


def relation(source, relationship, target):
    return {"source": source, "relationship": relationship, "target": target}


def profile(topic, sub_topic, content):
    attributes = {"topic": topic, "sub_topic": sub_topic}
    return {"id": UUID, "content": content, "attributes": attributes, "updated_at": TIME}


def edge(fact, source="ana", target="thing", **more):
    ends = {"source_node_uuid": source, "target_node_uuid": target}
    return {"uuid": fact, "name": "HAS", "fact": fact, "created_at": TIME, **ends, **more}


def node(uuid, name, *labels, **more):
    return {"uuid": uuid, "name": name, "labels": ["Entity", *labels], "summary": "Long.", **more}


def block(label, value, name="block-0", **more):
    return {"id": name, "label": label, "value": value, "limit": 5000, **more}


def agent(name, *block_ids):
    return {"id": name, "name": name, "agent_type": "letta_v1_agent", "block_ids": list(block_ids)}


def passage(text, **more):
    return {"id": f"passage-{text}", "text": text, "embedding": [0.1], "created_at": TIME, **more}


def item(value, *namespace):
    where = list(namespace or ["memories"])
    return {"namespace": where, "key": str(value), "value": value, "created_at": TIME}


def people(source):
    return {one.person: [claim.value for claim in one.claims] for one in read_personas(source)}


def facts(source):
    (persona,) = read_personas(source)
    return [(claim.field, claim.value) for claim in persona.claims]
