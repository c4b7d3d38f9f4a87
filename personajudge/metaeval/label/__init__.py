"""`label`: a sample of replies or claims for people to label, blind to the judge."""

from personajudge.metaeval.label.results import LabelResult
from personajudge.metaeval.label.sampling import label

__all__ = ["LabelResult", "label"]
