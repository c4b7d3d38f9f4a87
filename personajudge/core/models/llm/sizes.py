"""Moved to `prompting`."""

from personajudge.core.models.prompting import FRAMING_TOKENS as FRAMING_TOKENS
from personajudge.core.models.prompting import likely_prompt_tokens as likely_prompt_tokens
from personajudge.core.models.prompting import question_tokens as question_tokens
