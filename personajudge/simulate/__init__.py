"""Synthetic lives: chats whose truth is known."""

from personajudge.simulate.simulating import SimulateResult, simulate
from personajudge.simulate.truth import TrueFact, TrueTrap, Truth, read_truth

__all__ = ["SimulateResult", "TrueFact", "TrueTrap", "Truth", "read_truth", "simulate"]
