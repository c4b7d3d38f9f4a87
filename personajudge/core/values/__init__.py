"""Typed values in free text, which code decides and a model does not."""

from personajudge.core.values.anchoring import lacks_date, with_dates
from personajudge.core.values.mentions import respelt, values_clash

__all__ = ["lacks_date", "respelt", "values_clash", "with_dates"]
