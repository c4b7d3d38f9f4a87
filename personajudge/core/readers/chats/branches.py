"""A conversation with edits and retries is a tree, of which the user saw one branch."""

from collections.abc import Mapping


def active_branch(parents: Mapping[str, str | None], last: str | None) -> list[str]:
    """From the root to `last`. Without it, to the leaf that comes last in `parents`.

    A parent that is missing ends the branch, and so does a cycle.
    """
    if last not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        last = leaves[-1] if leaves else None
    branch: dict[str, None] = {}
    while last is not None and last in parents and last not in branch:
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))
