"""A system under test, the baselines, the fixed answerer, and the replay that joins them."""

from personajudge.suites.figures import Ranking, ranking
from personajudge.suites.options import EXTRACTIVE, RunOptions
from personajudge.suites.systems.answerer import FixedAnswerer, Reply, Task, open_answerer
from personajudge.suites.systems.baselines import baseline_name
from personajudge.suites.systems.driver import Driver, Effort, SystemFault, SystemSource
from personajudge.suites.systems.protocol import Memory, Query, Session, System, Turn
from personajudge.suites.systems.runner import Response, SystemRun, run_system
from personajudge.suites.systems.schedule import Probe
from personajudge.suites.systems.settings import judge_options

__all__ = [
    "EXTRACTIVE",
    "Driver",
    "Effort",
    "FixedAnswerer",
    "Memory",
    "Probe",
    "Query",
    "Ranking",
    "Reply",
    "Response",
    "RunOptions",
    "Session",
    "System",
    "SystemFault",
    "SystemRun",
    "SystemSource",
    "Task",
    "Turn",
    "baseline_name",
    "judge_options",
    "open_answerer",
    "ranking",
    "run_system",
]
