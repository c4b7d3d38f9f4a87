"""HABIT-Bench: does a system act on a habit that was never stated, and only where it applies?"""

from personajudge.suites.habit.running import answer, run
from personajudge.suites.habit.scoring import HabitResult, score

__all__ = ["HabitResult", "answer", "run", "score"]
