"""What LoCoMo and LongMemEval share: questions about long chats, and the scoring of answers."""

from personajudge.suites.qa.results import QAResult, Scores

__all__ = ["QAResult", "Scores"]
