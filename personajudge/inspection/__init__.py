"""What is understood of an input file."""

from personajudge.inspection.inspecting import inspect
from personajudge.inspection.results import InspectResult

__all__ = ["InspectResult", "inspect"]
