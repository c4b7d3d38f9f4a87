"""Moved to `prompting`."""

from personajudge.core.models.prompting import Batch as Batch
from personajudge.core.models.prompting import pack as pack
