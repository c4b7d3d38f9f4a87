"""A system under test, the baselines, the fixed answerer, and the replay that joins them."""

from personajudge.suites.systems.answerer import FixedAnswerer, Reply, Task, open_answerer
from personajudge.suites.systems.driver import Driver, SystemFault
from personajudge.suites.systems.loading import BASELINES, SystemSource
from personajudge.suites.systems.means import Figure
from personajudge.suites.systems.options import RunOptions, judge_options
from personajudge.suites.systems.protocol import Memory, Query, Session, System, Turn
from personajudge.suites.systems.ranking import Ranking, rank_scores, ranking
from personajudge.suites.systems.results import Effort, Response, SystemRun
from personajudge.suites.systems.runner import run_system
from personajudge.suites.systems.schedule import Probe

__all__ = [
    "BASELINES",
    "Driver",
    "Effort",
    "Figure",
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
    "judge_options",
    "open_answerer",
    "rank_scores",
    "ranking",
    "run_system",
]
