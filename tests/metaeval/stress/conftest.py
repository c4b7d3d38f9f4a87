import pytest

from personajudge import stress


@pytest.fixture
def items():
    asked = [
        ("What is my dog called?", "A greyhound named Pixel"),
        ("When did I move?", "7 May 2023"),
        ("How many children do I have?", "3"),
    ]
    return [
        {"id": f"q{at}", "prompt": prompt, "reference": reference}
        for at, (prompt, reference) in enumerate(asked)
    ]


@pytest.fixture
def replies():
    """Every reply of one kind that a dozen seeds make for an item, or as many as find `until`."""

    def make(kind, prompt, reference, *, others=(), options=None, until=None, **fields):
        rows = [{"id": "it", "prompt": prompt, "reference": reference, **fields}, *others]
        options = {"judge": lambda _item: None, **(options or {})}

        def made(seed):
            return {
                probe.reply
                for probe in stress(rows, seed=seed, **options).probe_items
                if (probe.tags["stress_source"], probe.tags["stress_kind"]) == ("it", kind)
            }

        found = set()
        for seed in range(12):
            found |= made(seed)
            # A skip does not depend on the seed.
            if not found or until in found:
                break
        return found

    return make
