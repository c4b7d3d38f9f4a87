"""A sample of replies for people to label, blind to the judge."""

from personajudge.metaeval.label.preparing import label
from personajudge.metaeval.label.results import LabelResult

__all__ = ["LabelResult", "label"]
