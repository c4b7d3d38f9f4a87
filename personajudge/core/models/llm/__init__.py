"""Typed, cached answers from any LLM."""

from personajudge.core.models.llm.budget import Budget
from personajudge.core.models.llm.language_model import LanguageModel

__all__ = ["Budget", "LanguageModel"]
