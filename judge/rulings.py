"""Kept until its last callers use `protocol`."""

from personajudge.judge.protocol import Task, not_applicable, scored

__all__ = ["Task", "not_applicable", "scored", "unwatched"]


def unwatched(_steps: int) -> None:
    pass
