"""Typed values in free text, which code decides and a model does not."""

from personajudge.core.values.mentions import answered_values, respelt, values_clash
from personajudge.core.values.relative_dates import lacks_date, with_dates

__all__ = ["answered_values", "lacks_date", "respelt", "values_clash", "with_dates"]
