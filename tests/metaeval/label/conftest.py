import pytest
from browser import chromium, open_page  # noqa: F401


@pytest.fixture
def items():
    return [
        {
            "id": f"i{at}",
            "reply": f"Reply {at}.",
            "reference": "Leeds",
            "evidence": ["I live in Leeds."],
            "person": f"p{at % 8}",
            "topic": "rare" if at >= 38 else "common",
        }
        for at in range(40)
    ]


@pytest.fixture
def verdicts(items):
    """The first four are wrong."""
    return [
        {
            "id": item["id"],
            "criterion": "answer",
            "label": "hallucination" if at < 4 else "correct",
            "reason": "The judge's own words.",
            "person": item["person"],
        }
        for at, item in enumerate(items)
    ]
