"""`audit`: how well a judge's verdicts agree with people's labels."""

from personajudge.metaeval.audit.auditing import audit
from personajudge.metaeval.audit.results import AuditResult

__all__ = ["AuditResult", "audit"]
